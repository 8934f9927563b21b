//! Atomics on floats, and 64-bit images.

use serde_json::json;
use spv2rp::{Job, Shader};

use crate::harness::*;

const FLOATS: [&str; 4] = [
    "EXT_shader_atomic_float",
    "EXT_shader_atomic_float2",
    "EXT_shader_explicit_arithmetic_types",
    "KHR_memory_scope_semantics",
];

/// Each invocation applies its operand to four cells, in a buffer or in workgroup memory.
fn four_cells(ty: &str, in_workgroup: bool) -> Option<spv2rp::Module> {
    let cells = if in_workgroup { "local" } else { "cells" };
    let source = format!(
        "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data {{ {ty} cells[4]; {ty} operands[4]; {ty} found[4]; {ty} loaded; }};
        shared {ty} local[4];
        void main() {{
            uint id = gl_LocalInvocationIndex;
            atomicStore(local[id], cells[id], gl_ScopeWorkgroup, 0, 0);
            barrier();
            found[id] = atomicAdd({cells}[0], operands[id]);
            atomicMin({cells}[1], operands[id]);
            atomicMax({cells}[2], operands[id]);
            if (id == 2) atomicExchange({cells}[3], operands[id]);
            barrier();
            cells[id] = atomicLoad({cells}[id], gl_ScopeWorkgroup, 0, 0);
        }}"
    );
    glsl("comp", &FLOATS, &source)
}

#[test]
fn floats_of_each_width_are_added_compared_and_exchanged() {
    for (ty, in_workgroup) in ["float16_t", "float", "double"].into_iter().flat_map(|ty| [(ty, false), (ty, true)]) {
        let Some(module) = four_cells(ty, in_workgroup) else { return };
        let after = |cells, operands| {
            let output = run_json(&module, json!({"typed": true, "uniforms": {"cells": cells, "operands": operands}}));
            serde_json::to_value(output).unwrap()["bindings"]["0:0"]["value"].clone()
        };
        let plain = after(json!([1, 0, 0, 9]), json!([0.5, -2, 8, 0.25]));
        assert_eq!(plain["cells"], json!([7.75, -2.0, 8.0, 8.0]), "{ty}");
        assert_eq!(plain["found"], json!([1.0, 1.5, -0.5, 7.5]), "{ty}");
        // A NaN loses to any number, and -0 is less than 0.
        let special = after(json!([0, "NaN", -0.0, 0]), json!([0.0, -0.0, "NaN", 0.0]));
        assert_eq!(special["cells"].to_string(), r#"["NaN",-0.0,0.0,"NaN"]"#, "{ty}");
    }
}

#[test]
fn threads_lose_no_sum_to_each_other() {
    let source = "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data { double wide; float plain; float16_t narrow[2]; };
        layout(binding = 1, r32f) uniform image2D texel;
        void main() {
            atomicAdd(wide, 1.0lf);
            atomicAdd(plain, 1.0);
            imageAtomicAdd(texel, ivec2(0), 0.5);
            if (gl_LocalInvocationIndex < 2) atomicAdd(narrow[gl_LocalInvocationIndex], 1.0hf);
        }";
    let Some(module) = glsl("comp", &FLOATS, source) else { return };
    let output = Shader::new(listing(&module)).threads(3).run(&mut Job::new().workgroups([1000, 1, 1])).unwrap();
    let sums = serde_json::to_value(output.buffer("0:0").unwrap()).unwrap();
    assert_eq!(sums, json!({"wide": 64_000.0, "plain": 64_000.0, "narrow": [1000.0, 1000.0]}));
    assert_eq!(floats(&output, "texel"), [32_000.0]);
}

#[test]
fn texels_of_64_bits_are_read_written_and_updated_whole() {
    let source = "layout(local_size_x = 4) in;
        layout(binding = 0, r64ui) uniform u64image2D wide;
        layout(binding = 1, r64i) uniform i64image2D signs;
        layout(binding = 2) buffer Results { u64vec4 loaded; };
        void main() {
            uint64_t id = gl_LocalInvocationIndex;
            imageAtomicAdd(wide, ivec2(0, 0), 0xC0000000ul);
            imageAtomicMax(wide, ivec2(1, 0), id << 40 | 3 - id);
            imageAtomicCompSwap(wide, ivec2(2, 0), 0ul, id + 1 << 32);
            imageAtomicMin(signs, ivec2(0), -int64_t(id << 32));
            imageAtomicAdd(wide, ivec2(4, 0), 1ul);
            imageStore(wide, ivec2(3, 0), u64vec4(0x500000006ul));
            barrier();
            loaded = imageLoad(wide, ivec2(3, 0));
        }";
    let Some(module) = glsl("comp", &["EXT_shader_image_int64", "EXT_shader_explicit_arithmetic_types"], source) else {
        return;
    };
    let output = run_json(&module, json!({"bindings": {"wide": {"image": {"size": [4, 1]}}}}));
    assert_eq!(output.bytes("wide").unwrap(), bytes(&[3u64 << 32, 3 << 40, 1 << 32, 0x5_0000_0006]));
    assert_eq!(output.bytes("signs").unwrap(), bytes(&[-3i64 << 32]));
    assert_eq!(output.bytes("0:2").unwrap(), bytes(&[0x5_0000_0006u64, 0, 0, 1]));
}
