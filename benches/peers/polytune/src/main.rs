//! Two polytune parties evaluate LAYERS layers of LANES ANDs. Prints the slower one's CPU time in µs.

use std::{env, thread};

use cpu_time::ThreadTime;
use polytune::{
    channel::SimpleChannel,
    garble_lang::{
        circuit::{Circuit, Gate},
        register_circuit,
    },
};

fn main() {
    let number = |index| env::args().nth(index).unwrap().parse::<usize>().unwrap();
    let (layers, lanes) = (number(1), number(2));
    // Each gate multiplies the two wires before it in its lane.
    let gates = Vec::from_iter((0..layers * lanes).map(|gate| Gate::And(gate, gate + lanes)));
    let output_gates = Vec::from_iter((layers + 1) * lanes..(layers + 2) * lanes);
    let circuit: register_circuit::Circuit =
        Circuit { input_gates: vec![lanes; 2], gates, output_gates }.into();

    let party = |me: usize, channel: &SimpleChannel| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (inputs, start) = (vec![true; lanes], ThreadTime::now());
        let run = polytune::mpc(channel, &circuit, &inputs, 0, me, &[0, 1], None);
        assert_eq!(runtime.block_on(run).unwrap(), inputs);
        start.elapsed()
    };
    let channels = SimpleChannel::channels(2);
    let slower = thread::scope(|scope| {
        let other = scope.spawn(|| party(1, &channels[1]));
        party(0, &channels[0]).max(other.join().unwrap())
    });
    println!("{}", slower.as_micros());
}
