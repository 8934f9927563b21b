use std::f32::consts::FRAC_1_SQRT_2;

use serde_json::json;

use super::gltf_file::{F32, Gltf, I8, I16, TRIANGLE, U8, U16};
use super::{assert_near, load};
use crate::job::mesh::Mesh;

#[test]
fn a_buffer_may_be_a_data_uri_a_chunk_or_a_file() {
    let mut file = Gltf::new(&TRIANGLE);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE);
    assert_near(&load(file.glb()).unwrap(), "position", &TRIANGLE);

    let folder = tempfile::tempdir().unwrap();
    let files = ["a.gltf", "my data.bin"].map(|name| folder.path().join(name));
    file.json["buffers"][0]["uri"] = json!("my%20data.bin");
    std::fs::write(&files[0], format!("\u{feff} {}", file.text())).unwrap();
    std::fs::write(&files[1], &file.bytes).unwrap();
    let mesh = Mesh::load(&files[0]).unwrap();
    assert_near(&mesh, "position", &TRIANGLE);
    assert_eq!(mesh.files(), files);
}

#[test]
fn missing_normals_are_flat() {
    let mut file = Gltf::new(&[0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 1.]);
    file.primitive()["indices"] = file.accessor(&[0u16, 1, 2, 0, 3, 1], U16, 1).into();
    file.attribute("TEXCOORD_0", &[0f32, 0., 1., 0., 2., 0., 3., 0.25], F32, 2);
    file.attribute("TANGENT", &[1f32; 16], F32, 4);
    let mesh = file.load().unwrap();
    assert_eq!(mesh.indices(), [0, 1, 2, 3, 4, 5]);
    assert_near(&mesh, "normal", &[[0., 0., 1.].repeat(3), [0., 1., 0.].repeat(3)].concat());
    assert_near(&mesh, "uv", &[0., 0., 1., 0., 2., 0., 0., 0., 3., 0.25, 1., 0.]);
    assert!(mesh.attribute("tangent").is_none());
}

#[test]
fn strips_and_fans_become_lists() {
    let mut file = Gltf::new(&[0.; 15]);
    file.attribute("NORMAL", &[0f32, 0., 1.].repeat(5), F32, 3);
    file.primitive()["mode"] = json!(5);
    assert_eq!(file.load().unwrap().indices(), [0, 1, 2, 1, 3, 2, 2, 3, 4]);
    file.primitive()["mode"] = json!(6);
    file.primitive()["indices"] = file.accessor(&[4u8, 3, 2, 1], U8, 1).into();
    assert_eq!(file.load().unwrap().indices(), [3, 2, 4, 2, 1, 4]);
}

#[test]
fn a_child_is_scaled_rotated_and_moved_before_its_parent() {
    let mut file = Gltf::new(&TRIANGLE);
    file.json["nodes"] = json!([
        {"children": [1], "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 5, 1]},
        {"mesh": 0, "scale": [3, 1, 1], "rotation": [0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2], "translation": [1, 0, 0]},
    ]);
    assert_near(&file.load().unwrap(), "position", &[2., 0., 5., 2., 6., 5., 0., 0., 5.]);
    file.json["nodes"][1]["skin"] = json!(0);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE);
}

#[test]
fn mirroring_keeps_the_front_in_front() {
    let mut file = Gltf::new(&TRIANGLE);
    file.json["nodes"][0]["scale"] = json!([-4, 3, 1]);
    assert_near(&file.load().unwrap(), "normal", &[0., 0., 1.].repeat(3));

    file.attribute("NORMAL", &[FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.].repeat(3), F32, 3);
    file.attribute("TANGENT", &[FRAC_1_SQRT_2, -FRAC_1_SQRT_2, 0., 1.].repeat(3), F32, 4);
    let mesh = file.load().unwrap();
    assert_eq!(mesh.indices(), [0, 2, 1]);
    assert_near(&mesh, "normal", &[-0.6, 0.8, 0.].repeat(3));
    assert_near(&mesh, "tangent", &[-0.8, -0.6, 0., -1.].repeat(3));
}

#[test]
fn the_scene_is_the_default_or_the_first_or_all_meshes() {
    let mut file = Gltf::new(&TRIANGLE);
    file.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0}, {"mesh": 0}]);
    file.json["scenes"] = json!([{"nodes": [0, 1]}, {"nodes": [0, 1, 2]}, {}]);
    assert_eq!(file.load().unwrap().indices(), [0, 1, 2, 3, 4, 5]);
    file.json["scene"] = json!(1);
    assert_eq!(file.load().unwrap().triangles(), 3);
    file.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    assert_eq!(file.load().unwrap().triangles(), 1);
}

