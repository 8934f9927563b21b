//! Accesses to buffers, and barriers.

use super::Lift;
use super::atomics::Target;
use super::operands::{operands, slots, unverified};
use crate::error::Result;
use crate::execute::abi::{Bound, FIRST_LENGTH, Fault, PARAMETERS, Request, mask_word};
use crate::execute::kernel::math::{float, integer};
use crate::execute::kernel::{MemoryId, Op as KernelOp, Part, Word};
use crate::listing::{
    Arg, BufferKind, Cell, Form, Instruction, Key, MemoryOp, OUTSIDE, Op, Resource, Scalar, Slots, Space,
};

/// What an access to a buffer gives.
pub(super) struct Access<'b> {
    pub values: Vec<Word<'b>>,
    /// The lanes in which it is all inside the buffer.
    inside: Word<'b>,
}

/// Where one slot of a buffer is, in each lane.
pub(super) struct Address<'b> {
    pub scalar: Scalar,
    pub word: Word<'b>,
    /// The first byte in that word.
    pub byte: Word<'b>,
    pub inside: Word<'b>,
    /// It is off where the address is outside the buffer but inside its memory.
    guard: Word<'b>,
}

impl<'a, 'b> Lift<'a, 'b> {
    fn owner(&self, field: Slots) -> &'a Resource {
        &self.listing.resources[resource_of(field) as usize]
    }

    /// In bytes.
    fn length(&self, bound: &Bound) -> Word<'b> {
        match bound.workgroup_bytes {
            Some(bytes) => self.b.word(bytes),
            None => self.b.word(FIRST_LENGTH + u32::from(bound.memory.index)).load_from(PARAMETERS),
        }
    }

    fn addresses(&self, field: Slots, bound: &Bound, moved: Option<Word<'b>>) -> Vec<Address<'b>> {
        let Some((kind, shape)) = self.owner(field).buffer() else { unverified(&field) };
        let cells: Vec<Cell> = (field.start..field.end()).filter_map(|slot| shape.cell(slot)).collect();
        let moved = moved.unwrap_or(self.b.word(0));
        let base = bound.workgroup_bytes.map_or(self.b.word(0), |bytes| self.seat().sharer * bytes.div_ceil(4));
        if kind.is_view() {
            return cells.iter().map(|cell| in_view(cell, base, moved, self.length(bound))).collect();
        }
        let end_of = |cell: &Cell| cell.byte_offset.saturating_add(cell.scalar.bytes().min(4)).min(OUTSIDE + 1);
        let (b, fixed) = (self.b, shape.fixed_bytes());
        let whole_words = moved.quarter();
        let first_word = base + whole_words.unwrap_or_else(|| moved >> 2);
        // A buffer holds at least its fixed part. Where that is all, one check does for the whole access.
        let is_sized = !shape.has_unsized_array();
        let last = cells.iter().map(end_of).max().unwrap_or(0);
        let is_of_workgroup = bound.workgroup_bytes.is_some();
        let ends_with_memory = match is_sized {
            true => is_of_workgroup && base.constant().is_some() && cells.len() == 1 && fixed.is_multiple_of(4),
            false => bound.fills_memory,
        };
        let address = |cell: &Cell| {
            let (length, end) =
                if is_sized { (b.word(fixed), last) } else { (self.length(bound).smax(fixed), end_of(cell)) };
            let is_sure = end.checked_add(moved.at_most()).is_some_and(|end| end <= fixed);
            let inside = if is_sure { b.word(u32::MAX) } else { moved.ult((length - (end - 1)).smax(0)) };
            let (scalar, byte) = (cell.scalar, moved + cell.byte_offset);
            if scalar.bytes() < 4 {
                return Address { scalar, word: base + (byte >> 2), byte: byte & 3, inside, guard: inside };
            }
            let is_aligned = whole_words.is_some() && cell.byte_offset.is_multiple_of(4);
            let guard = if ends_with_memory && is_aligned { b.word(u32::MAX) } else { inside };
            Address { scalar, word: first_word + cell.byte_offset / 4, byte: b.word(0), inside, guard }
        };
        cells.iter().map(address).collect()
    }

    /// Reads a field that is moved by that many bytes.
    pub(super) fn load(&self, field: Slots, bound: &Bound, moved: Option<Word<'b>>) -> Access<'b> {
        let (addresses, memory) = (self.addresses(field, bound, moved), bound.memory);
        self.coverage.note_read(memory);
        let value = |address: &Address<'b>| {
            // Uniforms are many, and a load takes less time to compile.
            let is_uniform =
                memory.constant && address.word.constant().is_some() && address.inside.constant() == Some(u32::MAX);
            let word = if is_uniform { address.word.load_from(memory) } else { address.word.read_from(memory) };
            let bits = (word >> (address.byte << 3)) & address.guard;
            match address.scalar {
                Scalar::Bool => bits.ne(0),
                Scalar::Float(16) => float::half_to_float(bits).bits(),
                Scalar::BFloat => bits << 16,
                Scalar::Int(_) | Scalar::Uint(_) | Scalar::Float(_) | Scalar::Address => {
                    bits & occupied_bits(address.scalar)
                }
            }
        };
        Access { values: addresses.iter().map(value).collect(), inside: self.all_inside(&addresses) }
    }

    pub(super) fn all_inside(&self, addresses: &[Address<'b>]) -> Word<'b> {
        addresses.iter().fold(self.b.word(u32::MAX), |all, address| all & address.inside)
    }

    fn store(&self, addresses: &[Address<'b>], memory: MemoryId, values: &[Word<'b>], lanes: Word<'b>) {
        for (address, &value) in addresses.iter().zip(values) {
            let lanes = lanes & address.guard;
            let bits = match address.scalar {
                Scalar::Bool => value & 1,
                Scalar::Float(16) => float::float_to_half(value.float()),
                Scalar::BFloat => value >> 16,
                Scalar::Int(_) | Scalar::Uint(_) | Scalar::Float(_) | Scalar::Address => value,
            };
            let part = match occupied_bits(address.scalar) {
                0xFF => Part::Byte,
                0xFFFF => Part::Short,
                _ => {
                    address.word.store_to(memory, bits, lanes);
                    continue;
                }
            };
            let index = address.word * part.in_a_word() + (address.byte >> (part.bits() / 8).ilog2());
            self.b.emit(KernelOp::StorePart(memory, part), &[index.value, bits.value, lanes.value]);
        }
    }

    pub(super) fn memory(&mut self, op: MemoryOp, instruction: &Instruction) -> Result<()> {
        let moved = self.offset_of(instruction);
        match op {
            MemoryOp::Barrier => {
                self.note_barrier();
                self.report_barrier();
                let (b, request) = (self.b, self.number_for(Request::Barrier));
                b.if_any(self.on(), &[], || {
                    b.emit(KernelOp::Yield(request), &[]);
                    Vec::new()
                });
                Ok(())
            }
            MemoryOp::MemoryBarrier => {
                self.b.emit(KernelOp::Fence, &[]);
                Ok(())
            }
            // A run has one fragment for each pixel.
            MemoryOp::BeginInterlock | MemoryOp::EndInterlock => Ok(()),
            MemoryOp::Load => {
                let [_, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, bound, _| this.load(slots(field), bound, moved))
            }
            MemoryOp::Store => {
                let [field, source] = operands(instruction);
                self.in_buffer(instruction, field, |this, bound, chosen| {
                    if bound.memory.constant {
                        return this.refused_write(instruction, slots(field));
                    }
                    let (addresses, values) = (this.addresses(slots(field), bound, moved), this.words(source));
                    let lanes = this.acting() & chosen;
                    this.store(&addresses, bound.memory, &values, lanes);
                    if let (Some((BufferKind::Workgroup, shape)), [only]) =
                        (this.owner(slots(field)).buffer(), &addresses[..])
                        && only.scalar.bytes() >= 4
                        && only.inside.constant() == Some(u32::MAX)
                    {
                        this.note_store(bound.memory, shape.fixed_bytes().div_ceil(4), only.word, lanes);
                    }
                    Access { values: Vec::new(), inside: this.all_inside(&addresses) }
                })
            }
            MemoryOp::Atomic => {
                let [_, _, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, bound, chosen| {
                    if bound.memory.constant {
                        return this.refused_write(instruction, slots(field));
                    }
                    let is_contended = bound.workgroup_bytes.is_none();
                    let addresses = this.addresses(slots(field), bound, moved);
                    let (first, inside) = (&addresses[0], this.all_inside(&addresses));
                    let guard = if is_contended || addresses.len() > 1 { inside } else { first.guard };
                    this.coverage.note_read(bound.memory);
                    let half_at = (first.scalar == Scalar::Float(16)).then_some(first.byte);
                    let target = Target { memory: bound.memory, word: first.word, half_at, is_contended };
                    Access { values: this.atomic(instruction, target, guard & chosen), inside }
                })
            }
            MemoryOp::Length => {
                let [_, field] = operands(instruction);
                self.in_buffer(instruction, field, |this, bound, chosen| Access {
                    values: vec![this.array_length(slots(field), bound, moved)],
                    inside: chosen,
                })
            }
            MemoryOp::AddressOf => {
                let [_, field] = operands(instruction);
                let cell = self.owner(slots(field)).shape().and_then(|shape| shape.cell(slots(field).start));
                let offset = cell.map_or(0, |cell| cell.byte_offset);
                self.in_buffer(instruction, field, |this, bound, chosen| Access {
                    values: vec![this.b.word(offset), this.b.word(bound.logical_number())],
                    inside: chosen,
                })
            }
        }
    }

    /// The bytes by which the options move a field in its memory.
    fn offset_of(&self, instruction: &Instruction) -> Option<Word<'b>> {
        let start = self.option(instruction, Key::Address).map(|address| address[0]);
        match (start, self.word_option(instruction, Key::Bytes)) {
            (Some(start), Some(bytes)) => Some(bytes.ult(OUTSIDE).select(start + bytes, OUTSIDE)),
            (start, bytes) => start.or(bytes),
        }
    }

    /// A physical address may lie before its buffer, with a member or an index that makes up for it. So the low word
    /// counts as signed, and has then borrowed from the high one.
    fn memory_number(&self, field: Slots, address: &[Word<'b>]) -> Word<'b> {
        match self.owner(field).buffer() {
            Some((BufferKind::PhysicalView, _)) => address[1] + (address[0] >> 31),
            _ => address[1],
        }
    }

    /// For a memory that nothing may change: a read-only one that a pointer leads to, or the stand-in of an array.
    fn refused_write(&self, instruction: &Instruction, field: Slots) -> Access<'b> {
        let results = instruction.written().next().map_or(0, |target| target.len as usize);
        let is_fine = !self.owner(field).is_view();
        Access { values: vec![self.b.word(0); results], inside: self.b.word(mask_word(is_fine)) }
    }

    /// Does `access` for each buffer that some lanes have chosen, and writes the instruction's result.
    fn in_buffer(
        &mut self,
        instruction: &Instruction,
        field: &Arg,
        access: impl Fn(&mut Self, &Bound, Word<'b>) -> Access<'b>,
    ) -> Result<()> {
        let (resource, target) = (resource_of(slots(field)), instruction.written().next());
        let (count, address) = (target.map_or(0, |target| target.len), self.option(instruction, Key::Address));
        let fault = if address.is_some() { Fault::WildPointer } else { Fault::IndexOutOfRange };
        let touches_memory =
            matches!(instruction.op(), Op::Memory(MemoryOp::Load | MemoryOp::Store | MemoryOp::Atomic));
        let count = count * (1 + self.layout.shadows.len() as u32);
        let mut work = |this: &mut Self, bound, chosen: Word<'b>| {
            let Access { mut values, inside } = access(this, bound, chosen);
            this.check(fault, |_| chosen.and_not(inside));
            if this.setup.watch.finds_faults() && touches_memory {
                let addresses = this.addresses(slots(field), bound, this.offset_of(instruction));
                values.extend(this.report_access(instruction, bound, &addresses, chosen));
            }
            values.resize(count as usize, this.b.word(0));
            Ok(values)
        };
        let results = match address {
            Some(address) => self.for_memory(resource, self.memory_number(slots(field), &address), count, &mut work)?,
            None => self.for_element(resource, self.word_option(instruction, Key::Element), count, &mut work)?,
        };
        self.is_atomic_next = false;
        if let Some(target) = target {
            let planes: Vec<_> = self.layout.with_shadows(self.layout.cells(target)).collect();
            self.set_all(planes.into_iter().flatten(), results);
        }
        Ok(())
    }

    /// The length of the run-time array that holds the field, or zero if there is none.
    fn array_length(&self, field: Slots, bound: &Bound, moved: Option<Word<'b>>) -> Word<'b> {
        let (mut shape, mut slot, mut offset) = (self.owner(field).shape(), field.start, 0);
        while let Some(outer) = shape {
            if let Form::Array { length: None, stride, .. } = outer.form() {
                let rest = self.length(bound) - moved.unwrap_or(self.b.word(0));
                return integer::udiv((rest - offset).smax(0), self.b.word(*stride));
            }
            let Some(part) = outer.part_at(slot) else { break };
            slot -= part.first_slot;
            offset += part.byte_offset;
            shape = Some(part.shape);
        }
        self.b.word(0)
    }
}

/// Where a cell of a view is that starts `start` bytes into a memory of `length`. The start is signed.
fn in_view<'b>(cell: &Cell, base: Word<'b>, start: Word<'b>, length: Word<'b>) -> Address<'b> {
    let (scalar, size, offset) = (cell.scalar, cell.scalar.bytes().min(4), cell.byte_offset.min(OUTSIDE));
    let byte = start + offset;
    let inside = byte.ult((length - (size - 1)).smax(0)) & (start & (size - 1)).eq(0);
    if size < 4 {
        return Address { scalar, word: base + (byte >> 2), byte: byte & 3, inside, guard: inside };
    }
    Address { scalar, word: base + start.sar(2) + offset / 4, byte: start.builder.word(0), inside, guard: inside }
}

fn resource_of(field: Slots) -> u32 {
    if let Space::Buffer(resource) = field.space { resource } else { unverified(&field) }
}

/// The bits of a word that a number of this type takes.
pub(super) fn occupied_bits(scalar: Scalar) -> u32 {
    u32::MAX >> (32 - scalar.bits().min(32))
}
