//! Expectations and typed results on the command line.

use serde_json::json;

use crate::desk::Desk;

fn desk_expecting(value: u32) -> Desk {
    let desk = Desk::new();
    let job = json!({"shader": "root.spvasm", "uniforms": {"scale": 4}, "expect": {"values": {"result": value}}});
    desk.write("a.job.json", job.to_string());
    desk
}

#[test]
fn run_gives_its_result_and_then_the_differences() {
    assert_eq!(desk_expecting(2).fed("run --job a.job.json", b"").err, "");
    let desk = desk_expecting(3);
    let ran = desk.fed("run --job a.job.json", b"");
    let differences = "error: the result is not as expected: 1 difference
  --> a.job.json
  result at pixel (0, 0): expected 3, got 2.0\n";
    assert_eq!((ran.status, &*ran.out, &*ran.err), (1, "location:0\n  pixel (0, 0): 2.0\n", differences));
    desk.fails("run --job a.job.json -o a.png", 1, differences);
    assert_eq!(spv2rp::Picture::decode_png(&desk.read("a.png")).unwrap().rgba(), [255, 0, 0, 255]);
}

#[test]
fn check_fails_the_job_and_blesses_nothing_for_it() {
    let desk = desk_expecting(3);
    let ran = desk.fed("check . --golden golden --bless", b"");
    assert!(ran.status == 1 && ran.out.contains("result at pixel (0, 0): expected 3, got 2.0"), "{}", ran.out);
    assert!(!desk.0.path().join("golden/a.result.json").exists());
}

#[test]
fn what_does_not_compare_says_so() {
    for command in ["bench", "trace --pixel 0,0", "run --dump kernel"] {
        desk_expecting(3).fails(&format!("{command} --job a.job.json"), 0, "warning: `expect` is ignored");
    }
}

#[test]
fn an_expected_file_is_never_replaced() {
    let desk = Desk::new();
    desk.out("run root.spvasm --size 1x1 -o gpu.png");
    let before = desk.read("gpu.png");
    desk.write("a.json", r#"{"shader": "root.spvasm", "expect": {"items": [{"picture": "gpu.png"}]}}"#);
    desk.out("run --job a.json -o ours.png");
    desk.fails("run --job a.json --set scale=1 -o gpu.png", 1, "gpu.png");
    assert_eq!(desk.read("gpu.png"), before);
}

#[test]
fn typed_is_for_json() {
    let desk = Desk::new();
    let result = desk.json("run step.spvasm --set cells=5,5 --typed");
    assert_eq!(result["bindings"], json!({"0:1": {"value": {"cells": [5, 6]}}}));
    desk.fails("run step.spvasm --typed", 0, "`--typed` is ignored");
}
