//! Sharing and proofs, with no network.

use tss_core::{ByParty, Committee, Parties, Transcript, seeded_rng};
use tss_curve::{pedersen::Pedersen, *};

use crate::{bytes, committee, dealt, id, json, parties, rebuild};

on_every_curve! {
    a_threshold_rebuilds_the_key_and_fewer_do_not,
    verifying_shares_give_back_the_package,
    pedersen_shares_verify,
    a_proof_binds_its_whole_statement,
    a_challenge_hashes_every_part_of_the_statement,
    random_scalars_have_no_stuck_bit,
}

mod on {
    use super::*;

    pub(super) fn a_threshold_rebuilds_the_key_and_fewer_do_not<C: Curve>() {
        let ids = Parties::numbered((0..24).map(|index| 65_535 - 2_731 * index)).unwrap();
        let committee = Committee::new(20, ids.clone()).unwrap();
        let (key, shares) = dealt::<C>(&committee);
        let quorum = committee.first_quorum();
        assert_eq!(rebuild(&shares, &quorum), *key.expose());
        assert_eq!(rebuild(&shares, &ids), *key.expose());
        assert_ne!(rebuild(&shares, &quorum.without(quorum.as_slice()[3])), *key.expose());

        let (last, share) = shares.last_key_value().unwrap();
        let weighted = |id| lagrange::<C>(id, &quorum, Some(*last)) * shares[&id].secret().expose();
        assert_eq!(quorum.iter().map(weighted).sum::<C::Scalar>(), *share.secret().expose());
        assert!(share.package().commitment().verify(*last, share.secret()));
        assert!(!share.package().commitment().verify(id(1), share.secret()));
        assert!(Share::new(share.package().clone(), *last, key).is_err());
        assert!(!format!("{share:?}").contains(&format!("{:?}", share.secret().expose())));
    }

    pub(super) fn verifying_shares_give_back_the_package<C: Curve>() {
        let (_, shares) = dealt::<C>(&committee(3, [2, 5, 9, 700]));
        let package = shares[&id(2)].package();
        let public = |share: &Share<C>| Element::new(share.secret().public()).unwrap();
        let mut points: ByParty<_> =
            shares.iter().map(|(&id, share)| (id, public(share))).collect();
        let import = Package::from_verifying_shares;
        assert_eq!(import(3, package.key(), &points).as_ref(), Ok(package));
        assert!(import(2, package.key(), &points).is_err());
        assert!(import(4, package.key(), &points).is_err());
        assert!(Package::from_verifying_shares(3, &points[&id(2)], &points).is_err());
        points.insert(id(700), *package.key());
        assert!(Package::from_verifying_shares(3, package.key(), &points).is_err());
    }

    pub(super) fn pedersen_shares_verify<C: Curve>() {
        let (pedersen, committee) = (Pedersen::<C>::derive(), committee(2, [1, 4, 6]));
        assert_ne!(pedersen.generator().point(), C::Point::generator());
        let dealing = pedersen.deal(Secret::new(C::Scalar::ZERO), &committee, &mut seeded_rng(1));
        let (value, blinding) = (dealing.value.evaluate(id(4)), dealing.blinding.evaluate(id(4)));
        let verify =
            |committee, at, values| pedersen.verify(&dealing.commitment, committee, id(at), values);
        assert!(verify(&committee, 4, (&value, &blinding)));
        assert!(!verify(&committee, 6, (&value, &blinding)));
        assert!(!verify(&committee, 4, (&blinding, &value)));
        assert!(!verify(&crate::committee(3, [1, 4, 6]), 4, (&value, &blinding)));
    }

    pub(super) fn a_proof_binds_its_whole_statement<C: Curve>() {
        let (rng, context) = (&mut seeded_rng(1), || Transcript::new("test"));
        let (secret, other) = (Secret::<C>::random(rng), Secret::<C>::random(rng));
        let element = |point| Element::<C>::new(point).unwrap();
        let (public, base) = (element(secret.public()), element(other.public()));
        let image = element(base.point() * secret.expose());
        for also in [&[][..], &[(base, image)]] {
            let proof = Proof::new(context(), &secret, &public, also, rng);
            assert!(proof.verify(context(), &public, also));
            assert!(!proof.verify(Transcript::new("other"), &public, also));
            assert!(!proof.verify(context(), &base, also));
            assert!(!proof.verify(context(), &public, &[(image, base)]));
            assert!(!Proof::new(context(), &other, &public, also, rng).verify(
                context(),
                &public,
                also
            ));
        }
        let unequal = [(base, public)];
        assert!(!Proof::new(context(), &secret, &public, &unequal, rng).verify(
            context(),
            &public,
            &unequal
        ));
    }

