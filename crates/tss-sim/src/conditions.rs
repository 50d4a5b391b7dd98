//! What the network does to a run.

use std::time::Duration;

use tss_core::{Bytes, Envelope, PartyId, Rng, seeded_rng};

/// A message on its way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The sender that the link will report.
    pub from: PartyId,
    /// Who will get it.
    pub to: PartyId,
    /// The message, header included.
    pub bytes: Bytes,
}

impl Packet {
    /// The header and payload.
    ///
    /// # Panics
    /// If the bytes were altered until they are no message.
    pub fn envelope(&self) -> Envelope<'_> {
        Envelope::parse(&self.bytes).expect("parties send well-formed messages")
    }

    /// The channel and label, such as `sign/turn.0/reply`.
    pub fn route(&self) -> &str {
        self.envelope().route
    }

    /// The same message with another payload.
    pub fn with_payload(&self, payload: &[u8]) -> Self {
        Self { bytes: Envelope { payload, ..self.envelope() }.to_bytes().into(), ..*self }
    }
}

type Tamper<'a> = Box<dyn FnMut(Packet) -> Vec<Packet> + 'a>;

/// By default, every message arrives at once, in order and unchanged.
#[derive(Default)]
#[must_use]
pub struct Conditions<'a> {
    pub(crate) latency: Duration,
    pub(crate) shuffle: Option<Rng>,
    pub(crate) tamper: Option<Tamper<'a>>,
    pub(crate) crash: Option<(PartyId, usize)>,
}

impl<'a> Conditions<'a> {
    /// A perfect network.
    pub fn new() -> Self {
        Self::default()
    }

    /// Each message takes this long one way. Time is simulated: nothing sleeps.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Messages arrive one at a time, in an order drawn from `seed`.
    pub fn shuffle(self, seed: u64) -> Self {
        Self { shuffle: Some(seeded_rng(seed)), ..self }
    }

    /// Each packet is replaced by what `tamper` returns: altered, dropped, repeated or sent astray.
    pub fn tamper(self, tamper: impl FnMut(Packet) -> Vec<Packet> + 'a) -> Self {
        Self { tamper: Some(Box::new(tamper)), ..self }
    }

    /// Each packet is also copied to `log`.
    pub fn record(self, log: &'a mut Vec<Packet>) -> Self {
        self.tamper(move |packet| {
            log.push(packet.clone());
            vec![packet]
        })
    }

    /// `party` dies without a word once it has sent or stored `steps` things. Its store survives.
    pub fn crash(self, party: PartyId, steps: usize) -> Self {
        Self { crash: Some((party, steps)), ..self }
    }
}
