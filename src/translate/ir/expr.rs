//! Expression trees. Their constructors fold constants and keep swizzles in one form.

use std::sync::Arc;

use super::{Run, VariableId};
use crate::listing::{Arg, ImageOp, Key, Math, MemoryOp, MoveOp, Op, Operand, Rounding, Row, Slots, SourcePlace, Type};

/// A value of some number of slots.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Constant(Arc<[u32]>),
    Read(Run),
    Uniform(Slots),
    /// A read that is moved by that many slots.
    Indexed(Run, Box<Expr>),
    /// The same, from constants.
    Table {
        values: Arc<[u32]>,
        start: u32,
        len: u32,
        offset: Box<Expr>,
    },
    Concat(Vec<Expr>),
    /// Those slots of the operand, in that order.
    Pick(Box<Expr>, Vec<u32>),
    /// All the slots of the operand, combined into one by [`Math::And`] or [`Math::Or`].
    Reduce(Math, Box<Expr>),
    Apply(Box<Apply>),
}

/// A listing op, before it has slots.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Apply {
    pub op: Op,
    pub ty: Type,
    pub width: u32,
    /// The slots of the result.
    pub len: u32,
    /// The operands that go on the stack, in the row's order, and then the options that do. A dot product with just
    /// one is of that vector with itself.
    pub values: Vec<(Option<Key>, Expr)>,
    /// The other operands and options.
    pub fixed: Vec<(Option<Key>, Arg)>,
    pub fusion: Fusion,
    pub home: Home,
}

/// The place of an op that was moved out of its statement. It is no part of the op's value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Home(pub Option<Arc<SourcePlace>>);

impl PartialEq for Home {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Whether the products in an op on floats are rounded before a sum takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fusion {
    /// A sum takes fused products, a formula such as `dot` fuses its own, and a product is rounded.
    Plain,
    /// A product that the sum around it takes unrounded. It is never folded, since that would round it.
    Fused,
    /// Every product is rounded.
    Precise,
    /// Every product is rounded, and all rounding is toward zero.
    TowardZero,
}

impl Fusion {
    pub fn rounding(self) -> Rounding {
        match self {
            Fusion::Plain | Fusion::Fused => Rounding::Fused,
            Fusion::Precise => Rounding::Precise,
            Fusion::TowardZero => Rounding::TowardZero,
        }
    }
}

impl Apply {
    pub fn new(op: Op, len: u32) -> Self {
        let (values, fixed, home) = (Vec::new(), Vec::new(), Home::default());
        Self { op, ty: Type::Int, width: 1, len, values, fixed, fusion: Fusion::Plain, home }
    }

    pub fn typed(self, ty: Type, width: u32) -> Self {
        Self { ty, width, ..self }
    }

    pub fn value(mut self, value: Expr) -> Self {
        self.values.push((None, value));
        self
    }

    pub fn arg(mut self, arg: Arg) -> Self {
        self.fixed.push((None, arg));
        self
    }

    pub fn option(mut self, key: Key, value: Option<Expr>) -> Self {
        self.values.extend(value.map(|value| (Some(key), value)));
        self
    }

    /// One of the operands that go on the stack.
    pub fn operand(&self, index: usize) -> &Expr {
        &self.values[index].1
    }

    /// Whether that row of its op is the form that takes every operand from the stack.
    pub fn is_written_as(&self, row: &Row) -> bool {
        !row.takes_immediate() && row.rounding == self.fusion.rounding()
    }

    pub fn is_on_floats(&self, op: Math) -> bool {
        (self.op, self.ty) == (Op::Math(op), Type::Float)
    }

    /// Gives it its precise form, if it has one. `fma` is a single operation, and stays fused.
    pub fn make_precise(&mut self) {
        let is_fused = |apply: &Apply| apply.fusion == Fusion::Fused;
        let is_fma = is_fused(self) || self.values.iter().any(|(_, it)| matches!(it, Expr::Apply(it) if is_fused(it)));
        if !is_fma && self.fusion == Fusion::Plain && self.can_round(Rounding::Precise) {
            self.fusion = Fusion::Precise;
        }
    }

