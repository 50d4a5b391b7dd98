//! Each trouble gives a clear error, and loses nothing.

use std::assert_matches;

use super::*;

/// Signs with machine `b`, so its share must be whole.
#[track_caller]
fn assert_b_signs(site: &mut Site) {
    site.restart("b", OPEN);
    site.running.remove("c");
    assert_eq!(site.json("b", "sign message --key k")["parties"], serde_json::json!(["a", "b"]));
}

#[test]
fn a_second_node_a_wrong_key_and_a_second_init_are_refused() {
    let mut site = Site::with_key(false);
    assert_says(site.expect("b", "node", 6), "another process");
    site.expect("b", "status", 0);
    assert_says(site.expect("b", "init --id 2 --name b", 2), "has a store already");
    site.stop("b");
    assert_says(site.expect("b", "node --key-file a.key", 6), "key file");
    assert_b_signs(&mut site);
}

#[test]
fn a_wrong_passphrase_is_refused() {
    let site = Site::empty();
    let with = |passphrase: &str, arguments: &str, code| {
        fs::write(site.path("passphrase"), passphrase).unwrap();
        let mut command = site.command("a", &format!("{arguments} --passphrase-file passphrase"));
        expect(command.env_remove("TSS_KEY_FILE"), code)
    };
    assert_says(with("short", "init --id 1 --name a", 2), "needs 8 characters");
    with("café au lait\n", "init --id 1 --name a", 0);
    assert_says(with("cafe au lait\n", "backup copy", 6), "passphrase is wrong");
    with("cafe\u{301} au lait \r\n\r\n", "backup copy", 0);
}

#[test]
fn a_damaged_store_is_refused_and_its_backup_signs() {
    let mut site = Site::with_key(false);
    site.expect("b", "backup copy", 0);
    assert_says(site.expect("b", "backup copy", 6), "exists");
    site.stop("b");
    let file = site.path("b/store/store.redb");
    let mut bytes = fs::read(&file).unwrap();
    bytes.iter_mut().skip(4096).step_by(101).for_each(|byte| *byte ^= 1);
    fs::write(file, bytes).unwrap();
    assert_says(site.expect("b", "node", 6), "damaged");
    assert_says(site.expect("b", "restore copy", 2), "has a store already");

    fs::rename(site.path("b/store"), site.path("broken")).unwrap();
    site.expect("b", "restore copy", 0);
    assert_b_signs(&mut site);
}

#[test]
fn a_full_disk_stops_changes_and_loses_no_key() {
    let mut site = Site::with_key(false);
    // No write past the first block of any file succeeds. The log goes through a pipe.
    let full = format!(
        "trap '' XFSZ; mkfifo log; cat log >&2 & ulimit -f $1; exec {} node 2> log",
        env!("CARGO_BIN_EXE_tss")
    );
    let blocks = site.path("b/store/store.redb").metadata().unwrap().len() / 512;
    site.launch("b", site.on("b", "sh").args(["-c", &full, "sh", &blocks.to_string()]), " ready ");

    let name = |n: usize| format!("k{n}");
    let keygen =
        |n| site.command("a", &format!("keygen {} --scheme dkls18-p256 --holders a,b", name(n)));
    let failed =
        (0..2000).map(|n| (n, keygen(n).output().unwrap())).find(|(_, it)| !it.status.success());
    let (count, output) = failed.expect("the disk never filled");
    assert_eq!(output.status.code(), Some(6));
    assert_says(String::from_utf8(output.stderr).unwrap(), "b: the store failed: the disk is full");
    site.command("a", "refresh k").output().unwrap();
    site.expect("a", "sign message --key k", 0);

    assert_b_signs(&mut site);
    for n in count.saturating_sub(3)..count {
        site.expect("a", &format!("sign message --key {}", name(n)), 0);
    }
}

#[test]
fn differing_rosters_are_named() {
    let mut site = Site::with_key(false);
    let (path, clean) =
        (site.path("b/roster.toml"), fs::read_to_string(site.path("a/roster.toml")).unwrap());
    fs::write(&path, clean.replace("name = \"c\"", "name = \"d\"")).unwrap();
    site.restart("b", OPEN);
    assert_says(site.expect("a", "refresh k", 2), "b: its roster");
    assert_says(site.expect("a", "status", 0), "differs from ours");

    site.stop("b");
    fs::write(&path, clean.replace("id = 2", "id = 7")).unwrap();
    assert_says(site.expect("b", "node", 2), "does not list this machine");
    fs::write(&path, [b"\xff\xfe", clean.as_bytes()].concat()).unwrap();
    assert_says(site.expect("b", "node", 2), "UTF-8");
    fs::write(&path, format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n"))).unwrap();
    assert_b_signs(&mut site);
}

#[test]
fn a_node_that_hangs_is_passed_over_and_one_that_stops_ends_its_waiting_commands() {
    let mut site = Site::with_key(false);
    site.signal("a", Signal::SIGSTOP);
    assert_eq!(site.json("c", "sign message --key k")["parties"], serde_json::json!(["b", "c"]));

    site.restart("b", "");
    let mut waiting = site.spawn("c", "sign message --key k");
    site.pending("b");
    site.stop("c");
    assert_matches!(waiting.0.wait().unwrap().code(), Some(4 | 7));
}
