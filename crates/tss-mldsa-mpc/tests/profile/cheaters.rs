//! The second signer cheats, and z stays shut.

use tss_core::{Bytes, Digest, Envelope, Error, Seed, codec};
use tss_mldsa::{Signature, ring::Q};
use tss_mpc::{Bits, Buffer, Numbers, Triples};
use tss_sim::{Conditions, Packet};

use super::*;

const FORGED: &str = "a share does not match its tag";

fn assert_stopped(
    keys: &ByParty<SignerKey>,
    reason: &'static str,
    cheat: impl FnOnce(&mut Party<Signature>),
    alter: impl Fn(Packet) -> Packet,
) -> Vec<String> {
    let (signers, mut network, mut routes) = (ids([1, 2]), Network::new(), Vec::new());
    let mut parties = signing("message", keys, &signers);
    cheat(&mut parties[1]);
    let watch = |packet: Packet| {
        routes.extend((packet.from.get() == 1).then(|| packet.route().to_owned()));
        vec![if packet.from.get() == 2 { alter(packet) } else { packet }]
    };
    let error = network
        .run_under(Conditions::new().tamper(watch), parties)
        .results
        .pop_first()
        .unwrap()
        .1
        .unwrap_err();
    assert_eq!(error, Error::fault(ids([2]), reason));
    assert_eq!(keys.values().next().unwrap().attempts(&signers), 0, "the batch is retired");
    routes
}

fn assert_stopped_before_z(
    keys: &ByParty<SignerKey>,
    reason: &'static str,
    cheat: impl FnOnce(&mut Party<Signature>),
) {
    assert!(
        !assert_stopped(keys, reason, cheat, |packet| packet)
            .iter()
            .any(|route| route.ends_with("/z"))
    );
}

fn raise_share(numbers: &mut Numbers) {
    let mut is_share = true;
    *numbers = numbers.map(numbers.lanes(), |plane, copy| {
        copy.copy_from_slice(plane);
        copy[0] = (copy[0] + u32::from(std::mem::take(&mut is_share))) % Q as u32;
    });
}

#[test]
fn a_cheat_in_preprocessing_stops_the_signature() {
    let keys = keys();
    assert_stopped_before_z(&keys, "its coin does not match its commitment", |party| {
        party.cheat("coin", |seed: &mut Seed| *seed = [0; 32].into())
    });
    assert_stopped_before_z(&keys, "an edaBit is wrong", |party| {
        party.cheat("edaBits", |claimed: &mut Vec<Buffer<u32>>| claimed[0][5] ^= 1)
    });
    assert_stopped_before_z(&keys, "a triple is wrong", |party| {
        party.cheat("products", |words: &mut Vec<u64>| words[0] ^= 1)
    });
    assert_stopped_before_z(&keys, FORGED, |party| {
        party.cheat("triples", |triples: &mut Triples| {
            let [a, _, product] = triples.parts_mut();
            *product ^= a;
        });
    });
}

/// The second offset leaves s1 as short as a key's sums, and only t − A·s1 shows it.
#[test]
fn a_wrong_key_input_fails_the_key_check() {
    for offset in
        [|lane| u32::from(lane == 0), |lane| u32::from(lane < 256)] as [fn(usize) -> u32; 2]
    {
        let (keys, signers) = (keys(), ids([1, 2]));
        let mut parties =
            start("prepare", &signers, |id, session| keys[&id].prepare(session, &signers, 1));
        parties[1].cheat("input", move |masked: &mut Buffer<u32>| {
            masked
                .iter_mut()
                .enumerate()
                .for_each(|(lane, number)| *number = (*number + offset(lane)) % Q as u32);
        });
        let error = Network::new().run(parties).results.pop_first().unwrap().1;
        assert_eq!(
            error,
            Err(Error::fault(ids([2]), "the shares that were put in are not those of the key"))
        );
        assert_eq!(keys.values().next().unwrap().attempts(&signers), 0);
    }
}

#[test]
fn an_altered_share_of_w1_or_of_the_nonce_retires_the_batch() {
    let keys = keys();
    prepare("first", &keys, &ids([1, 2]), 2);
    assert_stopped_before_z(&keys, FORGED, |party| {
        party.cheat("w1", |w1: &mut Vec<Bits>| w1.swap(0, 1))
    });
    let keys = super::keys();
    prepare("second", &keys, &ids([1, 2]), 1);
    assert_stopped_before_z(&keys, FORGED, |party| party.cheat("nonce", raise_share));
}

/// The honest party sends nothing after the message of that round.
#[test]
fn an_altered_share_or_tag_in_a_later_round_retires_the_batch() {
    for (label, is_tag) in [
        ("layer.0/masked factors", false),
        ("layer.2/masked factors", true),
        ("masked fold", false),
        ("verdict", false),
    ] {
        let keys = keys();
        prepare("prepare", &keys, &ids([1, 2]), 1);
        let routes = assert_stopped(
            &keys,
            FORGED,
            |_| (),
            |packet| {
                if !packet.route().ends_with(label) {
                    return packet;
                }
                let (mut shares, mut tags): (Bytes, Digest) =
                    codec::decode(packet.envelope().payload).unwrap();
                *if is_tag { &mut tags.0[0] } else { &mut shares[0] } ^= 1;
                packet.with_payload(&codec::encode(&(shares, tags)))
            },
        );
        assert!(routes[routes.len() - 2].ends_with(label), "{routes:?}");
    }
}

#[test]
fn an_altered_z_gives_no_signature() {
    assert_stopped(&keys(), FORGED, |party| party.cheat("z", raise_share), |packet| packet);
}

#[test]
fn the_first_signer_must_pick_an_attempt_and_the_same_for_all() {
    let (batch, leader) = (Digest([0; 32]), ids([1]).as_slice()[0]);
    for (end, error) in [
        (0u32, Error::malformed(leader)),
        (1, Error::Unattributed("the parties heard different picks")),
    ] {
        let forge = |packet: Packet| {
            let Some(turn) = packet.route().strip_suffix("pick") else { return vec![packet] };
            let (route, payload) =
                (&format!("{turn}ready"), &codec::encode(&(batch, 5..6u32, true)));
            let ready = Envelope { route, payload, ..packet.envelope() }.to_bytes().into();
            let pick = packet.with_payload(&codec::encode(&Some((batch, 0..end))));
            vec![pick, Packet { bytes: ready, ..packet }]
        };
        let parties = signing("message", &keys(), &ids([1, 2]));
        let mut results =
            Network::new().run_under(Conditions::new().tamper(forge), parties).results;
        assert_eq!(results.pop_last().unwrap().1, Err(error));
    }
}
