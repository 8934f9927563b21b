//! Loads, stores and atomics on buffers, and barriers.

use super::{Lift, slots};
use crate::error::Result;
use crate::execute::abi::{Bound, FIRST_LENGTH, Fault, PARAMETERS, Request, row};
use crate::execute::kernel::math::{float, integer};
use crate::execute::kernel::{MemoryId, Op as KernelOp, Word};
use crate::listing::{
    self, Arg, BufferKind, Cell, Form, Instruction, Key, MemoryOp, OUTSIDE, Resource, Scalar, Slots, Space,
};

/// Where one slot of a buffer is, in each lane.
struct Address<'b> {
    scalar: Scalar,
    word: Word<'b>,
    /// The first bit in that word.
    shift: Word<'b>,
    inside: Word<'b>,
}

impl<'a, 'b> Lift<'a, 'b> {
    /// Runs `work` for the element of a resource that each lane picks. Lanes that pick none get zeros.
    pub(super) fn for_element(
        &mut self,
        resource: u32,
        index: Option<Word<'b>>,
        results: u32,
        mut work: impl FnMut(&mut Self, &'a Bound, Word<'b>) -> Result<Vec<Word<'b>>>,
    ) -> Result<Vec<Word<'b>>> {
        let (b, elements) = (self.b, &self.setup.bound[resource as usize]);
        let index = index.unwrap_or(b.word(0));
        self.check(Fault::IndexOutOfRange, |_| !index.ult(elements.len() as u32));
        let (mut merged, mut outcome) = (vec![b.word(0); results as usize], Ok(()));
        for (number, bound) in
            (0..).zip(elements).filter(|(number, _)| index.constant().is_none_or(|only| only == *number))
        {
            let chosen = index.eq(number);
            merged = b.if_any(chosen, &merged, || match self.check_size().and_then(|()| work(self, bound, chosen)) {
                Ok(values) => values.into_iter().zip(&merged).map(|(new, &old)| chosen.select(new, old)).collect(),
                Err(error) => {
                    outcome = Err(error);
                    merged.clone()
                }
            });
            outcome.clone()?;
        }
        Ok(merged)
    }

    fn owner(&self, field: Slots) -> (u32, &'a Resource) {
        let index = if let Space::Buffer(index) = field.space { index } else { 0 };
        (index, &self.listing.resources[index as usize])
    }

    fn length(&self, memory: MemoryId) -> Word<'b> {
        self.b.word(FIRST_LENGTH + u32::from(memory.index)).load_from(PARAMETERS)
    }

    fn addresses(&self, field: Slots, memory: MemoryId, moved: Option<Word<'b>>) -> Vec<Address<'b>> {
        let Some((kind, shape)) = self.owner(field).1.buffer() else { return Vec::new() };
        let cells: Vec<Cell> = (field.start..field.end()).filter_map(|slot| shape.cell(slot)).collect();
        let end_of = |cell: &Cell| cell.byte_offset.saturating_add(cell.scalar.bytes().min(4)).min(OUTSIDE + 1);
        let (b, fixed, moved) = (self.b, shape.fixed_bytes(), moved.unwrap_or(self.b.word(0)));
        let base =
            if kind == BufferKind::Workgroup { self.get_row(row::SHARER) * fixed.div_ceil(4) } else { b.word(0) };
        // A buffer holds at least its fixed part. Where that is all, one check does for the whole access.
        let is_sized = !shape.has_unsized_array();
        let last = cells.iter().map(end_of).max().unwrap_or(0);
        let address = |cell: &Cell| {
            let (length, end) =
                if is_sized { (b.word(fixed), last) } else { (self.length(memory).smax(fixed), end_of(cell)) };
            let is_sure = end.checked_add(moved.at_most()).is_some_and(|end| end <= fixed);
            let inside = if is_sure { b.word(u32::MAX) } else { moved.ult((length - (end - 1)).smax(0)) };
            let (word, shift) = match moved + cell.byte_offset {
                byte if cell.scalar.bytes() < 4 => (byte >> 2, (byte & 3) << 3),
                _ => ((moved >> 2) + cell.byte_offset / 4, b.word(0)),
            };
            Address { scalar: cell.scalar, word: base + word, shift, inside }
        };
        cells.iter().map(address).collect()
    }

    /// The values of a field that is moved by that many bytes, and the lanes in which it is all inside the buffer.
    pub(super) fn load(&self, field: Slots, memory: MemoryId, moved: Option<Word<'b>>) -> (Vec<Word<'b>>, Word<'b>) {
        let addresses = self.addresses(field, memory, moved);
        let value = |address: &Address<'b>| {
            let bits = (address.word.load_from(memory) >> address.shift) & address.inside;
            match address.scalar {
                Scalar::Bool => bits.ne(0),
                Scalar::Float(16) => float::half_to_float(bits).bits(),
                scalar => bits & occupied_bits(scalar),
            }
        };
        (addresses.iter().map(value).collect(), self.all_inside(&addresses))
    }

    fn all_inside(&self, addresses: &[Address<'b>]) -> Word<'b> {
        addresses.iter().fold(self.b.word(u32::MAX), |all, address| all & address.inside)
    }

    fn store(&mut self, addresses: &[Address<'b>], memory: MemoryId, values: &[Word<'b>], lanes: Word<'b>) {
        for (address, &value) in addresses.iter().zip(values) {
            let (lanes, occupied) = (lanes & address.inside, occupied_bits(address.scalar));
            let bits = match address.scalar {
                Scalar::Bool => value & 1,
                Scalar::Float(16) => float::float_to_half(value.float()),
                _ => value,
            };
            if occupied == u32::MAX {
                self.b.emit(KernelOp::Store(memory), &[address.word.value, bits.value, lanes.value]);
            } else {
                // Another thread may own the rest of the word.
                let values = [bits << address.shift, address.word, self.b.word(occupied) << address.shift];
                self.ask(Request::StoreBits(memory), lanes, &values, 0);
            }
        }
    }

    /// `operand` is the instruction's last.
    pub(super) fn atomic(
        &mut self,
        instruction: &Instruction,
        memory: MemoryId,
        word: Word<'b>,
        lanes: Word<'b>,
    ) -> Vec<Word<'b>> {
        let (operand, expected) =
            (self.operand(instruction, instruction.args.len() - 1), self.option(instruction, Key::Expected));
        let combine =
            if let Arg::Combine(combine) = instruction.args[1] { combine } else { listing::Combine::Exchange };
        let request = Request::Atomic { memory, combine, ty: instruction.ty, compares: expected.is_some() };
        let mut values = vec![operand[0], operand[operand.len() - 1], word];
        values.extend(expected.unwrap_or_default());
        self.ask(request, lanes & self.acting(), &values, instruction.ty.slots())
    }

    pub(super) fn memory(&mut self, op: MemoryOp, instruction: &Instruction) -> Result<()> {
        let (field, target) = match op {
            MemoryOp::Barrier => return Ok(_ = self.ask(Request::Barrier, self.on(), &[], 0)),
            MemoryOp::Store => (slots(instruction, 0), Slots::stack(0, 0)),
            MemoryOp::Atomic => (slots(instruction, 2), slots(instruction, 0)),
            MemoryOp::Load | MemoryOp::Length => (slots(instruction, 1), slots(instruction, 0)),
        };
        let (moved, element) = (self.word_option(instruction, Key::Bytes), self.word_option(instruction, Key::Element));
        let results = self.for_element(self.owner(field).0, element, target.len, |this, bound, chosen| {
            let addresses = || this.addresses(field, bound.memory, moved);
            let (results, inside) = match op {
                MemoryOp::Load => this.load(field, bound.memory, moved),
                MemoryOp::Store => {
                    let (addresses, values) = (addresses(), this.operand(instruction, 1));
                    this.store(&addresses, bound.memory, &values, this.acting() & chosen);
                    (Vec::new(), this.all_inside(&addresses))
                }
                MemoryOp::Atomic => {
                    let addresses = addresses();
                    let inside = this.all_inside(&addresses);
                    (this.atomic(instruction, bound.memory, addresses[0].word, inside & chosen), inside)
                }
                _ => return Ok(vec![this.array_length(field, bound.memory)]),
            };
            this.check(Fault::IndexOutOfRange, |_| chosen.and_not(inside));
            Ok(results)
        })?;
        self.write(target, results);
        Ok(())
    }

    fn array_length(&self, field: Slots, memory: MemoryId) -> Word<'b> {
        let (mut shape, mut slot, mut offset) = (self.owner(field).1.shape(), field.start, 0);
        while let Some(outer) = shape {
            if let Form::Array { length: None, stride, .. } = outer.form() {
                return integer::udiv((self.length(memory) - offset).smax(0), self.b.word(*stride));
            }
            let part = outer.part_at(slot);
            part.iter().for_each(|part| (slot, offset) = (slot - part.first_slot, offset + part.byte_offset));
            shape = part.map(|part| part.shape);
        }
        self.b.word(0)
    }
}

fn occupied_bits(scalar: Scalar) -> u32 {
    u32::MAX >> (32 - scalar.bits().min(32))
}
