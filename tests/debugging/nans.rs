//! `--diagnose` on NaNs, infinities and derivatives, and the places that it names.

use serde_json::json;
use spv2rp::Picture;

use crate::forms::{Form, Twins, glsl_forms, picked};

/// In column 0 the root is a NaN that is never picked. Column 2 divides zero by zero, unless `bias` says otherwise.
pub const RATIO: Twins = Twins {
    stage: "frag",
    glsl: "#version 450
layout(location = 0) out vec4 colour; layout(binding = 0) uniform Frame { float bias; float gain; };
float ratio(float a, float b) {
    return a / b;
}
float shade(float x) {
    float root = mix(0.0, sqrt(x - 1.0), x >= 1.0);
    return root + ratio(x - 2.0 + bias, x - 2.0);
}
void main() {
    float level = shade(floor(gl_FragCoord.x));
    colour = vec4(level, gain, 0.0, 1.0);
}",
    wgsl: "struct Frame { bias: f32, gain: f32 }
@group(0) @binding(0) var<uniform> frame: Frame;
fn ratio(a: f32, b: f32) -> f32 {
    return a / b;
}
fn shade(x: f32) -> f32 {
    let root = select(0.0, sqrt(x - 1.0), x >= 1.0);
    return root + ratio(x - 2.0 + frame.bias, x - 2.0);
}
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let level = shade(floor(at.x));
    return vec4f(level, frame.gain, 0.0, 1.0);
}",
};

#[test]
fn the_nan_that_reaches_an_output_is_blamed_on_its_return_with_the_calls() {
    for form in RATIO.forms() {
        let finding = form.only_finding("--size 4x3");
        let facts = picked(&finding, &["fault", "invocation", "invocations", "file", "line", "function"]);
        assert_eq!(facts, json!(["nan", {"pixel": [2, 0]}, 3, form.source, 4, "ratio"]));
        let calls: Vec<_> =
            finding["calls"].as_array().unwrap().iter().map(|it| picked(it, &["function", "line"])).collect();
        assert_eq!(calls, [json!(["shade", 8]), json!(["main", 11])]);
        assert_eq!(form.json("run --size 4x3 --diagnose")["harmless"], 3);

        let said = form.desk.fed(&form.line("run --size 4x3 --diagnose"), b"");
        assert_eq!(said.status, 0);
        for part in
            ["a NaN is made at pixel (2, 0)", "4 | return a / b;\n", "^", "in 3 invocations", "3 NaNs or infinities"]
        {
            assert!(said.err.contains(part), "{}", said.err);
        }
        assert!(!said.err.contains("race"), "{}", said.err);
    }
}

#[test]
fn an_infinity_is_followed_too_and_a_uniform_is_named() {
    for form in RATIO.forms() {
        assert_eq!(picked(&form.only_finding("--size 4x1 --set bias=1"), &["fault", "line"]), json!(["infinity", 4]));
        let finding = form.only_finding("--size 2x1 --set gain=nan");
        assert_eq!(picked(&finding, &["fault", "line", "invocations"]), json!(["nan", 12, 2]));
        let message = finding["message"].as_str().unwrap();
        assert!(message.starts_with("a NaN comes from the uniform") && message.ends_with("gain`"), "{message}");
    }
}

#[test]
fn inputs_and_texels_are_named() {
    let text = "#version 450
layout(location = 0) in float fog; layout(location = 0) out vec2 colour; layout(binding = 0) uniform sampler2D sky;
void main() {
    colour = 2.0 * vec2(fog, texelFetch(sky, ivec2(0), 0).r);
}";
    for form in glsl_forms("frag", text) {
        assert_eq!(form.only_finding("--set fog=nan")["message"], "a NaN comes from the input `fog`");
        let finding = form.only_finding("--texture sky:=1x1,fill=inf");
        assert_eq!(
            picked(&finding, &["message", "reaches"]),
            json!(["an infinity comes from a texel of `sky`", "colour"])
        );
    }
}

