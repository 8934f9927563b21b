//! What an op is: its meaning ([`Op`]) and one way to write it ([`Row`]).

use super::{Arg, Scalar, Space};

/// A byte offset that lies outside every buffer.
pub(crate) const OUTSIDE: u32 = crate::limits::RESOURCE_BYTES as u32;

/// What an instruction does. The table's last column says it in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Math(Math),
    Mask(MaskOp),
    Branch(Condition),
    Image(ImageOp),
    Lanes(LaneOp),
    Memory(MemoryOp),
    Move(MoveOp),
    Label,
    Printf,
    /// Tells a debugging run what the source does: see [`super::probe`].
    Probe,
    /// `stack_rewind` and the trace ops.
    Nothing,
    /// A call of another Skia effect.
    Invoke,
}

/// Functions of their operands alone. The result is the first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Math {
    Add, Sub, Mul, Div, Mod, Rem, Min, Max, NMin, NMax,
    And, Or, Xor, Not, Shl, Shr, MulHigh, BitCount, BitReverse, FindLsb, FindMsb,
    Less, LessEqual, Equal, NotEqual, Mix, Smoothstep, Fma,
    Abs, Floor, Ceil, Trunc, Round, Sqrt, InverseSqrt, Ldexp, Mantissa, Exponent,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Exp2, Log, Log2, Pow,
    ToFloat, ToInt, ToUint, ToLong, ToDouble, RoundToHalf, RoundToBFloat, PackHalf, UnpackHalf,
    Flush, FlushHalf,
    Dot, Refract, Inverse, MatrixMultiply, ClampIndex, CheckIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum MoveOp {
    Copy, CopyMasked, Zero, Swizzle, SwizzleMasked, FromIndirect, ToIndirect, SwizzleToIndirect,
    StoreSrc, StoreDst, StoreDeviceCoords, LoadSrc, LoadDst, ExchangeSrc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum MaskOp {
    Init, Store(Mask), Load(Mask), MaskOff(Mask),
    MergeCondition, MergeInverseCondition, MergeLoop, ReenableLoop, Continue, Case, Discard, Demote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mask {
    Condition,
    Loop,
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Condition {
    Always,
    AnyLaneOn,
    NoLaneOn,
    AllLanesOn,
    NoLaneEquals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum ImageOp { Sample, Gather, QueryLod, Fetch, Write, Atomic, Size, Levels, Samples }

/// Ops whose result depends on other lanes, or on which lane it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum LaneOp {
    DxFine, DyFine, DxCoarse, DyCoarse, QuadFill, Interpolate,
    IsHelper, Index, Size, First, Any, Ballot, Partition, Shuffle, Reduce, InclusiveScan, ExclusiveScan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum MemoryOp { Load, Store, Length, Atomic, AddressOf, Barrier, MemoryBarrier, BeginInterlock, EndInterlock }

/// The type in an op's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Type { Float, Int, Uint, Double, Long, Ulong }

/// How an atomic or a subgroup op combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Combine { Add, Mul, Min, Max, And, Or, Xor, Exchange }

/// The name of an operand that an op may go without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Key {
    Element, Address, Bytes, Expected, Values, Partition,
    Sampler, SamplerElement, Bias, Lod, Dx, Dy, MinLod, Offset, Offsets, Reference, Component, Sample,
}

/// One way to write an op.
#[derive(Debug)]
pub(crate) struct Row {
    pub op: Op,
    /// `{}` stands for the width and the type (`float`, `2_floats`, `n_floats`), `{slot}` for the width and that noun,
    /// and `#` for the width as a digit. Of `a|b`, `a` is the name for a width of 1.
    pub name: &'static str,
    /// `{2}` is the third operand, `{m2}` the same as a matrix (`mat4x4($0..15)`), and `{*}` the options. An operand
    /// that the text leaves out is the same as the first.
    pub text: &'static str,
    pub operands: &'static [Operand],
    pub options: &'static [Key],
    /// Empty if the name has no type.
    pub types: &'static [Type],
    pub widths: Widths,
    pub origin: Origin,
    pub rounding: Rounding,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes it into the manual"))]
    pub doc: &'static str,
}

/// How an op rounds, in its result and inside its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    /// To nearest, and a sum may take a product unrounded.
    Fused,
    /// To nearest, every product too.
    Precise,
    /// Every step is truncated.
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// Stack, unnamed or variable slots that are written.
    Out(Size),
    /// Such slots that are only read.
    In(Size),
    /// Slots of a uniform block or the push constants.
    Uniform(Size),
    Immutable(Size),
    /// Any slots but a buffer's.
    Table(Size),
    /// Slots of any buffer.
    Field(Size),
    Immediate,
    /// A count, in decimal.
    Number,
    Label,
    /// `xyzw`, as many as the width.
    Swizzle,
    /// `0 2 1 3`, as many as the width.
    Shuffle,
    Image,
    Combine,
    Text,
}

/// The slots of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    /// As many values of the op's type as its width.
    Each,
    /// As many single slots as the width.
    Narrow,
    /// As many pairs of slots as the width.
    Wide,
    /// One value of the op's type.
    One,
    /// The square of the width, in values of the op's type.
    Square,
    Fixed(u32),
    /// It follows from the other operands, by a rule of the op's own.
    Free,
}

/// The widths that an op comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Widths {
    One,
    UpToFour,
    TwoToFour,
    /// Above four, the name says `n`.
    Any,
    /// The name says `n`, or nothing, at every width.
    Unnamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Skia has it, for floats, ints and uints.
    Skia,
    /// Skia had it once. It is read but never written.
    OldSkia,
    Ours,
}

