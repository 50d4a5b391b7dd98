//! From k base OTs to 2^k seeds, of which the chooser learns all but the one at its digit.
//!
//! A node of depth j is named by the low j bits of a leaf's number. The chooser files each node under
//! its name XOR the digit, so the one that it lacks is always the first, and no index is secret.

use serde::{Deserialize, Serialize};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use tss_core::{Digest, Transcript, codec::List};
use zeroize::Zeroizing;

use crate::Block;

pub(crate) const MAX_DIGIT_BITS: usize = 8;

pub(crate) type Leaves = Zeroizing<Vec<Block>>;

/// What the owner of a tree sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    /// For each depth after the first, and each side: the sum of that side's nodes and its base OT.
    pub sums: List<[Block; 2], MAX_DIGIT_BITS>,
    /// The sum of the leaves' tags.
    pub tag_sum: Digest,
    /// The hash of all the tags.
    pub tag_hash: Digest,
}

/// `keys` are both sides of the base OTs.
pub(crate) fn grow(transcript: &Transcript, keys: &[[Block; 2]]) -> (Leaves, Tree) {
    let mut nodes = Zeroizing::new(vec![Block::default(); 1 << keys.len()]);
    nodes[..2].copy_from_slice(&keys[0]);
    let sums = List::from_iter((1..keys.len()).map(|depth| {
        let width = 1 << depth;
        for x in 0..width {
            [nodes[x], nodes[x + width]] = children(transcript, depth, &nodes[x]);
        }
        [0, 1].map(|side| sum(keys[depth][side], &nodes[side * width..][..width]))
    }));
    let tags = tags(transcript, 0, &mut nodes);
    (nodes, Tree { sums, tag_sum: Digest(sum([0; 32], &tags)), tag_hash: hash(transcript, &tags) })
}

/// `keys` are the sides opposite to the digit's bits. Fails if the tags show a cheat.
pub(crate) fn puncture(
    transcript: &Transcript,
    digit: u8,
    keys: &[Block],
    tree: &Tree,
) -> Option<Leaves> {
    let bit = |depth: usize| Choice::from(digit >> depth & 1);
    let mut nodes = Zeroizing::new(vec![Block::default(); 1 << keys.len()]);
    nodes[1] = keys[0];
    for (depth, [zero, one]) in (1..).zip(&*tree.sums) {
        let width = 1 << depth;
        for y in 1..width {
            let [mut on_path, mut off_path] = children(transcript, depth, &nodes[y]);
            Block::conditional_swap(&mut on_path, &mut off_path, bit(depth));
            [nodes[y], nodes[y + width]] = [on_path, off_path];
        }
        let masked = Block::conditional_select(one, zero, bit(depth));
        nodes[width] = sum(sum(masked, &[keys[depth]]), &nodes[width + 1..2 * width]);
    }

    let mut tags = tags(transcript, digit, &mut nodes);
    (nodes[0], tags[0]) = (Block::default(), sum(tree.tag_sum.0, &tags[1..]));
    for depth in 0..keys.len() {
        for (low, high) in tags.chunks_mut(2 << depth).map(|pair| pair.split_at_mut(1 << depth)) {
            low.iter_mut()
                .zip(high)
                .for_each(|(x, y)| <[u8; 32]>::conditional_swap(x, y, bit(depth)));
        }
    }
    bool::from(hash(transcript, &tags).0.ct_eq(&tree.tag_hash.0)).then_some(nodes)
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

/// Turns each leaf into its seed, and returns their tags.
fn tags(transcript: &Transcript, digit: u8, leaves: &mut [Block]) -> Zeroizing<Vec<[u8; 32]>> {
    let tag = |(leaf, place): (&mut Block, u8)| {
        let mut both = Zeroizing::new([0; 48]);
        transcript.clone().bytes("leaf", &[place ^ digit]).bytes("node", leaf).fill(&mut *both);
        leaf.copy_from_slice(&both[32..]);
        *both.first_chunk().expect("it is longer")
    };
    Zeroizing::new(leaves.iter_mut().zip(0..=u8::MAX).map(tag).collect())
}

fn hash(transcript: &Transcript, tags: &[[u8; 32]]) -> Digest {
    transcript.clone().bytes("tags", tags.as_flattened()).digest()
}

fn sum<const N: usize>(first: [u8; N], others: &[[u8; N]]) -> [u8; N] {
    others.iter().fold(first, |sum, other| std::array::from_fn(|i| sum[i] ^ other[i]))
}
