//! Signatures by a machine's long-term identity.

use rayon::prelude::*;
use tss_core::{
    Broadcast, ByParty, Bytes, Digest, Error, Identity, PartyId, PublicIdentity, Result, Rng,
};

use crate::{Level, Signature, SigningKey, VerifyingKey, threshold::Holders};

/// TLS signs with the same key under the empty context, so neither can stand in for the other.
const CONTEXT: &[u8] = b"tss identity";

/// The public half of `identity`.
pub fn public(identity: &Identity) -> PublicIdentity {
    PublicIdentity::from_bytes(key(identity).verifying_key().as_bytes()).expect("an ML-DSA-65 key")
}

/// Signs `statement`, which must bind its purpose and its session.
pub fn sign(identity: &Identity, statement: &Digest, rng: &mut Rng) -> Bytes {
    let key = key(identity);
    let mu = key.verifying_key().mu(CONTEXT, &statement.0).expect("the context is short");
    key.sign_mu(&mu, rng).as_bytes().into()
}

/// Whether `signature` is `identity`'s on `statement`.
pub fn verify(identity: &PublicIdentity, statement: &Digest, signature: &[u8]) -> bool {
    let key = VerifyingKey::from_bytes(identity.as_bytes()).expect("an ML-DSA-65 key");
    let signature = Signature::from_bytes(signature);
    signature
        .and_then(|signature| key.verify_with_context(CONTEXT, &statement.0, &signature))
        .is_ok()
}

fn key(identity: &Identity) -> SigningKey {
    SigningKey::from_seed(Level::MlDsa65, &identity.0)
}

/// Every holder on the channel signs `subject`, and everyone checks all the signatures.
/// A party who is not one of `holders` has no `identity` here, and only checks.
pub(super) async fn confirm(
    board: &impl Broadcast,
    label: &'static str,
    holders: &Holders,
    identity: Option<&Identity>,
    subject: &Digest,
) -> Result<()> {
    let channel = board.channel();
    let statement =
        |id: PartyId| channel.transcript("confirm").field(label, &(id, subject)).digest();
    let mut mine = identity.map_or_else(Bytes::default, |identity| {
        sign(identity, &statement(channel.me()), &mut channel.rng())
    });
    channel.fault_point(label, &mut mine);
    let signatures = board.broadcast_bytes(label, mine).await?;

    let check = |(&id, signature): (&PartyId, &Bytes)| {
        let signer = holders.identity(id).filter(|_| id != channel.me());
        (id, signer.is_none_or(|signer| verify(signer, &statement(id), signature)))
    };
    let valid: ByParty<bool> = signatures.par_iter().map(check).collect();
    let forgers = channel.parties().filter(|id| !valid[&id]);
    Error::blame(forgers, "it did not sign the transcript that all saw")
}
