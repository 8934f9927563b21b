use crate::translate::ir::parse;
use crate::translate::ir::print::print;
use crate::translate::opt::decide_masks;

/// Checks that the analysis puts `masked` and `divergent` just where the text has them.
#[track_caller]
fn finds(annotated: &str) {
    let mut program = parse::program(&annotated.replace("masked ", ""));
    let divergence = decide_masks(&mut program);
    let printed = print(&program, Some(&|label| divergence.is_divergent(label)));
    assert_eq!(parse::statements_of(&printed), parse::one_line(annotated));
}

#[test]
fn inputs_writable_memory_and_lane_ops_vary() {
    for value in ["a", "abs(a)", "v[0..1 + @0[0..1]]", "load(@1[0..1])", "load(@0[0..1], bytes: a)", "lanes_index()"] {
        finds(&format!("x = {value}; divergent if x {{ o = masked 1; }}"));
    }
    for value in ["1", "abs(@0[0..1])", "load(@0[0..1], bytes: 4)", "length(@1[0..1])"] {
        finds(&format!("x = {value}; if x {{ o = 1; }}"));
    }
}

#[test]
fn a_store_needs_a_mask_only_if_a_waiting_lane_needs_those_slots() {
    finds("divergent if a { x = 1; o = masked x; }");
    finds("divergent if a { o = 1; } else { o = masked 2; }");
    finds("divergent if a { w[0..1] = 1; w[1..2] = masked 1; } else { w[0..1] = masked 2; }");
    finds("divergent if a { if @0[0..1] { o = masked 1; } } w = v;");
}

#[test]
fn an_indexed_store_is_always_masked() {
    finds("w[0..1 + @0[0..1]] = masked 1;");
}

#[test]
fn a_variable_with_a_masked_store_varies() {
    finds("x = 0; divergent if a { x = masked 1; } divergent if x { o = masked 1; }");
    finds("divergent if a { x = 1; if x { o = masked 1; } }");
}

#[test]
fn a_loop_that_lanes_leave_together_needs_no_masks() {
    finds("i = 0; loop L0 { if less(@0[0..1], i) { exit L0; } i = add(i, 1); } o = i;");
    finds("divergent if a { loop L0 { if @0[0..1] { exit L0; } } }");
}

#[test]
fn a_counter_is_masked_only_if_it_is_read_after_a_loop_that_lanes_leave_apart() {
    finds("i = 0; divergent loop L0 { divergent if less(a, i) { exit L0; } i = masked add(i, 1); } o = i;");
    finds("i = 0; divergent loop L0 { divergent if less(a, i) { exit L0; } i = add(i, 1); }");
}

#[test]
fn what_a_later_round_makes_vary_varies_from_the_start() {
    finds("x = 0; y = 0; divergent loop L0 { divergent if x { exit L0; } x = y; y = a; }");
}

#[test]
fn lanes_that_have_continued_make_a_later_break_divergent() {
    finds("divergent loop L0 { divergent iteration L1 { divergent if a { exit L1; } exit L0; } }");
}

#[test]
fn lanes_wait_at_later_cases_and_after_the_switch() {
    finds("x = 0; divergent switch L0 a { case 1 { x = masked 1; } default { o = masked x; } }");
    finds("x = 0; switch L0 @0[0..1] { case 1 { x = 1; } default { o = x; } }");
    finds("divergent switch L0 @0[0..1] { default { divergent if a { exit L0; } o = masked 1; } }");
}

#[test]
fn a_discarded_lane_needs_nothing() {
    finds("divergent if a { discard; } o = 1;");
}

#[test]
fn a_chain_longer_than_the_optimistic_rounds_is_still_found_to_vary() {
    let first: String = (0..40).map(|link| format!("x{link} = 0; ")).collect();
    let chain: String = (0..39).map(|link| format!("x{link} = x{}; ", link + 1)).collect();
    finds(&format!("{first} divergent loop L0 {{ divergent if x0 {{ exit L0; }} {chain} x39 = a; }}"));
}
