//! Follows each NaN and infinity from where it is made or read to where it leaves the shader.

use super::Lift;
use super::formulas::{RealResult, real_operands};
use super::masks::{IN_COLUMN, IN_ROW};
use super::monoid::Monoid;
use super::operands::{operands, target};
use super::real::Real;
use super::state::Plane;
use crate::execute::abi::watch::Sink;
use crate::execute::abi::{Request, row};
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::{Float, Word};
use crate::listing::{Arg, Combine, ImageOp, Instruction, LARGEST_SUBGROUP, LaneOp, Math, Type};
use crate::resource::Texel;

/// A float or a double, with its origin.
#[derive(Clone, Copy)]
pub(super) struct Followed<'w, 'b> {
    pub words: &'w [Word<'b>],
    pub origin: Word<'b>,
}

impl<'w, 'b> Followed<'w, 'b> {
    /// Of so many slots each. The origin of a double is that of its high word.
    pub fn all(words: &'w [Word<'b>], origins: &[Word<'b>], slots: u32) -> Vec<Self> {
        let each = words.chunks(slots as usize).zip(origins.chunks(slots as usize));
        each.map(|(words, origins)| Self { words, origin: origins[origins.len() - 1] }).collect()
    }

    fn is_nan(self) -> Word<'b> {
        fn test<'b, R: Real<'b>>(words: &[Word<'b>]) -> Word<'b> {
            R::read(words).ne(R::read(words))
        }
        if self.words.len() == 2 { test::<Double>(self.words) } else { test::<Float>(self.words) }
    }

    pub fn is_finite(self) -> Word<'b> {
        fn test<'b, R: Real<'b>>(words: &[Word<'b>]) -> Word<'b> {
            R::read(words).abs().lt(R::read(words).like(f32::INFINITY))
        }
        if self.words.len() == 2 { test::<Double>(self.words) } else { test::<Float>(self.words) }
    }
}

/// A sum is not finite if one of its terms isn't, so a vector of floats takes one test.
fn are_surely_finite<'b>(numbers: &[Followed<'_, 'b>]) -> Word<'b> {
    let [first, rest @ ..] = numbers else { unreachable!("an op has a result") };
    if first.words.len() == 2 {
        return rest.iter().fold(first.is_finite(), |all, it| all & it.is_finite());
    }
    let sum = rest.iter().fold(Float::read(first.words), |sum, it| sum + Float::read(it.words));
    sum.abs().lt(sum.like(f32::INFINITY))
}

/// Those of the first NaN and of the first infinity among some operands, or zeros.
fn inherited<'w, 'b: 'w>(zero: Word<'b>, operands: impl DoubleEndedIterator<Item = Followed<'w, 'b>>) -> [Word<'b>; 2] {
    operands.rev().fold([zero; 2], |[of_nan, of_infinity], it| {
        [it.is_nan().select(it.origin, of_nan), (it.is_nan() | it.is_finite()).select(of_infinity, it.origin)]
    })
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn follow_origins(
        &mut self,
        op: Math,
        instruction: &Instruction,
        inputs: &[Vec<Word<'b>>],
        results: &[Word<'b>],
    ) {
        let mut shadows = Vec::new();
        for arg in &instruction.args[1..] {
            shadows.push(self.shadows_of(Plane::Origins, arg, instruction.width));
        }
        let (ty, zero) = (instruction.ty, self.b.word(0));
        let origins = match (RealResult::of(op, ty), op) {
            (RealResult::Computed(result), _) => self.of_arithmetic(op, ty, inputs, &shadows, results, result.slots()),
            (RealResult::Picked, _) => self.of_arithmetic(op, ty, inputs, &shadows, results, ty.slots()),
            (_, Math::Mix) => {
                (0..results.len()).map(|at| inputs[0][at].sar(31).select(shadows[2][at], shadows[1][at])).collect()
            }
            // Negation and the like work on the bits of floats.
            (_, Math::And | Math::Or | Math::Xor) => {
                let of_operand = |at: usize, slot: usize| match inputs[at][slot] {
                    word if word.constant().is_some() && inputs[1 - at][slot].constant().is_none() => zero,
                    word => shadows[at][slot].and_not(Followed { words: &[word], origin: zero }.is_finite()),
                };
                (0..results.len()).map(|slot| of_operand(0, slot).umax(of_operand(1, slot))).collect()
            }
            (_, Math::UnpackHalf | Math::Shl) => vec![self.origin_here(false); results.len()],
            _ => vec![zero; results.len()],
        };
        self.set_shadows(Plane::Origins, target(instruction), origins);
    }

    /// A result has so many `slots`. Unless one is a NaN or an infinity, this costs a test and a branch.
    fn of_arithmetic(
        &mut self,
        op: Math,
        ty: Type,
        inputs: &[Vec<Word<'b>>],
        shadows: &[Vec<Word<'b>>],
        results: &[Word<'b>],
        slots: u32,
    ) -> Vec<Word<'b>> {
        let (b, own, zeros) = (self.b, self.origin_here(false), vec![self.b.word(0); results.len()]);
        let results = Followed::all(results, &zeros, slots);
        let all_finite = are_surely_finite(&results);
        let real_inputs = inputs.iter().zip(shadows).take(real_operands(op, inputs.len()));
        let operands: Vec<Vec<Followed>> =
            real_inputs.map(|(words, origins)| Followed::all(words, origins, ty.slots())).collect();
        let mixes_components = matches!(op, Math::Dot | Math::MatrixMultiply | Math::Inverse | Math::Refract);
        b.if_any(self.on().and_not(all_finite), &zeros, || {
            let of_all = mixes_components.then(|| inherited(zeros[0], operands.iter().flatten().copied()));
            let (mut origins, mut is_new, mut cause) = (Vec::new(), zeros[0], zeros[0]);
            for (at, result) in results.iter().enumerate() {
                let [of_nan, of_infinity] =
                    of_all.unwrap_or_else(|| inherited(zeros[0], operands.iter().map(|it| it[at])));
                let earlier = result.is_nan().select(of_nan, of_infinity.umax(of_nan));
                let is_made = earlier.eq(0).and_not(result.is_finite());
                (is_new, cause) = (is_new | is_made, is_made.select(of_infinity, cause));
                origins.extend(std::iter::repeat_n(earlier.eq(0).select(own, earlier), slots as usize));
            }
            self.tell(Request::Made { instruction: self.at }, is_new & self.acting(), [(row::VALUES, cause)]);
            origins
        })
    }

    /// A result takes the origin of any NaN or infinity in the lanes that it may come from.
    pub(super) fn follow_across_lanes(&mut self, op: LaneOp, instruction: &Instruction) {
        let target = target(instruction);
        let is_like_result = |arg: &&Arg| matches!(arg, Arg::Slots(slots) if slots.len == target.len);
        let Some(source) = instruction.args[1..].iter().find(is_like_result) else {
            return self.set_shadows(Plane::Origins, target, std::iter::repeat(self.origin_here(true)));
        };
        let (words, shadows) = (self.words(source), self.shadows_of(Plane::Origins, source, 0));
        let among_lanes = |it: Followed<'_, 'b>| {
            let own = it.origin.and_not(it.is_finite());
            let any = if op.is_of_quads() {
                let in_row = own.umax(own.quad(IN_ROW));
                in_row.umax(in_row.quad(IN_COLUMN))
            } else {
                Monoid::new(Combine::Max, Type::Uint).reduce(self.subgroup(), self.on(), &[own], LARGEST_SUBGROUP)[0]
            };
            any.eq(0).select(self.origin_here(false), any)
        };
        let origins: Vec<Word> = Followed::all(&words, &shadows, 1).into_iter().map(among_lanes).collect();
        self.set_shadows(Plane::Origins, target, origins);
    }

    pub(super) fn follow_texels(&mut self, op: ImageOp, instruction: &Instruction) {
        if let (ImageOp::Write, [Arg::Resource(image), ..]) = (op, &instruction.args[..])
            && self.listing.resources[*image as usize].image().is_some_and(|ty| ty.texel == Texel::Float)
        {
            let [_, _, texel] = operands(instruction);
            let (words, origins) = (self.words(texel), self.shadows_of(Plane::Origins, texel, 0));
            self.report_arrivals(Sink::Op(self.at), &Followed::all(&words, &origins, 1), self.acting());
            self.check_stored_texel(*image as usize, &words);
        }
        if let Some(target) = instruction.written().next() {
            self.set_shadows(Plane::Origins, target, std::iter::repeat(self.origin_here(true)));
        }
    }

    pub(super) fn report_arrivals(&mut self, sink: Sink, numbers: &[Followed<'_, 'b>], lanes: Word<'b>) {
        let (b, here) = (self.b, self.origin_here(false));
        let arrival = |it: &Followed<'_, 'b>| {
            (it.origin.eq(0).select(here, it.origin) << 1 | it.is_nan() & 1).and_not(it.is_finite())
        };
        let lanes = lanes & self.any(numbers.iter().map(|it| !it.is_finite()));
        b.if_any(lanes, &[], || {
            self.tell(
                Request::Reached(sink, numbers.len() as u32),
                lanes,
                (row::VALUES..).zip(numbers.iter().map(arrival)),
            );
            Vec::new()
        });
    }
}
