//! Checks each op against its row, and against what the listing declares.

use rustc_hash::FxHashSet;

use super::declarations::within;
use super::layout::{self, Word};
use super::{Checked, Flaw, Site};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::*;

const LONGEST_SHUFFLE: u32 = 16;

/// What is worked out once for all ops.
struct Facts {
    labels: FxHashSet<u32>,
    /// The start and end of each run of immutable slots.
    immutables: Vec<(u32, u32)>,
    /// For each resource, see [`layout::consecutive_from`].
    consecutive_from: Vec<u32>,
}

pub(super) fn check(listing: &Listing) -> Checked {
    Site::Whole.blame(within(listing.instructions.len() as u64, limits::INLINED_INSTRUCTIONS as u32, "ops"))?;
    let consecutive_from = listing.resources.iter().map(|it| it.shape().map_or(0, layout::consecutive_from)).collect();
    let mut facts = Facts { labels: FxHashSet::default(), immutables: Vec::new(), consecutive_from };
    for &slot in listing.immutables.keys() {
        match facts.immutables.last_mut() {
            Some((_, end)) if *end == slot => *end += 1,
            _ => facts.immutables.push((slot, slot + 1)),
        }
    }
    for (index, instruction) in listing.instructions.iter().enumerate().filter(|(_, it)| it.op() == Op::Label) {
        if let Some(label) = instruction.label().filter(|&label| !facts.labels.insert(label)) {
            let error = Error::invalid(format!("label {label} is defined twice"));
            return Err(Flaw { site: Site::Op { index, operand: Some(0) }, error });
        }
    }
    for (index, instruction) in listing.instructions.iter().enumerate() {
        let op = OpCheck { listing, instruction, facts: &facts, index };
        op.form()?;
        op.meaning()?;
    }
    Ok(())
}

pub(super) struct OpCheck<'a> {
    pub listing: &'a Listing,
    pub instruction: &'a Instruction,
    facts: &'a Facts,
    index: usize,
}

