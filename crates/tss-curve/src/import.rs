//! Private keys as files: PKCS#8 (RFC 5958 and RFC 8410), SEC1 (RFC 5915), or hexadecimal.
//!
//! No error passes on a parser's own, because those quote bytes of the input.

use pkcs8::{
    AlgorithmIdentifierRef, PrivateKeyInfoRef,
    der::{
        self, Decode, TagNumber,
        asn1::{AnyRef, BitStringRef, ContextSpecific, OctetStringRef},
    },
};
use tss_core::{Bytes, Committee, Error, Result, pem, rand_core::CryptoRng, scheme::Split};

use crate::{
    Curve, Ed448, Ed25519, Element, Field, NistP224, NistP256, NistP384, NistP521, PublicScalar,
    Secp256k1, Secret, groups::EC_PUBLIC_KEY, split,
};

/// [`Scheme::split`](tss_core::scheme::Scheme::split) for a scheme whose holders store a
/// [`Share`](crate::Share). `encode` gives the scheme's form of a public key.
///
/// A key file has no chain code, so the key has no BIP-32 children.
pub fn split_file<C: Curve>(
    file: &[u8],
    committee: &Committee,
    rng: &mut (impl CryptoRng + ?Sized),
    encode: impl FnOnce(Element<C>) -> Vec<u8>,
) -> Result<Split> {
    let key = Secret::<C>::from_file_contents(file)?;
    let public_key = encode(Element::new(key.public()).ok_or_else(out_of_range::<C>)?);
    let shares = split(&key, None, committee, rng)?;
    Ok(Split { public_key, shares: shares.iter().map(|(&id, s)| (id, s.to_bytes())).collect() })
}

impl<C: Curve> Secret<C> {
    /// Reads the contents of a key file: unencrypted PKCS#8 or SEC1, as PEM or DER. Except on
    /// Ed25519 and Ed448, it may also be [`Secret::to_bytes`] in hexadecimal, with or without `0x`.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        let key = match &pem::blocks(file, &["PRIVATE KEY", "EC PRIVATE KEY"])?[..] {
            [] => hex_digits(file).map_or_else(|| from_der(file), from_hex::<C>)?,
            [der] => from_der(der)?,
            _ => return Err(Error::invalid("the file has more than one private key")),
        };
        if key.expose().is_zero().into() { Err(out_of_range::<C>()) } else { Ok(key) }
    }
}

/// RFC 5915's `ECPrivateKey`.
struct Sec1<'a> {
    scalar: &'a [u8],
    curve: Option<AnyRef<'a>>,
    public_key: Option<BitStringRef<'a>>,
}

impl<'a> Sec1<'a> {
    fn parse(der: &'a [u8]) -> Option<Self> {
        let fields = AnyRef::from_der(der).ok()?.sequence(|fields| {
            let (version, scalar) = (u8::decode(fields)?, <&OctetStringRef>::decode(fields)?);
            let curve = ContextSpecific::decode_explicit(fields, TagNumber(0))?.map(|f| f.value);
            let public_key = ContextSpecific::decode_explicit(fields, TagNumber(1))?;
            let public_key = public_key.map(|field| field.value);
            der::Result::Ok((version == 1).then_some(Self {
                scalar: scalar.as_bytes(),
                curve,
                public_key,
            }))
        });
        fields.ok()?
    }

    /// `outer` is the curve that a PKCS#8 wrapper names.
    fn secret<C: Curve>(&self, outer: Option<AnyRef<'_>>) -> Result<Secret<C>> {
        let parameters = self.curve.or(outer);
        check_algorithm::<C>(AlgorithmIdentifierRef { oid: EC_PUBLIC_KEY, parameters })?;
        // Some encoders drop leading zeros.
        let mut scalar = Bytes::zeroed(PublicScalar::<C>::size());
        let start = scalar.len().checked_sub(self.scalar.len()).ok_or_else(out_of_range::<C>)?;
        scalar[start..].copy_from_slice(self.scalar);
        matching(Secret::from_bytes(&scalar).map_err(|_| out_of_range::<C>())?, self.public_key)
    }
}

