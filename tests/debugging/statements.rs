//! `trace --statements`

use serde_json::{Value, json};

use crate::desk::Desk;
use crate::forms::{Form, Twins, glsl_forms, picked};

pub const SUM: Twins = Twins {
    stage: "frag",
    glsl: "#version 450
layout(location = 0) out vec2 colour; struct Hit { int id; vec2 at; };
float halved(float x, int times) {
    for (int i = 0; i < times; i++) {
        x *= 0.5;
    }
    return x * 1.0;
}
void main() {
    Hit unused = Hit(-3, vec2(1.0, 2.0));
    float level = halved(8.0, int(gl_FragCoord.x));
    if (level < 3.0) {
        level += 100.0;
    } else if (level > 1000.0) {
        level = 0.0;
    }
    colour = vec2(level, 0.0);
}",
    wgsl: "struct Hit { id: i32, at: vec2f }

fn halved(start: f32, times: i32) -> f32 { var x = start;
    for (var i = 0; i < times; i++) {
        x *= 0.5;
    }
    return x * 1.0;
}
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec2f {
    var unused: Hit; unused = Hit(-3, vec2f(1.0, 2.0));
    var level = halved(8.0, i32(at.x));
    if level < 3.0 {
        level += 100.0;
    } else if level > 1000.0 {
        level = 0.0;
    }
    return vec2f(level, 0.0);
}",
};

fn statements(form: &Form, options: &str) -> Vec<Value> {
    form.json(&format!("trace --statements {options}"))["statements"].as_array().unwrap().clone()
}

fn on_line(statements: &[Value], line: u32) -> impl Iterator<Item = &Value> {
    statements.iter().filter(move |it| it["line"] == line)
}

#[test]
fn statements_have_typed_values_arguments_results_branches_and_rounds() {
    for form in SUM.forms() {
        let all = statements(&form, "--pixel 2,0");
        let unused = json!({"name": "unused", "type": "{id: int, at: float2}", "value": {"id": -3, "at": [1.0, 2.0]}});
        assert_eq!(on_line(&all, 10).last().unwrap()["set"][0], unused);
        let entry = on_line(&all, 3).next().unwrap();
        assert_eq!(picked(entry, &["function", "depth"]), json!(["halved", 1]));
        assert_eq!(entry["arguments"][1], json!({"name": "times", "type": "int", "value": 2}));
        let rounds: Vec<_> = on_line(&all, 5).map(|it| json!([it["rounds"], it["set"][0]["value"]])).collect();
        assert_eq!(rounds, [json!([[1], 4.0]), json!([[2], 2.0])]);
        assert_eq!(
            on_line(&all, 4).map(|it| it["branch"].as_str().unwrap()).collect::<Vec<_>>(),
            ["true", "true", "false"]
        );
        assert_eq!(on_line(&all, 7).next().unwrap()["returned"]["value"], 2.0);
        assert_eq!(picked(on_line(&all, 12).next().unwrap(), &["branch", "depth", "rounds"]), json!(["true", 0, null]));
        assert_eq!(on_line(&all, 14).chain(on_line(&all, 15)).count(), 0);

        let text = form.desk.out(&form.line("trace --statements --pixel 2,0"));
        for part in
            ["times = 2)\n", "round 2; i = 1; true", "-> returns 2.0", "-> level = 102.0", "{id: -3, at: (1.0, 2.0)}"]
        {
            assert!(text.contains(part), "{text}");
        }
        assert!(!text.contains("round 3") && !text.contains('$'), "{text}");
    }
}

#[test]
fn only_takes_variables_and_parameters() {
    for form in SUM.forms() {
        let lines = |names: &str| -> Vec<Value> {
            statements(&form, &format!("--pixel 2,0 --only {names}")).iter().map(|it| it["line"].clone()).collect()
        };
        assert_eq!(lines("level"), [11, 13]);
        assert_eq!(lines("times,unused.id"), [10, 3]);
        form.desk.fails(&form.line("trace --statements --pixel 0,0 --only levle"), 1, "did you mean `level`");
    }
}

