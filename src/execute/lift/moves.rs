//! Copies, swizzles and indirect accesses.

use super::state::{MOST_SELECTED_SLOTS, cell};
use super::{Lift, slots};
use crate::execute::abi::{Fault, IMMUTABLES};
use crate::execute::kernel::{Op as KernelOp, Prim, Word};
use crate::listing::{Arg, Instruction, MoveOp, Slots, Space};

/// The offsets that a swizzle names, or else the first `len`.
fn components(instruction: &Instruction, len: u32) -> Vec<u32> {
    match instruction.args.last() {
        Some(Arg::Components(offsets)) => offsets.clone(),
        _ => (0..len).collect(),
    }
}

/// A number that divides the value in every lane. The value must be known not to have overflowed.
fn divisor(value: Word, depth: u32) -> u32 {
    let inst = value.builder.inst(value.value);
    let operand = |at: usize| value.builder.wrap(inst.args[at]);
    match inst.op {
        KernelOp::Const(bits) => bits,
        KernelOp::Prim(Prim::IMul) => operand(1).constant().unwrap_or(1),
        KernelOp::Prim(Prim::Shl) => operand(1).constant().and_then(|count| 1u32.checked_shl(count)).unwrap_or(1),
        KernelOp::Prim(Prim::IAdd) if depth > 0 => {
            let (mut a, mut b) = (divisor(operand(0), depth - 1), divisor(operand(1), depth - 1));
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        }
        _ => 1,
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn moves(&mut self, op: MoveOp, instruction: &Instruction) {
        let target = slots(instruction, 0);
        // A product that a variable has seen rounded must be the same rounded value in a sum.
        if let Some(Arg::Slots(source @ Slots { space: Space::Stack, .. })) = instruction.args.get(1) {
            self.layout.cells(*source).for_each(|cell| _ = self.products.remove(&(cell as u32)));
        }
        let register = |first: usize| (first..first + 4).map(|cell| self.get(cell)).collect::<Vec<_>>();
        let values = match op {
            MoveOp::Copy => self.operand(instruction, 1),
            MoveOp::Zero => vec![self.b.word(0); target.len as usize],
            MoveOp::Swizzle => {
                let first = self.layout.cells(slots(instruction, 1)).start;
                components(instruction, 0).into_iter().map(|offset| self.get(first + offset as usize)).collect()
            }
            MoveOp::FromIndirect => self.load_indirect(slots(instruction, 1), self.operand(instruction, 2)[0]),
            MoveOp::StoreSrc => register(cell::SRC),
            MoveOp::StoreDst => register(cell::DST),
            MoveOp::StoreDeviceCoords => self.device_coordinates().to_vec(),
            MoveOp::LoadSrc | MoveOp::LoadDst | MoveOp::ExchangeSrc => {
                let (old, first) = (register(cell::SRC), if op == MoveOp::LoadDst { cell::DST } else { cell::SRC });
                (first..).zip(self.read(target)).for_each(|(cell, value)| self.set(cell, value));
                if op != MoveOp::ExchangeSrc {
                    return;
                }
                old
            }
            MoveOp::CopyMasked | MoveOp::SwizzleMasked => return self.store_indirect(instruction, self.b.word(0)),
            MoveOp::ToIndirect | MoveOp::SwizzleToIndirect => {
                return self.store_indirect(instruction, self.operand(instruction, 2)[0]);
            }
        };
        self.write(target, values);
    }

    /// The offset, clamped to stay in reach. If there are few, also every value that it can have.
    fn clamped(&mut self, base: Slots, offset: Word<'b>) -> (Word<'b>, Option<Vec<u32>>) {
        let reach = self.listing.reach(base);
        let limit = reach - base.end();
        self.check(Fault::IndexOutOfRange, |this| this.b.word(limit).ult(offset));
        let step = if offset.at_most() <= limit { divisor(offset, 4).max(1) } else { 1 };
        let offset = offset.umin(limit);
        let candidates = match offset.constant() {
            Some(only) => Some(vec![only]),
            None if reach - base.start > MOST_SELECTED_SLOTS => None,
            None => Some((0..=offset.at_most()).step_by(step as usize).collect()),
        };
        (offset, candidates)
    }

    fn load_indirect(&mut self, base: Slots, offset: Word<'b>) -> Vec<Word<'b>> {
        let (offset, candidates) = self.clamped(base, offset);
        let each = |load: &dyn Fn(u32) -> Word<'b>| (0..base.len).map(load).collect();
        match (candidates, base.space) {
            (Some(candidates), _) => {
                candidates[1..].iter().fold(self.read(base.part(candidates[0], base.len)), |values, &at| {
                    values
                        .into_iter()
                        .zip(self.read(base.part(at, base.len)))
                        .map(|(old, new)| offset.eq(at).select(new, old))
                        .collect()
                })
            }
            (None, Space::Immutable) => each(&|at| (offset + (base.start + at)).load_from(IMMUTABLES)),
            (None, Space::Buffer(resource)) => {
                self.load(base, self.setup.bound[resource as usize][0].memory, Some(offset << 2)).0
            }
            (None, _) => each(&|at| self.b.emit(KernelOp::LoadLocal, &[self.local_word(base, offset + at).value])),
        }
    }

    fn local_word(&self, base: Slots, offset: Word<'b>) -> Word<'b> {
        offset + self.layout.word(self.layout.cells(base).start).unwrap_or(0)
    }

    fn store_indirect(&mut self, instruction: &Instruction, offset: Word<'b>) {
        let (base, values, on) = (slots(instruction, 0), self.operand(instruction, 1), self.on());
        let ((offset, candidates), first) = (self.clamped(base, offset), self.layout.cells(base).start);
        for (component, value) in components(instruction, base.len).into_iter().zip(values) {
            match &candidates {
                Some(all) => all
                    .iter()
                    .for_each(|&at| self.set_where(on & offset.eq(at), first + (at + component) as usize, value)),
                None => {
                    _ = self.b.emit(
                        KernelOp::StoreLocal,
                        &[self.local_word(base, offset + component).value, value.value, on.value],
                    )
                }
            }
        }
    }
}
