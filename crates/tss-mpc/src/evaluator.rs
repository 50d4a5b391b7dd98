//! Circuits that are prepared ahead of time, and evaluated once.

use tss_core::{Channel, Result};

use crate::{
    Bits, Engine, Factory, Triples,
    circuit::{Circuit, Run},
};

/// One circuit, made ready for one evaluation in a fixed number of lanes.
pub trait Evaluator: Sized + Send + Sync + 'static {
    /// Takes one triple from `factory` for each AND in each lane.
    fn prepare(
        factory: &mut Factory,
        circuit: &'static Circuit,
        lanes: usize,
    ) -> impl Future<Output = Result<Self>> + Send;

    /// The outputs, still shared. `engine` must come from the factory that prepared this.
    fn evaluate(
        self,
        engine: &Engine,
        channel: &Channel,
        inputs: Vec<Bits>,
    ) -> impl Future<Output = Result<Vec<Bits>>> + Send;
}

/// Evaluation on shared bits, for any number of parties, in one round for each layer.
#[derive(Debug)]
pub struct Interactive {
    circuit: &'static Circuit,
    triples: Vec<Triples>,
}

impl Evaluator for Interactive {
    async fn prepare(
        factory: &mut Factory,
        circuit: &'static Circuit,
        lanes: usize,
    ) -> Result<Self> {
        Ok(Self { circuit, triples: factory.triples(circuit.ands(), lanes).await? })
    }

    async fn evaluate(
        mut self,
        engine: &Engine,
        channel: &Channel,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>> {
        let lanes = inputs[0].lanes();
        let mut run = Run::new(self.circuit, inputs, |bit| engine.constant(bit, lanes));
        for layer in 0.. {
            let Some(pairs) = run.factors() else { break };
            let triples = self.triples.split_off(self.triples.len() - pairs.len());
            run.advance(engine.multiply(&channel.child("layer", layer), &pairs, triples).await?);
        }
        Ok(run.finish())
    }
}
