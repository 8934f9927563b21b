//! Reads the text of [`print`](super::print), so that a test is a few lines in and a few lines out.
//!
//! Every program starts with [`PRELUDE`]. `@0` is a uniform block and `@1` a storage buffer, and a variable that is
//! not declared has one slot. Nothing is folded, and bad text panics.

use std::collections::VecDeque;

use super::print::{op_name, print, snake_case};
use super::verify::verify;
use super::{Apply, BlockKind, Case, Expr, Fusion, Kind, Label, Program, Role, Run, Statement, Variable, VariableId};
use crate::listing::{
    Arg, BufferKind, Combine, Count, DataShape, ImageOp, Key, LaneOp, MaskOp, Math, MemoryOp, Op, Operand, PortKey,
    Resource, ResourceKind, Row, Slots, Space, Stage, Type,
};

const PRELUDE: &str = "input a[1]; input b[1]; input c[1]; input v[4]; output o[1]; output w[4];";
/// The text gives an `if` no label, so those are numbered from here.
const FIRST_IF_LABEL: u32 = 10;

/// A program that the verifier accepts.
#[track_caller]
pub(crate) fn program(text: &str) -> Program {
    let program = unverified(text);
    if let Err(error) = verify(&program) {
        panic!("{error} in `{text}`");
    }
    program
}

pub(crate) fn unverified(text: &str) -> Program {
    let buffer = |name: &str, kind| Resource {
        type_name: None,
        name: name.into(),
        binding: None,
        count: Count::Single,
        kind: ResourceKind::Buffer(kind, DataShape::words(4)),
        initial: Vec::new(),
    };
    let program = Program {
        probes: None,
        stage: Stage::Fragment,
        modes: Default::default(),
        entry: "main".into(),
        constants: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        interpolations: Default::default(),
        resources: vec![buffer("u", BufferKind::Uniform), buffer("data", BufferKind::Storage)],
        variables: Vec::new(),
        labels: FIRST_IF_LABEL,
        body: Vec::new(),
    };
    let mut parser = Parser { tokens: tokens(&format!("{PRELUDE} {text} }}")), program, spellings: Vec::new() };
    parser.program.body = parser.statements();
    assert!(parser.tokens.is_empty(), "a brace too many in `{text}`");
    parser.program
}

/// The statements of a printed program, on one line.
pub(crate) fn statements_of(printed: &str) -> String {
    one_line(printed.split_once("\n\n").unwrap().1)
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Checks the statements that a pass leaves. Declarations are only in `before`.
#[track_caller]
pub(crate) fn check<T>(pass: impl FnOnce(&mut Program) -> T, before: &str, after: &str) {
    let mut program = program(before);
    pass(&mut program);
    assert_eq!(statements_of(&print(&program, None)), one_line(after));
    verify(&program).unwrap();
}

#[track_caller]
pub(crate) fn check_unchanged<T>(pass: impl FnOnce(&mut Program) -> T, text: &str) {
    check(pass, text, &statements_of(&print(&program(text), None)));
}

fn tokens(text: &str) -> VecDeque<String> {
    let mut spaced = text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join(" ");
    for mark in ["..", "(", ")", "[", "]", "{", "}", ";", ":", "+"] {
        spaced = spaced.replace(mark, &format!(" {mark} "));
    }
    spaced.replace(',', " ").split_whitespace().map(String::from).collect()
}

fn op_named(name: &str) -> Op {
    use Math::*;
    let math = [
        Add,
        Sub,
        Mul,
        Div,
        Mod,
        Rem,
        Min,
        Max,
        NMin,
        NMax,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Less,
        LessEqual,
        Equal,
        NotEqual,
        Mix,
        Abs,
        Floor,
        Ceil,
        Trunc,
        Sqrt,
        Sin,
        Pow,
        ToFloat,
        ToInt,
        ToUint,
        ToLong,
        ToDouble,
        RoundToHalf,
        Dot,
        ClampIndex,
        CheckIndex,
    ];
    let memory = [
        MemoryOp::Load,
        MemoryOp::Store,
        MemoryOp::Length,
        MemoryOp::Atomic,
        MemoryOp::Barrier,
        MemoryOp::MemoryBarrier,
    ];
    let lanes = [LaneOp::DxFine, LaneOp::QuadFill, LaneOp::Index, LaneOp::Any];
    let others = [Op::Image(ImageOp::Sample), Op::Image(ImageOp::QueryLod), Op::Mask(MaskOp::Demote)];
    let all = [&math.map(Op::Math)[..], &memory.map(Op::Memory), &lanes.map(Op::Lanes), &others].concat();
    all.into_iter().find(|&op| op_name(op) == name).unwrap_or_else(|| panic!("add `{name}` to the ops that parse"))
}

fn named<T: Copy + std::fmt::Debug>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().map(|&(value, _)| value).find(|value| snake_case(value) == name)
}

