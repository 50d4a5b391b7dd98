//! The repairs of the paper, and signing.

use std::{assert_matches, sync::Mutex};

use tss_core::{
    Error, codec,
    scheme::{Handover, Scheme},
};
use tss_curve::{Field, reduce_big_endian};
use tss_pettit::{MAX_HOLDERS, Pettit, SignatureShare};

use super::*;

/// Party 1 knows the top coefficient of λ's polynomial, if that is bare. With α = s·μ/(e + a·r), that is a
/// quadratic equation in the key a.
fn key_solves_party_one_s_equation(is_masked: bool) -> bool {
    let (signers, seen) = (signers(2, 3), Arc::new(Mutex::new((Vec::new(), Vec::new()))));
    let mut parties = presigning(&signers, Rule::Majority, 1);
    for party in &mut parties {
        let (alphas, opened) = (seen.clone(), seen.clone());
        party.cheat("secrets", move |secrets: &mut Vec<[Secret<C>; 5]>| {
            alphas.lock().unwrap().0.push(*secrets[0][1].expose());
            if !is_masked {
                secrets[0][4] = Secret::new(Scalar::ZERO);
            }
        });
        party.cheat("products", move |products: &mut Vec<(Point, Scalar)>| {
            opened.lock().unwrap().1.push([products[0].1, products[1].1])
        });
    }
    let made = Network::new().run(parties).outputs().unwrap();
    let signed =
        sign(made.into_iter().map(|(id, (mut made, _))| (id, made.remove(0))).collect(), 2)
            .unwrap();

    let ((r, s), (alphas, opened)) = (signed.signature.split_bytes(), &*seen.lock().unwrap());
    let ([r, s], three) = ([r, s].map(|bytes| reduce_big_endian::<C>(&bytes)), Scalar::from(3u64));
    let mu = three * (opened[0][0] - opened[1][0]) + opened[2][0];
    let top = (opened[0][1] - opened[1][1].double() + opened[2][1])
        * Scalar::from(2u64).invert().unwrap();
    let (a, a_1) = (*key().expose(), *signers[&id(1)].share().secret().expose());
    let divisor = message("pay").scalar() + a * r;
    [s, -s].iter().any(|s| top * divisor == (alphas[0] * divisor - s * &mu) * (a_1 - a))
}

#[test]
fn the_opened_lambda_shows_the_key_only_without_its_mask() {
    assert_eq!([false, true].map(key_solves_party_one_s_equation), [true, false]);
}

/// Party 1 cheats, and claims both messages, with its presignature from a second, equal run.
#[test]
fn two_messages_get_at_most_one_signature() {
    for (rule, count) in
        [(Rule::Majority, 3), (Rule::Majority, 4), (Rule::Reserved(ids([1, 2])), 4)]
    {
        let signers = signers(2, count);
        for split in 0..1u32 << (count - 1) {
            let (mut honest, texts) = (presign(&signers, rule.clone(), 1), ["this", "that"]);
            let twins = [
                honest.remove(&id(1)).unwrap(),
                presign(&signers, rule.clone(), 1).remove(&id(1)).unwrap(),
            ];
            let shown = honest.into_iter().map(|(id, presignature)| {
                (texts[(split >> (id.get() - 2) & 1) as usize], presignature)
            });
            let claim = |(text, presignature): (_, Presignature<C>)| {
                (text, presignature.claim(&message(text), &MemoryStore::default()).unwrap())
            };
            let all = Vec::from_iter(texts.into_iter().zip(twins).chain(shown).map(claim));
            let released = texts.map(|text| {
                // The requester shows the claims for the other message too, after those that count.
                let (right, other): (Vec<_>, Vec<_>) =
                    all.iter().partition(|(its, _)| *its == text);
                let claims =
                    Vec::from_iter(right.iter().chain(&other).map(|(_, (claim, _))| claim.clone()));
                right[1..].iter().any(|(_, (_, claimed))| claimed.release(&claims).is_ok())
            });
            assert!(released != [true, true] && (split != 0 || released[0]), "{rule:?}, {split:b}");
        }
    }
}

#[test]
fn a_store_refuses_a_second_claim_after_a_restart() {
    let (signers, store) = (signers(2, 3), MemoryStore::default());
    let claim = |text| {
        presign(&signers, Rule::Majority, 1)
            .remove(&id(2))
            .unwrap()
            .claim(&message(text), &store)
            .map(drop)
    };
    assert_eq!(
        [claim("this"), claim("that")],
        [Ok(()), Err(Error::Storage("single-use material was spent before".into()))]
    );
}

