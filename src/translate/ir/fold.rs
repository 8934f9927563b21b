//! Computes ops on constants, and drops the ones that change nothing.
//!
//! Only ops with one exact answer are folded, so a shader gives the same result whether or not they were.

use super::{Apply, Expr, Fusion};
use crate::listing::{Arg, Key, Math, OUTSIDE, Op, Type};

const ALL: u32 = u32::MAX;

pub(super) fn apply(mut apply: Apply) -> Expr {
    apply.values.retain(|(key, value)| *key != Some(Key::Bytes) || value.as_splat() != Some(0));
    let Op::Math(op) = apply.op else { return Expr::Apply(Box::new(apply)) };
    if apply.fusion != Fusion::Fused
        && let Some(words) = evaluate(op, &apply)
    {
        return Expr::Constant(words.into());
    }
    simplify(op, apply).unwrap_or_else(Expr::Apply)
}

/// Gives the op back if nothing is simpler.
fn simplify(op: Math, mut apply: Apply) -> Result<Expr, Box<Apply>> {
    use Math::*;
    let is_constant = |at: usize| apply.values.get(at).is_some_and(|(_, value)| value.words().is_some());
    let commutes = matches!(op, Add | Mul | And | Or | Xor | Equal | NotEqual);
    if is_constant(0) && (commutes || matches!(op, Min | Max) && !apply.ty.is_float()) {
        apply.values.swap(0, 1);
    }
    let splat = |at: usize| apply.values.get(at).and_then(|(_, value)| value.as_splat());
    let (ty, first, second, third) = (apply.ty, splat(0), splat(1), splat(2));
    let is_precise = apply.fusion == Fusion::Precise;
    let mut take = |at: usize| std::mem::replace(&mut apply.values[at].1, Expr::Concat(Vec::new()));
    Ok(match (op, ty, second) {
        (Add | Sub | Or | Xor | Shl | Shr, Type::Int | Type::Uint, Some(0)) => take(0),
        (And, _, Some(ALL)) | (Mul | Div, Type::Int | Type::Uint, Some(1)) => take(0),
        (And | Mul, Type::Int, Some(0)) | (Or, _, Some(ALL)) => take(1),
        (Sub, Type::Int, Some(bits)) => take(0).with_word(Add, ty, bits.wrapping_neg()),
        (Sub, Type::Float, Some(bits)) if !is_precise => take(0).with_word(Add, ty, bits ^ 1 << 31),
        (NMin | NMax, Type::Float, Some(bits)) if !f32::from_bits(bits).is_nan() => {
            take(0).binary(if op == NMin { Min } else { Max }, ty, take(1))
        }
        (Mix, Type::Int, _) if first == Some(0) => take(1),
        (Mix, Type::Int, _) if first == Some(ALL) => take(2),
        (Mix, Type::Int, Some(0)) => take(0).binary(And, ty, take(2)),
        (Mix, Type::Int, _) if third == Some(ALL) => take(0).binary(Or, ty, take(1)),
        (Xor, _, Some(ALL)) => match complement(take(0)) {
            Ok(opposite) => opposite,
            Err(operand) => {
                apply.values[0].1 = operand;
                return Err(Box::new(apply));
            }
        },
        _ => return Err(Box::new(apply)),
    })
}

/// The bitwise opposite of the value, if that takes no further op.
fn complement(value: Expr) -> Result<Expr, Expr> {
    let Expr::Apply(mut apply) = value else { return Err(value) };
    let Op::Math(op) = apply.op else { return Err(Expr::Apply(apply)) };
    apply.op = Op::Math(match op {
        Math::Xor if apply.values[1].1.as_splat() == Some(ALL) => return Ok(apply.values.swap_remove(0).1),
        Math::Equal => Math::NotEqual,
        Math::NotEqual => Math::Equal,
        Math::Less if !apply.ty.is_float() => Math::LessEqual,
        Math::LessEqual if !apply.ty.is_float() => Math::Less,
        _ => return Err(Expr::Apply(apply)),
    });
    if matches!(op, Math::Less | Math::LessEqual) {
        apply.values.swap(0, 1);
    }
    Ok(Expr::Apply(apply))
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
        let compute = if apply.ty.is_float() { real } else { integer };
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
    let (x, y) = (read(a), read(b));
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
        Math::Mix => [b, c][usize::from(x < 0)],
        Math::ToFloat => (x as f32).to_bits().into(),
        Math::ToDouble => (x as f64).to_bits(),
        Math::ToLong => x as u64,
        _ => return None,
    })
}

/// Floats are computed as doubles, which have bits enough that rounding twice does no harm to these ops.
fn real(op: Math, ty: Type, [a, b, _]: [u64; 3]) -> Option<u64> {
    let read = |raw: u64| if ty == Type::Double { f64::from_bits(raw) } else { f32::from_bits(raw as u32).into() };
    let (x, y) = (read(a), read(b));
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
