//! Appends kernel code, and folds, simplifies and shares each value as it comes.
//!
//! What the builder knows of a value steers those who call it: a constant exponent picks another formula for `pow`, and
//! a loop that is unrolled spends no budget. So [`Builder::unoptimized`] must know just as much. It keeps each
//! instruction as it was written, and beside it a simplified *twin*, which answers all questions and is never run.

use std::cell::RefCell;

use super::code::{Code, Edge, EdgeId, Inst, LabelId, Op, ValueId, Vector};
use super::draft::{Checkpoint, Draft};
use super::facts::{Facts, SIGN};
use super::prim::Prim;

pub(crate) struct Builder {
    /// The cell lets many [`Word`]s point at one builder, so that they can have operators.
    draft: RefCell<Draft>,
    optimizes: bool,
}

/// 32 bits in each lane: an integer, a mask, or a slot of unknown type. `>>` shifts zeros in.
#[derive(Clone, Copy)]
pub(crate) struct Word<'b> {
    pub builder: &'b Builder,
    pub value: ValueId,
}

/// What became of a conditional branch.
pub(crate) enum Branch {
    Never,
    Maybe(EdgeId),
    Always(EdgeId),
}

impl Word<'_> {
    pub fn constant(self) -> Option<u32> {
        let draft = self.builder.draft.borrow();
        draft.code.constant(draft.twin(self.value))
    }

    /// A bound on the unsigned value, in every lane.
    pub fn at_most(self) -> u32 {
        self.builder.facts(self.value).at_most
    }

    /// Whether the two are known to be one value.
    pub fn is_same_as(self, other: Self) -> bool {
        let draft = self.builder.draft.borrow();
        draft.twin(self.value) == draft.twin(other.value)
    }

    /// A quarter of the value, if that is known to be a multiple of four.
    pub fn quarter(self) -> Option<Self> {
        let quarter = {
            let draft = &mut *self.builder.draft.borrow_mut();
            draft.quarter(draft.twin(self.value))?
        };
        Some(if self.builder.optimizes { self.builder.wrap(quarter) } else { self.unshared_shift(quarter) })
    }

    /// Shifts right by two, at no cost but that of its twin.
    fn unshared_shift(self, twin: ValueId) -> Self {
        let two = self.builder.word(2).value;
        let shift = Inst::new(Op::Prim(Prim::Shr), &[self.value, two]);
        self.builder.wrap(self.builder.draft.borrow_mut().append_with_twin(shift, twin))
    }

    /// Applies an identity that only the caller knows of.
    pub(super) fn simplified_to(self, simpler: ValueId) -> Self {
        if self.builder.optimizes {
            return self.builder.wrap(simpler);
        }
        // A value has one twin, so it takes a copy to have another.
        let draft = &mut *self.builder.draft.borrow_mut();
        let inst = draft.code[self.value];
        let copy = if inst.op.is_pure() { inst } else { Inst::new(Op::Prim(Prim::Or), &[self.value, self.value]) };
        self.builder.wrap(draft.append_with_twin(copy, simpler))
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self { draft: RefCell::default(), optimizes: true }
    }
}

impl Builder {
    /// A builder that applies no identity and shares nothing but constants, which it still folds.
    pub fn unoptimized() -> Self {
        Self { optimizes: false, ..Self::default() }
    }

    pub fn optimizes(&self) -> bool {
        self.optimizes
    }

    pub fn finish(self) -> Code {
        self.finish_with_facts().0
    }

    /// Also gives what is known of each value.
    pub(super) fn finish_with_facts(self) -> (Code, Vec<Facts>) {
        let draft = self.draft.into_inner();
        (draft.code.verified_after("the builder"), draft.facts)
    }

