//! The security page names only tests that exist.

use std::{fs, path::Path};

fn sources(directory: &Path) -> String {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.extension() {
        _ if path.is_dir() => sources(&path),
        Some(extension) if extension == "rs" => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    entries.map(read).collect()
}

#[test]
fn each_known_fault_s_tests_exist() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let page = fs::read_to_string(crates.join("../docs/security.md")).unwrap();
    let (_, section) = page.split_once("## Known faults and their tests").unwrap();
    let cited = section.split('`').filter(|it| it.starts_with("tss-"));
    let cited: Vec<_> = cited.filter_map(|it| it.split_once("::")).collect();
    assert!(cited.len() > 21);
    for (name, test) in cited {
        let sources = sources(&crates.join(name));
        let is_defined =
            ["fn", "struct"].iter().any(|kind| sources.contains(&format!("{kind} {test}")));
        assert!(is_defined, "{name} has no {test}");
    }
}
