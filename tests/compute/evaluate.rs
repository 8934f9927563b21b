//! What a program leaves in its memories, by the rules of `docs/support.md`, one invocation and statement at a time.

use crate::program::*;

const SUBGROUP: u32 = 8;

/// The final bytes of each memory. Only those of buffers mean anything.
pub fn memories(program: &Program) -> Vec<Vec<u8>> {
    let mut memories: Vec<Vec<u8>> = program.memories.iter().map(|memory| memory.bytes.clone()).collect();
    let size: u32 = program.workgroup.iter().product();
    for number in 0..program.grid.iter().product() {
        for (bytes, memory) in memories.iter_mut().zip(&program.memories) {
            match memory.space {
                Space::Workgroup => bytes.fill(0),
                // The invocations' arrays lie one after another.
                Space::Function => *bytes = memory.bytes.repeat(size as usize),
                Space::ReadOnlyBuffer | Space::Buffer => {}
            }
        }
        let (group, variables) = (coordinates(number, program.grid), vec![0; program.variables]);
        let invocation = |index| Invocation { program, group, index, variables: variables.clone(), left_by: None };
        let mut invocations: Vec<Invocation> = (0..size).map(invocation).collect();
        run(&program.body, invocations.iter_mut().collect(), &mut memories);
    }
    memories
}

fn coordinates(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

struct Invocation<'a> {
    program: &'a Program,
    group: [u32; 3],
    index: u32,
    variables: Vec<u32>,
    left_by: Option<Exit>,
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Break,
    Continue,
    Return,
}

/// All finish a statement before any starts the next, so a barrier has nothing to do.
fn run(block: &[Statement], mut active: Vec<&mut Invocation>, memories: &mut [Vec<u8>]) {
    for statement in block {
        match statement {
            Statement::If(condition, then, otherwise) => {
                let (yes, no) = active.iter_mut().map(|it| &mut **it).partition(|it| it.holds(condition));
                run(then, yes, memories);
                run(otherwise, no, memories);
            }
            Statement::Loop { condition, counter, next, body } => {
                let mut looping: Vec<&mut Invocation> = active.iter_mut().map(|it| &mut **it).collect();
                looping.retain(|it| it.holds(condition));
                while !looping.is_empty() {
                    run(body, looping.iter_mut().map(|it| &mut **it).collect(), memories);
                    looping.retain_mut(|it| it.next_round(*counter, next) && it.holds(condition));
                }
            }
            simple => active.iter_mut().for_each(|it| it.step(simple, memories)),
        }
        active.retain(|it| it.left_by.is_none());
    }
}

