//! Two-party ECDSA with the key x₁·x₂: all that TECLA, Lindell17 and DKLs18 have in common.
//!
//! The *first* party has the lower id, and is the first to learn each signature. A scheme implements
//! [`TwoParty`]. One that signs by encrypting x₁ implements [`Homomorphic`] too, and needs no more.

mod encrypted;
pub mod exchange;
mod keygen;
mod package;
mod presignature;
mod scheme;
mod share;
mod signer;
mod stock;

use std::fmt::Debug;

pub use encrypted::Homomorphic;
pub use keygen::{committee, keygen};
pub use package::Package;
pub use presignature::Presignature;
pub use scheme::PairScheme;
pub use share::Share;
pub use signer::Signer;
pub use stock::{Presignatures, Stock};
use tss_core::{
    Bytes, Channel, Committee, Effect, PartyId, Result,
    codec::{Format, Parser, check_round_trip},
};
use tss_curve::{Element, Secret};

use crate::{EcdsaCurve, Prehash, Signed};

/// What one two-party scheme, on one curve, adds to a key.
pub trait TwoParty: Copy + Debug + Send + Sync + 'static {
    /// Its curve.
    type Curve: EcdsaCurve;
    /// What the parties agree on before they make a key.
    type Setup: Clone + Debug + Send + Sync;
    /// What both have in one epoch.
    type Common: Debug + Send + Sync;
    /// What only the first has in one epoch, beside x₁.
    type Private: Debug + Send + Sync;
    /// [`Presignatures`], or `()` if it has none.
    type Stock: Stock<Self>;

    /// Its name without the curve, as errors show it.
    const FAMILY: &'static str;
    /// The format of its shares.
    const FORMAT: Format;

    /// Its name on the command line.
    fn name() -> &'static str;

    /// Agrees on a set-up.
    fn set_up(
        channel: &Channel,
        pair: &Committee,
    ) -> impl Future<Output = Result<Self::Setup>> + Send;

    /// The set-up that `common` was made with.
    fn setup_of(common: &Self::Common) -> Self::Setup;

    /// Runs for each new sharing. `secret` is this party's share, and `first_point` is x₁·G.
    fn begin_epoch(
        channel: &Channel,
        setup: Self::Setup,
        secret: &Secret<Self::Curve>,
        first_point: &Element<Self::Curve>,
    ) -> impl Future<Output = Result<(Self::Common, Option<Self::Private>)>> + Send;

    /// If the scheme retires the peer and not the share: fails if it has, or gives an effect that
    /// the store then refuses.
    fn admit(_share: &Share<Self>) -> Result<Option<Effect>> {
        Ok(None)
    }

    /// Signs. The session is bound to the key, the path and the digest.
    fn sign(
        signer: &Signer<Self>,
        channel: &Channel,
        digest: &Prehash<Self::Curve>,
    ) -> impl Future<Output = Result<Signed<Self::Curve>>> + Send;

    /// The stored form.
    fn encode_common(common: &Self::Common) -> Bytes;

    /// Reads what [`TwoParty::encode_common`] wrote.
    fn decode_common(bytes: &[u8]) -> Result<Self::Common>;

    /// The stored form.
    fn encode_private(private: &Self::Private) -> Bytes;

    /// Reads what [`TwoParty::encode_private`] wrote, if it fits `common`.
    fn decode_private(common: &Self::Common, bytes: &[u8]) -> Option<Self::Private>;
}

/// The other party of a channel of two, and whether this one is the first.
pub fn roles(channel: &Channel) -> (PartyId, bool) {
    let peer = channel.peers().iter().next().expect("there are two parties");
    (peer, channel.me() < peer)
}

/// The parser of each message and stored value here, for fuzzing.
pub fn parsers<S: TwoParty>() -> Vec<Parser> {
    vec![
        check_round_trip::<exchange::Offers<S::Curve>>,
        check_round_trip::<exchange::Opening<S::Curve>>,
        check_round_trip::<presignature::Heads>,
        check_round_trip::<stock::Choice>,
        |bytes| drop(Package::<S>::decode(bytes)),
        |bytes| drop(Share::<S>::from_bytes(bytes)),
    ]
}
