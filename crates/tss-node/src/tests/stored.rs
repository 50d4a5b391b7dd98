//! A node's directory from the first release still opens.

use std::{fs, path::Path, time::SystemTime};

use tss_store::{DiskStore, Update};

use super::*;
use crate::approvals::{REQUEST_LIFETIME, Waiting};

const HOUR: Duration = Duration::from_hours(1);

/// The sample, with its one approved request made to be so old.
fn sample(age: Duration) -> Site {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testvectors/stored/node-v1");
    let roster: Roster = fs::read_to_string(sample.join("roster.toml")).unwrap().parse().unwrap();
    let here = |machine: &Machine| Machine { address: Some(free_address()), ..machine.clone() };
    let site = Site {
        directory: TempDir::new().unwrap(),
        key: KeyFile::read(&sample.join("key")).unwrap(),
        machines: roster.machines().map(here).collect(),
        attestation: None,
    };
    for n in [1, 2] {
        // Unlike the node's own restore, this keeps the approval.
        let (backup, home) = (sample.join(format!("{n}.backup")), site.home(n).0);
        fs::create_dir(&home).unwrap();
        DiskStore::restore(&backup, &home.join("store"), &site.key).unwrap();
    }
    let store = site.home(2).open(&site.key).unwrap();
    let (id, record) = store.records("pending/").unwrap().into_iter().next().unwrap();
    let mut waiting: Waiting = Waiting::FORMAT.decode(&record).unwrap();
    waiting.since = SystemTime::now() - age;
    let records = vec![(format!("pending/{id}"), Some(Waiting::FORMAT.encode(&waiting)))];
    store.commit(Update { records, ..Update::default() }).unwrap();
    site
}

#[tokio::test]
async fn the_stored_sample_opens_and_signs() {
    let site = sample(REQUEST_LIFETIME - HOUR);
    let [one, two] = site.start_all("").await;
    assert_eq!(events(&two, "keygen").await, [Event::Joined, Event::Finished]);
    assert!(two.pending()[0].is_approved);
    let report = submit(&one, "zoë's key", sign("test vector")).await.unwrap();
    assert_eq!(report.key.name.as_str(), "Zoë's key");
}

#[tokio::test]
async fn an_approval_expires() {
    let site = sample(REQUEST_LIFETIME + HOUR);
    assert!(site.start(2, "").await.pending().is_empty());
}
