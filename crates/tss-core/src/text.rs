//! Showing text that someone else chose.

/// Whether a terminal would show `c` as itself, and not obey it or leave no trace of it.
pub fn is_visible(c: char) -> bool {
    // After a letter, `escape_debug` leaves accents alone. It escapes controls, format characters,
    // unusual spaces, and what is private or unassigned.
    let is_printable = || String::from_iter(['a', c]).escape_debug().count() == 2;
    // Unicode counts these as letters, marks or symbols, but they leave no trace.
    let is_blank = matches!(
        u32::from(c),
        0x34f | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x2800 | 0x3164
            | 0xfe00..=0xfe0f | 0xffa0 | 0xe0100..=0xe01ef
    );
    c.is_ascii_graphic() || !is_blank && is_printable()
}
