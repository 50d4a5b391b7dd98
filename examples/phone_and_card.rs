//! A phone and a card each hold a share, and a third share is the backup. The card is emulated:
//! with the feature `pcsc`, a `Reader` takes its place.

use anyhow::Result;
use tss::{
    Committee, Parties, PartyId, Session, SessionId,
    curve::keygen,
    frost::{Secp256k1, Signer, sign},
    frost_card::{
        Curve, Features, Settings,
        host::{Card, CardKey, Connection, Emulator, Software},
    },
    sim::Network,
};

const PIN: &[u8] = b"314159";

fn main() -> Result<()> {
    let session = |name| Session::new(SessionId::named(name), &mut tss::system_rng());
    let (holders, mut network) = (Parties::first(3)?, Network::new());
    let committee = Committee::new(2, holders.clone())?;
    let parties = holders.iter().map(|me| keygen(session("key"), me, &committee));
    let mut shares = network.run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;
    let mut take = |id| Signer::<Secp256k1>::new(shares.remove(&id).expect("it took part"));
    let (phone, card_id) = (take(PartyId::new(1)?), PartyId::new(2)?);

    // Once, on a trusted machine: note the card's key, and move share 2 onto the card.
    let chip = Software::new(Features::J3R200, tss::system_rng());
    let mut reader = Emulator::install(chip, Settings::new(Curve::Secp256k1), PIN)?;
    let card_key = CardKey::read(&mut reader)?;
    let tap = |pin| {
        reader.reinsert();
        let mut connection = Connection::secure(reader.clone(), &card_key, &mut tss::system_rng())?;
        connection.verify_pin(pin).map(|()| connection)
    };
    Card::load(tap(PIN)?, &take(card_id))?;

    // For each payment, the owner taps the card on the phone and types the PIN.
    println!("With a wrong PIN: {}.", tap(b"000000").expect_err("the card checks it"));
    let card = Card::attach(tap(PIN)?, card_id, phone.group().clone())?;
    let (pair, message) = (Parties::numbered([1, 2])?, b"pay 5 coins");
    let parties = [
        sign(session("payment"), &phone, &pair, message)?,
        sign(session("payment"), &card, &pair, message)?,
    ];
    let signature = network.run(parties).outputs()?[&phone.id()];
    phone.group().verifying_key().verify(message, &signature)?;
    println!("With the right one: {}", hex::encode(signature.to_bytes()));
    Ok(())
}
