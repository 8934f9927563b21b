//! Several passes over named buffers and images.

use serde_json::{Value, json};
use spv2rp::{Fault, Invocation, Job, Shader};

use crate::harness::{Shaders, art, channel, draw, rectangle, with};

const STEP: &str = "
@group(0) @binding(0) var<storage, read_write> numbers: array<f32>;
@group(0) @binding(1) var<uniform> factor: f32;
@compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
    let scaled = numbers[id.x] * factor;
    numbers[id.x] = sqrt(scaled * abs(scaled)) + 1;
}";

/// It gives the texel to the left of its pixel, and one more.
const SHIFT: &str = "
@group(0) @binding(0) var source: texture_2d<f32>;
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(source, vec2i(at.xy) - vec2i(1, 0), 0) + 1;
}";

pub fn shaders() -> Shaders {
    Shaders::wgsl(&[("step.wgsl", STEP), ("shift.wgsl", SHIFT)])
}

fn step(more: Value) -> Value {
    with(json!({"shader": "step.wgsl", "bindings": {"numbers": {"buffer": "a"}}}), more)
}

pub fn steps(passes: &[Value]) -> Value {
    json!({"buffers": {"a": {"type": "float", "value": [1, 2]}}, "passes": Vec::from_iter(passes.iter().cloned().map(step))})
}

fn by(factor: f32) -> Value {
    json!({"uniforms": {"factor": factor}})
}

fn shift(more: Value) -> Value {
    with(json!({"shader": "shift.wgsl", "bindings": {"source": {"image": "row"}}}), more)
}

fn over_a_row(passes: &[Value]) -> Value {
    json!({"size": [4, 1], "images": {"row": {"size": [4, 1], "format": "r16_float"}}, "passes": passes})
}

#[test]
fn passes_and_whole_jobs_repeat() {
    let numbers = |job| shaders().run(job).slice::<f32>("a").unwrap().to_vec();
    assert_eq!(numbers(steps(&[by(2.0), by(10.0)])), [31.0, 51.0]);
    assert_eq!(numbers(steps(&[with(by(2.0), json!({"repeat": 3})), by(1.0)])), [16.0, 24.0]);
    assert_eq!(numbers(with(steps(&[by(2.0), by(1.0)]), json!({"repeat": 2}))), [10.0, 14.0]);
}

#[test]
fn a_pass_wins_over_the_files_shared_value_and_the_caller_over_both() {
    let job = with(steps(&[json!({}), by(10.0)]), by(2.0));
    assert_eq!(shaders().run(job.clone()).slice::<f32>("a").unwrap(), [31.0, 51.0]);
    let mut sequence = shaders().sequence(&job, Shader::new).unwrap();
    sequence.set("factor", 1);
    assert_eq!(sequence.run().unwrap().slice::<f32>("a").unwrap(), [3.0, 4.0]);
}

#[test]
fn each_run_starts_anew_and_each_frame_where_the_last_ended() {
    let mut sequence = shaders().sequence(&steps(&[by(2.0)]), Shader::new).unwrap();
    for _ in 0..2 {
        assert_eq!(sequence.run().unwrap().slice::<f32>("a").unwrap(), [3.0, 5.0]);
    }
    let mut frames = sequence.bind().unwrap();
    (0..3).for_each(|_| frames.run().unwrap());
    assert_eq!(frames.finish().slice::<f32>("a").unwrap(), [15.0, 23.0]);
}

#[test]
fn passes_work_in_place_on_the_callers_bytes() {
    let mut numbers = [1.0_f32, 2.0];
    let job = Job::from_json(steps(&[by(2.0), by(10.0)]).to_string().as_bytes(), "".as_ref()).unwrap();
    let job = job.buffer_mut("a", bytemuck::cast_slice_mut(&mut numbers));
    shaders().sequence_of(job, Shader::new).unwrap().run().unwrap();
    assert_eq!(numbers, [31.0, 51.0]);
}

