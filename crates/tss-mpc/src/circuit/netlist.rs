//! Recording a circuit, and sorting its gates into layers.

use super::Gates;

/// A wire of a circuit that is being recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire(usize);

const ZERO: Wire = Wire(0);
const ONE: Wire = Wire(1);

/// The two constants come before the inputs.
pub(super) const CONSTANTS: usize = 2;

/// A circuit without the gates that no output needs, or that a constant decides.
#[derive(Debug)]
pub struct Circuit {
    pub(super) inputs: usize,
    /// The first has no ANDs.
    pub(super) layers: Vec<Layer>,
    pub(super) outputs: Vec<usize>,
    /// How often each wire is read.
    pub(super) readers: Vec<usize>,
}

/// ANDs that depend only on earlier layers, and then the XORs that they allow.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub(super) ands: Vec<Gate>,
    pub(super) xors: Vec<Gate>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub(super) inputs: [usize; 2],
    pub(super) output: usize,
    is_and: bool,
}

/// The [`Gates`] behind [`Circuit::new`].
#[derive(Debug)]
pub struct Recorder {
    gates: Vec<Gate>,
    /// For each wire, the most ANDs on a path to it.
    depths: Vec<usize>,
}

impl Circuit {
    /// Records what `function` does with so many `inputs`.
    pub fn new(inputs: usize, function: impl FnOnce(&mut Recorder, &[Wire]) -> Vec<Wire>) -> Self {
        let mut recorder = Recorder { gates: Vec::new(), depths: vec![0; CONSTANTS + inputs] };
        let wires = Vec::from_iter((CONSTANTS..CONSTANTS + inputs).map(Wire));
        let outputs = Vec::from_iter(function(&mut recorder, &wires).iter().map(|wire| wire.0));

        let Recorder { gates, depths } = recorder;
        let mut readers = vec![0; depths.len()];
        outputs.iter().for_each(|&wire| readers[wire] += 1);
        for gate in gates.iter().rev() {
            if readers[gate.output] > 0 {
                gate.inputs.iter().for_each(|&wire| readers[wire] += 1);
            }
        }
        let depth = outputs.iter().map(|&wire| depths[wire]).max().unwrap_or(0);
        let mut layers = vec![Layer::default(); depth + 1];
        for gate in gates.into_iter().filter(|gate| readers[gate.output] > 0) {
            let Layer { ands, xors } = &mut layers[depths[gate.output]];
            if gate.is_and { ands } else { xors }.push(gate);
        }
        Self { inputs, layers, outputs, readers }
    }

    /// Its input wires.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// Its ANDs in each lane.
    pub fn ands(&self) -> usize {
        self.layers.iter().map(|layer| layer.ands.len()).sum()
    }

    /// Its layers of ANDs, each of which takes a round on shared bits.
    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }
}

impl Recorder {
    fn record(&mut self, Wire(a): Wire, Wire(b): Wire, is_and: bool) -> Wire {
        let output = self.depths.len();
        self.depths.push(self.depths[a].max(self.depths[b]) + usize::from(is_and));
        self.gates.push(Gate { inputs: [a, b], output, is_and });
        Wire(output)
    }
}

impl Gates for Recorder {
    type Bit = Wire;

    fn constant(&mut self, bit: bool) -> Wire {
        if bit { ONE } else { ZERO }
    }

    fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            (ZERO, other) | (other, ZERO) => other,
            _ if a == b => ZERO,
            _ => self.record(a, b, false),
        }
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            (ZERO, _) | (_, ZERO) => ZERO,
            (ONE, other) | (other, ONE) => other,
            _ if a == b => a,
            _ => self.record(a, b, true),
        }
    }
}
