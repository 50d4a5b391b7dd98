//! CL keys, ciphertexts and proofs at level 112. The input is laid over a valid one of each.
#![no_main]

use std::sync::LazyLock;

use tss::{Transcript, cl::*, codec, curve::NistP224, seeded_rng};

struct Valid {
    secret: SecretKey,
    ciphertext: Ciphertext,
    proof: PlaintextProof,
    key_proof: KeyProof,
}

static VALID: LazyLock<Valid> = LazyLock::new(|| {
    let parameters = Parameters::derive(Level::Bits112, &curve_order::<NistP224>(), b"", |_| ());
    let (rng, transcript) = (&mut seeded_rng(1), Transcript::new("fuzz"));
    let secret = SecretKey::random(&parameters.unwrap(), rng);
    let (ciphertext, proof) =
        secret.public_key().encrypt_and_prove(transcript.clone(), &7.into(), rng);
    Valid { key_proof: secret.prove(transcript, rng), secret, ciphertext, proof }
});

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (Valid { secret, ciphertext, proof, key_proof }, (kind, noise)) = (&*VALID, input);
    let (key, transcript) = (secret.public_key(), Transcript::new("fuzz"));
    let altered = |valid: &[u8]| {
        Vec::from_iter(valid.iter().enumerate().map(|(i, byte)| byte ^ noise.get(i).unwrap_or(&0)))
    };
    match kind % 5 {
        0 => drop(PublicKey::from_bytes(key.parameters(), &altered(&key.to_bytes()))),
        1 => {
            let read = Ciphertext::from_bytes(key.parameters(), &altered(&ciphertext.to_bytes()));
            read.and_then(|read| secret.decrypt(&read, &mut seeded_rng(1))).ok();
        }
        2 => {
            let Ok(read) = codec::decode::<PlaintextProof>(&altered(&codec::encode(proof))) else {
                return;
            };
            assert_eq!(read.verify(transcript, key, ciphertext), read == *proof);
        }
        3 => {
            let Ok(read) = codec::decode::<KeyProof>(&altered(&codec::encode(key_proof))) else {
                return;
            };
            assert_eq!(read.verify(transcript, key), read == *key_proof);
        }
        _ => drop((Parameters::from_bytes(noise), SecretKey::from_bytes(key.parameters(), noise))),
    }
});
