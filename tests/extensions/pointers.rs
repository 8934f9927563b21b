//! SPV_KHR_variable_pointers, SPV_KHR_untyped_pointers and SPV_KHR_workgroup_memory_explicit_layout.

use spv2rp::{Dump, Fault, Job, Shader};

use crate::harness::*;

const VARIABLE: &str = "OpCapability VariablePointers";
const UNTYPED: &str = "OpCapability VariablePointers\nOpCapability UntypedPointersKHR\nOpCapability Int16
    OpCapability StorageBuffer16BitAccess\nOpExtension \"SPV_KHR_untyped_pointers\"";
const IS_ODD: &str = "%low = OpBitwiseAnd %uint %id %1\n%odd = OpIEqual %bool %low %1";

#[test]
fn lanes_choose_their_buffers_through_a_call_and_a_variable() {
    let declarations = "%holder = OpTypePointer Function %to_word
        %chooser = OpTypeFunction %to_word %bool %to_word %to_word
        %choose = OpFunction %to_word None %chooser
        %which = OpFunctionParameter %bool\n%yes = OpFunctionParameter %to_word\n%no = OpFunctionParameter %to_word
        %start = OpLabel\n%chosen = OpSelect %to_word %which %yes %no\nOpReturnValue %chosen\nOpFunctionEnd";
    let body = format!(
        "%kept = OpVariable %holder Function\n{IS_ODD}
        %pointer = OpFunctionCall %to_word %choose %odd %a_id %b_id
        OpStore %kept %pointer\n%again = OpLoad %to_word %kept
        %old = OpAtomicIAdd %uint %again %1 %0 %9"
    );
    let shader = Compute { needs: VARIABLE, declarations, body: &body, ..Compute::default() };
    assert_eq!(shader.run(&[1; 4], &[2; 4]), [[1, 10, 1, 10], [11, 2, 11, 2]]);
}

#[test]
fn a_pointer_steps_through_a_phi_until_it_meets_another() {
    let body = "%first = OpAccessChain %to_word %a %0 %0\n%end = OpPtrAccessChain %to_word %a_id %1
        OpBranch %head
        %head = OpLabel
        %at = OpPhi %to_word %first %entry %next %more\n%sum = OpPhi %uint %0 %entry %larger %more
        %goes_on = OpPtrNotEqual %bool %at %end
        OpLoopMerge %done %more None\nOpBranchConditional %goes_on %more %done
        %more = OpLabel
        %word = OpLoad %uint %at\n%larger = OpIAdd %uint %sum %word\n%next = OpPtrAccessChain %to_word %at %1
        OpBranch %head
        %done = OpLabel
        %steps = OpPtrDiff %uint %at %first\n%result = OpIAdd %uint %sum %steps\nOpStore %b_id %result";
    let [_, b] = Compute { needs: VARIABLE, body, ..Compute::default() }.run(&[10, 20, 30, 40], &[0; 4]);
    assert_eq!(b, [11, 32, 63, 104]);
}

#[test]
fn a_null_or_strayed_pointer_reaches_nothing() {
    let declarations = "%null = OpConstantNull %to_word\n%far = OpConstant %uint 0x40000000";
    let body = format!(
        "{IS_ODD}\n%strayed = OpPtrAccessChain %to_word %a_id %far\n%wild = OpSelect %to_word %odd %null %strayed
        %read = OpLoad %uint %wild\nOpStore %wild %9
        %is_null = OpPtrEqual %bool %wild %null\n%flag = OpSelect %uint %is_null %1 %0
        %result = OpIAdd %uint %read %flag\nOpStore %b_id %result"
    );
    let shader = Compute { needs: VARIABLE, declarations, body: &body, ..Compute::default() };
    assert_eq!(shader.run(&[5; 4], &[7; 4]), [[5; 4], [0, 1, 0, 1]]);
    let job = Job::new().buffer("a", vec![0; 16]).buffer("b", vec![0; 16]);
    assert_eq!(faults(&shader.module(), job), [Fault::WildPointer; 2]);
}

#[test]
fn small_workgroups_in_one_group_keep_their_own_memory_behind_pointers() {
    let declarations = "%shared = OpTypePointer Workgroup %uint
        %left = OpVariable %shared Workgroup\n%right = OpVariable %shared Workgroup\n%wait = OpConstant %uint 0x108";
    let body = format!(
        "{IS_ODD}\n%own = OpSelect %shared %odd %left %right\n%other = OpSelect %shared %odd %right %left
        OpStore %own %id\nOpControlBarrier %2 %2 %wait\n%read = OpLoad %uint %other\nOpStore %a_id %read"
    );
    let modes = "OpExecutionMode %main LocalSize 2 1 1";
    let shader =
        Compute { needs: VARIABLE, interface: "%left %right", modes, declarations, body: &body, decorations: "" };
    let output = run(&shader.module(), || Job::new().workgroups([5, 1, 1]).buffer_of_count("a", 10, 0));
    assert_eq!(words(&output, "a"), [1, 0, 3, 2, 5, 4, 7, 6, 9, 8]);
}

