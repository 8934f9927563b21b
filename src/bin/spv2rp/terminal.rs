//! Standard output and error: colour, closed pipes and progress.

use std::error::Error as _;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};
use spv2rp::{Error, Job, Result};

/// A run shows a bar only once it has taken this long.
const PATIENCE: Duration = Duration::from_millis(500);

/// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
pub fn print<E: Into<Error>>(write: impl FnOnce(&mut dyn Write) -> Result<(), E>) -> Result<ExitCode> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).map_err(E::into).and_then(|()| Ok(out.flush()?)) {
        Err(error) if !is_broken_pipe(&error) => Err(error),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn is_broken_pipe(error: &Error) -> bool {
    let cause = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<ExitCode> {
    print(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Warning,
}

pub fn complain(level: Level, message: &dyn Display) {
    let (level, colour) = match level {
        Level::Error => ("error", AnsiColor::Red),
        Level::Warning => ("warning", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{level}:{style:#} {message}");
}

/// A line on standard error, which may be closed.
pub fn remark(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A warning of one line, which may hold a user's text.
pub fn warn(message: &str) {
    complain(Level::Warning, &message.replace(char::is_control, " "));
}

/// The bar goes away when the job is dropped.
pub fn with_progress(job: Job) -> Job {
    if !io::stderr().is_terminal() {
        return job;
    }
    let start = Instant::now();
    let bar = OnceLock::new();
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
