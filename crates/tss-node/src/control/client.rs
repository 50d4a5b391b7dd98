//! The operator's end of the control socket.

use std::{
    collections::HashMap,
    io,
    os::unix::net,
    path::{self, Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use futures_util::{SinkExt, StreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::{net::UnixStream, sync::mpsc, task::JoinSet};
use tokio_util::{
    bytes,
    codec::{FramedRead, FramedWrite},
};
use tss_core::{Bytes, Digest, codec};

use super::{Command, RELEASE, Reply, framing, with_short_path};
use crate::{
    AuditEntry, Body, Home, Job, KeyInfo, Kind, Listed, Name, Observer, Pending, Report, Result,
    Status, Task, failure::require, lock,
};

/// `None` once the connection is lost.
type Calls = Arc<Mutex<Option<HashMap<u64, mpsc::UnboundedSender<Reply>>>>>;

/// Calls the methods of a [`Node`](crate::Node) that runs in another process, many at once.
#[derive(Debug)]
pub struct Client {
    commands: mpsc::UnboundedSender<Bytes>,
    calls: Calls,
    numbers: AtomicU64,
    _task: JoinSet<()>,
}

impl Client {
    /// Connects to the node in `home`. Call it in a tokio runtime.
    pub fn connect(home: &Home) -> Result<Self> {
        let stream = with_short_path(&home.socket(), |path| net::UnixStream::connect(path));
        let stream = stream.and_then(|it| it.set_nonblocking(true).and(UnixStream::from_std(it)));
        let stream = stream.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => Kind::NoNode
                .because(format!("no node is running in {:?}; `tss node` starts one", home.0)),
            _ => Kind::NoNode.because(format!("cannot reach the node in {:?}: {error}", home.0)),
        })?;
        let ((commands, queue), mut task) = (mpsc::unbounded_channel(), JoinSet::new());
        let calls = Arc::new(Mutex::new(Some(HashMap::new())));
        task.spawn(carry(stream, queue, calls.clone()));
        Ok(Self { commands, calls, numbers: 0.into(), _task: task })
    }

    /// See [`Node::submit`](crate::Node::submit). The task goes on until this client is dropped.
    pub async fn submit(&self, mut task: Task, observe: Observer<'_>) -> Result<Report> {
        match &mut task.job {
            Job::Sign { body: Body::File(path), .. } => *path = for_the_node(path)?,
            Job::Sign { body: Body::Bytes(bytes), .. } => {
                require(bytes.len() <= 64 << 20, || "a message over 64 MiB must be in a file")?;
            }
            _ => {}
        }
        self.call_observing(Command::Submit(task), observe).await
    }

    /// See [`Node::pending`](crate::Node::pending).
    pub async fn pending(&self) -> Result<Vec<Pending>> {
        self.call(Command::Pending).await
    }

    /// See [`Node::decide`](crate::Node::decide).
    pub async fn decide(&self, id: Digest, approve: bool) -> Result<()> {
        self.call(Command::Decide(id, approve)).await
    }

    /// See [`Node::keys`](crate::Node::keys).
    pub async fn keys(&self) -> Result<Vec<Listed>> {
        self.call(Command::Keys).await
    }

    /// See [`Node::key`](crate::Node::key).
    pub async fn key(&self, name: &Name) -> Result<KeyInfo> {
        self.call(Command::Key(name.clone())).await
    }

    /// See [`Node::erase`](crate::Node::erase).
    pub async fn erase(&self, name: &Name, fingerprint: &str) -> Result<()> {
        self.call(Command::Erase(name.clone(), fingerprint.into())).await
    }

    /// See [`Node::audit`](crate::Node::audit).
    pub async fn audit(&self, first: u64, count: u16) -> Result<Vec<(u64, AuditEntry)>> {
        self.call(Command::Audit(first, count)).await
    }

    /// See [`Node::backup`](crate::Node::backup).
    pub async fn backup(&self, path: &Path) -> Result<()> {
        self.call(Command::Backup(for_the_node(path)?)).await
    }

    /// See [`Node::status`](crate::Node::status).
    pub async fn status(&self) -> Result<Status> {
        self.call(Command::Status).await
    }

    async fn call<T: DeserializeOwned>(&self, command: Command) -> Result<T> {
        self.call_observing(command, &|_| {}).await
    }

    async fn call_observing<T: DeserializeOwned>(
        &self,
        command: Command,
        observe: Observer<'_>,
    ) -> Result<T> {
        let (number, (reply, mut replies)) =
            (self.numbers.fetch_add(1, Ordering::Relaxed), mpsc::unbounded_channel());
        lock(&self.calls).as_mut().map(|calls| calls.insert(number, reply));
        self.commands.send(codec::encode(&(number, RELEASE, command))).ok();
        loop {
            match replies.recv().await {
                Some(Reply::News(news)) => observe(news),
                Some(Reply::Done(done)) => return Ok(codec::decode(&done?)?),
                None => return Err(Kind::NoNode.because("the node stopped before it answered")),
            }
        }
    }
}

/// The node has a working directory of its own.
fn for_the_node(path: &Path) -> Result<PathBuf> {
    let failed = |error| Kind::Usage.because(format!("cannot use the path {path:?}: {error}"));
    let path = path::absolute(path).map_err(failed)?;
    require(path.to_str().is_some(), || format!("the path {path:?} is not UTF-8")).map(|()| path)
}

async fn carry(stream: UnixStream, mut queue: mpsc::UnboundedReceiver<Bytes>, calls: Calls) {
    let (reader, writer) = stream.into_split();
    let read = async {
        let mut frames = FramedRead::new(reader, framing());
        while let Some(Ok(frame)) = frames.next().await
            && let Ok((number, reply)) = codec::decode::<(u64, Reply)>(&frame)
            && let Some(calls) = &mut *lock(&calls)
        {
            let caller = match reply {
                Reply::News(_) => calls.get(&number).cloned(),
                Reply::Done(_) => calls.remove(&number),
            };
            caller.map(|caller| caller.send(reply));
        }
    };
    let commands = stream::poll_fn(|context| queue.poll_recv(context));
    let mut commands = commands.map(|command| io::Result::Ok(bytes::Bytes::from_owner(command)));
    let mut writer = FramedWrite::new(writer, framing());
    tokio::select! { () = read => {}, _ = writer.send_all(&mut commands) => {} }
    *lock(&calls) = None;
}
