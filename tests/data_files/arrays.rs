//! `.npy` files as buffers and images.

use spv2rp::{ErrorKind, Format, Image, Job, Result};

use crate::assembly;
use crate::desk::Desk;
use crate::shaders::{
    assert_damage_is_survived, bytes_of, canvas, cells, npy, npy_with_header, particles, run, split_npy, texels,
};

fn laid_out(text: &str, file: Vec<u8>) -> Result<Vec<u8>> {
    Ok(run(text, Job::new().decode_buffer("data", file)?)?.bytes("data")?.to_vec())
}

fn bound(ty: &str, file: &[u8]) -> Result<Vec<u8>> {
    Ok(run(&canvas(ty), Job::new().image("canvas", Image::decode(file)?))?.bytes("canvas")?.to_vec())
}

#[test]
fn bfloats_are_floats_in_files() {
    let shader = cells("%bfloat", 2).replace("%vec3 =", "%bfloat = OpTypeFloat 16 BFloat16KHR\n%vec3 =");
    let desk = Desk::empty();
    desk.write("a.spvasm", &shader);
    let just_above_a_tie = run(&shader, Job::new().set("cells", [16_842_753])).unwrap();
    assert_eq!(just_above_a_tie.bytes("data").unwrap(), 0x4B81u16.to_le_bytes());
    // The second is halfway between two bfloats, and goes to the even one.
    desk.write("in.npy", npy("'<f4'", "(2,)", &[-1.5f32, 259.0]));
    desk.out("run a.spvasm --buffer data=in.npy --save data=out.npy --save data=out.bin");
    assert_eq!(desk.read("out.bin"), bytes_of(&[0xBFC0u16, 0x4382]));
    let (header, numbers) = split_npy(&desk.read("out.npy"));
    assert_eq!(header, "'<f4' (2)");
    assert_eq!(numbers, bytes_of(&[-1.5f32, 260.0]));
}

#[test]
fn numbers_become_those_of_the_buffer() {
    let version_2 = |version: u8| {
        let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}\n";
        [b"\x93NUMPY", &[version, 0, header.len() as u8, 0, 0, 0][..], header.as_bytes(), &bytes_of(&[1f32, -2.0])]
            .concat()
    };
    let files = [
        npy("'<f4'", "(2,)", &[1f32, -2.0]),
        npy("'<f8'", "(2, 1)", &[1f64, -2.0]),
        npy("'<i8'", "(2,)", &[1i64, -2]),
        npy("'<f2'", "(2,)", &[0x3C00u16, 0xC000]),
        npy("'>f4'", "(2,)", &[1f32.to_be_bytes(), (-2f32).to_be_bytes()]),
        version_2(2),
        version_2(3),
    ];
    for file in files {
        assert_eq!(laid_out(&cells("%float", 4), file).unwrap(), bytes_of(&[1f32, -2.0]));
    }
    assert_eq!(laid_out(&cells("%int", 4), npy("'<i8'", "(2,)", &[-1i64, 7])).unwrap(), bytes_of(&[-1, 7]));
    assert_eq!(laid_out(&cells("%uint", 4), npy("'|b1'", "(2,)", &[1u8, 0])).unwrap(), bytes_of(&[1, 0]));
}