    /// Gives it the form that rounds toward zero, if it has one.
    pub fn make_truncating(&mut self) {
        if self.can_round(Rounding::TowardZero) {
            self.fusion = Fusion::TowardZero;
        }
    }

    fn can_round(&self, rounding: Rounding) -> bool {
        Row::all(self.op, self.ty).any(|row| row.rounding == rounding)
    }

    pub fn has_effect(&self) -> bool {
        use ImageOp::{Fetch, Gather, Levels, QueryLod, Sample, Samples, Size};
        match self.op {
            Op::Memory(MemoryOp::Store | MemoryOp::Atomic | MemoryOp::Barrier | MemoryOp::MemoryBarrier) => true,
            Op::Memory(MemoryOp::BeginInterlock | MemoryOp::EndInterlock) => true,
            Op::Image(ImageOp::Write | ImageOp::Atomic) => true,
            Op::Move(MoveOp::Zero) => false,
            Op::Mask(_) | Op::Printf | Op::Probe => true,
            Op::Branch(_) | Op::Move(_) | Op::Label | Op::Nothing | Op::Invoke => true,
            Op::Memory(MemoryOp::Load | MemoryOp::Length | MemoryOp::AddressOf) => false,
            Op::Image(Sample | Gather | QueryLod | Fetch | Size | Levels | Samples) => false,
            Op::Math(_) | Op::Lanes(_) => false,
        }
    }
}

impl Expr {
    pub fn splat(bits: u32, len: u32) -> Self {
        Expr::Constant(std::iter::repeat_n(bits, len as usize).collect())
    }

    pub fn word(bits: u32) -> Self {
        Self::splat(bits, 1)
    }

    /// The zeros of a variable that has no initializer, as an op by which a diagnosis knows them.
    pub fn unwritten(len: u32) -> Self {
        Apply::new(Op::Move(MoveOp::Zero), len).typed(Type::Int, len).done()
    }

    /// Notes the place that its ops come from, before they go into another statement.
    pub fn leave(&mut self, place: &Arc<SourcePlace>) {
        match self {
            Expr::Apply(apply) if apply.home.0.is_some() => return,
            Expr::Apply(apply) => apply.home.0 = Some(place.clone()),
            _ => {}
        }
        self.children_mut().for_each(|child| child.leave(place));
    }

    /// `count` integers of this type.
    pub fn integers(ty: Type, bits: u64, count: u32) -> Self {
        let words = [bits as u32, (bits >> 32) as u32];
        Expr::Constant(words[..ty.slots() as usize].repeat(count as usize).into())
    }

    pub fn reals(ty: Type, number: f64, count: u32) -> Self {
        Self::integers(ty, if ty == Type::Double { number.to_bits() } else { (number as f32).to_bits().into() }, count)
    }

    /// An op whose width and result follow from its first operand. It takes the plainest type that has the same bits.
    pub fn math(op: Math, ty: Type, operands: impl IntoIterator<Item = Expr>) -> Self {
        Self::unfolded(op, ty, operands).done()
    }

    /// The same of one operand, rounded toward zero if that is wanted.
    pub fn rounded(self, op: Math, ty: Type, toward_zero: bool) -> Self {
        let mut apply = Self::unfolded(op, ty, [self]);
        if toward_zero {
            apply.make_truncating();
        }
        apply.done()
    }

    fn unfolded(op: Math, ty: Type, operands: impl IntoIterator<Item = Expr>) -> Apply {
        let values: Vec<_> = operands.into_iter().map(|operand| (None, operand)).collect();
        let signed = if ty == Type::Ulong { Type::Long } else { Type::Int };
        let found = [ty, signed, Type::Int].into_iter().find_map(|ty| Some((ty, Row::all(Op::Math(op), ty).next()?)));
        let (ty, row) = found.expect("the table has the op");
        let width = values[0].1.len() / ty.slots();
        let len = row.operands.first().copied().and_then(Operand::size).and_then(|size| size.slots(ty, width));
        Apply { values, ..Apply::new(Op::Math(op), len.unwrap_or(0)).typed(ty, width) }
    }

