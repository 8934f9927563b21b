//! Notices a golden folder that was blessed from other fixtures, before blessing empties it.

use rustc_hash::FxHashSet;

use super::content::Content;
use super::orphans::{Orphan, Survey};
use super::produce::{Outcome, comparisons};
use super::store::Comparison;
use super::{Check, folder};
use crate::error::{Error, Result};
use crate::remedy::Remedy;

/// With this many golden files lost for each that stays, the few names in common look like chance.
const LOST_FOR_EACH_KEPT: usize = 10;

/// Fails if the folders look mismatched. Some fixtures that were renamed or removed don't make them look so.
pub(super) fn refuse(check: &Check, survey: &Survey, outcomes: &[Outcome]) -> Result<()> {
    let suspicion = wrong_depth(check, survey, outcomes)?.or_else(|| other_fixtures(check, survey, outcomes));
    let Some(Suspicion { reason, way_on }) = suspicion else { return Ok(()) };
    let (fixtures, golden) = (check.fixtures.display(), check.golden.display());
    let message = format!("the golden folder {golden} seems not to belong to {fixtures}: {reason}");
    Err(Error::invalid(message).with_remedy(way_on).worded(check.wording))
}

struct Suspicion {
    reason: String,
    way_on: Remedy,
}

/// One of the two folders is a part or a parent of the right one, so names differ by a leading folder.
fn wrong_depth(check: &Check, survey: &Survey, outcomes: &[Outcome]) -> Result<Option<Suspicion>> {
    let (real_fixtures, real_golden) = (folder::resolve(&check.fixtures)?, folder::resolve(&check.golden)?);
    let given = || comparisons(outcomes).map(|comparison| comparison.name.as_str());
    let orphans = || survey.orphans.iter().map(|orphan| orphan.name);
    let (all_given, all_orphans): (FxHashSet<&str>, FxHashSet<&str>) = (given().collect(), orphans().collect());
    let suspicion = |orphan: &str, given: &str, way_on: Remedy| {
        Ok(Some(Suspicion { reason: format!("it has {orphan} where these fixtures give {given}"), way_on }))
    };

    for orphan in orphans() {
        for (folder, rest) in splits(orphan).filter(|(_, rest)| all_given.contains(rest)) {
            if real_fixtures.ends_with(folder) {
                return suspicion(orphan, rest, Remedy::FilterFixtures(format!("{folder}/")));
            }
            if survey.in_place == 0 {
                return suspicion(orphan, rest, Remedy::MatchFolders);
            }
        }
    }
    for name in given() {
        for (folder, rest) in splits(name).filter(|(_, rest)| all_orphans.contains(rest)) {
            if real_golden.ends_with(folder) || survey.in_place == 0 {
                return suspicion(rest, name, Remedy::MatchFolders);
            }
        }
    }
    Ok(None)
}

/// Next to none of the golden files are these fixtures'.
fn other_fixtures(check: &Check, survey: &Survey, outcomes: &[Outcome]) -> Option<Suspicion> {
    let missing = comparisons(outcomes).filter_map(Comparison::missing);
    let added: FxHashSet<String> = missing.map(Content::fingerprint).collect();
    let orphans: Vec<&Orphan> = survey.orphans.iter().filter(|orphan| check.chooses(orphan.name)).collect();
    let removed: FxHashSet<String> = orphans.iter().map(|orphan| orphan.fingerprint.clone()).collect();
    let kept = survey.in_place;
    let looks_meant = if kept == 0 {
        // Either there is nothing to lose, or every fixture was renamed.
        removed.is_empty() || removed == added
    } else {
        let lost = orphans.iter().filter(|orphan| !added.contains(&orphan.fingerprint)).count();
        added.is_empty() || lost <= LOST_FOR_EACH_KEPT * kept
    };
    if looks_meant {
        return None;
    }
    let reason = format!("blessing would remove {} of its golden files and keep {kept}", orphans.len());
    Some(Suspicion { reason, way_on: Remedy::MatchFolders })
}

/// Each way to cut a name into folders and the rest.
fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('/').map(move |(at, _)| (&name[..at], &name[at + 1..]))
}