#[test]
fn a_primitive_that_lacks_an_attribute_gets_the_neutral_value() {
    let mut file = Gltf::new(&TRIANGLE);
    let plain = file.primitive().clone();
    file.attribute("COLOR_0", &[0.5f32; 9], F32, 3);
    file.attribute("JOINTS_0", &[7u8; 12], U8, 4);
    file.attribute("WEIGHTS_0", &[0.25f32; 12], F32, 4);
    file.json["meshes"][0]["primitives"] = json!([plain, file.primitive(), plain]);
    let mesh = file.load().unwrap();
    let between = |neutral: [f32; 4], own: [f32; 4]| [[neutral; 3], [own; 3], [neutral; 3]].concat().concat();
    assert_near(&mesh, "color", &between([1.; 4], [0.5, 0.5, 0.5, 1.]));
    assert_near(&mesh, "weights", &between([1., 0., 0., 0.], [0.25; 4]));
    let joints = mesh.attribute("joints").unwrap();
    assert_eq!((joints.components, joints.is_integer), (4, true));
    assert_eq!(joints.words, [[0; 12], [7; 12], [0; 12]].concat());
}

#[test]
fn integers_become_floats() {
    let mut file = Gltf::new(&TRIANGLE);
    file.attribute("POSITION", &[-300i16; 9], I16, 3);
    file.attribute("NORMAL", &[-128i8, 127, 0].repeat(3), I8, 3)["normalized"] = json!(true);
    file.attribute("TEXCOORD_0", &[65535u16, 13107].repeat(3), U16, 2)["normalized"] = json!(true);
    file.attribute("TEXCOORD_1", &[-32768i16, 32767].repeat(3), I16, 2)["normalized"] = json!(true);
    file.attribute("COLOR_0", &[255u8, 51, 0, 102].repeat(3), U8, 4)["normalized"] = json!(true);
    let mesh = file.load().unwrap();
    assert_near(&mesh, "position", &[-300.; 9]);
    assert_near(&mesh, "normal", &[-1., 1., 0.].repeat(3));
    assert_near(&mesh, "uv", &[1., 0.2].repeat(3));
    assert_near(&mesh, "uv1", &[-1., 1.].repeat(3));
    assert_near(&mesh, "color", &[1., 0.2, 0., 0.4].repeat(3));
}

#[test]
fn accessors_may_be_interleaved_and_sparse() {
    let mut file = Gltf::new(&[9., 0., 0., 0., 9., 1., 0., 0., 9., 0., 1., 0.]);
    file.json["bufferViews"][0]["byteStride"] = json!(16);
    file.json["accessors"][0]["byteOffset"] = json!(4);
    file.json["accessors"][0]["count"] = json!(3);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE);

    let (indices, values) = (file.view(&[2u8]), file.view(&[4f32, 5., 6.]));
    file.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    assert_near(&file.load().unwrap(), "position", &[0., 0., 0., 1., 0., 0., 4., 5., 6.]);
    file.json["accessors"][0]["bufferView"].take();
    assert_near(&file.load().unwrap(), "position", &[0., 0., 0., 0., 0., 0., 4., 5., 6.]);
}

#[test]
fn morph_targets_take_the_weights_of_the_node_or_the_mesh() {
    let mut file = Gltf::new(&TRIANGLE);
    file.primitive()["targets"] = json!([{"POSITION": file.accessor(&[2f32; 9], F32, 3)}]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE.map(|number| number + 1.));
    file.json["nodes"][0]["weights"] = json!([0]);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE);
}

#[test]
fn materials_and_textures_do_no_harm() {
    let mut file = Gltf::new(&TRIANGLE);
    file.json["extensionsRequired"] = json!(["KHR_materials_unlit", "KHR_texture_basisu", "KHR_mesh_quantization"]);
    file.json["textures"] = json!([{"extensions": {"KHR_texture_basisu": {"source": 0}}}]);
    file.json["images"] = json!([{"uri": "missing.ktx2"}]);
    file.primitive()["attributes"]["_CUSTOM"] = json!(0);
    assert_near(&file.load().unwrap(), "position", &TRIANGLE);
}
