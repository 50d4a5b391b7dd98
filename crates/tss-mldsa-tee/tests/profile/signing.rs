//! Threshold signatures under outside verifiers, and the life of a key and its pads.

use std::assert_matches;

use aws_lc_rs::signature::{self as aws, ParsedPublicKey, PqdsaVerifier};
use libcrux_ml_dsa::{MLDSASignature, MLDSAVerificationKey, ml_dsa_44, ml_dsa_65, ml_dsa_87};
use tss_core::{
    Committee, Error, Parties, PartyId, Session, SessionId,
    scheme::{Handover, Scheme},
    seeded_rng,
};
use tss_mldsa::Level;
use tss_mldsa_tee::{MAX_PADS, MlDsaTee};
use tss_sim::{Cluster, Job, Output};

const SCHEME: &MlDsaTee = &MlDsaTee(Level::MlDsa44);

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn committee(threshold: usize, count: usize) -> Committee {
    Committee::new(threshold, Parties::first(count).unwrap()).unwrap()
}

fn sign_and_verify(
    cluster: &mut Cluster<'_>,
    level: Level,
    signers: &Parties,
    context: &[u8],
    text: &[u8],
) {
    let message = cluster.public_key().message(context, text).unwrap();
    let (signature, key) =
        (cluster.sign(signers, &message).unwrap(), cluster.public_key().to_bytes());
    macro_rules! libcrux {
        ($level:ident) => {{
            let key = MLDSAVerificationKey::new(key[..].try_into().unwrap());
            $level::verify(
                &key,
                text,
                context,
                &MLDSASignature::new(signature[..].try_into().unwrap()),
            )
        }};
    }
    let (by_libcrux, algorithm) = match level {
        Level::MlDsa44 => (libcrux!(ml_dsa_44), &aws::ML_DSA_44),
        Level::MlDsa65 => (libcrux!(ml_dsa_65), &aws::ML_DSA_65),
        Level::MlDsa87 => (libcrux!(ml_dsa_87), &aws::ML_DSA_87),
    };
    by_libcrux.unwrap();
    let verifier = PqdsaVerifier::new(&ParsedPublicKey::new(algorithm, &key).unwrap()).unwrap();
    verifier.verify_with_context(text, context, &signature).unwrap();
}

/// 1,080 signatures, by changing quorums and by more than a quorum.
fn outside_verifiers_accept(level: Level) {
    let scheme = MlDsaTee(level);
    for (threshold, count) in
        [(2, 2), (2, 3), (2, 9), (3, 3), (3, 5), (4, 5), (5, 7), (7, 11), (11, 15)]
    {
        let committee = committee(threshold, count);
        let (holders, mut cluster) =
            (committee.holders(), Cluster::generate(&scheme, &committee, count as u64).unwrap());
        cluster.run(&Job::Presign(holders.clone(), 110)).unwrap();
        for round in 0..120 {
            let size = threshold + usize::from(round % 10 == 0);
            let signers = holders.filter(|id| (usize::from(id.get()) + round) % count < size);
            sign_and_verify(
                &mut cluster,
                level,
                &signers,
                &vec![7; round % 3 * 127],
                &vec![round as u8; round * 5],
            );
        }
    }
}

#[test]
fn outside_verifiers_accept_ml_dsa_44() {
    outside_verifiers_accept(Level::MlDsa44);
}

#[test]
fn outside_verifiers_accept_ml_dsa_65() {
    outside_verifiers_accept(Level::MlDsa65);
}

#[test]
fn outside_verifiers_accept_ml_dsa_87() {
    outside_verifiers_accept(Level::MlDsa87);
}

#[test]
fn outside_verifiers_accept_128_of_129() {
    let committee = committee(128, 129);
    let mut cluster = Cluster::generate(&MlDsaTee(Level::MlDsa65), &committee, 1).unwrap();
    sign_and_verify(&mut cluster, Level::MlDsa65, &committee.first_quorum(), b"", b"many");
}

#[test]
fn with_pads_ready_most_signatures_take_one_round_trip() {
    let mut cluster = Cluster::generate(SCHEME, &committee(2, 3), 1).unwrap();
    cluster.run(&Job::Presign(ids([1, 2, 3]), 150)).unwrap();
    let mut quick = 0;
    for round in 0..100 {
        sign_and_verify(&mut cluster, Level::MlDsa44, &ids([1, 3]), b"", &[round]);
        // The request, the responses, and the signature on its way back to the signers.
        quick += usize::from(cluster.report().rounds == 3);
    }
    assert!(quick > 50, "{quick}");
}

#[test]
fn pads_serve_only_the_holders_who_made_them() {
    let mut cluster = Cluster::generate(SCHEME, &committee(2, 4), 1).unwrap();
    cluster.run(&Job::Presign(ids([1, 2, 3]), 10)).unwrap();
    assert_eq!((cluster.presigned(&ids([1, 3])), cluster.presigned(&ids([1, 4]))), (10, 0));
    sign_and_verify(&mut cluster, Level::MlDsa44, &ids([1, 4]), b"", b"on demand");
    assert_eq!(cluster.presigned(&ids([1, 3])), 10);
}

