//! What the builder shares, which branches it decides, and what it leaves alone when it doesn't optimise.

use super::{assert_keeps, assert_turns, built, fed, live_text, parsed};
use crate::execute::kernel::{Builder, Code, MemoryId, Op, Word};

const TABLE: MemoryId = MemoryId { index: 0, constant: true };

fn get(builder: &Builder, row: u32) -> Word<'_> {
    builder.emit(Op::Get(row), &[])
}

fn put(word: Word) {
    word.builder.emit(Op::Put(9), &[word.value]);
}

#[track_caller]
fn assert_holds(builder: Builder, text: &str) {
    assert_eq!(live_text(&builder.finish()), live_text(&parsed(text)));
}

#[test]
fn equal_pure_values_are_shared() {
    assert_turns(
        built,
        "x = get[1]; y = get[2]; a = iadd x, y; b = iadd y, x; c = load[c0] a; d = load[c0] b; put[9] c; put[10] d",
        "x = get[1]; y = get[2]; a = iadd x, y; c = load[c0] a; put[9] c; put[10] c",
    );
}

#[test]
fn what_reads_changing_state_is_not_shared() {
    for read in ["get[1]", "get_first[1]", "load[m2] 0", "load_pair[m2 0] 0", "load_local 0"] {
        assert_keeps(built, &format!("a = {read}; yield[0]; b = {read}; put[9] a; put[10] b"));
    }
}

#[test]
fn a_value_is_shared_only_with_code_that_it_dominates() {
    assert_turns(
        built,
        "x = get[1]; early = sqrt x
         branch_if_none x, L0
             a = sqrt x; skipped = floor x; put[9] a; put[9] skipped; jump L0
         L0:
         b = sqrt x; c = floor x; put[9] b; put[9] c; put[9] early",
        "x = get[1]; early = sqrt x
         branch_if_none x, L0
             skipped = floor x; put[9] early; put[9] skipped; jump L0
         L0:
         c = floor x; put[9] early; put[9] c; put[9] early",
    );
}

#[test]
fn the_first_of_several_branches_decides_what_dominates_a_label() {
    assert_keeps(
        built,
        "x = get[1]; y = get[2]
         branch_if_none x, L0; a = sqrt x; branch_if_none y, L0; put[9] a; jump L0
         L0:
         b = sqrt x; put[9] b",
    );
}

#[test]
fn a_job_value_is_shared_everywhere() {
    assert_turns(
        built,
        "x = get[1]; branch_if_none x, L0; a = load[c0] 1; put[9] a; jump L0; L0:; b = load[c0] 1; put[10] b",
        "x = get[1]; branch_if_none x, L0; a = load[c0] 1; put[9] a; jump L0; L0:; put[10] a",
    );
}

#[test]
fn a_label_has_parameters_only_for_what_differs() {
    assert_turns(
        built,
        "x = get[1]; y = get[2]; branch_if_none x, L0(x, y); jump L0(x, 3); L0(a, b):; put[9] a; put[10] b",
        "x = get[1]; y = get[2]; branch_if_none x, L0(y); jump L0(3); L0(b):; put[9] x; put[10] b",
    );
}

#[test]
fn a_constant_decides_a_branch_by_its_sign() {
    let branch_on = |mask: &str| format!("branch_if_none {mask}, L0(1); yield[0]; jump L0(2); L0(a):; put[9] a");
    assert_turns(built, &branch_on("0x7fffffff"), "put[9] 1");
    assert_turns(built, &branch_on("0x80000000"), "yield[0]; put[9] 2");
}

#[test]
fn a_mask_that_was_not_empty_is_not_tested_again_until_the_label() {
    assert_turns(
        built,
        "x = get[1]
         branch_if_none x, L0; branch_if_none x, L0; yield[0]; jump L0
         L0:
         branch_if_none x, L1; yield[1]; jump L1
         L1:",
        "x = get[1]
         branch_if_none x, L0; yield[0]; jump L0
         L0:
         branch_if_none x, L1; yield[1]; jump L1
         L1:",
    );
}

#[test]
fn if_any_else_runs_one_of_two_bodies() {
    let builder = Builder::default();
    let x = get(&builder, 1);
    for mask in [x, builder.word(0), builder.word(u32::MAX)] {
        put(builder.if_any_else(mask, || vec![x + 1], || vec![x + 2])[0]);
    }
    assert_holds(
        builder,
        "x = get[1]
         branch_if_none x, L0; a = iadd x, 1; jump L1(a)
         L0:; b = iadd x, 2; jump L1(b)
         L1(c):; put[9] c
         d = iadd x, 2; put[9] d
         e = iadd x, 1; put[9] e",
    );
}

#[test]
fn rolling_back_forgets_values_masks_and_cost() {
    for builder in [Builder::default(), Builder::unoptimized()] {
        let x = get(&builder, 1);
        let checkpoint = builder.checkpoint();
        let sum = || x + builder.word(7).load_from(TABLE);
        builder.assume_occupied(x);
        put(sum().float().canonical().bits());
        assert_eq!(builder.cost_since(checkpoint), 2, "job values and replacements of NaNs are free");
        builder.roll_back(checkpoint);
        assert_eq!((builder.cost_since(checkpoint), builder.is_occupied(x)), (0, false));
        put(get(&builder, 2));
        put(sum());
        assert_holds(builder, "x = get[1]; y = get[2]; put[9] y; u = load[c0] 7; s = iadd x, u; put[9] s");
    }
}

fn unoptimized(code: Code) -> Code {
    fed(Builder::unoptimized(), &code).finish()
}

#[test]
fn unoptimized_code_only_folds_constants() {
    assert_keeps(unoptimized, "x = get[1]; a = iadd 0, x; b = iadd 0, x; c = isub a, b; d = imul c, 8; put[9] d");
    assert_turns(unoptimized, "a = iadd 2, 3; put[9] a", "put[9] 5");
}

#[test]
fn an_unoptimized_builder_knows_as_much() {
    let builder = Builder::unoptimized();
    let [x, y] = [1, 2].map(|row| get(&builder, row));
    assert_eq!(((x + y) - (y + x)).constant(), Some(0));
    assert_eq!(((x & 7) * 3).at_most(), 21);
    assert!((x + 0).is_same_as(x) && !x.is_same_as(y));
    let merged = builder.if_any(x + 0, &[y, y & 3], || {
        assert!(builder.is_occupied(x));
        vec![y | 0, x & 1]
    });
    assert_eq!((merged[0].is_same_as(y), merged[1].at_most()), (true, 3));
}

#[test]
fn only_an_optimizing_builder_undoes_the_replacement_of_a_nan() {
    let cases = [(Builder::default(), "put[9] x"), (Builder::unoptimized(), "a = replacenan x, 0xffc00000; put[9] a")];
    for (builder, rest) in cases {
        let x = get(&builder, 1);
        let undone = x.float().canonical().with_any_nan().bits();
        assert!(undone.is_same_as(x));
        put(undone);
        assert_holds(builder, &format!("x = get[1]; {rest}"));
    }
}
