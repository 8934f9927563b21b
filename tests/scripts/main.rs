//! AmberScript, through the library and the command line.

#[cfg(feature = "cli")]
#[path = "../assembly/mod.rs"]
mod assembly;
mod bad_input;
#[cfg(feature = "cli")]
mod command_line;
mod compute;
mod data;
#[cfg(feature = "cli")]
#[path = "../desk/mod.rs"]
mod desk;
mod draws;
#[path = "../error_text/mod.rs"]
mod error_text;
mod expectations;
#[path = "../installed/mod.rs"]
mod installed;
mod mutation;
#[path = "../seeded/mod.rs"]
mod seeded;
mod shaders;

use spv2rp::script::Outcome;
use spv2rp::{ErrorKind, Result, Script};

/// It adds 1 to the first word at binding 0, and needs no compiler.
const INCREMENT: &str = "\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%block = OpTypeStruct %uint
%to_block = OpTypePointer Uniform %block
%to_uint = OpTypePointer Uniform %uint
%data = OpVariable %to_block Uniform
%main = OpFunction %void None %function
%start = OpLabel
%first = OpAccessChain %to_uint %data %zero
%old = OpLoad %uint %first
%new = OpIAdd %uint %old %one
OpStore %first %new
OpReturn
OpFunctionEnd
";

/// A shader `increment`, a buffer `count` and a pipeline `step`.
fn counter() -> String {
    format!(
        "SHADER compute increment SPIRV-ASM\n{INCREMENT}END
         BUFFER count DATA_TYPE uint32 DATA 0 END
         PIPELINE compute step
           ATTACH increment
           BIND BUFFER count AS storage DESCRIPTOR_SET 0 BINDING 0
         END"
    )
}

fn has_glslang() -> bool {
    installed::has_version("glslang", "")
}

/// The body starts on line 2.
fn run(body: &str) -> Result<Outcome> {
    Script::parse("test.amber", format!("#!amber\n{body}").as_bytes())?.run()
}

/// The lines that end in this comment, in any of the languages.
fn lines_marked(body: &str, mark: &str) -> Vec<u32> {
    body.lines().zip(2..).filter(|(line, _)| line.trim_end().ends_with(mark)).map(|(_, number)| number).collect()
}

/// Exactly the expectations that are marked `# fails` must fail.
#[track_caller]
fn check(body: &str) -> Outcome {
    let outcome = run(body).unwrap();
    let failed: Vec<u32> = outcome.failures().map(|failure| failure.line).collect();
    assert!(outcome.expectations() > 0);
    assert_eq!(failed, lines_marked(body, "# fails"), "{:?}", outcome.verify());
    outcome
}

/// The error must be at the line whose comment is `here`, or else at the last.
#[track_caller]
fn refuses(kind: ErrorKind, message: &str, body: &str) {
    let error = run(body).expect_err(body);
    error_text::check_error(&error);
    let line = lines_marked(body, " here").first().copied().unwrap_or(body.lines().count() as u32 + 1);
    let shown = error.to_string();
    assert!(error.kind() == kind && shown.contains(message), "{error:?}");
    assert_eq!((error.file(), error.line()), (Some("test.amber".as_ref()), Some(line)), "{shown}");
}

fn remarks(outcome: &Outcome) -> String {
    outcome.remarks().iter().map(|remark| format!("{}: {}\n", remark.line, remark.message)).collect()
}
