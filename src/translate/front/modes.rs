//! The entry point's execution modes, and its stage.

use rspirv::dr::Operand;
use spirv::{BuiltIn, ExecutionMode, FPFastMathMode, Op};

use super::fusion::allows_contraction;
use super::{Meaning, Translator};
use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{Quads, Stage};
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
        self.workgroup_size(size, source)?;
        self.program.modes.check(self.program.stage).map_err(|error| module.stream.locate(error, entry.index))
    }

    fn execution_mode(&mut self, mode: ExecutionMode, operands: Inst) -> Result<()> {
        let modes = &mut self.program.modes;
        match mode {
            ExecutionMode::EarlyFragmentTests => modes.tests_early = true,
            ExecutionMode::ContractionOff => self.contracting_types = Some(Vec::new()),
            ExecutionMode::FPFastMathDefault => {
                let scalar = self.types.shape(operands.id(0)?)?.numbers().map(|numbers| numbers.scalar);
                let flags = FPFastMathMode::from_bits_truncate(self.constant_word(operands.id(1)?)?);
                self.contracting_types.get_or_insert_default().extend(scalar.filter(|_| allows_contraction(flags)));
            }
            ExecutionMode::SubgroupSize => modes.subgroup_size = Some(operands.literal(0)?),
            ExecutionMode::DerivativeGroupLinearKHR => modes.quads = Some(Quads::Linear),
            ExecutionMode::DerivativeGroupQuadsKHR => modes.quads = Some(Quads::Squares),
            ExecutionMode::OriginLowerLeft => modes.counts_from_bottom = true,
            ExecutionMode::PixelCenterInteger => modes.has_whole_centres = true,
            _ if support::of_execution_mode(mode) == Support::Refused => {
                return Err(self.module.refusal("the execution mode", &mode.into()));
            }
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

    pub(super) fn only_with_quads(&self) -> Result<()> {
        match self.program.stage {
            stage if self.program.modes.has_quads(stage) => Ok(()),
            Stage::Compute { .. } if !self.is_call => {
                Err(Error::unsupported("this needs quads, and the compute shader declares none")
                    .with_help("it needs the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR"))
            }
            _ => self.only_in_fragments(),
        }
    }

    pub(super) fn only_in_fragments(&self) -> Result<()> {
        match self.program.stage {
            Stage::Fragment => Ok(()),
            _ if self.is_call => Err(Error::unsupported("a call has no pixel, and so no derivatives or `discard`")),
            other => Err(Error::unsupported(format!(
                "this needs the fragment stage, and is not supported in a {} shader",
                other.name()
            ))),
        }
    }
}
