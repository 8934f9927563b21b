//! The depth and stencil tests.

use serde_json::{Value, json};

use crate::harness::{Shaders, art, assert_near, draw, draw_with, drawn, rectangle, with};

/// A row of three pixels at depth 0.5 in red 1, and then each of them nearer, as near and farther, in red 2.
fn two_layers() -> Vec<[f32; 4]> {
    let over = |(x, depth): (f32, f32)| rectangle([x, 0.0, x + 1.0, 1.0], depth, 2.0);
    [rectangle([0.0, 0.0, 3.0, 1.0], 0.5, 1.0), [(0.0, 0.25), (1.0, 0.5), (2.0, 0.75)].map(over).concat()].concat()
}

fn into_depth(format: &str, size: [u32; 2], job: Value) -> Value {
    with(job, json!({"images": {"z": {"size": size, "format": format}}, "targets": {"depth": "z"}}))
}

#[test]
fn each_comparison_passes_what_its_name_says() {
    for (compare, clear_depth, expected) in [
        ("less", 1.0, "211"),
        ("less_or_equal", 1.0, "221"),
        ("greater", 0.0, "112"),
        ("greater_or_equal", 0.0, "122"),
        ("equal", 0.5, "121"),
        ("not_equal", 1.0, "212"),
        ("always", 0.0, "222"),
        ("never", 1.0, "..."),
    ] {
        assert_eq!(drawn([3, 1], &two_layers(), json!({"depth": compare, "clear_depth": clear_depth})), expected);
    }
    assert_eq!(drawn([3, 1], &two_layers(), json!({"depth": "less", "depth_write": false})), "222");
    assert_eq!(drawn([3, 1], &two_layers(), json!({"depth": "less", "depth_range": [1, 0]})), "112");
    assert_eq!(drawn([3, 1], &two_layers(), json!({"depth": "always", "depth_bounds": [0.9, 1]})), "111");
}

#[test]
fn a_named_target_keeps_depths_in_its_format() {
    let job = with(draw([3, 1], &two_layers()), json!({"pipeline": {"depth": "less"}}));
    let run = |format| Shaders::wgsl(&[]).run(into_depth(format, [3, 1], job.clone()));
    assert_eq!(run("d32_float").slice::<f32>("z").unwrap(), [0.25, 0.5, 0.5]);
    assert_eq!(run("d16_unorm").bytes("z").unwrap(), bytemuck::cast_slice::<u16, u8>(&[16384, 32768, 32768]));
}

#[test]
fn a_bias_adds_steps_and_slope_up_to_its_clamp() {
    let mut slope = rectangle([0.0, 0.0, 2.0, 1.0], 0.0, 1.0);
    slope.iter_mut().for_each(|[x, _, depth, _]| *depth = 0.5 + *x / 8.0);
    let biased = |bias: Value| {
        let job = with(draw([2, 1], &slope), json!({"pipeline": {"depth": "always", "depth_bias": bias}}));
        Shaders::wgsl(&[]).run(into_depth("d32_float", [2, 1], job)).slice::<f32>("z").unwrap().to_vec()
    };
    assert_near(&biased(json!({})), &[0.5625, 0.6875]);
    assert_near(&biased(json!({"slope": -2})), &[0.3125, 0.4375]);
    assert_near(&biased(json!({"slope": -2, "clamp": -0.0625})), &[0.5, 0.625]);
    assert_near(&biased(json!({"constant": 1 << 20})), &[0.625, 0.75]);
}

#[test]
fn a_bias_of_one_step_is_never_lost_in_rounding() {
    let mut slope = rectangle([0.0, 0.0, 99.0, 9.0], 0.0, 1.0);
    slope.iter_mut().for_each(|[x, y, depth, _]| *depth = 0.01 + *x / 107.0 + *y / 313.0);
    for format in ["d16_unorm", "d24_unorm_s8_uint", "d32_float"] {
        let pass = |pipeline| with(draw([99, 9], &slope), json!({"pipeline": pipeline, "targets": {"depth": "z"}}));
        let passes = [pass(json!({"depth": "less"})), pass(json!({"depth": "greater", "depth_bias": {"constant": 1}}))];
        let output =
            Shaders::wgsl(&[]).run(json!({"images": {"z": {"size": [99, 9], "format": format}}, "passes": passes}));
        assert!(!art(&output, 99).contains('.'), "{format}");
    }
}

