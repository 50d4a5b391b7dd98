//! Writes a seed corpus for every target, into the directory that is its argument.

use std::{collections::BTreeSet, env, fs, path::PathBuf};

use tss::{
    Envelope, PartyId, PublicIdentity, SessionId,
    cert::Draft,
    curve::{self, Secret, bip32::Lineage},
    frost_card::apdu,
    mldsa::{Level, SigningKey},
    node::{HOLDER, Machine},
    scheme::{Handover, Operation, Scheme},
    seeded_rng,
    sim::{Cluster, Conditions, Job, Packet},
    transport::frame::Header,
};
use tss_fuzz::{PROTOCOLS, cluster, committee};

/// A longer seed only slows the fuzzer.
const MAX_SEED_BYTES: usize = 1 << 15;

/// A target, and any byte that picks its curve.
type Target = (&'static str, &'static [u8]);

/// Each scheme, and the targets that parse its messages.
const MESSAGES: [(&str, &[Target]); 9] = [
    ("ml-dsa-44-tee", &[("mldsa_messages", &[]), ("mldsa_tee_messages", &[])]),
    ("ml-dsa-44-mpc", &[("mldsa_messages", &[]), ("mpc_messages", &[]), ("ot_messages", &[])]),
    ("ml-dsa-44-2pc", &[("mldsa_2pc_messages", &[])]),
    ("frost-ed25519", &[("frost_messages", &[0]), ("curve_messages", &[5])]),
    (
        "dkls23-secp256k1",
        &[("ecdsa_messages", &[0]), ("curve_messages", &[0]), ("ot_messages", &[])],
    ),
    ("dkls18-secp256k1", &[("ecdsa_messages", &[0])]),
    ("tecla-p224", &[("ecdsa_messages", &[1])]),
    ("lindell17-secp256k1", &[("ecdsa_messages", &[0])]),
    ("pettit-secp256k1", &[("ecdsa_messages", &[0])]),
];

struct Corpus(PathBuf);

impl Corpus {
    fn add(&self, target: &str, parts: &[&[u8]]) {
        let (seed, directory) = (parts.concat(), self.0.join(target));
        if seed.len() <= MAX_SEED_BYTES {
            fs::create_dir_all(&directory).unwrap();
            fs::write(directory.join(&blake3::hash(&seed).to_hex()[..16]), seed).unwrap();
        }
    }
}

fn main() {
    let corpus = Corpus(env::args_os().nth(1).expect("give a directory").into());
    for (name, targets) in MESSAGES {
        let scheme = tss::find_scheme(name).unwrap();
        let (mut cluster, packets) = life_of_a_key(scheme);
        for packet in packets {
            corpus.add(
                "envelope",
                &[&Envelope { payload: &[0; 32], ..packet.envelope() }.to_bytes()],
            );
            for (target, prefix) in targets {
                corpus.add(target, &[prefix, packet.envelope().payload]);
            }
        }
        files(&corpus, scheme, &mut cluster);
    }
    for (target, name) in PROTOCOLS {
        let is_slow = tss::find_scheme(name).unwrap().presign_batch() == 1;
        for scene in 0..if is_slow { 2 } else { 7 } {
            corpus.add(target, &[&[scene, scene], &[scene, 0, scene, 5, 0, 0, 1, 1]]);
        }
    }
    by_hand(&corpus);
}

/// Also gives one message of each kind.
fn life_of_a_key(scheme: &dyn Scheme) -> (Cluster<'_>, Vec<Packet>) {
    let (mut cluster, committee) = (cluster(scheme), committee(scheme));
    let (mut packets, mut kinds) = (Vec::new(), BTreeSet::new());
    let mut run = |cluster: &mut Cluster<'_>, job| {
        let sample = |packet: Packet| {
            if kinds.insert(packet.route().replace(|c: char| c.is_ascii_digit(), "")) {
                packets.push(packet.clone());
            }
            vec![packet]
        };
        cluster.run_and_keep(Conditions::new().tamper(sample), &job).unwrap();
    };
    run(&mut cluster, Job::Keygen(committee.clone()));
    let (holders, signers) = (committee.holders(), committee.first_quorum());
    for (operation, job) in [
        (Operation::Refresh, Job::Refresh),
        (
            Operation::Reshare,
            Job::Reshare(Handover { from: signers.clone(), to: committee.clone() }),
        ),
        (Operation::Repair, Job::Repair(signers.clone(), PartyId::new(3).unwrap())),
        (Operation::Presign, Job::ahead(scheme, holders, &signers, 1)),
    ] {
        if scheme.supports(operation) {
            run(&mut cluster, job);
        }
    }
    let message = cluster.public_key().message(b"", b"seed").unwrap();
    run(&mut cluster, Job::Sign(signers, message));
    (cluster, packets)
}

