//! When a new certificate is valid.

use std::time::{Duration, SystemTime};

use der::DateTime;
use tss_core::{Error, Result};
use x509_cert::time::{Time, Validity};

const DAY: u64 = 24 * 60 * 60;

/// A certificate starts this many seconds ago, so that a verifier with a slow clock accepts it.
const SKEW: u64 = 5 * 60;

/// `days` from now, inside the validity of any `authority`.
pub(crate) fn lifetime(days: u32, authority: Option<&Validity>) -> Result<Validity> {
    if days == 0 {
        return Err(Error::misuse("a certificate must last at least 1 day"));
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut start = now.saturating_sub(SKEW);
    if let Some(&Validity { not_before, not_after, .. }) = authority {
        let [first, last] = [not_before, not_after].map(|time| time.to_unix_duration().as_secs());
        let refuse = |reason| Err(Error::invalid(format!("the authority's certificate {reason}")));
        if now < first {
            return refuse(format!("is not valid until {not_before}"));
        }
        if now > last {
            return refuse(format!("expired at {not_after}"));
        }
        start = start.max(first);
        let fit = match (last - start) / DAY {
            fit if fit >= days.into() => None,
            0 => Some("not even 1 day fits".into()),
            1 => Some("only 1 day fits".into()),
            fit => Some(format!("only {fit} days fit")),
        };
        if let Some(fit) = fit {
            let reason = format!("the authority's certificate ends at {not_after}, so {fit}");
            return Err(Error::misuse(reason));
        }
    }
    Ok(Validity::new(time(start)?, time(start + u64::from(days) * DAY)?))
}

/// `UTCTime` through 2049, and `GeneralizedTime` after (RFC 5280, section 4.1.2.5).
fn time(seconds: u64) -> Result<Time> {
    let date = DateTime::from_unix_duration(Duration::from_secs(seconds));
    date.map(Time::from).map_err(|_| Error::misuse("a certificate cannot last past the year 9999"))
}
