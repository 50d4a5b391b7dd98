//! The online phase.
//!
//! The enclave binds each of a few pads to one (μ, w1), for good. A signer answers
//! z_i = u_i + c·s1_i, so Σ λ_i·z_i − u is c·s1, to which the enclave adds its own nonce. Only the
//! first accepted attempt is released.

mod enclave;
mod signer;

#[cfg(test)]
pub(crate) use enclave::NonceSeed;

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Channel, Digest, Parties, PartyId, Result, Session, codec::List};
use tss_mldsa::{
    Mu,
    ring::Packed,
    threshold::{Package, W1},
};

use crate::{
    link::{Receipt, Sealed},
    prepare::largest_batch,
    roles::with_coordinator,
};

/// The attempts in one round trip. Four end 66%, 58% and 70% of signatures at the three levels.
const ATTEMPTS: usize = 4;

/// The pads that signers make when they run out, which is also what the next few signatures use.
fn pads_on_demand(package: &Package, channel: &Channel) -> usize {
    largest_batch(package, channel.parties().len() - 1).min(32)
}

/// What the enclave wants next. Whatever matters in it is sealed, or is verified.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// There are no pads for these signers.
    Prepare,
    /// A sealed [`Request`].
    Attempt {
        batch: Digest,
        request: Sealed,
    },
    /// The last responses were wrong. Sealed, so that only the enclave can call for blame.
    Blame(Sealed),
    Signature(Bytes),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) first_pad: u32,
    pub(crate) commitments: List<W1, ATTEMPTS>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Responses {
    pub(crate) request: Receipt,
    pub(crate) z_hat: Packed,
}

/// A signer's sealed [`Responses`], or `None` if it has lost the batch in a restart.
pub(crate) type Reply = Option<Sealed>;

/// Binds the terms of a signing session, and lists its parties.
fn terms(
    session: Session,
    package: &Package,
    signers: &Parties,
    coordinator: PartyId,
    mu: &Mu,
) -> Result<(Session, Parties)> {
    package.committee().check_quorum(signers)?;
    Ok((package.bind(session).bind("message", &mu.0[..]), with_coordinator(signers, coordinator)?))
}

/// Each attempt needs at worst a turn to prepare, and one that finds its batch lost.
fn max_turns(package: &Package) -> u64 {
    3 * package.level().max_attempts() as u64
}
