//! Signatures beside RustCrypto's `ecdsa`, and the fuse.

use std::{assert_matches, sync::Mutex};

use futures_util::FutureExt;
use tss_core::{
    Digest, Effect, Error, MemoryStore, Result, Store,
    scheme::{Message, PublicKey},
    seeded_rng,
};
use tss_curve::{Element, Field, NistP224, NistP256, NistP384, NistP521, Secp256k1, Secret};
use tss_ecdsa::{Fuse, Hashed, Nonce, Prehash, Signature, Ticket, VerifyingKey, ecdsa};

macro_rules! released {
    ($($test:ident: $curve:ty),*) => {$(
        #[test]
        fn $test() {
            let rng = &mut seeded_rng(1);
            for length in [28, 32, 33, 48, 64, 64, 64, 64] {
                let [x, k] = [(); 2].map(|()| Secret::<$curve>::random(rng));
                let key = VerifyingKey(Element::<$curve>::new(x.public()).unwrap());
                let nonce = Nonce::new(Element::new(k.public()).unwrap()).unwrap();
                let digest = Prehash::new(&Vec::from_iter((0..length).map(|i| 255 - i))).unwrap();
                let s = (digest.scalar() + nonce.r() * x.expose()) * Field::invert(k.expose()).unwrap();

                let signed = key.release(&digest, &nonce, &s).unwrap();
                assert_eq!(signed.signature, signed.signature.normalize_s());
                let recovered = ecdsa::VerifyingKey::recover_from_prehash(digest.as_ref(), &signed.signature, signed.recovery_id);
                assert_eq!(recovered.unwrap().to_sec1_point(true).as_bytes(), key.0.as_bytes());
                for wrong in [-s, s.double(), Field::ZERO] {
                    assert_eq!(key.release(&digest, &nonce, &wrong), None);
                    assert_eq!(key.release_vartime(&digest, &nonce, &wrong), None);
                }

                let (r, s) = signed.signature.split_scalars();
                let verify = |s| key.verify_prehash(&digest, &Signature::from_scalars(r, s).unwrap()).is_ok();
                assert_eq!([s, -s, r].map(verify), [true, true, false]);
            }
        }
    )*};
}

released!(secp256k1: Secp256k1, p224: NistP224, p256: NistP256, p384: NistP384, p521: NistP521);

#[test]
fn both_traits_accept_only_the_message_that_was_signed() {
    let [x, k] = [1, 2].map(|seed| Secret::<NistP256>::random(&mut seeded_rng(seed)));
    let key = VerifyingKey(Element::<NistP256>::new(x.public()).unwrap());
    let (nonce, digest) =
        (Nonce::new(Element::new(k.public()).unwrap()).unwrap(), Hashed::new(b"pay"));
    let s = (digest.scalar() + nonce.r() * x.expose()) * Field::invert(k.expose()).unwrap();
    let signed = key.release(&digest, &nonce, &s).unwrap();

    let erased: &dyn PublicKey = &key;
    for (text, is_valid) in [(b"pay", true), (b"buy", false)] {
        assert_eq!(signature::Verifier::verify(&key, text, &signed.signature).is_ok(), is_valid);
        assert_eq!(erased.verify(&erased.message(b"", text).unwrap(), &signed.to_der()), is_valid);
    }
    assert_matches!(erased.message(b"context", b"pay").err(), Some(Error::Misuse(_)));
}