#[test]
fn corrupt_id_names_exactly_the_wrong_shares() {
    let (presignatures, message) = (presign(&signers(3, 5), Rule::Majority, 7), message("pay"));
    let offer = presignatures[&id(1)].offer().clone();
    let (claims, claimed): (Vec<_>, Vec<_>) = presignatures
        .into_values()
        .map(|p| p.claim(&message, &MemoryStore::default()).unwrap())
        .unzip();
    assert_eq!(
        claimed[0].release(&claims[..3]).unwrap_err(),
        Error::invalid("only parties 1, 2, 3 claimed this presignature for this message")
    );
    let share = |(index, claimed): (usize, &tss_pettit::Claimed<C>)| -> SignatureShare<C> {
        let mut bytes = codec::encode(&claimed.release(&claims).unwrap());
        *bytes.last_mut().unwrap() ^= u8::from(index % 2 == 1);
        codec::decode(&bytes).unwrap()
    };
    let shares = Vec::from_iter(claimed.iter().enumerate().map(share));
    assert_eq!(offer.combine(&message, &shares).unwrap().1, ids([2, 4]));
    assert_eq!(
        offer.combine(&message, &shares[..3]).unwrap_err(),
        Error::fault(id(2), "its signature share is wrong")
    );
    assert_matches!(offer.combine(&message, &shares[..1]), Err(Error::Misuse(_)));
    assert_matches!(offer.combine(&super::message("another"), &shares), Err(Error::Invalid(_)));
}

#[test]
fn every_presignature_of_a_batch_signs_under_a_nonce_of_its_own() {
    let signers = signers(3, 6);
    let mut made: ByParty<_> =
        Network::new().run(presigning(&signers, Rule::Majority, 8)).outputs().unwrap();
    let nonces = (0..8).map(|_| {
        sign(made.iter_mut().map(|(&id, (made, _))| (id, made.pop().unwrap())).collect(), 3)
            .unwrap()
            .signature
            .split_bytes()
            .0
    });
    assert_eq!(std::collections::BTreeSet::from_iter(nonces).len(), 8);
}

fn signing(
    signers: &ByParty<Signer<C>>,
    asked: &Parties,
    up: &Parties,
) -> Vec<Party<(Signed<C>, Parties)>> {
    up.iter()
        .map(|id| signers[&id].sign(session("sign", id), asked, &message("pay")).unwrap())
        .collect()
}

fn stock_up(signers: &ByParty<Signer<C>>, rule: Rule) {
    presign(signers, rule, 1)
        .into_iter()
        .for_each(|(id, presignature)| signers[&id].keep(vec![presignature]));
}

#[test]
fn a_session_signs_although_one_is_down_and_one_lies() {
    let (signers, everyone) = (signers(3, 7), Parties::first(7).unwrap());
    stock_up(&signers, Rule::Majority);
    let mut parties = signing(&signers, &everyone, &everyone.without(id(3)));
    parties[1].cheat("signature share", |share: &mut Scalar| *share += Scalar::ONE);
    let outputs = Network::new().run(parties).outputs().unwrap();
    assert_eq!(outputs[&id(1)].1, ids([2]));
    outputs.values().for_each(|(signed, _)| {
        signers[&id(1)].key().verify_prehash(&message("pay"), &signed.signature).unwrap()
    });
}

#[test]
fn a_presignature_serves_only_its_path_and_its_signers() {
    let (roots, pair) = (signers(2, 3), ids([1, 3]));
    let children: ByParty<_> = roots
        .iter()
        .map(|(&id, root)| (id, root.derive(&"m/0/7".parse().unwrap()).unwrap()))
        .collect();
    stock_up(&children, Rule::Reserved(pair.clone()));
    assert_eq!(
        [(&roots, &pair), (&children, &ids([1, 2])), (&children, &pair)]
            .map(|(all, signers)| all[&id(1)].presigned(signers)),
        [0, 0, 1]
    );
    let refusal =
        Error::misuse("parties 1, 3 have no presignature, and making one takes 3 holders");
    assert_eq!(Network::new().run(signing(&roots, &pair, &pair)).outputs().unwrap_err(), refusal);
    let (signed, _) = Network::new()
        .run(signing(&children, &pair, &pair))
        .outputs()
        .unwrap()
        .remove(&id(3))
        .unwrap();
    assert!(
        children[&id(1)].key().verify_prehash(&message("pay"), &signed.signature).is_ok()
            && children[&id(1)].key() != roots[&id(1)].key()
    );
}

