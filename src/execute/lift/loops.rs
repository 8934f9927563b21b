//! Unrolls a loop if constants count its rounds, and otherwise makes it a loop of the kernel.

use super::Lift;
use super::flow::RolledLoop;
use super::masks::changed_cells;
use super::state::{cell, reached, union};
use crate::error::Result;
use crate::execute::abi::Request;
use crate::execute::kernel::Op as KernelOp;
use crate::listing::{Condition, Instruction, MaskOp, MemoryOp, MoveOp, Op};

/// A loop is unrolled only if that takes no more kernel instructions and rounds than these.
const MOST_UNROLLED_COST: usize = 1_600;
const MOST_UNROLLED_ROUNDS: usize = 64;

impl Lift<'_, '_> {
    /// Lifts the loop from one instruction to the other.
    pub(super) fn repeat(&mut self, head: usize, last: usize) -> Result<()> {
        let goals = self.redirect_to_head(head, last);
        if !self.arrive(head) {
            return Ok(());
        }
        if goals.is_empty() && self.unroll(head, last)? {
            return Ok(());
        }
        self.roll(head, last, &goals)
    }

    /// Skia jumps to a loop's test. Such edges enter at the head, with a note of their goal. Returns those goals.
    fn redirect_to_head(&mut self, head: usize, last: usize) -> Vec<usize> {
        let goals: Vec<usize> = self.pending.range(head + 1..=last).map(|(goal, _)| *goal).collect();
        for &goal in &goals {
            for mut arrival in self.pending.remove(&goal).unwrap_or_default() {
                arrival.state.set(cell::GOAL, self.b.word(goal as u32).value);
                self.pending.entry(head).or_default().push(arrival);
            }
        }
        goals
    }

    fn roll(&mut self, head: usize, last: usize, goals: &[usize]) -> Result<()> {
        let body = &self.listing.instructions[head..=last];
        let back_edges: Vec<&Instruction> = body.iter().filter(|it| self.flow.target(it) == Some(head)).collect();
        let stays_occupied =
            self.b.is_occupied(self.on()) && back_edges.iter().all(|it| it.op() == Op::Branch(Condition::AnyLaneOn));
        let cells = self.written_cells(body, goals);
        self.flow.carry(cells.len().saturating_mul(1 + back_edges.len()));
        self.check_size()?;

        let (label, params) = self.b.begin_loop(self.state.get_all(&cells));
        self.state.set_all(&cells, params);
        self.products.clear();
        self.flow.rolled.insert(head, RolledLoop { head: label, cells });
        self.flow.rolled_count += 1;
        self.count_round(Request::Fuel { head, last });
        if stays_occupied {
            self.b.assume_occupied(self.on());
        }
        let noted_goal = self.get(cell::GOAL);
        self.set(cell::GOAL, self.b.word(0));
        for &goal in goals {
            self.goto_if_none(noted_goal.ne(goal as u32), goal);
        }
        self.range(head + 1, last + 1)?;
        if self.flow.reachable {
            self.goto(last + 1);
        }
        self.flow.rolled.remove(&head);
        self.b.end_loop();
        Ok(())
    }

    fn count_round(&mut self, for_fuel: Request) {
        // A lane that is on holds -1.
        let rounds = self.get(cell::ROUNDS) - self.on();
        self.set(cell::ROUNDS, rounds);
        let request = self.number_for(for_fuel);
        self.b.emit(KernelOp::Tick(request), &[rounds.value]);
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
        let (on, rolled_count) = (self.on(), self.flow.rolled_count);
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
            let is_counted = self.flow.decided[decided..].iter().any(ends_loop) && self.on().is_same_as(on);
            let holds_rolled_loop = self.flow.rolled_count > rolled_count;
            if !is_counted || holds_rolled_loop || self.b.cost_since(checkpoint) > MOST_UNROLLED_COST {
                break;
            }
        }
        self.b.roll_back(checkpoint);
        self.requests.truncate(requests);
        (self.state, self.pending, self.flow.reachable) = (state, pending, true);
        Ok(false)
    }

    /// The cells that a loop of these instructions may write, without those that are kept in memory.
    fn written_cells(&self, body: &[Instruction], goals: &[usize]) -> Vec<usize> {
        let mut ranges = Vec::new();
        ranges.push(cell::ROUNDS..cell::ROUNDS + 1);
        if !goals.is_empty() {
            ranges.push(cell::GOAL..cell::GOAL + 1);
        }
        for instruction in body {
            let is_indirect = matches!(instruction.op(), Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect));
            for slots in instruction.written() {
                let cells = self.layout.cells(if is_indirect { reached(self.listing, slots) } else { slots });
                ranges.extend(self.layout.with_shadows(cells));
            }
            match instruction.op() {
                Op::Mask(MaskOp::Store(_)) => {}
                Op::Mask(op) => ranges.push(changed_cells(op)),
                Op::Move(MoveOp::LoadSrc | MoveOp::LoadDst | MoveOp::ExchangeSrc) => {
                    ranges.extend(self.layout.with_shadows(cell::SRC.start..cell::DST.end));
                }
                Op::Memory(MemoryOp::Barrier) | Op::Probe => ranges.push(self.cells_that_count(instruction)),
                _ => {}
            }
        }
        union(ranges).into_iter().filter(|&cell| self.layout.word(cell).is_none()).collect()
    }
}
