//! `--diagnose` on memory that invocations share, and on barriers.

use serde_json::json;

use crate::forms::{Twins, glsl_forms, picked};

/// `mode` 0 is right. 1 forgets the barrier, 2 has all write one word of the buffer, and 3 has few reach the barrier.
const REVERSE: Twins = Twins {
    stage: "comp",
    glsl: "#version 450
layout(local_size_x = 64) in; shared uint tile[64];
layout(binding = 0) buffer Data { uint mode; uint items[]; };
void main() { uint i = gl_LocalInvocationIndex;
    tile[i] = i + 1u;
    if (mode != 1u && (mode != 3u || i < 40u)) {
        barrier();
    }
    uint mirrored = tile[63u - i];
    items[mode == 2u ? 0u : gl_GlobalInvocationID.x] = mirrored;
}",
    wgsl: "struct Data { mode: u32, items: array<u32> }
var<workgroup> tile: array<u32, 64>; @group(0) @binding(0) var<storage, read_write> data: Data;
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32, @builtin(global_invocation_id) id: vec3u) {
    tile[i] = i + 1u;
    if data.mode != 1u && (data.mode != 3u || i < 40u) {
        workgroupBarrier();
    }
    let mirrored = tile[63u - i];
    data.items[select(id.x, 0u, data.mode == 2u)] = mirrored;
}",
};

fn options(mode: u32) -> String {
    format!("--workgroups 2 --buffer 0:0:=516 --set mode={mode}")
}

#[test]
fn a_barrier_orders_accesses() {
    for form in REVERSE.forms() {
        assert_eq!(form.findings(&options(0)).len(), 0);
        let said = form.desk.fed(&form.line(&format!("run {} --diagnose --strict", options(0))), b"");
        assert!(said.status == 0 && !said.err.contains("race"), "{}", said.err);
    }
}

#[test]
fn a_forgotten_barrier_is_a_race_with_both_places_and_both_invocations() {
    for form in REVERSE.forms() {
        let findings = form.findings(&options(1));
        let races: Vec<_> = findings.iter().filter(|it| it["fault"] == "race").collect();
        let [race] = races[..] else { panic!("{findings:#?}") };
        let mut lines = [race, &race["related"]].map(|it| it["line"].as_u64().unwrap());
        lines.sort();
        let ids = [race, &race["related"]].map(|it| it["invocation"]["global"][0].as_u64().unwrap());
        assert_eq!((lines, ids[0] + ids[1], &race["name"]), ([5, 9], 63, &json!("tile")));
        form.desk.fails(&form.line(&format!("run {} --diagnose --strict", options(1))), 1, "a data race on `tile`");
    }
}

#[test]
fn writes_to_one_word_of_a_buffer_are_a_race() {
    for form in REVERSE.forms() {
        let finding = form.only_finding(&options(2));
        assert_eq!(json!([finding["fault"], finding["line"], finding["related"]["line"]]), json!(["race", 10, 10]));
        assert_ne!(finding["invocation"], finding["related"]["invocation"]);
    }
}

#[test]
fn a_barrier_that_only_some_reach_is_no_race() {
    for form in REVERSE.forms() {
        let findings = form.findings(&options(3));
        let barrier = findings.iter().find(|it| it["fault"] == "divergent_barrier").unwrap();
        assert_eq!(picked(barrier, &["line", "invocations"]), json!([7, 80]));
        assert!(findings.iter().all(|it| it["fault"] != "race"), "{findings:#?}");
    }
}

#[test]
fn an_atomic_on_uncleared_workgroup_memory_gets_a_remark_in_glsl_but_not_in_wgsl() {
    let twins = Twins {
        stage: "comp",
        glsl: "#version 450
layout(local_size_x = 8) in; shared uint total; layout(binding = 0) buffer Data { uint sum; };
void main() {
    atomicAdd(total, 1u);
    barrier();
    if (gl_LocalInvocationIndex == 0u) sum = total;
}",
        wgsl: "var<workgroup> total: atomic<u32>; @group(0) @binding(0) var<storage, read_write> sum: u32;
@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
    atomicAdd(&total, 1u);
    workgroupBarrier();
    if i == 0u { sum = atomicLoad(&total); }
}",
    };
    for form in twins.forms() {
        assert_eq!(form.findings("--workgroups 1").len(), 0);
        let found: Vec<_> = form.json("run --diagnose")["remarks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| picked(it, &["fault", "name", "line"]))
            .collect();
        assert_eq!(found, if form.source == "a.wgsl" { vec![] } else { vec![json!(["unwritten", "total", 4])] });
    }
}

#[test]
fn workgroup_memory_that_nobody_wrote_is_named() {
    let text = "#version 450
layout(local_size_x = 8) in; shared uint tile[9]; layout(binding = 0) buffer Data { uint items[8]; };
void main() { uint i = gl_LocalInvocationIndex;
    tile[i] = i;
    barrier();
    items[i] = tile[i + 1u];
}";
    for form in glsl_forms("comp", text) {
        let facts = picked(&form.only_finding("--workgroups 1"), &["fault", "name", "line", "invocation"]);
        assert_eq!(facts, json!(["unwritten", "tile", 6, {"global": [7, 0, 0]}]));
    }
}

#[test]
fn atomics_flags_and_neighbouring_bytes_are_no_races() {
    let text = "#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 32) in; layout(binding = 0) buffer Data { uint count; uint flag; uint8_t bytes[64]; };
void main() {
    atomicAdd(count, 1u);
    flag = 1u;
    bytes[gl_GlobalInvocationID.x] = uint8_t(gl_GlobalInvocationID.x);
}";
    for form in glsl_forms("comp", text) {
        assert_eq!(form.findings("--workgroups 2").len(), 0);
    }
}
