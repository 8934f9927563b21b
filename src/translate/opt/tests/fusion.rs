use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::fusion::{fix, round_the_rest};

#[test]
fn a_product_inside_a_sum_is_fused() {
    check(fix, "o = add.float(mul.float(a, b), c);", "o = add.float(mul.float.fused(a, b), c);");
    check(fix, "if sub.float(c, mul.float(a, b)) { }", "if sub.float(c, mul.float.fused(a, b)) { }");
    check(
        fix,
        "w = add.float(concat(mul.float(a, b), v[0..3]), v);",
        "w = add.float(concat(mul.float.fused(a, b), v[0..3]), v);",
    );
}

#[test]
fn other_products_are_not() {
    check_unchanged(fix, "o = add.float.precise(mul.float(a, b), c);");
    check_unchanged(fix, "o = add.float(mul.float.precise(a, b), c);");
    check_unchanged(fix, "o = add.float(floor.float(mul.float(a, b)), c);");
    check_unchanged(fix, "o = min.float(mul.float(a, b), c);");
    check_unchanged(fix, "o = add(mul.float(a, b), c); o = add.float(mul(a, b), c);");
    check_unchanged(fix, "w = add.double(mul.double(v, v), v);");
}

#[test]
fn a_product_that_came_into_a_sum_later_is_rounded() {
    check(
        round_the_rest,
        "o = add.float(mul.float.fused(a, b), mul.float(b, c));",
        "o = add.float(mul.float.fused(a, b), mul.float.precise(b, c));",
    );
}

#[test]
fn only_the_start_of_a_pick_can_stay_on_the_stack() {
    check(
        round_the_rest,
        "o = add.float(pick[0](mul.float(v, v)), c);",
        "o = add.float(pick[0](mul.float.precise(v, v)), c);",
    );
    check_unchanged(round_the_rest, "o = add.float(pick[1](mul.float(v, v)), c);");
}
