use super::{becomes, stays};

#[test]
fn integer_arithmetic_wraps() {
    becomes("add([1, -1], [2, 1])", "[3, 0]");
    becomes("sub(1, 3)", "-2");
    becomes("mul(0x80000001, 2)", "2");
    becomes("abs([-3, 0x80000000])", "[3, 0x80000000]");
    becomes("add.long([-1, 0], [1, 0])", "[0, 1]");
    becomes("concat(and(6, 3), or(6, 3), xor(6, 3))", "[2, 7, 5]");
}

#[test]
fn division_has_the_documented_values() {
    becomes("div([-7, 0x80000000], [2, -1])", "[-3, 0x80000000]");
    becomes("rem([-7, 7], [3, -3])", "[-1, 1]");
    becomes("mod([-7, 7], [3, -3])", "[2, -2]");
}

#[test]
fn an_op_with_a_fault_stays_for_a_diagnosis() {
    stays("div([-7, 7], [2, 0])");
    stays("div.float(1.0, 0)");
    stays("clamp_index(#4, #3, -1)");
    stays("check_index(#4, #16, 4)");
}

#[test]
fn shifts_count_modulo_the_width() {
    becomes("shl(1, 33)", "2");
    becomes("shr(-8, 34)", "-2");
    becomes("shr.uint(-8, 29)", "7");
    becomes("shl.long([1, 0], 33)", "[0, 2]");
}

#[test]
fn order_and_conversion_heed_the_sign() {
    becomes("concat(min(-1, 1), max(-1, 1), min.uint(-1, 1), max.uint(-1, 1))", "[-1, 1, 1, -1]");
    becomes("less([-1, 1, 2], [1, 1, 1])", "[-1, 0, 0]");
    becomes("less_equal.uint([-1, 1, 0], [1, 1, 1])", "[0, -1, -1]");
    becomes("concat(equal([1, 2], [1, 1]), not_equal([1, 2], [1, 1]))", "[-1, 0, 0, -1]");
    becomes("mix([0, -1], [1, 2], [3, 4])", "[1, 4]");
    becomes("concat(to_float(-1), to_float.uint(-1))", "[-1.0, 0x4f800000]");
    becomes("concat(to_long(-1), to_long.uint(-1))", "[-1, -1, -1, 0]");
    becomes("to_double.long([1, 0])", "[0, 1.875]");
}

#[test]
fn floats_with_one_exact_answer_are_computed() {
    becomes("concat(add.float(1.5, 2.0), sub.float(1.5, 2.0), mul.float(1.5, 2.0))", "[3.5, -0.5, 3.0]");
    becomes("concat(div.float(1.0, 4.0), sqrt.float(9.0), round_to_half.float(2049.0))", "[0.25, 3.0, 2048.0]");
    becomes("floor.float([1.5, -1.5])", "[1.0, -2.0]");
    becomes("ceil.float([1.25, -1.5])", "[2.0, -1.0]");
    becomes("trunc.float([1.5, -1.5])", "[1.0, -1.0]");
    becomes("concat(to_int.float(-2.5), to_uint.float(2.5))", "[-2, 2]");
    becomes("to_float.double(to_double.float(1.5))", "1.5");
}

#[test]
fn min_and_max_give_the_second_for_a_nan_or_a_tie() {
    becomes("min.float([1.0, 0x7fc00000, 0], [2.0, 2.0, 0x80000000])", "[1.0, 2.0, 0x80000000]");
    becomes("max.float([3.0, 0x7fc00000, 0], [2.0, 2.0, 0x80000000])", "[3.0, 2.0, 0x80000000]");
}

#[test]
fn only_not_equal_is_true_of_a_nan() {
    let operands = "[1.0, 2.0, 3.0, 0x7fc00000], [2.0, 2.0, 2.0, 2.0]";
    becomes(&format!("less.float({operands})"), "[-1, 0, 0, 0]");
    becomes(&format!("less_equal.float({operands})"), "[-1, -1, 0, 0]");
    becomes(&format!("equal.float({operands})"), "[0, -1, 0, 0]");
    becomes(&format!("not_equal.float({operands})"), "[-1, 0, -1, -1]");
}

