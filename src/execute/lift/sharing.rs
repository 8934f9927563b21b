//! In a diagnosis, tells the driver of each barrier, and of each access to memory that invocations can write.

use super::Lift;
use super::buffers::Address;
use super::operands::operands;
use super::origins::Followed;
use super::state::{Plane, cell};
use crate::execute::abi::watch::{Access, Sink, row};
use crate::execute::abi::{self, Bound, Request, Setup};
use crate::execute::kernel::{MemoryId, Word};
use crate::listing::{Arg, Combine, Instruction, Listing, MemoryOp, Op};

/// The memories that some op may write.
pub(super) fn written_memories(listing: &Listing, setup: &Setup) -> Vec<MemoryId> {
    let writes = |it: &&Instruction| matches!(it.op(), Op::Memory(MemoryOp::Store | MemoryOp::Atomic));
    let mut resources: Vec<usize> =
        listing.instructions.iter().filter(writes).filter_map(Instruction::buffer).collect();
    resources.sort_unstable();
    resources.dedup();
    resources.into_iter().flat_map(|resource| setup.bound[resource].all()).map(|bound| bound.memory).collect()
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn report_barrier(&mut self) {
        if self.setup.watch.finds_faults() {
            let before = [(abi::row::VALUES, self.get(cell::BARRIERS.start))];
            self.tell(Request::Arrived { instruction: self.at }, self.on(), before);
            cell::BARRIERS.for_each(|cell| self.count_in(cell, self.on()));
        }
    }

    /// `lanes` have picked that memory. For each plane in turn, it gives the shadows of what a load gets.
    pub(super) fn report_access(
        &mut self,
        instruction: &Instruction,
        bound: &Bound,
        addresses: &[Address<'b>],
        lanes: Word<'b>,
    ) -> Vec<Word<'b>> {
        let (op, is_of_workgroup, lanes) = (instruction.op(), bound.workgroup_bytes.is_some(), lanes & self.acting());
        let zeros = vec![self.b.word(0); addresses.len()];
        let [stored, origins, unwritten] = match op {
            Op::Memory(MemoryOp::Load) => [zeros.clone(), zeros.clone(), zeros],
            _ => self.stored_by(instruction),
        };
        if !is_of_workgroup && op != Op::Memory(MemoryOp::Load) {
            self.report_stored(addresses, [&stored, &origins, &unwritten], lanes);
        }
        let is_initialized =
            |resource| self.listing.probes.as_ref().is_none_or(|it| it.initialized.contains(&(resource as u32)));
        let access = Access {
            instruction: self.at,
            memory: bound.memory,
            writes: op != Op::Memory(MemoryOp::Load),
            is_atomic: self.is_atomic_next || op == Op::Memory(MemoryOp::Atomic),
            combines: instruction.args.iter().any(|arg| matches!(arg, Arg::Combine(how) if *how != Combine::Exchange)),
            is_of_workgroup,
            starts_written: !is_of_workgroup || instruction.buffer().is_some_and(is_initialized),
        };
        // Without probes, an atomic load looks like any other.
        let is_watched =
            self.listing.probes.is_some() && (is_of_workgroup || self.written_memories.contains(&bound.memory));
        let left_out = if is_of_workgroup { self.get(cell::STORAGE_BARRIERS) } else { self.b.word(0) };
        let barriers: Vec<Word> = self.get_all(cell::BARRIERS).into_iter().map(|count| count - left_out).collect();
        let mut loaded = [Vec::new(), Vec::new()];
        for (slot, address) in addresses.iter().enumerate() {
            let mut answer = vec![self.b.word(0); 2];
            if is_watched {
                let bytes = self.b.word((1 << address.scalar.bytes().min(4)) - 1) << address.byte;
                let own = [(row::WORD, address.word), (row::BYTES, bytes), (row::STORED, stored[slot])];
                let shadows = row::SHADOWS.into_iter().zip([origins[slot], unwritten[slot]]);
                let payload = own.into_iter().chain(shadows).chain(row::BARRIERS.into_iter().zip(barriers.clone()));
                answer = self.ask(Request::Access(access), lanes & address.inside, payload, &row::SHADOWS);
            }
            loaded[0].push(answer[0].eq(0).select(self.origin_here(true), answer[0]));
            loaded[1].push(if is_of_workgroup { answer[1] } else { self.b.word(0) });
        }
        loaded[..self.layout.shadows.len()].concat()
    }

    /// The values of a store or an atomic, and their shadows.
    fn stored_by(&mut self, instruction: &Instruction) -> [Vec<Word<'b>>; 3] {
        let source: &Arg = match instruction.op() {
            Op::Memory(MemoryOp::Store) => &operands::<2>(instruction)[1],
            _ => &operands::<4>(instruction)[3],
        };
        [self.words(source), self.shadows_of(Plane::Origins, source, 0), self.shadows_of(Plane::Unwritten, source, 0)]
    }

    fn report_stored(
        &mut self,
        addresses: &[Address<'b>],
        [words, origins, unwritten]: [&[Word<'b>]; 3],
        lanes: Word<'b>,
    ) {
        let (mut numbers, mut slot, lanes) = (Vec::new(), 0, lanes & self.all_inside(addresses));
        while let Some(Address { scalar, .. }) = addresses.get(slot) {
            let end = slot + scalar.slots() as usize;
            numbers.extend(
                words
                    .get(slot..end)
                    .filter(|_| scalar.is_float())
                    .map(|words| Followed { words, origin: origins[end - 1] }),
            );
            slot = end;
        }
        // An atomic load of a float takes the least of it and a NaN.
        numbers.retain(|it| it.words[0].constant() != Some(u32::MAX));
        self.report_arrivals(Sink::Op(self.at), &numbers, lanes);
        let any_unwritten = unwritten.iter().fold(self.b.word(0), |any, &shadow| any.umax(shadow));
        self.report_unwritten(Sink::Op(self.at), any_unwritten, lanes);
    }
}
