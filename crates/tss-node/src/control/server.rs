//! The node's end of the control socket.

use std::{fs, io, os::unix::fs::PermissionsExt, path::PathBuf, sync::Arc, time::Duration};

use futures_util::{SinkExt, StreamExt, stream};
use serde::Serialize;
use tokio::{
    net::{UnixListener, UnixStream},
    sync::mpsc,
    task::JoinSet,
    time::sleep,
};
use tokio_util::{
    bytes,
    codec::{FramedRead, FramedWrite},
};
use tss_core::{Bytes, codec};

use super::{Command, RELEASE, Reply, framing, with_short_path};
use crate::{Home, Kind, Node, Observer, Result};

/// Takes commands for a node until it is dropped.
#[derive(Debug)]
pub struct Server {
    socket: PathBuf,
    _task: JoinSet<()>,
}

impl Server {
    /// Listens in `home`, whose store `node` must have open: that shows an older socket to be dead.
    pub fn start(node: &Arc<Node>, home: &Home) -> Result<Self> {
        let socket = home.socket();
        fs::remove_file(&socket).ok();
        let listener = with_short_path(&socket, |path| UnixListener::bind(path)).and_then(|it| {
            fs::set_permissions(&socket, fs::Permissions::from_mode(0o600)).map(|()| it)
        });
        let failed = |error| Kind::Usage.because(format!("cannot listen on {socket:?}: {error}"));
        let mut task = JoinSet::new();
        task.spawn(accept(node.clone(), listener.map_err(failed)?));
        Ok(Self { socket, _task: task })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        fs::remove_file(&self.socket).ok();
    }
}

async fn accept(node: Arc<Node>, listener: UnixListener) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve(node.clone(), stream))),
            Err(error) => {
                tracing::warn!(%error, "cannot accept a command");
                sleep(Duration::from_millis(100)).await;
            }
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(node: Arc<Node>, stream: UnixStream) {
    let ((reader, writer), (reply, mut replies)) = (stream.into_split(), mpsc::unbounded_channel());
    let (mut frames, mut commands) = (FramedRead::new(reader, framing()), JoinSet::new());
    let read = async {
        while let Some(Ok(frame)) = frames.next().await {
            let Some((&number, command)) = frame.split_first_chunk::<8>() else { return };
            let (node, reply, command) = (node.clone(), reply.clone(), parse(command));
            commands.spawn(async move {
                let tell = |what: Reply| drop(reply.send(codec::encode(&(number, what))));
                let done = async { obey(&node, command?, &|news| tell(Reply::News(news))).await };
                tell(Reply::Done(done.await));
            });
            while commands.try_join_next().is_some() {}
        }
    };
    let replies = stream::poll_fn(|context| replies.poll_recv(context));
    let mut replies = replies.map(|reply| io::Result::Ok(bytes::Bytes::from_owner(reply)));
    let mut writer = FramedWrite::new(writer, framing());
    tokio::select! { () = read => {}, _ = writer.send_all(&mut replies) => {} }
}

fn parse(frame: &[u8]) -> Result<Command> {
    match codec::decode::<(String, Command)>(frame) {
        Ok((release, command)) if release == RELEASE => Ok(command),
        _ => {
            Err(Kind::Usage.because(format!("the node runs tss {RELEASE}; restart it to upgrade")))
        }
    }
}

async fn obey(node: &Arc<Node>, command: Command, observe: Observer<'_>) -> Result<Bytes> {
    fn encode(value: impl Serialize) -> Bytes {
        codec::encode(&value)
    }
    match command {
        Command::Submit(task) => node.submit(task, observe).await.map(encode),
        Command::Pending => Ok(encode(node.pending())),
        Command::Decide(id, approve) => node.decide(id, approve).await.map(encode),
        Command::Keys => node.keys().await.map(encode),
        Command::Key(name) => node.key(&name).await.map(encode),
        Command::Erase(name, fingerprint) => node.erase(&name, &fingerprint).await.map(encode),
        Command::Audit(first, count) => node.audit(first, count.into()).await.map(encode),
        Command::Backup(path) => node.backup(path).await.map(encode),
        Command::Status => Ok(encode(node.status().await)),
    }
}
