//! Each party authenticates the bits of its own share of a number, and proves that they are right.
//!
//! Each number is the head of a bucket, whose other members are random and authenticated in both
//! forms. Head plus member is opened mod q, which hides the head, and the owner proves that their bits
//! add up to that. So their errors cancel: a bucket passes if it is all good or all bad. One more bucket
//! has a public zero for its head, so not all can be bad.

use rayon::prelude::*;
use tss_core::{Broadcast, Digest, Result, Transcript};

use super::{
    Factory,
    products::{Products, Side, Term},
    shuffled,
};
use crate::{
    Bits, Buffer, Lane, Mac, Numbers, field,
    modular::{BITS, LOW_BITS, MODULUS},
    shares::on_planes,
};

/// A head's bits, and then the running products of its high bits.
const HEAD: usize = 2 * BITS - LOW_BITS - 1;

/// The buckets that a thread takes at a time.
const TASK: usize = 16;

/// The other members of each bucket. With them fixed, any bad set fills its buckets with a chance of
/// one in C(all members, those of one bucket) at most, and that must reach 2^40.
fn members_for(heads: usize) -> usize {
    let ways = |size: usize| {
        (0..size).map(|i| (((heads + 1) * size - i) as f64) / (i + 1) as f64).product::<f64>()
    };
    (2..).find(|&size| ways(size) >= 2f64.powi(40)).expect("the ways grow without bound")
}

/// The bits of each party's shares, every one below q.
pub(super) struct PrivateBits {
    /// Those of the heads, of the members, and 128 for each verifier to hide a proof.
    bits: Bits,
    heads: usize,
}

impl Factory {
    pub(super) async fn private_bits(&mut self, numbers: &Numbers) -> Result<PrivateBits> {
        let step = self.begin("edaBits")?;
        let (channel, heads) = (&step.channel, numbers.lanes());
        let (size, peers) = (members_for(heads), self.links.len());
        let members = self.random_numbers((heads + 1) * size).await?;
        let mut claimed = Vec::from([numbers.shares(), members.shares()].map(Buffer::from));
        channel.fault_point("edaBits", &mut claimed);

        let first_mask = heads * HEAD + members.lanes() * BITS;
        let mut bits = Bits::zeroed(first_mask + 128 * self.parties(), peers);
        let (of_heads, rest) = bits.shares.split_at_mut(heads * HEAD);
        let (of_members, masks) = rest.split_at_mut(members.lanes() * BITS);
        for (bits, &number) in of_heads.as_chunks_mut::<HEAD>().0.iter_mut().zip(&*claimed[0]) {
            let products = (LOW_BITS + 1..BITS).scan(number >> LOW_BITS, |product, bit| {
                *product &= number >> bit;
                Some(*product)
            });
            let all = (0..BITS).map(|bit| number >> bit).chain(products);
            bits.iter_mut().zip(all).for_each(|(bit, low)| *bit = low as u8 & 1);
        }
        for (bits, &number) in of_members.as_chunks_mut::<BITS>().0.iter_mut().zip(&*claimed[1]) {
            *bits = std::array::from_fn(|bit| (number >> bit) as u8 & 1);
        }
        self.draw(masks);
        let lanes = bits.lanes();
        self.authenticate(&mut bits, lanes).await?;

        // Every statement follows from what is now fixed, so this coin also combines them.
        let coin = channel.toss_coin().await?;
        let order = Vec::from_iter(
            shuffled(members.lanes(), &coin).into_iter().map(|member| member as usize),
        );
        let with_zero = numbers.followed_by(&Numbers::zeroed(1, peers));
        let mut sums = with_zero.gather(&Vec::from_fn(order.len(), |index| index / size));
        sums += &members.gather(&order);
        let theirs = self.engine.open_shares(channel, "sums", &sums).await?;

        let buckets = Buckets { heads, size, order, coin };
        let basis = field::powers(128);
        let mask_for = |verifier: usize| bits.combine(first_mask + 128 * verifier, &basis);
        for (peer, id) in self.engine.each_peer() {
            let mask = mask_for(channel.parties().position(id).expect("it is a party"));
            let [square, linear] = buckets.products(Side::owner(&bits, peer), sums.shares());
            channel.send("proof", id, &[square ^ mask.macs[peer].tag(), linear ^ *mask.share])?;
        }
        channel.flush().await;
        let (mask, delta) = (mask_for(self.engine.position), self.engine.delta());
        for ((peer, id), sums) in self.engine.each_peer().zip(theirs) {
            let [square, linear] = buckets.products(Side::verifier(&bits, peer, delta), &sums);
            let [u, w]: [u128; 2] = channel.receive("proof", id).await?;
            let error = square ^ mask.macs[peer].key() ^ u ^ field::multiply(linear ^ w, delta);
            self.engine.require(error == 0, "an edaBit is wrong")?;
        }
        step.end(PrivateBits { bits, heads })
    }

