//! Computes ops on constants, and drops the ones that change nothing.
//!
//! Only ops with one exact answer are folded, so a shader gives the same result whether or not they were. One that has
//! a fault stays, for a diagnosis to find.

use super::{Apply, Expr, Fusion};
use crate::listing::{Arg, Key, Math, OUTSIDE, Op, Type};

const ALL: u32 = u32::MAX;
const SIGN: u32 = 1 << 31;

impl Expr {
    /// Also folds the ops that have faults, for where a constant is needed.
    pub fn forced(mut self) -> Self {
        self.children_mut().for_each(|child| *child = take(child).forced());
        self.rewrite(&mut |read| read);
        let Expr::Apply(apply) = &self else { return self };
        let Op::Math(op) = apply.op else { return self };
        evaluate(op, apply).map_or(self, |words| Expr::Constant(words.into()))
    }
}

/// Whether an op on constants that gives `result` divides an integer by zero, is out of range or makes an infinity.
fn has_fault(op: Math, apply: &Apply, result: &[u32]) -> bool {
    let operand = |at: usize| apply.operand(at).words().unwrap_or_default();
    let has_infinity = |words: &[u32], slots: u32| {
        let is_infinite = |number: &[u32]| match *number {
            [low, high] => f64::from_bits(u64::from(high) << 32 | u64::from(low)).is_infinite(),
            _ => f32::from_bits(number[0]).is_infinite(),
        };
        words.chunks(slots.max(1) as usize).any(is_infinite)
    };
    match (op, &apply.fixed[..]) {
        (Math::ClampIndex | Math::CheckIndex, [(_, Arg::Number(count)), ..]) => operand(0)[0] >= *count,
        (Math::Div | Math::Mod | Math::Rem, _) if !apply.ty.is_float() => {
            operand(1).chunks(apply.ty.slots() as usize).any(|divisor| divisor.iter().all(|&word| word == 0))
        }
        (Math::Add | Math::Sub | Math::Mul | Math::Div | Math::ToFloat | Math::RoundToHalf, _)
            if apply.ty.is_float() =>
        {
            has_infinity(result, apply.len / apply.width)
                && !(0..apply.values.len()).any(|at| has_infinity(operand(at), apply.ty.slots()))
        }
        _ => false,
    }
}

impl Apply {
    /// The simplest expression that has this op's value.
    pub fn done(mut self) -> Expr {
        self.values.retain(|(key, value)| *key != Some(Key::Bytes) || value.as_splat() != Some(0));
        let Op::Math(op) = self.op else { return Expr::Apply(Box::new(self)) };
        if self.fusion != Fusion::Fused
            && let Some(words) = evaluate(op, &self).filter(|words| !has_fault(op, &self, words))
        {
            return Expr::Constant(words.into());
        }
        let Some(mut simpler) = simplify(op, &mut self) else { return Expr::Apply(Box::new(self)) };
        self.home.0.iter().for_each(|place| simpler.leave(place));
        simpler
    }
}

/// If it gives something simpler, it has taken the op's operands for that.
fn simplify(op: Math, apply: &mut Apply) -> Option<Expr> {
    use Math::*;
    let ty = apply.ty;
    let commutes =
        matches!(op, Add | Mul | And | Or | Xor | Equal | NotEqual) || matches!(op, Min | Max) && !ty.is_float();
    if commutes && apply.operand(0).words().is_some() {
        apply.values.swap(0, 1);
    }
    match &mut apply.values[..] {
        [(_, left), (_, right)] => with_constant_operand(op, ty, apply.fusion, left, right),
        [(_, condition), (_, no), (_, yes)] if (op, ty) == (Mix, Type::Int) => select(condition, no, yes),
        _ => None,
    }
}

fn take(operand: &mut Expr) -> Expr {
    std::mem::replace(operand, Expr::Concat(Vec::new()))
}

