//! Atomics on buffers and images.

use super::Lift;
use super::operands::{combine, unverified};
use crate::execute::abi::{Request, WideAtomic, row};
use crate::execute::kernel::{Atomic, MemoryId, Op as KernelOp, Update, Word};
use crate::listing::{Combine, Instruction, Key, Type};

impl<'b> Lift<'_, 'b> {
    /// Does the atomic at that word, and returns the old value. `is_locked` says whether other threads reach it.
    pub(super) fn atomic(
        &mut self,
        instruction: &Instruction,
        memory: MemoryId,
        word: Word<'b>,
        lanes: Word<'b>,
        is_locked: bool,
    ) -> Vec<Word<'b>> {
        let [_, how, .., operand] = &instruction.args[..] else { unverified(instruction) };
        let (operand, expected) = (self.words(operand), self.option(instruction, Key::Expected));
        let (combine, ty, lanes) = (combine(how), instruction.ty, lanes & self.acting());
        let (compares, expected) = (expected.is_some(), expected.unwrap_or_default());
        if let (1, Some(update)) = (ty.slots(), update(combine, ty, compares)) {
            let operands = [word, operand[0], lanes].into_iter().chain(expected);
            let operands: Vec<_> = operands.map(|word| word.value).collect();
            return vec![self.b.emit(KernelOp::Atomic(memory, Atomic { update, is_locked }), &operands)];
        }
        // An operand of one word fills both rows.
        let payload = (row::atomic::OPERAND.into_iter().zip(operand.into_iter().cycle()))
            .chain([(row::atomic::INDEX, word)])
            .chain(row::atomic::EXPECTED.into_iter().zip(expected));
        let answer = &row::atomic::OLD[..ty.slots() as usize];
        self.ask(Request::WideAtomic(WideAtomic { memory, combine, ty, compares }), lanes, payload, answer)
    }
}

/// None for what only a listing that is written by hand asks for.
fn update(combine: Combine, ty: Type, compares: bool) -> Option<Update> {
    Some(match (combine, ty.is_signed()) {
        (Combine::Exchange, _) if compares => Update::CompareExchange,
        _ if compares => return None,
        (Combine::Exchange, _) => Update::Exchange,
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
