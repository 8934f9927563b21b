//! The entry point's execution modes, and its stage.

use rspirv::dr::Operand;
use spirv::{BuiltIn, Capability, ExecutionMode, FPFastMathMode, Op};

use super::fusion::allows_contraction;
use super::{Meaning, Translator};
use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{SUBGROUP_LANES, Stage};
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::support::{self, Support};

impl<'m> Translator<'_, 'm> {
    pub(super) fn execution_modes(&mut self, entry: Inst<'m>) -> Result<()> {
        let module = self.module;
        let mut size = None;
        let mut source = entry;
        for &inst in module.globals.iter().filter(|it| matches!(it.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            let located = |error| module.stream.locate(error, inst.index);
            if inst.id(0)? != entry.id(1)? {
                continue;
            }
            let Some(&Operand::ExecutionMode(mode)) = inst.operands.get(1) else { continue };
            let operands = inst.skip(2);
            let sides = match mode {
                ExecutionMode::LocalSize => operands.literals(),
                ExecutionMode::LocalSizeId => operands.ids().map(|id| self.constant_word(id)).collect(),
                _ => {
                    self.execution_mode(mode, operands).map_err(located)?;
                    continue;
                }
            };
            size = Some(sides.map_err(located)?);
            source = inst;
        }
        self.workgroup_size(size, source)
    }

    fn execution_mode(&mut self, mode: ExecutionMode, operands: Inst) -> Result<()> {
        let refusal =
            |detail: &str| Error::unsupported(format!("the execution mode {mode:?} is not supported{detail}"));
        match mode {
            ExecutionMode::EarlyFragmentTests => self.tests_early = true,
            ExecutionMode::ContractionOff => self.contracting_types = Some(Vec::new()),
            ExecutionMode::FPFastMathDefault => {
                let scalar = self.types.shape(operands.id(0)?)?.numbers().map(|numbers| numbers.scalar);
                let flags = FPFastMathMode::from_bits_truncate(self.constant_word(operands.id(1)?)?);
                self.contracting_types.get_or_insert_default().extend(scalar.filter(|_| allows_contraction(flags)));
            }
            ExecutionMode::SubgroupSize if operands.literal(0)? != SUBGROUP_LANES => {
                return Err(refusal(&format!(" for another size than {SUBGROUP_LANES}")));
            }
            // It changes which invocations make a quad. Derivatives are refused by themselves.
            ExecutionMode::DerivativeGroupQuadsKHR if self.module.declares(Capability::GroupNonUniformQuad) => {
                return Err(refusal(" together with quad operations"));
            }
            _ if support::of_execution_mode(mode) == Support::Refused => return Err(refusal("")),
            _ => {}
        }
        Ok(())
    }

    /// `size` is what the modes say, and `source` the instruction that says it.
    fn workgroup_size(&mut self, mut size: Option<Vec<u32>>, mut source: Inst<'m>) -> Result<()> {
        let module = self.module;
        let Stage::Compute { .. } = self.program.stage else { return Ok(()) };
        // A constant with this decoration wins over the modes.
        let is_size =
            |it: &&Inst| it.result() != 0 && module.built_in((it.result(), None)) == Some(BuiltIn::WorkgroupSize);
        if let Some(&inst) = module.globals.iter().find(is_size)
            && let Some(Meaning::Data(constant)) = self.globals.get(&inst.result())
        {
            size = constant.expr.words().map(<[u32]>::to_vec);
            source = inst;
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
