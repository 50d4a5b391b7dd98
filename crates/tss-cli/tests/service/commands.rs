//! The commands, when all goes well.

use std::{
    io::{Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
};

use super::*;

/// Makes a key, and signs with it before and after each change that its scheme has.
fn live_through(site: &Site, scheme: &str) {
    let is_pair = tss::find_scheme(scheme).unwrap().default_shape() == (2, 2);
    let holders = if is_pair { "a,b" } else { "a,b,c" };
    site.expect("a", &format!("keygen {scheme} --scheme {scheme} --holders {holders}"), 0);
    site.expect("requester", &format!("public-key {scheme} --out {scheme}.public"), 0);
    let mut changes = vec!["status".into(), format!("refresh {scheme}")];
    changes.extend((!is_pair).then(|| format!("reshare {scheme} --holders b,c,d")));
    for change in changes {
        site.expect("b", &change, 0);
        site.expect("requester", &format!("sign message --key {scheme}"), 0);
        let verify = format!("verify message --scheme {scheme} --key {scheme}.public");
        site.expect("a", &format!("{verify} --signature message.sig"), 0);
    }
}

fn everyone() -> Site {
    let site =
        Site::new(&["a", "b", "c", "d", "coordinator", "garbler", "evaluator", "requester"], false);
    fs::write(site.path("message"), vec![b'x'; 100_000]).unwrap();
    site
}

#[test]
fn the_quick_schemes_sign_refresh_and_reshare_for_a_requester() {
    let site = everyone();
    for scheme in
        ["ml-dsa-44-tee", "frost-taproot", "dkls23-p256", "pettit-secp256k1", "dkls18-p256"]
    {
        live_through(&site, scheme);
    }
}

#[test]
#[ignore = "each signature takes seconds"]
fn the_slow_schemes_sign_refresh_and_reshare_for_a_requester() {
    let site = everyone();
    for scheme in ["ml-dsa-44-mpc", "ml-dsa-44-2pc", "tecla-p256", "lindell17-p256"] {
        live_through(&site, scheme);
    }
}

#[test]
fn two_approvals_are_enough_in_pettit_s_scheme_while_a_third_holder_is_up() {
    let mut site = Site::with_key(false);
    site.expect("a", "keygen p --scheme pettit-p256", 0);
    site.restart("b", "");
    assert_eq!(site.json("a", "sign message --key p")["parties"], serde_json::json!(["a", "c"]));
    site.stop("b");
    assert_says(site.expect("a", "sign message --key p --wait 0s", 4), "more holders must be up");
}

#[test]
fn an_imported_key_keeps_its_public_key_and_openssl_accepts_its_certificates() {
    let site = Site::new(&TRIO, false);
    let openssl = |arguments: &str| expect(site.on("a", "openssl").args(arguments.split(' ')), 0);
    openssl("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out whole.pem");
    let untidy = fs::read_to_string(site.path("whole.pem")).unwrap().replace('\n', " \r\n\r\n");
    fs::write(site.path("untidy.pem"), untidy).unwrap();
    site.expect("a", "import Zoë untidy.pem --scheme DKLS23-p256", 0);
    assert_eq!(site.expect("c", "public-key ZOE\u{308}", 0), openssl("pkey -in whole.pem -pubout"));
    assert_says(site.expect("a", "import other whole.pem --scheme dkls23-p384", 2), "P-384");

    site.expect("b", "cert ca --key zoë --subject Zoë --out ca.pem", 0);
    assert_says(
        site.expect("b", "cert ca --key zoë --subject Zoë --out ca.pem", 2),
        "exists already",
    );
    openssl("req -new -newkey ed25519 -nodes -keyout leaf.key -subj /CN=leaf -out leaf.csr");
    site.expect("c", "cert sign leaf.csr --key zoë --ca ca.pem --profile client --out leaf.pem", 0);
    openssl("verify -CAfile ca.pem -purpose sslclient leaf.pem");
}

#[test]
fn an_approver_sees_a_certificate_s_fields_and_a_denial_has_its_exit_code() {
    let mut site = Site::with_key(false);
    site.restart("b", "");
    site.restart("c", "");
    let mut asking = site.spawn("a", "cert ca --key k --subject CN=Root,O=Example");
    let id = site.pending("b")["id"].as_str().unwrap().to_owned();
    assert_says(site.expect("b", "pending", 0), "CN=Root, O=Example");
    assert_says(site.expect("b", &format!("approve {}", &id[..8]), 2), "all 32 digits");
    assert_says(site.expect("b", "approve", 2), "no terminal");
    site.pending("c");
    for machine in ["b", "c"] {
        site.expect(machine, &format!("deny {id}"), 0);
    }
    assert_eq!(asking.0.wait().unwrap().code(), Some(3));
    let late = site.expect("a", "sign message --key k --wait 0s --json", 4);
    assert_says(late, r#"{"error":"unavailable","message":"timed out waiting for b (its operator"#);
}

#[test]
fn sign_takes_pipes_and_never_replaces_its_input() {
    let site = Site::with_key(false);
    site.expect("a", "public-key k --raw --out public", 0);
    fs::write(site.path("long"), vec![7; 3 << 20]).unwrap();
    for file in ["message", "long"] {
        let tss = env!("CARGO_BIN_EXE_tss");
        let line =
            format!("cat {file} | {tss} sign - --key k --out /dev/stdout | head -c 64 > sig");
        expect(site.on("a", "sh").args(["-c", &line]), 0);
        site.expect(
            "a",
            &format!("verify {file} --scheme frost-ed25519 --key public --signature sig"),
            0,
        );
    }
    assert_says(site.expect("a", "sign message --key k --out ./message", 2), "would replace");
    assert_says(site.expect("a", "sign message --key k --out no/such", 2), "cannot write");
    assert_says(site.expect("a", "sign message --key kk", 2), "no key named kk");
    assert_says(site.expect("a", "sign message --key k --context 01", 2), "no context");
    assert_says(site.expect("nobody", "sign message --key k", 7), "no node is running");
    assert_says(site.expect("a", "completions bash", 0), "--passphrase-file");
}

#[test]
fn the_audit_record_the_log_and_the_metrics_tell_of_a_signature() {
    let (mut site, address) = (Site::with_key(false), free_address());
    let node = format!("node --json --metrics {}", address.split_once(':').unwrap().1);
    site.launch("b", &mut site.command("b", &node), "ready");
    site.await_links("a");
    site.expect("a", "sign message --key k", 0);

    let audit = site.expect("b", "audit --json --from 3", 0);
    let entries: Vec<Value> =
        audit.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let sha256 = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, b"pay 5 coins");
    assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["event"])), ["joined", "finished"]);
    assert_eq!(
        (&entries[0]["requester"], &entries[0]["sha256"]),
        (&"a".into(), &hex::encode(sha256).into())
    );

    let log: Vec<Value> =
        site.log("b").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(log.iter().any(|line| line["message"] == "finished" && line["requester"] == "a"));
    let (mut stream, mut metrics) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut metrics).unwrap();
    assert_says(
        metrics,
        r#"tss_sessions_total{action="sign",scheme="frost-ed25519",outcome="finished"} 1"#,
    );
}

