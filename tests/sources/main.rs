//! Source code, through the command line and the library.

#![cfg(all(feature = "cli", feature = "wgsl"))]

#[path = "../assembly/mod.rs"]
mod assembly;
mod check;
#[path = "../desk/mod.rs"]
mod desk;
mod glsl;
mod hlsl;
#[path = "../installed/mod.rs"]
mod installed;
mod page;
#[cfg(unix)]
mod programs;
mod wgsl;

use desk::Desk;
use serde_json::Value;

/// A desk that reaches the real program, or None after saying that it is missing.
fn desk_with(program: &str) -> Option<Desk> {
    installed::has_version(program, "").then(|| Desk::empty().with_installed_programs())
}

/// Location 0 of the first pixel or vertex.
fn first_output(desk: &Desk, line: &str) -> Value {
    desk.json(line)["outputs"]["location:0"][0].clone()
}

/// The text as Windows' editors save it.
fn windows_encodings(text: &str) -> [Vec<u8>; 2] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()]
}
