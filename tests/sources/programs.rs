//! How compilers are called, with scripts in their place.

use std::process::Command;

use serde_json::json;

use crate::assembly;
use crate::desk::Desk;

/// It notes its arguments in `calls`, and then does `work`, with the last of them as `$last`.
fn install(desk: &Desk, program: &str, work: &str) {
    desk.write("stand-in", format!("#!/bin/sh\necho \"$@\" >> calls\nfor last; do :; done\n{work}\n"));
    // A file that this process wrote may still be open in another test's child, and could then not be run.
    let installed = Command::new("install").args(["-m", "755", "stand-in", program]).current_dir(desk.path()).status();
    assert!(installed.unwrap().success());
}

fn calls(desk: &Desk) -> Vec<String> {
    String::from_utf8(desk.read("calls")).unwrap().lines().map(str::to_owned).collect()
}

/// `depth.tint.spvasm` is what Tint makes of this.
const DEPTH: &str = "struct Out { @builtin(frag_depth) depth: f32, @location(0) c: vec4f }
override gain: f32 = 2.0;
@fragment fn main(@location(0) d: f32) -> Out { return Out(d*gain, vec4f(1)); }";

#[test]
fn tints_depth_clamp_runs_from_0_to_1() {
    let desk = Desk::empty();
    desk.write("a.wgsl", DEPTH);
    desk.write("compiled", include_str!("depth.tint.spvasm"));
    install(&desk, "tint", "/bin/cp compiled \"$last\"");
    for (input, depth) in [(0.125, 0.25), (3.0, 1.0), (-1.0, 0.0)] {
        let ran =
            desk.fed(&format!("run a.wgsl --compiler tint --spec gain=2 --set location:0={input} --format json"), b"");
        let result: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!((&result["outputs"]["builtin:FragDepth"], ran.err.as_str()), (&json!([[depth]]), ""));
    }
    assert!(calls(&desk)[0].starts_with("--format spirv --entry-point main --overrides gain=2 "));
}

#[test]
fn a_source_is_compiled_once_however_many_jobs_use_it() {
    let desk = Desk::empty();
    desk.write("compiled", assembly::root());
    install(&desk, "glslangValidator", "/bin/cp compiled \"$last\"");
    desk.write("shaders/a.frag", "#version 450\nvoid main() {}");
    for number in 1..=6 {
        desk.write(&format!("shaders/{number}.job.json"), format!(r#"{{"shader": "a.frag", "size": [{number}, 1]}}"#));
    }
    desk.write("shaders/more/b.job.json", r#"{"shader": "../a.frag"}"#);
    desk.write("shaders/more/c.job.json", r#"{"shader": "../a.frag", "defines": {"C": 1}}"#);
    assert!(desk.out("check shaders --sources --bless -DC=0 --compiler tint").ends_with("9 added\n"));
    let mut defines: Vec<bool> = calls(&desk).iter().map(|call| call.contains("-DC=1")).collect();
    defines.sort();
    assert_eq!(defines, [false, true]);
}

#[test]
fn a_compiler_that_misbehaves_is_named() {
    let desk = Desk::empty();
    desk.write("a.frag", "#version 450\nvoid main() {}");
    install(&desk, "glslang", "echo out of \x1b[31mmemory; exit 7");
    desk.fails("run a.frag", 1, "glslang: it failed (exit status: 7): out of \\u{1b}[31mmemory\n  --> a.frag");
    install(&desk, "glslang", "");
    desk.fails("run a.frag", 1, "glslang ended without an error, but wrote no module");
}