    /// The bits of the shares of the party at `owner`, as shared bits.
    pub(super) fn bits_of(&self, private: &PrivateBits, owner: usize) -> Vec<Bits> {
        let (bits, theirs) = (&private.bits, self.engine.peer_at(owner));
        let wire = |bit: usize| {
            let mut wire = bits.zeros(private.heads);
            on_planes!(wire, bits => for (lane, head) in wire.iter_mut().zip(bits.as_chunks::<HEAD>().0) {
                *lane = head[bit];
            });
            wire.shares.iter_mut().for_each(|share| *share &= u8::from(theirs.is_none()));
            for (peer, macs) in wire.macs.iter_mut().enumerate() {
                let (tag, key) = (u8::from(theirs.is_none()), u8::from(theirs == Some(peer)));
                macs.iter_mut()
                    .for_each(|mac| *mac = Mac::new(mac.tag().times(tag), mac.key().times(key)));
            }
            wire
        };
        (0..BITS).into_par_iter().map(wire).collect()
    }
}

struct Buckets {
    heads: usize,
    size: usize,
    order: Vec<usize>,
    coin: Digest,
}

impl Buckets {
    /// All statements about one owner, who opened `sums`, combined.
    fn products<const OWNER: bool>(&self, side: Side<'_, OWNER>, sums: &[u32]) -> [u128; 2] {
        let tasks = self.order.par_chunks(TASK * self.size).zip(sums.par_chunks(TASK * self.size));
        let new = || Products::new(TASK * (self.size + 1) * BITS);
        let combined = tasks.enumerate().map_init(new, |products, (task, (members, sums))| {
            let buckets = members.chunks(self.size).zip(sums.chunks(self.size));
            for (index, (members, sums)) in (task * TASK..).zip(buckets) {
                let head =
                    if index < self.heads { side.terms(index * HEAD) } else { [Term::ZERO; HEAD] };
                is_reduced(&head, products);
                for (member, &sum) in members.iter().zip(sums) {
                    adds_up(
                        &head,
                        &side.terms(self.heads * HEAD + member * BITS),
                        sum,
                        side.one(),
                        products,
                    );
                }
            }
            products.combine(&Transcript::new("products").field("coin", &(self.coin, task as u64)))
        });
        combined.reduce(|| [0; 2], |a, b| [a[0] ^ b[0], a[1] ^ b[1]])
    }
}

/// A number is below q unless its high bits are all set and so is a low one.
#[inline(always)]
fn is_reduced<const OWNER: bool>(head: &[Term<OWNER>; HEAD], products: &mut Products) {
    let mut all_set = head[LOW_BITS];
    for (&bit, &product) in head[LOW_BITS + 1..BITS].iter().zip(&head[BITS..]) {
        products.claim(all_set, bit, product);
        all_set = product;
    }
    head[..LOW_BITS].iter().for_each(|&bit| products.claim(all_set, bit, Term::ZERO));
}

/// a + b = `sum` + o·q over the integers. As q is odd, the hidden bit o and all carries are linear.
#[inline(always)]
fn adds_up<const OWNER: bool>(
    a: &[Term<OWNER>; HEAD],
    b: &[Term<OWNER>; BITS],
    sum: u32,
    one: Term<OWNER>,
    products: &mut Products,
) {
    let overflow = one.times(sum) ^ a[0] ^ b[0];
    let total = |bit: usize| one.times(sum >> bit) ^ overflow.times((sum ^ (sum + MODULUS)) >> bit);
    let mut carry = Term::ZERO;
    for bit in 0..BITS {
        let next =
            if bit + 1 < BITS { total(bit + 1) ^ a[bit + 1] ^ b[bit + 1] } else { total(BITS) };
        products.claim(a[bit] ^ carry, b[bit] ^ carry, carry ^ next);
        carry = next;
    }
}

#[cfg(test)]
mod tests {
    use super::members_for;

    #[test]
    fn buckets_grow_as_batches_shrink() {
        // C(3·6252, 3) is the first above 2^40, and C(44, 22) the first of its kind.
        assert_eq!([6250, 6251, 1280, 128, 1].map(members_for), [4, 3, 4, 6, 22]);
    }
}
