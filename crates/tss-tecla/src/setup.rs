//! The class group that two parties agree on.

use std::marker::PhantomData;

use tss_cl::{Level, Parameters, curve_order};
use tss_core::{
    Broadcast, Bytes, Channel, Committee, Error, Parties, Party, PartyId, Result, Session,
    codec::Format,
};
use tss_curve::{NistP224, NistP256, NistP384, NistP521, Secp256k1};
use tss_ecdsa::{
    EcdsaCurve,
    two_party::{self, TwoParty, committee},
};

use crate::{Share, Tecla};

const FORMAT: Format = Format { name: "tss TECLA set-up", version: 1 };

/// A curve, and the class groups that are as strong.
pub trait TeclaCurve: EcdsaCurve {
    /// The level of its class groups.
    const LEVEL: Level;
}

macro_rules! curves {
    ($($curve:ty, $level:ident;)*) => {$(
        impl TeclaCurve for $curve {
            const LEVEL: Level = Level::$level;
        }
    )*};
}

curves! {
    Secp256k1, Bits128;
    NistP224, Bits112;
    NistP256, Bits128;
    NistP384, Bits192;
    NistP521, Bits256;
}

/// A class group that neither of two parties chose. It serves any number of their keys, and no
/// other party's. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup<C: TeclaCurve> {
    parameters: Parameters,
    committee: Committee,
    curve: PhantomData<C>,
}

/// Tosses a coin, and derives the group from it. On P-384 and P-521 that takes seconds, and reports
/// to [`Session::on_progress`].
pub fn setup<C: TeclaCurve>(
    session: Session,
    me: PartyId,
    pair: &Parties,
) -> Result<Party<Setup<C>>> {
    let (session, committee) =
        (session.bind("scheme", Tecla::<C>::name()), committee::<Tecla<C>>(pair)?);
    session.start(
        "set-up",
        me,
        pair,
        |channel| async move { Setup::agree(&channel, committee).await },
    )
}

impl<C: TeclaCurve> Setup<C> {
    /// Makes a key that neither party ever holds, with a BIP-32 chain code.
    ///
    /// After an error, keep any share that the store was given: the peer may have finished.
    pub fn keygen(&self, session: Session, me: PartyId) -> Result<Party<Share<C>>> {
        let session = session.bind("set-up", &self.parameters.digest());
        two_party::keygen(session, me, self.committee.holders(), Some(self.clone()))
    }

    /// Reads what [`Setup::to_bytes`] wrote. Take it only from your own store, never from the peer.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (pair, parameters): (Parties, Bytes) = FORMAT.decode(bytes)?;
        let committee =
            committee::<Tecla<C>>(&pair).map_err(|error| Error::invalid(error.to_string()))?;
        let parameters = Parameters::from_bytes(&parameters)?;
        let is_standard = parameters.generator().group() == parameters.suborder().group();
        if (parameters.level(), parameters.modulus()) != (C::LEVEL, &curve_order::<C>())
            || !is_standard
        {
            return Err(Error::invalid(format!(
                "this was made for another scheme than {}",
                Tecla::<C>::name()
            )));
        }
        Ok(Self { parameters, committee, curve: PhantomData })
    }

    /// The stored form. It is not secret.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&(self.committee.holders(), Bytes::from(self.parameters.to_bytes()))).to_vec()
    }

    /// The class group.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The two parties.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    pub(crate) async fn agree(channel: &Channel, committee: Committee) -> Result<Self> {
        let (seed, q) = (channel.toss_coin().await?, curve_order::<C>());
        // The peer needs our half of the coin, and can then search while we do.
        channel.flush().await;
        let parameters = Parameters::derive(C::LEVEL, &q, &seed.0, |step| channel.report(step))?;
        Ok(Self { parameters, committee, curve: PhantomData })
    }
}
