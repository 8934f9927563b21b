//! Makes random programs that end.
//!
//! Each program draws its own mix of statements and its own share of varying values. With one fixed mix nearly every
//! variable would vary, and the code for uniform branches would go untested.

use crate::program::*;
use crate::seeded::Random;

/// Few, so that names are often equal. glslang calls the variables for arguments `param`.
const NAMES: [Option<&str>; 7] = [None, None, None, Some("a"), Some("a"), Some("b"), Some("param")];
/// Liveness tracks single slots only up to 64 of them.
const TYPES: [Type; 9] = {
    use Type::*;
    [Scalar, Scalar, Scalar, Scalar, Vector, Vector, Array(3), Array(3), Array(70)]
};
const LOOP_DEPTH: usize = 3;
/// The last registers and the last locals count loops, and nothing else writes them.
const FREE_REGISTERS: usize = REGISTERS - LOOP_DEPTH;

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Assign,
    Copy,
    Shuffle,
    Log,
    If,
    Switch,
    Loop,
    JumpIf,
    GuardedExit,
    Call,
}

/// `slopes` is the percentage of expressions that are derivatives.
pub fn program(random: &mut Random, slopes: usize) -> Program {
    use Choice::*;
    let mut choices = vec![Assign; 4];
    for choice in
        [Assign, Copy, Shuffle, Log, If, If, Switch, Loop, Loop, JumpIf, GuardedExit, GuardedExit, Call, Call, Switch]
    {
        choices.extend(vec![choice; random.below(3)]);
    }
    let mut globals = vec![Variable { ty: Type::Vector, name: Some("result"), initializer: None }];
    globals.extend((0..random.below(3)).map(|_| variable(random, &TYPES)));
    let (varying, discards) = (random.pick(&[3, 10, 25, 50]), random.pick(&[0, 0, 10]));
    let (mut functions, count) = (Vec::new(), 1 + random.below(3));
    for at in 0..count {
        let is_entry = at + 1 == count;
        let generator = Generator {
            budget: if is_entry { 4 + random.below(30) } else { 2 + random.below(10) },
            random,
            choices: &choices,
            varying,
            discards,
            slopes,
            callees: &functions,
            globals: globals.len(),
            types: globals.iter().map(|global| global.ty).collect(),
            favourites: Vec::new(),
            counters: Vec::new(),
        };
        functions.push(generator.function(is_entry));
    }
    let (uniforms, size) = ([(); UNIFORMS].map(|()| random.word() % 6), random.pick(&[[7, 3], [4, 2], [9, 5]]));
    Program { globals, functions, uniforms, size }
}

fn variable(random: &mut Random, types: &[Type]) -> Variable {
    let initializer = random.percent(50).then(|| random.word() % 9);
    Variable { ty: random.pick(types), name: random.pick(&NAMES), initializer }
}

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

struct Generator<'a> {
    random: &'a mut Random,
    choices: &'a [Choice],
    /// The percentage of leaves that are coordinates, and of exits that discard.
    varying: usize,
    discards: usize,
    slopes: usize,
    callees: &'a [Function],
    globals: usize,
    /// Of the variables that may be written.
    types: Vec<Type>,
    /// Most reads and writes go to these few places, so that a wrong value is likely to be seen.
    favourites: Vec<Place>,
    /// Of the open loops.
    counters: Vec<Place>,
    budget: usize,
}

/// The ways out that SPIR-V allows at some point.
#[derive(Clone)]
struct Exits {
    jumps: Vec<Jump>,
    /// Not in a loop's continuing part, where every path must reach the back edge.
    may_return: bool,
}

impl Exits {
    /// Only the innermost construct can be left by `OutOfIf`.
    fn inside(&self, own: Jump) -> Self {
        let outer = self.jumps.iter().copied().filter(|&jump| jump != Jump::OutOfIf);
        Self { jumps: outer.chain(self.may_return.then_some(own)).collect(), ..*self }
    }
}

