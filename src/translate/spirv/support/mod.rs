//! What becomes of each decoration and execution mode, and the refusals that name what a module needs.
//!
//! What the tables don't list is refused, so nothing that a later grammar adds can be passed over in silence.

use rspirv::dr::Operand;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, Op};

use super::instruction::Inst;
use super::module::ModuleIndex;
use super::reach::Reach;
use crate::error::{Error, Result};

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
        NoPerspective | Centroid | Sample | OverrideCoverageNV => Support::Inert,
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
        | DerivativeGroupQuadsKHR => Support::Honoured,
        // Every shader is run like this.
        OriginUpperLeft | DepthReplacing | StencilRefReplacingEXT | EarlyAndLateFragmentTestsAMD
        | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE
        | SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR | QuadDerivativesKHR | RequireFullQuadsKHR
        | DerivativeGroupLinearKHR => Support::Honoured,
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
        || matches!(capability, Int64ImageEXT | FragmentShaderSampleInterlockEXT | FragmentShaderPixelInterlockEXT)
}

/// Refuses the capabilities, kinds of memory and decorations that an entry point needs and we lack.
pub(crate) fn check(module: &ModuleIndex, reach: &Reach) -> Result<()> {
    let refuse = |inst: Inst, message: String| Err(module.stream.locate(Error::unsupported(message), inst.index));
    // Capabilities belong to the module, so among several entry points only their uses tell who needs them.
    let is_shared = module.has_several_entry_points();
    for &inst in &module.globals {
        match *inst.operands {
            [Operand::Capability(capability)]
                if matches!(capability, Capability::Kernel | Capability::Addresses)
                    || is_refused(capability) && !is_shared =>
            {
                return refuse(inst, format!("the capability {capability:?} is not supported"));
            }
            [Operand::AddressingModel(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64), _] => {}
            [Operand::AddressingModel(model), _] => {
                return refuse(inst, format!("the addressing model {model:?} is not supported"));
            }
            _ => {}
        }
    }
    let refused = module.all_decorations().filter_map(|((id, _), inst)| match inst.operands.first() {
        Some(&Operand::Decoration(it)) if of_decoration(it) == Support::Refused && reach.contains(id) => {
            Some((inst, it))
        }
        _ => None,
    });
    match refused.min_by_key(|(inst, _)| inst.index) {
        Some((inst, decoration)) => refuse(inst, format!("the decoration {decoration:?} is not supported")),
        None => Ok(()),
    }
}

impl ModuleIndex<'_> {
    /// The refusal of an instruction, which names the capability that it belongs to.
    pub(crate) fn unsupported(&self, inst: Inst) -> Error {
        // Atomics on floats have a capability for each width.
        let float = self.definition(inst.result_type()).filter(|ty| ty.op == Op::TypeFloat);
        let width = float.and_then(|ty| ty.literal(0).ok()).map(|bits| format!("Float{bits}"));
        let is_of_width = |it: &Capability| width.as_ref().is_some_and(|width| format!("{it:?}").contains(width));
        let note = self.capability_note(&narrowed(inst.capabilities(), is_of_width));
        Error::unsupported(format!("Op{:?}{note} is not supported here", inst.op))
    }

    /// ` (capability A)`, for those of the choices that the module declares, or else for all.
    pub(crate) fn capability_note(&self, choices: &[Capability]) -> String {
        let names: Vec<String> =
            narrowed(choices, |&it| self.declares(it)).iter().map(|it| format!("{it:?}")).collect();
        if names.is_empty() { String::new() } else { format!(" (capability {})", names.join(" or ")) }
    }
}

/// The choices that fit, or all if none does.
fn narrowed(choices: &[Capability], fits: impl Fn(&Capability) -> bool) -> Vec<Capability> {
    let fitting: Vec<Capability> = choices.iter().copied().filter(fits).collect();
    if fitting.is_empty() { choices.to_vec() } else { fitting }
}

#[cfg(test)]
mod tests;
