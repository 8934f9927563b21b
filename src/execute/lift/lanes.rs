//! Derivatives and subgroup ops.

use super::Lift;
use super::formulas::component;
use super::masks::{IN_COLUMN, IN_ROW};
use super::monoid::Monoid;
use super::operands::{combine, operands, target, unverified};
use crate::execute::kernel::Word;
use crate::execute::kernel::math::integer;
use crate::listing::{Arg, Instruction, Key, LaneOp, Math, Type};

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
            LaneOp::Interpolate => self.interpolate(instruction),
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
