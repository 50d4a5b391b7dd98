//! A subtractor, garbled between two real parties.

use std::{assert_matches, sync::LazyLock};

use tss_core::{Bytes, Error, Parties, Party, PartyId, Result, Session, SessionId, seeded_rng};
use tss_garble::Garbled;
use tss_mpc::{
    BITS, Evaluator, Factory, MODULUS,
    circuit::{Circuit, Gates, subtract},
};
use tss_sim::{Conditions, Network, Packet};

/// It has constants, negations, and an output that is an input.
static CIRCUIT: LazyLock<Circuit> = LazyLock::new(|| {
    Circuit::new(2 * BITS, |g, wires| {
        [subtract(g, &wires[..BITS], &wires[BITS..]), vec![g.constant(true), wires[0]]].concat()
    })
});

const FORGED: &str = "a share does not match its tag";

/// Each lane's two inputs, and its output. With `is_flipped`, every bit of the inputs is the other.
fn parties(seed: u64, lanes: usize, is_flipped: bool) -> Vec<Party<[Vec<u32>; 3]>> {
    let everyone = Parties::first(2).unwrap();
    let start = |me: PartyId| {
        let session =
            Session::new(SessionId::named("test"), &mut seeded_rng(2 * seed + u64::from(me.get())));
        session.start("test", me, &everyone, move |channel| async move {
            let mut factory = Factory::new(&channel.child("prepare", 0)).await?;
            let garbled = Garbled::prepare(&mut factory, &CIRCUIT, lanes).await?;
            let (mut inputs, engine) =
                (factory.random_bits(2 * BITS, lanes).await?, factory.finish()?);
            inputs
                .iter_mut()
                .for_each(|wire| engine.add_to_bits(wire, &vec![is_flipped.into(); lanes]));
            let outputs = garbled.evaluate(&engine, &channel, inputs.clone()).await?;
            let (a, b) = (
                engine.open_binary(&channel, "a", &inputs[..BITS]).await?,
                engine.open_binary(&channel, "b", &inputs[BITS..]).await?,
            );
            Ok([a, b, engine.open_binary(&channel, "outputs", &outputs).await?])
        })
    };
    everyone.iter().map(start).collect::<Result<_>>().unwrap()
}

fn assert_right([a, b, outputs]: &[Vec<u32>; 3]) {
    for ((&a, &b), &output) in a.iter().zip(b).zip(outputs) {
        let difference =
            (a.wrapping_sub(b).wrapping_add(if a < b { MODULUS } else { 0 })) % (1 << BITS);
        assert_eq!(output, difference | 1 << BITS | (a & 1) << (BITS + 1));
    }
}

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

#[test]
fn forty_five_layers_take_four_rounds_at_any_width() {
    for lanes in [1, 64, 1001] {
        let mut log = Vec::new();
        let outputs = Network::new()
            .run_under(Conditions::new().record(&mut log), parties(1, lanes, false))
            .outputs()
            .unwrap();
        assert!(
            outputs
                .values()
                .inspect(|output| assert_right(output))
                .all(|output| output[2].len() == lanes)
        );
        let mut online = Vec::from_iter(
            log.iter()
                .filter_map(|packet| packet.route().strip_prefix("test/"))
                .filter(|route| !route.contains('/')),
        );
        online.dedup();
        assert_eq!(online[..4], ["masked inputs", "labels", "evaluated", "gates"]);
    }
}

/// The garbler does not check the evaluator's labels, as a cheater would not: the network mends that message.
fn evaluator_s_result(
    seed: u64,
    is_flipped: bool,
    cheat: impl Fn(&mut Party<[Vec<u32>; 3]>),
) -> Result<[Vec<u32>; 3]> {
    let mut log = Vec::new();
    Network::new().run_under(Conditions::new().record(&mut log), parties(seed, 2, is_flipped));
    let honest = log.into_iter().find(|packet| packet.route().ends_with("evaluated")).unwrap();
    let mend = |packet: Packet| {
        vec![if packet.route() == honest.route() { honest.clone() } else { packet }]
    };
    let mut parties = parties(seed, 2, is_flipped);
    cheat(&mut parties[0]);
    Network::new().run_under(Conditions::new().tamper(mend), parties).results.pop_last().unwrap().1
}

#[test]
fn a_wrong_table_parity_or_label_is_caught() {
    type Cheat = fn(&mut Bytes);
    let cheats: [(&str, Cheat); 3] = [
        ("rows", |rows| rows.chunks_mut(16).for_each(|row| row[3] ^= 1)),
        ("parities", |parities| parities[0] ^= 1),
        ("labels", |labels| labels[5] ^= 1),
    ];
    for (label, cheat) in cheats {
        assert_eq!(
            evaluator_s_result(1, false, |party| party.cheat(label, cheat)),
            Err(Error::fault(id(1), FORGED)),
            "{label}"
        );
    }
}

/// One spoilt row is read if Λ of its input is one. In plain garbling, the outcome would follow the secret.
#[test]
fn whether_a_spoilt_row_aborts_does_not_depend_on_the_secret() {
    let mut seen = [[0; 2]; 2];
    for seed in 0..16 {
        let secret =
            Network::new().run(parties(seed, 2, false)).outputs().unwrap()[&id(1)][0][0] & 1;
        // Half of the runs have each value on the first wire.
        let is_flipped = u64::from(secret) != seed % 2;
        let result = evaluator_s_result(seed, is_flipped, |party| {
            party.cheat("rows", |rows: &mut Bytes| rows[3] ^= 1)
        });
        result.iter().for_each(assert_right);
        seen[seed as usize % 2][usize::from(result.is_err())] += 1;
    }
    assert!(seen.as_flattened().iter().all(|&count| count >= 2), "{seen:?}");
}

#[test]
fn an_evaluator_cannot_claim_another_value() {
    for gate in [0, 44] {
        let mut parties = parties(1, 2, false);
        parties[1].cheat("evaluated", move |masked: &mut Vec<Vec<u8>>| masked[gate][1] ^= 1);
        let error = Network::new().run(parties).results.pop_first().unwrap().1;
        assert_eq!(
            error,
            Err(Error::fault(id(2), "its masked values are not those of its labels"))
        );
    }
}

#[test]
fn a_wrong_input_or_output_from_either_party_is_caught() {
    for (label, cheater) in
        [("masked inputs", 1), ("masked inputs", 2), ("gates", 1), ("outputs", 1), ("outputs", 2)]
    {
        let alter = |packet: Packet| {
            let mut payload = packet.envelope().payload.to_vec();
            payload[2] ^= u8::from(packet.route().ends_with(label) && packet.from == id(cheater));
            vec![packet.with_payload(&payload)]
        };
        let results =
            Network::new().run_under(Conditions::new().tamper(alter), parties(1, 2, false)).results;
        assert_eq!(results[&id(3 - cheater)], Err(Error::fault(id(cheater), FORGED)), "{label}");
    }
}

#[test]
fn too_few_rows_or_labels_are_malformed() {
    for label in ["rows", "labels"] {
        let cut = |bytes: &mut Bytes| *bytes = bytes[32..].into();
        let result = evaluator_s_result(1, false, |party| party.cheat(label, cut));
        assert_eq!(result, Err(Error::malformed(id(1))), "{label}");
    }
}

#[test]
fn no_lanes_or_too_many_are_refused() {
    for lanes in [0, 1 << 30] {
        let error = Network::new().run(parties(1, lanes, false)).outputs().unwrap_err();
        assert_matches!(&error, Error::Misuse(why) if why.starts_with("a garbled"));
    }
}
