//! Times and sizes as people read them.

use std::time::Duration;

pub(crate) fn time(duration: Duration) -> String {
    scaled(duration.as_secs_f64() * 1e6, &["µs", "ms", "s"])
}

pub(crate) fn size(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB"])
}

fn scaled(value: f64, units: &[&str]) -> String {
    let step = ((value.max(1.0).log10() / 3.0) as usize).min(units.len() - 1);
    let value = value / 1000f64.powi(step as i32);
    format!("{value:.*} {}", usize::from(step > 0 && value < 100.0), units[step])
}
