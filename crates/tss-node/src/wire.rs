//! What nodes say to each other. Each line carries one question, or one attempt at a request.

use std::sync::Arc;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::sync::{Mutex, mpsc};
use tss_core::{
    Bytes, Digest, Error, MAX_PARTIES, Parties, PartyId,
    codec::{self, List},
};
use tss_transport::Line;

use crate::{
    Failure, KeyInfo, Kind, Name, Node, Result,
    keys::{Entry, Sharing},
    request::{HEAD_BYTES, Request},
    serve,
};

/// Raised whenever these messages change.
const VERSION: u8 = 1;
/// Room for a message's head, and for a committee of any size.
const MAX_OPENING_BYTES: usize = HEAD_BYTES + 2 * MAX_PARTIES + 1024;
/// The most that a holder lists of a key's sharings, or of the keys with one name.
pub(crate) const MAX_LISTED: usize = 256;

/// The first message of a line, and all of a letter.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Topic {
    Hello,
    Ask(Request),
    /// The request with this id needs no answer any more.
    Withdraw(Digest),
    Find(Name),
    /// Which shares of this key the receiver has.
    Locate(Digest),
    Package {
        key: Digest,
        sharing: Digest,
    },
}

/// What a requester says after [`Topic::Ask`].
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// With the receiver's share, in an import.
    Start(Plan, Bytes),
    /// More of a long message.
    Piece(Bytes),
    /// Every party has all of a long message.
    Go,
    /// The request has succeeded, perhaps without the receiver.
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// Which shares to use, unless the key is new.
    pub(crate) sharing: Option<Sharing>,
    /// The holders who use them.
    pub(crate) team: Parties,
    /// One from each party. The session id hashes them, so no requester can make it repeat.
    pub(crate) tickets: List<Digest, MAX_PARTIES>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Answer {
    Failed(Failure),
    Finished,
    /// The operator has yet to decide.
    Pending,
    Approved {
        ticket: Digest,
        sharings: List<Sharing, MAX_LISTED>,
    },
    /// The sender is ready for the next piece, or for [`Order::Go`].
    More,
    Progress {
        task: String,
        done: u64,
        expected: u64,
    },
    Signature(Bytes),
    Key(KeyInfo),
    Known(List<Entry, MAX_LISTED>),
    Held(List<Sharing, MAX_LISTED>),
    Package(Bytes),
}

impl Topic {
    pub(crate) fn encode(&self, roster: Digest) -> Bytes {
        codec::encode(&(VERSION, roster, self))
    }

    pub(crate) fn decode(bytes: &[u8], roster: Digest) -> Result<Self> {
        let refuse = |reason: &str| Err(Kind::Usage.because(reason));
        match bytes.split_first().map(|(&version, rest)| (version, rest.split_first_chunk())) {
            _ if bytes.len() > MAX_OPENING_BYTES => refuse("the request is too long"),
            Some((VERSION, Some((theirs, topic)))) if *theirs == roster.0 => {
                codec::decode(topic).or_else(|_| refuse("the request is malformed"))
            }
            Some((VERSION, _)) => {
                refuse("its roster differs from ours in an id, name, role or identity")
            }
            _ => refuse("it runs a release of tss whose messages differ from ours"),
        }
    }
}

/// A line to a peer, or to this node itself, which takes part in its own requests as any other does.
pub(crate) struct Wire {
    pub(crate) peer: PartyId,
    way: Way,
}

enum Way {
    Remote(Line),
    Local(mpsc::UnboundedSender<Bytes>, Mutex<mpsc::UnboundedReceiver<Bytes>>),
}

impl Wire {
    /// Fails if `peer` is not connected.
    pub(crate) async fn open(node: &Arc<Node>, peer: PartyId, topic: Bytes) -> Result<Self> {
        if peer != node.me {
            return Ok(node
                .mesh
                .open(peer, topic)
                .await
                .map_err(|error| lost(peer, error))?
                .into());
        }
        let ((there, from_here), (back, from_there)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        there.send(topic).ok();
        serve::spawn(node, Self { peer, way: Way::Local(back, from_here.into()) });
        Ok(Self { peer, way: Way::Local(there, from_there.into()) })
    }

    /// Opens a wire for one answer.
    pub(crate) async fn query(node: &Arc<Node>, peer: PartyId, topic: &Topic) -> Result<Answer> {
        let query = async {
            Self::open(node, peer, topic.encode(node.roster.digest)).await?.answer().await
        };
        crate::within(crate::PATIENCE, query).await
    }

    pub(crate) fn is_open(&self) -> bool {
        match &self.way {
            Way::Remote(line) => line.is_open(),
            Way::Local(sender, _) => !sender.is_closed(),
        }
    }

    pub(crate) async fn send(&self, message: &impl Serialize) -> Result<()> {
        let bytes = codec::encode(message);
        match &self.way {
            Way::Remote(line) => line.send(bytes).await.map_err(|error| lost(self.peer, error)),
            Way::Local(sender, _) => sender.send(bytes).map_err(|_| hung_up()),
        }
    }

    pub(crate) async fn bytes(&self) -> Result<Bytes> {
        match &self.way {
            Way::Remote(line) => line.receive().await.map_err(|error| lost(self.peer, error)),
            Way::Local(_, receiver) => receiver.lock().await.recv().await.ok_or_else(hung_up),
        }
    }

    pub(crate) async fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        codec::decode(&self.bytes().await?).map_err(|_| unexpected())
    }

    /// The next answer, with a failure as an error.
    pub(crate) async fn answer(&self) -> Result<Answer> {
        match self.receive().await? {
            Answer::Failed(failure) => Err(failure.quoted()),
            answer => Ok(answer),
        }
    }
}

impl From<Line> for Wire {
    fn from(line: Line) -> Self {
        Self { peer: line.peer(), way: Way::Remote(line) }
    }
}

pub(crate) fn unexpected() -> Failure {
    Kind::Fault.because("a message between the nodes was malformed or out of turn")
}

fn hung_up() -> Failure {
    Kind::Unavailable.because("it hung up")
}

fn lost(peer: PartyId, error: Error) -> Failure {
    match error {
        Error::Timeout { step, .. } => {
            Failure { suspects: peer.into(), ..Kind::Unavailable.because(step) }
        }
        other => other.into(),
    }
}
