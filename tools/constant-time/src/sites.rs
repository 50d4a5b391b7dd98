//! From valgrind's reports and the disassembly to functions of the workspace.

use std::{env, ffi::OsStr, fs, process::Command};

use anyhow::{Result, ensure};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// As in "branch in crates/tss-ot/src/tree.rs: open".
    pub name: String,
    pub line: usize,
}

/// Branches and addresses that depend on a secret. One inside a `vartime` function counts as its caller's.
pub fn branches(scheme: &str) -> Result<Vec<Site>> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--error-limit=no", "--num-callers=40", "--fullpath-after="]);
    valgrind.arg(env::current_exe()?).args([crate::INSIDE, scheme]).env("RAYON_NUM_THREADS", "1");
    let output = valgrind.output()?;
    let text = String::from_utf8_lossy(&output.stderr);
    let said = text.lines().filter(|line| !line.starts_with("=="));
    ensure!(output.status.success(), "{scheme} failed: {}", String::from_iter(said));

    let blame = |report: &str| {
        let frames = Vec::from_iter(report.lines().filter_map(|line| line.rsplit_once(" (")));
        let callers = frames.rsplit(|(name, _)| name.contains("vartime")).next()?;
        // A tail call leaves a frame under another name than its source has.
        (callers.iter().filter_map(|(_, place)| locate("branch", place.trim_end_matches(')'))))
            .find(|site| !site.name.contains("vartime"))
    };
    Ok(text.split("== \n").filter_map(blame).collect())
}

/// Valgrind does not see that a division's time depends on its operands, so this finds them all.
pub fn divisions() -> Result<Vec<Site>> {
    let program = env::current_exe()?;
    let code = run("objdump", [OsStr::new("-d"), "--no-show-raw-insn".as_ref(), program.as_ref()])?;
    let address = |line: &'_ str| {
        let (address, instruction) = line.split_once(":\t")?;
        let divides = instruction.trim_start_matches(['i', 's', 'u']).starts_with("div");
        let calls = ["divti3", "modti3"].iter().any(|routine| instruction.contains(routine));
        (divides || calls).then(|| address.trim().into())
    };
    let options = ["-aie".into(), program.into_os_string()];
    let places = run("addr2line", options.into_iter().chain(code.lines().filter_map(address)))?;
    let innermost = |inlined: &str| inlined.lines().find_map(|place| locate("division", place));
    Ok(places.split("\n0x").filter_map(innermost).collect())
}

fn run(program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
    let output = Command::new(program).args(arguments).output()?;
    ensure!(output.status.success(), "{program} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// The function around `place`, which is "file:line", if that is in the workspace.
fn locate(kind: &str, place: &str) -> Option<Site> {
    let root = format!("{}/", env::current_dir().ok()?.display());
    let (file, line) = place.strip_prefix(&root)?.rsplit_once(':')?;
    let (source, line) = (fs::read_to_string(file).ok()?, line.parse().ok().filter(|&it| it > 0)?);
    let function = source.lines().take(line).map(str::trim_start).filter_map(name).last()?;
    Some(Site { name: format!("{kind} in {file}: {function}"), line })
}

/// The function that `line` starts, if any.
fn name(line: &str) -> Option<&str> {
    match line.split_once("fn ") {
        _ if line.starts_with("#[derive") => Some("a derive"),
        Some((_, rest)) if !line.starts_with("//") => rest.split(['(', '<']).next(),
        _ => None,
    }
}
