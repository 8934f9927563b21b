//! Reads the text that [`super::print`] writes, for tests. It panics on any other, and verifies nothing.
//!
//! Values may have any names, `a = b` gives one a second name, and `;` may stand for the end of a line.

use rustc_hash::FxHashMap;

use super::Kernel;
use super::atomic::{Atomic, Part, Update};
use super::code::{Code, Edge, EdgeId, Inst, LabelId, MemoryId, Op, ValueId};
use super::passes::uniformity::same_in_all_lanes;
use super::place::{Place, Spread};
use super::prim::{Half, Prim};

impl Code {
    pub fn parse(text: &str) -> Self {
        Parser::read(text).code
    }
}

impl Kernel {
    pub fn parse(text: &str) -> Self {
        let Parser { code, job_len, local_words, .. } = Parser::read(text);
        Self {
            same_in_all_lanes: same_in_all_lanes(&code),
            code,
            job_len,
            local_words,
            fewest_lanes: super::VECTOR_LANES,
        }
    }
}

/// `result = name[fixed] operands`
struct Line<'t> {
    result: Option<&'t str>,
    name: &'t str,
    fixed: Vec<&'t str>,
    operands: Vec<&'t str>,
}

impl<'t> Line<'t> {
    fn split(text: &'t str) -> Option<Self> {
        let words = |text: &'t str| text.split([' ', ',', '(', ')', ':']).filter(|word| !word.is_empty());
        let (result, text) = text.split_once('=').map_or((None, text), |(result, rest)| (Some(result.trim()), rest));
        let (before, rest) = text.split_once('[').unwrap_or((text, "]"));
        let (fixed, after) = rest.split_once(']').expect("a closing bracket");
        let mut others = words(before).chain(words(after));
        Some(Self { result, name: others.next()?, fixed: words(fixed).collect(), operands: others.collect() })
    }

    fn number(&self, index: usize) -> u32 {
        self.fixed[index].parse().expect("a number in the brackets")
    }

    fn memory(&self) -> MemoryId {
        let (kind, index) = self.fixed[0].split_at(1);
        MemoryId { index: index.parse().expect("a memory"), constant: kind == "c" }
    }

    fn half(&self, index: usize) -> Half {
        [Half::Low, Half::High][self.number(index) as usize]
    }

    fn place(&self) -> Place {
        let spread = match self.fixed.get(1).copied() {
            None => return Place::ANY,
            Some("near") => return Place { spread: Spread::Near, offset: 0 },
            Some("same") => Spread::Same,
            Some("run") => Spread::Run,
            Some("quad") => Spread::Quad { lane: self.number(3) as u8, words: self.number(4) as u8 },
            Some(other) => panic!("there is no spread `{other}`"),
        };
        Place { spread, offset: self.number(2) }
    }

    fn atomic(&self) -> Atomic {
        let is_named = |update: &Update| format!("{update:?}").eq_ignore_ascii_case(self.fixed[1]);
        let update = Update::ALL.into_iter().find(is_named).expect("an update");
        Atomic { update, is_locked: self.fixed.contains(&"locked") }
    }
}

fn constant(word: &str) -> Option<u32> {
    match word.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if word.contains('.') => word.parse().ok().map(f32::to_bits),
        None => word.parse().ok().map(i32::cast_unsigned),
    }
}

fn label(word: &str) -> Option<LabelId> {
    word.strip_prefix('L')?.parse().ok().map(LabelId)
}

#[derive(Default)]
struct Parser<'t> {
    code: Code,
    job_len: usize,
    local_words: u32,
    values: FxHashMap<&'t str, ValueId>,
    prims: FxHashMap<String, Prim>,
}

impl<'t> Parser<'t> {
    fn read(text: &'t str) -> Self {
        let without_notes = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        let lines: Vec<Line> = without_notes.flat_map(|line| line.split(';')).filter_map(Line::split).collect();
        let prims = Prim::all().into_iter().map(|prim| (prim.to_string(), prim)).collect();
        let mut parser = Self { prims, ..Self::default() };
        // The constants come first, where they dominate all.
        for &word in lines.iter().flat_map(|line| line.operands.iter().chain([&line.name])) {
            if let Some(bits) = constant(word) {
                parser.values.entry(word).or_insert_with(|| parser.code.push(Inst::new(Op::Const(bits), &[])));
            }
        }
        for line in &lines {
            parser.line(line);
        }
        parser
    }

