//! The signing service, run as its operators run it.
#![cfg(unix)]

mod broker;
mod commands;
mod kills;
mod runbook;
mod site;
mod troubles;

use std::{fs, process::Stdio};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use site::{OPEN, Process, Site, expect, free_address, until};

const TRIO: [&str; 3] = ["a", "b", "c"];

impl Site {
    /// Also has the file `message`, and the 2-of-3 key `k`.
    fn with_key(has_broker: bool) -> Self {
        let site = Self::new(&TRIO, has_broker);
        fs::write(site.path("message"), "pay 5 coins").unwrap();
        site.expect("a", "keygen k --scheme frost-ed25519", 0);
        site
    }

    #[track_caller]
    fn json(&self, machine: &str, arguments: &str) -> Value {
        serde_json::from_str(&self.expect(machine, &format!("{arguments} --json"), 0)).unwrap()
    }

    fn spawn(&self, machine: &str, arguments: &str) -> Process {
        let mut command = self.command(machine, arguments);
        Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    fn pending(&self, machine: &str) -> Value {
        until(|| self.json(machine, "pending").get(0).cloned())
    }

    fn signal(&self, name: &str, signal: Signal) {
        kill(Pid::from_raw(self.running[name].0.id() as i32), signal).unwrap();
    }

    #[track_caller]
    fn stop(&mut self, machine: &str) {
        self.signal(machine, Signal::SIGINT);
        let status = self.running.remove(machine).unwrap().0.wait().unwrap();
        assert!(status.success() && self.log(machine).contains("stopped"), "{}", self.log(machine));
    }
}

#[track_caller]
fn assert_says(text: String, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text}");
}
