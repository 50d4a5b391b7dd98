//! Between numbers mod q and their bits.
//!
//! Each party proves the bits of its own share, and a circuit adds them up. It subtracts, which is
//! cheaper, so all parties but the first negate their shares.

use std::sync::LazyLock;

use tss_core::{Error, Result};

use super::{Factory, MAX_LANES};
use crate::{
    Bits, Buffer, Numbers,
    circuit::{self, Circuit},
    modular::{self, BITS, LOW_BITS, MODULUS},
    range,
};

static SUBTRACT: LazyLock<Circuit> = LazyLock::new(|| {
    Circuit::new(2 * BITS, |g, wires| circuit::subtract(g, &wires[..BITS], &wires[BITS..]))
});

static SUBTRACT_LAZILY: LazyLock<Circuit> = LazyLock::new(|| {
    Circuit::new(2 * BITS, |g, wires| circuit::subtract_lazily(g, &wires[..BITS], &wires[BITS..]))
});

impl Factory {
    /// The 23 bits of each number.
    pub async fn to_bits(&mut self, numbers: &Numbers) -> Result<Vec<Bits>> {
        self.add_up(numbers.clone(), &SUBTRACT).await
    }

    /// As [`Factory::to_bits`] in 32 ANDs for 45, but a number below 2^13 may come out with q added.
    pub async fn to_bits_lazily(&mut self, numbers: &Numbers) -> Result<Vec<Bits>> {
        // Each subtraction takes one too many.
        let mut raised = numbers.clone();
        self.engine.add_to_numbers(&mut raised, &vec![self.links.len() as u32; numbers.lanes()]);
        self.add_up(raised, &SUBTRACT_LAZILY).await
    }

    /// Numbers that are exactly uniform mod q, with their bits.
    pub async fn edabits(&mut self, lanes: usize) -> Result<(Numbers, Vec<Bits>)> {
        check_lanes(lanes)?;
        let numbers = self.random_numbers(lanes).await?;
        self.to_bits(&numbers).await.map(|bits| (numbers, bits))
    }

    /// The numbers with these bits, which must be below q.
    pub async fn to_numbers(&mut self, mut wires: Vec<Bits>) -> Result<Numbers> {
        let lanes = wires[0].lanes();
        let (mut numbers, mask) = self.edabits(lanes).await?;
        wires.resize(BITS, self.engine.constant(false, lanes));
        wires.extend(mask);
        let (masked, channel) =
            (self.evaluate(&SUBTRACT, wires).await?, self.next_channel("to numbers"));
        let masked = self.engine.open_binary(&channel, "masked", &masked).await?;
        self.engine.add_to_numbers(&mut numbers, &masked);
        Ok(numbers)
    }

    /// Numbers that are exactly uniform below 2^`bits`, for 13 to 21 bits.
    ///
    /// It opens the higher bits of numbers mod q, which say nothing of the lower ones, and takes them
    /// off. The top step is incomplete and the bottom one is lazy, so those are thrown away.
    pub async fn uniform(&mut self, lanes: usize, bits: usize) -> Result<Numbers> {
        assert!(
            (LOW_BITS..BITS - 1).contains(&bits),
            "a step must hold the lazy numbers, and one be left"
        );
        let (mut kept, top) = (Numbers::zeroed(0, self.links.len()), MODULUS >> bits);
        while kept.lanes() < lanes {
            let mut numbers =
                self.random_numbers(candidates(lanes - kept.lanes(), bits).min(MAX_LANES)).await?;
            let (wires, channel) =
                (self.to_bits_lazily(&numbers).await?, self.next_channel("uniform"));
            let steps = self.engine.open_binary(&channel, "steps", &wires[bits..]).await?;
            let offsets =
                Vec::from_iter(steps.iter().map(|step| modular::subtract(0, step << bits)));
            self.engine.add_to_numbers(&mut numbers, &offsets);
            let whole = (0..steps.len()).filter(|&lane| (1..top).contains(&steps[lane]));
            kept = kept
                .followed_by(&numbers.gather(&Vec::from_iter(whole.take(lanes - kept.lanes()))));
        }
        Ok(kept)
    }

    async fn add_up(&mut self, mut numbers: Numbers, subtract: &Circuit) -> Result<Vec<Bits>> {
        check_lanes(numbers.lanes())?;
        let negate = |plane: &mut [u32]| {
            plane.iter_mut().for_each(|number| *number = modular::subtract(0, *number))
        };
        let (is_first, first) = (self.engine.position == 0, self.engine.peer_at(0));
        if !is_first {
            negate(numbers.shares_mut());
        }
        for peer in 0..self.links.len() {
            let (tags, keys): (&mut [Buffer<u32>], _) = numbers.macs_mut(peer);
            tags.iter_mut().filter(|_| !is_first).for_each(|plane| negate(plane));
            keys.iter_mut().filter(|_| first != Some(peer)).for_each(|plane| negate(plane));
        }

        let private = self.private_bits(&numbers).await?;
        let mut sum = self.bits_of(&private, 0);
        for owner in 1..self.parties() {
            sum.extend(self.bits_of(&private, owner));
            sum = self.evaluate(subtract, sum).await?;
        }
        Ok(sum)
    }
}

fn check_lanes(lanes: usize) -> Result<()> {
    let refused =
        || Error::misuse(format!("a conversion takes 1 to {MAX_LANES} lanes, not {lanes}"));
    (1..=MAX_LANES).contains(&lanes).ok_or_else(refused)
}

/// Enough that fewer than one draw in ten thousand needs another.
fn candidates(lanes: usize, bits: usize) -> usize {
    let steps = 1 << (BITS - bits);
    let spares = 2 * lanes / (steps - 2);
    lanes + spares + 5 * spares.isqrt() + 4
}

/// The triples that each step takes among so many parties, for [`Factory::expect`].
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// How many take part.
    pub parties: usize,
}

impl Cost {
    /// Also of [`Factory::edabits`].
    pub fn to_bits(self, lanes: usize) -> usize {
        lanes * (self.parties - 1) * SUBTRACT.ands()
    }

    /// See [`Factory::to_bits_lazily`].
    pub fn to_bits_lazily(self, lanes: usize) -> usize {
        lanes * (self.parties - 1) * SUBTRACT_LAZILY.ands()
    }

    /// See [`Factory::to_numbers`].
    pub fn to_numbers(self, lanes: usize) -> usize {
        self.to_bits(lanes) + lanes * SUBTRACT.ands()
    }

    /// See [`Factory::uniform`].
    pub fn uniform(self, lanes: usize, bits: usize) -> usize {
        self.to_bits_lazily(candidates(lanes, bits))
    }

    /// Of one of [`Factory::range_checks`].
    pub fn range_check(self, lanes: usize) -> usize {
        self.to_bits(lanes) + range::triples(lanes)
    }
}
