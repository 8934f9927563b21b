//! Which products are fused into sums.

use super::{assert_lifts, count, lifted, unoptimized};

#[test]
fn a_product_on_the_stack_is_fused_and_the_nan_is_replaced_once() {
    assert_lifts(
        "copy_3_slots_unmasked  $0..2 = in
         mul_float              $1 *= $2
         add_float              $0 += $1
         copy_slot_unmasked     out = $0",
        "v0 = get[1]
         v1 = get[2]
         v2 = get[3]
         v3 = fma v1, v2, v0
         put[9] 0
         v4 = replacenan v3, 0xffc00000
         put[10] v4",
    );
}

/// The float ops of the kernel, which are the same optimised or not. `$0` to `$2` start as the inputs.
#[track_caller]
fn arithmetic(ops: &[&str]) -> Vec<&'static str> {
    let ops = format!("copy_3_slots_unmasked $0..2 = in\n{}\ncopy_slot_unmasked out = $0", ops.join("\n"));
    let [optimized, as_written] = [lifted(&ops), unoptimized(&ops)].map(|lifted| {
        let names = ["fmul", "fadd", "fsub", "fma", "fms", "fnma"].into_iter();
        names.flat_map(|name| vec![name; count(&lifted, name)]).collect::<Vec<_>>()
    });
    assert_eq!(optimized, as_written);
    optimized
}

const FIRST: &str = "mul_float $0 *= $2";
const SECOND: &str = "mul_float $1 *= $2";
const ADD: &str = "add_float $0 += $1";
const SUBTRACT: &str = "sub_float $0 -= $1";

#[test]
fn either_side_of_a_sum_or_difference_fuses() {
    assert_eq!(arithmetic(&[FIRST, ADD]), ["fma"]);
    assert_eq!(arithmetic(&[FIRST, SUBTRACT]), ["fms"]);
    assert_eq!(arithmetic(&[SECOND, SUBTRACT]), ["fnma"]);
}

#[test]
fn of_two_products_a_sum_fuses_the_second_and_a_difference_neither() {
    assert_lifts(
        "copy_3_slots_unmasked  $0..2 = in
         mul_float              $0 *= $2
         mul_float              $1 *= $2
         add_float              $0 += $1
         copy_slot_unmasked     out = $0",
        "v0 = get[1]
         v1 = get[2]
         v2 = get[3]
         v3 = fmul v0, v2
         v4 = fma v1, v2, v3
         put[9] 0
         v5 = replacenan v4, 0xffc00000
         put[10] v5",
    );
    assert_eq!(arithmetic(&[FIRST, SECOND, SUBTRACT]), ["fmul", "fmul", "fsub"]);
}

#[test]
fn a_product_that_is_precise_copied_changed_or_in_a_variable_is_rounded() {
    let cases: [&[&str]; 5] = [
        &["precise_mul_float $1 *= $2", ADD],
        &[SECOND, "precise_add_float $0 += $1"],
        &[SECOND, "copy_slot_unmasked count = $1", ADD],
        &[SECOND, "floor_float $1 = floor($1)", ADD],
        &["mul_float in(1) *= $2", "add_float $0 += in(1)"],
    ];
    for ops in cases {
        assert_eq!(arithmetic(ops), ["fmul", "fadd"], "{ops:?}");
    }
}

#[test]
fn a_product_is_rounded_where_edges_meet() {
    let skip = "branch_if_no_active_lanes_eq branch +1 (label 0 at #4) if no lanes of $2 == 0";
    assert_eq!(arithmetic(&[SECOND, skip, "label label 0", ADD]), ["fmul", "fadd"]);
}

#[test]
fn a_product_from_before_a_loop_is_rounded_inside_it() {
    let leave = "merge_loop_mask LoopMask &= $0";
    let repeat = "branch_if_any_lanes_active branch_if_any_lanes_active -3 (label 0 at #3)";
    assert_eq!(arithmetic(&[SECOND, "label label 0", ADD, leave, repeat]), ["fmul", "fadd"]);
}
