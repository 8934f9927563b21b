use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::propagate::run;

#[test]
fn a_constant_takes_the_place_of_its_variable_and_folds() {
    check(run, "x = 2; y = add(x, 1); if a { o = y; }", "x = 2; y = 3; if a { o = 3; }");
    check(run, "w = [5, 6, 7, 8]; o = w[2..3];", "w = [5, 6, 7, 8]; o = 7;");
    check(run, "w = [5, 6, 7, 8]; o = w[1..2 + a];", "w = [5, 6, 7, 8]; o = [5, 6, 7, 8][1..2 + a];");
    check(run, "i = 2; w[1..2 + i] = a;", "i = 2; w[3..4] = a;");
}

#[test]
fn a_write_to_some_slots_teaches_nothing_and_ends_what_was_known() {
    check_unchanged(run, "w[0..1] = 5; o = w[0..1];");
    check_unchanged(run, "w = [5, 6, 7, 8]; w[0..1] = a; o = w[0..1];");
    check_unchanged(run, "w = [5, 6, 7, 8]; w[0..1 + a] = 1; o = w[0..1];");
    check_unchanged(run, "x = a; x[0..1 + b] = 1; o = x;");
    check_unchanged(run, "var %t[2]; %t[1..2] = a; o = %t[1..2];");
    check_unchanged(run, "var %t[2]; %t[1..2] = @0[0..1]; o = %t[1..2];");
}

#[test]
fn a_copy_or_uniform_takes_the_place_of_all_but_a_named_variable() {
    check(run, "%t = a; o = abs(%t);", "%t = a; o = abs(a);");
    check(run, "parameter p[1]; p = @0[1..2]; o = p;", "p = @0[1..2]; o = @0[1..2];");
    check(run, "var %t[2]; %t = v[2..4]; o = %t[0..1 + a];", "%t = v[2..4]; o = v[2..3 + a];");
    check_unchanged(run, "var %t[2]; %t = @0[0..2]; o = %t[0..1 + a];");
    check_unchanged(run, "x = a; y = @0[0..1]; o = add(x, y);");
}

#[test]
fn a_copy_is_stale_once_its_source_is_written() {
    check_unchanged(run, "x = a; %t = x; x = b; o = %t;");
    check_unchanged(run, "x = a; %t = x; if c { x = b; } o = %t;");
    check_unchanged(run, "x = a; %t = x; loop L0 { o = %t; x = b; }");
}

#[test]
fn a_temporary_gives_way_to_the_variable_that_it_is_stored_in() {
    check(run, "%t = abs(a); x = %t; o = abs(%t);", "%t = abs(a); x = %t; o = abs(x);");
    check_unchanged(run, "%t = abs(a); x = %t; x = b; o = abs(%t);");
    check_unchanged(run, "%t = abs(a); w[0..1 + b] = %t; o = abs(%t);");
    check_unchanged(run, "var %t[4]; %t = abs(v); x = %t[1..2]; o = %t[0..1];");
}

#[test]
fn a_temporary_that_a_derivative_reads_does_not_give_way() {
    let with_derivative = |program: &mut crate::translate::ir::Program| {
        program.variables.iter_mut().for_each(|variable| variable.is_read_when_off = true);
        run(program);
    };
    check_unchanged(with_derivative, "%t = abs(a); x = %t; o = abs(%t);");
}

#[test]
fn a_copy_onto_itself_is_dropped() {
    check(run, "x = a; %t = x; x = %t;", "x = a; %t = x;");
    check_unchanged(run, "w[0..1 + a] = w[0..1]; w[0..1] = w[1..2];");
}

#[test]
fn what_a_construct_writes_is_unknown_after_it() {
    check_unchanged(run, "x = 1; if a { x = 2; } o = x;");
    check_unchanged(run, "x = b; if a { x = 2; } else { o = x; }");
    check_unchanged(run, "x = 1; block L0 { if a { exit L0; } x = 2; } o = x;");
    check_unchanged(run, "x = b; switch L0 a { case 1 { x = 2; } default { o = x; } }");
}

#[test]
fn what_a_loop_writes_is_unknown_at_its_head() {
    check(
        run,
        "x = 1; k = 2; loop L0 { o = add(x, k); if a { x = b; } }",
        "x = 1; k = 2; loop L0 { o = add(x, 2); if a { x = b; } }",
    );
}

#[test]
fn a_constant_condition_takes_its_arm() {
    check(run, "if -1 { x = 1; } else { x = 2; } o = x;", "x = 1; o = 1;");
    check(run, "if 0 { x = 1; } else { x = 2; } o = x;", "x = 2; o = 2;");
}

#[test]
fn a_constant_selector_starts_at_its_case_and_falls_through() {
    let cases = "{ case 1 { o = 1; } default { o = 2; } case 3 case 4 { o = 3; exit L0; } }";
    check(run, &format!("switch L0 4 {cases}"), "block L0 { o = 3; exit L0; }");
    check(run, &format!("switch L0 9 {cases}"), "block L0 { o = 2; o = 3; exit L0; }");
}