fn from_der<C: Curve>(der: &[u8]) -> Result<Secret<C>> {
    if let Some(key) = Sec1::parse(der) {
        return key.secret(None);
    }
    let info = PrivateKeyInfoRef::from_der(der).map_err(|_| unreadable(der))?;
    check_algorithm::<C>(info.algorithm)?;
    let inner = info.private_key.as_bytes();
    let key = if has_seeds::<C>() {
        <&OctetStringRef>::from_der(inner).ok().and_then(|seed| C::expand_seed(seed.as_bytes()))
    } else {
        Sec1::parse(inner).map(|key| key.secret(info.algorithm.parameters)).transpose()?
    };
    matching(key.ok_or(Error::invalid("the key inside the PKCS#8 is damaged"))?, info.public_key)
}

fn hex_digits(file: &[u8]) -> Option<&str> {
    let text = str::from_utf8(file).ok()?.trim_start_matches('\u{feff}').trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

fn from_hex<C: Curve>(digits: &str) -> Result<Secret<C>> {
    let (name, mut scalar) = (C::NAME, Bytes::zeroed(PublicScalar::<C>::size()));
    if has_seeds::<C>() {
        let reason = format!("on {name}, hexadecimal could be a seed or a scalar: use PKCS#8");
        return Err(Error::invalid(reason));
    }
    let (wanted, given) = (2 * scalar.len(), digits.len());
    hex::decode_to_slice(digits, &mut scalar).map_err(|_| {
        Error::invalid(format!("a key on {name} has {wanted} hexadecimal digits, not {given}"))
    })?;
    Secret::from_bytes(&scalar).map_err(|_| out_of_range::<C>())
}

/// Only RFC 8410's algorithms have no parameters.
fn has_seeds<C: Curve>() -> bool {
    C::algorithm().is_some_and(|algorithm| algorithm.parameters.is_none())
}

fn check_algorithm<C: Curve>(given: AlgorithmIdentifierRef<'_>) -> Result<()> {
    fn name<C: Curve>(given: AlgorithmIdentifierRef<'_>) -> Option<&'static str> {
        (C::algorithm() == Some(given)).then_some(C::NAME)
    }
    let curves = [
        name::<Secp256k1>,
        name::<NistP224>,
        name::<NistP256>,
        name::<NistP384>,
        name::<NistP521>,
        name::<Ed25519>,
        name::<Ed448>,
    ];
    let found = match curves.iter().find_map(|name| name(given)) {
        Some(name) if name == C::NAME => return Ok(()),
        Some(name) => format!("on {name}"),
        None if given.oid != EC_PUBLIC_KEY => format!("for another algorithm ({})", given.oid),
        None => match given.parameters_oid() {
            Ok(curve) => format!("on another curve ({curve})"),
            Err(_) => "on a curve that the file does not name".into(),
        },
    };
    Err(Error::invalid(format!("the key is {found}, and this scheme needs one on {}", C::NAME)))
}

fn matching<C: Curve>(key: Secret<C>, public: Option<BitStringRef<'_>>) -> Result<Secret<C>> {
    let is_own = |raw| Element::<C>::from_raw_key(raw).is_ok_and(|e| e.point() == key.public());
    if public.is_some_and(|public| !public.as_bytes().is_some_and(is_own)) {
        return Err(Error::invalid("the public key in the file is not that of its private key"));
    }
    Ok(key)
}

fn unreadable(der: &[u8]) -> Error {
    let encrypted = AnyRef::from_der(der).and_then(|info| {
        info.sequence(|fields| {
            AlgorithmIdentifierRef::decode(fields)?;
            <&OctetStringRef>::decode(fields)
        })
    });
    Error::invalid(match encrypted {
        Ok(_) => pem::ENCRYPTED,
        Err(_) => "not a private key: the file is not PKCS#8, SEC1 or hexadecimal",
    })
}

fn out_of_range<C: Curve>() -> Error {
    Error::invalid(format!("the private key is zero, or not below the order of {}", C::NAME))
}
