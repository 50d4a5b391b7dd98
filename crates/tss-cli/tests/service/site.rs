//! Machines as processes on loopback. The benchmark uses this too.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    thread::sleep,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tss::node::Home;

pub(crate) const OPEN: &str = "[[allow]]\nkeys = ['*']\nrequesters = ['*']
actions = ['sign', 'keygen', 'import', 'refresh', 'reshare']\n";

/// Below the ports that the system hands out, so that a stopped process gets its own back.
pub(crate) fn free_address() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let next =
        || 10_000 + (std::process::id() * 257 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000;
    let mut addresses = std::iter::repeat_with(|| format!("127.0.0.1:{}", next()));
    addresses.find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

#[track_caller]
pub(crate) fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "it never happened");
        sleep(Duration::from_millis(5));
    }
}

/// Killed when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub(crate) struct Site {
    pub(crate) running: BTreeMap<String, Process>,
    pub(crate) directory: TempDir,
    broker: String,
}

impl Site {
    pub(crate) fn empty() -> Self {
        Self {
            running: BTreeMap::new(),
            directory: TempDir::new().unwrap(),
            broker: free_address(),
        }
    }

    /// Starts each machine under an open policy. One that is not named for a role is a holder.
    pub(crate) fn new(names: &[&str], has_broker: bool) -> Self {
        let (mut site, mut roster) = (Self::empty(), String::new());
        for (id, &name) in (1..).zip(names) {
            let mut init = format!("init --id {id} --name {name}");
            if !has_broker {
                init += &format!(" --address {}", free_address());
            }
            if ["coordinator", "garbler", "evaluator", "requester"].contains(&name) {
                init += &format!(" --role {name}");
            }
            site.expect(name, &init, 0);
            roster += &fs::read_to_string(site.home(name).0.join("machine.toml")).unwrap();
            roster += if name == "coordinator" { "unattested = true\n" } else { "" };
        }
        if has_broker {
            roster += &format!("[broker]\nurl = 'nats://{}'\n", site.broker);
            site.start_broker();
        }
        for name in names {
            fs::write(site.home(name).0.join("roster.toml"), &roster).unwrap();
            site.restart(name, OPEN);
        }
        names.iter().for_each(|name| site.await_links(name));
        site
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn home(&self, machine: &str) -> Home {
        Home(self.path(machine))
    }

    /// Any program, with the environment of `machine`.
    pub(crate) fn on(&self, machine: &str, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).env("TSS_DIR", machine).stdin(Stdio::null());
        command.env("TSS_KEY_FILE", format!("{machine}.key"));
        command
    }

    pub(crate) fn command(&self, machine: &str, arguments: &str) -> Command {
        let mut command = self.on(machine, env!("CARGO_BIN_EXE_tss"));
        command.args(arguments.split(' '));
        command
    }

    /// Standard output, or after a failure all that it printed.
    #[track_caller]
    pub(crate) fn expect(&self, machine: &str, arguments: &str, code: i32) -> String {
        expect(&mut self.command(machine, arguments), code)
    }

    /// Runs `command` in the background as `name`, until its log says `ready`.
    pub(crate) fn launch(&mut self, name: &str, command: &mut Command, ready: &str) {
        self.running.remove(name);
        let log = File::create(self.path(&format!("{name}.log"))).unwrap();
        let mut process = Process(command.stderr(log).spawn().expect("run `make test-setup`"));
        until(|| {
            assert!(process.0.try_wait().unwrap().is_none(), "{name}: {}", self.log(name));
            self.log(name).contains(ready).then_some(())
        });
        self.running.insert(name.into(), process);
    }

    pub(crate) fn log(&self, name: &str) -> String {
        fs::read_to_string(self.path(&format!("{name}.log"))).unwrap()
    }

    /// Kills the node if it runs.
    pub(crate) fn restart(&mut self, machine: &str, policy: &str) {
        fs::write(self.home(machine).0.join("policy.toml"), policy).unwrap();
        self.launch(machine, &mut self.command(machine, "node"), " ready ");
    }

    pub(crate) fn start_broker(&mut self) {
        // Debian puts it where only root's PATH reaches.
        let debian = Some("/usr/sbin/nats-server").filter(|path| fs::exists(path).unwrap());
        let (host, port) = self.broker.split_once(':').unwrap();
        let mut command = self.on("broker", debian.unwrap_or("nats-server"));
        command.args(["-a", host, "-p", port, "-js", "-sd", "broker"]);
        self.launch("broker", &mut command, "Server is ready");
    }

    pub(crate) fn await_links(&self, machine: &str) {
        until(|| (!self.expect(machine, "status", 0).contains("down")).then_some(()));
    }
}

#[track_caller]
pub(crate) fn expect(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{command:?}: {out}{error}");
    if code == 0 { out } else { out + &error }
}
