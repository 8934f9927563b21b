//! Appends kernel code, and folds, simplifies and shares each value as it comes.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::simplify::Facts;
use super::{Code, DoubleOp, Edge, EdgeId, Float, Inst, LabelId, Op, Prim, ValueId, Vector, Word};

/// The cell lets many [`Word`]s and [`Float`]s point at one builder, so that they can have operators.
#[derive(Default)]
pub(crate) struct Builder(RefCell<Draft>);

#[derive(Default)]
pub(super) struct Draft {
    pub code: Code,
    pub facts: Vec<Facts>,
    /// Pure values that dominate the end of the code, or that are the same for the whole job.
    shared: FxHashMap<Inst, ValueId>,
    /// Masks that have a lane set on every way to the end of the code.
    occupied: FxHashSet<ValueId>,
    /// What the two above will forget, in order of position.
    scoped: Vec<(u32, Scoped)>,
    /// The branch of each edge.
    sources: Vec<u32>,
    /// Instructions so far that each group of lanes must run.
    cost: usize,
}

enum Scoped {
    Shared(ValueId),
    Occupied(ValueId),
}

/// What became of a conditional branch.
pub(crate) enum Branch {
    Never,
    Maybe(EdgeId),
    Always(EdgeId),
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
    pub fn append(&mut self, inst: Inst) -> ValueId {
        if inst.op.is_pure()
            && let Some(&value) = self.shared.get(&inst)
        {
            return value;
        }
        let value = ValueId(self.code.insts.len() as u32);
        let facts = self.facts_of(&inst);
        self.code.insts.push(inst);
        self.facts.push(facts);
        // Hardly any replacements of NaNs are left in the end.
        let is_free = matches!(inst.op, Op::Param | Op::Prim(Prim::ReplaceNan | Prim::Double(DoubleOp::ReplaceNan, _)));
        self.cost += usize::from(!facts.per_job && !is_free);
        if inst.op.is_pure() {
            self.shared.insert(inst, value);
            if !facts.per_job {
                self.scoped.push((value.0, Scoped::Shared(value)));
            }
        }
        value
    }

    fn forget_all_but(&mut self, kept: usize) {
        for (_, entry) in self.scoped.drain(kept..) {
            match entry {
                Scoped::Shared(value) => drop(self.shared.remove(&self.code[value])),
                Scoped::Occupied(mask) => drop(self.occupied.remove(&mask)),
            }
        }
    }

    fn branch(&mut self, op: fn(EdgeId) -> Op, operands: &[ValueId]) -> EdgeId {
        let edge = EdgeId(self.code.edges.len() as u32);
        self.code.edges.push(Edge { target: LabelId(u32::MAX), args: Vec::new() });
        let branch = self.append(Inst::new(op(edge), operands));
        self.sources.push(branch.0);
        edge
    }

    fn label(&mut self, op: fn(LabelId) -> Op, params: usize) -> LabelId {
        let label = LabelId(self.code.params.len() as u32);
        self.append(Inst::new(op(label), &[]));
        let params = (0..params).map(|_| self.append(Inst::new(Op::Param, &[]))).collect();
        self.code.params.push(params);
        label
    }
}

impl Builder {
    pub fn finish(self) -> Code {
        self.0.into_inner().code
    }

    /// Also gives what is known of each value.
    pub fn finish_with_facts(self) -> (Code, Vec<Facts>) {
        let draft = self.0.into_inner();
        (draft.code, draft.facts)
    }

