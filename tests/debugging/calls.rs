//! `spv2rp call`, and the same in the library.

use serde_json::json;
use spv2rp::{Job, Module, Settings};

use crate::forms::{Form, Twins, glsl_forms};
use crate::installed;

const LIGHTS: Twins = Twins {
    stage: "frag",
    glsl: "#version 450
layout(location = 0) out vec4 colour; layout(binding = 0) uniform Frame { float gain; };
struct Light { vec3 to; int count; };
float ratio(float a, float b) { return a / b; }
vec3 lit(Light light, vec3 n) { return gain * float(light.count) * dot(light.to, n) * n; }
bool split(float x, inout float sum, out vec2 halves) { sum += x; halves = vec2(x / 2.0); return x > 0.0; }
void main() {
    float sum = 0.0; vec2 halves; split(1.0, sum, halves);
    colour = vec4(lit(Light(vec3(1), 1), vec3(1)), ratio(sum, 2.0));
}",
    wgsl: "@group(0) @binding(0) var<uniform> gain: f32;
struct Light { to: vec3f, count: i32 }
fn ratio(a: f32, b: f32) -> f32 { return a / b; }
fn lit(light: Light, n: vec3f) -> vec3f { return gain * f32(light.count) * dot(light.to, n) * n; }
fn split(x: f32, sum: ptr<function, f32>) -> bool { *sum += x; return x > 0.0; }
@fragment fn main() -> @location(0) vec4f {
    var sum = 0.0; split(1.0, &sum);
    return vec4f(lit(Light(vec3f(1), 1), vec3f(1)), ratio(sum, 2.0));
}",
};

const RATIO: &str = "fn ratio(a: f32, b: f32) -> f32 { return a / b; }\nfn size(v: vec2f) -> f32 { return length(v); }";

