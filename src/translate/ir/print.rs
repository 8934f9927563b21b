//! The IR as text, for people and for the tests of passes.
//!
//! | text | meaning |
//! |---|---|
//! | `x`, `%3` | a whole variable, a whole temporary; `x#2` is the second variable called `x` |
//! | `x[1..3]`, `x[0..2 + i]` | some of its slots; the same, moved by `i` slots |
//! | `@0[4..8]` | slots of the first resource |
//! | `1`, `0.5`, `[1, 2]` | constant bits, as the number that they most likely are |
//! | `add(x, y)`, `mul.float.fused(x, y)` | an op, its type unless that is `int`, and its [`Fusion`] |
//! | `loop L0 { exit L0; }` | a block of that kind, and an exit from it |
//! | `x = masked y;`, `divergent if` | a store that needs a mask; a construct in which lanes part |

use rustc_hash::FxHashMap;

use super::{Apply, BlockKind, Case, Expr, Fusion, Kind, Label, Program, Role, Run, Statement, walk};
use crate::listing::{Arg, Math, Op, Slots, Space, Type};

/// Deeper levels are not indented further, which keeps the text's size linear.
const DEEPEST_INDENT: usize = 40;

/// Tells the constructs in which lanes part. Where there is one, the masks of stores are known too.
pub(crate) type IsDivergent<'a> = &'a dyn Fn(Label) -> bool;

/// The declarations, an empty line, and the statements.
pub(crate) fn print(program: &Program, is_divergent: Option<IsDivergent>) -> String {
    let mut printer = Printer { program, is_divergent, names: Vec::new(), text: String::new(), depth: 0 };
    printer.declarations();
    printer.line("");
    printer.list(&program.body);
    printer.text
}

