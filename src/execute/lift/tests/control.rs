//! Masks, branches and loops.

use super::{assert_lifts, count, lifted, lifted_with, unoptimized};
use crate::execute::abi::{Request, Target};

#[test]
fn a_masked_copy_is_a_select_on_the_lanes_that_are_on() {
    assert_lifts(
        "copy_slot_masked     out = Mask(in(2))
         load_condition_mask  CondMask = in(0)
         merge_loop_mask      LoopMask &= in(1)
         copy_slot_masked     out = Mask(in(0))",
        "v0 = get[1]
         v1 = get[2]
         v2 = get[3]
         v3 = and v0, v1
         v4 = select v3, v0, v2
         put[9] 0
         put[10] v4",
    );
}

#[test]
fn a_lane_that_has_returned_stays_off_when_its_condition_is_restored() {
    assert_lifts(
        "store_condition_mask      $0 = CondMask
         merge_inv_condition_mask  CondMask = $0 & ~in(0)
         mask_off_return_mask      RetMask &= ~(CondMask & LoopMask & RetMask)
         load_condition_mask       CondMask = $0
         copy_slot_masked          out = Mask(in(1))",
        "v0 = get[1]
         v1 = get[2]
         v2 = select v0, v1, 0
         put[9] 0
         put[10] v2",
    );
}

#[test]
fn a_discarded_lane_stays_off_whatever_the_masks_say() {
    assert_lifts(
        "load_condition_mask  CondMask = in(0)
         discard              Discard(CondMask & LoopMask & RetMask)
         init_lane_masks      CondMask = LoopMask = RetMask = true
         copy_slot_masked     out = Mask(in(1))",
        "v0 = get[1]
         v1 = get[2]
         v2 = select v0, 0, v1
         put[9] v0
         put[10] v2",
    );
}

