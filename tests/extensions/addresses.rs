//! SPV_KHR_physical_storage_buffer, and the buffers that a job names.

use serde_json::{Value, json};
use spv2rp::{Fault, Job, Module, Shader};

use crate::harness::*;

fn shader(invocations: u32, source: &str) -> Option<Module> {
    let extensions = ["EXT_buffer_reference2", "EXT_buffer_reference_uvec2", "EXT_shader_explicit_arithmetic_types"];
    let opening = "layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
        layout(binding = 0) buffer Results { uint results[]; };
        #define ID gl_GlobalInvocationID.x";
    glsl("comp", &extensions, &format!("layout(local_size_x = {invocations}) in;\n{opening}\n{source}"))
}

fn address(buffer: &str, offset: u32) -> Value {
    json!({"address_of": buffer, "offset": offset})
}

#[test]
fn lanes_walk_a_list_that_runs_through_two_buffers() {
    let source = "layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { uint value; Node next; };
        layout(push_constant) uniform Push { Node heads[4]; };
        void main() {
            for (Node node = heads[ID]; uint64_t(node) != 0; node = node.next) results[ID] += node.value;
        }";
    let Some(module) = shader(4, source) else { return };
    let node = |value: u32, next: Value| json!({"value": value, "next": next});
    let job = json!({
        "buffers": {
            "near": {"type": "Node", "value": [node(1, address("far", 0)), node(100, json!(0))]},
            "far": {"type": "Node", "value": [node(10, address("near", 16))]},
        },
        "uniforms": {"heads": [address("near", 0), address("far", 0), address("near", 16), 0]},
        "bindings": {"0:0": {"buffer": {"count": 4}}},
    });
    assert_eq!(words(&run_json(&module, job), "0:0"), [111, 110, 100, 0]);
}

#[test]
fn an_address_survives_casts_and_may_pass_the_start_of_its_buffer() {
    let source = "layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };
        layout(push_constant) uniform Push { uvec2 pair; uint64_t number; };
        void main() {
            results[0] = Words(pair).at[1];
            results[1] = Words(number + 8).at[0];
            results[2] = Words(number - 400).at[103];
            results[3] = uint(Bytes(number + 1).at[3]);
            results[4] = uint(uint64_t(Words(pair)) == number);
            Bytes(number).at[5] = uint8_t(1);
        }";
    let Some(module) = shader(1, source) else { return };
    let job = || {
        let start = spv2rp::Value::address_of("data", 0);
        let data = Job::new().named_buffer("data", bytes(&[10u32, 11, 12, 13]));
        data.set("pair", start.clone()).set("number", start).buffer_of_count("0:0", 5, 0)
    };
    let output = run(&module, job);
    assert_eq!(words(&output, "0:0"), [11, 12, 13, 11, 1]);
    assert_eq!(words(&output, "data"), [10, 11 + 256, 12, 13]);
}

#[test]
fn each_lane_adds_to_its_own_of_many_buffers() {
    let source = "layout(binding = 1) readonly buffer Table { Words targets[]; };
        void main() { atomicAdd(targets[ID % 40].at[1], ID); }";
    let Some(module) = shader(80, source) else { return };
    let names = || (0..40).map(|number| format!("b{number}"));
    let buffers: serde_json::Map<_, _> = names().map(|name| (name, json!({"size": 8}))).collect();
    let targets: Vec<Value> = names().rev().map(|name| address(&name, 0)).collect();
    let output = run_json(&module, json!({"buffers": buffers, "uniforms": {"targets": targets}}));
    for (lane, name) in (0..).zip(names().rev()) {
        assert_eq!(words(&output, &name), [0, 2 * lane + 40]);
    }
}

