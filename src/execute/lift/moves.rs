//! Copies, swizzles and indirect accesses.

use super::Lift;
use super::operands::{components, operands, slots, target};
use super::state::{MOST_SELECTED_SLOTS, Plane, cell};
use crate::execute::abi::{Fault, IMMUTABLES};
use crate::execute::kernel::{Op as KernelOp, Prim, Word};
use crate::listing::{Arg, Instruction, MoveOp, Slots, Space};

/// How many sums deep [`divisor`] looks.
const DIVISOR_DEPTH: u32 = 4;

/// The offset of an indirect access, clamped to stay in reach.
struct Offset<'b> {
    slots: Word<'b>,
    /// Every value that it can have, if there are few.
    candidates: Option<Vec<u32>>,
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// A number that divides the value in every lane. The value must be known not to have overflowed.
fn divisor(value: Word, depth: u32) -> u32 {
    let inst = value.builder.inst(value.value);
    let [left, right, ..] = inst.args.map(|operand| value.builder.wrap(operand));
    match inst.op {
        KernelOp::Const(bits) => bits,
        KernelOp::Prim(Prim::IMul) => right.constant().unwrap_or(1),
        KernelOp::Prim(Prim::Shl) => right.constant().and_then(|count| 1u32.checked_shl(count)).unwrap_or(1),
        KernelOp::Prim(Prim::IAdd) if depth > 0 => {
            greatest_common_divisor(divisor(left, depth - 1), divisor(right, depth - 1))
        }
        _ => 1,
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn moves(&mut self, op: MoveOp, instruction: &Instruction) {
        let target = target(instruction);
        // A product that a variable has seen rounded must be the same rounded value in a sum.
        if let [_, Arg::Slots(source @ Slots { space: Space::Stack, .. }), ..] = instruction.args[..] {
            for cell in self.layout.cells(source) {
                self.products.remove(&cell);
            }
        }
        let [src, dst] = [cell::SRC, cell::DST].map(|cells| self.layout.shifted(self.layout.plane, cells));
        match op {
            MoveOp::Copy => {
                let [_, source] = operands(instruction);
                self.write(target, self.taken(source, self.values(source, instruction.width)));
            }
            MoveOp::Zero => self.write(target, std::iter::repeat(self.b.word(0))),
            MoveOp::Swizzle => {
                let [_, source, swizzle] = operands(instruction);
                let first = self.layout.cells(slots(source)).start;
                let values: Vec<Word> =
                    components(swizzle).iter().map(|&part| self.get(first + part as usize)).collect();
                self.write(target, values);
            }
            MoveOp::FromIndirect => {
                let [_, base, offset] = operands(instruction);
                let values = self.load_indirect(slots(base), self.index(offset));
                self.write(target, self.taken(base, values));
            }
            MoveOp::StoreSrc => self.write(target, self.get_all(src)),
            MoveOp::StoreDst => self.write(target, self.get_all(dst)),
            MoveOp::StoreDeviceCoords => self.write(target, self.device_coordinates()),
            MoveOp::LoadSrc => self.set_all(src, self.read(target)),
            MoveOp::LoadDst => self.set_all(dst, self.read(target)),
            MoveOp::ExchangeSrc => {
                let old = self.get_all(src.clone());
                self.set_all(src, self.read(target));
                self.write(target, old);
            }
            MoveOp::CopyMasked => {
                let [_, source] = operands(instruction);
                self.store_masked(target, self.b.word(0), 0..target.len, source);
            }
            MoveOp::SwizzleMasked => {
                let [_, source, swizzle] = operands(instruction);
                self.store_masked(target, self.b.word(0), components(swizzle).iter().copied(), source);
            }
            MoveOp::ToIndirect => {
                let [_, source, offset] = operands(instruction);
                self.store_masked(target, self.index(offset), 0..target.len, source);
            }
            MoveOp::SwizzleToIndirect => {
                let [_, source, offset, swizzle] = operands(instruction);
                self.store_masked(target, self.index(offset), components(swizzle).iter().copied(), source);
            }
        }
    }

    /// A shadow is moved by the same offset as its value.
    fn index(&self, offset: &Arg) -> Word<'b> {
        match offset {
            Arg::Slots(slots) if self.layout.plane != Plane::Values => {
                self.get(self.layout.cells_in(Plane::Values, *slots).start)
            }
            _ => self.word(offset),
        }
    }

    fn clamped(&mut self, base: Slots, offset: Word<'b>) -> Offset<'b> {
        let reach = self.listing.reach(base);
        let limit = reach - base.end();
        if self.layout.plane == Plane::Values {
            self.check(Fault::IndexOutOfRange, |this| this.b.word(limit).ult(offset));
        }
        let step = if offset.at_most() <= limit { divisor(offset, DIVISOR_DEPTH).max(1) } else { 1 };
        let offset = offset.umin(limit);
        let candidates = match offset.constant() {
            Some(only) => Some(vec![only]),
            None if reach - base.start > MOST_SELECTED_SLOTS => None,
            None => Some((0..=offset.at_most()).step_by(step as usize).collect()),
        };
        Offset { slots: offset, candidates }
    }

    fn load_indirect(&mut self, base: Slots, offset: Word<'b>) -> Vec<Word<'b>> {
        let Offset { slots: offset, candidates } = self.clamped(base, offset);
        if let Some([first, others @ ..]) = candidates.as_deref() {
            let mut values = self.read(base.part(*first, base.len));
            for &candidate in others {
                for (value, other) in values.iter_mut().zip(self.read(base.part(candidate, base.len))) {
                    *value = offset.eq(candidate).select(other, *value);
                }
            }
            return values;
        }
        let parts = 0..base.len;
        match base.space {
            Space::Immutable | Space::Buffer(_) if self.layout.plane != Plane::Values => self.brought(base.len),
            Space::Immutable => parts.map(|part| (offset + (base.start + part)).load_from(IMMUTABLES)).collect(),
            Space::Buffer(resource) => self.load(base, self.only_memory(resource), Some(offset << 2)).values,
            Space::Stack | Space::Unnamed | Space::Variable => parts
                .map(|part| self.b.emit(KernelOp::LoadLocal, &[self.local_word(base, offset + part).value]))
                .collect(),
        }
    }

    fn local_word(&self, base: Slots, offset: Word<'b>) -> Word<'b> {
        let first = self.layout.word(self.layout.cells(base).start);
        offset + first.expect("the layout keeps in memory all that is too large to select from")
    }

    /// Writes the lanes that are on. Each value of `source` goes to one of `parts`, counted from `base + offset`.
    fn store_masked(&mut self, base: Slots, offset: Word<'b>, parts: impl Iterator<Item = u32>, source: &Arg) {
        let (values, on) = (self.taken(source, self.words(source)), self.on());
        let Offset { slots: offset, candidates } = self.clamped(base, offset);
        let first = self.layout.cells(base).start;
        for (part, value) in parts.zip(values) {
            if let Some(candidates) = &candidates {
                for &candidate in candidates {
                    self.set_where(on & offset.eq(candidate), first + (candidate + part) as usize, value);
                }
            } else {
                let word = self.local_word(base, offset + part);
                self.b.emit(KernelOp::StoreLocal, &[word.value, value.value, on.value]);
            }
        }
    }
}
