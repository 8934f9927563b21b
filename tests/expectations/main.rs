//! What a job expects, and results that show buffers as typed members.

#[path = "../assembly/mod.rs"]
mod assembly;
#[cfg(feature = "cli")]
mod command_line;
#[cfg(feature = "cli")]
#[path = "../desk/mod.rs"]
mod desk;
mod pictures;
mod typed;
mod values;

use std::path::Path;

use spv2rp::{Error, ErrorKind, Job, Result};

/// Doubles the `speed` of two `data.cells`. A cell has 48 bytes, of which those from 20 to 32 are padding.
fn particles() -> String {
    let declarations = "%vec2 = OpTypeVector %float 2\n%vec3 = OpTypeVector %float 3\n%mat2 = OpTypeMatrix %vec2 2
        %Cell = OpTypeStruct %vec3 %float %uint %mat2\n%storage_float = OpTypePointer StorageBuffer %float";
    let body = "%speed = OpAccessChain %storage_float %cell %i1\n%old = OpLoad %float %speed
        %new = OpFMul %float %old %f2\nOpStore %speed %new";
    let mut annotations = String::new();
    for (index, (name, offset)) in [("place", 0), ("speed", 12), ("hex", 16), ("turn", 32)].into_iter().enumerate() {
        annotations +=
            &format!("OpMemberName %Cell {index} \"{name}\"\nOpMemberDecorate %Cell {index} Offset {offset}\n");
    }
    annotations += "OpMemberDecorate %Cell 3 RowMajor\nOpMemberDecorate %Cell 3 MatrixStride 8\nOpDecorate %global";
    assembly::compute(2, "%Cell", 48, declarations, body).replace("OpDecorate %global", &annotations)
}

const TWO_PARTICLES: &str = r#""uniforms": {"cells": [
    {"place": [1, 2, 3], "speed": 0.05, "hex": 7, "turn": [1, 2, 3, 4]}, {"place": [4, 5, 6], "speed": 1.5}]}"#;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(Path::new("spirv-fixtures").join(name)).unwrap()
}

fn verify(shader: &str, mut job: Job) -> Result<()> {
    let output = assembly::shader(shader).run(&mut job).unwrap();
    job.verify(&output)
}

/// The lines of an unmet expectation, below the first.
#[track_caller]
fn differences(outcome: Result<()>) -> Vec<String> {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unexpected, "{error}");
    error.to_string().lines().skip(1).map(|line| line.trim().to_owned()).collect()
}

#[track_caller]
fn assert_refused(outcome: Result<()>, text: &str) {
    let error: Error = outcome.expect_err(text);
    assert!(error.kind() != ErrorKind::Unexpected && error.to_string().contains(text), "{text}: {error}");
}