    pub fn emit(&self, op: Op, operands: &[ValueId]) -> Word<'_> {
        self.wrap(self.0.borrow_mut().simplified(Inst::new(op, operands)))
    }

    pub fn wrap(&self, value: ValueId) -> Word<'_> {
        Word { builder: self, value }
    }

    pub fn word(&self, bits: u32) -> Word<'_> {
        self.emit(Op::Const(bits), &[])
    }

    pub fn float(&self, number: f32) -> Float<'_> {
        self.word(number.to_bits()).float()
    }

    pub fn pattern(&self, lanes: Vector) -> Word<'_> {
        let mut draft = self.0.borrow_mut();
        let patterns = &mut draft.code.patterns;
        let index = patterns.iter().position(|known| *known == lanes).unwrap_or_else(|| {
            patterns.push(lanes);
            patterns.len() - 1
        });
        drop(draft);
        self.emit(Op::Pattern(index as u32), &[])
    }

    /// Each lane's place in its vector.
    pub fn lane(&self) -> Word<'_> {
        self.pattern(std::array::from_fn(|lane| lane as u32))
    }

    pub fn inst(&self, value: ValueId) -> Inst {
        self.0.borrow().code[value]
    }

    pub fn facts(&self, value: ValueId) -> Facts {
        self.0.borrow().facts[value.index()]
    }

    pub fn len(&self) -> usize {
        self.0.borrow().code.insts.len()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let Draft { code, scoped, cost, .. } = &*self.0.borrow();
        let (insts, edges, labels) = (code.insts.len(), code.edges.len(), code.params.len());
        Checkpoint { insts, edges, labels, scoped: scoped.len(), cost: *cost }
    }

    /// How many instructions were added since then, without those that run once a job.
    pub fn cost_since(&self, checkpoint: Checkpoint) -> usize {
        self.0.borrow().cost - checkpoint.cost
    }

    /// No edge from before the checkpoint may have been joined since.
    pub fn roll_back(&self, checkpoint: Checkpoint) {
        let draft = &mut *self.0.borrow_mut();
        draft.forget_all_but(checkpoint.scoped);
        for (inst, facts) in draft.code.insts.drain(checkpoint.insts..).zip(draft.facts.drain(checkpoint.insts..)) {
            if facts.per_job {
                draft.shared.remove(&inst);
            }
        }
        draft.code.edges.truncate(checkpoint.edges);
        draft.sources.truncate(checkpoint.edges);
        draft.code.params.truncate(checkpoint.labels);
        draft.cost = checkpoint.cost;
    }

    /// Whether some lane of `mask` is known to be set here.
    pub fn is_occupied(&self, mask: Word) -> bool {
        mask.constant().is_some_and(|bits| bits >> 31 == 1) || self.0.borrow().occupied.contains(&mask.value)
    }

    pub fn assume_occupied(&self, mask: Word) {
        let draft = &mut *self.0.borrow_mut();
        if draft.occupied.insert(mask.value) {
            draft.scoped.push((draft.code.insts.len() as u32, Scoped::Occupied(mask.value)));
        }
    }

    /// Starts an edge, which [`Self::join`] or [`Self::repeat`] ends. Nothing may follow but a label.
    pub fn jump(&self) -> EdgeId {
        self.0.borrow_mut().branch(Op::Jump, &[])
    }

    pub fn branch_if_none(&self, mask: Word) -> Branch {
        if self.is_occupied(mask) {
            return Branch::Never;
        }
        if mask.constant().is_some() {
            return Branch::Always(self.jump());
        }
        let edge = self.0.borrow_mut().branch(Op::BranchIfNone, &[mask.value]);
        self.assume_occupied(mask);
        Branch::Maybe(edge)
    }

    /// Places a label for the edges, which each bring the same number of values, and returns those values merged.
    pub fn join(&self, incoming: &[(EdgeId, Vec<ValueId>)]) -> Vec<ValueId> {
        let draft = &mut *self.0.borrow_mut();
        let (first_edge, first) = &incoming[0];
        if incoming.len() == 1 && draft.code.insts.last().is_some_and(|last| last.op == Op::Jump(*first_edge)) {
            draft.code.insts.pop();
            draft.facts.pop();
            return first.clone();
        }
        let earliest = incoming.iter().map(|(edge, _)| draft.sources[edge.0 as usize]).min();
        draft.forget_all_but(draft.scoped.partition_point(|(at, _)| Some(*at) <= earliest));
        let differing: Vec<usize> =
            (0..first.len()).filter(|&at| incoming.iter().any(|(_, values)| values[at] != first[at])).collect();
        let target = draft.label(Op::Label, differing.len());
        for (edge, values) in incoming {
            draft.code.edges[edge.0 as usize] = Edge { target, args: differing.iter().map(|&at| values[at]).collect() };
        }
        let mut merged = first.clone();
        for (&at, &param) in differing.iter().zip(&draft.code[target]) {
            let facts = incoming.iter().map(|(_, values)| draft.facts[values[at].index()]).reduce(Facts::either);
            draft.facts[param.index()] = facts.unwrap_or(Facts::UNKNOWN);
            merged[at] = param;
        }
        merged
    }

    /// Opens a loop, and returns its head and the values that stand for `initial` inside it.
    pub fn begin_loop(&self, initial: Vec<ValueId>) -> (LabelId, Vec<ValueId>) {
        let entry = self.jump();
        let head = self.0.borrow_mut().label(Op::Loop, initial.len());
        self.repeat(entry, head, initial);
        (head, self.0.borrow().code[head].to_vec())
    }

    /// Ends the edge of a [`Self::jump`] at the head of an open loop.
    pub fn repeat(&self, edge: EdgeId, head: LabelId, args: Vec<ValueId>) {
        self.0.borrow_mut().code.edges[edge.0 as usize] = Edge { target: head, args };
    }

    /// Follows a jump, and is followed by a label.
    pub fn end_loop(&self) {
        self.0.borrow_mut().append(Inst::new(Op::EndLoop, &[]));
    }

    /// Gives what `body` gives, or `otherwise` without running it if `mask` is empty.
    ///
    /// Which lanes run together is the back end's choice. So in a lane outside `mask`, the two must be equal or unused.
    pub fn if_any<'b>(&'b self, mask: Word, otherwise: &[Word], body: impl FnOnce() -> Vec<Word<'b>>) -> Vec<Word<'b>> {
        let values = |words: &[Word]| words.iter().map(|word| word.value).collect();
        let incoming = match self.branch_if_none(mask) {
            Branch::Never => return body(),
            Branch::Always(edge) => vec![(edge, values(otherwise))],
            Branch::Maybe(edge) => {
                let computed = values(&body());
                vec![(edge, values(otherwise)), (self.jump(), computed)]
            }
        };
        self.join(&incoming).into_iter().map(|value| self.wrap(value)).collect()
    }

    /// Like [`Self::if_any`], but computes `otherwise` only if `mask` is empty.
    pub fn if_any_else<'b>(
        &'b self,
        mask: Word,
        body: impl FnOnce() -> Vec<Word<'b>>,
        otherwise: impl FnOnce() -> Vec<Word<'b>>,
    ) -> Vec<Word<'b>> {
        let leave = |words: Vec<Word>| (self.jump(), words.iter().map(|word| word.value).collect());
        let incoming = match self.branch_if_none(mask) {
            Branch::Never => return body(),
            Branch::Always(edge) => {
                self.join(&[(edge, Vec::new())]);
                return otherwise();
            }
            Branch::Maybe(edge) => {
                let first = leave(body());
                self.join(&[(edge, Vec::new())]);
                [first, leave(otherwise())]
            }
        };
        self.join(&incoming).into_iter().map(|value| self.wrap(value)).collect()
    }
}