impl Generator<'_> {
    fn function(mut self, is_entry: bool) -> Function {
        let pointers: Vec<Type> =
            (0..if is_entry { 0 } else { self.random.below(3) }).map(|_| self.random.pick(&TYPES[..7])).collect();
        // Few types, so that there are copies between variables.
        let types = [(); 2].map(|()| self.random.pick(&TYPES));
        let mut locals: Vec<Variable> = (0..1 + self.random.below(5)).map(|_| variable(self.random, &types)).collect();
        // Whatever a callee takes a pointer to is at hand.
        locals.extend(self.callees.iter().flat_map(|it| &it.pointers).map(|&ty| variable(self.random, &[ty])));
        self.types.extend(pointers.iter().copied().chain(locals.iter().map(|local| local.ty)));
        locals.extend((0..LOOP_DEPTH).map(|_| variable(self.random, &[Type::Scalar])));
        self.favourites = (0..2 + self.random.below(3)).map(|_| self.place()).collect();
        let mut body = Vec::new();
        while self.budget > 0 {
            self.statement(&Exits { jumps: Vec::new(), may_return: true }, &mut body);
        }
        if is_entry {
            for component in 0..4 {
                let place = Place::Element(OUTPUT, Box::new(Expr::Constant(component)));
                let digest = self.digest(Expr::Read(place.clone()));
                body.push(Statement::Assign(place, digest));
            }
        }
        body.push(Statement::Return(self.digest(Expr::Constant(1))));
        Function { pointers, locals, register_names: [(); REGISTERS].map(|()| self.random.pick(&NAMES)), body }
    }

    /// Reads only some places, so that the others die early.
    fn digest(&mut self, start: Expr) -> Expr {
        (0..self.random.below(4))
            .fold(start, |sum, _| binary(Operator::IAdd, binary(Operator::IMul, sum, Expr::Constant(31)), self.read()))
    }

    fn list(&mut self, exits: &Exits) -> Vec<Statement> {
        let mut body = Vec::new();
        for _ in 0..self.random.pick(&[0, 1, 1, 2, 2, 3, 4]) {
            self.statement(exits, &mut body);
        }
        if self.choices.contains(&Choice::Log) && self.random.percent(25) {
            body.insert(0, Statement::Log(self.read()));
        }
        if self.random.percent(10) {
            body.extend(self.exit(exits));
        }
        body
    }

    fn exit(&mut self, exits: &Exits) -> Option<Statement> {
        if exits.may_return && self.random.percent(self.discards) {
            Some(if self.random.percent(50) { Statement::Kill } else { Statement::Demote })
        } else if exits.may_return && self.random.percent(25) {
            Some(Statement::Return(self.read()))
        } else {
            (!exits.jumps.is_empty()).then(|| Statement::Jump(self.random.pick(&exits.jumps)))
        }
    }

    fn statement(&mut self, exits: &Exits, out: &mut Vec<Statement>) {
        let choice = if self.budget == 0 { Choice::Assign } else { self.random.pick(self.choices) };
        self.budget = self.budget.saturating_sub(1);
        let statement = match choice {
            Choice::Copy => {
                let from = self.random.below(self.types.len());
                let between = if self.random.percent(50) { self.list(exits) } else { Vec::new() };
                Statement::Copy { from, between, to: self.variable_of(self.types[from], 0) }
            }
            Choice::Shuffle => {
                let [from, to] = [(); 2].map(|()| self.variable_of(Type::Vector, 0));
                let components = [0, 1, 2, 3].map(|at| if self.random.percent(50) { at } else { self.random.below(8) });
                Statement::Shuffle { from, to, components }
            }
            Choice::Log => Statement::Log(self.expr(1)),
            Choice::If => {
                let exits = exits.inside(Jump::OutOfIf);
                let otherwise = if self.random.percent(50) { self.list(&exits) } else { Vec::new() };
                Statement::If(self.condition(), self.list(&exits), otherwise)
            }
            Choice::Switch => self.switch(&exits.inside(Jump::OutOfSwitch)),
            Choice::Loop if self.counters.len() < LOOP_DEPTH => return self.repeat(exits.may_return, out),
            Choice::JumpIf if !exits.jumps.is_empty() => {
                Statement::JumpIf(self.condition(), self.random.pick(&exits.jumps))
            }
            Choice::GuardedExit => {
                let mut then = Vec::from_iter(self.random.percent(50).then(|| self.assignment()));
                then.extend(self.exit(&exits.inside(Jump::OutOfIf)));
                Statement::If(self.condition(), then, Vec::new())
            }
            Choice::Call if !self.callees.is_empty() => {
                let (function, callees) = (self.random.below(self.callees.len()), self.callees);
                let pointers =
                    callees[function].pointers.iter().map(|&ty| self.variable_of(ty, self.globals)).collect();
                Statement::Call { function, arguments: [self.expr(1), self.expr(0)], pointers, result: self.place() }
            }
            _ => self.assignment(),
        };
        out.push(statement);
    }

    fn assignment(&mut self) -> Statement {
        let place = self.place();
        let value = match self.random.below(4) {
            0 => binary(Operator::IAdd, Expr::Read(place.clone()), self.expr(1)),
            1 => Expr::Constant(self.random.word() % 100),
            _ => self.expr(2),
        };
        Statement::Assign(place, value)
    }

    fn switch(&mut self, exits: &Exits) -> Statement {
        let mut unused = vec![0, 1, 2, 3, 4, 5, 6, 7];
        self.random.shuffle(&mut unused[2..]);
        let count = 1 + self.random.below(4);
        let default = self.random.below(count + 1);
        let case = |at| {
            let values = unused.drain(..if at == default { 0 } else { 1 + self.random.below(2) }).collect();
            let mut body = self.list(exits);
            body.extend(self.random.percent(60).then_some(Statement::Jump(Jump::OutOfSwitch)));
            Case { values, body }
        };
        let cases = (0..count).map(case).collect();
        Statement::Switch(self.below(6), cases)
    }

    fn repeat(&mut self, may_return: bool, out: &mut Vec<Statement>) {
        let depth = self.counters.len();
        let counter =
            self.random.pick(&[Place::Register(FREE_REGISTERS + depth), Place::Scalar(self.types.len() + depth)]);
        let count = || Expr::Read(counter.clone());
        out.push(Statement::Assign(counter.clone(), Expr::Constant(0)));
        self.counters.push(counter.clone());
        let limit = match self.random.below(10) {
            0..4 => Expr::Constant(self.random.word() % 5),
            // One more round than is ever unrolled.
            4 if depth == 0 => Expr::Constant(66),
            _ => self.below(5),
        };
        let goes_on = Condition::Less(count(), limit);
        let mut it = Loop {
            first_test: None,
            body: self.list(&Exits { jumps: Vec::new(), may_return }.inside(Jump::Break).inside(Jump::Continue)),
            continuing: Vec::new(),
            last_test: None,
        };
        if self.random.percent(25) {
            it.continuing = self.list(&Exits { jumps: Vec::new(), may_return: false });
        }
        it.continuing.push(Statement::Assign(counter.clone(), binary(Operator::IAdd, count(), Expr::Constant(1))));
        let ends = Condition::Not(Box::new(goes_on.clone()));
        match self.random.below(5) {
            0 => it.body.insert(0, Statement::JumpIf(ends, Jump::Break)),
            1 => {
                let exit = if may_return && self.random.percent(30) {
                    Statement::Return(self.expr(1))
                } else {
                    Statement::Jump(Jump::Break)
                };
                it.body.insert(0, Statement::If(ends, vec![self.assignment(), exit], Vec::new()));
            }
            2 => it.first_test = Some(goes_on),
            3 => it.last_test = Some(goes_on),
            _ => (it.first_test, it.last_test) = (Some(self.condition()), Some(goes_on)),
        }
        self.counters.pop();
        out.push(Statement::Loop(it));
    }

    fn variable_of(&mut self, ty: Type, first: usize) -> usize {
        self.random.pick(&Vec::from_iter((first..self.types.len()).filter(|&at| self.types[at] == ty)))
    }

    fn place(&mut self) -> Place {
        if !self.favourites.is_empty() && self.random.percent(75) {
            return self.random.pick(&self.favourites);
        }
        if self.random.percent(40) {
            return Place::Register(self.random.below(FREE_REGISTERS));
        }
        let variable = self.random.below(self.types.len());
        let index = match self.types[variable] {
            Type::Scalar => return Place::Scalar(variable),
            ty if self.random.percent(35) => self.below(ty.len()),
            ty => Expr::Constant(self.random.word() % ty.len().min(4)),
        };
        Place::Element(variable, Box::new(index))
    }

    fn read(&mut self) -> Expr {
        // A counter may be read after its loop, too.
        let depth = self.random.below(LOOP_DEPTH);
        Expr::Read(match self.random.below(16) {
            0 => Place::Register(FREE_REGISTERS + depth),
            1 => Place::Scalar(self.types.len() + depth),
            _ => self.place(),
        })
    }

    fn expr(&mut self, depth: usize) -> Expr {
        use Operator::*;
        if self.slopes > 0 && depth > 0 && self.random.percent(self.slopes) {
            let op = self.random.pick(&["OpDPdx", "OpDPdy", "OpDPdxCoarse", "OpFwidth"]);
            return Expr::Slope(op, Box::new(self.read()));
        }
        match self.random.below(10) {
            0..5 if depth > 0 => {
                let operator = self.random.pick(&[IAdd, IAdd, ISub, IMul, BitwiseXor, BitwiseAnd]);
                binary(operator, self.expr(depth - 1), self.expr(depth - 1))
            }
            5 if depth > 1 => Expr::Select(Box::new(self.condition()), Box::new([self.expr(0), self.expr(0)])),
            _ if self.random.percent(self.varying) => Expr::Coordinate(self.random.pick(&[0, 0, 1])),
            _ => match self.random.below(8) {
                0 => Expr::Constant(self.random.word() % 9),
                1 | 2 => Expr::Uniform(self.random.below(UNIFORMS)),
                3 | 4 if !self.counters.is_empty() => Expr::Read(self.random.pick(&self.counters)),
                _ => self.read(),
            },
        }
    }

    fn below(&mut self, end: u32) -> Expr {
        let mut value = self.expr(1);
        if self.random.percent(self.varying + 10) {
            value = binary(Operator::IAdd, value, Expr::Coordinate(0));
        }
        binary(Operator::UMod, value, Expr::Constant(end))
    }

    fn condition(&mut self) -> Condition {
        match self.random.below(10) {
            0 => Condition::Not(Box::new(self.condition())),
            1 => Condition::Both(Box::new([self.condition(), self.condition()])),
            2 | 3 => Condition::Less(self.expr(0), self.expr(0)),
            4..7 => Condition::Equal(self.below(3), Expr::Constant(self.random.word() % 3)),
            _ => Condition::Less(self.below(4), Expr::Constant(2)),
        }
    }
}
