use crate::translate::ir::Program;
use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::{decide_masks, exponents};

fn run(program: &mut Program) {
    decide_masks(program);
    exponents::read_past_masks(program);
}

#[test]
fn an_exponent_reads_the_value_of_a_masked_store() {
    check(
        run,
        "x = 1; if a { x = b; o = pow.float(x, x); } w[0..1] = x;",
        "x = 1; if a { %7 = b; x = %7; o = pow.float(x, %7); } w[0..1] = x;",
    );
}

#[test]
fn so_does_what_an_exponent_is_computed_from() {
    check(
        run,
        "x = 1; if a { x = b; y = add(x, 1); o = pow.float(c, y); } w[0..1] = x;",
        "x = 1; if a { %8 = b; x = %8; y = add(%8, 1); o = pow.float(c, y); } w[0..1] = x;",
    );
}

#[test]
fn a_store_that_needs_no_mask_is_left() {
    check_unchanged(run, "if a { x = b; o = pow.float(c, x); }");
}

#[test]
fn a_store_that_some_lanes_missed_or_that_was_overwritten_is_left() {
    check_unchanged(run, "x = 1; if a { x = b; } o = pow.float(c, x);");
    check_unchanged(run, "x = 1; if a { x = b; if c { x = 2; } o = pow.float(c, x); } w[0..1] = x;");
    check_unchanged(
        run,
        "x = 1; if a { x = b; loop L0 { o = pow.float(c, x); if o { exit L0; } x = c; } } w[0..1] = x;",
    );
}