fn with_constant_operand(op: Math, ty: Type, fusion: Fusion, left: &mut Expr, right: &mut Expr) -> Option<Expr> {
    use Math::*;
    let bits = right.as_splat()?;
    let is_nan = f32::from_bits(bits).is_nan();
    Some(match (op, ty, bits) {
        (Add | Sub | Or | Xor | Shl | Shr, Type::Int | Type::Uint, 0) => take(left),
        (And, _, ALL) | (Mul | Div, Type::Int | Type::Uint, 1) => take(left),
        (And | Mul, Type::Int, 0) | (Or, _, ALL) => take(right),
        (Sub, Type::Int, _) => take(left).with_word(Add, ty, bits.wrapping_neg()),
        (Sub, Type::Float, _) if fusion == Fusion::Plain => take(left).with_word(Add, ty, bits ^ SIGN),
        (NMin, Type::Float, _) if !is_nan => take(left).binary(Min, ty, take(right)),
        (NMax, Type::Float, _) if !is_nan => take(left).binary(Max, ty, take(right)),
        (Xor, _, ALL) => complement(left)?,
        _ => return None,
    })
}

fn select(condition: &mut Expr, no: &mut Expr, yes: &mut Expr) -> Option<Expr> {
    Some(match (condition.as_splat(), no.as_splat(), yes.as_splat()) {
        (Some(0), _, _) => take(no),
        (Some(ALL), _, _) => take(yes),
        (_, Some(0), _) => take(condition).binary(Math::And, Type::Int, take(yes)),
        (_, _, Some(ALL)) => take(condition).binary(Math::Or, Type::Int, take(no)),
        _ => return None,
    })
}

/// The bitwise opposite of the value, if that takes no further op.
fn complement(value: &mut Expr) -> Option<Expr> {
    let Expr::Apply(apply) = value else { return None };
    let Op::Math(op) = apply.op else { return None };
    apply.op = Op::Math(match op {
        Math::Xor if apply.operand(1).as_splat() == Some(ALL) => return Some(apply.values.swap_remove(0).1),
        Math::Equal => Math::NotEqual,
        Math::NotEqual => Math::Equal,
        Math::Less if !apply.ty.is_float() => Math::LessEqual,
        Math::LessEqual if !apply.ty.is_float() => Math::Less,
        _ => return None,
    });
    if matches!(op, Math::Less | Math::LessEqual) {
        apply.values.swap(0, 1);
    }
    Some(take(value))
}

fn evaluate(op: Math, apply: &Apply) -> Option<Vec<u32>> {
    let operands: Vec<&[u32]> = apply.values.iter().map(|(_, value)| value.words()).collect::<Option<_>>()?;
    if let [(_, Arg::Number(count)), (_, Arg::Number(stride))] = apply.fixed[..] {
        let index = operands[0][0];
        let is_outside = op == Math::CheckIndex && index >= count;
        return Some(vec![if is_outside { OUTSIDE } else { index.min(count - 1) * stride }]);
    }
    if matches!(op, Math::Dot | Math::Refract | Math::Inverse | Math::MatrixMultiply) {
        return None;
    }
    let width = apply.width as usize;
    let mut words = Vec::new();
    for component in 0..width {
        let operand = |at: usize| {
            let chunk = operands.get(at).and_then(|words| words.chunks(words.len() / width).nth(component));
            chunk.unwrap_or(&[]).iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
        };
        let compute = match (apply.fusion, apply.ty.is_float()) {
            (Fusion::TowardZero, _) => truncated,
            (_, true) => real,
            (_, false) => integer,
        };
        let bits = compute(op, apply.ty, [operand(0), operand(1), operand(2)])?;
        words.extend([bits as u32, (bits >> 32) as u32].iter().take(apply.len as usize / width));
    }
    Some(words)
}

