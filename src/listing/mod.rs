//! The listing: the one thing that the translator makes and the executor sees.
//!
//! [`table`] describes every op, and the printer, the parser and the verifier all read it.

mod declarations;
mod describe;
mod interface;
mod interpolation;
mod modes;
mod names;
mod number;
mod op;
mod parse;
mod place;
mod print;
pub(crate) mod printf;
pub(crate) mod probe;
#[cfg(test)]
mod reference;
pub mod reflect;
mod shape;
mod table;
mod verify;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use declarations::{Declarations, Declared};
pub use describe::Description;
pub(crate) use interface::*;
pub(crate) use interpolation::{Interpolation, Point, Weighing};
pub(crate) use modes::{DEFAULT_SUBGROUP_SIZE, LARGEST_SUBGROUP, Modes, Quads};
pub(crate) use names::{UniqueNames, WRAPPER, identifier, without_subscript};
pub use number::Number;
pub(crate) use op::*;
pub(crate) use place::{SourceLine, SourcePlace};
pub(crate) use print::{Printer, matrix_sizes};
use rustc_hash::FxHashMap;
pub(crate) use shape::*;

/// The version of the text format that this crate writes.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// The two by two pixels that derivatives see: top left, top right, bottom left, bottom right.
pub(crate) const QUAD_LANES: u32 = 4;

/// A shader as a list of raster-pipeline ops, with all that it takes to run them.
///
/// `Display` prints its text, and `FromStr` reads that back, or a listing that Skia wrote.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The file that it was read or translated from, for messages.
    pub(crate) path: Option<std::path::PathBuf>,
    pub(crate) dialect: Dialect,
    pub(crate) stage: Stage,
    pub(crate) modes: Modes,
    pub(crate) entry: String,
    pub(crate) constants: Vec<SpecConstant>,
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
    pub(crate) resources: Vec<Resource>,
    /// In the order of their slots.
    pub(crate) variables: Vec<Variable>,
    pub(crate) immutables: BTreeMap<u32, u32>,
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) declarations: Arc<Declarations>,
    /// Only a listing that was translated for debugging has these.
    pub(crate) probes: Option<Arc<probe::Probes>>,
    /// None for a listing that was read from text.
    pub(crate) for_debugging: Option<probe::Retranslation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// It declares its interface and variables.
    Declared,
    /// Skia's: names are inferred, `src.rgba` is the way in and out, and products are never fused into sums.
    Skia,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub row: &'static Row,
    /// [`Type::Int`] for an op without types.
    pub ty: Type,
    /// The `N` of the op's name; 1 if it has none.
    pub width: u32,
    /// One for each of the row's operands.
    pub args: Vec<Arg>,
    pub options: Vec<(Key, Arg)>,
    pub place: Option<Arc<SourcePlace>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Arg {
    Slots(Slots),
    Immediate(u32),
    Number(u32),
    Label(u32),
    /// Offsets from the start of the slots that are swizzled or shuffled.
    Components(Vec<u32>),
    /// An index into [`Listing::resources`].
    Resource(u32),
    Combine(Combine),
    Text(Arc<str>),
}

/// A run of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slots {
    pub space: Space,
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// `$3`
    Stack,
    /// `v3`: values that have no name.
    Unnamed,
    Variable,
    /// `i3`
    Immutable,
    /// The numbers in this one of [`Listing::resources`], counted as if it were a variable. Its shape gives the bytes.
    Buffer(u32),
}

impl Slots {
    pub fn stack(start: u32, len: u32) -> Self {
        Self { space: Space::Stack, start, len }
    }

    pub fn end(self) -> u32 {
        self.start + self.len
    }

    pub fn part(self, offset: u32, len: u32) -> Self {
        Self { space: self.space, start: self.start + offset, len }
    }
}

/// The operand from which an indirect access counts.
fn indirect_base(row: &Row) -> Option<usize> {
    match row.op {
        Op::Move(MoveOp::FromIndirect) => Some(1),
        Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect) => Some(0),
        _ => None,
    }
}

impl Instruction {
    pub fn op(&self) -> Op {
        self.row.op
    }

    pub fn option(&self, key: Key) -> Option<&Arg> {
        self.options.iter().find(|(known, _)| *known == key).map(|(_, arg)| arg)
    }

    /// The label that this defines or branches to.
    pub fn label(&self) -> Option<u32> {
        self.args.iter().find_map(|arg| if let Arg::Label(label) = arg { Some(*label) } else { None })
    }

    /// The index of the resource that a memory op works on.
    pub fn buffer(&self) -> Option<usize> {
        self.args.iter().find_map(|arg| match arg {
            Arg::Slots(Slots { space: Space::Buffer(index), .. }) => Some(*index as usize),
            _ => None,
        })
    }

    /// The slots whose values a trace shows after this op: what it wrote, printed, or stored somewhere else.
    pub fn shown(&self) -> Option<Slots> {
        let is_store =
            matches!(self.op(), Op::Move(MoveOp::ToIndirect | MoveOp::SwizzleToIndirect) | Op::Memory(MemoryOp::Store));
        match (self.args.get(1), self.option(Key::Values)) {
            (_, Some(Arg::Slots(values))) => Some(*values),
            (Some(Arg::Slots(value)), _) if is_store => Some(*value),
            _ => self.written().next(),
        }
    }

    /// The slots that this writes. For an indirect store they are where an offset of zero leads.
    pub fn written(&self) -> impl Iterator<Item = Slots> {
        self.row.operands.iter().zip(&self.args).filter_map(|pair| match pair {
            (Operand::Out(_), Arg::Slots(slots)) => Some(*slots),
            _ => None,
        })
    }
}

