//! Where the broker is, and how to log in to it.

use std::{fmt, path::PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use tss_core::{Bytes, Error, Result};

/// How to reach a broker. It prints without any password.
#[derive(Clone, Default)]
pub struct Options {
    /// One `nats://` or `tls://` URL, or several with commas between them. A URL may hold
    /// `user:password@` or `token@`, percent-encoded, and then all must hold the same.
    pub url: String,
    /// A NATS `.creds` file.
    pub credentials: Option<PathBuf>,
}

/// A user or token, and any password.
type Login = Option<(String, Option<String>)>;

impl Options {
    /// The servers, and a client's options that log in to them.
    pub(crate) async fn resolve(&self) -> Result<(Vec<ServerAddr>, ConnectOptions)> {
        let (servers, login) = parse_urls(&self.url)?;
        let options = match login {
            Some((user, Some(password))) => ConnectOptions::with_user_and_password(user, password),
            Some((token, None)) => ConnectOptions::with_token(token),
            None => ConnectOptions::new(),
        };
        let Some(path) = &self.credentials else { return Ok((servers, options)) };

        let unread = |error| Error::misuse(format!("cannot read {}: {error}", path.display()));
        let file = Bytes::from(tokio::fs::read(path).await.map_err(unread)?);
        let options = str::from_utf8(&file).ok().and_then(|text| options.credentials(text).ok());
        let bad = || Error::invalid(format!("{} is not a NATS credentials file", path.display()));
        Ok((servers, options.ok_or_else(bad)?))
    }
}

/// Takes the login out of the URLs, because the client logs them.
pub(crate) fn parse_urls(urls: &str) -> Result<(Vec<ServerAddr>, Login)> {
    let bad = || Error::misuse("a broker's URL must be nats://host[:port] or tls://host[:port]");
    let parsed = urls.split(',').map(|url| parse_url(url.trim()).ok_or_else(bad));
    let (servers, mut logins): (Vec<_>, Vec<_>) = parsed.collect::<Result<_>>()?;
    logins.dedup();
    let [login] = <[Login; 1]>::try_from(logins)
        .map_err(|_| Error::misuse("all of a broker's URLs must hold the same login"))?;
    Ok((servers, login))
}

fn parse_url(url: &str) -> Option<(ServerAddr, Login)> {
    let server: ServerAddr = url.parse().ok()?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = server.username().map(|user| (decode(user), server.password().map(decode)));
    if server.is_websocket() || server.host().is_empty() {
        return None;
    }
    let mut url = server.into_inner();
    url.set_password(None).and(url.set_username("")).ok()?;
    // Anything after the port is likely the rest of a password that was not encoded.
    let is_bare = matches!((url.path(), url.query(), url.fragment()), ("" | "/", None, None));
    is_bare.then_some((ServerAddr::from_url(url).ok()?, login))
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = parse_urls(&self.url).map_or("(invalid)".into(), |(servers, _)| {
            servers.iter().map(ServerAddr::as_url_str).collect::<Vec<_>>().join(",")
        });
        f.debug_struct("Options")
            .field("url", &url)
            .field("credentials", &self.credentials)
            .finish()
    }
}