fn truth(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

fn integer(op: Math, ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    let bits = 32 * ty.slots();
    let read = |raw: u64| match ty {
        Type::Int => i128::from(raw as i32),
        Type::Long => i128::from(raw as i64),
        _ => i128::from(raw),
    };
    let x = read(a);
    let y = read(b);
    let divisor = if b == 0 { read(u64::MAX >> (64 - bits)) } else { y };
    Some(match op {
        Math::Add => a.wrapping_add(b),
        Math::Sub => a.wrapping_sub(b),
        Math::Mul => a.wrapping_mul(b),
        Math::Div => (x / divisor) as u64,
        Math::Rem => (x % divisor) as u64,
        Math::Mod => ((x % divisor + divisor) % divisor) as u64,
        Math::Min => x.min(y) as u64,
        Math::Max => x.max(y) as u64,
        Math::Abs => x.unsigned_abs() as u64,
        Math::And => a & b,
        Math::Or => a | b,
        Math::Xor => a ^ b,
        Math::Shl => a << (b as u32 % bits),
        Math::Shr => (x >> (b as u32 % bits)) as u64,
        Math::Less => truth(x < y),
        Math::LessEqual => truth(x <= y),
        Math::Equal => truth(x == y),
        Math::NotEqual => truth(x != y),
        Math::Mix if x < 0 => c,
        Math::Mix => b,
        Math::ToFloat => (x as f32).to_bits().into(),
        Math::ToDouble => (x as f64).to_bits(),
        Math::ToLong => x as u64,
        _ => return None,
    })
}

/// Floats are computed as doubles, which have bits enough that rounding twice does no harm to these ops.
fn real(op: Math, ty: Type, [a, b, _]: [u64; 3]) -> Option<u64> {
    let read = |raw: u64| if ty == Type::Double { f64::from_bits(raw) } else { f32::from_bits(raw as u32).into() };
    let x = read(a);
    let y = read(b);
    let (number, ty) = match op {
        Math::Add => (x + y, ty),
        Math::Sub => (x - y, ty),
        Math::Mul => (x * y, ty),
        Math::Div => (x / y, ty),
        Math::Min => (if x < y { x } else { y }, ty),
        Math::Max => (if x > y { x } else { y }, ty),
        Math::Floor => (x.floor(), ty),
        Math::Ceil => (x.ceil(), ty),
        Math::Trunc => (x.trunc(), ty),
        Math::Sqrt => (x.sqrt(), ty),
        Math::RoundToHalf => (half::f16::from_f32(x as f32).to_f64(), ty),
        Math::RoundToBFloat => (half::bf16::from_f32(x as f32).to_f64(), ty),
        Math::Flush if ty == Type::Double => (flushed(x, f64::MIN_POSITIVE), ty),
        Math::Flush => (flushed(x, f32::MIN_POSITIVE.into()), ty),
        Math::FlushHalf => (flushed(x, half::f16::MIN_POSITIVE.to_f64()), ty),
        Math::ToFloat => (x, Type::Float),
        Math::ToDouble => (x, Type::Double),
        Math::Less => return Some(truth(x < y)),
        Math::LessEqual => return Some(truth(x <= y)),
        Math::Equal => return Some(truth(x == y)),
        Math::NotEqual => return Some(truth(x != y)),
        Math::ToInt | Math::ToUint if x.abs() < f64::from(i32::MAX) => return Some(x as i64 as u64),
        _ => return None,
    };
    // The bits of a computed NaN differ between machines, and the listing must not.
    (!number.is_nan()).then(|| if ty == Type::Double { number.to_bits() } else { (number as f32).to_bits().into() })
}

fn flushed(x: f64, least_normal: f64) -> f64 {
    if x.abs() < least_normal { 0f64.copysign(x) } else { x }
}

/// Only the conversions between floats, which a specialization constant may be made with.
fn truncated(op: Math, ty: Type, operands: [u64; 3]) -> Option<u64> {
    let exact = match (op, ty) {
        (Math::ToFloat, Type::Double) => f64::from_bits(operands[0]),
        (Math::RoundToHalf | Math::RoundToBFloat, _) => f32::from_bits(operands[0] as u32).into(),
        _ => return None,
    };
    let nearest = f32::from_bits(real(op, ty, operands)? as u32);
    let bits = match op {
        _ if f64::from(nearest).abs() <= exact.abs() => nearest.to_bits(),
        Math::RoundToHalf => half::f16::from_bits(half::f16::from_f32(nearest).to_bits() - 1).to_f32().to_bits(),
        Math::RoundToBFloat => nearest.to_bits() - (1 << 16),
        _ => nearest.to_bits() - 1,
    };
    Some(bits.into())
}
