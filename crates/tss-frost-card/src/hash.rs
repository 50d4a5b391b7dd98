//! RFC 9591's five hash functions, and HMAC, on the coprocessor's SHA-256.

use crypto_bigint::U384;
use zeroize::Zeroizing;

use crate::{Coprocessor, Fault, field::Number, group::Group};

/// A hash value. Many are secret, so all are wiped.
pub(crate) type Digest = Zeroizing<[u8; 32]>;

pub(crate) fn sha256<'a>(
    chip: &dyn Coprocessor,
    parts: impl IntoIterator<Item = &'a [u8]>,
) -> Digest {
    Zeroizing::new(chip.sha256(&mut parts.into_iter()))
}

/// HMAC-SHA-256 (RFC 2104).
pub(crate) fn hmac(chip: &dyn Coprocessor, key: &[u8; 32], parts: &[&[u8]]) -> Digest {
    let keyed = |pad: u8, parts: &[&[u8]]| {
        let mut block = Zeroizing::new([pad; 64]);
        xor(&mut *block, key);
        sha256(chip, [&block[..]].into_iter().chain(parts.iter().copied()))
    };
    keyed(0x5c, &[&*keyed(0x36, parts)])
}

/// Adds `mask` to as much of `bytes` as it covers.
pub(crate) fn xor(bytes: &mut [u8], mask: &[u8]) {
    bytes.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
}

impl Group<'_> {
    /// H4 and H5.
    pub(crate) fn hash<'a>(
        &self,
        label: &'a [u8],
        parts: impl IntoIterator<Item = &'a [u8]>,
    ) -> Digest {
        sha256(self.chip, [self.curve.parameters().context, label].into_iter().chain(parts))
    }

    /// H1, H2 and H3: 48 bytes of `expand_message_xmd` (RFC 9380, 5.3.1), reduced modulo q.
    pub(crate) fn hash_to_scalar(&self, label: &[u8], parts: &[&[u8]]) -> Number {
        let context = self.curve.parameters().context;
        let domain = [context, label, &[(context.len() + label.len()) as u8]];
        let input = [&[0; 64][..]].into_iter().chain(parts.iter().copied());
        let seed = sha256(self.chip, input.chain([&[0, 48, 0][..]]).chain(domain));

        let mut wide = Zeroizing::new([0; 48]);
        let mut block = Digest::default();
        for (chunk, index) in wide.chunks_mut(32).zip(1..) {
            xor(&mut *block, &*seed);
            block = sha256(self.chip, [&block[..], &[index]].into_iter().chain(domain));
            xor(chunk, &*block);
        }
        self.scalars().reduce(&Zeroizing::new(U384::from_be_slice(&*wide)))
    }

    /// A uniform scalar that stays secret if either the generator or `secret` does
    /// (RFC 9591, 4.1).
    pub(crate) fn random_scalar(&self, label: &[u8], secret: &[u8]) -> Result<Number, Fault> {
        let mut randomness = Digest::default();
        self.chip.random(&mut *randomness)?;
        Ok(self.hash_to_scalar(label, &[&*randomness, secret]))
    }
}
