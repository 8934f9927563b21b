//! Encodes the instructions of one module, each by walking its grammar.

use std::ops::Range;

use rspirv::grammar::{self, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::names::{self, Set};
use super::number::NumberType;
use super::tokens::{Token, Tokens};
use super::{AssembledModule, quoted};
use crate::error::{Error, Result, bail, ensure};
use crate::translate::spirv::read::binary::{HEADER_WORDS, check_spec_constant_operation};
use crate::translate::spirv::read::{Position, SourceMap, abridged};

/// Where the header has the id bound.
const BOUND_WORD: usize = 3;
const ANY_IDS: &[LogicalOperand] =
    &[LogicalOperand { kind: OperandKind::IdRef, quantifier: OperandQuantifier::ZeroOrMore }];

/// What later instructions need to know of an id.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Undefined,
    NumberType(NumberType),
    Number(NumberType),
    Other,
}

struct Id {
    first_written: Range<usize>,
    meaning: Meaning,
}

/// Ids are numbered in the order in which they are first encoded. `%12` is a name like any other, so the bound stays
/// tight whatever numbers the text uses.
pub(super) struct Encoder<'t, 'a> {
    tokens: &'t mut Tokens<'a>,
    /// Where the module starts in the text. Spans in the source map count from here.
    origin: usize,
    words: Vec<u32>,
    places: Vec<Position>,
    numbers: FxHashMap<&'a str, u32>,
    /// From id 1 on.
    ids: Vec<Id>,
    sets: FxHashMap<u32, Set>,
    /// Where the instruction being encoded starts in `words`.
    start: usize,
    /// The offset in the text that an error would be about.
    focus: usize,
}

impl<'t, 'a> Encoder<'t, 'a> {
    pub fn new(tokens: &'t mut Tokens<'a>, version: u32) -> Self {
        let origin = tokens.peek().start;
        Self {
            tokens,
            origin,
            words: vec![spirv::MAGIC_NUMBER, version, 0, 0, 0],
            places: Vec::new(),
            numbers: FxHashMap::default(),
            ids: Vec::new(),
            sets: FxHashMap::default(),
            start: HEADER_WORDS,
            focus: origin,
        }
    }

