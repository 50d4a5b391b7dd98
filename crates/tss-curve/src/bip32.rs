//! BIP-32 on secp256k1. A hardened child needs the whole key in one place, so there are none.
//!
//! The xpub and any one child's private key together give the parent's. A child's shares are
//! therefore as secret as the parent's, and only the parent needs storing and refreshing.

use std::{fmt, str::FromStr};

use hmac::{Hmac, KeyInit, Mac};
use k256::Scalar;
use ripemd::Ripemd160;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha512};
use tss_core::{Error, Result};
use zeroize::Zeroizing;

use crate::{Curve, Element, Package, PublicScalar, Secp256k1, Secret, Share};

const HARDENED: u32 = 1 << 31;
const EXTENDED_KEY_BYTES: usize = 78;

/// The versions for the main network and for test networks.
const PUBLIC_VERSIONS: [u32; 2] = [0x0488_b21e, 0x0435_87cf];
const PRIVATE_VERSIONS: [u32; 2] = [0x0488_ade4, 0x0435_8394];

/// A key's chain code, and its place in its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    chain_code: [u8; 32],
    depth: u8,
    parent: [u8; 4],
    index: u32,
}

impl Lineage {
    /// That of a master key.
    pub fn master(chain_code: [u8; 32]) -> Self {
        Self { chain_code, depth: 0, parent: [0; 4], index: 0 }
    }

    /// The chain code.
    pub fn chain_code(&self) -> &[u8; 32] {
        &self.chain_code
    }
}

/// Unhardened steps from a key to a descendant, written as `m/0/7` or `0/7`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(Vec<u32>);

impl Path {
    /// Refuses an index of 2³¹ or more, and more than 255 of them.
    pub fn new(indices: &[u32]) -> Result<Self> {
        if indices.iter().any(|&index| index >= HARDENED) {
            return Err(Error::misuse("a shared key has no hardened children"));
        }
        if indices.len() > u8::MAX.into() {
            return Err(too_deep());
        }
        Ok(Self(indices.to_vec()))
    }
}

impl FromStr for Path {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut steps = text.split('/').map(str::trim).peekable();
        steps.next_if(|step| step.eq_ignore_ascii_case("m"));
        let index = |step: &str| match step.parse() {
            Ok(index) => Ok(index),
            Err(_) if step.ends_with(['\'', '’', 'h', 'H']) => Ok(HARDENED),
            Err(_) => Err(Error::misuse(format!("the step {step:?} of the path is no index"))),
        };
        Self::new(&steps.map(index).collect::<Result<Vec<_>>>()?)
    }
}

/// An extended public key. It prints and parses as `xpub…`, or for test networks as `tpub…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xpub {
    /// The public key.
    pub key: Element<Secp256k1>,
    /// Its chain code and place.
    pub lineage: Lineage,
    /// Whether it prints as `tpub…`.
    pub is_testnet: bool,
}

impl Xpub {
    /// The descendant at `path`.
    pub fn derive(&self, path: &Path) -> Result<Self> {
        self.walk(path).map(|(descendant, _)| descendant)
    }

    /// The descendant at `path`, and what the steps to it add to the private key.
    pub fn walk(&self, path: &Path) -> Result<(Self, Scalar)> {
        path.0.iter().try_fold((*self, Scalar::ZERO), |(parent, sum), &index| {
            let Self { key, lineage, .. } = parent;
            let hmac = Hmac::<Sha512>::new_from_slice(&lineage.chain_code).expect("any length");
            let hash = hmac.chain_update(key.as_bytes()).chain_update(index.to_be_bytes());
            let hash = hash.finalize().into_bytes();
            let (left, right) = hash.split_at(32);

            let unusable = || Error::invalid(format!("child {index} is invalid: take the next"));
            let tweak = PublicScalar::<Secp256k1>::from_bytes(left).map_err(|_| unusable())?.0;
            let child = Element::new(key.point() + Secp256k1::mul_base(&tweak));
            let lineage = Lineage {
                chain_code: array(right),
                depth: lineage.depth.checked_add(1).ok_or_else(too_deep)?,
                parent: array(&Ripemd160::digest(Sha256::digest(key.as_bytes()))),
                index,
            };
            Ok((Self { key: child.ok_or_else(unusable)?, lineage, ..parent }, sum + tweak))
        })
    }
}

