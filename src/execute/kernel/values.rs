//! Kernel values with operators, so that code which builds primitives reads like the formula.

use std::ops;

use super::builder::{Builder, Word};
use super::code::{MemoryId, Op};
use super::place::{Place, Spread};
use super::prim::{COMPUTED_NAN, Prim};

/// A word read as a float. Operators round after each step; only [`Float::mul_add`] and its kin fuse.
#[derive(Clone, Copy)]
pub(crate) struct Float<'b>(Word<'b>);

impl Builder {
    pub fn float(&self, number: f32) -> Float<'_> {
        self.word(number.to_bits()).float()
    }
}

/// A `T` or a constant for one.
pub(crate) trait Operand<'b, T>: Copy {
    fn on(self, builder: &'b Builder) -> T;
}

impl<'b> Operand<'b, Word<'b>> for Word<'b> {
    fn on(self, _: &'b Builder) -> Self {
        self
    }
}

impl<'b> Operand<'b, Word<'b>> for u32 {
    fn on(self, builder: &'b Builder) -> Word<'b> {
        builder.word(self)
    }
}

impl<'b> Operand<'b, Float<'b>> for Float<'b> {
    fn on(self, _: &'b Builder) -> Self {
        self
    }
}

impl<'b> Operand<'b, Float<'b>> for f32 {
    fn on(self, builder: &'b Builder) -> Float<'b> {
        builder.float(self)
    }
}

macro_rules! binary_methods {
    ($from:ident -> $to:ident: $($name:ident $prim:ident),*) => {
        impl<'b> $from<'b> {$(
            pub fn $name(self, other: impl Operand<'b, Self>) -> $to<'b> {
                let (a, builder) = (self.bits().value, self.bits().builder);
                builder.emit(Op::Prim(Prim::$prim), &[a, other.on(builder).bits().value]).into()
            }
        )*}
    };
}

macro_rules! operators {
    ($type:ident: $($operator:ident $name:ident $prim:ident),*) => {$(
        impl<'b, T: Operand<'b, Self>> ops::$operator<T> for $type<'b> {
            type Output = Self;

            fn $name(self, other: T) -> Self {
                let (a, builder) = (self.bits().value, self.bits().builder);
                builder.emit(Op::Prim(Prim::$prim), &[a, other.on(builder).bits().value]).into()
            }
        }
    )*};
}

operators!(Word: Add add IAdd, Sub sub ISub, Mul mul IMul, Shl shl Shl, Shr shr Shr);
operators!(Word: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Float: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);
binary_methods!(Word -> Word: and_not AndNot, sar Sar, umul_high UMulHigh, eq IEq, slt SLt);
binary_methods!(Word -> Word: smin SMin, smax SMax, umin UMin, umax UMax);
binary_methods!(Float -> Float: min FMin, max FMax);
binary_methods!(Float -> Word: eq FEq, ne FNe, lt FLt, le FLe);

impl<'b> From<Word<'b>> for Float<'b> {
    fn from(bits: Word<'b>) -> Self {
        Self(bits)
    }
}

impl ops::Not for Word<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ u32::MAX
    }
}

impl ops::Neg for Word<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.builder.word(0) - self
    }
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ 0x8000_0000)
    }
}

impl<'b> Word<'b> {
    fn bits(self) -> Self {
        self
    }

    pub fn unary(self, prim: Prim) -> Self {
        self.builder.emit(Op::Prim(prim), &[self.value])
    }