#[test]
fn what_is_known_of_a_pointer_is_not_found_out_again() {
    let kernel = |body: &str| {
        let declarations = "%holder = OpTypePointer Function %to_word";
        let module = Compute { needs: VARIABLE, declarations, body, ..Compute::default() }.module();
        Shader::new(listing(&module)).dump_run(&mut Job::new(), Dump::Kernel).unwrap()
    };
    let direct = kernel("OpStore %a_id %9");
    assert_eq!(direct.matches("store[").count(), 1, "{direct}");
    assert_eq!(kernel("%same = OpPtrAccessChain %to_word %a_id %0\nOpStore %same %9"), direct);
    // In a variable it is an address, but one into a single buffer.
    let kept = "%kept = OpVariable %holder Function\nOpStore %kept %a_id\n%again = OpLoad %to_word %kept";
    let kept = kernel(&format!("{kept}\nOpStore %again %9"));
    assert_eq!(kept.matches("store[").count(), 1, "{kept}");
}

#[test]
fn an_untyped_pointer_takes_the_type_of_each_access() {
    let decorations = "OpDecorate %raw DescriptorSet 0\nOpDecorate %raw Binding 0\nOpDecorate %shorts ArrayStride 2
        OpDecorate %Tail Block\nOpMemberDecorate %Tail 0 Offset 4\nOpDecorate %any ArrayStride 4";
    let declarations = "%short = OpTypeInt 16 0\n%shorts = OpTypeRuntimeArray %short\n%Tail = OpTypeStruct %shorts
        %any = OpTypeUntypedPointerKHR StorageBuffer\n%raw = OpUntypedVariableKHR %any StorageBuffer %Words";
    let results = [
        "%p0 = OpUntypedAccessChainKHR %any %Tail %raw %0 %1\n%s0 = OpLoad %short %p0\n%r0 = OpUConvert %uint %s0",
        "%r1 = OpUntypedArrayLengthKHR %uint %Tail %raw 0",
        "%p2 = OpUntypedPtrAccessChainKHR %any %uint %raw %1\n%v2 = OpLoad %uvec2 %p2\n%r2 = OpCompositeExtract %uint %v2 1",
        "%p3 = OpUntypedAccessChainKHR %any %Words %raw %0 %3\n%r3 = OpAtomicIIncrement %uint %p3 %1 %0",
    ];
    let store = |(at, code)| format!("{code}\n%to{at} = OpAccessChain %to_word %b %0 %{at}\nOpStore %to{at} %r{at}\n");
    let body = results.iter().enumerate().map(store).collect::<String>()
        + "%p4 = OpUntypedAccessChainKHR %any %Words %b %0 %4\nOpCopyMemorySized %p4 %raw %6";
    let modes = "OpExecutionMode %main LocalSize 1 1 1";
    let shader = Compute { needs: UNTYPED, interface: "%raw", modes, decorations, declarations, body: &body };
    let [a, b] = shader.run(&[1, 0x0003_0002, 30, 40], &[u32::MAX; 6]);
    assert_eq!(a, [1, 0x0003_0002, 30, 41]);
    assert_eq!(b, [3, 6, 30, 40, 1, 0xFFFF_0002]);
}

#[test]
fn workgroup_blocks_lie_over_each_other_at_their_offsets() {
    let source = "layout(local_size_x = 2) in;
        shared Bytes { uint8_t bytes[8]; };
        shared Words { layout(offset = 4) uint second; };
        layout(binding = 0) buffer Results { uint results[]; };
        void main() {
            bytes[4 + gl_LocalInvocationIndex] = uint8_t(gl_GlobalInvocationID.x + 1);
            barrier();
            results[gl_WorkGroupID.x] = second;
        }";
    let Some(module) = glsl("comp", &["EXT_shared_memory_block", "EXT_shader_explicit_arithmetic_types"], source)
    else {
        return;
    };
    let output = run(&module, || Job::new().workgroups([2, 1, 1]).buffer_of_count("0:0", 2, 0));
    assert_eq!(words(&output, "0:0"), [0x0201, 0x0403]);
}
