//! Making a key, and refreshing it.

use serde::{Deserialize, Serialize};
use tss_cl::{Ciphertext, KeyProof, PlaintextProof, PublicKey, SecretKey};
use tss_core::{Bytes, Channel, Error, Party, PartyId, Result, Session, Succession, Transcript};
use tss_curve::{Element, Field, Secret, hash_to_scalar};
use tss_ecdsa::exchange::{Exchanged, exchange, roles};

use crate::{Package, Setup, Share, TeclaCurve, package::Head};

/// The first party's share under its own fresh key, as the second party gets it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncryptedShare {
    /// The CL public key.
    pub key: Bytes,
    /// Shows that the key is a power of the generator.
    pub key_proof: KeyProof,
    /// The share.
    pub ciphertext: Bytes,
    /// Shows that the plaintext is the logarithm of the first party's point.
    pub proof: PlaintextProof,
}

impl<C: TeclaCurve> Setup<C> {
    /// Makes a key that neither party ever holds, with a BIP-32 chain code.
    ///
    /// After an error, keep any share that the store was given: the peer may have finished.
    pub fn keygen(&self, session: Session, me: PartyId) -> Result<Party<Share<C>>> {
        let session = session.bind("scheme", C::SCHEME).bind("set-up", &self.parameters().digest());
        let setup = self.clone();
        session.start("keygen", me, self.committee().holders(), |channel| async move {
            setup.generate(&channel).await
        })
    }

    pub(crate) async fn generate(self, channel: &Channel) -> Result<Share<C>> {
        let Exchanged { secret, points, shared } = exchange::<C>(channel, 1).await?.remove(0);
        // The second party's point is never stored or published.
        let chain_code = channel.transcript("chain code").field("points", &points).digest();
        let head = Head { epoch: 0, key: shared, first_point: points[0], chain_code };
        self.begin_epoch(channel, head, secret).await
    }

    /// The first party sends its encrypted share, and both store what they have.
    async fn begin_epoch(
        self,
        channel: &Channel,
        head: Head<C>,
        secret: Secret<C>,
    ) -> Result<Share<C>> {
        let (peer, is_first) = roles(channel);
        let (secret_key, key, ciphertext) = if is_first {
            let rng = &mut channel.rng();
            let (secret_key, mut plaintext) =
                (SecretKey::random(self.parameters(), rng), secret.clone());
            let key = secret_key.public_key().clone();
            channel.fault_point("plaintext", &mut plaintext);
            let key_proof = secret_key.prove(prover(channel, "key"), rng);
            let (ciphertext, proof) =
                key.encrypt_logarithm(prover(channel, "share"), &plaintext, &head.first_point, rng);
            let (encoded_key, encoded) = (key.to_bytes().into(), ciphertext.to_bytes().into());
            let mut sent =
                EncryptedShare { key: encoded_key, key_proof, ciphertext: encoded, proof };
            channel.fault_point("encrypted share", &mut sent);
            channel.send("encrypted share", peer, &sent)?;
            (Some(secret_key), key, ciphertext)
        } else {
            let received = channel.receive("encrypted share", peer).await?;
            let (key, ciphertext) = self.check(channel, &head.first_point, received)?;
            (None, key, ciphertext)
        };

        let share = Share::new(Package::new(self, head, key, ciphertext), secret, secret_key);
        channel
            .keep_together(share.pair(), share.package().digest(), Some(share.to_stored()))
            .await?;
        Ok(share)
    }

    fn check(
        &self,
        channel: &Channel,
        point: &Element<C>,
        received: EncryptedShare,
    ) -> Result<(PublicKey, Ciphertext)> {
        let fault = |reason| Error::fault(roles(channel).0, reason);
        let key = PublicKey::from_bytes(self.parameters(), &received.key);
        let key = key.map_err(|_| fault("its encryption key is malformed"))?;
        let ciphertext = Ciphertext::from_bytes(self.parameters(), &received.ciphertext);
        let ciphertext = ciphertext.map_err(|_| fault("its encrypted share is malformed"))?;
        if !received.key_proof.verify(prover(channel, "key"), &key) {
            return Err(fault("it did not prove that its encryption key is well formed"));
        }
        if !received.proof.verify_logarithm(prover(channel, "share"), &key, &ciphertext, point) {
            return Err(fault("it did not prove that it encrypted its share"));
        }
        Ok((key, ciphertext))
    }
}

impl<C: TeclaCurve> Share<C> {
    /// Replaces both shares and the CL key, and keeps the public key. It revives a retired share.
    ///
    /// It shuts out a thief who has one old share. The peer keeps what it has learnt: if a cheat
    /// retired the share, move to a new key, or refresh only once the peer is honest again.
    ///
    /// On success this share, its signers and its presignatures refuse work: use the output. On an
    /// error the store may keep both shares.
    pub fn refresh(&self, session: Session) -> Result<Party<Self>> {
        let old = self.clone();
        self.package().bind(session).start(
            "refresh",
            self.id(),
            self.pair(),
            |channel| async move {
                let package = old.package();
                let succession = Succession::begin(&channel, package.key_id()).await;
                let _turn = old.turn(&channel).await?;

                // x₁ gains a factor that only these two know, and x₂ loses it.
                let shared = exchange::<C>(&channel, 1).await?.remove(0).shared;
                let factor = channel.transcript("refresh factor").field("point", &shared);
                let factor = Secret::<C>::new(hash_to_scalar::<C>(factor));
                let inverse = Secret::<C>::new(factor.expose().invert().expect("no hash is zero"));
                let point = Element::new(package.head.first_point.point() * factor.expose());
                let head = package.next_head(point.expect("no hash is zero"))?;
                let own = if roles(&channel).1 { factor } else { inverse };
                let secret = Secret::new(*own.expose() * old.0.secret.expose());

                let share = package.setup.clone().begin_epoch(&channel, head, secret).await?;
                succession.finish(&channel, head.epoch).await;
                old.step_down(&channel).await?;
                Ok(share)
            },
        )
    }
}

fn prover(channel: &Channel, statement: &str) -> Transcript {
    channel.transcript("first party's proof").field("statement", statement)
}