    /// The same bits, read as a float.
    pub fn float(self) -> Float<'b> {
        Float(self)
    }

    pub fn ne(self, other: impl Operand<'b, Self>) -> Self {
        !self.eq(other)
    }

    pub fn ult(self, other: impl Operand<'b, Self>) -> Self {
        let other = other.on(self.builder);
        if (self.at_most() | other.at_most()) >> 31 == 0 {
            return self.slt(other);
        }
        (self ^ 0x8000_0000).slt(other ^ 0x8000_0000)
    }

    /// `yes` in the lanes where this mask is set, and `no` in the others.
    pub fn select(self, yes: impl Operand<'b, Self>, no: impl Operand<'b, Self>) -> Self {
        let operands = [self.value, yes.on(self.builder).value, no.on(self.builder).value];
        self.builder.emit(Op::Prim(Prim::Select), &operands)
    }

    /// [`Self::select`] for floats.
    pub fn pick(self, yes: impl Operand<'b, Float<'b>>, no: impl Operand<'b, Float<'b>>) -> Float<'b> {
        Float(self.select(yes.on(self.builder).0, no.on(self.builder).0))
    }

    pub fn int_to_float(self) -> Float<'b> {
        Float(self.unary(Prim::IntToFloat))
    }

    /// Each lane takes the value of the lane `from[lane]` of its quad.
    pub fn quad(self, from: [u8; 4]) -> Self {
        self.builder.emit(Op::quad(from), &[self.value])
    }

    pub fn shuffle(self, lane: Self) -> Self {
        self.builder.emit(Op::Shuffle, &[self.value, lane.value])
    }

    pub fn ballot(self) -> Self {
        self.builder.emit(Op::Ballot, &[self.value])
    }

    /// The word of `memory` at this index.
    pub fn load_from(self, memory: MemoryId) -> Self {
        self.builder.emit(Op::Load(memory), &[self.value])
    }

    /// Like [`Self::load_from`], but zero past the end.
    pub fn read_from(self, memory: MemoryId) -> Self {
        self.builder.emit(Op::Read(memory, Place::ANY), &[self.value])
    }

    /// Each quad's lanes get four neighbouring words, from `offset` past the index that this one of them has.
    pub fn read_by_quads(self, memory: MemoryId, lane: u8, offset: u32) -> Self {
        let place = Place { spread: Spread::Quad { lane, words: 4 }, offset };
        self.builder.emit(Op::Read(memory, place), &[self.value])
    }

    /// Stores at this index, in the lanes of `mask`.
    pub fn store_to(self, memory: MemoryId, value: Self, mask: Self) {
        self.builder.emit(Op::Store(memory, Place::ANY), &[self.value, value.value, mask.value]);
    }
}

impl<'b> Float<'b> {
    pub fn bits(self) -> Word<'b> {
        self.0
    }

    pub fn builder(self) -> &'b Builder {
        self.0.builder
    }

    fn fused(self, prim: Prim, factor: impl Operand<'b, Self>, term: impl Operand<'b, Self>) -> Self {
        let builder = self.builder();
        Self(builder.emit(Op::Prim(prim), &[self.0.value, factor.on(builder).0.value, term.on(builder).0.value]))
    }

    /// `self * factor + term`
    pub fn mul_add(self, factor: impl Operand<'b, Self>, term: impl Operand<'b, Self>) -> Self {
        self.fused(Prim::Fma, factor, term)
    }

    /// `self * factor - term`
    pub fn mul_sub(self, factor: impl Operand<'b, Self>, term: impl Operand<'b, Self>) -> Self {
        self.fused(Prim::Fms, factor, term)
    }

    /// `term - self * factor`
    pub fn neg_mul_add(self, factor: impl Operand<'b, Self>, term: impl Operand<'b, Self>) -> Self {
        self.fused(Prim::Fnma, factor, term)
    }

    pub fn gt(self, other: impl Operand<'b, Self>) -> Word<'b> {
        other.on(self.builder()).lt(self)
    }

    pub fn ge(self, other: impl Operand<'b, Self>) -> Word<'b> {
        other.on(self.builder()).le(self)
    }

    /// A NaN becomes `low`.
    pub fn clamp(self, low: impl Operand<'b, Self>, high: impl Operand<'b, Self>) -> Self {
        self.max(low).min(high)
    }

    /// With [`COMPUTED_NAN`] for whichever NaN the machine made.
    pub fn canonical(self) -> Self {
        let nan = self.builder().word(COMPUTED_NAN);
        Self(self.builder().emit(Op::Prim(Prim::ReplaceNan), &[self.0.value, nan.value]))
    }

    /// Undoes [`Self::canonical`], for an op to which all NaNs are alike.
    pub fn with_any_nan(self) -> Self {
        let inst = self.builder().inst(self.0.value);
        let [computed, ..] = inst.args;
        if inst.op == Op::Prim(Prim::ReplaceNan) { Self(self.0.simplified_to(computed)) } else { self }
    }

    pub fn abs(self) -> Self {
        Self(self.0 & 0x7FFF_FFFF)
    }

    pub fn sqrt(self) -> Self {
        Self(self.0.unary(Prim::Sqrt))
    }

    pub fn floor(self) -> Self {
        Self(self.0.unary(Prim::Floor))
    }

    pub fn ceil(self) -> Self {
        Self(self.0.unary(Prim::Ceil))
    }

    pub fn trunc(self) -> Self {
        Self(self.0.unary(Prim::Trunc))
    }

    pub fn round_even(self) -> Self {
        Self(self.0.unary(Prim::RoundEven))
    }

    pub fn to_int(self) -> Word<'b> {
        self.0.unary(Prim::FloatToInt)
    }
}
