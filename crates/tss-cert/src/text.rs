//! Text that someone else chose.

use der::{Any, Tag, Tagged, asn1::BmpString};
use tss_core::text::is_visible;

/// The text in any of the string types that names use.
pub(crate) fn decode(value: &Any) -> Option<String> {
    let bytes = value.value();
    match value.tag() {
        Tag::Utf8String => String::from_utf8(bytes.to_vec()).ok(),
        Tag::PrintableString | Tag::Ia5String | Tag::VisibleString | Tag::NumericString => {
            String::from_utf8(bytes.to_vec()).ok().filter(|text| text.is_ascii())
        }
        // In practice it is Latin-1.
        Tag::TeletexString => Some(bytes.iter().copied().map(char::from).collect()),
        Tag::BmpString => Some(BmpString::from_ucs2(bytes).ok()?.chars().collect()),
        _ => None,
    }
}

/// Whether `c` commands a terminal, breaks a line, or changes the direction of text.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line with nothing unseen. A backslash goes before each `special` character.
pub(crate) fn escape(text: &str, special: &str) -> String {
    let (mut shown, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        // A run of spaces could push text to the next row, to pose as a line of its own.
        let is_padding =
            c == ' ' && (shown.is_empty() || shown.ends_with(' ') || chars.peek().is_none());
        if c == '\\' || special.contains(c) || is_padding {
            shown.extend(['\\', c]);
        } else if is_visible(c) {
            shown.push(c);
        } else {
            shown.extend(c.escape_unicode());
        }
    }
    shown
}

/// Whether a word has both Latin letters and Greek or Cyrillic ones, many of which look the same.
pub(crate) fn mixes_alphabets(text: &str) -> bool {
    text.split([' ', '=', ',']).any(|word| {
        word.contains(|c: char| c.is_ascii_alphabetic())
            && word.contains(|c| ('\u{370}'..='\u{52f}').contains(&c))
    })
}
