//! The one connection to the broker, which mends itself.

use std::time::Duration;

use async_nats::{Client, Event, connection::State};
use tokio::sync::watch;
use tss_core::{Error, Result};

use crate::{Options, pipe::WINDOW, subject::Name};

/// Three of these without a word from the broker end the connection.
const PING_INTERVAL: Duration = Duration::from_secs(3);
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_STEP: Duration = Duration::from_millis(25);
const LONGEST_RETRY: Duration = Duration::from_millis(500);

pub(crate) const DOWN: &str = "there is no connection to the broker";

#[derive(Clone)]
pub(crate) struct Connection {
    pub(crate) client: Client,
    losses: watch::Sender<()>,
}

impl Connection {
    /// Starts to connect, and does not wait for it.
    pub(crate) async fn start(me: Name, options: &Options) -> Result<Self> {
        let (servers, login) = options.resolve().await?;
        let losses = watch::Sender::new(());
        let notice = losses.clone();
        let client = login
            .retry_on_initial_connect()
            .reconnect_delay_callback(|attempt| {
                LONGEST_RETRY.min(RETRY_STEP * attempt.saturating_sub(1).min(1000) as u32)
            })
            // An untrusted broker does not get to choose where we connect and log in.
            .ignore_discovered_servers()
            .ping_interval(PING_INTERVAL)
            .request_timeout(Some(REQUEST_TIMEOUT))
            .custom_inbox_prefix(me.replies())
            // A full window, and the frames that need no credit.
            .subscription_capacity(2 * WINDOW)
            .event_callback(move |event| {
                match event {
                    Event::Disconnected => {
                        tracing::warn!("lost the connection to the broker");
                        notice.send_replace(());
                    }
                    Event::ServerError(error) => tracing::warn!(?error, "the broker objects"),
                    _ => {}
                }
                async {}
            })
            .connect(servers)
            .await
            .map_err(|error| Error::misuse(format!("cannot use this broker: {}", error.kind())))?;
        Ok(Self { client, losses })
    }

    pub(crate) fn is_up(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Ends at the first loss of the connection after this call.
    pub(crate) fn lost(&self) -> impl Future<Output = ()> + use<> {
        let mut losses = self.losses.subscribe();
        async move { losses.changed().await.unwrap_or_default() }
    }

    /// Runs `work` only while the connection lasts. The client would queue it for the next one.
    pub(crate) async fn while_up<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let lost = self.lost();
        if !self.is_up() {
            return None;
        }
        tokio::select! {
            output = work => Some(output),
            () = lost => None,
        }
    }
}