impl Listing {
    /// The number of ops, without labels, as the first line of the text gives it.
    pub fn instruction_count(&self) -> usize {
        self.instructions.iter().filter(|instruction| instruction.op() != Op::Label).count()
    }

    /// The name of the entry point.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// `fragment`, `vertex` or `compute`.
    pub fn stage_name(&self) -> &'static str {
        self.stage.name()
    }

    /// Whether it is of a fragment shader with an output at a location, which [`crate::Shader::draw`] needs.
    pub fn makes_picture(&self) -> bool {
        self.stage == Stage::Fragment && self.results().any(|(key, ..)| matches!(key, PortKey::Location { .. }))
    }

    /// Whether it calls `debugPrintfEXT`, whose messages only [`crate::Shader::run`] returns.
    pub fn prints(&self) -> bool {
        self.uses(|instruction| instruction.op() == Op::Printf)
    }

    /// The index of each label's instruction.
    pub(crate) fn labels(&self) -> FxHashMap<u32, usize> {
        let defined = self.instructions.iter().enumerate().filter(|(_, instruction)| instruction.op() == Op::Label);
        defined.filter_map(|(at, instruction)| Some((instruction.label()?, at))).collect()
    }

    pub(crate) fn variable_at(&self, slot: u32) -> Option<&Variable> {
        let after = self.variables.partition_point(|variable| variable.start <= slot);
        self.variables[..after].last().filter(|variable| slot - variable.start < variable.shape.slots())
    }

    /// The end of the slots that an indirect access from `base` may touch.
    pub(crate) fn reach(&self, base: Slots) -> u32 {
        let end = match base.space {
            Space::Variable => self.variable_at(base.start).map(|variable| variable.reach),
            Space::Immutable => {
                let run = self.immutables.range(base.start..).zip(base.start..);
                run.take_while(|((slot, _), expected)| *slot == expected).last().map(|(_, slot)| slot + 1)
            }
            Space::Buffer(index) => self.resources[index as usize].shape().map(DataShape::slots),
            Space::Stack | Space::Unnamed => None,
        };
        end.unwrap_or(0).max(base.end())
    }

    /// The type of the first of these variable slots. Other slots have none, and count as floats.
    pub(crate) fn scalar_of(&self, slots: Slots) -> Scalar {
        let variable = self.variable_at(slots.start).filter(|_| slots.space == Space::Variable);
        variable.and_then(|it| it.shape.cell(slots.start - it.start)).map_or(Scalar::Float(32), |cell| cell.scalar)
    }

    /// What a run gives: the output ports, or without slots, Skia's `src`.
    pub(crate) fn results(&self) -> impl Iterator<Item = (PortKey, Scalar, Option<Slots>)> {
        let src = (PortKey::Location { location: 0, index: 0, component: 0 }, Scalar::Float(32), None);
        let ports = self.outputs.iter().map(|port| (port.key, self.scalar_of(port.slots), Some(port.slots)));
        ports.chain((self.dialect == Dialect::Skia).then_some(src))
    }

    /// The component of the port, if it is of the lowest output location, which a picture shows.
    pub(crate) fn colour_component(&self, key: PortKey) -> Option<u32> {
        match (key, self.results().map(|(key, ..)| key).min()?) {
            (PortKey::Location { location, index: 0, component }, PortKey::Location { location: lowest, .. }) => {
                (location == lowest).then_some(component)
            }
            _ => None,
        }
    }

    /// Adds the place of an instruction to an error: its line of source if that is known, or else of the input.
    pub(crate) fn locate(&self, mut error: crate::error::Error, at: usize) -> crate::error::Error {
        let place = self.instructions[at].place.as_deref().cloned().unwrap_or_default();
        error = match (&place.source, &self.path) {
            (Some(source), _) => source.locate(error).with_lines(place.excerpt()),
            (None, path) => path.iter().fold(
                place.input_line.into_iter().fold(error, crate::error::Error::at_line),
                crate::error::Error::in_file,
            ),
        };
        let function = place.function.as_ref().map(|name| format!("function `{name}`, ")).unwrap_or_default();
        error.within(format!("{function}op #{} of the listing", at + 1))
    }

    pub(crate) fn has_input(&self, built_in: BuiltIn) -> bool {
        self.inputs.iter().any(|port| port.key == PortKey::BuiltIn(built_in))
    }

    pub(crate) fn has_output(&self, built_in: BuiltIn) -> bool {
        self.outputs.iter().any(|port| port.key == PortKey::BuiltIn(built_in))
    }

    /// Whether anything but its outputs can tell that it ran.
    pub(crate) fn has_effects(&self) -> bool {
        self.uses(|it| match it.op() {
            Op::Memory(op) => matches!(op, MemoryOp::Store | MemoryOp::Atomic),
            op => matches!(op, Op::Image(ImageOp::Write | ImageOp::Atomic) | Op::Printf),
        })
    }

    /// Whether a branch goes back.
    pub(crate) fn loops(&self) -> bool {
        let labels = self.labels();
        let goes_back = |(at, it): (usize, &Instruction)| it.label().is_some_and(|label| labels[&label] < at);
        self.instructions.iter().enumerate().any(goes_back)
    }

    pub(crate) fn uses(&self, wanted: impl Fn(&Instruction) -> bool) -> bool {
        self.instructions.iter().any(wanted)
    }
}