    pub fn emit(&self, op: Op, operands: &[ValueId]) -> Word<'_> {
        let (inst, draft) = (Inst::new(op, operands), &mut *self.draft.borrow_mut());
        if self.optimizes || !op.is_pure() {
            return self.wrap(draft.simplified(inst));
        }
        let twin = draft.simplified(inst.map_operands(|operand| draft.twin(operand)));
        let folds = matches!(op, Op::Prim(_)) && operands.iter().all(|&it| draft.code.constant(it).is_some());
        self.wrap(if folds || op.is_literal() { twin } else { draft.append_with_twin(inst, twin) })
    }

    pub fn wrap(&self, value: ValueId) -> Word<'_> {
        Word { builder: self, value }
    }

    pub fn word(&self, bits: u32) -> Word<'_> {
        self.emit(Op::Const(bits), &[])
    }

    pub fn pattern(&self, lanes: Vector) -> Word<'_> {
        let index = self.draft.borrow_mut().pattern_index(lanes);
        self.emit(Op::Pattern(index), &[])
    }

    /// Each lane's place in its vector.
    pub fn lane(&self) -> Word<'_> {
        self.pattern(std::array::from_fn(|lane| lane as u32))
    }

    /// The simplest known way to compute the value.
    pub fn inst(&self, value: ValueId) -> Inst {
        let draft = self.draft.borrow();
        draft.code[draft.twin(value)]
    }

    pub(super) fn facts(&self, value: ValueId) -> Facts {
        let draft = self.draft.borrow();
        draft.facts[draft.twin(value).index()]
    }

    pub fn len(&self) -> usize {
        self.draft.borrow().code.insts.len()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.draft.borrow().checkpoint()
    }

    /// How many instructions were added since then, without those that run once a job.
    pub fn cost_since(&self, checkpoint: Checkpoint) -> usize {
        self.draft.borrow().cost_since(checkpoint)
    }

    /// No edge from before the checkpoint may have been joined since.
    pub fn roll_back(&self, checkpoint: Checkpoint) {
        self.draft.borrow_mut().roll_back(checkpoint);
    }

    /// Whether some lane of `mask` is known to be set here.
    pub fn is_occupied(&self, mask: Word) -> bool {
        mask.constant().is_some_and(|bits| bits >= SIGN) || self.draft.borrow().is_occupied(mask.value)
    }

    pub fn assume_occupied(&self, mask: Word) {
        self.draft.borrow_mut().assume_occupied(mask.value);
    }

    /// Starts an edge, which [`Self::join`] or [`Self::repeat`] ends. Nothing may follow but a label.
    pub fn jump(&self) -> EdgeId {
        self.draft.borrow_mut().branch(Op::Jump, &[])
    }

    pub fn branch_if_none(&self, mask: Word) -> Branch {
        if self.is_occupied(mask) {
            return Branch::Never;
        }
        if mask.constant().is_some() {
            return Branch::Always(self.jump());
        }
        let edge = self.draft.borrow_mut().branch(Op::BranchIfNone, &[mask.value]);
        self.assume_occupied(mask);
        Branch::Maybe(edge)
    }

    /// Places a label for the edges, which each bring the same number of values, and returns those values merged.
    pub fn join(&self, incoming: &[(EdgeId, Vec<ValueId>)]) -> Vec<ValueId> {
        self.draft.borrow_mut().join(incoming)
    }

    /// Opens a loop, and returns its head and the values that stand for `initial` inside it.
    pub fn begin_loop(&self, initial: Vec<ValueId>) -> (LabelId, Vec<ValueId>) {
        let entry = self.jump();
        let head = self.draft.borrow_mut().label(Op::Loop, initial.len());
        self.repeat(entry, head, initial);
        (head, self.draft.borrow().code[head].to_vec())
    }

    /// Ends the edge of a [`Self::jump`] at the head of an open loop.
    pub fn repeat(&self, edge: EdgeId, head: LabelId, args: Vec<ValueId>) {
        self.draft.borrow_mut().code.edges[edge.0 as usize] = Edge { target: head, args };
    }

    /// Follows a jump, and is followed by a label.
    pub fn end_loop(&self) {
        self.emit(Op::EndLoop, &[]);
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
