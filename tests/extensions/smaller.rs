//! The extensions that are an instruction or a built-in or two.

use serde_json::json;
use spv2rp::{Invocation, Job, Shader};

use crate::harness::*;

fn derivatives(grouping: &str) -> Option<spv2rp::Module> {
    let source = format!(
        "layout(local_size_x = 4, local_size_y = 2, derivative_group_{grouping}KHR) in;
        layout(binding = 0) buffer Results {{ vec4 results[]; }};
        layout(binding = 1) uniform sampler2D picture;
        void main() {{
            vec2 at = vec2(gl_LocalInvocationID);
            float value = at.x * at.x + 100 * at.y;
            float level = textureQueryLod(picture, at).y;
            results[gl_LocalInvocationIndex] = vec4(dFdxFine(value), dFdyFine(value), subgroupQuadBroadcast(value, 3), level);
            if (value == 101) results[8].x = 0;
        }}"
    );
    glsl("comp", &["KHR_compute_shader_derivatives", "KHR_shader_subgroup_quad"], &source)
}

fn derivative_job() -> Job<'static> {
    job(
        &json!({"bindings": {"0:0": {"buffer": {"count": 8}}, "picture": {"image": {"size": [4, 4], "mipmaps": true}}}}),
    )
}

#[test]
fn compute_derivatives_are_over_squares_of_local_ids() {
    let Some(module) = derivatives("quads") else { return };
    let results = floats(&run(&module, derivative_job), "0:0");
    let (left, right) = ([1.0, 100.0, 101.0, 2.0], [5.0, 100.0, 109.0, 2.0]);
    assert_eq!(results, [left, left, right, right, left, left, right, right].concat());
    let diagnosed = Shader::new(listing(&module)).run(&mut derivative_job().diagnose(true)).unwrap();
    let past_the_end =
        diagnosed.findings().iter().find(|finding| finding.fault == spv2rp::Fault::IndexOutOfRange).unwrap();
    assert_eq!(past_the_end.invocation, Invocation::Global([1, 1, 0]));
}

#[test]
fn or_over_four_consecutive_indices() {
    let Some(module) = derivatives("linear") else { return };
    let results = floats(&run(&module, derivative_job), "0:0");
    assert_eq!(
        results[..16],
        [[1.0, 4.0, 9.0, 3.0], [1.0, 8.0, 9.0, 3.0], [5.0, 4.0, 9.0, 3.0], [5.0, 8.0, 9.0, 3.0]].concat()
    );
}

#[test]
fn hints_and_replicated_composites_give_their_operands() {
    let needs = "OpCapability ExpectAssumeKHR\nOpCapability ReplicatedCompositesEXT
        OpExtension \"SPV_KHR_expect_assume\"\nOpExtension \"SPV_EXT_replicated_composites\"";
    let declarations = "%pairs = OpTypeArray %uvec2 %3\n%sevens = OpConstantCompositeReplicateEXT %uvec2 %7
        %table = OpSpecConstantCompositeReplicateEXT %pairs %sevens";
    let body = "%small = OpULessThan %bool %id %4\nOpAssumeTrueKHR %small\n%likely = OpExpectKHR %uint %id %0
        %four = OpCompositeConstructReplicateEXT %uvec4 %likely\n%last = OpCompositeExtract %uint %four 3
        %seven = OpCompositeExtract %uint %table 2 1\n%sum = OpIAdd %uint %last %seven\nOpStore %a_id %sum";
    assert_eq!(Compute { needs, declarations, body, ..Compute::default() }.run(&[0; 4], &[0])[0], [7, 8, 9, 10]);
}

#[test]
fn an_undefined_image_reads_as_zero_and_takes_no_writes() {
    let declarations =
        "%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui\n%none = OpUndef %Image\n%origin = OpConstantNull %uvec2";
    let body = "%other = OpUndef %Image\nOpImageWrite %other %origin %9
        %texel = OpImageRead %uvec4 %none %origin\n%red = OpCompositeExtract %uint %texel 0\nOpStore %a_id %red";
    assert_eq!(Compute { declarations, body, ..Compute::default() }.run(&[5; 4], &[0])[0], [0; 4]);
}

#[test]
fn printf_takes_strings_among_its_values() {
    let needs = "OpExtension \"SPV_KHR_non_semantic_info\"\n%print = OpExtInstImport \"NonSemantic.DebugPrintf\"";
    let modes =
        "OpExecutionMode %main LocalSize 1 1 1\n%format = OpString \"%u %s %u\"\n%text = OpString \"is 50% of\"";
    let body = "%nothing = OpExtInst %void %print 1 %format %2 %text %4";
    let output = run(&Compute { needs, modes, body, ..Compute::default() }.module(), Job::new);
    assert_eq!(output.messages()[0].text, "2 is 50% of 4");
}

#[test]
fn every_texel_of_a_sparse_image_is_resident() {
    let source = "layout(binding = 0) uniform sampler2D picture;
        layout(location = 0) out vec4 result;
        void main() {
            vec4 sampled, fetched, gathered;
            bool all_there = sparseTexelsResidentARB(sparseTextureARB(picture, vec2(0.5), sampled));
            sparseTexelFetchARB(picture, ivec2(0), 0, fetched);
            sparseTextureGatherARB(picture, vec2(0.5), gathered, 2);
            result = vec4(sampled.x, fetched.y, gathered.x, all_there);
        }";
    let Some(module) = glsl("frag", &["ARB_sparse_texture2"], source) else { return };
    let output = run_json(&module, json!({"bindings": {"picture": {"image": {"size": [1, 1], "fill": [2, 3, 4, 5]}}}}));
    assert_eq!(outputs(&output), json!([[2.0, 3.0, 4.0, 1.0]]));
}

#[test]
fn an_interlock_guards_what_is_inside_it() {
    let source = "layout(pixel_interlock_ordered) in;
        layout(binding = 0, r32ui) coherent uniform uimage2D counts;
        void main() {
            beginInvocationInterlockARB();
            imageStore(counts, ivec2(gl_FragCoord), imageLoad(counts, ivec2(gl_FragCoord)) + 1);
            endInvocationInterlockARB();
        }";
    let Some(module) = glsl("frag", &["ARB_fragment_shader_interlock"], source) else { return };
    let output =
        run_json(&module, json!({"size": [2, 1], "bindings": {"counts": {"image": {"size": [3, 1], "fill": 4}}}}));
    assert_eq!(words(&output, "counts"), [5, 5, 4]);
    let text = listing(&module).to_string();
    let places = ["begin_interlock", "fetch_image", "write_image", "end_interlock"].map(|op| text.find(op).unwrap());
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn the_shading_rate_is_one_pixel_unless_the_job_sets_it() {
    let extensions = ["EXT_fragment_shading_rate", "EXT_fragment_invocation_density"];
    let source = "layout(location = 0) out ivec4 result;
        void main() { result = ivec4(gl_ShadingRateEXT, gl_FragSizeEXT, gl_FragInvocationCountEXT); }";
    let Some(module) = glsl("frag", &extensions, source) else { return };
    assert_eq!(outputs(&run(&module, Job::new)), json!([[0, 1, 1, 1]]));
    assert_eq!(outputs(&run(&module, || Job::new().set("gl_ShadingRateEXT", 5))), json!([[5, 1, 1, 1]]));

    let source = "void main() { gl_PrimitiveShadingRateEXT = gl_ShadingRateFlag2VerticalPixelsEXT; }";
    let module = glsl("vert", &extensions[..1], source).unwrap();
    assert!(run(&module, Job::new).vectors("builtin:PrimitiveShadingRateKHR").unwrap().eq([Some([1])]));
}
