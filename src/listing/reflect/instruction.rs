//! A listing's ops, with their operands and source places.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::interface::Resource;
use super::names::{Combine, OptionName};
use super::types::Scalar;
use crate::float_mode;
use crate::listing::{self, Arg, Listing, MemoryOp, Op, Printer};

impl Listing {
    /// Its lines after the declarations, in order. Labels are among them, unlike in [`Listing::instruction_count`].
    ///
    /// ```
    /// use spv2rp::reflect::Operand;
    /// use spv2rp::{Module, Settings};
    ///
    /// let listing = Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?;
    /// let load = listing.instructions().find(|op| op.name() == "copy_4_uniforms").unwrap();
    /// let Some(Operand::Slots(source)) = load.operands().nth(1) else { panic!() };
    /// assert_eq!(source.to_string(), "tint");
    /// assert_eq!(load.place().function, Some("main"));
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        let labels = Arc::new(Labels { indices: self.labels(), printer: Printer::new(self) });
        (0..self.instructions.len()).map(move |index| Instruction { listing: self, labels: labels.clone(), index })
    }
}

/// What needs the place of every label, which one walk looks up only once.
struct Labels<'a> {
    indices: FxHashMap<u32, usize>,
    printer: Printer<'a>,
}

/// An op or a label. `Display` gives its line of the listing.
#[derive(Clone)]
pub struct Instruction<'a> {
    listing: &'a Listing,
    labels: Arc<Labels<'a>>,
    index: usize,
}

impl<'a> Instruction<'a> {
    fn inner(&self) -> &'a listing::Instruction {
        &self.listing.instructions[self.index]
    }

    /// Its position in [`Listing::instructions`]. Text, as in `at #12`, counts from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The op's name, such as `mul_4_floats`. `docs/listing.md` has them all.
    pub fn name(&self) -> String {
        let listing::Instruction { row, ty, width, .. } = self.inner();
        row.spell(*ty, *width)
    }

    /// The family that the op is of.
    pub fn kind(&self) -> OpKind {
        match self.inner().op() {
            Op::Math(_) => OpKind::Math,
            Op::Move(_) => OpKind::Move,
            Op::Mask(_) => OpKind::Mask,
            Op::Branch(_) => OpKind::Branch,
            Op::Label => OpKind::Label,
            Op::Memory(_) => OpKind::Memory,
            Op::Image(_) => OpKind::Image,
            Op::Lanes(_) => OpKind::Lanes,
            Op::Printf => OpKind::Print,
            Op::Invoke => OpKind::Invoke,
            Op::Probe | Op::Nothing => OpKind::Nothing,
        }
    }

    /// The type that the op computes in. None for one that treats all bits alike.
    pub fn scalar(&self) -> Option<Scalar> {
        let listing::Instruction { row, ty, .. } = self.inner();
        (!row.types.is_empty()).then(|| Scalar::of(ty.scalar()))
    }

    /// The number in the op's name, or that its `n` stands for; otherwise 1.
    pub fn width(&self) -> u32 {
        self.inner().width
    }

    /// A result comes first. One that is also a source, as in `$0 += $1`, comes again.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = Operand<'a>> {
        let listing::Instruction { row, args, .. } = self.inner();
        let changes_buffer = matches!(row.op, Op::Memory(MemoryOp::Store | MemoryOp::Atomic));
        row.operands.iter().zip(args).map(move |(role, arg)| {
            let is_written = matches!(role, listing::Operand::Out(_))
                || changes_buffer && matches!(role, listing::Operand::Field(_));
            self.operand(arg, is_written)
        })
    }

    /// The operands that it has of those that it may go without, such as `lod`.
    pub fn options(&self) -> impl ExactSizeIterator<Item = (OptionName, Operand<'a>)> {
        self.inner().options.iter().map(|(key, arg)| (OptionName::of(*key), self.operand(arg, false)))
    }

    fn operand(&self, arg: &'a Arg, is_written: bool) -> Operand<'a> {
        match arg {
            Arg::Slots(slots) => Operand::Slots(Slots { listing: self.listing, slots: *slots, is_written }),
            Arg::Immediate(bits) => Operand::Immediate(*bits),
            Arg::Number(count) => Operand::Count(*count),
            // A listing is verified, so it defines every label that it uses.
            Arg::Label(id) => Operand::Label { id: *id, index: self.labels.indices[id] },
            Arg::Components(offsets) => Operand::Components(offsets),
            Arg::Resource(index) => Operand::Resource(Resource::new(self.listing, *index as usize)),
            Arg::Combine(combine) => Operand::Combine(Combine::of(*combine)),
            Arg::Text(text) => Operand::Text(text),
        }
    }

    /// Where it came from, as far as the module tells.
    pub fn place(&self) -> Place<'a> {
        let Some(place) = self.inner().place.as_deref() else { return Place::default() };
        let source = place.source.as_ref();
        Place {
            function: place.function.as_deref(),
            file: source.map(|source| &*source.file),
            line: source.map(|source| source.line),
            text: source.map(|source| &*source.text).filter(|text| !text.is_empty()),
        }
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&float_mode::standard(|| self.labels.printer.line(self.index)))
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instruction")
            .field("index", &self.index)
            .field("name", &self.name())
            .field("operands", &Vec::from_iter(self.operands()))
            .field("options", &Vec::from_iter(self.options()))
            .field("place", &self.place())
            .finish()
    }
}

