use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::tidy::run;

#[test]
fn code_that_no_lane_reaches_is_dropped() {
    check(run, "discard; o = 1;", "discard;");
    check(run, "block L0 { discard; } o = 1;", "discard;");
    check(run, "if a { discard; } else { discard; } o = 1;", "if a { discard; } discard;");
}

#[test]
fn an_exit_to_where_control_goes_anyway_is_dropped_with_its_block() {
    check(run, "block L0 { o = 1; exit L0; } x = 2;", "o = 1; x = 2;");
    check(run, "call L0 { block L1 { o = 1; exit L0; } }", "o = 1;");
    check(run, "block L0 { if a { o = 1; exit L0; } else { o = 2; exit L0; } }", "if a { o = 1; } else { o = 2; }");
    check(run, "loop L0 { iteration L1 { o = 1; exit L1; } }", "loop L0 { o = 1; }");
}

#[test]
fn an_exit_that_skips_something_stays() {
    check_unchanged(run, "block L0 { if a { if b { exit L0; } } o = 1; }");
    check_unchanged(run, "loop L0 { o = 1; if a { exit L0; } }");
    check_unchanged(run, "block L0 { loop L1 { o = 1; if a { exit L0; } } }");
}

#[test]
fn an_early_return_before_straight_code_becomes_an_else() {
    check(run, "call L0 { if a { o = 1; exit L0; } o = 2; }", "if a { o = 1; } else { o = 2; }");
    check_unchanged(run, "call L0 { if a { exit L0; } if b { o = 2; } }");
    check_unchanged(run, "loop L0 { iteration L1 { if a { exit L1; } o = 2; } }");
    check(run, "call L0 { if a { exit L0; } else { o = 1; } o = 2; }", "call L0 { if a { exit L0; } o = 1; o = 2; }");
}

#[test]
fn an_empty_arm_goes_last_and_an_arm_that_leaves_first() {
    check(run, "if a { } else { }", "");
    check(run, "if a { } else { o = 1; }", "if xor(a, -1) { o = 1; }");
    check(run, "if a { o = 1; } else { discard; }", "if xor(a, -1) { discard; } o = 1;");
    check(run, "if a { discard; } else { o = 1; }", "if a { discard; } o = 1;");
}

#[test]
fn a_loop_that_never_repeats_is_no_loop() {
    check(run, "loop L0 { o = 1; exit L0; }", "o = 1; block L0 { exit L0; }");
    check_unchanged(run, "loop L0 { }");
}

#[test]
fn code_before_the_first_exit_moves_out_of_a_block() {
    check(
        run,
        "call L0 { x = a; if x { if b { exit L0; } } o = 1; }",
        "x = a; call L0 { if x { if b { exit L0; } } o = 1; }",
    );
}

#[test]
fn cases_that_only_leave_become_one_at_the_end() {
    check(
        run,
        "switch L0 a { case 1 { exit L0; } case 2 { exit L0; } default { o = 1; exit L0; } }",
        "switch L0 a { default { o = 1; } case 1 case 2 { } }",
    );
    check(
        run,
        "switch L0 a { case 1 { exit L0; } default { exit L0; } case 2 { o = 1; exit L0; } }",
        "switch L0 a { case 2 { o = 1; } default { } }",
    );
}

#[test]
fn a_case_that_is_fallen_into_or_leaves_further_stays() {
    check_unchanged(run, "switch L0 a { case 1 { o = 1; } case 2 { exit L0; } default { o = 2; } }");
    check_unchanged(run, "switch L0 a { case 1 { o = 1; exit L0; } default { o = 2; } }");
    check_unchanged(run, "loop L1 { switch L0 a { case 1 { exit L1; } default { o = 2; } } }");
}

#[test]
fn a_switch_with_nothing_to_choose_is_no_switch() {
    check(run, "switch L0 a { case 1 { } default { exit L0; } }", "");
    check(run, "switch L0 a { default { o = 1; exit L0; } }", "o = 1;");
    check(
        run,
        "switch L0 a { default { if b { exit L0; } if c { o = 1; } } }",
        "block L0 { if b { exit L0; } if c { o = 1; } }",
    );
}
