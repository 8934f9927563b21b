//! Draws and passes from the command line.

use serde_json::json;

use crate::desk::Desk;

const BOTH: &str = "
struct Vertex { @builtin(position) position: vec4f, @location(0) normal: vec3f }
@vertex fn place(@location(0) aNormal: vec3f, @location(1) inPos: vec3f) -> Vertex { return Vertex(vec4f(inPos, 1), aNormal); }
@fragment fn paint(v: Vertex) -> @location(0) vec4f { let facing = v.normal; return vec4f(facing, 1); }";

/// A triangle over the left of two pixels, and then one behind it over both.
const MESH: &str = "v 0 -9 0.25\nv 0 9 0.25\nv -9 0 0.25\nv -9 -9 0.5\nv 9 -9 0.5\nv 0 9 0.5
vn 1 0 0\nvn 0 1 0\nf 1//1 2//1 3//1\nf 4//2 5//2 6//2\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("both.wgsl", BOTH);
    desk.write("m.obj", MESH);
    let passes = json!([
        {"name": "scene", "vertex_shader": "both.wgsl", "shader": "both.wgsl", "mesh": "m.obj", "targets": {"location:0": "hdr"}},
        {"shader": "step.spvasm", "bindings": {"0:1": {"buffer": "ids"}}, "repeat": 2},
    ]);
    let images = json!({"hdr": {"size": [2, 1], "format": "rg8_unorm"}});
    desk.write(
        "two.job.json",
        json!({"buffers": {"ids": {"size": 16}}, "images": images, "passes": passes}).to_string(),
    );
    desk
}

#[test]
fn a_mesh_is_drawn_with_inputs_by_name_and_a_depth_test() {
    let (desk, expected) = (desk(), json!([[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]));
    for shaders in ["both.wgsl both.wgsl", "both.wgsl"] {
        assert_eq!(desk.json(&format!("run {shaders} --mesh m.obj --size 2x1"))["outputs"]["location:0"], expected);
    }
    let culled = desk.json("run both.wgsl --mesh m.obj --size 2x1 --pipeline cull=back --pipeline clear=5,6,7,8");
    assert_eq!(culled["outputs"]["location:0"], json!([[5.0, 6.0, 7.0, 8.0], [5.0, 6.0, 7.0, 8.0]]));
    desk.out("run both.wgsl --mesh m.obj -o out.png");
    assert_eq!(spv2rp::Image::decode(&desk.read("out.png")).unwrap().size(), [256, 256, 1]);
}

#[test]
fn wrong_options_name_their_cause() {
    let desk = desk();
    desk.fails("run both.wgsl --mesh m.obj -o m.obj", 1, "would replace the mesh");
    desk.fails("run both.wgsl both.wgsl -o out.png", 1, "how many vertices");
    desk.fails("run root.spvasm both.wgsl --vertices 3", 1, "is a vertex shader");
    desk.fails("run both.wgsl --mesh m.obj --pipeline cull=sideways", 2, "`sideways`");
    desk.fails("run both.wgsl --mesh m.obj --dump asm", 1, "shows one shader");
    desk.fails("run --job two.job.json --save ids=m.obj", 1, "a file that the job names");
    desk.fails("run --job two.job.json -o out.png", 1, "pass 2 (`step.spvasm`)");
}

#[test]
fn named_resources_are_in_the_result_and_can_be_replaced_and_saved() {
    let desk = desk();
    assert_eq!(desk.json("run --job two.job.json")["bindings"]["hdr"], json!({"hex": "ff0000ff"}));
    desk.out("run --job two.job.json --save ids=once.bin");
    desk.out("run --job two.job.json --buffer ids=once.bin --save ids=twice.bin");
    assert_eq!(desk.read("twice.bin"), [0_u32, 4, 8, 12].map(u32::to_le_bytes).concat());
}

#[test]
fn bench_and_trace_take_passes() {
    let desk = desk();
    assert_eq!(desk.json("bench --job two.job.json --frames 3")["frame_ms"].as_array().unwrap().len(), 3);
    assert!(desk.out("trace --job two.job.json --pixel 1,0 --pass scene").contains("0.0, 1.0, 0.0"));
    assert!(desk.out("trace --job two.job.json --vertex 2").contains("-9.0, 0.0, 0.25"));
    desk.fails("trace --job two.job.json --pixel 2,0", 1, "pass 1 (`scene`)");
}

#[test]
fn check_holds_every_named_resource_to_its_golden_file() {
    let desk = desk();
    let job = |fill| {
        let images = json!({"idle": {"size": [1, 1], "fill": fill}});
        json!({"vertex_shader": "../both.wgsl", "shader": "../both.wgsl", "mesh": "../m.obj", "size": [40, 40], "images": images})
    };
    desk.write("cases/a.job.json", job(1).to_string());
    desk.out("check cases --golden golden --bless");
    desk.out("check cases --golden golden");
    desk.write("cases/a.job.json", job(2).to_string());
    let ran = desk.fed("check cases --golden golden", b"");
    assert!(ran.status == 1 && ran.out.contains("changed: binding idle"), "{}", ran.out);
}

/// Each run adds one to the texel on the left, and draws that to a level of the same image.
fn desk_with_feedback(level: u32, repeat: u32) -> Desk {
    let desk = desk();
    let shift = "@group(0) @binding(0) var source: texture_2d<f32>; @group(0) @binding(1) var<uniform> step: f32;
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(source, vec2i(at.xy) - vec2i(1, 0), 0) + step;
}";
    desk.write("shift.wgsl", shift);
    let job = json!({
        "shader": "shift.wgsl",
        "images": {"row": {"size": [4, 1], "format": "r32_float", "mipmaps": true}},
        "bindings": {"source": {"image": "row"}},
        "targets": {"location:0": {"image": "row", "level": level}},
        "uniforms": {"step": 1},
        "repeat": repeat,
    });
    desk.write("row.json", job.to_string());
    desk
}

#[test]
fn a_mip_level_that_is_drawn_is_in_the_result_and_is_the_picture() {
    let desk = desk_with_feedback(1, 1);
    assert_eq!(desk.json("run --job row.json")["bindings"]["row@1"], json!({"hex": "0000803f 0000803f"}));
    desk.out("run --job row.json -o drawn.png --save row@1=level.bin");
    assert_eq!(spv2rp::Image::decode(&desk.read("drawn.png")).unwrap().size(), [2, 1, 1]);
    assert_eq!(desk.read("level.bin"), [1.0_f32; 2].map(f32::to_le_bytes).concat());
}

#[test]
fn a_region_takes_nothing_from_a_later_round() {
    let desk = desk_with_feedback(0, 3);
    let said = desk.fed("run --job row.json --region 3,0,1x1 --save row=row.bin", b"").err;
    assert!(said.contains("`--region` is ignored"), "{said}");
    assert_eq!(desk.read("row.bin"), [1.0_f32, 2.0, 3.0, 3.0].map(f32::to_le_bytes).concat());
}