#[test]
fn cases_elements_and_discards_show() {
    let text = "#version 450
layout(location = 0) out float colour;
void main() {
    int column = int(gl_FragCoord.x); float weights[4];
    switch (column) {
        case 1: discard;
        default: weights[column] = 0.5;
    }
    colour = 1.0;
}";
    for form in glsl_forms("frag", text) {
        let branches: Vec<_> =
            statements(&form, "--pixel 1,0").iter().filter_map(|it| it.get("branch").cloned()).collect();
        assert_eq!(branches, ["case 1", "discard"]);
        let all = statements(&form, "--pixel 3,0");
        assert_eq!(on_line(&all, 7).next().unwrap()["set"][0]["name"], "weights[3]");
    }
}

#[test]
fn a_bare_return_and_a_constant_initializer_of_wgsl_show() {
    let text = "fn same(x: f32) -> f32 {\n return x;\n}\n@fragment fn main() -> @location(0) f32 {\n var three = 3.0; return same(three);\n}";
    let all = statements(&Form::of_source("a.wgsl", text), "--pixel 0,0");
    assert_eq!(picked(on_line(&all, 2).next().unwrap(), &["text", "depth"]), json!(["return x;", 1]));
    assert_eq!(on_line(&all, 4).last().unwrap()["set"], json!([{"name": "three", "type": "float", "value": 3.0}]));
}

#[test]
fn a_module_without_lines_says_how_to_get_them() {
    Desk::new().fails("trace step.spvasm --statements --invocation 0", 1, "compiled with `-g`");
}

#[test]
fn a_draw_says_what_became_of_each_triangle() {
    // Four triangles cover the picture: at depths 0.5, 0.75 and 0.25, and one that faces away.
    let text = "struct Varying { @builtin(position) at: vec4f, @location(0) @interpolate(flat) number: u32 }
@vertex fn place(@builtin(vertex_index) i: u32) -> Varying {
    var corners = array(vec2f(-1, -1), vec2f(-1, 3), vec2f(3, -1)); var depths = array(0.5, 0.75, 0.25, 0.125);
    return Varying(vec4f(corners[select(i % 3, 2 - i % 3, i >= 9)], depths[i / 3], 1), i / 3);
}
@fragment fn paint(v: Varying) -> @location(0) vec4f {
    let red = f32(v.number + 1);
    return vec4f(red, 0, 0, 1);
}";
    let form = Form::of_source("a.wgsl", text);
    let pipeline = json!({"depth": "less", "cull": "back", "blend": "add"});
    let job =
        json!({"vertex_shader": "a.wgsl", "shader": "a.wgsl", "size": [4, 4], "vertices": 12, "pipeline": pipeline});
    form.desk.write("a.job.json", job.to_string());
    let trace = form.desk.json("trace --job a.job.json --statements --pixel 1,2");
    let fate = |it: &Value| {
        json!([it["primitive"], it["culled"], it["passes_depth"], it["depth_before"], it["targets"][0]["after"][0]])
    };
    let fates: Vec<Value> = trace["fragments"].as_array().unwrap().iter().map(fate).collect();
    let expected = json!([
        [0, false, true, 1.0, 1.0],
        [1, false, false, 0.5, 1.0],
        [2, false, true, 0.5, 4.0],
        [3, true, null, null, 4.0]
    ]);
    assert_eq!(json!(fates), expected);
    let last_red = on_line(trace["statements"].as_array().unwrap(), 7).last().unwrap();
    assert_eq!((&last_red["fragment"], &last_red["set"][0]["value"]), (&json!(2), &json!(3.0)));

    let text = form.desk.out("trace --job a.job.json --statements --pixel 1,2");
    for part in [
        "triangle 2, of vertices 6, 7 and 8",
        "its depth 0.75 fails the test against 0.5",
        "is blended from (1.0,",
        "it is culled",
    ] {
        assert!(text.contains(part), "{text}");
    }
}
