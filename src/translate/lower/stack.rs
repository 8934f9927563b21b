//! Expressions and assignments, as ops on the temporary stack.

use super::Lowering;
use crate::listing::{Arg, Math, MoveOp, Op, Operand, Rounding, Row, Slots, Space, Type};
use crate::translate::ir::{Apply, Expr, Run};

/// Copies up to this long go four slots at a time, as in Skia. Longer ones take one op.
const LONGEST_SPLIT_COPY: u32 = 16;
const LONGEST_SHUFFLE: u32 = 16;

impl Lowering<'_> {
    pub(super) fn assign(&mut self, target: Run, offset: Option<&Expr>, value: &Expr, masked: bool) {
        let to = self.slots_of(target);
        let height = self.height;
        let copy = if masked { MoveOp::CopyMasked } else { MoveOp::Copy };
        match (offset, value) {
            (Some(offset), _) => {
                let operands = [to, self.value(value), self.value(offset)];
                self.emit(Op::Move(MoveOp::ToIndirect), to.len, operands.map(Arg::Slots).to_vec());
            }
            (_, Expr::Read(source)) if *source == target => {}
            (_, Expr::Read(source)) if !value.reads(target.variable) => self.copy(copy, to, self.slots_of(*source)),
            (_, Expr::Constant(_) | Expr::Uniform(_)) if !masked => self.fill(to, value),
            (_, Expr::Apply(apply)) if !masked && apply.op == Op::Move(MoveOp::Zero) => self.apply(to, apply),
            (_, Expr::Concat(parts))
                if pieces(target, parts)
                    .all(|(run, part)| *part == Expr::Read(run) || !part.reads(target.variable))
                    && pieces(target, parts).filter(|(run, part)| is_computed(*run, part, masked)).count() <= 1 =>
            {
                for (run, part) in pieces(target, parts) {
                    self.assign(run, None, part, masked);
                }
            }
            _ => match self.update_in_place(target, value).filter(|_| !masked) {
                Some((row, ty, bits)) => {
                    self.push(row, ty, 1, vec![Arg::Slots(to), Arg::Slots(to), Arg::Immediate(bits)], Vec::new());
                }
                None => {
                    let from = self.value(value);
                    self.copy(copy, to, from);
                }
            },
        }
        self.height = height;
    }

    /// The row, type and immediate of one op that does an assignment such as `x += 1`.
    fn update_in_place(&mut self, target: Run, value: &Expr) -> Option<(&'static Row, Type, u32)> {
        let Expr::Apply(apply) = value else { return None };
        let (_, first) = apply.values.first()?;
        if apply.len != 1 || *first != Expr::Read(target) {
            return None;
        }
        self.immediate_form(apply).map(|(row, bits)| (row, apply.ty, bits))
    }

    /// Pushes a value.
    pub(super) fn value(&mut self, value: &Expr) -> Slots {
        let result = Slots::stack(self.height, value.len());
        match value {
            Expr::Constant(_) | Expr::Uniform(_) => self.fill(result, value),
            Expr::Read(run) if self.has_just_copied(self.slots_of(*run), result) => {}
            Expr::Read(run) => self.copy(MoveOp::Copy, result, self.slots_of(*run)),
            Expr::Indexed(run, offset) => self.indirect(result, self.slots_of(*run), offset),
            Expr::Table { values, start, len, offset } => {
                let base = self.immutables.intern(values).part(*start, *len);
                self.indirect(result, base, offset);
            }
            Expr::Concat(parts) => {
                for part in parts {
                    self.value(part);
                }
            }
            Expr::Pick(operand, picked) => self.pick(result, operand, picked),
            Expr::Reduce(op, operand) => self.reduce(*op, operand),
            Expr::Apply(apply) => {
                let outer = self.place.clone();
                self.place = apply.home.0.clone().or(self.place.take());
                self.apply(result, apply);
                self.place = outer;
            }
        }
        self.height = result.start;
        self.reserve(result.len)
    }

    /// Whether the last op left these slots equal, as when a variable is read right after it is assigned.
    fn has_just_copied(&self, to: Slots, from: Slots) -> bool {
        self.instructions.last().is_some_and(|last| match last.args[..] {
            [Arg::Slots(wrote), Arg::Slots(read)] if last.op() == Op::Move(MoveOp::Copy) => {
                to.len <= wrote.len && (wrote.part(0, to.len), read.part(0, to.len)) == (to, from)
            }
            _ => false,
        })
    }

    fn fill(&mut self, to: Slots, value: &Expr) {
        match (value, value.as_splat()) {
            (_, Some(bits)) => {
                for (_, part) in chunks(to, if to.len > LONGEST_SPLIT_COPY { to.len } else { 4 }) {
                    self.emit(Op::Move(MoveOp::Copy), part.len, vec![Arg::Slots(part), Arg::Immediate(bits)]);
                }
            }
            (Expr::Constant(words), _) if to.len > 0 => {
                let from = self.immutables.intern(words);
                self.copy(MoveOp::Copy, to, from);
            }
            (Expr::Uniform(from), _) => self.copy(MoveOp::Copy, to, *from),
            _ => {}
        }
    }

    /// The two runs must not overlap, unless the target comes first.
    pub(super) fn copy(&mut self, op: MoveOp, to: Slots, from: Slots) {
        let whole = to.len > LONGEST_SPLIT_COPY && !matches!(from.space, Space::Buffer(_));
        for (offset, part) in chunks(to, if whole { to.len } else { 4 }) {
            self.emit(Op::Move(op), part.len, vec![Arg::Slots(part), Arg::Slots(from.part(offset, part.len))]);
        }
    }

    /// Folds the upper half onto the slots below it until one is left.
    fn reduce(&mut self, op: Math, operand: &Expr) {
        let mut slots = self.value(operand);
        while slots.len > 1 {
            let half = slots.len / 2;
            let lower = slots.part(slots.len - 2 * half, half);
            let upper = slots.part(slots.len - half, half);
            self.emit(Op::Math(op), half, [lower, lower, upper].map(Arg::Slots).to_vec());
            slots.len -= half;
        }
    }

    fn indirect(&mut self, result: Slots, base: Slots, offset: &Expr) {
        let operands = [result, base, self.value(offset)];
        self.emit(Op::Move(MoveOp::FromIndirect), result.len, operands.map(Arg::Slots).to_vec());
    }

    fn pick(&mut self, result: Slots, operand: &Expr, picked: &[u32]) {
        let source = self.value(operand);
        // Slots that are already in place stay out of it.
        let settled = (0..).zip(picked).take_while(|&(at, &slot)| slot == at).count() as u32;
        let settled = picked[settled as usize..].iter().fold(settled, |settled, &slot| settled.min(slot));
        let settled = if source.len.max(result.len) <= 4 && settled < result.len { 0 } else { settled };
        let to = result.part(settled, result.len - settled);
        let from = source.part(settled, source.len - settled);
        let picked: Vec<u32> = picked[settled as usize..].iter().map(|slot| slot - settled).collect();
        let Some(&first) = picked.first() else { return };
        if to.len.max(from.len) <= LONGEST_SHUFFLE {
            let operand = if to.len.max(from.len) <= 4 { Operand::Swizzle } else { Operand::Shuffle };
            let row = self.row_for(Op::Move(MoveOp::Swizzle), Type::Int, |row| row.operands.contains(&operand));
            let args = vec![Arg::Slots(to), Arg::Slots(from), Arg::Components(picked)];
            self.push(row.expect("both rows are in the table"), Type::Int, to.len, args, Vec::new());
        } else if picked.iter().copied().eq(first..first + to.len) {
            self.copy(MoveOp::Copy, to, from.part(first, to.len));
        } else {
            let gathered = self.reserve(to.len);
            for (slot, at) in picked.into_iter().zip(0..) {
                self.copy(MoveOp::Copy, gathered.part(at, 1), from.part(slot, 1));
            }
            self.copy(MoveOp::Copy, to, gathered);
        }
    }

    fn immediate_form(&mut self, apply: &Apply) -> Option<(&'static Row, u32)> {
        let [_, (None, second)] = &apply.values[..] else { return None };
        let bits = second.as_splat().filter(|_| apply.fusion.rounding() == Rounding::Fused)?;
        // Skia has few wide forms; two or three narrow ops would be no shorter than a splat and a wide op.
        let row = self.row_for(apply.op, apply.ty, |row| row.takes_immediate() && apply.width <= row.widths.most())?;
        Some((row, bits))
    }

    fn apply(&mut self, result: Slots, apply: &Apply) {
        if let Some((row, bits)) = self.immediate_form(apply) {
            let operand = Arg::Slots(self.value(apply.operand(0)));
            return self.push(
                row,
                apply.ty,
                apply.width,
                vec![operand.clone(), operand, Arg::Immediate(bits)],
                Vec::new(),
            );
        }
        if apply.op == Op::Math(Math::MatrixMultiply) {
            self.reserve(result.len);
        }
        let mut values = Vec::new();
        let mut options = Vec::new();
        for (key, value) in &apply.values {
            let slots = self.value(value);
            match key {
                Some(key) => options.push((*key, Arg::Slots(slots))),
                None => values.push(slots),
            }
        }
        if let (Op::Math(Math::Dot), &[only]) = (apply.op, &values[..]) {
            values.push(self.reserve(only.len));
            self.copy(MoveOp::Copy, values[1], only);
        }
        options.extend(apply.fixed.iter().filter_map(|(key, arg)| Some(((*key)?, arg.clone()))));
        let row = self.row_for(apply.op, apply.ty, |row| apply.is_written_as(row)).expect("the table has the op");
        options.sort_by_key(|(key, _)| row.options.iter().position(|known| known == key));
        // Ops that come in no such width are done a part at a time.
        for (first, part) in chunks(Slots::stack(0, apply.width), row.widths.most()) {
            let share = |slots: Slots| match slots.len / apply.width {
                _ if part.len == apply.width => Arg::Slots(slots),
                each => Arg::Slots(slots.part(first * each, part.len * each)),
            };
            let mut values = values.iter().copied();
            let mut fixed = apply.fixed.iter().filter(|(key, _)| key.is_none());
            let args = row.operands.iter().filter_map(|operand| match operand {
                Operand::Out(_) => Some(share(result)),
                Operand::In(_) => values.next().map(share),
                _ => fixed.next().map(|(_, arg)| arg.clone()),
            });
            self.push(row, apply.ty, part.len, args.collect(), options.clone());
        }
    }
}

fn chunks(slots: Slots, most: u32) -> impl Iterator<Item = (u32, Slots)> {
    (0..slots.len).step_by(most.max(1) as usize).map(move |at| (at, slots.part(at, most.min(slots.len - at))))
}

/// The part of the target that each part of a value goes to.
fn pieces(target: Run, parts: &[Expr]) -> impl Iterator<Item = (Run, &Expr)> {
    parts.iter().scan(0, move |next, part| {
        *next += part.len();
        Some((target.part(*next - part.len(), part.len()), part))
    })
}

/// Whether assigning the part by itself would take a trip over the stack.
fn is_computed(target: Run, part: &Expr, masked: bool) -> bool {
    match part {
        Expr::Read(source) => masked && *source != target,
        Expr::Constant(_) | Expr::Uniform(_) => masked,
        _ => true,
    }
}
