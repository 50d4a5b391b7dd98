//! Runs the commands of docs/runbook.md, with a directory for each machine.

use std::{collections::BTreeMap, path::Path, process::Command};

use super::*;

/// Copies between the machines' directories.
const SCP: &str = r#"scp() { cp "$(there "$1")" "$(there "$2")"; }
there() { echo "$1" | sed 's|^\([a-z]*\):|../\1/|'; }"#;

fn shell(site: &Site, machine: &str, line: &str) -> Command {
    fs::create_dir_all(site.path(machine)).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_tss")).parent().unwrap();
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{SCP}\n{line}")).stdin(Stdio::null()).stdout(Stdio::null());
    command.current_dir(site.path(machine)).env("HOME", site.path(machine)).env_remove("TSS_DIR");
    command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    command.env("TSS_PASSPHRASE_FILE", site.path("passphrase"));
    command
}

#[test]
fn every_command_of_the_runbook_succeeds() {
    let (mut site, mut addresses, mut count) = (Site::empty(), BTreeMap::new(), 0);
    fs::write(site.path("passphrase"), "typed on a terminal\r\n").unwrap();
    for block in include_str!("../../../../docs/runbook.md").split("```console\n").skip(1) {
        // A command that waits for approvals ends with its block.
        let (mut waiting, mut request) = (Vec::new(), String::new());
        for line in block.split_once("```").unwrap().0.lines() {
            let (machine, line) = line.split_once("$ ").unwrap();
            let address = addresses.entry(machine).or_insert_with(free_address);
            let line = line.replace(&format!("{machine}.example.com:7000"), address);
            count += 1;
            match &*line {
                "^C" => site.stop(machine),
                "tss node" => {
                    site.launch(machine, &mut shell(&site, machine, "exec tss node"), " ready ")
                }
                _ => {
                    if line.contains(" ID") {
                        let mut has_it =
                            shell(&site, machine, &format!("tss pending | grep {request}"));
                        until(|| has_it.status().unwrap().success().then_some(()));
                    }
                    let log = site.path(&format!("{count}.log"));
                    let mut command =
                        shell(&site, machine, &line.replace(" ID", &format!(" {request}")));
                    let process =
                        Process(command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
                    waiting.push((line, log, process));
                    let (_, log, process) = waiting.last_mut().unwrap();
                    let asks = block.contains(" ID");
                    until(|| {
                        let said = fs::read_to_string(&log).unwrap();
                        let id = said.split_once(" waits for").filter(|_| asks);
                        request = id.map_or(request.clone(), |(before, _)| {
                            before[before.len() - 32..].into()
                        });
                        (id.is_some() || process.0.try_wait().unwrap().is_some()).then_some(())
                    });
                }
            }
        }
        for (line, log, mut process) in waiting {
            let status = until(|| process.0.try_wait().unwrap());
            assert!(status.success(), "{line}: {}", fs::read_to_string(log).unwrap());
        }
    }
    assert!(count > 70, "only {count} commands were found");
}
