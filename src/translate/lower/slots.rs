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
use crate::translate::ir::{BlockKind, Expr, Kind, Program, Role, Statement, VariableId};
use crate::translate::opt::Divergence;

pub(super) fn too_many() -> Error {
    Error::limit(format!("the shader needs more than the limit of {} slots", limits::LISTING_SLOTS))
}

/// Returns the declarations, and the slots of each of the program's variables.
pub(super) fn assign(program: &Program, divergence: &Divergence) -> Result<(Vec<Variable>, Vec<Option<Slots>>)> {
    let mut lives =
        Lives { divergence, spans: IndexMap::default(), indexed: FxHashSet::default(), loops: Vec::new(), time: 0 };
    for (_, run) in program.inputs.iter().chain(&program.outputs) {
        lives.spans.insert(run.variable, (0, u32::MAX));
    }
    lives.list(&program.body);
    lives.spans.sort_by_cached_key(|_, &(first, _)| first);

    let mut names = UniqueNames::of_resources(&program.resources);
    let mut declared: Vec<Variable> = Vec::new();
    let mut homes = vec![None; program.variables.len()];
    let mut named: FxHashMap<(&str, &DataShape), Pool> = FxHashMap::default();
    let mut unnamed: FxHashMap<u32, Pool> = FxHashMap::default();
    let (mut named_end, mut unnamed_end) = (0, 0);
    for (id, &span) in &lives.spans {
        let variable = &program.variables[id.index()];
        let len = variable.shape.slots();
        // An indirect access needs a declared size.
        let fallback = (variable.role == Role::Port || lives.indexed.contains(id)).then_some("unnamed");
        homes[id.index()] = Some(match variable.name.as_deref().or(fallback) {
            Some(name) => {
                let start = named.entry((name, &variable.shape)).or_default().take(span, || {
                    let (start, shape) = (named_end, variable.shape.clone());
                    named_end += len;
                    declared.push(Variable { name: names.claim(name), shape, start, reach: named_end });
                    start
                });
                Slots { space: Space::Variable, start, len }
            }
            None => {
                let start = unnamed.entry(len).or_default().take(span, || {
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

/// Runs of slots that are alike, handed out in order of time.
#[derive(Default)]
struct Pool {
    free: BTreeSet<u32>,
    busy: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Pool {
    fn take(&mut self, (first, last): (u32, u32), fresh: impl FnOnce() -> u32) -> u32 {
        while let Some(&Reverse((_, start))) = self.busy.peek().filter(|Reverse((until, _))| *until < first) {
            self.busy.pop();
            self.free.insert(start);
        }
        let start = self.free.pop_first().unwrap_or_else(fresh);
        self.busy.push(Reverse((last, start)));
        start
    }
}

struct Lives<'a> {
    divergence: &'a Divergence,
    /// From when to when each variable's slots must be left alone.
    spans: IndexMap<VariableId, (u32, u32), rustc_hash::FxBuildHasher>,
    indexed: FxHashSet<VariableId>,
    /// The start of each open loop, and the older variables that it mentions.
    loops: Vec<(u32, Vec<VariableId>)>,
    time: u32,
}

impl Lives<'_> {
    fn list(&mut self, body: &[Statement]) {
        for statement in body {
            self.time += 1;
            statement.for_each_mention(&mut |variable| self.mention(variable));
            statement.expressions().for_each(|expression: &Expr| {
                expression.for_each_read(&mut |run, moved| self.indexed.extend(moved.then_some(run.variable)));
            });
            match &statement.kind {
                Kind::Assign { target, offset: Some(_), .. } => drop(self.indexed.insert(target.variable)),
                Kind::Block { kind: BlockKind::Loop, body, .. } => {
                    let first_born = self.spans.len();
                    self.loops.push((self.time, Vec::new()));
                    self.list(body);
                    let (start, older) = self.loops.pop().unwrap_or_default();
                    self.time += 1;
                    older.into_iter().for_each(|variable| self.cover(variable, start));
                    self.keep_for_leavers(body, start, first_born);
                }
                _ => statement.bodies().for_each(|inner| self.list(inner)),
            }
        }
    }

    /// What a lane takes out of a loop must outlast the rounds that the others still run.
    fn keep_for_leavers(&mut self, body: &[Statement], start: u32, first_born: usize) {
        let is_taken_out = self.divergence.live_at_exits(body);
        for (_, span) in self.spans[first_born..].iter_mut().filter(|(variable, _)| is_taken_out(**variable)) {
            *span = (start, self.time);
        }
    }

    fn cover(&mut self, variable: VariableId, start: u32) {
        if let Some((first, last)) = self.spans.get_mut(&variable) {
            (*first, *last) = (start.min(*first), self.time.max(*last));
        }
    }

    fn mention(&mut self, variable: VariableId) {
        let (first, last) = self.spans.entry(variable).or_insert((self.time, self.time));
        *last = self.time.max(*last);
        let outermost_newer = self.loops.partition_point(|(start, _)| start <= first);
        if let Some((_, older)) = self.loops.get_mut(outermost_newer) {
            older.push(variable);
        }
    }
}
