//! Which variables are computed from which, whatever the order of the statements.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Statement, VariableId, walk};

type Edges = FxHashMap<VariableId, Vec<VariableId>>;

#[derive(Default)]
pub(crate) struct Dependence {
    /// What the assignments to each variable read.
    sources: Edges,
    /// The reverse.
    users: Edges,
}

impl Dependence {
    pub fn within(body: &[Statement]) -> Self {
        let mut found = Self::default();
        walk(body, &mut |statement| {
            let Some(target) = statement.target() else { return };
            statement.for_each_mention(&mut |source| {
                found.sources.entry(target.variable).or_default().push(source);
                found.users.entry(source).or_default().push(target.variable);
            });
        });
        found
    }

    /// These variables, and all that they are computed from.
    pub fn upstream(&self, variables: Vec<VariableId>) -> FxHashSet<VariableId> {
        reached(&self.sources, variables)
    }

    /// These variables, and all that is computed from them.
    pub fn downstream(&self, variables: Vec<VariableId>) -> FxHashSet<VariableId> {
        reached(&self.users, variables)
    }
}

fn reached(edges: &Edges, mut work: Vec<VariableId>) -> FxHashSet<VariableId> {
    let mut reached = FxHashSet::default();
    while let Some(variable) = work.pop() {
        if reached.insert(variable) {
            work.extend(edges.get(&variable).into_iter().flatten());
        }
    }
    reached
}
