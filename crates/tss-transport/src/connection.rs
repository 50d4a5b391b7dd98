//! One connection of a link. Reading and writing run side by side, so neither can block the other.

use std::{future::pending, io, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufWriter},
    time::timeout,
};
use tss_core::Bytes;

use crate::{
    frame::Header,
    limits::cost,
    link::{Link, State},
    router::{Inbound, Router},
    tls::Stream,
};

/// An idle connection shows life this often, and is given up after four times as long without any.
const HEARTBEAT: Duration = Duration::from_secs(3);
const SILENCE: Duration = Duration::from_secs(12);

/// The most plaintext in one TLS record.
const RECORD_LEN: usize = 1 << 14;

/// Carries messages both ways until the connection fails. `life` differs after each of our restarts.
pub(crate) async fn serve(
    link: &Arc<Link>,
    mut stream: Stream,
    router: &Router,
    life: u64,
) -> io::Error {
    let served = async {
        stream.write_u64_le(life).await?;
        stream.flush().await?;
        let their_life = timeout(SILENCE, stream.read_u64_le()).await??;
        link.state.send_modify(|state| {
            state.is_connected = true;
            if state.received.0 != their_life {
                state.received = (their_life, 0);
            }
        });
        let (reader, writer) = tokio::io::split(stream);
        tokio::select! {
            failed = read(link, reader, router) => failed,
            failed = write(link, BufWriter::with_capacity(RECORD_LEN, writer)) => failed,
        }
    };
    let Err(error) = served.await;
    match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("it closed the connection"),
        _ => error,
    }
}

async fn read(
    link: &Arc<Link>,
    mut reader: impl AsyncRead + Unpin,
    router: &Router,
) -> io::Result<!> {
    loop {
        let mut header = [0; Header::LEN];
        timeout(SILENCE, reader.read_exact(&mut header)).await??;
        let header =
            Header::parse(&header).ok_or_else(|| io::Error::other("it sent a malformed frame"))?;
        link.state.send_if_modified(|state| {
            let delivered =
                state.unacknowledged.partition_point(|queued| queued.sequence <= header.ack);
            state.unacknowledged.drain(..delivered).count() > 0
        });
        if header.sequence == 0 {
            continue;
        }

        // At the cap we stop reading, and TCP makes the peer wait.
        let quota = link.quota.clone().acquire_many_owned(cost(header.len as usize)).await;
        let quota = quota.map_err(io::Error::other)?;
        let mut bytes = Bytes::zeroed(header.len as usize);
        for piece in bytes.chunks_mut(4 * RECORD_LEN) {
            timeout(SILENCE, reader.read_exact(piece)).await??;
        }
        if header.sequence > link.state.borrow().received.1 {
            link.state.send_modify(|state| state.received.1 = header.sequence);
            router.deliver(link, header.session, Inbound { from: link.peer, bytes, quota })?;
        }
    }
}

async fn write(link: &Link, mut writer: impl AsyncWrite + Unpin) -> io::Result<!> {
    let (mut sent, mut acknowledged) = (0, 0);
    loop {
        let is_done = |state: &State| state.is_closing && state.unacknowledged.is_empty();
        let has_news = |state: &State| {
            let newest = state.unacknowledged.back().map_or(0, |queued| queued.sequence);
            newest > sent || state.received.1 != acknowledged || is_done(state)
        };
        // Running out of time means that a heartbeat is due.
        timeout(HEARTBEAT, link.wait_until(has_news)).await.ok();

        let (unsent, is_done) = {
            let state = link.state.borrow();
            let first = state.unacknowledged.partition_point(|queued| queued.sequence <= sent);
            acknowledged = state.received.1;
            (state.unacknowledged.range(first..).cloned().collect::<Vec<_>>(), is_done(&state))
        };
        if unsent.is_empty() {
            writer.write_all(&Header::ack_only(acknowledged).to_bytes()).await?;
        }
        for queued in unsent {
            (sent, acknowledged) = (queued.sequence, link.state.borrow().received.1);
            let (session, len) = (queued.origin.id, queued.bytes.len() as u32);
            writer
                .write_all(&Header { ack: acknowledged, sequence: sent, session, len }.to_bytes())
                .await?;
            writer.write_all(&queued.bytes).await?;
        }
        writer.flush().await?;

        if is_done {
            // Reading on until the peer hangs up keeps a reset from destroying our last frames.
            writer.shutdown().await?;
            return pending().await;
        }
    }
}
