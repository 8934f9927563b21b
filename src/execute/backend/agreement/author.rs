//! Random programs, as trees that proptest can shrink, and the kernels that they stand for.

use proptest::collection::vec;
use proptest::prelude::*;

use super::dice::Dice;
use super::driver::{BUFFER, INPUT_ROWS, INVERT_ROW, LANE_ROW, OUT_OF_FUEL, TABLE, UNIFORM_ROW, put_all};
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::{Branch, Builder, DoubleOp, Half, Kernel, Op, Prim, ValueId, Word};

const LOCAL_WORDS: u32 = 5;

/// Each has a seed of its own, so that it stays much the same when others are taken away.
#[derive(Clone, Debug)]
enum Statement {
    Simple { seed: u64 },
    If { seed: u64, body: Vec<Statement> },
    Loop { seed: u64, before_exit: Vec<Statement>, after_exit: Vec<Statement> },
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    variables: u32,
    body: Vec<Statement>,
}

fn seed() -> impl Strategy<Value = u64> {
    any::<u64>().no_shrink()
}

fn block(depth: u32) -> BoxedStrategy<Vec<Statement>> {
    let simple = seed().prop_map(|seed| Statement::Simple { seed });
    if depth == 0 {
        return vec(simple, 0..10).boxed();
    }
    let inner = block(depth - 1);
    let branch = (seed(), inner.clone()).prop_map(|(seed, body)| Statement::If { seed, body });
    let repeat = (seed(), inner.clone(), inner).prop_map(|(seed, before_exit, after_exit)| Statement::Loop {
        seed,
        before_exit,
        after_exit,
    });
    vec(prop_oneof![10 => simple, 2 => branch, 1 => repeat], 0..12).boxed()
}

pub(super) fn programs() -> impl Strategy<Value = Program> {
    (proptest::sample::select(&[2, 5, 9, 30]), block(3), block(0))
        .prop_map(|(variables, nested, flat)| Program { variables, body: [nested, flat].concat() })
}

impl Program {
    pub fn kernel(&self, builder: Builder) -> Kernel {
        let input = |row| builder.emit(Op::Get(row), &[]);
        let inputs = [2, 3, 4, 5].map(input);
        let mut author = Author {
            builder: &builder,
            dice: Dice(0),
            prims: Prim::all().into_iter().filter(|&prim| prim != Prim::ReplaceNan).collect(),
            inputs,
            variables: (0..self.variables).map(|number| inputs[number as usize % 4] ^ (number / 4)).collect(),
            recent: Vec::new(),
            counters: Vec::new(),
            lane: input(LANE_ROW),
        };
        author.block(builder.word(u32::MAX), &self.body);
        let locals = (0..LOCAL_WORDS).map(|word| builder.emit(Op::LoadLocal, &[builder.word(word).value]));
        put_all(&builder, &author.variables.into_iter().chain(locals).collect::<Vec<_>>());
        let row = builder.emit(Op::GetFirst(UNIFORM_ROW), &[]) & 3;
        builder.emit(Op::PutAt { first: INPUT_ROWS + self.variables + 2, count: 3 }, &[inputs[0].value, row.value]);
        Kernel::build(builder, LOCAL_WORDS, None)
    }
}

/// Applies a primitive, and replaces the NaNs that it may compute, as the lift does.
pub(super) fn apply<'b>(builder: &'b Builder, prim: Prim, operands: [ValueId; 4]) -> Word<'b> {
    use Prim::{Ceil, FAdd, FDiv, FMul, FSub, Floor, Fma, Fms, Fnma, RoundEven, Sqrt, Trunc};
    let emit = |prim: Prim| builder.emit(Op::Prim(prim), &operands[..prim.arity()]);
    match prim {
        FAdd
        | FSub
        | FMul
        | FDiv
        | Sqrt
        | Floor
        | Ceil
        | Trunc
        | RoundEven
        | Fma
        | Fms
        | Fnma
        | Prim::Double(DoubleOp::ToFloat, _) => emit(prim).float().canonical().bits(),
        Prim::Double(DoubleOp::Lt | DoubleOp::Eq | DoubleOp::ReplaceNan, _) => emit(prim),
        Prim::Double(op, half) => {
            let [low, high] = [Half::Low, Half::High].map(|half| emit(Prim::Double(op, half)));
            let result = Double { low, high }.canonical();
            if half == Half::Low { result.low } else { result.high }
        }
        _ => emit(prim),
    }
}

/// Writes a program over variables. As in a shader, lanes that are off keep their values, so that it doesn't matter
/// which lanes run together.
struct Author<'b> {
    builder: &'b Builder,
    dice: Dice,
    prims: Vec<Prim>,
    inputs: [Word<'b>; 4],
    variables: Vec<Word<'b>>,
    /// The parts of the statement that is being written. Identities need operands that are related.
    recent: Vec<Word<'b>>,
    /// The counters of the open loops, which are the same in all lanes.
    counters: Vec<Word<'b>>,
    lane: Word<'b>,
}

