//! Stages whose sources leave locations and bindings to the compiler.

use serde_json::{Value, json};

use crate::desk::Desk;
use crate::installed;

/// With a triangle over the pixel, and these files. None without glslang.
fn desk_with(files: [(&str, &str); 2]) -> Option<Desk> {
    let desk = Desk::empty().with_installed_programs();
    desk.write("m.obj", "v -9 -9 0.5\nv 9 -9 0.5\nv 0 9 0.5\nf 1 2 3\n");
    files.into_iter().for_each(|(name, text)| desk.write(name, text));
    installed::has_version("glslang", "").then_some(desk)
}

fn pixel(desk: &Desk, arguments: &str) -> Value {
    desk.json(&format!("run {arguments} --mesh m.obj --size 1x1"))["outputs"]["location:0"][0].clone()
}

const GL_VERTEX: &str = "#version 330 core
in vec3 aPos; flat out vec3 Normal; flat out float Weights[2]; out Surface { flat float wet; } vs_out;
void main() { gl_Position = vec4(aPos, 1); Normal = vec3(1, 2, 3); Weights = float[](4, 5); vs_out.wet = 6.0; }";

#[test]
fn glsl_without_locations_is_linked_by_name() {
    let fragment = "#version 330 core
in Surface { flat float wet; } fs_in; flat in float Weights[2]; flat in vec3 Normal; out vec4 colour;
void main() { colour = vec4(fs_in.wet, Weights[1], Weights[0], Normal.z); }";
    let Some(desk) = desk_with([("a.vert", GL_VERTEX), ("a.frag", fragment)]) else { return };
    for options in ["-O0", "--diagnose"] {
        assert_eq!(pixel(&desk, &format!("a.vert a.frag {options}")), json!([6.0, 5.0, 4.0, 3.0]));
    }
    desk.write("b.frag", fragment.replace("Normal", "Nromal"));
    desk.fails("run a.vert b.frag --mesh m.obj", 1, "did you mean `Normal`");
}

#[test]
fn locations_that_both_sources_give_win_over_names() {
    let vertex = "#version 450
in vec3 aPos; layout(location = 0) flat out float a; layout(location = 1) flat out float b;
void main() { gl_Position = vec4(aPos, 1); a = 1.0; b = 2.0; }";
    let fragment = "#version 450
layout(location = 0) flat in float b; layout(location = 1) flat in float other; out vec2 colour;
void main() { colour = vec2(b, other); }";
    let Some(desk) = desk_with([("a.vert", vertex), ("a.frag", fragment)]) else { return };
    assert_eq!(pixel(&desk, "a.vert a.frag"), json!([1.0, 2.0]));
}

#[test]
fn qualifiers_may_come_from_macros() {
    let vertex = "#version 450
#define AT(n) layout(location = n)
#define VARYING flat out
in vec3 aPos; VARYING float a; VARYING float b; AT(5) VARYING float c;
void main() { gl_Position = vec4(aPos, 1); a = 1.0; b = 2.0; c = 3.0; }";
    let fragment = "#version 450
#define AT(n) layout(location = n)
#define VARYING flat in
VARYING float b; VARYING float a; AT(5) VARYING float other; out vec3 colour;
void main() { colour = vec3(b, a, other); }";
    let Some(desk) = desk_with([("a.vert", vertex), ("a.frag", fragment)]) else { return };
    assert_eq!(pixel(&desk, "a.vert a.frag"), json!([2.0, 1.0, 3.0]));
}

