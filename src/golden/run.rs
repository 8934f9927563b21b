//! A check from start to end.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Case, Status};
use super::content::Agreement;
use super::fixture::Fixture;
use super::inputs::Inputs;
use super::orphans::{self, Survey};
use super::produce::{self, Outcome, comparisons};
use super::report::{self, Report};
use super::selection::Selection;
use super::store::{Comparison, Store};
use super::{Check, folder, mismatch};
use crate::error::{Error, Result, ensure};
use crate::job::output::coverage::Coverage;
use crate::remedy::Remedy;

const LENIENT: &str =
    "these golden files don't hold every bit of their results, and blessing again makes them stricter";
const DOUBTFUL: &str =
    "no fixture gives these files, but they may be more than old golden files, so blessing keeps them";

pub(super) fn run(check: &Check) -> Result<Report> {
    let (real_fixtures, real_golden) = (folder::resolve(&check.fixtures)?, folder::resolve(&check.golden)?);
    let real_diffs = real_diff_dir(check, &real_golden)?;
    let (place, golden) = (check.fixtures.display(), check.golden.display());
    ensure!(!real_fixtures.starts_with(&real_golden), "the fixtures must be outside the golden folder {golden}");
    ensure!(!real_diffs.starts_with(&real_golden), "the diff folder must be outside the golden folder {golden}");

    let selection = Selection::of(check, &real_golden)?;
    let inputs = Inputs::of(&selection);
    let store = Store::open(check, real_diffs, &inputs)?;
    let mut outcomes = produce::outcomes(check, &store, &selection.chosen);
    refuse_clashes(&mut outcomes, &selection.deferred);

    let mut survey = orphans::survey(&store, &inputs, &outcomes, &selection);
    let mut notes = selection.notes.clone();
    match mismatch::refuse(check, &survey, &outcomes) {
        Err(error) if check.bless => return Err(error),
        Err(error) => notes.push(error.to_string()),
        Ok(()) => {}
    }
    survey.retain(|name| check.chooses(name));
    let is_idle = survey.orphans.is_empty() && !selection.fixtures().any(|fixture| check.chooses(fixture.name()));
    ensure!(!is_idle, "no fixture in {place} has `{}` in its path", check.filter);
    // The first shard answers for the files that are no fixture's, so that each is reported once.
    survey.retain(|name| check.shard.number == 1 || selection.chosen.iter().any(|fixture| fixture.might_give(name)));

    let partial = comparisons(&outcomes).filter(|comparison| comparison.agreement == Agreement::Partial);
    let partial: FxHashSet<String> = partial.map(|comparison| comparison.name.clone()).collect();
    let (mut coverage, mut failures) = (Coverage::default(), Vec::new());
    for Outcome { fixture, watched, .. } in &outcomes {
        coverage.add(&watched.coverage);
        notes.extend(watched.notes(check, fixture.name()));
        failures.extend(watched.failure(check, fixture.name()));
    }
    let cases = [settle(check, &store, &selection, &survey, outcomes), failures].concat();

    let is_lenient = |case: &&Case| case.status == Status::Passed && partial.contains(&case.name);
    let lenient: Vec<&str> = cases.iter().filter(is_lenient).map(|case| case.name.as_str()).collect();
    let way_on = Remedy::CheckSources.worded(check.wording);
    notes.extend(report::note(LENIENT, &lenient));
    let has_remarks = |case: &&Case| case.status == Status::Passed && !case.details.is_empty();
    notes.extend(cases.iter().filter(has_remarks).flat_map(|case| case.details.lines().map(str::to_owned)));
    notes.extend(report::note(&format!("these scripts were not run; {way_on}"), &selection.unasked_scripts(check)));
    notes.extend(report::note(DOUBTFUL, &survey.doubtful));
    notes.extend(report::note(&format!("these golden files were not checked; {way_on}"), &survey.of_unasked_sources));
    Ok(Report::new(cases, notes, store.gallery.take(), check.coverage.then_some(coverage)))
}

/// Explains what differs or, when blessing, changes the golden folder.
fn settle(check: &Check, store: &Store, selection: &Selection, survey: &Survey, outcomes: Vec<Outcome>) -> Vec<Case> {
    if check.bless {
        store.clear_leftovers();
    }
    // Another bless may be about to write to a folder that has fixtures.
    let has_fixtures = |folder: &str| selection.fixtures().any(|fixture| fixture.name().starts_with(folder));
    // Orphans go first: where the file system ignores case, one may stand in the place of a renamed file.
    let mut cases: Vec<Case> = survey.orphans.iter().map(|it| store.disown(it.name, has_fixtures)).collect();
    cases.par_extend(outcomes.into_par_iter().flat_map_iter(
        |Outcome { fixture, comparisons, without_golden, .. }| match comparisons {
            Ok(comparisons) => comparisons.into_iter().map(|it| store.settle(it)).chain(without_golden).collect(),
            Err(error) => vec![Case::failed(fixture.name(), &error.worded(check.wording))],
        },
    ));
    cases
}

fn real_diff_dir(check: &Check, real_golden: &Path) -> Result<PathBuf> {
    let mut beside = real_golden.as_os_str().to_owned();
    beside.push("-diffs");
    folder::resolve(check.diff_dir.as_deref().unwrap_or(beside.as_ref()))
}

/// Fails the fixtures that want one golden file. Case doesn't count, as it doesn't in checkouts on macOS and Windows.
fn refuse_clashes(outcomes: &mut [Outcome], deferred: &[Fixture]) {
    let mut claims: FxHashMap<String, Vec<&str>> = FxHashMap::default();
    let mut claim = |name: &str, fixture| claims.entry(name.to_lowercase()).or_default().push(Fixture::name(fixture));
    for Outcome { fixture, comparisons, .. } in &*outcomes {
        match comparisons {
            Ok(comparisons) => comparisons.iter().for_each(|comparison| claim(&comparison.name, fixture)),
            Err(_) => fixture.usual_golden().iter().for_each(|golden| claim(golden, fixture)),
        }
    }
    for fixture in deferred {
        fixture.usual_golden().iter().for_each(|golden| claim(golden, fixture));
    }

    for Outcome { comparisons, .. } in outcomes {
        let clash = comparisons.iter().flatten().find_map(|Comparison { name, .. }| {
            let rivals = claims.get(&name.to_lowercase()).filter(|rivals| rivals.len() > 1)?;
            Some(format!("{} would share the golden file {name}", rivals.join(" and ")))
        });
        if let Some(message) = clash {
            *comparisons = Err(Error::invalid(message).with_help("rename one of the files or entry points"));
        }
    }
}