impl OpCheck<'_> {
    /// Blames an operand, or with None the op, unless the condition holds.
    pub fn require(&self, holds: bool, operand: impl Into<Option<usize>>, message: &str) -> Checked {
        if holds { Ok(()) } else { self.site(operand).blame(Err(Error::invalid(message))) }
    }

    fn site(&self, operand: impl Into<Option<usize>>) -> Site {
        Site::Op { index: self.index, operand: operand.into() }
    }

    /// Which operand an option is.
    pub fn option(&self, key: Key) -> Option<usize> {
        let position = self.instruction.options.iter().position(|(known, _)| *known == key)?;
        Some(self.instruction.args.len() + position)
    }

    pub fn arg(&self, operand: usize) -> &Arg {
        let Instruction { args, options, .. } = self.instruction;
        args.get(operand).unwrap_or_else(|| &options[operand - args.len()].1)
    }

    /// Empty for an operand of another kind.
    fn slots(&self, operand: usize) -> Slots {
        if let Arg::Slots(slots) = self.arg(operand) { *slots } else { Slots::stack(0, 0) }
    }

    fn number(&self, operand: usize) -> u32 {
        if let Arg::Number(number) = self.arg(operand) { *number } else { 0 }
    }

    /// Passes an operand that isn't there.
    pub fn require_len(&self, operand: impl Into<Option<usize>>, wanted: u32) -> Checked {
        match operand.into().map(|operand| (operand, self.slots(operand).len)) {
            Some((operand, len)) if len != wanted => {
                let slots = if wanted == 1 { "slot" } else { "slots" };
                self.require(false, operand, &format!("the op needs {wanted} {slots} here, but this is {len}"))
            }
            _ => Ok(()),
        }
    }

    pub fn require_fragment(&self) -> Checked {
        self.require(self.listing.stage == Stage::Fragment, None, "only a fragment shader can do this")
    }

    pub fn require_quads(&self) -> Checked {
        let has_quads = self.listing.modes.has_quads(self.listing.stage);
        self.require(has_quads, None, "only a fragment shader, or a compute shader with `derivatives`, can do this")
    }

    /// `key` picks one from an array of resources, and is there only then.
    pub fn require_element(&self, resource: Option<&Resource>, key: Key) -> Checked {
        let (is_array, name) = (resource.is_some_and(|it| it.count != Count::Single), name_in(&Key::NAMES, key));
        match self.option(key) {
            None if is_array => self.require(false, None, &format!("an array of resources needs `{name}`")),
            Some(operand) if !is_array => {
                self.require(false, operand, &format!("`{name}` needs an array of resources"))
            }
            _ => Ok(()),
        }
    }

    /// The old value that an atomic compares with has its size, and it has no way to multiply.
    pub fn atomic(&self) -> Checked {
        self.require(*self.arg(1) != Arg::Combine(Combine::Mul), 1, "there is no atomic `mul`")?;
        let is_of_floats =
            matches!(self.arg(1), Arg::Combine(Combine::Add | Combine::Min | Combine::Max | Combine::Exchange));
        let fits = !self.instruction.ty.is_float() || is_of_floats && self.option(Key::Expected).is_none();
        self.require(fits, 1, "an atomic on floats can only `add`, `min`, `max` and `exchange`, and compares nothing")?;
        self.require_len(self.option(Key::Expected), self.instruction.ty.slots())
    }

    /// All that the row says.
    fn form(&self) -> Checked {
        let &Instruction { row, ty, width, ref args, ref options, .. } = self.instruction;
        let least = if row.widths == Widths::TwoToFour { 2 } else { 1 };
        let has_type = row.types.contains(&ty) || row.types.is_empty() && ty.slots() == 1;
        self.require(
            has_type && (least..=row.widths.most()).contains(&width),
            None,
            "the op has no such type and width",
        )?;
        self.site(None).blame(within(width.into(), limits::LISTING_SLOTS, "slots"))?;
        self.require(args.len() == row.operands.len(), None, "the op has another number of operands")?;
        for (index, (&operand, arg)) in row.operands.iter().zip(args).enumerate() {
            self.site(index).blame(self.operand(operand, arg))?;
            if let Some(len) = operand.size().and_then(|size| size.slots(ty, width)) {
                self.require_len(index, len)?;
            }
            self.require(*arg == args[0] || row.shows(index), index, "the op works in place")?;
        }
        for (index, (key, arg)) in (args.len()..).zip(options) {
            self.require(row.options.contains(key), index, "the op has no such option")?;
            self.require(self.option(*key) == Some(index), index, "this option is given twice")?;
            let operand = if *key == Key::Sampler { Operand::Image } else { Operand::In(Size::Free) };
            self.site(index).blame(self.operand(operand, arg))?;
            use Key::*;
            if matches!(key, Bytes | Element | SamplerElement | Lod | Bias | MinLod | Reference | Component | Sample) {
                self.require_len(index, 1)?;
            }
        }
        Ok(())
    }

    fn operand(&self, operand: Operand, arg: &Arg) -> Result<()> {
        ensure!(operand.accepts(arg), "the op needs {} here", describe(operand));
        match arg {
            Arg::Slots(slots) => self.run(*slots)?,
            Arg::Label(label) => ensure!(self.facts.labels.contains(label), "label {label} is not defined"),
            Arg::Resource(index) => {
                ensure!((*index as usize) < self.listing.resources.len(), "there is no such resource")
            }
            Arg::Components(offsets) => {
                let (width, most) =
                    (self.instruction.width, if operand == Operand::Swizzle { 4 } else { LONGEST_SHUFFLE });
                ensure!(offsets.len() == width as usize, "the op needs {width} components, but has {}", offsets.len());
                ensure!(
                    width <= most && offsets.iter().all(|&offset| offset < most),
                    "the op reaches at most {most} slots"
                );
            }
            Arg::Immediate(_) | Arg::Number(_) | Arg::Combine(_) | Arg::Text(_) => {}
        }
        Ok(())
    }

    fn run(&self, slots: Slots) -> Result<()> {
        ensure!(slots.len > 0, "an operand has at least one slot");
        let end = u64::from(slots.start) + u64::from(slots.len);
        let declared = match slots.space {
            Space::Stack | Space::Unnamed => return within(end, limits::LISTING_SLOTS, "slots"),
            Space::Variable => self.listing.variable_slots(),
            Space::Buffer(index) => {
                self.listing.resources.get(index as usize).and_then(Resource::shape).map_or(0, DataShape::slots)
            }
            Space::Immutable => {
                let runs = &self.facts.immutables;
                let run_end = runs[..runs.partition_point(|run| run.0 <= slots.start)].last().map_or(0, |run| run.1);
                ensure!(end <= run_end.into(), "`i{}` is not in `[immutable slots]`", run_end.max(slots.start));
                run_end
            }
        };
        ensure!(end <= declared.into(), "this reaches past the slots that are declared");
        Ok(())
    }

    /// The rules of single ops. The form has been checked.
    fn meaning(&self) -> Checked {
        match self.instruction.op() {
            Op::Move(op) => self.moves(op),
            Op::Math(Math::MatrixMultiply) => self.matrices(),
            Op::Math(Math::ClampIndex | Math::CheckIndex) => {
                self.require(self.number(2) > 0, 2, "there must be at least one element")?;
                let span = u64::from(self.number(2)) * u64::from(self.number(3));
                self.require(span <= OUTSIDE.into(), 3, "the count times the stride is more than 2^30")
            }
            Op::Memory(MemoryOp::Barrier | MemoryOp::MemoryBarrier) => Ok(()),
            Op::Memory(MemoryOp::BeginInterlock | MemoryOp::EndInterlock) => self.require_fragment(),
            Op::Memory(op) => self.memory(op),
            Op::Image(op) => self.image(op),
            Op::Lanes(op) => self.lanes(op),
            Op::Mask(MaskOp::Demote) => self.require_fragment(),
            Op::Printf => {
                let format = if let Arg::Text(text) = self.arg(0) { text } else { "" };
                let slots = printf::slots(&self.site(0).blame(printf::parse(format))?);
                let values = self.option(Key::Values);
                self.require(values.is_some() || slots == 0, 0, "the fields of the format need `values`")?;
                self.require_len(values, slots)
            }
            Op::Invoke => self.site(None).blame(Err(Error::unsupported("the op calls another Skia effect"))),
            Op::Math(_) | Op::Mask(_) | Op::Branch(_) | Op::Label | Op::Probe | Op::Nothing => Ok(()),
        }
    }

    fn moves(&self, op: MoveOp) -> Checked {
        let Instruction { row, args, .. } = self.instruction;
        if let Some(Arg::Components(offsets)) = args.last() {
            let (last, needed) = (args.len() - 1, offsets.iter().fold(0, |needed, offset| needed.max(offset + 1)));
            let swizzled = self.slots(usize::from(op == MoveOp::Swizzle));
            if row.operands[last] == Operand::Shuffle {
                self.site(last).blame(self.run(Slots { len: needed, ..swizzled }))?;
            } else {
                self.require(needed <= swizzled.len, last, "a component lies past the slots that are swizzled")?;
            }
        }
        if let Some(operand) = indirect_base(row) {
            let base = self.slots(operand);
            let has_end = !matches!(base.space, Space::Stack | Space::Unnamed);
            self.require(has_end, operand, "an indirect access needs a variable, whose size is declared")?;
            if let Space::Buffer(index) = base.space {
                let is_packed = base.start >= self.facts.consecutive_from[index as usize];
                self.require(is_packed, operand, "from here on the block is not consecutive words; use `load_buffer`")?;
            }
        }
        if let Some(operand) = row.operands.iter().position(|operand| matches!(operand, Operand::Uniform(_))) {
            let is_plain =
                |it: &Resource| it.count == Count::Single && it.buffer().is_some_and(|(kind, _)| kind.is_uniform());
            let is_plain = self.buffer(operand).is_some_and(is_plain);
            self.require(
                is_plain,
                operand,
                "this is not a single block of uniforms or push constants; use `load_buffer`",
            )?;
        }
        Ok(())
    }

    fn matrices(&self) -> Checked {
        for (operand, [columns, rows]) in matrix_sizes(self.instruction).into_iter().enumerate().rev() {
            self.require(
                [columns, rows].iter().all(|side| (1..=4).contains(side)),
                operand,
                "a matrix has 1 to 4 columns and rows",
            )?;
            self.require_len(operand, columns * rows * self.instruction.ty.slots())?;
        }
        Ok(())
    }

    fn buffer(&self, operand: usize) -> Option<&Resource> {
        let Space::Buffer(index) = self.slots(operand).space else { return None };
        self.listing.resources.get(index as usize)
    }

    fn word(&self, operand: usize, offset: u32) -> Result<Word> {
        let shape = self.buffer(operand).and_then(Resource::shape);
        let Some(word) = shape.and_then(|shape| layout::word(shape, self.slots(operand).start + offset)) else {
            bail!("this is not in a buffer");
        };
        Ok(word)
    }

    fn memory(&self, op: MemoryOp) -> Checked {
        let Instruction { row, ty, .. } = self.instruction;
        let field = row.operands.iter().position(|operand| matches!(operand, Operand::Field(_))).unwrap_or(0);
        let first = self.site(field).blame(self.word(field, 0))?;
        let last = self.site(field).blame(self.word(field, self.slots(field).len - 1))?;
        self.require_element(self.buffer(field), Key::Element)?;
        let (is_view, address) = (self.buffer(field).is_some_and(Resource::is_view), self.option(Key::Address));
        self.require(is_view || address.is_none(), address, "only a view is reached by an `address`")?;
        self.require(!is_view || address.is_some(), field, "a view has no place of its own, and needs an `address`")?;
        self.require_len(address, 2)?;
        if matches!(op, MemoryOp::Store | MemoryOp::Atomic) {
            self.require(self.buffer(field).is_some_and(Resource::is_writable), field, "this buffer is read-only")?;
            let is_whole = !first.is_high && (last.is_high || last.scalar.slots() == 1);
            self.require(is_whole, field, "a 64-bit number is stored with both of its slots")?;
        }
        match op {
            MemoryOp::Length => {
                self.require(first.is_in_unsized_array, field, "this is not in an array without a length")
            }
            MemoryOp::Atomic => {
                let is_half = (first.scalar, *ty) == (Scalar::Float(16), Type::Float);
                let is_of_kind = if ty.is_float() { first.scalar.is_float() } else { first.scalar.is_integer() };
                let fits = is_half || is_of_kind && first.scalar.bits() == 32 * ty.slots();
                self.require(fits, field, "an atomic needs a number of the kind and size that its name says")?;
                self.atomic()
            }
            _ => Ok(()),
        }
    }

    fn lanes(&self, op: LaneOp) -> Checked {
        use LaneOp::*;
        match op {
            DxFine | DyFine | DxCoarse | DyCoarse | QuadFill => self.require_quads(),
            IsHelper => self.require_fragment(),
            Interpolate => {
                let input =
                    self.listing.input_at(self.number(1), self.number(2)).map(|at| self.listing.inputs[at].slots);
                let fits =
                    |slots: Slots| slots.len == self.slots(0).len && self.listing.scalar_of(slots).is_interpolated();
                self.require(
                    input.is_some_and(fits),
                    1,
                    "there is no input of so many floats at that location and component",
                )?;
                let (offset, sample) = (self.option(Key::Offset), self.option(Key::Sample));
                self.require(
                    offset.is_none() || sample.is_none(),
                    sample,
                    "it takes an `offset` or a `sample`, not both",
                )?;
                self.require_len(offset, 2)?;
                self.require_len(sample, 1)?;
                self.require_fragment()
            }
            Index | Size | First | Any | Partition | Shuffle => Ok(()),
            Ballot => self.require(self.slots(0).len <= 2, 0, "a ballot has one slot or two"),
            Reduce | InclusiveScan | ExclusiveScan => {
                self.require_len(self.option(Key::Partition), 2)?;
                let is_bitwise = matches!(self.arg(1), Arg::Combine(Combine::And | Combine::Or | Combine::Xor));
                self.require(*self.arg(1) != Arg::Combine(Combine::Exchange), 1, "only an atomic can exchange")?;
                self.require(!is_bitwise || !self.instruction.ty.is_float(), 1, "this combines only integers")?;
                self.require(
                    op != Reduce || self.number(3).is_power_of_two() && self.number(3) <= LARGEST_SUBGROUP,
                    3,
                    "a cluster has 1, 2, 4, 8, 16, 32 or 64 lanes",
                )
            }
        }
    }
}

fn describe(operand: Operand) -> &'static str {
    match operand {
        Operand::Out(_) | Operand::In(_) => "slots of the stack or of a variable",
        Operand::Uniform(_) => "a uniform",
        Operand::Immutable(_) => "immutable slots",
        Operand::Table(_) => "a variable or immutable slots",
        Operand::Field(_) => "a part of a buffer",
        Operand::Immediate => "an immediate",
        Operand::Number => "a count",
        Operand::Label => "a label",
        Operand::Swizzle | Operand::Shuffle => "components",
        Operand::Image => "an image or sampler",
        Operand::Combine => "a way to combine values",
        Operand::Text => "a text",
    }
}
