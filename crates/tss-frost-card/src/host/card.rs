//! A card as one signer of a group.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tss_core::{Bytes, PartyId, Rng};
use tss_frost::{Commitment, Cosigner, Group, Pledge, Round, SignatureShare, Signer};

use super::{CardError, CardSuite, Connection};
use crate::{Coprocessor, Status, apdu, key::check_id};

/// A card that holds a share. Clones use the same connection, and sign one message at a time.
#[derive(Clone)]
pub struct Card<S: CardSuite> {
    id: PartyId,
    group: Group<S>,
    driver: Arc<Mutex<Driver<S>>>,
}

struct Driver<S> {
    connection: Connection<S>,
    /// How many times the card was asked for nonces.
    pledges: u64,
}

impl<S: CardSuite> Card<S> {
    /// Puts the signer's share on an empty card. Erase other copies once the card has signed.
    pub fn load(mut connection: Connection<S>, signer: &Signer<S>) -> Result<Self, CardError> {
        let (group, id) = (signer.group(), card_id(signer.id())?);
        let committee = group.package().committee();
        // With every id in range, neither count exceeds a byte.
        check_holders(group, signer.id())?;
        // A card with a PIN would refuse the share too, but only once it had crossed in the clear.
        if connection.is_plain()
            && let Err(error @ CardError::Refused(Status::PIN_NEEDED)) =
                connection.call([apdu::GROUP_KEY, 0, 0], &[])
        {
            return Err(error);
        }
        let header = [apdu::SETUP, committee.threshold() as u8, committee.holders().len() as u8];
        let key = connection.encode_point(group.package().key().as_bytes())?;
        let data = Bytes::from([&[id], &signer.share().secret().to_bytes()[..], &key].concat());
        connection.call(header, &data)?;
        Self::attach(connection, signer.id(), group.clone())
    }

    /// Takes up a card that holds the share of `id` already, and checks its group key.
    pub fn attach(
        mut connection: Connection<S>,
        id: PartyId,
        group: Group<S>,
    ) -> Result<Self, CardError> {
        check_holders(&group, id)?;
        if *connection.call([apdu::GROUP_KEY, 0, 0], &[])? != *group.package().key().as_bytes() {
            return Err(CardError::WrongGroupKey);
        }
        Ok(Self { id, group, driver: Arc::new(Mutex::new(Driver { connection, pledges: 0 })) })
    }

    /// As [`Connection::max_message_length`]. A session with a longer message fails in round two.
    pub fn max_message_length(&self) -> usize {
        self.driver().connection.max_message_length()
    }

    fn driver(&self) -> MutexGuard<'_, Driver<S>> {
        self.driver.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn respond(&self, pledge: u64, round: &Round<'_, S>) -> Result<SignatureShare<S>, CardError> {
        let mut driver = self.driver();
        if driver.pledges != pledge {
            return Err(CardError::Superseded);
        }
        if round.group().package() != self.group.package() {
            return Err(CardError::WrongGroupKey);
        }
        let share = driver.sign(round);
        // JCFROST would sign again with the same nonces, until it is asked for new ones.
        let replaced = driver.connection.is_plain().then(|| driver.commit());
        let share = share?;
        replaced.transpose()?;
        if round.verify_share(self.id, &share) { Ok(share) } else { Err(CardError::WrongShare) }
    }
}

impl<S: CardSuite> Cosigner<S> for Card<S> {
    fn id(&self) -> PartyId {
        self.id
    }

    fn group(&self) -> &Group<S> {
        &self.group
    }

    fn pledge(&self, _: &mut Rng) -> tss_core::Result<Pledge<S>> {
        let mut driver = self.driver();
        let commitment = driver.commit()?;
        let (card, pledge) = (self.clone(), driver.pledges);
        Ok(Pledge::new(commitment, move |round| Ok(card.respond(pledge, round)?)))
    }

    fn holds_many_nonces(&self) -> bool {
        false
    }
}

impl<S: CardSuite> fmt::Debug for Card<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Card").field("id", &self.id).finish_non_exhaustive()
    }
}

impl<S: CardSuite> Driver<S> {
    fn commit(&mut self) -> Result<Commitment<S>, CardError> {
        self.pledges += 1;
        // A debug build of JCFROST takes its randomness from here, and without any it repeats its
        // nonces. Every other card ignores these bytes.
        let mut randomness = vec![0; if self.connection.is_plain() { 64 } else { 0 }];
        self.connection.chip().random(&mut randomness).map_err(Status::from)?;
        let reply = self.connection.call([apdu::COMMIT, randomness.len() as u8, 0], &randomness)?;
        Commitment::from_bytes(&reply).or(Err(CardError::Faulty("its commitment is malformed")))
    }

    fn sign(&mut self, round: &Round<'_, S>) -> Result<SignatureShare<S>, CardError> {
        let connection = &mut self.connection;
        let (length, limit) = (round.message().len(), connection.max_message_length());
        if length > limit {
            return Err(CardError::TooLong { length, limit });
        }
        for (&id, commitment) in &round.list().0 {
            let mut points = connection.encode_point(commitment.hiding.as_bytes())?;
            points.extend(connection.encode_point(commitment.binding.as_bytes())?);
            connection.call([apdu::COMMITMENT, card_id(id)?, 0], &points)?;
        }
        let reply = connection.call([apdu::SIGN, length as u8, 0], round.message())?;
        SignatureShare::<S>::from_bytes(&reply).or(Err(CardError::Faulty("its share is malformed")))
    }
}

fn card_id(id: PartyId) -> Result<u8, CardError> {
    let byte = u8::try_from(id.get()).ok().filter(|&byte| check_id(byte).is_ok());
    byte.ok_or(CardError::IdOutOfRange(id.get()))
}

/// Requires that `me` is a holder, and that the card could sign with any of the others.
fn check_holders<S: CardSuite>(group: &Group<S>, me: PartyId) -> Result<(), CardError> {
    let holders = group.package().committee().holders();
    holders.iter().try_for_each(|id| card_id(id).map(drop))?;
    if holders.contains(me) { Ok(()) } else { Err(CardError::NotAHolder(me.get())) }
}
