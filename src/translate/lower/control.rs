//! Constructs and exits, as mask ops where lanes may part and as plain branches where they can't.

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::listing::{Arg, Condition, Instruction, Mask, MaskOp, Math, MoveOp, Op, Slots};
use crate::translate::ir::{BlockKind, Case, Expr, Kind, Label, Statement};

/// Code that costs this many vector instructions is skipped when no lane is on. Less is cheaper run than tested.
const WORTH_SKIPPING: u32 = 12;

pub(super) const NONE_LEFT: usize = usize::MAX;

/// A switch or block that is being lowered.
pub(super) struct Open {
    label: Label,
    kind: BlockKind,
    /// The listing's label at its end.
    end: u32,
    /// If lanes leave it apart: the mask from before it, or for an iteration the lanes that have continued.
    saved: Option<Slots>,
    /// [`Lowering::splits`] where an exit can be a plain jump.
    splits: u32,
}

impl Lowering<'_> {
    pub(super) fn list(&mut self, body: &[Statement]) {
        let mut end = None;
        let depth = self.open.len();
        let mut least = self.outermost_left;
        for (at, statement) in body.iter().enumerate() {
            self.outermost_left = NONE_LEFT;
            self.place = Some(statement.place.clone());
            self.statement(statement);
            if self.outermost_left <= depth && is_worth_skipping(&body[at + 1..]) {
                let end = *end.get_or_insert_with(|| self.new_label());
                self.branch(Condition::NoLaneOn, end);
            }
            least = least.min(self.outermost_left);
        }
        self.outermost_left = least;
        if let Some(end) = end {
            self.label(end);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let height = self.height;
        match &statement.kind {
            Kind::Assign { target, offset, value, masked } => self.assign(*target, offset.as_ref(), value, *masked),
            Kind::Effect(effect) => {
                self.value(effect);
            }
            Kind::If { label, condition, then, otherwise } if self.divergence.varies[label.index()] => {
                self.masked_if(condition, then, otherwise);
            }
            Kind::If { condition, then, otherwise, .. } => self.uniform_if(condition, then, otherwise),
            Kind::Switch { label, selector, cases } if self.divergence.varies[label.index()] => {
                self.masked_switch(*label, selector, cases);
            }
            Kind::Switch { label, selector, cases } => {
                self.construct(*label, BlockKind::Plain, |this| this.uniform_switch(selector, cases));
            }
            Kind::Block { label, kind: BlockKind::Loop, body } => self.construct(*label, BlockKind::Loop, |this| {
                let head = this.new_label();
                this.label(head);
                this.list(body);
                this.place = Some(statement.place.clone());
                this.emit(Op::Nothing, 1, Vec::new());
                this.branch(Condition::AnyLaneOn, head);
            }),
            Kind::Block { label, kind, body } => self.construct(*label, *kind, |this| this.list(body)),
            Kind::Exit(label) => self.exit(*label),
            Kind::Discard => {
                self.mask(MaskOp::Discard, &[]);
                self.outermost_left = 0;
            }
        }
        self.height = height;
    }

    fn new_label(&mut self) -> u32 {
        self.labels += 1;
        self.labels - 1
    }

    fn label(&mut self, label: u32) {
        self.emit(Op::Label, 1, vec![Arg::Label(label)]);
    }

    fn branch(&mut self, condition: Condition, label: u32) {
        self.emit(Op::Branch(condition), 1, vec![Arg::Label(label)]);
    }

    fn branch_unless(&mut self, value: Slots, bits: u32, label: u32) {
        self.emit(
            Op::Branch(Condition::NoLaneEquals),
            1,
            vec![Arg::Label(label), Arg::Slots(value), Arg::Immediate(bits)],
        );
    }

    fn mask(&mut self, op: MaskOp, slots: &[Slots]) {
        self.emit(Op::Mask(op), 1, slots.iter().copied().map(Arg::Slots).collect());
    }

    fn save(&mut self, mask: Mask) -> Slots {
        let saved = self.reserve(1);
        self.mask(MaskOp::Store(mask), &[saved]);
        saved
    }

    fn skippable(&mut self, body: &[Statement]) {
        if !is_worth_skipping(body) {
            return self.list(body);
        }
        let end = self.new_label();
        self.branch(Condition::NoLaneOn, end);
        self.list(body);
        self.label(end);
    }

    fn innermost(&self, label: Label) -> Option<&Open> {
        self.open.last().filter(|open| open.label == label && open.splits == self.splits)
    }

    fn masked_if(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        if let ([Statement { kind: Kind::Exit(label), .. }], []) = (then, otherwise)
            && self.innermost(*label).is_some_and(|open| matches!(open.kind, BlockKind::Loop | BlockKind::Plain))
        {
            let stays = self.value(&condition.clone().complement());
            self.outermost_left = self.open.len();
            return self.mask(MaskOp::MergeLoop, &[stays]);
        }
        let (condition, inverse) = without_complement(condition);
        let merge = |inverse| if inverse { MaskOp::MergeInverseCondition } else { MaskOp::MergeCondition };
        let saved = self.save(Mask::Condition);
        let tested = self.value(condition);
        self.splits += 1;
        self.mask(merge(inverse), &[saved, tested]);
        self.skippable(then);
        if !otherwise.is_empty() {
            self.mask(merge(!inverse), &[saved, tested]);
            self.skippable(otherwise);
        }
        self.splits -= 1;
        self.mask(MaskOp::Load(Mask::Condition), &[saved]);
    }

    fn uniform_if(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        let jump = match (then, otherwise) {
            ([Statement { kind: Kind::Exit(label), .. }], []) => self.jump_out_of(*label),
            _ => None,
        };
        let tested = if jump.is_some() { condition.clone().complement() } else { condition.clone() };
        let (tested, inverse) = without_complement(&tested);
        let value = self.value(tested);
        let skip = jump.unwrap_or_else(|| self.new_label());
        self.branch_unless(value, if inverse { 0 } else { u32::MAX }, skip);
        self.height = value.start;
        if jump.is_some() {
            return;
        }
        self.list(then);
        let end = self.new_label();
        if !otherwise.is_empty() {
            self.branch(Condition::Always, end);
        }
        self.label(skip);
        self.list(otherwise);
        self.label(end);
    }

    /// Lowers a switch or block, with the mask that it needs if lanes leave it apart.
    fn construct(&mut self, label: Label, kind: BlockKind, inside: impl FnOnce(&mut Self)) {
        let mask = if kind == BlockKind::Call { Mask::Return } else { Mask::Loop };
        let saved = self.divergence.left_apart[label.index()].then(|| match kind {
            BlockKind::Iteration => self.value(&Expr::word(0)),
            _ => self.save(mask),
        });
        let end = self.new_label();
        self.splits += u32::from(saved.is_some());
        self.open.push(Open { label, kind, end, saved, splits: self.splits });
        inside(self);
        self.open.pop();
        self.splits -= u32::from(saved.is_some());
        self.label(end);
        if let Some(saved) = saved {
            self.mask(if kind == BlockKind::Iteration { MaskOp::ReenableLoop } else { MaskOp::Load(mask) }, &[saved]);
        }
        if self.outermost_left > self.open.len() {
            self.outermost_left = NONE_LEFT;
        }
    }

    /// The label to jump to, if no lane waits inside the construct.
    fn jump_out_of(&self, label: Label) -> Option<u32> {
        self.open
            .iter()
            .rfind(|open| open.label == label)
            .filter(|open| open.splits == self.splits)
            .map(|open| open.end)
    }

    fn exit(&mut self, label: Label) {
        if let Some(end) = self.jump_out_of(label) {
            return self.branch(Condition::Always, end);
        }
        let depth = self.open.iter().rposition(|open| open.label == label).expect("an exit is inside its construct");
        self.outermost_left = depth + 1;
        let Open { kind, saved, .. } = self.open[depth];
        if kind == BlockKind::Call {
            return self.mask(MaskOp::MaskOff(Mask::Return), &[]);
        }
        // The constructs on the way out must not bring these lanes back when they restore the loop mask.
        let crossed = self.open[depth + 1..].iter().filter(|open| open.kind != BlockKind::Iteration);
        for restored in crossed.filter_map(|open| open.saved).collect::<Vec<_>>() {
            let nothing = self.value(&Expr::word(0));
            self.copy(MoveOp::CopyMasked, restored, nothing);
            self.height = nothing.start;
        }
        match saved.filter(|_| kind == BlockKind::Iteration) {
            Some(continued) => self.mask(MaskOp::Continue, &[continued]),
            None => self.mask(MaskOp::MaskOff(Mask::Loop), &[]),
        }
    }

    fn uniform_switch(&mut self, selector: &Expr, cases: &[Case]) {
        let value = self.value(selector);
        let starts: Vec<u32> = cases.iter().map(|_| self.new_label()).collect();
        for (case, &start) in cases.iter().zip(&starts).filter(|(case, _)| !case.is_default) {
            for &bits in &case.values {
                let next = self.new_label();
                self.branch_unless(value, bits, next);
                self.branch(Condition::Always, start);
                self.label(next);
            }
        }
        self.height = value.start;
        self.branch(Condition::Always, starts[cases.iter().position(|case| case.is_default).unwrap_or(0)]);
        for (case, start) in cases.iter().zip(starts) {
            self.label(start);
            self.list(&case.body);
        }
    }

    fn masked_switch(&mut self, label: Label, selector: &Expr, cases: &[Case]) {
        // `case_op` also wakes lanes that have left an outer loop, so the condition mask must hold those off.
        let shielded = self.open.iter().any(|open| open.saved.is_some() && open.kind != BlockKind::Call).then(|| {
            let condition = self.save(Mask::Condition);
            let in_loop = self.save(Mask::Loop);
            self.mask(MaskOp::MergeCondition, &[condition, in_loop]);
            condition
        });
        self.construct(label, BlockKind::Plain, |this| {
            let value = this.value(selector);
            let unmatched = this.save(Mask::Loop);
            let default = cases.iter().position(|case| case.is_default).unwrap_or(0);
            for &bits in cases[default + 1..].iter().flat_map(|case| &case.values) {
                this.clear_where_equal(unmatched, value, bits);
            }
            this.mask(MaskOp::MaskOff(Mask::Loop), &[]);
            this.splits += 1;
            let used = cases.iter().rposition(|case| !case.body.is_empty()).unwrap_or(0);
            for case in &cases[..=used] {
                if case.is_default {
                    this.mask(MaskOp::ReenableLoop, &[unmatched]);
                }
                for &bits in case.values.iter().filter(|_| !case.is_default) {
                    this.emit(
                        Op::Mask(MaskOp::Case),
                        1,
                        vec![Arg::Slots(value), Arg::Immediate(bits), Arg::Slots(unmatched)],
                    );
                }
                this.skippable(&case.body);
            }
            this.splits -= 1;
        });
        if let Some(saved) = shielded {
            self.mask(MaskOp::Load(Mask::Condition), &[saved]);
        }
    }

    /// Takes the lanes in which `value` has these bits out of a saved mask.
    fn clear_where_equal(&mut self, mask: Slots, value: Slots, bits: u32) {
        let differs = self.reserve(1);
        self.copy(MoveOp::Copy, differs, value);
        self.emit(Op::Math(Math::NotEqual), 1, vec![Arg::Slots(differs), Arg::Slots(differs), Arg::Immediate(bits)]);
        self.emit(Op::Math(Math::And), 1, [mask, mask, differs].map(Arg::Slots).to_vec());
        self.height = differs.start;
    }
}

