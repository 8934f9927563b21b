//! A few lines of listing in, and the kernel's text out.
//!
//! The inputs `in(0..2)` are `get[1]` to `get[3]`. Row 9 says whether a lane was discarded, and row 10 is `out`.

mod control;
mod coverage;
mod fusion;
mod memory;

use super::{Lifted, lift};
use crate::execute::abi::{Bound, Choices, Feed, Setup, Target, Watch};
use crate::execute::kernel::MemoryId;
use crate::listing::Listing;

const HEADER: &str = "\
[shader]
format = 1
stage = fragment
entry = \"main\"

[inputs]
builtin WorkgroupId = in

[outputs]
location 0 = out

[resources]
storage 0:0
    fixed: array<uint, 4, stride 4> at 0
storage 0:1
    open: array<uint, stride 4> at 0
storage 0:2
    bytes: array<ubyte, 4, stride 1> at 0

[variables]
in: uint3
out: float
count: int
small: array<float, 4>
large: array<float, 40>
";

fn lifted_with(ops: &str, change: impl FnOnce(&mut Setup)) -> Lifted {
    let ops: Vec<&str> = ops.lines().map(str::trim).collect();
    let count = ops.iter().filter(|op| !op.starts_with("label")).count();
    let text = format!("{count} instructions\n\n{HEADER}\n{}\n", ops.join("\n"));
    let listing: Listing = text.parse().unwrap_or_else(|error| panic!("{error}"));
    let mut setup = Setup {
        role: None,
        bound: [2, 3, 4].map(|index| only(MemoryId { index, constant: false })).into(),
        inputs: vec![Feed::Zero],
        built_ins: Vec::new(),
        target: Target::Values,
        watch: Watch::Nothing,
        optimizes: true,
        seating: None,
        subgroups: Default::default(),
    };
    change(&mut setup);
    lift(&listing, &setup).unwrap()
}

fn only(memory: MemoryId) -> Choices {
    Choices { listed: vec![(0, Bound::to(memory))], count: 1, others: None }
}

fn lifted(ops: &str) -> Lifted {
    lifted_with(ops, |_| {})
}

fn unoptimized(ops: &str) -> Lifted {
    lifted_with(ops, |setup| setup.optimizes = false)
}

/// Indentation doesn't count.
#[track_caller]
fn assert_lifts(ops: &str, kernel: &str) {
    let found = lifted(ops).kernel.code.to_string();
    let lines = |text: &str| text.lines().map(str::trim).map(String::from).collect::<Vec<_>>();
    assert_eq!(lines(&found), lines(kernel), "\n{ops}\nbecame\n{found}");
}

/// How many lines of the kernel have this op.
fn count(lifted: &Lifted, op: &str) -> usize {
    lifted.kernel.code.to_string().split([' ', '[', '\n']).filter(|word| *word == op).count()
}