/// A family of ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpKind {
    /// A function of its operands alone.
    Math,
    /// Copies, swizzles or fills slots.
    Move,
    /// Reads or changes which lanes are on.
    Mask,
    /// May go to a label.
    Branch,
    /// Where branches go. It does nothing.
    Label,
    /// A load, store or atomic on a buffer, its length, or a barrier.
    Memory,
    /// Samples, fetches, writes or queries an image.
    Image,
    /// Depends on other lanes, as derivatives and subgroup ops do.
    Lanes,
    /// `debugPrintfEXT`.
    Print,
    /// Calls another Skia effect.
    Invoke,
    /// One of Skia's ops that does nothing here.
    Nothing,
}

/// An operand of an [`Instruction`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// Values that each lane has, or that a buffer holds.
    Slots(Slots<'a>),
    /// The bits of a constant. [`Instruction::scalar`] is its type, if it has one.
    Immediate(u32),
    /// A length, stride or other whole number that is part of the op.
    Count(u32),
    /// The label that it defines or goes to.
    #[non_exhaustive]
    Label {
        /// The label's number in the text.
        id: u32,
        /// The [`Instruction::index`] of the label.
        index: usize,
    },
    /// Offsets into the slots that are swizzled or shuffled.
    Components(&'a [u32]),
    /// An image or a sampler.
    Resource(Resource<'a>),
    /// What an atomic or a subgroup op does.
    Combine(Combine),
    /// A format string, or the rest of a line that is not read.
    Text(&'a str),
}

/// A run of 32-bit slots. `Display` gives their names, as in `$2..5` or `lights[1].range`.
#[derive(Clone, Copy)]
pub struct Slots<'a> {
    listing: &'a Listing,
    slots: listing::Slots,
    is_written: bool,
}

impl<'a> Slots<'a> {
    /// What they are slots of.
    pub fn space(self) -> Space<'a> {
        match self.slots.space {
            listing::Space::Stack => Space::Stack,
            listing::Space::Unnamed => Space::Unnamed,
            listing::Space::Variable => Space::Variable,
            listing::Space::Immutable => Space::Immutable,
            listing::Space::Buffer(index) => Space::Buffer(Resource::new(self.listing, index as usize)),
        }
    }

    /// Their numbers in that space. For an access with an offset, these are where an offset of zero leads.
    pub fn range(self) -> Range<u32> {
        self.slots.start..self.slots.end()
    }

    /// Whether the op writes them, in some or all lanes.
    pub fn is_written(self) -> bool {
        self.is_written
    }
}

impl fmt::Display for Slots<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.listing.slots_text(self.slots))
    }
}

impl fmt::Debug for Slots<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slots")
            .field("name", &self.to_string())
            .field("is_written", &self.is_written)
            .finish_non_exhaustive()
    }
}

/// What [`Slots`] are slots of. Each space numbers its own from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space<'a> {
    /// `$3`: temporaries.
    Stack,
    /// `v3`: values that last longer, and have no name.
    Unnamed,
    /// The named variables, one after another.
    Variable,
    /// `i3`: constants.
    Immutable,
    /// The numbers of a buffer in the order that they are declared, without padding.
    Buffer(Resource<'a>),
}

/// Where an [`Instruction`] came from. A module has files and lines only if it was compiled with debug information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place<'a> {
    /// The function that it was inlined from.
    pub function: Option<&'a str>,
    /// The source file, as the module names it.
    pub file: Option<&'a str>,
    /// The line in that file, counted from 1.
    pub line: Option<u32>,
    /// The text of that line, if the module holds its source.
    pub text: Option<&'a str>,
}
