//! Which workgroup variables are left uncleared.

use super::super::lift;
use crate::execute::abi::{Bound, Choices, Feed, Seating, Setup, Target, Watch};
use crate::execute::kernel::MemoryId;
use crate::listing::Listing;

const HEADER: &str = "\
[shader]
format = 1
stage = compute
entry = \"main\"
workgroup = 16, 2, 1

[inputs]
builtin LocalInvocationIndex = index

[resources]
workgroup tile: array<uint, 64, stride 4>

[variables]
index: uint
";

const OFFSET: [&str; 2] = ["copy_slot_unmasked $0 = index", "check_index $0 = Checked($0, 64) * 4"];
const LOW: &str = "store_buffer_masked Store(tile[0], index, bytes: $0)";
const HIGH: &str = "store_buffer_masked Store(tile[32], index, bytes: $0)";
const READ: &str = "load_buffer $1 = Load(tile[5])";

fn is_cleared(ops: &[&str]) -> bool {
    let ops = [&OFFSET, ops].concat();
    let text = format!("{} instructions\n\n{HEADER}\n{}\n", ops.len(), ops.join("\n"));
    let listing: Listing = text.parse().unwrap_or_else(|error| panic!("{error}"));
    let memory = MemoryId { index: 2, constant: false };
    let setup = Setup {
        role: None,
        bound: vec![Choices {
            listed: vec![(0, Bound { workgroup_bytes: Some(256), ..Bound::to(memory) })],
            count: 1,
            others: None,
        }],
        inputs: vec![Feed::Zero],
        built_ins: Vec::new(),
        target: Target::Values,
        watch: Watch::Nothing,
        optimizes: true,
        seating: Some(Seating::new(&listing, [16, 2, 1], 32, 32, Default::default())),
        subgroups: Default::default(),
    };
    lift(&listing, &setup).unwrap().overwritten != [memory]
}

#[test]
fn a_variable_that_is_all_written_before_a_barrier_is_not_cleared() {
    assert!(!is_cleared(&[HIGH, LOW, "barrier", READ]));
}

#[test]
fn one_that_may_show_an_old_word_is() {
    assert!(is_cleared(&[LOW, "barrier", READ]), "half is written");
    assert!(is_cleared(&[LOW, HIGH, READ, "barrier"]), "another part may not have run yet");
    assert!(is_cleared(&[READ, LOW, HIGH, "barrier"]), "it is read first");
    assert!(is_cleared(&[LOW, "load_condition_mask CondMask = index", HIGH, "barrier", READ]), "some lanes are off");
}
