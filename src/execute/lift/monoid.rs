//! Reductions and scans over the lanes of a subgroup.

use super::formulas::component;
use super::subgroups::Subgroup;
use crate::execute::kernel::Word;
use crate::listing::{Combine, Math, Type};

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

    pub fn reduce<'b>(
        self,
        subgroup: Subgroup<'b>,
        mask: Word<'b>,
        number: &[Word<'b>],
        cluster: u32,
    ) -> Vec<Word<'b>> {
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
    pub fn over_ballot<'b>(self, subgroup: Subgroup<'b>, ballot: [Word<'b>; 2], number: &[Word<'b>]) -> Vec<Word<'b>> {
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
