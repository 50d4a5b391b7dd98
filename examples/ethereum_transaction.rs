//! Splits the key of EIP-155's example among three holders. Two of them sign its transaction with
//! DKLs23, and libsecp256k1 recovers the sender's address, as a node would.

use anyhow::Result;
use secp256k1::ecdsa::{RecoverableSignature, RecoveryId};
use sha3::{Digest, Keccak256};
use tss::{
    Committee, Parties, Session, SessionId,
    curve::{Secp256k1, Secret, split},
    dkls::dkls23::Signer,
    ecdsa::Hashed,
    sim::Network,
};

const CHAIN: u128 = 1;

/// RLP's header for so many bytes: `base` is 0x80 for a string, and 0xc0 for a list.
fn with_header(base: u8, payload: &[u8]) -> Vec<u8> {
    let length = u8::try_from(payload.len()).expect("this transaction is short");
    let header = if length < 56 { vec![base + length] } else { vec![base + 56, length] };
    [&header, payload].concat()
}

fn number(big_endian: &[u8]) -> Vec<u8> {
    match &big_endian[big_endian.iter().take_while(|&&byte| byte == 0).count()..] {
        &[small @ ..0x80] => vec![small],
        bytes => with_header(0x80, bytes),
    }
}

/// One ether to 0x3535…, at 20 gwei. Before signing, v is the chain, and r and s are zero.
fn transaction(v: u128, r: &[u8], s: &[u8]) -> Vec<u8> {
    let [nonce, price, gas, value, v] =
        [9, 20_000_000_000, 21_000, 10u128.pow(18), v].map(|n| number(&n.to_be_bytes()));
    let (to, data) = (with_header(0x80, &[0x35; 20]), with_header(0x80, &[]));
    with_header(0xc0, &[nonce, price, gas, to, value, data, v, number(r), number(s)].concat())
}

fn main() -> Result<()> {
    let (committee, rng) = (Committee::new(2, Parties::first(3)?)?, &mut tss::system_rng());
    let shares = split(&Secret::<Secp256k1>::from_bytes(&[0x46; 32])?, None, &committee, rng)?;

    let (unsigned, signers) = (transaction(CHAIN, &[], &[]), Parties::numbered([1, 3])?);
    let message = Hashed::finish(Keccak256::new_with_prefix(&unsigned))?;
    assert!(hex::encode(&message).starts_with("daf5a779ae972f97"), "EIP-155 has this hash");
    let mut sign = |id| {
        Signer::new(shares[&id].clone()).sign(
            Session::new(SessionId::named("nonce 9"), rng),
            &signers,
            &message,
        )
    };
    let parties = signers.iter().map(&mut sign).collect::<Result<Vec<_>, _>>()?;
    let (_, signed) = Network::new().run(parties).outputs()?.pop_first().expect("two signed");

    let ((r, s), id) = (signed.signature.split_bytes(), signed.recovery_id.to_byte());
    println!(
        "Transaction: 0x{}",
        hex::encode(transaction(35 + 2 * CHAIN + u128::from(id), &r, &s))
    );

    let signature = RecoverableSignature::from_compact(
        &signed.signature.to_bytes(),
        RecoveryId::try_from(i32::from(id))?,
    )?;
    let digest = secp256k1::Message::from_digest(Keccak256::digest(&unsigned).into());
    let key = signature.recover_ecdsa(digest)?;
    let address = hex::encode(&Keccak256::digest(&key.serialize_uncompressed()[1..])[12..]);
    println!("Sender: 0x{address}");
    assert_eq!(address, "9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f");
    Ok(())
}
