//! `--diagnose` on memory that invocations share, and on barriers.

use serde_json::json;

use crate::forms::{Form, Twins, glsl_forms, picked};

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

fn lines_of_races(form: &Form) -> Vec<[u64; 2]> {
    let findings = form.findings("--workgroups 1");
    let lines = |race: &serde_json::Value| {
        let [one, other] = [race, &race["related"]].map(|it| it["line"].as_u64().unwrap());
        [one.min(other), one.max(other)]
    };
    findings.iter().filter(|it| it["fault"] == "race").map(lines).collect()
}

#[test]
fn plain_accesses_race_with_atomics_unless_a_barrier_lies_between() {
    let counting = |who: u32, first: &str, second: &str| {
        format!(
            "#version 450
layout(local_size_x = 64) in; shared uint count; layout(binding = 0) buffer Data {{ uint total; }};
void main() {{ bool chosen = gl_LocalInvocationIndex == {who}u;
    if (chosen) count = 0u;
    {first} atomicAdd(count, 1u);
    {second} if (chosen) total = count;
}}"
        )
    };
    let both = "memoryBarrierShared(); barrier();";
    for who in [0, 63] {
        for (first, second, races) in [(both, both, vec![]), ("", both, vec![[4, 5]]), (both, "", vec![[5, 6]])] {
            for form in glsl_forms("comp", &counting(who, first, second)) {
                assert_eq!(lines_of_races(&form), races, "invocation {who}");
            }
        }
    }
}

#[test]
fn a_race_on_a_byte_is_not_hidden_by_its_neighbours() {
    let text = "#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 4) in; layout(binding = 0) buffer Data { uint8_t bytes[4]; uint copy; };
void main() { uint i = gl_LocalInvocationIndex;
    bytes[i] = uint8_t(i + 1u);
    if (i == 3u) copy = uint(bytes[0]);
}";
    for form in glsl_forms("comp", text) {
        assert_eq!(lines_of_races(&form), [[5, 6]]);
    }
}

#[test]
fn a_read_of_another_workgroup_is_not_hidden_by_later_ones() {
    let text = "#version 450
layout(local_size_x = 256) in; layout(binding = 0) buffer Data { uint level; uint items[512]; };
void main() {
    items[gl_GlobalInvocationID.x] = level;
    barrier();
    if (gl_GlobalInvocationID.x == 511u) level = 1u;
}";
    for form in glsl_forms("comp", text) {
        let race = form.only_finding("--workgroups 2");
        assert_eq!(json!([race["fault"], race["line"], race["related"]["line"]]), json!(["race", 6, 4]));
    }
}

#[test]
fn stores_of_one_value_race_with_a_later_one_of_another() {
    let text = "#version 450
layout(local_size_x = 2) in; layout(binding = 0) buffer Data { uint flag; };
void main() {
    flag = 7u;
    if (gl_LocalInvocationIndex == 1u) flag = 8u;
}";
    for form in glsl_forms("comp", text) {
        assert_eq!(lines_of_races(&form), [[4, 5]]);
    }
}

#[test]
fn a_storage_barrier_orders_only_buffers() {
    let text =
        "var<workgroup> tile: array<u32, 8>; @group(0) @binding(0) var<storage, read_write> items: array<u32, 16>;
@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
    tile[i] = i + 1u;
    items[i] = i;
    storageBarrier();
    items[8u + i] = tile[7u - i] + items[7u - i];
}";
    let form = Form::of_source("a.wgsl", text);
    assert_eq!(lines_of_races(&form), [[3, 6]]);
    assert_eq!(form.only_finding("--workgroups 1")["name"], "tile");
}

#[test]
fn a_nan_is_blamed_on_the_invocation_that_made_it() {
    let text = "#version 450
layout(local_size_x = 8) in; shared float tile[8]; layout(binding = 0) buffer Data { float items[8]; };
void main() { uint i = gl_LocalInvocationIndex;
    tile[i] = sqrt(float(i) - 0.5);
    barrier();
    items[i] = tile[7u - i];
}";
    for form in glsl_forms("comp", text) {
        let facts = picked(&form.only_finding("--workgroups 1"), &["line", "invocation", "invocations"]);
        assert_eq!(facts, json!([4, {"global": [0, 0, 0]}, 1]));
    }
}
