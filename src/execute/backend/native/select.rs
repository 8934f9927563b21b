//! Picks the instructions for each primitive.

use super::opcode::*;
use super::program::{Action, Program, Temp};
use crate::execute::kernel::{DoubleOp, Half, Prim};

/// Immediates of `SHUFPS`, which take these words of both operands.
const EVEN_WORDS: u8 = 0b10_00_10_00;
const ODD_WORDS: u8 = 0b11_01_11_01;
/// An immediate of `PSHUFD`.
const ODD_WORDS_TWICE: u8 = 0b11_11_01_01;
/// An immediate of `PERMQ`.
const MIDDLE_PAIRS_SWAPPED: u8 = 0b11_01_10_00;
/// Immediates of `PERM2F128`.
const HIGH_HALVES: u8 = 0x31;
const LOW_HALVES: u8 = 0x20;

impl Program {
    pub fn unary(&mut self, opcode: Opcode, a: Temp) -> Temp {
        self.compute(Action::Unary(opcode), &[a])
    }

    pub fn ordered(&mut self, opcode: Opcode, a: Temp, b: Temp) -> Temp {
        self.compute(Action::Binary { opcode, swapped: None }, &[a, b])
    }

    pub fn commuting(&mut self, opcode: Opcode, a: Temp, b: Temp) -> Temp {
        self.compute(Action::Binary { opcode, swapped: Some(opcode) }, &[a, b])
    }

    fn compare(&mut self, relation: u8, converse: u8, a: Temp, b: Temp) -> Temp {
        self.compute(Action::Binary { opcode: CMPPS.with(relation), swapped: Some(CMPPS.with(converse)) }, &[a, b])
    }

    pub fn shift(&mut self, shift: Shift, a: Temp, count: u32) -> Temp {
        self.compute(Action::Shift(shift, count.min(32) as u8), &[a])
    }

    /// `constant` is the second operand, if that is known.
    pub fn primitive(&mut self, prim: Prim, [a, b, c, d]: [Temp; 4], constant: Option<u32>) -> Temp {
        match (prim, constant) {
            (Prim::Shl, Some(count)) => self.shift(Shift::Left, a, count),
            (Prim::Shr, Some(count)) => self.shift(Shift::Right, a, count),
            (Prim::Sar, Some(count)) => self.shift(Shift::Arithmetic, a, count),
            (Prim::Shl, _) => self.ordered(PSLLVD, a, b),
            (Prim::Shr, _) => self.ordered(PSRLVD, a, b),
            (Prim::Sar, _) => self.ordered(PSRAVD, a, b),
            (Prim::FAdd, _) => self.commuting(ADDPS, a, b),
            (Prim::FSub, _) => self.ordered(SUBPS, a, b),
            (Prim::FMul, _) => self.commuting(MULPS, a, b),
            (Prim::FDiv, _) => self.ordered(DIVPS, a, b),
            (Prim::FMin, _) => self.ordered(MINPS, a, b),
            (Prim::FMax, _) => self.ordered(MAXPS, a, b),
            (Prim::ReplaceNan, _) => {
                let is_nan = self.compare(compare::NE, compare::NE, a, a);
                self.compute(Action::Blend, &[is_nan, b, a])
            }
            (Prim::Sqrt, _) => self.unary(SQRTPS, a),
            (Prim::Floor, _) => self.unary(ROUNDPS.with(round::DOWN), a),
            (Prim::Ceil, _) => self.unary(ROUNDPS.with(round::UP), a),
            (Prim::Trunc, _) => self.unary(ROUNDPS.with(round::TO_ZERO), a),
            (Prim::RoundEven, _) => self.unary(ROUNDPS.with(round::EVEN), a),
            (Prim::Fma, _) => self.compute(Action::MultiplyAdd(FMADD132PS), &[a, b, c]),
            (Prim::Fms, _) => self.compute(Action::MultiplyAdd(FMSUB132PS), &[a, b, c]),
            (Prim::Fnma, _) => self.compute(Action::MultiplyAdd(FNMADD132PS), &[a, b, c]),
            (Prim::FEq, _) => self.compare(compare::EQ, compare::EQ, a, b),
            (Prim::FNe, _) => self.compare(compare::NE, compare::NE, a, b),
            (Prim::FLt, _) => self.compare(compare::LT, compare::GT, a, b),
            (Prim::FLe, _) => self.compare(compare::LE, compare::GE, a, b),
            (Prim::IAdd, _) => self.commuting(PADDD, a, b),
            (Prim::ISub, _) => self.ordered(PSUBD, a, b),
            (Prim::IMul, _) => self.commuting(PMULLD, a, b),
            (Prim::UMulHigh, _) => self.multiply_high(a, b, constant.is_some()),
            (Prim::SDiv, _) => self.divide(a, b),
            (Prim::SMin, _) => self.commuting(PMINSD, a, b),
            (Prim::SMax, _) => self.commuting(PMAXSD, a, b),
            (Prim::UMin, _) => self.commuting(PMINUD, a, b),
            (Prim::UMax, _) => self.commuting(PMAXUD, a, b),
            (Prim::IAbs, _) => self.unary(PABSD, a),
            (Prim::IEq, _) => self.commuting(PCMPEQD, a, b),
            (Prim::SLt, _) => self.ordered(PCMPGTD, b, a),
            (Prim::And, _) => self.commuting(PAND, a, b),
            (Prim::AndNot, _) => self.ordered(PANDN, b, a),
            (Prim::Or, _) => self.commuting(POR, a, b),
            (Prim::Xor, _) => self.commuting(PXOR, a, b),
            (Prim::Select, _) => self.compute(Action::Blend, &[a, b, c]),
            (Prim::IntToFloat, _) => self.unary(CVTDQ2PS, a),
            (Prim::FloatToInt, _) => self.unary(CVTTPS2DQ, a),
            (Prim::Double(op, half), _) => self.double(op, half, [a, b, c, d]),
        }
    }

