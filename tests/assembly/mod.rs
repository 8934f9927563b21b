//! Small shaders for tests, as assembly around a few lines of each test's own.

#![allow(dead_code, reason = "each test uses a part")]

use spv2rp::{Job, Listing, Module, Number, Settings, Shader};

const COMMON: &str = "
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%i0 = OpConstant %int 0
%i1 = OpConstant %int 1
%i2 = OpConstant %int 2
%i3 = OpConstant %int 3
%f0 = OpConstant %float 0
%f1 = OpConstant %float 1
%f2 = OpConstant %float 2";

/// The body has the pixel's column as `%x` and `%fx`, and the uniform `scale` as `%scale`. It must define `%value`.
pub fn fragment(annotations: &str, declarations: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %coord %result
OpExecutionMode %main OriginUpperLeft
OpName %main "main"
OpName %result "result"
OpMemberName %Params 0 "scale"
{annotations}
OpDecorate %coord BuiltIn FragCoord
OpDecorate %result Location 0
OpDecorate %params Binding 0
OpDecorate %params DescriptorSet 0
OpDecorate %Params Block
OpMemberDecorate %Params 0 Offset 0
{COMMON}
%Params = OpTypeStruct %float
%in_vec4 = OpTypePointer Input %vec4
%out_float = OpTypePointer Output %float
%uniform_Params = OpTypePointer Uniform %Params
%uniform_float = OpTypePointer Uniform %float
%coord = OpVariable %in_vec4 Input
%result = OpVariable %out_float Output
%params = OpVariable %uniform_Params Uniform
{declarations}
%main = OpFunction %void None %fn
%entry = OpLabel
%pixel = OpLoad %vec4 %coord
%centre = OpCompositeExtract %float %pixel 0
%x = OpConvertFToS %int %centre
%fx = OpConvertSToF %float %x
%scale_pointer = OpAccessChain %uniform_float %params %i0
%scale = OpLoad %float %scale_pointer
{body}
OpStore %result %value
OpReturn
OpFunctionEnd
"#
    )
}

/// The body has its global id as `%id`, and `%cell` points at that element of the buffer `data.cells`.
pub fn compute(size: u32, element: &str, stride: u32, declarations: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "step" %global
OpExecutionMode %main LocalSize {size} 1 1
OpName %data "data"
OpMemberName %Data 0 "cells"
OpDecorate %global BuiltIn GlobalInvocationId
OpDecorate %data Binding 1
OpDecorate %data DescriptorSet 0
OpDecorate %Data Block
OpDecorate %cells ArrayStride {stride}
OpMemberDecorate %Data 0 Offset 0
{COMMON}
%uvec3 = OpTypeVector %uint 3
%in_uvec3 = OpTypePointer Input %uvec3
%global = OpVariable %in_uvec3 Input
{declarations}
%cells = OpTypeRuntimeArray {element}
%Data = OpTypeStruct %cells
%storage_Data = OpTypePointer StorageBuffer %Data
%storage_cell = OpTypePointer StorageBuffer {element}
%data = OpVariable %storage_Data StorageBuffer
%main = OpFunction %void None %fn
%entry = OpLabel
%ids = OpLoad %uvec3 %global
%id = OpCompositeExtract %uint %ids 0
%cell = OpAccessChain %storage_cell %data %i0 %id
{body}
OpReturn
OpFunctionEnd
"#
    )
}

/// Adds each invocation's id to its cell.
pub fn add_ids() -> String {
    compute(4, "%uint", 4, "", "%old = OpLoad %uint %cell\n%new = OpIAdd %uint %old %id\nOpStore %cell %new")
}

/// Loops for ever in column 2.
pub fn endless() -> String {
    let body = "%stuck = OpIEqual %bool %x %i2\nOpBranch %head\n%head = OpLabel\nOpLoopMerge %done %head None
        OpBranchConditional %stuck %head %done\n%done = OpLabel\n%value = OpCopyObject %float %fx";
    fragment("", "", body)
}

/// `root = sqrt(scale - x)`, on line 7 of `root.frag`.
pub fn root() -> String {
    let body = "OpLine %file 7 0\n%left = OpFSub %float %scale %fx\n%value = OpExtInst %float %glsl Sqrt %left";
    fragment("%file = OpString \"root.frag\"\nOpName %value \"root\"", "", body)
}

pub fn translate(text: &str) -> spv2rp::Result<Listing> {
    Module::from_bytes(text.as_bytes())?.translate(&Settings::default())
}

pub fn shader(text: &str) -> Shader {
    Shader::new(translate(text).unwrap())
}

/// The first component of `location:0` in each pixel.
pub fn results(text: &str, mut job: Job) -> Vec<f64> {
    let output = shader(text).run(&mut job).unwrap();
    output.values("location:0").unwrap().map(|item| Number::as_f64(item.unwrap()[0])).collect()
}

/// One invocation. `%u0` to `%u9` are unsigned constants, and `%origin` is the first texel of a 2D image.
pub fn single(annotations: &str, declarations: &str, body: &str) -> String {
    let constants: String = (0..10).map(|number| format!("%u{number} = OpConstant %uint {number}\n")).collect();
    format!(
        r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
{annotations}
{COMMON}
{constants}
%uvec4 = OpTypeVector %uint 4
%ivec2 = OpTypeVector %int 2
%origin = OpConstantNull %ivec2
{declarations}
%main = OpFunction %void None %fn
%entry = OpLabel
{body}
OpReturn
OpFunctionEnd
"#
    )
}

/// Stores (0.5, 2, 0, 1) in the first texel of the storage image `canvas`, at 0:0, which takes any float format.
pub fn paint() -> String {
    single(
        "OpName %canvas \"canvas\"\nOpDecorate %canvas Binding 0",
        "%Image = OpTypeImage %float 2D 0 0 0 2 Unknown\n%pointer = OpTypePointer UniformConstant %Image
        %canvas = OpVariable %pointer UniformConstant
        %half = OpConstant %float 0.5\n%colour = OpConstantComposite %vec4 %half %f2 %f0 %f1",
        "%image = OpLoad %Image %canvas\nOpImageWrite %image %origin %colour",
    )
}
