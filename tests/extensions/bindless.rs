//! Long arrays of descriptors, of which a job gives a few.

use serde_json::{Value, json};

use crate::harness::*;

fn shader(source: &str) -> Option<spv2rp::Module> {
    let opening = "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Picks { uint picks[]; };
        #define PICK picks[gl_LocalInvocationIndex]";
    glsl("comp", &["EXT_nonuniform_qualifier", "EXT_samplerless_texture_functions"], &format!("{opening}\n{source}"))
}

fn image(size: Value, format: &str, fill: u32) -> Value {
    json!({"image": {"size": size, "format": format, "fill": fill}})
}

#[test]
fn each_view_of_a_heap_sees_the_images_that_fit_it() {
    let source = "layout(set = 1, binding = 0) uniform texture2D flats[65536];
        layout(set = 1, binding = 0) uniform utexture3D volumes[];
        void main() {
            uint flat_one = uint(texelFetch(flats[nonuniformEXT(PICK)], ivec2(0), 0).x);
            PICK = flat_one + 100 * texelFetch(volumes[nonuniformEXT(PICK)], ivec3(0), 0).x;
        }";
    let Some(module) = shader(source) else { return };
    let bindings = json!({
        "0:0": {"buffer": {"value": {"picks": [1, 65535, 40000, 0]}}},
        "1:0": [null, image(json!([1, 1]), "r32_float", 3)],
        "1:0[65535]": image(json!([1, 1, 1]), "r32_uint", 4),
    });
    assert_eq!(words(&run_json(&module, json!({"bindings": bindings})), "0:0"), [3, 400, 0, 0]);
}

#[test]
fn only_the_given_buffers_of_a_long_array_are_written_and_shown() {
    let source = "layout(set = 1, binding = 0) buffer Cell { uint count; } cells[65536];
        void main() { PICK = atomicAdd(cells[nonuniformEXT(PICK)].count, 5); }";
    let Some(module) = shader(source) else { return };
    let bindings = json!({
        "0:0": {"buffer": {"value": {"picks": [2, 1, 1, 70000]}}},
        "cells[2]": {"buffer": {"value": {"count": 7}}},
    });
    let output = run_json(&module, json!({"bindings": bindings}));
    assert_eq!(words(&output, "0:0"), [7, 0, 0, 0]);
    assert_eq!(serde_json::to_value(&output).unwrap()["bindings"]["1:0"], json!([null, null, {"hex": "0c000000"}]));
    assert_eq!(output.resources().collect::<Vec<_>>(), ["0:0", "cells[2]"]);
}

#[test]
fn many_given_elements_are_each_found() {
    let source = "layout(set = 1, binding = 0) readonly buffer Cell { uint value; } cells[];
        void main() { PICK = cells[nonuniformEXT(PICK)].value; }";
    let Some(module) = shader(source) else { return };
    let mut bindings = json!({"0:0": {"buffer": {"value": {"picks": [0, 1000, 1001, 49_000]}}}});
    for number in 0..50 {
        bindings[format!("cells[{}]", 1000 * number)] = json!({"buffer": {"value": {"value": number + 1}}});
    }
    assert_eq!(words(&run_json(&module, json!({"bindings": bindings})), "0:0"), [1, 2, 0, 50]);
}

#[test]
fn an_element_of_a_mixed_heap_is_what_the_job_gave() {
    let source = "layout(set = 1, binding = 0, r32ui) uniform uimage2D images[];
        layout(set = 1, binding = 0) buffer Wide { vec4 vectors[]; } wides[];
        layout(set = 1, binding = 0) buffer Narrow { uint words[]; } narrows[];
        void main() {
            narrows[1].words[0] = narrows[1].words.length() + 10 * wides[1].vectors.length();
            imageStore(images[0], ivec2(0), uvec4(9));
        }";
    let Some(module) = shader(source) else { return };
    let bindings =
        json!({"1:0[0]": image(json!([1, 1]), "r32_uint", 0), "narrows[1]": {"buffer": {"value": {"words": [5, 6]}}}});
    let output = run_json(&module, json!({"bindings": bindings}));
    assert_eq!((words(&output, "1:0[0]"), words(&output, "1:0[1]")), (vec![9], vec![2, 6]));
    assert!(output.resources().all(|name| name != "images[1]" && name != "narrows[0]"));
}

#[test]
fn a_sampler_that_is_left_out_of_an_endless_array_is_the_default_one() {
    let source = "layout(set = 1, binding = 0) uniform texture2D picture;
        layout(set = 1, binding = 1) uniform sampler samplers[];
        void main() { PICK = uint(textureLod(sampler2D(picture, samplers[nonuniformEXT(PICK)]), vec2(0), 0).x); }";
    let Some(module) = shader(source) else { return };
    let picks = json!({"buffer": {"value": {"picks": [0, 1, 2, 5000]}}});
    let bindings = json!({"0:0": picks, "picture": image(json!([1, 1]), "r32_float", 3)});
    assert_eq!(words(&run_json(&module, json!({"bindings": bindings})), "0:0"), [3; 4]);
}
