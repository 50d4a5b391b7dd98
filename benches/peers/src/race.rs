//! Measures two contestants in alternating laps, so that a noisy machine slows both alike.

use std::time::Duration;

use cpu_time::ProcessTime;

const LAPS: usize = 20;

/// Mean CPU time for one operation.
pub struct Times {
    pub ours_us: f64,
    pub peer_us: f64,
}

/// Adds up the CPU time of the work that counts, and the operations that it completed.
#[derive(Default)]
pub struct Stopwatch {
    time: Duration,
    operations: f64,
}

impl Stopwatch {
    /// Times `count` operations.
    pub fn repeat(&mut self, count: u32, mut operation: impl FnMut()) {
        self.include(|| (0..count).for_each(|_| operation()));
        self.operations += f64::from(count);
    }

    /// Times one operation.
    pub fn once<T>(&mut self, operation: impl FnOnce() -> T) -> T {
        self.operations += 1.0;
        self.include(operation)
    }

    /// Times work that the operations share.
    pub fn include<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = ProcessTime::now();
        let output = work();
        self.time += start.elapsed();
        output
    }

    /// Counts time that was measured elsewhere.
    pub fn add(&mut self, time: Duration, operations: f64) {
        (self.time, self.operations) = (self.time + time, self.operations + operations);
    }

    fn mean_us(&self) -> f64 {
        self.time.as_secs_f64() * 1e6 / self.operations
    }
}

pub fn race(ours: impl FnMut(&mut Stopwatch), peer: impl FnMut(&mut Stopwatch)) -> Times {
    race_for(LAPS, ours, peer)
}

pub fn race_for(
    laps: usize,
    mut ours: impl FnMut(&mut Stopwatch),
    mut peer: impl FnMut(&mut Stopwatch),
) -> Times {
    // One lap warms the caches and is not counted.
    ours(&mut Stopwatch::default());
    peer(&mut Stopwatch::default());
    let (mut our_watch, mut peer_watch) = Default::default();
    for _ in 0..laps {
        ours(&mut our_watch);
        peer(&mut peer_watch);
    }
    Times { ours_us: Stopwatch::mean_us(&our_watch), peer_us: Stopwatch::mean_us(&peer_watch) }
}
