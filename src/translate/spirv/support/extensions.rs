//! The extensions that are supported, and the blame that falls on the others.
//!
//! Declaring one is never refused, since a module may not use it. But what an unknown one brings fails in ways that
//! the grammar cannot trace to it: an opcode that it lacks, or a type that is wrong without it.

use crate::error::{Error, ErrorKind, printable};

#[rustfmt::skip]
pub(super) const SUPPORTED: &[&str] = &[
    "SPV_KHR_16bit_storage", "SPV_KHR_8bit_storage", "SPV_KHR_bfloat16", "SPV_KHR_compute_shader_derivatives",
    "SPV_KHR_device_group", "SPV_KHR_expect_assume", "SPV_KHR_float_controls", "SPV_KHR_float_controls2", "SPV_KHR_fma",
    "SPV_KHR_fragment_shading_rate", "SPV_KHR_integer_dot_product", "SPV_KHR_maximal_reconvergence", "SPV_KHR_multiview",
    "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info", "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_post_depth_coverage", "SPV_KHR_quad_control", "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_atomic_counter_ops", "SPV_KHR_shader_ballot", "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_subgroup_rotate", "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_subgroup_vote", "SPV_KHR_terminate_invocation", "SPV_KHR_untyped_pointers", "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model", "SPV_KHR_workgroup_memory_explicit_layout",
    "SPV_EXT_demote_to_helper_invocation", "SPV_EXT_descriptor_indexing", "SPV_EXT_fragment_invocation_density",
    "SPV_EXT_fragment_shader_interlock", "SPV_EXT_physical_storage_buffer", "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_64bit_indexing", "SPV_EXT_shader_atomic_float16_add", "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max", "SPV_EXT_shader_image_int64", "SPV_EXT_shader_stencil_export",
    "SPV_EXT_shader_subgroup_partitioned", "SPV_EXT_shader_viewport_index_layer",
    "SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
    "SPV_NV_compute_shader_derivatives", "SPV_NV_shader_subgroup_partitioned", "SPV_NV_shading_rate",
];

const MOST_NAMED: usize = 8;
const LONGEST_NAME: usize = 100;

/// Names those of a module's extensions that we lack, unless the error has named one already.
pub(crate) fn blame(error: Error, declared: impl Iterator<Item = impl AsRef<str>>) -> Error {
    if !matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported) || error.message().contains("SPV_") {
        return error;
    }
    let lacking = declared.filter(|name| !SUPPORTED.contains(&name.as_ref())).take(MOST_NAMED);
    let names: Vec<String> =
        lacking.map(|name| printable(name.as_ref()).chars().take(LONGEST_NAME).collect()).collect();
    if names.is_empty() {
        return error;
    }
    error.unsupported_because(&format!("the module uses {}, which spv2rp does not support", names.join(" and ")))
}
