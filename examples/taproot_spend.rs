//! A 2-of-3 wallet spends a taproot output by its key path, and libsecp256k1 checks the witness.

use anyhow::Result;
use secp256k1::{XOnlyPublicKey, schnorr};
use sha2::{Digest, Sha256};
use tss::{
    Committee, Parties, Session, SessionId,
    curve::{bip32::Path, keygen},
    frost::{self, Group, Signer, Taproot},
    sim::Network,
};

fn main() -> Result<()> {
    let session = |name| Session::new(SessionId::named(name), &mut tss::system_rng());
    let (committee, mut network) = (Committee::new(2, Parties::first(3)?)?, Network::new());
    let parties = committee.holders().iter().map(|me| keygen(session("wallet"), me, &committee));
    let shares = network.run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;

    // Addresses come from public data alone. These outputs have no script path.
    let package = shares.values().next().expect("there are three").package();
    println!("Descriptor: tr({}/<0;1>/*)", package.xpub()?);
    let output_key = |path: &Path| -> Result<Vec<u8>> {
        let output = Group::<Taproot>::new(package.derive(path)?).output(None)?;
        Ok(output.verifying_key().as_bytes().to_vec())
    };
    let (funded, change) = ("m/0/0".parse()?, "m/1/0".parse()?);
    let spend = Spend {
        // A made-up coin.
        outpoint: [[0xab; 32].as_slice(), &0u32.to_le_bytes()].concat(),
        spent: Output { satoshis: 100_000, key: output_key(&funded)? },
        paid: Output { satoshis: 99_000, key: output_key(&change)? },
    };

    let (signers, sighash) = (Parties::numbered([1, 3])?, spend.sighash());
    let sign = |id| {
        let signer = Signer::<Taproot>::new(shares[&id].derive(&funded)?).output(None)?;
        frost::sign(session("spend"), &signer, &signers, sighash)
    };
    let mut signatures =
        network.run(signers.iter().map(sign).collect::<Result<Vec<_>, _>>()?).outputs()?;
    let witness = signatures.pop_first().expect("each signer has it").1.to_bytes();

    let key = XOnlyPublicKey::from_byte_array(spend.spent.key[..].try_into()?)?;
    let signature = schnorr::Signature::from_byte_array(witness[..].try_into()?);
    signature.verify(&sighash, &key)?;
    println!("libsecp256k1 accepts the witness of\n{}", hex::encode(spend.transaction(&witness)));
    Ok(())
}

/// A transaction with one input and one output.
struct Spend {
    outpoint: Vec<u8>,
    spent: Output,
    paid: Output,
}

struct Output {
    satoshis: u64,
    key: Vec<u8>,
}

const VERSION: &[u8] = &2u32.to_le_bytes();
const SEQUENCE: &[u8] = &0xffff_fffd_u32.to_le_bytes();
const LOCK_TIME: &[u8] = &[0; 4];

impl Output {
    /// Its length, then OP_1 and a push of the key.
    fn script(&self) -> Vec<u8> {
        [&[34, 0x51, 32], &self.key[..]].concat()
    }

    fn to_bytes(&self) -> Vec<u8> {
        [&self.satoshis.to_le_bytes(), &self.script()[..]].concat()
    }
}

impl Spend {
    /// BIP-341, with SIGHASH_DEFAULT.
    fn sighash(&self) -> [u8; 32] {
        let (epoch_and_hash_type, spend_type, input_index) = ([0, 0], [0], [0; 4]);
        let fields: [&[u8]; 10] = [
            &epoch_and_hash_type,
            VERSION,
            LOCK_TIME,
            &Sha256::digest(&self.outpoint),
            &Sha256::digest(self.spent.satoshis.to_le_bytes()),
            &Sha256::digest(self.spent.script()),
            &Sha256::digest(SEQUENCE),
            &Sha256::digest(self.paid.to_bytes()),
            &spend_type,
            &input_index,
        ];
        Taproot::tagged_hash("TapSighash", &fields)
    }

    /// BIP-144's encoding.
    fn transaction(&self, witness: &[u8]) -> Vec<u8> {
        let inputs = [&[1], &self.outpoint[..], &[0], SEQUENCE].concat();
        let outputs = [&[1], &self.paid.to_bytes()[..]].concat();
        [VERSION, &[0, 1], &inputs, &outputs, &[1, 64], witness, LOCK_TIME].concat()
    }
}
