//! Loads, stores and atomics on buffers, and barriers.

use super::Lift;
use super::operands::{combine, operands, slots, unverified};
use crate::error::Result;
use crate::execute::abi::{Atomic, Bound, FIRST_LENGTH, Fault, PARAMETERS, Request, row};
use crate::execute::kernel::math::{float, integer};
use crate::execute::kernel::{MemoryId, Op as KernelOp, Word};
use crate::listing::{
    Arg, BufferKind, Cell, Form, Instruction, Key, MemoryOp, OUTSIDE, Resource, Scalar, Slots, Space,
};

/// What an access to a buffer gives.
pub(super) struct Access<'b> {
    pub values: Vec<Word<'b>>,
    /// The lanes in which it is all inside the buffer.
    inside: Word<'b>,
}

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
        for (number, bound) in (0..).zip(elements) {
            if index.constant().is_some_and(|only| only != number) {
                continue;
            }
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

    /// The memory of a resource that is no array.
    pub(super) fn first_memory(&self, resource: u32) -> MemoryId {
        self.setup.bound[resource as usize][0].memory
    }

    fn owner(&self, field: Slots) -> &'a Resource {
        &self.listing.resources[resource_of(field) as usize]
    }

    /// In bytes.
    fn length(&self, memory: MemoryId) -> Word<'b> {
        self.b.word(FIRST_LENGTH + u32::from(memory.index)).load_from(PARAMETERS)
    }

    fn addresses(&self, field: Slots, memory: MemoryId, moved: Option<Word<'b>>) -> Vec<Address<'b>> {
        let Some((kind, shape)) = self.owner(field).buffer() else { unverified(&field) };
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
            let byte = moved + cell.byte_offset;
            let (word, shift) = if cell.scalar.bytes() < 4 {
                (byte >> 2, (byte & 3) << 3)
            } else {
                ((moved >> 2) + cell.byte_offset / 4, b.word(0))
            };
            Address { scalar: cell.scalar, word: base + word, shift, inside }
        };
        cells.iter().map(address).collect()
    }

    /// Reads a field that is moved by that many bytes.
    pub(super) fn load(&self, field: Slots, memory: MemoryId, moved: Option<Word<'b>>) -> Access<'b> {
        let addresses = self.addresses(field, memory, moved);
        let value = |address: &Address<'b>| {
            let bits = (address.word.load_from(memory) >> address.shift) & address.inside;
            match address.scalar {
                Scalar::Bool => bits.ne(0),
                Scalar::Float(16) => float::half_to_float(bits).bits(),
                Scalar::Int(_) | Scalar::Uint(_) | Scalar::Float(_) => bits & occupied_bits(address.scalar),
            }
        };
        Access { values: addresses.iter().map(value).collect(), inside: self.all_inside(&addresses) }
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
                Scalar::Int(_) | Scalar::Uint(_) | Scalar::Float(_) => value,
            };
            if occupied == u32::MAX {
                self.b.emit(KernelOp::Store(memory), &[address.word.value, bits.value, lanes.value]);
            } else {
                // Another thread may own the rest of the word.
                let payload = [
                    (row::store_bits::BITS, bits << address.shift),
                    (row::store_bits::INDEX, address.word),
                    (row::store_bits::CHANGED, self.b.word(occupied) << address.shift),
                ];
                self.tell(Request::StoreBits { memory }, lanes, payload);
            }
        }
    }

    /// Does the atomic of a buffer or an image at that word, and returns the old value.
    pub(super) fn atomic(
        &mut self,
        instruction: &Instruction,
        memory: MemoryId,
        word: Word<'b>,
        lanes: Word<'b>,
    ) -> Vec<Word<'b>> {
        let [_, how, .., operand] = &instruction.args[..] else { unverified(instruction) };
        let (operand, expected) = (self.words(operand), self.option(instruction, Key::Expected));
        let atomic = Atomic { memory, combine: combine(how), ty: instruction.ty, compares: expected.is_some() };
        // An operand of one word fills both rows.
        let payload = (row::atomic::OPERAND.into_iter().zip(operand.into_iter().cycle()))
            .chain([(row::atomic::INDEX, word)])
            .chain(row::atomic::EXPECTED.into_iter().zip(expected.unwrap_or_default()));
        let answer = &row::atomic::OLD[..instruction.ty.slots() as usize];
        self.ask(Request::Atomic(atomic), lanes & self.acting(), payload, answer)
    }

    pub(super) fn memory(&mut self, op: MemoryOp, instruction: &Instruction) -> Result<()> {
        let moved = self.word_option(instruction, Key::Bytes);
        match op {
            MemoryOp::Barrier => {
                self.tell(Request::Barrier, self.on(), []);
                Ok(())
            }
            MemoryOp::Load => {
                let [_, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, memory, _| this.load(slots(field), memory, moved))
            }
            MemoryOp::Store => {
                let [field, source] = operands(instruction);
                self.in_buffer(instruction, field, |this, memory, chosen| {
                    let (addresses, values) = (this.addresses(slots(field), memory, moved), this.words(source));
                    this.store(&addresses, memory, &values, this.acting() & chosen);
                    Access { values: Vec::new(), inside: this.all_inside(&addresses) }
                })
            }
            MemoryOp::Atomic => {
                let [_, _, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, memory, chosen| {
                    let addresses = this.addresses(slots(field), memory, moved);
                    let inside = this.all_inside(&addresses);
                    Access { values: this.atomic(instruction, memory, addresses[0].word, inside & chosen), inside }
                })
            }
            MemoryOp::Length => {
                let [_, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, memory, chosen| Access {
                    values: vec![this.array_length(slots(field), memory)],
                    inside: chosen,
                })
            }
        }
    }

    /// Does `access` for each buffer that some lanes have chosen, and writes the instruction's result.
    fn in_buffer(
        &mut self,
        instruction: &Instruction,
        field: &Arg,
        access: impl Fn(&mut Self, MemoryId, Word<'b>) -> Access<'b>,
    ) -> Result<()> {
        let (target, element) = (instruction.written().next(), self.word_option(instruction, Key::Element));
        let count = target.map_or(0, |target| target.len);
        let results = self.for_element(resource_of(slots(field)), element, count, |this, bound, chosen| {
            let Access { values, inside } = access(this, bound.memory, chosen);
            this.check(Fault::IndexOutOfRange, |_| chosen.and_not(inside));
            Ok(values)
        })?;
        if let Some(target) = target {
            self.write(target, results);
        }
        Ok(())
    }

    /// The length of the run-time array that holds the field, or zero if there is none.
    fn array_length(&self, field: Slots, memory: MemoryId) -> Word<'b> {
        let (mut shape, mut slot, mut offset) = (self.owner(field).shape(), field.start, 0);
        while let Some(outer) = shape {
            if let Form::Array { length: None, stride, .. } = outer.form() {
                return integer::udiv((self.length(memory) - offset).smax(0), self.b.word(*stride));
            }
            let Some(part) = outer.part_at(slot) else { break };
            slot -= part.first_slot;
            offset += part.byte_offset;
            shape = Some(part.shape);
        }
        self.b.word(0)
    }
}

fn resource_of(field: Slots) -> u32 {
    if let Space::Buffer(resource) = field.space { resource } else { unverified(&field) }
}

/// The bits of a word that a number of this type takes.
pub(super) fn occupied_bits(scalar: Scalar) -> u32 {
    u32::MAX >> (32 - scalar.bits().min(32))
}
