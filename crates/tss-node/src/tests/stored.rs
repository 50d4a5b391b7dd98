//! A node's directory from the first release still opens.

use std::{fs, path::Path};

use super::*;

#[tokio::test]
async fn the_stored_sample_opens_and_signs() {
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
        tss_store::DiskStore::restore(&backup, &home.join("store"), &site.key).unwrap();
    }
    let [one, two] = site.start_all("").await;
    assert_eq!(events(&two, "keygen").await, [Event::Joined, Event::Finished]);
    assert!(two.pending()[0].is_approved);
    let report = submit(&one, "zoë's key", sign("test vector")).await.unwrap();
    assert_eq!(report.key.name.as_str(), "Zoë's key");
}