impl<'b> Author<'b> {
    fn operand(&mut self) -> Word<'b> {
        let operand = match self.dice.below(20) {
            0 | 1 => self.builder.word(self.dice.word()),
            2..=4 => self.builder.word(self.dice.neutral_word()),
            5 => self.builder.word(self.dice.bits() % 12).load_from(TABLE),
            6 if !self.counters.is_empty() => self.dice.pick(&self.counters),
            7 if self.dice.below(4) == 0 => self.builder.lane(),
            8..=10 if !self.recent.is_empty() => self.dice.pick(&self.recent),
            11 => !self.operand(),
            12 => self.operand().slt(self.operand()),
            13 => self.operand().umin(self.dice.word()),
            // It recurs, to be shared, and no loop changes it.
            14 => (self.dice.pick(&self.inputs).float() * 0.5).canonical().bits(),
            _ => self.dice.pick(&self.variables),
        };
        self.recent.push(operand);
        operand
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
            _ => ((self.lane & 63) ^ (self.dice.bits() % 32)).slt(self.dice.bits() % 12),
        }
    }

    fn expression(&mut self, depth: u32) -> Word<'b> {
        if depth == 0 {
            return self.operand();
        }
        match self.dice.below(32) {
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
            8 => (self.lane * self.dice.pick(&[0, 1, 3]) + self.index()).read_from(TABLE),
            9 => self.builder.emit(
                Op::Unzip(self.dice.pick(&[Half::Low, Half::High])),
                &[self.operand().value, self.operand().value],
            ),
            10..=16 => {
                let prim = self.dice.pick(&[Prim::And, Prim::AndNot, Prim::Or, Prim::Xor, Prim::IAdd, Prim::Select]);
                let inner = self.primitive(prim, depth - 1);
                let operands = [inner, self.operand(), self.operand(), inner].map(|it| it.value);
                apply(self.builder, prim, operands)
            }
            _ => {
                let prim = self.dice.pick(&self.prims);
                self.primitive(prim, depth - 1)
            }
        }
    }

    fn primitive(&mut self, prim: Prim, depth: u32) -> Word<'b> {
        let operands = [depth, 0, depth, 0].map(|depth| self.expression(depth).value);
        let result = apply(self.builder, prim, operands);
        self.recent.push(result);
        result
    }

    fn assign(&mut self, mask: Word<'b>, value: Word<'b>) {
        let variable = self.dice.below(self.variables.len());
        self.variables[variable] = mask.select(value, self.variables[variable]);
    }

    fn block(&mut self, mask: Word<'b>, statements: &[Statement]) {
        for statement in statements {
            let (Statement::Simple { seed } | Statement::If { seed, .. } | Statement::Loop { seed, .. }) = statement;
            self.dice = Dice(*seed);
            self.recent.clear();
            match statement {
                Statement::Simple { .. } => self.simple(mask),
                Statement::If { body, .. } => {
                    let (mask, before) = (mask & self.condition(), self.variables.clone());
                    self.variables = self.builder.if_any(mask, &before, || {
                        self.block(mask, body);
                        self.variables.clone()
                    });
                }
                Statement::Loop { seed, before_exit, after_exit } => self.repeat(mask, *seed, before_exit, after_exit),
            }
        }
    }

    fn simple(&mut self, mask: Word<'b>) {
        let builder = self.builder;
        match self.dice.below(16) {
            0 => _ = builder.emit(Op::StoreLocal, &[self.index().value, self.operand().value, mask.value]),
            1 => self.buffer_index().store_to(BUFFER, self.operand(), mask),
            2 => {
                builder.emit(Op::Put(LANE_ROW), &[self.operand().value]);
                builder.emit(Op::Yield(INVERT_ROW), &[]);
                self.assign(mask, builder.emit(Op::Get(LANE_ROW), &[]));
            }
            3 => self.rotate(mask),
            4..=7 => {
                let value = self.expression(2);
                self.assign(mask, value);
            }
            // The old value stays in play, so that no fault in it is hidden.
            _ => {
                let (variable, value) = (self.dice.below(self.variables.len()), self.expression(2));
                self.variables[variable] = mask.select(self.variables[variable] ^ value, self.variables[variable]);
            }
        }
    }

    /// Without a mask this only renames, which makes cycles of moves on the edges that follow.
    fn rotate(&mut self, mask: Word<'b>) {
        let count = 1 + self.dice.below(self.variables.len());
        let before = self.variables[..count].to_vec();
        for variable in 0..count {
            self.variables[variable] = mask.select(before[(variable + 1) % count], before[variable]);
        }
    }

    fn values(&self) -> Vec<ValueId> {
        self.variables.iter().map(|it| it.value).collect()
    }

    fn set_values(&mut self, values: &[ValueId]) {
        self.variables = values.iter().map(|&value| self.builder.wrap(value)).collect();
    }

    /// A counted loop, which lanes may leave early.
    fn repeat(&mut self, outer: Word<'b>, seed: u64, before_exit: &[Statement], after_exit: &[Statement]) {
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
        self.block(mask, before_exit);
        self.dice = Dice(!seed);
        self.recent.clear();
        let remaining = mask.and_not(self.condition());
        if diverges && remaining.constant().is_none() {
            mask = remaining;
            leave_if_none(mask, self.values());
        }
        self.block(mask, after_exit);
        self.counters.pop();
        let next = [vec![(counter + 1).value, mask.value], self.values()].concat();
        builder.repeat(builder.jump(), head, next);
        builder.end_loop();
        self.set_values(&builder.join(&exits));
    }
}
