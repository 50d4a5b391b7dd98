//! Showing text that someone else chose.

use unicode_properties::{
    GeneralCategoryGroup::{Other, Separator},
    UnicodeGeneralCategory,
};

/// Whether a terminal would show `c` as itself, and not obey it or leave no trace of it.
pub fn is_visible(c: char) -> bool {
    // `Other` holds controls, format characters, and what is private or unassigned.
    let is_printable = || !matches!(c.general_category_group(), Other | Separator);
    // Unicode counts these as letters, marks or symbols, but they leave no trace.
    let is_blank = matches!(
        u32::from(c),
        0x34f | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x2800 | 0x3164
            | 0xfe00..=0xfe0f | 0xffa0 | 0xe0100..=0xe01ef
    );
    matches!(c, ' '..='~') || !is_blank && is_printable()
}
