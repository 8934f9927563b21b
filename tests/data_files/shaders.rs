//! Shaders that show what they were given, and `.npy` files made by hand.

use std::path::Path;

use spv2rp::{Image, Job, Output, Result, Shader};

use crate::assembly;

/// Can write the buffer `data`, which ends in the run-time array `cells`, but leaves it as it is.
fn keeper(annotations: &str, declarations: &str, stride: u32, members: &[(&str, &str, u32)]) -> String {
    let mut annotations = format!(
        "OpName %data \"data\"\n{annotations}\nOpDecorate %data Binding 0\nOpDecorate %Data Block
        OpDecorate %cells ArrayStride {stride}\n"
    );
    for (index, (name, _, offset)) in members.iter().enumerate() {
        annotations +=
            &format!("OpMemberName %Data {index} \"{name}\"\nOpMemberDecorate %Data {index} Offset {offset}\n");
    }
    let types: Vec<&str> = members.iter().map(|(_, ty, _)| *ty).collect();
    let declarations = format!(
        "%vec3 = OpTypeVector %float 3\n{declarations}\n%Data = OpTypeStruct {}
        %to_data = OpTypePointer StorageBuffer %Data\n%to_cell = OpTypePointer StorageBuffer %Cell
        %data = OpVariable %to_data StorageBuffer",
        types.join(" ")
    );
    let last = members.len() - 1;
    let body = format!("%at = OpAccessChain %to_cell %data %u{last} %u0\n%old = OpLoad %Cell %at\nOpStore %at %old");
    assembly::single(&annotations, &declarations, &body)
}

/// `element` is a type such as `%float` or `%vec3`.
pub fn cells(element: &str, stride: u32) -> String {
    keeper("", "%cells = OpTypeRuntimeArray %Cell", stride, &[("cells", "%cells", 0)]).replace("%Cell", element)
}

/// `{uint count; {vec3 place; uint id;} cells[];}`
pub fn particles() -> String {
    keeper(
        "OpMemberName %Cell 0 \"place\"\nOpMemberName %Cell 1 \"id\"
        OpMemberDecorate %Cell 0 Offset 0\nOpMemberDecorate %Cell 1 Offset 12",
        "%Cell = OpTypeStruct %vec3 %uint\n%cells = OpTypeRuntimeArray %Cell",
        16,
        &[("count", "%uint", 0), ("cells", "%cells", 16)],
    )
}

/// Can write the storage image `canvas`, but only outside it. `ty` is as in `OpTypeImage`.
pub fn canvas(ty: &str) -> String {
    let words: Vec<&str> = ty.split(' ').collect();
    let place = match (words[1], words[3]) {
        ("1D", "0") => "%far",
        ("2D", "0") => "%far2",
        _ => "%far3",
    };
    assembly::single(
        "OpName %canvas \"canvas\"\nOpDecorate %canvas Binding 0",
        &format!(
            "%Image = OpTypeImage {ty}\n%pointer = OpTypePointer UniformConstant %Image
            %canvas = OpVariable %pointer UniformConstant\n%ivec3 = OpTypeVector %int 3\n%far = OpConstant %int -1
            %far2 = OpConstantComposite %ivec2 %far %far\n%far3 = OpConstantComposite %ivec3 %far %far %far
            %zero = OpConstantNull {}",
            if words[0] == "%float" { "%vec4" } else { "%uvec4" }
        ),
        &format!("%image = OpLoad %Image %canvas\nOpImageWrite %image {place} %zero"),
    )
}

/// What a shader fetches from a level of each layer or face of a 2D image, row by row.
pub fn texels_at(image: &Image, layer: u32, level: u32) -> Vec<[f32; 4]> {
    let text = assembly::fragment(
        "OpName %picture \"picture\"\nOpDecorate %picture Binding 1",
        &format!(
            "%Image = OpTypeImage %float 2D 0 1 0 1 Unknown\n%pointer = OpTypePointer UniformConstant %Image
            %picture = OpVariable %pointer UniformConstant\n%ivec3 = OpTypeVector %int 3
            %layer = OpConstant %int {layer}\n%level = OpConstant %int {level}"
        ),
        "%row = OpCompositeExtract %float %pixel 1\n%y = OpConvertFToS %int %row
        %place = OpCompositeConstruct %ivec3 %x %y %layer\n%image = OpLoad %Image %picture
        %value = OpImageFetch %vec4 %image %place Lod %level",
    );
    let shader = assembly::shader(&text.replace("OpTypePointer Output %float", "OpTypePointer Output %vec4"));
    let [width, height, _] = image.size().map(|side| (side >> level).max(1));
    let output = shader.run(&mut Job::new().size(width, height).image("picture", image.clone())).unwrap();
    output.vectors("result").unwrap().flatten().collect()
}

pub fn texels(image: &Image) -> Vec<[f32; 4]> {
    texels_at(image, 0, 0)
}

pub fn run(text: &str, mut job: Job) -> Result<Output> {
    Shader::new(assembly::translate(text).unwrap()).run(&mut job)
}

/// Runs a job whose only binding, at 0:0, is this JSON.
pub fn run_binding(text: &str, binding: &str) -> Result<Output> {
    run(text, Job::from_json(format!(r#"{{"bindings": {{"0:0": {binding}}}}}"#).as_bytes(), Path::new(""))?)
}

pub fn bytes_of<T: bytemuck::Pod>(numbers: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(numbers).to_vec()
}

pub fn npy_with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

pub fn npy<T: bytemuck::Pod>(descr: &str, shape: &str, numbers: &[T]) -> Vec<u8> {
    npy_with_header(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n"), &bytes_of(numbers))
}

/// The dtype and shape of a file, without spaces, and its data.
pub fn split_npy(file: &[u8]) -> (String, Vec<u8>) {
    let end = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    assert_eq!((&file[..8], end % 64), (&b"\x93NUMPY\x01\x00"[..], 0));
    let header = str::from_utf8(&file[10..end]).unwrap().replace([' ', '\n'], "").replace(",)", ")").replace(",]", "]");
    let (descr, shape) = header.split_once(",'fortran_order':False,'shape':").unwrap();
    (format!("{} {}", descr.trim_start_matches("{'descr':"), shape.trim_end_matches(",}")), file[end..].to_vec())
}

/// No cut of the file is an image, and no changed byte makes a panic.
pub fn assert_damage_is_survived(file: &[u8]) {
    for at in 0..file.len() {
        assert!(Image::decode(&file[..at]).is_err(), "cut at {at} of {}", file.len());
        for byte in [0, 6, 0x80, 0xFF] {
            let mut damaged = file.to_vec();
            damaged[at] = byte;
            drop(Image::decode(&damaged));
        }
    }
}
