//! Folds constants and applies the identities that keep every bit of the result.

use super::builder::Draft;
use super::{Inst, Op, Prim, ValueId};

const ALL: u32 = u32::MAX;
const ONE: u32 = 1.0f32.to_bits();
const SIGN: u32 = 1 << 31;

/// What is known of a value in every lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    /// It follows from constants and constant memory alone.
    pub per_job: bool,
    /// It is all ones or zero.
    pub is_mask: bool,
    /// It is no more than this, unsigned.
    pub at_most: u32,
}

impl Facts {
    pub const UNKNOWN: Self = Self { per_job: false, is_mask: false, at_most: ALL };

    /// The facts of a value that control flow picks from two.
    pub fn either(self, other: Self) -> Self {
        Self { per_job: false, is_mask: self.is_mask && other.is_mask, at_most: self.at_most.max(other.at_most) }
    }
}

impl Draft {
    pub fn facts_of(&self, inst: &Inst) -> Facts {
        let operand = |at: usize| self.facts[inst.args[at].index()];
        let per_job = inst.operands().iter().all(|value| self.facts[value.index()].per_job);
        match inst.op {
            Op::Const(bits) => Facts { per_job, is_mask: bits == 0 || bits == ALL, at_most: bits },
            Op::Pattern(index) => {
                Facts { at_most: self.code.patterns[index as usize].into_iter().fold(0, u32::max), ..Facts::UNKNOWN }
            }
            Op::Quad(_) | Op::Shuffle => Facts { per_job: false, ..operand(0) },
            Op::Ballot => Facts { at_most: 0xFF, ..Facts::UNKNOWN },
            Op::Load(memory) | Op::LoadPair(memory, _) => {
                Facts { per_job: per_job && memory.constant, ..Facts::UNKNOWN }
            }
            Op::Prim(Prim::Select) => Facts { per_job, ..operand(1).either(operand(2)) },
            Op::Prim(prim) => {
                let is_mask = match prim {
                    Prim::FEq | Prim::FNe | Prim::FLt | Prim::FLe | Prim::IEq | Prim::SLt => true,
                    Prim::And | Prim::AndNot | Prim::Or | Prim::Xor => operand(0).is_mask && operand(1).is_mask,
                    _ => false,
                };
                Facts { per_job, is_mask, at_most: self.bound(prim, inst.args).unwrap_or(ALL) }
            }
            _ => Facts::UNKNOWN,
        }
    }

    fn bound(&self, prim: Prim, [a, b, ..]: [ValueId; 4]) -> Option<u32> {
        let (x, y) = (self.facts[a.index()].at_most, self.facts[b.index()].at_most);
        match prim {
            Prim::And | Prim::UMin => Some(x.min(y)),
            Prim::AndNot => Some(x),
            Prim::Or | Prim::Xor => Some(ALL.unbounded_shr((x | y).leading_zeros())),
            Prim::IAdd => x.checked_add(y),
            Prim::IMul => x.checked_mul(y),
            Prim::UMulHigh => Some(prim.eval([x, y, 0, 0])),
            Prim::UMax | Prim::SMax if x | y < SIGN => Some(x.max(y)),
            Prim::SMax if y < SIGN => Some(SIGN - 1),
            Prim::SMin if x | y < SIGN => Some(x.min(y)),
            Prim::Shl => x.checked_mul(1u32.checked_shl(y)?),
            Prim::Shr => Some(x.unbounded_shr(self.constant(b).unwrap_or(0))),
            _ => None,
        }
    }

