use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::dissolve::run;

#[test]
fn a_temporary_with_one_use_moves_into_it() {
    check(run, "%s = abs(a); %t = add(%s, b); x = 1; o = mul(%t, x);", "x = 1; o = mul(add(abs(a), b), x);");
    check(run, "var %t[4]; %t = v; o = %t[2..3];", "o = v[2..3];");
    check(run, "%t = abs(a); if %t { %u = abs(b); o = %u; }", "if abs(a) { o = abs(b); }");
    check(run, "%t = abs(a); w[0..1 + %t] = b;", "w[0..1 + abs(a)] = b;");
}

#[test]
fn names_and_values_with_more_uses_stay() {
    check_unchanged(run, "x = abs(a); o = x;");
    check_unchanged(run, "parameter p[1]; p = abs(a); o = p;");
    check_unchanged(run, "%t = abs(a); o = add(%t, %t);");
}

#[test]
fn a_temporary_that_is_written_in_part_or_indexed_stays() {
    check_unchanged(run, "var %t[2]; %t[1..2] = a; o = %t[1..2];");
    check_unchanged(run, "var %t[4]; %t = v; o = %t[0..1 + a];");
}

#[test]
fn a_value_does_not_move_past_a_write_to_what_it_reads() {
    check_unchanged(run, "x = a; %t = abs(x); x = b; o = %t;");
    check_unchanged(run, "x = a; %t = abs(x); if c { x = b; } o = %t;");
    check(run, "x = a; %t = abs(x); x = %t;", "x = a; x = abs(x);");
}

#[test]
fn a_value_does_not_move_into_a_construct() {
    check_unchanged(run, "%t = abs(a); if c { o = %t; }");
    check_unchanged(run, "%t = abs(a); loop L0 { o = %t; }");
}

#[test]
fn only_math_moves_past_a_change_of_memory_or_of_lanes() {
    check_unchanged(run, "%t = load(@1[0..1]); store(@1[0..1], a); o = %t;");
    check_unchanged(run, "%t = abs(load(@1[0..1])); x = atomic(#add, @1[0..1], a); o = %t;");
    check_unchanged(run, "%t = lanes_any(a); if c { discard; } o = %t;");
    check(run, "%t = abs(a); barrier(); o = %t;", "barrier(); o = abs(a);");
    check(run, "barrier(); %t = load(@1[0..1]); x = a; o = %t;", "barrier(); x = a; o = load(@1[0..1]);");
}

#[test]
fn an_effect_stays_where_it_is() {
    check_unchanged(run, "%t = atomic(#add, @1[0..1], a); o = %t;");
}

#[test]
fn a_huge_expression_grows_no_further() {
    check_unchanged(run, &format!("var %t[200]; %t = concat({}); o = %t[0..1];", "a, b, ".repeat(100)));
}
