//! The ops that are functions of their operands alone.

use super::real::{self, Products, Real};
use super::{Lift, slots};
use crate::execute::abi::Fault;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::long::Long;
use crate::execute::kernel::math::{exponential, float, integer, trigonometric};
use crate::execute::kernel::{Float, Prim, Word};
use crate::listing::{Arg, Dialect, Instruction, Math, OUTSIDE, Space, Type};

impl<'b> Lift<'_, 'b> {
    pub(super) fn math(&mut self, op: Math, instruction: &Instruction) {
        let (ty, width, target) = (instruction.ty, instruction.width as usize, slots(instruction, 0));
        let mut operands: Vec<_> = (1..instruction.args.len()).map(|at| self.operand(instruction, at)).collect();
        if computed_type(op, ty).is_some() {
            // The exponent of `ldexp` is the one operand of another type.
            let numbers = operands.iter_mut().take(if op == Math::Ldexp { 1 } else { usize::MAX });
            numbers.for_each(|words| *words = with_any_nans(ty, words));
        }
        let products = if instruction.row.is_precise { Products::Rounded } else { Products::Fused };
        let results = match op {
            Math::ClampIndex | Math::CheckIndex => {
                let [index, count, stride] = [0, 1, 2].map(|at| operands[at][0]);
                self.check(Fault::IndexOutOfRange, |_| !index.ult(count));
                vec![if op == Math::ClampIndex {
                    index.umin(count - 1) * stride
                } else {
                    index.ult(count).select(index * stride, OUTSIDE)
                }]
            }
            Math::Dot | Math::Refract | Math::Inverse | Math::MatrixMultiply => {
                let whole = if ty == Type::Double { real::whole::<Double> } else { real::whole::<Float> };
                whole(op, products, width, &operands).unwrap_or_default()
            }
            _ => (0..width)
                .flat_map(|at| {
                    let parts: Vec<&[Word]> =
                        operands.iter().map(|all| &all[at * all.len() / width..][..all.len() / width]).collect();
                    self.fused(op, instruction, at, &parts)
                        .map_or_else(|| component_with(op, ty, products, &parts), |sum| vec![sum.bits()])
                })
                .collect(),
        };
        let results = with_canonical_nans(op, ty, results);
        self.check_arithmetic(op, ty, &operands, &results);
        self.write(target, results);
        // Fusion follows from the listing's text alone, so that no later pass or back end can change a result.
        let may_fuse = products == Products::Fused && self.listing.dialect == Dialect::Declared;
        if may_fuse && (op, ty, target.space) == (Math::Mul, Type::Float, Space::Stack) {
            let factors = operands[0].iter().zip(&operands[1]).map(|(a, b)| (a.float(), b.float()));
            self.products.extend(self.layout.cells(target).map(|cell| cell as u32).zip(factors));
        }
    }

    fn fused(&self, op: Math, instruction: &Instruction, component: usize, parts: &[&[Word<'b>]]) -> Option<Float<'b>> {
        let product = |at: usize| match instruction.args[at] {
            Arg::Slots(slots) => self.products.get(&((self.layout.cells(slots).start + component) as u32)).copied(),
            _ => None,
        };
        if !matches!(op, Math::Add | Math::Sub) || instruction.ty != Type::Float || instruction.row.is_precise {
            return None;
        }
        let (first, second) = (parts[0][0].float(), parts[1][0].float());
        Some(match (op, product(1), product(2)) {
            (Math::Add, _, Some((a, b))) => a.mul_add(b, first),
            (Math::Add, Some((a, b)), _) => a.mul_add(b, second),
            // Two equal products must cancel, as in the cross product of parallel vectors.
            (_, Some(_), Some(_)) => return None,
            (_, Some((a, b)), _) => a.mul_sub(b, second),
            (_, _, product) => product.map(|(a, b)| a.neg_mul_add(b, first))?,
        })
    }
}

/// The type of an op's result, if that is a float which may be a new NaN. `min` and the like only pick an operand.
fn computed_type(op: Math, ty: Type) -> Option<Type> {
    use Math::*;
    match op {
        _ if !ty.is_float() => None,
        Min | Max | NMin | NMax | Abs => None,
        Less | LessEqual | Equal | NotEqual | ToInt | ToUint | ToLong | PackHalf | Exponent => None,
        ToFloat => Some(Type::Float),
        ToDouble => Some(Type::Double),
        _ => Some(ty),
    }
}

fn with_any_nans<'b>(ty: Type, words: &[Word<'b>]) -> Vec<Word<'b>> {
    match ty {
        Type::Double => Double::all(words).into_iter().flat_map(|it| it.with_any_nan().words()).collect(),
        _ => words.iter().map(|word| word.float().with_any_nan().bits()).collect(),
    }
}

