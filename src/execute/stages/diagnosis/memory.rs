//! Remembers the last accesses to each word, and so finds races, words that were never written, and divergent barriers.
//!
//! One thread runs all invocations, so an access is held against those that came before it. Two are in order if they are
//! of one invocation, or if a barrier that both passed lies between them.

use rustc_hash::FxHashMap;

use super::history::{Gap, History, Past};
use super::{Case, Detail, Diagnosis, Invocations};
use crate::execute::abi::Fault;
use crate::execute::abi::watch::Access;
use crate::limits;
use crate::listing::probe::Fences;

const PAGE_WORDS: u32 = 64;

/// How invocations work together. Outside compute shaders each is a workgroup of its own.
#[derive(Clone, Copy)]
pub(crate) struct Grouping {
    pub workgroup: u64,
    pub subgroup: u64,
    pub fences: Fences,
}

/// One lane's access to one word.
pub(crate) struct Touch {
    pub invocation: u64,
    pub word: u32,
    pub bytes: u8,
    /// Of the workgroup, and those with the subgroup's.
    pub barriers: [u32; 2],
    pub stored: u32,
    pub shadows: [u32; 2],
}

#[derive(Default)]
pub(super) struct Watcher {
    /// By memory and page.
    pages: FxHashMap<(u16, u32), Box<[History]>>,
    /// In those, with each that is split counted for its bytes too.
    words: usize,
    is_full: bool,
    /// How many each workgroup has done, if the shader has fences.
    atomics: FxHashMap<u64, u32>,
    /// Those that have come to a barrier that some still lack: by workgroup, the barriers before it, and its op.
    arrivals: FxHashMap<(u64, u32, usize), Arrivals>,
}

#[derive(Default)]
struct Arrivals {
    first: u64,
    all: Invocations,
    count: u32,
}

impl Grouping {
    fn workgroup_of(self, access: &Past) -> u64 {
        u64::from(access.invocation) / self.workgroup
    }

    fn gap(self, earlier: &Past, now: &Past) -> Gap {
        let subgroup_of = |it: &Past| u64::from(it.invocation) % self.workgroup / self.subgroup;
        if self.workgroup_of(earlier) != self.workgroup_of(now) {
            Gap::BetweenWorkgroups
        } else if earlier.invocation == now.invocation || earlier.barriers[0] != now.barriers[0] {
            Gap::None
        } else if subgroup_of(earlier) != subgroup_of(now) {
            Gap::InWorkgroup
        } else if earlier.barriers[1] == now.barriers[1] {
            Gap::InSubgroup
        } else {
            Gap::None
        }
    }

    fn are_in_order(self, earlier: &Past, now: &Past, atomics: &FxHashMap<u64, u32>) -> bool {
        // Which atomic saw which is not known, so any pair may have handed the word over.
        let has_atomics_between =
            || now.atomics > 0 && atomics.get(&self.workgroup_of(earlier)) > Some(&earlier.atomics);
        match self.gap(earlier, now) {
            Gap::None => true,
            Gap::InSubgroup | Gap::InWorkgroup => self.fences == Fences::Anywhere && has_atomics_between(),
            Gap::BetweenWorkgroups => has_atomics_between(),
        }
    }
}

impl Diagnosis {
    /// Gives the shadows of what a load gets.
    pub(crate) fn touch(&mut self, access: Access, touch: Touch, grouping: Grouping) -> [u32; 2] {
        let Touch { invocation, bytes, barriers, stored, .. } = touch;
        let Watcher { pages, words, is_full, atomics, .. } = &mut self.memory;
        let (page, workgroup) = ((access.memory.index, touch.word / PAGE_WORDS), invocation / grouping.workgroup);
        if *words >= limits::WATCHED_WORDS && !pages.contains_key(&page) {
            *is_full = true;
            return [0; 2];
        }
        let page = pages.entry(page).or_insert_with(|| {
            *words += PAGE_WORDS as usize;
            vec![History::default(); PAGE_WORDS as usize].into()
        });
        let history = &mut page[(touch.word % PAGE_WORDS) as usize];
        if access.is_of_workgroup && history.workgroup != workgroup {
            history.clear_for(workgroup);
        }
        *words += 4 * usize::from(history.split_for(bytes));

        let now = Past {
            invocation: invocation as u32,
            instruction: access.instruction as u32,
            barriers,
            atomics: atomics.get(&workgroup).copied().unwrap_or(0),
            writes: access.writes,
            is_atomic: access.is_atomic,
        };
        let mut racing = None;
        for part in history.parts(bytes) {
            let rival = part.rivals(now, stored).find(|earlier| !grouping.are_in_order(earlier, &now, atomics));
            racing = racing.or(rival.copied());
            part.record(now, stored, |earlier| grouping.gap(earlier, &now));
        }
        if access.is_atomic && grouping.fences != Fences::None {
            atomics.insert(workgroup, now.atomics.saturating_add(1));
        }
        let (shadows, is_unwritten) = (history.shadows, !access.starts_written && bytes & !history.written_bytes != 0);
        if access.writes {
            history.shadows = touch.shadows;
            history.written_bytes |= bytes;
        }

        if let Some(earlier) = racing {
            let case = Case { other: Some(earlier.instruction as usize), ..Case::at(access.instruction, Fault::Race) };
            self.add(case, invocation, Detail::Against(earlier.invocation.into(), [earlier.writes, access.writes]));
        }
        if is_unwritten && access.combines {
            self.add(Case::at(access.instruction, Fault::Unwritten), invocation, Detail::CountsOnZero);
        }
        [shadows[0], if is_unwritten && !access.writes { now.instruction + 1 } else { shadows[1] }]
    }

    pub(crate) fn arrive(&mut self, instruction: usize, invocation: u64, barriers: u32, grouping: Grouping) {
        let (arrivals, key) = (&mut self.memory.arrivals, (invocation / grouping.workgroup, barriers, instruction));
        if arrivals.len() >= limits::WATCHED_BARRIERS && !arrivals.contains_key(&key) {
            self.memory.is_full = true;
            return;
        }
        let known = arrivals.entry(key).or_insert_with(|| Arrivals { first: invocation, ..Arrivals::default() });
        known.count += 1;
        known.all.insert(invocation);
        if u64::from(known.count) == grouping.workgroup {
            arrivals.remove(&key);
        }
    }

    /// Comes after the last invocation. Returns whether every access and barrier was watched.
    pub fn finish(&mut self) -> bool {
        let Watcher { arrivals, is_full, .. } = std::mem::take(&mut self.memory);
        let mut open: Vec<_> = arrivals.into_iter().collect();
        open.sort_by_key(|(key, _)| *key);
        // After the first in a workgroup, its invocations no longer count barriers alike.
        open.dedup_by_key(|((workgroup, ..), _)| *workgroup);
        if !open.is_empty() {
            self.cases.retain(|case, _| case.fault != Fault::Race);
        }
        for ((.., instruction), Arrivals { first, all, count }) in open {
            let case = Case::at(instruction, Fault::DivergentBarrier);
            self.add(case, first, Detail::Arrived(count));
            self.cases[&case].hit.add_all(&all);
        }
        !is_full
    }
}