    /// One nonce gives the same commitments each time, so only the statement can change the challenge.
    pub(super) fn a_challenge_hashes_every_part_of_the_statement<C: Curve>() {
        let secrets = [1, 2, 3].map(|seed| Secret::<C>::random(&mut seeded_rng(seed)));
        let [a, b, c] = secrets.each_ref().map(|it| Element::<C>::new(it.public()).unwrap());
        let challenge = |public, image| {
            let (transcript, rng) = (Transcript::new("test"), &mut seeded_rng(4));
            let proof = Proof::new(transcript, &secrets[0], &public, &[(c, image)], rng);
            let both = tss_core::codec::encode(&proof);
            both[..both.len() / 2].to_vec()
        };
        assert_eq!(challenge(a, b), challenge(a, b));
        assert!(challenge(a, b) != challenge(b, b) && challenge(a, b) != challenge(a, a));
    }

    pub(super) fn random_scalars_have_no_stuck_bit<C: Curve>() {
        let (rng, mut ones) = (&mut seeded_rng(1), vec![0; C::Scalar::NUM_BITS as usize - 1]);
        for _ in 0..2000 {
            let mut bytes = Secret::<C>::random(rng).to_bytes();
            if C::IS_BIG_ENDIAN {
                bytes.reverse();
            }
            ones.iter_mut()
                .enumerate()
                .for_each(|(bit, n)| *n += u32::from(bytes[bit / 8] >> (bit % 8) & 1));
        }
        assert!(ones.iter().all(|count| (880..1120).contains(count)), "{}: {ones:?}", C::NAME);
    }
}

#[test]
fn another_curve_s_share_is_refused_by_name() {
    let (_, shares) = dealt::<NistP256>(&committee(2, [1, 2]));
    let error = Share::<Secp256k1>::from_bytes(&shares[&id(1)].to_bytes()).unwrap_err();
    assert_eq!(error.to_string(), r#"bad tss curve share: its curve is "P-256", not secp256k1"#);
}

#[test]
fn a_key_of_zero_is_not_split() {
    let zero = Secret::<Ed25519>::new(Field::ZERO);
    assert!(split(&zero, None, &committee(2, [1, 2]), &mut seeded_rng(1)).is_err());
}

/// Their proofs bind no session, so only the arithmetic applies.
#[test]
#[ignore = "reads public vectors"]
fn zf_key_generation_and_repair_vectors() {
    fn check<C: Curve>(suite: &str) {
        let secret = |value| Secret::<C>::from_bytes(&bytes(value)).unwrap();
        let inputs = &json(&format!("zf-frost/{suite}/vectors_dkg.json"))["inputs"];
        let party = |id: tss_core::PartyId| &inputs[id.to_string()];
        let everyone = parties([1, 2, 3]);
        let polynomial = |id| {
            Polynomial(vec![secret(&party(id)["signing_key"]), secret(&party(id)["coefficient"])])
        };
        let commitments: Vec<_> =
            everyone.iter().map(|id| polynomial(id).commit().unwrap()).collect();
        let package =
            Package::new(committee(2, [1, 2, 3]), Feldman::sum(&commitments).unwrap(), None)
                .unwrap();
        assert_eq!(package.key().as_bytes(), bytes(&inputs["verifying_key"]));
        for (me, commitment) in everyone.iter().zip(&commitments) {
            for (index, coefficient) in commitment.coefficients().iter().enumerate() {
                assert_eq!(coefficient.as_bytes(), bytes(&party(me)["vss_commitments"][index]));
            }
            for dealer in &everyone.without(me) {
                let received = &party(me)["signing_shares"][dealer.to_string()];
                assert_eq!(*polynomial(dealer).evaluate(me).to_bytes(), bytes(received));
            }
            let public = Element::<C>::from_bytes(&bytes(&party(me)["verifying_share"])).unwrap();
            assert_eq!(package.verifying_share(me), Some(public.point()));
            Share::new(package.clone(), me, secret(&party(me)["signing_share"])).unwrap();
        }

        let repair = json(&format!("zf-frost/{suite}/repair-share.json"));
        for (step, name, count) in
            [("scalar_generation", "random_scalar", 3), ("sigma_generation", "sigma", 4)]
        {
            let term = |suffix: &dyn ToString| {
                let value = &repair[step][format!("{name}_{}", suffix.to_string())];
                PublicScalar::<C>::from_bytes(&bytes(value)).unwrap().0
            };
            assert_eq!((1..=count).map(|index| term(&index)).sum::<C::Scalar>(), term(&"sum"));
        }
    }
    check::<Ed25519>("ed25519");
    check::<Ed448>("ed448");
    check::<Ristretto255>("ristretto255");
    check::<NistP256>("p256");
    check::<Secp256k1>("secp256k1");
}
