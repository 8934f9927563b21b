//! Golden tests for a folder of shaders: listings, results and pictures, compared with files under version control.
//!
//! | fixture | golden file |
//! |---|---|
//! | `NAME.spv`, `NAME.spvasm` | `NAME.skrp`, or `NAME.ENTRY.skrp` for each of several entry points |
//! | `NAME.job.json` | `NAME.result.json`, or `NAME.png` for a fragment job of more than 1,024 pixels |
//!
//! A golden picture also holds digests of the whole result, so every bit counts at any size.
//!
//! This is the whole body of a `#[test]`; running it with `BLESS=1` updates the golden files:
//!
//! ```
//! use spv2rp::golden::Check;
//!
//! Check::new("spirv-fixtures", "golden").bless(std::env::var_os("BLESS").is_some()).assert();
//! ```

mod answer;
mod case;
mod common;
mod content;
mod diff;
mod diff_images;
mod digest;
mod fixture;
mod folder;
mod inputs;
mod junit;
mod mismatch;
mod origin;
mod orphans;
mod pixels;
mod report;
mod result_text;
mod shift;
mod store;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result, ensure};
use crate::remedy::Wording;
pub use case::{Case, Status};
use content::Agreement;
use fixture::Fixture;
use inputs::Inputs;
pub use report::Report;
use store::{Comparison, Store};

/// A golden check, ready to [`run`](Self::run).
///
/// ```
/// use spv2rp::golden::Check;
///
/// let report = Check::new("spirv-fixtures", "golden").filter("textures/").run()?;
/// for case in report.cases() {
///     println!("{}: {}", case.status, case.name);
/// }
/// assert!(report.passed());
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a check does nothing until `run` or `assert`"]
pub struct Check {
    fixtures: PathBuf,
    golden: PathBuf,
    diff_dir: Option<PathBuf>,
    filter: String,
    bless: bool,
    wording: Wording,
}

impl Check {
    /// Compares what the shaders and jobs under `fixtures` give with the files at the same places under `golden`.
    pub fn new(fixtures: impl Into<PathBuf>, golden: impl Into<PathBuf>) -> Self {
        Self {
            fixtures: fixtures.into(),
            golden: golden.into(),
            diff_dir: None,
            filter: String::new(),
            bless: false,
            wording: |_| None,
        }
    }

    /// Writes the golden files that differ or are missing, and removes those that no fixture gives.
    ///
    /// Files that a fixture reads, or that spv2rp did not write, are neither replaced nor removed.
    pub fn bless(mut self, bless: bool) -> Self {
        self.bless = bless;
        self
    }

    /// Checks only the fixtures whose path, from the fixtures folder and with `/` between folders, contains `text`.
    pub fn filter(mut self, text: impl Into<String>) -> Self {
        self.filter = text.into();
        self
    }

