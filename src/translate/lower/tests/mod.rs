//! The ops and slots that a few lines of IR become. [`crate::translate::ir::parse`] says which variables and buffers
//! the lines may use.

mod control;
mod slots;
mod stack;

use crate::listing::{Listing, Printer};
use crate::translate::ir::parse;
use crate::translate::opt;

fn listing(text: &str) -> Listing {
    let mut program = parse::program(text);
    let divergence = opt::decide_masks(&mut program);
    super::lower(program, &divergence).unwrap()
}

/// Checks the ops after `init_lane_masks`, whatever their indents and the width of their columns.
#[track_caller]
fn check(text: &str, expected: &str) {
    let listing = listing(text);
    let printer = Printer::new(&listing);
    let ops: Vec<String> = (1..listing.instructions.len()).map(|index| parse::one_line(&printer.line(index))).collect();
    assert_eq!(ops.join("\n"), expected.lines().map(parse::one_line).collect::<Vec<_>>().join("\n"));
}
