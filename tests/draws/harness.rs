//! Runs jobs whose shaders are texts, in every way that must give the same bits.

use std::path::Path;

use serde_json::{Value, json};
use spv2rp::{Backend, Job, Listing, Module, Output, Result, Sequence, Shader};

use crate::backends::backends;
use crate::installed;

/// Both stages of a draw that passes a position and a colour through.
pub const PLAIN: &str = "
struct Vertex { @builtin(position) position: vec4f, @location(0) colour: vec4f }
@vertex fn place(@location(0) position: vec4f, @location(1) colour: vec4f) -> Vertex { return Vertex(position, colour); }
@fragment fn paint(@location(0) colour: vec4f) -> @location(0) vec4f { return colour; }";

/// The first of those stages, in GLSL.
pub const PLAIN_VERT: &str = "
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 shade;
void main() { gl_Position = position; shade = colour; }";

/// Modules by the names that jobs call them.
pub struct Shaders(Vec<(String, Module)>);

impl Shaders {
    /// They come with `plain.wgsl`.
    pub fn wgsl(sources: &[(&str, &str)]) -> Self {
        let module = |(name, text): &(&str, &str)| {
            let text = if name.ends_with(".wgsl") { (*text).to_owned() } else { format!("#version 460\n{text}") };
            ((*name).to_owned(), Module::from_named_bytes(name, text.as_bytes()).unwrap())
        };
        Self(sources.iter().chain(&[("plain.wgsl", PLAIN)]).map(module).collect())
    }

    /// They come with `plain.vert` too. None after saying that glslang is missing.
    pub fn glsl(sources: &[(&str, &str)]) -> Option<Self> {
        installed::has_version("glslang", "").then(|| Self::wgsl(&[sources, &[("plain.vert", PLAIN_VERT)]].concat()))
    }

    pub fn sequence(&self, json: &Value, make: impl Fn(Listing) -> Shader) -> Result<Sequence<'static>> {
        self.sequence_of(Job::from_json(json.to_string().as_bytes(), Path::new(""))?, make)
    }

    pub fn sequence_of<'a>(&self, job: Job<'a>, make: impl Fn(Listing) -> Shader) -> Result<Sequence<'a>> {
        Sequence::of_job(job, |path, settings| {
            let (_, module) = self.0.iter().find(|(name, _)| Path::new(name) == path).expect("the test has it");
            Ok(make(module.translate(settings)?))
        })
    }

    /// Holds each back end, on listings that are read back from their text, to the plainest run.
    #[track_caller]
    pub fn run(&self, json: Value) -> Output {
        let plainest = |listing| Shader::new(listing).optimize(false).backend(Backend::Portable).threads(1);
        let output =
            self.sequence(&json, plainest).and_then(|mut it| it.run()).unwrap_or_else(|error| panic!("{error}"));
        for backend in backends() {
            let stored =
                |listing: Listing| Shader::new(listing.to_string().parse().unwrap()).backend(backend).threads(3);
            let other = self.sequence(&json, stored).unwrap().run().unwrap();
            assert_eq!(as_json(&other), as_json(&output), "{backend:?}");
        }
        output
    }

    #[track_caller]
    pub fn assert_fails(&self, json: Value, message: &str) {
        let outcome = self.sequence(&json, Shader::new).and_then(|mut sequence| sequence.run());
        let error = outcome.expect_err(message).to_string();
        assert!(error.contains(message), "{error}");
    }
}

pub fn as_json(output: &Output) -> Value {
    serde_json::to_value(output).unwrap()
}

/// The first object with the keys of the second, at any depth.
pub fn with(mut job: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        job[key] = if job[key].is_object() && value.is_object() {
            with(job[key].take(), value.clone())
        } else {
            value.clone()
        };
    }
    job
}

/// A job for `plain.wgsl`. A vertex is x and y in pixels, its depth, and its red.
pub fn draw([width, height]: [u32; 2], vertices: &[[f32; 4]]) -> Value {
    let in_clip_space = |at: f32, side: u32| 2.0 * f64::from(at) / f64::from(side) - 1.0;
    let position = |&[x, y, depth, _]: &[f32; 4]| json!([in_clip_space(x, width), in_clip_space(y, height), depth, 1]);
    let positions: Vec<Value> = vertices.iter().map(position).collect();
    let colours: Vec<Value> = vertices.iter().map(|[.., red]| json!([red, 0, 0, 1])).collect();
    json!({
        "vertex_shader": "plain.wgsl", "shader": "plain.wgsl", "size": [width, height],
        "inputs": {"location:0": {"values": positions}, "location:1": {"values": colours}},
    })
}

/// Likewise, for `plain.vert` and a fragment shader.
pub fn draw_with(fragment: &str, size: [u32; 2], vertices: &[[f32; 4]]) -> Value {
    with(draw(size, vertices), json!({"vertex_shader": "plain.vert", "shader": fragment}))
}

/// Two triangles that go round against the clock.
pub fn rectangle([left, top, right, bottom]: [f32; 4], depth: f32, red: f32) -> Vec<[f32; 4]> {
    let corners = [[left, top], [left, bottom], [right, bottom], [left, top], [right, bottom], [right, top]];
    corners.map(|[x, y]| [x, y, depth, red]).to_vec()
}

/// Location 0 of each pixel.
pub fn colours(output: &Output) -> Vec<Option<[f32; 4]>> {
    output.vectors("location:0").unwrap().collect()
}

/// One channel of each pixel, all of which were drawn.
pub fn channel(output: &Output, channel: usize) -> Vec<f32> {
    colours(output).into_iter().map(|colour| colour.expect("it is drawn")[channel]).collect()
}

/// Each row of reds as digits, with a dot where nothing was drawn, and a space between rows.
pub fn art(output: &Output, width: usize) -> String {
    let digit = |colour: &Option<[f32; 4]>| colour.map_or('.', |[red, ..]| char::from(b'0' + red.round() as u8));
    colours(output).chunks(width).map(|row| row.iter().map(digit).collect()).collect::<Vec<String>>().join(" ")
}

/// What `plain.wgsl` draws with this pipeline.
#[track_caller]
pub fn drawn(size: [u32; 2], vertices: &[[f32; 4]], pipeline: Value) -> String {
    art(&Shaders::wgsl(&[]).run(with(draw(size, vertices), json!({"pipeline": pipeline}))), size[0] as usize)
}

#[track_caller]
pub fn assert_near(got: &[f32], expected: &[f32]) {
    let is_near = got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5);
    assert!(is_near, "got {got:?}, expected {expected:?}");
}
