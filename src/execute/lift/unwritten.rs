//! Follows values that were never written, and reports those that decide something or leave the shader.
//!
//! Copying one or computing with it is no fault: a vector or a struct is often only partly set.

use super::Lift;
use super::operands::target;
use super::state::Plane;
use crate::execute::abi::watch::Sink;
use crate::execute::abi::{Request, row};
use crate::execute::kernel::Word;
use crate::listing::probe::Probe;
use crate::listing::{Arg, Instruction, Math, MemoryOp, Op, Operand, Space, Type};

/// The shadow of a slot that was neither written nor read. Its first read makes it one more than that instruction.
pub(super) const UNREAD: u32 = u32::MAX;

impl<'b> Lift<'_, 'b> {
    pub(super) fn follow_unwritten(&mut self, instruction: &Instruction) {
        let is_operand = |arg: &Arg| matches!(arg, Arg::Slots(slots) if !matches!(slots.space, Space::Buffer(_)));
        let read =
            instruction.row.operands.iter().zip(&instruction.args).filter(|(it, _)| !matches!(it, Operand::Out(_)));
        let options = instruction.options.iter().map(|(_, arg)| arg);
        let used: Vec<&Arg> = match instruction.op() {
            Op::Math(Math::ClampIndex | Math::CheckIndex) => read.map(|(_, arg)| arg).collect(),
            Op::Math(op) => return self.compute_with_unwritten(op, instruction),
            Op::Lanes(_) => {
                let shadow = self.any_unwritten(read.map(|(_, arg)| arg).filter(|arg| is_operand(arg)));
                return self.set_shadows(Plane::Unwritten, target(instruction), std::iter::repeat(shadow));
            }
            Op::Probe if matches!(self.listing.probe_of(instruction), Some(Probe::Branch { .. })) => options.collect(),
            Op::Probe | Op::Printf => return,
            // What it stores may stay in workgroup memory.
            Op::Memory(MemoryOp::Store) => options.collect(),
            _ => read.map(|(_, arg)| arg).chain(options).collect(),
        };
        let shadow = self.any_unwritten(used.into_iter().filter(|arg| is_operand(arg)));
        self.report_unwritten(Sink::Op(self.at), shadow, self.acting());
        for slots in instruction.written() {
            self.set_shadows(Plane::Unwritten, slots, std::iter::repeat(self.b.word(0)));
        }
    }

    fn any_unwritten<'i>(&mut self, args: impl Iterator<Item = &'i Arg>) -> Word<'b> {
        let zero = self.b.word(0);
        args.flat_map(|arg| self.shadows_of(Plane::Unwritten, arg, 0)).fold(zero, |any, shadow| any.umax(shadow))
    }

    fn compute_with_unwritten(&mut self, op: Math, instruction: &Instruction) {
        let (target, width, args) = (target(instruction), instruction.width as usize, &instruction.args[1..]);
        if matches!(op, Math::Dot | Math::MatrixMultiply | Math::Inverse | Math::Refract) {
            let shadow = self.any_unwritten(args.iter());
            return self.set_shadows(Plane::Unwritten, target, std::iter::repeat(shadow));
        }
        let shadows: Vec<Vec<Word>> =
            args.iter().map(|arg| self.shadows_of(Plane::Unwritten, arg, width as u32)).collect();
        let value = |operand: usize, at: usize| self.values(&args[operand], width as u32)[at];
        let of_component = |at: usize| {
            let parts = shadows.iter().flat_map(|slots| slots.chunks(slots.len() / width).nth(at).unwrap_or_default());
            let any = parts.fold(self.b.word(0), |any, &shadow| any.umax(shadow));
            // A known operand may decide the result alone, as in `found && x > 0`.
            let decides = |operand: usize, bits: u32| shadows[operand][at].eq(0) & value(operand, at).eq(bits);
            match (op, instruction.ty) {
                _ if any.constant() == Some(0) => any,
                (Math::Mix, Type::Int) => {
                    value(0, at).sar(31).select(shadows[2][at], shadows[1][at]).umax(shadows[0][at])
                }
                (Math::And, Type::Int) => any.and_not(decides(0, 0) | decides(1, 0)),
                (Math::Or, Type::Int) => any.and_not(decides(0, u32::MAX) | decides(1, u32::MAX)),
                _ => any,
            }
        };
        let results: Vec<Word> =
            (0..width).flat_map(|at| std::iter::repeat_n(of_component(at), target.len as usize / width)).collect();
        self.set_shadows(Plane::Unwritten, target, results);
    }

    pub(super) fn report_unwritten(&mut self, sink: Sink, shadow: Word<'b>, lanes: Word<'b>) {
        if shadow.constant() != Some(0) {
            let read_at = shadow.eq(UNREAD).select(self.at as u32 + 1, shadow);
            self.tell(Request::Unwritten(sink), lanes & shadow.ne(0), [(row::VALUES, read_at)]);
        }
    }
}
