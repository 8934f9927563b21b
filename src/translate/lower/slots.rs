//! Gives variables their slots and their names in the listing.
//!
//! Variables of one name and type share slots when they are not in use at the same time, so a function's locals appear
//! once however often it is inlined. Values without a name take the lowest `v` slots that are free.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{DataShape, Slots, Space, UniqueNames, Variable};
use crate::translate::ir::{BlockKind, Kind, Program, Role, Statement, VariableId};
use crate::translate::opt::Divergence;

pub(super) fn too_many() -> Error {
    Error::limit(format!("the shader needs more than the limit of {} slots", limits::LISTING_SLOTS))
}

/// Returns the declarations, and the slots of each of the program's variables.
pub(super) fn assign(program: &Program, divergence: &Divergence) -> Result<(Vec<Variable>, Vec<Option<Slots>>)> {
    let mut lives = LiveRanges {
        divergence,
        ranges: IndexMap::default(),
        indexed: FxHashSet::default(),
        loops: Vec::new(),
        time: 0,
    };
    for (_, run) in program.inputs.iter().chain(&program.outputs) {
        lives.ranges.insert(run.variable, LiveRange { first: 0, last: u32::MAX });
    }
    lives.list(&program.body);
    lives.ranges.sort_by_cached_key(|_, range| range.first);

    let mut names = UniqueNames::of_resources(&program.resources);
    let mut declared: Vec<Variable> = Vec::new();
    let mut homes = vec![None; program.variables.len()];
    let mut named: FxHashMap<(&str, &DataShape), Pool> = FxHashMap::default();
    let mut unnamed: FxHashMap<u32, Pool> = FxHashMap::default();
    let mut named_end = 0;
    let mut unnamed_end = 0;
    for (id, &range) in &lives.ranges {
        let variable = &program.variables[id.index()];
        let len = variable.shape.slots();
        // An indirect access needs a declared size.
        let fallback = (variable.role == Role::Port || lives.indexed.contains(id)).then_some("unnamed");
        homes[id.index()] = Some(match variable.name.as_deref().or(fallback) {
            Some(name) => {
                let start = named.entry((name, &variable.shape)).or_default().take(range, || {
                    let start = named_end;
                    let shape = variable.shape.clone();
                    named_end += len;
                    declared.push(Variable { name: names.claim(name), shape, start, reach: named_end });
                    start
                });
                Slots { space: Space::Variable, start, len }
            }
            None => {
                let start = unnamed.entry(len).or_default().take(range, || {
                    unnamed_end += len;
                    unnamed_end - len
                });
                Slots { space: Space::Unnamed, start, len }
            }
        });
        if named_end.max(unnamed_end) > limits::LISTING_SLOTS {
            return Err(too_many());
        }
    }
    Ok((declared, homes))
}

/// From when to when a variable's slots must be left alone.
#[derive(Clone, Copy)]
struct LiveRange {
    first: u32,
    last: u32,
}

/// Runs of slots that are alike, handed out in order of time.
#[derive(Default)]
struct Pool {
    free: BTreeSet<u32>,
    /// The time until which each run is in use, and its first slot.
    busy: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Pool {
    fn take(&mut self, LiveRange { first, last }: LiveRange, fresh: impl FnOnce() -> u32) -> u32 {
        while let Some(&Reverse((_, start))) = self.busy.peek().filter(|Reverse((until, _))| *until < first) {
            self.busy.pop();
            self.free.insert(start);
        }
        let start = self.free.pop_first().unwrap_or_else(fresh);
        self.busy.push(Reverse((last, start)));
        start
    }
}

struct LiveRanges<'a> {
    divergence: &'a Divergence,
    ranges: IndexMap<VariableId, LiveRange, rustc_hash::FxBuildHasher>,
    indexed: FxHashSet<VariableId>,
    /// The start of each open loop, and the older variables that it mentions.
    loops: Vec<(u32, Vec<VariableId>)>,
    time: u32,
}

impl LiveRanges<'_> {
    fn list(&mut self, body: &[Statement]) {
        for statement in body {
            self.time += 1;
            statement.for_each_mention(&mut |variable| self.mention(variable));
            for expression in statement.expressions() {
                expression.for_each_read(&mut |run, is_indexed| {
                    if is_indexed {
                        self.indexed.insert(run.variable);
                    }
                });
            }
            match &statement.kind {
                Kind::Assign { target, offset: Some(_), .. } => {
                    self.indexed.insert(target.variable);
                }
                Kind::Block { kind: BlockKind::Loop, body, .. } => {
                    let first_born = self.ranges.len();
                    self.loops.push((self.time, Vec::new()));
                    self.list(body);
                    let (start, older) = self.loops.pop().unwrap_or_default();
                    self.time += 1;
                    for variable in older {
                        self.cover(variable, start);
                    }
                    self.keep_for_leavers(body, start, first_born);
                }
                _ => statement.bodies().for_each(|inner| self.list(inner)),
            }
        }
    }

    /// What a lane takes out of a loop must outlast the rounds that the others still run.
    fn keep_for_leavers(&mut self, body: &[Statement], start: u32, first_born: usize) {
        let is_taken_out = self.divergence.live_at_exits(body);
        for (_, range) in self.ranges[first_born..].iter_mut().filter(|(variable, _)| is_taken_out(**variable)) {
            *range = LiveRange { first: start, last: self.time };
        }
    }

    fn cover(&mut self, variable: VariableId, start: u32) {
        if let Some(range) = self.ranges.get_mut(&variable) {
            range.first = range.first.min(start);
            range.last = range.last.max(self.time);
        }
    }

    fn mention(&mut self, variable: VariableId) {
        let range = self.ranges.entry(variable).or_insert(LiveRange { first: self.time, last: self.time });
        range.last = range.last.max(self.time);
        let outermost_newer = self.loops.partition_point(|(start, _)| *start <= range.first);
        if let Some((_, older)) = self.loops.get_mut(outermost_newer) {
            older.push(variable);
        }
    }
}
