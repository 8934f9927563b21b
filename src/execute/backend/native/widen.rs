//! Turns a kernel into a program for a group of several vectors, and makes every index safe on the way.
//!
//! The vectors' instructions take turns, so that one's latency is hidden by the others' work.

use rustc_hash::FxHashMap;

use super::MOST_VECTORS;
use super::opcode::{PADDD, PANDN, PCMPEQD, PERMD, PMINUD, POR, PSHUFD, Shift};
use super::program::{Action, Array, Edge, Fixed, Pooled, Program, Temp};
use crate::execute::kernel::{Half, Inst, Kernel, MemoryId, Op, VECTOR_LANES, ValueId};

const LOCALS: Array = Array::Frame(Fixed::Local(0));

struct Widener<'k> {
    kernel: &'k Kernel,
    vectors: usize,
    program: Program,
    /// Each value's temporary for each vector.
    temps: Vec<[Temp; MOST_VECTORS]>,
    pool: FxHashMap<Pooled, Temp>,
}

pub(super) fn widen(kernel: &Kernel, vectors: usize) -> Program {
    let code = &kernel.code;
    let temps = vec![Default::default(); code.insts.len()];
    let mut widener = Widener { kernel, vectors, program: Program::default(), temps, pool: FxHashMap::default() };
    widener.program.steps.reserve(code.insts.len() * vectors);
    for value in code.values().take(kernel.job_len) {
        widener.temps[value.index()] = [widener.program.new_temp(); MOST_VECTORS];
        widener.program.pool.push((widener.temps[value.index()][0], Pooled::Job(value)));
    }
    for params in &code.params {
        let mut temps = Vec::new();
        for &param in params {
            widener.define(param, |widener, _| widener.program.new_temp());
            temps.extend(widener.distinct_temps(param));
        }
        widener.program.params.push(temps);
    }
    kernel.body().for_each(|value| widener.instruction(value));
    for edge in &code.edges {
        let pairs = code[edge.target].iter().zip(&edge.args);
        let args = pairs.flat_map(|(&param, arg)| &widener.temps[arg.index()][..widener.copies(param)]);
        widener.program.edges.push(Edge { target: edge.target, args: args.copied().collect() });
    }
    widener.program
}

