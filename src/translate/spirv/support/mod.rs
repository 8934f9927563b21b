//! What becomes of each capability, decoration and execution mode.
//!
//! What the tables don't list is refused, so nothing that a later grammar adds can be passed over in silence.

pub(crate) mod extensions;
mod refusals;

use rspirv::dr::Operand;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode};

use super::instruction::Inst;
use super::module::ModuleIndex;
use super::reach::Reach;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    /// The translator reads it, or every shader is run as it asks.
    Honoured,
    /// It cannot change a result.
    Inert,
    Refused,
}

#[rustfmt::skip]
pub(crate) fn of_decoration(decoration: Decoration) -> Support {
    use Decoration::*;
    match decoration {
        SpecId | BuiltIn | Location | Component | Index | Binding | DescriptorSet | Block | BufferBlock | NonWritable
        | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor
        | Flat | PerPrimitiveEXT | Invariant | NoContraction | FPFastMathMode | FPRoundingMode => Support::Honoured,
        // Accesses stay in order and reach one memory, and any index may differ between lanes.
        Volatile | Coherent | Aliased | AliasedPointer | NonUniform => Support::Honoured,
        // Promises and licences, of which we make no use.
        RelaxedPrecision | Restrict | RestrictPointer | Constant | NonReadable | Uniform | UniformId | FuncParamAttr
        | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId | NoSignedWrap | NoUnsignedWrap
        | AliasScopeINTEL | NoAliasINTEL | CacheControlLoadINTEL | CacheControlStoreINTEL => Support::Inert,
        // There is no perspective, and the one sample is at the pixel's centre.
        NoPerspective | Centroid | Sample => Support::Honoured,
        OverrideCoverageNV => Support::Inert,
        // For the stages and fixed functions around the shader.
        Patch | Stream | XfbBuffer | XfbStride | PassthroughNV | ViewportRelativeNV | SecondaryViewportRelativeNV
        | PerTaskNV => Support::Inert,
        // For linkers and reflection. Offsets give the layout, and a job gives an attachment by its binding.
        LinkageAttributes | UserSemantic | UserTypeGOOGLE | CounterBuffer | GLSLShared | GLSLPacked
        | InputAttachmentIndex => Support::Inert,
        // They mark images for instructions that are refused by themselves.
        WeightTextureQCOM | BlockMatchTextureQCOM | BlockMatchSamplerQCOM | BoundSamplerNV | BoundImageNV => Support::Inert,
        _ => Support::Refused,
    }
}

#[rustfmt::skip]
pub(crate) fn of_execution_mode(mode: ExecutionMode) -> Support {
    use ExecutionMode::*;
    match mode {
        LocalSize | LocalSizeId | EarlyFragmentTests | ContractionOff | FPFastMathDefault | SubgroupSize
        | DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR | OriginLowerLeft | PixelCenterInteger
        | DenormFlushToZero | RoundingModeRTZ => Support::Honoured,
        // Every shader is run like this.
        OriginUpperLeft | DepthReplacing | StencilRefReplacingEXT | EarlyAndLateFragmentTestsAMD
        | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE
        | SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR | QuadDerivativesKHR | RequireFullQuadsKHR
        | PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT | SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT
        | ShadingRateInterlockOrderedEXT | ShadingRateInterlockUnorderedEXT => Support::Honoured,
        // Promises and hints.
        DepthGreater | DepthLess | DepthUnchanged | StencilRefUnchangedFrontAMD | StencilRefGreaterFrontAMD
        | StencilRefLessFrontAMD | StencilRefUnchangedBackAMD | StencilRefGreaterBackAMD | StencilRefLessBackAMD
        | LocalSizeHint | LocalSizeHintId | VecTypeHint => Support::Inert,
        // No test drops a sample, nothing is captured, no pixel is drawn twice, and no buffer needs 64-bit indices.
        PostDepthCoverage | Xfb | NonCoherentColorAttachmentReadEXT | NonCoherentDepthAttachmentReadEXT
        | NonCoherentStencilAttachmentReadEXT | NonCoherentTileAttachmentReadQCOM | Shader64BitIndexingEXT => Support::Inert,
        _ => Support::Refused,
    }
}

/// The other capabilities are let through, and refused at the first instruction or type that needs them.
fn is_refused(capability: Capability) -> bool {
    use Capability::*;
    matches!(capability, GenericPointer | RayTracingKHR | RayTracingNV)
        || matches!(capability, RayQueryKHR | RayTracingProvisionalKHR | RayQueryProvisionalKHR)
}

/// Refuses the capabilities, kinds of memory and decorations that an entry point needs and we lack.
pub(crate) fn check(module: &ModuleIndex, reach: &Reach) -> Result<()> {
    let refuse =
        |inst: Inst, what: &str| Err(module.stream.locate(module.refusal(what, &inst.operands[0]), inst.index));
    // Capabilities belong to the module, so among several entry points only their uses tell who needs them.
    let is_shared = module.has_several_entry_points();
    for &inst in &module.globals {
        match *inst.operands {
            [Operand::Capability(capability)]
                if matches!(capability, Capability::Kernel | Capability::Addresses)
                    || is_refused(capability) && !is_shared =>
            {
                return refuse(inst, "the capability");
            }
            [Operand::AddressingModel(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64), _] => {}
            [Operand::AddressingModel(_), _] => return refuse(inst, "the addressing model"),
            _ => {}
        }
    }
    let refused = module.all_decorations().filter(|&((id, _), inst)| match inst.operands.first() {
        Some(&Operand::Decoration(it)) => of_decoration(it) == Support::Refused && reach.contains(id),
        _ => false,
    });
    refused.min_by_key(|(_, inst)| inst.index).map_or(Ok(()), |(_, inst)| refuse(inst, "the decoration"))
}

#[cfg(test)]
mod tests;
