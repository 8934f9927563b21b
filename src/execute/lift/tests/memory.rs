//! Indirect accesses, the bounds of buffers, and requests to the driver.

use super::{assert_lifts, count, lifted, lifted_with};
use crate::execute::abi::{Fault, Request, Watch};

#[test]
fn a_small_array_is_read_by_selects_on_a_clamped_offset() {
    assert_lifts(
        "copy_3_slots_unmasked        small[0], small[1], small[2] = in
         copy_from_indirect_unmasked  out = Indirect(small[1] + in(0))",
        "v0 = get[1]
         v1 = get[2]
         v2 = get[3]
         v3 = umin v0, 2
         v4 = ieq v3, 1
         v5 = select v4, v2, v1
         v6 = ieq v3, 2
         v7 = andnot v5, v6
         put[9] 0
         put[10] v7",
    );
}

#[test]
fn only_the_offsets_that_can_occur_are_candidates() {
    assert_lifts(
        "copy_3_slots_unmasked        small[0], small[1], small[2] = in
         copy_slot_unmasked           $0 = in(0)
         clamp_index                  $0 = Clamped($0, 2) * 2
         copy_from_indirect_unmasked  out = Indirect(small[0] + $0)",
        "v0 = get[1]
         v1 = get[3]
         v2 = umin v0, 1
         v3 = shl v2, 1
         v4 = ieq v3, 2
         v5 = select v4, v1, v0
         put[9] 0
         put[10] v5",
    );
}

#[test]
fn a_stride_counts_for_nothing_if_the_offset_is_clamped_afterwards() {
    let ops = "copy_3_slots_unmasked        small[1], small[2], small[3] = in
               mul_imm_int                  in(0) *= 0x00000002
               copy_from_indirect_unmasked  out = Indirect(small[0] + in(0))";
    assert_eq!(count(&lifted(ops), "ieq"), 3);
}

#[test]
fn a_small_array_is_written_by_selects() {
    assert_lifts(
        "load_condition_mask      CondMask = in(2)
         copy_to_indirect_masked  Indirect(small[0] + in(0)) = Mask(in(1))
         copy_slot_unmasked       out = small[3]",
        "v0 = get[1]
         v1 = get[2]
         v2 = get[3]
         v3 = umin v0, 3
         v4 = ieq v3, 3
         v5 = and v2, v4
         v6 = select v5, v1, 0
         put[9] 0
         put[10] v6",
    );
}

#[test]
fn a_large_array_is_in_memory_only_if_it_is_indexed() {
    let ops = "copy_to_indirect_masked  Indirect(large[0] + in(0)) = Mask(in(1))
               copy_slot_unmasked       out = large[7]";
    assert_lifts(
        ops,
        "v0 = get[1]
         v1 = get[2]
         v2 = umin v0, 39
         store_local v2, v1, -1
         v3 = load_local 7
         put[9] 0
         put[10] v3",
    );
    assert_eq!([ops, "copy_slot_unmasked out = large[7]"].map(|ops| lifted(ops).kernel.local_words), [40, 0]);
}

#[test]
fn a_load_outside_a_buffer_gives_zero() {
    assert_lifts(
        "load_buffer out = Load(fixed[1], bytes: in(0))",
        "v0 = get[1]
         v1 = shr v0, 2
         v2 = xor v0, 0x80000000
         v3 = slt v2, 0x80000009
         v4 = iadd v1, 1
         v5 = read[m2 near] v4
         v6 = and v3, v5
         put[9] 0
         put[10] v6",
    );
}

#[test]
fn the_check_goes_only_if_the_whole_access_is_known_to_be_inside() {
    let checks = |field: &str| {
        let ops = format!("bitwise_and_imm_int in(0) &= 0x0000000C\nload_buffer out = Load({field}, bytes: in(0))");
        count(&lifted(&ops), "slt")
    };
    assert_eq!(["fixed[0]", "fixed[1]", "open[0]"].map(checks), [0, 1, 1]);
}

#[test]
fn a_store_is_for_lanes_that_are_in_use_and_inside_the_length_of_this_run() {
    assert_lifts(
        "store_buffer_masked Store(open[0], in(1), bytes: in(0))",
        "v0 = load[c0] 6
         v1 = smax v0, 0
         v2 = iadd v1, -3
         v3 = smax v2, 0
         v4 = xor v3, 0x80000000
         v5 = get[6]
         v6 = get[1]
         v7 = get[2]
         v8 = shr v6, 2
         v9 = xor v6, 0x80000000
         v10 = slt v9, v4
         v11 = and v5, v10
         store[m3] v8, v7, v11
         v12 = xor v5, -1
         put[9] v12
         put[10] 0",
    );
}

#[test]
fn a_buffer_that_ends_with_its_memory_needs_no_test_of_an_index() {
    let ops = "copy_slot_unmasked  $0 = in(0)
               check_index         $0 = Checked($0, 268435456) * 4
               load_buffer         out = Load(open[0], bytes: $0)";
    let lifted = lifted_with(ops, |setup| setup.bound[1].listed[0].1.fills_memory = true);
    assert_eq!(lifted.kernel.code.to_string(), "v0 = get[1]\nv1 = read[m3 near] v0\nput[9] 0\nput[10] v1\n");
}

#[test]
fn a_narrow_store_counts_in_parts_of_its_size() {
    assert_lifts(
        "store_buffer_masked Store(bytes[2], in(1))",
        "v0 = get[6]
         v1 = get[2]
         store_part[m4 8] 2, v1, v0
         v2 = xor v0, -1
         put[9] v2
         put[10] 0",
    );
}

#[test]
fn an_atomic_on_a_buffer_is_locked() {
    assert_lifts(
        "atomic_uint out = atomic.exchange(fixed[3], in(0), expected: in(1))",
        "v0 = get[6]
         v1 = get[1]
         v2 = get[2]
         v3 = atomic[m2 compareexchange locked] 3, v1, v0, v2
         v4 = xor v0, -1
         put[9] v4
         put[10] v3",
    );
}

#[test]
fn the_lanes_of_a_vector_take_one_lock_on_a_word_that_they_share() {
    let ops = "atomic_uint out = atomic.add(fixed[3], in(0))";
    assert_eq!(["atomic", "ballot", "shuffle"].map(|op| count(&lifted(ops), op)), [1, 1, 5]);
    let scattered = "atomic_uint out = atomic.add(fixed[0], in(0), bytes: in(1))";
    assert_eq!(["atomic", "shuffle"].map(|op| count(&lifted(scattered), op)), [1, 0]);
}

#[test]
fn an_index_is_reported_only_if_faults_are_watched_for() {
    let ops = "copy_from_indirect_unmasked out = Indirect(small[0] + in(0))";
    assert_eq!(lifted(ops).requests, []);
    let watched = lifted_with(ops, |setup| setup.watch = Watch::Faults);
    assert_eq!(watched.requests, [Request::Fault { instruction: 0, fault: Fault::IndexOutOfRange }]);
}
