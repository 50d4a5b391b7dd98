//! Broadcast through the enclave. A signer speaks once, to the enclave, so it cannot tell two
//! stories and every fault has an author. What matters is afterwards confirmed by signatures.

use tss_core::{Broadcast, ByParty, Bytes, Channel, Error, MAX_PARTIES, Result, codec::List};

use crate::link::{Link, Links};

/// Twice the largest honest statement, and small enough that all of them fit one message.
const MAX_STATEMENT_BYTES: usize = 63 << 10;

/// Each party's statement in turn.
pub(crate) type Statements = List<Bytes, MAX_PARTIES>;

/// The enclave's side.
pub(crate) struct Hub<'a>(pub(crate) &'a Channel, pub(crate) &'a Links);

/// A signer's side.
pub(crate) struct Spoke<'a>(pub(crate) &'a Channel, pub(crate) &'a Link);

impl Broadcast for Hub<'_> {
    fn channel(&self) -> &Channel {
        self.0
    }

    async fn broadcast_bytes(
        &self,
        label: &'static str,
        statement: Bytes,
    ) -> Result<ByParty<Bytes>> {
        let Self(channel, links) = *self;
        let bounded = |from, statement: Bytes| match statement.len() {
            ..=MAX_STATEMENT_BYTES => Ok(statement),
            _ => Err(Error::fault(from, "its statement is oversized")),
        };
        let mut heard = links.receive_all(channel, label, &channel.peers(), bounded).await?;
        heard.insert(channel.me(), statement);
        links.send_all(channel, label, &heard.values().cloned().collect::<Statements>())?;
        Ok(heard)
    }
}

impl Broadcast for Spoke<'_> {
    fn channel(&self) -> &Channel {
        self.0
    }

    async fn broadcast_bytes(
        &self,
        label: &'static str,
        statement: Bytes,
    ) -> Result<ByParty<Bytes>> {
        let Self(channel, link) = *self;
        link.send(channel, label, statement.clone())?;
        let List(statements): Statements = link.receive(channel, label).await?;
        let complete = statements.len() == channel.parties().len();
        let heard: ByParty<_> = channel.parties().iter().zip(statements).collect();
        if !complete || heard[&channel.me()] != statement {
            return Err(Error::fault(link.peer, "it did not relay what was said"));
        }
        Ok(heard)
    }
}
