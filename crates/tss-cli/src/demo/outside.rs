//! A second opinion on the demo's signature, from a verifier that we did not write.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow};
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256K1_SHA256_ASN1, ECDSA_P384_SHA384_ASN1,
    ECDSA_P521_SHA512_ASN1, ED25519, ML_DSA_44, ML_DSA_65, ML_DSA_87, ParsedPublicKey,
    PqdsaVerifier, VerificationAlgorithm,
};

/// aws-lc-rs takes the message in one piece.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// How a scheme's name starts, or for ECDSA ends; its algorithm, and the standard.
const ALGORITHMS: [(&str, &dyn VerificationAlgorithm, &str); 8] = [
    ("ml-dsa-44", &ML_DSA_44, "FIPS 204"),
    ("ml-dsa-65", &ML_DSA_65, "FIPS 204"),
    ("ml-dsa-87", &ML_DSA_87, "FIPS 204"),
    ("frost-ed25519", &ED25519, "RFC 8032"),
    ("-secp256k1", &ECDSA_P256K1_SHA256_ASN1, "ECDSA"),
    ("-p256", &ECDSA_P256_SHA256_ASN1, "ECDSA"),
    ("-p384", &ECDSA_P384_SHA384_ASN1, "ECDSA"),
    ("-p521", &ECDSA_P521_SHA512_ASN1, "ECDSA"),
];

/// Says what the verifier found, and fails if it refuses the signature.
pub(super) fn verify(
    scheme: &str,
    key: &[u8],
    file: &Path,
    context: &[u8],
    signature: &[u8],
) -> Result<String> {
    let is_ecdsa = |curve| scheme.ends_with(curve) && !scheme.starts_with("frost");
    let Some((_, algorithm, standard)) =
        ALGORITHMS.into_iter().find(|row| scheme.starts_with(row.0) || is_ecdsa(row.0))
    else {
        return Ok("no outside verifier is built in for this scheme".into());
    };
    let unreadable = || format!("cannot read {file:?}");
    if fs::metadata(file).with_context(unreadable)?.len() > MAX_FILE_BYTES {
        return Ok(
            "aws-lc-rs was not asked: it needs the whole file in memory, and this is over 32 MiB"
                .into(),
        );
    }
    let key = ParsedPublicKey::new(algorithm, key)?;
    let message = fs::read(file).with_context(unreadable)?;
    let verified = match context {
        [] => key.verify_sig(&message, signature),
        _ => PqdsaVerifier::new(&key)?.verify_with_context(&message, context, signature),
    };
    verified.map_err(|_| anyhow!("aws-lc-rs refuses the signature"))?;
    Ok(format!("aws-lc-rs, an unmodified {standard} verifier, accepts it"))
}
