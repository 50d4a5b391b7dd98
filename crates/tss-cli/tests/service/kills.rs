//! Nodes that are killed at random moments.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use tss::{
    node::{Body, Client, Job, KeyInfo, Name, Report, Result, Shape, Task},
    rand_core::Rng,
};

use super::*;

const HOLDERS: [&str; 4] = ["a", "b", "c", "d"];
const MACHINES: [&str; 5] = ["a", "b", "c", "d", "coordinator"];
/// Each with the bytes of its signatures that depend on the nonce.
const SCHEMES: [(&str, usize); 5] = [
    ("frost-ed25519", 0),
    ("ml-dsa-44-tee", 0),
    ("dkls23-secp256k1", 5),
    ("pettit-secp256k1", 5),
    ("dkls18-secp256k1", 5),
];

struct Trial {
    site: Site,
    rng: tss::Rng,
    nonces: HashSet<Vec<u8>>,
    cut_short: usize,
}

impl Trial {
    fn pick<'a>(&mut self, names: &[&'a str]) -> &'a str {
        names[self.rng.next_u32() as usize % names.len()]
    }

    fn shape(&mut self, scheme: &str) -> Shape {
        let left_out = self.pick(&HOLDERS);
        let holders =
            HOLDERS.iter().filter(|&&name| name != left_out).map(|name| name.parse().unwrap());
        let count = if scheme.starts_with("dkls18") { 2 } else { 3 };
        Shape { threshold: Some(2), holders: holders.take(count).collect() }
    }

    fn signing(&mut self) -> (Job, [u8; 8]) {
        let message = self.rng.next_u64().to_le_bytes();
        (Job::Sign { context: Default::default(), body: Body::Bytes(message[..].into()) }, message)
    }

    /// Runs `job` from any holder's machine, and kills any machine within `kill_within`.
    async fn run(&mut self, key: &Name, job: Job, kill_within: Option<Duration>) -> Result<Report> {
        let requester = self.pick(&HOLDERS);
        let (client, home) =
            (Client::connect(&self.site.home(requester))?, self.site.home(requester));
        let task = Task { key: key.clone(), job, wait: Duration::from_secs(60) };
        let running = tokio::spawn(async move { client.submit(task, &|_| {}).await });
        if let Some(span) = kill_within {
            let victim = self.pick(&MACHINES);
            std::thread::sleep(span.mul_f64(f64::from(self.rng.next_u32()) / f64::from(u32::MAX)));
            self.cut_short += usize::from(!running.is_finished());
            self.site.restart(victim, OPEN);
            self.site.await_links(victim);
        }
        let report =
            running.await.unwrap().inspect_err(|failure| eprintln!("{home:?}: {failure}"))?;
        if let Some(signature) = &report.signature {
            let (_, start) = SCHEMES.iter().find(|(name, _)| *name == report.key.scheme).unwrap();
            assert!(self.nonces.insert(signature[*start..][..24].into()), "a nonce came twice");
        }
        Ok(report)
    }

    async fn assert_signs(&mut self, key: &KeyInfo) {
        let (job, message) = self.signing();
        let signature = self.run(&key.name, job, None).await.unwrap().signature.unwrap();
        let key = tss::find_scheme(&key.scheme).unwrap().public_key(&key.public_key).unwrap();
        assert!(key.verify(&key.message(b"", &message).unwrap(), &signature));
    }

    /// A key that any machine takes to exist must sign.
    async fn assert_kept(&mut self, name: &Name) {
        for machine in HOLDERS {
            let client = Client::connect(&self.site.home(machine)).unwrap();
            if client.keys().await.unwrap().iter().any(|key| key.name == *name && key.is_confirmed)
            {
                return self.assert_signs(&client.key(name).await.unwrap()).await;
            }
        }
    }
}

/// Kills a node `rounds` times in each operation of each scheme: 19 times a round.
async fn kill_at_random(rounds: usize) {
    let (site, rng) = (Site::new(&MACHINES, false), tss::seeded_rng(rounds as u64));
    let mut trial = Trial { site, rng, nonces: HashSet::new(), cut_short: 0 };
    for (scheme, _) in SCHEMES {
        let keygen =
            |trial: &mut Trial| Job::Keygen { scheme: scheme.into(), shape: trial.shape(scheme) };
        let (job, start) = (keygen(&mut trial), Instant::now());
        let key = trial.run(&scheme.parse().unwrap(), job, None).await.unwrap().key;
        let mut spans = [start.elapsed(); 4];
        for round in 0..=rounds {
            let mut jobs =
                vec![keygen(&mut trial), trial.signing().0, Job::Refresh { revive: false }];
            jobs.extend((!scheme.starts_with("dkls18")).then(|| Job::Reshare(trial.shape(scheme))));
            for (job, span) in jobs.into_iter().zip(&mut spans) {
                let is_keygen = matches!(job, Job::Keygen { .. });
                let name = if is_keygen {
                    format!("{scheme} {round}").parse().unwrap()
                } else {
                    key.name.clone()
                };
                // The first round has no kills, and shows how long each operation takes.
                let start = Instant::now();
                let result = trial.run(&name, job, (round > 0).then_some(*span)).await;
                if round == 0 {
                    *span = result.map(|_| start.elapsed()).unwrap();
                }
                if is_keygen {
                    trial.assert_kept(&name).await
                } else {
                    trial.assert_signs(&key).await
                }
            }
        }
        trial.run(&key.name, Job::Refresh { revive: false }, None).await.unwrap();
        trial.assert_signs(&key).await;
    }
    assert!(trial.cut_short >= rounds * 2, "only {} kills came in time", trial.cut_short);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn dozens_of_kills_lose_no_key_and_reuse_no_nonce() {
    kill_at_random(2).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "it takes minutes"]
async fn slow_hundreds_of_kills_lose_no_key_and_reuse_no_nonce() {
    kill_at_random(20).await;
}
