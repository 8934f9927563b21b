//! Multisampling.

use serde_json::{Value, json};

use crate::harness::{Shaders, assert_near, channel, colours, draw, draw_with, rectangle, with};

/// Vulkan's standard places of four samples.
const PLACES: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

fn in_samples(job: Value) -> Value {
    let image = |samples| json!({"size": [1, 1], "format": "rgba32_float", "samples": samples});
    let target = json!({"image": "many", "resolve": "one"});
    with(job, json!({"images": {"many": image(4), "one": image(1)}, "targets": {"location:0": target}}))
}

/// The colour of each sample of one pixel, in which red is x. It is covered up to `right`.
fn samples_of(declaration: &str, body: &str, right: f32, pipeline: Value) -> Option<Vec<[f32; 4]>> {
    let source = format!(
        "layout(location = 0) {declaration} vec4 shade; layout(location = 0) out vec4 o; void main() {{ {body} }}"
    );
    let mut vertices = rectangle([-1.0, -1.0, right, 9.0], 0.5, 0.0);
    vertices.iter_mut().for_each(|[x, .., red]| *red = *x);
    let job = with(in_samples(draw_with("a.frag", [1, 1], &vertices)), json!({"pipeline": pipeline}));
    Some(Shaders::glsl(&[("a.frag", &source)])?.run(job).slice::<f32>("many").unwrap().as_chunks().0.to_vec())
}

fn reds(samples: &[[f32; 4]]) -> Vec<f32> {
    samples.iter().map(|[red, ..]| *red).collect()
}

#[test]
fn a_resolved_pixel_is_the_mean_of_its_samples() {
    let vertices = rectangle([0.0, 0.0, 1.5, 1.0], 0.5, 8.0);
    for samples in [2, 4, 8] {
        let job = with(draw([2, 1], &vertices), json!({"pipeline": {"samples": samples}}));
        assert_eq!(channel(&Shaders::wgsl(&[]).run(job), 0), [8.0, 4.0]);
    }
    let output = Shaders::wgsl(&[]).run(in_samples(draw([1, 1], &rectangle([0.0, 0.0, 1.0, 0.25], 0.5, 8.0))));
    assert_eq!(output.slice::<f32>("one").unwrap(), [2.0, 0.0, 0.0, 0.25]);
}

#[test]
fn each_sample_has_its_own_depth() {
    let mut slope = rectangle([0.0, 0.0, 1.0, 1.0], 0.0, 4.0);
    slope.iter_mut().for_each(|[x, _, depth, _]| *depth = *x);
    let job = draw([1, 1], &[rectangle([0.0, 0.0, 1.0, 1.0], 0.25, 0.0), slope].concat());
    let output = Shaders::wgsl(&[]).run(with(job, json!({"pipeline": {"samples": 4, "depth": "less"}})));
    assert_eq!(colours(&output), [Some([1.0, 0.0, 0.0, 1.0])]);
}

#[test]
fn an_input_is_taken_at_the_centre_inside_the_primitive_or_at_each_sample() {
    let reds_of = |declaration, body, right| samples_of(declaration, body, right, json!({})).map(|it| reds(&it));
    let Some(at_centre) = reds_of("in", "o = shade;", 0.25) else { return };
    assert_near(&at_centre, &[0.0, 0.0, 0.5, 0.0]);
    assert_near(&reds_of("centroid in", "o = shade;", 0.25).unwrap(), &[0.0, 0.0, 0.125, 0.0]);
    assert_near(&reds_of("in", "o = interpolateAtCentroid(shade);", 0.25).unwrap(), &[0.0, 0.0, 0.125, 0.0]);
    assert_near(&reds_of("sample in", "o = shade;", 9.0).unwrap(), &PLACES.map(|[x, _]| x));
    assert_near(&reds_of("in", "o = interpolateAtSample(shade, 1);", 9.0).unwrap(), &[0.875; 4]);
    assert_near(&reds_of("in", "o = interpolateAtOffset(shade, vec2(-0.25, 0.25));", 9.0).unwrap(), &[0.25; 4]);
}

#[test]
fn a_shader_that_asks_for_its_sample_runs_for_each() {
    let Some(samples) =
        samples_of("in", "o = vec4(gl_SamplePosition, gl_SampleID, gl_SampleMaskIn[0]);", 9.0, json!({}))
    else {
        return;
    };
    assert_eq!(samples, [0, 1, 2, 3].map(|at| [PLACES[at][0], PLACES[at][1], at as f32, (1 << at) as f32]));
}

#[test]
fn masks_and_alpha_drop_samples() {
    let Some(masked) = samples_of("in", "o = vec4(gl_SampleMaskIn[0]); gl_SampleMask[0] = 6;", 0.75, json!({})) else {
        return;
    };
    assert_eq!(reds(&masked), [0.0, 0.0, 13.0, 0.0]);
    for (alpha, kept) in [(0.0, 0.0), (0.5, 2.0), (1.0, 4.0)] {
        let samples =
            samples_of("in", &format!("o = vec4(1, 0, 0, {alpha});"), 9.0, json!({"alpha_to_coverage": true}));
        assert_eq!(reds(&samples.unwrap()).iter().sum::<f32>(), kept);
    }
}

#[test]
fn the_mask_that_a_shader_reads_has_the_samples_that_fail_the_depth_test() {
    let pipeline = json!({"depth": "less", "clear_depth": 0.5, "depth_clamp": true});
    let source = "layout(location = 0) out vec4 o; void main() { o = vec4(gl_SampleMaskIn[0]); }";
    let Some(shaders) = Shaders::glsl(&[("a.frag", source)]) else { return };
    let slope = [[0.0, -9.0, 0.0, 0.0], [0.0, 9.0, 0.0, 0.0], [2.0, 0.0, 2.0, 0.0]];
    let output = shaders.run(with(in_samples(draw_with("a.frag", [1, 1], &slope)), json!({"pipeline": pipeline})));
    assert_eq!(reds(output.slice::<f32>("many").unwrap().as_chunks().0), [15.0, 0.0, 15.0, 0.0]);
}
