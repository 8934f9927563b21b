//! Sorts the files of the golden folder that no fixture gives into orphans, and those that aren't ours to remove.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::content::{Content, Kind};
use super::fixture::Fixture;
use super::folder::{self, File};
use super::inputs::Inputs;
use super::origin::{self, Origin};
use super::produce::{Outcome, comparisons};
use super::selection::Selection;
use super::store::Store;

/// A golden file that no fixture gives or reads.
pub(super) struct Orphan<'a> {
    pub name: &'a str,
    pub fingerprint: String,
}

#[derive(Default)]
pub(super) struct Survey<'a> {
    /// Whatever the filter chooses.
    pub orphans: Vec<Orphan<'a>>,
    /// Files that may have been golden ones, but may hold somebody's work.
    pub doubtful: Vec<&'a str>,
    /// Golden files that only a check of the sources looks at.
    pub of_unasked_sources: Vec<&'a str>,
    /// How many files have a name that one of the fixtures might give.
    pub in_place: usize,
}

impl Survey<'_> {
    /// Keeps the files that this check answers for.
    pub fn retain(&mut self, is_ours: impl Fn(&str) -> bool) {
        self.orphans.retain(|orphan| is_ours(orphan.name));
        self.doubtful.retain(|name| is_ours(name));
        self.of_unasked_sources.retain(|name| is_ours(name));
    }
}

pub(super) fn survey<'a>(store: &'a Store, inputs: &Inputs, outcomes: &[Outcome], selection: &Selection) -> Survey<'a> {
    let given: FxHashSet<&str> = comparisons(outcomes).map(|comparison| comparison.name.as_str()).collect();
    let failed = outcomes.iter().filter(|outcome| outcome.comparisons.is_err()).map(|outcome| outcome.fixture);
    let unfinished = ByStem::new(failed.chain(selection.resting()));
    let all = ByStem::new(selection.chosen.iter().chain(selection.resting()));

    let is_stray = |file: &&File| {
        let is_claimed = given.contains(file.name.as_str()) || unfinished.might_give(&file.name);
        !is_claimed && !file.behind_link && !file.path.is_symlink() && inputs.reader_of(&file.path).is_none()
    };
    let strays: Vec<&File> = store.files.values().filter(is_stray).collect();
    let inspected: Vec<_> = strays.into_par_iter().filter_map(|file| Some((file, inspect(file)?))).collect();

    // `run -o` saves the same bytes as version 0.1.0 blessed, so it takes a job or listing of that name to tell.
    let was_blessed = |name: &str| {
        let stem = name.strip_suffix(Kind::Picture.ending()).unwrap_or(name);
        all.might_give(name) || store.files.contains_key(&format!("{stem}{}", Kind::Listing.ending()))
    };
    let in_place = store.files.keys().filter(|name| all.might_give(name)).count();
    let (sources, deferred) = (ByStem::new(selection.unasked_sources.iter()), ByStem::new(selection.deferred.iter()));
    let is_unchecked = |name: &&str| sources.might_give(name) && !given.contains(name) && !deferred.might_give(name);
    let of_unasked_sources = store.files.keys().map(String::as_str).filter(is_unchecked).collect();
    let mut survey = Survey { in_place, of_unasked_sources, ..Survey::default() };
    for (File { name, .. }, (origin, fingerprint)) in inspected {
        match origin {
            Origin::Blessed => survey.orphans.push(Orphan { name, fingerprint }),
            Origin::PlainPicture if was_blessed(name) => survey.orphans.push(Orphan { name, fingerprint }),
            Origin::PlainPicture | Origin::Altered => survey.doubtful.push(name),
            Origin::Foreign => {}
        }
    }
    survey
}

/// The origin and fingerprint of a file that can be read.
fn inspect(file: &File) -> Option<(Origin, String)> {
    let (kind, bytes) = (Kind::of_name(&file.name)?, folder::read_if_present(&file.path).ok()??);
    let origin = origin::of(kind, &bytes);
    let fingerprint = match origin {
        Origin::Blessed | Origin::PlainPicture => Content::decode(kind, &bytes).ok()?.fingerprint(),
        Origin::Altered | Origin::Foreign => String::new(),
    };
    Some((origin, fingerprint))
}

/// Finds the fixtures that a name may belong to, without asking each of thousands.
struct ByStem<'a>(FxHashMap<&'a str, Vec<&'a Fixture>>);

impl<'a> ByStem<'a> {
    fn new(fixtures: impl Iterator<Item = &'a Fixture>) -> Self {
        let mut by_stem: FxHashMap<&str, Vec<&Fixture>> = FxHashMap::default();
        for fixture in fixtures {
            by_stem.entry(&fixture.stem).or_default().push(fixture);
        }
        Self(by_stem)
    }

    fn might_give(&self, golden: &str) -> bool {
        let stems = golden.match_indices('.').map(|(at, _)| &golden[..at]);
        stems.filter_map(|stem| self.0.get(stem)).flatten().any(|fixture| fixture.might_give(golden))
    }
}