#[test]
fn a_kms_command_guards_the_store_in_a_directory_with_a_long_name() {
    let (mut site, machine) = (Site::empty(), "long".repeat(40));
    fs::write(
        site.path("kms"),
        "#!/bin/sh\n[ -e allowed ] && exec tr '\\0-\\377' '\\200-\\377\\0-\\177'",
    )
    .unwrap();
    fs::set_permissions(site.path("kms"), fs::Permissions::from_mode(0o700)).unwrap();
    let with_kms = |site: &Site, arguments: &str| {
        let mut command = site.command(&machine, &format!("{arguments} --kms-command ./kms"));
        command.env_remove("TSS_KEY_FILE").env("LC_ALL", "C");
        command
    };
    assert_says(expect(&mut with_kms(&site, "init --id 1 --name a"), 6), "cannot wrap");
    fs::write(site.path("allowed"), "").unwrap();
    let entry = expect(&mut with_kms(&site, "init --id 1 --name a"), 0);
    fs::write(site.home(&machine).0.join("roster.toml"), entry).unwrap();
    site.launch(&machine, &mut with_kms(&site, "node"), " ready ");
    assert_eq!(site.json(&machine, "status")["name"], "a");
    for private in ["", "store", "store/store.redb", "store/socket"] {
        let mode = site.home(&machine).0.join(private).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{private}");
    }
}