/// The results of an op, with the one NaN that shaders see in place of any that it computed.
fn with_canonical_nans(op: Math, ty: Type, results: Vec<Word<'_>>) -> Vec<Word<'_>> {
    match computed_type(op, ty) {
        Some(Type::Double) => Double::all(&results).into_iter().flat_map(|it| it.canonical().words()).collect(),
        Some(_) => results.into_iter().map(|word| word.float().canonical().bits()).collect(),
        None => results,
    }
}

/// One component of an op, from the slots of one component of each operand.
pub(super) fn component<'b>(op: Math, ty: Type, operands: &[&[Word<'b>]]) -> Vec<Word<'b>> {
    with_canonical_nans(op, ty, component_with(op, ty, Products::Fused, operands))
}

fn component_with<'b>(op: Math, ty: Type, products: Products, operands: &[&[Word<'b>]]) -> Vec<Word<'b>> {
    let shared = match ty {
        Type::Float => real::component::<Float>(op, products, operands),
        Type::Double => real::component::<Double>(op, products, operands),
        _ => None,
    };
    let (first, second) = (operands[0], operands.get(1).unwrap_or(&operands[0]));
    let long = |value: Long<'b>| vec![value.low, value.high];
    let double = |value: Double<'b>| vec![value.low, value.high];
    shared.unwrap_or_else(|| match (ty, op, first) {
        (Type::Float, Math::ToLong, _) => long(Long::from_float(first[0].float())),
        (Type::Float, Math::ToDouble, _) => double(Double::from_float(first[0].float())),
        (Type::Float, ..) => vec![on_floats(op, first[0].float(), second[0].float())],
        (Type::Double, Math::ToLong, &[low, high]) => long(Double { low, high }.to_long()),
        (Type::Double, _, &[low, high]) => vec![Double { low, high }.to_float().bits()],
        (_, Math::ToLong, &[low]) => vec![low, if ty.is_signed() { low.sar(31) } else { low.builder.word(0) }],
        (_, Math::ToDouble, &[low, high]) => double(Double::from_long(Long { low, high }, ty.is_signed())),
        (_, _, &[low, high]) => {
            on_longs(op, ty.is_signed(), Long { low, high }, Long { low: second[0], high: second[second.len() - 1] })
        }
        (_, Math::Mix, _) => vec![first[0].select(operands[2][0], second[0])],
        _ => vec![on_words(op, ty.is_signed(), first[0], second[0])],
    })
}

fn on_floats<'b>(op: Math, x: Float<'b>, y: Float<'b>) -> Word<'b> {
    let function = match op {
        Math::Sin => trigonometric::sin,
        Math::Cos => trigonometric::cos,
        Math::Tan => trigonometric::tan,
        Math::Asin => trigonometric::asin,
        Math::Acos => trigonometric::acos,
        Math::Atan => trigonometric::atan,
        Math::Sinh => exponential::sinh,
        Math::Cosh => exponential::cosh,
        Math::Tanh => exponential::tanh,
        Math::Asinh => exponential::asinh,
        Math::Acosh => exponential::acosh,
        Math::Atanh => exponential::atanh,
        Math::InverseSqrt => exponential::inverse_sqrt,
        Math::Exp => exponential::exp,
        Math::Exp2 => exponential::exp2,
        Math::Log => exponential::log,
        Math::Log2 => exponential::log2,
        Math::RoundToHalf => float::round_to_half,
        Math::Atan2 => return trigonometric::atan2(x, y).bits(),
        Math::Pow => return exponential::pow(x, y).bits(),
        Math::ToInt => return x.to_int(),
        Math::ToUint => return float::float_to_uint(x),
        Math::PackHalf => return float::float_to_half(x),
        _ => unreachable!("the table has no {op:?} of floats"),
    };
    function(x).bits()
}

