//! Adds up secret votes with CL encryption alone. Only the total is ever decrypted.
//!
//! A ballot's proof shows that its voter knows the vote, so nobody can copy another's. A real
//! election would also need a proof that the vote is 0 or 1, and a key that no one machine holds.

use anyhow::{Result, ensure};
use tss::{
    Transcript,
    cl::{Ciphertext, Integer, Level, Parameters, PublicKey, SecretKey},
};

fn main() -> Result<()> {
    let (q, rng) = ((Integer::from(1) << 255u32) - 19, &mut tss::system_rng());
    let parameters = Parameters::derive(Level::Bits128, &q, b"a public beacon's output", |_| ())?;
    let secret = SecretKey::random(&parameters, rng);
    let key_proof = secret.prove(Transcript::new("election key"), rng);

    let key = PublicKey::from_bytes(&parameters, &secret.public_key().to_bytes())?;
    ensure!(key_proof.verify(Transcript::new("election key"), &key), "the key is malformed");
    let voter = |number: u32| Transcript::new("ballot").field("voter", &number);
    let mut cast = |number: u32| {
        let (ballot, proof) =
            key.encrypt_and_prove(voter(number), &number.is_multiple_of(3).into(), rng);
        (ballot.to_bytes(), proof)
    };
    let mut ballots = Vec::from_iter((1..=20).map(&mut cast));
    ballots.push(ballots[2].clone());

    let mut counted = Vec::new();
    for (number, (bytes, proof)) in (1..).zip(&ballots) {
        let ballot = Ciphertext::from_bytes(&parameters, bytes)?;
        if proof.verify(voter(number), &key, &ballot) {
            counted.push(ballot);
        } else {
            println!("Voter {number} copied a ballot, and is not counted.");
        }
    }
    let sum = counted[1..].iter().fold(counted[0].clone(), |sum, ballot| sum.add(ballot));
    let total = secret.decrypt(&sum, rng)?;
    println!("{total} of {} voted yes. A ballot has {} bytes.", counted.len(), ballots[0].0.len());
    assert_eq!((total, counted.len()), (6.into(), 20));
    Ok(())
}
