//! Builds random kernels, and checks that every back end at every width gives the same bits.

use std::sync::atomic::AtomicU32;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::machine::{Executable, Machine, Memory};
use super::portable::Plan;
use crate::execute::kernel::{
    Branch, Builder, DoubleOp, Half, Kernel, MemoryId, Op, Prim, VECTOR_LANES, ValueId, Word,
};

const LANES: usize = 32;
const INPUT_ROWS: u32 = 7;
const LOCAL_WORDS: u32 = 5;
const TABLE: MemoryId = MemoryId { index: 0, constant: true };
/// Each lane has two words of it. The last lane's second one is past the end.
const BUFFER: MemoryId = MemoryId { index: 1, constant: false };
const BUFFER_WORDS: usize = 2 * LANES - 1;
const LANE_ROW: u32 = 1;
/// Its first word is the same for every group.
const UNIFORM_ROW: u32 = 6;
const OUT_OF_FUEL: u32 = 0;
const INVERT_ROW: u32 = u32::MAX;
const MOST_REQUESTS: usize = 5_000;

const EDGE_WORDS: [u32; 12] = [0, 1, 2, 7, 31, 32, 33, 256, 0x7FFF_FFFF, 0x8000_0000, 0x8000_0001, u32::MAX];
const EDGE_FLOATS: [f32; 10] = [0.5, -0.5, 1.0, -1.5, 2.5, 1e-40, 2_147_483_648.0, f32::MAX, f32::INFINITY, f32::NAN];

fn prims() -> Vec<Prim> {
    use Prim::*;
    let mut all = vec![FAdd, FSub, FMul, FDiv, FMin, FMax, Sqrt, Floor, Ceil, Trunc, RoundEven, Fma, Fms, Fnma];
    all.extend([FEq, FNe, FLt, FLe, IAdd, ISub, IMul, UMulHigh, SDiv, SMin, SMax, UMin, UMax, IAbs, IEq, SLt]);
    all.extend([And, AndNot, Or, Xor, Shl, Shr, Sar, Select, IntToFloat, FloatToInt, ReplaceNan]);
    let arithmetic = [DoubleOp::Add, DoubleOp::Sub, DoubleOp::Mul, DoubleOp::Div, DoubleOp::Sqrt, DoubleOp::Floor];
    let others = [DoubleOp::Lt, DoubleOp::Eq, DoubleOp::FromFloat, DoubleOp::ToFloat, DoubleOp::ReplaceNan];
    all.extend(arithmetic.into_iter().chain(others).flat_map(|op| [Double(op, Half::Low), Double(op, Half::High)]));
    all
}

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as u32
    }

    fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn word(&mut self) -> u32 {
        match self.below(4) {
            0 => self.pick(&EDGE_WORDS),
            1 => self.pick(&EDGE_FLOATS).to_bits(),
            2 => (self.bits() as i32 as f32 / 1e8).to_bits(),
            _ => self.bits(),
        }
    }
}

/// Applies a primitive, and turns every NaN that it makes into the same one.
fn apply<'b>(builder: &'b Builder, prim: Prim, operands: [ValueId; 4]) -> Word<'b> {
    use Prim::*;
    let emit = |prim: Prim| builder.emit(Op::Prim(prim), &operands[..prim.arity()]);
    let result = emit(prim);
    let is_number = match prim {
        FAdd | FSub | FMul | FDiv | Sqrt | Floor | Ceil | Trunc | RoundEven | Fma | Fms | Fnma => {
            result.float().eq(result.float())
        }
        Double(DoubleOp::ToFloat, _) => result.float().eq(result.float()),
        Double(DoubleOp::Lt | DoubleOp::Eq | DoubleOp::ReplaceNan, _) => return result,
        Double(op, _) => {
            let [low, high] = [Half::Low, Half::High].map(|half| emit(Double(op, half)).value);
            builder.emit(Op::Prim(Double(DoubleOp::Eq, Half::Low)), &[low, high, low, high])
        }
        _ => return result,
    };
    is_number.select(result, f32::NAN.to_bits())
}

