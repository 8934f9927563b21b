//! Outputs, images and buffers as files, which load again with the same values.

use spv2rp::{Format, Image, Job, Output, Picture, Shape};

use crate::assembly;
use crate::desk::Desk;
use crate::shaders::{bytes_of, canvas, cells, particles, run, split_npy, texels};

fn saved(output: &Output, key: &str, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    output.save(key, folder.path().join(name)).unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

/// Also has `two.spvasm`, with the column at location 0, and `ids`, of (-1, column), at location 1.
fn desk() -> Desk {
    let desk = Desk::new();
    let text = assembly::fragment(
        "OpName %ids \"ids\"\nOpDecorate %ids Location 1",
        "%ivec2 = OpTypeVector %int 2\n%to_ids = OpTypePointer Output %ivec2\n%ids = OpVariable %to_ids Output
        %none = OpConstant %int -1",
        "%pair = OpCompositeConstruct %ivec2 %none %x\nOpStore %ids %pair\n%value = OpCopyObject %float %fx",
    );
    desk.write("two.spvasm", text.replace("%coord %result", "%coord %result %ids"));
    desk
}

#[test]
fn a_buffer_has_the_dtype_and_shape_of_its_block() {
    let records = "[('count','<u4'),('cells',[('place','<f4',(3)),('id','<u4')],(2))] ()";
    let particle = [bytes_of(&[5f32; 3]), bytes_of(&[5])].concat();
    let cases = [
        (cells("%int", 4), "'<i4' (2)", bytes_of(&[5; 2])),
        (cells("%vec3", 16), "'<f4' (2,3)", bytes_of(&[5f32; 6])),
        (particles(), records, [vec![0; 4], particle.repeat(2)].concat()),
    ];
    for (text, header, data) in cases {
        let output = run(&text, Job::new().buffer_of_count("data", 2, 5)).unwrap();
        let file = saved(&output, "data", "a.npy");
        assert_eq!(split_npy(&file), (header.to_owned(), data));
        let again = run(&text, Job::new().decode_buffer("data", file).unwrap()).unwrap();
        assert_eq!(again.bytes("data").unwrap(), output.bytes("data").unwrap());
    }
}

#[test]
fn a_storage_image_loads_again_with_the_same_bytes() {
    let cases = [
        ("%float 1D 0 0 0 2 R16f", Format::R16Float, Shape::D1(3), 1, "'<f2' (1,3)"),
        ("%float 2D 0 0 0 2 Rgba8", Format::Rgba8Unorm, Shape::D2([3, 2]), 1, "'|u1' (2,3,4)"),
        ("%float 2D 0 0 0 2 Rgb10A2", Format::A2B10G10R10Unorm, Shape::D2([3, 2]), 1, "'<f4' (2,3,4)"),
        ("%float 2D 0 0 0 2 R11fG11fB10f", Format::B10G11R11Ufloat, Shape::D2([3, 2]), 1, "'<f4' (2,3,3)"),
        ("%uint 2D 0 1 0 2 Rg16ui", Format::Rg16Uint, Shape::D2([3, 2]), 5, "'<u2' (5,2,3,2)"),
        ("%uint 3D 0 0 0 2 R32ui", Format::R32Uint, Shape::D3([3, 2, 4]), 1, "'<u4' (4,2,3,1)"),
        ("%float Cube 0 0 0 2 R32f", Format::R32Float, Shape::Cube(2), 1, "'<f4' (6,2,2,1)"),
    ];
    for (ty, format, shape, layers, header) in cases {
        let bound = |image| run(&canvas(ty), Job::new().image("canvas", image)).unwrap();
        let len = bound(Image::filled(format, shape, layers, &[]).unwrap()).bytes("canvas").unwrap().len();
        let bytes: Vec<u8> = (0..len).map(|at| (at % 59) as u8).collect();
        let output = bound(Image::from_levels(format, shape, layers, &[&bytes]).unwrap());
        assert_eq!(split_npy(&saved(&output, "canvas", "a.npy")).0, header);
        let is_flat_float = ty.starts_with("%float 2D");
        for name in ["a.npy", "a.ktx2"].into_iter().chain(is_flat_float.then_some("a.exr")) {
            let again = bound(Image::decode(&saved(&output, "canvas", name)).unwrap());
            assert_eq!(again.bytes("canvas").unwrap(), bytes, "{ty} as {name}");
        }
    }
}

#[test]
fn a_ktx2_file_has_its_descriptor_and_alignment() {
    // The size of the type, the alignment of a level, and the number of samples.
    let cases = [
        (Format::R8Unorm, 1, 4, 1),
        (Format::Rgb8Srgb, 1, 12, 3),
        (Format::Rgb16Float, 2, 12, 3),
        (Format::Rgba32Float, 4, 16, 4),
    ];
    for (format, type_size, alignment, samples) in cases {
        let image = Image::filled(format, Shape::D2([3, 2]), 1, &[1.0]).unwrap();
        let output = run(&canvas("%float 2D 0 0 0 2 Unknown"), Job::new().image("canvas", image)).unwrap();
        let file = saved(&output, "canvas", "a.KTX2");
        let reader = ktx2::Reader::new(&file).unwrap();
        let header = reader.header();
        assert_eq!(
            (header.type_size, header.pixel_depth, header.layer_count, header.level_count),
            (type_size, 0, 0, 1)
        );
        assert_eq!(header.index.dfd_byte_length, 4 + 24 + 16 * samples);
        assert_eq!(reader.transfer_function() == Some(ktx2::TransferFunction::SRGB), format == Format::Rgb8Srgb);
        let level = reader.levels().next().unwrap().data;
        assert_eq!((level, (file.len() - level.len()) % alignment), (output.bytes("canvas").unwrap(), 0));
    }
}

#[test]
fn any_location_is_saved_by_key_or_name() {
    let desk = desk();
    desk.out("run two.spvasm --size 2x1 -o a.npy --save location:1=b.npy --save ids=b.exr --save ids=b.ktx2 --save ids=b.png --save ids=b.bin");
    let ids = bytes_of(&[-1, 0, -1, 1]);
    assert_eq!(split_npy(&desk.read("a.npy")), ("'<f4' (1,2)".into(), bytes_of(&[0f32, 1.0])));
    assert_eq!(split_npy(&desk.read("b.npy")), ("'<i4' (1,2,2)".into(), ids.clone()));
    assert_eq!(desk.read("b.bin"), ids);
    assert_eq!(texels(&Image::decode(&desk.read("b.exr")).unwrap()), [[-1.0, 0.0, 0.0, 1.0], [-1.0, 1.0, 0.0, 1.0]]);
    assert_eq!(Picture::decode_png(&desk.read("b.png")).unwrap().rgba(), [0, 0, 0, 255, 0, 255, 0, 255]);
    assert_eq!(Image::decode(&desk.read("b.ktx2")).unwrap().format(), Format::Rg32Sint);
    assert!(desk.read("b.ktx2").ends_with(&ids));

    desk.out("run two.spvasm --save ids=c.npy");
    assert_eq!(split_npy(&desk.read("c.npy")).0, "'<i4' (256,256,2)");
    desk.out("bench two.spvasm --size 2x1 --frames 1 -o d.ktx2");
    assert_eq!(texels(&Image::decode(&desk.read("d.ktx2")).unwrap()), [[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn a_vertex_output_is_an_array_and_no_picture() {
    let desk = desk();
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %index %id
        OpDecorate %index BuiltIn VertexIndex\nOpDecorate %id Location 2\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
        %int = OpTypeInt 32 1\n%in = OpTypePointer Input %int\n%out = OpTypePointer Output %int
        %index = OpVariable %in Input\n%id = OpVariable %out Output\n%main = OpFunction %void None %fn\n%entry = OpLabel
        %value = OpLoad %int %index\nOpStore %id %value\nOpReturn\nOpFunctionEnd";
    desk.write("ids.spvasm", text);
    for command in ["run", "bench"] {
        desk.out(&format!("{command} ids.spvasm --vertices 3 -o {command}.npy"));
        assert_eq!(split_npy(&desk.read(&format!("{command}.npy"))), ("'<i4' (3)".into(), bytes_of(&[0, 1, 2])));
    }
    desk.fails("run ids.spvasm --save location:2=a.npy --save location:2=a.png", 1, "save `location:2` as .npy");
    assert!(!desk.0.path().join("a.npy").exists());
}

#[test]
fn a_wrong_name_stops_every_file() {
    let desk = desk();
    desk.fails("run two.spvasm --size 1x1 -o a.png --save ids=b.npy --save idz=c.npy", 1, "did you mean `ids`?");
    assert!(!desk.0.path().join("a.png").exists() && !desk.0.path().join("b.npy").exists());
    let buffer = run(&cells("%int", 4), Job::new()).unwrap();
    assert_eq!(buffer.check_save("data", "a.png").unwrap_err().message(), "`data` is a buffer, not an image");
}