#[test]
fn an_x_above_the_order_is_reduced_and_still_recovers() {
    // The order is 1 more than the encoding of −1, and some x just above it is on the curve.
    let minus_one = Secret::<Secp256k1>::new(-k256::Scalar::ONE).to_bytes();
    let at = |offset: u8| [&[2], &minus_one[..31], &[minus_one[31] + 1 + offset]].concat();
    let found = (1..9).find_map(|offset| Some((offset, Element::from_bytes(&at(offset)).ok()?)));
    let (offset, point): (u8, Element<Secp256k1>) = found.unwrap();
    let (nonce, digest, s) = (Nonce::new(point).unwrap(), Hashed::new(b"abc"), k256::Scalar::ONE);
    assert_eq!(nonce.r(), u64::from(offset).into());

    let key = (point.point() - Secret::<Secp256k1>::new(digest.scalar()).public())
        * nonce.r().invert().unwrap();
    let key = VerifyingKey(Element::new(key).unwrap());
    let signed = key.release(&digest, &nonce, &s).unwrap();
    key.verify_prehash(&digest, &signed.signature).unwrap();
    // Here r and s are one byte long. Only DER may drop their leading zeros.
    assert_eq!(signed.to_der(), [0x30, 6, 2, 1, offset, 2, 1, 1]);
    assert_eq!(signed.signature.to_vec(), [&[0; 31][..], &[offset], &[0; 31], &[1]].concat());
    let recovered = ecdsa::VerifyingKey::recover_from_prehash(
        digest.as_ref(),
        &signed.signature,
        signed.recovery_id,
    );
    assert_eq!(recovered.unwrap().to_sec1_point(true).as_bytes(), key.0.as_bytes());
}

#[test]
fn a_digest_passes_for_no_message() {
    let hashed = Hashed::<NistP256>::new(b"abc");
    assert!(hex::encode(&hashed).starts_with("ba7816bf8f01cfea"));
    assert_eq!(Hashed::of(&Message::new(hashed.clone())), Ok(&hashed));
    assert!(Hashed::<NistP256>::of(&Message::from(hashed.as_ref().to_vec())).is_err());
    assert!(Hashed::<NistP256>::of(&Message::new(Prehash::clone(&hashed))).is_err());
    assert!([0, 27, 65].iter().all(|&len| Prehash::<NistP256>::new(&vec![1; len]).is_err()));
}

fn guard(fuse: &Fuse, store: &dyn Store, check: impl FnOnce() -> Result<()>) -> Result<()> {
    fuse.guard(&store, check).now_or_never().unwrap()
}

const POOL: Digest = Digest([1; 32]);

#[test]
fn a_fuse_blows_once_in_memory_and_in_the_store() {
    let (fuse, store, failure) =
        (Fuse::new(POOL), MemoryStore::default(), Error::Unattributed("bad"));
    let not_run = || panic!("the check ran");
    guard(&fuse, &store, || {
        assert_eq!(
            guard(&Fuse::new(POOL), &store, not_run),
            Err(Error::Retired),
            "another process"
        );
        Ok(())
    })
    .unwrap();
    assert_eq!(guard(&fuse, &store, || Err(failure.clone())), Err(failure));
    for (fuse, store) in [(&Fuse::new(POOL), &store), (&fuse, &MemoryStore::default())] {
        assert_eq!(
            fuse.require_whole(&(store as &dyn Store)).now_or_never(),
            Some(Err(Error::Retired))
        );
        assert_eq!(guard(fuse, store, not_run), Err(Error::Retired));
    }
}

#[test]
fn no_check_runs_while_the_store_is_full() {
    struct Full(Mutex<bool>);
    impl Store for Full {
        fn apply(&self, _: Effect) -> Result<()> {
            if *self.0.lock().unwrap() { Err(Error::Storage("full".into())) } else { Ok(()) }
        }
    }
    let (fuse, store) = (Fuse::new(POOL), Full(true.into()));
    assert_matches!(guard(&fuse, &store, || panic!("the check ran")), Err(Error::Storage(_)));
    *store.0.lock().unwrap() = false;
    guard(&fuse, &store, || Ok(())).unwrap();
}

#[test]
fn of_two_tickets_for_one_presignature_one_is_spent() {
    let store: &dyn Store = &MemoryStore::default();
    let spend =
        |index| Ticket::issue(POOL).nth(index).unwrap().spend(&store).now_or_never().unwrap();
    assert_eq!([1, 0, 1].map(|index| spend(index).is_ok()), [true, true, false]);
}

#[test]
fn a_point_whose_r_is_zero_is_no_nonce() {
    let point = Element::<NistP256>::from_bytes(&[&[2][..], &[0; 32]].concat()).unwrap();
    assert_eq!(Nonce::new(point), Err(Error::Unattributed("r is zero")));
}
