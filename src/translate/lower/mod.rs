//! Turns the [`crate::translate::ir`] into a listing: constructs into mask ops, expressions into stack ops, variables into slots.

mod control;
mod immutables;
mod slots;
mod stack;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{Arg, Dialect, Instruction, Key, Listing, MaskOp, Modes, Op, Port, Row, Slots, SourcePlace, Type};
use crate::translate::ir::{Program, Run};
use crate::translate::opt::Divergence;

pub(crate) fn lower(program: Program, divergence: &Divergence) -> Result<Listing> {
    let (variables, homes) = slots::assign(&program, divergence)?;
    let mut lowering = Lowering {
        divergence,
        homes,
        immutables: immutables::Immutables::default(),
        instructions: Vec::new(),
        rows: FxHashMap::default(),
        place: None,
        height: 0,
        highest: 0,
        open: Vec::new(),
        splits: 0,
        outermost_left: 0,
        labels: 0,
    };
    lowering.emit(Op::Mask(MaskOp::Init), 1, Vec::new());
    lowering.list(&program.body);
    if lowering.instructions.len() > limits::INLINED_INSTRUCTIONS {
        return Err(Error::limit(format!("the listing is past the limit of {} ops", limits::INLINED_INSTRUCTIONS)));
    }
    if lowering.highest.max(lowering.immutables.end()) > limits::LISTING_SLOTS {
        return Err(slots::too_many());
    }
    let port = |&(key, run): &(_, Run)| Port { key, slots: lowering.slots_of(run), interpolation: Default::default() };
    let input = |it: &(_, Run)| Port {
        interpolation: program.interpolations.get(&it.0).copied().unwrap_or_default(),
        ..port(it)
    };
    let mut listing = Listing {
        path: None,
        dialect: Dialect::Declared,
        stage: program.stage,
        modes: program.modes,
        entry: program.entry,
        constants: program.constants,
        inputs: program.inputs.iter().map(input).collect(),
        outputs: program.outputs.iter().map(port).collect(),
        resources: program.resources,
        variables,
        immutables: lowering.immutables.into_slots(),
        instructions: control::number_labels(lowering.instructions),
        probes: program.probes.map(Arc::new),
        declarations: Default::default(),
        for_debugging: None,
    };
    // Its text says nothing of subgroups unless they matter.
    if listing.modes.subgroup_size.is_none() && !listing.sees_subgroups() {
        listing.modes.subgroup_size = Modes::default().subgroup_size;
    }
    Ok(listing)
}

struct Lowering<'a> {
    divergence: &'a Divergence,
    /// The slots of each variable that is used.
    homes: Vec<Option<Slots>>,
    immutables: immutables::Immutables,
    instructions: Vec<Instruction>,
    rows: FxHashMap<(Op, Type), Vec<&'static Row>>,
    place: Option<Arc<SourcePlace>>,
    /// The first free slot of the stack, and the most that it has been.
    height: u32,
    highest: u32,
    open: Vec<control::Open>,
    /// The open constructs that have lanes waiting.
    splits: u32,
    /// The outermost of `open`, counted from 1, that the current statement has left by mask; 0 for a discard,
    /// and [`control::NONE_LEFT`] if every lane goes on.
    outermost_left: usize,
    labels: u32,
}

impl Lowering<'_> {
    fn slots_of(&self, run: Run) -> Slots {
        self.homes[run.variable.index()].expect("every variable that is mentioned has slots").part(run.start, run.len)
    }

    /// The first row of the op that takes these operands.
    fn row_for(&mut self, op: Op, ty: Type, fits: impl Fn(&Row) -> bool) -> Option<&'static Row> {
        self.rows.entry((op, ty)).or_insert_with(|| Row::all(op, ty).collect()).iter().copied().find(|row| fits(row))
    }

    fn emit(&mut self, op: Op, width: u32, args: Vec<Arg>) {
        let fits = |row: &Row| row.operands.iter().zip(&args).all(|(operand, arg)| operand.accepts(arg));
        let row = self.row_for(op, Type::Int, fits).expect("the table has a row for every op that is lowered");
        self.push(row, Type::Int, width, args, Vec::new());
    }

    fn push(&mut self, row: &'static Row, ty: Type, width: u32, args: Vec<Arg>, options: Vec<(Key, Arg)>) {
        if self.instructions.len() <= limits::INLINED_INSTRUCTIONS {
            self.instructions.push(Instruction { row, ty, width, args, options, place: self.place.clone() });
        }
    }

    /// Takes slots from the top of the stack.
    fn reserve(&mut self, len: u32) -> Slots {
        let slots = Slots::stack(self.height, len);
        self.height = self.height.saturating_add(len).min(1 << 30);
        self.highest = self.highest.max(self.height);
        slots
    }
}

#[cfg(test)]
mod tests;