#[test]
fn a_binding_may_be_a_part_of_a_buffer() {
    let part = json!({"bindings": {"numbers": {"offset": 4, "range": 4}}});
    let job = with(steps(&[with(by(2.0), part)]), json!({"buffers": {"a": {"value": [1, 2, 3]}}}));
    assert_eq!(shaders().run(job).slice::<f32>("a").unwrap(), [1.0, 5.0, 3.0]);
}

#[test]
fn a_pass_samples_what_a_draw_left_and_its_own_target_as_it_was() {
    let into_row = json!({"targets": {"location:0": "row"}});
    let first = with(draw([4, 1], &rectangle([0.0, 0.0, 1.0, 1.0], 0.5, 5.0)), into_row.clone());
    assert_eq!(art(&shaders().run(over_a_row(&[first.clone(), shift(json!({}))])), 4), "1611");
    assert_eq!(art(&shaders().run(over_a_row(&[first, shift(into_row), shift(json!({}))])), 4), "1272");
}

#[test]
fn a_target_is_one_level_and_layer() {
    let images = json!({"row": {"size": [8, 2], "format": "r32_float", "mipmaps": true}});
    let first = with(
        draw([4, 1], &rectangle([1.0, 0.0, 2.0, 1.0], 0.5, 5.0)),
        json!({"targets": {"location:0": {"image": "row", "level": 1}}}),
    );
    let output = shaders().run(with(
        over_a_row(&[first, shift(json!({"bindings": {"source": {"level": 1}}}))]),
        json!({"images": images}),
    ));
    assert_eq!((channel(&output, 0), output.slice::<f32>("row").unwrap()), (vec![1.0, 1.0, 6.0, 1.0], &[0.0; 16][..]));

    let images = json!({"two": {"size": [1, 1], "format": "r32_float", "layers": 2}});
    let more = json!({"images": images, "targets": {"location:0": {"image": "two", "layer": 1}}});
    let output = shaders().run(with(draw([1, 1], &rectangle([0.0, 0.0, 1.0, 1.0], 0.5, 5.0)), more));
    assert_eq!(output.slice::<f32>("two").unwrap(), [0.0, 5.0]);
}

#[test]
fn a_draw_reads_vertices_that_a_dispatch_made() {
    let mut second = draw([2, 1], &[[0.5, 0.5, 0.0, 0.0], [1.5, 0.5, 0.0, 0.0]]);
    second["inputs"]["location:1"] = json!({"buffer": "a", "format": "r32_float"});
    let mut job = steps(&[by(2.0)]);
    job["passes"].as_array_mut().unwrap().push(with(second, json!({"pipeline": {"topology": "point_list"}})));
    assert_eq!(art(&shaders().run(job), 2), "35");
}

#[test]
fn a_finding_names_its_pass() {
    let job = steps(&[by(2.0), with(by(-1.0), json!({"name": "turn"})), by(1.0)]);
    let output = shaders().sequence(&job, Shader::new).unwrap().with_job(|job| job.diagnose(true)).run().unwrap();
    let found: Vec<_> = output.findings().iter().map(|it| (it.fault, it.name.is_some(), it.pass.as_deref())).collect();
    assert_eq!(found, [(Fault::Nan, false, Some("pass 2 (`turn`)")), (Fault::Nan, true, Some("pass 3 (`step.wgsl`)"))]);
}

#[test]
fn a_trace_sees_what_earlier_passes_left() {
    let mut sequence =
        shaders().sequence(&steps(&[by(2.0), with(by(10.0), json!({"name": "tenfold"}))]), Shader::new).unwrap();
    for (pass, scaled) in [(None, 50.0), (Some("tenfold"), 50.0), (Some("1"), 4.0)] {
        let (trace, _) = sequence.trace(pass, Invocation::Global([1, 0, 0])).unwrap();
        let mut values = trace.steps.iter().flat_map(|step| &step.values);
        assert!(values.any(|value| value.as_f64() == scaled), "{trace}");
    }
    let error = sequence.trace(Some("tenfol"), Invocation::Global([0; 3])).unwrap_err();
    assert_eq!(error.help(), Some("did you mean `tenfold`?"));
}
