//! Remembers the last accesses to each word, and so finds races, words that were never written, and divergent barriers.
//!
//! One thread runs all invocations, so an access is held against those that came before it. Two are in order if they are
//! of one invocation, or if a barrier that both passed lies between them.

use rustc_hash::FxHashMap;

use super::{Case, Detail, Diagnosis, Invocations};
use crate::execute::abi::Fault;
use crate::execute::abi::watch::Access;
use crate::limits;

const PAGE_WORDS: u32 = 64;

/// How invocations work together. Outside compute shaders each is a workgroup of its own.
#[derive(Clone, Copy)]
pub(crate) struct Grouping {
    pub workgroup: u64,
    pub subgroup: u64,
    /// The shader has fences, with which atomics can put an order on other accesses.
    pub has_fences: bool,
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

#[derive(Clone, Copy, Default)]
struct Past {
    invocation: u64,
    instruction: u32,
    barriers: [u32; 2],
    /// How many atomics its workgroup had done.
    atomics: u32,
    /// None are set if there was no such access.
    bytes: u8,
    is_atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Past,
    /// The last, and the last of another invocation.
    reads: [Past; 2],
    stored: u32,
    shadows: [u32; 2],
    written_bytes: u8,
}

#[derive(Default)]
pub(super) struct Watcher {
    /// By memory and page.
    pages: FxHashMap<(u16, u32), Box<[History]>>,
    is_full: bool,
    /// By workgroup, if the shader has fences.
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

impl Watcher {
    fn history(&mut self, memory: u16, word: u32) -> Option<&mut History> {
        let page = (memory, word / PAGE_WORDS);
        if self.pages.len() * PAGE_WORDS as usize >= limits::WATCHED_WORDS && !self.pages.contains_key(&page) {
            self.is_full = true;
            return None;
        }
        let words = self.pages.entry(page).or_insert_with(|| vec![History::default(); PAGE_WORDS as usize].into());
        Some(&mut words[(word % PAGE_WORDS) as usize])
    }

    fn atomics_of(&self, workgroup: u64) -> u32 {
        self.atomics.get(&workgroup).copied().unwrap_or(0)
    }

    fn conflict(&self, earlier: &Past, now: &Past, grouping: Grouping) -> bool {
        if earlier.bytes & now.bytes == 0 || earlier.invocation == now.invocation || earlier.is_atomic && now.is_atomic
        {
            return false;
        }
        let [first, second] = [earlier, now]
            .map(|it| (it.invocation / grouping.workgroup, it.invocation % grouping.workgroup / grouping.subgroup));
        let has_barrier_between = first.0 == second.0 && earlier.barriers[0] != now.barriers[0]
            || first == second && earlier.barriers[1] != now.barriers[1];
        // Which atomic saw which is not known, so any pair may have handed the word over.
        let may_be_handed_over = self.atomics_of(first.0) > earlier.atomics && now.atomics > 0;
        !has_barrier_between && !may_be_handed_over
    }
}

impl Diagnosis {
    /// Gives the shadows of what a load gets.
    pub(crate) fn touch(&mut self, access: Access, touch: Touch, grouping: Grouping) -> [u32; 2] {
        let Touch { invocation, bytes, barriers, .. } = touch;
        let (watcher, workgroup) = (&mut self.memory, invocation / grouping.workgroup);
        let (instruction, atomics) = (access.instruction as u32, watcher.atomics_of(workgroup));
        let now = Past { invocation, instruction, barriers, atomics, bytes, is_atomic: access.is_atomic };
        let Some(history) = watcher.history(access.memory.index, touch.word) else { return [0; 2] };
        let is_of_another = |past: &Past| past.bytes != 0 && past.invocation / grouping.workgroup != workgroup;
        if access.is_of_workgroup && (is_of_another(&history.write) || is_of_another(&history.reads[0])) {
            *history = History::default();
        }
        let before = *history;
        history.record(now, access.writes, &touch);

        // Invocations that all set a flag agree on the result.
        let changes_nothing =
            access.writes && !access.is_atomic && !before.write.is_atomic && before.stored == touch.stored;
        let write = Some((before.write, true)).filter(|_| !changes_nothing);
        let reads = before.reads.map(|read| Some((read, false)).filter(|_| access.writes));
        let racing =
            [write].into_iter().chain(reads).flatten().find(|(earlier, _)| watcher.conflict(earlier, &now, grouping));
        if access.is_atomic && grouping.has_fences {
            watcher.atomics.insert(workgroup, atomics.saturating_add(1));
        }
        if let Some((earlier, wrote)) = racing {
            let case = Case { other: Some(earlier.instruction as usize), ..Case::at(access.instruction, Fault::Race) };
            self.add(case, invocation, Detail::Against(earlier.invocation, [wrote, access.writes]));
        }
        let is_unwritten = !access.starts_written && bytes & !before.written_bytes != 0;
        if is_unwritten && access.combines {
            self.add(Case::at(access.instruction, Fault::Unwritten), invocation, Detail::CountsOnZero);
        }
        [before.shadows[0], if is_unwritten && !access.writes { instruction + 1 } else { before.shadows[1] }]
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

impl History {
    fn record(&mut self, now: Past, writes: bool, touch: &Touch) {
        if writes {
            (self.write, self.stored, self.shadows) = (now, touch.stored, touch.shadows);
            self.written_bytes |= now.bytes;
        } else if self.reads[0].invocation == now.invocation {
            self.reads[0] = now;
        } else {
            self.reads = [now, self.reads[0]];
        }
    }
}
