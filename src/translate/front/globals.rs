//! Types, constants and their specialization.

use rspirv::dr::Operand;
use spirv::{Decoration, Op};

use super::{Meaning, Translator};
use crate::error::{Error, ErrorKind, Result, bail, ensure};
use crate::limits;
use crate::listing::{Number, Scalar, SpecConstant};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::reach::{Reach, reached_from};

impl<'m> Translator<'_, 'm> {
    pub(super) fn declare_globals(&mut self, given: &[(String, Number)], reach: &Reach) -> Result<()> {
        let by_id = self.also_by_id(given);
        for &inst in &self.module.globals {
            let Err(error) = self.global(inst, &by_id) else { continue };
            // What only another entry point uses need not be supported. A value that doesn't fit is still a mistake.
            let is_settable = self.settable(inst.result()).is_some() && self.types.get(inst.result_type()).is_ok();
            if error.kind() == ErrorKind::Limit || is_settable || !reach.is_for_others(inst.result()) {
                return Err(self.module.stream.locate(error, inst.index));
            }
            self.out.clear();
        }
        self.globals = std::mem::take(&mut self.frame.values);
        let constants = &mut self.program.constants;
        constants.sort_by(|a, b| (a.id, &a.name, a.bits).cmp(&(b.id, &b.name, b.bits)));
        Ok(())
    }

    /// The SpecId and name of a specialization constant.
    fn settable(&self, constant: Id) -> Option<(u32, String)> {
        let id = self.module.number((constant, None), Decoration::SpecId)?;
        Some((id, self.module.name((constant, None)).unwrap_or_else(|| format!("_{id}"))))
    }

    /// A name stands for its constant's SpecId, which other constants may have too.
    fn also_by_id(&self, given: &[(String, Number)]) -> Vec<(String, Number)> {
        let mut all = Vec::new();
        for (key, number) in given {
            let named = self.module.globals.iter().filter_map(|inst| self.settable(inst.result()));
            all.push((key.clone(), *number));
            all.extend(named.filter(|(_, name)| name == key).map(|(id, _)| (id.to_string(), *number)));
        }
        all
    }

    fn array_length(&mut self, length: Id) -> Result<u32> {
        let value = self.constant_word(length)?;
        let is_signed = self.data(length)?.shape.numbers().is_some_and(|it| matches!(it.scalar, Scalar::Int(_)));
        let value = if is_signed { i64::from(value as i32) } else { i64::from(value) };
        if value > 0 {
            return Ok(value as u32);
        }
        let error = Error::invalid(format!("an array needs at least one element, but this has a length of {value}"));
        let sources = reached_from(self.module, [length]).into_iter().filter_map(|id| self.settable(id));
        let names: Vec<String> = sources.map(|(id, name)| format!("`{name}` (SpecId {id})")).collect();
        if names.is_empty() {
            return Err(error);
        }
        Err(error.with_help(format!("set the specialization constant {}", names.join(" or "))))
    }

    fn global(&mut self, inst: Inst<'m>, given: &[(String, Number)]) -> Result<()> {
        match (inst.op, inst.operands.first()) {
            (Op::TypeArray, _) => {
                let length = self.array_length(inst.id(1)?)?;
                self.types.declare(inst, Some(length))?;
            }
            (Op::TypeForwardPointer, _) => self.types.declare_forward(inst.id(0)?)?,
            (op, _) if op.is_type() => self.types.declare(inst, None)?,
            (Op::Constant | Op::SpecConstant, _) => self.scalar_constant(inst, inst.wide_literal(0)?, given)?,
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.scalar_constant(inst, 1, given)?,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.scalar_constant(inst, 0, given)?,
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => self.fold(inst, Op::CompositeConstruct)?,
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                self.fold(inst, Op::CompositeConstructReplicateEXT)?
            }
            (Op::ConstantNull | Op::Undef, _) => self.fold(inst, Op::Undef)?,
            (Op::SpecConstantOp, Some(Operand::LiteralSpecConstantOpInteger(op))) => self.fold(inst.skip(1), *op)?,
            (Op::Variable | Op::UntypedVariableKHR, _) => {
                self.frame.values.insert(inst.result(), Meaning::Unused);
            }
            (Op::Capability | Op::Extension | Op::ExtInstImport | Op::MemoryModel | Op::EntryPoint | Op::Nop, _) => {}
            (Op::ExecutionMode | Op::ExecutionModeId | Op::DecorationGroup | Op::String | Op::Line | Op::NoLine, _) => {
            }
            (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, _) => {}
            _ if self.module.is_non_semantic(inst) => {}
            _ => return Err(self.module.unsupported(inst)),
        }
        Ok(())
    }

    /// Translates a constant as the instruction that computes it, and checks that this left nothing to run.
    fn fold(&mut self, mut inst: Inst<'m>, op: Op) -> Result<()> {
        inst.op = op;
        let is_constant = |id| matches!(self.frame.values.get(&id), Some(Meaning::Data(_)));
        ensure!(inst.ids().all(is_constant), "every operand must be a constant that is defined before this");
        if op == Op::Undef && self.types.shape(inst.result_type()).is_err() {
            return self.handle(inst).map(drop);
        }
        self.weight += self.result_shape(inst)?.slots() as usize / 8;
        if self.weight > 2 * limits::INLINED_INSTRUCTIONS {
            return Err(Error::limit("the module's constants are past the limit on size"));
        }
        let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
        ensure!(!is_variable && !matches!(op, Op::FunctionCall | Op::Phi), "this operation cannot make a constant");
        self.instruction(inst)?;
        if self.out.is_empty() { Ok(()) } else { Err(self.module.unsupported(inst)) }
    }

    fn scalar_constant(&mut self, inst: Inst, literal: u64, given: &[(String, Number)]) -> Result<()> {
        let numbers = self.types.shape(inst.result_type())?.numbers().filter(|numbers| numbers.count() == 1);
        let Some(scalar) = numbers.map(|it| it.scalar).filter(|&it| (it == Scalar::Bool) == inst.operands.is_empty())
        else {
            bail!("the type doesn't fit this kind of constant");
        };
        let mut bits = literal & u64::MAX >> (64 - scalar.bits());
        if let Some((id, name)) = self.settable(inst.result()) {
            let mut constant = SpecConstant { id, name, scalar, bits };
            bits = constant.given(given)?.unwrap_or(bits);
            constant.bits = bits;
            self.program.constants.push(constant);
        }
        self.define(inst, Expr::Constant(scalar.slot_words(bits).collect()))
    }
}
