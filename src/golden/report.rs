//! What a check found, as data and as plain text.

use std::fmt;
use std::path::Path;

use super::case::{Case, Status};
use super::gallery::Exhibits;
use super::html::{self, Page};
use super::{folder, junit};
use crate::error::{Error, Result, printable};
use crate::job::output::coverage::Coverage;
use crate::resource::{self, write_atomically};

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
    exhibits: Exhibits,
    coverage: Option<Coverage>,
}

impl Report {
    pub(super) fn new(
        mut cases: Vec<Case>,
        notes: Vec<String>,
        exhibits: Exhibits,
        coverage: Option<Coverage>,
    ) -> Self {
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Self { cases, notes, exhibits, coverage }
    }

    /// Every case, sorted by name.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Advice for people that doesn't fail the check, such as which golden files blessing again would make stricter.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// With [`Check::coverage`](super::Check::coverage), the sum over all jobs. A shader without a job has zeros.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }

    /// Whether the golden folder now holds exactly what the fixtures give.
    pub fn passed(&self) -> bool {
        self.cases.iter().all(|case| case.status.is_ok())
    }

    /// Counts by status, such as `41 passed, 2 different, 1 missing`.
    pub fn summary(&self) -> String {
        if self.cases.is_empty() {
            return "0 passed".into();
        }
        let mut statuses: Vec<Status> = self.cases.iter().map(|case| case.status).collect();
        statuses.sort();
        let counts = statuses.chunk_by(Status::eq).map(|same| format!("{} {}", same.len(), same[0]));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// Saves the report as JUnit XML. The file appears whole or not at all, and its folder is made if need be.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or holds something else and has a name that doesn't end in `.xml`.
    pub fn save_junit(&self, path: impl AsRef<Path>) -> Result<()> {
        make_way(path.as_ref(), "xml", junit::is_report)?;
        write_atomically(path.as_ref(), |out| junit::write(out, &self.cases))
    }

    /// Saves one web page with each diff and error, and for a picture the golden one, the new one and the difference.
    ///
    /// # Errors
    ///
    /// As for [`Report::save_junit`], with `.html`.
    pub fn save_html(&self, path: impl AsRef<Path>) -> Result<()> {
        make_way(path.as_ref(), "html", html::is_report)?;
        let page = Page { summary: &self.summary(), notes: &self.notes, cases: &self.cases, exhibits: &self.exhibits };
        write_atomically(path.as_ref(), |out| page.write(out))
    }
}

/// Under its usual extension a report replaces any file, and under another only an earlier report.
fn make_way(path: &Path, usual_extension: &str, is_report: fn(&[u8]) -> bool) -> Result<()> {
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case(usual_extension))
        && let Some(target) = resource::replaceable(path)
        && let Some(old) = folder::read_if_present(&target)?
        && !old.is_empty()
        && !is_report(&old)
    {
        let message = format!("{} is not replaced, because it is not a report of a golden check", path.display());
        return Err(Error::invalid(message).with_help("name another file for the report, or delete that one"));
    }
    folder::make_parent(path)?;
    resource::clear_leftovers_beside(path);
    Ok(())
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
