//! What an entry point declares: specialization constants, execution modes, and what only its neighbours need.

mod assembly;

use assembly::{compute, fragment, shader, translate};
use spv2rp::{Error, Job, Listing, Module, Result, Settings, Shader};

fn translate_with(text: &str, settings: Settings) -> Result<Listing> {
    Module::from_bytes(text.as_bytes())?.translate(&settings)
}

/// Adds lines just before the first decoration.
fn annotated(text: &str, lines: &str) -> String {
    text.replacen("OpDecorate", &format!("{lines}\nOpDecorate"), 1)
}

#[test]
fn a_name_sets_every_constant_with_its_id() {
    let declarations = "%n = OpSpecConstant %uint 4\n%width = OpSpecConstant %uint 1\n%one = OpConstant %uint 1
        %size = OpSpecConstantComposite %uvec3 %width %one %one";
    let lines =
        "OpName %n \"N\"\nOpDecorate %n SpecId 0\nOpDecorate %width SpecId 0\nOpDecorate %size BuiltIn WorkgroupSize";
    let text = annotated(&compute(1, "%uint", 4, declarations, "OpStore %cell %n"), lines);
    let shader = Shader::new(translate_with(&text, Settings::default().constant(0, 9).constant("N", 3)).unwrap());
    let output = shader.run(&mut Job::new().set("cells", [0; 4])).unwrap();
    assert_eq!(output.bytes("data").unwrap(), [3, 3, 3, 0].map(u32::to_le_bytes).concat());
}

#[test]
fn an_empty_array_names_the_constant_to_set() {
    let declarations = "%taps = OpSpecConstant %int 0\n%twice = OpSpecConstantOp %int IMul %taps %i2
        %weights = OpTypeArray %float %twice";
    let text =
        fragment("OpName %taps \"TAPS\"\nOpDecorate %taps SpecId 7", declarations, "%value = OpCopyObject %float %fx");
    for taps in [0, -1] {
        let error = translate_with(&text, Settings::default().constant("TAPS", taps)).unwrap_err().to_string();
        assert!(error.contains("at least one element") && error.contains("constant `TAPS` (SpecId 7)"), "{error}");
    }
    translate_with(&text, Settings::default().constant("TAPS", 1)).unwrap();
}

#[test]
fn early_tests_ignore_a_written_depth() {
    let depth = |mode: &str| {
        let annotations = format!("{mode}\nOpDecorate %depth BuiltIn FragDepth");
        let body = "OpStore %depth %scale\n%value = OpLoad %float %depth";
        let text = fragment(&annotations, "%depth = OpVariable %out_float Output", body);
        let output = shader(&text).run(&mut Job::new().set("scale", 0.25)).unwrap();
        ["builtin:FragDepth", "location:0"].map(|key| output.values(key).unwrap().next().unwrap().unwrap()[0].as_f64())
    };
    assert_eq!(depth(""), [0.25, 0.25]);
    assert_eq!(depth("OpExecutionMode %main EarlyFragmentTests"), [0.5, 0.25]);
}

/// The refusal of a second entry point, which must not keep the first from running.
fn refusal_of_neighbour(capability: &str, annotations: &str, declarations: &str, body: &str) -> Error {
    let text = compute(1, "%uint", 4, declarations, "OpStore %cell %i3");
    let text = text.replace("OpMemoryModel", &format!("OpCapability {capability}\nOpMemoryModel"));
    let entry = "OpEntryPoint GLCompute %other \"other\"\nOpExecutionMode %other LocalSize 1 1 1\nOpExecutionMode";
    let text = annotated(&text.replacen("OpExecutionMode", entry, 1), annotations)
        + &format!("%other = OpFunction %void None %fn\n%start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd");
    let shader = Shader::new(translate_with(&text, Settings::default().entry("step")).unwrap());
    assert_eq!(shader.run(&mut Job::new().set("cells", [0])).unwrap().bytes("data").unwrap(), 3_u32.to_le_bytes());
    translate_with(&text, Settings::default().entry("other")).unwrap_err()
}

#[test]
fn only_the_entry_point_that_needs_something_is_refused_for_it() {
    let matrix = "%rows = OpConstant %uint 16\n%thing = OpTypeCooperativeMatrixKHR %float %i3 %rows %rows %i0";
    let cases = [("RayQueryKHR", "%thing = OpTypeRayQueryKHR"), ("CooperativeMatrixKHR", matrix)];
    for (capability, thing) in cases {
        let declarations =
            format!("{thing}\n%pointer = OpTypePointer Private %thing\n%used = OpVariable %pointer Private");
        let error = refusal_of_neighbour(capability, "", &declarations, "%copy = OpCopyObject %pointer %used");
        assert!(error.message().contains(capability), "{error}");
    }
    let error =
        refusal_of_neighbour("Int8", "OpDecorate %small SaturatedConversion", "", "%small = OpConvertFToS %int %f1");
    assert_eq!(error.message(), "the decoration SaturatedConversion (capability Kernel) is not supported");
}

#[test]
fn a_refusal_names_the_capability_that_the_module_needs() {
    let text = compute(1, "%uint", 4, "", "%now = OpReadClockKHR %uint %i3");
    let error = translate(&text).unwrap_err();
    let expected = "OpReadClockKHR (capability ShaderClockKHR, extension SPV_KHR_shader_clock) is not supported here";
    assert_eq!(error.message(), expected);
}
