//! Results go to standard output, and all else to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
    time::Duration,
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use tss::node::{Client, ID_DIGITS, News, Report, Task};

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints one line of JSON, or the text.
    pub(crate) fn show(self, json: Value, text: impl Display) -> Result<()> {
        let shown = if self.json { json.to_string() } else { text.to_string() };
        match writeln!(io::stdout(), "{}", shown.trim_end()) {
            // Whoever reads, such as `head`, has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
            written => Ok(written?),
        }
    }
}

pub(crate) fn note(text: impl Display) {
    // With no standard error there is nowhere left to complain.
    writeln!(io::stderr(), "{text}").ok();
}

pub(crate) fn labelled(lines: &[(&str, String)]) -> String {
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    lines.iter().map(|(label, text)| format!("  {label:width$}  {text}\n")).collect()
}

pub(crate) fn table<const N: usize>(head: [&str; N], rows: Vec<[String; N]>) -> String {
    let rows = [vec![head.map(String::from)], rows].concat();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        String::from_iter(cells).trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Submits `task`, and shows whom it waits for and how far it has come.
pub(crate) async fn follow(client: &Client, task: Task) -> Result<Report> {
    let bar = ProgressBar::new_spinner();
    bar.enable_steady_tick(Duration::from_millis(120));
    let working = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {elapsed}")?;
    let observe = |news| match news {
        News::Waiting { request, machines } => {
            let reasons = machines.iter().map(|(name, reason)| format!("\n  {name}: {reason}"));
            let reasons = String::from_iter(reasons);
            bar.suspend(|| note(format!("Request {request:.ID_DIGITS$} waits for{reasons}")));
        }
        News::Working { task, done, expected } => {
            bar.set_style(working.clone());
            bar.set_message(task);
            bar.update(|state| (state.set_len(expected.max(done)), state.set_pos(done)).1);
        }
    };
    let report = client.submit(task, &observe).await;
    bar.finish_and_clear();
    Ok(report?)
}
