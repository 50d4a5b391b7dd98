//! The kinds of public key, and the signatures of requests.

use aws_lc_rs::signature::{self as aws, RsaParameters, RsaPssSaltLength, VerificationAlgorithm};
use der::{
    Any, Encode, Sequence,
    asn1::{BitString, ObjectIdentifier},
    oid::db::{
        fips204::{ID_ML_DSA_44, ID_ML_DSA_65, ID_ML_DSA_87},
        rfc5912::*,
        rfc8410::{ID_ED_448, ID_ED_25519},
    },
};
use tss_core::{Error, Result};
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

const SECP_256_K_1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.10");

/// The key's algorithm, with its curve or size.
pub(crate) fn name(key: &SubjectPublicKeyInfo) -> String {
    let name = match kind(key) {
        RSA_ENCRYPTION | ID_RSASSA_PSS => match rsa_bits(key) {
            Some(bits) => return format!("RSA, {bits} bits"),
            None => "RSA, malformed",
        },
        SECP_224_R_1 => "ECDSA P-224",
        SECP_256_R_1 => "ECDSA P-256",
        SECP_384_R_1 => "ECDSA P-384",
        SECP_521_R_1 => "ECDSA P-521",
        SECP_256_K_1 => "ECDSA secp256k1",
        ID_ED_25519 => "Ed25519",
        ID_ED_448 => "Ed448",
        ID_ML_DSA_44 => "ML-DSA-44",
        ID_ML_DSA_65 => "ML-DSA-65",
        ID_ML_DSA_87 => "ML-DSA-87",
        other => return other.to_string(),
    };
    name.into()
}

/// Checks a request's signature.
pub(crate) fn verify(
    key: &SubjectPublicKeyInfo,
    algorithm: &AlgorithmIdentifier,
    body: &[u8],
    signature: &BitString,
) -> Result<()> {
    let is_rsa = matches!(kind(key), RSA_ENCRYPTION | ID_RSASSA_PSS);
    if is_rsa && !rsa_bits(key).is_some_and(|bits| (2048..=8192).contains(&bits)) {
        let reason = format!("the request's key ({}) must have 2048 to 8192 bits", name(key));
        return Err(Error::invalid(reason));
    }
    let pss = pss(algorithm).filter(|_| is_rsa);
    let verifier = pss.as_ref().map(|pss| pss as _).or(verifier(kind(key), algorithm.oid));
    let verifier = verifier.ok_or_else(|| {
        Error::invalid(format!(
            "the request's key ({}) or signature algorithm ({}) is not supported: use Ed25519, \
             ML-DSA, or SHA-256 with RSA, P-256, P-384, P-521 or secp256k1",
            name(key),
            algorithm.oid
        ))
    })?;
    // The library takes an RSA-PSS key only bare. It gets any other whole, to check all of it.
    let key = if is_rsa { Ok(key.subject_public_key.raw_bytes().to_vec()) } else { key.to_der() };
    let is_valid = key
        .ok()
        .zip(signature.as_bytes())
        .is_some_and(|(key, signature)| verifier.verify_sig(&key, body, signature).is_ok());
    is_valid.ok_or(Error::invalid("the request's signature is not valid"))
}

fn verifier(
    kind: ObjectIdentifier,
    algorithm: ObjectIdentifier,
) -> Option<&'static dyn VerificationAlgorithm> {
    Some(match (kind, algorithm) {
        (RSA_ENCRYPTION, SHA_256_WITH_RSA_ENCRYPTION) => &aws::RSA_PKCS1_2048_8192_SHA256,
        (RSA_ENCRYPTION, SHA_384_WITH_RSA_ENCRYPTION) => &aws::RSA_PKCS1_2048_8192_SHA384,
        (RSA_ENCRYPTION, SHA_512_WITH_RSA_ENCRYPTION) => &aws::RSA_PKCS1_2048_8192_SHA512,
        (SECP_256_R_1, ECDSA_WITH_SHA_256) => &aws::ECDSA_P256_SHA256_ASN1,
        (SECP_256_R_1, ECDSA_WITH_SHA_384) => &aws::ECDSA_P256_SHA384_ASN1,
        (SECP_256_R_1, ECDSA_WITH_SHA_512) => &aws::ECDSA_P256_SHA512_ASN1,
        (SECP_384_R_1, ECDSA_WITH_SHA_256) => &aws::ECDSA_P384_SHA256_ASN1,
        (SECP_384_R_1, ECDSA_WITH_SHA_384) => &aws::ECDSA_P384_SHA384_ASN1,
        (SECP_384_R_1, ECDSA_WITH_SHA_512) => &aws::ECDSA_P384_SHA512_ASN1,
        (SECP_521_R_1, ECDSA_WITH_SHA_256) => &aws::ECDSA_P521_SHA256_ASN1,
        (SECP_521_R_1, ECDSA_WITH_SHA_384) => &aws::ECDSA_P521_SHA384_ASN1,
        (SECP_521_R_1, ECDSA_WITH_SHA_512) => &aws::ECDSA_P521_SHA512_ASN1,
        (SECP_256_K_1, ECDSA_WITH_SHA_256) => &aws::ECDSA_P256K1_SHA256_ASN1,
        (ID_ED_25519, ID_ED_25519) => &aws::ED25519,
        (ID_ML_DSA_44, ID_ML_DSA_44) => &aws::ML_DSA_44,
        (ID_ML_DSA_65, ID_ML_DSA_65) => &aws::ML_DSA_65,
        (ID_ML_DSA_87, ID_ML_DSA_87) => &aws::ML_DSA_87,
        _ => return None,
    })
}

/// RFC 4055's `RSASSA-PSS-params`, less the default hash, which is SHA-1.
#[derive(Sequence)]
struct Pss {
    #[asn1(context_specific = "0")]
    hash: AlgorithmIdentifier,
    #[asn1(context_specific = "1")]
    mask: Any,
    #[asn1(context_specific = "2", optional = "true")]
    salt_length: Option<u16>,
}

fn pss(algorithm: &AlgorithmIdentifier) -> Option<RsaParameters> {
    let parameters = algorithm.parameters.as_ref().filter(|_| algorithm.oid == ID_RSASSA_PSS)?;
    let Pss { hash, salt_length, .. } = parameters.decode_as().ok()?;
    let usual = match hash.oid {
        ID_SHA_256 => aws::RSA_PSS_2048_8192_SHA256,
        ID_SHA_384 => aws::RSA_PSS_2048_8192_SHA384,
        ID_SHA_512 => aws::RSA_PSS_2048_8192_SHA512,
        _ => return None,
    };
    Some(usual.with_pss_salt_length(RsaPssSaltLength::Custom(salt_length.unwrap_or(20))))
}

/// The curve of an EC key, and the algorithm of any other.
fn kind(key: &SubjectPublicKeyInfo) -> ObjectIdentifier {
    let AlgorithmIdentifier { oid, parameters } = &key.algorithm;
    let curve = parameters.as_ref().filter(|_| *oid == ID_EC_PUBLIC_KEY);
    curve.and_then(|curve| curve.decode_as().ok()).unwrap_or(*oid)
}

fn rsa_bits(key: &SubjectPublicKeyInfo) -> Option<u32> {
    RsaParameters::public_modulus_len(key.subject_public_key.as_bytes()?).ok()
}
