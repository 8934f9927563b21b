//! Every op of the format: its name, its text, its operands and what it does.

use super::op::Operand::{Field, Immediate, Immutable, In, Number, Out, Table, Uniform};
use super::op::Size::{Each, Fixed, Free, Narrow, Square, Wide};
use super::op::Type::{Double, Float, Int, Long, Uint, Ulong};
use super::op::Widths::{Any, One, TwoToFour, Unnamed, UpToFour};
use super::op::{Condition, ImageOp, Key, LaneOp, Mask, MaskOp, Math, MemoryOp, MoveOp};
use super::op::{Op, Operand, Origin, Rounding, Row, Size, Type, Widths};

const FLOAT: &[Type] = &[Float];
const INT: &[Type] = &[Int];
const WORDS: &[Type] = &[Int, Uint];
const REALS: &[Type] = &[Float, Double];
const SIGNED: &[Type] = &[Int, Long];
const INTEGERS: &[Type] = &[Int, Uint, Long, Ulong];
const RINGS: &[Type] = &[Float, Int, Double, Long];
const ALL: &[Type] = &[Float, Int, Uint, Double, Long, Ulong];

const SLOT: Size = Fixed(1);
const UNARY: &[Operand] = &[Out(Each), In(Each)];
const BINARY: &[Operand] = &[Out(Each), In(Each), In(Each)];
const TERNARY: &[Operand] = &[Out(Each), In(Each), In(Each), In(Each)];
const COMPARE: &[Operand] = &[Out(Narrow), In(Each), In(Each)];
const SHIFT: &[Operand] = &[Out(Each), In(Each), In(Narrow)];
const NARROWING: &[Operand] = &[Out(Narrow), In(Each)];
const WIDENING: &[Operand] = &[Out(Wide), In(Each)];
const WITH_IMMEDIATE: &[Operand] = &[Out(Each), In(Each), Immediate];
const DOT: &[Operand] = &[Out(Size::One), In(Each), In(Each)];
const REFRACT: &[Operand] = &[Out(Fixed(4)), In(Fixed(4)), In(Fixed(4)), In(SLOT)];
const MATRICES: &[Operand] = &[Out(Free), In(Free), In(Free)];
const INDEX: &[Operand] = &[Out(SLOT), In(SLOT), Number, Number];
const SCAN: &[Operand] = &[Out(Each), Operand::Combine, In(Each)];
const LOOKUP: &[Operand] = &[Out(Free), Operand::Image, In(Free)];
const QUERY: &[Operand] = &[Out(SLOT), Operand::Image];
const TARGET: &[Operand] = &[Operand::Label];

const PLACE: &[Key] = &[Key::Address, Key::Bytes, Key::Element];
const TEXEL: &[Key] = &[Key::Lod, Key::Sample, Key::Element];

const fn row(op: Op, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    Row {
        op,
        name,
        text,
        operands,
        options: &[],
        types: &[],
        widths: One,
        origin: Origin::Skia,
        rounding: Rounding::Fused,
        doc: "",
    }
}

const fn math(op: Math, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Math(op), name, text, operands).of(FLOAT, One)
}

const fn moves(op: MoveOp, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Move(op), name, text, operands)
}

const fn mask(op: MaskOp, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Mask(op), name, text, operands)
}

const fn image(op: ImageOp, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Image(op), name, text, operands).with(&[Key::Element]).ours()
}

const fn lanes(op: LaneOp, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Lanes(op), name, text, operands).ours()
}

const fn memory(op: MemoryOp, name: &'static str, text: &'static str, operands: &'static [Operand]) -> Row {
    row(Op::Memory(op), name, text, operands).ours()
}

