//! What doesn't fit together.

use serde_json::{Value, json};

use crate::harness::{Shaders, draw, rectangle, with};
use crate::passes::{shaders, steps};

fn square(more: Value) -> Value {
    with(draw([2, 2], &rectangle([0.0, 0.0, 2.0, 2.0], 0.5, 1.0)), more)
}

#[test]
fn stages_that_do_not_fit_name_the_location() {
    for (input, message) in [
        ("@location(3) it: vec4f", "at location 3, where the vertex shader has no output"),
        ("@location(0) @interpolate(flat) it: vec4u", "at location 0, the vertex shader's `colour` is of type float"),
    ] {
        let source = format!("@fragment fn main({input}) -> @location(0) vec4f {{ return vec4f(it); }}");
        Shaders::wgsl(&[("a.wgsl", &source)]).assert_fails(square(json!({"shader": "a.wgsl"})), message);
    }
}

#[test]
fn a_wrong_draw_names_its_key() {
    let into =
        |image: Value, target: Value| json!({"images": {"a": with(json!({"size": [2, 2]}), image)}, "targets": target});
    let (colour, depth) = (json!({"location:0": "a"}), json!({"depth": "a"}));
    let second_source = json!({"color": {"src": "src1_alpha", "dst": "one"}});
    for (more, message) in [
        (json!({"pipeline": {"cul": "back"}}), "did you mean `cull`?"),
        (json!({"pipeline": {"samples": 3}}), "1, 2, 4 or 8 samples"),
        (json!({"pipeline": {"viewport": [0, 0, 0, 1]}}), "a width above 0"),
        (json!({"pipeline": {"blend": second_source}}), "no output with index 1"),
        (json!({"indices": {"hex": "000000", "bits": 16}}), "not a whole number of indices"),
        (json!({"indices": {"hex": "00000000", "count": 2}}), "there are 1 indices"),
        (json!({"instances": u32::MAX}), "past the limit"),
        (json!({"targets": {"colour": "a"}}), "`location:N` or `depth`"),
        (json!({"targets": colour}), "image called `a`"),
        (into(json!({"size": [1, 2]}), colour.clone()), "`a` is 1x2, but the pass is 2x2"),
        (into(json!({"format": "r8_uint"}), colour.clone()), "cannot be written to r8_uint"),
        (into(json!({"format": "d16_unorm"}), colour), "can only be the `depth` target"),
        (into(json!({"format": "r32_float"}), depth), "such as d32_float"),
        (into(json!({}), json!({"location:0": "a", "location:1": "a"})), "more than one of the draw's targets"),
        (into(json!({}), json!({"location:0": {"image": "a", "layer": 1}})), "targets.location:0"),
    ] {
        Shaders::wgsl(&[]).assert_fails(square(more), message);
    }
}

#[test]
fn an_error_names_its_pass() {
    for (second, message) in [
        (json!({"bindings": {"numbers": {"buffer": "b"}}}), "buffer called `b`"),
        (json!({"uniforms": {"facter": 1}}), "did you mean `factor`?"),
        (json!({"entry": "other"}), "`other`"),
        (json!({"repeat": 0}), "`repeat` is from 1"),
        (json!({"instances": 2}), "needs a `vertex_shader`"),
        (json!({"buffers": {"b": {"size": 4}}}), "`buffers` is for the whole job"),
    ] {
        shaders().assert_fails(steps(&[json!({}), second.clone()]), message);
        shaders().assert_fails(steps(&[json!({}), second]), "pass 2 (`step.wgsl`)");
    }
    shaders().assert_fails(with(steps(&[json!({})]), json!({"workgroups": [1, 1, 1]})), "`workgroups` is for one pass");
    shaders().assert_fails(with(steps(&[json!({})]), json!({"uniforms": {"facter": 1}})), "no pass has");
    shaders().assert_fails(steps(&[]), "`passes` is empty");
}