#[test]
fn a_wild_pointer_reads_zero_writes_nothing_and_is_named() {
    let source = "layout(push_constant) uniform Push { uint64_t start; int64_t off; };
        void main() { Words wild = Words(start + off); results[0] = wild.at[0]; wild.at[0] = 9; atomicAdd(wild.at[0], 1); }";
    let Some(module) = shader(1, source) else { return };
    let moved = |off: i64| {
        json!({
            "buffers": {"data": {"hex": "05000000 06000000"}},
            "uniforms": {"start": address("data", 0), "off": off},
            "bindings": {"0:0": {"buffer": {"hex": "ffffffff"}}},
        })
    };
    for off in [8, -4, 2, 1 << 30, 1 << 31, 1 << 32, -1 << 32, i64::MIN] {
        let output = run_json(&module, moved(off));
        assert_eq!((words(&output, "0:0"), words(&output, "data")), (vec![0], vec![5, 6]), "{off}");
        assert_eq!(faults(&module, job(&moved(off))), [Fault::WildPointer; 3], "{off}");
    }
    assert_eq!(words(&run_json(&module, moved(4)), "data"), [5, 10]);
    assert_eq!(faults(&module, job(&moved(4))), []);
}

const ALIASING: &str = "layout(push_constant) uniform Push { Words same; };
    void main() { results[0] = 1; same.at[0] += 2; results[1] = results[0]; }";

#[test]
fn a_binding_and_a_pointer_see_each_others_writes_to_a_named_buffer() {
    let Some(module) = shader(1, ALIASING) else { return };
    let json = json!({
        "buffers": {"both": {"count": 3, "fill": 7}},
        "bindings": {"0:0": {"buffer": "both"}},
        "uniforms": {"same": address("both", 0), "results[2]": 8},
        "expect": {"values": {"both.results": [3, 3, 8], "results[1]": 3}},
    });
    let output = run_json(&module, json.clone());
    assert_eq!((words(&output, "both"), words(&output, "0:0")), (vec![3, 3, 8], vec![3, 3, 8]));
    job(&json).verify(&output).unwrap();
}

#[test]
fn a_named_buffer_may_be_the_callers_own_memory() {
    let Some(module) = shader(1, ALIASING) else { return };
    let mut own = [0u32; 2];
    let job = Job::new().named_buffer("both", Vec::new()).buffer_mut("both", bytemuck::cast_slice_mut(&mut own));
    let mut job = job.bind_named("0:0", "both").set("same", spv2rp::Value::address_of("both", 0));
    Shader::new(listing(&module)).run(&mut job).unwrap();
    drop(job);
    assert_eq!(own, [3, 3]);
}

#[test]
fn mistakes_about_named_buffers_are_named() {
    let Some(module) = shader(1, ALIASING) else { return };
    let data = json!({"data": {"size": 4}});
    for (job, message) in [
        (json!({"buffers": data, "uniforms": {"same": address("dat", 0)}}), "did you mean `data`"),
        (json!({"buffers": data, "bindings": {"0:0": {"buffer": "other"}}}), "no buffer called `other`"),
        (json!({"buffers": data, "uniforms": {"results[0]": address("data", 0)}}), "an address is given for uint"),
        (json!({"uniforms": {"same": {"address_of": "data", "offset": -4}}}), "`offset` is a whole number"),
        (json!({"uniforms": {"same": {"address_of": "data", "ofset": 4}}}), "perhaps an `offset`"),
        (json!({"buffers": {"data": {"value": [1, 2]}}}), "needs a `type`"),
        (json!({"buffers": {"data": {"type": "Word", "value": [1]}}}), "`float4`, `Words`"),
        (json!({"buffers": {"0:0": {"size": 4}}}), "a name cannot"),
        (json!({"bindings": {"0:0": {"buffer": {"size": 4, "type": "uint"}}}}), "only a buffer under `buffers`"),
    ] {
        let found = failure(&module, job);
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn a_named_buffer_hides_a_binding_of_its_name_but_both_are_in_the_result() {
    let source = "layout(buffer_reference) buffer Word { uint word; };
        layout(binding = 0) buffer Data { Word target; uint own; } data;
        void main() { data.target.word = 22; data.own = 2; }";
    let Some(module) = glsl("comp", &["EXT_buffer_reference"], source) else { return };
    let output =
        run_json(&module, json!({"buffers": {"data": {"size": 4}}, "uniforms": {"target": address("data", 0)}}));
    assert_eq!(output.resources().collect::<Vec<_>>(), ["0:0", "data"]);
    assert_eq!((words(&output, "data"), words(&output, "0:0")), (vec![22], vec![0, 1, 2]));
    assert!(Job::new().omissions(&listing(&module))[0].to_string().contains("names no `buffers`"));
}
