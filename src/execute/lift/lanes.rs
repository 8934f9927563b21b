//! Derivatives and subgroup ops.

use super::Lift;
use super::formulas::component;
use super::masks::{IN_COLUMN, IN_ROW};
use super::operands::{combine, operands, target, unverified};
use crate::execute::kernel::{VECTOR_LANES, Word};
use crate::listing::{Arg, Combine, Instruction, LaneOp, Math, SUBGROUP_LANES, Type};

const _: () = assert!(VECTOR_LANES == SUBGROUP_LANES as usize, "subgroup ops are shuffles and ballots of one vector");

/// A way to combine numbers of one type.
#[derive(Clone, Copy)]
pub(super) struct Monoid {
    op: Math,
    ty: Type,
    /// The bits of the number that leaves others as they are.
    identity: u64,
}

impl Monoid {
    pub fn new(combine: Combine, ty: Type) -> Self {
        let real = |number: f64| if ty == Type::Double { number.to_bits() } else { (number as f32).to_bits().into() };
        let most = u64::MAX >> (64 - 32 * ty.slots() + u32::from(ty.is_signed()));
        let (op, identity) = match combine {
            Combine::Mul if ty.is_float() => (Math::Mul, real(1.0)),
            Combine::Min if ty.is_float() => (Math::NMin, real(f64::INFINITY)),
            Combine::Max if ty.is_float() => (Math::NMax, real(f64::NEG_INFINITY)),
            Combine::Mul => (Math::Mul, 1),
            Combine::Min => (Math::Min, most),
            Combine::Max => (Math::Max, !most),
            Combine::And => (Math::And, u64::MAX),
            Combine::Or => (Math::Or, 0),
            Combine::Xor => (Math::Xor, 0),
            Combine::Add | Combine::Exchange => (Math::Add, 0),
        };
        Self { op, ty, identity }
    }

    pub fn apply<'b>(self, first: &[Word<'b>], second: &[Word<'b>]) -> Vec<Word<'b>> {
        component(self.op, self.ty, &[first, second])
    }

    /// The number where the mask is set, and the identity elsewhere.
    fn only_where<'b>(self, mask: Word<'b>, number: &[Word<'b>]) -> Vec<Word<'b>> {
        let identity = [self.identity as u32, (self.identity >> 32) as u32];
        number.iter().zip(identity).map(|(&word, other)| mask.select(word, other)).collect()
    }

    /// The number of the lane that far before, or the identity if there is none.
    pub fn earlier<'b>(self, number: &[Word<'b>], lane: Word<'b>, distance: u32) -> Vec<Word<'b>> {
        self.only_where(!lane.ult(distance), &shuffled(number, lane - distance))
    }

    /// Combines each lane's number with those of the lanes of `mask` before it.
    pub fn scan<'b>(self, mask: Word<'b>, number: &[Word<'b>]) -> Vec<Word<'b>> {
        let lane = mask.builder.lane();
        let mut total = self.only_where(mask, number);
        for distance in doubling_distances(SUBGROUP_LANES) {
            total = self.apply(&self.earlier(&total, lane, distance), &total);
        }
        total
    }
}

fn shuffled<'b>(words: &[Word<'b>], source: Word<'b>) -> Vec<Word<'b>> {
    words.iter().map(|word| word.shuffle(source)).collect()
}

/// 1, 2, 4 and so on, as far as they stay within that many lanes.
fn doubling_distances(lanes: u32) -> impl Iterator<Item = u32> {
    (0..lanes.ilog2()).map(|step| 1 << step)
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn lanes(&mut self, op: LaneOp, instruction: &Instruction) {
        let source = || {
            let [_, source] = operands(instruction);
            self.words(source)
        };
        let slope = |to: [u8; 4], from: [u8; 4]| {
            source().into_iter().map(|it| (it.quad(to).float() - it.quad(from).float()).canonical().bits()).collect()
        };
        let results = match op {
            LaneOp::DxFine => slope([1, 1, 3, 3], [0, 0, 2, 2]),
            LaneOp::DyFine => slope([2, 3, 2, 3], [0, 1, 0, 1]),
            LaneOp::DxCoarse => slope([1; 4], [0; 4]),
            LaneOp::DyCoarse => slope([2; 4], [0; 4]),
            LaneOp::QuadFill => {
                let on = self.on();
                let row_is_on = on | on.quad(IN_ROW);
                let fill = |value: Word<'b>| {
                    let from_row = on.select(value, value.quad(IN_ROW));
                    row_is_on.select(from_row, from_row.quad(IN_COLUMN))
                };
                source().into_iter().map(fill).collect()
            }
            LaneOp::IsHelper => vec![self.helpers()],
            LaneOp::Index => vec![self.b.lane()],
            LaneOp::Ballot => vec![(source()[0] & self.on()).ballot()],
            LaneOp::Shuffle => {
                let [_, _, from] = operands(instruction);
                let from = self.word(from);
                let is_valid = from.ult(SUBGROUP_LANES) & self.on().shuffle(from);
                source().into_iter().map(|value| is_valid.select(value.shuffle(from), value)).collect()
            }
            LaneOp::Reduce => {
                let [_, _, _, Arg::Number(cluster)] = operands(instruction) else { unverified(instruction) };
                self.each_number(instruction, |monoid, number| self.reduce(monoid, number, *cluster))
            }
            LaneOp::InclusiveScan => self.each_number(instruction, |monoid, number| monoid.scan(self.on(), number)),
            LaneOp::ExclusiveScan => self.each_number(instruction, |monoid, number| {
                monoid.earlier(&monoid.scan(self.on(), number), self.b.lane(), 1)
            }),
        };
        self.write(target(instruction), results);
    }

    fn each_number(
        &self,
        instruction: &Instruction,
        work: impl Fn(Monoid, &[Word<'b>]) -> Vec<Word<'b>>,
    ) -> Vec<Word<'b>> {
        let [_, how, source] = operands(instruction);
        let monoid = Monoid::new(combine(how), instruction.ty);
        self.words(source).chunks(instruction.ty.slots() as usize).flat_map(|number| work(monoid, number)).collect()
    }

    fn reduce(&self, monoid: Monoid, number: &[Word<'b>], cluster: u32) -> Vec<Word<'b>> {
        let lane = self.b.lane();
        let mut total = monoid.only_where(self.on(), number);
        for distance in doubling_distances(cluster) {
            // Both lanes of a pair combine in the same order, so that they agree on the sign of a zero.
            total = monoid.apply(&shuffled(&total, lane & !distance), &shuffled(&total, lane | distance));
        }
        total
    }
}
