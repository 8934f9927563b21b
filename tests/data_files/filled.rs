//! Buffers and images that have a size and no file.

use spv2rp::{ErrorKind, Format, Image, Job, Shape};

use crate::desk::Desk;
use crate::shaders::{bytes_of, canvas, cells, particles, run, run_binding, texels, texels_at};

fn buffer(text: &str, keys: &str) -> Vec<u8> {
    run_binding(text, &format!(r#"{{"buffer": {{{keys}}}}}"#)).unwrap().bytes("data").unwrap().to_vec()
}

fn image(ty: &str, keys: &str) -> Vec<u8> {
    run_binding(&canvas(ty), &format!(r#"{{"image": {{{keys}}}}}"#)).unwrap().bytes("canvas").unwrap().to_vec()
}

#[test]
fn a_fill_is_in_the_type_of_the_elements() {
    assert_eq!(buffer(&cells("%float", 4), r#""size": 12"#), [0; 12]);
    assert_eq!(buffer(&cells("%float", 4), r#""size": 8, "fill": 1"#), bytes_of(&[1f32, 1.0]));
    assert_eq!(buffer(&cells("%int", 4), r#""count": 3, "fill": [1, -2]"#), bytes_of(&[1, -2, 1]));
    let padded = bytes_of(&[1f32, 2.0, 3.0, 0.0, 1.0, 2.0, 3.0, 0.0]);
    assert_eq!(buffer(&cells("%vec3", 16), r#""count": 2, "fill": [1, 2, 3]"#), padded);
    let ids = bytes_of(&[0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 7]);
    assert_eq!(buffer(&particles(), r#""count": 2, "fill": {"id": 7}"#), ids);
}

#[test]
fn named_values_are_written_over_a_fill() {
    let output = run(&cells("%int", 4), Job::new().buffer_of_count("data", 3, 5).set("cells[1]", 6)).unwrap();
    assert_eq!(output.slice::<i32>("data").unwrap(), [5, 6, 5]);
}

#[test]
fn a_buffer_that_cannot_be_made_says_why() {
    let cases = [
        (r#""size": 16, "count": 1"#, ErrorKind::Invalid, "not both"),
        (r#""size": 16, "hex": "00""#, ErrorKind::Invalid, "exactly one of"),
        (r#""fill": 1"#, ErrorKind::Invalid, "no room for an element"),
        (r#""count": 1, "fill": [1, 2, 3]"#, ErrorKind::Invalid, "3 numbers doesn't repeat evenly"),
        (r#""count": 1, "fill": 0.5"#, ErrorKind::Invalid, "0.5 is not a value of type uint"),
        (r#""size": 1073741825"#, ErrorKind::Limit, "past the limit"),
        (r#""count": 18446744073709551615"#, ErrorKind::Limit, "past the limit"),
    ];
    for (keys, kind, message) in cases {
        let error = run_binding(&particles(), &format!(r#"{{"buffer": {{{keys}}}}}"#)).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(message), "{keys}: {error:?}");
    }
    let error = run(&crate::assembly::root(), Job::new().buffer_of_count("0:0", 2, 0)).unwrap_err();
    assert!(error.message().contains("needs a run-time array"), "{error}");
}

#[test]
fn an_image_has_any_shape_and_by_default_the_format_of_the_shader() {
    assert_eq!(image("%float 2D 0 0 0 2 Rgba8", r#""size": [2, 1], "fill": [1, 0.2]"#), [255, 51, 0, 255].repeat(2));
    assert_eq!(image("%float 1D 0 0 0 2 R16f", r#""size": [3], "fill": 2"#), [0, 0x40].repeat(3));
    assert_eq!(image("%uint 3D 0 0 0 2 R8ui", r#""size": [2, 3, 4], "fill": 9"#), [9; 24]);
    assert_eq!(image("%float 2D 0 1 0 2 R8", r#""size": [2, 2], "layers": 3, "mipmaps": true"#), [0; 12]);
    assert_eq!(image("%float Cube 0 0 0 2 R8", r#""size": [2, 2], "cube": true, "fill": 1"#), [255; 24]);
    assert_eq!(image("%uint 2D 0 0 0 2 Unknown", r#""size": [1, 1], "fill": 7"#), bytes_of(&[7; 4]));
    assert_eq!(image("%float 2D 0 0 0 2 Unknown", r#""size": [1, 1], "format": "rg8_snorm", "fill": -1"#), [0x81; 2]);
}

#[test]
fn a_colour_is_what_the_shader_reads() {
    let formats = [Format::Bgra8Srgb, Format::R5G6B5Unorm, Format::B10G11R11Ufloat, Format::E5B9G9R9Ufloat];
    for format in formats {
        let image = Image::filled(format, Shape::D2([2, 2]), 2, &[1.0, 0.0, 1.0]).unwrap().with_mipmaps().unwrap();
        assert_eq!(texels_at(&image, 1, 1), [[1.0, 0.0, 1.0, 1.0]], "{format:?}");
    }
    let [grey, ..] = texels(&Image::filled(Format::R8Srgb, Shape::D2([1, 1]), 1, &[0.5]).unwrap())[0];
    assert!((grey - 0.5).abs() < 0.004, "{grey}");
}

#[test]
fn an_image_that_cannot_be_made_says_why() {
    let cases = [
        (r#""size": [1, 1], "fill": 255"#, "255 is not a value of a channel of rgba8_unorm"),
        (r#""size": [1, 1], "fill": [0, 0, 0, 0, 0]"#, "at most 4 numbers"),
        (r#""size": [1, 1], "format": "rgba8_unrom""#, "did you mean `rgba8_unorm`?"),
        (r#""size": [1, 1], "format": "r32_float""#, "the shader expects the format rgba8_unorm"),
        (r#""size": [2, 1], "cube": true"#, "two equal numbers"),
        (r#""size": []"#, "1 to 3 numbers"),
        (r#""size": [0, 1]"#, "is empty"),
        (r#""size": [32768, 32768]"#, "past the limit"),
        (r#""file": "a.png", "format": "r8_unorm""#, "go with `size`"),
        (r#""fill": 1"#, "exactly one of `file` and `size`"),
    ];
    for (keys, message) in cases {
        let error =
            run_binding(&canvas("%float 2D 0 0 0 2 Rgba8"), &format!(r#"{{"image": {{{keys}}}}}"#)).unwrap_err();
        assert!(error.to_string().contains(message), "{keys}: {error}");
    }
}

#[cfg(target_pointer_width = "64")]
#[test]
fn the_images_of_a_job_have_a_limit_together() {
    let five = [r#"{"image": {"size": [16384, 16384]}}"#; 5].join(", ");
    let error = run_binding(&canvas("%float 2D 0 0 0 2 Rgba8"), &format!("[{five}]")).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().contains("images without files"), "{error}");
}

#[test]
fn the_command_line_tells_a_size_from_a_file_of_any_name() {
    let desk = Desk::new();
    desk.write("8", [9, 0, 0, 0]);
    desk.write("canvas.spvasm", canvas("%float 2D 0 1 0 2 Rg8"));
    let saved = |line: &str| {
        desk.out(&format!("run {line}=out.bin"));
        desk.read("out.bin")
    };
    assert_eq!(saved("step.spvasm --buffer data=8 --save data"), bytes_of(&[9]));
    assert_eq!(saved("step.spvasm --buffer data:=8 --save data"), bytes_of(&[0, 1]));
    assert_eq!(saved("step.spvasm --buffer 0:1:=fill=10,20,count=3 --save data"), bytes_of(&[10, 21, 12]));
    assert_eq!(saved("canvas.spvasm --texture canvas:=2x1,fill=1,0,layers=2 --save canvas"), [255, 0].repeat(4));
    desk.fails("run step.spvasm --buffer data=16", 1, "write `data:=16`");
    desk.fails("run step.spvasm --buffer data:=16,fil=1", 2, "unknown key `fil`");
    desk.fails("run canvas.spvasm --texture canvas:=2x1,format=r8_unorm", 1, "expects the format rg8_unorm");
}
