//! Each test breaks a good allocation in one way.

use super::kernels::{BUFFER, kernel, swapping_loop, while_any};
use super::toy::{LikeAvx512, Plain, Toy};
use crate::execute::backend::native::allocate::allocation::Allocation;
use crate::execute::backend::native::allocate::check::check;
use crate::execute::backend::native::lay_out;
use crate::execute::backend::native::location::{Location, Move, Register};
use crate::execute::backend::native::target::Target;
use crate::execute::backend::native::widen::widen;
use crate::execute::backend::native::x64::Avx2;
use crate::execute::kernel::{Kernel, Op, Prim};

type ThreeRegisters = Toy<8, 3, 0>;

/// `damage` also gets the index of the first instruction whose text contains `marker`.
#[track_caller]
fn assert_caught<T: Target>(kernel: &Kernel, marker: &str, damage: impl FnOnce(&mut Allocation, usize), flaw: &str) {
    let program = widen::<T>(kernel, 1);
    let (mut allocation, frame) = lay_out::<T>(&program).unwrap();
    assert_eq!(check::<T>(&program, &allocation, &frame), Ok(()));
    damage(&mut allocation, program.insts.iter().position(|inst| program.line(inst).contains(marker)).unwrap());
    let found = check::<T>(&program, &allocation, &frame).unwrap_err();
    assert!(found.contains(flaw), "{found}, in\n{}", allocation.text(&program));
}

fn insert_move(allocation: &mut Allocation, before: usize, copy: Move) {
    allocation.moves.insert(allocation.placements[before].moves_end as usize, copy);
    for placement in &mut allocation.placements[before..] {
        placement.moves_end += 1;
    }
}

fn register(number: u8) -> Location {
    Location::Register(Register(number))
}

fn copy(to: u8, from: u8) -> Move {
    Move::Load { to: Register(to), from: register(from) }
}

fn spilling() -> Kernel {
    kernel(|_, [a, b, c, d]| b * c - d - a)
}

#[test]
fn operands_in_the_wrong_order() {
    let damage = |allocation: &mut Allocation, at: usize| allocation.placements[at].operands.swap(0, 1);
    assert_caught::<Plain>(&kernel(|_, [a, b]| a - b), "ISub", damage, "r1 holds v1, not v0");
}

#[test]
fn a_result_that_overwrites_a_live_value() {
    let damage = |allocation: &mut Allocation, at: usize| allocation.placements[at].result = Some(Register(0));
    assert_caught::<Plain>(&kernel(|_, [a, b]| a - b), "v1 =", damage, "r0 holds v1, not v0");
}

#[test]
fn a_missing_spill() {
    let damage = |allocation: &mut Allocation, _| allocation.moves[0] = copy(0, 0);
    assert_caught::<ThreeRegisters>(&spilling(), "", damage, "does not hold v0");
}

#[test]
fn a_spill_outside_the_spill_slots() {
    for slot in [-1, 1] {
        let damage = |allocation: &mut Allocation, _| allocation.moves[0] = Move::Store { to: slot, from: Register(0) };
        assert_caught::<ThreeRegisters>(&spilling(), "", damage, "is not the allocator's to use");
    }
}

#[test]
fn a_value_that_is_lost_on_one_path_only() {
    let kernel = kernel(|builder, [kept, mask, x]| builder.if_any(mask, &[x], || vec![x * x])[0] - kept);
    let flaw = "r0 does not hold v1 on every path";
    assert_caught::<Plain>(&kernel, "IMul", |allocation, at| insert_move(allocation, at, copy(0, 1)), flaw);
    assert_caught::<Plain>(&kernel, "", |allocation, _| allocation.edge_moves[0].push(copy(0, 1)), flaw);
}

#[test]
fn a_cycle_of_moves_that_is_not_broken() {
    let damage = |allocation: &mut Allocation, _| allocation.edge_moves[2] = vec![copy(0, 1), copy(1, 0)];
    assert_caught::<Plain>(&swapping_loop(), "", damage, "r1 holds v1, not v0");
}

#[test]
fn two_parameters_in_one_register() {
    let damage = |allocation: &mut Allocation, _| allocation.params[0][1] = allocation.params[0][0];
    assert_caught::<Plain>(&swapping_loop(), "", damage, "r0 holds");
}

#[test]
fn a_slot_that_is_right_only_in_the_first_round() {
    let kernel = kernel(|builder, [x, step]| while_any(builder, &[x], |old| vec![old[0] - step])[0]);
    let overwrite = Move::Store { to: 0, from: Register(0) };
    let flaw = "does not hold v2 on every path";
    assert_caught::<Plain>(&kernel, "", |allocation, _| allocation.edge_moves[2].push(overwrite), flaw);
    assert_caught::<Plain>(&kernel, "ISub", |allocation, at| insert_move(allocation, at + 1, overwrite), flaw);
}

#[test]
fn a_value_in_a_register_across_a_yield() {
    let kernel = kernel(|builder, [x]| {
        builder.emit(Op::Yield(0), &[]);
        x
    });
    let damage = |allocation: &mut Allocation, at: usize| {
        insert_move(allocation, at, copy(1, 0));
        allocation.placements[at + 1].operands[0] = Location::Register(Register(1));
    };
    assert_caught::<Plain>(&kernel, "Yield", damage, "r1 does not hold v0");
}

#[test]
fn a_mask_in_a_vector_register() {
    let damage = |allocation: &mut Allocation, at: usize| allocation.placements[at].result = Some(Register(5));
    assert_caught::<LikeAvx512>(&kernel(|_, [a, b]| a.slt(b)), "SLt", damage, "r5 is of the wrong class for k2");
}

#[test]
fn a_memory_operand_that_the_target_lacks() {
    let damage = |allocation: &mut Allocation, at: usize| allocation.placements[at].operands[1] = Location::Frame(-1);
    assert_caught::<Plain>(&kernel(|_, [a]| a.slt(7)), "SLt", damage, "operand 1 must be in a register");
}

#[test]
fn a_multiply_add_that_overwrites_the_wrong_operand() {
    let kernel = kernel(|builder, operands: [_; 3]| builder.emit(Op::Prim(Prim::Fma), &operands.map(|it| it.value)));
    let damage = |allocation: &mut Allocation, at: usize| allocation.placements[at].result = Some(Register(0));
    assert_caught::<Plain>(&kernel, "Fma", damage, "must overwrite an operand");
}

#[test]
fn a_gather_into_the_register_of_its_indices() {
    let damage = |allocation: &mut Allocation, at: usize| {
        allocation.placements[at].result = allocation.placements[at].operands[0].register();
    };
    assert_caught::<Avx2>(&kernel(|_, [index]| index.load_from(BUFFER)), "Gather", damage, "shares an operand's");
}

/// A checker that copied every slot at each edge would do a hundred million copies here.
#[test]
fn many_slots_across_many_branches_are_checked() {
    const COUNT: u32 = 10_000;
    let kernel = kernel(|builder, [x]| {
        let live: Vec<_> = (1..=COUNT).map(|row| builder.emit(Op::Get(row), &[])).collect();
        live.into_iter().fold(x, |sum, mask| builder.if_any(mask, &[sum], || vec![sum * mask])[0])
    });
    let damage = |allocation: &mut Allocation, _| {
        assert!(allocation.spill_slots > 9_000);
        allocation.edge_moves[COUNT as usize].push(Move::Store { to: 8_000, from: Register(0) });
    };
    assert_caught::<Plain>(&kernel, "", damage, "on every path");
}
