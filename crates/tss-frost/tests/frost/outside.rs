//! Ceremonies with the ZF crates, and verifiers that we did not write.

use std::collections::BTreeMap;

use frost_core::{self as zf, Ciphersuite, Identifier, keys::KeyPackage};
use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use secp256k1::{Parity, XOnlyPublicKey, schnorr};
use tss_core::{ByParty, Committee, Parties, PartyId, seeded_rng};
use tss_curve::{Element, Package, Secret, Share, keygen};
use tss_frost::*;
use tss_sim::Network;

use crate::{MESSAGE, id, session, sign, signers, signers_of};

fn zf_id<C: Ciphersuite>(id: PartyId) -> Identifier<C> {
    id.get().try_into().unwrap()
}

/// Signers 1, 2 and 3 each run our code or theirs, in every mix, and both sides aggregate.
fn mixed_ceremonies<S: Suite, C: Ciphersuite>(
    ours: &ByParty<Signer<S>>,
    theirs: &BTreeMap<Identifier<C>, KeyPackage<C>>,
    public: &zf::keys::PublicKeyPackage<C>,
) {
    let (our_rng, their_rng) = (&mut seeded_rng(1), &mut ChaCha20Rng::seed_from_u64(2));
    for mix in 0..8 {
        let (mut our_nonces, mut their_nonces, mut sent) = (Vec::new(), Vec::new(), ByParty::new());
        for me in &Parties::first(3).unwrap() {
            if mix >> (me.get() - 1) & 1 == 1 {
                let nonces = ours[&me].commit(our_rng);
                sent.insert(me, nonces.commitment().to_bytes());
                our_nonces.push((me, nonces));
            } else {
                let (nonces, c) = zf::round1::commit(theirs[&zf_id(me)].signing_share(), their_rng);
                sent.insert(me, [c.hiding(), c.binding()].map(|c| c.serialize().unwrap()).concat());
                their_nonces.push((me, nonces));
            }
        }
        let list: CommitmentList<S> =
            sent.iter().map(|(&id, c)| (id, Commitment::from_bytes(c).unwrap())).collect();
        let read = |(&id, bytes): (&PartyId, &Vec<u8>)| {
            let mut halves =
                bytes.chunks(bytes.len() / 2).map(zf::round1::NonceCommitment::deserialize);
            let mut next = || halves.next().unwrap().unwrap();
            (zf_id(id), zf::round1::SigningCommitments::new(next(), next()))
        };
        let package = zf::SigningPackage::new(sent.iter().map(read).collect(), MESSAGE);

        let mut shares = ByParty::new();
        for (me, nonces) in our_nonces {
            shares.insert(me, ours[&me].sign(nonces, list.clone(), MESSAGE).unwrap().to_bytes());
        }
        for (me, nonces) in their_nonces {
            shares.insert(
                me,
                zf::round2::sign(&package, &nonces, &theirs[&zf_id(me)]).unwrap().serialize(),
            );
        }
        let for_us =
            shares.iter().map(|(&id, s)| (id, SignatureShare::<S>::from_bytes(s).unwrap()));
        let for_them = shares
            .iter()
            .map(|(&id, s)| (zf_id(id), zf::round2::SignatureShare::deserialize(s).unwrap()));
        let round = ours[&id(1)].group().round(list, MESSAGE).unwrap();
        assert_eq!(
            round.aggregate(&for_us.collect()).unwrap().to_bytes(),
            zf::aggregate(&package, &for_them.collect(), public).unwrap().serialize().unwrap(),
        );
    }
}

type Theirs<C> = BTreeMap<Identifier<C>, KeyPackage<C>>;

/// Their dealer's key, as our signers.
fn import<S: Suite, C: Ciphersuite>(
    seed: u64,
) -> (ByParty<Signer<S>>, Theirs<C>, zf::keys::PublicKeyPackage<C>) {
    let rng = &mut ChaCha20Rng::seed_from_u64(seed);
    let (shares, public) =
        zf::keys::generate_with_dealer::<C, _>(4, 3, zf::keys::IdentifierList::Default, rng)
            .unwrap();
    let theirs: BTreeMap<_, KeyPackage<C>> =
        shares.into_iter().map(|(id, s)| (id, s.try_into().unwrap())).collect();
    let (holders, element) =
        (Parties::first(4).unwrap(), |bytes: Vec<u8>| Element::from_bytes(&bytes).unwrap());
    let points = holders
        .iter()
        .map(|id| (id, element(public.verifying_shares()[&zf_id(id)].serialize().unwrap())));
    let key = element(public.verifying_key().serialize().unwrap());
    let package = Package::from_verifying_shares(3, &key, &points.collect()).unwrap();
    let signer = |id| {
        let secret = Secret::from_bytes(&theirs[&zf_id(id)].signing_share().serialize()).unwrap();
        (id, Signer::new(Share::new(package.clone(), id, secret).unwrap()))
    };
    (holders.iter().map(signer).collect(), theirs, public)
}

fn both_ways<S: Suite, C: Ciphersuite>() {
    let (ours, theirs, public) = import::<S, C>(1);
    mixed_ceremonies(&ours, &theirs, &public);

    // Our DKG's key, as their signers. They check each share against the commitment.
    let committee = Committee::new(3, Parties::first(4).unwrap()).unwrap();
    let start = |me| keygen::<S::Curve>(session("keygen", me), me, &committee).unwrap();
    let shares = Network::new().run(committee.holders().iter().map(start)).outputs().unwrap();
    let points = shares[&id(1)].package().commitment().coefficients().iter().map(Element::as_bytes);
    let commitment = zf::keys::VerifiableSecretSharingCommitment::<C>::deserialize(points).unwrap();
    let export = |share: &Share<S::Curve>| {
        let secret = zf::keys::SigningShare::deserialize(&share.secret().to_bytes()).unwrap();
        let id = zf_id(share.id());
        (id, zf::keys::SecretShare::new(id, secret, commitment.clone()).try_into().unwrap())
    };
    let theirs: BTreeMap<_, _> = shares.values().map(export).collect();
    let public =
        zf::keys::PublicKeyPackage::from_commitment(&theirs.keys().copied().collect(), &commitment);
    let ours = shares.into_iter().map(|(id, share)| (id, Signer::<S>::new(share))).collect();
    mixed_ceremonies(&ours, &theirs, &public.unwrap());
}

