//! Branches, loops and barriers, and the idioms that workgroups use.

use super::memories::{RESULTS, Rule};
use super::{Counter, Generator, SUMS};
use crate::program::Binary::*;
use crate::program::Comparison::*;
use crate::program::*;

const DEEPEST: u32 = 2;

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    /// All of the workgroup that has not returned gets here, so it can have a barrier.
    is_together: bool,
    /// The innermost loop has no barrier, so invocations can leave it apart.
    can_break: bool,
}

impl Generator<'_> {
    pub fn body(&mut self) {
        for sum in 0..SUMS {
            let seed = self.global_number().0 * (self.random.word() | 1) + self.random.word();
            self.block.push(Statement::Assign(sum, seed));
        }
        let shared = self.workgroup_memories();
        if self.has_barriers && self.random.percent(60) {
            for &memory in &shared {
                if self.random.percent(80) {
                    self.fill(memory);
                }
            }
            self.barrier();
        }
        let context = Context { depth: 0, is_together: self.has_barriers, can_break: false };
        for _ in 0..2 + self.below(5) {
            self.statement(context);
        }
        for memory in shared {
            if self.has_barriers {
                self.block.push(Statement::Barrier);
                self.rules[memory] = Rule::Read;
            }
            self.access_to(memory);
        }
        for memory in RESULTS + 1..self.rules.len() {
            if self.random.percent(50) {
                self.access_to(memory);
            }
        }
        self.store_sums();
    }

    fn workgroup_memories(&self) -> Vec<usize> {
        (0..self.rules.len()).filter(|&memory| self.program.memories[memory].space == Space::Workgroup).collect()
    }

    fn statements(&mut self, context: Context) {
        for _ in 0..1 + self.below(3) {
            self.statement(Context { depth: context.depth + 1, ..context });
        }
    }

    fn statement(&mut self, context: Context) {
        let (can_nest, apart) = (context.depth < DEEPEST, Context { is_together: false, ..context });
        match self.below(24) {
            0..3 if can_nest => {
                let (condition, then) = (self.condition(), self.nested(|this| this.statements(apart)));
                let has_else = self.random.percent(35);
                let otherwise = if has_else { self.nested(|this| this.statements(apart)) } else { Vec::new() };
                self.block.push(Statement::If(condition, then, otherwise));
            }
            3..6 if can_nest => {
                let is_uniform = self.random.percent(50);
                self.counted_loop(is_uniform, |this| this.statements(Context { can_break: true, ..apart }));
            }
            6..9 if context.is_together => self.barrier(),
            9..11 if context.is_together && can_nest => self.counted_loop(true, |this| this.with_barriers(context)),
            11 if context.is_together && can_nest => {
                let condition = self.uniform_condition();
                self.only_if(condition, |this| this.with_barriers(context));
            }
            12 | 13 if context.is_together => self.idiom(),
            14 | 15 if context.can_break => {
                let (condition, breaks) = (self.condition(), self.random.percent(50));
                self.only_if(condition, |this| {
                    this.block.push(if breaks { Statement::Break } else { Statement::Continue })
                });
            }
            16 => {
                // Vulkan has no meaning for a barrier after only some have returned, but shaders do it.
                let is_uniform = self.has_barriers && self.random.percent(50);
                let condition = if is_uniform { self.uniform_condition() } else { self.condition() };
                self.only_if(condition, |this| {
                    this.store_sums();
                    this.block.push(Statement::Return);
                });
            }
            17 => {
                let value = self.value();
                self.keep(vec![value]);
            }
            _ => self.access(),
        }
    }

    fn barrier(&mut self) {
        self.block.push(Statement::Barrier);
        for memory in 0..self.rules.len() {
            self.rules[memory] = self.next_rule(memory);
        }
        let shared = self.workgroup_memories();
        let memory = self.random.pick(&shared);
        self.access_to(memory);
    }

    /// It ends under the rules that it began with, so it can be repeated or skipped.
    fn with_barriers(&mut self, context: Context) {
        let rules = self.rules.clone();
        self.access();
        self.barrier();
        self.statements(context);
        self.block.push(Statement::Barrier);
        self.rules = rules;
        if self.random.percent(30) {
            self.access();
        }
    }

    /// `for (i = first; test(i); i = next(i)) body(i)`
    fn for_loop(
        &mut self,
        first: Expression,
        test: impl FnOnce(Expression) -> Condition,
        next: impl FnOnce(Expression) -> Expression,
        body: impl FnOnce(&mut Self, usize),
    ) {
        let counter = self.new_variables(1).start;
        self.block.push(Statement::Assign(counter, first));
        let (body, i) = (self.nested(|this| body(this, counter)), Expression::Variable(counter));
        self.block.push(Statement::Loop { condition: test(i.clone()), counter, next: next(i), body });
    }

    /// A few rounds: as many for each invocation of a workgroup, or not.
    fn counted_loop(&mut self, is_uniform: bool, body: impl FnOnce(&mut Self)) {
        let size = self.workgroup_size();
        let (first, end, step) = match (is_uniform, self.below(3)) {
            (true, 0) => (0.into(), self.uniform() % 4, 1),
            (true, 1) => (self.number(-2i32 as u32), self.number(2), 1),
            (true, _) => (0.into(), self.number_of(&[1, 2, 3, 5]), 1),
            (false, 0) => (self.local_index(), self.number_below(3 * size), size),
            (false, 1) => (0.into(), self.local_index() % 5, 1),
            (false, _) => (0.into(), self.sum().with(ShiftRightLogical, 30), 1),
        };
        // The body may change what the end is computed from.
        let limit = self.new_variables(1).start;
        self.block.push(Statement::Assign(limit, end));
        self.for_loop(
            first,
            |i| i.is(SLessThan, Expression::Variable(limit)),
            |i| i + step,
            |this, variable| {
                this.counters.push(Counter { variable, is_uniform });
                body(this);
                this.counters.pop();
            },
        );
    }

    /// Writes all of a workgroup memory, or nearly all.
    fn fill(&mut self, memory: usize) {
        let (size, length, index) =
            (self.workgroup_size(), self.program.memories[memory].length(0), self.local_index());
        let end = self.number_of(&[length, length, length, length - 1]);
        match self.below(3) {
            0 => self.for_loop(
                index,
                |i| i.is(ULessThan, end),
                |i| i + size,
                |this, i| this.write(element(memory, Expression::Variable(i))),
            ),
            1 => self.only_if(index.clone().is(ULessThan, end), |this| this.write(element(memory, index))),
            _ => (0..length.div_ceil(size).min(4))
                .for_each(|row| self.write(element(memory, index.clone() + row * size))),
        }
    }

    /// A reduction or a scan. It has barriers at both ends, so no rule matters to it.
    fn idiom(&mut self) {
        let shared = self.workgroup_memories();
        let (memory, t) = (self.random.pick(&shared), self.local_index());
        self.block.push(Statement::Barrier);
        self.write(element(memory, t.clone()));
        self.block.push(Statement::Barrier);
        if self.random.percent(60) {
            self.reduction(memory, t);
        } else {
            self.scan(memory, t);
        }
        self.block.push(Statement::Barrier);
    }

    fn reduction(&mut self, memory: usize, t: Expression) {
        let half = self.number(self.workgroup_size().next_power_of_two() / 2);
        let round = |this: &mut Self, reach| {
            let reach = Expression::Variable(reach);
            this.only_if(t.clone().is(ULessThan, reach.clone()), |this| {
                let other = this.load(element(memory, t.clone() + reach));
                this.combine(element(memory, t), other);
            });
            this.block.push(Statement::Barrier);
        };
        self.for_loop(half, |reach| reach.is(INotEqual, 0), |reach| reach.with(ShiftRightLogical, 1), round);
        self.read(element(memory, 0.into()));
    }

    /// What is before the first element reads as zero.
    fn scan(&mut self, memory: usize, t: Expression) {
        let size = self.number(self.workgroup_size());
        let round = |this: &mut Self, reach| {
            let other = this.load(element(memory, t.clone() - Expression::Variable(reach)));
            this.block.push(Statement::Barrier);
            this.combine(element(memory, t.clone()), other);
            this.block.push(Statement::Barrier);
        };
        self.for_loop(1.into(), |reach| reach.is(ULessThan, size), |reach| reach * 2, round);
        self.read(element(memory, t));
    }

    fn combine(&mut self, place: Place, other: Vec<Expression>) {
        let op = self.random.pick(&[IAdd, IAdd, BitwiseXor, UMax]);
        let values = self.load(place.clone()).into_iter().zip(other).map(|(own, other)| own.with(op, other)).collect();
        self.block.push(Statement::Store(place, values));
    }
}

fn element(memory: usize, index: Expression) -> Place {
    Place { memory, view: 0, index, part: Part::Whole }
}