/// Writes a program over variables. As in a shader, lanes that are off keep their values, so that it doesn't matter
/// which lanes run together.
struct Author<'b> {
    builder: &'b Builder,
    dice: Dice,
    prims: Vec<Prim>,
    variables: Vec<Word<'b>>,
    /// The counters of the open loops, which are the same in all lanes.
    counters: Vec<Word<'b>>,
    lane: Word<'b>,
}

impl<'b> Author<'b> {
    fn operand(&mut self) -> Word<'b> {
        match self.dice.below(12) {
            0 => self.builder.word(self.dice.word()),
            1 => self.builder.word(self.dice.bits() % 12).load_from(TABLE),
            2 if !self.counters.is_empty() => self.dice.pick(&self.counters),
            3 if self.dice.below(4) == 0 => self.builder.lane(),
            _ => self.dice.pick(&self.variables),
        }
    }

    fn index(&mut self) -> Word<'b> {
        self.operand() & self.dice.pick(&[3, 7, 15, u32::MAX])
    }

    fn buffer_index(&mut self) -> Word<'b> {
        self.lane * 2 + (self.operand() & 1)
    }

    /// Only its sign bits count. Some leave whole vectors empty.
    fn condition(&mut self) -> Word<'b> {
        match self.dice.below(3) {
            0 => self.operand(),
            1 => self.operand() & self.operand() & (self.operand() << 31),
            _ => (self.lane ^ (self.dice.bits() % 32)).slt(self.dice.bits() % 12),
        }
    }

    fn expression(&mut self, depth: u32) -> Word<'b> {
        if depth == 0 {
            return self.operand();
        }
        match self.dice.below(16) {
            0 => self.index().load_from(TABLE),
            1 => self.buffer_index().load_from(BUFFER),
            2 => self.builder.emit(Op::LoadLocal, &[self.index().value]),
            3 => self.builder.emit(Op::Quad(self.dice.bits() as u8), &[self.operand().value]),
            4 => self.operand().shuffle(self.operand()),
            5 => self.operand().ballot(),
            6 => {
                let index = self.index().umin(9).value;
                let [low, high] =
                    [Half::Low, Half::High].map(|half| self.builder.emit(Op::LoadPair(TABLE, half), &[index]));
                self.dice.pick(&[low, high, low - high])
            }
            7 => self.builder.emit(Op::GetFirst(UNIFORM_ROW), &[]),
            _ => {
                let prim = self.dice.pick(&self.prims);
                let operands = [depth - 1, 0, depth - 1, 0].map(|depth| self.expression(depth).value);
                apply(self.builder, prim, operands)
            }
        }
    }

    fn assign(&mut self, mask: Word<'b>, value: Word<'b>) {
        let at = self.dice.below(self.variables.len());
        self.variables[at] = mask.select(value, self.variables[at]);
    }

    fn block(&mut self, mask: Word<'b>, depth: u32) {
        for _ in 0..1 + self.dice.below(10) {
            self.statement(mask, depth);
        }
    }

    fn statement(&mut self, mask: Word<'b>, depth: u32) {
        let builder = self.builder;
        match self.dice.below(20) {
            0 | 1 if depth > 0 => {
                let (mask, before) = (mask & self.condition(), self.variables.clone());
                self.variables = builder.if_any(mask, &before, || {
                    self.block(mask, depth - 1);
                    self.variables.clone()
                });
            }
            2 | 3 if depth > 0 => self.repeat(mask, depth - 1),
            4 => _ = builder.emit(Op::StoreLocal, &[self.index().value, self.operand().value, mask.value]),
            5 => _ = builder.emit(Op::Store(BUFFER), &[self.buffer_index().value, self.operand().value, mask.value]),
            6 => {
                builder.emit(Op::Put(LANE_ROW), &[self.operand().value]);
                builder.emit(Op::Yield(INVERT_ROW), &[]);
                self.assign(mask, builder.emit(Op::Get(LANE_ROW), &[]));
            }
            7 => self.rotate(mask),
            _ => {
                let value = self.expression(2) ^ self.operand();
                self.assign(mask, value);
            }
        }
    }

    /// Without a mask this only renames, which makes cycles of moves on the edges that follow.
    fn rotate(&mut self, mask: Word<'b>) {
        let count = 1 + self.dice.below(self.variables.len());
        let before = self.variables[..count].to_vec();
        (0..count).for_each(|at| self.variables[at] = mask.select(before[(at + 1) % count], before[at]));
    }

    fn values(&self) -> Vec<ValueId> {
        self.variables.iter().map(|it| it.value).collect()
    }

    fn set_values(&mut self, values: &[ValueId]) {
        self.variables = values.iter().map(|&value| self.builder.wrap(value)).collect();
    }

    /// A counted loop, which lanes may leave early.
    fn repeat(&mut self, outer: Word<'b>, depth: u32) {
        let (builder, diverges) = (self.builder, self.dice.below(2) == 0);
        let (head, params) = builder.begin_loop([vec![builder.word(0).value, outer.value], self.values()].concat());
        let (counter, mut mask) = (builder.wrap(params[0]), if diverges { builder.wrap(params[1]) } else { outer });
        self.set_values(&params[2..]);
        self.counters.push(counter);
        let mut exits = Vec::new();
        let mut leave_if_none = |mask, values| match builder.branch_if_none(mask) {
            Branch::Maybe(edge) => exits.push((edge, values)),
            Branch::Never => {}
            Branch::Always(_) => unreachable!("the masks of exits are not constant"),
        };
        leave_if_none(counter.slt(1 + self.dice.bits() % 3), self.values());
        builder.emit(Op::Tick(OUT_OF_FUEL), &[self.lane.value]);
        self.block(mask, depth);
        let remaining = mask.and_not(self.condition());
        if diverges && remaining.constant().is_none() {
            mask = remaining;
            leave_if_none(mask, self.values());
            self.block(mask, depth);
        }
        self.counters.pop();
        let next = [vec![(counter + 1).value, mask.value], self.values()].concat();
        builder.repeat(builder.jump(), head, next);
        builder.end_loop();
        self.set_values(&builder.join(&exits));
    }
}

