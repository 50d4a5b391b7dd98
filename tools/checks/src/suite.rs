//! Building the tests, and running one in a process of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub struct Test {
    pub package: String,
    pub name: String,
    program: PathBuf,
    directory: PathBuf,
}

/// A run with every check in place.
pub struct Baseline {
    pub test: Test,
    pub time: Duration,
    /// The ids of the checks that refused something, one on each line.
    pub refusals: String,
}

/// The tests that `make test` runs, but for doctests.
pub fn build(workspace: &Path) -> Result<Vec<Test>> {
    let built = Command::new("cargo")
        .args(["test", "--locked", "--workspace", "--lib", "--tests", "--no-run"])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(workspace)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(built.status.success(), "the copy does not build");
    let mut tests = Vec::new();
    for message in serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>() {
        let message = message?;
        let is_test = message["profile"]["test"] == true;
        let Some(program) = message["executable"].as_str().filter(|_| is_test) else { continue };
        let manifest = message["manifest_path"].as_str().map(Path::new);
        let directory = manifest.and_then(Path::parent).context("a test has no manifest")?;
        let package = directory.file_name().unwrap_or_default().to_string_lossy();
        let ignored = list(program, &["--ignored"])?;
        for name in list(program, &[])?.into_iter().filter(|name| !ignored.contains(name)) {
            let (package, program) = (package.to_string(), program.into());
            tests.push(Test { package, name, program, directory: directory.into() });
        }
    }
    Ok(tests)
}

fn list(program: &str, options: &[&str]) -> Result<Vec<String>> {
    let listed = Command::new(program).arg("--list").args(options).output()?.stdout;
    let names = str::from_utf8(&listed)?.lines().filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(String::from).collect())
}

impl Test {
    pub fn observe(self, log: &Path) -> Result<Baseline> {
        fs::write(log, "")?;
        let start = Instant::now();
        let output = self.command(Duration::from_secs(900)).env("FAILED_CHECKS", log).output()?;
        let said = String::from_utf8_lossy(&output.stdout);
        ensure!(output.status.success(), "a test of {} fails as it is:\n{said}", self.package);
        Ok(Baseline { test: self, time: start.elapsed(), refusals: fs::read_to_string(log)? })
    }

    fn command(&self, limit: Duration) -> Command {
        let mut command = Command::new("timeout");
        command.arg(limit.as_secs().to_string()).arg(&self.program).args(["--exact", &self.name]);
        command.current_dir(&self.directory).env("CARGO_MANIFEST_DIR", &self.directory);
        command
    }
}

impl Baseline {
    /// Whether the test fails or hangs once the check `id` is deleted.
    pub fn notices(&self, id: &str) -> bool {
        let mut command = self.test.command(3 * self.time + Duration::from_secs(20));
        !command.env("DELETED_CHECK", id).output().expect("it ran before").status.success()
    }
}
