//! Certificates and imported keys, judged by OpenSSL.

mod ca;
mod chains;
mod describe;
mod files;
mod import;
mod names;
mod openssl;
mod refusals;

use tss_core::{Committee, Parties, Result, pem};

fn committee() -> Committee {
    Committee::new(2, Parties::first(3).unwrap()).unwrap()
}

fn der(file: &str, label: &str) -> Vec<u8> {
    pem::contents(file.as_bytes(), label).unwrap().unwrap().to_vec()
}

/// The file as careless editors and mail programs leave it.
fn untidy(pem: &str) -> Vec<String> {
    let split_up = |line: &str| match line.split_at_checked(9) {
        Some((left, right)) if !line.starts_with('-') => format!("{left} \u{a0}{right}\n"),
        _ => format!("{line}\n"),
    };
    vec![
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\r"),
        pem.replace('\n', " "),
        pem.replace('\n', " \t\r\n\r\n   "),
        format!("\u{feff}{}", pem.trim_end()),
        format!("De Zoë, à Besançon :\n\n{pem}\nMerci\n"),
        pem.lines().map(split_up).collect(),
    ]
}

/// Requires an error that names `cause` and is safe to print, and returns it.
#[track_caller]
fn refused<T>(result: Result<T>, cause: &str) -> String {
    let error = result.err().unwrap_or_else(|| panic!("not refused: {cause}")).to_string();
    assert!(error.contains(cause), "{error:?} does not say {cause:?}");
    assert!(!error.contains(|c: char| c.is_control() || c == '\u{202e}'), "{error:?}");
    error
}