fn word(token: &str) -> Option<u32> {
    match token.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if token.contains('.') => token.parse().ok().map(f32::to_bits),
        None => token.parse::<i32>().ok().map(i32::cast_unsigned),
    }
}

/// `[start..end + offset]`
struct Range {
    start: u32,
    len: u32,
    offset: Option<Expr>,
}

struct Parser {
    tokens: VecDeque<String>,
    program: Program,
    /// How the text writes each variable.
    spellings: Vec<String>,
}

impl Parser {
    fn next(&mut self) -> String {
        self.tokens.pop_front().expect("the text is cut off")
    }

    fn is_ahead(&self, distance: usize, token: &str) -> bool {
        self.tokens.get(distance).is_some_and(|found| found == token)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.is_ahead(0, token) && self.tokens.pop_front().is_some()
    }

    fn expect(&mut self, token: &str) {
        assert_eq!(self.next(), token, "before {:?}", self.tokens);
    }

    fn number(&mut self) -> u32 {
        word(&self.next()).expect("a number")
    }

    fn label(&mut self) -> Label {
        Label(self.next()[1..].parse().expect("a label"))
    }

    /// Up to and with the closing mark.
    fn until<T>(&mut self, end: &str, item: fn(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self));
        }
        items
    }

    fn declare(&mut self, spelling: String, role: Role, len: u32) -> Run {
        let role = if spelling.starts_with('%') { Role::Temporary } else { role };
        let name = spelling.trim_start_matches('%').split('#').next().filter(|name| word(name).is_none());
        let name = name.map(String::from);
        self.program.variables.push(Variable { name, shape: DataShape::words(len), role, is_read_when_off: false });
        self.spellings.push(spelling);
        Run { variable: VariableId(self.spellings.len() as u32 - 1), start: 0, len }
    }

    /// Reads a declaration, if one comes next.
    fn declaration(&mut self) -> bool {
        let role = match self.tokens[0].as_str() {
            "input" | "output" => Role::Port,
            "parameter" => Role::Parameter,
            "var" => Role::Named,
            _ => return false,
        };
        let keyword = self.next();
        let spelling = self.next();
        self.expect("[");
        let len = self.number();
        self.expect("]");
        self.expect(";");
        let run = self.declare(spelling, role, len);
        let key = PortKey::Location { location: run.variable.0, index: 0, component: 0 };
        match keyword.as_str() {
            "input" => self.program.inputs.push((key, run)),
            "output" => self.program.outputs.push((key, run)),
            _ => {}
        }
        true
    }

    fn statements(&mut self) -> Vec<Statement> {
        while self.declaration() {}
        self.until("}", |parser| Statement { kind: parser.statement(), place: Default::default() })
    }

    fn braces(&mut self) -> Vec<Statement> {
        self.expect("{");
        self.statements()
    }

    fn statement(&mut self) -> Kind {
        self.eat("divergent");
        let blocks = [
            ("loop", BlockKind::Loop),
            ("iteration", BlockKind::Iteration),
            ("call", BlockKind::Call),
            ("block", BlockKind::Plain),
        ];
        if let Some((_, kind)) = blocks.into_iter().find(|(keyword, _)| self.eat(keyword)) {
            return Kind::Block { label: self.label(), kind, body: self.braces() };
        }
        if self.eat("if") {
            let label = Label(self.program.labels);
            self.program.labels += 1;
            let condition = self.expr();
            let then = self.braces();
            let otherwise = if self.eat("else") { self.braces() } else { Vec::new() };
            return Kind::If { label, condition, then, otherwise };
        }
        if self.eat("switch") {
            let label = self.label();
            let selector = self.expr();
            self.expect("{");
            return Kind::Switch { label, selector, cases: self.until("}", Self::case) };
        }
        let kind = if self.eat("exit") {
            Kind::Exit(self.label())
        } else if self.eat("discard") {
            Kind::Discard
        } else if self.is_ahead(1, "(") {
            Kind::Effect(self.expr())
        } else {
            let (target, offset) = self.run();
            self.expect("=");
            let masked = self.eat("masked");
            Kind::Assign { target, offset, value: self.expr(), masked }
        };
        self.expect(";");
        kind
    }

    fn case(&mut self) -> Case {
        let mut values = Vec::new();
        while self.eat("case") {
            values.push(self.number());
        }
        Case { values, is_default: self.eat("default"), body: self.braces() }
    }

    fn range(&mut self) -> Option<Range> {
        // Commas are not tokens, so a bracket may also open the next operand.
        if !self.is_ahead(2, "..") || !self.eat("[") {
            return None;
        }
        let start = self.number();
        self.expect("..");
        let len = self.number() - start;
        let offset = self.eat("+").then(|| self.expr());
        self.expect("]");
        Some(Range { start, len, offset })
    }

    fn run(&mut self) -> (Run, Option<Expr>) {
        let spelling = self.next();
        let whole = match self.spellings.iter().position(|known| *known == spelling) {
            Some(index) => {
                Run { variable: VariableId(index as u32), start: 0, len: self.program.variables[index].shape.slots() }
            }
            None => self.declare(spelling, Role::Named, 1),
        };
        match self.range() {
            Some(Range { start, len, offset }) => (whole.part(start, len), offset),
            None => (whole, None),
        }
    }

    /// `@1`, or slots of it.
    fn resource(&mut self) -> Arg {
        let index = self.next()[1..].parse().expect("a resource");
        match self.range() {
            Some(Range { start, len, .. }) => Arg::Slots(Slots { space: Space::Buffer(index), start, len }),
            None => Arg::Resource(index),
        }
    }

    fn expr(&mut self) -> Expr {
        if word(&self.tokens[0]).is_some() {
            Expr::word(self.number())
        } else if self.eat("[") {
            let values = self.until("]", Self::number).into();
            match self.range() {
                Some(Range { start, len, offset }) => {
                    Expr::Table { values, start, len, offset: offset.unwrap().into() }
                }
                None => Expr::Constant(values),
            }
        } else if self.tokens[0].starts_with('@') {
            let Arg::Slots(slots) = self.resource() else { panic!("a uniform needs its slots") };
            Expr::Uniform(slots)
        } else if self.eat("pick") {
            self.expect("[");
            let slots = self.until("]", Self::number);
            Expr::Pick(self.arguments().remove(0).into(), slots)
        } else if self.eat("concat") {
            Expr::Concat(self.arguments())
        } else if let Some(op) = self.tokens[0].strip_prefix("reduce.") {
            let Op::Math(op) = op_named(op) else { panic!("only math reduces") };
            self.next();
            Expr::Reduce(op, self.arguments().remove(0).into())
        } else if self.is_ahead(1, "(") {
            Expr::Apply(self.apply().into())
        } else {
            match self.run() {
                (run, Some(offset)) => Expr::Indexed(run, offset.into()),
                (run, None) => Expr::Read(run),
            }
        }
    }

    fn arguments(&mut self) -> Vec<Expr> {
        self.expect("(");
        self.until(")", Self::expr)
    }

    fn apply(&mut self) -> Apply {
        let name = self.next();
        let mut parts = name.split('.');
        let mut apply = Apply::new(op_named(parts.next().unwrap()), 0);
        for suffix in parts {
            match suffix {
                "fused" => apply.fusion = Fusion::Fused,
                "precise" => apply.fusion = Fusion::Precise,
                ty => apply.ty = named(&Type::NAMES, ty).expect("a type"),
            }
        }
        self.expect("(");
        while !self.eat(")") {
            self.operand(&mut apply);
        }
        let sized_by = match (apply.fixed.iter().find(|(_, arg)| matches!(arg, Arg::Slots(_))), apply.values.first()) {
            (Some((_, Arg::Slots(slots))), _) => slots.len,
            (_, Some((_, value))) => value.len(),
            _ => 1,
        };
        apply.width = sized_by / apply.ty.slots();
        if let Some(Operand::Out(size)) = Row::all(apply.op, apply.ty).next().and_then(|row| row.operands.first()) {
            // Only an image op has a size of its own, and those of the tests give a texel.
            apply.len = size.slots(apply.ty, apply.width).unwrap_or(4);
        }
        apply
    }

    fn operand(&mut self, apply: &mut Apply) {
        let mut key = None;
        if self.is_ahead(1, ":") {
            key = named(&Key::NAMES, &self.next());
            self.expect(":");
        }
        let names_a_resource = matches!(apply.op, Op::Memory(_) | Op::Image(_)) && apply.values.is_empty();
        if self.tokens[0].starts_with('#') {
            let text = self.next().split_off(1);
            let arg = word(&text).map(Arg::Number).or(named(&Combine::NAMES, &text).map(Arg::Combine));
            apply.fixed.push((key, arg.expect("a number or a way to combine")));
        } else if self.tokens[0].starts_with('@') && names_a_resource && key.is_none() {
            apply.fixed.push((key, self.resource()));
        } else {
            apply.values.push((key, self.expr()));
        }
    }
}
