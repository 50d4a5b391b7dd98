//! Bad input to the typed steps, and cheaters in the plain session.

use std::assert_matches;

use tss_core::{Error, Parties, codec, scheme::PublicKey, seeded_rng};
use tss_curve::{DecodeError, Field, Secret};
use tss_frost::*;
use tss_sim::{Conditions, Network, Packet};

use crate::{MESSAGE, id, rounds, session, signers, signers_of};

#[test]
fn aggregation_names_every_wrong_share_and_no_other() {
    fn check<S: Suite>() {
        // For taproot, these seeds give both signs of the group commitment.
        for seed in 0..6 {
            let signers = signers::<S>(4, 4);
            let (list, mut shares) = rounds(&signers, MESSAGE, seed);
            let round = signers[0].group().round(list, MESSAGE).unwrap();
            for cheater in [2, 4] {
                shares.entry(id(cheater)).and_modify(|share| share.0 = share.0.double());
            }
            assert_eq!(round.aggregate(&shares).unwrap_err().culprits(), [id(2), id(4)]);
            assert!(!round.verify_share(id(5), &shares[&id(1)]));
            shares.remove(&id(2));
            assert_matches!(round.aggregate(&shares), Err(Error::Misuse(_)));
        }
    }
    check::<Ed25519>();
    check::<Ed448>();
    check::<Ristretto255>();
    check::<P256>();
    check::<Secp256k1>();
    check::<Taproot>();
}

#[test]
fn a_signer_refuses_a_bad_list() {
    let (signers, rng) = (signers::<Ed25519>(2, 3), &mut seeded_rng(1));
    let other = *signers[1].commit(rng).commitment();
    let mut refusal = |list: &dyn Fn(Commitment<Ed25519>) -> Vec<(u64, Commitment<Ed25519>)>| {
        let nonces = signers[0].commit(rng);
        let list = list(*nonces.commitment()).into_iter().map(|(n, c)| (id(n), c)).collect();
        signers[0].sign(nonces, list, MESSAGE).unwrap_err().to_string()
    };
    let missing = "the list lacks this signer's commitment";
    assert_eq!(refusal(&|own| vec![(1, own)]), "this key needs 2 holders, not 1");
    assert_eq!(refusal(&|own| vec![(1, own), (4, other)]), "party 4 holds no share of this key");
    assert_eq!(refusal(&|own| vec![(2, other), (3, own)]), missing);
    assert_eq!(
        refusal(&|own| vec![(1, Commitment { binding: other.binding, ..own }), (2, other)]),
        missing
    );

    let pledge = signers[0].pledge(rng).unwrap();
    let list = [(id(1), *pledge.commitment()), (id(2), other)].into_iter().collect();
    let strangers = signers_of::<Ed25519>(&Secret::random(rng), 2, 3);
    let round = strangers[0].group().round(list, MESSAGE).unwrap();
    assert_matches!(pledge.respond(&round), Err(Error::Misuse(_)));
}

