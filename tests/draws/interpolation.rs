//! The inputs of a fragment.

use serde_json::{Value, json};

use crate::harness::{Shaders, art, assert_near, channel, colours, draw, draw_with, rectangle, with};

/// Fills a row of four pixels. From left to right w goes from 1 to 3, and red from 0 to 1.
fn receding(shader: &str) -> Value {
    let vertices = rectangle([0.0, 0.0, 4.0, 1.0], 0.0, 0.0);
    let position = |&[x, y, ..]: &[f32; 4]| [x / 2.0 - 1.0, 2.0 * y - 1.0, x / 4.0, 1.0].map(|it| it * (1.0 + x / 2.0));
    let inputs = json!({
        "location:0": {"values": vertices.iter().map(position).collect::<Vec<_>>()},
        "location:1": {"values": vertices.iter().map(|[x, ..]| [x / 4.0]).collect::<Vec<_>>()},
    });
    json!({"vertex_shader": shader, "shader": shader, "size": [4, 1], "inputs": inputs})
}

const ALONG: [f32; 4] = [0.125, 0.375, 0.625, 0.875];

#[test]
fn inputs_are_weighed_with_perspective_without_it_or_not_at_all() {
    let source = "
        struct Vertex {
            @builtin(position) position: vec4f,
            @location(0) @interpolate(flat) first: f32,
            @location(1) corrected: f32,
            @location(2) @interpolate(linear) straight: f32,
        }
        struct Pixel { @location(0) inputs: vec4f, @location(1) place: vec4f }
        @vertex fn place(@location(0) position: vec4f, @location(1) red: f32) -> Vertex {
            return Vertex(position, red + 7, red, red);
        }
        @fragment fn paint(v: Vertex) -> Pixel { return Pixel(vec4f(v.corrected, v.straight, v.first, 0), v.position); }";
    let output = Shaders::wgsl(&[("a.wgsl", source)]).run(receding("a.wgsl"));
    let inverse_w = ALONG.map(|t| (1.0 - t) + t / 3.0);
    assert_near(&channel(&output, 0), &[0, 1, 2, 3].map(|x| ALONG[x] / 3.0 / inverse_w[x]));
    assert_near(&channel(&output, 1), &ALONG);
    assert_eq!(channel(&output, 2), [7.0; 4]);
    for (x, place) in output.vectors::<f32, 4>("location:1").unwrap().enumerate() {
        assert_near(&place.unwrap(), &[x as f32 + 0.5, 0.5, ALONG[x], inverse_w[x]]);
    }
}

#[test]
fn clipping_changes_no_input() {
    let whole = Shaders::wgsl(&[]).run(receding("plain.wgsl"));
    let mut job = receding("plain.wgsl");
    for position in job["inputs"]["location:0"]["values"].as_array_mut().unwrap() {
        position[2] = json!(position[2].as_f64().unwrap() - 0.25 * position[3].as_f64().unwrap());
    }
    let cut = colours(&Shaders::wgsl(&[]).run(job));
    assert_eq!(cut[0], None);
    assert_near(&cut[1..].iter().map(|it| it.unwrap()[0]).collect::<Vec<_>>(), &channel(&whole, 0)[1..]);
}

#[test]
fn a_lone_pixel_has_derivatives_from_helpers_which_write_nothing() {
    let fragment = "layout(location = 0) in vec4 shade; layout(location = 0) out vec4 o;
        layout(binding = 0) buffer Count { uint count; };
        void main() { atomicAdd(count, 1); o = vec4(dFdx(shade.r), dFdy(shade.r), gl_HelperInvocation, 1); }";
    let Some(shaders) = Shaders::glsl(&[("a.frag", fragment)]) else { return };
    let vertices = [[1.0, 1.0, 0.5, 0.0], [2.5, 1.0, 0.5, 3.0], [1.0, 2.5, 0.5, 7.5]];
    let output = shaders.run(draw_with("a.frag", [4, 4], &vertices));
    assert_eq!(art(&output, 4), ".... .2.. .... ....");
    assert_near(&colours(&output)[5].unwrap(), &[2.0, 5.0, 0.0, 1.0]);
    assert_eq!(output.slice::<u32>("0:0").unwrap(), [1]);
}

#[test]
fn a_fragment_knows_its_primitive_and_its_face() {
    let fragment =
        "layout(location = 0) out vec4 o; void main() { o = vec4(gl_PrimitiveID + 5 * int(gl_FrontFacing)); }";
    let Some(shaders) = Shaders::glsl(&[("a.frag", fragment)]) else { return };
    let on_pixel = |x: f32| [[x, 0.0, 0.5, 0.0], [x + 0.5, 2.0, 0.5, 0.0], [x + 1.0, 0.0, 0.5, 0.0]];
    let [a, b, c] = on_pixel(2.0);
    let job = draw_with("a.frag", [3, 1], &[on_pixel(0.0), on_pixel(1.0), [a, c, b]].concat());
    assert_eq!(art(&shaders.run(with(job, json!({"instances": 2}))), 3), "562");
}

#[test]
fn flat_inputs_are_those_of_the_provoking_vertex() {
    let source = "
        struct Vertex { @builtin(position) position: vec4f, @location(0) @interpolate(flat) index: u32 }
        @vertex fn place(@location(0) position: vec4f, @builtin(vertex_index) index: u32) -> Vertex {
            return Vertex(position, index);
        }
        @fragment fn paint(v: Vertex) -> @location(0) vec4f { return vec4f(f32(v.index)); }";
    let shaders = Shaders::wgsl(&[("a.wgsl", source)]);
    for (topology, corners, expected) in [
        ("triangle_strip", [[0.0, 0.0], [0.0, 1.0], [2.0, 0.0], [2.0, 1.0]], "01"),
        ("triangle_fan", [[0.0, 0.0], [0.0, 1.0], [2.0, 1.0], [2.0, 0.0]], "12"),
    ] {
        let more = json!({"vertex_shader": "a.wgsl", "shader": "a.wgsl", "pipeline": {"topology": topology}});
        assert_eq!(art(&shaders.run(with(draw([2, 1], &corners.map(|[x, y]| [x, y, 0.5, 0.0])), more)), 2), expected);
    }
}

#[test]
fn blocks_arrays_matrices_and_components_pass_between_the_stages() {
    let ports = |way: &str| {
        format!(
            "layout(location = 0) {way} Block {{ float some[2]; flat mat2 turn; }} block;
            layout(location = 4, component = 2) flat {way} ivec2 pair; layout(location = 5) flat {way} double wide;"
        )
    };
    let vertex = ports("out")
        + "layout(location = 0) in vec4 position; void main() {
            gl_Position = position; block.some = float[](1, 2); block.turn = mat2(3, 4, 5, 6);
            pair = ivec2(-7, 8); wide = 9.5lf;
        }";
    let fragment = ports("in")
        + "layout(location = 0) out vec4 o;
        void main() { o = vec4(block.some[int(gl_FragCoord.x)], block.turn[1][0], pair.x * pair.y, wide); }";
    let Some(shaders) = Shaders::glsl(&[("a.vert", &vertex), ("a.frag", &fragment)]) else { return };
    let job = draw_with("a.frag", [2, 1], &rectangle([0.0, 0.0, 2.0, 1.0], 0.5, 0.0));
    let output = shaders.run(with(job, json!({"vertex_shader": "a.vert"})));
    assert_eq!(colours(&output), [Some([1.0, 5.0, -56.0, 9.5]), Some([2.0, 5.0, -56.0, 9.5])]);
}
