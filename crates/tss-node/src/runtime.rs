//! Time, threads and randomness.

use std::{
    panic,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{sync::oneshot, task::spawn_blocking, time::timeout};
use tss_core::{Digest, Seed, system_rng};
use tss_store::{DiskStore, Update};

use crate::{Kind, Result};

/// How long a node waits for any one step of a peer.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(limit, work)
        .await
        .unwrap_or_else(|_| Err(Kind::Unavailable.because("it did not answer")))
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
        Err(error) => Err(Kind::Unavailable.because(error)),
    }
}

/// Submits `update` at once. Awaiting the result tells when it is durable.
pub(crate) fn commit(
    store: &DiskStore,
    update: Update,
) -> impl Future<Output = Result<()>> + use<> {
    let (tell, told) = oneshot::channel();
    store.submit(update, move |result| {
        if let Err(error) = &result {
            tracing::error!(%error, "cannot write");
        }
        tell.send(result).ok();
    });
    async { Ok(told.await.map_err(|_| Kind::Storage.because("the store has closed"))??) }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn random_digest() -> Digest {
    Digest(*Seed::random(&mut system_rng()).expose())
}
