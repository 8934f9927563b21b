//! A damaged file gives an error or a sound mesh, and never a panic.

use std::sync::Arc;

use serde_json::{Value, json};

use super::gltf_file::{F32, Gltf, TRIANGLE, U8, U16};
use crate::job::mesh::{Mesh, file};

const CASES: usize = 3000;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Also checks that the damage is neither always fatal nor always harmless.
fn try_all(mut damaged: impl FnMut(&mut Random) -> Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let (mut random, mut loaded) = (Random(1), 0);
    for _ in 0..CASES {
        let Ok(data) = file::decode(&damaged(&mut random), &folder.path().join("model")) else { continue };
        let mesh = Mesh(Arc::new(data));
        assert!(mesh.triangles() > 0 && mesh.indices().iter().all(|&index| index < mesh.vertices()));
        for name in mesh.attribute_names().chain(["position", "normal"]) {
            let attribute = mesh.attribute(name).unwrap();
            assert_eq!(attribute.words.len() as u32, attribute.components * mesh.vertices());
        }
        loaded += 1;
    }
    assert!((CASES / 100..CASES).contains(&loaded), "{loaded} loaded");
}

fn damage_bytes(whole: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..=random.below(2) {
        let at = random.below(bytes.len());
        match random.below(8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, bytes[at]),
            2 | 3 => bytes[at] = random.below(256) as u8,
            _ => bytes[at] = b"0123456789-/ \n\\e"[random.below(16)],
        }
    }
    bytes
}

fn damage_number(json: &mut Value, random: &mut Random) {
    let child = match json {
        Value::Array(items) => {
            let at = random.below(items.len().max(1));
            items.get_mut(at)
        }
        Value::Object(members) => {
            let at = random.below(members.len().max(1));
            members.values_mut().nth(at)
        }
        _ => None,
    };
    let numbers = [0, 1, 2, 3, 4, 5, 6, 255, 5120, 5123, 5125, 5126, u32::MAX.into(), 1 << 63, u64::MAX];
    match child {
        Some(child) => damage_number(child, random),
        None => *json = numbers[random.below(numbers.len())].into(),
    }
}

fn rich_gltf() -> Gltf {
    let mut file = Gltf::new(&TRIANGLE);
    file.primitive()["indices"] = file.accessor(&[0u16, 1, 2, 1], U16, 1).into();
    file.primitive()["mode"] = json!(5);
    file.primitive()["targets"] = json!([{"POSITION": 0}]);
    file.attribute("JOINTS_0", &[1u8; 12], U8, 4);
    let flat = file.primitive().clone();
    file.attribute("NORMAL", &TRIANGLE, F32, 3);
    file.attribute("TANGENT", &[1f32; 12], F32, 4);
    file.json["meshes"][0]["primitives"] = json!([flat, file.primitive()]);
    file.json["bufferViews"][0]["byteStride"] = json!(12);
    file.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": 1, "componentType": U16}, "values": {"bufferView": 3}});
    file.json["nodes"] = json!([{"children": [1], "mesh": 0, "scale": [-1, 1, 1]}, {"mesh": 0, "weights": [1]}]);
    file
}

#[test]
fn damaged_obj() {
    let whole = b"v 2 1 0 1 0 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nvt 0 1\nvn 0 0 1\n\
                  f 1 2 3 4 5 6\nf 1 3 5 2 6 4 1 5\nf -1/1/1 2//1 \\\n3/1\n";
    try_all(|random| damage_bytes(whole, random));
}

#[test]
fn damaged_gltf_and_glb() {
    let file = rich_gltf();
    for whole in [file.text().into_bytes(), file.glb()] {
        try_all(|random| damage_bytes(&whole, random));
    }
}

#[test]
fn gltf_with_wrong_numbers() {
    let whole = rich_gltf();
    try_all(|random| {
        let mut file = whole.clone();
        damage_number(&mut file.json, random);
        file.glb()
    });
}