impl Row {
    /// The rows that the translator may write for an op and a type.
    pub fn all(op: Op, ty: Type) -> impl Iterator<Item = &'static Row> {
        // A translation for debugging marks what was never written with this op, which has no newer row.
        let is_current = move |row: &Row| row.origin != Origin::OldSkia || op == Op::Move(MoveOp::Zero);
        ROWS.iter()
            .filter(move |row| row.op == op && is_current(row) && (row.types.is_empty() || row.types.contains(&ty)))
    }

    const fn of(self, types: &'static [Type], widths: Widths) -> Self {
        Self { types, widths, ..self }
    }

    const fn wide(self, widths: Widths) -> Self {
        Self { widths, ..self }
    }

    const fn with(self, options: &'static [Key]) -> Self {
        Self { options, ..self }
    }

    const fn ours(self) -> Self {
        Self { origin: Origin::Ours, ..self }
    }

    const fn precise(self) -> Self {
        Self { rounding: Rounding::Precise, doc: "Never fused.", ..self.ours() }
    }

    const fn toward_zero(self) -> Self {
        Self { rounding: Rounding::TowardZero, doc: "Rounds toward zero.", ..self.ours() }
    }

    const fn old(self) -> Self {
        Self { origin: Origin::OldSkia, ..self }
    }

    const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }
}

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    moves(MoveOp::Copy, "copy_constant|splat_{constant}", "{0} = {1}", &[Out(Each), Immediate]).wide(Any)
        .doc("Fills slots with one value."),
    moves(MoveOp::Copy, "copy_{uniform}", "{0} = {1}", &[Out(Each), Uniform(Each)]).wide(UpToFour),
    moves(MoveOp::Copy, "copy_{immutable}_unmasked", "{0} = {1}", &[Out(Each), Immutable(Each)]).wide(Any),
    moves(MoveOp::Copy, "copy_{slot}_unmasked", "{0} = {1}", UNARY).wide(Any).doc("Copies in every lane, on or off."),
    moves(MoveOp::CopyMasked, "copy_{slot}_masked", "{0} = Mask({1})", UNARY).wide(Any)
        .doc("Copies in the lanes that are on."),
    moves(MoveOp::SwizzleMasked, "swizzle_copy_{slot}_masked", "({0}).{2} = Mask({1})",
        &[Out(Free), In(Each), Operand::Swizzle]).wide(UpToFour),
    moves(MoveOp::Swizzle, "swizzle_#", "{0} = ({1}).{2}", &[Out(Each), In(Free), Operand::Swizzle]).wide(UpToFour)
        .doc("All reads come first."),
    moves(MoveOp::Swizzle, "shuffle", "{0} = ({1})[{2}]", &[Out(Each), In(Free), Operand::Shuffle]).wide(Unnamed)
        .doc("May read past the range that it shows."),
    moves(MoveOp::FromIndirect, "copy_from_indirect_unmasked", "{0} = Indirect({1} + {2})",
        &[Out(Each), Table(Each), In(SLOT)]).wide(Unnamed)
        .doc("The offset counts slots, and is clamped to stay in the variable or the run of immutables."),
    moves(MoveOp::FromIndirect, "copy_from_indirect_uniform_unmasked", "{0} = Indirect({1} + {2})",
        &[Out(Each), Uniform(Each), In(SLOT)]).wide(Unnamed).doc("Only for uniforms whose slots are consecutive words."),
    moves(MoveOp::ToIndirect, "copy_to_indirect_masked", "Indirect({0} + {2}) = Mask({1})",
        &[Out(Each), In(Each), In(SLOT)]).wide(Unnamed),
    moves(MoveOp::SwizzleToIndirect, "swizzle_copy_to_indirect_masked", "Indirect({0} + {2}).{3} = Mask({1})",
        &[Out(Free), In(Each), In(SLOT), Operand::Swizzle]).wide(Unnamed),
    moves(MoveOp::Copy, "copy_{constant}", "{0} = {1}", &[Out(Each), Uniform(Each)]).wide(UpToFour).old()
        .doc("Copies uniforms."),
    moves(MoveOp::Zero, "zero_{slot}_unmasked", "{0} = 0", &[Out(Each)]).wide(UpToFour).old(),
    moves(MoveOp::StoreSrc, "store_src_rg", "{0} = src.rg", &[Out(Fixed(2))]).doc("`src` starts as (x, y, 0, 1), at the pixel's centre."),
    moves(MoveOp::StoreSrc, "store_src", "{0} = src.rgba", &[Out(Fixed(4))]),
    moves(MoveOp::StoreDst, "store_dst", "{0} = dst.rgba", &[Out(Fixed(4))]).doc("`dst` starts as zero."),
    moves(MoveOp::StoreDeviceCoords, "store_device_xy01", "{0} = DeviceCoords.xy01", &[Out(Fixed(4))]),
    moves(MoveOp::LoadSrc, "load_src", "src.rgba = {0}", &[In(Fixed(4))]).doc("In Skia's listings, `src` ends as `location:0`."),
    moves(MoveOp::LoadSrc, "load_src_rg", "src.rg = {0}", &[In(Fixed(2))]).old(),
    moves(MoveOp::LoadDst, "load_dst", "dst.rgba = {0}", &[In(Fixed(4))]),
    moves(MoveOp::ExchangeSrc, "exchange_src", "swap(src.rgba, {0})", &[Out(Fixed(4))]),

    math(Math::Add, "add_{}", "{0} += {2}", BINARY).of(RINGS, Any)
        .doc("A float product that is still on the stack, and was not copied, is fused into the sum."),
    math(Math::Sub, "sub_{}", "{0} -= {2}", BINARY).of(RINGS, Any).doc("Fuses as `add` does."),
    math(Math::Mul, "mul_{}", "{0} *= {2}", BINARY).of(RINGS, Any),
    math(Math::Div, "div_{}", "{0} /= {2}", BINARY).of(ALL, Any).doc("An integer divisor of 0 acts as all ones."),
    math(Math::Mod, "mod_{}", "{0} = mod({1}, {2})", BINARY).of(REALS, Any).doc("`a - b * floor(a / b)`, fused for floats."),
    math(Math::Mod, "mod_{}", "{0} = mod({1}, {2})", BINARY).of(INTEGERS, Any).ours().doc("Has the divisor's sign."),
    math(Math::Rem, "rem_{}", "{0} %= {2}", BINARY).of(RINGS, Any).ours().doc("Has the dividend's sign."),
    math(Math::Min, "min_{}", "{0} = min({1}, {2})", BINARY).of(ALL, Any).doc("Gives `b` if either is a NaN."),
    math(Math::Max, "max_{}", "{0} = max({1}, {2})", BINARY).of(ALL, Any).doc("Gives `b` if either is a NaN."),
    math(Math::NMin, "nmin_{}", "{0} = nmin({1}, {2})", BINARY).of(REALS, Any).ours().doc("Passes over a NaN."),
    math(Math::NMax, "nmax_{}", "{0} = nmax({1}, {2})", BINARY).of(REALS, Any).ours().doc("Passes over a NaN."),
    math(Math::And, "bitwise_and_{}", "{0} &= {2}", BINARY).of(INT, Any),
    math(Math::Or, "bitwise_or_{}", "{0} |= {2}", BINARY).of(INT, Any),
    math(Math::Xor, "bitwise_xor_{}", "{0} ^= {2}", BINARY).of(INT, Any),
    math(Math::Not, "bitwise_not_{}", "{0} = ~{1}", UNARY).of(INT, UpToFour).old(),
    math(Math::Shl, "shl_{}", "{0} <<= {2}", SHIFT).of(SIGNED, Any).ours().doc("The count is taken modulo the width."),
    math(Math::Shr, "shr_{}", "{0} >>= {2}", SHIFT).of(INTEGERS, Any).ours().doc("Likewise; signed types keep their sign."),
    math(Math::Less, "cmplt_{}", "{0} = lessThan({1}, {2})", COMPARE).of(ALL, Any),
    math(Math::LessEqual, "cmple_{}", "{0} = lessThanEqual({1}, {2})", COMPARE).of(ALL, Any),
    math(Math::Equal, "cmpeq_{}", "{0} = equal({1}, {2})", COMPARE).of(RINGS, Any),
    math(Math::NotEqual, "cmpne_{}", "{0} = notEqual({1}, {2})", COMPARE).of(RINGS, Any)
        .doc("The one comparison that is true with a NaN."),
    math(Math::Add, "add_imm_{}", "{0} += {2}", WITH_IMMEDIATE).of(&[Float, Int], One),
    math(Math::Mul, "mul_imm_{}", "{0} *= {2}", WITH_IMMEDIATE).of(&[Float, Int], One),
    math(Math::Min, "min_imm_{}", "{0} = min({1}, {2})", WITH_IMMEDIATE),
    math(Math::Max, "max_imm_{}", "{0} = max({1}, {2})", WITH_IMMEDIATE),
    math(Math::And, "bitwise_and_imm_{}", "{0} &= {2}", WITH_IMMEDIATE).of(INT, UpToFour),
    math(Math::Xor, "bitwise_xor_imm_{}", "{0} ^= {2}", WITH_IMMEDIATE).of(INT, One),
    math(Math::Shl, "shl_imm_{}", "{0} <<= {2}", WITH_IMMEDIATE).of(INT, One).ours(),
    math(Math::Shr, "shr_imm_{}", "{0} >>= {2}", WITH_IMMEDIATE).of(WORDS, One).ours(),
    math(Math::Less, "cmplt_imm_{}", "{0} = lessThan({1}, {2})", WITH_IMMEDIATE).of(&[Float, Int, Uint], One),
    math(Math::LessEqual, "cmple_imm_{}", "{0} = lessThanEqual({1}, {2})", WITH_IMMEDIATE).of(&[Float, Int, Uint], One),
    math(Math::Equal, "cmpeq_imm_{}", "{0} = equal({1}, {2})", WITH_IMMEDIATE).of(&[Float, Int], One),
    math(Math::NotEqual, "cmpne_imm_{}", "{0} = notEqual({1}, {2})", WITH_IMMEDIATE).of(&[Float, Int], One),
    math(Math::Mix, "mix_{}", "{0} = mix({2}, {3}, {1})", TERNARY).of(&[Float, Int, Double], Any)
        .doc("For ints, picks the second where the last is true."),
    math(Math::Smoothstep, "smoothstep_{}", "{0} = smoothstep({1}, {2}, {3})", TERNARY).of(REALS, Unnamed),
    math(Math::Fma, "fma_{}", "{0} = fma({1}, {2}, {3})", TERNARY).of(REALS, UpToFour).ours().doc("`a * b + c`, rounded once."),
    math(Math::Pow, "pow_{}", "{0} = pow({1}, {2})", BINARY).wide(Unnamed),
    math(Math::Atan2, "atan2_{}", "{0} = atan2({1}, {2})", BINARY).wide(Unnamed),
    math(Math::Abs, "abs_{}", "{0} = abs({1})", UNARY).of(SIGNED, UpToFour),
    math(Math::Abs, "abs_{}", "{0} = abs({1})", UNARY).wide(UpToFour).old(),
    math(Math::Floor, "floor_{}", "{0} = floor({1})", UNARY).of(REALS, UpToFour),
    math(Math::Ceil, "ceil_{}", "{0} = ceil({1})", UNARY).of(REALS, UpToFour),
    math(Math::Trunc, "trunc_{}", "{0} = trunc({1})", UNARY).of(REALS, UpToFour).ours(),
    math(Math::Round, "round_{}", "{0} = roundEven({1})", UNARY).of(REALS, UpToFour).ours(),
    math(Math::InverseSqrt, "invsqrt_{}", "{0} = inversesqrt({1})", UNARY).of(REALS, UpToFour),
    math(Math::Sqrt, "sqrt_{}", "{0} = sqrt({1})", UNARY).of(REALS, One),
    math(Math::Sin, "sin_{}", "{0} = sin({1})", UNARY),
    math(Math::Cos, "cos_{}", "{0} = cos({1})", UNARY),
    math(Math::Tan, "tan_{}", "{0} = tan({1})", UNARY),
    math(Math::Asin, "asin_{}", "{0} = asin({1})", UNARY),
    math(Math::Acos, "acos_{}", "{0} = acos({1})", UNARY),
    math(Math::Atan, "atan_{}", "{0} = atan({1})", UNARY),
    math(Math::Exp, "exp_{}", "{0} = exp({1})", UNARY),
    math(Math::Exp2, "exp2_{}", "{0} = exp2({1})", UNARY),
    math(Math::Log, "log_{}", "{0} = log({1})", UNARY),
    math(Math::Log2, "log2_{}", "{0} = log2({1})", UNARY),
    math(Math::Sinh, "sinh_{}", "{0} = sinh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Cosh, "cosh_{}", "{0} = cosh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Tanh, "tanh_{}", "{0} = tanh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Asinh, "asinh_{}", "{0} = asinh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Acosh, "acosh_{}", "{0} = acosh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Atanh, "atanh_{}", "{0} = atanh({1})", UNARY).wide(UpToFour).ours(),
    math(Math::Ldexp, "ldexp_{}", "{0} = ldexp({1}, {2})", SHIFT).of(REALS, UpToFour).ours(),
    math(Math::Mantissa, "mantissa_{}", "{0} = mantissa({1})", UNARY).of(REALS, UpToFour).ours().doc("Of `frexp`."),
    math(Math::Exponent, "exponent_{}", "{0} = exponent({1})", NARROWING).of(REALS, UpToFour).ours().doc("Of `frexp`."),
    math(Math::MulHigh, "mul_high_{}", "{0} = mulHigh({1}, {2})", BINARY).of(WORDS, UpToFour).ours()
        .doc("The upper word of the product."),
    math(Math::BitCount, "bit_count_{}", "{0} = bitCount({1})", UNARY).of(INT, UpToFour).ours(),
    math(Math::BitReverse, "bit_reverse_{}", "{0} = bitfieldReverse({1})", UNARY).of(INT, UpToFour).ours(),
    math(Math::FindLsb, "find_lsb_{}", "{0} = findLSB({1})", UNARY).of(INT, UpToFour).ours(),
    math(Math::FindMsb, "find_msb_{}", "{0} = findMSB({1})", UNARY).of(WORDS, UpToFour).ours(),
    math(Math::ToFloat, "cast_to_float_from_{}", "{0} = IntToFloat({1})", UNARY).of(INT, UpToFour),
    math(Math::ToFloat, "cast_to_float_from_{}", "{0} = UintToFloat({1})", UNARY).of(&[Uint], UpToFour),
    math(Math::ToInt, "cast_to_int_from_{}", "{0} = FloatToInt({1})", UNARY).wide(UpToFour).doc("Toward zero."),
    math(Math::ToUint, "cast_to_uint_from_{}", "{0} = FloatToUint({1})", UNARY).wide(UpToFour).doc("Toward zero."),
    math(Math::ToFloat, "cast_to_float_from_{}", "{0} = ToFloat({1})", NARROWING).of(&[Double, Long, Ulong], UpToFour).ours(),
    math(Math::ToLong, "cast_to_long_from_{}", "{0} = ToLong({1})", WIDENING).of(&[Float, Int, Uint, Double], UpToFour).ours()
        .doc("Right for the signed and the unsigned range."),
    math(Math::ToDouble, "cast_to_double_from_{}", "{0} = ToDouble({1})", WIDENING).of(&[Float, Long, Ulong], UpToFour).ours(),
    math(Math::RoundToHalf, "round_to_half_{}", "{0} = RoundToHalf({1})", UNARY).wide(Any).ours()
        .doc("The nearest 16-bit float, held as a float."),
    math(Math::RoundToBFloat, "round_to_bfloat_{}", "{0} = RoundToBFloat({1})", UNARY).wide(Any).ours()
        .doc("The nearest `bfloat`, held as a float."),
    math(Math::Flush, "flush_denormal_{}", "{0} = Flush({1})", UNARY).of(REALS, Any).ours()
        .doc("A denormal becomes the zero of its sign."),
    math(Math::FlushHalf, "flush_half_{}", "{0} = FlushHalf({1})", UNARY).wide(Any).ours().doc("Likewise, one that is denormal as a half."),
    math(Math::PackHalf, "pack_half_{}", "{0} = FloatToHalfBits({1})", UNARY).wide(UpToFour).ours(),
    math(Math::UnpackHalf, "unpack_half_{}", "{0} = HalfBitsToFloat({1})", UNARY).of(INT, UpToFour).ours()
        .doc("Reads the low 16 bits."),
    math(Math::Dot, "dot_{}", "{0} = dot({1}, {2})", DOT).of(REALS, TwoToFour),
    math(Math::Refract, "refract_4_floats", "{0} = refract({1}, {2}, {3})", REFRACT)
        .doc("Shorter vectors are padded with zeros."),
    math(Math::Inverse, "inverse_mat#", "{0} = inverse({1})", &[Out(Square), In(Square)]).wide(TwoToFour),
    math(Math::Inverse, "inverse_dmat#", "{0} = inverse({1})", &[Out(Square), In(Square)]).of(&[Double], TwoToFour).ours(),
    math(Math::MatrixMultiply, "matrix_multiply_#", "{m0} = {m1} * {m2}", MATRICES).wide(TwoToFour)
        .doc("Columns x rows; named for the inner size."),
    math(Math::MatrixMultiply, "dmatrix_multiply_#", "{m0} = {m1} * {m2}", MATRICES).of(&[Double], TwoToFour).ours(),
    math(Math::Add, "precise_add_{}", "{0} += {2}", BINARY).wide(Any).precise(),
    math(Math::Sub, "precise_sub_{}", "{0} -= {2}", BINARY).wide(Any).precise(),
    math(Math::Mul, "precise_mul_{}", "{0} *= {2}", BINARY).wide(Any).precise(),
    math(Math::Mod, "precise_mod_{}", "{0} = mod({1}, {2})", BINARY).wide(Any).precise(),
    math(Math::Rem, "precise_rem_{}", "{0} %= {2}", BINARY).wide(Any).precise(),
    math(Math::Mix, "precise_mix_{}", "{0} = mix({2}, {3}, {1})", TERNARY).wide(Any).precise(),
    math(Math::Dot, "precise_dot_{}", "{0} = dot({1}, {2})", DOT).wide(TwoToFour).precise(),
    math(Math::Refract, "precise_refract_4_floats", "{0} = refract({1}, {2}, {3})", REFRACT).precise(),
    math(Math::MatrixMultiply, "precise_matrix_multiply_#", "{m0} = {m1} * {m2}", MATRICES).wide(TwoToFour).precise(),
    math(Math::Add, "rtz_add_{}", "{0} += {2}", BINARY).of(REALS, Any).toward_zero(),
    math(Math::Sub, "rtz_sub_{}", "{0} -= {2}", BINARY).of(REALS, Any).toward_zero(),
    math(Math::Mul, "rtz_mul_{}", "{0} *= {2}", BINARY).of(REALS, Any).toward_zero(),
    math(Math::Fma, "rtz_fma_{}", "{0} = fma({1}, {2}, {3})", TERNARY).of(REALS, UpToFour).toward_zero(),
    math(Math::Mix, "rtz_mix_{}", "{0} = mix({2}, {3}, {1})", TERNARY).of(REALS, Any).toward_zero(),
    math(Math::Ldexp, "rtz_ldexp_{}", "{0} = ldexp({1}, {2})", SHIFT).of(REALS, UpToFour).toward_zero(),
    math(Math::Dot, "rtz_dot_{}", "{0} = dot({1}, {2})", DOT).of(REALS, TwoToFour).toward_zero(),
    math(Math::MatrixMultiply, "rtz_matrix_multiply_#", "{m0} = {m1} * {m2}", MATRICES).wide(TwoToFour).toward_zero(),
    math(Math::MatrixMultiply, "rtz_dmatrix_multiply_#", "{m0} = {m1} * {m2}", MATRICES).of(&[Double], TwoToFour).toward_zero(),
    math(Math::ToFloat, "rtz_to_float_from_{}", "{0} = ToFloat({1})", NARROWING).of(&[Int, Uint, Double, Long, Ulong], UpToFour).toward_zero(),
    math(Math::ToDouble, "rtz_to_double_from_{}", "{0} = ToDouble({1})", WIDENING).of(&[Long, Ulong], UpToFour).toward_zero(),
    math(Math::RoundToHalf, "rtz_to_half_{}", "{0} = RoundToHalf({1})", UNARY).wide(Any).toward_zero(),
    math(Math::RoundToBFloat, "rtz_to_bfloat_{}", "{0} = RoundToBFloat({1})", UNARY).wide(Any).toward_zero(),
    math(Math::ClampIndex, "clamp_index", "{0} = Clamped({1}, {2}) * {3}", INDEX).of(&[], One).ours()
        .doc("An index into that many elements, times their slots. One out of range becomes the last."),
    math(Math::CheckIndex, "check_index", "{0} = Checked({1}, {2}) * {3}", INDEX).of(&[], One).ours()
        .doc("The same, times their bytes. One out of range gives 2^30, which is outside every buffer."),

    mask(MaskOp::Init, "init_lane_masks", "CondMask = LoopMask = RetMask = true", &[]),
    mask(MaskOp::Store(Mask::Condition), "store_condition_mask", "{0} = CondMask", &[Out(SLOT)]),
    mask(MaskOp::Store(Mask::Loop), "store_loop_mask", "{0} = LoopMask", &[Out(SLOT)]),
    mask(MaskOp::Store(Mask::Return), "store_return_mask", "{0} = RetMask", &[Out(SLOT)]),
    mask(MaskOp::Load(Mask::Condition), "load_condition_mask", "CondMask = {0}", &[In(SLOT)]),
    mask(MaskOp::Load(Mask::Loop), "load_loop_mask", "LoopMask = {0}", &[In(SLOT)]),
    mask(MaskOp::Load(Mask::Return), "load_return_mask", "RetMask = {0}", &[In(SLOT)]),
    mask(MaskOp::MergeCondition, "merge_condition_mask", "CondMask = {0} & {1}", &[In(SLOT), In(SLOT)]),
    mask(MaskOp::MergeInverseCondition, "merge_inv_condition_mask", "CondMask = {0} & ~{1}", &[In(SLOT), In(SLOT)]),
    mask(MaskOp::MergeLoop, "merge_loop_mask", "LoopMask &= {0}", &[In(SLOT)]),
    mask(MaskOp::ReenableLoop, "reenable_loop_mask", "LoopMask |= {0}", &[In(SLOT)]),
    mask(MaskOp::MaskOff(Mask::Loop), "mask_off_loop_mask", "LoopMask &= ~(CondMask & LoopMask & RetMask)", &[]).doc("`break`"),
    mask(MaskOp::MaskOff(Mask::Return), "mask_off_return_mask", "RetMask &= ~(CondMask & LoopMask & RetMask)", &[]).doc("`return`"),
    mask(MaskOp::Continue, "continue_op", "{0} |= Mask(0xFFFFFFFF); LoopMask &= ~(CondMask & LoopMask & RetMask)", &[Out(SLOT)]),
    mask(MaskOp::Case, "case_op", "if ({0} == {1}) { LoopMask = true; {2} = false; }", &[In(SLOT), Immediate, Out(SLOT)])
        .doc("In every lane, on or off."),
    mask(MaskOp::Discard, "discard", "Discard(CondMask & LoopMask & RetMask)", &[]).ours()
        .doc("The lanes that are on give no output, and stay off whatever the masks say."),
    mask(MaskOp::Demote, "demote", "Demote(CondMask & LoopMask & RetMask)", &[]).ours()
        .doc("They become helpers: they go on for their quad's sake, but store nothing and give no output."),

    row(Op::Label, "label", "label {0}", TARGET),
    row(Op::Branch(Condition::Always), "jump", "jump {0}", TARGET),
    row(Op::Branch(Condition::AnyLaneOn), "branch_if_any_lanes_active", "branch_if_any_lanes_active {0}", TARGET),
    row(Op::Branch(Condition::NoLaneOn), "branch_if_no_lanes_active", "branch_if_no_lanes_active {0}", TARGET),
    row(Op::Branch(Condition::AllLanesOn), "branch_if_all_lanes_active", "branch_if_all_lanes_active {0}", TARGET)
        .doc("Lanes past the end of the job count as on."),
    row(Op::Branch(Condition::NoLaneEquals), "branch_if_no_active_lanes_eq", "branch {0} if no lanes of {1} == {2}",
        &[Operand::Label, In(SLOT), Immediate]).doc("Taken unless a lane that is on holds the value."),
    row(Op::Branch(Condition::AnyLaneOn), "branch_if_any_active_lanes", "branch_if_any_active_lanes {0}", TARGET).old(),
    row(Op::Branch(Condition::NoLaneOn), "branch_if_no_active_lanes", "branch_if_no_active_lanes {0}", TARGET).old(),

    memory(MemoryOp::Load, "load_buffer", "{0} = Load({1}{*})", &[Out(Each), Field(Each)]).wide(Unnamed).with(PLACE)
        .doc("`address` says where a view is, `bytes` moves the place, and `element` picks from an array of buffers. Outside the buffer it gives zero."),
    memory(MemoryOp::Store, "store_buffer_masked", "Store({0}, {1}{*})", &[Field(Each), In(Each)]).wide(Unnamed).with(PLACE)
        .doc("Outside the buffer it does nothing."),
    memory(MemoryOp::Length, "buffer_length", "{0} = Length({1}{*})", &[Out(SLOT), Field(SLOT)]).with(&[Key::Address, Key::Element])
        .doc("The length of the run-time array that holds the slot."),
    memory(MemoryOp::Atomic, "atomic_{}", "{0} = atomic.{1}({2}, {3}{*})", &[Out(Each), Operand::Combine, Field(Each), In(Each)])
        .of(ALL, One).with(&[Key::Expected, Key::Address, Key::Bytes, Key::Element])
        .doc("Gives the old value. With `expected`, it stores only over that value. `float` also does for a half."),
    memory(MemoryOp::AddressOf, "address_of", "{0} = AddressOf({1}{*})", &[Out(Fixed(2)), Field(SLOT)]).with(&[Key::Element])
        .doc("Where the slot is, for a `logical_view`."),
    memory(MemoryOp::Barrier, "barrier", "", &[]).doc("Waits for the rest of the workgroup."),
    memory(MemoryOp::MemoryBarrier, "memory_barrier", "", &[])
        .doc("Other workgroups see the accesses to buffers and images before it no later than those after it. It waits for none."),
    memory(MemoryOp::BeginInterlock, "begin_interlock", "", &[]).doc("From here on, no other fragment of the same pixel runs."),
    memory(MemoryOp::EndInterlock, "end_interlock", "", &[]).doc("Ends that."),

    image(ImageOp::Sample, "sample_image", "{0} = sample({1}, {2}{*})", LOOKUP)
        .with(&[Key::Sampler, Key::Reference, Key::Bias, Key::Lod, Key::Dx, Key::Dy, Key::MinLod, Key::Offset, Key::Element, Key::SamplerElement])
        .doc("Without `lod` or `dx` and `dy`, the quad gives the level. With `reference` the result is one slot."),
    image(ImageOp::Gather, "gather_image", "{0} = gather({1}, {2}{*})", LOOKUP)
        .with(&[Key::Sampler, Key::Reference, Key::Component, Key::Offset, Key::Offsets, Key::Element, Key::SamplerElement]),
    image(ImageOp::QueryLod, "image_lod", "{0} = queryLod({1}, {2}{*})", LOOKUP)
        .with(&[Key::Sampler, Key::Element, Key::SamplerElement]),
    image(ImageOp::Fetch, "fetch_image", "{0} = fetch({1}, {2}{*})", LOOKUP).with(TEXEL)
        .doc("For an input attachment, the coordinates count from the pixel."),
    image(ImageOp::Write, "write_image_masked", "write({0}, {1}, {2}{*})", &[Operand::Image, In(Free), In(Fixed(4))]).with(TEXEL),
    image(ImageOp::Atomic, "image_atomic_{}", "{0} = atomic.{1}({2}, {3}, {4}{*})",
        &[Out(Each), Operand::Combine, Operand::Image, In(Free), In(Each)]).of(&[Float, Int, Uint, Long, Ulong], One)
        .with(&[Key::Expected, Key::Sample, Key::Element]),
    image(ImageOp::Size, "image_size", "{0} = size({1}{*})", &[Out(Free), Operand::Image]).with(&[Key::Lod, Key::Element]),
    image(ImageOp::Levels, "image_levels", "{0} = levels({1}{*})", QUERY),
    image(ImageOp::Samples, "image_samples", "{0} = samples({1}{*})", QUERY),

    lanes(LaneOp::DxFine, "dfdx_{}", "{0} = dFdxFine({1})", UNARY).of(FLOAT, UpToFour),
    lanes(LaneOp::DyFine, "dfdy_{}", "{0} = dFdyFine({1})", UNARY).of(FLOAT, UpToFour),
    lanes(LaneOp::DxCoarse, "dfdx_coarse_{}", "{0} = dFdxCoarse({1})", UNARY).of(FLOAT, UpToFour).doc("From the quad's top row."),
    lanes(LaneOp::DyCoarse, "dfdy_coarse_{}", "{0} = dFdyCoarse({1})", UNARY).of(FLOAT, UpToFour).doc("From its left column."),
    lanes(LaneOp::QuadFill, "quad_fill_{slot}", "{0} = QuadFill({1})", UNARY).wide(Any)
        .doc("A lane that is off takes the value of one that is on: in its quad's row, else in its column, else across."),
    lanes(LaneOp::Interpolate, "interpolate_{}", "{0} = interpolate({1}, {2}{*})", &[Out(Each), Number, Number]).of(FLOAT, UpToFour)
        .with(&[Key::Offset, Key::Sample]).doc("The input at that location and component: at an offset from the centre, at a sample, or else at the centroid."),
    lanes(LaneOp::IsHelper, "is_helper", "{0} = IsHelper", &[Out(SLOT)]),
    lanes(LaneOp::Index, "subgroup_lane", "{0} = SubgroupLane", &[Out(SLOT)]).doc("From 0 to below the size."),
    lanes(LaneOp::Size, "subgroup_size", "{0} = SubgroupSize", &[Out(SLOT)]),
    lanes(LaneOp::First, "subgroup_first_lane", "{0} = SubgroupFirstLane", &[Out(SLOT)]).doc("The lowest that is on."),
    lanes(LaneOp::Any, "subgroup_any", "{0} = subgroupAny({1})", &[Out(SLOT), In(SLOT)]).doc("Whether a lane that is on holds true."),
    lanes(LaneOp::Ballot, "subgroup_ballot", "{0} = subgroupBallot({1})", &[Out(Free), In(SLOT)])
        .doc("A bit for each lane of the subgroup that is on and holds true, in one slot or two."),
    lanes(LaneOp::Partition, "subgroup_partition_{}", "{0} = subgroupPartition({1})", &[Out(Fixed(2)), In(Each)]).of(RINGS, UpToFour)
        .doc("The ballot of the lane itself, and of those that are on and hold an equal value."),
    lanes(LaneOp::Shuffle, "subgroup_shuffle_{slot}", "{0} = subgroupShuffle({1}, {2})", &[Out(Each), In(Each), In(SLOT)]).wide(Any)
        .doc("From a lane that is off, or past the last, a lane gets its own value."),
    lanes(LaneOp::Reduce, "subgroup_reduce_{}", "{0} = subgroupReduce.{1}({2}, {3}{*})",
        &[Out(Each), Operand::Combine, In(Each), Number]).of(ALL, UpToFour).with(&[Key::Partition])
        .doc("Over clusters of that many lanes, or over the subgroup if that is smaller. `partition` is a ballot of the lanes that count."),
    lanes(LaneOp::InclusiveScan, "subgroup_inclusive_{}", "{0} = subgroupInclusive.{1}({2}{*})", SCAN).of(ALL, UpToFour).with(&[Key::Partition]),
    lanes(LaneOp::ExclusiveScan, "subgroup_exclusive_{}", "{0} = subgroupExclusive.{1}({2}{*})", SCAN).of(ALL, UpToFour).with(&[Key::Partition]),

    row(Op::Printf, "debug_printf", "printf({0}{*})", &[Operand::Text]).with(&[Key::Values]).ours(),
    row(Op::Probe, "probe", "probe({0}{*})", &[Number]).with(&[Key::Values]).ours()
        .doc("Does nothing. Only the translation that is made for debugging has it."),
    row(Op::Nothing, "stack_rewind", "", &[]).doc("Does nothing."),
    row(Op::Nothing, "trace_line", "{0}", &[Operand::Text]).doc("Does nothing, whatever its text."),
    row(Op::Nothing, "trace_var", "{0}", &[Operand::Text]).doc("Likewise."),
    row(Op::Nothing, "trace_enter", "{0}", &[Operand::Text]).doc("Likewise."),
    row(Op::Nothing, "trace_exit", "{0}", &[Operand::Text]).doc("Likewise."),
    row(Op::Nothing, "trace_scope", "{0}", &[Operand::Text]).doc("Likewise."),
    row(Op::Invoke, "invoke_shader", "{0}", &[Operand::Text]).doc("Refused: it calls another Skia effect."),
    row(Op::Invoke, "invoke_color_filter", "{0}", &[Operand::Text]).doc("Refused."),
    row(Op::Invoke, "invoke_blender", "{0}", &[Operand::Text]).doc("Refused."),
    row(Op::Invoke, "invoke_to_linear_srgb", "{0}", &[Operand::Text]).doc("Refused."),
    row(Op::Invoke, "invoke_from_linear_srgb", "{0}", &[Operand::Text]).doc("Refused."),
];
