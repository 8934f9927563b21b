//! Finds a folder's fixtures, and which of them a check runs.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::exclude::Exclusions;
use super::fixture::{Fixture, Form};
use super::{Check, folder, report};
use crate::error::{Error, Result, bail, ensure};
use crate::remedy::Remedy;

/// Each list is sorted by name.
pub(super) struct Selection {
    pub chosen: Vec<Fixture>,
    /// Left to another filter or shard. No other fixture may give their golden files.
    pub deferred: Vec<Fixture>,
    /// These two are no fixtures here. Their golden files are still kept, since another check may want them.
    pub excluded: Vec<Fixture>,
    pub unasked_sources: Vec<Fixture>,
    pub notes: Vec<String>,
}

/// The `number`th of `count` parts, from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Selection {
    pub fn of(check: &Check, real_golden: &Path) -> Result<Self> {
        let Shard { number, count } = check.shard;
        ensure!((1..=count).contains(&number), "there is no shard {number} of {count}; they count from 1");
        let mut exclusions = Exclusions::new(&check.exclude)?;
        let (mut fixtures, mut excluded, mut unasked_sources) = (Vec::new(), Vec::new(), Vec::new());
        let files = folder::walk(&check.fixtures, Some(real_golden))?.files;
        for fixture in files.into_par_iter().filter_map(Fixture::recognize).collect::<Vec<_>>() {
            if exclusions.cover(&fixture.file)? {
                excluded.push(fixture);
            } else if matches!(fixture.form, Form::Source | Form::Script) && !check.sources {
                unasked_sources.push(fixture);
            } else {
                fixtures.push(fixture);
            }
        }
        let mut fixtures: Vec<Fixture> = fixtures.into_par_iter().filter(|fixture| !fixture.is_header()).collect();
        if fixtures.is_empty() {
            return refuse_empty(check, &excluded, &unasked_sources);
        }
        make_room_for_compiled(&mut fixtures);

        let (mut chosen, mut deferred): (Vec<_>, Vec<_>) =
            fixtures.into_iter().partition(|it| check.chooses(it.name()));
        // Neighbours stay together, so a source and its jobs are mostly compiled on one machine.
        let start_of = |number: u32| (chosen.len() as u64 * u64::from(number)).div_ceil(count.into()) as usize;
        let (start, end) = (start_of(number - 1), start_of(number));
        deferred.extend(chosen.drain(end..));
        deferred.extend(chosen.drain(..start));
        deferred.sort_by(|a, b| a.name().cmp(b.name()));

        let notes = Vec::from_iter(report::note(IDLE_PATTERNS, &exclusions.idle()));
        Ok(Self { chosen, deferred, excluded, unasked_sources, notes })
    }

    /// Those of every filter and shard.
    pub fn fixtures(&self) -> impl Iterator<Item = &Fixture> {
        self.chosen.iter().chain(&self.deferred)
    }

    pub fn unasked_scripts(&self, check: &Check) -> Vec<&str> {
        let scripts = self.unasked_sources.iter().filter(|fixture| fixture.form == Form::Script);
        scripts.map(Fixture::name).filter(|name| check.chooses(name)).collect()
    }

    /// All that don't run, and whose golden files stay.
    pub fn resting(&self) -> impl Iterator<Item = &Fixture> {
        self.deferred.iter().chain(&self.excluded).chain(&self.unasked_sources)
    }
}

const IDLE_PATTERNS: &str = "no fixture's path from the fixtures folder matches these patterns";

fn refuse_empty<T>(check: &Check, excluded: &[Fixture], unasked_sources: &[Fixture]) -> Result<T> {
    let place = check.fixtures.display();
    if !unasked_sources.is_empty() {
        let error = Error::invalid(format!("{place} holds no .spv, .spvasm or .job.json file, only source files"));
        return Err(error.with_remedy(Remedy::CheckSources));
    }
    ensure!(excluded.is_empty(), "every fixture in {place} is excluded");
    ensure!(
        !check.sources,
        "{place} holds no source with an entry point, and no .spv, .spvasm, .job.json or .amber file"
    );
    bail!("{place} holds no .spv, .spvasm or .job.json file")
}

/// `blur.frag.spv` has long given `blur.frag.skrp`, so beside it the source's golden file needs another name.
fn make_room_for_compiled(fixtures: &mut [Fixture]) {
    let compiled = fixtures.iter().filter(|fixture| fixture.form == Form::Module);
    let taken: FxHashSet<String> = compiled.map(|fixture| fixture.stem.clone()).collect();
    for source in fixtures.iter_mut().filter(|fixture| fixture.form == Form::Source && taken.contains(&fixture.stem)) {
        source.stem += ".source";
    }
}