#[test]
fn glsl_without_bindings_shares_only_namesakes() {
    let vertex = "#version 330 core
in vec3 aPos; uniform Camera { float zoom; }; uniform Frame { float time; } frame; uniform sampler2D height;
flat out vec3 seen;
void main() { gl_Position = vec4(aPos, 1); seen = vec3(zoom, frame.time, texelFetch(height, ivec2(0), 0).x); }";
    let fragment = "#version 330 core
uniform Material { float shine; }; uniform sampler2D albedo; uniform Frame { float time; } now;
flat in vec3 seen; out vec4 colour;
void main() { colour = vec4(seen.x, shine, seen.y + now.time, seen.z + texelFetch(albedo, ivec2(0), 0).x); }";
    let Some(desk) = desk_with([("a.vert", vertex), ("a.frag", fragment)]) else { return };
    let values =
        "--set zoom=1 --set shine=2 --set frame.time=3 --texture height:=1x1,fill=4 --texture albedo:=1x1,fill=50";
    assert_eq!(pixel(&desk, &format!("a.vert a.frag {values}")), json!([1.0, 2.0, 6.0, 54.0]));
}

#[test]
fn hlsl_is_linked_by_semantics_and_each_stage_has_its_own_registers() {
    let vertex = "cbuffer Camera : register(b0) { float zoom; };
struct In { float3 p : POSITION; float3 c : NORMAL; };
struct Out { float4 p : SV_Position; nointerpolation float n : NORMAL; nointerpolation float c : COLOR0; };
Out main(In i) { Out o; o.p = float4(i.p, 1); o.n = i.c.z + 7; o.c = zoom; return o; }";
    let fragment = "cbuffer Material : register(b0) { float shine; };
float2 main(nointerpolation float tint : Color) : SV_Target { return float2(tint, shine); }";
    let Some(desk) = desk_with([("a.vert.hlsl", vertex), ("a.frag.hlsl", fragment)]) else { return };
    let compilers = ["glslang", "glslc", "slangc"].into_iter().filter(|it| installed::has_version(it, ""));
    for compiler in compilers {
        let arguments = format!("a.vert.hlsl a.frag.hlsl --set zoom=1 --set shine=2 --compiler {compiler}");
        assert_eq!(pixel(&desk, &arguments), json!([1.0, 2.0]), "{compiler}");
        desk.write(
            "b.vert.hlsl",
            vertex.replace("cbuffer Camera : register(b0) { float zoom; };", "uniform float zoom;"),
        );
        desk.write(
            "b.frag.hlsl",
            fragment.replace("cbuffer Material : register(b0) { float shine; };", "uniform float shine;"),
        );
        assert_eq!(pixel(&desk, &arguments.replace("a.", "b.")), json!([1.0, 2.0]), "{compiler}");
    }
}

#[test]
fn each_stage_may_declare_a_part_of_a_block() {
    let vertex = "#version 450
layout(location = 0) in vec3 pos; layout(push_constant) uniform Block { float zoom; } pc;
void main() { gl_Position = vec4(pos.xy * pc.zoom, 0.5, 1); }";
    let fragment = "#version 450
layout(location = 0) out float level; layout(push_constant) uniform Block { layout(offset = 4) float shine; } pc;
void main() { level = pc.shine; }";
    let Some(desk) = desk_with([("a.vert", vertex), ("a.frag", fragment)]) else { return };
    assert_eq!(pixel(&desk, r#"a.vert a.frag --set pc={"zoom":1,"shine":2}"#), json!([2.0]));
    desk.fails(r#"run a.vert a.frag --mesh m.obj --set pc={"zoom":1,"shin":2}"#, 1, "`pc.shin`");
    desk.fails("run a.vert --mesh m.obj", 1, "needs a fragment shader too");
}

#[test]
fn an_override_may_be_of_one_stage() {
    let vertex = "@vertex fn main(@location(0) pos: vec3f) -> @builtin(position) vec4f { return vec4f(pos, 1); }";
    let fragment = "override shine = 1.0; @fragment fn main() -> @location(0) f32 { return shine; }";
    let Some(desk) = desk_with([("v.wgsl", vertex), ("f.wgsl", fragment)]) else { return };
    assert_eq!(pixel(&desk, "v.wgsl f.wgsl --spec shine=2"), json!([2.0]));
    desk.fails("run v.wgsl f.wgsl --mesh m.obj --spec shin=2", 1, "`shin`");
}
