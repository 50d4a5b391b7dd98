//! PEM files as people keep them.

use pem_rfc7468 as pem;
use zeroize::Zeroizing;

use crate::{Error, Result};

/// The DER in the file's first PEM block, if it has one. Text around it, blank lines, indentation
/// and the line width do not matter. Its label must be `expected`.
pub fn contents(file: &[u8], expected: &str) -> Result<Option<Zeroizing<Vec<u8>>>> {
    const BEGIN: &[u8] = b"-----BEGIN ";

    let Some(start) = file.windows(BEGIN.len()).position(|window| window == BEGIN) else {
        return Ok(None);
    };
    let lines = file[start..].split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let mut block = Zeroizing::new(Vec::with_capacity(file.len() + 2));
    // The body goes on one line, which the decoder takes for its width.
    for (index, line) in lines.enumerate() {
        let is_last = line.starts_with(b"-----END ");
        block.extend(
            (index == 1).then_some(b'\n').iter().chain(is_last.then_some(&b'\n')).chain(line),
        );
        if is_last {
            break;
        }
    }
    let damaged = |error: pem::Error| Error::invalid(format!("damaged PEM: {error}"));
    let mut decoder = pem::Decoder::new_detect_wrap(&block).map_err(damaged)?;
    let label = decoder.type_label();
    if label != expected {
        return Err(Error::invalid(format!("the PEM block is {label:?}, not {expected:?}")));
    }
    let mut der = Zeroizing::new(Vec::new());
    decoder.decode_to_end(&mut der).map_err(damaged)?;
    Ok(Some(der))
}
