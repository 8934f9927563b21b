//! Turns a kernel into machine IR for a group of several vectors.
//!
//! The vectors' instructions take turns, so that one's latency is hidden by the others' work. A value that is the same
//! in all lanes is computed once.

use std::cell::OnceCell;

use super::guard::{Guards, fixed_local};
use super::mir::{
    Access, Action, Array, Checked, Class, Control, Dimensions, Edge, Fixed, MOST_VECTORS, MachineOp, Pooled, Program,
    Temp,
};
use super::target::Target;
use crate::execute::kernel::{EdgeId, Half, Inst, Kernel, MemoryId, Op, Place, Prim, Spread, VECTOR_LANES, ValueId};
use crate::listing::SUBGROUP_LANES;

const LOCALS: Array = Array::Frame(Fixed::Local(0));

struct Widener<'k, T: Target> {
    kernel: &'k Kernel,
    vectors: usize,
    program: Program<T::Special>,
    guards: Guards,
    /// Each value's temporary for each vector.
    temps: Vec<[Temp; MOST_VECTORS]>,
    /// Only atomics ask for it.
    last_uses: OnceCell<Vec<u32>>,
}

pub(super) fn vectors_per_subgroup<T: Target>() -> usize {
    (SUBGROUP_LANES as usize).div_ceil(T::LANES)
}

pub(super) fn widen<T: Target>(kernel: &Kernel, vectors: usize) -> Program<T::Special> {
    assert!(vectors.is_power_of_two() && (vectors_per_subgroup::<T>()..=MOST_VECTORS).contains(&vectors));
    let code = &kernel.code;
    let has_locals = code.insts.iter().any(|inst| matches!(inst.op, Op::LoadLocal | Op::StoreLocal));
    let local_rows = if has_locals { kernel.local_words.max(1) as usize } else { 0 };
    let dimensions = Dimensions { lanes: T::LANES, vectors, exchange_rows: kernel.rows(), local_rows };
    let mask_class = if T::REGISTERS.masks.len() > 0 { Class::Mask } else { Class::Vector };
    let mut program = Program::new(dimensions, mask_class);
    program.insts.reserve(code.insts.len() * vectors);
    program.edges.extend(code.edges.iter().map(|edge| Edge { target: edge.target, args: Vec::new() }));

    let temps = vec![Default::default(); code.insts.len()];
    let mut widener =
        Widener::<T> { kernel, vectors, program, guards: Guards::default(), temps, last_uses: OnceCell::new() };
    for value in code.values().take(kernel.job_len) {
        widener.define(value, |widener, vector| {
            widener.program.add_to_pool(Pooled::Job { value, first_lane: (vector * T::LANES) as u8 })
        });
    }
    for params in &code.params {
        let mut temps = Vec::new();
        for &param in params {
            widener.define(param, |widener, _| widener.program.new_temp(Class::Vector));
            temps.extend(widener.distinct_temps(param));
        }
        widener.program.params.push(temps);
    }
    for value in kernel.body() {
        widener.instruction(value);
    }
    widener.program
}

