//! The instructions of GLSL.std.450 that pack a vector into words, and unpack it.

use spirv::GlslStd450Op as Glsl;

use super::Translator;
use super::convert::split_words;
use super::operands::{Class, narrowed, sign_extended};
use crate::error::Result;
use crate::listing::{Math, Numbers, Scalar, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::{Id, Inst};

/// A field of a word that stands for a number from 0 to 1, or from -1 to 1.
#[derive(Clone, Copy)]
struct Normalized {
    bits: u32,
    is_signed: bool,
}

const SNORM8: Normalized = Normalized { bits: 8, is_signed: true };
const UNORM8: Normalized = Normalized { bits: 8, is_signed: false };
const SNORM16: Normalized = Normalized { bits: 16, is_signed: true };
const UNORM16: Normalized = Normalized { bits: 16, is_signed: false };

impl Normalized {
    fn per_word(self) -> u32 {
        32 / self.bits
    }

    /// The number, for each field of a word.
    fn splat(self, number: f64) -> Expr {
        Expr::reals(Type::Float, number, self.per_word())
    }

    fn least(self) -> Expr {
        self.splat(if self.is_signed { -1.0 } else { 0.0 })
    }

    /// The integer that stands for 1.
    fn scale(self) -> Expr {
        let magnitude_bits = self.bits - u32::from(self.is_signed);
        self.splat(f64::from((1u32 << magnitude_bits) - 1))
    }
}

impl Translator<'_, '_> {
    pub(super) fn packing(&mut self, op: Glsl, inst: Inst) -> Result<Option<Expr>> {
        let id = inst.id(0)?;
        Ok(Some(match op {
            Glsl::PackSnorm4x8 => self.pack(id, SNORM8)?,
            Glsl::PackUnorm4x8 => self.pack(id, UNORM8)?,
            Glsl::PackSnorm2x16 => self.pack(id, SNORM16)?,
            Glsl::PackUnorm2x16 => self.pack(id, UNORM16)?,
            Glsl::UnpackSnorm4x8 => self.unpack(id, SNORM8)?,
            Glsl::UnpackUnorm4x8 => self.unpack(id, UNORM8)?,
            Glsl::UnpackSnorm2x16 => self.unpack(id, SNORM16)?,
            Glsl::UnpackUnorm2x16 => self.unpack(id, UNORM16)?,
            Glsl::PackHalf2x16 => {
                let halves = self.floats(id, 2)?.unary(Math::PackHalf, Type::Float);
                self.join_fields(halves, 16)
            }
            Glsl::UnpackHalf2x16 => split_words(self.words(id, 1)?, 16).unary(Math::UnpackHalf, Type::Int),
            Glsl::PackDouble2x32 => self.like(id, Class::Unsigned, Numbers::vector(Scalar::Uint(32), 2))?,
            Glsl::UnpackDouble2x32 => self.like(id, Class::Float, Numbers::vector(Scalar::Float(64), 1))?,
            _ => return Ok(None),
        }))
    }

    fn pack(&mut self, id: Id, field: Normalized) -> Result<Expr> {
        let ty = Type::Float;
        let vector = self.floats(id, field.per_word())?;
        let clamped = vector.binary(Math::Max, ty, field.least()).binary(Math::Min, ty, field.splat(1.0));
        let mut integers = clamped.binary(Math::Mul, ty, field.scale()).unary(Math::Round, ty).unary(Math::ToInt, ty);
        if field.is_signed {
            integers = narrowed(integers, Scalar::Int(field.bits as u8));
        }
        Ok(self.join_fields(integers, field.bits))
    }

    fn unpack(&mut self, id: Id, field: Normalized) -> Result<Expr> {
        let mut integers = split_words(self.words(id, 1)?, field.bits);
        if field.is_signed {
            integers = sign_extended(integers, Scalar::Int(field.bits as u8));
        }
        let vector = integers.unary(Math::ToFloat, Type::Int).binary(Math::Div, Type::Float, field.scale());
        Ok(if field.is_signed { vector.binary(Math::Max, Type::Float, field.least()) } else { vector })
    }
}
