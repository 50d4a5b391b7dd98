//! Runs in which any bytes say how one party's messages change. Fuzzers drive this.

use tss_core::{Transcript, rand_core::Rng};

use super::Suite;
use crate::{Conditions, Packet};

/// A change to one of the cheater's messages.
struct Edit<'a> {
    /// Which of its messages, in the order in which it sends them.
    message: usize,
    kind: u8,
    place: usize,
    bytes: &'a [u8],
}

impl Suite<'_> {
    /// Two bytes of `script` pick the operation and the cheater, and the rest are edits to a valid
    /// run. Each has two bytes for the message, one for its kind, three for a place, one for a length,
    /// and that many more.
    pub fn mutate(&self, script: &[u8]) {
        let Some((&[scene, cheater], mut rest)) = script.split_first_chunk() else { return };
        let mut edits = Vec::new();
        while let Some((&[m0, m1, kind, p0, p1, p2, len], tail)) = rest.split_first_chunk() {
            let bytes;
            (bytes, rest) = tail.split_at(tail.len().min(len.into()));
            let [message, place] = [[m0, m1, 0, 0], [p0, p1, p2, 0]].map(u32::from_le_bytes);
            edits.push(Edit { message: message as usize, kind, place: place as usize, bytes });
        }

        let mut scenes = self.scenes();
        let number = usize::from(scene) % scenes.len();
        let scene = scenes.swap_remove(number);
        let mut senders = self.senders.borrow_mut();
        let senders = senders.entry(number).or_insert_with(|| {
            let parties = self.cost(&scene).1.parties.into_iter();
            parties.map(|(id, usage)| (id, usage.messages)).filter(|&(_, sent)| sent > 0).collect()
        });
        let (cheater, count) = senders[usize::from(cheater) % senders.len()];

        let (mut sent, mut heard) = (0, Vec::new());
        let tamper = |packet: Packet| {
            // What came to the cheater, or from it, is what it can copy.
            if packet.bytes.len() < 1 << 16 && [packet.from, packet.to].contains(&cheater) {
                heard.push(packet.envelope().payload.to_vec());
            }
            if packet.from != cheater {
                return vec![packet];
            }
            sent += 1;
            let own = edits.iter().filter(|edit| edit.message % count + 1 == sent);
            own.take(8).fold(vec![packet], |packets, edit| edit.apply(packets, &heard))
        };
        self.play(&scene, Conditions::new().tamper(tamper), Some(cheater), "a mutated run");
    }

    /// A few random scripts for [`Suite::mutate`].
    pub fn mutated_runs_do_no_harm(&self) {
        let mut rng = Transcript::new("mutations").rng();
        for scene in 0..if self.is_sampled { 2 } else { 14 } {
            let mut script = [scene; 2 + 2 * 9];
            rng.fill_bytes(&mut script[1..]);
            (script[8], script[17]) = (2, 2);
            self.mutate(&script);
        }
    }
}

impl Edit<'_> {
    /// Changes the last of `packets`.
    fn apply(&self, mut packets: Vec<Packet>, heard: &[Vec<u8>]) -> Vec<Packet> {
        let Some(packet) = packets.pop() else { return packets };
        let mut payload = packet.envelope().payload.to_vec();
        let place = self.place % payload.len().max(1);
        let pairs = payload[place..].iter_mut().zip(self.bytes);
        match self.kind % 8 {
            0 | 1 => pairs.for_each(|(byte, change)| *byte ^= change),
            2 => pairs.for_each(|(byte, new)| *byte = *new),
            3 => drop(payload.splice(place..place, self.bytes.iter().copied())),
            4 => drop(payload.drain(place..payload.len().min(place + self.bytes.len()))),
            5 => payload = heard.get(self.place % heard.len().max(1)).cloned().unwrap_or(payload),
            6 => packets.push(packet.clone()),
            _ => return packets,
        }
        packets.push(packet.with_payload(&payload));
        packets
    }
}
