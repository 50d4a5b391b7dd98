//! The vectors in `testvectors/`. With `TSS_WRITE_VECTORS` set, this writes the transcripts anew.

use std::{env, fmt::Write, fs, path::PathBuf, process::Command};

use aws_lc_rs::signature as aws;
use sha2::{Digest, Sha256};
use tss::{
    Committee, Parties, PartyId, StoredShare,
    curve::{Curve, Package, Secp256k1, Share},
    frost::{self, Suite},
    scheme::{Handover, Operation, Scheme},
    sim::{Cluster, Conditions, Job, Packet},
    tecla,
};

const SEED: u64 = 1;
const MESSAGE: &[u8] = b"test vector";

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../testvectors").join(name)
}

fn committee() -> Committee {
    Committee::new(2, Parties::first(3).unwrap()).unwrap()
}

/// The route. A computation has thousands, so there it is without its numbers.
fn heading(packet: &Packet) -> String {
    let is_computation = ["mpc ", "2pc "].iter().any(|profile| packet.route().starts_with(profile));
    let (name, rest) = packet.route().split_at(packet.route().find('/').unwrap());
    name.chars()
        .chain(rest.chars().filter(|c| !(is_computation && (c.is_ascii_digit() || *c == '.'))))
        .collect()
}

/// The life of one key, with a line for each route of each session.
fn transcript(scheme: &dyn Scheme) -> String {
    let holders = Parties::first(scheme.default_shape().1.min(3)).unwrap();
    let (committee, mut text) = (Committee::new(2, holders).unwrap(), String::new());
    let (holders, signers) = (committee.holders(), committee.first_quorum());
    let mut cluster = Cluster::new(scheme, holders, SEED).unwrap();
    let mut run = |cluster: &mut Cluster<'_>, job| {
        let mut packets = Vec::new();
        let signature = cluster.run_and_keep(Conditions::new().record(&mut packets), &job).unwrap();
        packets.sort_by_cached_key(|packet| {
            (heading(packet), packet.route().to_owned(), packet.from, packet.to)
        });
        for route in packets.chunk_by(|a, b| heading(a) == heading(b)) {
            let mut hasher = Sha256::new();
            route.iter().for_each(|packet| hasher.update(&packet.bytes));
            let (hash, bytes) = (
                hex::encode(&hasher.finalize()[..16]),
                route.iter().map(|packet| packet.bytes.len()),
            );
            writeln!(
                text,
                "{}\t{}\t{}\t{hash}",
                heading(&route[0]),
                route.len(),
                bytes.sum::<usize>()
            )
            .unwrap();
        }
        if let Some(signature) = signature {
            writeln!(text, "public key\t{}", hex::encode(cluster.public_key().to_bytes())).unwrap();
            writeln!(text, "signature\t{}", hex::encode(signature)).unwrap();
        }
    };
    run(&mut cluster, Job::Keygen(committee.clone()));
    let message = cluster.public_key().message(b"", MESSAGE).unwrap();
    for (operation, job) in [
        (Operation::Refresh, Job::Refresh),
        (
            Operation::Reshare,
            Job::Reshare(Handover { from: signers.clone(), to: committee.clone() }),
        ),
        (Operation::Repair, Job::Repair(signers.clone(), PartyId::new(3).unwrap())),
        (Operation::Presign, Job::ahead(scheme, holders, &signers, scheme.presign_batch().min(4))),
    ] {
        if scheme.supports(operation) {
            run(&mut cluster, job);
        }
    }
    run(&mut cluster, Job::Sign(signers, message));
    text
}

#[test]
fn seeded_runs_give_the_recorded_transcripts() {
    // The slow schemes send the same kinds of message at every level.
    for &scheme in tss::SCHEMES.iter().filter(|s| s.presign_batch() > 1 || s.name().contains("44"))
    {
        let (path, text) =
            (path(&format!("transcripts/{}.tsv", scheme.name())), transcript(scheme));
        if env::var_os("TSS_WRITE_VECTORS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == text,
            "the messages of {} have changed",
            scheme.name()
        );
    }
}

/// These files were written once, and are never written again.
#[test]
fn ml_dsa_shares_of_format_1_open_and_sign() {
    let (scheme, read) = (tss::find_scheme("ml-dsa-44-tee").unwrap(), |name| {
        fs::read(path(&format!("stored/ml-dsa-v1/{name}"))).unwrap()
    });
    let stored = |number, name| -> (PartyId, StoredShare) {
        let share = tss::mldsa::threshold::Share::from_bytes(&read(name)).unwrap();
        assert_eq!(share.package().to_bytes(), read("package.bin"));
        (
            PartyId::new(number).unwrap(),
            StoredShare { bytes: read(name).into(), ..share.to_stored() },
        )
    };
    let shares = [stored(1, "share-1.bin"), stored(3, "share-3.bin")].into();
    let mut cluster =
        Cluster::new(scheme, committee().holders(), SEED).unwrap().restarted(&shares).unwrap();

    let key = scheme.public_key(&read("public.pem")).unwrap();
    let message = key.message(b"", b"years later").unwrap();
    assert!(
        key.verify(&message, &cluster.sign(&Parties::numbered([1, 3]).unwrap(), &message).unwrap())
    );
}

