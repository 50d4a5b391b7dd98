//! Mistakes of an operator, each of which is named.

use std::fs::File;

use super::*;

#[tokio::test]
async fn a_node_does_not_start_on_files_that_contradict_it() {
    let mut site = Site::new(&[HOLDER; 2]);
    let stranger = "[[allow]]\nkeys = ['*']\nrequesters = ['m9']";
    assert_fails(site.try_start(1, stranger).await, Kind::Usage, "no machine named m9");
    site.machines[1].role = "cook".into();
    assert_fails(site.try_start(1, "").await, Kind::Usage, "the roles are");
    site.machines[0].identity = Site::new(&[HOLDER]).machines[0].identity.clone();
    assert_fails(site.try_start(1, "").await, Kind::Usage, "does not list this machine");
}

#[test]
fn a_home_needs_one_store_and_a_roster_of_a_sane_size() {
    let site = Site::new(&[HOLDER]);
    let config = |n| site.home(n).config::<Failure>(&SCHEMES, || unreachable!("nothing unlocks"));
    assert_fails(site.home(9).open(&site.key), Kind::Usage, "has no store");
    assert_fails(config(9), Kind::Usage, "has no store");
    let again = site.home(1).create(id(1), name("again"), HOLDER, None, &site.key);
    assert_fails(again, Kind::Usage, "has a store already");
    File::create(site.home(1).0.join("roster.toml")).unwrap().set_len(17 << 20).unwrap();
    assert_fails(config(1), Kind::Usage, "over 16 MiB");
}

#[test]
fn a_name_has_a_length_and_one_form() {
    for text in [" ", &"a".repeat(1000)] {
        assert_fails(text.parse::<Name>(), Kind::Usage, "characters");
    }
    assert_fails("a  b".parse::<Name>(), Kind::Usage, "two spaces");
    assert_fails(Name::try_from(" a".to_owned()), Kind::Usage, "normal form");
    // Their marks join no letter in the normal form.
    for text in ["कुंजी", "กุญแจ", "q\u{301}"] {
        assert_eq!(Name::try_from(text.to_owned()).unwrap().as_str(), text);
    }
}

#[tokio::test]
async fn a_task_that_cannot_work_fails_before_anyone_is_asked() {
    let mut site = Site::new(&[HOLDER, HOLDER, "coordinator"]);
    site.machines[2].trust = Trust::Unattested;
    let [one, _two, _three] = site.start_all(OPEN).await;
    let failure = submit(&one, "k", keygen(2, &[1, 3])).await.unwrap_err();
    assert_eq!(failure.message, "m3 cannot hold a share");
    submit(&one, "k", keygen(2, &[1, 2])).await.unwrap();
    assert_fails(
        submit(&one, "k", keygen(2, &[1, 2])).await,
        Kind::Usage,
        "there is a key named k",
    );

    let job = Job::Keygen { scheme: "ml-dsa-44-tee".into(), shape: Shape::default() };
    submit(&one, "hashed", job).await.unwrap();
    let (directory, sparse) = (site.directory.path(), site.directory.path().join("sparse"));
    File::create(&sparse).unwrap().set_len(MAX_MESSAGE_BYTES + 1).unwrap();
    for (key, path, words) in [
        ("k", directory, "not a regular file"),
        ("k", &sparse, "FROST"),
        ("hashed", &sparse, "at most 1 TiB"),
    ] {
        let job = Job::Sign { context: Default::default(), body: Body::File(path.into()) };
        assert_fails(submit(&one, key, job).await, Kind::Usage, words);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_client_sends_nothing_that_the_node_could_not_read() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let site = Site::new(&[HOLDER; 2]);
    let node = site.start(1, OPEN).await;
    let _server = Server::start(&node, &site.home(1)).unwrap();
    let client = Client::connect(&site.home(1)).unwrap();
    for (body, words) in [
        (Body::File(OsStr::from_bytes(b"\xff").into()), "not UTF-8"),
        (Body::Bytes(tss_core::Bytes::zeroed((64 << 20) + 1)), "must be in a file"),
    ] {
        let job = Job::Sign { context: Default::default(), body };
        let report = client.submit(Task { key: name("k"), job, wait: WAIT }, &|_| {}).await;
        assert_fails(report, Kind::Usage, words);
    }
}
