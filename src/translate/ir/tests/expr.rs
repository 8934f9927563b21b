use super::{becomes, rebuild, stays};
use crate::translate::ir::parse::check;
use crate::translate::ir::{Apply, Program, walk_mut};

#[test]
fn slots_in_a_row_are_a_narrower_value() {
    becomes("pick[1, 2]([5, 6, 7])", "[6, 7]");
    becomes("pick[1, 2](v[1..4])", "v[2..4]");
    becomes("pick[1](@0[1..4])", "@0[2..3]");
    becomes("pick[1](v[1..3 + a])", "v[2..3 + a]");
    becomes("pick[1]([5, 6, 7, 8][1..3 + a])", "[5, 6, 7, 8][2..3 + a]");
    becomes("pick[1, 2](load(@1[1..4], bytes: a))", "load(@1[2..4], bytes: a)");
    becomes("pick[3, 4](concat(a, v[0..3], b, c))", "concat(v[2..3], b)");
    becomes("pick[0, 1, 2, 3](abs(v))", "abs(v)");
    stays("pick[1, 2](abs(v))");
}

#[test]
fn a_swizzle_reads_no_more_than_it_needs_and_is_done_once() {
    becomes("pick[2, 1]([5, 6, 7])", "[7, 6]");
    becomes("pick[3, 1](v)", "pick[2, 0](v[1..4])");
    becomes("pick[2, 0](pick[3, 0, 1](abs(v)))", "pick[1, 3](abs(v))");
    becomes("pick[1, 0](pick[1, 0](v))", "pick[0, 1](v[0..2])");
}

#[test]
fn neighbours_in_a_concatenation_join() {
    becomes("concat(1, concat(2, a), 3, 4)", "concat([1, 2], a, [3, 4])");
    becomes("concat(v[0..1], v[1..3])", "v[0..3]");
    becomes("concat(v[3..4], v[1..2])", "pick[2, 0](v[1..4])");
    becomes("concat(pick[1, 0](v), v[2..3])", "pick[1, 0, 2](v[0..3])");
    stays("concat(a, v[1..2])");
    stays("concat(v[0..1], 1, v[1..2])");
    stays("concat(v, v[0..1])");
}

#[test]
fn a_reduction_of_constants_or_of_one_slot_vanishes() {
    becomes("reduce.and([6, 3])", "2");
    becomes("reduce.or([6, 3])", "7");
    becomes("reduce.or(a)", "a");
    stays("reduce.or(v)");
}

#[test]
fn a_constant_offset_is_a_plain_read() {
    becomes("v[1..2 + 2]", "v[3..4]");
    becomes("[5, 6, 7, 8][1..2 + 2]", "8");
    check(rebuild, "w[0..1 + add(1, 1)] = a;", "w[0..1 + 2] = a;");
}

#[test]
fn every_op_but_fma_can_be_made_precise() {
    let make_precise = |program: &mut Program| {
        walk_mut(&mut program.body, &mut |statement| statement.for_each_op_mut(&mut Apply::make_precise));
    };
    check(
        make_precise,
        "o = add.float(mul.float(a, b), div.float(a, b)); o = add.float(mul.float.fused(a, b), c);",
        "o = add.float.precise(mul.float.precise(a, b), div.float(a, b)); o = add.float(mul.float.fused(a, b), c);",
    );
}