impl Invocation<'_> {
    /// False if it has left the loop.
    fn next_round(&mut self, counter: usize, next: &Expression) -> bool {
        if self.left_by == Some(Exit::Return) || self.left_by.take() == Some(Exit::Break) {
            return false;
        }
        self.variables[counter] = self.value(next);
        true
    }

    fn step(&mut self, statement: &Statement, memories: &mut [Vec<u8>]) {
        match statement {
            Statement::Assign(variable, value) => self.variables[*variable] = self.value(value),
            Statement::Load(place, variables) => {
                let (scalar, addresses) = self.addresses(place);
                for (variable, address) in variables.clone().zip(addresses) {
                    self.variables[variable] = address.map_or(0, |at| read(&memories[place.memory][at..], scalar));
                }
            }
            Statement::Store(place, values) => {
                let (scalar, addresses) = self.addresses(place);
                for (value, address) in values.iter().zip(addresses) {
                    if let Some(at) = address {
                        write(&mut memories[place.memory][at..], scalar, self.value(value));
                    }
                }
            }
            Statement::Atomic { place, op, operand, old } => {
                let mut before = 0;
                if let Some(at) = self.addresses(place).1[0] {
                    let bytes = &mut memories[place.memory][at..];
                    before = read(bytes, Scalar::U32);
                    write(bytes, Scalar::U32, self.after_atomic(op, before, self.value(operand)));
                }
                if let Some(old) = old {
                    self.variables[*old] = before;
                }
            }
            Statement::Break => self.left_by = Some(Exit::Break),
            Statement::Continue => self.left_by = Some(Exit::Continue),
            Statement::Return => self.left_by = Some(Exit::Return),
            Statement::Barrier => {}
            Statement::If(..) | Statement::Loop { .. } => unreachable!("the workgroup runs these together"),
        }
    }

    /// The first byte of each scalar of the place, or none if it is outside.
    fn addresses(&self, place: &Place) -> (Scalar, Vec<Option<usize>>) {
        let memory = &self.program.memories[place.memory];
        let (view, len) = (memory.views[place.view], memory.bytes.len());
        let (mut field, component) = match &place.part {
            Part::Whole => (0, 0),
            Part::Field(field) => (self.value(field), 0),
            Part::Component(field, component) => (self.value(field), *component),
        };
        let (mut index, mut base) = (self.value(&place.index), 0);
        if memory.space == Space::Function {
            (index, field) = (index.min(memory.length(place.view) - 1), field.min(view.fields() - 1));
            base = self.index as usize * len;
        }
        let element = u64::from(memory.offset) + u64::from(index) * u64::from(view.stride);
        let (start, bytes) = (element + u64::from(field) * u64::from(view.field_bytes()), view.scalar.bytes());
        let address = |scalar: u32| {
            let at = start + u64::from((component + scalar) * bytes);
            (field < view.fields() && at + u64::from(bytes) <= len as u64).then(|| base + at as usize)
        };
        (view.scalar, (0..view.scalars_in(&place.part)).map(address).collect())
    }

    fn after_atomic(&self, op: &Atomic, old: u32, operand: u32) -> u32 {
        let op = match op {
            Atomic::IAdd => Binary::IAdd,
            Atomic::ISub => Binary::ISub,
            Atomic::And => Binary::BitwiseAnd,
            Atomic::Or => Binary::BitwiseOr,
            Atomic::Xor => Binary::BitwiseXor,
            Atomic::UMin => Binary::UMin,
            Atomic::UMax => Binary::UMax,
            Atomic::SMin => Binary::SMin,
            Atomic::SMax => Binary::SMax,
            Atomic::CompareExchange(expected) if old != self.value(expected) => return old,
            Atomic::Exchange | Atomic::CompareExchange(_) => return operand,
        };
        apply(op, old, operand)
    }

    fn holds(&self, Condition(comparison, left, right): &Condition) -> bool {
        let (left, right) = (self.value(left), self.value(right));
        match comparison {
            Comparison::IEqual => left == right,
            Comparison::INotEqual => left != right,
            Comparison::ULessThan => left < right,
            Comparison::UGreaterThanEqual => left >= right,
            Comparison::SLessThan => (left as i32) < right as i32,
            Comparison::SGreaterThanEqual => left as i32 >= right as i32,
        }
    }

    fn value(&self, expression: &Expression) -> u32 {
        let Program { workgroup, grid, push_constants, .. } = self.program;
        let local = |axis: usize| coordinates(self.index, *workgroup)[axis];
        match *expression {
            Expression::Constant(constant) => constant,
            Expression::PushConstant(at) => push_constants[at],
            Expression::Variable(variable) => self.variables[variable],
            Expression::Id(Id::GlobalInvocationId, axis) => self.group[axis] * workgroup[axis] + local(axis),
            Expression::Id(Id::LocalInvocationId, axis) => local(axis),
            Expression::Id(Id::WorkgroupId, axis) => self.group[axis],
            Expression::Id(Id::NumWorkgroups, axis) => grid[axis],
            Expression::Index(Index::LocalInvocationIndex) => self.index,
            Expression::Index(Index::SubgroupLocalInvocationId) => self.index % SUBGROUP,
            Expression::Index(Index::SubgroupId) => self.index / SUBGROUP,
            Expression::Index(Index::SubgroupSize) => SUBGROUP,
            Expression::Index(Index::NumSubgroups) => workgroup.iter().product::<u32>().div_ceil(SUBGROUP),
            Expression::Binary(op, ref operands) => apply(op, self.value(&operands[0]), self.value(&operands[1])),
            Expression::Select(ref condition, ref values) => self.value(&values[usize::from(!self.holds(condition))]),
        }
    }
}

fn apply(op: Binary, left: u32, right: u32) -> u32 {
    match op {
        Binary::IAdd => left.wrapping_add(right),
        Binary::ISub => left.wrapping_sub(right),
        Binary::IMul => left.wrapping_mul(right),
        Binary::UDiv => left / right,
        Binary::UMod => left % right,
        Binary::BitwiseAnd => left & right,
        Binary::BitwiseOr => left | right,
        Binary::BitwiseXor => left ^ right,
        Binary::ShiftLeftLogical => left << right,
        Binary::ShiftRightLogical => left >> right,
        Binary::ShiftRightArithmetic => (left as i32 >> right) as u32,
        Binary::UMin => left.min(right),
        Binary::UMax => left.max(right),
        Binary::SMin => (left as i32).min(right as i32) as u32,
        Binary::SMax => (left as i32).max(right as i32) as u32,
    }
}

fn read(bytes: &[u8], scalar: Scalar) -> u32 {
    let bits = bytes[..scalar.bytes() as usize].iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
    match scalar {
        Scalar::I8 => bits as i8 as u32,
        Scalar::I16 => bits as i16 as u32,
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::F32 => bits,
    }
}

fn write(bytes: &mut [u8], scalar: Scalar, word: u32) {
    let len = scalar.bytes() as usize;
    bytes[..len].copy_from_slice(&word.to_le_bytes()[..len]);
}
