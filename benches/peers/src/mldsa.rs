//! ML-DSA-65 beside aws-lc-rs.

use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use tss_core::{Committee, Parties};
use tss_mldsa::{Level, Signature, VerifyingKey};
use tss_mldsa_tee::MlDsaTee;
use tss_sim::{Cluster, Job};

use crate::{
    Target,
    race::{Stopwatch, Times, race},
};

pub const TARGETS: &[Target] = &[
    Target { name: "mldsa/verify", max_ratio: 1.0, measure: verify },
    Target {
        name: "mldsa-tee/online/3-of-5",
        max_ratio: 8.0,
        measure: || tee(3, 5, Counted::Online),
    },
    Target {
        name: "mldsa-tee/total/3-of-5",
        max_ratio: 20.0,
        measure: || tee(3, 5, Counted::Total),
    },
    Target {
        name: "mldsa-tee/online/32-of-45",
        max_ratio: 50.0,
        measure: || tee(32, 45, Counted::Online),
    },
];

/// The signatures that one call to presign provides for: one batch of pads.
const PRESIGNED: usize = 36;

#[derive(PartialEq)]
enum Counted {
    Online,
    /// The nonce DKG among all N holders too.
    Total,
}

/// Both start from the encoded key and signature, and see 64 keys in turn.
fn verify() -> Times {
    let cases: Vec<_> = (0..64u8)
        .map(|index| {
            let (key, message) = (peer_key(), [index; 32]);
            (key.public_key().as_ref().to_vec(), message, peer_sign(&key, &message))
        })
        .collect();
    let (mut our_cases, mut peer_cases) = (cases.iter().cycle(), cases.iter().cycle());
    let mut ours = || {
        let (key, message, signature) = our_cases.next().unwrap();
        let signature = Signature::from_bytes(signature).unwrap();
        VerifyingKey::from_bytes(key)
            .unwrap()
            .verify_with_context(b"", message, &signature)
            .unwrap();
    };
    let mut peer = || {
        let (key, message, signature) = peer_cases.next().unwrap();
        UnparsedPublicKey::new(&ML_DSA_65, key).verify(message, signature).unwrap();
    };
    race(|watch| watch.repeat(512, &mut ours), |watch| watch.repeat(512, &mut peer))
}

/// All roles together, with the in-memory network's own work, against one single-signer signature.
fn tee(threshold: usize, parties: usize, counted: Counted) -> Times {
    let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
    let (holders, signers) = (committee.holders(), &committee.first_quorum());
    let mut cluster = Cluster::generate(&MlDsaTee(Level::MlDsa65), &committee, 1).unwrap();
    let mut our_count = 0u64;

    let ours = |watch: &mut Stopwatch| {
        for _ in 0..300 / threshold {
            // With this many in hand, a signature all but never has to make its own.
            while cluster.presigned(signers) < 12 {
                let mut presign =
                    || drop(cluster.run(&Job::Presign(holders.clone(), PRESIGNED)).unwrap());
                if counted == Counted::Total { watch.include(presign) } else { presign() }
            }
            watch.repeat(1, || {
                our_count += 1;
                let message = cluster.public_key().message(b"", &our_count.to_le_bytes()).unwrap();
                cluster.sign(signers, &message).unwrap();
            });
        }
    };
    race(ours, single_signer())
}

/// A lap of signatures on fresh messages.
pub fn single_signer() -> impl FnMut(&mut Stopwatch) {
    let (key, mut count) = (peer_key(), 0u64);
    move |watch| {
        watch.repeat(300, || {
            count += 1;
            peer_sign(&key, &count.to_le_bytes());
        });
    }
}

fn peer_key() -> PqdsaKeyPair {
    PqdsaKeyPair::generate(&ML_DSA_65_SIGNING).unwrap()
}

fn peer_sign(key: &PqdsaKeyPair, message: &[u8]) -> Vec<u8> {
    let mut signature = vec![0; ML_DSA_65_SIGNING.signature_len()];
    key.sign(message, &mut signature).unwrap();
    signature
}
