use super::check;

#[test]
fn copies_and_constants_go_straight_to_their_target() {
    check("w = v;", "copy_4_slots_unmasked w = v");
    check("w = [7, 7, 7, 7];", "splat_4_constants w = 0x00000007 (9.809089e-45)");
    check(
        "w = [1, 2, 3, 4];",
        "copy_4_immutables_unmasked w = i2170..2173 [0x00000001 (1.401298e-45), 0x00000002 (2.802597e-45), 0x00000003 (4.203895e-45), 0x00000004 (5.605194e-45)]",
    );
    check("w = @0[0..4];", "copy_4_uniforms w = u");
    check("w = w;", "");
}

#[test]
fn a_copy_onto_its_own_variable_goes_over_the_stack() {
    check(
        "w[1..4] = w[0..3];",
        "copy_3_slots_unmasked $0..2 = w(0..2)
        copy_3_slots_unmasked w(1..3) = $0..2",
    );
    check(
        "w[0..2] = concat(a, w[0..1]);",
        "copy_slot_unmasked $0 = a
        copy_slot_unmasked $1 = w(0)
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
}

#[test]
fn long_copies_go_four_slots_at_a_time_or_all_at_once() {
    check(
        "input x[6]; output y[6]; y = x;",
        "copy_4_slots_unmasked y(0..3) = x(0..3)
        copy_2_slots_unmasked y(4..5) = x(4..5)",
    );
    check("input x[17]; output y[17]; y = x;", "copy_n_slots_unmasked y = x");
}

#[test]
fn a_concatenation_is_assigned_in_parts_if_at_most_one_is_computed() {
    check(
        "w[0..3] = concat(a, abs(b), w[2..3]);",
        "copy_slot_unmasked w(0) = a
        copy_slot_unmasked $0 = b
        abs_int $0 = abs($0)
        copy_slot_unmasked w(1) = $0",
    );
    check(
        "w[0..2] = concat(abs(a), abs(b));",
        "copy_slot_unmasked $0 = a
        abs_int $0 = abs($0)
        copy_slot_unmasked $1 = b
        abs_int $1 = abs($1)
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
}

#[test]
fn a_constant_operand_is_an_immediate_where_the_table_has_that_form() {
    check("o = add(o, 1);", "add_imm_int o += 0x00000001");
    check(
        "o = add(a, 1);",
        "copy_slot_unmasked $0 = a
        add_imm_int $0 += 0x00000001
        copy_slot_unmasked o = $0",
    );
    check(
        "w = add(v, [1, 1, 1, 1]);",
        "copy_4_slots_unmasked $0..3 = v
        splat_4_constants $4..7 = 0x00000001 (1.401298e-45)
        add_4_ints $0..3 += $4..7
        copy_4_slots_unmasked w = $0..3",
    );
    check(
        "o = mul.float.precise(a, 2.0);",
        "copy_slot_unmasked $0 = a
        copy_constant $1 = 0x40000000 (2.0)
        precise_mul_float $0 *= $1
        copy_slot_unmasked o = $0",
    );
}

#[test]
fn a_masked_store_always_goes_through_a_masked_copy() {
    check(
        "if c { o = add(o, 1); w[0..1] = 5; }",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_condition_mask CondMask = $0 & $1
        copy_slot_unmasked $2 = o
        add_imm_int $2 += 0x00000001
        copy_slot_masked o = Mask($2)
        copy_constant $2 = 0x00000005 (7.006492e-45)
        copy_slot_masked w(0) = Mask($2)
        load_condition_mask CondMask = $0",
    );
}

#[test]
fn a_value_that_was_just_stored_is_still_on_the_stack() {
    check(
        "x = abs(a); o = abs(x);",
        "copy_slot_unmasked $0 = a
        abs_int $0 = abs($0)
        copy_slot_unmasked x = $0
        abs_int $0 = abs($0)
        copy_slot_unmasked o = $0",
    );
    check(
        "var x[4]; x = abs(v); o = abs(x[1..2]);",
        "copy_4_slots_unmasked $0..3 = v
        abs_4_ints $0..3 = abs($0..3)
        copy_4_slots_unmasked x = $0..3
        copy_slot_unmasked $0 = x(1)
        abs_int $0 = abs($0)
        copy_slot_unmasked o = $0",
    );
    check(
        "if c { o = abs(a); w[0..1] = abs(o); }",
        "store_condition_mask $0 = CondMask
        copy_slot_unmasked $1 = c
        merge_condition_mask CondMask = $0 & $1
        copy_slot_unmasked $2 = a
        abs_int $2 = abs($2)
        copy_slot_masked o = Mask($2)
        copy_slot_unmasked $2 = o
        abs_int $2 = abs($2)
        copy_slot_masked w(0) = Mask($2)
        load_condition_mask CondMask = $0",
    );
}

#[test]
fn a_pick_leaves_alone_the_slots_that_are_in_place() {
    check(
        "w = pick[3, 2, 1, 0](v);",
        "copy_4_slots_unmasked $0..3 = v
        swizzle_4 $0..3 = ($0..3).wzyx
        copy_4_slots_unmasked w = $0..3",
    );
    check(
        "w[0..2] = pick[0, 1](abs(v));",
        "copy_4_slots_unmasked $0..3 = v
        abs_4_ints $0..3 = abs($0..3)
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
    check(
        "input x[6]; output y[6]; y = pick[0, 1, 2, 3, 5, 4](x);",
        "copy_4_slots_unmasked $0..3 = x(0..3)
        copy_2_slots_unmasked $4..5 = x(4..5)
        swizzle_2 $4..5 = ($4..5).yx
        copy_4_slots_unmasked y(0..3) = $0..3
        copy_2_slots_unmasked y(4..5) = $4..5",
    );
    check(
        "input x[6]; output y[6]; y = pick[0, 1, 2, 3, 4, 1](x);",
        "copy_4_slots_unmasked $0..3 = x(0..3)
        copy_2_slots_unmasked $4..5 = x(4..5)
        shuffle $1..5 = ($1..5)[0 1 2 3 0]
        copy_4_slots_unmasked y(0..3) = $0..3
        copy_2_slots_unmasked y(4..5) = $4..5",
    );
}

#[test]
fn a_pick_that_is_too_long_for_a_shuffle_is_copied() {
    check(
        "input x[20]; w[0..2] = pick[18, 19](x);",
        "copy_n_slots_unmasked $0..19 = x
        copy_2_slots_unmasked $0..1 = $18..19
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
    check(
        "input x[20]; w[0..2] = pick[19, 0](x);",
        "copy_n_slots_unmasked $0..19 = x
        copy_slot_unmasked $20 = $19
        copy_slot_unmasked $21 = $0
        copy_2_slots_unmasked $0..1 = $20..21
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
}

#[test]
fn a_reduction_folds_halves() {
    check(
        "o = reduce.or(v[0..3]);",
        "copy_3_slots_unmasked $0..2 = v(0..2)
        bitwise_or_int $1 |= $2
        bitwise_or_int $0 |= $1
        copy_slot_unmasked o = $0",
    );
    check(
        "o = reduce.and(v);",
        "copy_4_slots_unmasked $0..3 = v
        bitwise_and_2_ints $0..1 &= $2..3
        bitwise_and_int $0 &= $1
        copy_slot_unmasked o = $0",
    );
}

#[test]
fn an_indexed_access_is_indirect() {
    check(
        "w[1..2 + a] = v[2..3 + b];",
        "copy_slot_unmasked $0 = b
        copy_from_indirect_unmasked $0 = Indirect(v(2) + $0)
        copy_slot_unmasked $1 = a
        copy_to_indirect_masked Indirect(w(1) + $1) = Mask($0)",
    );
    check(
        "o = [5, 6, 7][1..2 + a];",
        "copy_slot_unmasked $0 = a
        copy_from_indirect_unmasked $0 = Indirect(i11 [0x00000006 (8.407791e-45)] + $0)
        copy_slot_unmasked o = $0",
    );
}

#[test]
fn an_op_that_comes_in_no_such_width_is_done_in_parts() {
    check(
        "w[0..2] = sqrt.float(v[0..2]);",
        "copy_2_slots_unmasked $0..1 = v(0..1)
        sqrt_float $0 = sqrt($0)
        sqrt_float $1 = sqrt($1)
        copy_2_slots_unmasked w(0..1) = $0..1",
    );
}

#[test]
fn a_dot_product_with_one_operand_copies_it() {
    check(
        "o = dot.float(v);",
        "copy_4_slots_unmasked $0..3 = v
        copy_4_slots_unmasked $4..7 = $0..3
        dot_4_floats $0 = dot($0..3, $4..7)
        copy_slot_unmasked o = $0",
    );
}

#[test]
fn options_follow_the_order_of_the_table() {
    check(
        "o = atomic(#exchange, @1[1..2], bytes: a, b, expected: c);",
        "copy_slot_unmasked $0 = a
        copy_slot_unmasked $1 = b
        copy_slot_unmasked $2 = c
        atomic_int $0 = atomic.exchange(data(1), $1, expected: $2, bytes: $0)
        copy_slot_unmasked o = $0",
    );
}
