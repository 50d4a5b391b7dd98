//! The applet as a terminal sees it, and the driver as a session does.

mod channel;
mod commands;
mod driver;
mod faults;
mod sessions;
mod vectors;

use tss_core::{ByParty, Committee, Parties, PartyId, seeded_rng};
use tss_curve::{Secret, split};
use tss_frost::{CommitmentList, Cosigner, Secp256k1, Signature, Signer};
use tss_frost_card::{
    Access, Curve, Features, Settings, Status, apdu,
    host::{Card, CardKey, CardSuite, Connection, Emulator, Software, Transport},
};

const PIN: &[u8] = b"314159";
const MESSAGE: &[u8] = b"a message";

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn signers<S: CardSuite>(threshold: usize, ids: impl IntoIterator<Item = u64>) -> Vec<Signer<S>> {
    let committee = Committee::new(threshold, Parties::numbered(ids).unwrap()).unwrap();
    let rng = &mut seeded_rng(threshold as u64);
    let shares = split(&Secret::random(rng), None, &committee, rng).unwrap();
    shares.into_values().map(Signer::new).collect()
}

/// Two of three, on secp256k1.
fn trio() -> Vec<Signer<Secp256k1>> {
    signers(2, 1..=3)
}

fn settings(access: Access) -> Settings {
    Settings { access, ..Settings::new(Curve::Secp256k1) }
}

fn install(features: Features, settings: Settings) -> Emulator {
    Emulator::install(Software::new(features, seeded_rng(7)), settings, PIN).unwrap()
}

fn blank(access: Access) -> Emulator {
    install(Features::J3R200, settings(access))
}

fn locked<S: CardSuite>(mut line: impl Transport + 'static) -> Connection<S> {
    let key = CardKey::read(&mut line).unwrap();
    Connection::secure(line, &key, &mut seeded_rng(8)).unwrap()
}

fn unlocked<S: CardSuite>(line: impl Transport + 'static) -> Connection<S> {
    let mut connection = locked(line);
    connection.verify_pin(PIN).unwrap();
    connection
}

fn plain(line: impl Transport + 'static) -> Connection<Secp256k1> {
    Connection::plain(line, &mut seeded_rng(9)).unwrap()
}

/// Both rounds, of a card and of `others`.
fn sign<S: CardSuite>(
    card: &Card<S>,
    others: &[Signer<S>],
    message: &[u8],
) -> tss_core::Result<Signature<S>> {
    let rng = &mut seeded_rng(10);
    let mut pledges = ByParty::from([(card.id(), card.pledge(rng)?)]);
    pledges.extend(others.iter().map(|other| (other.id(), other.pledge(rng).unwrap())));
    let list: CommitmentList<S> = pledges.iter().map(|(&id, p)| (id, *p.commitment())).collect();
    let round = card.group().round(list, message)?;
    let shares = pledges.into_iter().map(|(id, pledge)| Ok((id, pledge.respond(&round)?)));
    round.aggregate(&shares.collect::<tss_core::Result<_>>()?)
}

fn command(header: [u8; 3], data: &[u8]) -> Vec<u8> {
    let length = (!data.is_empty()).then(|| u8::try_from(data.len()).unwrap());
    [&[0], &header[..], length.as_slice(), data].concat()
}

/// The data of a response, or its status. A failure must carry no data.
fn outcome(response: &[u8]) -> Result<Vec<u8>, Status> {
    let (data, status) = response.split_last_chunk().unwrap();
    match Status(u16::from_be_bytes(*status)) {
        Status::OK => Ok(data.to_vec()),
        status if data.is_empty() => Err(status),
        status => panic!("{status} came with data"),
    }
}

fn send(card: &Emulator, header: [u8; 3], data: &[u8]) -> Result<Vec<u8>, Status> {
    outcome(&card.process(&command(header, data)))
}

/// The data of SETUP.
fn key_of(signer: &Signer<Secp256k1>) -> Vec<u8> {
    let (share, key) = (signer.share().secret().to_bytes(), signer.group().package().key());
    [&[signer.id().get() as u8], &share[..], key.as_bytes()].concat()
}

/// An open card that is party 1 of the trio.
fn loaded() -> Emulator {
    let card = blank(Access::Open);
    send(&card, [apdu::SETUP, 2, 3], &key_of(&trio()[0])).unwrap();
    card
}

fn commit(card: &Emulator) -> Vec<u8> {
    send(card, [apdu::COMMIT, 0, 0], &[]).unwrap()
}

/// Some other signer's commitment.
fn foreign() -> Vec<u8> {
    trio()[1].commit(&mut seeded_rng(11)).commitment().to_bytes()
}

/// Lists the card and party 2, and asks for a share.
fn finish(card: &Emulator, own: &[u8], message: &[u8]) -> Result<Vec<u8>, Status> {
    send(card, [apdu::COMMITMENT, 1, 0], own)?;
    send(card, [apdu::COMMITMENT, 2, 0], &foreign())?;
    send(card, [apdu::SIGN, message.len() as u8, 0], message)
}
