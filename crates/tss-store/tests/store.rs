//! The store on a real disk.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use proptest::prelude::*;
use tempfile::TempDir;
use tss_core::{Bytes, Digest, Effect, Error, MemoryStore, PartyId, Seed, Store, StoredShare};
use tss_store::{DiskStore, KeyFile, Passphrase, Unlock, Update};

struct Site {
    directory: TempDir,
    key: KeyFile,
}

impl Site {
    fn new() -> (Self, DiskStore) {
        let directory = TempDir::new().unwrap();
        let site = Self { key: KeyFile::create(&directory.path().join("key")).unwrap(), directory };
        let store = DiskStore::create(&site.path("store"), owner(), &site.key).unwrap();
        (site, store)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn open(&self) -> tss_core::Result<DiskStore> {
        DiskStore::open(&self.path("store"), &self.key)
    }
}

fn owner() -> PartyId {
    PartyId::new(7).unwrap()
}

fn digest(byte: u8) -> Digest {
    Digest([byte; 32])
}

fn share(key: u8, epoch: u64, sharing: u8) -> StoredShare {
    let bytes = format!("the secret of {key}, {epoch} and {sharing}").into_bytes().into();
    StoredShare { key: digest(key), epoch, sharing: digest(sharing), bytes }
}

fn text(text: &str) -> Bytes {
    text.as_bytes().into()
}

#[track_caller]
fn assert_fails<T>(result: tss_core::Result<T>, cause: &str) {
    let error = result.err().expect(cause).to_string();
    assert!(error.contains(cause), "{error}");
}

/// One of everything.
fn fill(store: &DiskStore) {
    let update = Update {
        effect: Some(Effect::Keep(share(1, 3, 1))),
        label: text("a label"),
        records: vec![("name/a".into(), Some(text("a value")))],
        log: Some(text("an entry")),
        ..Update::default()
    };
    store.commit(update).unwrap();
    store.apply(Effect::Spend { pool: digest(2), items: 3..5 }).unwrap();
    store.apply(Effect::Retire { pool: digest(3) }).unwrap();
}

fn assert_filled(store: &DiskStore) {
    assert_eq!((store.owner(), store.shares(digest(1)).unwrap()), (owner(), vec![share(1, 3, 1)]));
    assert_eq!(store.labels(None).unwrap()[0].label, text("a label"));
    assert_eq!(store.records("name/").unwrap(), [("a".into(), text("a value"))]);
    assert_eq!(store.log(0, 9).unwrap(), [(1, text("an entry"))]);
    assert_fails(store.apply(Effect::Spend { pool: digest(2), items: 4..9 }), "spent before");
    assert_eq!(store.apply(Effect::Spend { pool: digest(3), items: 0..0 }), Err(Error::Retired));
}

fn effect() -> impl Strategy<Value = Effect> {
    let small = || (0..2u8).prop_map(digest);
    prop_oneof![
        (0..2u8, 0..3u64, 0..2u8).prop_map(|(k, epoch, s)| Effect::Keep(share(k, epoch, s))),
        (small(), small()).prop_map(|(key, run)| Effect::Begin { key, run }),
        (small(), small(), 0..3u64).prop_map(|(key, run, epoch)| Effect::Finish {
            key,
            run,
            epoch
        }),
        (small(), 0..12u32, 1..4u32)
            .prop_map(|(pool, a, n)| Effect::Spend { pool, items: a..a + n }),
        (small(), 0..12u32).prop_map(|(pool, a)| Effect::Spend { pool, items: a..a + 1 }),
        small().prop_map(|pool| Effect::Spend { pool, items: 0..0 }),
        small().prop_map(|pool| Effect::Retire { pool }),
        small().prop_map(|pool| Effect::Revive { pool }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_does_what_the_store_in_memory_does(effects in prop::collection::vec(effect(), 60)) {
        let ((site, store), model) = (Site::new(), MemoryStore::default());
        for effect in effects {
            prop_assert_eq!(store.apply(effect.clone()), model.apply(effect));
        }
        drop(store);
        let store = site.open().unwrap();
        let shares = [0, 1].map(|key| store.shares(digest(key)).unwrap()).concat();
        prop_assert_eq!(shares, model.shares());
    }
}

#[test]
fn of_racing_takers_one_wins_and_the_others_write_nothing() {
    let (_site, store) = Site::new();
    let store = Arc::new(store);
    let takers = (0..16).map(|_| {
        let store = store.clone();
        let take = move |item: &u32| {
            let effect = Some(Effect::Spend { pool: digest(1), items: *item..item + 1 });
            store.commit(Update { effect, log: Some(text("won")), ..Update::default() }).is_ok()
        };
        thread::spawn(move || (0..20).filter(take).count())
    });
    let wins: usize = Vec::from_iter(takers).into_iter().map(|it| it.join().unwrap()).sum();
    assert_eq!((wins, store.log(0, 999).unwrap().len()), (20, 20));
}

#[test]
fn nothing_is_in_the_clear_and_the_files_are_private() {
    let (site, store) = Site::new();
    fill(&store);
    store.backup(&site.path("backup")).unwrap();
    drop(store);
    for name in ["store/store.redb", "store/salts", "backup"] {
        let bytes = fs::read(site.path(name)).unwrap();
        for secret in ["the secret", "a label", "a value", "an entry"] {
            assert!(!bytes.windows(secret.len()).any(|window| window == secret.as_bytes()));
        }
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(site.path("store/salts"), fs::Permissions::from_mode(0o644)).unwrap();
        site.open().unwrap();
        for name in ["key", "backup", "store", "store/store.redb", "store/salts", "store/lock"] {
            assert_eq!(fs::metadata(site.path(name)).unwrap().permissions().mode() & 0o77, 0);
        }
    }
}

#[test]
fn an_erased_share_is_gone_from_old_pages_too() {
    let (site, store) = Site::new();
    store.apply(Effect::Keep(share(1, 0, 1))).unwrap();
    drop(store);
    let old_pages = fs::read(site.path("store/store.redb")).unwrap();
    let store = site.open().unwrap();
    store.apply(Effect::Keep(share(1, 1, 2))).unwrap();
    store.apply(Effect::Finish { key: digest(1), run: digest(0), epoch: 1 }).unwrap();
    drop(store);

    let new_pages = fs::read(site.path("store/store.redb")).unwrap();
    fs::write(site.path("store/store.redb"), old_pages).unwrap();
    assert_fails(site.open(), "a share does not decrypt");
    fs::write(site.path("store/store.redb"), new_pages).unwrap();
    assert_eq!(site.open().unwrap().shares(digest(1)).unwrap(), [share(1, 1, 2)]);
}

#[test]
fn a_share_does_not_open_under_another_key_or_epoch() {
    let table = redb::TableDefinition::<&[u8], &[u8]>::new("shares");
    for position in [0, 39, 40] {
        let (site, store) = Site::new();
        fill(&store);
        drop(store);
        let database = redb::Database::open(site.path("store/store.redb")).unwrap();
        let transaction = database.begin_write().unwrap();
        let mut rows = transaction.open_table(table).unwrap();
        let row = rows.pop_first().unwrap().map(|(k, v)| (k.value().to_vec(), v.value().to_vec()));
        let (mut name, value) = row.unwrap();
        name[position] ^= 1;
        rows.insert(&*name, &*value).unwrap();
        drop(rows);
        transaction.commit().unwrap();
        drop(database);
        assert_fails(site.open(), "a share does not decrypt");
    }
}

#[test]
fn damage_anywhere_is_reported_or_harmless() {
    let (site, store) = Site::new();
    fill(&store);
    drop(store);
    let mut refusals = 0;
    for name in ["store/store.redb", "store/salts"] {
        let whole = fs::read(site.path(name)).unwrap();
        let flip = |at: usize| {
            let mut bytes = whole.clone();
            bytes[at] ^= 0x55;
            bytes
        };
        let used = (0..whole.len()).filter(|&at| whole[at] != 0).step_by(31).map(flip);
        for damaged in used.chain([whole[..whole.len() / 2].to_vec(), Vec::new()]) {
            fs::write(site.path(name), damaged).unwrap();
            match site.open() {
                Ok(store) => assert_filled(&store),
                failed => (assert_fails(failed, "damaged"), refusals += 1).0,
            }
        }
        fs::write(site.path(name), whole).unwrap();
        assert_filled(&site.open().unwrap());
    }
    assert!(refusals > 10);
}

#[test]
fn a_wrong_lock_or_a_second_process_is_refused() {
    let (site, store) = Site::new();
    fill(&store);
    assert_fails(site.open(), "another process has");
    assert_fails(DiskStore::create(&site.path("store"), owner(), &site.key), "exists already");
    drop(store);
    let (path, other) = (site.path("store"), KeyFile::create(&site.path("other")).unwrap());
    assert_fails(DiskStore::open(&path, &other), "the key file is wrong");
    let passphrase = Passphrase::new("a passphrase").unwrap();
    assert_fails(DiskStore::open(&path, &passphrase), "locked by a key file, not by a passphrase");
    assert_fails(DiskStore::open(&site.path("absent"), &other), "there is none at");

    let digits = fs::read_to_string(site.path("key")).unwrap();
    fs::write(site.path("untidy"), format!("\u{feff} {}\r\n\r\n", digits.to_uppercase())).unwrap();
    assert_filled(&DiskStore::open(&path, &KeyFile::read(&site.path("untidy")).unwrap()).unwrap());
    fs::write(site.path("short"), &digits[2..]).unwrap();
    assert_fails(KeyFile::read(&site.path("short")), "64 hexadecimal digits");
}

#[test]
fn a_passphrase_opens_however_it_is_typed() {
    let (directory, phrase) = (TempDir::new().unwrap(), |text| Passphrase::new(text).unwrap());
    let path = directory.path().join("store");
    assert_fails(DiskStore::create(&path, owner(), &phrase("short")), "needs 8 characters");
    fill(&DiskStore::create(&path, owner(), &phrase("crème brûlée")).unwrap());
    assert_fails(DiskStore::open(&path, &phrase("creme brulee")), "the passphrase is wrong");
    assert_filled(&DiskStore::open(&path, &phrase("cre\u{300}me brûlée \r\n")).unwrap());
}

#[test]
fn a_kms_that_cannot_unwrap_makes_no_store() {
    struct Forgetful;
    impl Unlock for Forgetful {
        fn kind(&self) -> &'static str {
            "KMS"
        }
        fn wrap(&self, _: &Seed) -> tss_core::Result<Bytes> {
            Ok(Bytes::default())
        }
        fn unwrap(&self, _: &[u8]) -> tss_core::Result<Seed> {
            Ok([0; 32].into())
        }
    }
    let directory = TempDir::new().unwrap();
    assert_fails(DiskStore::create(&directory.path().join("s"), owner(), &Forgetful), "wrong key");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[test]
fn a_backup_restores_everything_and_replaces_nothing() {
    let (site, store) = Site::new();
    let (backup, copy) = (site.path("backup"), site.path("copy"));
    fill(&store);
    store.backup(&backup).unwrap();
    assert_fails(store.backup(&backup), "exists");
    assert_fails(DiskStore::restore(&backup, &site.path("store"), &site.key), "exists already");
    assert_fails(DiskStore::restore(&site.path("key"), &copy, &site.key), "as a backup");
    let other = KeyFile::create(&site.path("other")).unwrap();
    assert_fails(DiskStore::restore(&backup, &copy, &other), "the key file is wrong");
    assert_filled(&DiskStore::restore(&backup, &copy, &site.key).unwrap());
}

#[test]
fn the_stored_sample_opens() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testvectors/stored/store-v1");
    let (directory, passphrase) =
        (TempDir::new().unwrap(), Passphrase::new("test vector").unwrap());
    let [copy, restored] = ["copy", "restored"].map(|name| directory.path().join(name));
    fs::create_dir(&copy).unwrap();
    for name in ["store.redb", "salts"] {
        fs::copy(sample.join("store").join(name), copy.join(name)).unwrap();
    }
    assert_filled(&DiskStore::open(&copy, &passphrase).unwrap());
    assert_filled(&DiskStore::restore(&sample.join("backup"), &restored, &passphrase).unwrap());
}

#[test]
fn an_empty_passphrase_and_a_huge_key_file_are_refused() {
    assert_fails(Passphrase::new(" \n"), "is empty");
    let (site, _store) = Site::new();
    fs::write(site.path("huge"), "0".repeat(64) + &" ".repeat(4096)).unwrap();
    assert_fails(KeyFile::read(&site.path("huge")), "64 hexadecimal digits");
}
