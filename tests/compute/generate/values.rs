//! Numbers, conditions, and indices of every shape.

use super::{Generator, SUMS};
use crate::program::Binary::*;
use crate::program::Comparison::*;
use crate::program::*;

pub const LOCAL_INDEX: Expression = Expression::Index(Index::LocalInvocationIndex);

impl Generator<'_> {
    /// As a constant, or as a push constant that the compiler cannot see.
    pub fn number(&mut self, number: u32) -> Expression {
        if self.random.percent(65) {
            return number.into();
        }
        self.program.push_constants.push(number);
        Expression::PushConstant(self.program.push_constants.len() - 1)
    }

    pub fn number_below(&mut self, end: u32) -> Expression {
        let number = self.below(end);
        self.number(number)
    }

    pub fn number_of(&mut self, numbers: &[u32]) -> Expression {
        let number = self.random.pick(numbers);
        self.number(number)
    }

    /// Counts through a box of this size along the axes in that order, with `padding` after each row.
    fn linear(&mut self, id: Id, size: [u32; 3], axes: [usize; 3], padding: u32) -> (Expression, u32) {
        let (mut sum, mut span) = (Expression::Id(id, axes[0]), size[axes[0]] + padding);
        for axis in axes.into_iter().skip(1).filter(|&axis| size[axis] > 1) {
            sum = Expression::Id(id, axis) * self.number(span) + sum;
            span *= size[axis];
        }
        (sum, span)
    }

    pub fn workgroup_number(&mut self) -> Expression {
        self.linear(Id::WorkgroupId, self.program.grid, [0, 1, 2], 0).0
    }

    /// The local index, in one of the ways to write it.
    pub fn local_index(&mut self) -> Expression {
        match self.below(8) {
            0..4 => LOCAL_INDEX,
            4..7 => self.linear(Id::LocalInvocationId, self.program.workgroup, [0, 1, 2], 0).0,
            _ => {
                let [group, size, lane] =
                    [Index::SubgroupId, Index::SubgroupSize, Index::SubgroupLocalInvocationId].map(Expression::Index);
                group * size + lane
            }
        }
    }

    /// A number that no other invocation of the workgroup has, and a bound on it.
    pub fn local_number(&mut self) -> (Expression, u32) {
        match self.below(6) {
            0 => self.linear(Id::LocalInvocationId, self.program.workgroup, [1, 0, 2], 0),
            1 => self.linear(Id::LocalInvocationId, self.program.workgroup, [0, 1, 2], 1),
            _ => (self.local_index(), self.workgroup_size()),
        }
    }

    /// A number that no other invocation of the dispatch has, and a bound on it.
    pub fn global_number(&mut self) -> (Expression, u32) {
        let size = [0, 1, 2].map(|axis| self.program.workgroup[axis] * self.program.grid[axis]);
        match self.below(8) {
            0 => self.linear(Id::GlobalInvocationId, size, [1, 0, 2], 0),
            1 => self.linear(Id::GlobalInvocationId, size, [0, 1, 2], 3),
            2 | 3 => (self.workgroup_number() * self.workgroup_size() + self.local_index(), self.invocations()),
            _ => self.linear(Id::GlobalInvocationId, size, [0, 1, 2], 0),
        }
    }

    /// One of the numberings above, or a single axis, and a bound on it.
    fn position(&mut self) -> (Expression, u32) {
        let axis = self.random.pick(&[0, 0, 0, 1, 2]);
        let (side, groups) = (self.program.workgroup[axis], self.program.grid[axis]);
        match self.below(6) {
            0 => (Expression::Id(Id::LocalInvocationId, axis), side),
            1 => (Expression::Id(Id::GlobalInvocationId, axis), side * groups),
            2 | 3 => self.local_number(),
            _ => self.global_number(),
        }
    }

    /// A small number that is the same throughout a workgroup.
    pub fn uniform(&mut self) -> Expression {
        let counters: Vec<_> = self.counters.iter().filter(|counter| counter.is_uniform).collect();
        if !counters.is_empty() && self.random.percent(60) {
            return Expression::Variable(self.random.pick(&counters).variable);
        }
        match self.below(8) {
            0 | 1 => self.workgroup_number(),
            2 => Expression::Id(Id::WorkgroupId, self.random.below(3)),
            3 => Expression::Id(Id::NumWorkgroups, self.random.below(3)),
            4 => Expression::Index(Index::NumSubgroups),
            _ => self.number_below(12),
        }
    }

    pub fn sum(&mut self) -> Expression {
        Expression::Variable(self.random.below(SUMS))
    }

    /// The innermost loop's counter, or else a small number.
    pub fn counter(&mut self) -> Expression {
        match self.counters.last() {
            Some(counter) if self.random.percent(80) => Expression::Variable(counter.variable),
            _ => self.number_below(4),
        }
    }

    pub fn value(&mut self) -> Expression {
        match self.below(12) {
            0 => self.uniform(),
            1 => self.position().0,
            2 => Expression::Index(self.random.pick(&Index::ALL)),
            3 => Expression::Id(self.random.pick(&Id::ALL), self.random.below(3)),
            4 => Expression::Select(Box::new(self.condition()), Box::new([self.sum(), self.counter()])),
            5..8 => self.sum().with(self.random.pick(&[IAdd, ISub, IMul, BitwiseXor, BitwiseOr]), self.value()),
            _ => self.sum(),
        }
    }

    pub fn uniform_condition(&mut self) -> Condition {
        match self.random.percent(50) {
            true => self.uniform().with(BitwiseAnd, 1).is(IEqual, self.below(2)),
            false => self.uniform().is(self.random.pick(&[ULessThan, UGreaterThanEqual]), self.number_below(6)),
        }
    }

    pub fn condition(&mut self) -> Condition {
        let (position, span) = self.position();
        let (bound, order) =
            (self.number_below(span + 1), self.random.pick(&[ULessThan, SLessThan, UGreaterThanEqual]));
        match self.below(10) {
            0 => self.uniform_condition(),
            1 => position.is(self.random.pick(&[IEqual, INotEqual]), bound),
            2 => (position % self.number_of(&[2, 3, 8, 16])).is(IEqual, 0),
            3 => (position - bound).is(self.random.pick(&[SLessThan, SGreaterThanEqual]), 0),
            4 => (position - self.number_below(9)).is(order, bound),
            5 | 6 => self.sum().with(BitwiseAnd, 4 << self.below(6)).is(INotEqual, 0),
            _ => position.is(order, bound),
        }
    }

    /// Any index for an array of this length, often outside it in some invocations.
    pub fn index(&mut self, length: u32) -> Expression {
        let ((position, span), last) = (self.position(), length.saturating_sub(1));
        let near = position.clone() + (self.counter() - self.number_below(10));
        let index = match self.below(16) {
            0 => self.uniform(),
            1 => self.number_of(&[0, last / 2, last, length, u32::MAX]),
            2 => position * self.number_of(&[2, 3, 4, 5, 8, u32::MAX]) + self.counter(),
            3 => position.with(ShiftLeftLogical, 1 + self.below(2)).with(BitwiseOr, self.below(3)),
            4 => self.number_of(&[last, length + 2, span / 2]) - position,
            5 => near.with(SMax, 0).with(SMin, self.number_of(&[last, span - 1])),
            6 => near.with(UMin, self.number(last)),
            7 => near % self.number_of(&[last + 1, span, 8]),
            8 => near.with(self.random.pick(&[ShiftRightLogical, ShiftRightArithmetic, UDiv]), 1 + self.below(4)),
            9 => position.with(self.random.pick(&[BitwiseXor, BitwiseAnd]), self.number_of(&[1, 4, 7, 8, 31, !3])),
            10 => self.sum() % (length + 2),
            11 => self.uniform() * self.number_of(&[span, 1, 7]) + position,
            12 => position + self.number(length.wrapping_sub(span / 2 + 1)),
            13 => near,
            _ => position,
        };
        self.perhaps_far(index)
    }

    /// Sometimes sends a small index far outside, in some or all invocations. It stays the same in the others.
    ///
    /// The distances are those at which an index or a byte offset would wrap around and look valid.
    pub fn perhaps_far(&mut self, index: Expression) -> Expression {
        let far: u32 = 1 << self.random.pick(&[27, 28, 29, 30, 30, 31, 31]);
        match self.below(40) {
            0 => index + self.number(far),
            1 => index * self.number(far + 1),
            2 => index + self.position().0 * self.number(far),
            3 => index + self.number(far - 3) + self.number(3u32.wrapping_sub(far)),
            4 => Expression::Select(Box::new(self.condition()), Box::new([index, self.number(u32::MAX)])),
            _ => index,
        }
    }
}
