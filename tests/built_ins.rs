//! The built-in inputs that a job sets.

mod assembly;

use std::path::Path;

use assembly::{add_ids, shader};
use serde_json::{Value, json};
use spv2rp::{Backend, Job};

/// Copies a built-in, which it calls `given`, to an output with this decoration. A boolean comes out as 0 or 1.
fn copy(stage: &str, built_in: &str, ty: &str, output: &str) -> String {
    let (out_type, value) = if ty == "bool" { ("int", "OpSelect %int %read %i1 %i0") } else { (ty, "") };
    let value = if value.is_empty() { format!("OpCopyObject %{ty} %read") } else { value.to_owned() };
    format!(
        r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint {stage} %main "main" %given %result
OpName %given "given"
OpDecorate %given BuiltIn {built_in}
OpDecorate %result {output}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%i0 = OpConstant %int 0
%i1 = OpConstant %int 1
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%ints = OpTypeArray %int %i1
%floats = OpTypeArray %float %i1
%in = OpTypePointer Input %{ty}
%out = OpTypePointer Output %{out_type}
%given = OpVariable %in Input
%result = OpVariable %out Output
%main = OpFunction %void None %fn
%entry = OpLabel
%read = OpLoad %{ty} %given
%value = {value}
OpStore %result %value
OpReturn
OpFunctionEnd
"#
    )
}

fn echo(stage: &str, built_in: &str, ty: &str) -> String {
    copy(stage, built_in, ty, "Location 0")
}

/// Two pixels or vertices.
fn job(inputs: Value) -> Job<'static> {
    let text = json!({"size": [2, 1], "vertices": 2, "inputs": inputs}).to_string();
    Job::from_json(text.as_bytes(), Path::new("")).unwrap()
}

/// The only output, on which both back ends agree.
fn output(text: &str, mut job: Job) -> Value {
    let [native, portable] = [Backend::Native, Backend::Portable]
        .map(|backend| serde_json::to_value(shader(text).backend(backend).run(&mut job).unwrap()).unwrap());
    assert_eq!(native, portable);
    native["outputs"].as_object().unwrap().values().next().unwrap().clone()
}

#[test]
fn each_is_set_by_its_key_or_by_its_name() {
    let fragment = ["SampleId", "PrimitiveId", "Layer", "ViewportIndex", "ViewIndex", "DeviceIndex"];
    let vertex = ["InstanceIndex", "BaseVertex", "BaseInstance", "DrawIndex", "ViewIndex"];
    let mut cases = vec![
        ("Fragment", "FrontFacing", "bool", json!(false), json!([0])),
        ("Fragment", "PointCoord", "vec2", json!([0.25, 1]), json!([0.25, 1.0])),
        ("Fragment", "SamplePosition", "vec2", json!(0.25), json!([0.25, 0.5])),
        ("Fragment", "SampleMask", "ints", json!([6]), json!([6])),
        ("Fragment", "ClipDistance", "floats", json!([1.5]), json!([1.5])),
        ("Fragment", "CullDistance", "floats", json!(2.5), json!([2.5])),
    ];
    cases.extend(fragment.map(|name| ("Fragment", name, "int", json!(3), json!([3]))));
    cases.extend(vertex.map(|name| ("Vertex", name, "int", json!(3), json!([3]))));
    for (stage, name, ty, given, item) in cases {
        for key in [format!("builtin:{name}"), "given".to_owned()] {
            assert_eq!(output(&echo(stage, name, ty), job(json!({&key: given}))), json!([item, item]), "{name} {key}");
        }
    }
}

#[test]
fn frag_coord_takes_a_depth_and_a_w_and_keeps_its_pixel() {
    let text = echo("Fragment", "FragCoord", "vec4");
    assert_eq!(output(&text, Job::new()), json!([[0.5, 0.5, 0.5, 1.0]]));
    assert_eq!(output(&text, Job::new().set("given", [0.0, 0.0, 0.25])), json!([[0.5, 0.5, 0.25, 1.0]]));
    assert_eq!(output(&text, Job::new().set("builtin:FragCoord", [0, 0, 1, 2])), json!([[0.5, 0.5, 1.0, 2.0]]));
    let sloped = Job::new().size(9, 9).gradient("builtin:FragCoord.z", 0.5, 0.125, -0.25).set("given.w", 4);
    assert_eq!(output(&text, sloped.region([3, 1], [2, 1])), json!([[3.5, 1.5, 0.625, 4.0], [4.5, 1.5, 0.75, 4.0]]));
    let mut wide = Job::new().size(100, 3).gradient("given.z", 0.0, 0.01, 0.001);
    assert_eq!(shader(&text).draw(&mut wide).unwrap(), shader(&text).run(&mut wide).unwrap().picture().unwrap());
}

