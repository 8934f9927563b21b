//! Turns a kernel into machine IR for a group of several vectors.
//!
//! The vectors' instructions take turns, so that one's latency is hidden by the others' work. A value that is the same
//! in all lanes is computed once.

mod accesses;

use std::cell::OnceCell;

use super::guard;
use super::mir::{
    Access, Action, Array, Checked, Class, Control, Dimensions, Edge, Fixed, MOST_OPERANDS, MachineOp, MaskForm,
    Pooled, Program, Temp,
};
use super::select::select;
use super::target::Target;
use crate::execute::kernel::{EdgeId, Inst, Kernel, Op, Prim, Spread, VECTOR_LANES, ValueId};

struct Widener<'k, T: Target> {
    kernel: &'k Kernel,
    vectors: usize,
    program: Program<T::Special>,
    /// Which values are kept as masks. It is empty if the target has no such class.
    masks: Vec<bool>,
    /// A value's temporary for each vector, and then the next value's.
    temps: Vec<Temp>,
    /// Only atomics ask for it.
    last_uses: OnceCell<Vec<u32>>,
}

/// Those that hold one of the kernel's vectors.
fn registers_per_vector<T: Target>() -> usize {
    VECTOR_LANES.div_ceil(T::LANES)
}

pub(super) fn widen<T: Target>(kernel: &Kernel, vectors: usize) -> Program<T::Special> {
    assert!(vectors.is_power_of_two() && vectors >= registers_per_vector::<T>());
    let code = &kernel.code;
    let has_locals = code.insts.iter().any(|inst| matches!(inst.op, Op::LoadLocal | Op::StoreLocal));
    let local_rows = if has_locals { kernel.local_words.max(1) as usize } else { 0 };
    let dimensions = Dimensions { lanes: T::LANES, vectors, exchange_rows: kernel.rows(), local_rows };
    let mut program = Program::new(dimensions, T::MASKS);
    program.insts.reserve(code.insts.len() * vectors);
    program.edges.extend(code.edges.iter().map(|edge| Edge { target: edge.target, args: Vec::new() }));

    let temps = vec![Temp::default(); code.insts.len() * vectors];
    let masks = if T::MASKS == MaskForm::Signs { Vec::new() } else { kernel.masks() };
    let mut widener = Widener::<T> { kernel, vectors, program, masks, temps, last_uses: OnceCell::new() };
    for value in code.values().take(kernel.job_len) {
        widener.define(value, |widener, vector| {
            let varying = Pooled::Job { value, first_lane: (vector * T::LANES) as u8 };
            widener.program.add_to_pool(if widener.is_uniform(value) { Pooled::Uniform(value) } else { varying })
        });
    }
    for params in &code.params {
        let mut temps = Vec::new();
        for &param in params {
            let class = if widener.is_mask(param) { Class::Mask } else { Class::Vector };
            widener.define(param, |widener, _| widener.program.new_temp(class));
            temps.extend(widener.distinct_temps(param));
        }
        widener.program.params.push(temps);
    }
    for value in kernel.body() {
        widener.instruction(value);
    }
    T::fuse(&mut widener.program);
    widener.program
}

