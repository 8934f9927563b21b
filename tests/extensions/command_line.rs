//! The options for pointers and subgroups.

use serde_json::json;

use crate::desk::Desk;
use crate::harness::*;

#[test]
fn a_buffer_that_a_value_points_into_needs_no_binding() {
    let desk = Desk::empty();
    desk.copy("compute/lists.spvasm");
    desk.write("node.bin", bytes(&[0.0, 0.0, 2.5f32]));
    let pointers = r#"--set heads=[0,{"address_of":"node"}] --set result={"address_of":"out"}"#;
    desk.out(&format!("run lists.spvasm --buffer node=node.bin --buffer out:=20 {pointers} --save out=out.bin"));
    assert_eq!(desk.read("out.bin"), bytes(&[2.5, 0.0, 2.5, 0.0, 0.0f32]));
    desk.fails(&format!("run lists.spvasm --buffer node:=12 {pointers}"), 1, "no buffer called `out`");
    desk.fails("run lists.spvasm --buffer out:=20", 1, "`out`");
    desk.fails(r#"run lists.spvasm --set result={"address_of":"out","ofset":4}"#, 2, "perhaps an `offset`");
}

#[test]
fn an_option_replaces_a_buffer_that_the_job_names() {
    let desk = Desk::empty();
    desk.copy("compute/lists.spvasm");
    desk.copy("compute/lists.job.json");
    desk.write("node.bin", bytes(&[0.0, 0.0, 5f32]));
    desk.fails("run --job lists.job.json --buffer long=node.bin", 1, "expected 11, got 5.0");
}

#[test]
fn a_binding_that_a_value_points_into_is_one_memory_with_it() {
    let source = "layout(buffer_reference) buffer Word { uint word; };
        layout(push_constant) uniform Arguments { Word target; };
        layout(binding = 0) buffer Data { uint cells[]; } data;
        void main() { target.word = data.cells[0] + 1; }";
    let Some(module) = compiled_bytes(&["-V"], "comp", &["EXT_buffer_reference"], source) else { return };
    let desk = Desk::empty();
    desk.write("a.spv", module);
    desk.out(r#"run a.spv --buffer data:=8,fill=4 --set target={"address_of":"data","offset":4} --save data=out.bin"#);
    assert_eq!(desk.read("out.bin"), bytes(&[4, 5]));
}

#[test]
fn the_option_for_the_subgroup_size_wins_over_the_job() {
    let shader = Compute {
        needs: "OpCapability GroupNonUniformArithmetic",
        modes: "OpExecutionMode %main LocalSize 64 1 1",
        body: "%lanes = OpGroupNonUniformIAdd %uint %3 Reduce %1\nOpStore %a_id %lanes",
        ..Compute::default()
    };
    let desk = Desk::empty();
    desk.write("a.spvasm", shader.text());
    desk.write("a.job.json", r#"{"shader": "a.spvasm", "subgroup_size": 32}"#);
    let lanes = |options: &str| desk.json(&format!("run {options} --buffer a:=4 --typed"))["bindings"]["0:0"].clone();
    assert_eq!(lanes("a.spvasm"), json!({"value": [8]}));
    assert_eq!(lanes("--job a.job.json"), json!({"value": [32]}));
    assert_eq!(lanes("--job a.job.json --subgroup-size 64"), json!({"value": [64]}));
    desk.fails("run a.spvasm --subgroup-size 12", 2, "4, 8, 16, 32, 64");
}
