//! Makes modules, and runs each in every way that must give the same bits.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use spv2rp::{Backend, Fault, Job, Listing, Module, Output, Settings, Shader};

use crate::backends::backends;
use crate::installed;

/// The parts of a compute shader in assembly. `%0` to `%9` in the body are unsigned constants, `%id` is the global id,
/// and `%a` and `%b` are buffers of words at 0:0 and 0:1, of type `%Words`.
#[derive(Default)]
pub struct Compute<'a> {
    /// Capabilities and extensions.
    pub needs: &'a str,
    /// Global variables beside those two.
    pub interface: &'a str,
    /// Execution modes. Without a `LocalSize` a workgroup has 4 invocations.
    pub modes: &'a str,
    pub decorations: &'a str,
    /// With any functions, which come last.
    pub declarations: &'a str,
    /// Its variables come first.
    pub body: &'a str,
}

impl Compute<'_> {
    pub fn text(&self) -> String {
        let Self { needs, interface, modes, decorations, declarations, body } = self;
        let size = if modes.contains("LocalSize") { "" } else { "OpExecutionMode %main LocalSize 4 1 1" };
        let constants: String = (0..10).map(|number| format!("%{number} = OpConstant %uint {number}\n")).collect();
        let (variables, body): (Vec<&str>, Vec<&str>) = body.lines().partition(|line| line.contains("OpVariable"));
        let (variables, body) = (variables.join("\n"), body.join("\n"));
        format!(
            r#"OpCapability Shader
{needs}
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %global %a %b {interface}
{size}
{modes}
OpName %a "a"
OpName %b "b"
OpDecorate %global BuiltIn GlobalInvocationId
OpDecorate %a DescriptorSet 0
OpDecorate %a Binding 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 1
OpDecorate %Words Block
OpMemberDecorate %Words 0 Offset 0
OpDecorate %words ArrayStride 4
OpDecorate %to_word ArrayStride 4
{decorations}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec2 = OpTypeVector %uint 2
%uvec3 = OpTypeVector %uint 3
%uvec4 = OpTypeVector %uint 4
{constants}
%words = OpTypeRuntimeArray %uint
%Words = OpTypeStruct %words
%to_Words = OpTypePointer StorageBuffer %Words
%to_word = OpTypePointer StorageBuffer %uint
%to_ids = OpTypePointer Input %uvec3
%global = OpVariable %to_ids Input
%a = OpVariable %to_Words StorageBuffer
%b = OpVariable %to_Words StorageBuffer
{declarations}
%main = OpFunction %void None %fn
%entry = OpLabel
{variables}
%ids = OpLoad %uvec3 %global
%id = OpCompositeExtract %uint %ids 0
%a_id = OpAccessChain %to_word %a %0 %id
%b_id = OpAccessChain %to_word %b %0 %id
{body}
OpReturn
OpFunctionEnd
"#
        )
    }

    pub fn module(&self) -> Module {
        Module::from_bytes(self.text().as_bytes()).unwrap()
    }

    /// The words of `a` and `b` after one workgroup has run on these.
    pub fn run(&self, a: &[u32], b: &[u32]) -> [Vec<u32>; 2] {
        let output = run(&self.module(), || Job::new().buffer("a", bytes(a)).buffer("b", bytes(b)));
        ["a", "b"].map(|name| words(&output, name))
    }
}

pub fn bytes<T: bytemuck::Pod>(numbers: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(numbers).to_vec()
}

pub fn words(output: &Output, name: &str) -> Vec<u32> {
    output.slice(name).unwrap().to_vec()
}

pub fn floats(output: &Output, name: &str) -> Vec<f32> {
    output.slice(name).unwrap().to_vec()
}

/// None after saying that glslang is missing. `flags` pick the flavour.
pub fn compiled_bytes(flags: &[&str], stage: &str, extensions: &[&str], source: &str) -> Option<Vec<u8>> {
    installed::has_version("glslang", "").then_some(())?;
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join(format!("test.{stage}")), folder.path().join("test.spv"));
    let required: String = extensions.iter().map(|name| format!("#extension GL_{name} : require\n")).collect();
    std::fs::write(&input, format!("#version 460\n{required}{source}")).unwrap();
    let done = Command::new("glslang").args(flags).arg(&input).arg("-o").arg(&output).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
    Some(std::fs::read(output).unwrap())
}

pub fn compiled(flags: &[&str], stage: &str, extensions: &[&str], source: &str) -> Option<Module> {
    Some(Module::from_bytes(&compiled_bytes(flags, stage, extensions, source)?).unwrap())
}

pub fn glsl(stage: &str, extensions: &[&str], source: &str) -> Option<Module> {
    compiled(&["-V", "--target-env", "vulkan1.2"], stage, extensions, source)
}

pub fn job(json: &Value) -> Job<'static> {
    Job::from_json(json.to_string().as_bytes(), Path::new("")).unwrap()
}

pub fn listing(module: &Module) -> Listing {
    module.translate(&Settings::default()).unwrap()
}

/// Runs the listing as it is read back from its text, and holds every back end and `-O0` to its result.
#[track_caller]
pub fn run(module: &Module, job: impl Fn() -> Job<'static>) -> Output {
    let text = listing(module).to_string();
    let stored: Listing = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(stored.to_string(), text);
    let plain = Shader::new(module.translate(&Settings::default().optimize(false)).unwrap());
    let output = plain.optimize(false).backend(Backend::Portable).threads(1).run(&mut job()).unwrap();
    for backend in backends() {
        let other = Shader::new(stored.clone()).backend(backend).threads(1).run(&mut job()).unwrap();
        assert_eq!(serde_json::to_string(&other).unwrap(), serde_json::to_string(&output).unwrap(), "{backend:?}");
    }
    output
}

#[track_caller]
pub fn run_json(module: &Module, json: Value) -> Output {
    run(module, || job(&json))
}

pub fn faults(module: &Module, job: Job) -> Vec<Fault> {
    let output = Shader::new(listing(module)).run(&mut job.diagnose(true)).unwrap();
    output.findings().iter().map(|finding| finding.fault).collect()
}

/// The message of the error that the job ends in.
pub fn failure(module: &Module, json: Value) -> String {
    let job = Job::from_json(json.to_string().as_bytes(), Path::new(""));
    job.and_then(|mut job| Shader::new(listing(module)).run(&mut job)).expect_err("the job is wrong").to_string()
}

/// Location 0 of each pixel or vertex.
pub fn outputs(output: &Output) -> Value {
    serde_json::to_value(output).unwrap()["outputs"]["location:0"].clone()
}