fn files(corpus: &Corpus, scheme: &dyn Scheme, cluster: &mut Cluster<'_>) {
    let number = [tss::SCHEMES.iter().position(|it| it.name() == scheme.name()).unwrap() as u8];
    let (key, share) = (cluster.public_key(), cluster.stored().pop_first().unwrap().1.bytes);
    let pem = key.to_pem().unwrap_or_default();
    for file in [&key.to_bytes(), pem.as_bytes(), &share[..share.len() - 32], &[b'7'; 64]] {
        corpus.add("key_files", &[&number, file]);
    }
    if scheme.name().starts_with("ml-dsa") {
        corpus.add("mldsa_share", &[&share]);
        corpus.add("mldsa_key_file", &[pem.as_bytes()]);
        let private = SigningKey::from_seed(Level::MlDsa44, &[1; 32].into()).to_expanded();
        corpus.add("mldsa_key_file", &[&private]);
    }
    if scheme.name().starts_with("frost") {
        let draft = Draft::authority(key, "CN=Zoë, O=Seed", 36_500, &mut seeded_rng(1)).unwrap();
        let message = key.message(b"", draft.to_be_signed()).unwrap();
        corpus.add("certificates", &[draft.to_be_signed()]);
        let signature = cluster.sign(&committee(scheme).first_quorum(), &message).unwrap();
        corpus.add(
            "certificates",
            &[draft.finish(cluster.public_key(), &signature).unwrap().as_bytes()],
        );
    }
}

fn by_hand(corpus: &Corpus) {
    corpus.add("certificates", &[b"CN=a\\, b, O=#0c0141"]);
    corpus.add("mldsa_signature", &[&[0; 84], &[1]]);
    (0..5).for_each(|kind| corpus.add("cl_messages", &[&[kind, 0, 0, 1]]));
    // The lengths of an `Arbitrary` tuple's slices are at its end.
    corpus.add("class_forms", &[&[47], &[1; 12], &[2, 1]]);
    (0..8).for_each(|scene| corpus.add("run_roast", &[&[scene, scene, 1, 0, 0, 5, 0, 0, 1, 1]]));
    for card in 0..16 {
        corpus.add("card_apdu", &[&[card], &[2, 3, apdu::COMMIT, 0, 0], &[6, 3, apdu::SIGN, 0, 0]]);
    }

    let header = Header { ack: 1, sequence: 2, session: SessionId::named("seed"), len: 3 };
    corpus.add("frame", &[&header.to_bytes()]);
    for seed in [&[1; 17][..], &[0, 0, 0, 0, 0, 0, 0, 0, 1, 7], b"tls://a:b%40c@example.com:4222"] {
        corpus.add("nats_messages", &[seed]);
    }

    let (rng, lineage) = (&mut seeded_rng(1), Some(Lineage::master([1; 32])));
    let holders = committee(tss::SCHEMES[0]);
    let shares = curve::split::<curve::Secp256k1>(&Secret::random(rng), lineage, &holders, rng);
    let xpub = shares.unwrap().pop_first().unwrap().1.package().xpub().unwrap();
    corpus.add("curve_keys", &[xpub.to_string().as_bytes()]);
    corpus.add("curve_keys", &[b"m/0/17"]);

    let identity = PublicIdentity::from_bytes(&[0; PublicIdentity::LEN]).unwrap();
    let (id, name) = (PartyId::new(1).unwrap(), "Zoë".parse().unwrap());
    let machine = Machine::new(id, name, HOLDER, Some("example.com:7000"), identity).unwrap();
    corpus.add("node_messages", &[machine.to_string().as_bytes()]);
    corpus
        .add("node_messages", &[b"[[allow]]\nrequesters = ['*']\nkeys = ['a-*']\ncommand = ['b']"]);
    corpus.add("node_messages", &[b"\x01\x01k\x01s\x00\x03\x01"]);

    let text = |text: &str| [&[0x60 + text.len() as u8], text.as_bytes()].concat();
    let fields: [(&str, &[u8]); 6] = [
        ("module_id", &text("m")),
        ("digest", &text("SHA384")),
        ("timestamp", &[1]),
        ("pcrs", &[&[0xa1, 0, 0x58, 48][..], &[1; 48]].concat()),
        ("certificate", &[0x42, 0x30, 0]),
        ("cabundle", &[0x81, 0x42, 0x30, 0]),
    ];
    let mut document = vec![0xa6];
    fields.iter().for_each(|(name, value)| document.extend([&text(name), *value].concat()));
    let sign1 = [0x84, 0x44, 0xa1, 0x01, 0x38, 0x22, 0xa0, 0x58, document.len() as u8];
    corpus.add("nitro_documents", &[&document]);
    corpus.add("nitro_documents", &[&sign1, &document, &[0x58, 96], &[1; 96]]);
}