    /// Where the images go that show how pictures differ. For a folder `golden` the default is `golden-diffs`.
    pub fn diff_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.diff_dir = Some(folder.into());
        self
    }

    /// Puts the advice in the report and in errors in the caller's words, as [`Error::worded`] does.
    pub fn wording(mut self, wording: Wording) -> Self {
        self.wording = wording;
        self
    }

    /// Runs the fixtures in parallel, on the current rayon pool. Differences and failed fixtures are in the report.
    ///
    /// # Errors
    ///
    /// If a folder cannot be read, the folders overlap in a way that would put files at risk, or there is nothing to
    /// check. When blessing, also if the golden folder seems to belong to other fixtures. No file has then changed.
    pub fn run(&self) -> Result<Report> {
        let (real_fixtures, real_golden) = (folder::resolve(&self.fixtures)?, folder::resolve(&self.golden)?);
        let real_diffs = self.real_diff_dir(&real_golden)?;
        let (place, golden) = (self.fixtures.display(), self.golden.display());
        ensure!(!real_fixtures.starts_with(&real_golden), "the fixtures must be outside the golden folder {golden}");
        ensure!(!real_diffs.starts_with(&real_golden), "the diff folder must be outside the golden folder {golden}");

        let files = folder::walk(&self.fixtures, Some(&real_golden))?.files;
        let fixtures: Vec<Fixture> = files.into_iter().filter_map(Fixture::recognize).collect();
        ensure!(!fixtures.is_empty(), "{place} holds no .spv, .spvasm or .job.json file");
        let (chosen, skipped): (Vec<_>, Vec<_>) = fixtures.iter().partition(|fixture| self.chooses(fixture.name()));
        let inputs = Inputs::of(&fixtures);
        let store = Store::open(self, real_diffs, &inputs)?;

        let compare = |fixture: &Fixture| fixture.produce(|golden| store.compare(golden));
        let mut outcomes: Vec<Outcome> = chosen.par_iter().map(|&fixture| (fixture, compare(fixture))).collect();
        refuse_clashes(&mut outcomes, &skipped);

        let mut survey = orphans::survey(&store, &inputs, &outcomes, &skipped);
        let mut notes = Vec::new();
        match mismatch::refuse(self, &survey, &outcomes) {
            Err(error) if self.bless => return Err(error),
            Err(error) => notes.push(error.to_string()),
            Ok(()) => {}
        }
        survey.orphans.retain(|orphan| self.chooses(orphan.name));
        survey.doubtful.retain(|name| self.chooses(name));
        let is_idle = survey.orphans.is_empty() && chosen.is_empty();
        ensure!(!is_idle, "no fixture in {place} has `{}` in its path", self.filter);

        let partial = comparisons(&outcomes).filter(|comparison| comparison.agreement == Agreement::Partial);
        let partial: FxHashSet<String> = partial.map(|comparison| comparison.name.clone()).collect();
        if self.bless {
            store.clear_leftovers();
        }
        // Another bless may be about to write to a folder that has fixtures.
        let has_fixtures = |folder: &str| fixtures.iter().any(|fixture| fixture.name().starts_with(folder));
        // Orphans go first: where the file system ignores case, one may stand in the place of a renamed file.
        let mut cases: Vec<Case> = survey.orphans.iter().map(|it| store.disown(it.name, has_fixtures)).collect();
        cases.par_extend(outcomes.into_par_iter().flat_map_iter(|(fixture, outcome)| match outcome {
            Ok(comparisons) => comparisons.into_iter().map(|comparison| store.settle(comparison)).collect(),
            Err(error) => vec![Case::failed(fixture.name(), &error.worded(self.wording))],
        }));

        let is_lenient = |case: &&Case| case.status == Status::Passed && partial.contains(&case.name);
        let lenient: Vec<&str> = cases.iter().filter(is_lenient).map(|case| case.name.as_str()).collect();
        notes.extend(report::note(LENIENT, &lenient));
        notes.extend(report::note(DOUBTFUL, &survey.doubtful));
        Ok(Report::new(cases, notes))
    }

    /// Runs the check as a test.
    ///
    /// # Panics
    ///
    /// With the diffs and a summary if the check doesn't pass, and with the error if it cannot run.
    #[track_caller]
    pub fn assert(&self) {
        match self.run() {
            Ok(report) => assert!(report.passed(), "the golden check failed\n\n{report}"),
            Err(error) => panic!("the golden check could not run: {error}"),
        }
    }

    fn chooses(&self, name: &str) -> bool {
        name.contains(&self.filter)
    }

    fn real_diff_dir(&self, real_golden: &Path) -> Result<PathBuf> {
        let mut beside = real_golden.as_os_str().to_owned();
        beside.push("-diffs");
        folder::resolve(self.diff_dir.as_deref().unwrap_or(beside.as_ref()))
    }
}

const LENIENT: &str =
    "these golden files don't hold every bit of their results, and blessing again makes them stricter";
const DOUBTFUL: &str =
    "no fixture gives these files, but they may be more than old golden files, so blessing keeps them";

type Outcome<'a> = (&'a Fixture, Result<Vec<Comparison>>);

/// Those of the fixtures that ran to their end.
fn comparisons<'a>(outcomes: &'a [Outcome]) -> impl Iterator<Item = &'a Comparison> {
    outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().ok()).flatten()
}

/// Fails the fixtures that want one golden file. Case doesn't count, as it doesn't in checkouts on macOS and Windows.
fn refuse_clashes(outcomes: &mut [Outcome], skipped: &[&Fixture]) {
    let mut claims: FxHashMap<String, Vec<&str>> = FxHashMap::default();
    let mut claim = |name: &str, fixture| claims.entry(name.to_lowercase()).or_default().push(Fixture::name(fixture));
    for (fixture, outcome) in &*outcomes {
        match outcome {
            Ok(comparisons) => comparisons.iter().for_each(|comparison| claim(&comparison.name, fixture)),
            Err(_) => claim(&fixture.usual_golden(), fixture),
        }
    }
    skipped.iter().for_each(|fixture| claim(&fixture.usual_golden(), fixture));

    for (_, outcome) in outcomes {
        let clash = outcome.iter().flatten().find_map(|Comparison { name, .. }| {
            let rivals = claims.get(&name.to_lowercase()).filter(|rivals| rivals.len() > 1)?;
            Some(format!("{} would share the golden file {name}", rivals.join(" and ")))
        });
        if let Some(message) = clash {
            *outcome = Err(Error::invalid(message).with_help("rename one of the files or entry points"));
        }
    }
}
