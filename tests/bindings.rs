//! How a job's names, bytes and images reach a shader's resources, and come back.

mod assembly;

use std::ops::ControlFlow;
use std::path::Path;

use assembly::*;
use serde_json::json;
use spv2rp::{Format, Image, Job, Output, Shape, Value};

fn job(json: serde_json::Value) -> Job<'static> {
    Job::from_json(json.to_string().as_bytes(), Path::new("")).unwrap()
}

fn words(output: &Output, key: &str) -> Vec<u32> {
    output.bytes(key).unwrap().as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// As `single`, with a buffer `seen` at 0:9 that gets the values `%first` and `%second`.
fn observing(annotations: &str, declarations: &str, body: &str) -> String {
    single(
        &format!(
            "OpName %seen \"seen\"\n{annotations}\nOpDecorate %seen Binding 9\nOpDecorate %Seen Block
            OpMemberDecorate %Seen 0 Offset 0\nOpMemberDecorate %Seen 1 Offset 4"
        ),
        &format!(
            "%Seen = OpTypeStruct %uint %uint\n%to_Seen = OpTypePointer StorageBuffer %Seen
            %seen = OpVariable %to_Seen StorageBuffer\n%to_uint = OpTypePointer StorageBuffer %uint\n{declarations}"
        ),
        &format!("{body}\n%both = OpCompositeConstruct %Seen %first %second\nOpStore %seen %both"),
    )
}

#[test]
fn variables_that_share_a_binding_share_a_missing_image() {
    for read_as in ["R32ui", "Unknown"] {
        let declarations = format!(
            "%Written = OpTypeImage %uint 2D 0 0 0 2 R32ui\n%to_written = OpTypePointer UniformConstant %Written
            %Read = OpTypeImage %uint 2D 2 0 0 2 {read_as}\n%to_read = OpTypePointer UniformConstant %Read
            %a = OpVariable %to_read UniformConstant\n%b = OpVariable %to_written UniformConstant
            %seven = OpConstantComposite %uvec4 %u7 %u0 %u0 %u0"
        );
        let text = observing(
            "OpDecorate %a Binding 0\nOpDecorate %a NonWritable\nOpDecorate %b Binding 0",
            &declarations,
            "%written = OpLoad %Written %b\nOpImageWrite %written %origin %seven
            %read = OpLoad %Read %a\n%texel = OpImageRead %uvec4 %read %origin
            %first = OpCompositeExtract %uint %texel 0\n%second = OpCompositeExtract %uint %texel 1",
        );
        let output = shader(&text).run(&mut Job::new()).unwrap();
        assert_eq!((words(&output, "seen"), words(&output, "0:0")), (vec![7, 0], vec![7]), "{read_as}");
    }
}

/// Two arrays of buffers at 0:0: `{uint[]}`, and `{uvec4, uint[]}`.
fn bindless_buffers(body: &str) -> String {
    observing(
        "OpDecorate %plains Binding 0\nOpDecorate %headed Binding 0\nOpDecorate %list ArrayStride 4
        OpDecorate %Plain Block\nOpMemberDecorate %Plain 0 Offset 0
        OpDecorate %Headed Block\nOpMemberDecorate %Headed 0 Offset 0\nOpMemberDecorate %Headed 1 Offset 16",
        "%list = OpTypeRuntimeArray %uint\n%Plain = OpTypeStruct %list\n%Headed = OpTypeStruct %uvec4 %list
        %Plains = OpTypeRuntimeArray %Plain\n%Headeds = OpTypeRuntimeArray %Headed
        %to_Plains = OpTypePointer StorageBuffer %Plains\n%to_Headeds = OpTypePointer StorageBuffer %Headeds
        %to_Plain = OpTypePointer StorageBuffer %Plain
        %plains = OpVariable %to_Plains StorageBuffer\n%headed = OpVariable %to_Headeds StorageBuffer",
        body,
    )
}

#[test]
fn an_element_of_a_bindless_array_keeps_its_own_length() {
    let text = bindless_buffers(
        "%plain = OpAccessChain %to_Plain %plains %i0\n%first = OpArrayLength %uint %plain 0
        %outside = OpAccessChain %to_uint %plains %i0 %i0 %i2\nOpStore %outside %u9
        %item = OpAccessChain %to_uint %headed %i1 %i1 %i0\n%second = OpLoad %uint %item",
    );
    let mut job = Job::new().buffer("0:0[0]", bytes(&[1, 2])).buffer("0:0[1]", bytes(&[3, 4, 5, 6, 7]));
    let output = shader(&text).run(&mut job).unwrap();
    assert_eq!((words(&output, "seen"), words(&output, "0:0[0]")), (vec![2, 7], vec![1, 2]));
}

#[test]
fn a_short_element_of_a_bindless_array_still_holds_the_fixed_part_of_the_block_that_writes_it() {
    let text = bindless_buffers(
        "%plain = OpAccessChain %to_Plain %plains %i0\n%first = OpArrayLength %uint %plain 0
        %last = OpIAdd %uint %first %u2\n%item = OpAccessChain %to_uint %headed %i0 %i0 %last
        OpStore %item %u9\n%fixed = OpAccessChain %to_uint %headed %i0 %i0 %i3\n%second = OpLoad %uint %fixed",
    );
    let output = shader(&text).run(&mut Job::new().buffer("0:0", bytes(&[5]))).unwrap();
    assert_eq!((words(&output, "seen"), words(&output, "0:0")), (vec![1, 9], vec![5, 0, 0, 9]));
}

#[test]
fn a_bindless_array_may_hold_images_of_several_kinds() {
    let text = observing(
        "OpDecorate %flats Binding 0\nOpDecorate %rows Binding 0",
        "%Flat = OpTypeImage %uint 2D 0 0 0 2 R32ui\n%Row = OpTypeImage %uint 1D 0 0 0 2 R32ui
        %Flats = OpTypeRuntimeArray %Flat\n%Rows = OpTypeRuntimeArray %Row
        %to_Flats = OpTypePointer UniformConstant %Flats\n%to_Rows = OpTypePointer UniformConstant %Rows
        %to_Flat = OpTypePointer UniformConstant %Flat\n%to_Row = OpTypePointer UniformConstant %Row
        %flats = OpVariable %to_Flats UniformConstant\n%rows = OpVariable %to_Rows UniformConstant",
        "%to_flat = OpAccessChain %to_Flat %flats %i0\n%flat = OpLoad %Flat %to_flat
        %to_row = OpAccessChain %to_Row %rows %i1\n%row = OpLoad %Row %to_row
        %a = OpImageRead %uvec4 %flat %origin\n%b = OpImageRead %uvec4 %row %i1\nOpImageWrite %flat %origin %b
        %first = OpCompositeExtract %uint %a 0\n%second = OpCompositeExtract %uint %b 0",
    );
    let image = |shape, texels: &[u32]| Image::from_levels(Format::R32Uint, shape, 1, &[&bytes(texels)]).unwrap();
    let given = |second| Job::new().image("0:0[0]", image(Shape::D2([1, 2]), &[1, 2])).image("0:0[1]", second);
    let output = shader(&text).run(&mut given(image(Shape::D1(2), &[3, 4]))).unwrap();
    assert_eq!(words(&output, "seen"), [1, 4]);
    let result = json!([{"hex": "04000000 02000000"}, {"hex": "03000000 04000000"}]);
    assert_eq!(json!(output)["bindings"]["0:0"], result);
    let error = shader(&text).run(&mut given(image(Shape::D3([1; 3]), &[3]))).unwrap_err();
    assert!(error.message().contains("but this is a 3D image"), "{error}");
}

/// `scene` is `{lights: {data: {power, range}[2]}, turn: row-major float2x2}`, with Slang's struct around the array.
fn scene() -> String {
    single(
        r#"OpName %scene "scene"
        OpMemberName %Scene 0 "lights"
        OpMemberName %Scene 1 "turn"
        OpMemberName %Wrapper 0 "data"
        OpMemberName %Light 0 "power"
        OpMemberName %Light 1 "range"
        OpDecorate %scene Binding 0
        OpDecorate %Scene Block
        OpDecorate %Lights ArrayStride 8
        OpMemberDecorate %Scene 0 Offset 0
        OpMemberDecorate %Scene 1 Offset 16
        OpMemberDecorate %Scene 1 RowMajor
        OpMemberDecorate %Scene 1 MatrixStride 8
        OpMemberDecorate %Wrapper 0 Offset 0
        OpMemberDecorate %Light 0 Offset 0
        OpMemberDecorate %Light 1 Offset 4"#,
        "%vec2 = OpTypeVector %float 2\n%mat2 = OpTypeMatrix %vec2 2\n%Light = OpTypeStruct %float %float
        %Lights = OpTypeArray %Light %u2\n%Wrapper = OpTypeStruct %Lights\n%Scene = OpTypeStruct %Wrapper %mat2
        %to_Scene = OpTypePointer StorageBuffer %Scene\n%scene = OpVariable %to_Scene StorageBuffer",
        "%all = OpLoad %Scene %scene\nOpStore %scene %all",
    )
}

#[test]
fn paths_and_values_may_leave_out_the_struct_around_an_array() {
    let shader = shader(&scene());
    let cases = [
        (json!({"scene.lights[1].range": 5}), [0, 0, 0, 5, 0, 0, 0, 0]),
        (json!({"lights[1].range": 5}), [0, 0, 0, 5, 0, 0, 0, 0]),
        (json!({"scene.lights.data[1].range": 5}), [0, 0, 0, 5, 0, 0, 0, 0]),
        (json!({"lights": [{"range": 2}, {"power": 3}]}), [0, 2, 3, 0, 0, 0, 0, 0]),
        (json!({"lights": [{"range": 2}]}), [0, 2, 0, 0, 0, 0, 0, 0]),
        (json!({"lights": [[1, 2], [3, 4]]}), [1, 2, 3, 4, 0, 0, 0, 0]),
        (json!({"lights": [[{"range": 2}, {"power": 3}]]}), [0, 2, 3, 0, 0, 0, 0, 0]),
        (json!({"lights": {"data": [{"range": 2}]}}), [0, 2, 0, 0, 0, 0, 0, 0]),
        (json!({"turn[1]": [6, 7], "turn[0].y": 8}), [0, 0, 0, 0, 0, 6, 8, 7]),
    ];
    for (uniforms, floats) in cases {
        let output = shader.run(&mut job(json!({"uniforms": uniforms}))).unwrap();
        assert_eq!(words(&output, "scene"), floats.map(|it| (it as f32).to_bits()), "{uniforms}");
    }
    for wrong in ["lights[2].range", "scene[0]", "turn[2]", "turn[0].z"] {
        assert!(shader.run(&mut Job::new().set(wrong, 1)).unwrap_err().message().contains("has no uniform"), "{wrong}");
    }
}

#[test]
fn a_buffer_is_visited_vector_by_vector_until_the_visitor_stops() {
    let output = shader(&scene()).run(&mut Job::new().set("scene", [1, 2, 3, 4, 5, 6, 7, 8])).unwrap();
    let mut lines = Vec::new();
    let visited = output.visit_buffer("scene", |path, numbers| {
        lines.push(format!("{path} {:?}", numbers.iter().map(|it| it.as_f64()).collect::<Vec<_>>()));
        if lines.len() == 5 { ControlFlow::Break("enough") } else { ControlFlow::Continue(()) }
    });
    assert_eq!(visited.unwrap(), ControlFlow::Break("enough"));
    assert_eq!(lines[3..], [".lights.data[1].range [4.0]", ".turn[0] [5.0, 6.0]"]);
}

#[test]
fn the_callers_bytes_replace_a_files_value_under_another_key() {
    let typed = job(json!({"bindings": {"data": {"buffer": {"value": {"cells": [5, 5]}}}}}));
    let output = shader(&add_ids()).run(&mut typed.buffer("0:1", bytes(&[8, 8]))).unwrap();
    assert_eq!(words(&output, "data"), [8, 9]);
}

#[test]
fn a_job_is_the_same_after_a_run() {
    let (adder, mut job) = (shader(&add_ids()), Job::new().buffer("data", bytes(&[5, 5])));
    for _ in 0..2 {
        assert_eq!(
            adder.run(&mut job).unwrap().buffer("data").unwrap(),
            Value::Struct(vec![("cells".into(), [5, 6].into())])
        );
    }
}

#[test]
fn a_single_use_job_hands_over_its_buffer_and_cannot_run_again() {
    let (adder, cells) = (shader(&add_ids()), bytes(&[5, 5, 5]));
    let address = cells.as_ptr();
    let mut job = Job::new().buffer("data", cells).set("cells[2]", 7).single_use();
    let output = adder.run(&mut job).unwrap();
    assert_eq!((words(&output, "data"), output.bytes("data").unwrap().as_ptr()), (vec![5, 6, 9], address));
    assert!(adder.run(&mut job.single_use()).unwrap_err().message().contains("has been run"));
}

#[test]
fn a_single_use_job_leaves_a_clone_of_its_image_alone() {
    let image = Image::new(Format::Rg8Unorm, [3, 1], &[1, 2, 3, 4, 5, 6]).unwrap();
    let output = shader(&paint()).run(&mut Job::new().image("canvas", image.clone()).single_use()).unwrap();
    assert_eq!(output.bytes("canvas").unwrap(), [128, 255, 3, 4, 5, 6]);
    let idle = shader(&paint()).run(&mut Job::new().image("canvas", image).workgroups([0; 3])).unwrap();
    assert_eq!(idle.bytes("canvas").unwrap(), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn hex_has_a_space_between_words_at_any_length() {
    let cells: Vec<u8> = (0..50_001).map(|at| (at % 251) as u8).collect();
    let word = |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let expected = cells.chunks(4).map(word).collect::<Vec<_>>().join(" ");
    let output = shader(&add_ids()).run(&mut Job::new().buffer("data", cells).workgroups([0; 3])).unwrap();
    assert_eq!(
        serde_json::to_string(&output).unwrap(),
        json!({"outputs": {}, "bindings": {"0:1": {"hex": expected}}}).to_string()
    );
}
