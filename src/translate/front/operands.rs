//! Reads operands by their types, and keeps narrow numbers in the form that slots hold them in.

use super::pointer::Pointer;
use super::{Data, Meaning, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{DataShape, Form, Math, Numbers, Scalar, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::same_scalar;

/// How an instruction reads its operands, whatever sign their types have.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Class {
    Float,
    Signed,
    Unsigned,
    Bool,
}

impl Class {
    pub fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Class::Bool,
            Scalar::Int(_) => Class::Signed,
            Scalar::Uint(_) | Scalar::Address => Class::Unsigned,
            Scalar::Float(_) | Scalar::BFloat => Class::Float,
        }
    }

    pub fn holds(self, scalar: Scalar) -> bool {
        self == Self::of(scalar) || scalar.is_integer() && matches!(self, Class::Signed | Class::Unsigned)
    }

    pub fn ty(self, scalar: Scalar) -> Type {
        match (self, scalar.slots()) {
            (Class::Float, 1) => Type::Float,
            (Class::Float, _) => Type::Double,
            (Class::Signed | Class::Bool, 1) => Type::Int,
            (Class::Signed | Class::Bool, _) => Type::Long,
            (Class::Unsigned, 1) => Type::Uint,
            (Class::Unsigned, _) => Type::Ulong,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Class::Float => "floats",
            Class::Signed | Class::Unsigned => "integers",
            Class::Bool => "booleans",
        }
    }
}

/// A scalar, vector or matrix, ready for ops of type `ty`.
#[derive(Clone)]
pub(super) struct Typed {
    pub expr: Expr,
    pub numbers: Numbers,
    pub ty: Type,
}

impl Translator<'_, '_> {
    pub(super) fn value(&mut self, id: Id) -> Result<Meaning> {
        match self.frame.values.get(&id).or_else(|| self.globals.get(&id)) {
            Some(Meaning::Unused) => self.first_use(id),
            Some(value) => Ok(value.clone()),
            None => bail!("{} is not a value that is defined before this use", self.module.stream.id_name(id)),
        }
    }

    pub(super) fn data(&mut self, id: Id) -> Result<Data> {
        match self.value(id)? {
            Meaning::Data(data) => Ok(data),
            Meaning::Pointer(pointer) => self.pointer_as_value(&pointer, self.type_of(id)),
            _ => bail!("{} is an image or sampler, where numbers are needed", self.module.stream.id_name(id)),
        }
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.value(id)? {
            Meaning::Pointer(mut pointer) => {
                self.name_pointer(id, &mut pointer);
                Ok(pointer)
            }
            Meaning::Data(address) if self.types.pointer(self.type_of(id)).is_ok() => {
                self.pointer_from(address.expr, self.type_of(id))
            }
            _ => bail!("{} is not a pointer", self.module.stream.id_name(id)),
        }
    }

    pub(super) fn type_of(&self, id: Id) -> Id {
        self.module.definition(id).map_or(0, Inst::result_type)
    }

    pub(super) fn result_numbers(&self, inst: Inst, class: Class) -> Result<Numbers> {
        let shape = self.types.shape(inst.result_type())?;
        let numbers = shape.numbers().filter(|numbers| class.holds(numbers.scalar));
        numbers.ok_or_else(|| Error::invalid(format!("the result type is {shape}, but must be of {}", class.noun())))
    }

    pub(super) fn typed(&mut self, id: Id, class: Class) -> Result<Typed> {
        let Data { expr, shape } = self.data(id)?;
        let Some(numbers) = shape.numbers().filter(|numbers| class.holds(numbers.scalar)) else {
            bail!("{} is {shape}, but must be of {}", self.module.stream.id_name(id), class.noun());
        };
        let expr = if class == Class::Signed { sign_extended(expr, numbers.scalar) } else { expr };
        Ok(Typed { expr, numbers, ty: class.ty(numbers.scalar) })
    }

