//! Code that is still growing, and what holds at its end: which values can be shared, and which masks have a lane set.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Edge, EdgeId, Inst, LabelId, Op, ValueId, Vector};
use super::facts::Facts;
use super::prim::{DoubleOp, Prim};

#[derive(Default)]
pub(super) struct Draft {
    pub code: Code,
    pub facts: Vec<Facts>,
    /// Pure values that dominate the end of the code, or that are the same for the whole job.
    shared: FxHashMap<Inst, ValueId>,
    /// Masks that have a lane set on every way to the end of the code.
    occupied: FxHashSet<ValueId>,
    /// What the two above will forget, in order, each with the index of the instruction from which it holds.
    scoped: Vec<(ValueId, Scoped)>,
    /// The branch of each edge.
    branches: Vec<ValueId>,
    /// The simplified form of each value, in code that is not optimised. Values past the end are their own.
    twins: Vec<ValueId>,
    /// Instructions so far that each group of lanes must run, once they are optimised.
    cost: usize,
}

enum Scoped {
    Shared(ValueId),
    Occupied(ValueId),
}

/// A state of the builder to go back to.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    insts: usize,
    edges: usize,
    labels: usize,
    scoped: usize,
    cost: usize,
}

impl Draft {
    /// Appends the instruction, unless an equal one can be shared.
    pub fn append(&mut self, inst: Inst) -> ValueId {
        if inst.op.is_pure()
            && let Some(&value) = self.shared.get(&inst)
        {
            return value;
        }
        let facts = Facts::of(&inst, &self.code, &self.facts);
        let value = self.code.push(inst);
        self.facts.push(facts);
        // Hardly any replacements of NaNs are left in the end.
        let is_free = matches!(inst.op, Op::Param | Op::Prim(Prim::ReplaceNan | Prim::Double(DoubleOp::ReplaceNan, _)));
        self.cost += usize::from(!facts.per_job && !is_free);
        if inst.op.is_pure() {
            self.shared.insert(inst, value);
            if !facts.per_job {
                self.scoped.push((value, Scoped::Shared(value)));
            }
        }
        value
    }

    /// Appends the instruction as it is. All that is known of it, and all that it costs, is its twin's.
    pub fn append_with_twin(&mut self, inst: Inst, twin: ValueId) -> ValueId {
        let value = self.code.push(inst);
        self.facts.push(Facts::UNKNOWN);
        self.set_twin(value, twin);
        value
    }

    fn set_twin(&mut self, value: ValueId, twin: ValueId) {
        self.twins.extend((self.twins.len() as u32..=value.0).map(ValueId));
        self.twins[value.index()] = twin;
    }

    pub fn twin(&self, value: ValueId) -> ValueId {
        self.twins.get(value.index()).copied().unwrap_or(value)
    }

    pub fn pattern_index(&mut self, lanes: Vector) -> u32 {
        let patterns = &mut self.code.patterns;
        let index = patterns.iter().position(|known| *known == lanes).unwrap_or(patterns.len());
        if index == patterns.len() {
            patterns.push(lanes);
        }
        index as u32
    }

    pub fn is_occupied(&self, mask: ValueId) -> bool {
        self.occupied.contains(&self.twin(mask))
    }

    pub fn assume_occupied(&mut self, mask: ValueId) {
        let (mask, next) = (self.twin(mask), ValueId(self.code.insts.len() as u32));
        if self.occupied.insert(mask) {
            self.scoped.push((next, Scoped::Occupied(mask)));
        }
    }

    fn forget_all_but(&mut self, kept: usize) {
        for (_, entry) in self.scoped.drain(kept..) {
            match entry {
                Scoped::Shared(value) => _ = self.shared.remove(&self.code[value]),
                Scoped::Occupied(mask) => _ = self.occupied.remove(&mask),
            }
        }
    }

    /// The edge has no target yet.
    pub fn branch(&mut self, op: fn(EdgeId) -> Op, operands: &[ValueId]) -> EdgeId {
        let edge = EdgeId(self.code.edges.len() as u32);
        self.code.edges.push(Edge { target: LabelId(u32::MAX), args: Vec::new() });
        let branch = self.append(Inst::new(op(edge), operands));
        self.branches.push(branch);
        edge
    }

    pub fn label(&mut self, op: fn(LabelId) -> Op, params: usize) -> LabelId {
        let label = LabelId(self.code.params.len() as u32);
        self.append(Inst::new(op(label), &[]));
        let params = (0..params).map(|_| self.append(Inst::new(Op::Param, &[]))).collect();
        self.code.params.push(params);
        label
    }

    pub fn join(&mut self, incoming: &[(EdgeId, Vec<ValueId>)]) -> Vec<ValueId> {
        let (first_edge, first_values) = &incoming[0];
        let mut merged = first_values.clone();
        // A jump to the next instruction needs no label.
        if incoming.len() == 1 && self.code.insts.pop_if(|last| last.op == Op::Jump(*first_edge)).is_some() {
            self.facts.pop();
            return merged;
        }
        // Only what held before the first of the branches holds on every way here.
        let earliest = incoming.iter().map(|(edge, _)| self.branches[edge.0 as usize]).min().unwrap_or_default();
        self.forget_all_but(self.scoped.partition_point(|&(since, _)| since <= earliest));

        let args_at = |column: usize| incoming.iter().map(move |(_, values)| values[column]);
        let differing: Vec<usize> =
            (0..merged.len()).filter(|&column| args_at(column).any(|arg| arg != merged[column])).collect();
        let target = self.label(Op::Label, differing.len());
        for (edge, values) in incoming {
            let args = differing.iter().map(|&column| values[column]).collect();
            self.code.edges[edge.0 as usize] = Edge { target, args };
        }
        for (number, column) in differing.into_iter().enumerate() {
            let (param, first_twin) = (self.code[target][number], self.twin(merged[column]));
            if args_at(column).all(|arg| self.twin(arg) == first_twin) {
                self.set_twin(param, first_twin);
            } else {
                let facts = args_at(column).map(|arg| self.facts[self.twin(arg).index()]).reduce(Facts::either);
                self.facts[param.index()] = facts.unwrap_or(Facts::UNKNOWN);
            }
            merged[column] = param;
        }
        merged
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            insts: self.code.insts.len(),
            edges: self.code.edges.len(),
            labels: self.code.params.len(),
            scoped: self.scoped.len(),
            cost: self.cost,
        }
    }

    pub fn cost_since(&self, checkpoint: Checkpoint) -> usize {
        self.cost - checkpoint.cost
    }

    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.forget_all_but(checkpoint.scoped);
        for (inst, facts) in self.code.insts.drain(checkpoint.insts..).zip(self.facts.drain(checkpoint.insts..)) {
            if facts.per_job {
                self.shared.remove(&inst);
            }
        }
        self.twins.truncate(checkpoint.insts);
        self.code.edges.truncate(checkpoint.edges);
        self.branches.truncate(checkpoint.edges);
        self.code.params.truncate(checkpoint.labels);
        self.cost = checkpoint.cost;
    }
}
