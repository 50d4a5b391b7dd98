//! The header of a frame on a TLS link.
#![no_main]

use tss::{MAX_MESSAGE_BYTES, transport::frame::Header};

libfuzzer_sys::fuzz_target!(|bytes: [u8; Header::LEN]| {
    if let Some(header) = Header::parse(&bytes) {
        assert!(header.len as usize <= MAX_MESSAGE_BYTES && header.to_bytes() == bytes);
    }
});
