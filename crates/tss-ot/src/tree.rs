//! From four base OTs to sixteen seeds, of which the chooser learns all but the one at its digit.
//!
//! A node of depth j is named by the low j bits of a leaf's number. The chooser files each node under
//! its name XOR the digit, so the one that it lacks is always the first, and no index is secret.

use serde::{Deserialize, Serialize};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use tss_core::{Digest, Transcript};
use zeroize::Zeroizing;

use crate::Block;

pub(crate) const DIGIT_BITS: usize = 4;
pub(crate) const LEAVES: usize = 1 << DIGIT_BITS;

pub(crate) type Leaves = [Block; LEAVES];

/// What the owner of a tree sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    /// For each depth after the first, and each side: the sum of that side's nodes and its base OT.
    pub sums: [[Block; 2]; DIGIT_BITS - 1],
    /// The sum of the leaves' tags.
    pub tag_sum: Digest,
    /// The hash of all the tags.
    pub tag_hash: Digest,
}

/// `keys` are both sides of the four base OTs.
pub(crate) fn grow(transcript: &Transcript, keys: &[[Block; 2]]) -> (Leaves, Tree) {
    let mut nodes = Zeroizing::new(Leaves::default());
    nodes[..2].copy_from_slice(&keys[0]);
    let sums = std::array::from_fn(|level| {
        let (depth, width) = (level + 1, 2 << level);
        for x in 0..width {
            [nodes[x], nodes[x + width]] = children(transcript, depth, &nodes[x]);
        }
        [0, 1].map(|side| sum(keys[depth][side], &nodes[side * width..][..width]))
    });
    let tags: [_; LEAVES] = std::array::from_fn(|x| tag(transcript, x as u8, &mut nodes[x]));
    (*nodes, Tree { sums, tag_sum: Digest(sum([0; 32], &tags)), tag_hash: hash(transcript, &tags) })
}

/// `keys` are the sides opposite to the digit's bits. Fails if the tags show a cheat.
pub(crate) fn puncture(
    transcript: &Transcript,
    digit: u8,
    keys: &[Block],
    tree: &Tree,
) -> Option<Leaves> {
    let bit = |depth: usize| Choice::from(digit >> depth & 1);
    let mut nodes = Zeroizing::new(Leaves::default());
    nodes[1] = keys[0];
    for (depth, [zero, one]) in (1..).zip(&tree.sums) {
        let width = 1 << depth;
        for y in 1..width {
            let [mut on_path, mut off_path] = children(transcript, depth, &nodes[y]);
            Block::conditional_swap(&mut on_path, &mut off_path, bit(depth));
            [nodes[y], nodes[y + width]] = [on_path, off_path];
        }
        let masked = Block::conditional_select(one, zero, bit(depth));
        nodes[width] = sum(sum(masked, &[keys[depth]]), &nodes[width + 1..2 * width]);
    }

    let mut tags: [_; LEAVES] =
        std::array::from_fn(|y| tag(transcript, y as u8 ^ digit, &mut nodes[y]));
    (nodes[0], tags[0]) = (Block::default(), sum(tree.tag_sum.0, &tags[1..]));
    for depth in 0..DIGIT_BITS {
        for (low, high) in tags.chunks_mut(2 << depth).map(|pair| pair.split_at_mut(1 << depth)) {
            low.iter_mut()
                .zip(high)
                .for_each(|(x, y)| <[u8; 32]>::conditional_swap(x, y, bit(depth)));
        }
    }
    bool::from(hash(transcript, &tags).0.ct_eq(&tree.tag_hash.0)).then_some(*nodes)
}

fn children(transcript: &Transcript, depth: usize, node: &Block) -> [Block; 2] {
    let mut children = [Block::default(); 2];
    transcript
        .clone()
        .bytes("depth", &[depth as u8])
        .bytes("node", node)
        .fill(children.as_flattened_mut());
    children
}

/// Turns a leaf into its seed, and returns its tag.
fn tag(transcript: &Transcript, number: u8, leaf: &mut Block) -> [u8; 32] {
    let mut both = Zeroizing::new([0; 48]);
    transcript.clone().bytes("leaf", &[number]).bytes("node", leaf).fill(&mut *both);
    leaf.copy_from_slice(&both[32..]);
    *both.first_chunk().expect("it is longer")
}

fn hash(transcript: &Transcript, tags: &[[u8; 32]]) -> Digest {
    transcript.clone().bytes("tags", tags.as_flattened()).digest()
}

fn sum<const N: usize>(first: [u8; N], others: &[[u8; N]]) -> [u8; N] {
    others.iter().fold(first, |sum, other| std::array::from_fn(|i| sum[i] ^ other[i]))
}