#[test]
fn what_folding_could_change_is_left_to_the_executor() {
    stays("sqrt.float(-1.0)");
    stays("sin.float(1.0)");
    stays("to_int.float(0x4f000000)");
    stays("dot.float([1.0, 2.0], [3.0, 4.0])");
    stays("mix.float(0.5, 1.0, 2.0)");
    stays("mul.float.fused(3.0, 3.0)");
}

#[test]
fn a_constant_index_is_scaled() {
    becomes("clamp_index(#4, #3, 2)", "6");
    becomes("check_index(#4, #16, 3)", "48");
    becomes("load(@1[0..1], bytes: 0)", "load(@1[0..1])");
    stays("load(@1[0..1], bytes: 4)");
    stays("load(@1[0..1], element: 0)");
}

#[test]
fn a_constant_goes_second_if_the_order_cannot_matter() {
    for op in ["add", "mul", "and", "or", "xor", "equal", "not_equal", "min", "max", "add.float"] {
        becomes(&format!("{op}(5, a)"), &format!("{op}(a, 5)"));
    }
    for op in ["sub", "div", "shl", "less", "min.float", "max.float"] {
        stays(&format!("{op}(5, a)"));
    }
}

#[test]
fn integer_identities_vanish() {
    for op in ["add", "sub", "or", "xor", "shl", "shr", "shr.uint"] {
        becomes(&format!("{op}(a, 0)"), "a");
    }
    for identity in ["and(a, -1)", "mul(a, 1)", "div(a, 1)", "div.uint(a, 1)"] {
        becomes(identity, "a");
    }
    becomes("concat(and(a, 0), mul(a, 0), or(a, -1))", "[0, 0, -1]");
    stays("add(v[0..2], [0, 1])");
}

#[test]
fn floats_and_longs_have_no_such_identities() {
    stays("add.float(a, 0)");
    stays("mul.float(a, 0)");
    stays("mul.float(a, 1.0)");
    stays("mul.long(v[0..2], [1, 1])");
    stays("sub.long(v[0..2], [1, 1])");
}

#[test]
fn a_constant_is_added_in_place_of_subtracted() {
    becomes("sub(a, 3)", "add(a, -3)");
    becomes("sub.float(a, 2.0)", "add.float(a, -2.0)");
    stays("sub.float.precise(a, 2.0)");
}

#[test]
fn a_bound_that_is_a_number_needs_no_test_for_nan() {
    becomes("n_min.float(a, 2.0)", "min.float(a, 2.0)");
    becomes("n_max.float(a, 2.0)", "max.float(a, 2.0)");
    stays("n_min.float(a, 0x7fc00000)");
    stays("n_min.float(2.0, a)");
}

#[test]
fn a_select_with_a_constant_is_simpler() {
    becomes("mix(0, a, b)", "a");
    becomes("mix(-1, a, b)", "b");
    becomes("mix(c, 0, b)", "and(c, b)");
    becomes("mix(c, a, -1)", "or(c, a)");
    stays("mix(c, a, 0)");
    stays("mix(c, -1, b)");
    stays("mix.float(0, a, b)");
    stays("mix.float(c, 0, b)");
}

#[test]
fn a_complement_goes_into_a_comparison_unless_a_nan_would_tell() {
    becomes("xor(xor(a, -1), -1)", "a");
    becomes("xor(equal.float(a, b), -1)", "not_equal.float(a, b)");
    becomes("xor(not_equal(a, b), -1)", "equal(a, b)");
    becomes("xor(less(a, b), -1)", "less_equal(b, a)");
    becomes("xor(less_equal.uint(a, b), -1)", "less.uint(b, a)");
    stays("xor(less.float(a, b), -1)");
    stays("xor(less_equal.float(a, b), -1)");
    stays("xor(xor(a, 1), -1)");
    stays("xor(less(a, b), 1)");
}
