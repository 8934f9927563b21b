//! Runs a program for one pixel, in the plainest way.

use crate::program::*;

#[derive(Debug, PartialEq)]
pub struct Pixel {
    /// None if it was discarded.
    pub output: Option<Vec<u32>>,
    pub log: u32,
}

pub fn pixel(program: &Program, coordinates: [u32; 2]) -> Pixel {
    let memory = program.globals.iter().map(first_value).collect();
    let mut lane = Lane { program, coordinates, memory, frame: Frame::default(), log: 0, is_discarded: false };
    _ = lane.call(program.functions.len() - 1, [0; 2], Vec::new());
    Pixel { output: (!lane.is_discarded).then(|| lane.memory[OUTPUT].clone()), log: lane.log }
}

fn first_value(variable: &Variable) -> Vec<u32> {
    vec![variable.initializer.unwrap_or(0); variable.ty.len() as usize]
}

struct Lane<'a> {
    program: &'a Program,
    coordinates: [u32; 2],
    memory: Vec<Vec<u32>>,
    frame: Frame,
    log: u32,
    is_discarded: bool,
}

#[derive(Default)]
struct Frame {
    registers: [u32; REGISTERS],
    /// Where in memory each variable is.
    addresses: Vec<usize>,
}

#[derive(PartialEq)]
enum Leave {
    By(Jump),
    Return(u32),
    Discard,
}

fn ending_at(jump: Jump, result: Result<(), Leave>) -> Result<(), Leave> {
    if result == Err(Leave::By(jump)) { Ok(()) } else { result }
}

impl Lane<'_> {
    fn call(&mut self, function: usize, arguments: [u32; 2], pointers: Vec<usize>) -> Result<u32, Leave> {
        let (function, top) = (&self.program.functions[function], self.memory.len());
        self.memory.extend(function.locals.iter().map(first_value));
        let addresses = (0..self.program.globals.len()).chain(pointers).chain(top..self.memory.len()).collect();
        let caller = std::mem::replace(&mut self.frame, Frame { addresses, ..Frame::default() });
        self.frame.registers[..2].copy_from_slice(&arguments);
        let left = self.list(&function.body).expect_err("a function ends with a return");
        self.frame = caller;
        self.memory.truncate(top);
        if let Leave::Return(value) = left { Ok(value) } else { Err(left) }
    }

    fn list(&mut self, body: &[Statement]) -> Result<(), Leave> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Leave> {
        match statement {
            Statement::Assign(place, value) => *self.place(place) = self.value(value),
            Statement::Copy { from, between, to } => {
                let loaded = self.variable(*from).clone();
                self.list(between)?;
                *self.variable(*to) = loaded;
            }
            Statement::Shuffle { from, to, components } => {
                let both = [self.variable(*to).clone(), self.variable(*from).clone()].concat();
                *self.variable(*to) = components.map(|at| both[at]).to_vec();
            }
            Statement::Log(value) => self.log = self.log.wrapping_mul(31).wrapping_add(self.value(value)),
            Statement::If(condition, then, otherwise) => {
                let arm = if self.holds(condition) { then } else { otherwise };
                ending_at(Jump::OutOfIf, self.list(arm))?;
            }
            Statement::Switch(selector, cases) => {
                let value = self.value(selector);
                let matching = cases.iter().position(|case| case.values.contains(&value));
                let first = matching.or(cases.iter().position(|case| case.values.is_empty())).unwrap_or(cases.len());
                ending_at(Jump::OutOfSwitch, cases[first..].iter().try_for_each(|case| self.list(&case.body)))?;
            }
            Statement::Loop(it) => ending_at(Jump::Break, self.repeat(it))?,
            Statement::JumpIf(condition, _) if !self.holds(condition) => {}
            Statement::Jump(jump) | Statement::JumpIf(_, jump) => return Err(Leave::By(*jump)),
            Statement::Call { function, arguments, pointers, result } => {
                let arguments = arguments.each_ref().map(|argument| self.value(argument));
                let pointers = pointers.iter().map(|&variable| self.frame.addresses[variable]).collect();
                *self.place(result) = self.call(*function, arguments, pointers)?;
            }
            Statement::Return(value) => return Err(Leave::Return(self.value(value))),
            // Nothing that a demoted pixel goes on to do can be seen.
            Statement::Kill | Statement::Demote => {
                self.is_discarded = true;
                return Err(Leave::Discard);
            }
        }
        Ok(())
    }

    fn repeat(&mut self, it: &Loop) -> Result<(), Leave> {
        while it.first_test.as_ref().is_none_or(|test| self.holds(test)) {
            ending_at(Jump::Continue, self.list(&it.body))?;
            self.list(&it.continuing)?;
            if it.last_test.as_ref().is_some_and(|test| !self.holds(test)) {
                break;
            }
        }
        Ok(())
    }

    fn variable(&mut self, variable: usize) -> &mut Vec<u32> {
        &mut self.memory[self.frame.addresses[variable]]
    }

    fn place(&mut self, place: &Place) -> &mut u32 {
        match place {
            Place::Register(register) => &mut self.frame.registers[*register],
            Place::Scalar(variable) => &mut self.variable(*variable)[0],
            Place::Element(variable, index) => {
                let index = self.value(index) as usize;
                &mut self.variable(*variable)[index]
            }
        }
    }

    fn value(&mut self, expr: &Expr) -> u32 {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Uniform(at) => self.program.uniforms[*at],
            Expr::Coordinate(axis) => self.coordinates[*axis],
            Expr::Read(place) => *self.place(place),
            Expr::Binary(operator, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand));
                match operator {
                    Operator::IAdd => left.wrapping_add(right),
                    Operator::ISub => left.wrapping_sub(right),
                    Operator::IMul => left.wrapping_mul(right),
                    Operator::BitwiseXor => left ^ right,
                    Operator::BitwiseAnd => left & right,
                    Operator::UMod => left % right,
                }
            }
            Expr::Slope(..) => unreachable!("a program with derivatives is not evaluated"),
            Expr::Select(condition, choices) => {
                let holds = self.holds(condition);
                self.value(&choices[usize::from(!holds)])
            }
        }
    }

    fn holds(&mut self, condition: &Condition) -> bool {
        match condition {
            Condition::Less(left, right) => self.value(left) < self.value(right),
            Condition::Equal(left, right) => self.value(left) == self.value(right),
            Condition::Not(inner) => !self.holds(inner),
            Condition::Both(both) => both.iter().all(|it| self.holds(it)),
        }
    }
}
