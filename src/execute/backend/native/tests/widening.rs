use super::assert_text;
use super::kernels::{BUFFER, kernel};
use super::toy::{LikeAvx512, LikeNeon, Plain};
use crate::execute::backend::native::widen::widen;
use crate::execute::kernel::Op;

#[test]
fn vectors_take_turns_and_share_what_is_uniform() {
    let kernel = kernel(|builder, [x]| x * builder.emit(Op::GetFirst(1), &[]));
    let expected = "
          v2 = word 0
          v0 = Read exchange0
          v1 = Read exchange1
          v3 = Broadcast exchange2 v2
          v4 = IMul v0 v3
          v5 = IMul v1 v3
          Write exchange0 v4
          Write exchange1 v5
    ";
    assert_text(&widen::<Plain>(&kernel, 2).to_string(), expected);
}

#[test]
fn a_load_is_clamped_and_a_store_sends_lanes_that_are_off_nowhere() {
    let kernel = kernel(|_, [index, mask]| {
        let word = index.load_from(BUFFER);
        word.store_to(BUFFER, index, mask);
        word
    });
    let expected = "
          v2 = last index of memory0
          v5 = word 2147483648
          v7 = room to store 1 in memory0
          v0 = Read exchange0
          v1 = Read exchange1
          v3 = UMin v0 v2
          v4 = Gather memory0 v3
          v6 = Select v1 v4 v5
          Store[memory0] v6 v0 v7
          Write exchange0 v4
    ";
    assert_text(&widen::<Plain>(&kernel, 1).to_string(), expected);
}

#[test]
fn each_lane_finds_its_own_word_in_a_row_of_locals() {
    let kernel = kernel(|builder, [index]| builder.emit(Op::LoadLocal, &[index.value]));
    let expected = "
          v1 = word 2
          v4 = counting from 0
          v0 = Read exchange0
          v2 = UMin v0 v1
          v3 = ShiftLeft(3) v2
          v5 = IAdd v3 v4
          v6 = Gather local0 v5
          Write exchange0 v6
    ";
    assert_text(&widen::<Plain>(&kernel, 1).to_string(), expected);
}

#[test]
fn a_subgroup_spans_two_vectors_of_four_lanes() {
    let kernel = kernel(|builder, [x]| x.shuffle(builder.lane() ^ 5));
    let expected = "
          v0 = job value 0
          v1 = job value 0 from lane 4
          v2 = job value 1
          v3 = job value 2
          v4 = job value 2 from lane 4
          v5 = Read exchange0
          v6 = Read exchange1
          v7 = Shuffle v5 v6 v3
          v8 = Shuffle v5 v6 v4
          Write exchange0 v7
          Write exchange1 v8
    ";
    assert_text(&widen::<LikeNeon>(&kernel, 2).to_string(), expected);
}

#[test]
fn masks_stay_in_their_class_until_their_bits_are_needed() {
    let kernel = kernel(|_, [a, b, c]| {
        let is_between = a.slt(b) & b.slt(c);
        is_between.select(a, c.select(b, is_between))
    });
    let expected = "
          v0 = Read exchange0
          v1 = Read exchange1
          v2 = Read exchange2
          k3 = SLt v0 v1
          k4 = SLt v1 v2
          k5 = And k3 k4
          k6 = ToMask v2
          v7 = FromMask k5
          v8 = Select k6 v1 v7
          v9 = Select k5 v0 v8
          Write exchange0 v9
    ";
    assert_text(&widen::<LikeAvx512>(&kernel, 1).to_string(), expected);
}
