use serde_json::{Value, json};

use super::gltf_file::{F32, Gltf, TRIANGLE, U8};
use super::load;
use crate::error::ErrorKind::{self, Invalid, Io, Limit, Unsupported};
use crate::job::mesh::attribute::Attribute;
use crate::job::mesh::builder::Builder;
use crate::limits;

#[track_caller]
fn assert_refused(file: &Gltf, kind: ErrorKind, text: &str) {
    let error = file.load().unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

/// A triangle, with one key of one object set.
fn with(object: &str, key: &str, value: Value) -> Gltf {
    let mut file = Gltf::new(&TRIANGLE);
    file.json.pointer_mut(object).unwrap()[key] = value;
    file
}

#[test]
fn what_is_not_supported_is_named() {
    for name in ["KHR_draco_mesh_compression", "EXT_meshopt_compression"] {
        assert_refused(&with("", "extensionsRequired", json!([name])), Unsupported, name);
    }
    assert_refused(&with("", "extensionsUsed", json!(["EXT_mesh_gpu_instancing"])), Unsupported, "gpu_instancing");
    assert_refused(&with("/asset", "version", json!("1.0")), Unsupported, "glTF 1.0");
    assert_refused(&with("/meshes/0/primitives/0", "mode", json!(0)), Unsupported, "POINTS");
    assert_refused(&with("/meshes/0/primitives/0", "mode", json!(1)), Unsupported, "LINES");
}

#[test]
fn a_uri_must_lead_to_a_local_file() {
    let cases = [
        ("https://example.invalid/a.bin", Unsupported, "fetches nothing"),
        ("//example.invalid/a.bin", Unsupported, "fetches nothing"),
        ("%2Fa.bin", Unsupported, "not a relative path"),
        ("missing.bin", Io, "missing.bin"),
        (".", Invalid, "not a regular file"),
        ("data:;base64,!", Invalid, "not base64"),
        ("data:;base64,AAAA", Invalid, "has 3 bytes"),
    ];
    for (uri, kind, text) in cases {
        assert_refused(&with("/buffers/0", "uri", json!(uri)), kind, text);
    }
    assert_refused(&with("", "images", json!([{"uri": "https://example.invalid/a.png"}])), Unsupported, "images[0]");
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        ("/nodes/0", "children", json!([0]), "in a cycle"),
        ("/nodes/0", "mesh", json!(1), "there is no meshes[1]"),
        ("/nodes/0", "rotation", json!([0, 0, 0, 0]), "(nodes[0])"),
        ("/nodes/0", "matrix", json!([3e38, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3e38, 0, 0, 1]), "POSITION is not finite"),
        ("/accessors/0", "count", json!(6), "past the end of bufferViews[0]"),
        ("/accessors/0", "count", json!(2), "(meshes[0].primitives[0])"),
        ("/accessors/0", "byteOffset", json!(u64::MAX), "(accessors[0], as POSITION)"),
        ("/accessors/0", "type", json!("VEC2"), "2 components, not 3"),
        ("/bufferViews/0", "byteStride", json!(4), "a stride of 4"),
        ("/bufferViews/0", "byteLength", json!(40), "past the end of its buffer"),
        ("", "nodes", json!(1), "model:1:"),
    ];
    for (object, key, value, text) in cases {
        assert_refused(&with(object, key, value), Invalid, text);
    }
    let mut file = Gltf::new(&TRIANGLE);
    file.attribute("NORMAL", &[1f32; 6], F32, 3);
    assert_refused(&file, Invalid, "NORMAL has 2 elements, but POSITION has 3");
    file.primitive()["indices"] = file.accessor(&[0u8, 1, 3], U8, 1).into();
    assert_refused(&file, Invalid, "the index 3 is past the 3 vertices");
}

#[test]
fn a_glb_file_must_be_as_long_as_it_says() {
    let mut bytes = Gltf::new(&TRIANGLE).glb();
    assert!(load(&bytes[..40]).unwrap_err().message().contains("has 40 bytes"));
    bytes[8..12].fill(0);
    assert!(load(&bytes).unwrap_err().message().contains("its header says 0"));
}

#[test]
fn sizes_are_checked_before_memory_is_taken() {
    assert_refused(&with("/accessors/0", "count", json!(u64::MAX)), Limit, "numbers");
    assert_eq!(load(format!("{{{}", ",".repeat(limits::GLTF_VALUES))).unwrap_err().kind(), Limit);

    let mut builder = Builder::default();
    builder.start_part(1).unwrap();
    builder.column(Attribute::Position).unwrap();
    builder.start_part(limits::MESH_ELEMENTS as usize - 1).unwrap();
    assert!(builder.column(Attribute::Normal).unwrap_err().message().contains("1024 MiB"));
    assert!(builder.start_part(1).unwrap_err().message().contains("67108864 vertices"));
}
