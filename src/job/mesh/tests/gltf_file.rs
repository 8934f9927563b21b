//! Makes glTF files for tests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::error::Result;
use crate::job::mesh::Mesh;

pub(super) const TRIANGLE: [f32; 9] = [0., 0., 0., 1., 0., 0., 0., 1., 0.];
pub(super) const I8: u32 = 5120;
pub(super) const U8: u32 = 5121;
pub(super) const I16: u32 = 5122;
pub(super) const U16: u32 = 5123;
pub(super) const F32: u32 = 5126;

#[derive(Clone)]
pub(super) struct Gltf {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl Gltf {
    /// One node with one primitive, whose positions are accessor 0.
    pub(super) fn new(positions: &[f32]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}}]}], "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut file = Self { json, bytes: Vec::new() };
        file.attribute("POSITION", positions, F32, 3);
        file
    }

    pub(super) fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub(super) fn view<T: bytemuck::Pod>(&mut self, numbers: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(numbers)});
        self.bytes.extend(bytemuck::cast_slice::<T, u8>(numbers));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.bytes.len().into();
        self.push("bufferViews", view)
    }

    pub(super) fn accessor<T: bytemuck::Pod>(&mut self, numbers: &[T], number: u32, components: usize) -> usize {
        let (view, count) = (self.view(numbers), numbers.len() / components);
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][components - 1];
        self.push("accessors", json!({"bufferView": view, "componentType": number, "count": count, "type": shape}))
    }

    /// Gives the new accessor.
    pub(super) fn attribute<T: bytemuck::Pod>(&mut self, name: &str, data: &[T], number: u32, of: usize) -> &mut Value {
        let index = self.accessor(data, number, of);
        self.primitive()["attributes"][name] = index.into();
        &mut self.json["accessors"][index]
    }

    pub(super) fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub(super) fn text(&self) -> String {
        let mut json = self.json.clone();
        if json["buffers"][0]["uri"].is_null() {
            let data = STANDARD.encode(&self.bytes);
            json["buffers"][0]["uri"] = format!("data:application/octet-stream;base64,{data}").into();
        }
        json.to_string()
    }

    pub(super) fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let head = [*b"glTF", word(2), word(28 + json.len() + self.bytes.len()), word(json.len()), *b"JSON"];
        [head.as_flattened(), &json, &word(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }

    pub(super) fn load(&self) -> Result<Mesh> {
        super::load(self.text())
    }
}
