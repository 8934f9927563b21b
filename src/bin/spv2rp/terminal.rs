//! Standard output and error: colour, closed pipes and progress.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};
use spv2rp::{Job, Result};

/// A run shows a bar only once it has taken this long.
const PATIENCE: Duration = Duration::from_millis(500);

/// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<ExitCode> {
    print(|out| serde_json::to_writer(&mut *out, value).map_err(io::Error::from).and_then(|()| writeln!(out)))
}

/// `level` is "error" or "warning".
pub fn complain(level: &str, message: &dyn Display) {
    let style = if level == "error" { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{level}:{style:#} {message}");
}

/// A warning of one line, which may hold a user's text.
pub fn warn(message: &str) {
    complain("warning", &message.replace(char::is_control, " "));
}

/// The bar goes away when the job is dropped.
pub fn with_progress(job: Job) -> Job {
    if !io::stderr().is_terminal() {
        return job;
    }
    let (start, bar) = (Instant::now(), Arc::new(OnceLock::new()));
    job.on_progress(move |begun, total| {
        if start.elapsed() > PATIENCE {
            let style = || {
                ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
            };
            bar.get_or_init(|| ProgressBar::new(total as u64).with_style(style())).set_position(begun as u64);
        }
    })
}
