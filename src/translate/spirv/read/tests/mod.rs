//! Tests of the whole reader, from text or words to instructions.

mod assembly;
mod binary;
mod corpus;
mod damage;

use rspirv::dr::Operand;

use super::{Stream, assemble, from_assembly};

/// A module with an operand of nearly every kind.
const SAMPLE: &str = r#"; SPIR-V
; Version: 1.3
               OpCapability Shader
       %glsl = OpExtInstImport "GLSL.std.450"
               OpMemoryModel Logical GLSL450
               OpEntryPoint Fragment %main "main" %out
               OpExecutionMode %main OriginUpperLeft
       %file = OpString "café.frag"
               OpSource GLSL 450 %file "two
lines"
               OpDecorate %out BuiltIn FragDepth
       %void = OpTypeVoid
      %float = OpTypeFloat 32
       %long = OpTypeInt 64 1
         %v2 = OpTypeVector %float 2
      %image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %pointer = OpTypePointer Output %float
        %out = OpVariable %pointer Output
       %half = OpSpecConstant %float 0x1p-1
        %big = OpConstant %long -5000000000
       %pair = OpSpecConstantComposite %v2 %half %half
    %swapped = OpSpecConstantOp %v2 VectorShuffle %pair %pair 1 0
         %fn = OpTypeFunction %void
       %main = OpFunction %void Inline|Pure %fn
         %10 = OpLabel
         %11 = OpExtInst %float %glsl Sqrt %half
               OpStore %out %11 Volatile|Aligned 4
               OpSelectionMerge %12 None
               OpSwitch %big %12 -1 %12
         %12 = OpLabel
               OpReturn
               OpFunctionEnd
"#;

fn stream(text: &str) -> Stream {
    let [stream] = from_assembly(text).unwrap().try_into().unwrap();
    stream
}

fn words(text: &str) -> Vec<u32> {
    assemble::modules(text).unwrap().remove(0).words
}

fn last_operands(text: &str) -> Vec<Operand> {
    stream(text).instructions.pop().unwrap().operands
}