/// `(x, true)` for `!x`.
fn without_complement(condition: &Expr) -> (&Expr, bool) {
    match condition {
        Expr::Apply(apply) if apply.op == Op::Math(Math::Xor) && apply.operand(1).as_splat() == Some(u32::MAX) => {
            (apply.operand(0), true)
        }
        _ => (condition, false),
    }
}

fn is_worth_skipping(body: &[Statement]) -> bool {
    /// Takes the cost of the list from `budget`, and gives up once that is spent.
    fn spend(body: &[Statement], budget: &mut u32) -> Option<()> {
        for statement in body {
            let own = match statement.kind {
                Kind::Block { kind: BlockKind::Loop, .. } => return None,
                Kind::Assign { target, masked: true, .. } => target.len,
                _ => 1,
            };
            *budget = budget.checked_sub(own)?;
            for expression in statement.expressions() {
                *budget = budget.checked_sub(expression.cost())?;
            }
            statement.bodies().try_for_each(|inner| spend(inner, budget))?;
        }
        Some(())
    }
    let mut budget = WORTH_SKIPPING;
    spend(body, &mut budget).is_none()
}

/// Drops jumps to the next line and labels that nothing uses, and numbers the others in order.
pub(super) fn number_labels(instructions: Vec<Instruction>) -> Vec<Instruction> {
    let mut kept: Vec<Instruction> = Vec::with_capacity(instructions.len());
    let mut labels_from = 0;
    for instruction in instructions {
        if instruction.op() != Op::Label {
            labels_from = kept.len() + 1;
        } else if let Some(before) = labels_from.checked_sub(1)
            && matches!(kept[before].op(), Op::Branch(_))
            && kept[before].label() == instruction.label()
        {
            kept.remove(before);
            labels_from = kept[..before].iter().rposition(|other| other.op() != Op::Label).map_or(0, |at| at + 1);
        }
        kept.push(instruction);
    }
    let branches = kept.iter().filter(|instruction| instruction.op() != Op::Label);
    let mut numbers: FxHashMap<u32, u32> = branches.filter_map(|branch| Some((branch.label()?, 0))).collect();
    kept.retain(|instruction| instruction.label().is_none_or(|label| numbers.contains_key(&label)));
    let labels = kept.iter().filter(|instruction| instruction.op() == Op::Label).filter_map(Instruction::label);
    numbers.extend(labels.zip(0..));
    for arg in kept.iter_mut().flat_map(|instruction| &mut instruction.args) {
        if let Arg::Label(label) = arg {
            *label = numbers[label];
        }
    }
    kept
}