#[test]
fn signing_goes_on_after_any_party_restarts() {
    for restarted in [1, 4].map(|number| PartyId::new(number).unwrap()) {
        let mut cluster = Cluster::generate(SCHEME, &committee(2, 3), 1).unwrap();
        cluster.run(&Job::Presign(ids([1, 2, 3]), 40)).unwrap();
        let fresh = cluster.restarted(&cluster.stored()).unwrap();
        assert_eq!(fresh.key(restarted).unwrap().presigned(&ids([1, 2])), 0, "no pad survives");

        let message = cluster.public_key().message(b"", b"again").unwrap();
        let (job, mut rng) = (Job::Sign(ids([1, 2]), message.clone()), seeded_rng(1));
        let start = |id| {
            let machine = if id == restarted { &fresh } else { &cluster };
            machine.party(id, Session::new(SessionId::named("s"), &mut rng), &job).unwrap()
        };
        let parties: Vec<_> = ids([1, 2, 4]).iter().map(start).collect();
        for output in cluster.network().run(parties).outputs().unwrap().into_values() {
            assert!(
                matches!(output, Output::Signature(bytes) if cluster.public_key().verify(&message, &bytes))
            );
        }
        // The others have dropped the pads that were lost.
        assert!(cluster.presigned(&ids([1, 2])) < 5);
    }
}

#[test]
fn a_signer_drops_the_pads_that_others_spent() {
    let mut cluster = Cluster::generate(SCHEME, &committee(2, 3), 1).unwrap();
    for round in 0..5 {
        cluster.run(&Job::Presign(ids([1, 2, 3]), 4)).unwrap();
        let idle = cluster.key(PartyId::new(3).unwrap()).unwrap();
        assert_eq!(idle.presigned(&ids([1, 3])), 4, "round {round}");
        while cluster.presigned(&ids([1, 3])) > 0 || cluster.report().rounds < 10 {
            sign_and_verify(&mut cluster, Level::MlDsa44, &ids([1, 2]), b"", b"spend");
        }
    }
}

#[test]
fn the_pool_has_a_limit() {
    let mut cluster = Cluster::generate(SCHEME, &committee(2, 2), 1).unwrap();
    let mut presign = |count| cluster.run(&Job::Presign(ids([1, 2]), count));
    assert_eq!(presign(0), Err(Error::misuse("prepare makes 1 to 16384 pads, not 0")));
    assert_matches!(presign(usize::MAX), Err(Error::Misuse(_)));
    presign(10).unwrap();
    assert_eq!(
        presign(MAX_PADS / 7),
        Err(Error::misuse("the pool has 70 pads, and holds at most 16384"))
    );
}

#[test]
fn a_key_moves_through_refreshes_and_reshares_and_leaves_its_pads_behind() {
    let mut cluster = Cluster::generate(SCHEME, &committee(3, 5), 1).unwrap();
    let public = cluster.public_key().to_bytes();
    cluster.enrol(&ids([7, 8, 9, 10]));
    let reshare = |from, threshold, to| {
        Job::Reshare(Handover { from, to: Committee::new(threshold, to).unwrap() })
    };
    let steps = [
        (Job::Refresh, ids([1, 4, 5])),
        // Holders 1 and 2 are lost; then the whole committee changes; then the threshold rises.
        (reshare(ids([3, 4, 5]), 2, ids([3, 4, 7])), ids([4, 7])),
        (reshare(ids([3, 7]), 2, ids([8, 9])), ids([8, 9])),
        (reshare(ids([8, 9]), 4, ids([1, 8, 9, 10])), ids([1, 8, 9, 10])),
        (Job::Refresh, ids([1, 8, 9, 10])),
    ];
    for (epoch, (job, signers)) in (1..).zip(steps) {
        cluster.run(&job).unwrap();
        assert_eq!(
            (cluster.presigned(&signers), cluster.key(signers.as_slice()[0]).unwrap().epoch()),
            (0, epoch)
        );
        sign_and_verify(&mut cluster, Level::MlDsa44, &signers, b"", b"moved");
        assert_eq!(cluster.public_key().to_bytes(), public);
    }
    assert_matches!(cluster.run(&reshare(ids([1, 8, 9]), 2, ids([1, 8]))), Err(Error::Misuse(_)));
}

#[test]
fn a_share_of_another_level_is_named() {
    let cluster = Cluster::generate(SCHEME, &committee(2, 2), 1).unwrap();
    let (id, share) = cluster.stored().pop_first().unwrap();
    let error = MlDsaTee(Level::MlDsa87).load(&cluster.seat(id), &share.bytes).err();
    assert_eq!(error, Some(Error::invalid("this is an ML-DSA-44 key, not ML-DSA-87")));
}
