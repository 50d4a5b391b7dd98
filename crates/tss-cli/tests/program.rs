//! The program, run as a user runs it.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A directory with the file `message` in it.
fn directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("message"), "pay 5 coins").unwrap();
    directory
}

fn command(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tss"));
    command.current_dir(directory).args(arguments.split(' '));
    command
}

#[track_caller]
fn expect(directory: &TempDir, arguments: &str, code: i32) -> String {
    let Output { status, stdout, stderr } = command(directory.path(), arguments).output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(code), "{arguments}: {text}");
    text
}

#[test]
fn the_demo_signs_with_six_processes_by_default() {
    let directory = directory();
    let shown = expect(&directory, "demo message", 0);
    for line in [
        "ml-dsa-65-tee, 3 of 5",
        "Starting 6 processes",
        "an ordinary process",
        "aws-lc-rs, an unmodified",
    ] {
        assert!(shown.contains(line), "{line:?} is not in {shown}");
    }
    let size = |name| fs::metadata(directory.path().join("demo-out").join(name)).unwrap().len();
    assert_eq!((size("public.bin"), size("signature.bin")), (1952, 3309));
}

#[test]
fn verify_takes_the_demo_s_files_for_every_scheme() {
    let directory = directory();
    fs::write(directory.path().join("other"), "pay 6 coins").unwrap();
    // One directory serves all, so a key file that is left from another scheme would show.
    for scheme in tss::SCHEMES {
        let (name, has_context) = (scheme.name(), scheme.check_context(&[1]).is_ok());
        let parties = if name.starts_with("pettit") { 3 } else { 2 };
        let [given, upper, prefixed] =
            ["0a0B", "0A0b", "0x0a0b"].map(|hex| if has_context { hex } else { "" });
        expect(
            &directory,
            &format!(
                "demo message --scheme {name} --threshold 2 --parties {parties} --context={given} --out a/b"
            ),
            0,
        );
        let verify = |file, key, signature, context, code| {
            let files = format!("--key a/b/{key} --signature {signature} --context={context}");
            expect(
                &directory,
                &format!("verify {file} --scheme {} {files}", name.to_uppercase()),
                code,
            )
        };
        let has_pem = !["frost-ristretto255", "frost-taproot"].contains(&name);
        assert_eq!(directory.path().join("a/b/public.pem").exists(), has_pem, "{name}");
        let key = if has_pem { "public.pem" } else { "public.bin" };
        assert_eq!(verify("message", "public.bin", "a/b/signature.bin", upper, 0), "valid\n");
        verify("message", key, "a/b/signature.bin", prefixed, 0);
        verify("other", key, "a/b/signature.bin", given, 1);
        verify("message", key, "a/b/signature.bin", "ff", if has_context { 1 } else { 2 });
        verify("message", key, "other", given, 1);
    }
}

/// The demo has aws-lc-rs verify. The test above signs at 2 of 2, at every level.
#[test]
fn holders_sign_ml_dsa_by_themselves_over_tls() {
    for (threshold, parties) in [(2, 3), (3, 5)] {
        let shape = format!("--threshold {threshold} --parties {parties}");
        let output =
            expect(&directory(), &format!("demo message --scheme ml-dsa-44-mpc {shape}"), 0);
        assert!(output.contains("aws-lc-rs") && !output.contains("coordinator"), "{output}");
    }
}

#[test]
fn two_of_three_approve_ml_dsa_over_tls() {
    approve_over_tls(2, 3);
}

#[test]
#[ignore = "47 processes"]
fn slow_thirty_two_of_forty_five_approve_ml_dsa_over_tls() {
    approve_over_tls(32, 45);
}

