//! What a run tells a person who is debugging: printed messages, faults and traces.

use std::fmt;

use serde::Serialize;

use super::Extent;
use crate::error::{Result, bail, printable};
use crate::execute::abi::{Fault, StepValues};
use crate::execute::stages::Event;
use crate::listing::{
    Arg, Instruction, Listing, Math, MoveOp, Number, Op, Printer, Scalar, Slots, Space, Type, printf, without_subscript,
};

/// One run of a shader's entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Invocation {
    /// A column and row, from 0 at the top left.
    Pixel([u32; 2]),
    /// A vertex, by its index.
    Vertex(u32),
    /// A compute invocation, by its `GlobalInvocationId`.
    Global([u32; 3]),
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Invocation::Pixel([x, y]) => write!(f, "pixel ({x}, {y})"),
            Invocation::Vertex(index) => write!(f, "vertex {index}"),
            Invocation::Global([x, y, z]) => write!(f, "invocation ({x}, {y}, {z})"),
        }
    }
}

fn unflatten(number: u64, [across, down, _]: [u32; 3]) -> [u32; 3] {
    let (across, down) = (u64::from(across), u64::from(down));
    [number % across, number / across % down, number / across / down].map(|it| it as u32)
}

fn flatten(position: [u32; 3], sides: [u32; 3]) -> u64 {
    (0..3).rev().fold(0, |number, axis| number * u64::from(sides[axis]) + u64::from(position[axis]))
}

impl Extent {
    pub(super) fn invocation(self, number: u64) -> Invocation {
        match self {
            Extent::Pixels([width, _], _) => {
                Invocation::Pixel([number % u64::from(width), number / u64::from(width)].map(|it| it as u32))
            }
            Extent::Vertices(_) => Invocation::Vertex(number as u32),
            Extent::Workgroups(grid, size) => {
                let each = u64::from(size.iter().product::<u32>());
                let (group, local) = (unflatten(number / each, grid), unflatten(number % each, size));
                Invocation::Global([0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])))
            }
        }
    }

    pub(super) fn number_of(self, invocation: Invocation) -> Result<u64> {
        match (self, invocation) {
            (Extent::Pixels([width, height], _), Invocation::Pixel([x, y])) if x < width && y < height => {
                Ok(flatten([x, y, 0], [width, height, 1]))
            }
            (Extent::Vertices(count), Invocation::Vertex(index)) if index < count => Ok(index.into()),
            (Extent::Workgroups(grid, size), Invocation::Global(id))
                if (0..3).all(|axis| id[axis] / size[axis] < grid[axis]) =>
            {
                let (group, local) =
                    ([0, 1, 2].map(|axis| id[axis] / size[axis]), [0, 1, 2].map(|axis| id[axis] % size[axis]));
                Ok(flatten(group, grid) * u64::from(size.iter().product::<u32>()) + flatten(local, size))
            }
            (Extent::Pixels([width, height], _), _) => {
                bail!("there is no {invocation}: the job has {width}x{height} pixels")
            }
            (Extent::Vertices(count), _) => bail!("there is no {invocation}: the job has {count} vertices"),
            (Extent::Workgroups(grid, size), _) => {
                bail!("there is no {invocation}: the job has {grid:?} workgroups of {size:?}")
            }
        }
    }
}

/// One call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Who printed it.
    pub invocation: Invocation,
    /// The text, as the shader made it. `Display` escapes its control characters.
    pub text: String,
}

impl Message {
    pub(super) fn new(listing: &Listing, extent: Extent, event: Event) -> Self {
        let format = if let Some(Arg::Text(format)) = listing.instructions[event.instruction].args.first() {
            format
        } else {
            ""
        };
        let text = printf::render(&printf::parse(format).unwrap_or_default(), event.values.into_iter());
        Self { invocation: extent.invocation(event.invocation), text }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.invocation, printable(self.text.trim_end_matches('\n')))
    }
}

/// An op of the listing, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// Its number, as in `at #12`.
    pub number: usize,
    /// Its line of the listing.
    pub op: String,
    /// The function that it was inlined from.
    pub function: Option<String>,
    /// `file:line: text`, if the module has source lines.
    pub source: Option<String>,
}

