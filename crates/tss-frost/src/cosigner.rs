//! What a session needs of a signer, wherever its share is.

use std::fmt;

use tss_core::{PartyId, Result, Rng};

use crate::{Commitment, Group, Round, SignatureShare, Suite};

/// A [`Signer`](crate::Signer), or a device such as a smart card. Sessions keep a clone.
pub trait Cosigner<S: Suite>: Send + Sync + 'static {
    /// Its id.
    fn id(&self) -> PartyId;

    /// The public side of its key.
    fn group(&self) -> &Group<S>;

    /// Round one. A device may ignore `rng` and use its own.
    fn pledge(&self, rng: &mut Rng) -> Result<Pledge<S>>;

    /// Whether its earlier pledges still hold after a new one.
    fn holds_many_nonces(&self) -> bool;
}

type Respond<S> = Box<dyn FnOnce(&Round<'_, S>) -> Result<SignatureShare<S>> + Send + Sync>;

/// A commitment, and the means to answer for it once.
pub struct Pledge<S: Suite> {
    commitment: Commitment<S>,
    respond: Respond<S>,
}

impl<S: Suite> Pledge<S> {
    /// `respond` is round two for the nonces behind `commitment`.
    pub fn new(
        commitment: Commitment<S>,
        respond: impl FnOnce(&Round<'_, S>) -> Result<SignatureShare<S>> + Send + Sync + 'static,
    ) -> Self {
        Self { commitment, respond: Box::new(respond) }
    }

    /// What the signer publishes.
    pub fn commitment(&self) -> &Commitment<S> {
        &self.commitment
    }

    /// Round two.
    pub fn respond(self, round: &Round<'_, S>) -> Result<SignatureShare<S>> {
        (self.respond)(round)
    }
}

impl<S: Suite> fmt::Debug for Pledge<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pledge").field(&self.commitment).finish()
    }
}
