//! Just enough BER to notice a certificate in disguise. OpenSSL accepts encodings that DER forbids,
//! so a message that does not parse strictly may still become a certificate once it is signed.

const INTEGER: u8 = 2;
const OID: u8 = 6;
const SEQUENCE: u8 = 0x30;
const VERSION: u8 = 0xa0;

/// Whether `message` opens a sequence with a version, or with a serial number and an algorithm.
pub(crate) fn resembles_certificate(message: &[u8]) -> bool {
    let check = || match header(enter(message, SEQUENCE)?)? {
        (VERSION, _, inside) => enter(inside, INTEGER).map(drop),
        (INTEGER, length, rest) => enter(enter(rest.get(length..)?, SEQUENCE)?, OID).map(drop),
        _ => None,
    };
    check().is_some()
}

/// What follows a header with this `tag`.
fn enter(bytes: &[u8], tag: u8) -> Option<&[u8]> {
    header(bytes).filter(|header| header.0 == tag).map(|header| header.2)
}

/// A tag in its short form, a length, and what follows. Both may be padded, and an indefinite
/// length counts as zero.
fn header(bytes: &[u8]) -> Option<(u8, usize, &[u8])> {
    let (&(mut tag), mut rest) = bytes.split_first()?;
    if tag & 0x1f == 0x1f {
        let last = rest.iter().position(|byte| byte & 0x80 == 0)?;
        tag = tag & 0xe0 | rest[last].min(0x1f);
        rest = &rest[last + 1..];
    }
    let (&first, rest) = rest.split_first()?;
    if first < 0x80 {
        return Some((tag, first.into(), rest));
    }
    let (digits, rest) = rest.split_at_checked((first & 0x7f).into())?;
    let length =
        digits.iter().fold(0, |high: usize, &low| high.saturating_mul(256) | usize::from(low));
    Some((tag, length, rest))
}
