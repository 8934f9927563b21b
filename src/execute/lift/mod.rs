//! Lifts a verified listing to a kernel: slots, stack and masks become SSA values, and a masked copy a select.
//!
//! This is partial evaluation. It walks the ops with the value of each slot at hand, so constants fold on the way, and
//! a counted loop is unrolled by walking it again. It is also specialised to a [`Setup`].

mod arithmetic;
mod atomics;
mod attachments;
mod attributes;
mod blend;
mod buffers;
mod choices;
mod control;
mod coverage;
mod flow;
mod formulas;
mod fragment;
mod images;
mod lanes;
mod loops;
mod masks;
mod monoid;
mod moves;
mod operands;
mod origins;
mod overflow;
mod ports;
mod probes;
mod real;
mod rounding;
mod shadows;
mod sharing;
mod state;
mod subgroups;
#[cfg(test)]
mod tests;
mod unwritten;
mod watch;
mod workgroups;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::execute::abi::{Needs, PART_SWEEP, Request, Seating, Setup, TILE_SWEEP, Target, Watch, row};
use crate::execute::kernel::{Builder, Float, Kernel, MemoryId, Op as KernelOp, Sweep, Word};
use crate::limits;
use crate::listing::{BufferKind, Instruction, Listing, Op};

pub(crate) struct Lifted {
    pub kernel: Kernel,
    /// What each number that the kernel may yield asks for.
    pub requests: Vec<Request>,
    pub needs: Needs,
    /// Whether one run takes a row of tiles or of workgroups, steered by [`TILE_SWEEP`] or [`PART_SWEEP`].
    pub sweeps: bool,
    /// The workgroup variables in which nothing that an earlier workgroup left can be seen.
    pub overwritten: Vec<MemoryId>,
}

pub(crate) fn lift(listing: &Listing, setup: &Setup) -> Result<Lifted> {
    let flow = flow::Flow::new(listing)?;
    crate::stack::with_room_for(flow.loop_count(), || {
        let builder = if setup.optimizes { Builder::default() } else { Builder::unoptimized() };
        let counters = listing.probes.as_ref().filter(|_| setup.watch.counts()).map_or(0, |probes| probes.counters);
        let layout = state::Layout::new(listing, shadows::planes_for(listing, setup), counters);
        let needs = Needs::of(listing, setup);
        let b = &builder;
        let (zero, local_words) = (b.word(0), layout.local_words());
        let seat = setup.seating.map(|seating| workgroups::Seat::new(b, seating, setup.subgroups.size));
        let fragment = setup.shading().map(|shading| fragment::Fragment::read(b, shading));
        let in_use = match (seat, &fragment) {
            (Some(seat), _) => seat.in_use,
            _ if !needs.exact_lanes => !zero,
            (None, Some(fragment)) => fragment.lanes_to_run(needs.neighbours),
            (None, None) => b.emit(KernelOp::Get(row::IN_USE), &[]),
        };
        let mut lift = Lift {
            b,
            listing,
            setup,
            needs,
            seat,
            fragment,
            in_use,
            state: state::State::new(layout.len(), zero.value),
            first_helpers: zero,
            muted: zero,
            layout,
            products: FxHashMap::default(),
            flow,
            pending: BTreeMap::new(),
            requests: Vec::new(),
            coverage: Default::default(),
            written_memories: if setup.watch.finds_faults() {
                sharing::written_memories(listing, setup)
            } else {
                Vec::new()
            },
            is_atomic_next: false,
            at: 0,
        };
        lift.read_inputs();
        lift.range(0, listing.instructions.len())?;
        lift.write_outputs();
        lift.check_size()?;
        let (sweep, requests) = (lift.sweep(), lift.requests);
        let overwritten = if setup.optimizes { lift.coverage.covered() } else { Vec::new() };
        let kernel =
            Kernel { fewest_lanes: setup.subgroups.lanes() as usize, ..Kernel::build(builder, local_words, sweep) };
        Ok(Lifted { kernel, requests, needs, sweeps: sweep.is_some(), overwritten })
    })
}

