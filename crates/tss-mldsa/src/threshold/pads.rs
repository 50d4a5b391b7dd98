//! A batch of pads, each of which serves one challenge.
//!
//! Two challenges under one pad would give T − 1 signers the key, even if every honest signer
//! answered only once. So the coordinator spends its side of a pad just as the signers do theirs.

use std::{
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tss_core::{Channel, Digest, Effect, Result, Store};

use super::{Challenge, Share};
use crate::{
    Level,
    ring::{self, Packed, Poly, Vector},
};

/// One party's side of a batch: a signer's shares u_i, or the coordinator's sums u.
///
/// A coordinator's must live in memory only. It cannot be cloned:
///
/// ```compile_fail
/// fn copy(pads: &tss_mldsa::threshold::Pads) -> tss_mldsa::threshold::Pads { pads.clone() }
/// ```
#[derive(Debug)]
pub struct Pads {
    batch: Digest,
    width: usize,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    values: Vector,
    spent: Vec<bool>,
}

impl Pads {
    /// The pads in `values`, under a name that no other batch has.
    pub fn new(batch: Digest, level: Level, values: Vector) -> Self {
        let spent = vec![false; values.len() / level.l()];
        Self { batch, width: level.l(), state: Mutex::new(State { values, spent }) }
    }

    /// Each pad in turn. A spent one is empty.
    pub fn to_packed(&self) -> Vec<Packed> {
        let state = self.state();
        let pads = state.values.chunks(self.width).zip(&state.spent);
        pads.map(|(pad, &is_spent)| if is_spent { Packed::default() } else { Packed::new(pad) })
            .collect()
    }

    /// Reads what [`Pads::to_packed`] gave.
    pub fn from_packed(batch: Digest, level: Level, packed: &[Packed]) -> Option<Self> {
        let (width, spent) = (level.l(), Vec::from_iter(packed.iter().map(|pad| pad.0.is_empty())));
        let mut values = Vector::zero(packed.len() * width);
        for (slot, pad) in values.chunks_mut(width).zip(packed).filter(|(_, pad)| !pad.0.is_empty())
        {
            slot.clone_from_slice(&pad.unpack(width)?);
        }
        Some(Self { batch, width, state: Mutex::new(State { values, spent }) })
    }

    /// The name of the batch.
    pub fn batch(&self) -> Digest {
        self.batch
    }

    /// How many are unspent.
    pub fn remaining(&self) -> usize {
        self.state().spent.iter().filter(|&&spent| !spent).count()
    }

    /// Takes these pads, unless one of them is spent or does not exist.
    pub fn take(&self, items: Range<u32>) -> Option<SpentPads> {
        self.take_from(&mut self.state(), items)
    }

    /// Takes up to `count` pads after the last that was spent, unless there are none.
    pub fn take_next(&self, count: usize) -> Option<SpentPads> {
        let mut state = self.state();
        let first = state.spent.iter().rposition(|&spent| spent).map_or(0, |last| last + 1);
        let end = state.spent.len().min(first + count);
        self.take_from(&mut state, first as u32..end as u32)
    }

    fn take_from(&self, state: &mut State, items: Range<u32>) -> Option<SpentPads> {
        let (start, end) = (items.start as usize, items.end as usize);
        let flags = state.spent.get_mut(start..end)?;
        if flags.is_empty() || flags.contains(&true) {
            return None;
        }
        flags.fill(true);
        let stored = &mut state.values[start * self.width..end * self.width];
        let values = Vector::from(&*stored);
        ring::wipe(stored);
        Some(SpentPads { batch: self.batch, items, values })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Pads that have left their batch for good. Answering consumes them:
///
/// ```compile_fail
/// # use tss_mldsa::threshold::*;
/// async fn twice(pads: SpentPads, channel: &tss_core::Channel, share: &Share, c: &[Challenge]) {
///     pads.respond(channel, share, c).await;
///     pads.respond(channel, share, c).await;
/// }
/// ```
#[derive(Debug)]
pub struct SpentPads {
    batch: Digest,
    items: Range<u32>,
    values: Vector,
}

impl SpentPads {
    /// Their numbers in the batch.
    pub fn items(&self) -> Range<u32> {
        self.items.clone()
    }

    /// Their values, one pad after another.
    pub fn values(&self) -> &[Poly] {
        &self.values
    }

    /// A signer's responses z_i = u_i + c·s1_i, once its store has recorded the pads as spent.
    ///
    /// # Panics
    /// Unless there is one challenge for each pad.
    pub async fn respond(
        self,
        channel: &Channel,
        share: &Share,
        challenges: &[Challenge],
    ) -> Packed {
        channel.persist(self.effect()).await;
        self.answer(share, challenges)
    }

    /// As [`SpentPads::respond`], outside a session.
    pub fn respond_with(
        self,
        store: &dyn Store,
        share: &Share,
        challenges: &[Challenge],
    ) -> Result<Packed> {
        store.apply(self.effect()).map(|()| self.answer(share, challenges))
    }

    /// What a store must apply before anything that follows from them leaves.
    pub fn effect(&self) -> Effect {
        Effect::Spend { pool: self.batch, items: self.items() }
    }

    fn answer(mut self, share: &Share, challenges: &[Challenge]) -> Packed {
        Challenge::respond(challenges, share.s1_hat(), &mut self.values);
        Packed::new(&self.values)
    }
}
