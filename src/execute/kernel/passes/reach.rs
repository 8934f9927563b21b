//! Spreads a property along the flow of data.

use crate::execute::kernel::{Code, ValueId};

/// Pairs of `(from, to)` among `count` values.
pub(super) struct Graph {
    count: usize,
    sorted_arcs: Vec<(ValueId, ValueId)>,
}

impl Graph {
    pub fn new(count: usize, mut arcs: Vec<(ValueId, ValueId)>) -> Self {
        arcs.sort_unstable();
        Self { count, sorted_arcs: arcs }
    }

    /// From each value to those that are computed from it, and to the parameters that it is an argument of.
    pub fn of_uses(code: &Code) -> Self {
        let mut uses: Vec<_> = code.all_bindings().collect();
        for user in code.values() {
            uses.extend(code[user].operands().iter().map(|&operand| (operand, user)));
        }
        Self::new(code.insts.len(), uses)
    }

    pub fn leaving(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        let first = self.sorted_arcs.partition_point(|&(from, _)| from < value);
        self.sorted_arcs[first..].iter().take_while(move |&&(from, _)| from == value).map(|&(_, to)| to)
    }

    pub fn arcs(&self) -> impl Iterator<Item = (ValueId, ValueId)> {
        self.sorted_arcs.iter().copied()
    }

    /// For each value, whether it is a root or arcs lead to it from one.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = ValueId>) -> Vec<bool> {
        let (mut reached, mut work) = (vec![false; self.count], Vec::from_iter(roots));
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut reached[value.index()], true) {
                work.extend(self.leaving(value));
            }
        }
        reached
    }
}