fn put_all(builder: &Builder, results: &[Word]) {
    (INPUT_ROWS..).zip(results).for_each(|(row, result)| _ = builder.emit(Op::Put(row), &[result.value]));
}

fn random_kernel(seed: u64) -> Kernel {
    let (builder, mut dice) = (Builder::default(), Dice(seed));
    let input = |row| builder.emit(Op::Get(row), &[]);
    let variables = (0..dice.pick(&[2, 5, 9, 30])).map(|at| input(2 + at % 4) ^ (at / 4)).collect();
    let lane = input(LANE_ROW);
    let mut author = Author { builder: &builder, dice, prims: prims(), variables, counters: Vec::new(), lane };
    (0..2).for_each(|_| author.block(builder.word(u32::MAX), 3));
    let locals = (0..LOCAL_WORDS).map(|at| builder.emit(Op::LoadLocal, &[builder.word(at).value]));
    let row = builder.emit(Op::GetFirst(UNIFORM_ROW), &[]) & 3;
    let picked = author.operand();
    put_all(&builder, &author.variables.into_iter().chain(locals).collect::<Vec<_>>());
    builder.emit(Op::PutAt { first: INPUT_ROWS + 2, count: 3 }, &[picked.value, row.value]);
    Kernel::new(builder.finish(), LOCAL_WORDS)
}