impl Widener<'_> {
    fn is_uniform(&self, value: ValueId) -> bool {
        self.kernel.same_in_all_lanes[value.index()]
    }

    fn copies(&self, value: ValueId) -> usize {
        if self.is_uniform(value) || value.index() < self.kernel.job_len { 1 } else { self.vectors }
    }

    fn distinct_temps(&self, value: ValueId) -> Vec<Temp> {
        self.temps[value.index()][..self.copies(value)].to_vec()
    }

    fn constant(&self, value: ValueId) -> Option<u32> {
        if let Op::Const(bits) = self.kernel.code[value].op { Some(bits) } else { None }
    }

    fn pooled(&mut self, pooled: Pooled) -> Temp {
        *self.pool.entry(pooled).or_insert_with(|| {
            let temp = self.program.new_temp();
            self.program.pool.push((temp, pooled));
            temp
        })
    }

    fn define(&mut self, value: ValueId, mut make: impl FnMut(&mut Self, usize) -> Temp) {
        self.temps[value.index()] = [make(self, 0); MOST_VECTORS];
        for vector in 1..self.copies(value) {
            self.temps[value.index()][vector] = make(self, vector);
        }
    }

    fn operands(&self, inst: &Inst, vector: usize) -> [Temp; 4] {
        inst.args.map(|operand| self.temps[operand.index()][vector])
    }

    fn instruction(&mut self, value: ValueId) {
        let inst = &self.kernel.code[value];
        match inst.op {
            Op::Param => {}
            Op::Label(label) => self.program.perform(Action::Label(label), &[]),
            Op::Loop(label) => self.program.perform(Action::Loop(label), &[]),
            Op::EndLoop => self.program.perform(Action::EndLoop, &[]),
            Op::Jump(edge) => self.program.perform(Action::Jump(edge), &[]),
            Op::Yield(request) => self.program.perform(Action::Yield(request), &[]),
            Op::Tick(request) => {
                self.program.perform(Action::Tick(request), &self.temps[inst.args[0].index()][..self.vectors]);
            }
            Op::BranchIfNone(edge) => {
                let mut masks = self.distinct_temps(inst.args[0]);
                while masks.len() > 1 {
                    masks = masks.chunks(2).map(|pair| self.program.commuting(POR, pair[0], pair[1])).collect();
                }
                self.program.perform(Action::BranchIfNone(edge), &masks);
            }
            Op::PutAt { first, count } => {
                let last = self.pooled(Pooled::Word(count.saturating_sub(1).into()));
                let row = self.program.commuting(PMINUD, self.temps[inst.args[1].index()][0], last);
                let index = self.program.shift(Shift::Left, row, (self.vectors * VECTOR_LANES).ilog2());
                for vector in 0..self.vectors {
                    let (start, value) = (Array::Frame(self.exchange(first, vector)), self.operands(inst, vector)[0]);
                    self.program.perform(Action::WriteRun(start), &[index, value]);
                }
            }
            Op::LoadPair(memory, half) => {
                let previous = ValueId(value.0.saturating_sub(1));
                let is_fetched = previous.index() >= self.kernel.job_len
                    && half == Half::High
                    && self.kernel.code[previous] == Inst { op: Op::LoadPair(memory, Half::Low), ..*inst };
                if !is_fetched {
                    self.load_pairs(value, memory, half);
                }
            }
            op if op.has_result() => self.define(value, |widener, vector| widener.result(inst, vector)),
            _ => (0..self.vectors).for_each(|vector| self.effect(inst, vector)),
        }
    }

    /// Also defines the next value, if that is the high half of the same pairs.
    fn load_pairs(&mut self, value: ValueId, memory: MemoryId, half: Half) {
        let (code, next) = (&self.kernel.code, ValueId(value.0 + 1));
        let high = Inst { op: Op::LoadPair(memory, Half::High), ..code[value] };
        let has_partner = half == Half::Low && code.insts.get(next.index()) == Some(&high);
        let (last, mut highs) = (self.pooled(Pooled::LastPairIndex(memory.index)), Vec::new());
        self.define(value, |widener, vector| {
            let index = widener.operands(&code[value], vector)[0];
            let program = &mut widener.program;
            let index = program.commuting(PMINUD, index, last);
            let pairs =
                [0, 2].map(|lane| program.compute(Action::GatherPairs(Array::Bound(memory.index), lane), &[index]));
            highs.extend(has_partner.then(|| program.half_of_pairs(Half::High, pairs)));
            program.half_of_pairs(half, pairs)
        });
        if has_partner {
            self.define(next, |_, vector| highs[vector]);
        }
    }

    fn result(&mut self, inst: &Inst, vector: usize) -> Temp {
        let operands @ [a, b, ..] = self.operands(inst, vector);
        match inst.op {
            Op::Prim(prim) => self.program.primitive(prim, operands, self.constant(inst.args[1])),
            Op::Quad(from) => self.program.unary(PSHUFD.with(from), a),
            Op::Shuffle => self.program.ordered(PERMD, b, a),
            Op::Ballot => self.program.compute(Action::Ballot, &[a]),
            Op::Get(row) => self.program.compute(Action::Read(self.exchange(row, vector)), &[]),
            Op::GetFirst(row) => {
                let (start, zero) = (Array::Frame(self.exchange(row, 0)), self.pooled(Pooled::Word(0)));
                self.program.compute(Action::Broadcast(start), &[zero])
            }
            Op::Load(MemoryId { index: memory, .. }) => {
                let last = self.pooled(Pooled::LastIndex(memory));
                let index = self.program.commuting(PMINUD, a, last);
                let load = if self.is_uniform(inst.args[0]) { Action::Broadcast } else { Action::Gather };
                self.program.compute(load(Array::Bound(memory)), &[index])
            }
            Op::LoadLocal => match self.fixed_local(inst.args[0], vector) {
                Some(fixed) => self.program.compute(Action::Read(fixed), &[]),
                None => {
                    let index = self.local_index(a, vector);
                    let load = if self.is_uniform(inst.args[0]) { Action::ReadRun } else { Action::Gather };
                    self.program.compute(load(LOCALS), &[index])
                }
            },
            op => unreachable!("{op:?} is a value of the whole job, or has none"),
        }
    }

    fn effect(&mut self, inst: &Inst, vector: usize) {
        let [a, value, mask, _] = self.operands(inst, vector);
        match inst.op {
            Op::Put(row) => self.program.perform(Action::Write(self.exchange(row, vector)), &[a]),
            Op::Store(MemoryId { index: memory, .. }) => {
                let length = self.pooled(Pooled::WritableLength(memory));
                let index = self.program.commuting(PMINUD, a, length);
                let is_outside = self.program.commuting(PCMPEQD, index, length);
                let mask = self.program.ordered(PANDN, is_outside, mask);
                self.program.perform(Action::Scatter(Array::Bound(memory)), &[index, value, mask]);
            }
            Op::StoreLocal => {
                if let Some(fixed) = self.fixed_local(inst.args[0], vector) {
                    let merged = self.merged(inst, vector, Action::Read(fixed), &[]);
                    return self.program.perform(Action::Write(fixed), &[merged]);
                }
                let index = self.local_index(a, vector);
                if self.is_uniform(inst.args[0]) {
                    let merged = self.merged(inst, vector, Action::ReadRun(LOCALS), &[index]);
                    return self.program.perform(Action::WriteRun(LOCALS), &[index, merged]);
                }
                self.program.perform(Action::Scatter(LOCALS), &[index, value, mask]);
            }
            op => unreachable!("{op:?} is no store"),
        }
    }

    /// What a masked store leaves in a vector that `read` reads.
    fn merged(&mut self, store: &Inst, vector: usize, read: Action, operands: &[Temp]) -> Temp {
        let [_, value, mask, _] = self.operands(store, vector);
        if self.constant(store.args[2]).is_some_and(|mask| mask >> 31 == 1) {
            return value;
        }
        let old = self.program.compute(read, operands);
        self.program.compute(Action::Blend, &[mask, value, old])
    }

    fn exchange(&self, row: u32, vector: usize) -> Fixed {
        Fixed::Exchange(row as usize * self.vectors + vector)
    }

    fn last_local(&self) -> u32 {
        self.kernel.local_words.saturating_sub(1)
    }

    fn fixed_local(&self, index: ValueId, vector: usize) -> Option<Fixed> {
        Some(Fixed::Local(self.constant(index)?.min(self.last_local()) as usize * self.vectors + vector))
    }

    /// Locals lie word by word, each for all the lanes.
    fn local_index(&mut self, index: Temp, vector: usize) -> Temp {
        let last = self.pooled(Pooled::Word(self.last_local()));
        let lanes = self.pooled(Pooled::CountingFrom((vector * VECTOR_LANES) as u32));
        let clamped = self.program.commuting(PMINUD, index, last);
        let first = self.program.shift(Shift::Left, clamped, (self.vectors * VECTOR_LANES).ilog2());
        self.program.commuting(PADDD, first, lanes)
    }
}
