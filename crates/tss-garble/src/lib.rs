//! Authenticated garbling (Katz, Ranellucci, Rosulek and Wang) on the shared bits of [`tss_mpc`].
//!
//! The first of two parties garbles ahead of time, and the second evaluates. Either may cheat. A circuit of
//! any depth then takes four rounds, and its inputs and outputs are shared bits. XOR is free, and an AND
//! takes one triple and 32 bytes.
//!
//! ```
//! use std::sync::LazyLock;
//!
//! use tss_core::{Parties, Session, SessionId, seeded_rng};
//! use tss_garble::Garbled;
//! use tss_mpc::{Evaluator, Factory, circuit::{Circuit, is_less}};
//!
//! static LESS: LazyLock<Circuit> =
//!     LazyLock::new(|| Circuit::new(16, |g, bits| vec![is_less(g, &bits[..8], &bits[8..])]));
//!
//! // Compares two random bytes, in each of 100 lanes.
//! let everyone = Parties::first(2)?;
//! let parties = everyone.iter().map(|me| {
//!     let session = Session::new(SessionId::named("less"), &mut seeded_rng(me.get().into())); // Not secret!
//!     session.start("less", me, &everyone, |channel| async move {
//!         let mut factory = Factory::new(&channel.child("prepare", 0)).await?;
//!         let garbled = Garbled::prepare(&mut factory, &LESS, 100).await?;
//!         let inputs = factory.random_bits(16, 100).await?;
//!
//!         let engine = factory.finish()?;
//!         let outputs = garbled.evaluate(&engine, &channel, inputs.clone()).await?;
//!         engine.open_binary(&channel, "all", &[inputs, outputs].concat()).await
//!     })
//! });
//! for lanes in tss_sim::Network::new().run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?.values() {
//!     assert!(lanes.iter().map(|lane| lane.to_le_bytes()).all(|[a, b, less, _]| (a < b) == (less == 1)));
//! }
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Every wire has a shared random mask λ, and the parties see only its masked value Λ. Whether a cheat is
//! caught depends on those alone, and so on no secret.

mod gates;
mod offline;
mod online;
mod wire;

use std::fmt;

use tss_core::{
    Channel, Digest, Result,
    codec::{Parser, check_round_trip},
};
use tss_mpc::{Bits, Engine, Evaluator, Factory, circuit::Circuit};

use crate::{gates::Table, wire::Labels};

/// The parser of every message, for fuzzing.
#[doc(hidden)]
pub const PARSERS: &[Parser] =
    &[check_round_trip::<offline::Tables>, check_round_trip::<online::Evaluated>, |bytes| {
        assert!(
            tss_mpc::bits_from_bytes(bytes, 8 * bytes.len())
                .is_none_or(|bits| *tss_mpc::bits_to_bytes(&bits) == *bytes)
        );
    }];

/// One party's side of a garbled circuit, of at most a million ANDs over all its lanes. It serves once.
pub struct Garbled {
    circuit: &'static Circuit,
    /// Names the keys of the hash.
    seed: Digest,
    input_masks: Vec<Bits>,
    gates: Vec<Masks>,
    output_masks: Vec<Bits>,
    role: Role,
}

/// Those of one AND, γ = α·β.
struct Masks {
    /// λ_α and λ_β.
    inputs: [Bits; 2],
    /// λ_α·λ_β ⊕ λ_γ.
    output: Bits,
}

enum Role {
    /// The labels for Λ = 0, of the inputs and of each AND.
    Garbler {
        inputs: Vec<Labels>,
        gates: Vec<Labels>,
    },
    Evaluator(Vec<Table>),
}

impl Evaluator for Garbled {
    fn prepare(
        factory: &mut Factory,
        circuit: &'static Circuit,
        lanes: usize,
    ) -> impl Future<Output = Result<Self>> + Send {
        offline::garble(factory, circuit, lanes)
    }

    fn evaluate(
        self,
        engine: &Engine,
        channel: &Channel,
        inputs: Vec<Bits>,
    ) -> impl Future<Output = Result<Vec<Bits>>> + Send {
        online::evaluate(self, engine, channel, inputs)
    }
}

impl fmt::Debug for Garbled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Garbled({} ANDs)", self.gates.len())
    }
}