fn on_words<'b>(op: Math, signed: bool, a: Word<'b>, b: Word<'b>) -> Word<'b> {
    let less = |a: Word<'b>, b| if signed { a.slt(b) } else { a.ult(b) };
    match (op, signed) {
        (Math::Add, _) => a + b,
        (Math::Sub, _) => a - b,
        (Math::Mul, _) => a * b,
        (Math::Div, true) => integer::sdiv(a, b),
        (Math::Div, false) => integer::udiv(a, b),
        (Math::Mod, true) => integer::smod(a, b),
        (Math::Mod, false) => integer::urem(a, b),
        (Math::Rem, _) => integer::srem(a, b),
        (Math::Min, true) => a.smin(b),
        (Math::Min, false) => a.umin(b),
        (Math::Max, true) => a.smax(b),
        (Math::Max, false) => a.umax(b),
        (Math::And, _) => a & b,
        (Math::Or, _) => a | b,
        (Math::Xor, _) => a ^ b,
        (Math::Not, _) => !a,
        (Math::Shl, _) => a << (b & 31),
        (Math::Shr, true) => a.sar(b & 31),
        (Math::Shr, false) => a >> (b & 31),
        (Math::MulHigh, true) => integer::smul_high(a, b),
        (Math::MulHigh, false) => a.umul_high(b),
        (Math::BitCount, _) => integer::bit_count(a),
        (Math::BitReverse, _) => integer::bit_reverse(a),
        (Math::FindLsb, _) => integer::find_lsb(a),
        (Math::FindMsb, true) => integer::find_smsb(a),
        (Math::FindMsb, false) => integer::find_umsb(a),
        (Math::Less, _) => less(a, b),
        (Math::LessEqual, _) => !less(b, a),
        (Math::Equal, _) => a.eq(b),
        (Math::NotEqual, _) => a.ne(b),
        (Math::Abs, _) => a.unary(Prim::IAbs),
        (Math::ToFloat, true) => a.int_to_float().bits(),
        (Math::ToFloat, false) => float::uint_to_float(a).bits(),
        (Math::UnpackHalf, _) => float::half_to_float(a).bits(),
        _ => unreachable!("the table has no {op:?} of ints"),
    }
}

fn on_longs<'b>(op: Math, signed: bool, a: Long<'b>, b: Long<'b>) -> Vec<Word<'b>> {
    let less = |a: Long<'b>, b| if signed { a.slt(b) } else { a.ult(b) };
    let result = match (op, signed) {
        (Math::Add, _) => a + b,
        (Math::Sub, _) => a - b,
        (Math::Mul, _) => a * b,
        (Math::Div, true) => a.sdiv(b),
        (Math::Div, false) => a.udiv(b),
        (Math::Mod, true) => a.smod(b),
        (Math::Mod, false) => a.urem(b),
        (Math::Rem, _) => a.srem(b),
        (Math::Min, true) => a.smin(b),
        (Math::Min, false) => a.umin(b),
        (Math::Max, true) => a.smax(b),
        (Math::Max, false) => a.umax(b),
        (Math::Shl, _) => a.shl(b.low),
        (Math::Shr, true) => a.sar(b.low),
        (Math::Shr, false) => a.shr(b.low),
        (Math::Abs, _) => a.abs(),
        (Math::And | Math::Or | Math::Xor, _) => {
            Long { low: on_words(op, signed, a.low, b.low), high: on_words(op, signed, a.high, b.high) }
        }
        (Math::Less, _) => return vec![less(a, b)],
        (Math::LessEqual, _) => return vec![!less(b, a)],
        (Math::Equal, _) => return vec![a.eq(b)],
        (Math::NotEqual, _) => return vec![!a.eq(b)],
        (Math::ToFloat, _) => return vec![a.to_float(signed).bits()],
        _ => unreachable!("the table has no {op:?} of longs"),
    };
    vec![result.low, result.high]
}
