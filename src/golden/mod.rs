//! Golden tests for a folder of shaders: listings, results and pictures, compared with files under version control.
//!
//! | fixture | golden file |
//! |---|---|
//! | `NAME.spv`, `NAME.spvasm` | `NAME.skrp`, or `NAME.ENTRY.skrp` for each of several entry points |
//! | with [`Check::sources`], `NAME.frag`, `NAME.wgsl` and so on | `NAME.frag.skrp`, `NAME.wgsl.ENTRY.skrp` |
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
mod exclude;
mod fixture;
mod folder;
mod gallery;
mod html;
mod inputs;
mod junit;
mod markup;
mod mismatch;
mod origin;
mod orphans;
mod pixels;
mod produce;
mod report;
mod result_text;
mod run;
mod selection;
mod shift;
mod store;
mod watched;

use std::path::PathBuf;

use crate::error::Result;
use crate::remedy::Wording;
use crate::source::language::Compiler;
use crate::source::options::Options;
pub use case::{Case, Status};
pub use report::Report;
use selection::Shard;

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
    sources: bool,
    exclude: Vec<String>,
    shard: Shard,
    skip_unsupported: bool,
    typed: bool,
    diagnose: bool,
    strict: bool,
    coverage: bool,
    compiling: Options,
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
            sources: false,
            exclude: Vec::new(),
            shard: Shard { number: 1, count: 1 },
            skip_unsupported: false,
            typed: false,
            diagnose: false,
            strict: false,
            coverage: false,
            compiling: Options::default(),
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

    /// Also takes each GLSL, HLSL, WGSL and Slang file that has an entry point as a fixture, and each `.amber` script.
    ///
    /// A job may name a source either way. The `spv2rp.toml` files in a source's folder and above apply.
    pub fn sources(mut self, sources: bool) -> Self {
        self.sources = sources;
        self
    }

    /// Leaves out the files and folders whose path from the fixtures folder matches, as a line of `.gitignore` would.
    ///
    /// Their golden files are kept. This needs the feature `config`.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Checks only the `number`th of `count` parts, from 1. Together the parts report what the whole check would.
    pub fn shard(mut self, number: u32, count: u32) -> Self {
        self.shard = Shard { number, count };
        self
    }

    /// Counts an entry point of a stage that doesn't run as [`Status::Skipped`], where it would otherwise fail.
    ///
    /// Likewise a script that needs anything unsupported.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.skip_unsupported = skip;
        self
    }

    /// Gives every job's golden result typed members in place of hex, as [`Job::typed`](crate::Job::typed) does.
    pub fn typed(mut self, typed: bool) -> Self {
        self.typed = typed;
        self
    }

    /// Runs each job and script as [`Job::diagnose`](crate::Job::diagnose) does. Findings become [notes](Report::notes).
    pub fn diagnose(mut self, diagnose: bool) -> Self {
        self.diagnose = diagnose;
        self
    }

    /// With [`Check::diagnose`], fails each fixture that has a finding.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Counts the lines and branches that the jobs run, for [`Report::coverage`].
    pub fn coverage(mut self, coverage: bool) -> Self {
        self.coverage = coverage;
        self
    }

    /// Defines a macro for every source. It wins over `spv2rp.toml`, and a job's own `defines` win over it.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.compiling.defines.insert(name.into(), value.to_string());
        self
    }

    /// Adds a folder in which every source's `#include` and `import` look, before those that were added earlier.
    pub fn include_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.compiling.include_paths.insert(0, folder.into());
        self
    }

    /// Picks the program for the languages that it reads, unless a job picks another.
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.compiling.compiler = Some(compiler);
        self
    }

    /// Where the images go that show how pictures differ. For a folder `golden` the default is `golden-diffs`.
    pub fn diff_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.diff_dir = Some(folder.into());
        self
    }

    /// Puts the advice in the report and in errors in the caller's words, as [`Error::worded`](crate::Error::worded) does.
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
        run::run(self).map_err(|error| error.worded(self.wording))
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
}
