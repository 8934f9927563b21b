//! Walks a program once, and encodes each step with the registers that it is given on the way.

use super::assembler::{Assembler, RAX, Ymm};
use super::control::Flow;
use super::entry::Entries;
use super::frame::{Frame, MOST_SLOTS, address};
use super::lifetimes::Lifetimes;
use super::opcode::{BLENDVPS, FORM_213, FORM_231, MOVD, MOVMSKPS, Opcode, PBROADCASTD, SHIFT_BY_IMMEDIATE};
use super::program::{Action, Program, Step, Temp};
use super::registers::{Place, Registers};

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub frame: &'a Frame,
    pub asm: Assembler,
    pub registers: Registers,
    pub flow: Flow,
    pub entries: Entries,
}

/// Also sets the frame's number of spills. Gives None if the code or the frame is too large to address.
pub(super) fn emit(program: &Program, lifetimes: Lifetimes, frame: &mut Frame) -> Option<(Vec<u8>, Entries)> {
    let mut asm = Assembler { bytes: Vec::with_capacity(8 * program.steps.len() + 1024) };
    let entries = Entries::emit(&mut asm, frame);
    let registers = Registers::new(program, lifetimes, frame);
    let mut emitter = Emitter { program, frame, asm, registers, flow: Flow::new(program), entries };
    for step in &program.steps {
        emitter.registers.advance();
        step.operands().iter().for_each(|&operand| emitter.registers.lock(operand));
        match step.result {
            Some(result) => emitter.compute(step, result),
            None => emitter.perform(step),
        }
    }
    entries.finish(&mut emitter.asm, frame);
    emitter.detours();
    let Emitter { asm, registers, .. } = emitter;
    frame.spills = registers.slots_made as usize;
    (frame.spills < MOST_SLOTS && i32::try_from(asm.here()).is_ok()).then_some((asm.bytes, entries))
}

impl Emitter<'_> {
    pub fn fetch(&mut self, temp: Temp) -> Ymm {
        self.registers.fetch(&mut self.asm, temp)
    }

    pub fn define(&mut self, result: Temp, operands: &[Temp]) -> Ymm {
        self.registers.define(&mut self.asm, result, operands)
    }

    fn compute(&mut self, step: &Step, result: Temp) {
        let operands = step.operands();
        match (step.action, operands) {
            (Action::Unary(opcode), &[a]) => {
                let from = self.registers.place(a);
                let to = self.define(result, operands);
                self.asm.vector(opcode, to, 0, from);
            }
            (Action::Binary { opcode, swapped }, &[a, b]) => {
                let (opcode, a, b) = match swapped {
                    Some(swapped) if self.is_better_in_memory(a, b) => (swapped, b, a),
                    _ => (opcode, a, b),
                };
                let (first, second) = (self.fetch(a), self.registers.place(b));
                let to = self.define(result, operands);
                self.asm.vector(opcode, to, first, second);
            }
            (Action::Shift(shift, count), &[a]) => {
                let from = self.fetch(a);
                let to = self.define(result, operands);
                self.asm.vector(SHIFT_BY_IMMEDIATE.with(count), shift as u8, to, from);
            }
            (Action::MultiplyAdd(opcode), &[a, b, c]) => self.multiply_add(opcode, [a, b, c], result),
            (Action::Blend, &[mask, yes, no]) => {
                let (mask, no, yes) = (self.fetch(mask), self.fetch(no), self.registers.place(yes));
                let to = self.define(result, operands);
                self.asm.vector(BLENDVPS.with(mask << 4), to, no, yes);
            }
            (Action::Ballot, &[a]) => {
                let from = self.fetch(a);
                let to = self.define(result, operands);
                self.asm.vector(MOVMSKPS, RAX, 0, from);
                self.asm.vector(MOVD, to, 0, RAX);
                self.asm.vector(PBROADCASTD, to, 0, to);
            }
            (Action::Read(fixed), []) => {
                let to = self.define(result, operands);
                self.asm.load(to, address(self.frame.fixed(fixed)));
            }
            (Action::Broadcast(array), &[index]) => self.broadcast(array, index, result),
            (Action::ReadRun(array), &[index]) => self.read_run(array, index, result),
            (Action::Gather(array), &[index]) => self.gather(array, index, result),
            (Action::GatherPairs(array, lane), &[index]) => self.gather_pairs(array, lane, index, result),
            _ => unreachable!("{step:?} has no result"),
        }
    }

    fn perform(&mut self, step: &Step) {
        match (step.action, step.operands()) {
            (Action::Write(fixed), &[value]) => {
                let from = self.fetch(value);
                self.asm.store(address(self.frame.fixed(fixed)), from);
            }
            (Action::WriteRun(array), &[index, value]) => self.write_run(array, index, value),
            (Action::Scatter(array), &[index, value, mask]) => self.scatter(array, index, value, mask),
            (Action::Yield(request), []) => self.suspend(request),
            (Action::Tick(request), values) => self.tick(request, values),
            (Action::Label(label), []) => self.label(label),
            (Action::Loop(label), []) => self.loop_head(label),
            (Action::EndLoop, []) => {}
            (Action::Jump(edge), []) => self.jump(edge),
            (Action::BranchIfNone(edge), &[mask]) => self.branch_if_none(edge, mask),
            _ => unreachable!("{step:?} has a result"),
        }
    }

    /// Whether `a` should be the memory operand. Of two in memory, the one to load is that which is needed again first.
    fn is_better_in_memory(&mut self, a: Temp, b: Temp) -> bool {
        let registers = &mut self.registers;
        registers.register(a).is_none()
            && (registers.register(b).is_some() || registers.next_use(a) > registers.next_use(b))
    }

    /// The instruction overwrites one of its operands, and has a form for each choice of that and of the one in memory.
    fn multiply_add(&mut self, opcode: Opcode, operands: [Temp; 3], result: Temp) {
        let wish = self.registers.wish(result);
        let fitness = |&at: &usize| match self.registers.register(operands[at]) {
            Some(register) if self.registers.is_dying(operands[at]) => (2, u32::from(Some(register) == wish)),
            Some(_) => (0, 0),
            None => (1, self.registers.next_use(operands[at])),
        };
        let overwritten = (0..3).max_by_key(fitness).unwrap_or(0);
        let (mut first, mut second) = [(1, 2), (0, 2), (0, 1)][overwritten];
        if self.is_better_in_memory(operands[first], operands[second]) {
            (first, second) = (second, first);
        }
        let form = match (overwritten, second) {
            (2, _) => FORM_231,
            (_, 2) => FORM_213,
            _ => 0,
        };
        let [overwritten, first, second] = [overwritten, first, second].map(|at| operands[at]);
        let (in_register, anywhere) = (self.fetch(first), self.registers.place(second));
        let to = match self.registers.place(overwritten) {
            Place::Register(register) if self.registers.is_dying(overwritten) => {
                self.registers.forget(overwritten);
                register
            }
            from => {
                self.registers.unlock();
                [first, second].into_iter().for_each(|operand| self.registers.lock(operand));
                let to = self.registers.make_room(&mut self.asm, result);
                self.asm.load(to, from);
                to
            }
        };
        self.registers.assign(result, to);
        self.asm.vector(opcode.plus(form), to, in_register, anywhere);
    }
}