    pub fn unary(self, op: Math, ty: Type) -> Self {
        Self::math(op, ty, [self])
    }

    pub fn binary(self, op: Math, ty: Type, other: Expr) -> Self {
        Self::math(op, ty, [self, other])
    }

    /// An op on each slot and one constant.
    pub fn with_word(self, op: Math, ty: Type, bits: u32) -> Self {
        let constant = Self::splat(bits, self.len());
        self.binary(op, ty, constant)
    }

    pub fn complement(self) -> Self {
        self.with_word(Math::Xor, Type::Int, u32::MAX)
    }

    /// Picks by these truth values: one for all the slots, or one for each component.
    pub fn select(self, yes: Expr, no: Expr) -> Self {
        let len = yes.len();
        let each = yes.len() / self.len().max(1);
        Self::math(Math::Mix, Type::Int, [self.pick((0..len).map(|slot| slot / each).collect()), no, yes])
    }

    pub fn reduce(op: Math, slots: Expr) -> Self {
        match slots.words() {
            _ if slots.len() == 1 => slots,
            Some(words) if op == Math::And => Self::word(words.iter().fold(u32::MAX, |all, word| all & word)),
            Some(words) => Self::word(words.iter().fold(0, |any, word| any | word)),
            None => Expr::Reduce(op, Box::new(slots)),
        }
    }

    /// The whole value, `count` times over.
    pub fn repeated(self, count: u32) -> Self {
        let len = self.len();
        self.pick((0..len * count).map(|slot| slot % len).collect())
    }

    pub fn part(self, start: u32, len: u32) -> Self {
        match self {
            _ if start == 0 && len == self.len() => self,
            _ if len == 0 => Self::splat(0, 0),
            Expr::Constant(words) => Expr::Constant(words[start as usize..][..len as usize].into()),
            Expr::Read(run) => Expr::Read(run.part(start, len)),
            Expr::Uniform(slots) => Expr::Uniform(slots.part(start, len)),
            Expr::Indexed(run, offset) => Expr::Indexed(run.part(start, len), offset),
            Expr::Table { values, start: first, offset, .. } => {
                Expr::Table { values, start: first + start, len, offset }
            }
            Expr::Pick(inner, slots) => inner.pick(slots[start as usize..][..len as usize].to_vec()),
            Expr::Concat(parts) => {
                let mut next = 0;
                Self::concat(parts.into_iter().filter_map(|part| {
                    let first = next;
                    let end = next + part.len();
                    next = end;
                    let from = first.max(start);
                    let to = end.min(start + len);
                    (from < to).then(|| part.part(from - first, to - from))
                }))
            }
            Expr::Apply(mut apply) if apply.op == Op::Memory(MemoryOp::Load) => {
                if let Some((_, Arg::Slots(slots))) = apply.fixed.first_mut() {
                    *slots = slots.part(start, len);
                }
                Expr::Apply(Box::new(Apply { len, width: len, ..*apply }))
            }
            Expr::Apply(_) | Expr::Reduce(..) => Expr::Pick(Box::new(self), (start..start + len).collect()),
        }
    }

    pub fn pick(self, slots: Vec<u32>) -> Self {
        let (Some(&low), Some(&high)) = (slots.iter().min(), slots.iter().max()) else { return Self::splat(0, 0) };
        if slots.iter().copied().eq(low..=high) {
            return self.part(low, high - low + 1);
        }
        match self.part(low, high - low + 1) {
            Expr::Constant(words) => Expr::Constant(slots.iter().map(|slot| words[(slot - low) as usize]).collect()),
            Expr::Pick(inner, first) => {
                Expr::Pick(inner, slots.iter().map(|slot| first[(slot - low) as usize]).collect())
            }
            narrowed => Expr::Pick(Box::new(narrowed), slots.iter().map(|slot| slot - low).collect()),
        }
    }

