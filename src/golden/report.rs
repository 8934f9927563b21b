//! What a check found, as data and as plain text.

use std::fmt;
use std::path::Path;

use super::{folder, junit};
use crate::error::{Error, Result, printable};
use crate::resource::{self, write_atomically};

/// What became of one golden file, or of a fixture that gave none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The golden file holds what its fixture gives.
    Passed,
    /// It holds something else.
    Differs,
    /// It doesn't exist.
    Missing,
    /// No fixture gives it.
    Orphaned,
    /// The fixture could not be translated or run, or a file could not be read or written.
    Failed,
    /// Blessing replaced it.
    Updated,
    /// Blessing made it.
    Added,
    /// Blessing removed it.
    Removed,
}

impl Status {
    /// Whether the check can pass with this.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Passed | Self::Updated | Self::Added | Self::Removed)
    }
}

/// One word in lower case.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Differs => "different",
            Self::Missing => "missing",
            Self::Orphaned => "orphaned",
            Self::Failed => "failed",
            Self::Updated => "updated",
            Self::Added => "added",
            Self::Removed => "removed",
        })
    }
}

/// One line of a [`Report`], with its diff or error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The golden file's path from its folder, or the fixture's if that failed. Control characters are escaped.
    pub name: String,
    /// What became of it.
    pub status: Status,
    /// A unified diff, a count of pixels or an error, in whole lines of plain text. Often empty.
    pub details: String,
}

impl Case {
    pub(super) fn new(name: &str, status: Status, details: String) -> Self {
        Self { name: printable(name).into_owned(), status, details }
    }

    pub(super) fn failed(name: &str, error: &Error) -> Self {
        Self::new(name, Status::Failed, format!("{error}\n"))
    }
}

/// A note about these files, if there are any.
pub(super) fn note(text: &str, names: &[&str]) -> Option<String> {
    const LISTED: usize = 10;
    let listed = names.iter().take(LISTED).map(|name| printable(name)).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => None,
        1..=LISTED => Some(format!("{text}: {listed}")),
        count => Some(format!("{text}: {listed} and {} more", count - LISTED)),
    }
}

/// The outcome of a [`Check`](super::Check). `Display` gives the cases that didn't simply pass, notes and summary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a report may hold differences"]
pub struct Report {
    cases: Vec<Case>,
    notes: Vec<String>,
}

impl Report {
    pub(super) fn new(mut cases: Vec<Case>, notes: Vec<String>) -> Self {
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Self { cases, notes }
    }

    /// Every case, sorted by name.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Advice for people that doesn't fail the check, such as which golden files blessing again would make stricter.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether the golden folder now holds exactly what the fixtures give.
    pub fn passed(&self) -> bool {
        self.cases.iter().all(|case| case.status.is_ok())
    }

    /// Counts by status, such as `41 passed, 2 different, 1 missing`.
    pub fn summary(&self) -> String {
        let mut statuses: Vec<Status> = self.cases.iter().map(|case| case.status).collect();
        statuses.sort();
        let counts = statuses.chunk_by(Status::eq).map(|same| format!("{} {}", same.len(), same[0]));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// Saves the report as JUnit XML. The file appears whole or not at all, and its folder is made if need be.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or already holds anything but such a report.
    pub fn save_junit(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if let Some(target) = resource::replaceable(path)
            && let Some(old) = folder::read_if_present(&target)?
            && !old.is_empty()
            && !junit::is_report(&old)
        {
            let message = format!("{} is not replaced, because it is not a report of a golden check", path.display());
            return Err(Error::invalid(message).with_help("name another file for the report, or delete that one"));
        }
        folder::make_parent(path)?;
        resource::clear_leftovers_beside(path);
        write_atomically(path, |out| junit::write(out, &self.cases))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Case { name, status, details } in self.cases.iter().filter(|case| case.status != Status::Passed) {
            writeln!(f, "{status}: {name}")?;
            if !details.is_empty() {
                writeln!(f, "{details}")?;
            }
        }
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        f.write_str(&self.summary())
    }
}
