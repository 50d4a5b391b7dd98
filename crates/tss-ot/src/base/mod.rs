//! Masny and Rindal's endemic OT (ePrint 2019/706), in batches.
//!
//! The chooser sends two values r₀ and r₁, and rₑ + H(e, r₁₋ₑ) is a public key for each e. It can
//! know the secret of only one. "Endemic" means that a cheater may bias its own outputs.

mod ml_kem;
mod ristretto;

pub use ristretto::Ristretto;
use subtle::{Choice, ConditionallySelectable};
use tss_core::{Rng, Seed, Transcript, rand_core::SeedableRng};

pub use self::ml_kem::MlKem;

/// A batch of OTs of random secrets, in two messages. The transcript must bind the session and both
/// parties. A secret serves as a key only once it is hashed with both messages, its index and its side.
pub trait BaseOt: Send + Sync + 'static {
    /// What the chooser keeps.
    type State: Send + Sync;

    /// The size of the request for one OT.
    const REQUEST_BYTES: usize;

    /// The chooser's message.
    fn request(
        transcript: &Transcript,
        choices: &[Choice],
        rng: &mut Rng,
    ) -> (Self::State, Vec<u8>);

    /// Both secrets of each OT in `request`, and the reply. Fails if the request is malformed.
    fn respond(
        transcript: &Transcript,
        request: &[u8],
        rng: &mut Rng,
    ) -> Option<(Vec<[Seed; 2]>, Vec<u8>)>;

    /// The chosen secrets. Fails if the reply is malformed.
    fn finish(state: &Self::State, reply: &[u8]) -> Option<Vec<Seed>>;
}

/// Seeds H(index, side, other value). Without the index, a repeated pair would repeat its secrets.
fn oracle(transcript: &Transcript, index: usize, side: u8, other: &[u8]) -> Rng {
    transcript.clone().field("instance", &(index as u64, side)).bytes("other", other).rng()
}

/// Puts the chosen value on its side, and the other on the other, in constant time.
fn order(choice: Choice, mut chosen: Vec<u8>, mut other: Vec<u8>) -> Vec<u8> {
    chosen.iter_mut().zip(&mut other).for_each(|(x, y)| u8::conditional_swap(x, y, choice));
    [chosen, other].concat()
}

fn children(rng: &mut Rng, count: usize) -> Vec<Rng> {
    Vec::from_fn(count, |_| Rng::from_rng(rng))
}