impl fmt::Display for Xpub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Lineage { chain_code, depth, parent, index } = self.lineage;
        let version = PUBLIC_VERSIONS[usize::from(self.is_testnet)].to_be_bytes();
        let fields: [&[u8]; 6] =
            [&version, &[depth], &parent, &index.to_be_bytes(), &chain_code, self.key.as_bytes()];
        let mut bytes = fields.concat();
        bytes.extend(checksum(&bytes));
        f.write_str(&bs58::encode(bytes).into_string())
    }
}

impl FromStr for Xpub {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |key: &[u8]| Ok(Element::from_bytes(key)?);
        let (key, lineage, is_testnet) = parse(text, "xpub", PUBLIC_VERSIONS, read)?;
        Ok(Self { key, lineage, is_testnet })
    }
}

/// Reads an `xprv…` or `tprv…`, for [`split`](crate::split).
pub fn parse_xprv(text: &str) -> Result<(Secret<Secp256k1>, Lineage)> {
    let read = |key: &[u8]| match key {
        [0, key @ ..] if key.iter().fold(0, |any, byte| any | byte) != 0 => {
            Ok(Secret::from_bytes(key)?)
        }
        _ => Err(Error::invalid("it holds no private key")),
    };
    parse(text, "xprv", PRIVATE_VERSIONS, read).map(|(key, lineage, _)| (key, lineage))
}

fn parse<K>(
    text: &str,
    kind: &str,
    versions: [u32; 2],
    read_key: impl FnOnce(&[u8]) -> Result<K>,
) -> Result<(K, Lineage, bool)> {
    let refuse = |reason: &str| Error::invalid(format!("not an {kind}: {reason}"));
    let mut bytes = Zeroizing::new([0; EXTENDED_KEY_BYTES + 4]);
    match bs58::decode(text.trim()).onto(bytes.as_mut_slice()) {
        Ok(len) if len == bytes.len() => {}
        Ok(_) | Err(bs58::decode::Error::BufferTooSmall) => {
            return Err(refuse("it has the wrong length"));
        }
        Err(_) => return Err(refuse("it has a character that Base58 lacks")),
    }
    let (body, sum) = bytes.split_at(EXTENDED_KEY_BYTES);
    if checksum(body) != sum {
        return Err(refuse("its checksum is wrong"));
    }
    let network = versions.iter().position(|&version| version.to_be_bytes() == body[..4]);
    let network = network.ok_or_else(|| refuse("its version is that of another kind of key"))?;
    let lineage = Lineage {
        depth: body[4],
        parent: array(&body[5..]),
        index: u32::from_be_bytes(array(&body[9..])),
        chain_code: array(&body[13..]),
    };
    if lineage.depth == 0 && lineage != Lineage::master(lineage.chain_code) {
        return Err(refuse("a master key has no parent and no index"));
    }
    let key = read_key(&body[45..]).map_err(|error| refuse(&error.to_string()))?;
    Ok((key, lineage, network == 1))
}

impl Package<Secp256k1> {
    /// The extended public key, for the main network.
    pub fn xpub(&self) -> Result<Xpub> {
        let lineage = *self.lineage().ok_or(Error::misuse("this key has no chain code"))?;
        Ok(Xpub { key: *self.key(), lineage, is_testnet: false })
    }

    /// The sharing of the descendant at `path`.
    pub fn derive(&self, path: &Path) -> Result<Self> {
        let (descendant, tweak) = self.xpub()?.walk(path)?;
        self.shifted(&tweak, Some(descendant.lineage))
    }
}

impl Share<Secp256k1> {
    /// The share of the descendant at `path`. No message is needed.
    pub fn derive(&self, path: &Path) -> Result<Self> {
        let (descendant, tweak) = self.package().xpub()?.walk(path)?;
        self.shifted(&tweak, Some(descendant.lineage))
    }
}

fn checksum(body: &[u8]) -> [u8; 4] {
    array(&Sha256::digest(Sha256::digest(body)))
}

/// The first `N` bytes.
fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("the layout is fixed")
}

fn too_deep() -> Error {
    Error::misuse("BIP-32 allows at most 255 levels")
}
