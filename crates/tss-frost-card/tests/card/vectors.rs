//! The vectors of RFC 9591, and a recorded run of JCFROST.

use serde_json::Value;
use tss_core::rand_core::{TryCryptoRng, TryRng, utils::next_word_via_fill};
use tss_frost_card::{Lagrange, apdu::*};
use tss_sim::public_vector;

use crate::*;

fn json(name: &str) -> Value {
    serde_json::from_str(&public_vector(name)).unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

struct Scripted(Vec<u8>);

impl TryRng for Scripted {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), !> {
        out.copy_from_slice(self.0.drain(..out.len()).as_slice());
        Ok(())
    }
}

impl TryCryptoRng for Scripted {}

/// Open cards of each kind, whose generators give `randomness` after the channel key's.
fn cards(curve: Curve, randomness: &[u8]) -> Vec<Emulator> {
    let mut cards = Vec::new();
    for features in [Features::J3R200, Features::J3H145, Features::J2E145] {
        for lagrange in [Lagrange::Modular, Lagrange::Words, Lagrange::Cached] {
            let chip = Software::new(features, Scripted([&[1; 32], randomness].concat()));
            let settings = Settings { curve, access: Access::Open, lagrange };
            cards.push(Emulator::install(chip, settings, PIN).unwrap());
        }
    }
    cards
}

fn replay(name: &str, curve: Curve) {
    let vector = json(name);
    let (inputs, first) = (&vector["inputs"], items(&vector["round_one_outputs"]["outputs"]));
    let count = |name: &str| vector["config"][name].as_str().unwrap().parse().unwrap();
    let who = |entry: &Value| entry["identifier"].as_u64().unwrap() as u8;
    let field = |list: &Value, me, name: &str| {
        bytes(&items(list).iter().find(|entry| who(entry) == me).unwrap()[name])
    };
    let both = |entry: &Value, suffix| {
        ["hiding", "binding"].map(|kind| bytes(&entry[format!("{kind}_nonce_{suffix}")])).concat()
    };
    let message = bytes(&inputs["message"]);
    assert_eq!(first.len(), 2);
    for (me, entry) in first.iter().map(|entry| (who(entry), entry)) {
        let share = field(&inputs["participant_shares"], me, "participant_share");
        let key = [vec![me], share, bytes(&inputs["group_public_key"])].concat();
        let expected = field(&vector["round_two_outputs"]["outputs"], me, "sig_share");
        for card in cards(curve, &both(entry, "randomness")) {
            let header = [SETUP, count("MIN_PARTICIPANTS"), count("MAX_PARTICIPANTS")];
            send(&card, header, &key).unwrap();
            assert_eq!(commit(&card), both(entry, "commitment"));
            for entry in first {
                send(&card, [COMMITMENT, who(entry), 0], &both(entry, "commitment")).unwrap();
            }
            assert_eq!(send(&card, [SIGN, message.len() as u8, 0], &message).unwrap(), expected);
        }
    }
}

#[test]
#[ignore = "reads public vectors"]
fn rfc_9591() {
    replay("rfc9591/frost-secp256k1-sha256.json", Curve::Secp256k1);
    replay("rfc9591/frost-p256-sha256.json", Curve::P256);
}

#[test]
#[ignore = "reads public vectors"]
fn a_recorded_run_of_jcfrost() {
    let transcript = json("jcfrost/apdu-transcript.json");
    let steps = items(&transcript);
    // That build takes its randomness from COMMIT. This card draws it from its generator.
    let commit = steps.iter().find(|step| step["step"] == "commit").unwrap();
    assert!(steps.iter().any(|step| step["step"] == "sign"));
    for card in cards(Curve::Secp256k1, &bytes(&commit["command"])[5..]) {
        for step in steps {
            let mut expected = bytes(&step["response"]);
            if step["step"] == "setup" {
                // That build echoes t, n, the id, the share and the key.
                expected.drain(..68);
            }
            assert_eq!(card.process(&bytes(&step["command"])), expected, "{}", step["step"]);
        }
    }
}
