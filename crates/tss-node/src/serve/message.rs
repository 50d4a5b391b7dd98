//! Reading the approved message, of which a request carries only the head.

use aws_lc_rs::digest::{Context, SHA256};
use tokio::{sync::SemaphorePermit, time::Instant};
use tss_core::scheme::{Message, PublicKey};

use super::Case;
use crate::{
    Kind, MAX_MESSAGE_BYTES, PATIENCE, Result,
    request::Content,
    wire::{Answer, Order, Wire, unexpected},
    within,
};

/// Memory for the message, in a scheme that holds it whole. Only those limit its length.
pub(super) async fn room<'a>(
    case: &'a Case,
    content: &Content,
) -> Result<Option<SemaphorePermit<'a>>> {
    if content.is_whole() || case.served.scheme().check_length(MAX_MESSAGE_BYTES).is_ok() {
        return Ok(None);
    }
    let mebibytes = content.len.div_ceil(1 << 20) as u32;
    within(PATIENCE, async { Ok(case.node.message_room.acquire_many(mebibytes).await.ok()) }).await
}

pub(super) async fn read(
    wire: &Wire,
    key: &dyn PublicKey,
    context: &[u8],
    content: &Content,
) -> Result<Message> {
    let mut hasher = key.hasher(context)?;
    hasher.reserve(content.len)?;
    hasher.update(&content.head)?;
    if content.is_whole() {
        return Ok(hasher.finish());
    }
    let (mut check, mut rest) = (Context::new(&SHA256), content.len - content.head.len() as u64);
    check.update(&content.head);
    let began = Instant::now();
    while rest > 0 {
        wire.send(&Answer::More).await?;
        let Order::Piece(piece) = within(PATIENCE, wire.receive()).await? else {
            return Err(unexpected());
        };
        let left = rest.checked_sub(piece.len() as u64).filter(|&left| left < rest);
        rest = left.ok_or_else(unexpected)?;
        check.update(&piece);
        hasher.update(&piece)?;
    }
    if check.finish().as_ref() != content.sha256 {
        return Err(Kind::Fault.because("the message is not the one that was approved"));
    }
    wire.send(&Answer::More).await?;
    // Another party's link may be a hundred times slower than ours.
    let Order::Go = within(PATIENCE + 100 * began.elapsed(), wire.receive()).await? else {
        return Err(unexpected());
    };
    Ok(hasher.finish())
}