#[test]
fn a_draw_without_a_fragment_shader_leaves_depths() {
    let mut job =
        into_depth("d32_float", [3, 1], with(draw([3, 1], &two_layers()), json!({"pipeline": {"depth": "less"}})));
    job.as_object_mut().unwrap().remove("shader");
    assert_eq!(Shaders::wgsl(&[]).run(job).slice::<f32>("z").unwrap(), [0.25, 0.5, 0.5]);
}

#[test]
fn tests_come_after_a_shader_that_could_tell_unless_it_asks() {
    let source = |mode: &str, body: &str| {
        format!(
            "layout(location = 0) in vec4 shade; layout(location = 0) out vec4 o;
            layout(binding = 0) buffer Count {{ uint count; }}; {mode} void main() {{ o = shade; {body} }}"
        )
    };
    let (early, counts) = ("layout(early_fragment_tests) in;", "atomicAdd(count, 1);");
    let discards = "if (shade.r < 1.5) discard;";
    for (mode, body, expected, count) in [
        ("", counts, "211", 6),
        (early, counts, "211", 4),
        ("", discards, "222", 0),
        (early, discards, "2..", 0),
        ("", "gl_FragDepth = 1 - gl_FragCoord.z;", "112", 0),
    ] {
        let Some(shaders) = Shaders::glsl(&[("a.frag", &source(mode, body))]) else { return };
        let output =
            shaders.run(with(draw_with("a.frag", [3, 1], &two_layers()), json!({"pipeline": {"depth": "less"}})));
        let counted = output.slice::<u32>("0:0").map_or(0, |words| words[0]);
        assert_eq!((&*art(&output, 3), counted), (expected, count), "{mode} {body}");
    }
}

#[test]
fn each_stencil_operation_changes_the_bits_of_its_mask() {
    for (op, start, write_mask, expected) in [
        ("keep", 7, 255, 7),
        ("zero", 7, 255, 0),
        ("zero", 7, 2, 5),
        ("replace", 7, 255, 40),
        ("invert", 7, 255, 248),
        ("increment_and_clamp", 255, 255, 255),
        ("increment_and_wrap", 255, 255, 0),
        ("decrement_and_clamp", 0, 255, 0),
        ("decrement_and_wrap", 0, 255, 255),
    ] {
        for (when, compare, depth) in
            [("pass", "always", "always"), ("depth_fail", "always", "never"), ("fail", "never", "always")]
        {
            let stencil = json!({"compare": compare, when: op, "reference": 40, "write_mask": write_mask});
            let pipeline = json!({"pipeline": {"depth": depth, "stencil": stencil, "clear_stencil": start}});
            let job = with(draw([1, 1], &rectangle([0.0, 0.0, 1.0, 1.0], 0.5, 1.0)), pipeline);
            let output = Shaders::wgsl(&[]).run(into_depth("d32_float_s8_uint", [1, 1], job));
            assert_eq!(output.bytes("z").unwrap()[4], expected, "{op} on {when}");
        }
    }
}

#[test]
fn back_faces_have_their_own_stencil_test() {
    let back = rectangle([2.0, 0.0, 1.0, 1.0], 0.5, 1.0);
    let pipeline = json!({
        "stencil_back": {"pass": "replace", "reference": 0x13},
        "stencil": {"compare": "equal", "reference": 0x23, "compare_mask": 0xF},
    });
    assert_eq!(drawn([3, 1], &[back, rectangle([0.0, 0.0, 3.0, 1.0], 0.5, 2.0)].concat(), pipeline), ".2.");
}