    fn multiply_high(&mut self, a: Temp, b: Temp, b_is_constant: bool) -> Temp {
        let odd_words = PSHUFD.with(ODD_WORDS_TWICE);
        let even = self.commuting(PMULUDQ, a, b);
        let even = self.unary(odd_words, even);
        let (a, b) = (self.unary(odd_words, a), if b_is_constant { b } else { self.unary(odd_words, b) });
        let odd = self.commuting(PMULUDQ, a, b);
        self.ordered(PBLENDD.with(0b1010_1010), even, odd)
    }

    /// A double holds the quotient closely enough, and what is out of range converts to `i32::MIN`.
    fn divide(&mut self, a: Temp, b: Temp) -> Temp {
        let (a, b) = (self.converted_halves(CVTDQ2PD, a), self.converted_halves(CVTDQ2PD, b));
        let [low, high] = [0, 1].map(|half| {
            let quotient = self.ordered(DIVPD, a[half], b[half]);
            self.unary(CVTTPD2DQ, quotient)
        });
        self.ordered(PERM2F128.with(LOW_HALVES), low, high)
    }

    /// Lanes 0 to 3, and 4 to 7.
    fn converted_halves(&mut self, conversion: Opcode, a: Temp) -> [Temp; 2] {
        let high = self.ordered(PERM2F128.with(HIGH_HALVES), a, a);
        [a, high].map(|half| self.unary(conversion, half))
    }

    /// Takes the pairs of words of lanes 0, 1, 4 and 5, and those of the others.
    pub fn half_of_pairs(&mut self, half: Half, [first, second]: [Temp; 2]) -> Temp {
        self.ordered(SHUFPS.with(if half == Half::Low { EVEN_WORDS } else { ODD_WORDS }), first, second)
    }

    fn double(&mut self, op: DoubleOp, half: Half, [a, b, c, d]: [Temp; 4]) -> Temp {
        let opcode = match op {
            DoubleOp::Add => ADDPD,
            DoubleOp::Sub => SUBPD,
            DoubleOp::Mul => MULPD,
            DoubleOp::Div => DIVPD,
            DoubleOp::Sqrt => SQRTPD,
            DoubleOp::Floor => ROUNDPD.with(round::DOWN),
            DoubleOp::Lt => CMPPD.with(compare::LT),
            DoubleOp::Eq => CMPPD.with(compare::EQ),
            DoubleOp::ToFloat => CVTPD2PS,
            DoubleOp::ReplaceNan => {
                let is_number = self.double(DoubleOp::Eq, half, [a, b, a, b]);
                return match half {
                    Half::Low => self.commuting(PAND, is_number, a),
                    Half::High => self.compute(Action::Blend, &[is_number, b, c]),
                };
            }
            DoubleOp::FromFloat => {
                let [low, high] = self.converted_halves(CVTPS2PD, a);
                let mixed = self.half_of_pairs(half, [low, high]);
                return self.unary(PERMQ.with(MIDDLE_PAIRS_SWAPPED), mixed);
            }
        };
        // Lanes 0, 1, 4 and 5, and then the others.
        let [first, second] = [UNPCKLPS, UNPCKHPS].map(|join| {
            let x = self.ordered(join, a, b);
            if Prim::Double(op, half).arity() == 2 {
                return self.unary(opcode, x);
            }
            let y = self.ordered(join, c, d);
            self.ordered(opcode, x, y)
        });
        if op != DoubleOp::ToFloat {
            return self.half_of_pairs(half, [first, second]);
        }
        let mixed = self.ordered(PERM2F128.with(LOW_HALVES), first, second);
        self.unary(PERMQ.with(MIDDLE_PAIRS_SWAPPED), mixed)
    }
}
