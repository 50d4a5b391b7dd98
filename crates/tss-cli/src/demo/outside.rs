//! A second opinion on the demo's signature, from a verifier that we did not write.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow};
use aws_lc_rs::signature::{ML_DSA_44, ML_DSA_65, ML_DSA_87, ParsedPublicKey, PqdsaVerifier};

/// aws-lc-rs takes the message in one piece.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// Says what the verifier found, and fails if it refuses the signature.
pub(super) fn verify(
    scheme: &str,
    key: &[u8],
    file: &Path,
    context: &[u8],
    signature: &[u8],
) -> Result<String> {
    let algorithms =
        [("ml-dsa-44", &ML_DSA_44), ("ml-dsa-65", &ML_DSA_65), ("ml-dsa-87", &ML_DSA_87)];
    let Some((_, algorithm)) = algorithms.into_iter().find(|(name, _)| scheme.starts_with(name))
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
    PqdsaVerifier::new(&ParsedPublicKey::new(algorithm, key)?)?
        .verify_with_context(&fs::read(file).with_context(unreadable)?, context, signature)
        .map_err(|_| anyhow!("aws-lc-rs refuses the signature"))?;
    Ok("aws-lc-rs, an unmodified FIPS 204 verifier, accepts it".into())
}
