//! Walking through a circuit, for any kind of wire on which XOR is local.

use std::ops::BitXorAssign;

use super::{Circuit, netlist::CONSTANTS};

/// A circuit under evaluation. The caller multiplies, and this does the rest. A wire is dropped once
/// it has been read for the last time.
pub struct Run<'a, W> {
    circuit: &'a Circuit,
    layer: usize,
    wires: Vec<Option<W>>,
    readers: Vec<usize>,
}

impl<'a, W: Clone + for<'b> BitXorAssign<&'b W>> Run<'a, W> {
    /// # Panics
    /// Unless there is a wire for each input.
    pub fn new(circuit: &'a Circuit, inputs: Vec<W>, constant: impl Fn(bool) -> W) -> Self {
        assert_eq!(inputs.len(), circuit.inputs, "one wire for each input");
        let readers = circuit.readers.clone();
        let constants = (0..CONSTANTS).map(|bit| (readers[bit] > 0).then(|| constant(bit == 1)));
        let mut wires = Vec::from_iter(constants.chain(inputs.into_iter().map(Some)));
        wires.resize(readers.len(), None);
        let mut run = Self { circuit, layer: 0, wires, readers };
        run.advance(Vec::new());
        run
    }

    /// The pairs to multiply next, unless the circuit has ended.
    pub fn factors(&self) -> Option<Vec<[&W; 2]>> {
        let ands = &self.circuit.layers.get(self.layer)?.ands;
        Some(ands.iter().map(|gate| gate.inputs.map(|wire| self.peek(wire))).collect())
    }

    /// Takes the products of [`Run::factors`].
    pub fn advance(&mut self, products: Vec<W>) {
        let layer = &self.circuit.layers[self.layer];
        assert_eq!(products.len(), layer.ands.len(), "one product for each pair");
        for (gate, product) in layer.ands.iter().zip(products) {
            gate.inputs.iter().for_each(|&wire| drop(self.release(wire)));
            self.wires[gate.output] = Some(product);
        }
        for gate in &layer.xors {
            // The sum takes the place of an input that nothing else reads.
            let [a, b] = gate.inputs;
            let (a, b) = if self.readers[b] == 1 { (b, a) } else { (a, b) };
            let mut sum = self.take(a);
            sum ^= self.peek(b);
            self.release(b);
            self.wires[gate.output] = Some(sum);
        }
        self.layer += 1;
    }

    /// The outputs, once there are no more [`Run::factors`].
    pub fn finish(mut self) -> Vec<W> {
        self.circuit.outputs.iter().map(|&wire| self.take(wire)).collect()
    }

    fn peek(&self, wire: usize) -> &W {
        self.wires[wire].as_ref().expect("a wire is set before it is read")
    }

    fn take(&mut self, wire: usize) -> W {
        self.release(wire).unwrap_or_else(|| self.peek(wire).clone())
    }

    fn release(&mut self, wire: usize) -> Option<W> {
        self.readers[wire] -= 1;
        self.wires[wire].take_if(|_| self.readers[wire] == 0)
    }
}