#[test]
fn scalars_vectors_structs_and_out_parameters_work() {
    for form in LIGHTS.forms() {
        assert_eq!(form.json("call ratio --args [[1,2],[3,4]]"), json!({"results": [0.5, 0.75]}));
        form.desk.write("a.job.json", r#"{"uniforms": {"gain": 0.5}, "size": [8, 8]}"#);
        let rows = r#"[[{"count":4,"to":[0,1,0]},[0,2,0]],[0,1,0,4,0,2,0],{"n":[0,2,0],"light":[[0,1,0],4]}]"#;
        assert_eq!(
            form.json(&format!("call lit --job a.job.json --args {rows}"))["results"],
            json!(vec![[0.0, 8.0, 0.0]; 3])
        );
        let mut expected = json!({"return": true, "sum": 13.0});
        if form.source == "a.frag" {
            expected["halves"] = json!([1.5, 1.5]);
        }
        assert_eq!(form.json("call split --args [[3,10]]")["results"][0], expected);
    }
}

#[test]
fn a_source_needs_no_main_and_no_version() {
    assert_eq!(Form::of_source("a.wgsl", RATIO).desk.out("call a.wgsl size --args [[3,4],[[6,8]]]"), "5.0\n10.0\n");
    if !installed::has_version("glslang", "") {
        return;
    }
    let glsl = "float SCALE = 2.0;\nfloat twice(float x) { return SCALE * x; }\nivec2 twice(ivec2 x) {\n return 2 * x / x; }\nvoid both(float x, out float a, out int b) { a = x; b = 7; }";
    let form = Form::of_source("a.glsl", glsl);
    assert_eq!(form.json("call twice#1 --args [1,2.5]")["results"], json!([2.0, 5.0]));
    assert_eq!(form.json("call twice#2 --args [[1,0]] --diagnose")["findings"][0]["line"], 4);
    assert_eq!(form.json("call both --args [[3]]")["results"], json!([{"a": 3.0, "b": 7}]));
    form.desk.fails("call a.glsl twice --args [1]", 1, "`twice#2` takes (int2 x)");
    let hlsl = Form::of_source("a.hlsl", "float2 swap(float2 v) { return v.yx; }");
    assert_eq!(hlsl.json("call swap --args [[1,2]]")["results"], json!([[2.0, 1.0]]));
}

#[test]
fn rows_come_from_json_csv_and_npy_files() {
    let form = Form::of_source("a.wgsl", RATIO);
    form.desk.write("rows.json", "\u{feff}[[1, 2], // first\r\n [3, 4],]");
    form.desk.write("plain.csv", "1,2\n3,4");
    form.desk.write("named.CSV", "\u{feff}b,\"a\"\r\n\r\n2, 1\r\n# remark\r\n4.0,3e0,\r\n,\r\n");
    form.desk.write("rows.tsv", "top\tbottom\n1\t2\n3\t4\n");
    form.desk.write("wide.csv", "case,a,b,why\n\"one, two\",1,2\nnext,3,4,none\n");
    form.desk.write("pairs.wgsl", "fn pair(x: i32) -> vec2i { return vec2i(x, x + 1); }");
    form.desk.out("call pairs.wgsl pair --args [1,3] -o rows.npy");
    for file in ["rows.json", "plain.csv", "named.CSV", "rows.tsv", "wide.csv", "rows.npy"] {
        assert_eq!(form.json(&format!("call ratio --args {file}"))["results"], json!([0.5, 0.75]));
    }
    form.desk.fails("call pairs.wgsl pair --args rows.npy", 1, "but the row has 2");
    form.desk.fails("call a.wgsl ratio --args rows.npy -o rows.npy", 1, "would replace the rows");
}

#[test]
fn mistakes_name_the_row_and_the_cause() {
    let Form { desk, .. } = Form::of_source("a.wgsl", RATIO);
    desk.write("short.csv", "a,b\n1,2\n\n3\n");
    desk.write("semicolons.csv", "1;2\n");
    desk.write("narrow.csv", "a;b\n1;2\n");
    desk.write("error.csv", "#DIV/0!,2\n3,4\n");
    desk.write("word.csv", "1,2\n3,four\n");
    for (line, message) in [
        ("ratio --args [[1,2],[3]]", "takes 2 numbers, (a: float, b: float), but the row has 1"),
        ("ratio --args [[1,2],[3]]", "row 2"),
        (r#"ratio --args [{"a":1}]"#, "`b` is not given"),
        ("ratio --args [[[1,2],3]]", "float takes 1 numbers, not 2"),
        ("ratio --args [[1,2]", "not valid JSON"),
        ("ratio --args short.csv", "short.csv:4"),
        ("ratio --args semicolons.csv", "separate columns with commas"),
        ("ratio --args word.csv", "`four` in column 2 is not a number"),
        ("ratio --args narrow.csv", "narrow.csv:1"),
        ("ratio --args error.csv", "`#DIV/0!` in column 1 is not a number"),
        ("ration --args []", "did you mean `ratio`"),
    ] {
        desk.fails(&format!("call a.wgsl {line}"), 1, message);
    }
    assert_eq!(desk.json("call a.wgsl ratio --args []"), json!({"results": []}));
}

#[test]
fn what_only_a_stage_has_is_refused() {
    let text = "#version 450
layout(location = 0) in float fog; layout(location = 0) out float colour;
float foggy(float x) { return x * fog; }
float slope(float x) { return dFdx(x); }
void main() { colour = foggy(1.0) + slope(fog); }";
    for form in glsl_forms("frag", text) {
        form.desk.fails(&form.line("call foggy --args [1]"), 1, "input `fog`");
        form.desk.fails(&form.line("call slope --args [1]"), 1, "derivative");
    }
}

#[test]
fn the_library_takes_and_gives_rust_types() {
    let module = Module::from_named_bytes("a.wgsl", LIGHTS.wgsl.as_bytes()).unwrap();
    let function = |name| module.function(name, &Settings::default()).unwrap();
    let quarters: Vec<f32> = function("ratio").call_each((0..1000).map(|top| (top, 4.0))).unwrap();
    assert_eq!(quarters, (0..1000).map(|top| top as f32 / 4.0).collect::<Vec<_>>());
    assert_eq!(function("split").call::<(bool, f32)>((-1.0, 3.0)).unwrap(), (false, 2.0));

    let mut lit = function("lit").with_job(Job::new().set("gain", 0.5).set("gian", 1));
    assert_eq!(lit.warnings()[0].to_string(), "the value of `gian` is ignored: the function uses nothing of that name");
    let arguments = (([0.0, 1.0, 0.0], 4), [0.0, 2.0, 0.0]);
    assert_eq!(lit.call::<[f32; 3]>(arguments).unwrap(), [0.0, 8.0, 0.0]);
    assert_eq!(
        lit.call::<[f32; 2]>(arguments).unwrap_err().message(),
        "the function gives float3, which is no `[f32; 2]`"
    );
    assert!(
        lit.call::<[f32; 3]>((([0; 3], 0.5), [0; 3])).unwrap_err().message().contains("0.5 is not a value of type int")
    );
}

#[test]
fn overloads_with_the_same_names_keep_their_own_qualifiers() {
    let text = "#version 450
float scale(float v) { v *= 2.0; return v; }
void scale(inout vec2 v) { v *= 2.0; }
void main() {}";
    if installed::has_version("glslang", "") {
        let form = Form::of_source("a.frag", text);
        assert_eq!(form.json("call scale#1 --args [1]")["results"], json!([2.0]));
        assert_eq!(form.json("call scale#2 --args [[1,2]]")["results"], json!([{"v": [2.0, 4.0]}]));
        if installed::has_version("glslc", "") {
            form.desk.fails("call a.frag scale#1 --args [1] --compiler glslc", 1, "that an entry point calls");
        }
    }
}

#[test]
fn a_header_with_too_few_columns_and_a_uniform_that_is_left_out_are_named() {
    let text = "@group(0) @binding(0) var<uniform> gain: f32;\nfn scaled(n: vec3f) -> f32 { return gain * n.z; }";
    let desk = Form::of_source("a.wgsl", text).desk;
    desk.write("rows.csv", "x;y;z\n1;2;3\n");
    desk.fails("call a.wgsl scaled --args rows.csv", 1, "separate columns with commas");
    assert!(desk.fed("call a.wgsl scaled --args [[1,2,3]]", b"").err.contains("`gain`"));
    assert_eq!(desk.fed("call a.wgsl scaled --args [[1,2,3]] --set gain=2", b"").err, "");
}
