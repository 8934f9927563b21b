//! How colours get into targets.

use serde_json::{Value, json};

use crate::harness::{Shaders, assert_near, colours, draw, rectangle, with};

const SOURCE: [f32; 4] = [0.5, 0.25, 1.0, 0.75];
const DESTINATION: [f32; 4] = [0.25, 1.0, 0.5, 0.5];
const CONSTANT: [f32; 4] = [0.125, 0.5, 0.75, 0.25];

fn one_pixel(colour: [f32; 4], more: Value) -> Value {
    let mut job = with(draw([1, 1], &rectangle([0.0, 0.0, 1.0, 1.0], 0.5, 0.0)), more);
    job["inputs"]["location:1"] = json!(colour);
    job
}

fn blended(blend: Value) -> [f32; 4] {
    let pipeline = json!({"clear": DESTINATION, "blend": blend, "blend_constant": CONSTANT});
    colours(&Shaders::wgsl(&[]).run(one_pixel(SOURCE, json!({"pipeline": pipeline}))))[0].unwrap()
}

fn each(of_channel: impl Fn(usize) -> f32) -> [f32; 4] {
    std::array::from_fn(of_channel)
}

#[test]
fn each_factor_has_its_value() {
    for (name, colour) in [("src", SOURCE), ("dst", DESTINATION), ("constant", CONSTANT)] {
        for (part, factors) in [("color", colour), ("alpha", [colour[3]; 4])] {
            let equation = json!({"src": format!("{name}_{part}"), "dst": format!("one_minus_{name}_{part}")});
            let expected = each(|at| SOURCE[at] * factors[at] + DESTINATION[at] * (1.0 - factors[at]));
            assert_near(&blended(json!({"color": equation})), &expected);
        }
    }
    let saturated = blended(json!({"color": {"src": "src_alpha_saturate", "dst": "zero"}}));
    assert_near(&saturated, &[0.25, 0.125, 0.5, 0.75]);
    assert_near(&blended(json!("alpha")), &[0.4375, 0.4375, 0.875, 0.875]);
}

#[test]
fn each_operation_has_its_value() {
    let by = |op| blended(json!({"color": {"src": "one", "dst": "dst_alpha", "op": op}}));
    assert_near(&by("subtract"), &each(|at| SOURCE[at] - DESTINATION[at] / 2.0));
    assert_near(&by("reverse_subtract"), &each(|at| DESTINATION[at] / 2.0 - SOURCE[at]));
    assert_near(&by("min"), &each(|at| SOURCE[at].min(DESTINATION[at])));
    assert_near(&by("max"), &each(|at| SOURCE[at].max(DESTINATION[at])));
}

#[test]
fn a_second_source_is_a_factor() {
    let source = "enable dual_source_blending;
        struct Pixel { @location(0) @blend_src(0) first: vec4f, @location(0) @blend_src(1) second: vec4f }
        @fragment fn paint() -> Pixel { return Pixel(vec4f(1), vec4f(0.5, 0.25, 0, 0.75)); }";
    let blend = json!({"color": {"src": "src1_color", "dst": "one_minus_src1_alpha"}});
    let job = one_pixel(SOURCE, json!({"shader": "a.wgsl", "pipeline": {"clear": [4, 4, 4, 4], "blend": blend}}));
    assert_eq!(colours(&Shaders::wgsl(&[("a.wgsl", source)]).run(job)), [Some([1.5, 1.25, 1.0, 1.75])]);
}

#[test]
fn a_target_clamps_encodes_and_masks_by_its_format() {
    let cases: [(&str, Value, &[u8]); 6] = [
        ("rgba8_unorm", json!({"blend": "add"}), &[255, 64, 115, 191]),
        ("bgra8_unorm", json!({"write_mask": "rg"}), &[64, 0, 255, 64]),
        // In linear light, 0.25 + 0.2 is 0.45.
        ("rgba8_srgb", json!({"blend": "add"}), &[255, 137, 179, 191]),
        ("rg8_snorm", json!({}), &[127, 192]),
        ("rg16_float", json!({"blend": "add"}), &[0x80, 0x40, 0x00, 0xB4]),
        (
            "a2b10g10r10_unorm",
            json!({"write_mask": "ra"}),
            &(0x3FF_u32 | 256 << 10 | 256 << 20 | 1 << 30).to_le_bytes(),
        ),
    ];
    for (format, keys, expected) in cases {
        let target = with(json!({"image": "a", "clear": [0.25, 0.25, 0.25, 0.25]}), keys);
        let more = json!({"images": {"a": {"size": [1, 1], "format": format}}, "targets": {"location:0": target}});
        let output = Shaders::wgsl(&[]).run(one_pixel([2.0, -0.5001, 0.2, 0.499], more));
        assert_eq!(output.bytes("a").unwrap(), expected, "{format}");
    }
}

#[test]
fn each_location_has_its_own_target() {
    let source = "struct Pixel { @location(0) a: vec4f, @location(1) b: vec2i, @location(3) c: u32 }
        @fragment fn paint() -> Pixel { return Pixel(vec4f(0.5), vec2i(-3, 4), 7); }";
    let image = |format| json!({"size": [1, 1], "format": format});
    let more = json!({
        "shader": "a.wgsl",
        "images": {"b": image("rg32_sint"), "c": image("r8_uint"), "idle": image("r32_float")},
        "targets": {"location:1": "b", "location:2": "idle", "location:3": "c"},
        "pipeline": {"clear": [9, 9, 9, 9], "blend": "add"},
    });
    let output = Shaders::wgsl(&[("a.wgsl", source)]).run(one_pixel(SOURCE, more));
    assert_eq!(output.slice::<i32>("b").unwrap(), [-3, 4]);
    assert_eq!((output.bytes("c").unwrap(), output.slice::<f32>("idle").unwrap()), (&[7][..], &[9.0][..]));
}

#[test]
fn fragments_of_one_pixel_are_blended_in_order() {
    let layers: Vec<_> = (1..=20).flat_map(|red| rectangle([0.0, 0.0, 1.0, 1.0], 0.5, red as f32)).collect();
    let pipeline =
        json!({"blend": {"color": {"src": "one", "dst": "constant_color"}}, "blend_constant": [0.5, 0, 0, 0]});
    let output = Shaders::wgsl(&[]).run(with(draw([1, 1], &layers), json!({"pipeline": pipeline})));
    assert_eq!(colours(&output)[0].unwrap()[0], (1..=20).fold(0.0, |sum, red| sum * 0.5 + red as f32));
}

#[test]
fn the_picture_of_a_run_is_the_one_that_is_blended_in_8_bits() {
    let job = one_pixel([4.0, 0.0, 0.0, 0.25], json!({"pipeline": {"blend": "alpha"}}));
    let shaders = Shaders::wgsl(&[]);
    let (output, mut sequence) = (shaders.run(job.clone()), shaders.sequence(&job, spv2rp::Shader::new).unwrap());
    assert_eq!(colours(&output), [Some([1.0, 0.0, 0.0, 0.25])]);
    assert_eq!([output.picture().unwrap().rgba(), sequence.picture().unwrap().rgba()], [[64, 0, 0, 64]; 2]);
}
