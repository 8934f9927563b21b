//! Where the inputs of a vertex come from.

use serde_json::{Value, json};
use spv2rp::pipeline::{Pipeline, Topology};
use spv2rp::{Attribute, Format, Indices, Job, Shader};

use crate::harness::{Shaders, channel, colours, with};

/// A point for each vertex, in the column of its index and the row of its instance, of a picture of 4x2.
const POINTS: &str = "
struct Vertex { @builtin(position) position: vec4f, @location(0) @interpolate(flat) value: vec4f }
@vertex fn place(@builtin(vertex_index) x: u32, @builtin(instance_index) y: u32, @location(0) value: vec4f) -> Vertex {
    return Vertex(vec4f((f32(x) + 0.5) / 2 - 1, f32(y) - 0.5, 0, 1), value);
}
@fragment fn paint(v: Vertex) -> @location(0) vec4f { return v.value; }";

fn points(more: Value) -> Value {
    let pipeline = json!({"topology": "point_list", "clear": [-1, -1, -1, -1]});
    with(json!({"vertex_shader": "a.wgsl", "shader": "a.wgsl", "size": [4, 2], "pipeline": pipeline}), more)
}

fn shaders() -> Shaders {
    Shaders::wgsl(&[("a.wgsl", POINTS)])
}

#[test]
fn a_format_is_decoded_and_filled_up() {
    for (format, hex, expected) in [
        ("rgba8_unorm", "ff003300", [1.0, 0.0, 0.2, 0.0]),
        ("bgra8_unorm", "ff003300", [0.2, 0.0, 1.0, 0.0]),
        ("rg8_snorm", "807f", [-1.0, 1.0, 0.0, 1.0]),
        ("rg16_float", "003c00c0", [1.0, -2.0, 0.0, 1.0]),
        ("rgb32_float", "0000803f 00000040 00004040", [1.0, 2.0, 3.0, 1.0]),
        ("a2b10g10r10_unorm", "ff0300c0", [1.0, 0.0, 0.0, 1.0]),
    ] {
        for (offset, padding) in [(0, ""), (4, "aaaaaaaa")] {
            let input = json!({"hex": format!("{padding}{hex}"), "format": format, "offset": offset});
            assert_eq!(
                colours(&shaders().run(points(json!({"inputs": {"value": input}}))))[0],
                Some(expected),
                "{format}"
            );
        }
    }
}

#[test]
fn strides_and_offsets_need_not_be_whole_words() {
    let input = json!({"hex": "aa 00 aaaa 33 aaaa 66 aaaa ff", "format": "r8_unorm", "offset": 1, "stride": 3});
    assert_eq!(channel(&shaders().run(points(json!({"inputs": {"value": input}}))), 0)[..4], [0.0, 0.2, 0.4, 1.0]);
}

#[test]
fn indices_and_instances_count_from_their_bases() {
    let (per_vertex, per_instance) = (json!({"values": [5, 6, 7, 8]}), json!({"values": [5, 6], "rate": "instance"}));
    let reds =
        |input: &Value, more| channel(&shaders().run(with(points(json!({"inputs": {"value": input}})), more)), 0);
    assert_eq!(reds(&per_vertex, json!({"indices": [3, 1]})), [-1.0, 6.0, -1.0, 8.0, -1.0, -1.0, -1.0, -1.0]);
    let indices = json!({"hex": "0000 0400 0300 0100", "bits": 16, "first": 1, "count": 2});
    let more = json!({"indices": indices, "base_vertex": -1, "base_instance": 1});
    assert_eq!(reds(&per_vertex, more), [-1.0, -1.0, -1.0, -1.0, -1.0, -1.0, 7.0, 8.0]);
    assert_eq!(reds(&per_instance, json!({"vertices": 2})), [5.0, 5.0, -1.0, -1.0, 6.0, 6.0, -1.0, -1.0]);
}

#[test]
fn an_index_past_the_last_vertex_reads_zero() {
    for input in [json!({"values": [5]}), json!({"hex": "0000a040", "format": "r32_float"})] {
        let job = points(json!({"inputs": {"value": input}, "indices": [0, 2, 1 << 30, u32::MAX]}));
        assert_eq!(channel(&shaders().run(job), 0)[..4], [5.0, -1.0, 0.0, -1.0]);
    }
}

#[test]
fn the_library_builds_the_same_draw() {
    let mut pipeline = Pipeline::default();
    pipeline.topology = Topology::PointList;
    let value = Attribute::new(&[0, 9, 51, 9, 255, 9][..]).format(Format::R8Unorm).stride(2);
    let job = Job::new().with_vertex_shader("a.wgsl").with_shader("a.wgsl").size(4, 2).pipeline(pipeline);
    let job = job.attribute("value", value).indices(Indices::new(&[2, 1]));
    let output = shaders().sequence_of(job, Shader::new).unwrap().run().unwrap();
    assert_eq!(colours(&output)[..3], [None, Some([0.2, 0.0, 0.0, 1.0]), Some([1.0, 0.0, 0.0, 1.0])]);
}
