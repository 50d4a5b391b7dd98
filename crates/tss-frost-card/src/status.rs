//! Status words.

use core::fmt;

use crate::Fault;

/// The two bytes that end a response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(pub u16);

macro_rules! statuses {
    ($($name:ident = $word:literal, $meaning:literal;)*) => {
        impl Status {
            $(#[doc = concat!("`", stringify!($word), "`: ", $meaning, ".")]
            pub const $name: Self = Self($word);)*

            fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)*
                    _ if self.tries_left().is_some() => "the PIN is wrong",
                    _ => "an unknown status",
                }
            }
        }
    };
}

statuses! {
    OK = 0x9000, "success";
    WRONG_LENGTH = 0x6700, "the lengths are wrong or inconsistent";
    PIN_NEEDED = 0x6982, "the command needs the PIN, inside the secure channel";
    PIN_BLOCKED = 0x6983, "the PIN is blocked";
    CHANNEL_BROKEN = 0x6988, "the secure channel is closed, or the command is not authentic";
    NO_SUCH_APPLET = 0x6A82, "there is no such applet";
    WRONG_PARAMETERS = 0x6A86, "P1 or P2 is wrong";
    UNKNOWN_INSTRUCTION = 0x6D00, "the instruction is unknown";
    UNKNOWN_CLASS = 0x6E00, "the class is unknown";
    ALREADY_INITIALISED = 0xEE00, "the applet is initialised already";
    NO_KEY = 0xEE01, "the card holds no key";
    TOO_MANY_PARTIES = 0xEE04, "there are more than 12 parties";
    TOO_MANY_COMMITMENTS = 0xEE05, "there are more commitments than parties";
    IDS_NOT_RISING = 0xEE06, "the ids do not rise";
    TOO_FEW_COMMITMENTS = 0xEE07, "there are fewer commitments than the threshold";
    OWN_ID_ABSENT = 0xEE08, "the card is not among the signers";
    OWN_COMMITMENT_DIFFERS = 0xEE09, "the card holds no nonces for its commitment";
    KEY_PRESENT = 0xEE10, "the card holds a key already";
    BAD_THRESHOLD = 0xEE11, "the threshold is zero, or exceeds the number of parties";
    BAD_ID = 0xEE12, "an id is not in 1..=12";
    BAD_SHARE = 0xEE13, "the share is zero, or is not reduced";
    BAD_POINT = 0xEE14, "a point is not on the curve";
    COPROCESSOR_FAULT = 0xF105, "the coprocessor failed";
}

impl Status {
    /// `0x63Cx`: the PIN is wrong, and x tries are left.
    pub const fn wrong_pin(tries_left: u8) -> Self {
        Self(0x63C0 | (tries_left & 0xF) as u16)
    }

    /// How many tries are left, if this says that the PIN is wrong.
    pub const fn tries_left(self) -> Option<u8> {
        if self.0 & 0xFFF0 == 0x63C0 { Some(self.0 as u8 & 0xF) } else { None }
    }

    /// Fails with this status, unless `condition` holds.
    pub(crate) fn unless(self, condition: bool) -> Result<(), Self> {
        if condition { Ok(()) } else { Err(self) }
    }
}

impl From<Fault> for Status {
    fn from(Fault: Fault) -> Self {
        Self::COPROCESSOR_FAULT
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:04X})", self.meaning(), self.0)
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Status {}
