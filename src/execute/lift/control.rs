//! Branches, labels and loops.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Lift;
use super::state::{State, cell};
use crate::error::{Error, Result};
use crate::execute::abi::Request;
use crate::execute::kernel::{Branch, EdgeId, LabelId, Op as KernelOp, Word};
use crate::limits;
use crate::listing::{Condition, Instruction, Listing, MaskOp, MoveOp, Op, Slots};

/// A loop is unrolled only if that takes no more kernel instructions and rounds than these.
const MOST_UNROLLED_COST: usize = 1_600;
const MOST_UNROLLED_ROUNDS: usize = 64;

#[derive(Clone)]
pub(super) struct Arrival {
    edge: EdgeId,
    state: State,
}

pub(super) struct Flow {
    labels: FxHashMap<u32, usize>,
    /// The last instruction of the loop that starts at each label.
    loops: FxHashMap<usize, usize>,
    /// The kernel's head for each open loop that isn't being unrolled, and the cells that are its parameters.
    rolled: FxHashMap<usize, (LabelId, Vec<usize>)>,
    reachable: bool,
    rolled_count: usize,
    /// The targets of the branches that a constant has decided.
    decided: Vec<usize>,
    /// Ops that may still be lifted in attempts to unroll, which keeps the time linear.
    effort: usize,
    /// Values that edges carry. They can grow with the square of a listing's length.
    carried: usize,
}

impl Flow {
    pub fn new(listing: &Listing) -> Result<Self> {
        let (labels, effort) = (listing.labels(), 50_000 + listing.instructions.len());
        let loops = find_loops(listing, &labels)?;
        Ok(Self {
            labels,
            loops,
            rolled: FxHashMap::default(),
            reachable: true,
            rolled_count: 0,
            decided: Vec::new(),
            effort,
            carried: 0,
        })
    }

    pub fn loop_count(&self) -> usize {
        self.loops.len()
    }

    /// Counts values that edges are to carry, and returns whether they may.
    fn carry(&mut self, count: usize) -> bool {
        self.carried = self.carried.saturating_add(count);
        self.carried <= limits::CARRIED_SLOTS
    }

    pub fn check_size(&self) -> Result<()> {
        if self.carried > limits::CARRIED_SLOTS {
            let limit = limits::CARRIED_SLOTS;
            return Err(Error::limit(format!(
                "the shader's branches carry more than the limit of {limit} slots in all"
            )));
        }
        Ok(())
    }

    fn target(&self, instruction: &Instruction) -> Option<usize> {
        self.labels.get(&instruction.label().filter(|_| instruction.op() != Op::Label)?).copied()
    }
}

/// A loop runs from a label to the last branch back to it, or further if it must to hold a loop that starts inside it.
fn find_loops(listing: &Listing, labels: &FxHashMap<u32, usize>) -> Result<FxHashMap<usize, usize>> {
    let branches =
        listing.instructions.iter().enumerate().filter_map(|(at, it)| Some((*labels.get(&it.label()?)?, at)));
    let ends: BTreeMap<usize, usize> = branches.filter(|(head, at)| head < at).collect();
    // The outermost loops so far, from the last to the first, each with its depth.
    let mut outermost: Vec<(usize, usize, usize)> = Vec::new();
    let mut loops = FxHashMap::default();
    for (head, mut end) in ends.into_iter().rev() {
        let mut depth = 1;
        while let Some((_, inner_end, inner_depth)) = outermost.pop_if(|(inner, ..)| *inner <= end) {
            (end, depth) = (end.max(inner_end), depth.max(inner_depth + 1));
        }
        if depth > limits::NESTING {
            return Err(Error::limit(format!("loops are nested deeper than the limit of {}", limits::NESTING)));
        }
        outermost.push((head, end, depth));
        loops.insert(head, end);
    }
    Ok(loops)
}

