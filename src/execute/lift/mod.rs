//! Lifts a verified listing to a kernel: slots, stack and masks become SSA values, and a masked copy a select.
//!
//! This is partial evaluation. It walks the ops with the value of each slot at hand, so constants fold on the way, and
//! a counted loop is unrolled by walking it again. It is also specialised to a [`Setup`].

mod arithmetic;
mod buffers;
mod control;
mod images;
mod lanes;
mod masks;
mod moves;
mod ports;
mod real;
mod state;
mod watch;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::execute::abi::{Needs, Request, SWEEP, Setup, Target, Watch, row};
use crate::execute::kernel::{Builder, Float, Kernel, Op as KernelOp, Word, replace_nans_where_seen};
use crate::limits;
use crate::listing::{Arg, Instruction, Key, Listing, Op, Slots};

pub(crate) struct Lifted {
    pub kernel: Kernel,
    /// What each number that the kernel may yield asks for.
    pub requests: Vec<Request>,
    pub needs: Needs,
    /// Whether one run draws a row of tiles, steered by [`SWEEP`].
    pub sweeps: bool,
}

pub(crate) fn lift(listing: &Listing, setup: &Setup) -> Result<Lifted> {
    let flow = control::Flow::new(listing)?;
    crate::stack::with_room_for(flow.loop_count(), || {
        let (builder, layout, needs) = (Builder::default(), state::Layout::new(listing), Needs::of(listing, setup));
        let b = &builder;
        let (zero, local_words) = (b.word(0), layout.local_words());
        let mut lift = Lift {
            b,
            listing,
            setup,
            needs,
            in_use: if needs.exact_lanes { b.emit(KernelOp::Get(row::IN_USE), &[]) } else { !zero },
            state: state::State::new(layout.len(), zero.value),
            first_helpers: zero,
            muted: zero,
            layout,
            products: FxHashMap::default(),
            flow,
            pending: BTreeMap::new(),
            requests: Vec::new(),
            at: 0,
        };
        lift.read_inputs();
        lift.range(0, listing.instructions.len())?;
        lift.write_outputs();
        lift.check_size()?;
        let requests = lift.requests;
        let keeps_to_itself = local_words == 0 && requests.iter().all(|it| matches!(it, Request::Fuel(..)));
        let sweeps = setup.target == Target::Pixels && !needs.exact_lanes && keeps_to_itself;
        let code = replace_nans_where_seen(builder);
        let code = if sweeps { SWEEP.around(code) } else { code };
        Ok(Lifted { kernel: Kernel::new(code, local_words), requests, needs, sweeps })
    })
}

struct Lift<'a, 'b> {
    b: &'b Builder,
    listing: &'a Listing,
    setup: &'a Setup,
    needs: Needs,
    /// The lanes that the driver has given an invocation, helpers included.
    in_use: Word<'b>,
    /// The lanes that are helpers from the start.
    first_helpers: Word<'b>,
    /// The lanes that run only for the sake of their neighbours in a region.
    muted: Word<'b>,
    layout: state::Layout,
    state: state::State,
    /// The factors of the products that are on the stack just as a multiplication left them, by slot.
    products: FxHashMap<u32, (Float<'b>, Float<'b>)>,
    flow: control::Flow,
    /// The edges that wait for each instruction.
    pending: BTreeMap<usize, Vec<control::Arrival>>,
    requests: Vec<Request>,
    /// The instruction that is being lifted.
    at: usize,
}

impl<'b> Lift<'_, 'b> {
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
        match instruction.op() {
            Op::Math(op) => self.math(op, instruction),
            Op::Move(op) => self.moves(op, instruction),
            Op::Mask(op) => self.mask_op(op, instruction),
            Op::Memory(op) => self.memory(op, instruction)?,
            Op::Image(op) => self.image(op, instruction)?,
            Op::Lanes(op) => self.lanes(op, instruction),
            Op::Printf => self.printf(instruction),
            Op::Branch(condition) => {
                was_on.into_iter().for_each(|on| self.report_step(on, instruction));
                self.branch(condition, instruction);
                return Ok(());
            }
            Op::Label | Op::Nothing => return Ok(()),
            Op::Invoke => return Err(Error::unsupported("calls of other Skia effects are not supported")),
        }
        was_on.into_iter().for_each(|on| self.report_step(on, instruction));
        Ok(())
    }

    /// The values of an operand: its slots, or its immediate in every one of `instruction.width`.
    fn operand(&self, instruction: &Instruction, at: usize) -> Vec<Word<'b>> {
        match instruction.args[at] {
            Arg::Slots(slots) => self.read(slots),
            Arg::Immediate(bits) | Arg::Number(bits) => vec![self.b.word(bits); instruction.width as usize],
            _ => Vec::new(),
        }
    }

    fn option(&self, instruction: &Instruction, key: Key) -> Option<Vec<Word<'b>>> {
        if let Arg::Slots(slots) = instruction.option(key)? { Some(self.read(*slots)) } else { None }
    }

    fn word_option(&self, instruction: &Instruction, key: Key) -> Option<Word<'b>> {
        self.option(instruction, key).map(|words| words[0])
    }

    fn get_row(&self, row: u32) -> Word<'b> {
        self.b.emit(KernelOp::Get(row), &[])
    }

    fn put_rows(&self, first: u32, words: impl IntoIterator<Item = Word<'b>>) {
        (first..).zip(words).for_each(|(row, word)| _ = self.b.emit(KernelOp::Put(row), &[word.value]));
    }

    fn number_for(&mut self, request: Request) -> u32 {
        self.requests.push(request);
        self.requests.len() as u32 - 1
    }

    /// Hands the lanes of `mask` and their values to the driver, if there are any, and returns its `answers` rows.
    fn ask(&mut self, request: Request, mask: Word<'b>, values: &[Word<'b>], answers: u32) -> Vec<Word<'b>> {
        let (number, b) = (self.number_for(request), self.b);
        b.if_any(mask, &vec![b.word(0); answers as usize], || {
            self.put_rows(row::MASK, [mask]);
            self.put_rows(row::VALUES, values.iter().copied());
            b.emit(KernelOp::Yield(number), &[]);
            (0..answers).map(|answer| self.get_row(row::VALUES + answer) & mask).collect()
        })
    }
}

/// The slots of an operand that the verifier has shown to be slots.
fn slots(instruction: &Instruction, at: usize) -> Slots {
    if let Arg::Slots(slots) = instruction.args[at] { slots } else { Slots::stack(0, 0) }
}
