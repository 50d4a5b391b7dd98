//! A copy of the workspace in which any one check can be deleted at run time.

use std::{
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::Path,
    process::Command,
};

use anyhow::{Context, Result};

use crate::sites;

const PROBE: &str = include_str!("../probe.rs");
/// Names the files in the copy.
const LIST: &str = "copied.txt";

pub struct Check {
    /// It stays the same while other lines change, so that little is built again.
    pub id: String,
    pub file: String,
    pub line: usize,
    /// Its function and its text.
    pub name: String,
}

/// Copies the files that git knows or would add.
pub fn make(to: &Path) -> Result<Vec<Check>> {
    let listed = Command::new("git").args(["ls-files", "-co", "--exclude-standard"]).output()?;
    let files = str::from_utf8(&listed.stdout)?.lines().filter(|file| Path::new(file).exists());
    let (files, mut checks) = (Vec::from_iter(files), Vec::new());
    let earlier = fs::read_to_string(to.join(LIST)).unwrap_or_default();
    for gone in earlier.lines().filter(|file| !files.contains(file)) {
        fs::remove_file(to.join(gone))?;
    }
    for &file in &files {
        let mut contents = fs::read(file)?;
        if verifies(file) {
            let source = str::from_utf8(&contents)?;
            contents = instrument(file, source, &mut checks).context(file.to_owned())?.into();
        }
        let copy = to.join(file);
        if fs::read(&copy).ok().as_ref() != Some(&contents) {
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            fs::write(copy, contents)?;
        }
    }
    fs::write(to.join(LIST), files.join("\n"))?;
    Ok(checks)
}

fn verifies(file: &str) -> bool {
    let left_out = ["/tests", "/tss-cli/", "/tss-sim/", "/parsers.rs"];
    let is_source = file.starts_with("crates/") && file.contains("/src/") && file.ends_with(".rs");
    is_source && !left_out.iter().any(|part| file.contains(part))
}

fn instrument(file: &str, source: &str, checks: &mut Vec<Check>) -> Result<String> {
    // At one place, closings come first, and then the openings of the widest.
    let mut insertions = Vec::new();
    for site in sites::find(source)? {
        let text = Vec::from_iter(source[site.bytes.clone()].split_whitespace()).join(" ");
        let name = format!("{}: {text}", site.function);
        let twins = checks.iter().filter(|it| it.file == file && it.name == name).count();
        let id = BuildHasherDefault::<DefaultHasher>::new().hash_one((file, &name, twins));
        let opening = match site.passing {
            Some(passing) => format!("crate::probe::condition(\"{id:x}\", {passing}, "),
            None => format!("crate::probe::call(\"{id:x}\", "),
        };
        insertions.push((site.bytes.start, usize::MAX - site.bytes.end, opening));
        insertions.push((site.bytes.end, 0, ")".into()));
        checks.push(Check { id: format!("{id:x}"), file: file.into(), line: site.line, name });
    }
    insertions.sort();
    let mut copy = source.to_owned();
    insertions.iter().rev().for_each(|(place, _, text)| copy.insert_str(*place, text));
    Ok(if file.ends_with("/src/lib.rs") { copy + PROBE } else { copy })
}