/// These files too were written once.
#[test]
fn curve_shares_of_format_1_open_and_sign() {
    fn check<S: Suite>() {
        let read = |name| {
            fs::read(path(&format!("stored/curve-v1/{}-{name}.bin", S::Curve::NAME))).unwrap()
        };
        let shares = ["share-1", "share-3"].map(|name| {
            let share = Share::<S::Curve>::from_bytes(&read(name)).unwrap();
            assert_eq!(share.package(), &Package::from_bytes(&read("package")).unwrap());
            assert_eq!(*share.to_bytes(), read(name));
            (share.id(), share.to_stored())
        });
        let scheme = tss::find_scheme(S::NAME).unwrap();
        let cluster = Cluster::new(scheme, committee().holders(), SEED).unwrap();
        let mut cluster = cluster.restarted(&shares.into()).unwrap();

        let key = scheme.public_key(&read("public")).unwrap();
        let message = key.message(b"", b"years later").unwrap();
        assert!(key.verify(
            &message,
            &cluster.sign(&Parties::numbered([1, 3]).unwrap(), &message).unwrap()
        ));
    }
    check::<frost::Ed25519>();
    check::<frost::Secp256k1>();
}

/// And these.
#[test]
fn two_party_shares_of_format_1_open_and_sign() {
    for family in ["tecla", "dkls18", "lindell17"] {
        let read = |name: &str| fs::read(path(&format!("stored/{family}-v1/{name}.bin"))).unwrap();
        let (scheme, pair) =
            (tss::find_scheme(&format!("{family}-secp256k1")).unwrap(), Parties::first(2).unwrap());
        let (key, sharing) = (tss::Digest([0; 32]), tss::Digest([0; 32]));
        let share = |id| {
            (id, StoredShare { key, epoch: 1, sharing, bytes: read(&format!("share-{id}")).into() })
        };
        let mut cluster = Cluster::new(scheme, &pair, SEED)
            .unwrap()
            .restarted(&pair.iter().map(share).collect())
            .unwrap();
        let key = scheme.public_key(&read("public")).unwrap();
        let message = key.message(b"", b"years later").unwrap();
        assert!(key.verify(&message, &cluster.sign(&pair, &message).unwrap()));
    }
    let setup = fs::read(path("stored/tecla-v1/set-up.bin")).unwrap();
    assert_eq!(tecla::Setup::<Secp256k1>::from_bytes(&setup).unwrap().to_bytes(), setup);
}

/// The first test shows that the schemes still make these signatures.
#[test]
fn other_libraries_accept_each_recorded_ecdsa_signature() {
    let ecdsa = tss::SCHEMES
        .iter()
        .filter(|s| !["ml-dsa", "frost"].iter().any(|other| s.name().starts_with(other)));
    assert_eq!(ecdsa.clone().count(), 25);
    for scheme in ecdsa {
        let text = fs::read_to_string(path(&format!("transcripts/{}.tsv", scheme.name()))).unwrap();
        let last = |field| {
            hex::decode(text.lines().find_map(|line| line.strip_prefix(field)).unwrap()).unwrap()
        };
        let (key, signature) = (last("public key\t"), last("signature\t"));
        let (hash, algorithm) = match scheme.name().split_once('-').unwrap().1 {
            "p224" => ("-sha224", None),
            "p256" => ("-sha256", Some(&aws::ECDSA_P256_SHA256_ASN1)),
            "p384" => ("-sha384", Some(&aws::ECDSA_P384_SHA384_ASN1)),
            "p521" => ("-sha512", Some(&aws::ECDSA_P521_SHA512_ASN1)),
            _ => ("-sha256", Some(&aws::ECDSA_P256K1_SHA256_ASN1)),
        };
        if let Some(algorithm) = algorithm {
            aws::UnparsedPublicKey::new(algorithm, &key).verify(MESSAGE, &signature).unwrap();
        }
        if scheme.name().ends_with("secp256k1") {
            // It refuses a high s.
            let digest = secp256k1::Message::from_digest(Sha256::digest(MESSAGE).into());
            let signature = secp256k1::ecdsa::Signature::from_der(&signature).unwrap();
            signature.verify(digest, &secp256k1::PublicKey::from_slice(&key).unwrap()).unwrap();
        }

        let (directory, pem) =
            (tempfile::tempdir().unwrap(), scheme.public_key(&key).unwrap().to_pem().unwrap());
        for (name, bytes) in
            [("key", pem.as_bytes()), ("signature", &signature), ("message", MESSAGE)]
        {
            fs::write(directory.path().join(name), bytes).unwrap();
        }
        let arguments = ["dgst", hash, "-verify", "key", "-signature", "signature", "message"];
        let output =
            Command::new("openssl").args(arguments).current_dir(&directory).output().unwrap();
        assert_eq!(output.stdout, b"Verified OK\n", "{}", scheme.name());
    }
}
