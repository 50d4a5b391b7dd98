//! The applet: what a card's platform installs and calls.

use crate::{
    Coprocessor, Curve, Lagrange, Status,
    apdu::{self, Command, Response},
    channel::KeyPair,
    group::Group,
    session::Session,
    signer::Signer,
};

/// What is fixed when an applet is installed.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The curve of its key, and of its secure channel.
    pub curve: Curve,
    /// Who may use it.
    pub access: Access,
    /// How it finds its Lagrange coefficient.
    pub lagrange: Lagrange,
}

impl Settings {
    /// The defaults: [`Access::Pin`] and [`Lagrange::Words`].
    pub fn new(curve: Curve) -> Self {
        Self { curve, access: Access::Pin, lagrange: Lagrange::default() }
    }
}

/// Who may load a key and sign. Erasing the key and changing the PIN always take the PIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A host that has presented the PIN inside the secure channel.
    Pin,
    /// **Anyone who can reach the card**, in the clear, as with JCFROST.
    Open,
}

/// A FROST signer on the coprocessor `C`.
///
/// As on a Java Card, its memory must be persistent, with each write complete before the next
/// coprocessor call. The platform calls [`Applet::deselect`] at each power-up.
pub struct Applet<C> {
    chip: C,
    curve: Curve,
    identity: KeyPair,
    session: Option<Session>,
    signer: Signer,
}

impl<C: Coprocessor> Applet<C> {
    /// A card without a share. It draws its key for the secure channel.
    pub fn install(chip: C, settings: Settings, pin: &[u8]) -> Result<Self, Status> {
        let identity = KeyPair::generate(Group { chip: &chip, curve: settings.curve })?;
        let signer = Signer::new(&chip, settings, pin)?;
        Ok(Self { chip, curve: settings.curve, identity, session: None, signer })
    }

    /// Answers one command APDU. A failure deselects.
    pub fn process(&mut self, apdu: &[u8]) -> Response {
        let outcome = Command::parse(apdu).and_then(|command| self.dispatch(command));
        Response::finish(outcome.inspect_err(|_| self.deselect()))
    }

    /// Wipes the nonces, and closes the secure channel.
    pub fn deselect(&mut self) {
        self.session = None;
        self.signer.forget_nonces();
    }

    /// Its coprocessor.
    pub fn coprocessor(&self) -> &C {
        &self.chip
    }

    fn dispatch(&mut self, command: Command<'_>) -> Result<Response, Status> {
        let group = Group { chip: &self.chip, curve: self.curve };
        match command.instruction {
            apdu::SELECT => {
                self.deselect();
                Status::NO_SUCH_APPLET.unless(command.p1 == 4 && command.data == apdu::AID)?;
                Ok(Response::EMPTY)
            }
            apdu::CARD_KEY => {
                command.no_arguments()?;
                Ok(Response::EMPTY.with(self.identity.public.compressed()))
            }
            apdu::OPEN => self.open(command.only_data()?),
            apdu::SEALED => {
                let session = self.session.as_mut().ok_or(Status::CHANNEL_BROKEN)?;
                session.receive(group, &mut self.signer, command)
            }
            _ => self.signer.execute(group, command, None),
        }
    }

    // Inlined, its locals would lie on the stack under every other command.
    #[inline(never)]
    fn open(&mut self, host_key: &[u8]) -> Result<Response, Status> {
        self.deselect();
        let group = Group { chip: &self.chip, curve: self.curve };
        let (session, reply) = Session::open(group, &self.identity, host_key)?;
        self.session = Some(session);
        Ok(reply)
    }
}
