//! Evaluation, and the check of every gate.
//!
//! | Round | Message |
//! |---|---|
//! | 1 | Both open Λ of each input |
//! | 2 | The garbler sends the label for that Λ, and never the other |
//! | 3 | The evaluator sends Λ of each AND, and the hash of its labels, which shows that it evaluated |
//! | 4 | The garbler shows that each Λ is right, by the tags of the masks |

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tss_core::{Bytes, Channel, Digest, Error, PartyId, Result, Transcript};
use tss_mpc::{
    Bits, Buffer, Engine, Lane, Opening, bits_from_bytes, bits_to_bytes, circuit::Circuit,
};

use crate::{
    Garbled, Masks, Role,
    gates::{Gate, Table},
    wire::{Labels, Wire, walk},
};

/// The evaluator's message.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Evaluated {
    masked: Bytes,
    labels: Digest,
}

pub(crate) async fn evaluate(
    garbled: Garbled,
    engine: &Engine,
    channel: &Channel,
    inputs: Vec<Bits>,
) -> Result<Vec<Bits>> {
    let Garbled { circuit, seed, input_masks, gates, mut output_masks, role } = garbled;
    assert_eq!(inputs.len(), input_masks.len(), "one wire for each input");
    let masked = inputs
        .into_iter()
        .zip(input_masks)
        .map(|(input, mask)| Opening::of_sum([&input, &mask]))
        .collect();
    let masked = engine.open(channel, "masked inputs", masked).await?;

    let (side, is_garbler) = (
        Side { engine, channel, peer: channel.peers().as_slice()[0], masked: &masked },
        matches!(role, Role::Garbler { .. }),
    );
    let of_gates = match role {
        Role::Garbler { inputs, gates } => side.as_garbler(inputs, gates).await?,
        Role::Evaluator(tables) => side.as_evaluator(circuit, &seed, tables).await?,
    };
    let (outputs, errors) =
        errors(circuit, engine, masked, gates.into_iter().zip(of_gates).collect());
    if is_garbler {
        engine.show_zero(channel, "gates", &errors)?;
    } else {
        engine.require_zero(channel, "gates", &errors).await?;
    }
    output_masks
        .iter_mut()
        .zip(outputs)
        .for_each(|(mask, wire)| engine.add_to_bits(mask, &wire.masked));
    Ok(output_masks)
}

/// One party's side of rounds 2 and 3, each of which returns Λ of each AND.
struct Side<'a> {
    engine: &'a Engine,
    channel: &'a Channel,
    peer: PartyId,
    /// Λ of each input.
    masked: &'a [Vec<u8>],
}

impl Side<'_> {
    async fn as_garbler(&self, inputs: Vec<Labels>, gates: Vec<Labels>) -> Result<Vec<Vec<u8>>> {
        let (delta, lanes) = (self.engine.delta(), self.masked[0].len());
        let activate = |(mut labels, masked): (Labels, &[u8])| {
            labels.iter_mut().zip(masked).for_each(|(label, &bit)| *label ^= delta.times(bit));
            labels
        };
        let mut active = Bytes::zeroed(16 * lanes * inputs.len());
        let inputs = inputs.into_iter().zip(self.masked.iter().map(Vec::as_slice)).map(activate);
        active
            .chunks_mut(16 * lanes)
            .zip(inputs)
            .for_each(|(bytes, labels)| bytes.copy_from_slice(bytemuck::cast_slice(&labels)));
        self.channel.fault_point("labels", &mut active);
        self.channel.send("labels", self.peer, &active)?;

        let Evaluated { masked, labels } = self.channel.receive("evaluated", self.peer).await?;
        let masked =
            bits_from_bytes(&masked, gates.len() * lanes).ok_or(Error::malformed(self.peer))?;
        let expected = self
            .join(gates.into_iter().zip(masked.chunks(lanes)).map(|gate| digest(&activate(gate))));
        self.engine.require(
            expected.0.ct_eq(&labels.0).into(),
            "its masked values are not those of its labels",
        )?;
        Ok(masked.chunks(lanes).map(Vec::from).collect())
    }

    async fn as_evaluator(
        &self,
        circuit: &Circuit,
        seed: &Digest,
        tables: Vec<Table>,
    ) -> Result<Vec<Vec<u8>>> {
        let (labels, lanes): (Bytes, _) =
            (self.channel.receive("labels", self.peer).await?, self.masked[0].len());
        (labels.len() == 16 * lanes * self.masked.len()).ok_or(Error::malformed(self.peer))?;
        let input = |(bytes, masked): (&[[u8; 16]], &Vec<u8>)| Wire {
            labels: Buffer::from_fn(lanes, |lane| u128::from_le_bytes(bytes[lane])),
            masked: masked.clone(),
        };
        let inputs = Vec::from_iter(labels.as_chunks().0.chunks(lanes).zip(self.masked).map(input));
        let constant = inputs[0].constant_like();
        let (_, made) =
            walk(circuit, (inputs, |_| constant.clone()), tables, |number, table, wires| {
                let wire = Gate { seed, number }.evaluate(&table, wires);
                let made = (wire.masked.clone(), digest(&wire.labels));
                (wire, made)
            });
        let (mut masked, digests): (Vec<_>, Vec<_>) = made.into_iter().unzip();
        self.channel.fault_point("evaluated", &mut masked);
        let message = Evaluated {
            masked: bits_to_bytes(&masked.concat()),
            labels: self.join(digests.into_iter()),
        };
        self.channel.send("evaluated", self.peer, &message).map(|()| masked)
    }

    fn join(&self, digests: impl Iterator<Item = Digest>) -> Digest {
        self.channel.transcript("labels").field("gates", &Vec::from_iter(digests)).digest()
    }
}

fn digest(labels: &Labels) -> Digest {
    Transcript::new("gate").bulk("labels", bytemuck::cast_slice(labels)).digest()
}

/// Λ of the outputs; and for each AND, the shared bits α·β ⊕ γ, which must be zero.
fn errors(
    circuit: &Circuit,
    engine: &Engine,
    inputs: Vec<Vec<u8>>,
    gates: Vec<(Masks, Vec<u8>)>,
) -> (Vec<Wire>, Vec<Opening>) {
    let lanes = inputs[0].len();
    let inputs =
        (inputs.into_iter().map(Wire::of_masked).collect(), |_| Wire::of_masked(vec![0; lanes]));
    walk(circuit, inputs, gates, |_, (masks, masked), wires| {
        let mut error = engine.unmask(
            masks.output,
            masks.inputs.each_ref(),
            wires.map(|wire| &wire.masked[..]),
        );
        engine.add_to_bits(&mut error, &masked);
        (Wire::of_masked(masked), Opening::of(&error))
    })
}
