//! Finds how each value changes from one lane of a vector to the next.

use super::reach::Graph;
use crate::execute::kernel::{Code, Op, Place, Prim, Spread, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::execute::kernel) enum Shape {
    /// Each lane has this much more than the one before, with wrapping, whether it is on or not.
    Sure(u32),
    /// As a rule it has about this much more: a clamp, a wrap or a division may change that.
    Likely(u32),
    Unknown,
}

use Shape::{Likely, Sure, Unknown};

const SAME: Shape = Sure(0);

impl Shape {
    fn stride(self) -> Option<u32> {
        match self {
            Sure(stride) | Likely(stride) => Some(stride),
            Unknown => None,
        }
    }

    fn is_flat(self) -> bool {
        self.stride() == Some(0)
    }

    fn doubted(self) -> Self {
        self.stride().map_or(Unknown, Likely)
    }

    /// The shape of a value that has one of the two.
    fn either(self, other: Self) -> Self {
        match self {
            _ if self == other => self,
            _ if self.stride() == other.stride() => self.doubted(),
            _ => Unknown,
        }
    }

    /// `combine` must be linear.
    fn with(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        match (self, other) {
            (Sure(a), Sure(b)) => Sure(combine(a, b)),
            (Sure(a) | Likely(a), Sure(b) | Likely(b)) => Likely(combine(a, b)),
            (Unknown, _) | (_, Unknown) => Unknown,
        }
    }
}

/// A parameter starts with the shape of its first argument, and loses what others don't have.
pub(in crate::execute::kernel) fn shapes(code: &Code) -> Vec<Shape> {
    let incoming = code.incoming();
    let uses = Graph::of_uses(code);
    let mut shapes: Vec<Option<Shape>> = vec![None; code.insts.len()];
    let mut work: Vec<ValueId> = code.values().rev().collect();
    while let Some(value) = work.pop() {
        let known = |value: &ValueId| shapes[value.index()];
        let found = match incoming.get(&value) {
            Some(args) => args.iter().filter_map(known).reduce(Shape::either),
            None if code[value].operands().iter().any(|operand| known(operand).is_none()) => None,
            None => Some(shape_of(code, value, code[value].args.map(|operand| known(&operand).unwrap_or(Unknown)))),
        };
        let Some(found) = found else { continue };
        let old = known(&value);
        let new = Some(old.map_or(found, |old| old.either(found)));
        if new != old {
            shapes[value.index()] = new;
            work.extend(uses.leaving(value));
        }
    }
    shapes.into_iter().map(|shape| shape.unwrap_or(Unknown)).collect()
}

fn shape_of(code: &Code, value: ValueId, operands: [Shape; 4]) -> Shape {
    let inst = &code[value];
    let used = &operands[..inst.op.arity()];
    match inst.op {
        Op::Const(_) | Op::GetFirst(_) | Op::Ballot => SAME,
        Op::Pattern(index) => {
            let lanes = &code.patterns[index as usize];
            lanes.windows(2).map(|pair| Sure(pair[1].wrapping_sub(pair[0]))).reduce(Shape::either).unwrap_or(Unknown)
        }
        // The rows that indices come from count vertices or invocations.
        Op::Get(_) => Likely(1),
        Op::Shuffle if used.contains(&SAME) => SAME,
        Op::Read(_, Place { spread: Spread::Quad { .. }, .. }) => Unknown,
        Op::Prim(_) | Op::Quad(_) | Op::Load(_) | Op::LoadPair(..) | Op::Read(..)
            if used.iter().all(|&it| it == SAME) =>
        {
            SAME
        }
        Op::Prim(prim) => shape_of_prim(prim, operands, inst.args.map(|operand| code.constant(operand))),
        _ => Unknown,
    }
}

fn shape_of_prim(prim: Prim, [a, b, c, _]: [Shape; 4], constants: [Option<u32>; 4]) -> Shape {
    use Prim::*;
    match (prim, constants[1]) {
        (IAdd, _) => a.with(b, u32::wrapping_add),
        (ISub, _) => a.with(b, u32::wrapping_sub),
        (IMul, Some(factor)) => a.with(SAME, |stride, _| stride.wrapping_mul(factor)),
        (IMul, None) if a.is_flat() && b.is_flat() => Likely(0),
        (Shl, Some(count)) => a.with(SAME, |stride, _| stride.unbounded_shl(count)),
        (Shr | Sar, Some(count)) => a.doubted().with(SAME, |stride, _| stride.unbounded_shr(count)),
        (Shr | Sar | UMulHigh | SDiv, _) if matches!(a.stride(), Some(0 | 1)) && b.is_flat() => Likely(0),
        (SMin | SMax | UMin | UMax | And | AndNot | Or | Xor, _) if b.is_flat() => a.doubted(),
        (SMin | SMax | UMin | UMax | And | Or | Xor, _) if a.is_flat() => b.doubted(),
        (Select, _) if a == SAME && b == c => b,
        // The constant stands for an index that is out of range.
        (Select, Some(_)) => c.doubted(),
        (Select, None) if constants[2].is_some() => b.doubted(),
        (Select, None) => b.either(c).doubted(),
        _ => Unknown,
    }
}