#[test]
fn a_nan_that_is_made_of_an_infinity_shows_both_places() {
    let text = "#version 450
layout(location = 0) in float x; layout(location = 0) out float colour;
void main() {
    float inverse = 1.0 / x;
    colour = inverse * x;
}";
    for form in glsl_forms("frag", text) {
        let finding = form.only_finding("--set x=0");
        assert_eq!((&finding["line"], &finding["related"]["line"]), (&json!(5), &json!(4)));
    }
}

#[test]
fn the_text_after_a_line_directive_is_the_right_one() {
    let text = "#version 450
layout(location = 0) in float x; layout(location = 0) out float colour;
void main() {
#line 2
    colour = log(x);
}";
    for form in glsl_forms("frag", text) {
        assert_eq!(form.only_finding("--set x=-1")["source"], "a.frag:2: colour = log(x);");
    }
}

#[test]
fn a_column_moves_the_mark() {
    let form = RATIO.forms().pop().unwrap();
    assert_eq!(form.only_finding("--size 4x1")["column"], 12);
    form.desk.fails(
        &form.line("run --size 4x1 --diagnose --strict"),
        1,
        "a.wgsl:4:12\n  4 | return a / b;\n    |        ^\n",
    );
}

#[test]
fn without_names_the_debug_information_tells_them() {
    let Some(form) = glsl_forms("frag", RATIO.glsl).pop() else { return };
    let module = form.desk.read(&form.file);
    let (mut nameless, mut rest) = (module[..20].to_vec(), &module[20..]);
    while let [low, high, count_low, count_high, ..] = *rest {
        let instruction = rest.split_off(..4 * usize::from(u16::from_le_bytes([count_low, count_high]))).unwrap();
        if u16::from_le_bytes([low, high]) != spirv::Op::Name as u16 {
            nameless.extend(instruction);
        }
    }
    form.desk.write(&form.file, nameless);
    assert_eq!(picked(&form.only_finding("--size 4x1"), &["function", "line"]), json!(["ratio", 4]));
    let trace = form.desk.out(&form.line("trace --pixel 1,0 --statements --only root,b"));
    assert!(trace.contains("-> root = 0.0") && trace.contains("ratio(b = -1.0)"), "{trace}");
}

#[test]
fn strict_exits_with_1_and_the_picture_marks_the_pixels() {
    for form in RATIO.forms() {
        form.desk.fails(&form.line("run --size 4x2 --diagnose --strict --mark m.png"), 1, "error: a NaN is made");
        let picture = Picture::decode_png(&form.desk.read("m.png")).unwrap();
        let is_marked: Vec<bool> = picture.rgba().chunks(4).map(|pixel| pixel == [255, 0, 255, 255]).collect();
        assert_eq!(is_marked, [false, false, true, false].repeat(2));
        let clean = form.desk.fed(&form.line("run --size 2x2 --diagnose --strict"), b"");
        assert!(clean.status == 0 && !clean.err.contains("race"), "{}", clean.err);
    }
}

