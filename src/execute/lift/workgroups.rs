//! Computes who each lane of a compute shader is, from the little that the driver says.
//!
//! Where a vector cannot straddle two rows or two workgroups, the ids are built from its first lane's. Later passes then
//! see that they are the same in all of it, or count up.

use super::Lift;
use crate::execute::abi::{Seating, row};
use crate::execute::kernel::math::integer;
use crate::execute::kernel::{Builder, Op, VECTOR_LANES, Word};

const VECTOR: u32 = VECTOR_LANES as u32;

#[derive(Clone, Copy)]
pub(super) struct Seat<'b> {
    pub in_use: Word<'b>,
    pub workgroup: [Word<'b>; 3],
    pub local: [Word<'b>; 3],
    pub index: Word<'b>,
    /// The same number, as a shader computes it from the local id.
    pub index_by_rows: Word<'b>,
    pub subgroup: Word<'b>,
    /// Which of the workgroups in the group this is.
    pub sharer: Word<'b>,
    /// The place in the group of its vector's first lane, if subgroups are in their places.
    pub first_in_group: Word<'b>,
}

impl<'b> Seat<'b> {
    pub fn new(b: &'b Builder, seating: Seating, subgroup_size: u32) -> Self {
        let (get, get_first) = (|row| b.emit(Op::Get(row), &[]), |row| b.emit(Op::GetFirst(row), &[]));
        let (count, zero) = (seating.invocations(), b.word(0));
        let has_whole_vectors = !seating.is_shared() || seating.stride.is_multiple_of(VECTOR);
        let of_vector = |row| if has_whole_vectors { get(row).shuffle(zero) } else { get(row) };

        let (workgroups_passed, part) = quotient_and_rest(get_first(row::PART), count);
        let (workgroup, sharer) = if seating.is_shared() {
            ([row::X, row::Y, row::Z].map(of_vector), of_vector(row::SHARER))
        } else {
            ([get_first(row::X) + workgroups_passed, get_first(row::Y), get_first(row::Z)], zero)
        };
        let in_part = of_vector(row::INDEX);
        let (first, first_in_group) = (part + in_part, sharer * seating.stride + in_part);
        let (further, last_first) =
            if has_whole_vectors { (b.lane(), (count - 1) / VECTOR * VECTOR) } else { (zero, count - 1) };
        let in_use = match seating.is_full {
            true => !zero,
            false if seating.is_shared() => (first + further).slt(count) & get(row::IN_USE),
            false => (first + further).slt(count),
        };
        let first = first.umin(last_first);
        let index = (first + further).umin(count - 1);

        let [width, height, _] = seating.size;
        let subgroup = if subgroup_size < VECTOR { index } else { first } >> subgroup_size.ilog2();
        let (rows, x) = if seating.is_in_squares {
            let (pairs_of_rows, quad) = quotient_and_rest(index >> 2, width / 2);
            (pairs_of_rows * 2 + ((index >> 1) & 1), quad * 2 + (index & 1))
        } else if has_whole_vectors && width.is_multiple_of(VECTOR) {
            let (rows, x) = quotient_and_rest(first, width);
            (rows, x.umin(width - VECTOR) + further)
        } else {
            quotient_and_rest(index, width)
        };
        let (z, y) = quotient_and_rest(rows, height);
        let index_by_rows = (z * height + y) * width + x;
        let index = if seating.is_in_squares { index_by_rows } else { index };
        Self { in_use, workgroup, local: [x, y, z], index, index_by_rows, subgroup, sharer, first_in_group }
    }
}

/// Both with a bound that is known.
fn quotient_and_rest(number: Word, divisor: u32) -> (Word, Word) {
    let b = number.builder;
    if number.at_most() < divisor {
        return (b.word(0), number);
    }
    (integer::udiv(number, b.word(divisor)), integer::urem(number, b.word(divisor)).umin(divisor - 1))
}

impl<'b> Lift<'_, 'b> {
    /// Outside a compute shader, each invocation is a workgroup of its own.
    pub(super) fn seat(&self) -> Seat<'b> {
        self.seat.unwrap_or_else(|| {
            let zero = self.b.word(0);
            let workgroup = [row::X, row::Y, row::Z].map(|row| self.get_row(row));
            Seat {
                in_use: self.in_use,
                workgroup,
                local: [zero; 3],
                index: zero,
                index_by_rows: zero,
                subgroup: zero,
                sharer: zero,
                first_in_group: self.get_row(row::LANE).shuffle(zero),
            }
        })
    }
}
