//! Walks the listing along its branches, and joins the edges that meet at a label.

use std::collections::BTreeSet;

use super::Lift;
use super::flow::{Arrival, RolledLoop};
use super::operands::{operands, unverified};
use crate::error::Result;
use crate::execute::kernel::{Branch, EdgeId, Word};
use crate::listing::{Condition, Instruction};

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
            let incoming: Vec<_> = arrivals.iter().map(|it| (it.edge, it.state.get_all(&cells))).collect();
            self.state.set_all(&cells, self.b.join(&incoming));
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

    pub(super) fn goto(&mut self, target: usize) {
        match self.flow.rolled.get(&target) {
            Some(RolledLoop { head, cells }) => self.b.repeat(self.b.jump(), *head, self.state.get_all(cells)),
            None => self.wait_for(target, self.b.jump()),
        }
        self.flow.reachable = false;
    }

    /// Goes to a later instruction if no lane of the mask is set.
    pub(super) fn goto_if_none(&mut self, mask: Word<'b>, target: usize) {
        let branch = self.b.branch_if_none(mask);
        if let Branch::Maybe(edge) | Branch::Always(edge) = branch {
            self.wait_for(target, edge);
        }
        self.flow.reachable = !matches!(branch, Branch::Always(_));
    }

    pub(super) fn branch(&mut self, condition: Condition, instruction: &Instruction) {
        let target = self.flow.target(instruction).unwrap_or_else(|| unverified(instruction));
        let (on, next) = (self.on(), self.at + 1);
        let stays_if_any = match condition {
            Condition::Always => return self.goto(target),
            Condition::AnyLaneOn => {
                self.goto_if_none(on, next);
                if self.flow.reachable {
                    self.goto(target);
                }
                return;
            }
            Condition::NoLaneOn => on,
            Condition::AllLanesOn => self.in_use.and_not(on),
            Condition::NoLaneEquals => {
                let [_, tested, wanted] = operands(instruction);
                let equal = self.word(tested).eq(self.word(wanted));
                if equal.constant().is_some() {
                    self.flow.decided.push(target);
                }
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
}