#[test]
fn a_check_notes_findings_and_a_strict_one_fails_on_them() {
    let Form { desk, .. } = Form::of_source("shaders/a.wgsl", RATIO.wgsl);
    desk.write("shaders/small.job.json", r#"{"shader": "a.wgsl", "size": [4, 1]}"#);
    desk.write("shaders/large.job.json", r#"{"shader": "a.wgsl", "size": [64, 64]}"#);
    desk.out("check shaders --bless");
    let noted = desk.out("check shaders --diagnose");
    assert!(noted.contains("note: large.job.json: a NaN is made") && noted.contains("in 64 invocations"), "{noted}");
    assert!(noted.ends_with("2 passed\n"), "{noted}");
    let strict = desk.fed("check shaders --diagnose --strict", b"");
    assert!(strict.status == 1 && strict.out.contains("failed: small.job.json\na NaN is made"), "{}", strict.out);
}

#[test]
fn a_derivative_is_reported_only_where_a_quad_has_parted() {
    let twins = Twins {
        stage: "frag",
        glsl: "#version 450
layout(location = 0) in float edge; layout(location = 0) out float slope;
void main() {
    slope = 0.0;
    if (gl_FragCoord.x < edge) {
        slope = dFdx(gl_FragCoord.x);
    }
}",
        wgsl: "diagnostic(off, derivative_uniformity);
@fragment
fn main(@builtin(position) at: vec4f, @location(0) edge: f32) -> @location(0) f32 {
    var slope = 0.0;
    if at.x < edge {
        slope = dpdx(at.x);
    }
    return slope;
}",
    };
    for form in twins.forms() {
        assert_eq!(form.findings("--size 4x2 --set edge=2").len(), 0);
        let facts =
            picked(&form.only_finding("--size 4x2 --set edge=3"), &["fault", "line", "invocation", "invocations"]);
        assert_eq!(facts, json!(["divergent_derivative", 6, {"pixel": [2, 0]}, 2]));
    }
}

#[test]
fn a_variable_that_is_used_before_it_is_written_is_named() {
    let text = "#version 450
layout(location = 0) out vec2 colour;
void main() {
    float weight; vec2 partly;
    if (gl_FragCoord.x < 3.0) weight = 1.0;
    partly.x = 2.0; vec2 copy = partly;
    colour = vec2(weight * 2.0, copy.x);
}";
    for form in glsl_forms("frag", text) {
        assert_eq!(form.findings("--size 3x1").len(), 0);
        let facts = picked(&form.only_finding("--size 4x1"), &["fault", "line", "name", "invocation"]);
        assert_eq!(facts, json!(["unwritten", 7, "weight", {"pixel": [3, 0]}]));
    }
}

#[test]
fn a_depth_that_is_a_nan_and_an_output_that_is_added_to_are_found() {
    let text = "#version 450
layout(location = 0) out vec4 colour;
void main() {
    colour += vec4(1.0);
    gl_FragDepth = sqrt(-gl_FragCoord.x);
}";
    for form in glsl_forms("frag", text) {
        let found: Vec<_> = form.findings("--size 1x1").iter().map(|it| picked(it, &["fault", "line"])).collect();
        assert_eq!(found, [json!(["unwritten", 4]), json!(["nan", 5])]);
    }
}

#[test]
fn a_number_that_overflows_a_texel_of_halves_is_found() {
    let text = "#version 450
layout(location = 0) out vec4 colour; layout(binding = 0, rgba16f) uniform writeonly image2D copy;
void main() { float light = 65518.5 + gl_FragCoord.x;
    imageStore(copy, ivec2(gl_FragCoord.xy), vec4(-light));
    if (light > 0.0) colour = vec4(light);
    else colour = vec4(0.5);
}";
    let image = json!({"size": [2, 1], "format": "rgba16_float"});
    let job =
        json!({"images": {"hdr": image}, "targets": {"location:0": "hdr"}, "bindings": {"0:0": {"image": image}}});
    for form in glsl_forms("frag", text) {
        form.desk.write("hdr.json", job.to_string());
        let findings = form.findings("--job hdr.json");
        let found: Vec<_> = findings.iter().map(|it| picked(it, &["fault", "line", "invocation"])).collect();
        assert_eq!(found, [4, 5].map(|line| json!(["infinity", line, {"pixel": [1, 0]}])));
    }
}

#[test]
fn a_line_directive_counts_only_where_the_preprocessor_sees_it() {
    let text = "#version 450
layout(location = 0) out float level;
#if 0
#line 100
#endif
/*
#line 300
*/
#define BASE 50
float first(float x) { return sqrt(x); }
#line BASE
float second(float x) { return log(x); }
void main() { level = gl_FragCoord.x < 1.0 ? first(-gl_FragCoord.x) : second(-gl_FragCoord.x); }";
    for form in glsl_forms("frag", text) {
        let said = form.desk.fed(&form.line("run --size 2x1 --diagnose"), b"").err;
        assert!(said.contains("10 | float first(") && said.contains("50 | float second("), "{said}");
    }
}

#[test]
#[cfg(unix)]
fn a_reader_that_has_closed_standard_error_is_no_failure() {
    let form = Form::of_source("a.wgsl", RATIO.wgsl);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = form.desk.command("run a.wgsl --size 4x1 --diagnose --coverage a.info -o a.png");
    assert!(command.stderr(writer).status().unwrap().success());
}