    pub fn concat(parts: impl IntoIterator<Item = Expr>) -> Self {
        let mut merged: Vec<Expr> = Vec::new();
        // Constants are gathered apart, or a long list of them would be copied again for each.
        let mut words: Vec<u32> = Vec::new();
        for part in parts.into_iter().flat_map(|part| if let Expr::Concat(inner) = part { inner } else { vec![part] }) {
            match &part {
                Expr::Constant(more) => words.extend(more.iter()),
                _ if part.len() == 0 => {}
                _ if !words.is_empty() => merged.extend([Expr::Constant(std::mem::take(&mut words).into()), part]),
                _ => match merged.last().and_then(|last| last.joined(&part)) {
                    Some(joined) => *merged.last_mut().expect("it was joined with the last") = joined,
                    None => merged.push(part),
                },
            }
        }
        if !words.is_empty() || merged.is_empty() {
            merged.push(Expr::Constant(words.into()));
        }
        if merged.len() == 1 { merged.swap_remove(0) } else { Expr::Concat(merged) }
    }

    /// One read for two, if they are of the same variable and follow each other or fit a swizzle.
    fn joined(&self, next: &Expr) -> Option<Expr> {
        let (run, first) = self.as_swizzle()?;
        let (next_run, second) = next.as_swizzle()?;
        let start = run.start.min(next_run.start);
        let end = run.end().max(next_run.end());
        let whole = Expr::Read(Run { start, len: end - start, ..run });
        if run.variable != next_run.variable {
            None
        } else if first.is_none() && second.is_none() && run.end() == next_run.start {
            Some(whole)
        } else if end - start <= 4 && self.len() + next.len() <= 4 {
            let slots = |run: Run, picked: Option<&[u32]>| {
                let offsets = picked.map_or_else(|| (0..run.len).collect(), <[u32]>::to_vec);
                offsets.into_iter().map(move |offset| run.start + offset - start)
            };
            Some(whole.pick(slots(run, first).chain(slots(next_run, second)).collect()))
        } else {
            None
        }
    }