impl LaneOp {
    /// Whether it looks at the other lanes of a quad, and cannot tell whether they are helpers.
    pub fn is_of_quads(self) -> bool {
        self.is_derivative() || matches!(self, LaneOp::QuadFill | LaneOp::Interpolate)
    }

    pub fn is_derivative(self) -> bool {
        matches!(self, LaneOp::DxFine | LaneOp::DyFine | LaneOp::DxCoarse | LaneOp::DyCoarse)
    }
}

impl Type {
    pub const NAMES: [(Type, &str); 6] = [
        (Type::Float, "float"),
        (Type::Int, "int"),
        (Type::Uint, "uint"),
        (Type::Double, "double"),
        (Type::Long, "long"),
        (Type::Ulong, "ulong"),
    ];

    pub fn slots(self) -> u32 {
        if matches!(self, Type::Double | Type::Long | Type::Ulong) { 2 } else { 1 }
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Type::Float => Scalar::Float(32),
            Type::Int => Scalar::Int(32),
            Type::Uint => Scalar::Uint(32),
            Type::Double => Scalar::Float(64),
            Type::Long => Scalar::Int(64),
            Type::Ulong => Scalar::Uint(64),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::Int | Type::Long)
    }
}

impl Combine {
    pub const NAMES: [(Combine, &str); 8] = [
        (Combine::Add, "add"),
        (Combine::Mul, "mul"),
        (Combine::Min, "min"),
        (Combine::Max, "max"),
        (Combine::And, "and"),
        (Combine::Or, "or"),
        (Combine::Xor, "xor"),
        (Combine::Exchange, "exchange"),
    ];
}

impl Key {
    pub const NAMES: [(Key, &str); 18] = [
        (Key::Element, "element"),
        (Key::Address, "address"),
        (Key::Bytes, "bytes"),
        (Key::Expected, "expected"),
        (Key::Values, "values"),
        (Key::Partition, "partition"),
        (Key::Sampler, "sampler"),
        (Key::SamplerElement, "sampler_element"),
        (Key::Bias, "bias"),
        (Key::Lod, "lod"),
        (Key::Dx, "dx"),
        (Key::Dy, "dy"),
        (Key::MinLod, "min_lod"),
        (Key::Offset, "offset"),
        (Key::Offsets, "offsets"),
        (Key::Reference, "reference"),
        (Key::Component, "component"),
        (Key::Sample, "sample"),
    ];
}

impl Size {
    pub fn slots(self, ty: Type, width: u32) -> Option<u32> {
        match self {
            Size::Each => Some(width * ty.slots()),
            Size::Narrow => Some(width),
            Size::Wide => Some(width * 2),
            Size::One => Some(ty.slots()),
            Size::Square => Some(width * width * ty.slots()),
            Size::Fixed(slots) => Some(slots),
            Size::Free => None,
        }
    }
}

impl Operand {
    /// Whether the argument is of the right kind, whatever its size.
    pub fn accepts(self, arg: &Arg) -> bool {
        use Operand::*;
        match (self, arg) {
            (Out(_) | In(_), Arg::Slots(slots)) => {
                matches!(slots.space, Space::Stack | Space::Unnamed | Space::Variable)
            }
            (Uniform(_) | Field(_), Arg::Slots(slots)) => matches!(slots.space, Space::Buffer(_)),
            (Immutable(_), Arg::Slots(slots)) => slots.space == Space::Immutable,
            (Table(_), Arg::Slots(slots)) => !matches!(slots.space, Space::Buffer(_)),
            (Immediate, Arg::Immediate(_)) | (Number, Arg::Number(_)) | (Label, Arg::Label(_)) => true,
            (Swizzle | Shuffle, Arg::Components(_)) | (Image, Arg::Resource(_)) => true,
            (Combine, Arg::Combine(_)) | (Text, Arg::Text(_)) => true,
            _ => false,
        }
    }

    pub fn size(self) -> Option<Size> {
        use Operand::*;
        match self {
            Out(size) | In(size) | Uniform(size) | Immutable(size) | Table(size) | Field(size) => Some(size),
            Immediate | Number | Label | Swizzle | Shuffle | Image | Combine | Text => None,
        }
    }
}

impl Widths {
    pub fn most(self) -> u32 {
        match self {
            Widths::One => 1,
            Widths::UpToFour | Widths::TwoToFour => 4,
            Widths::Any | Widths::Unnamed => u32::MAX,
        }
    }
}

impl Row {
    pub fn takes_immediate(&self) -> bool {
        self.operands.contains(&Operand::Immediate)
    }

    /// The op's whole name, before it is cut to the width of its column.
    pub fn spell(&self, ty: Type, width: u32) -> String {
        let name = match self.name.split_once('|') {
            Some((single, several)) => [single, several][usize::from(width > 1)],
            None => self.name,
        };
        let Some((before, (noun, after))) = name.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        else {
            return name.replace('#', &width.to_string());
        };
        let noun = if noun.is_empty() { super::name_in(&Type::NAMES, ty) } else { noun };
        match width {
            _ if self.widths == Widths::Unnamed || width > 4 => format!("{before}n_{noun}s{after}"),
            1 => format!("{before}{noun}{after}"),
            _ => format!("{before}{width}_{noun}s{after}"),
        }
    }
}