impl<T: Target> Widener<'_, T> {
    fn is_uniform(&self, value: ValueId) -> bool {
        self.kernel.same_in_all_lanes[value.index()]
    }

    /// How many of the group's vectors differ in a value.
    fn copies(&self, value: ValueId) -> usize {
        if self.is_uniform(value) {
            1
        } else if value.index() < self.kernel.job_len {
            VECTOR_LANES.div_ceil(T::LANES)
        } else {
            self.vectors
        }
    }

    fn distinct_temps(&self, value: ValueId) -> &[Temp] {
        &self.temps[value.index()][..self.copies(value)]
    }

    fn temp(&self, value: ValueId, vector: usize) -> Temp {
        self.temps[value.index()][vector]
    }

    fn operands(&self, inst: &Inst, vector: usize) -> [Temp; 4] {
        inst.args.map(|operand| self.temp(operand, vector))
    }

    /// A value's temporaries for all the lanes that share a subgroup with a vector.
    fn subgroup(&self, value: ValueId, vector: usize) -> Vec<Temp> {
        let count = vectors_per_subgroup::<T>();
        self.temps[value.index()][vector / count * count..][..count].to_vec()
    }

    fn exchange(&self, row: u32, vector: usize) -> Fixed {
        Fixed::Exchange((row as usize * self.vectors + vector) as u32)
    }

    fn define(&mut self, value: ValueId, mut make: impl FnMut(&mut Self, usize) -> Temp) {
        let copies = self.copies(value);
        let mut temps = [Temp::default(); MOST_VECTORS];
        for vector in 0..MOST_VECTORS {
            temps[vector] = if vector < copies { make(self, vector) } else { temps[vector - copies] };
        }
        self.temps[value.index()] = temps;
    }

    fn read(&mut self, access: Access, array: Array, index: Temp) -> Temp {
        self.program.compute(MachineOp::Indexed(access, array), &[index])
    }

    fn write(&mut self, op: MachineOp<T::Special>, operands: &[Temp]) {
        self.program.perform(Action::Op(op), operands);
    }

    fn control(&mut self, control: Control, operands: &[Temp]) {
        self.program.perform(Action::Control(control), operands);
    }

    fn instruction(&mut self, value: ValueId) {
        let inst = &self.kernel.code[value];
        let [first, second, ..] = inst.args;
        match inst.op {
            Op::Const(_) | Op::Pattern(_) => unreachable!("constants are values of the whole job"),
            Op::Prim(prim) => self.define(value, |this, vector| {
                let (operands, constant) = (this.operands(inst, vector), this.kernel.code.constant(second));
                T::select(&mut this.program, prim, operands, constant)
            }),
            Op::Quad(from) => self
                .define(value, |this, vector| this.program.compute(MachineOp::Quad(from), &[this.temp(first, vector)])),
            Op::Shuffle => self.define(value, |this, vector| {
                let mut operands = this.subgroup(first, vector);
                operands.push(this.temp(second, vector));
                this.program.compute(MachineOp::Shuffle, &operands)
            }),
            Op::Unzip(half) => self.define(value, |this, vector| {
                this.program.compute(MachineOp::Unzip(half), &[this.temp(first, vector), this.temp(second, vector)])
            }),
            Op::Ballot => {
                self.define(value, |this, vector| {
                    this.program.compute(MachineOp::Ballot, &this.subgroup(first, vector))
                });
            }
            Op::Load(memory) => self.define(value, |this, vector| this.load(memory, first, vector)),
            Op::LoadPair(memory, half) => self.load_pair(value, memory, half),
            Op::Read(memory, place) => self.define(value, |this, vector| {
                let (op, operands) = this.checked(Checked::Read(place), memory, &[this.temp(first, vector)]);
                this.program.compute(op, &operands)
            }),
            Op::Store(memory, place) => {
                (0..self.vectors).for_each(|vector| self.store(memory, Checked::Store(place), inst, vector));
            }
            Op::StorePart(memory, part) => {
                (0..self.vectors).for_each(|vector| self.store(memory, Checked::StorePart(part), inst, vector));
            }
            Op::Atomic(memory, atomic) => {
                let is_answered = self.last_uses.get_or_init(|| self.kernel.last_uses())[value.index()] != value.0;
                self.define(value, |this, vector| {
                    this.atomic(memory, Checked::Atomic { atomic, is_answered }, inst, vector)
                });
            }
            Op::Prefetch(memory) => {
                for index in self.distinct_temps(first).to_vec() {
                    let (op, operands) = self.checked(Checked::Prefetch, memory, &[index]);
                    self.write(op, &operands);
                }
            }
            Op::LoadLocal => self.define(value, |this, vector| this.load_local(first, vector)),
            Op::StoreLocal => (0..self.vectors).for_each(|vector| self.store_local(inst, vector)),
            Op::Get(row) => {
                self.define(value, |this, vector| {
                    this.program.compute(MachineOp::Read(this.exchange(row, vector)), &[])
                });
            }
            Op::GetFirst(row) => self.define(value, |this, _| {
                let index = this.guards.first_word(&mut this.program);
                this.read(Access::Broadcast, Array::Frame(this.exchange(row, 0)), index)
            }),
            Op::Put(row) => {
                for vector in 0..self.vectors {
                    self.write(MachineOp::Write(self.exchange(row, vector)), &[self.temp(first, vector)]);
                }
            }
            Op::PutAt { first: first_row, count } => {
                let row = self.temp(second, 0);
                let index = self.guards.row(&mut self.program, row, count.into());
                for vector in 0..self.vectors {
                    let rows = Array::Frame(self.exchange(first_row, vector));
                    self.write(MachineOp::Indexed(Access::WriteRun, rows), &[index, self.temp(first, vector)]);
                }
            }
            Op::Yield(request) => self.control(Control::Yield(request), &[]),
            Op::Tick(request) => {
                let values = self.temps[first.index()];
                self.control(Control::Tick(request), &values[..self.vectors]);
            }
            Op::Label(label) => self.control(Control::Label(label), &[]),
            Op::Loop(label) => self.control(Control::Loop(label), &[]),
            Op::EndLoop => self.control(Control::EndLoop, &[]),
            Op::Param => {}
            Op::Jump(edge) => {
                self.pass_arguments(edge);
                self.control(Control::Jump(edge), &[]);
            }
            Op::BranchIfNone(edge) => {
                let mut masks = self.distinct_temps(first).to_vec();
                while masks.len() > 1 {
                    masks = masks.chunks(2).map(|pair| self.program.prim(Prim::Or, pair)).collect();
                }
                self.pass_arguments(edge);
                self.control(Control::BranchIfNone(edge), &masks);
            }
        }
    }

    fn pass_arguments(&mut self, edge: EdgeId) {
        let code = &self.kernel.code;
        let mut args = Vec::with_capacity(self.program.params(code[edge].target).len());
        for (&param, &arg) in code[code[edge].target].iter().zip(&code[edge].args) {
            for vector in 0..self.copies(param) {
                args.push(self.program.converted(self.temp(arg, vector), Class::Vector));
            }
        }
        self.program.edges[edge.0 as usize].args = args;
    }

    fn load(&mut self, memory: MemoryId, index: ValueId, vector: usize) -> Temp {
        let access = if self.is_uniform(index) { Access::Broadcast } else { Access::Gather };
        let index = self.temp(index, vector);
        let index = self.guards.load(&mut self.program, memory.index, index);
        self.read(access, Array::Bound(memory.index), index)
    }

    /// A low half that the high half directly follows defines both.
    fn load_pair(&mut self, value: ValueId, memory: MemoryId, half: Half) {
        let kernel = self.kernel;
        let inst = kernel.code[value];
        let is_half = |at: usize, half| {
            at >= kernel.job_len && kernel.code.insts.get(at) == Some(&Inst { op: Op::LoadPair(memory, half), ..inst })
        };
        if half == Half::High && is_half(value.index().saturating_sub(1), Half::Low) {
            return;
        }
        let high_follows = half == Half::Low && is_half(value.index() + 1, Half::High);
        let mut highs = Vec::new();
        self.define(value, |this, vector| {
            let index = this.temp(inst.args[0], vector);
            let index = this.guards.load_pair(&mut this.program, memory.index, index);
            let pairs = [Half::Low, Half::High]
                .map(|lanes| this.read(Access::GatherPairs(lanes), Array::Bound(memory.index), index));
            if high_follows {
                highs.push(this.program.compute(MachineOp::Unzip(Half::High), &pairs));
            }
            this.program.compute(MachineOp::Unzip(half), &pairs)
        });
        if high_follows {
            self.define(ValueId(value.0 + 1), |_, vector| highs[vector]);
        }
    }

    fn checked(&mut self, access: Checked, memory: MemoryId, operands: &[Temp]) -> (MachineOp<T::Special>, Vec<Temp>) {
        let operands = self.guards.checked(&mut self.program, access, memory.index, operands);
        (MachineOp::Checked(access, memory.index), operands)
    }

    fn is_always_on(&self, mask: ValueId) -> bool {
        self.kernel.code.constant(mask).is_some_and(|mask| mask.cast_signed() < 0)
    }

    /// The index of a store or an atomic, with its mask folded in.
    fn masked_index(&mut self, inst: &Inst, vector: usize) -> Temp {
        let [index, _, mask, _] = self.operands(inst, vector);
        if self.is_always_on(inst.args[2]) { index } else { self.guards.only_where(&mut self.program, mask, index) }
    }

    fn store(&mut self, memory: MemoryId, access: Checked, store: &Inst, vector: usize) {
        let [index, value, mask, _] = self.operands(store, vector);
        let (op, operands) = match access {
            Checked::Store(place @ Place { spread: Spread::Near | Spread::Run, .. })
                if !self.is_always_on(store.args[2]) =>
            {
                self.checked(Checked::MaskedStore(place), memory, &[index, value, mask])
            }
            _ => {
                let index = self.masked_index(store, vector);
                self.checked(access, memory, &[index, value])
            }
        };
        self.write(op, &operands);
    }

    fn atomic(&mut self, memory: MemoryId, access: Checked, atomic: &Inst, vector: usize) -> Temp {
        let [_, operand, _, expected] = self.operands(atomic, vector);
        let operands = [self.masked_index(atomic, vector), operand, expected];
        let (op, operands) = self.checked(access, memory, &operands[..access.arity()]);
        if access.has_result() {
            return self.program.compute(op, &operands);
        }
        self.write(op, &operands);
        Temp::default()
    }

    fn load_local(&mut self, word: ValueId, vector: usize) -> Temp {
        if let Some(word) = self.kernel.code.constant(word) {
            return self.program.compute(MachineOp::Read(fixed_local(&self.program, word, vector)), &[]);
        }
        let access = if self.is_uniform(word) { Access::ReadRun } else { Access::Gather };
        let word = self.temp(word, vector);
        let index = self.guards.local(&mut self.program, word, vector);
        self.read(access, LOCALS, index)
    }

    fn store_local(&mut self, store: &Inst, vector: usize) {
        if let Some(word) = self.kernel.code.constant(store.args[0]) {
            let fixed = fixed_local(&self.program, word, vector);
            let merged = self.merged(store, vector, MachineOp::Read(fixed), &[]);
            return self.write(MachineOp::Write(fixed), &[merged]);
        }
        let [word, value, mask, _] = self.operands(store, vector);
        let index = self.guards.local(&mut self.program, word, vector);
        if self.is_uniform(store.args[0]) {
            let merged = self.merged(store, vector, MachineOp::Indexed(Access::ReadRun, LOCALS), &[index]);
            self.write(MachineOp::Indexed(Access::WriteRun, LOCALS), &[index, merged]);
        } else {
            self.write(MachineOp::Indexed(Access::Scatter, LOCALS), &[index, value, mask]);
        }
    }

    /// What a masked store leaves in a vector that `read` reads.
    fn merged(&mut self, store: &Inst, vector: usize, read: MachineOp<T::Special>, operands: &[Temp]) -> Temp {
        let [_, value, mask, _] = self.operands(store, vector);
        if self.is_always_on(store.args[2]) {
            return value;
        }
        let old = self.program.compute(read, operands);
        self.program.prim(Prim::Select, &[mask, value, old])
    }
}