impl<'b> Lift<'_, 'b> {
    /// Lifts the instructions up to `end`.
    pub(super) fn range(&mut self, mut at: usize, end: usize) -> Result<()> {
        while at < end {
            if let Some(&last) = self.flow.loops.get(&at) {
                self.repeat(at, last)?;
                at = last + 1;
                continue;
            }
            self.arrive(at);
            if self.flow.reachable {
                self.at = at;
                self.step(&self.listing.instructions[at]).map_err(|error| self.listing.locate(error, at))?;
            }
            at += 1;
        }
        Ok(())
    }

    /// Joins the edges that wait for this instruction. Returns whether anything reaches it.
    pub(super) fn arrive(&mut self, at: usize) -> bool {
        if self.pending.contains_key(&at) {
            if self.flow.reachable {
                self.wait_for(at, self.b.jump());
            }
            let arrivals = self.pending.remove(&at).unwrap_or_default();
            self.state = arrivals[0].state.clone();
            let cells = self.differing_cells(&arrivals);
            let incoming: Vec<_> =
                arrivals.iter().map(|it| (it.edge, cells.iter().map(|&cell| it.state.get(cell)).collect())).collect();
            cells.iter().zip(self.b.join(&incoming)).for_each(|(&cell, value)| self.state.set(cell, value));
            self.products.clear();
            self.flow.reachable = true;
        }
        self.flow.reachable
    }

    /// Gives none past the limit, which the next check of the size reports.
    fn differing_cells(&mut self, arrivals: &[Arrival]) -> Vec<usize> {
        let mut cells = BTreeSet::new();
        // Neighbours differ in less than each does from the first.
        for pair in arrivals.windows(2) {
            let known = cells.len();
            cells.extend(pair[0].state.differences(&pair[1].state));
            if !self.flow.carry((cells.len() - known).saturating_mul(arrivals.len())) {
                return Vec::new();
            }
        }
        cells.into_iter().collect()
    }

    fn wait_for(&mut self, at: usize, edge: EdgeId) {
        self.pending.entry(at).or_default().push(Arrival { edge, state: self.state.clone() });
    }

    fn goto(&mut self, target: usize) {
        match self.flow.rolled.get(&target) {
            Some((head, cells)) => {
                self.b.repeat(self.b.jump(), *head, cells.iter().map(|&cell| self.state.get(cell)).collect())
            }
            None => self.wait_for(target, self.b.jump()),
        }
        self.flow.reachable = false;
    }

    /// Goes to a later instruction if no lane of the mask is set.
    fn goto_if_none(&mut self, mask: Word<'b>, target: usize) {
        let branch = self.b.branch_if_none(mask);
        if let Branch::Maybe(edge) | Branch::Always(edge) = branch {
            self.wait_for(target, edge);
        }
        self.flow.reachable = !matches!(branch, Branch::Always(_));
    }

    pub(super) fn branch(&mut self, condition: Condition, instruction: &Instruction) {
        let (on, target, next) = (self.on(), self.flow.target(instruction).unwrap_or(0), self.at + 1);
        let stays_if_any = match condition {
            Condition::Always => return self.goto(target),
            Condition::AnyLaneOn => {
                self.goto_if_none(on, next);
                return if self.flow.reachable {
                    self.goto(target)
                };
            }
            Condition::NoLaneOn => on,
            Condition::AllLanesOn => self.in_use.and_not(on),
            Condition::NoLaneEquals => {
                let equal = self.operand(instruction, 1)[0].eq(self.operand(instruction, 2)[0]);
                self.flow.decided.extend(equal.constant().map(|_| target));
                on & equal
            }
        };
        if !self.flow.rolled.contains_key(&target) {
            self.goto_if_none(stays_if_any, target);
        } else {
            // Only a jump can go back, so the branch goes to one, and the other way around it.
            self.goto_if_none(stays_if_any, self.at);
            if self.flow.reachable {
                self.goto(next);
            }
            if self.arrive(self.at) {
                self.goto(target);
            }
        }
        if self.flow.reachable && matches!(condition, Condition::NoLaneEquals) {
            self.b.assume_occupied(on);
        }
    }

    fn repeat(&mut self, head: usize, last: usize) -> Result<()> {
        // Skia jumps to a loop's test. Such edges enter at the head, with a note of where they are going.
        let goals: Vec<usize> = self.pending.range(head + 1..=last).map(|(goal, _)| *goal).collect();
        for &goal in &goals {
            let mut arrivals = self.pending.remove(&goal).unwrap_or_default();
            arrivals.iter_mut().for_each(|it| it.state.set(cell::GOAL, self.b.word(goal as u32).value));
            self.pending.entry(head).or_default().extend(arrivals);
        }
        if !self.arrive(head) || goals.is_empty() && self.unroll(head, last)? {
            return Ok(());
        }
        let body = &self.listing.instructions[head..=last];
        let back_edges = body.iter().filter(|it| self.flow.target(it) == Some(head));
        let stays_occupied =
            self.b.is_occupied(self.on()) && back_edges.clone().all(|it| it.op() == Op::Branch(Condition::AnyLaneOn));
        let cells = self.written_cells(body, !goals.is_empty());
        let edges = 1 + back_edges.count();
        self.flow.carry(cells.len().saturating_mul(edges));
        self.check_size()?;
        let (label, params) = self.b.begin_loop(cells.iter().map(|&cell| self.state.get(cell)).collect());
        cells.iter().zip(params).for_each(|(&cell, param)| self.state.set(cell, param));
        self.products.clear();
        self.flow.rolled.insert(head, (label, cells));
        self.flow.rolled_count += 1;
        let request = self.number_for(Request::Fuel(head, last));
        // A lane that is on holds -1.
        let rounds = self.get(cell::ROUNDS) - self.on();
        self.set(cell::ROUNDS, rounds);
        self.b.emit(KernelOp::Tick(request), &[rounds.value]);
        if stays_occupied {
            self.b.assume_occupied(self.on());
        }
        let noted = self.get(cell::GOAL);
        self.set(cell::GOAL, self.b.word(0));
        goals.into_iter().for_each(|goal| self.goto_if_none(noted.ne(goal as u32), goal));
        self.range(head + 1, last + 1)?;
        if self.flow.reachable {
            self.goto(last + 1);
        }
        self.flow.rolled.remove(&head);
        self.b.end_loop();
        Ok(())
    }

    /// Walks the loop round by round for as long as constants decide when it ends. If that fails, it undoes it all.
    fn unroll(&mut self, head: usize, last: usize) -> Result<bool> {
        let ends_loop = |target: &usize| !(head + 1..=last).contains(target);
        let is_test = |it: &Instruction| {
            it.op() == Op::Branch(Condition::NoLaneEquals) && self.flow.target(it).is_some_and(|it| ends_loop(&it))
        };
        if last - head > MOST_UNROLLED_COST || !self.listing.instructions[head..=last].iter().any(is_test) {
            return Ok(false);
        }
        let (on, rolled_count) = (self.on().value, self.flow.rolled_count);
        let (checkpoint, state, pending, requests) =
            (self.b.checkpoint(), self.state.clone(), self.pending.clone(), self.requests.len());
        for _ in 0..=MOST_UNROLLED_ROUNDS {
            let Some(effort) = self.flow.effort.checked_sub(last - head) else { break };
            self.flow.effort = effort;
            let decided = self.flow.decided.len();
            self.products.clear();
            self.range(head + 1, last + 1)?;
            if self.flow.reachable && self.pending.contains_key(&head) {
                self.goto(last + 1);
            }
            if !self.pending.contains_key(&head) {
                return Ok(true);
            }
            self.arrive(head);
            let is_counted = self.flow.decided[decided..].iter().any(ends_loop) && self.on().value == on;
            if !is_counted
                || self.flow.rolled_count > rolled_count
                || self.b.cost_since(checkpoint) > MOST_UNROLLED_COST
            {
                break;
            }
        }
        self.b.roll_back(checkpoint);
        self.requests.truncate(requests);
        (self.state, self.pending, self.flow.reachable) = (state, pending, true);
        Ok(false)
    }

    /// The cells that these instructions may write, without those that are kept in memory.
    fn written_cells(&self, body: &[Instruction], has_goals: bool) -> Vec<usize> {
        let mut ranges = Vec::from_iter(has_goals.then_some(cell::GOAL..cell::GOAL + 1));
        ranges.push(cell::ROUNDS..cell::ROUNDS + 1);
        for instruction in body {
            let is_indirect = matches!(instruction.op(), Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect));
            let reached = |slots: Slots| {
                if is_indirect { Slots { len: self.listing.reach(slots) - slots.start, ..slots } } else { slots }
            };
            ranges.extend(instruction.written().map(|slots| self.layout.cells(reached(slots))));
            ranges.push(match instruction.op() {
                Op::Mask(MaskOp::Store(_)) => continue,
                Op::Mask(op) => super::masks::changed_cells(op),
                Op::Move(MoveOp::LoadSrc | MoveOp::LoadDst | MoveOp::ExchangeSrc) => cell::SRC..cell::COUNT,
                _ => continue,
            });
        }
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut cells, mut done) = (Vec::new(), 0);
        for range in ranges {
            cells.extend((range.start.max(done)..range.end).filter(|&cell| self.layout.word(cell).is_none()));
            done = done.max(range.end);
        }
        cells
    }
}