struct Printer<'a> {
    program: &'a Program,
    is_divergent: Option<IsDivergent<'a>>,
    /// By variable.
    names: Vec<String>,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &"  ".repeat(self.depth.min(DEEPEST_INDENT));
        self.text += line;
        self.text.push('\n');
    }

    /// Names and declares the ports, and the variables that some statement mentions.
    fn declarations(&mut self) {
        let program = self.program;
        self.line(&format!("// {} shader {:?}", program.stage.name(), program.entry));
        for (index, resource) in program.resources.iter().enumerate() {
            self.line(&format!("// @{index}: {} {}", resource.kind_name(), resource.root_names().join(", ")));
        }
        let mut is_used: Vec<bool> = program.variables.iter().map(|variable| variable.role == Role::Port).collect();
        walk(&program.body, &mut |statement| statement.for_each_mention(&mut |id| is_used[id.index()] = true));
        let mut is_input = vec![false; program.variables.len()];
        for (_, run) in &program.inputs {
            is_input[run.variable.index()] = true;
        }
        let mut uses_of_name: FxHashMap<String, u32> = FxHashMap::default();
        self.names = vec![String::new(); program.variables.len()];
        for (index, variable) in program.variables.iter().enumerate().filter(|(index, _)| is_used[*index]) {
            let mut name = match (&variable.name, variable.role) {
                (None, _) => format!("%{index}"),
                (Some(name), Role::Temporary) => format!("%{name}"),
                (Some(name), _) => name.clone(),
            };
            let uses = uses_of_name.entry(name.clone()).or_default();
            *uses += 1;
            if *uses > 1 {
                name += &format!("#{uses}");
            }
            let keyword = match variable.role {
                Role::Port if is_input[index] => "input",
                Role::Port => "output",
                Role::Parameter => "parameter",
                Role::Named | Role::Temporary => "var",
            };
            self.line(&format!("{keyword} {name}[{}]; // {}", variable.shape.slots(), variable.shape));
            self.names[index] = name;
        }
    }

    fn list(&mut self, body: &[Statement]) {
        for statement in body {
            self.statement(statement);
        }
    }

    fn indented(&mut self, body: &[Statement]) {
        self.depth += 1;
        self.list(body);
        self.depth -= 1;
    }

    fn open(&mut self, label: Label, head: &str) {
        let is_divergent = self.is_divergent.is_some_and(|is_divergent| is_divergent(label));
        self.line(&format!("{}{head} {{", if is_divergent { "divergent " } else { "" }));
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            Kind::Assign { target, offset, value, masked } => {
                let mask = if *masked && self.is_divergent.is_some() { "masked " } else { "" };
                self.line(&format!("{} = {mask}{};", self.run(*target, offset.as_ref()), self.expr(value)));
            }
            Kind::Effect(effect) => self.line(&format!("{};", self.expr(effect))),
            Kind::If { label, condition, then, otherwise } => {
                self.open(*label, &format!("if {}", self.expr(condition)));
                self.indented(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.indented(otherwise);
                }
                self.line("}");
            }
            Kind::Switch { label, selector, cases } => {
                self.open(*label, &format!("switch L{} {}", label.0, self.expr(selector)));
                for case in cases {
                    self.case(case);
                }
                self.line("}");
            }
            Kind::Block { label, kind, body } => {
                let keyword = match kind {
                    BlockKind::Loop => "loop",
                    BlockKind::Iteration => "iteration",
                    BlockKind::Call => "call",
                    BlockKind::Plain => "block",
                };
                self.open(*label, &format!("{keyword} L{}", label.0));
                self.indented(body);
                self.line("}");
            }
            Kind::Exit(label) => self.line(&format!("exit L{};", label.0)),
            Kind::Discard => self.line("discard;"),
        }
    }

    fn case(&mut self, case: &Case) {
        let values: String = case.values.iter().map(|value| format!("case {value} ")).collect();
        self.depth += 1;
        self.line(&format!("{values}{}{{", if case.is_default { "default " } else { "" }));
        self.indented(&case.body);
        self.line("}");
        self.depth -= 1;
    }

    fn range(&self, start: u32, len: u32, offset: Option<&Expr>) -> String {
        match offset {
            Some(offset) => format!("[{start}..{} + {}]", start + len, self.expr(offset)),
            None => format!("[{start}..{}]", start + len),
        }
    }

    fn run(&self, run: Run, offset: Option<&Expr>) -> String {
        let name = self.names[run.variable.index()].clone();
        let is_whole = run.len == self.program.variables[run.variable.index()].shape.slots();
        if is_whole && offset.is_none() { name } else { name + &self.range(run.start, run.len, offset) }
    }

    fn slots(&self, slots: Slots) -> String {
        let range = self.range(slots.start, slots.len, None);
        match slots.space {
            Space::Buffer(index) => format!("@{index}{range}"),
            other => format!("{other:?}{range}"),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        match expr {
            Expr::Constant(words) if words.len() == 1 => word(words[0]),
            Expr::Constant(words) => constants(words),
            Expr::Read(run) => self.run(*run, None),
            Expr::Uniform(slots) => self.slots(*slots),
            Expr::Indexed(run, offset) => self.run(*run, Some(offset)),
            Expr::Table { values, start, len, offset } => constants(values) + &self.range(*start, *len, Some(offset)),
            Expr::Concat(parts) => format!("concat({})", commas(parts.iter().map(|part| self.expr(part)))),
            Expr::Pick(whole, slots) => format!("pick{slots:?}({})", self.expr(whole)),
            Expr::Reduce(op, whole) => format!("reduce.{}({})", snake_case(op), self.expr(whole)),
            Expr::Apply(apply) => self.apply(apply),
        }
    }

    fn apply(&self, apply: &Apply) -> String {
        let mut name = op_name(apply.op);
        if apply.ty != Type::Int {
            name += &format!(".{}", snake_case(apply.ty));
        }
        if apply.fusion != Fusion::Plain {
            name += &format!(".{}", snake_case(apply.fusion));
        }
        // Nothing else in the text gives the inner size.
        if apply.op == Op::Math(Math::MatrixMultiply) {
            name += &format!(".{}", apply.width);
        }
        let fixed = apply.fixed.iter().map(|(key, arg)| (key, self.arg(arg)));
        let values = apply.values.iter().map(|(key, value)| (key, self.expr(value)));
        let operands = fixed.chain(values).map(|(key, text)| match key {
            Some(key) => format!("{}: {text}", snake_case(key)),
            None => text,
        });
        format!("{name}({})", commas(operands))
    }

    fn arg(&self, arg: &Arg) -> String {
        match arg {
            Arg::Slots(slots) => self.slots(*slots),
            Arg::Resource(index) => format!("@{index}"),
            Arg::Number(number) | Arg::Immediate(number) | Arg::Label(number) => format!("#{number}"),
            Arg::Combine(combine) => format!("#{}", snake_case(combine)),
            Arg::Components(components) => format!("#{components:?}"),
            Arg::Text(text) => format!("{text:?}"),
        }
    }
}

pub(super) fn op_name(op: Op) -> String {
    match op {
        Op::Math(op) => snake_case(op),
        Op::Memory(op) => snake_case(op),
        Op::Mask(op) => snake_case(op),
        Op::Image(op) => format!("image_{}", snake_case(op)),
        Op::Lanes(op) => format!("lanes_{}", snake_case(op)),
        Op::Branch(_) | Op::Move(_) | Op::Label | Op::Printf | Op::Probe | Op::Nothing | Op::Invoke => snake_case(op),
    }
}

/// `less_equal` for the variant `LessEqual`.
pub(super) fn snake_case(variant: impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// Slots have no type, but small integers and everyday floats never have the same bits.
fn word(bits: u32) -> String {
    let integer = bits as i32;
    let float = f32::from_bits(bits);
    if integer.unsigned_abs() <= 1 << 16 {
        integer.to_string()
    } else if (1e-4..1e9).contains(&float.abs()) {
        format!("{float:?}")
    } else {
        format!("{bits:#010x}")
    }
}

fn constants(words: &[u32]) -> String {
    format!("[{}]", commas(words.iter().copied().map(word)))
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
