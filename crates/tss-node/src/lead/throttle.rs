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
const LEAST: usize = 2;
const MOST: usize = 1024;

pub(crate) struct Throttle {
    free: Semaphore,
    limit: Mutex<usize>,
}

pub(crate) struct Turn<'a> {
    throttle: &'a Throttle,
    permit: SemaphorePermit<'a>,
    began: Instant,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { free: Semaphore::new(LEAST), limit: Mutex::new(LEAST) }
    }
}

impl Throttle {
    pub(crate) async fn enter(&self) -> Turn<'_> {
        let permit = self.free.acquire().await.expect("it is never closed");
        Turn { throttle: self, permit, began: Instant::now() }
    }
}

impl Turn<'_> {
    pub(crate) fn succeed(self) {
        let Throttle { free, limit } = self.throttle;
        let (mut limit, is_quick) = (lock(limit), self.began.elapsed() < QUICK);
        // A limit that was not reached has not been shown to be bearable.
        if is_quick && *limit < MOST && free.available_permits() == 0 {
            *limit += 1;
            free.add_permits(1);
        } else if !is_quick && *limit > LEAST {
            *limit -= 1;
            self.permit.forget();
        }
    }
}
