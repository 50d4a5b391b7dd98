//! Names that people type, and text that others chose.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tss_core::text::is_visible;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{Failure, Kind, Result, failure::require};

/// The name of a machine or a key: up to 64 letters, digits, single spaces and `- _ . / @ : '`.
///
/// Neither letter case nor how its accents are composed makes it another name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    const MAX_CHARS: usize = 64;

    /// The name as it was first written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What is the same for all spellings.
    pub(crate) fn folded(&self) -> String {
        fold(&self.0)
    }
}

impl FromStr for Name {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let name = compose(text.trim().chars().take(8 * Self::MAX_CHARS).collect());
        let has_length = (1..=Self::MAX_CHARS).contains(&name.chars().count());
        require(has_length, || format!("a name has 1 to {} characters", Self::MAX_CHARS))?;
        let is_allowed =
            |c: char| c.is_alphanumeric() || is_combining_mark(c) || " -_./@:'".contains(c);
        // Khmer and Mongolian spell with marks that show nothing of their own.
        let is_seen =
            |c| is_visible(c) || matches!(c, '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}');
        if let Some(other) = name.chars().find(|&c| !is_allowed(c) || !is_seen(c)) {
            return Err(Kind::Usage.because(format!("the name {name:?} cannot have {other:?}")));
        }
        require(!name.contains("  "), || format!("the name {name:?} has two spaces in a row"))?;
        Ok(Self(name))
    }
}

impl TryFrom<String> for Name {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self> {
        let name: Self = text.parse()?;
        require(name.0 == text, || "a name is not in its normal form").map(|()| name)
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.folded() == other.folded()
    }
}

impl Eq for Name {}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `text` on one line, with escapes for all that a terminal would obey or would not show.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c == ' ' && shown.ends_with("  ") {
            // A long run of spaces could push text to the next row, to pose as a line of its own.
            shown.push('·');
        } else if !is_visible(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

pub(crate) fn fold(text: &str) -> String {
    compose(text.trim().to_lowercase())
}

fn compose(text: String) -> String {
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// Parses TOML, with an error that gives the line and does not quote it.
pub(crate) fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Kind::Usage.because(format!("line {line}: {}", printable(error.message().trim())))
    })
}

/// "a", "a and b", or "a, b and c".
pub(crate) fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_else(|| "nobody".into());
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
