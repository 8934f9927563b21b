//! The device features, properties and extensions that a script may require. Any other is unsupported.

use crate::error::{Error, Result};
use crate::script::tokens::shortened;

/// Each of Vulkan's structs by Amber's prefix for it, with the members that hold here.
///
/// `geometryShader` is what lets a fragment shader read `Layer` and `PrimitiveId`. The stage itself is refused.
const FEATURES: &[(&str, &str)] = &[
    (
        "",
        "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader sampleRateShading \
         dualSrcBlend depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines largePoints \
         vertexPipelineStoresAndAtomics fragmentStoresAndAtomics shaderImageGatherExtended \
         shaderStorageImageExtendedFormats shaderStorageImageMultisample shaderStorageImageReadWithoutFormat \
         shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing \
         shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing \
         shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 \
         shaderInt16 shaderResourceResidency shaderResourceMinLod",
    ),
    ("BufferDeviceAddressFeatures.", "bufferDeviceAddress"),
    ("ComputeShaderDerivativesFeaturesKHR.", "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
    ("DepthClampZeroOneFeatures.", "depthClampZeroOne"),
    (
        "DescriptorIndexingFeatures.",
        "shaderUniformTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayDynamicIndexing \
         shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing \
         shaderStorageBufferArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing \
         shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing \
         descriptorBindingPartiallyBound descriptorBindingVariableDescriptorCount runtimeDescriptorArray",
    ),
    ("Float16Int8Features.", "shaderFloat16 shaderInt8"),
    (
        "FloatControlsProperties.",
        "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 \
         shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 \
         shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 \
         shaderDenormFlushToZeroFloat64 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 \
         shaderRoundingModeRTEFloat64 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 \
         shaderRoundingModeRTZFloat64",
    ),
    (
        "FragmentShaderInterlockFeaturesEXT.",
        "fragmentShaderSampleInterlock fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock",
    ),
    ("IndexTypeUint8Features.", "indexTypeUint8"),
    (
        "ShaderAtomicFloatFeaturesEXT.",
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics \
         shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd \
         shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics \
         shaderImageFloat32AtomicAdd",
    ),
    (
        "ShaderAtomicFloat2FeaturesEXT.",
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
         shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics \
         shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax \
         shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax",
    ),
    ("ShaderAtomicInt64Features.", "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    ("ShaderBfloat16FeaturesKHR.", "shaderBFloat16Type shaderBFloat16DotProduct"),
    ("ShaderDemoteToHelperInvocationFeatures.", "shaderDemoteToHelperInvocation"),
    ("ShaderExpectAssumeFeaturesKHR.", "shaderExpectAssume"),
    ("ShaderImageAtomicInt64FeaturesEXT.", "shaderImageInt64Atomics"),
    ("ShaderQuadControlFeaturesKHR.", "shaderQuadControl"),
    ("ShaderRelaxedExtendedInstructionFeaturesKHR.", "shaderRelaxedExtendedInstruction"),
    ("ShaderReplicatedCompositesFeaturesEXT.", "shaderReplicatedComposites"),
    ("ShaderSubgroupExtendedTypesFeatures.", "shaderSubgroupExtendedTypes"),
    ("ShaderSubgroupRotateFeaturesKHR.", "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    ("Storage8BitFeatures.", "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    (
        "Storage16BitFeatures.",
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16",
    ),
    ("SubgroupSizeControl.", "subgroupSizeControl computeFullSubgroups"),
    (
        "SubgroupSupportedOperations.",
        "basic vote arithmetic ballot shuffle shuffleRelative clustered quad partitionedNV",
    ),
    ("SubgroupSupportedStages.", "vertex fragment compute"),
    ("VariablePointerFeatures.", "variablePointers variablePointersStorageBuffer"),
    ("VulkanMemoryModelFeatures.", "vulkanMemoryModel vulkanMemoryModelDeviceScope"),
];

/// Each vendor's prefix, with the rest of its names.
const EXTENSIONS: &[(&str, &str)] = &[
    (
        "VK_KHR_",
        "8bit_storage 16bit_storage buffer_device_address compute_shader_derivatives depth_clamp_zero_one \
         format_feature_flags2 get_physical_device_properties2 index_type_uint8 maintenance1 maintenance2 \
         maintenance3 maintenance4 relaxed_block_layout sampler_mirror_clamp_to_edge shader_atomic_int64 \
         shader_bfloat16 shader_draw_parameters shader_expect_assume shader_float16_int8 shader_float_controls \
         shader_float_controls2 shader_fma shader_integer_dot_product shader_maximal_reconvergence \
         shader_non_semantic_info shader_quad_control shader_relaxed_extended_instruction \
         shader_subgroup_extended_types shader_subgroup_rotate shader_subgroup_uniform_control_flow \
         shader_terminate_invocation shader_untyped_pointers spirv_1_4 storage_buffer_storage_class \
         uniform_buffer_standard_layout variable_pointers vulkan_memory_model workgroup_memory_explicit_layout \
         zero_initialize_workgroup_memory",
    ),
    (
        "VK_EXT_",
        "4444_formats buffer_device_address depth_clamp_zero_one descriptor_indexing fragment_shader_interlock \
         image_robustness index_type_uint8 primitive_topology_list_restart scalar_block_layout shader_atomic_float \
         shader_atomic_float2 shader_demote_to_helper_invocation shader_image_atomic_int64 \
         shader_replicated_composites shader_stencil_export shader_subgroup_ballot shader_subgroup_vote \
         subgroup_size_control",
    ),
    ("VK_AMD_", "shader_early_and_late_fragment_tests"),
    ("VK_GOOGLE_", "decorate_string hlsl_functionality1 user_type"),
    ("VK_NV_", "compute_shader_derivatives shader_subgroup_partitioned"),
];

pub(super) fn feature(name: &str) -> Result<()> {
    require("device feature", name, FEATURES)
}

pub(super) fn extension(name: &str) -> Result<()> {
    require("extension", name, EXTENSIONS)
}

fn require(what: &str, name: &str, table: &[(&str, &str)]) -> Result<()> {
    let all = || table.iter().flat_map(|(prefix, rests)| rests.split(' ').map(move |rest| (*prefix, rest)));
    if all().any(|(prefix, rest)| name.strip_prefix(prefix) == Some(rest)) {
        return Ok(());
    }
    let error =
        Error::unsupported(format!("the script needs the {what} `{}`, which is not supported", shortened(name)));
    // Real names are much alike, so only a slip of the keys gets a suggestion.
    let mut known = all().map(|(prefix, rest)| format!("{prefix}{rest}"));
    Err(match known.find(|known| strsim::osa_distance(known, shortened(name)) == 1) {
        Some(known) => error.with_help(format!("did you mean `{known}`?")),
        None => error,
    })
}
