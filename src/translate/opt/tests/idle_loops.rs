use crate::translate::ir::Program;
use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::{idle_loops, liveness};

const TEST: &str = "if reduce.and(equal(n, [0, 0])) { exit L0; }";
const DOWN: &str = "n[0..1] = add(n[0..1], -1); n[1..2] = sub(n[1..2], and(equal(n[0..1], -1), 1));";
const UP: &str = "n[0..1] = add(n[0..1], 1); n[1..2] = add(n[1..2], and(equal(n[0..1], 0), 1));";

fn run(program: &mut Program) -> bool {
    let liveness = liveness::drop_dead_stores(program);
    idle_loops::run(program, &liveness)
}

fn counted(body: &str) -> String {
    format!("var n[2]; n = [-1, -1]; if a {{ loop L0 {{ {body} }} }}")
}

#[test]
fn a_loop_that_only_counts_through_every_value_is_dropped() {
    for step in [DOWN, UP] {
        check(|program| assert!(run(program)), &counted(&format!("{TEST} {step}")), "n = [-1, -1]; if a { }");
    }
}

#[test]
fn its_test_may_go_through_a_temporary() {
    let test = "%t = equal(n, [0, 0]); if reduce.and(%t) { exit L0; }";
    check(run, &format!("var %t[2]; {}", counted(&format!("{test} {DOWN}"))), "n = [-1, -1]; if a { }");
    check_unchanged(run, &counted(&format!("{TEST} {DOWN} n = and(n, [7, 7]);")));
}

#[test]
fn a_loop_that_leaves_something_behind_stays() {
    for extra in ["o = b;", "store(@1[0..1], b);", "if b { discard; }", "if b { exit L0; } else { barrier(); }"] {
        check_unchanged(|program| assert!(!run(program)), &counted(&format!("{TEST} {DOWN} {extra}")));
    }
    check_unchanged(run, &(counted(&format!("{TEST} {DOWN}")) + "o = n[0..1];"));
    check_unchanged(run, &counted(&format!("{TEST} {DOWN} x = atomic(#add, @1[0..1], b); if x {{ exit L0; }}")));
    check_unchanged(
        run,
        &format!("var n[2]; n = [1, 1]; call L1 {{ loop L0 {{ {TEST} {DOWN} if b {{ exit L1; }} }} o = 1; }}"),
    );
}

#[test]
fn a_loop_that_may_be_endless_stays() {
    for body in [
        DOWN.to_owned(),
        TEST.to_owned(),
        format!("{TEST} n[0..1] = add(n[0..1], -1);"),
        format!("{TEST} {}", UP.replace("add(n[0..1], 1)", "add(n[0..1], 2)")),
        format!("{TEST} {UP} n[0..1] = and(n[0..1], 7);"),
        format!("{} {DOWN}", TEST.replace("equal", "less")),
        format!("{} {DOWN}", TEST.replace("equal", "equal.float")),
        format!("{} {DOWN}", TEST.replace("[0, 0]", "v[0..2]")),
    ] {
        check_unchanged(run, &counted(&body));
    }
}