    fn as_swizzle(&self) -> Option<(Run, Option<&[u32]>)> {
        match self {
            Expr::Read(run) => Some((*run, None)),
            Expr::Pick(inner, slots) => match **inner {
                Expr::Read(run) => Some((run, Some(slots))),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn len(&self) -> u32 {
        match self {
            Expr::Constant(words) => words.len() as u32,
            Expr::Read(run) | Expr::Indexed(run, _) => run.len,
            Expr::Uniform(slots) => slots.len,
            Expr::Table { len, .. } => *len,
            Expr::Concat(parts) => parts.iter().map(Expr::len).sum(),
            Expr::Pick(_, slots) => slots.len() as u32,
            Expr::Reduce(..) => 1,
            Expr::Apply(apply) => apply.len,
        }
    }

    pub fn words(&self) -> Option<&[u32]> {
        if let Expr::Constant(words) = self { Some(words) } else { None }
    }

    /// The bits of a constant that has the same in every slot.
    pub fn as_splat(&self) -> Option<u32> {
        let (&first, rest) = self.words()?.split_first()?;
        rest.iter().all(|&word| word == first).then_some(first)
    }

    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        let (single, parts, values): (Option<&Expr>, &[_], &[_]) = match self {
            Expr::Indexed(_, only) | Expr::Table { offset: only, .. } | Expr::Pick(only, _) | Expr::Reduce(_, only) => {
                (Some(only), &[], &[])
            }
            Expr::Concat(parts) => (None, parts, &[]),
            Expr::Apply(apply) => (None, &[], &apply.values),
            Expr::Constant(_) | Expr::Read(_) | Expr::Uniform(_) => (None, &[], &[]),
        };
        single.into_iter().chain(parts).chain(values.iter().map(|(_, value)| value))
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (single, parts, values): (Option<&mut Expr>, &mut [_], &mut [_]) = match self {
            Expr::Indexed(_, only) | Expr::Table { offset: only, .. } | Expr::Pick(only, _) | Expr::Reduce(_, only) => {
                (Some(only), &mut [], &mut [])
            }
            Expr::Concat(parts) => (None, parts, &mut []),
            Expr::Apply(apply) => (None, &mut [], &mut apply.values),
            Expr::Constant(_) | Expr::Read(_) | Expr::Uniform(_) => (None, &mut [], &mut []),
        };
        single.into_iter().chain(parts).chain(values.iter_mut().map(|(_, value)| value))
    }

    /// Visits each op, inner ones first.
    pub fn for_each_op_mut(&mut self, visit: &mut impl FnMut(&mut Apply)) {
        self.children_mut().for_each(|child| child.for_each_op_mut(visit));
        if let Expr::Apply(apply) = self {
            visit(apply);
        }
    }

    pub fn any_op(&self, wanted: &impl Fn(&Apply) -> bool) -> bool {
        matches!(self, Expr::Apply(apply) if wanted(apply)) || self.children().any(|child| child.any_op(wanted))
    }

    pub fn has_effect(&self) -> bool {
        matches!(self, Expr::Apply(apply) if apply.has_effect())
    }

    /// Visits each read, and says whether an offset moves it.
    pub fn for_each_read(&self, visit: &mut impl FnMut(Run, bool)) {
        if let Expr::Read(run) | Expr::Indexed(run, _) = self {
            visit(*run, matches!(self, Expr::Indexed(..)));
        }
        self.children().for_each(|child| child.for_each_read(visit));
    }

    pub fn reads(&self, variable: VariableId) -> bool {
        let mut found = false;
        self.for_each_read(&mut |run, _| found |= run.variable == variable);
        found
    }

    /// Puts `replace` of each read in its place, from the leaves up, and folds what that makes constant.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(Expr) -> Expr) {
        if matches!(self, Expr::Constant(_) | Expr::Uniform(_)) {
            return;
        }
        let mut inner = |mut child: Expr| {
            child.rewrite(replace);
            child
        };
        *self = match std::mem::replace(self, Expr::Concat(Vec::new())) {
            Expr::Indexed(run, offset) => match inner(*offset) {
                Expr::Constant(words) => replace(Expr::Read(run.part(words[0], run.len))),
                offset => replace(Expr::Indexed(run, Box::new(offset))),
            },
            Expr::Table { values, start, len, offset } => match inner(*offset) {
                Expr::Constant(words) => Expr::Constant(values).part(start + words[0], len),
                offset => Expr::Table { values, start, len, offset: Box::new(offset) },
            },
            Expr::Concat(parts) => Self::concat(parts.into_iter().map(inner)),
            Expr::Reduce(op, operand) => Self::reduce(op, inner(*operand)),
            Expr::Pick(operand, slots) => inner(*operand).pick(slots),
            Expr::Apply(mut apply) => {
                for (_, value) in &mut apply.values {
                    value.rewrite(replace);
                }
                apply.done()
            }
            leaf => replace(leaf),
        };
    }

    /// Roughly how many vector instructions it takes.
    pub fn cost(&self) -> u32 {
        use Math::*;
        let own = match self {
            Expr::Apply(apply) => match apply.op {
                Op::Math(Div | Mod | Rem | Sqrt | InverseSqrt | Smoothstep) => 5 * apply.width,
                Op::Math(Sin | Cos | Tan | Asin | Acos | Atan | Exp | Exp2 | Log | Log2) => 15 * apply.width,
                Op::Math(Atan2 | Pow | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Refract) => 30 * apply.width,
                Op::Math(Inverse | MatrixMultiply) => apply.len * apply.width,
                Op::Math(_) => apply.width,
                Op::Lanes(_) => 4 * apply.width,
                Op::Memory(_) => 20 * apply.width,
                Op::Image(_) | Op::Mask(_) | Op::Printf => 100,
                // These come in only with the lowering.
                Op::Branch(_) | Op::Move(_) | Op::Label | Op::Nothing | Op::Invoke => 0,
                Op::Probe => 0,
            },
            Expr::Indexed(..) | Expr::Table { .. } => 10 * self.len(),
            _ => 0,
        };
        self.children().fold(own, |sum, child| sum.saturating_add(child.cost()))
    }
}
