//! `--coverage`

use crate::desk::Desk;
use crate::forms::{Form, Twins, glsl_forms};
use crate::statements::SUM;

fn records(desk: &Desk) -> Vec<String> {
    String::from_utf8(desk.read("a.info")).unwrap().lines().map(str::to_owned).collect()
}

fn assert_has(records: &[String], wanted: &[&str]) {
    for record in wanted {
        assert!(records.iter().any(|it| it == record), "{record} is not in {records:#?}");
    }
}

#[test]
fn lines_branches_and_functions_are_counted_without_helper_lanes() {
    for form in SUM.forms() {
        // The three pixels halve 0, 1 and 2 times.
        let ran = form.desk.fed(&form.line("run --size 3x1 --coverage a.info"), b"");
        assert!(ran.status == 0 && ran.err.contains("2 of 2 functions"), "{}", ran.err);
        assert_eq!(ran.out, form.desk.out(&form.line("run --size 3x1")));
        let records = records(&form.desk);
        assert_has(
            &records,
            &["FN:3,halved", "FNDA:3,halved", "DA:4,6", "DA:5,3", "DA:7,3", "DA:13,1", "DA:14,2", "DA:15,0"],
        );
        assert_has(
            &records,
            &["BRDA:4,0,0,3", "BRDA:4,0,1,3", "BRDA:12,0,0,1", "BRDA:12,0,1,2", "BRDA:14,0,0,0", "end_of_record"],
        );
        let source = records.iter().find_map(|it| it.strip_prefix("SF:")).unwrap();
        assert!(std::fs::read_to_string(source).unwrap().contains("halved"));
    }
}

#[test]
fn counts_are_those_of_the_traces_whichever_way_lanes_leave() {
    let text = "#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out float colour;
float pick(int x) {
    if (x == 5)
        discard;
    for (int i = 0; i < 4; i++) {
        if (i == x)
            continue;
        if (i + x == 9)
            return 2.0;
        if (i * x == 2)
            break;
        colour += 1.0;
    }
    return 1.0;
}
void main() {
    int x = int(gl_FragCoord.x);
    colour = pick(3);
    switch (x) {
        case 0: colour += 1.0;
        case 1: colour += 2.0; break;
        case 8: return;
        default: colour += pick(x);
    }
    colour *= 2.0;
    if (x == 4)
        demote;
    colour += 1.0;
}";
    for form in glsl_forms("frag", text) {
        form.desk.out(&form.line("run --size 10x1 --coverage a.info -o a.png"));
        let traces = (0..10).map(|x| form.json(&format!("trace --statements --pixel {x},0")));
        let lines: Vec<_> = traces
            .flat_map(|trace| trace["statements"].as_array().unwrap().clone())
            .map(|it| it["line"].clone())
            .collect();
        for line in [5, 6, 8, 9, 10, 11, 12, 13, 14, 16, 21, 22, 23, 24, 27, 28, 29] {
            assert_has(
                &records(&form.desk),
                &[&format!("DA:{line},{}", lines.iter().filter(|it| **it == line).count())],
            );
        }
        // One pixel was discarded, one has returned, and one is now a helper.
        assert_has(&records(&form.desk), &["DA:30,7"]);
    }
}

#[test]
fn a_check_sums_over_its_jobs_and_shows_shaders_that_have_none() {
    let Form { desk, .. } = Form::of_source("shaders/a.wgsl", SUM.wgsl);
    desk.write("shaders/idle.wgsl", "@fragment fn main() -> @location(0) f32 {\n return 1.0;\n}");
    desk.write("shaders/small.job.json", r#"{"shader": "a.wgsl", "size": [3, 1]}"#);
    desk.write("shaders/large.job.json", r#"{"shader": "a.wgsl", "size": [2, 1000]}"#);
    desk.out("check shaders --sources --bless");
    desk.out("check shaders --sources --coverage a.info");
    assert_has(&records(&desk), &["DA:5,1003", "DA:13,1", "FNDA:2003,main", "FNDA:0,main", "DA:2,0"]);
}

#[test]
fn without_lines_or_over_an_input_nothing_is_written() {
    let desk = Desk::new();
    desk.fails("run step.spvasm --coverage a.info", 1, "no source lines");
    assert!(!desk.path().join("a.info").exists());
    desk.fails("run step.spvasm --coverage step.spvasm", 1, "would replace the shader");
}

#[test]
fn a_return_of_a_constant_or_a_variable_has_its_line() {
    let twins = Twins {
        stage: "comp",
        glsl: "#version 450
layout(local_size_x = 4) in; shared float tile[4]; layout(binding = 0) buffer Data { float items[4]; };
float limited(float x) {
    if (x > 100.0) {
        return 100.0;
    }
    return x;
}
void main() {
    items[gl_LocalInvocationIndex] = limited(tile[gl_LocalInvocationIndex]);
}",
        wgsl: "var<workgroup> tile: array<f32, 4>;
@group(0) @binding(0) var<storage, read_write> items: array<f32, 4>;
fn limited(x: f32) -> f32 { /* We may return early. */
    if x > 100.0 {
        return 100.0;
    }
    return x;
}
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
    items[i] = limited(tile[i]);
}",
    };
    for form in twins.forms() {
        form.desk.out(&form.line("run --coverage out.info"));
        let text = String::from_utf8(form.desk.read("out.info")).unwrap();
        assert!(["\nDA:5,0\n", "\nDA:7,4\n", "\nBRF:2\n"].iter().all(|line| text.contains(line)), "{text}");
    }
}