fn approve_over_tls(threshold: usize, parties: usize) {
    let shape = format!("--threshold {threshold} --parties {parties}");
    let output = expect(&directory(), &format!("demo message --scheme ml-dsa-44-2pc {shape}"), 0);
    assert!(output.contains("aws-lc-rs") && output.contains("garbler"), "{output}");
}

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    let directory = directory();
    expect(&directory, "demo message --scheme ml-dsa-44-tee --parties 2 --out .", 0);
    fs::File::create(directory.path().join("large")).unwrap().set_len((1 << 30) + 1).unwrap();
    let verify = |file, scheme, key, signature| {
        format!("verify {file} --scheme ml-dsa-{scheme}-tee --key {key} --signature {signature}")
    };
    for (arguments, cause) in [
        ("demo absent".into(), r#"cannot read "absent": No such file"#),
        ("demo \x1b[2J\n".into(), r#"cannot read "\u{1b}[2J\n""#),
        ("demo .".into(), "not a regular file"),
        (
            "demo message --threshold 6".into(),
            "the threshold (6) is more than the number of parties (5)",
        ),
        (
            "demo message --scheme pettit-p256 --parties 4".into(),
            "a threshold of 3 takes 5 parties, not 4",
        ),
        ("demo message --threshold 1".into(), "at least 2"),
        ("demo message --parties 257".into(), "ML-DSA allows 256 parties"),
        (
            "demo message --scheme rsa".into(),
            r#"there is no scheme "rsa"; choose from ml-dsa-44-tee"#,
        ),
        ("demo message --context xy".into(), "not hexadecimal"),
        (format!("demo message --context {}", "00".repeat(256)), "the context has 256 bytes"),
        ("demo message --scheme frost-p256 --context 00".into(), "FROST has no context string"),
        ("demo message --scheme tecla-p256 --parties 3".into(), "TECLA is for two parties, not 3"),
        ("demo message --scheme tecla-p256 --context 00".into(), "ECDSA has no context string"),
        ("demo large --scheme frost-p256 --parties 2".into(), "takes at most 1 GiB"),
        (
            "verify message --scheme frost-ed25519 --key public.pem --signature signature.bin"
                .into(),
            "not a public key on Ed25519: the file names another algorithm",
        ),
        ("demo message --out message".into(), "cannot create the directory"),
        ("demo public.bin --out .".into(), "would overwrite"),
        (
            "bench --scheme ml-dsa-44-tee --threshold 3 --parties 2".into(),
            "more than the number of parties",
        ),
        (verify("absent", 44, "public.pem", "signature.bin"), r#"cannot read "absent""#),
        (verify("message", 44, "absent", "signature.bin"), "cannot read the public key"),
        (verify("message", 44, "public.pem", "absent"), "cannot read the signature"),
        (verify("message", 44, "signature.bin", "public.pem"), "not a public key"),
        (
            verify("message", 65, "public.pem", "signature.bin"),
            "this is an ML-DSA-44 key, not ML-DSA-65",
        ),
    ] {
        let said = expect(&directory, &arguments, 2);
        assert!(
            said.starts_with("error: ") && said.contains(cause) && said.lines().count() == 1,
            "{arguments}: {said}"
        );
    }
}

#[test]
fn bench_reports_every_phase_and_role() {
    let directory = directory();
    let json: Value = serde_json::from_str(&expect(
        &directory,
        "bench --scheme ml-dsa-44-tee --parties 3 --threshold 2 --json",
        0,
    ))
    .unwrap();
    let phases = json["phases"].as_array().unwrap();
    let names: Vec<_> = phases.iter().map(|phase| &phase["name"]).collect();
    assert_eq!(names, ["keygen", "presign", "sign", "refresh", "reshare"]);
    for phase in phases {
        let (signer, coordinator) = (&phase["roles"][0], &phase["roles"][1]);
        assert_eq!(signer["parties"], if phase["name"] == "sign" { 2 } else { 3 });
        assert_eq!(coordinator["name"], "coordinator");
        let figures =
            [&phase["rounds"], &signer["cpu_us"], &signer["bytes"], &coordinator["cpu_us"]];
        assert!(figures.iter().all(|figure| figure.as_f64().unwrap() > 0.0), "{phase}");
    }
}

#[test]
fn a_two_party_scheme_needs_no_shape_and_shows_each_role() {
    let directory = directory();
    let shown = expect(&directory, "demo message --scheme tecla-p256", 0);
    assert!(shown.contains("2 of 2") && shown.contains("an unmodified ECDSA verifier"), "{shown}");
    let shown = expect(&directory, "bench --scheme tecla-p224", 0);
    assert_eq!(shown.matches("first party").count(), 4, "{shown}");
}

#[cfg(target_os = "linux")]
mod processes {
    use std::{
        io::{BufRead, BufReader},
        process::{Child, Stdio},
        thread::sleep,
        time::Duration,
    };

    use nix::{
        sys::{
            resource::{UsageWho, getrusage},
            signal::{Signal, kill},
        },
        unistd::Pid,
    };

    use super::*;

    fn sparse_file(directory: &TempDir, len: u64) {
        fs::File::create(directory.path().join("large")).unwrap().set_len(len).unwrap();
    }

    /// A demo that has started to read a file that will take minutes, and its parties.
    fn busy_demo(directory: &TempDir) -> (Child, Vec<Pid>) {
        sparse_file(directory, 100 << 30);
        let mut demo = command(directory.path(), "demo large")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(demo.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let pid = |line: String| line.split_once("pid ")?.1.split(' ').next()?.parse().ok();
        let parties: Vec<_> = lines
            .take_while(|line| !line.starts_with("Reading"))
            .filter_map(pid)
            .map(Pid::from_raw)
            .collect();
        assert_eq!(parties.len(), 6);
        (demo, parties)
    }

    fn is_running(pid: &Pid) -> bool {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    }

    #[test]
    fn no_process_outlives_the_demo() {
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            let directory = directory();
            let (demo, parties) = busy_demo(&directory);
            kill(Pid::from_raw(demo.id() as i32), signal).unwrap();
            let Output { status, stderr, .. } = demo.wait_with_output().unwrap();
            assert_eq!(
                (status.code(), &stderr[..]),
                ((signal == Signal::SIGINT).then_some(130), &[][..])
            );
            let have_gone = |_| {
                sleep(Duration::from_millis(10));
                !parties.iter().any(is_running)
            };
            assert!((0..1000).any(have_gone), "{signal}");
        }
    }

    #[test]
    fn a_dead_party_gets_one_line_and_the_rest_are_stopped() {
        let directory = directory();
        let (demo, parties) = busy_demo(&directory);
        kill(parties[1], Signal::SIGKILL).unwrap();
        let Output { status, stderr, .. } = demo.wait_with_output().unwrap();
        assert_eq!(
            String::from_utf8(stderr).unwrap(),
            "error: signer 2 died (signal: 9 (SIGKILL))\n"
        );
        assert_eq!(status.code(), Some(2));
        assert!(!parties.iter().any(is_running));
    }

    #[test]
    fn a_large_file_is_never_in_memory() {
        let directory = directory();
        sparse_file(&directory, 200 << 20);
        expect(&directory, "demo large --parties 2", 0);
        let largest_kb = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss();
        assert!((1..100_000).contains(&largest_kb), "{largest_kb} kB");
    }
}
