//! How many sessions of one scheme a node starts at once.
//!
//! Schemes differ in cost ten-thousandfold, and too many slow sessions would all miss their
//! deadlines. So the limit grows while sessions are quick, and shrinks when they are not.

use std::{sync::Mutex, time::Duration};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

use crate::lock;

const QUICK: Duration = Duration::from_secs(1);
const BUDGET_BYTES: usize = 128 << 20;
const LEAST: usize = 2;
const MOST: usize = 1024;

pub(crate) struct Throttle {
    free: Semaphore,
    limit: Mutex<usize>,
    most: usize,
}

pub(crate) struct Turn<'a> {
    throttle: &'a Throttle,
    permit: SemaphorePermit<'a>,
    began: Instant,
}

impl Throttle {
    /// For sessions that take about `footprint` bytes each.
    pub(crate) fn new(footprint: usize) -> Self {
        let most = (BUDGET_BYTES / footprint.max(1)).clamp(1, MOST);
        let limit = LEAST.min(most);
        Self { free: Semaphore::new(limit), limit: Mutex::new(limit), most }
    }

    pub(crate) async fn enter(&self) -> Turn<'_> {
        let permit = self.free.acquire().await.expect("it is never closed");
        Turn { throttle: self, permit, began: Instant::now() }
    }
}

impl Turn<'_> {
    pub(crate) fn succeed(self) {
        let Throttle { free, limit, most } = self.throttle;
        let (mut limit, is_quick) = (lock(limit), self.began.elapsed() < QUICK);
        // A limit that was not reached has not been shown to be bearable.
        if is_quick && *limit < *most && free.available_permits() == 0 {
            *limit += 1;
            free.add_permits(1);
        } else if !is_quick && *limit > LEAST {
            *limit -= 1;
            self.permit.forget();
        }
    }
}