    pub fn tokens(&mut self) -> &mut Tokens<'a> {
        self.tokens
    }

    pub fn finish(mut self) -> Result<AssembledModule> {
        let text = self.tokens.text();
        if let Some(id) = self.ids.iter().find(|id| id.meaning == Meaning::Undefined) {
            let name = &text[id.first_written.clone()];
            let mut error = Error::invalid(format!("{} is never defined", abridged(name)));
            // A number that is close to another is no likelier a slip than any other.
            if name[1..].parse::<u64>().is_err() {
                let defined = self.ids.iter().filter(|id| id.meaning != Meaning::Undefined);
                let names = defined.map(|id| &text[id.first_written.clone()]).filter(|name| name.len() < 100);
                error = error.suggesting(name, names.take(10_000));
            }
            return Err(self.tokens.locate(error, id.first_written.start));
        }
        self.words[BOUND_WORD] = self.ids.len() as u32 + 1;
        let length = self.places.last().map_or(0, |place| place.span.end);
        let names = self.ids.iter().map(|id| self.in_module(&id.first_written)).collect();
        let source = SourceMap { text: text[self.origin..][..length].to_owned(), places: self.places, names };
        Ok(AssembledModule { words: self.words, source })
    }

    fn in_module(&self, span: &Range<usize>) -> Range<usize> {
        span.start - self.origin..span.end - self.origin
    }

    /// Encodes the next instruction.
    pub fn instruction(&mut self) -> Result<Op> {
        let line = self.tokens.line();
        let from = self.tokens.peek().start;
        let op = self.encode().map_err(|error| self.tokens.locate(error, self.focus))?;
        self.places.push(Position { line, span: self.in_module(&(from..self.tokens.taken_to())) });
        Ok(op)
    }

    fn encode(&mut self) -> Result<Op> {
        let mut result = None;
        if self.tokens.at_result() {
            result = Some(self.take());
            let _equals_sign = self.take();
        }
        let opcode = self.take();
        ensure!(!opcode.text.is_empty(), "the text ends where an instruction should follow");
        ensure!(!opcode.is_id(), "expected an instruction, found {} without `=` after it", quoted(opcode.text));
        let grammar = names::opcode("Op", opcode.text)?;
        self.start = self.words.len();
        self.words.push(0);
        self.body(grammar, result).map_err(|error| error.within(opcode.text))?;
        Ok(grammar.opcode)
    }

    fn body(&mut self, grammar: &grammar::Instruction, result: Option<Token<'a>>) -> Result<()> {
        let opcode_offset = self.focus;
        let mut operands = grammar.operands;
        let mut strip =
            |kind| operands.first().is_some_and(|first| first.kind == kind) && operands.split_off_first().is_some();
        let has_type = strip(OperandKind::IdResultType);
        let has_result = strip(OperandKind::IdResult);
        ensure!(has_result || result.is_none(), "Op{} has no result to give a name", grammar.opname);
        ensure!(!has_result || result.is_some(), "Op{0} needs a result: `%name = Op{0} ...`", grammar.opname);

        let result_type = if has_type { Some(self.id("a result type")?) } else { None };
        let result = result.map(|token| self.push_id(token));
        match (grammar.opcode, result) {
            (Op::ExtInstImport, Some(id)) => {
                let name = self.string()?;
                self.sets.insert(id, Set::named(&name));
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => self.extended_instruction()?,
            _ => self.operands(operands)?,
        }
        // What starts a later line is more likely a garbled instruction, and is reported as that.
        if self.tokens.at_operand() && !self.tokens.gap().contains('\n') {
            bail!("{} is one operand too many", quoted(self.take().text));
        }

        let length = self.words.len() - self.start;
        self.focus = opcode_offset;
        ensure!(length <= 0xffff, "the instruction has {length} words, and SPIR-V allows 65535");
        self.words[self.start] = (length as u32) << 16 | grammar.opcode as u32;
        if let Some(id) = result {
            self.ids[id as usize - 1].meaning = self.meaning_of_result(grammar.opcode, result_type);
        }
        Ok(())
    }

    fn meaning_of_result(&self, op: Op, result_type: Option<u32>) -> Meaning {
        match (op, &self.words[self.start + 2..], result_type.map(|id| self.meaning(id))) {
            (Op::TypeInt, &[bits, sign], _) => Meaning::NumberType(NumberType::Integer { bits, signed: sign != 0 }),
            (Op::TypeFloat, &[bits], _) => Meaning::NumberType(NumberType::Float { bits }),
            (Op::TypeFloat, &[16, encoding], _) if encoding == spirv::FPEncoding::BFloat16KHR as u32 => {
                Meaning::NumberType(NumberType::BFloat)
            }
            (Op::TypeFloat, _, _) => Meaning::NumberType(NumberType::EncodedFloat),
            (_, _, Some(Meaning::NumberType(number_type))) => Meaning::Number(number_type),
            _ => Meaning::Other,
        }
    }

    fn meaning(&self, id: u32) -> Meaning {
        self.ids[id as usize - 1].meaning
    }

    fn operands(&mut self, operands: &[LogicalOperand]) -> Result<()> {
        for operand in operands {
            match operand.quantifier {
                OperandQuantifier::One => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne if self.tokens.at_operand() => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne => {}
                OperandQuantifier::ZeroOrMore => {
                    while self.tokens.at_operand() {
                        self.operand(operand.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind) -> Result<()> {
        match kind {
            OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => self.id("an id").map(drop),
            OperandKind::LiteralString => self.string().map(drop),
            OperandKind::LiteralInteger => self.number(NumberType::U32),
            OperandKind::LiteralFloat => self.number(NumberType::F32),
            OperandKind::LiteralContextDependentNumber => match self.meaning(self.words[self.start + 1]) {
                Meaning::NumberType(number_type) => self.number(number_type),
                _ => bail!("the type of a constant must be an integer or float type that is defined before it"),
            },
            OperandKind::PairLiteralIntegerIdRef => match self.meaning(self.words[self.start + 1]) {
                Meaning::Number(number_type @ NumberType::Integer { .. }) => {
                    self.number(number_type)?;
                    self.id("the label of the case").map(drop)
                }
                _ => bail!("the selector of a switch must be an integer that is defined before it"),
            },
            OperandKind::PairIdRefLiteralInteger => self.id("an id").and_then(|_| self.number(NumberType::U32)),
            OperandKind::PairIdRefIdRef => self.id("an id").and_then(|_| self.id("the pair's second id")).map(drop),
            OperandKind::LiteralSpecConstantOpInteger => {
                let grammar = names::opcode("", self.take_operand("an operation")?.text)?;
                check_spec_constant_operation(grammar.opcode)?;
                self.words.push(grammar.opcode as u32);
                self.operands(&grammar.operands[2..])
            }
            _ => self.enumerant(kind),
        }
    }

    fn extended_instruction(&mut self) -> Result<()> {
        let id = self.id("an instruction set")?;
        let Some(&set) = self.sets.get(&id) else {
            bail!("expected an instruction set that an earlier OpExtInstImport defines");
        };
        let (number, operands) = set.instruction(self.take_operand("an extended instruction")?.text)?;
        self.words.push(number);
        self.operands(operands.unwrap_or(ANY_IDS))
    }

    fn enumerant(&mut self, kind: OperandKind) -> Result<()> {
        if !self.tokens.at_operand() {
            return Err(self.missing(&format!("its {}", names::kind_name(kind))));
        }
        let text = self.take().text;
        let value = match text.strip_prefix('!') {
            Some(raw) => NumberType::U32.parse(raw)? as u32,
            None => names::enumerant(kind, text)?,
        };
        self.words.push(value);
        self.operands(&names::parameters(kind, value))
    }

    fn id(&mut self, what: &str) -> Result<u32> {
        let token = self.take_operand(what)?;
        ensure!(token.is_id(), "expected {what} (`%name`), found {}", quoted(token.text));
        Ok(self.push_id(token))
    }

    fn push_id(&mut self, token: Token<'a>) -> u32 {
        let id = *self.numbers.entry(token.text).or_insert_with(|| {
            self.ids.push(Id { first_written: token.span(), meaning: Meaning::Undefined });
            self.ids.len() as u32
        });
        self.words.push(id);
        id
    }

    fn number(&mut self, number_type: NumberType) -> Result<()> {
        let text = self.take_operand("a number")?.text;
        let bits = match text.strip_prefix('!') {
            Some(raw) if !number_type.takes_two_words() => NumberType::U32.parse(raw)?,
            _ => number_type.parse(text)?,
        };
        self.words.push(bits as u32);
        if number_type.takes_two_words() {
            self.words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    fn string(&mut self) -> Result<String> {
        let text = self.take_operand("a string")?.text;
        let mut characters = text.chars();
        ensure!(characters.next() == Some('"'), "expected a string in double quotes, found {}", quoted(text));
        let mut string = String::with_capacity(text.len());
        loop {
            // A backslash only takes the next character as it is: `\n` is an `n`.
            let character = match characters.next() {
                Some('"') => break,
                Some('\\') => characters.next(),
                other => other,
            };
            let Some(character) = character else { bail!("the string is never closed") };
            ensure!(character != '\0', "a string cannot hold a zero byte");
            string.push(character);
        }
        let (whole, rest) = string.as_bytes().as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.words.extend(whole.iter().chain([&last]).map(|&bytes| u32::from_le_bytes(bytes)));
        Ok(string)
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.tokens.take();
        self.focus = token.start;
        token
    }

    fn take_operand(&mut self, what: &str) -> Result<Token<'a>> {
        if self.tokens.at_operand() { Ok(self.take()) } else { Err(self.missing(what)) }
    }

    fn missing(&mut self, what: &str) -> Error {
        self.focus = self.tokens.taken_to();
        Error::invalid(format!("the instruction lacks an operand: expected {what}"))
    }
}