#[test]
fn too_few_holders_are_refused_with_the_reason() {
    let reason = Error::misuse(
        "Pettit's scheme multiplies shares, so a threshold of 3 takes 5 parties, not 4",
    );
    assert_eq!(
        tss_pettit::keygen::<C>(session("key", id(1)), &members(4)[&id(1)], &committee(3, 4))
            .unwrap_err(),
        reason
    );
    assert_eq!(
        signers(3, 5)[&id(1)]
            .presign(session("few", id(1)), &ids([1, 2, 3, 4]), Rule::Majority, 1)
            .unwrap_err(),
        reason
    );
}

#[test]
fn libsecp256k1_accepts_the_signature_of_every_subset() {
    let (signers, everyone) = (signers(3, 5), Parties::first(5).unwrap());
    let key = secp256k1::PublicKey::from_slice(signers[&id(1)].key().0.as_bytes()).unwrap();
    let digest = secp256k1::Message::from_digest(message("pay").as_ref().try_into().unwrap());
    for subset in (0..32u32).filter(|subset| subset.count_ones() >= 3) {
        let subset = everyone.filter(|id| subset >> (id.get() - 1) & 1 == 1);
        let mut presignatures = presign(&signers, Rule::Reserved(subset.clone()), 1);
        presignatures.retain(|&id, _| subset.contains(id));
        let der = sign(presignatures, subset.len()).unwrap().to_der();
        let signature = secp256k1::ecdsa::Signature::from_der(&der).unwrap();
        signature.verify(digest, &key).unwrap();
    }
}

#[test]
fn impossible_plans_are_refused_at_once() {
    let (signer, start) = (&signers(3, 7)[&id(1)], || session("misuse", id(1)));
    let (five, scheme) = (Parties::first(5).unwrap(), Pettit(tss_curve::Secp256k1));
    let presign = |holders, rule, count| signer.presign(start(), holders, rule, count).err();
    let quorum = |parties| committee(3, 7).check_quorum(parties).unwrap_err().to_string();
    let (pair, stranger) = (ids([1, 2]), ids([1, 2, 3, 4, 9]));

    let crowded = split(&key(), None, &committee(3, 4), &mut seeded_rng(1)).unwrap().remove(&id(1));
    let (crowded, handover) =
        (crowded.unwrap(), Handover { from: five.clone(), to: committee(5, 8) });
    let seat = |id| Seat { id, identity: Identity([1; 32].into()), roster: Arc::default() };
    let packages = [signer.share(), &crowded].map(|share| share.package().to_bytes());
    let too_high = "multiplies shares";
    for (error, cause) in [
        (signer.sign(start(), &pair, &message("pay")).err(), &*quorum(&pair)),
        (presign(&stranger, Rule::Majority, 1), &quorum(&stranger)),
        (presign(&five, Rule::Reserved(pair.clone()), 1), &quorum(&pair)),
        (presign(&five, Rule::Reserved(ids([1, 2, 7])), 1), "must all take part"),
        (presign(&five, Rule::Majority, 0), "these holders can make"),
        (presign(&five, Rule::Majority, tss_ecdsa::MAX_PRESIGNATURES), "these holders can make"),
        (scheme.check_committee(&committee(2, MAX_HOLDERS + 1)).err(), "scheme allows"),
        (signer.reshare(start(), &handover).err(), too_high),
        (scheme.join(start(), &seat(id(8)), &packages[0], &handover).err(), too_high),
        (scheme.recover(start(), &seat(id(4)), &packages[1], &ids([1, 2, 3])).err(), too_high),
        (Signer::new(Member::new(&seat(id(1))), crowded).err(), too_high),
    ] {
        assert_matches!(&error, Some(it) if it.to_string().contains(cause), "{cause}: {error:?}");
    }
}

#[test]
fn signing_afresh_needs_every_signer_in_the_roster() {
    let (mut signers, everyone) = (signers(2, 3), Parties::first(3).unwrap());
    let seat = Seat { id: id(1), identity: Identity([1; 32].into()), roster: Arc::default() };
    signers
        .insert(id(1), Signer::new(Member::new(&seat), signers[&id(1)].share().clone()).unwrap());
    let results = Network::new().run(signing(&signers, &everyone, &everyone)).results;
    assert_eq!(results[&id(1)], Err(Error::misuse("party 1 is not in the roster")));
}
