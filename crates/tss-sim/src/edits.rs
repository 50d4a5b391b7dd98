//! Changes to one party's messages.

use tss_core::PartyId;

use crate::{Conditions, Packet};

impl<'a> Conditions<'a> {
    /// `script` says how the first `messages` of `cheater` change. Each edit in it has two bytes for
    /// the message, one for its kind, three for a place, one for a length, and that many more.
    pub fn edit(self, cheater: PartyId, messages: usize, script: &'a [u8]) -> Self {
        let (edits, mut sent, mut heard) = (Edit::parse_all(script), 0, Vec::new());
        self.tamper(move |packet| {
            // What came to the cheater, or from it, is what it can copy.
            if packet.bytes.len() < 1 << 16 && [packet.from, packet.to].contains(&cheater) {
                heard.push(packet.envelope().payload.to_vec());
            }
            if packet.from != cheater {
                return vec![packet];
            }
            sent += 1;
            let own = edits.iter().filter(|edit| edit.message % messages.max(1) + 1 == sent);
            own.take(8).fold(vec![packet], |packets, edit| edit.apply(packets, &heard))
        })
    }

    /// From `first` on, its recipient hears what its sender said in the run `twin`.
    pub fn split(self, first: &'a Packet, twin: &'a [Packet]) -> Self {
        let mut has_split = false;
        self.tamper(move |packet| {
            has_split |= packet == *first;
            let is_split = has_split && (packet.from, packet.to) == (first.from, first.to);
            let key = (packet.from, packet.to, packet.route());
            let other = twin.iter().find(|it| is_split && (it.from, it.to, it.route()) == key);
            vec![other.unwrap_or(&packet).clone()]
        })
    }
}

/// A change to one of the cheater's messages.
struct Edit<'a> {
    /// Which of its messages, in the order in which it sends them.
    message: usize,
    kind: u8,
    place: usize,
    bytes: &'a [u8],
}

impl<'a> Edit<'a> {
    fn parse_all(mut script: &'a [u8]) -> Vec<Self> {
        let mut edits = Vec::new();
        while let Some((&[m0, m1, kind, p0, p1, p2, len], tail)) = script.split_first_chunk() {
            let bytes;
            (bytes, script) = tail.split_at(tail.len().min(len.into()));
            let [message, place] = [[m0, m1, 0, 0], [p0, p1, p2, 0]].map(u32::from_le_bytes);
            edits.push(Self { message: message as usize, kind, place: place as usize, bytes });
        }
        edits
    }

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
