//! The execution modes that flush denormals and round toward zero, each for floats of some widths.
//!
//! Both become ops of their own, so the rest of a listing means what it always does.

use rspirv::dr::Operand;
use spirv::{Decoration, ExecutionMode, FPRoundingMode, GlslStd450Op, Op};

use super::operands::Class;
use super::{Data, Meaning, Translator};
use crate::error::{Result, bail};
use crate::listing::{DataShape, Math, Scalar, Type};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::ModuleIndex;

#[derive(Default)]
pub(super) struct FloatControls {
    flushed: Vec<Scalar>,
    truncated: Vec<Scalar>,
}

impl FloatControls {
    /// They are read before the other modes, since specialization constants heed them.
    pub fn of(module: &ModuleIndex, entry: Inst) -> Result<Self> {
        let mut controls = Self::default();
        for &inst in module.globals.iter().filter(|it| it.op == Op::ExecutionMode && it.id(0).ok() == entry.id(1).ok())
        {
            let scalars = match inst.operands.get(1) {
                Some(Operand::ExecutionMode(ExecutionMode::DenormFlushToZero)) => &mut controls.flushed,
                Some(Operand::ExecutionMode(ExecutionMode::RoundingModeRTZ)) => &mut controls.truncated,
                _ => continue,
            };
            match inst.literal(2) {
                Ok(bits @ (16 | 32 | 64)) => scalars.push(Scalar::Float(bits as u8)),
                _ => return Err(module.error_at(inst, "a float has 16, 32 or 64 bits".into())),
            }
        }
        Ok(controls)
    }

    fn flush(&self, value: Expr, shape: &DataShape) -> Expr {
        match shape.numbers().map(|numbers| numbers.scalar).filter(|scalar| self.flushed.contains(scalar)) {
            Some(Scalar::Float(16)) => value.unary(Math::FlushHalf, Type::Float),
            Some(scalar) => value.unary(Math::Flush, Class::Float.ty(scalar)),
            None => value,
        }
    }

    pub fn truncates(&self, shape: &DataShape) -> bool {
        shape.numbers().is_some_and(|numbers| self.truncated.contains(&numbers.scalar))
    }
}

impl Translator<'_, '_> {
    /// Whether a conversion rounds toward zero. Its decoration wins over the mode.
    pub(super) fn converts_toward_zero(&self, inst: Inst) -> Result<bool> {
        match self.module.decoration((inst.result(), None), Decoration::FPRoundingMode).map(|it| it.operands) {
            None => Ok(self.float_controls.truncates(&self.result_shape(inst)?)),
            Some([Operand::FPRoundingMode(FPRoundingMode::RTE)]) => Ok(false),
            Some([Operand::FPRoundingMode(FPRoundingMode::RTZ)]) => Ok(true),
            Some(_) => bail!("Vulkan has only the rounding modes RTE and RTZ"),
        }
    }

    /// Translates an instruction with `translate`, from flushed operands to a flushed and truncated result.
    pub(super) fn under_float_controls(
        &mut self,
        inst: Inst,
        translate: fn(&mut Self, Inst) -> Result<Option<Expr>>,
    ) -> Result<Option<Expr>> {
        let FloatControls { flushed, truncated } = &self.float_controls;
        if flushed.is_empty() && truncated.is_empty() || !self.computes_on_floats(inst) {
            return translate(self, inst);
        }
        let shape = self.result_shape(inst)?;
        // A conversion sees to its own rounding.
        let truncates = self.float_controls.truncates(&shape) && inst.op != Op::FConvert;
        let former_meanings = self.replace_operands(inst, truncates);
        let value = translate(self, inst);
        for (id, meaning) in former_meanings.into_iter().rev() {
            match meaning {
                Some(meaning) => self.frame.values.insert(id, meaning),
                None => self.frame.values.remove(&id),
            };
        }
        let Some(mut value) = value?.filter(|value| value.len() == shape.slots()) else {
            bail!("the result type {shape} doesn't fit the operands");
        };
        if truncates {
            value.for_each_op_mut(&mut Apply::make_truncating);
        }
        if inst.op == Op::ExtInst && inst.literal(1)? == GlslStd450Op::UnpackHalf2x16 as u32 {
            value = self.float_controls.flush(value, &DataShape::vector(Scalar::Float(16), 2));
        }
        Ok(Some(self.float_controls.flush(value, &shape)))
    }

    /// Lets the operands stand for their flushed values, and returns what the frame had for them.
    ///
    /// For an instruction that truncates, constants go into variables, or they would be folded to the nearest.
    fn replace_operands(&mut self, inst: Inst, truncates: bool) -> Vec<(Id, Option<Meaning>)> {
        let mut former_meanings = Vec::new();
        for id in inst.ids() {
            let Some(Meaning::Data(Data { expr, shape })) =
                self.frame.values.get(&id).or(self.globals.get(&id)).cloned()
            else {
                continue;
            };
            let flushed = self.float_controls.flush(expr, &shape);
            let is_folded =
                truncates && flushed.words().is_some() && shape.numbers().is_some_and(|it| it.scalar.is_float());
            let expr = if is_folded { self.snapshot(flushed) } else { self.kept(flushed) };
            former_meanings.push((id, self.frame.values.insert(id, Meaning::Data(Data { expr, shape }))));
        }
        former_meanings
    }

    /// The others only move floats, and keep their bits.
    fn computes_on_floats(&self, inst: Inst) -> bool {
        use Op::*;
        let is_comparison = (FOrdEqual as u32..=FUnordGreaterThanEqual as u32).contains(&(inst.op as u32));
        is_comparison
            || matches!(inst.op, FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | FmaKHR | FConvert | Dot)
            || matches!(inst.op, VectorTimesScalar | MatrixTimesScalar | OuterProduct)
            || matches!(inst.op, VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix)
            || self.module.set_of(inst) == Some("GLSL.std.450")
    }
}
