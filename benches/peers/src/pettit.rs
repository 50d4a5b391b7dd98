//! Pettit's scheme, all parties together, beside one verification by k256.

use k256::ecdsa::{
    Signature, SigningKey,
    signature::{Signer as _, Verifier},
};
use tss_core::{Committee, MemoryStore, Parties, codec};
use tss_curve::{Secp256k1 as C, Share};
use tss_ecdsa::Hashed;
use tss_pettit::{Claim, Member, Pettit, Rule, SignatureShare, Signer};
use tss_sim::Cluster;

use crate::{
    Target,
    race::{Stopwatch, Times, race_for},
    site::{Site, id},
    targets,
};

pub const TARGETS: &[Target] = targets! {
    "pettit-secp256k1/sign/2-of-3", 30.0, sign(2, 1, Counted::All);
    "pettit-secp256k1/sign/10-of-19", 450.0, sign(10, 100, Counted::All);
    "pettit-secp256k1/online/2-of-3", 1.1, sign(2, 100, Counted::Online);
};

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    /// Presigning, the claims and their checks, and all that is online.
    All,
    /// Sending the shares, combining them, and verifying.
    Online,
}

/// N = 2t + 1 holders make a `batch` for the first t + 1, who sign with each.
fn sign(threshold: usize, batch: usize, counted: Counted) -> Times {
    let (count, mut site) = (2 * threshold - 1, Site::default());
    let committee = Committee::new(threshold, Parties::first(count).unwrap()).unwrap();
    let cluster = Cluster::generate(&Pettit(C), &committee, 1).unwrap();
    let signer = |index| {
        let share = Share::<C>::from_bytes(&cluster.stored()[&id(index)].bytes).unwrap();
        Signer::new(Member::new(&cluster.seat(id(index))), share).unwrap()
    };
    let (signers, rule) = (Vec::from_fn(count, signer), Rule::Reserved(committee.first_quorum()));

    let mut one_batch = |watch: &mut Stopwatch| {
        let mut offline = Stopwatch::default();
        let mut made =
            if counted == Counted::All { &mut *watch } else { &mut offline }.include(|| {
                site.run_among(count, |index, session| {
                    signers[index].presign(session, committee.holders(), rule.clone(), batch)
                })
            });
        for index in 0..batch {
            let message = Hashed::new(&index.to_le_bytes());
            let (offer, shares) = if counted == Counted::All { &mut *watch } else { &mut offline }
                .include(|| {
                    let presignatures = Vec::from_iter(
                        made[..threshold].iter_mut().filter_map(|(made, _)| made.pop()),
                    );
                    let offer = presignatures[0].offer().clone();
                    let claimed = presignatures
                        .into_iter()
                        .map(|held| held.claim(&message, &MemoryStore::default()).unwrap());
                    let (claims, claimed): (Vec<_>, Vec<_>) = claimed.unzip();
                    let claims = codec::encode(&claims);
                    let shares = claimed.iter().map(|held| {
                        held.release(&codec::decode::<Vec<Claim<C>>>(&claims).unwrap()).unwrap()
                    });
                    (offer, Vec::from_iter(shares))
                });
            watch.once(|| {
                let shares: Vec<SignatureShare<C>> =
                    codec::decode(&codec::encode(&shares)).unwrap();
                offer.combine(&Hashed::new(&index.to_le_bytes()), &shares).unwrap()
            });
        }
    };
    let key = SigningKey::from_slice(&[7; 32]).unwrap();
    let signature: Signature = key.sign(b"message");
    let peer = |watch: &mut Stopwatch| {
        watch.repeat(2000, || key.verifying_key().verify(b"message", &signature).unwrap())
    };
    race_for(4, |watch| (0..100 / batch).for_each(|_| one_batch(watch)), peer)
}
