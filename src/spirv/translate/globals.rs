//! Types, constants, specialization and execution modes.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::{Translator, Value};
use crate::error::{bail, ensure};
use crate::ir::Expr;
use crate::listing::{Number, Scalar, SpecConstant, Stage};
use crate::spirv::instruction::Inst;
use crate::{Error, Result, limits};

impl Translator<'_, '_> {
    pub(super) fn declare_globals(&mut self, given: &[(String, Number)]) -> Result<()> {
        for &inst in &self.module.globals {
            self.global(inst, given).map_err(|error| self.module.stream.locate(error, inst.index))?;
        }
        self.globals = std::mem::take(&mut self.frame.values);
        let constants = &mut self.program.constants;
        constants.sort_by(|a, b| (a.id, &a.name, a.bits).cmp(&(b.id, &b.name, b.bits)));
        SpecConstant::check_keys(constants, given)
    }

    fn global(&mut self, inst: Inst, given: &[(String, Number)]) -> Result<()> {
        match (inst.op, inst.operands.first()) {
            (Op::TypeArray, _) => {
                let length = self.constant_word(inst.id(1)?)?;
                ensure!(length > 0, "an array needs at least one element");
                self.types.declare(inst, Some(length))?;
            }
            (op, _) if op.is_type() => self.types.declare(inst, None)?,
            (Op::Constant | Op::SpecConstant, _) => self.scalar_constant(inst, inst.wide_literal(0)?, given)?,
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.scalar_constant(inst, 1, given)?,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.scalar_constant(inst, 0, given)?,
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => self.fold(inst, Op::CompositeConstruct)?,
            (Op::ConstantNull | Op::Undef, _) => self.fold(inst, Op::Undef)?,
            (Op::SpecConstantOp, Some(Operand::LiteralSpecConstantOpInteger(op))) => self.fold(inst.skip(1), *op)?,
            (Op::Variable, _) => _ = self.frame.values.insert(inst.result(), Value::Unused),
            (Op::Capability | Op::Extension | Op::ExtInstImport | Op::MemoryModel | Op::EntryPoint | Op::Nop, _) => {}
            (Op::ExecutionMode | Op::ExecutionModeId | Op::DecorationGroup | Op::String | Op::Line | Op::NoLine, _) => {
            }
            (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, _) => {}
            _ if self.module.is_non_semantic(inst) => {}
            _ => return Err(inst.unsupported()),
        }
        Ok(())
    }

    /// Translates a constant as the instruction that computes it, and checks that this left nothing to run.
    fn fold(&mut self, mut inst: Inst, op: Op) -> Result<()> {
        inst.op = op;
        let is_constant = |id| matches!(self.frame.values.get(&id), Some(Value::Data(_)));
        ensure!(inst.ids().all(is_constant), "every operand must be a constant that is defined before this");
        if op == Op::Undef && self.types.shape(inst.result_type()).is_err() {
            return Ok(());
        }
        self.weight += self.result_shape(inst)?.slots() as usize / 8;
        if self.weight > 2 * limits::INLINED_INSTRUCTIONS {
            return Err(Error::limit("the module's constants are past the limit on size"));
        }
        ensure!(!matches!(op, Op::FunctionCall | Op::Phi | Op::Variable), "this operation cannot make a constant");
        self.instruction(inst)?;
        if self.out.is_empty() { Ok(()) } else { Err(inst.unsupported()) }
    }

    fn scalar_constant(&mut self, inst: Inst, literal: u64, given: &[(String, Number)]) -> Result<()> {
        let numbers = self.types.shape(inst.result_type())?.numbers().filter(|numbers| numbers.count() == 1);
        let Some(scalar) = numbers.map(|it| it.scalar).filter(|&it| (it == Scalar::Bool) == inst.operands.is_empty())
        else {
            bail!("the type doesn't fit this kind of constant");
        };
        let (target, mut bits) = ((inst.result(), None), literal & u64::MAX >> (64 - scalar.bits()));
        if let Some(id) = self.module.number(target, Decoration::SpecId) {
            let name = self.module.name(target).unwrap_or_else(|| format!("_{id}"));
            let mut constant = SpecConstant { id, name, scalar, bits };
            bits = constant.given(given)?.unwrap_or(bits);
            constant.bits = bits;
            self.program.constants.push(constant);
        }
        self.define(inst, Expr::Constant(scalar.slot_words(bits).collect()))
    }

    pub(super) fn execution_modes(&mut self, entry: Inst) -> Result<()> {
        let module = self.module;
        let (mut size, mut source) = (None, entry);
        for &inst in module.globals.iter().filter(|it| matches!(it.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            let located = |error| module.stream.locate(error, inst.index);
            let (Some(Operand::ExecutionMode(mode)), true) = (inst.operands.get(1), inst.id(0)? == entry.id(1)?) else {
                continue;
            };
            let sides = match mode {
                ExecutionMode::LocalSize => inst.skip(2).literals(),
                ExecutionMode::LocalSizeId => inst.skip(2).ids().map(|id| self.constant_word(id)).collect(),
                ExecutionMode::DenormFlushToZero
                | ExecutionMode::RoundingModeRTZ
                | ExecutionMode::OriginLowerLeft
                | ExecutionMode::PixelCenterInteger => {
                    Err(Error::unsupported(format!("the execution mode {mode:?} is not supported")))
                }
                _ => continue,
            };
            (size, source) = (Some(sides.map_err(located)?), inst);
        }
        let Stage::Compute { .. } = self.program.stage else { return Ok(()) };
        // A constant with this decoration wins over the modes.
        let is_size =
            |it: &&Inst| it.result() != 0 && module.built_in((it.result(), None)) == Some(BuiltIn::WorkgroupSize);
        if let Some(&inst) = module.globals.iter().find(is_size)
            && let Some(Value::Data(constant)) = self.globals.get(&inst.result())
        {
            (size, source) = (constant.expr.words().map(<[u32]>::to_vec), inst);
        }
        let Some(workgroup) = size.and_then(|size| <[u32; 3]>::try_from(size).ok()).filter(|size| !size.contains(&0))
        else {
            return Err(
                module.error_at(source, "a compute shader needs a workgroup size of at least 1 by 1 by 1".into())
            );
        };
        if workgroup.iter().fold(1u32, |count, &side| count.saturating_mul(side)) > limits::WORKGROUP_INVOCATIONS {
            let message = format!(
                "the workgroup size {workgroup:?} is past the limit of {} invocations",
                limits::WORKGROUP_INVOCATIONS
            );
            return Err(module.stream.locate(Error::limit(message), source.index));
        }
        self.program.stage = Stage::Compute { workgroup };
        Ok(())
    }

    pub(super) fn only_in_fragments(&self) -> Result<()> {
        match self.program.stage {
            Stage::Fragment => Ok(()),
            other => Err(Error::unsupported(format!(
                "this needs the fragment stage, and is not supported in a {} shader",
                other.name()
            ))),
        }
    }
}
