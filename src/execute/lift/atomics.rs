//! Atomics on buffers and images.

use super::Lift;
use super::monoid::Monoid;
use super::operands::{combine, unverified};
use super::subgroups::Subgroup;
use crate::execute::abi::{Request, WideAtomic, row};
use crate::execute::kernel::math::float;
use crate::execute::kernel::{Atomic, MemoryId, Op as KernelOp, Update, VECTOR_LANES, Word};
use crate::listing::{Combine, Instruction, Key, Scalar, Type};

/// The word that an atomic changes in each lane.
#[derive(Clone, Copy)]
pub(super) struct Target<'b> {
    pub memory: MemoryId,
    pub word: Word<'b>,
    /// If it is a half: the first of its bytes in the word.
    pub half_at: Option<Word<'b>>,
    /// Other threads reach it too. Then no lane that is given with it may be outside the memory.
    pub is_contended: bool,
}

impl<'b> Lift<'_, 'b> {
    /// Returns the old value.
    pub(super) fn atomic(&mut self, instruction: &Instruction, target: Target<'b>, lanes: Word<'b>) -> Vec<Word<'b>> {
        let [_, how, .., operand] = &instruction.args[..] else { unverified(instruction) };
        let (operand, expected) = (self.words(operand), self.option(instruction, Key::Expected));
        let (combine, ty, lanes) = (combine(how), instruction.ty, lanes & self.acting());
        let (compares, expected) = (expected.is_some(), expected.unwrap_or_default());
        if let Some(byte) = target.half_at {
            let atomic = WideAtomic { memory: target.memory, combine, scalar: Scalar::Float(16), compares };
            let operand = (row::atomic::OPERAND[0], float::float_to_half(operand[0].float()));
            let payload = [operand, (row::atomic::INDEX, target.word * 2 + (byte >> 1))];
            let old = self.ask(Request::WideAtomic(atomic), lanes, payload, &row::atomic::OLD[..1]);
            return vec![float::half_to_float(old[0]).bits()];
        }
        if let (1, Some(update)) = (ty.slots(), update(combine, ty, compares)) {
            if target.is_contended && target.word.constant().is_some() && combine != Combine::Exchange {
                return vec![target.update_once(update, Monoid::new(combine, ty), operand[0], lanes)];
            }
            return vec![target.update(update, operand[0], lanes, &expected)];
        }
        // An operand of one word fills both rows.
        let payload = (row::atomic::OPERAND.into_iter().zip(operand.into_iter().cycle()))
            .chain([(row::atomic::INDEX, target.word)])
            .chain(row::atomic::EXPECTED.into_iter().zip(expected));
        let atomic = WideAtomic { memory: target.memory, combine, scalar: ty.scalar(), compares };
        self.ask(Request::WideAtomic(atomic), lanes, payload, &row::atomic::OLD[..ty.slots() as usize])
    }
}

impl<'b> Target<'b> {
    fn update(self, update: Update, operand: Word<'b>, lanes: Word<'b>, expected: &[Word<'b>]) -> Word<'b> {
        let operands: Vec<_> = [self.word, operand, lanes].iter().chain(expected).map(|word| word.value).collect();
        lanes.builder.emit(KernelOp::Atomic(self.memory, Atomic { update, is_locked: self.is_contended }), &operands)
    }

    /// For a word that all lanes share, such as a counter: a vector's last lane takes the lock for all of them, and each
    /// works out what it would have found in its turn.
    fn update_once(self, update: Update, monoid: Monoid, operand: Word<'b>, lanes: Word<'b>) -> Word<'b> {
        let (b, last) = (lanes.builder, VECTOR_LANES as u32 - 1);
        let vector = Subgroup::in_a_vector(b, VECTOR_LANES as u32);
        let so_far = monoid.scan(vector, lanes, &[operand]);
        let old = self.update(update, so_far[0], b.lane().eq(last).and_not(lanes.ballot().eq(0)), &[]);
        lanes.select(monoid.apply(&[old.shuffle(b.word(last))], &monoid.earlier(vector, &so_far, 1))[0], 0)
    }
}

/// None for arithmetic on floats, and for what only a listing that is written by hand asks for.
fn update(combine: Combine, ty: Type, compares: bool) -> Option<Update> {
    Some(match (combine, ty.is_signed()) {
        (Combine::Exchange, _) if compares => Update::CompareExchange,
        _ if compares => return None,
        (Combine::Exchange, _) => Update::Exchange,
        _ if ty.is_float() => return None,
        (Combine::Add, _) => Update::Add,
        (Combine::Mul, _) => return None,
        (Combine::Min, true) => Update::SMin,
        (Combine::Max, true) => Update::SMax,
        (Combine::Min, false) => Update::UMin,
        (Combine::Max, false) => Update::UMax,
        (Combine::And, _) => Update::And,
        (Combine::Or, _) => Update::Or,
        (Combine::Xor, _) => Update::Xor,
    })
}
