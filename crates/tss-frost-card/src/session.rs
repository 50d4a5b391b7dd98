//! The card's end of the secure channel.

use zeroize::{Zeroize, Zeroizing};

use crate::{
    Status,
    apdu::{self, Command, Response},
    channel::{Channel, Handshake, KeyPair, TAG},
    group::Group,
    signer::Signer,
};

/// An open secure channel.
pub(crate) struct Session {
    channel: Channel,
    has_pin: bool,
    /// A sealed command can outgrow a short APDU, and then comes in pieces.
    pending: Zeroizing<[u8; apdu::MAX_COMMAND + TAG]>,
    pending_length: usize,
}

impl Session {
    /// The reply is a nonce, and a tag that shows the host that the card knows its key.
    pub(crate) fn open(
        group: Group<'_>,
        own: &KeyPair,
        host: &[u8],
    ) -> Result<(Self, Response), Status> {
        let (host, mut nonce) = (group.decode(host)?, [0; 32]);
        group.chip.random(&mut nonce)?;
        let handshake = Handshake { card: &own.public, host: &host, nonce: &nonce };
        let mut channel = handshake.agree(group, &own.secret, &host)?;
        let reply =
            Response::EMPTY.with([&nonce[..], &channel.responses.seal(group.chip, &mut [])]);
        let pending = Zeroizing::new([0; _]);
        Ok((Self { channel, has_pin: false, pending, pending_length: 0 }, reply))
    }

    /// Takes a piece of a sealed command. After the last, it runs the command and seals the answer.
    pub(crate) fn receive(
        &mut self,
        group: Group<'_>,
        signer: &mut Signer,
        command: Command<'_>,
    ) -> Result<Response, Status> {
        let (more, piece) = command.p1_and_data()?;
        Status::WRONG_PARAMETERS.unless(more <= 1)?;
        let end = self.pending_length + piece.len();
        let room = self.pending.get_mut(self.pending_length..end).ok_or(Status::WRONG_LENGTH)?;
        room.copy_from_slice(piece);
        if more == 1 {
            self.pending_length = end;
            return Ok(Response::EMPTY);
        }

        let inner = self.channel.commands.unseal(group.chip, &mut self.pending[..end])?;
        let outcome = Command::parse(inner)
            .and_then(|command| signer.execute(group, command, Some(&mut self.has_pin)));
        let mut reply = Response::finish(outcome.inspect_err(|_| signer.forget_nonces()));
        self.pending.zeroize();
        self.pending_length = 0;
        let tag = self.channel.responses.seal(group.chip, reply.bytes_mut());
        Ok(reply.with([&tag[..]]))
    }
}
