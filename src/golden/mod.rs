//! Golden tests for a folder of shaders: listings, results and pictures, compared with files under version control.
//!
//! | fixture | golden file |
//! |---|---|
//! | `NAME.spv`, `NAME.spvasm` | `NAME.skrp`, or `NAME.ENTRY.skrp` for each of several entry points |
//! | `NAME.job.json` | `NAME.result.json`, or `NAME.png` for a fragment job of more than 1,024 pixels |
//!
//! This is the whole body of a `#[test]`; running it with `BLESS=1` updates the golden files:
//!
//! ```
//! use spv2rp::golden::Check;
//!
//! Check::new("spirv-fixtures", "golden").bless(std::env::var_os("BLESS").is_some()).assert();
//! ```

mod diff;
mod fixture;
mod folder;
mod junit;
mod pixels;
mod report;
mod result_text;
mod shift;
mod store;

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result, ensure};
use fixture::Fixture;
pub use report::{Case, Report, Status};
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
}

impl Check {
    /// Compares what the shaders and jobs under `fixtures` give with the files at the same places under `golden`.
    pub fn new(fixtures: impl Into<PathBuf>, golden: impl Into<PathBuf>) -> Self {
        Self { fixtures: fixtures.into(), golden: golden.into(), diff_dir: None, filter: String::new(), bless: false }
    }

    /// Writes the golden files that differ or are missing, and removes those that no fixture gives.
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

    /// Runs the fixtures in parallel, on the current rayon pool. Differences and failed fixtures are in the report.
    ///
    /// # Errors
    ///
    /// If a folder cannot be read, the folders overlap in a way that would put files at risk, or there is nothing to
    /// check.
    pub fn run(&self) -> Result<Report> {
        let store = Store::open(self)?;
        let files = folder::walk(&self.fixtures, Some(store.real_root()))?;
        let fixtures: Vec<Fixture> = files.into_iter().filter_map(Fixture::recognize).collect();
        let place = self.fixtures.display();
        ensure!(!fixtures.is_empty(), "{place} holds no .spv, .spvasm or .job.json file");
        let (chosen, skipped): (Vec<_>, Vec<_>) = fixtures.iter().partition(|fixture| self.chooses(fixture.name()));

        let compare = |fixture: &Fixture| fixture.produce(|golden| store.compare(golden));
        let mut outcomes: Vec<Outcome> = chosen.par_iter().map(|&fixture| (fixture, compare(fixture))).collect();
        refuse_clashes(&mut outcomes, &skipped);

        // Orphans go first: where the file system ignores case, one may stand in the place of a renamed file.
        let mut cases: Vec<Case> =
            self.orphans(&store, &outcomes, &skipped).into_iter().map(|name| store.disown(name)).collect();
        ensure!(!(cases.is_empty() && chosen.is_empty()), "no fixture in {place} has `{}` in its path", self.filter);
        cases.par_extend(outcomes.into_par_iter().flat_map_iter(|(fixture, outcome)| match outcome {
            Ok(comparisons) => comparisons.into_iter().map(|comparison| store.settle(comparison)).collect(),
            Err(error) => vec![Case::failed(fixture.name(), &error)],
        }));
        Ok(Report::new(cases))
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

    /// The golden files that no fixture gave, nor might have given had it run to its end.
    fn orphans<'a>(&self, store: &'a Store, outcomes: &[Outcome], skipped: &[&Fixture]) -> Vec<&'a str> {
        let comparisons = outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().ok()).flatten();
        let given: FxHashSet<&str> = comparisons.map(|comparison| comparison.name.as_str()).collect();
        let failed = outcomes.iter().filter(|(_, outcome)| outcome.is_err()).map(|&(fixture, _)| fixture);
        let unknown: Vec<&Fixture> = failed.chain(skipped.iter().copied()).collect();
        let is_orphan = |name: &&str| {
            self.chooses(name) && !given.contains(name) && !unknown.iter().any(|fixture| fixture.might_give(name))
        };
        store.removable().filter(is_orphan).collect()
    }
}

type Outcome<'a> = (&'a Fixture, Result<Vec<Comparison>>);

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
