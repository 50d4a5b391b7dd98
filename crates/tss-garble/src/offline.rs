//! Masks for every wire, and the garbled tables.

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Error, Result, rand_core::Rng as _};
use tss_mpc::{Buffer, Factory, bits_from_bytes, bits_to_bytes, circuit::Circuit};

use crate::{
    Garbled, Masks, Role,
    gates::{Gate, Table},
    wire::{Wire, walk},
};

/// The tables travel in one message.
const MAX_ANDS: usize = 1_000_000;

/// For each AND in turn, and each of its lanes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tables {
    rows: Bytes,
    parities: Bytes,
}

pub(crate) async fn garble(
    factory: &mut Factory,
    circuit: &'static Circuit,
    lanes: usize,
) -> Result<Garbled> {
    let (ands, engine, channel) =
        (circuit.ands(), factory.engine().clone(), factory.next_channel("garble"));
    let &[garbler, evaluator] = channel.parties().as_slice() else {
        return Err(Error::misuse("garbling takes exactly two parties"));
    };
    if lanes == 0 || ands.max(circuit.inputs()).saturating_mul(lanes) > MAX_ANDS {
        return Err(Error::misuse(format!(
            "a garbled circuit has 1 or more lanes, and at most {MAX_ANDS} ANDs or inputs in all"
        )));
    }

    let mut input_masks = factory.random_bits(circuit.inputs() + ands, lanes).await?;
    let (fresh, inputs) = (
        input_masks.split_off(circuit.inputs()),
        (input_masks.clone(), |bit| engine.constant(bit, lanes)),
    );
    let (output_masks, mut gates) = walk(circuit, inputs, fresh, |_, output, inputs| {
        (output.clone(), Masks { inputs: inputs.map(Clone::clone), output })
    });
    // No mask depends on a product, so all products take one round.
    let pairs = Vec::from_iter(gates.iter().map(|gate| gate.inputs.each_ref()));
    let products = engine.multiply(&channel, &pairs, factory.triples(ands, lanes).await?).await?;
    gates.iter_mut().zip(&products).for_each(|(gate, product)| gate.output ^= product);

    let seed = channel.transcript("garbling").field("set-up", &engine.id()).digest();
    let role = if channel.me() == garbler {
        let (mut inputs, mut rng) = (vec![Buffer::zeroed(lanes); circuit.inputs()], channel.rng());
        inputs.iter_mut().for_each(|labels| rng.fill_bytes(bytemuck::cast_slice_mut(labels)));
        let wires = (inputs.iter().cloned().map(Wire::of_labels).collect(), |_| {
            Wire::of_labels(Buffer::zeroed(lanes))
        });
        let (_, made) = walk(circuit, wires, gates.iter().collect(), |number, masks, wires| {
            let (labels, rows) = Gate { seed: &seed, number }.garble(
                engine.delta(),
                masks,
                wires.map(|wire| &wire.labels),
            );
            (Wire::of_labels(labels.clone()), (labels, rows))
        });
        let (gates, rows): (Vec<_>, Vec<_>) = made.into_iter().unzip();
        let mut rows = Bytes::from(
            Vec::from_iter(rows.iter().map(|rows| bytemuck::cast_slice::<_, u8>(rows))).concat(),
        );
        let mut parities = bits_to_bytes(&Vec::from_iter(
            gates.iter().flat_map(|labels| labels.iter().map(|&label| label as u8 & 1)),
        ));
        channel.fault_point("rows", &mut rows);
        channel.fault_point("parities", &mut parities);
        channel.send("garbled", evaluator, &Tables { rows, parities })?;
        Role::Garbler { inputs, gates }
    } else {
        let Tables { rows, parities } = channel.receive("garbled", garbler).await?;
        let parities =
            bits_from_bytes(&parities, ands * lanes).filter(|_| rows.len() == 32 * ands * lanes);
        let parities = parities.ok_or(Error::malformed(garbler))?;
        let tables = gates.iter().zip(rows.as_chunks().0.chunks(lanes)).zip(parities.chunks(lanes));
        Role::Evaluator(
            tables.map(|((masks, rows), parities)| Table::new(masks, rows, parities)).collect(),
        )
    };
    Ok(Garbled { circuit, seed, input_masks, gates, output_masks, role })
}