impl<T: Target> Widener<'_, T> {
    fn is_uniform(&self, value: ValueId) -> bool {
        self.kernel.same_in_all_lanes[value.index()]
    }

    fn is_mask(&self, value: ValueId) -> bool {
        self.masks.get(value.index()) == Some(&true)
    }

    /// How many of the group's vectors differ in a value.
    fn copies(&self, value: ValueId) -> usize {
        if self.is_uniform(value) {
            1
        } else if value.index() < self.kernel.job_len {
            registers_per_vector::<T>()
        } else {
            self.vectors
        }
    }

    fn temps_of(&self, value: ValueId) -> &[Temp] {
        &self.temps[value.index() * self.vectors..][..self.vectors]
    }

    fn distinct_temps(&self, value: ValueId) -> &[Temp] {
        &self.temps_of(value)[..self.copies(value)]
    }

    fn temp(&self, value: ValueId, vector: usize) -> Temp {
        self.temps[value.index() * self.vectors + vector]
    }

    /// The signs of a value, in the form that the target takes masks in.
    fn mask(&mut self, value: ValueId, vector: usize) -> Temp {
        if T::MASKS != MaskForm::Signs && value.index() < self.kernel.job_len && self.is_uniform(value) {
            return self.program.pooled(Pooled::Sign(value));
        }
        self.program.converted(self.temp(value, vector), self.program.mask_class())
    }

    fn operands(&self, inst: &Inst, vector: usize) -> [Temp; 4] {
        inst.args.map(|operand| self.temp(operand, vector))
    }

    /// A value's temporaries for all the lanes that a shuffle in this one can reach.
    fn neighbours(&self, value: ValueId, vector: usize) -> Vec<Temp> {
        let count = registers_per_vector::<T>();
        self.temps_of(value)[vector / count * count..][..count].to_vec()
    }

    fn exchange(&self, row: u32, vector: usize) -> Fixed {
        Fixed::Exchange((row as usize * self.vectors + vector) as u32)
    }

    fn define(&mut self, value: ValueId, mut make: impl FnMut(&mut Self, usize) -> Temp) {
        let (copies, first) = (self.copies(value), value.index() * self.vectors);
        for vector in 0..self.vectors {
            self.temps[first + vector] =
                if vector < copies { make(self, vector) } else { self.temp(value, vector - copies) };
        }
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
            Op::Prim(prim) => self.define(value, |this, vector| this.prim(value, prim, vector)),
            Op::Quad(from) => {
                self.across_lanes(value, MachineOp::Quad(from), None, |this, vector| vec![this.temp(first, vector)]);
            }
            Op::Shuffle => {
                self.across_lanes(value, MachineOp::Shuffle, self.kernel.code.constant(second), |this, vector| {
                    [this.neighbours(first, vector), vec![this.temp(second, vector)]].concat()
                });
            }
            Op::Unzip(half) => self.define(value, |this, vector| {
                this.program.compute(MachineOp::Unzip(half), &[this.temp(first, vector), this.temp(second, vector)])
            }),
            Op::Ballot => {
                self.across_lanes(value, MachineOp::Ballot, None, |this, vector| this.neighbours(first, vector))
            }
            Op::Load(memory) => self.define(value, |this, vector| this.load(memory, first, vector)),
            Op::LoadPair(memory, half) => self.load_pair(value, memory, half),
            Op::Read(memory, place) => self.define(value, |this, vector| {
                let is_uniform = place.spread == Spread::Same && this.is_uniform(first);
                let access = if is_uniform { Checked::ReadUniform(place) } else { Checked::Read(place) };
                let (op, operands) = this.checked(access, memory, &[this.temp(first, vector)]);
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
            Op::Fence => self.write(MachineOp::Fence, &[]),
            Op::LoadLocal => self.define(value, |this, vector| this.load_local(first, vector)),
            Op::StoreLocal => (0..self.vectors).for_each(|vector| self.store_local(inst, vector)),
            Op::Get(row) => {
                self.define(value, |this, vector| {
                    this.program.compute(MachineOp::Read(this.exchange(row, vector)), &[])
                });
            }
            Op::GetFirst(row) => self.define(value, |this, _| {
                let index = this.program.word(0);
                this.read(Access::Broadcast, Array::Frame(this.exchange(row, 0)), index)
            }),
            Op::Put(row) => {
                for vector in 0..self.vectors {
                    self.write(MachineOp::Write(self.exchange(row, vector)), &[self.temp(first, vector)]);
                }
            }
            Op::PutAt { first: first_row, count } => {
                let row = self.temp(second, 0);
                let index = guard::row(&mut self.program, row, count.into());
                for vector in 0..self.vectors {
                    let rows = Array::Frame(self.exchange(first_row, vector));
                    self.write(MachineOp::Indexed(Access::WriteRun, rows), &[index, self.temp(first, vector)]);
                }
            }
            Op::Yield(request) => self.control(Control::Yield(request), &[]),
            Op::Tick(request) => {
                // A tick writes its operands only when it yields. What it has no room for is written every time.
                for vector in MOST_OPERANDS..self.vectors {
                    self.write(MachineOp::Write(self.exchange(0, vector)), &[self.temp(first, vector)]);
                }
                let values: Vec<Temp> = self.temps_of(first).iter().take(MOST_OPERANDS).copied().collect();
                self.control(Control::Tick(request), &values);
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
                let mut masks: Vec<_> = (0..self.copies(first)).map(|vector| self.mask(first, vector)).collect();
                while masks.len() > 1 {
                    masks = masks.chunks(2).map(|pair| self.program.prim(Prim::Or, pair)).collect();
                }
                self.pass_arguments(edge);
                self.control(Control::BranchIfNone(edge), &masks);
            }
        }
    }

    fn prim(&mut self, value: ValueId, prim: Prim, vector: usize) -> Temp {
        let inst = &self.kernel.code[value];
        let masks_taken = match prim {
            _ if self.is_mask(value) && (prim.is_logic() || prim == Prim::Select) => prim.arity(),
            Prim::Select => 1,
            _ => 0,
        };
        let mut operands = self.operands(inst, vector);
        for (operand, &arg) in operands.iter_mut().zip(&inst.args).take(masks_taken) {
            *operand = self.mask(arg, vector);
        }
        select::<T>(&mut self.program, prim, operands, self.kernel.code.constant(inst.args[1]))
    }

    /// Neighbours share the result where they have the same operands.
    fn across_lanes(
        &mut self,
        value: ValueId,
        op: MachineOp<T::Special>,
        lane: Option<u32>,
        operands_of: impl Fn(&Self, usize) -> Vec<Temp>,
    ) {
        let (mut last_operands, mut result) = (Vec::new(), Temp::default());
        self.define(value, |this, vector| {
            let operands = operands_of(this, vector);
            if operands != last_operands {
                result = T::select_across_lanes(&mut this.program, op, &operands, lane);
                last_operands = operands;
            }
            result
        });
    }

    fn pass_arguments(&mut self, edge: EdgeId) {
        let code = &self.kernel.code;
        let mut args = Vec::with_capacity(self.program.params(code[edge].target).len());
        for (&param, &arg) in code[code[edge].target].iter().zip(&code[edge].args) {
            for vector in 0..self.copies(param) {
                args.push(match self.is_mask(param) {
                    true => self.mask(arg, vector),
                    false => self.program.converted(self.temp(arg, vector), Class::Vector),
                });
            }
        }
        self.program.edges[edge.0 as usize].args = args;
    }
}
