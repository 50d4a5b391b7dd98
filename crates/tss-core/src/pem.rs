//! PEM files as people keep them. Text around a block, white space and the line width do not
//! matter. No error quotes a block's body, which may be secret.

use pem_rfc7468::Base64Decoder;
use zeroize::Zeroizing;

use crate::{Error, Result};

/// Why an encrypted private key is refused, and what to do.
pub const ENCRYPTED: &str = "the key is encrypted: decrypt it first, as `openssl pkey` does";

/// The DER in the file's first block that is labelled `expected`, unless the file is not PEM.
pub fn contents(file: &[u8], expected: &str) -> Result<Option<Zeroizing<Vec<u8>>>> {
    Ok(blocks(file, &[expected])?.into_iter().next())
}

/// The DER in each block that has one of these `labels`. There are none if the file is not PEM,
/// and a file with only other blocks is an error.
pub fn blocks(file: &[u8], labels: &[&str]) -> Result<Vec<Zeroizing<Vec<u8>>>> {
    let (mut rest, mut found, mut others) = (file, Vec::new(), Vec::new());
    while let Some((_, block)) = split(rest, "-----BEGIN ") {
        let (label, tail) = read_label(block).ok_or(damaged("a BEGIN line is incomplete"))?;
        rest = tail;
        if !labels.contains(&label) {
            others.push(label);
            continue;
        }
        let (body, end) = split(tail, "-----END ").ok_or(damaged("the END line is missing"))?;
        let end = read_label(end).filter(|(closing, _)| *closing == label);
        (_, rest) = end.ok_or(damaged("the END line does not match the BEGIN line"))?;
        found.push(decode(body)?);
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let is_encrypted = |label: &&str| {
        label.strip_prefix("ENCRYPTED ").is_some_and(|plain| labels.contains(&plain))
    };
    match others.first().zip(labels.first()) {
        _ if others.iter().any(is_encrypted) => Err(Error::invalid(ENCRYPTED)),
        Some((label, expected)) => {
            Err(Error::invalid(format!("the PEM block is {label:?}, not {expected:?}")))
        }
        None if split(file, "-\0B\0E\0G\0I\0N\0").is_some() => {
            Err(Error::invalid("the PEM file is in UTF-16: save it as UTF-8"))
        }
        None if split(file, "-----END ").is_some() => Err(damaged("the BEGIN line is missing")),
        None => Ok(found),
    }
}

/// A label, and what follows its dashes. Errors quote it, so it must not run on into the body.
fn read_label(line: &[u8]) -> Option<(&str, &[u8])> {
    let (label, rest) = split(line, "-----")?;
    let label = str::from_utf8(label).ok()?.trim_matches(' ');
    let is_plain =
        label.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | ' ' | '.' | '-' | '#'));
    (is_plain && label.len() <= 40).then_some((label, rest))
}

fn decode(body: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    if split(body, "Proc-Type:").is_some() {
        return Err(Error::invalid(ENCRYPTED));
    }
    let stray = || damaged("it has a character that is not base64");
    let mut base64 = Zeroizing::new(String::with_capacity(body.len()));
    base64.extend(str::from_utf8(body).map_err(|_| stray())?.split_whitespace());
    if !base64.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c)) {
        return Err(stray());
    }
    let mut der = Zeroizing::new(Vec::new());
    Base64Decoder::new(base64.as_bytes())
        .and_then(|mut decoder| decoder.decode_to_end(&mut der).map(drop))
        .map_err(|_| damaged("its base64 has lost or gained characters"))?;
    Ok(der)
}

/// What comes before and after the first `mark`.
fn split<'a>(bytes: &'a [u8], mark: &str) -> Option<(&'a [u8], &'a [u8])> {
    let start = bytes.windows(mark.len()).position(|window| window == mark.as_bytes())?;
    Some((&bytes[..start], &bytes[start + mark.len()..]))
}

fn damaged(reason: &str) -> Error {
    Error::invalid(format!("damaged PEM: {reason}"))
}