#[test]
fn bad_points_ids_and_lengths_get_typed_errors() {
    use DecodeError::*;

    const ORDER: &str = "edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010";
    let small = |number: u32| format!("{:08x}{}", number.swap_bytes(), "00".repeat(28));
    let signers = signers::<Ed25519>(2, 2);
    let valid = rounds(&signers, MESSAGE, 1).0.to_bytes();
    let with = |bytes: &[u8], at: usize, field: &str| {
        [&bytes[..at], &hex::decode(field).unwrap(), &bytes[at + 32..]].concat()
    };
    // Zero, the order, one more than the order, too large, and repeated.
    for bad in [small(0), ORDER.into(), ORDER.replacen("ed", "ee", 1), small(65_538), small(1)] {
        assert_eq!(CommitmentList::<Ed25519>::from_bytes(&with(&valid, 96, &bad)), Err(Identifier));
    }
    assert_eq!(CommitmentList::<Ed25519>::from_bytes(&with(&valid, 0, &small(3))), Err(Identifier));

    let generator_plus_order_2 = format!("95{}", "99".repeat(31));
    let signature = crate::sign(&signers, MESSAGE, 1).to_bytes();
    for (point, error) in [
        (small(1), Identity),
        (small(0), NotInSubgroup),
        (generator_plus_order_2, NotInSubgroup),
        (small(2), NotAPoint),
        (format!("ee{}7f", "ff".repeat(30)), NotAPoint),
    ] {
        for at in [32, 64, 128, 160] {
            assert_eq!(
                CommitmentList::<Ed25519>::from_bytes(&with(&valid, at, &point)),
                Err(error)
            );
        }
        assert_eq!(Signature::<Ed25519>::from_bytes(&with(&signature, 0, &point)), Err(error));
        assert_eq!(VerifyingKey::<Ed25519>::from_bytes(&hex::decode(point).unwrap()), Err(error));
    }
    assert_eq!(Signature::<Ed25519>::from_bytes(&with(&signature, 32, ORDER)), Err(ScalarRange));

    for len in [0, 95, 97, 96 * 4097] {
        let list = CommitmentList::<Ed25519>::from_bytes(&vec![0; len]);
        assert_matches!(list, Err(Length { found, .. }) if found == len);
    }
    assert_eq!(Signature::<Taproot>::from_bytes(&[1; 65]), Err(Length { expected: 64, found: 65 }));
    assert_eq!(Commitment::<P256>::from_bytes(&[2; 65]), Err(Length { expected: 66, found: 65 }));
}

fn start(signers: &[Signer<Secp256k1>]) -> Vec<tss_core::Party<Signature<Secp256k1>>> {
    let everyone = Parties::first(signers.len()).unwrap();
    signers.iter().map(|s| sign(session("sign", s.id()), s, &everyone, MESSAGE).unwrap()).collect()
}

#[test]
fn a_session_takes_two_trips_and_names_a_wrong_share() {
    let signers = signers(3, 3);
    assert_eq!(Network::new().run(start(&signers)).report.rounds, 2);

    let mut parties = start(&signers);
    parties[1].cheat("share", |share: &mut SignatureShare<Secp256k1>| share.0 = -share.0);
    let results = Network::new().run(parties).results;
    for honest in [1, 3] {
        assert_eq!(results[&id(honest)], Err(Error::fault(id(2), "its signature share is wrong")));
    }
}

#[test]
fn two_commitments_from_a_cheater_get_no_honest_signer_named() {
    let signers = signers(3, 3);
    let second = codec::encode(signers[2].commit(&mut seeded_rng(9)).commitment());
    let split = |p: Packet| match (p.from.get(), p.to.get(), p.route()) {
        (3, 2, "sign/commitment") => vec![p.with_payload(&second)],
        _ => vec![p],
    };
    let results =
        Network::new().run_under(Conditions::new().tamper(split), start(&signers)).results;
    for honest in [1, 2] {
        assert_eq!(
            results[&id(honest)],
            Err(Error::Unattributed("the signers heard different commitments"))
        );
    }
}

#[test]
fn a_context_or_an_oversized_message_is_refused() {
    let key = signers::<Ed25519>(2, 2)[0].group().verifying_key();
    assert_eq!(key.hasher(b"x").err(), Some(Error::misuse("FROST has no context string")));
    let mut hasher = key.hasher(b"").unwrap();
    hasher.update(b"x").unwrap();
    assert!(hasher.reserve(MAX_MESSAGE_BYTES).unwrap_err().to_string().contains("at most 1 GiB"));
}

#[test]
fn a_false_echo_from_the_only_other_signer_is_named() {
    let lie = |packet: Packet| {
        let mut payload = packet.envelope().payload.to_vec();
        payload[0] ^= u8::from(packet.from == id(2) && packet.route() == "sign/share");
        vec![packet.with_payload(&payload)]
    };
    let outcome = Network::new().run_under(Conditions::new().tamper(lie), start(&signers(2, 2)));
    assert_eq!(outcome.results[&id(1)].as_ref().unwrap_err().culprits(), [id(2)]);
}

#[test]
fn a_taproot_key_of_the_wrong_length_is_told_the_right_one() {
    let error = tss_frost::VerifyingKey::<tss_frost::Taproot>::from_bytes(&[2; 33]).unwrap_err();
    assert!(error.to_string().contains("32"), "{error}");
}
