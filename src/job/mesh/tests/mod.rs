mod gltf;
mod gltf_errors;
mod gltf_file;
mod mutation;
mod names;
mod obj;

use super::Mesh;
use crate::error::Result;

/// The name has no extension, since the content tells the format.
fn load(bytes: impl AsRef<[u8]>) -> Result<Mesh> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    std::fs::write(&path, bytes).unwrap();
    Mesh::load(path)
}

fn floats(mesh: &Mesh, name: &str) -> Vec<f32> {
    mesh.attribute(name).unwrap().words.iter().copied().map(f32::from_bits).collect()
}

#[track_caller]
fn assert_near(mesh: &Mesh, name: &str, expected: &[f32]) {
    let actual = floats(mesh, name);
    let is_near = actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(is_near, "{name} is {actual:?}, not {expected:?}");
}