/// Answers requests until the kernel ends. Fuel is short, so that ticks yield too.
fn drive(machine: &mut dyn Machine, lanes: std::ops::Range<usize>) {
    *machine.fuel() = 1;
    let mut request = machine.start();
    for _ in 0..MOST_REQUESTS {
        let Some(wanted) = request else { break };
        if wanted == OUT_OF_FUEL {
            assert_eq!(std::mem::replace(machine.fuel(), 2), -1);
            assert!(machine.rows().iter().zip(lanes.clone()).all(|(&word, lane)| word as usize == lane));
        } else {
            machine.rows()[LANE_ROW as usize * lanes.len()..][..lanes.len()].iter_mut().for_each(|it| *it = !*it);
        }
        request = machine.resume();
    }
    assert_eq!((request, machine.resume()), (None, None), "the kernel ends");
}

/// The output rows of every lane, and then the buffer.
fn results(kernel: &Kernel, executable: &dyn Executable, seed: u64) -> Vec<u32> {
    let mut dice = Dice(!seed);
    let table: Vec<u32> = (0..11).map(|_| dice.word()).collect();
    // One word more than is bound, which a store past the end would change.
    let buffer: Vec<AtomicU32> = (0..=BUFFER_WORDS).map(|_| dice.word().into()).collect();
    let memories = [Memory::Constant(&table), Memory::Shared(&buffer[..BUFFER_WORDS])];
    let job_values = kernel.job_values(|memory, index| memories[usize::from(memory.index)].load(index));
    let (mut machine, width) = (executable.machine(&job_values, &memories), executable.lanes());
    let mut words = Vec::new();
    for first in (0..LANES).step_by(width) {
        for lane in 0..width {
            (0..UNIFORM_ROW as usize).for_each(|row| machine.rows()[row * width + lane] = dice.word());
            machine.rows()[LANE_ROW as usize * width + lane] = (first + lane) as u32;
        }
        machine.rows()[UNIFORM_ROW as usize * width] = seed as u32;
        drive(&mut *machine, first..first + width);
        let outputs = &machine.rows()[INPUT_ROWS as usize * width..];
        words.extend((0..width).flat_map(|lane| outputs[lane..].iter().step_by(width)));
    }
    words.extend(buffer.iter().map(|word| word.load(std::sync::atomic::Ordering::Relaxed)));
    words
}

fn check(kernel: &Kernel, seed: u64) {
    let expected = results(kernel, &Plan::new(kernel, LANES), seed);
    assert_eq!(results(kernel, &Plan::new(kernel, LANES).for_any_cpu(), seed), expected, "portable, for any CPU");
    assert_eq!(results(kernel, &Plan::new(kernel, VECTOR_LANES), seed), expected, "portable, with one vector");
    #[cfg(target_arch = "x86_64")]
    for vectors in [1, 2, 4] {
        if let Some(native) = super::native::compile_for_vectors(kernel, vectors) {
            assert_eq!(results(kernel, &native, seed), expected, "native, with {vectors} vectors");
        }
    }
}

#[test]
fn every_primitive_agrees_on_edge_values() {
    let builder = Builder::default();
    let [a, b, c, d] = [2, 3, 4, 5].map(|row| builder.emit(Op::Get(row), &[]).value);
    let seconds = [b, a, builder.word(5).value, builder.word(32).value, builder.word(0x8000_0100).value];
    let cases = prims().into_iter().flat_map(|prim| seconds.map(|second| apply(&builder, prim, [a, second, c, d])));
    put_all(&builder, &cases.collect::<Vec<_>>());
    let kernel = Kernel::new(builder.finish(), 0);
    (0..40).for_each(|seed| check(&kernel, seed));
}

#[test]
fn stores_go_in_lane_order_and_never_to_constant_memory() {
    let builder = Builder::default();
    let [lane, index] = [LANE_ROW, 2].map(|row| builder.emit(Op::Get(row), &[]));
    for memory in [MemoryId { constant: false, ..TABLE }, BUFFER] {
        builder.emit(Op::Store(memory), &[(index & 0x8000_0003).value, lane.value, builder.word(1 << 31).value]);
    }
    put_all(&builder, &[(index & 3).load_from(MemoryId { constant: false, ..TABLE })]);
    check(&Kernel::new(builder.finish(), 0), 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_kernels_agree(seed: u64) {
        check(&random_kernel(seed), seed);
    }
}