#[test]
fn rows_get_their_padding_in_either_order() {
    let padded = bytes_of(&[1f32, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0]);
    let c = npy("'<f4'", "(2, 3)", &[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let header = "{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3)}";
    for file in [c, npy_with_header(header, &bytes_of(&[1, 4, 2, 5, 3, 6]))] {
        assert_eq!(laid_out(&cells("%vec3", 16), file).unwrap(), padded);
    }
}

#[test]
fn records_go_by_name() {
    let file = npy("[('id', '<u2'), ('', '|V2'), ('place', '<i4', (3,))]", "(2,)", &[7, 1, 2, 3, 8, 4, 5, 6]);
    let [first, second] = [[1f32, 2.0, 3.0], [4.0, 5.0, 6.0]].map(|place| bytes_of(&place));
    let expected = [vec![0; 16], first, bytes_of(&[7]), second, bytes_of(&[8])].concat();
    assert_eq!(laid_out(&particles(), file).unwrap(), expected);
}

#[test]
fn an_array_that_would_change_its_meaning_is_refused_with_both_types() {
    let cases = [
        (cells("%int", 4), npy("'<f8'", "(1,)", &[1f64]), "float64 is not converted to int32"),
        (cells("%uint", 4), npy("'<i8'", "(1,)", &[-1i64]), "the int64 -1 is not a value of uint32"),
        (cells("%float", 4), npy("'<i4'", "(1,)", &[(1 << 24) + 1]), "the int32 16777217 is not exact as float32"),
        (cells("%float", 4), npy("'<f8'", "(1,)", &[1e300]), "the float64 1e300 is too large for float32"),
        (cells("%vec3", 16), npy("'<f4'", "(3, 4)", &[0f32; 12]), "float32 of shape (3, 4) doesn't fit array<float3>"),
        (cells("%vec3", 16), npy("'<f4'", "(12,)", &[0f32; 12]), "float32 of shape (12,) doesn't fit array<float3>"),
        (cells("%vec4", 16), npy("'<f4'", "(4, 3)", &[0f32; 12]), "float32 of shape (4, 3) doesn't fit array<float4>"),
        (particles(), npy("[('id', '<u4'), ('mass', '<f4')]", "(1,)", &[0; 2]), "the field `mass` is no member"),
        (cells("%float", 4), npy("[('id', '<u4')]", "(1,)", &[0]), "records {id} of shape (1,) don't fit"),
        (cells("%float", 4), npy("'<c8'", "(1,)", &[0; 2]), "unsupported dtype `<c8`"),
        (cells("%float", 4), npy("'<f4'", "(3,)", &[0; 2]), "cut off"),
        (cells("%float", 4), npy("'<f4'", "(1,)", &[0; 2]), "4 bytes after"),
    ];
    for (text, file, message) in cases {
        let error = laid_out(&text, file).unwrap_err();
        assert!(error.message().contains(message), "{message}: {error}");
    }
}

#[test]
fn a_header_has_limits_and_damage_is_survived() {
    let deep = format!("{}'<f4'{}", "[('a', ".repeat(40), ")]".repeat(40));
    let long = format!("'<f4'{}", " ".repeat(10_000));
    for (descr, shape) in [(&*deep, "(1,)"), (&long, "(1,)"), ("'<f4'", "(1099511627776, 1099511627776)")] {
        assert_eq!(Image::decode(&npy(descr, shape, &[0])).unwrap_err().kind(), ErrorKind::Limit);
    }
    assert_damage_is_survived(&npy("'<f4'", "(1, 2)", &[0; 2]));
}

#[test]
fn jobs_and_options_take_arrays_for_buffers_and_push_constants() {
    let desk = Desk::new();
    desk.write("a.npy", npy("'<i8'", "(2,)", &[10i64, 20]));
    desk.write("a.json", r#"{"shader": "step.spvasm", "bindings": {"data": {"buffer": {"file": "a.npy"}}}}"#);
    for line in ["run step.spvasm --buffer data=a.npy", "run --job a.json"] {
        assert_eq!(desk.json(line)["bindings"]["0:1"]["hex"], "0a000000 15000000");
    }
    let pushed = assembly::root().replace(" Uniform", " PushConstant");
    desk.write("pushed.spvasm", pushed.replace("OpDecorate %params Binding 0\nOpDecorate %params DescriptorSet 0", ""));
    desk.write("nine.npy", npy("'<f8'", "()", &[9f64]));
    desk.write("b.json", r#"{"shader": "pushed.spvasm", "push_constants": {"file": "nine.npy"}}"#);
    assert_eq!(desk.json("run --job b.json")["outputs"]["location:0"][0][0], 3.0);
    desk.write("c.json", r#"{"shader": "pushed.spvasm", "push_constants": {"file": "a.npy"}}"#);
    desk.fails("run --job c.json", 1, "int64 of shape (2,) doesn't fit float");
}

#[test]
fn an_array_is_an_image_by_its_shape() {
    let grey = Image::decode(&npy("'<f8'", "(1, 2)", &[0.5f64, -2.0])).unwrap();
    assert_eq!((grey.format(), grey.size()), (Format::R32Float, [2, 1, 1]));
    assert_eq!(texels(&grey), [[0.5, 0.0, 0.0, 1.0], [-2.0, 0.0, 0.0, 1.0]]);
    let colour = Image::decode(&npy("'|u1'", "(1, 1, 3)", &[255u8, 0, 255])).unwrap();
    assert_eq!(texels(&colour), [[1.0, 0.0, 1.0, 1.0]]);
    assert!(Image::decode(&npy("'|u1'", "(1, 1, 5)", &[0u8; 5])).unwrap_err().message().contains("is not an image"));
}

#[test]
fn an_array_takes_the_format_and_dimensions_that_the_shader_declares() {
    let stack = npy("'|u1'", "(2, 1, 1, 1)", &[3u8, 4]);
    assert_eq!(bound("%uint 3D 0 0 0 2 R32ui", &stack).unwrap(), bytes_of(&[3, 4]));
    assert_eq!(bound("%float 2D 0 1 0 2 R8", &stack).unwrap(), [3, 4]);
    let floats = npy("'<f8'", "(1, 1, 3)", &[1f64, 0.2, 0.0]);
    assert_eq!(bound("%float 2D 0 0 0 2 Rgba8", &floats).unwrap(), [255, 51, 0, 255]);
    let refusals = [
        ("%float 2D 0 0 0 2 R32f", floats.clone(), "lacks channels"),
        ("%uint 2D 0 0 0 2 Rgba8ui", floats, "expects integer texels"),
        ("%float 2D 0 0 0 2 R8", npy("'<f4'", "(1, 1)", &[255f32]), "255 is not a value of a channel of r8_unorm"),
    ];
    for (ty, file, message) in refusals {
        assert!(bound(ty, &file).unwrap_err().message().contains(message), "{message}");
    }
}