impl Site {
    fn new(listing: &Listing, printer: &Printer, at: usize) -> Self {
        let place = listing.instructions[at].place.as_deref();
        let function = place.and_then(|place| place.function.as_deref()).map(|name| printable(name).into_owned());
        let source = place.filter(|place| place.source.is_some()).and_then(|place| place.comment());
        Self { number: at + 1, op: printer.line(at), function, source }
    }
}

/// The first fault of one kind: in the lowest invocation that has it, the earliest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What happened.
    pub fault: Fault,
    /// To whom.
    pub invocation: Invocation,
    /// Where.
    #[serde(flatten)]
    pub site: Site,
}

impl Finding {
    pub(super) fn new(listing: &Listing, extent: Extent, fault: Fault, event: &Event) -> Self {
        Self {
            fault,
            invocation: extent.invocation(event.invocation),
            site: Site::new(listing, &Printer::new(listing), event.instruction),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.fault {
            Fault::Nan => "a NaN is made",
            Fault::Infinity => "an infinity is made",
            Fault::IndexOutOfRange => "an index is out of range",
            Fault::DivisionByZero => "an integer is divided by zero",
        };
        let Site { number, op, function, source } = &self.site;
        write!(f, "{what} at {}", self.invocation)?;
        source.iter().try_for_each(|source| write!(f, "\n  --> {source}"))?;
        write!(f, "\n  op #{number}")?;
        function.iter().try_for_each(|function| write!(f, " in `{function}`"))?;
        write!(f, ": {}", op.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// The ops that one invocation ran. `Display` gives a line for each.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// Each op that the lane was on for, before or after.
    pub steps: Vec<Step>,
    /// False if it was cut off after 100,000 steps.
    pub complete: bool,
}

/// One op of a [`Trace`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The op.
    #[serde(flatten)]
    pub site: Site,
    /// The lane's condition, loop and return masks after it.
    pub masks: [bool; 3],
    /// The name of the slots that it wrote; empty if there are none.
    pub target: String,
    /// The first 64 of those slots.
    pub values: Vec<Number>,
}

impl Step {
    /// Whether it wrote this variable, or a member or element of it.
    fn writes(&self, name: &str) -> bool {
        let is_part = |rest: &str| {
            rest.trim_start_matches(|c| without_subscript(&String::from(c)).is_empty())
                .chars()
                .next()
                .is_none_or(|c| ".[(".contains(c))
        };
        self.target.split(", ").any(|target| target.strip_prefix(name).is_some_and(is_part))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_place = None;
        for Step { site, masks, values, .. } in &self.steps {
            let place = site.source.clone().or_else(|| site.function.as_ref().map(|name| format!("in {name}")));
            if let Some(text) = place.as_ref().filter(|_| place != last_place) {
                writeln!(f, "; {text}")?;
                last_place = place;
            }
            let masks: String =
                masks.iter().zip(['C', 'L', 'R']).map(|(&on, letter)| if on { letter } else { '-' }).collect();
            let values: Vec<String> = values.iter().map(Number::to_string).collect();
            let line = format!(
                "#{:<4} {masks}  {:<72} {}{}",
                site.number,
                site.op,
                if values.is_empty() { "" } else { "-> " },
                values.join(", ")
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        if self.complete { Ok(()) } else { writeln!(f, "; the trace is cut off here, at its limit") }
    }
}

impl Trace {
    /// Keeps the steps that write one of these variables of the listing, or a part of one.
    pub fn only(mut self, listing: &Listing, names: &[impl AsRef<str>]) -> Result<Self> {
        let variables = listing.variables.iter().map(|variable| variable.name.as_str());
        let known: Vec<&str> = variables
            .chain(listing.resources.iter().flat_map(|it| it.root_names()))
            .flat_map(|it| [without_subscript(it), it])
            .collect();
        let is_known = |name: &str| {
            known.iter().any(|known| {
                name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            })
        };
        if let Some(name) = names.iter().map(AsRef::as_ref).find(|name| !is_known(name)) {
            let message = format!("the listing has no variable `{name}`; one that is constant or never read has none");
            return Err(
                crate::error::Error::invalid(message).suggesting(name, known.iter().collect::<indexmap::IndexSet<_>>())
            );
        }
        self.steps.retain(|step| names.iter().any(|name| step.writes(name.as_ref())));
        Ok(self)
    }

    pub(super) fn new(listing: &Listing, events: Vec<Event>, complete: bool) -> Self {
        let (printer, mut types) = (Printer::new(listing), Types::default());
        let step = |Event { instruction: at, values, .. }| {
            let instruction = &listing.instructions[at];
            let target =
                instruction.args.iter().find_map(|arg| if let Arg::Slots(slots) = arg { Some(*slots) } else { None });
            let target = target
                .filter(|_| instruction.shown().is_some() && instruction.op() != Op::Printf)
                .map(|first| instruction.written().next().unwrap_or(first));
            let StepValues { masks, slots } = StepValues::new(&values);
            Step {
                site: Site::new(listing, &printer, at),
                masks,
                target: target.map(|slots| listing.slots_text(slots)).unwrap_or_default(),
                values: types.read(listing, instruction, slots),
            }
        };
        Self { steps: events.into_iter().map(step).collect(), complete }
    }
}

/// Slots without a name have no type, so each takes that of the op or the slot that it was last written from.
#[derive(Default)]
struct Types(rustc_hash::FxHashMap<(Space, u32), Scalar>);

impl Types {
    fn of(&self, listing: &Listing, slots: Slots) -> Option<Scalar> {
        match slots.space {
            Space::Variable if listing.dialect == crate::listing::Dialect::Declared => Some(listing.scalar_of(slots)),
            Space::Buffer(index) => Some(listing.resources[index as usize].shape()?.cell(slots.start)?.scalar),
            _ => self.0.get(&(slots.space, slots.start)).copied(),
        }
    }

    fn made_by(&self, listing: &Listing, instruction: &Instruction, offset: u32) -> Option<Scalar> {
        use Math::*;
        let operand = |at: usize| match instruction.args.get(at)? {
            Arg::Slots(slots) => self.of(listing, slots.part(offset.min(slots.len - 1), 1)),
            _ => None,
        };
        Some(match (instruction.op(), instruction.ty) {
            (Op::Mask(_) | Op::Math(Less | LessEqual | Equal | NotEqual), _) => Scalar::Bool,
            (Op::Math(ToFloat | UnpackHalf), _) => Scalar::Float(32),
            (Op::Math(ToDouble), _) => Scalar::Float(64),
            (Op::Math(ToLong), _) => Scalar::Int(64),
            (Op::Math(ToInt | Exponent), _) => Scalar::Int(32),
            (Op::Math(ToUint | PackHalf), _) => Scalar::Uint(32),
            (Op::Math(Mix), Type::Int) => return operand(2).or(operand(3)),
            (Op::Math(And | Or | Xor), _) => return operand(2).filter(|it| *it != Scalar::Bool).or(operand(1)),
            (Op::Move(MoveOp::Swizzle), _) => return operand(1),
            _ if instruction.row.types.is_empty() => return operand(1),
            (_, Type::Float) => Scalar::Float(32),
            (_, Type::Double) => Scalar::Float(64),
            (_, ty) => (if ty.is_signed() { Scalar::Int } else { Scalar::Uint })(32 * ty.slots() as u8),
        })
    }

    fn read(&mut self, listing: &Listing, instruction: &Instruction, words: &[u32]) -> Vec<Number> {
        let Some(shown) = instruction.shown() else { return Vec::new() };
        let (mut numbers, mut at) = (Vec::new(), 0);
        while let Some(&word) = words.get(at) {
            let slot = shown.part(at as u32, 1);
            let is_declared = slot.space == Space::Variable && listing.dialect == crate::listing::Dialect::Declared;
            let known = if is_declared || instruction.written().next() != Some(shown) {
                self.of(listing, slot)
            } else {
                self.made_by(listing, instruction, at as u32)
            };
            // Bits that would be a tiny float or a NaN are more likely a small integer.
            let guess = if (word as i32).unsigned_abs() < 1 << 20 { Scalar::Int(32) } else { Scalar::Float(32) };
            let scalar = known
                .filter(|it| {
                    at + it.slots() as usize <= words.len() && (*it != Scalar::Bool || word == 0 || word == u32::MAX)
                })
                .unwrap_or(guess);
            for part in 0..scalar.slots() {
                match known {
                    Some(_) => self.0.insert((slot.space, slot.start + part), scalar),
                    None => self.0.remove(&(slot.space, slot.start + part)),
                };
            }
            numbers.push(scalar.read_slots(&words[at..][..scalar.slots() as usize]));
            at += scalar.slots() as usize;
        }
        numbers
    }
}
