//! A shared element of GF(2^128): a combination of shared bits, whose MACs combine alike.

use zeroize::Zeroizing;

use super::Mac;
use crate::{Buffer, field::multiply};

pub(crate) struct Element {
    pub(crate) share: Zeroizing<u128>,
    /// By peer.
    pub(crate) macs: Buffer<Mac>,
}

impl Element {
    pub(crate) fn new(share: u128, macs: Buffer<Mac>) -> Self {
        Self { share: share.into(), macs }
    }

    pub(crate) fn plus(mut self, other: &Self) -> Self {
        *self.share ^= *other.share;
        self.macs.iter_mut().zip(&*other.macs).for_each(|(sum, &term)| *sum = *sum ^ term);
        self
    }

    pub(crate) fn times(mut self, public: u128) -> Self {
        *self.share = multiply(*self.share, public);
        for mac in &mut *self.macs {
            *mac = Mac::new(multiply(mac.tag(), public), multiply(mac.key(), public));
        }
        self
    }
}
