//! A card in memory.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{Calls, Software, Transport};
use crate::{Applet, Settings, Status};

/// An [`Applet`] on a [`Software`] coprocessor. Clones reach the same card.
#[derive(Clone)]
pub struct Emulator(Arc<Mutex<Applet<Software>>>);

impl Emulator {
    /// As [`Applet::install`].
    pub fn install(chip: Software, settings: Settings, pin: &[u8]) -> Result<Self, Status> {
        Ok(Self(Arc::new(Mutex::new(Applet::install(chip, settings, pin)?))))
    }

    /// As [`Applet::process`].
    pub fn process(&self, command: &[u8]) -> Vec<u8> {
        self.applet().process(command).to_vec()
    }

    /// Takes the card out of its reader, and puts it back.
    pub fn reinsert(&self) {
        self.applet().deselect();
    }

    /// As [`Software::take_calls`].
    pub fn take_calls(&self) -> Calls {
        self.applet().coprocessor().take_calls()
    }

    fn applet(&self) -> MutexGuard<'_, Applet<Software>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Emulator {
    fn transmit(&mut self, command: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.process(command))
    }
}
