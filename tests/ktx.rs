//! What the fields and keys of a KTX2 file do to the texels that a shader sees.

use serde_json::{Value, json};
use spv2rp::{AddressMode, Border, Image, Job, Module, Result, Sampler, Settings, Shader};

const R8_UNORM: u32 = 9;
const R8_SRGB: u32 = 15;
const RG8_UINT: u32 = 20;
const RGBA8_UNORM: u32 = 37;
const R32_FLOAT: u32 = 100;
const R64_UINT: u32 = 110;
const D16_UNORM: u32 = 124;

/// A 2D image with one level stored.
#[derive(Clone)]
struct Ktx {
    format: u32,
    size: [u32; 2],
    level_count: u32,
    /// The descriptor's colour model, primaries, transfer function and flags.
    colours: [u8; 4],
    metadata: Vec<u8>,
    texels: Vec<u8>,
}

impl Ktx {
    fn new(format: u32, size: [u32; 2], texels: &[u8]) -> Self {
        Self { format, size, level_count: 1, colours: [1, 1, 1, 0], metadata: Vec::new(), texels: texels.to_vec() }
    }

    fn key(mut self, key: &str, value: &str) -> Self {
        let pair = format!("{key}\0{value}");
        self.metadata.extend((pair.len() as u32).to_le_bytes());
        self.metadata.extend(pair.bytes());
        self.metadata.resize(self.metadata.len().next_multiple_of(4), 0);
        self
    }

    fn swizzle(self, letters: &str) -> Self {
        self.key("KTXswizzle", &format!("{letters}\0"))
    }

    fn bytes(&self) -> Vec<u8> {
        let ([width, height], metadata, texels) = (self.size, self.metadata.len() as u32, self.texels.len() as u32);
        let header = [self.format, 1, width, height, 0, 0, 1, self.level_count, 0];
        let index = [104, 28, 132, metadata, 0, 0, 0, 0];
        let level = [132 + metadata, 0, texels, 0, texels, 0];
        let descriptor = [28, 0, 24 << 16 | 2, u32::from_le_bytes(self.colours), 0, 0, 0];
        let words = [&header[..], &index, &level, &descriptor].concat();
        let words: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        [b"\xabKTX 20\xbb\r\n\x1a\n", &words[..], &self.metadata, &self.texels].concat()
    }

    fn decode(&self) -> Result<Image> {
        Image::decode(&self.bytes())
    }

    fn refusal(&self) -> String {
        self.decode().unwrap_err().message().to_owned()
    }
}

const FETCH: &str = "OpImageFetch %texel %image %corner Lod %int_0";
const SAMPLE_MIDDLE: &str = "OpImageSampleExplicitLod %texel %combined %middle Lod %float_0";
const SAMPLE_LEVEL_1: &str = "OpImageSampleExplicitLod %texel %combined %middle Lod %float_1";
const SAMPLE_OUTSIDE: &str = "OpImageSampleExplicitLod %texel %combined %outside Lod %float_0";
const GATHER_RED: &str = "OpImageGather %texel %combined %middle %int_0";
const READ: &str = "OpImageRead %texel %image %corner";

/// The result of one instruction on the image. `scalar` is the type of its components.
fn run(file: &Ktx, scalar: &str, instruction: &str) -> Result<Value> {
    let (usage, variable_type, load) = match instruction {
        READ => ("2 Unknown", "%plane", "%image = OpLoad %plane %texture"),
        _ => ("1 Unknown", "%sampled", "%combined = OpLoad %sampled %texture\n%image = OpImage %plane %combined"),
    };
    let sampled = if instruction == READ { "" } else { "%sampled = OpTypeSampledImage %plane" };
    let text = format!(
        r#"OpCapability Shader
        OpCapability StorageImageReadWithoutFormat
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %color
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %color Location 0
        OpDecorate %texture DescriptorSet 0
        OpDecorate %texture Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %uint = OpTypeInt 32 0
        %vec2 = OpTypeVector %float 2
        %ivec2 = OpTypeVector %int 2
        %texel = OpTypeVector %{scalar} 4
        %plane = OpTypeImage %{scalar} 2D 0 0 0 {usage}
        {sampled}
        %resource = OpTypePointer UniformConstant {variable_type}
        %texture = OpVariable %resource UniformConstant
        %output = OpTypePointer Output %texel
        %color = OpVariable %output Output
        %int_0 = OpConstant %int 0
        %float_0 = OpConstant %float 0
        %float_1 = OpConstant %float 1
        %half = OpConstant %float 0.5
        %far = OpConstant %float 9
        %corner = OpConstantComposite %ivec2 %int_0 %int_0
        %middle = OpConstantComposite %vec2 %half %half
        %outside = OpConstantComposite %vec2 %far %far
        %main = OpFunction %void None %signature
        %start = OpLabel
        {load}
        %seen = {instruction}
        OpStore %color %seen
        OpReturn
        OpFunctionEnd"#
    );
    let listing = Module::from_bytes(text.as_bytes())?.translate(&Settings::default())?;
    let mut sampler = Sampler::default();
    sampler.address = [AddressMode::ClampToBorder; 3];
    sampler.border = Border::OpaqueBlack;
    let mut job = Job::new().image("0:0", file.decode()?).sampler("0:0", sampler);
    let [optimized, unoptimized] = [true, false].map(|optimize| -> Result<Value> {
        let output = Shader::new(listing.clone()).optimize(optimize).run(&mut job)?;
        Ok(serde_json::to_value(output).unwrap()["outputs"]["location:0"][0].take())
    });
    assert_eq!(optimized.as_ref().ok(), unoptimized.as_ref().ok());
    optimized
}

