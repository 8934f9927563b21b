//! Derivatives and subgroup ops.

use super::Lift;
use super::formulas::component;
use super::masks::{IN_COLUMN, IN_ROW};
use super::operands::{combine, operands, target, unverified};
use super::subgroups::Subgroup;
use crate::execute::kernel::Word;
use crate::execute::kernel::math::integer;
use crate::listing::{Arg, Combine, Instruction, Key, LaneOp, Math, Type};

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
    pub fn earlier<'b>(self, subgroup: Subgroup<'b>, number: &[Word<'b>], distance: u32) -> Vec<Word<'b>> {
        let moved: Vec<Word> = number.iter().map(|&word| subgroup.shuffle(word, subgroup.lane - distance)).collect();
        self.only_where(!subgroup.lane.ult(distance), &moved)
    }

    /// Combines each lane's number with those of the lanes of `mask` before it.
    pub fn scan<'b>(self, subgroup: Subgroup<'b>, mask: Word<'b>, number: &[Word<'b>]) -> Vec<Word<'b>> {
        let mut total = self.only_where(mask, number);
        for distance in doubling_distances(subgroup.size) {
            total = self.apply(&self.earlier(subgroup, &total, distance), &total);
        }
        total
    }

    fn reduce<'b>(self, subgroup: Subgroup<'b>, mask: Word<'b>, number: &[Word<'b>], cluster: u32) -> Vec<Word<'b>> {
        let mut total = self.only_where(mask, number);
        for distance in doubling_distances(cluster.min(subgroup.size)) {
            let of =
                |lane| total.iter().map(|&word| subgroup.shuffle_within(2 * distance, word, lane)).collect::<Vec<_>>();
            // Both lanes of a pair combine in the same order, so that they agree on the sign of a zero.
            total = self.apply(&of(subgroup.lane & !distance), &of(subgroup.lane | distance));
        }
        total
    }

    /// Combines, from the first lane up, the numbers of those that each lane has in its ballot.
    fn over_ballot<'b>(self, subgroup: Subgroup<'b>, ballot: [Word<'b>; 2], number: &[Word<'b>]) -> Vec<Word<'b>> {
        let by_word: Vec<Vec<Word>> = number.iter().map(|&word| subgroup.each_lane(word)).collect();
        let mut total = self.only_where(subgroup.lane.builder.word(0), number);
        for lane in 0..subgroup.size as usize {
            let counts = (ballot[lane / 32] & (1 << (lane % 32))).ne(0);
            let number: Vec<Word> = by_word.iter().map(|lanes| lanes[lane]).collect();
            total =
                self.apply(&total, &number).into_iter().zip(total).map(|(new, old)| counts.select(new, old)).collect();
        }
        total
    }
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
        let upward = self.listing.modes.counts_from_bottom;
        let slope_in_y = |lower, upper| if upward { slope(upper, lower) } else { slope(lower, upper) };
        let results = match op {
            LaneOp::DxFine => slope([1, 1, 3, 3], [0, 0, 2, 2]),
            LaneOp::DyFine => slope_in_y([2, 3, 2, 3], [0, 1, 0, 1]),
            LaneOp::DxCoarse => slope([1; 4], [0; 4]),
            LaneOp::DyCoarse => slope_in_y([2; 4], [0; 4]),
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
            LaneOp::Index => vec![self.subgroup().lane],
            LaneOp::Size => vec![self.b.word(self.setup.subgroups.size)],
            LaneOp::First => {
                let [low, high] = self.subgroup().ballot(self.on()).map(integer::find_lsb);
                vec![low.umin(high | 32)]
            }
            LaneOp::Any => {
                let [low, high] = self.subgroup().ballot(source()[0] & self.on());
                vec![(low | high).ne(0)]
            }
            LaneOp::Ballot => {
                self.subgroup().ballot(source()[0] & self.on())[..target(instruction).len as usize].to_vec()
            }
            LaneOp::Partition => self.partition(instruction.ty, &source()).to_vec(),
            LaneOp::Shuffle => {
                let ([_, _, from], subgroup) = (operands(instruction), self.subgroup());
                let from = self.word(from);
                let is_valid = from.ult(subgroup.size) & subgroup.shuffle(self.on(), from);
                source().into_iter().map(|value| is_valid.select(subgroup.shuffle(value, from), value)).collect()
            }
            LaneOp::Reduce | LaneOp::InclusiveScan | LaneOp::ExclusiveScan => self.combined(op, instruction),
        };
        self.write(target(instruction), results);
    }

    fn combined(&self, op: LaneOp, instruction: &Instruction) -> Vec<Word<'b>> {
        let ([_, how, source], subgroup, on) = (operands(instruction), self.subgroup(), self.on());
        let (monoid, counted) = (Monoid::new(combine(how), instruction.ty), self.counted_lanes(op, instruction));
        let each = |number: &[Word<'b>]| match (op, counted) {
            (_, Some(ballot)) => monoid.over_ballot(subgroup, ballot, number),
            (LaneOp::Reduce, None) => monoid.reduce(subgroup, on, number, cluster_of(instruction)),
            (LaneOp::InclusiveScan, None) => monoid.scan(subgroup, on, number),
            (_, None) => monoid.earlier(subgroup, &monoid.scan(subgroup, on, number), 1),
        };
        self.words(source).chunks(instruction.ty.slots() as usize).flat_map(each).collect()
    }

    /// If the op has a partition: the ballot of the lanes whose numbers go into each lane's result.
    fn counted_lanes(&self, op: LaneOp, instruction: &Instruction) -> Option<[Word<'b>; 2]> {
        let (partition, subgroup) = (self.option(instruction, Key::Partition)?, self.subgroup());
        let (start, end) = match op {
            LaneOp::InclusiveScan => (self.b.word(0), subgroup.lane + 1),
            LaneOp::ExclusiveScan => (self.b.word(0), subgroup.lane),
            _ => {
                let cluster = cluster_of(instruction).min(subgroup.size);
                (subgroup.lane & !(cluster - 1), (subgroup.lane | (cluster - 1)) + 1)
            }
        };
        let (on, before, upto) = (subgroup.ballot(self.on()), subgroup.below(start), subgroup.below(end));
        Some([0, 1].map(|word| partition[word] & on[word] & upto[word].and_not(before[word])))
    }

    fn partition(&self, ty: Type, value: &[Word<'b>]) -> [Word<'b>; 2] {
        let (subgroup, slots) = (self.subgroup(), ty.slots() as usize);
        let by_word: Vec<Vec<Word>> = value.iter().map(|&word| subgroup.each_lane(word)).collect();
        let mut ballot = [self.b.word(0); 2];
        for lane in 0..subgroup.size as usize {
            let other: Vec<Word> = by_word.iter().map(|lanes| lanes[lane]).collect();
            let equalities =
                value.chunks(slots).zip(other.chunks(slots)).map(|(a, b)| component(Math::Equal, ty, &[a, b])[0]);
            // A NaN equals nothing, and is alone in its part.
            let is_alike = equalities.fold(self.b.word(u32::MAX), |all, one| all & one) | subgroup.lane.eq(lane as u32);
            ballot[lane / 32] = ballot[lane / 32] | (is_alike & (1 << (lane % 32)));
        }
        let on = subgroup.ballot(self.on());
        [0, 1].map(|word| ballot[word] & on[word])
    }
}

fn cluster_of(reduction: &Instruction) -> u32 {
    if let [_, _, _, Arg::Number(lanes)] = operands(reduction) { *lanes } else { unverified(reduction) }
}