    /// An operand that must have this type, but for its sign.
    pub(super) fn like(&mut self, id: Id, class: Class, wanted: Numbers) -> Result<Expr> {
        let Typed { expr, numbers, .. } = self.typed(id, class)?;
        if (numbers.rows, numbers.columns) != (wanted.rows, wanted.columns)
            || !same_scalar(numbers.scalar, wanted.scalar)
        {
            let shape = |numbers| DataShape::new(Form::Numbers(numbers));
            bail!("{} is {}, but must be {}", self.module.stream.id_name(id), shape(numbers)?, shape(wanted)?);
        }
        Ok(expr)
    }

    /// The first `N` operands, which must all have this type.
    pub(super) fn all_like<const N: usize>(&mut self, inst: Inst, class: Class, wanted: Numbers) -> Result<[Expr; N]> {
        let mut operands = [const { Expr::Concat(Vec::new()) }; N];
        for (at, operand) in operands.iter_mut().enumerate() {
            *operand = self.like(inst.id(at)?, class, wanted)?;
        }
        Ok(operands)
    }

    pub(super) fn condition(&mut self, id: Id) -> Result<Expr> {
        self.like(id, Class::Bool, Numbers::vector(Scalar::Bool, 1))
    }

    /// Integers of any width as 32-bit ones. A long that doesn't fit stays out of every range.
    pub(super) fn words(&mut self, id: Id, count: u32) -> Result<Expr> {
        let declared = self.data(id)?.shape.numbers().map_or(Class::Signed, |numbers| Class::of(numbers.scalar));
        let class = if declared == Class::Unsigned { declared } else { Class::Signed };
        let Typed { expr, numbers, ty } = self.typed(id, class)?;
        ensure!(numbers.count() >= count, "{} needs {count} components", self.module.stream.id_name(id));
        let expr = expr.part(0, count * ty.slots());
        Ok(if ty.slots() == 1 { expr } else { low_words(saturated(expr, ty)) })
    }

    pub(super) fn floats(&mut self, id: Id, count: u32) -> Result<Expr> {
        let Typed { expr, numbers, ty } = self.typed(id, Class::Float)?;
        ensure!(
            numbers.count() >= count && ty == Type::Float,
            "{} needs {count} floats",
            self.module.stream.id_name(id)
        );
        Ok(expr.part(0, count))
    }

    pub(super) fn constant_word(&mut self, id: Id) -> Result<u32> {
        match self.words(id, 1)?.words() {
            Some(words) => Ok(words[0]),
            None => bail!("{} must be a constant", self.module.stream.id_name(id)),
        }
    }
}

fn saturated(longs: Expr, ty: Type) -> Expr {
    let bound = |bits: i64| Expr::integers(ty, bits as u64, longs.len() / 2);
    let low = bound(if ty.is_signed() { i32::MIN.into() } else { 0 });
    let high = bound(if ty.is_signed() { i32::MAX.into() } else { u32::MAX.into() });
    longs.binary(Math::Max, ty, low).binary(Math::Min, ty, high)
}

pub(super) fn low_words(longs: Expr) -> Expr {
    let slots = (0..longs.len()).step_by(2).collect();
    longs.pick(slots)
}

pub(super) fn sign_extended(value: Expr, scalar: Scalar) -> Expr {
    let unused = 32u32.saturating_sub(scalar.bits());
    value.with_word(Math::Shl, Type::Int, unused).with_word(Math::Shr, Type::Int, unused)
}

/// Brings the result of a 32-bit op back to a narrower type.
pub(super) fn narrowed(value: Expr, scalar: Scalar) -> Expr {
    match scalar {
        Scalar::Float(16) => value.unary(Math::RoundToHalf, Type::Float),
        Scalar::BFloat => value.unary(Math::RoundToBFloat, Type::Float),
        Scalar::Int(bits @ ..32) | Scalar::Uint(bits @ ..32) => value.with_word(Math::And, Type::Int, (1 << bits) - 1),
        _ => value,
    }
}