    fn constant(&self, value: ValueId) -> Option<u32> {
        match self.code[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    fn made_by(&self, value: ValueId, prim: Prim) -> Option<[ValueId; 4]> {
        (self.code[value].op == Op::Prim(prim)).then(|| self.code[value].args)
    }

    /// `x` if the value is `!x`.
    fn negated(&self, value: ValueId) -> Option<ValueId> {
        self.made_by(value, Prim::Xor).filter(|args| self.constant(args[1]) == Some(ALL)).map(|args| args[0])
    }

    /// Whether every bit that is set in `inner` is set in `outer`, by a short search.
    fn is_within(&self, inner: ValueId, outer: ValueId, depth: u32) -> bool {
        let Inst { op, args: [a, b, ..] } = self.code[inner];
        let either =
            |values: &[ValueId]| depth > 0 && values.iter().any(|&part| self.is_within(part, outer, depth - 1));
        inner == outer || op == Op::Prim(Prim::And) && either(&[a, b]) || op == Op::Prim(Prim::AndNot) && either(&[a])
    }

    fn word(&mut self, bits: u32) -> ValueId {
        self.append(Inst::new(Op::Const(bits), &[]))
    }

    fn prim(&mut self, prim: Prim, operands: &[ValueId]) -> ValueId {
        self.simplified(Inst::new(Op::Prim(prim), operands))
    }

    fn with_constant(&mut self, prim: Prim, a: ValueId, bits: u32) -> ValueId {
        let b = self.word(bits);
        self.prim(prim, &[a, b])
    }

    pub fn simplified(&mut self, mut inst: Inst) -> ValueId {
        let simpler = match inst.op {
            Op::Prim(prim) => {
                if inst.operands().iter().all(|&value| self.constant(value).is_some()) {
                    return self.word(prim.eval(inst.args.map(|value| self.constant(value).unwrap_or(0))));
                }
                let rank = |value: ValueId| (self.constant(value).is_some(), self.facts[value.index()].per_job, value);
                if prim.commutes() && rank(inst.args[0]) > rank(inst.args[1]) {
                    inst.args.swap(0, 1);
                }
                self.float_identity(prim, inst.args)
                    .or_else(|| self.integer_identity(prim, inst.args))
                    .or_else(|| self.bit_identity(prim, inst.args))
            }
            Op::Quad(_) | Op::Shuffle => Some(inst.args[0]).filter(|value| self.facts[value.index()].per_job),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.append(inst))
    }

    fn float_identity(&mut self, prim: Prim, [a, b, c, _]: [ValueId; 4]) -> Option<ValueId> {
        Some(match (prim, self.constant(b)?) {
            (Prim::FMul | Prim::FDiv, ONE) | (Prim::FAdd, SIGN) | (Prim::FSub, 0) => a,
            (Prim::Fma, ONE) => self.prim(Prim::FAdd, &[a, c]),
            (Prim::Fms, ONE) => self.prim(Prim::FSub, &[a, c]),
            (Prim::Fnma, ONE) => self.prim(Prim::FSub, &[c, a]),
            (Prim::FDiv, bits) if bits << 9 == 0 && (1..254).contains(&(bits << 1 >> 24)) => {
                self.with_constant(Prim::FMul, a, f32::from_bits(bits).recip().to_bits())
            }
            _ => return None,
        })
    }

    fn integer_identity(&mut self, prim: Prim, [a, b, ..]: [ValueId; 4]) -> Option<ValueId> {
        let Facts { is_mask, at_most, .. } = self.facts[a.index()];
        Some(match (prim, self.constant(b)) {
            (Prim::IAdd | Prim::ISub | Prim::Shl | Prim::Shr | Prim::Sar, Some(0)) => a,
            (Prim::IMul | Prim::UMulHigh | Prim::UMin, Some(0)) => b,
            (Prim::ISub, Some(bits)) => self.with_constant(Prim::IAdd, a, bits.wrapping_neg()),
            (Prim::IAdd, Some(bits)) => {
                let [inner, first, ..] = self.made_by(a, Prim::IAdd)?;
                self.with_constant(Prim::IAdd, inner, bits.wrapping_add(self.constant(first)?))
            }
            (Prim::IMul, Some(bits)) if bits.is_power_of_two() => self.with_constant(Prim::Shl, a, bits.ilog2()),
            (Prim::Shr, Some(count)) if at_most.unbounded_shr(count) == 0 => self.word(0),
            (Prim::Sar, _) if at_most < SIGN => self.prim(Prim::Shr, &[a, b]),
            (Prim::IAbs, _) | (Prim::SMax, Some(0)) if at_most < SIGN => a,
            (Prim::UMin, Some(bits)) if at_most <= bits => a,
            (Prim::SMin, Some(bits)) if at_most <= bits && bits < SIGN => a,
            (Prim::SLt, Some(bits)) if at_most < bits && bits < SIGN => self.word(ALL),
            (Prim::SLt, Some(0)) if at_most < SIGN => self.word(0),
            (Prim::IEq, Some(bits)) if at_most < bits => self.word(0),
            (Prim::IEq, Some(ALL)) if is_mask => a,
            (Prim::IEq, Some(0)) if is_mask => self.with_constant(Prim::Xor, a, ALL),
            (Prim::IEq, _) if a == b => self.word(ALL),
            (Prim::SLt | Prim::ISub, _) if a == b => self.word(0),
            (Prim::SMin | Prim::SMax | Prim::UMin | Prim::UMax, _) if a == b => a,
            _ => return None,
        })
    }

    fn bit_identity(&mut self, prim: Prim, [a, b, c, _]: [ValueId; 4]) -> Option<ValueId> {
        const SEARCH: u32 = 3;
        let at_most = self.facts[a.index()].at_most;
        Some(match (prim, self.constant(b)) {
            (Prim::And, Some(0)) | (Prim::Or, Some(ALL)) => b,
            (Prim::Or | Prim::Xor, Some(0)) => a,
            (Prim::And, Some(bits)) if ALL.unbounded_shr(at_most.leading_zeros()) & !bits == 0 => a,
            (Prim::And | Prim::Xor, Some(bits)) => {
                let [inner, first, ..] = self.made_by(a, prim)?;
                self.with_constant(prim, inner, prim.eval([bits, self.constant(first)?, 0, 0]))
            }
            (Prim::And, _) if self.is_within(a, b, SEARCH) => a,
            (Prim::And, _) if self.is_within(b, a, SEARCH) => b,
            (Prim::And, _) => match (self.negated(a), self.negated(b)) {
                (_, Some(cleared)) => self.prim(Prim::AndNot, &[a, cleared]),
                (Some(cleared), _) => self.prim(Prim::AndNot, &[b, cleared]),
                _ => return None,
            },
            (Prim::AndNot, Some(bits)) => self.with_constant(Prim::And, a, !bits),
            (Prim::AndNot, _) if at_most == 0 || self.is_within(a, b, SEARCH) => self.word(0),
            (Prim::AndNot, _) if self.constant(a) == Some(ALL) => self.with_constant(Prim::Xor, b, ALL),
            (Prim::AndNot, _) => {
                let kept = self.negated(b)?;
                self.prim(Prim::And, &[a, kept])
            }
            (Prim::Or, _) if self.is_within(a, b, SEARCH) => b,
            (Prim::Or, _) if self.is_within(b, a, SEARCH) => a,
            (Prim::Or, _) if self.negated(b) == Some(a) => self.word(ALL),
            (Prim::Xor, _) if a == b => self.word(0),
            (Prim::Select, _) => self.select_identity(a, b, c)?,
            _ => return None,
        })
    }

    fn select_identity(&mut self, mask: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        if let Some(bits) = self.constant(mask) {
            return Some(if bits >= SIGN { yes } else { no });
        }
        if let Some(inverse) = self.negated(mask) {
            return Some(self.prim(Prim::Select, &[inverse, no, yes]));
        }
        let on_same_mask = |value| self.made_by(value, Prim::Select).filter(|args| args[0] == mask);
        let is_mask = self.facts[mask.index()].is_mask;
        Some(match (on_same_mask(yes), on_same_mask(no), self.constant(yes), self.constant(no)) {
            _ if yes == no => yes,
            (Some([_, yes, ..]), ..) => self.prim(Prim::Select, &[mask, yes, no]),
            (_, Some([_, _, no, _]), ..) => self.prim(Prim::Select, &[mask, yes, no]),
            _ if is_mask && no == mask => self.prim(Prim::And, &[mask, yes]),
            _ if is_mask && yes == mask => self.prim(Prim::Or, &[mask, no]),
            (.., Some(0)) if is_mask => self.prim(Prim::And, &[mask, yes]),
            (.., Some(0), _) if is_mask => self.prim(Prim::AndNot, &[no, mask]),
            (.., Some(ALL), _) if is_mask => self.prim(Prim::Or, &[mask, no]),
            _ => return None,
        })
    }
}