#[test]
fn a_skipped_region_merges_the_slots_that_it_writes() {
    assert_lifts(
        "load_condition_mask        CondMask = in(0)
         branch_if_no_lanes_active  branch_if_no_lanes_active +2 (label 0 at #4)
         copy_slot_unmasked         out = in(1)
         label                      label 0",
        "v0 = get[1]
         v1 = get[2]
         branch_if_none v0, L0(0)
         jump L0(v1)
         L0(v2):
         put[9] 0
         put[10] v2",
    );
}

/// Runs the one op of `body` while `count`, which starts at zero and goes up, is below `limit`.
fn counted_loop(limit: &str, body: &str) -> String {
    format!(
        "label                         label 0
         {body}
         add_imm_int                   count += 0x00000001
         copy_slot_unmasked            $0 = count
         {limit}
         cmplt_int                     $0 = lessThan($0, $1)
         branch_if_no_active_lanes_eq  branch -6 (label 0 at #1) if no lanes of $0 == 0"
    )
}

fn rounds(count: u32) -> String {
    format!("copy_constant $1 = {count:#010X}")
}

const STEP: &str = "mul_int out *= out";

fn from_input(ops: &str) -> String {
    format!("copy_slot_unmasked out = in(0)\n{}", ops.replace("at #1)", "at #2)"))
}

#[test]
fn a_short_counted_loop_is_unrolled_and_spends_no_budget() {
    let ops = from_input(&counted_loop(&rounds(3), STEP));
    assert_lifts(
        &ops,
        "v0 = get[1]
         v1 = imul v0, v0
         v2 = imul v1, v1
         v3 = imul v2, v2
         put[9] 0
         put[10] v3",
    );
    assert_eq!(lifted(&ops).requests, []);
}

#[test]
fn any_other_loop_carries_what_it_writes_and_counts_its_rounds() {
    let ops = from_input(&counted_loop("copy_slot_unmasked $1 = in(1)", STEP));
    assert_lifts(
        &ops,
        "v0 = get[1]
         v1 = get[2]
         jump L0(0, v0, 0)
         loop L0(v2, v3, v4):
             v5 = iadd v2, 1
             tick[0] v5
             v6 = imul v3, v3
             v7 = iadd v4, 1
             v8 = slt v7, v1
             v9 = xor v8, -1
             branch_if_none v9, L1
             jump L2
             L1:
             jump L0(v5, v6, v7)
         end_loop
         L2:
         put[9] 0
         put[10] v6",
    );
    assert_eq!(lifted(&ops).requests, [Request::Fuel { head: 1, last: 7 }]);
}

#[test]
fn a_loop_of_many_rounds_or_a_high_cost_stays_one_optimised_or_not() {
    let costly = "pow_n_floats out = pow(out, in(1))";
    for (times, body, loops) in [(65, STEP, 0), (66, STEP, 1), (10, costly, 0), (60, costly, 1)] {
        let ops = from_input(&counted_loop(&rounds(times), body));
        assert_eq!([lifted(&ops), unoptimized(&ops)].map(|it| count(&it, "tick")), [loops; 2], "{times} of {body}");
    }
}

#[test]
fn a_counted_loop_stays_one_if_lanes_leave_it_apart_or_it_holds_another() {
    let loops_left = |body: &str| {
        let ops = format!(
            "label                         label 0
             copy_slot_unmasked            $0 = count
             cmplt_imm_int                 $0 = lessThan($0, 0x00000003)
             branch_if_no_active_lanes_eq  branch +4 (label 1 at #8) if no lanes of $0 == 0xFFFFFFFF
             {body}
             add_imm_int                   count += 0x00000001
             jump                          jump -6 (label 0 at #1)
             label                         label 1"
        );
        count(&lifted(&ops), "tick")
    };
    assert_eq!([STEP, "merge_loop_mask LoopMask &= in(1)"].map(loops_left), [0, 1]);

    let nested = "label                         label 0
                  label                         label 1
                  mul_int                       in(0) *= in(0)
                  branch_if_no_active_lanes_eq  branch -2 (label 1 at #2) if no lanes of in(0) == 0
                  add_imm_int                   count += 0x00000001
                  branch_if_no_active_lanes_eq  branch -5 (label 0 at #1) if no lanes of count == 0x00000003";
    assert_eq!(lifted(nested).requests, [Request::Fuel { head: 0, last: 5 }, Request::Fuel { head: 1, last: 3 }]);
}

#[test]
fn a_loop_carries_all_that_an_indirect_store_can_reach() {
    let store = "copy_to_indirect_masked Indirect(small[0] + count) = Mask(in(0))";
    let ops = counted_loop("copy_slot_unmasked $1 = in(1)", store) + "\ncopy_slot_unmasked out = small[3]";
    let code = lifted(&ops).kernel.code;
    let carried: usize = code.params.iter().map(Vec::len).sum();
    assert_eq!(carried, 3, "the rounds, `count` and `small[3]`, in\n{code}");
}

#[test]
fn a_loop_has_a_lane_on_only_if_every_way_to_its_head_shows_that() {
    let tests_left = |back: &str| {
        let ops = format!(
            "label                      label 0
             branch_if_no_lanes_active  branch_if_no_lanes_active +4 (label 1 at #6)
             mul_int                    in(0) *= in(0)
             merge_loop_mask            LoopMask &= in(0)
             {back}                     {back} -4 (label 0 at #1)
             label                      label 1"
        );
        count(&lifted(&ops), "branch_if_none")
    };
    // The first keeps its test at the top, and the second only the one at the bottom.
    assert_eq!(["jump", "branch_if_any_lanes_active"].map(tests_left), [1, 1]);
}

#[test]
fn some_lane_being_off_does_not_show_that_another_is_on() {
    let ops = "load_condition_mask         CondMask = in(0)
               branch_if_all_lanes_active  branch_if_all_lanes_active +3 (label 0 at #5)
               branch_if_no_lanes_active   branch_if_no_lanes_active +2 (label 0 at #5)
               copy_slot_unmasked          out = in(1)
               label                       label 0";
    assert_eq!(count(&lifted(ops), "branch_if_none"), 2);
}

#[test]
fn an_exponent_that_only_an_identity_makes_constant_is_so_unoptimised_too() {
    let ops = "copy_slot_unmasked   $0 = in(1)
               bitwise_xor_int      $0 ^= in(1)
               bitwise_xor_imm_int  $0 ^= 0x40000000
               copy_slot_unmasked   out = in(0)
               pow_n_floats         out = pow(out, $0)";
    assert_lifts(
        ops,
        "v0 = get[1]
         v1 = fmul v0, v0
         put[9] 0
         v2 = replacenan v1, 0xffc00000
         put[10] v2",
    );
    assert_eq!(["fmul", "fma"].map(|op| count(&unoptimized(ops), op)), [2, 0]);
}

#[test]
fn only_an_optimised_kernel_that_just_draws_sweeps() {
    let sweeps =
        |ops, target, optimizes| lifted_with(ops, |setup| (setup.target, setup.optimizes) = (target, optimizes)).sweeps;
    let plain = "copy_slot_unmasked out = in(0)";
    assert!(sweeps(plain, Target::Pixels, true));
    assert!(!sweeps(plain, Target::Values, true) && !sweeps(plain, Target::Pixels, false));
    assert!(!sweeps("store_buffer_masked Store(fixed[0], in(0))", Target::Pixels, true));
    assert!(!sweeps("copy_from_indirect_unmasked out = Indirect(large[0] + in(0))", Target::Pixels, true));
}
