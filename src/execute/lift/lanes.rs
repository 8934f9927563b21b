//! Derivatives and subgroup ops.

use super::arithmetic::component;
use super::{Lift, slots};
use crate::execute::kernel::{VECTOR_LANES, Word};
use crate::listing::{Arg, Combine, Instruction, LaneOp, Math, Type};

const LANES: u32 = VECTOR_LANES as u32;

/// The op that combines, and the bits of the value that it leaves others alone with.
fn monoid(combine: Combine, ty: Type) -> (Math, u64) {
    let real = |number: f64| if ty == Type::Double { number.to_bits() } else { (number as f32).to_bits().into() };
    let most = u64::MAX >> (64 - 32 * ty.slots() + u32::from(ty.is_signed()));
    let pick = |number: f64, integer: u64| if ty.is_float() { real(number) } else { integer };
    match combine {
        Combine::Mul => (Math::Mul, pick(1.0, 1)),
        Combine::Min => (if ty.is_float() { Math::NMin } else { Math::Min }, pick(f64::INFINITY, most)),
        Combine::Max => (if ty.is_float() { Math::NMax } else { Math::Max }, pick(f64::NEG_INFINITY, !most)),
        Combine::And => (Math::And, u64::MAX),
        Combine::Or => (Math::Or, 0),
        Combine::Xor => (Math::Xor, 0),
        Combine::Add | Combine::Exchange => (Math::Add, 0),
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn lanes(&mut self, op: LaneOp, instruction: &Instruction) {
        let operand = |at: usize| self.operand(instruction, at);
        let slope = |to: [u8; 4], from: [u8; 4]| {
            operand(1).into_iter().map(|it| (it.quad(to).float() - it.quad(from).float()).canonical().bits()).collect()
        };
        let results = match op {
            LaneOp::DxFine => slope([1, 1, 3, 3], [0, 0, 2, 2]),
            LaneOp::DyFine => slope([2, 3, 2, 3], [0, 1, 0, 1]),
            LaneOp::DxCoarse => slope([1; 4], [0; 4]),
            LaneOp::DyCoarse => slope([2; 4], [0; 4]),
            LaneOp::QuadFill => {
                const IN_ROW: [u8; 4] = [1, 0, 3, 2];
                const IN_COLUMN: [u8; 4] = [2, 3, 0, 1];
                let (on, row_is_on) = (self.on(), self.on() | self.on().quad(IN_ROW));
                let fill = |value: Word<'b>| {
                    let from_row = on.select(value, value.quad(IN_ROW));
                    row_is_on.select(from_row, from_row.quad(IN_COLUMN))
                };
                operand(1).into_iter().map(fill).collect()
            }
            LaneOp::IsHelper => vec![self.helpers()],
            LaneOp::Index => vec![self.b.lane()],
            LaneOp::Ballot => vec![(operand(1)[0] & self.on()).ballot()],
            LaneOp::Shuffle => {
                let source = operand(2)[0];
                let is_valid = source.ult(LANES) & self.on().shuffle(source);
                operand(1).into_iter().map(|value| is_valid.select(value.shuffle(source), value)).collect()
            }
            LaneOp::Reduce | LaneOp::InclusiveScan | LaneOp::ExclusiveScan => operand(2)
                .chunks(instruction.ty.slots() as usize)
                .flat_map(|value| self.scan(op, instruction, value))
                .collect(),
        };
        self.write(slots(instruction, 0), results);
    }

    /// Three steps of doubling distance, with the identity in the lanes that are off.
    fn scan(&self, op: LaneOp, instruction: &Instruction, value: &[Word<'b>]) -> Vec<Word<'b>> {
        let combine = if let Arg::Combine(combine) = instruction.args[1] { combine } else { Combine::Add };
        let ((math, identity), lane) = (monoid(combine, instruction.ty), self.b.lane());
        let where_set = |mask: Word<'b>, words: &[Word<'b>]| -> Vec<Word<'b>> {
            words
                .iter()
                .zip([identity as u32, (identity >> 32) as u32])
                .map(|(&word, other)| mask.select(word, other))
                .collect()
        };
        let from =
            |words: &[Word<'b>], source: Word<'b>| words.iter().map(|word| word.shuffle(source)).collect::<Vec<_>>();
        let earlier = |words: &[Word<'b>], distance: u32| where_set(!lane.ult(distance), &from(words, lane - distance));
        let cluster = if let Some(Arg::Number(size)) = instruction.args.get(3) { *size } else { LANES };
        let mut value = where_set(self.on(), value);
        for distance in [1, 2, 4].into_iter().filter(|&distance| distance < cluster) {
            // Both lanes of a pair combine in the same order, so that they agree on the sign of a zero.
            let (first, second) = match op {
                LaneOp::Reduce => (from(&value, lane & !distance), from(&value, lane | distance)),
                _ => (earlier(&value, distance), value),
            };
            value = component(math, instruction.ty, &[&first, &second]);
        }
        if op == LaneOp::ExclusiveScan { earlier(&value, 1) } else { value }
    }
}