#[test]
fn early_tests_give_the_depth_that_the_job_sets() {
    let text = copy("Fragment", "ClipDistance", "float", "BuiltIn FragDepth")
        .replace("OpName", "OpExecutionMode %main EarlyFragmentTests\nOpName");
    assert_eq!(output(&text, Job::new().set("builtin:FragCoord.z", 0.25)), json!([[0.25]]));
}

#[test]
fn indices_count_from_their_bases() {
    let index = |inputs| output(&echo("Vertex", "VertexIndex", "int"), job(inputs));
    assert_eq!(index(json!({"builtin:BaseVertex": 10})), json!([[10], [11]]));
    assert_eq!(index(json!({"builtin:VertexIndex": 20, "builtin:BaseVertex": 10})), json!([[20], [21]]));
    assert_eq!(index(json!({"given": {"values": [7, 3]}})), json!([[7], [3]]));
    assert_eq!(index(json!({"given": {"origin": 1, "per_x": 3}})), json!([[1], [4]]));
    let instance = output(&echo("Vertex", "InstanceIndex", "int"), job(json!({"builtin:BaseInstance": 5})));
    assert_eq!(instance, json!([[5], [5]]));
}

#[test]
fn the_covered_samples_decide_what_a_sample_mask_discards() {
    assert_eq!(output(&echo("Fragment", "SampleMask", "ints"), Job::new().set("builtin:SampleId", 2)), json!([[4]]));
    let text = copy("Fragment", "PrimitiveId", "int", "BuiltIn SampleMask");
    let masks = || Job::new().size(2, 1).gradient("given", 1, 1, 0);
    assert_eq!(output(&text, masks()), json!([[1], null]));
    assert_eq!(output(&text, masks().set("builtin:SampleId", 1)), json!([null, [2]]));
    assert_eq!(output(&text, masks().set("builtin:SampleMask", 3)), json!([[1], [2]]));
}

#[test]
fn what_cannot_be_set_is_refused() {
    let (coord, facing) = (echo("Fragment", "FragCoord", "vec4"), echo("Fragment", "FrontFacing", "bool"));
    let cases = [
        (&coord, json!({"given": [1, 0, 0.5, 1]}), "x and y are always the pixel's"),
        (&coord, json!({"given": 0}), "x and y are always the pixel's"),
        (&coord, json!({"given.y": 1}), "x and y are always the pixel's"),
        (&coord, json!({"given": [0, 0, 0, 0, 0]}), "5 numbers are too many"),
        (&coord, json!({"given[4]": 0}), "has no component `[4]`"),
        (&coord, json!({"given.z": {"values": [0, 1]}}), "only a vertex shader"),
        (&coord, json!({"builtin:FragCord": 0}), "did you mean `FragCoord`?"),
        (&coord, json!({"givn": 0}), "did you mean `given`?"),
        (&coord, json!({"builtin:HelperInvocation": true}), "the run decides"),
        (&coord, json!({"builtin:SubgroupSize": 32}), "the run decides"),
        (&coord, json!({"builtin:FragDepth": 0}), "it is an output"),
        (&facing, json!({"given": 2}), "2 is not a value of type bool"),
        (&facing, json!({"given": {"per_x": 1}}), "takes no gradient"),
        (&add_ids(), json!({"builtin:GlobalInvocationId": 1}), "follows from the job's `workgroups`"),
    ];
    for (text, inputs, message) in cases {
        let error = shader(text).run(&mut job(inputs)).unwrap_err().to_string();
        assert!(error.contains(message), "{message}: {error}");
    }
}

#[test]
fn one_that_has_no_effect_gets_a_warning() {
    let shader = shader(&echo("Vertex", "VertexIndex", "int"));
    let warnings = Job::new().set("builtin:BaseVertex", 1).set("builtin:Layer", 1).warnings(shader.listing());
    let shown: Vec<String> = warnings.iter().map(ToString::to_string).collect();
    assert_eq!(shown, ["the value of `builtin:Layer` is ignored: the shader uses no such built-in"]);
}
