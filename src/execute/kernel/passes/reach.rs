//! Spreads a property along the flow of data.

use crate::execute::kernel::ValueId;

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

    pub fn arcs(&self) -> impl Iterator<Item = (ValueId, ValueId)> {
        self.sorted_arcs.iter().copied()
    }

    /// For each value, whether it is a root or arcs lead to it from one.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = ValueId>) -> Vec<bool> {
        let (mut reached, mut work) = (vec![false; self.count], Vec::from_iter(roots));
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut reached[value.index()], true) {
                let first = self.sorted_arcs.partition_point(|&(from, _)| from < value);
                let leaving = self.sorted_arcs[first..].iter().take_while(|&&(from, _)| from == value);
                work.extend(leaving.map(|&(_, to)| to));
            }
        }
        reached
    }
}
