//! The edge cases that verifiers have got wrong.

use crate::{
    Level, Mu, Signature, SigningKey, VerifyingKey,
    fips::attempt::{Challenge, W1, c_tildes},
    ring::{Multiplier, Q, Vector, rounding},
};

const MU: Mu = Mu([3; 64]);

#[test]
fn a_z_exactly_on_the_bound_is_refused() {
    for level in Level::ALL {
        // With t = 0, any z makes a signature that only the bound can refuse.
        let key = VerifyingKey::from_bytes(&vec![0; level.public_key_len()]).unwrap();
        let accepts = |coefficient: i32| {
            let mut z = Vector::zero(level.l());
            z[level.l() - 1].0[255] = coefficient.rem_euclid(Q);
            let w1 = rounding::decompose(
                key.a_hat().times(z.clone().ntt()).inverse_ntt(),
                level.gamma2(),
            )
            .0;
            let c_tilde = c_tildes(level, &MU, &[W1::encode(level, &w1)]);
            key.verify_mu(&MU, &Signature::encode(level, &c_tilde, &z, &vec![]).unwrap()).is_ok()
        };
        let bound = level.gamma1() - level.beta();
        assert!(accepts(bound - 1) && accepts(1 - bound));
        assert!(!accepts(bound) && !accepts(-bound));
    }
}

#[test]
fn a_hint_has_one_encoding() {
    for level in Level::ALL {
        let key = SigningKey::from_seed(level, &[1; 32].into());
        let signature = key.sign_mu_with(&MU, &[0; 32].into());
        let parts = signature.decode().unwrap();
        let with_hints = |change: fn(&mut Vec<u8>)| {
            let mut hints: Vec<_> = parts.hints.iter().map(|hints| hints.to_vec()).collect();
            change(hints.iter_mut().find(|hints| hints.len() > 1).unwrap());
            Signature::encode(level, parts.c_tilde, &parts.z, &hints).unwrap()
        };
        let with_byte = |from_end: usize, value: u8| {
            let mut bytes = signature.as_bytes().to_vec();
            bytes[level.signature_len() - from_end] = value;
            Signature::from_bytes(&bytes).unwrap()
        };
        assert_eq!(with_hints(|_| ()), signature);
        for (malformed, how) in [
            (with_hints(|hints| hints.insert(0, hints[0])), "a repeated index"),
            (with_hints(|hints| hints.swap(0, 1)), "indices out of order"),
            (with_byte(level.k() + 1, 1), "padding that is not zero"),
            (with_byte(1, level.omega() as u8 + 1), "too many hints"),
            (with_byte(1, 0), "a count that falls"),
        ] {
            assert!(malformed.decode().is_none(), "{level}: {how}");
            assert!(key.verifying_key().verify_mu(&MU, &malformed).is_err(), "{level}: {how}");
        }
    }
}

#[test]
fn a_signature_of_another_level_is_refused() {
    let [small, _, large] = Level::ALL.map(|level| SigningKey::from_seed(level, &[1; 32].into()));
    for (signer, verifier) in [(&small, &large), (&large, &small)] {
        let signature = signer.sign_mu_with(&MU, &[0; 32].into());
        assert!(verifier.verifying_key().verify_mu(&MU, &signature).is_err());
    }
}

#[test]
fn a_c_t0_on_the_bound_gives_no_signature() {
    let (level, zero) = (Level::MlDsa44, Vector::zero(4));
    let challenge = Challenge::derive(level, &MU, &[W1::encode(level, &zero)]).remove(0);
    let signs = [level.gamma2() - 1, level.gamma2()].map(|constant| {
        let mut t0 = zero.clone();
        t0[0].0[0] = constant;
        challenge.sign_vartime(level, &zero, &zero, zero.clone(), &t0.ntt()).is_some()
    });
    assert_eq!(signs, [true, false]);
}

#[test]
fn a_polynomial_with_a_root_has_no_inverse() {
    let mut values = Vector::uniform(&[1; 32].into(), 1);
    assert!(Multiplier::new(&values[0]).invert_vartime().is_some());
    values[0].0[77] = 0;
    assert!(Multiplier::new(&values[0]).invert_vartime().is_none());
}
