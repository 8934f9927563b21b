use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::liveness::drop_dead_stores as run;

#[test]
fn a_store_that_nothing_reads_is_dropped_with_what_fed_it() {
    check(run, "x = a; y = x; o = 1; o = 2;", "o = 2;");
    check(run, "if a { o = 1; discard; }", "if a { discard; }");
    check(run, "var x[4]; x = v; x[0..1 + a] = b;", "");
}

#[test]
fn an_effect_outlives_its_result() {
    check(run, "x = a; y = atomic(#add, @1[0..1], x);", "x = a; atomic(#add, @1[0..1], x);");
}

#[test]
fn conditions_offsets_and_effects_are_reads() {
    check_unchanged(
        run,
        "x = a; y = a; z = a; s = a; if x { w[0..1 + y] = 1; } store(@1[0..1], z); switch L0 s { default { } }",
    );
}

#[test]
fn each_slot_of_a_short_variable_lives_by_itself() {
    check(run, "var x[2]; x[0..1] = a; x[1..2] = b; o = x[1..2];", "x[1..2] = b; o = x[1..2];");
    check(run, "var x[64]; x[0..1] = a; x[63..64] = b; o = x[63..64];", "x[63..64] = b; o = x[63..64];");
    check_unchanged(run, "w = v; w[0..1] = a;");
}

#[test]
fn the_slots_of_a_long_variable_live_together() {
    check_unchanged(run, "output x[65]; x[0..1] = a; x[64..65] = b; x[0..1] = c;");
}

#[test]
fn an_indexed_access_may_touch_any_slot() {
    check_unchanged(run, "var x[2]; x[0..1] = a; x[1..2] = b; o = x[0..1 + c];");
    check_unchanged(run, "var x[2]; x[1..2] = a; x[0..1 + c] = b; o = x[1..2];");
    check_unchanged(run, "w[0..1] = a; w[0..1 + c] = b;");
}

#[test]
fn a_store_lives_if_any_path_reads_it() {
    check_unchanged(run, "o = 1; if a { o = 2; }");
    check_unchanged(run, "o = 1; if a { } else { o = 2; }");
    check_unchanged(run, "o = 1; block L0 { if a { exit L0; } o = 2; }");
    check_unchanged(run, "o = 1; switch L0 a { case 1 { o = 2; } default { } }");
    check_unchanged(run, "x = 1; switch L0 a { case 1 { x = 2; } default { o = x; } }");
    check(run, "o = 1; if a { o = 2; } else { o = 3; }", "if a { o = 2; } else { o = 3; }");
    check(run, "x = 1; block L0 { if a { x = 2; exit L0; } o = x; }", "x = 1; block L0 { if a { exit L0; } o = x; }");
}

#[test]
fn a_store_in_a_loop_lives_for_the_next_round() {
    check_unchanged(run, "x = a; loop L0 { if x { exit L0; } x = b; }");
    check_unchanged(run, "o = a; loop L0 { if c { exit L0; } o = b; }");
    check_unchanged(run, "x = a; loop L0 { if x { exit L0; } loop L1 { if c { exit L1; } x = b; } }");
    check_unchanged(run, "x = a; if b { loop L0 { if x { exit L0; } x = b; } }");
    check_unchanged(run, "block L1 { loop L0 { if c { exit L1; } o = b; } o = a; }");
}

#[test]
fn a_variable_that_is_born_in_a_loop_is_dead_at_its_head() {
    check(run, "loop L0 { x = a; if c { exit L0; } x = b; } o = x;", "loop L0 { x = a; if c { exit L0; } } o = x;");
}
