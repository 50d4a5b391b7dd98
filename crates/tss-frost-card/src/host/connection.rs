//! Commands to the applet, in the clear or through the secure channel.

use std::{fmt, marker::PhantomData, mem};

use tss_core::{
    Bytes, Rng,
    rand_core::{CryptoRng, SeedableRng},
};
use tss_frost::{P256, Secp256k1, Suite};

use super::{
    CardError, Software, Transport,
    transport::{decode, encode, exchange, select},
};
use crate::{
    Curve, Features, PIN_LENGTHS, Status, apdu,
    channel::{Channel, Handshake, KeyPair},
    group::Group,
};

/// A suite that cards sign in.
pub trait CardSuite: Suite {
    /// The curve that such a card is installed with.
    const CARD_CURVE: Curve;
}

impl CardSuite for Secp256k1 {
    const CARD_CURVE: Curve = Curve::Secp256k1;
}

impl CardSuite for P256 {
    const CARD_CURVE: Curve = Curve::P256;
}

/// The public key by which a host knows its card, as a compressed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CardKey(pub [u8; 33]);

impl CardKey {
    /// Asks the card. Nothing authenticates the answer, so ask once, over a trusted line, and
    /// store it.
    pub fn read(transport: &mut impl Transport) -> Result<Self, CardError> {
        select(transport)?;
        let key = exchange(transport, [apdu::CARD_KEY, 0, 0], &[])?;
        key[..].try_into().map(Self).or(Err(CardError::Faulty("its key is malformed")))
    }
}

/// A selected applet, for the suite `S`.
pub struct Connection<S> {
    transport: Box<dyn Transport>,
    /// The host computes with the card's own code.
    chip: Software,
    link: Link,
    compresses_points: bool,
    suite: PhantomData<S>,
}

enum Link {
    Plain,
    Secure(Channel),
    Broken,
}

impl<S: CardSuite> Connection<S> {
    /// Opens the secure channel to the card that holds `card_key`. Next comes
    /// [`Connection::verify_pin`].
    pub fn secure(
        transport: impl Transport + 'static,
        card_key: &CardKey,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, CardError> {
        let mut connection = Self::plain(transport, rng)?;
        let group = Group { chip: &connection.chip, curve: S::CARD_CURVE };
        let card = group.decode(&card_key.0).or(Err(CardError::WrongCard))?;
        let own = KeyPair::generate(group).map_err(Status::from)?;

        let hello = own.public.uncompressed();
        let reply = exchange(&mut *connection.transport, [apdu::OPEN, 0, 0], &hello);
        // Nothing is authentic yet, so a refusal means only that this is not our card.
        let mut reply = reply.map_err(|error| error.unless_transport(CardError::WrongCard))?;
        let (nonce, tag) = reply.split_first_chunk_mut().ok_or(CardError::WrongCard)?;
        let handshake = Handshake { card: &card, host: &own.public, nonce };
        let mut channel = handshake.agree(group, &own.secret, &card).map_err(Status::from)?;
        channel.responses.unseal(group.chip, tag).or(Err(CardError::WrongCard))?;
        connection.link = Link::Secure(channel);
        Ok(connection)
    }

    /// Speaks **in the clear**, to JCFROST or to a card installed with
    /// [`Access::Open`](crate::Access::Open).
    pub fn plain(
        mut transport: impl Transport + 'static,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, CardError> {
        select(&mut transport)?;
        Ok(Self {
            transport: Box::new(transport),
            chip: Software::new(Features::J3R200, Rng::from_rng(rng)),
            link: Link::Plain,
            compresses_points: false,
            suite: PhantomData,
        })
    }

    /// Leaves the card to decompress points, which is slow. A build of JCFROST with 33-byte points
    /// needs this.
    pub fn with_compressed_points(self) -> Self {
        Self { compresses_points: true, ..self }
    }

    /// Unlocks the card for this connection. A wrong PIN costs a try.
    pub fn verify_pin(&mut self, pin: &[u8]) -> Result<(), CardError> {
        self.send_pin(apdu::VERIFY_PIN, pin)
    }

    /// Replaces the PIN of an unlocked card.
    pub fn change_pin(&mut self, new_pin: &[u8]) -> Result<(), CardError> {
        self.send_pin(apdu::CHANGE_PIN, new_pin)
    }

    /// Erases the share of an unlocked card, so that it can take another.
    pub fn erase(&mut self) -> Result<(), CardError> {
        self.call([apdu::ERASE, 0, 0], &[]).map(drop)
    }

    /// The longest message. In the clear it is 127 bytes, because the card may be JCFROST, which
    /// signs the empty message in place of a longer one.
    pub fn max_message_length(&self) -> usize {
        if self.is_plain() { i8::MAX as usize } else { apdu::MAX_DATA }
    }

    /// Sends any command, given as instruction, P1 and P2, and returns the data of its answer.
    pub fn call(&mut self, header: [u8; 3], data: &[u8]) -> Result<Bytes, CardError> {
        if self.is_plain() {
            return exchange(&mut *self.transport, header, data);
        }
        let command = encode(header, data)?;
        // A failure leaves the link broken. Else the line could hold an answer back, and pass it
        // off as the answer to the next command.
        let Link::Secure(mut channel) = mem::replace(&mut self.link, Link::Broken) else {
            return Err(CardError::ChannelBroken);
        };
        let response = self.exchange_sealed(&mut channel, command);
        let response =
            response.map_err(|error| error.unless_transport(CardError::ChannelBroken))?;
        self.link = Link::Secure(channel);
        decode(&response)
    }

    pub(super) fn is_plain(&self) -> bool {
        matches!(self.link, Link::Plain)
    }

    pub(super) fn chip(&self) -> &Software {
        &self.chip
    }

    /// A compressed point, in the form that the card is sent.
    pub(super) fn encode_point(&self, point: &[u8]) -> Result<Vec<u8>, CardError> {
        if self.compresses_points {
            return Ok(point.to_vec());
        }
        Ok(Group { chip: &self.chip, curve: S::CARD_CURVE }.decode(point)?.uncompressed())
    }

    fn send_pin(&mut self, instruction: u8, pin: &[u8]) -> Result<(), CardError> {
        if self.is_plain() {
            return Err(CardError::NotSecure);
        }
        if !PIN_LENGTHS.contains(&pin.len()) {
            return Err(CardError::PinLength);
        }
        self.call([instruction, 0, 0], pin).map(drop)
    }

    fn exchange_sealed(
        &mut self,
        channel: &mut Channel,
        mut command: Bytes,
    ) -> Result<Bytes, CardError> {
        let tag = channel.commands.seal(&self.chip, &mut command);
        let sealed = [&command[..], &tag].concat();
        let mut pieces = sealed.chunks(apdu::MAX_DATA).peekable();
        let mut reply = Bytes::default();
        while let Some(piece) = pieces.next() {
            let more = pieces.peek().is_some().into();
            reply = exchange(&mut *self.transport, [apdu::SEALED, more, 0], piece)?;
        }
        Ok(channel.responses.unseal(&self.chip, &mut reply)?.into())
    }
}

impl<S: CardSuite> fmt::Debug for Connection<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("is_plain", &self.is_plain()).finish_non_exhaustive()
    }
}
