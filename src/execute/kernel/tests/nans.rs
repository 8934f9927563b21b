//! Replacements of NaNs sink to where bits are looked at.

use super::{assert_turns, fed};
use crate::execute::kernel::passes::nans::replace_where_seen;
use crate::execute::kernel::{Builder, Code};

fn sunk(code: Code) -> Code {
    let (code, facts) = fed(Builder::default(), &code).finish_with_facts();
    replace_where_seen(code, &facts)
}

/// `raw` is a sum that may be any NaN, `a` the same with its NaN replaced, and `m` a mask.
#[track_caller]
fn rule(before: &str, after: &str) {
    let given = "NAN = 0xffc00000; x = get[1]; y = get[2]; m = slt x, y; raw = fadd x, y";
    assert_turns(sunk, &format!("{given}; a = replacenan raw, NAN\n{before}"), &format!("{given}\n{after}"));
}

/// The replacement stays before the use.
#[track_caller]
fn stays(text: &str) {
    rule(text, &format!("a = replacenan raw, NAN; {text}"));
}

#[test]
fn arithmetic_and_comparisons_take_any_nan() {
    let of_one = ["sqrt", "floor", "ceil", "trunc", "roundeven", "floattoint", "double.fromfloat.high"];
    let of_two = ["fadd y,", "fsub y,", "fmul y,", "fdiv y,", "feq y,", "fne y,", "flt y,", "fle y,"];
    for op in of_one.into_iter().chain(of_two).chain(["fma x, y,", "fms x, y,", "fnma x, y,"]) {
        rule(&format!("r = {op} a; put[9] r"), &format!("r = {op} raw; put[9] r"));
    }
    rule("r = fmin a, y; s = fmax a, y; put[9] r; put[9] s", "r = fmin raw, y; s = fmax raw, y; put[9] r; put[9] s");
}

#[test]
fn all_else_sees_the_bits() {
    let ops = ["iadd y, a", "ieq y, a", "shr a, 3", "or y, a", "and y, a", "xor a, 1", "andnot m, a", "inttofloat a"];
    for op in ops.into_iter().chain(["select a, x, y", "shuffle x, a", "ballot a", "load[c0] a"]) {
        stays(&format!("r = {op}; t = sqrt r; put[9] t"));
    }
    stays("put[9] a");
    stays("store[m2] x, a, m");
    stays("store_local x, a, m");
    stays("branch_if_none a, L0; jump L0; L0:");
}

#[test]
fn a_replacement_sinks_through_copies() {
    for copy in ["select m, A, 2.0", "select m, NAN, A", "fmin y, A", "fmax y, A", "quad[1 0 3 2] A", "shuffle A, y"] {
        let [before, after] = ["a", "raw"].map(|name| copy.replace(" A", &format!(" {name}")));
        rule(&format!("r = {before}; put[9] r"), &format!("r = {after}; s = replacenan r, NAN; put[9] s"));
    }
    rule("r = and m, a; put[9] r", "r = and m, raw; s = replacenan r, NAN; put[9] s");
    rule("r = andnot a, m; put[9] r", "r = andnot raw, m; s = replacenan r, NAN; put[9] s");
}

#[test]
fn it_stops_before_a_copy_that_may_hold_a_nan_with_bits_of_its_own() {
    stays("r = select m, a, y; put[9] r");
    stays("r = select m, a, 0x7fc00001; put[9] r");
    stays("r = select m, a, y; s = quad[1 0 3 2] r; put[9] s");
    rule("r = select m, a, y; s = sqrt r; put[9] s", "r = select m, raw, y; s = sqrt r; put[9] s");
}

#[test]
fn it_stops_before_a_change_of_sign_that_is_seen() {
    for change in ["xor A, 0x80000000", "and A, 0x7fffffff"] {
        let [replaced, raw] = ["a", "raw"].map(|name| change.replace('A', name));
        stays(&format!("r = {replaced}; put[9] r"));
        rule(&format!("r = {replaced}; s = sqrt r; put[9] s"), &format!("r = {raw}; s = sqrt r; put[9] s"));
    }
    stays("r = and a, 0x7f800000; s = sqrt r; put[9] s");
}

#[test]
fn a_sum_that_a_loop_carries_is_replaced_once_after_it() {
    rule(
        "jump L0(0.0)
         loop L0(sum):; branch_if_none m, L1; t = fadd y, sum; more = replacenan t, NAN; jump L0(more); end_loop
         L1:; put[9] sum",
        "jump L0(0.0)
         loop L0(sum):; branch_if_none m, L1; t = fadd y, sum; jump L0(t); end_loop
         L1:; s = replacenan sum, NAN; put[9] s",
    );
}

#[test]
fn an_edge_is_the_last_chance_if_another_brings_bits_of_its_own() {
    rule(
        "branch_if_none m, L0(y); jump L0(a); L0(r):; put[9] r",
        "branch_if_none m, L0(y); s = replacenan raw, NAN; jump L0(s); L0(r):; put[9] r",
    );
}

#[test]
fn one_replacement_does_until_the_next_label() {
    rule(
        "branch_if_none m, L0; put[9] a; put[10] a; jump L0; L0:; put[11] a",
        "branch_if_none m, L0; s = replacenan raw, NAN; put[9] s; put[10] s; jump L0
         L0:; t = replacenan raw, NAN; put[11] t",
    );
}