    fn line(&mut self, line: &Line<'t>) {
        if let Some(label) = label(line.name) {
            return self.place(Op::Label, label, &line.operands);
        }
        if let (Some(second_name), Some(&value)) = (line.result, self.values.get(line.name)) {
            self.values.insert(second_name, value);
            return;
        }
        match line.name {
            "local_words" => self.local_words = line.number(0),
            "per_job" => {}
            "per_group" => self.job_len = self.code.insts.len(),
            "loop" => self.place(Op::Loop, label(line.operands[0]).expect("a label"), &line.operands[1..]),
            "jump" => self.branch(Op::Jump, &line.operands),
            "branch_if_none" => self.branch(Op::BranchIfNone, &line.operands),
            name => {
                let op = self.op(line);
                assert_eq!(line.operands.len(), op.arity(), "the operands of `{name}`");
                let value = self.code.push(Inst::new(op, &self.look_up(&line.operands)));
                self.values.extend(line.result.map(|name| (name, value)));
            }
        }
    }

    fn op(&mut self, line: &Line) -> Op {
        match line.name {
            "pattern" => {
                self.code.patterns.push(std::array::from_fn(|lane| line.number(lane)));
                Op::Pattern(self.code.patterns.len() as u32 - 1)
            }
            "quad" => Op::quad(std::array::from_fn(|lane| line.number(lane) as u8)),
            "shuffle" => Op::Shuffle,
            "unzip" => Op::Unzip(line.half(0)),
            "ballot" => Op::Ballot,
            "load" => Op::Load(line.memory()),
            "load_pair" => Op::LoadPair(line.memory(), line.half(1)),
            "read" => Op::Read(line.memory(), line.place()),
            "store" => Op::Store(line.memory(), line.place()),
            "store_part" => Op::StorePart(line.memory(), if line.number(1) == 8 { Part::Byte } else { Part::Short }),
            "atomic" => Op::Atomic(line.memory(), line.atomic()),
            "prefetch" => Op::Prefetch(line.memory()),
            "load_local" => Op::LoadLocal,
            "store_local" => Op::StoreLocal,
            "get" => Op::Get(line.number(0)),
            "get_first" => Op::GetFirst(line.number(0)),
            "put" => Op::Put(line.number(0)),
            "put_at" => Op::PutAt { first: line.number(0), count: line.number(1) as u16 },
            "fence" => Op::Fence,
            "yield" => Op::Yield(line.number(0)),
            "tick" => Op::Tick(line.number(0)),
            "end_loop" => Op::EndLoop,
            name => Op::Prim(*self.prims.get(name).unwrap_or_else(|| panic!("there is no op `{name}`"))),
        }
    }

    fn look_up(&self, names: &[&str]) -> Vec<ValueId> {
        names.iter().map(|name| *self.values.get(name).unwrap_or_else(|| panic!("`{name}` is not defined"))).collect()
    }

    fn place(&mut self, op: fn(LabelId) -> Op, label: LabelId, params: &[&'t str]) {
        self.code.push(Inst::new(op(label), &[]));
        let index = label.0 as usize;
        self.code.params.resize(self.code.params.len().max(index + 1), Vec::new());
        for name in params {
            let param = self.code.push(Inst::new(Op::Param, &[]));
            self.code.params[index].push(param);
            self.values.insert(name, param);
        }
    }

    /// `words` are the op's operands, the label, and the edge's arguments.
    fn branch(&mut self, op: fn(EdgeId) -> Op, words: &[&str]) {
        let op = op(EdgeId(self.code.edges.len() as u32));
        let (operands, edge) = words.split_at(op.arity());
        self.code.edges.push(Edge { target: label(edge[0]).expect("a label"), args: self.look_up(&edge[1..]) });
        self.code.push(Inst::new(op, &self.look_up(operands)));
    }
}
