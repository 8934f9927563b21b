//! Asks early for what a loop will read, if each round jumps too far for the CPU to foresee.
//!
//! Kernels for GPUs often step by the size of the whole grid, or go down a column. Each round then waits for memory.

use rustc_hash::FxHashMap;

use super::replay::{Copies, Replacements, replay_with};
use crate::execute::kernel::{Builder, Code, Inst, Kernel, Op, Place, Prim, Spread, ValueId, Word};

/// A CPU follows shorter steps by itself, since they mostly stay in a page.
const FAR_WORDS: u32 = 512;
const ROUNDS_AHEAD: u32 = 2;
/// How many instructions deep an index or a step is looked for.
const DEPTH: u32 = 6;

/// Gives none if nothing is read in that way.
pub(in crate::execute::kernel) fn with_prefetches(kernel: &Kernel) -> Option<Code> {
    let code = &kernel.code;
    let is_along_a_row = |op| matches!(op, Op::Read(_, Place { spread: Spread::Run | Spread::Near, .. }));
    if !code.insts.iter().any(|inst| is_along_a_row(inst.op)) || !code.insts.iter().any(|inst| inst.op == Op::EndLoop) {
        return None;
    }
    let (builder, mut has_any) = (Builder::default(), false);
    let steps = Steps { kernel, incoming: code.incoming(), builder: &builder };
    replay_with(code, &Replacements::default(), &builder, &mut |value, copy_of| {
        let Inst { op: op @ Op::Read(memory, place), args: [index, ..] } = code[value] else { return None };
        let step = steps.of(index, copy_of, DEPTH).filter(|_| is_along_a_row(op))?;
        if step.constant().is_none_or(|words| words.cast_signed().unsigned_abs() >= FAR_WORDS) {
            let ahead = builder.wrap(copy_of(index)) + (step * ROUNDS_AHEAD + place.offset);
            builder.emit(Op::Prefetch(memory), &[ahead.value]);
            has_any = true;
        }
        None
    });
    has_any.then(|| builder.finish())
}

struct Steps<'a> {
    kernel: &'a Kernel,
    incoming: FxHashMap<ValueId, Vec<ValueId>>,
    builder: &'a Builder,
}

impl<'a> Steps<'a> {
    fn is_per_job(&self, value: ValueId) -> bool {
        value.index() < self.kernel.job_len
    }

    /// How much the value grows in a round of the innermost loop that changes it, if that is the same for the whole job.
    fn of(&self, value: ValueId, copy_of: Copies, depth: u32) -> Option<Word<'a>> {
        let (Inst { op, args: [a, b, ..] }, depth) = (self.kernel.code[value], depth.checked_sub(1)?);
        let (of, copy) = (|part| self.of(part, copy_of, depth), |value| self.builder.wrap(copy_of(value)));
        match op {
            Op::Param => self.incoming.get(&value)?.iter().find_map(|&arg| self.added_to(value, arg, DEPTH)).map(copy),
            // What a loop doesn't change has moved before it, so the later operand is of the inner loop.
            Op::Prim(Prim::IAdd) => of(a.max(b)).or_else(|| of(a.min(b))),
            Op::Prim(Prim::IMul) if self.is_per_job(b) => Some(of(a)? * copy(b)),
            Op::Prim(Prim::Shl) if self.is_per_job(b) => Some(of(a)? << copy(b)),
            Op::Prim(Prim::UMin) => of(a),
            _ => None,
        }
    }

    /// The value of the whole job that `next` has more than `param`, in the lanes that are on.
    fn added_to(&self, param: ValueId, next: ValueId, depth: u32) -> Option<ValueId> {
        let (Inst { op, args: [a, b, ..] }, depth) = (self.kernel.code[next], depth.checked_sub(1)?);
        match op {
            Op::Prim(Prim::IAdd) if a == param && self.is_per_job(b) => Some(b),
            Op::Prim(Prim::Select) => self.added_to(param, b, depth),
            // The latest argument comes the long way, through the loop's body.
            Op::Param if next > param => self.added_to(param, *self.incoming.get(&next)?.iter().max()?, depth),
            _ => None,
        }
    }
}