fn floats(file: &Ktx, instruction: &str) -> Value {
    run(file, "float", instruction).unwrap()
}

#[test]
fn a_swizzle_applies_to_fetches_samples_gathers_and_the_border() {
    let red_then_green = Ktx::new(RGBA8_UNORM, [2, 1], &[255, 0, 0, 0, 0, 255, 0, 0]).key("KTXorientation", "rd\0");
    let file = red_then_green.swizzle("g1ra");
    assert_eq!(floats(&file, FETCH), json!([0.0, 1.0, 1.0, 0.0]));
    assert_eq!(floats(&file, SAMPLE_MIDDLE), json!([0.5, 1.0, 0.5, 0.0]));
    assert_eq!(floats(&file, SAMPLE_OUTSIDE), json!([0.0, 1.0, 0.0, 1.0]));
    assert_eq!(floats(&file, GATHER_RED), json!([0.0, 0.0, 1.0, 0.0]));
}

#[test]
fn a_swizzle_reads_absent_channels_as_zero_and_alpha_as_one() {
    assert_eq!(floats(&Ktx::new(R8_UNORM, [1, 1], &[255]).swizzle("ag0r"), FETCH), json!([1.0, 0.0, 0.0, 1.0]));
    let integers = Ktx::new(RG8_UINT, [1, 1], &[7, 9]).key("KTXswizzle", "g1br");
    assert_eq!(run(&integers, "uint", FETCH).unwrap(), json!([9, 1, 0, 7]));
}

#[test]
fn an_integer_texel_that_looks_like_a_signalling_nan_keeps_its_bits() {
    const R32_UINT: u32 = 98;
    let file = Ktx::new(R32_UINT, [1, 1], &0x7F80_0001u32.to_le_bytes());
    assert_eq!(run(&file, "uint", FETCH).unwrap(), json!([0x7F80_0001, 0, 0, 1]));
}

#[test]
fn a_swizzle_leaves_depth_alone() {
    assert_eq!(floats(&Ktx::new(D16_UNORM, [1, 1], &[255; 2]).swizzle("0rr0"), FETCH), json!([1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn a_storage_image_takes_only_a_swizzle_that_changes_nothing() {
    let white = Ktx::new(R8_UNORM, [1, 1], &[255]);
    assert_eq!(floats(&white.clone().swizzle("r001"), READ), json!([1.0, 0.0, 0.0, 1.0]));
    assert!(run(&white.swizzle("rrr1"), "float", READ).unwrap_err().message().contains("KTXswizzle is `rrr1`"));
}

#[test]
fn a_level_count_of_zero_makes_the_levels() {
    let file =
        Ktx { level_count: 0, ..Ktx::new(R32_FLOAT, [2, 2], &[0.0, 0.0, 0.0, 2.0].map(f32::to_le_bytes).concat()) };
    assert_eq!(file.decode().unwrap().levels(), 2);
    assert_eq!(floats(&file.swizzle("0r01"), SAMPLE_LEVEL_1), json!([0.0, 0.5, 0.0, 1.0]));
    assert_eq!(Ktx::new(R8_UNORM, [2, 2], &[0; 4]).decode().unwrap().levels(), 1);
    assert_eq!(Ktx { level_count: 0, ..Ktx::new(R64_UINT, [2, 1], &[0; 16]) }.decode().unwrap().levels(), 1);
}

#[test]
fn orientation_primaries_and_premultiplied_alpha_leave_the_numbers_alone() {
    let wide_and_premultiplied = Ktx { colours: [1, 4, 1, 1], ..Ktx::new(R8_UNORM, [1, 2], &[255, 0]) };
    let file = wide_and_premultiplied.key("KTXorientation", "lu\0").key("KTXwriter", "a test\0");
    assert_eq!(floats(&file, FETCH), json!([1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn the_format_alone_decides_whether_srgb_is_decoded() {
    let marked_srgb = |format| Ktx { colours: [1, 1, 2, 0], ..Ktx::new(format, [1, 1], &[51]) };
    assert_eq!(floats(&marked_srgb(R8_UNORM), FETCH)[0].as_f64().unwrap() as f32, 0.2);
    assert!((floats(&marked_srgb(R8_SRGB), FETCH)[0].as_f64().unwrap() - 0.0331).abs() < 1e-4);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let plain = Ktx::new(R8_UNORM, [1, 1], &[0]);
    let with_colours = |colours| Ktx { colours, ..plain.clone() };
    assert!(with_colours([2, 1, 1, 0]).refusal().contains("colour model YUVSDA"));
    assert!(plain.key("KTXcubemapIncomplete", "\x01").refusal().contains("KTXcubemapIncomplete"));
    assert!(Ktx::new(R64_UINT, [1, 1], &[0; 8]).swizzle("gr01").refusal().contains("KTXswizzle on r64_uint"));
}

#[test]
fn damaged_metadata_is_refused_and_never_panics() {
    let plain = Ktx::new(R8_UNORM, [1, 1], &[0]);
    for letters in ["rgb", "rgbaa", "xyzw", ""] {
        assert!(plain.clone().swizzle(letters).refusal().contains("must be four of"));
    }
    let file = plain.swizzle("rrr1");
    assert!(file.clone().swizzle("rgba").refusal().contains("KTXswizzle twice"));
    let mut too_long = file.clone();
    too_long.metadata[0] = 200;
    assert!(too_long.refusal().contains("metadata is damaged"));

    let bytes = file.bytes();
    for at in 0..bytes.len() {
        assert!(Image::decode(&bytes[..at]).is_err());
        let mut damaged = bytes.clone();
        damaged[at] = 0xFF;
        drop(Image::decode(&damaged));
    }
}