struct Lift<'a, 'b> {
    b: &'b Builder,
    listing: &'a Listing,
    setup: &'a Setup,
    needs: Needs,
    seat: Option<workgroups::Seat<'b>>,
    /// In a draw.
    fragment: Option<fragment::Fragment<'a, 'b>>,
    /// The lanes that the driver has given an invocation, helpers included.
    in_use: Word<'b>,
    /// The lanes that are helpers from the start.
    first_helpers: Word<'b>,
    /// The lanes that run only for the sake of their neighbours in a region.
    muted: Word<'b>,
    layout: state::Layout,
    state: state::State,
    /// The factors of the products that are on the stack just as a multiplication left them, by cell.
    products: FxHashMap<usize, (Float<'b>, Float<'b>)>,
    flow: flow::Flow,
    /// The edges that wait for each instruction.
    pending: BTreeMap<usize, Vec<flow::Arrival>>,
    requests: Vec<Request>,
    coverage: coverage::Coverage,
    /// In a diagnosis.
    written_memories: Vec<MemoryId>,
    /// A probe has said so of the next access to a buffer.
    is_atomic_next: bool,
    /// The instruction that is being lifted.
    at: usize,
}

impl<'b> Lift<'_, 'b> {
    /// A kernel can go on to the next lanes by itself if the driver has nothing to do for them.
    fn sweep(&self) -> Option<Sweep> {
        if !self.setup.optimizes || self.layout.local_words() > 0 {
            return None;
        }
        if let Some(seating @ Seating { is_full, .. }) = self.setup.seating {
            let mut buffers = self.listing.resources.iter().filter_map(|it| it.buffer());
            let has_own_memory = buffers.any(|(kind, _)| kind == BufferKind::Workgroup);
            let is_alone = self.requests.is_empty() && !has_own_memory;
            return (is_full && !seating.is_shared() && is_alone).then_some(PART_SWEEP);
        }
        let asks_only_for_fuel = self.requests.iter().all(|it| matches!(it, Request::Fuel { .. }));
        (self.setup.target == Target::Pixels && !self.needs.exact_lanes && asks_only_for_fuel).then_some(TILE_SWEEP)
    }

    fn check_size(&self) -> Result<()> {
        if self.b.len() > limits::KERNEL_INSTRUCTIONS {
            return Err(Error::limit(format!(
                "the shader is past the limit of {} kernel instructions",
                limits::KERNEL_INSTRUCTIONS
            )));
        }
        self.flow.check_size()
    }

    fn step(&mut self, instruction: &Instruction) -> Result<()> {
        self.check_size()?;
        let was_on = (self.setup.watch == Watch::Steps).then(|| self.on());
        let report = |this: &mut Self| {
            if let Some(was_on) = was_on {
                this.report_step(was_on, instruction);
            }
        };
        if self.setup.watch.finds_faults() {
            self.shadow(instruction);
        }
        match instruction.op() {
            Op::Math(op) => self.math(op, instruction),
            Op::Move(op) => self.moves(op, instruction),
            Op::Mask(op) => self.mask_op(op, instruction),
            Op::Memory(op) => self.memory(op, instruction)?,
            Op::Image(op) => self.image(op, instruction)?,
            Op::Lanes(op) => self.lanes(op, instruction),
            Op::Printf => self.printf(instruction),
            Op::Probe => self.probe(instruction),
            Op::Branch(condition) => {
                report(self);
                self.branch(condition, instruction);
                return Ok(());
            }
            Op::Label | Op::Nothing => return Ok(()),
            Op::Invoke => return Err(Error::unsupported("calls of other Skia effects are not supported")),
        }
        if self.setup.watch.finds_faults() {
            self.note_output_writer(instruction);
        }
        report(self);
        Ok(())
    }

    fn get_row(&self, row: u32) -> Word<'b> {
        self.b.emit(KernelOp::Get(row), &[])
    }

    fn put_rows(&self, rows_and_words: impl IntoIterator<Item = (u32, Word<'b>)>) {
        for (row, word) in rows_and_words {
            self.b.emit(KernelOp::Put(row), &[word.value]);
        }
    }

    fn number_for(&mut self, request: Request) -> u32 {
        self.requests.push(request);
        self.requests.len() as u32 - 1
    }

    /// Hands a request to the driver, unless no lane of `mask` is set. `payload` has each word with its row.
    fn tell(&mut self, request: Request, mask: Word<'b>, payload: impl IntoIterator<Item = (u32, Word<'b>)>) {
        self.ask(request, mask, payload, &[]);
    }

    /// Like [`Self::tell`], and returns the rows of the answer, with zero in the other lanes.
    fn ask(
        &mut self,
        request: Request,
        mask: Word<'b>,
        payload: impl IntoIterator<Item = (u32, Word<'b>)>,
        answer: &[u32],
    ) -> Vec<Word<'b>> {
        let (number, b) = (self.number_for(request), self.b);
        b.if_any(mask, &vec![b.word(0); answer.len()], || {
            self.put_rows([(row::MASK, mask)]);
            self.put_rows(payload);
            b.emit(KernelOp::Yield(number), &[]);
            answer.iter().map(|&row| self.get_row(row) & mask).collect()
        })
    }
}
