//! What became of one golden file.

use std::fmt;

use crate::error::{Error, printable};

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
    /// The entry point is of a stage that doesn't run, or has no listing until a job gives an override a value.
    Skipped,
}

impl Status {
    /// Whether the check can pass with this.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Passed | Self::Updated | Self::Added | Self::Removed | Self::Skipped)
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
            Self::Skipped => "skipped",
        })
    }
}

/// One line of a [`Report`](super::Report), with its diff or error.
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