#[test]
fn mixed_ceremonies_work_both_ways() {
    both_ways::<Ed25519, frost_ed25519::Ed25519Sha512>();
    both_ways::<Ed448, frost_ed448::Ed448Shake256>();
    both_ways::<Ristretto255, frost_ristretto255::Ristretto255Sha512>();
    both_ways::<P256, frost_p256::P256Sha256>();
    both_ways::<Secp256k1, frost_secp256k1::Secp256K1Sha256>();
    both_ways::<Taproot, frost_secp256k1_tr::Secp256K1Sha256TR>();
}

#[test]
fn mixed_ceremonies_spend_taproot_outputs() {
    use frost_secp256k1_tr::{Secp256K1Sha256TR, keys::Tweak};

    for (seed, root) in (0..8).zip([None, Some(&[5; 32])].into_iter().cycle()) {
        let (ours, theirs, public) = import::<Taproot, Secp256K1Sha256TR>(seed);
        let ours =
            ours.into_iter().map(|(id, signer)| (id, signer.output(root).unwrap())).collect();
        let theirs = theirs.into_iter().map(|(id, key)| (id, key.tweak(root))).collect();
        mixed_ceremonies(&ours, &theirs, &public.tweak(root));
    }
}

#[test]
fn rustcrypto_s_trait_accepts_only_the_message_that_was_signed() {
    let signers = signers_of::<Taproot>(&Secret::random(&mut seeded_rng(1)), 2, 2);
    let (key, signed) = (signers[0].group().verifying_key(), sign(&signers, MESSAGE, 1));
    let accepts = |text: &[u8]| signature::Verifier::verify(&key, text, &signed).is_ok();
    assert!(accepts(MESSAGE) && !accepts(b"another"));
}

#[test]
fn libsecp256k1_accepts_every_parity_with_and_without_a_script_root() {
    let mut seen = std::collections::BTreeSet::new();
    let x_only = |group: &Group<Taproot>| {
        XOnlyPublicKey::from_byte_array(group.verifying_key().as_bytes().try_into().unwrap())
            .unwrap()
    };
    for (seed, root) in (0..48).zip([None, Some(&[5; 32])].into_iter().cycle()) {
        let internal = signers_of::<Taproot>(&Secret::random(&mut seeded_rng(seed)), 2, 2);
        let output: Vec<_> = internal.iter().map(|signer| signer.output(root).unwrap()).collect();
        for signers in [&internal, &output] {
            let signature = schnorr::Signature::from_byte_array(
                sign(signers, MESSAGE, seed).to_bytes().try_into().unwrap(),
            );
            signature.verify(MESSAGE, &x_only(signers[0].group())).unwrap();
        }

        let (inner, outer) = (internal[0].group(), output[0].group());
        let tweak = Taproot::tagged_hash(
            "TapTweak",
            &[inner.verifying_key().as_bytes(), root.map_or(&[], |r| r)],
        );
        let parity = if outer.has_odd_y() { Parity::Odd } else { Parity::Even };
        assert!(x_only(inner).tweak_add_check(
            &x_only(outer),
            parity,
            secp256k1::Scalar::from_be_bytes(tweak).unwrap()
        ));
        seen.insert((root.is_some(), inner.has_odd_y(), outer.has_odd_y()));
    }
    assert_eq!(seen.len(), 8);
}

#[test]
fn a_split_rfc_8032_key_signs_for_its_old_public_key() {
    for seed in 0..20 {
        let message = vec![seed; 11 * usize::from(seed)];
        let public = ed25519_dalek::SigningKey::from_bytes(&[seed; 32]).verifying_key();
        let signers = signers_of::<Ed25519>(&tss_curve::Ed25519::secret(&[seed; 32]), 2, 3);
        let signature = sign(&signers[1..], &message, 1).to_bytes();
        public
            .verify_strict(&message, &ed25519_dalek::Signature::from_slice(&signature).unwrap())
            .unwrap();
        aws_lc_rs::signature::UnparsedPublicKey::new(
            &aws_lc_rs::signature::ED25519,
            public.as_bytes(),
        )
        .verify(&message, &signature)
        .unwrap();

        let public =
            ed448_goldilocks::SigningKey::try_from(&[seed; 57][..]).unwrap().verifying_key();
        let signers = signers_of::<Ed448>(&tss_curve::Ed448::secret(&[seed; 57]), 2, 3);
        let signature = sign(&signers[1..], &message, 1).to_bytes();
        public.verify_raw(&signature[..].try_into().unwrap(), &message).unwrap();
    }
}

#[test]
fn six_hundred_and_sixty_seven_of_a_thousand_sign() {
    let signers = signers::<Ed25519>(667, 1000);
    let signature = sign(&signers[333..], MESSAGE, 1).to_bytes();
    let key = ed25519_dalek::VerifyingKey::try_from(signers[0].group().verifying_key().as_bytes())
        .unwrap();
    key.verify_strict(MESSAGE, &ed25519_dalek::Signature::from_slice(&signature).unwrap()).unwrap();
}
