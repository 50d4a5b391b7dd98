//! The commands that touch the key or the PIN, and who may give them.

use crate::{
    Access, Coprocessor, Settings, Status,
    apdu::{self, Command, Response},
    field::to_bytes,
    group::Group,
    key::Key,
    pin::Pin,
    round::Round,
};

/// What lies behind the secure channel.
pub(crate) struct Signer {
    settings: Settings,
    pin: Pin,
    key: Option<Key>,
    round: Round,
}

impl Signer {
    pub(crate) fn new(
        chip: &dyn Coprocessor,
        settings: Settings,
        pin: &[u8],
    ) -> Result<Self, Status> {
        Ok(Self { settings, pin: Pin::new(chip, pin)?, key: None, round: Round::default() })
    }

    pub(crate) fn forget_nonces(&mut self) {
        self.round.clear();
    }

    /// Runs a command. `has_pin` is the state of the secure channel, if it came through one.
    pub(crate) fn execute(
        &mut self,
        group: Group<'_>,
        command: Command<'_>,
        has_pin: Option<&mut bool>,
    ) -> Result<Response, Status> {
        let is_owner = has_pin.as_deref() == Some(&true);
        let may_sign = is_owner || self.settings.access == Access::Open;
        match command.instruction {
            apdu::VERIFY_PIN => {
                let has_pin = has_pin.ok_or(Status::PIN_NEEDED)?;
                *has_pin = false;
                self.pin.verify(group.chip, command.only_data()?)?;
                *has_pin = true;
            }
            apdu::CHANGE_PIN | apdu::ERASE if !is_owner => return Err(Status::PIN_NEEDED),
            apdu::CHANGE_PIN => self.pin = Pin::new(group.chip, command.only_data()?)?,
            apdu::ERASE => {
                command.no_arguments()?;
                self.round.clear();
                self.key = None;
            }
            apdu::INITIALIZE => return Err(Status::ALREADY_INITIALISED),
            apdu::SETUP..=apdu::GROUP_KEY if !may_sign => return Err(Status::PIN_NEEDED),
            apdu::SETUP => {
                let key = Key::parse(group, command)?;
                Status::KEY_PRESENT.unless(self.key.is_none())?;
                self.key = Some(key);
            }
            apdu::COMMIT => {
                command.counted_data()?;
                let key = self.key.as_ref().ok_or(Status::NO_KEY)?;
                return Ok(Response::EMPTY.with(self.round.commit(group, key)?.points()));
            }
            apdu::COMMITMENT => {
                let (id, points) = command.p1_and_data()?;
                self.round.list(group, self.key.as_ref().ok_or(Status::NO_KEY)?, id, points)?;
            }
            apdu::SIGN => {
                let message = command.counted_data()?;
                let key = self.key.as_mut().ok_or(Status::NO_KEY)?;
                let share = self.round.sign(group, key, self.settings.lagrange, message)?;
                return Ok(Response::EMPTY.with([&to_bytes(&share)[..]]));
            }
            apdu::RESET => {
                command.no_arguments()?;
                self.round.clear();
            }
            apdu::GROUP_KEY => {
                command.no_arguments()?;
                let key = self.key.as_ref().ok_or(Status::NO_KEY)?;
                return Ok(Response::EMPTY.with(key.group_key.compressed()));
            }
            _ => return Err(Status::UNKNOWN_INSTRUCTION),
        }
        Ok(Response::EMPTY)
    }
}
