//! Parses words with rspirv. Every workaround for its parser is in this file.
//!
//! [`Prepared`] first copies the words into a form that the parser reads rightly and cannot panic on. [`Collector`]
//! then takes the instructions, undoes that rewriting and checks the ids.

use rspirv::binary::{Consumer, DecodeError, ParseAction, ParseState, Parser};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, OperandKind};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::{SourceMap, Stream, in_binary};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;

pub(super) const HEADER_WORDS: usize = 5;
const NEWER_OR_DAMAGED: &str = "the file is damaged, or uses an extension that is newer than spv2rp";

pub(super) fn parse(words: &[u32], source: Option<SourceMap>) -> Result<Stream> {
    let declared_bound = check_header(words)?;
    let locate = |error, index, source: &Option<SourceMap>| match source {
        Some(source) => source.locate(error, index),
        None => in_binary(error, index, &describe(words, index)),
    };
    let mut prepared = Prepared::default();
    prepared.fill(words).map_err(|error| locate(error, prepared.count, &source))?;

    let mut collector = Collector {
        stream: Stream { instructions: Vec::with_capacity(prepared.count), bound: 1, source },
        spec_constant_ops: &prepared.spec_constant_ops,
        defined: vec![false; declared_bound as usize],
        sets: FxHashMap::default(),
        error: None,
    };
    let outcome = Parser::new(&prepared.bytes, &mut collector).parse();
    let Collector { stream, error, .. } = collector;
    match outcome {
        Ok(()) => Ok(stream),
        Err(state) => Err(locate(error.unwrap_or_else(|| explain(state)), stream.instructions.len(), &stream.source)),
    }
}

/// Returns the id bound.
fn check_header(words: &[u32]) -> Result<u32> {
    let Some(&[magic, version, _generator, bound, _schema]) = words.first_chunk::<HEADER_WORDS>() else {
        bail!("the SPIR-V file is cut off inside its header");
    };
    ensure!(magic == spirv::MAGIC_NUMBER, "this is not SPIR-V: it starts with {magic:#010x}, not the magic number");
    let [_, major, minor, _] = version.to_be_bytes();
    check_version(major, minor)?;
    if bound > limits::ID_BOUND {
        return Err(Error::limit(format!("the module's id bound is {bound}, and the limit is {}", limits::ID_BOUND))
            .with_help("`spirv-opt --compact-ids` renumbers the ids"));
    }
    Ok(bound)
}

pub(super) fn check_version(major: u8, minor: u8) -> Result<()> {
    match (major, minor) {
        (1, 0..=6) => Ok(()),
        _ => Err(Error::unsupported(format!("SPIR-V {major}.{minor} is not supported, only 1.0 to 1.6"))),
    }
}

pub(super) fn too_many_instructions() -> Error {
    Error::limit(format!("the file has more than {} instructions", limits::MODULE_INSTRUCTIONS))
}

/// Whether `OpSpecConstantOp` can hold this operation: it has a type and a result, and then only ids and plain numbers.
pub(super) fn check_spec_constant_operation(op: Op) -> Result<()> {
    use OperandKind::{IdRef, IdResult, IdResultType, LiteralInteger};
    let grammar = INSTRUCTION_TABLE.get(op);
    let mut kinds = grammar.operands.iter().map(|operand| operand.kind);
    let has_value = kinds.next() == Some(IdResultType) && kinds.next() == Some(IdResult);
    ensure!(
        has_value && kinds.all(|kind| matches!(kind, IdRef | LiteralInteger)),
        "Op{} cannot be the operation of an OpSpecConstantOp",
        grammar.opname
    );
    Ok(())
}

/// Splits the first word of an instruction into its length in words and its opcode.
fn split(word: u32) -> (usize, u32) {
    ((word >> 16) as usize, word & 0xffff)
}

/// What the `OpExtension`s of a module that could not be parsed name, as far as its lengths are sound.
pub(super) fn extensions(words: &[u32]) -> impl Iterator<Item = String> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    let instructions = std::iter::from_fn(move || rest.split_off(..split(*rest.first()?).0.max(1)));
    instructions.filter(|it| split(it[0]).1 == Op::Extension as u32).map(|instruction| {
        let bytes = instruction[1..].iter().flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).map(char::from).collect()
    })
}

/// Names an instruction that could not be parsed. All before it have sound lengths.
fn describe(words: &[u32], index: usize) -> String {
    let word_at = |offset: usize| words.get(offset).copied().unwrap_or(0);
    let offset = (0..index).fold(HEADER_WORDS, |offset, _| offset + split(word_at(offset)).0);
    let (length, opcode) = split(word_at(offset));
    match INSTRUCTION_TABLE.lookup_opcode(opcode).filter(|_| length > 0) {
        Some(grammar) => format!("Op{}, at byte {}", grammar.opname, offset * 4),
        None => format!("at byte {}", offset * 4),
    }
}

fn explain(state: ParseState) -> Error {
    match state {
        ParseState::OpcodeUnknown(_, _, opcode) => unknown_opcode(opcode.into()),
        ParseState::OperandExceeded(..) => Error::invalid("the instruction has too many operands"),
        ParseState::OperandExpected(..)
        | ParseState::OperandError(DecodeError::LimitReached(_) | DecodeError::StreamExpected(_)) => {
            Error::invalid("the instruction ends before its operands do")
        }
        ParseState::OperandError(DecodeError::DecodeStringFailed(..)) => Error::invalid("a string is not valid UTF-8"),
        ParseState::OperandError(unknown_value) => {
            // The offset that it ends with is into our copy, not into the file.
            let message = unknown_value.to_string();
            Error::unsupported(message.split(" at index").next().unwrap_or_default()).with_help(NEWER_OR_DAMAGED)
        }
        ParseState::TypeUnsupported(..) => {
            Error::unsupported("only integers of 8, 16, 32 or 64 bits and floats of 16, 32 or 64 bits are supported")
        }
        other => Error::invalid(other.to_string()),
    }
}

fn unknown_opcode(opcode: u32) -> Error {
    Error::unsupported(format!("unknown opcode {opcode}")).with_help(NEWER_OR_DAMAGED)
}

/// The module as rspirv gets to see it, with the same instructions in the same order.
#[derive(Default)]
struct Prepared {
    /// Little-endian, which is all that rspirv reads.
    bytes: Vec<u8>,
    count: usize,
    /// The indices of the `OpSpecConstantOp`s, in order.
    spec_constant_ops: Vec<usize>,
}

impl Prepared {
    fn fill(&mut self, words: &[u32]) -> Result<()> {
        self.bytes.reserve(words.len() * 4);
        let (header, mut rest) = words.split_at(HEADER_WORDS);
        self.push(header);
        while let Some(&first) = rest.first() {
            let (length, opcode) = split(first);
            ensure!(length > 0, "the file is damaged: an instruction has a length of zero words");
            // rspirv trusts the length, and panics on a string that runs past the end.
            let Some((instruction, after)) = rest.split_at_checked(length) else {
                bail!("the file is cut off: an instruction of {length} words has only {}", rest.len());
            };
            if self.count == limits::MODULE_INSTRUCTIONS {
                return Err(too_many_instructions());
            }
            match Op::from_u32(opcode).ok_or_else(|| unknown_opcode(opcode))? {
                Op::SpecConstantOp => self.push_spec_constant_op(instruction)?,
                Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => self.push_with_text(instruction, 1),
                Op::String | Op::Name => self.push_with_text(instruction, 2),
                Op::MemberName | Op::EntryPoint => self.push_with_text(instruction, 3),
                Op::Source => self.push_source(instruction),
                _ => self.push(instruction),
            }
            self.count += 1;
            rest = after;
        }
        Ok(())
    }

    fn push(&mut self, words: &[u32]) {
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// rspirv takes each of the operation's operands exactly once, and panics on some operations. So it is shown the
    /// operation as an instruction of its own, which it parses rightly.
    fn push_spec_constant_op(&mut self, instruction: &[u32]) -> Result<()> {
        let &[_, result_type, result, opcode, ref operands @ ..] = instruction else {
            bail!("the instruction ends before its operands do");
        };
        check_spec_constant_operation(Op::from_u32(opcode).ok_or_else(|| unknown_opcode(opcode))?)?;
        self.push(&[(instruction.len() as u32 - 1) << 16 | opcode, result_type, result]);
        self.push(operands);
        self.spec_constant_ops.push(self.count);
        Ok(())
    }

    /// New source languages appear often, and change nothing in what a module means.
    fn push_source(&mut self, instruction: &[u32]) {
        let start = self.bytes.len();
        self.push_with_text(instruction, 4);
        if instruction.get(1).is_some_and(|&language| spirv::SourceLanguage::from_u32(language).is_none()) {
            self.bytes[start + 4..start + 8].fill(spirv::SourceLanguage::Unknown as u8);
        }
    }

    /// Compilers copy source text and file names in whatever encoding they had, and split long text in the middle of a
    /// character. rspirv refuses both, so such bytes become question marks.
    fn push_with_text(&mut self, instruction: &[u32], text_word: usize) {
        let start = self.bytes.len() + text_word * 4;
        self.push(instruction);
        let operands = self.bytes.get_mut(start..).unwrap_or_default();
        let mut text = operands.split_mut(|&byte| byte == 0).next().unwrap_or_default();
        while let Err(error) = str::from_utf8(text) {
            text = &mut text[error.valid_up_to()..];
            text[0] = b'?';
        }
    }
}

/// What is known of the operands of an extended instruction set. rspirv takes them all for ids.
#[derive(Clone, Copy)]
enum SetOperands {
    Glsl,
    Ids,
    /// Ids and literals are mixed, as in OpenCL.DebugInfo.100. All come out as literals.
    Opaque,
}

struct Collector<'a> {
    stream: Stream,
    /// Those still to come.
    spec_constant_ops: &'a [usize],
    /// For each id below the header's bound.
    defined: Vec<bool>,
    sets: FxHashMap<u32, SetOperands>,
    error: Option<Error>,
}

impl Collector<'_> {
    fn add(&mut self, mut instruction: Instruction) -> Result<()> {
        if self.spec_constant_ops.first() == Some(&self.stream.instructions.len()) {
            self.spec_constant_ops = &self.spec_constant_ops[1..];
            instruction.operands.insert(0, Operand::LiteralSpecConstantOpInteger(instruction.class.opcode));
            instruction.class = INSTRUCTION_TABLE.get(Op::SpecConstantOp);
        }
        match (instruction.class.opcode, instruction.result_id, &mut instruction.operands[..]) {
            (Op::ExtInstImport, Some(id), [Operand::LiteralString(name)]) => self.import(id, name),
            (
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR,
                _,
                [Operand::IdRef(set), Operand::LiteralExtInstInteger(number), arguments @ ..],
            ) => self.check_extended(*set, *number, arguments)?,
            _ => {}
        }
        let used = instruction.operands.iter().filter_map(Operand::id_ref_any);
        for id in used.chain(instruction.result_type).chain(instruction.result_id) {
            ensure!(id != 0, "0 is not a valid id");
            ensure!((id as usize) < self.defined.len(), "%{id} is not below the id bound, {}", self.defined.len());
            self.stream.bound = self.stream.bound.max(id + 1);
        }
        if let Some(id) = instruction.result_id {
            let again = std::mem::replace(&mut self.defined[id as usize], true);
            ensure!(!again, "{} is defined twice", self.stream.id_name(id));
        }
        self.stream.instructions.push(instruction);
        Ok(())
    }

    fn import(&mut self, id: u32, name: &str) {
        let operands = match name {
            "GLSL.std.450" => SetOperands::Glsl,
            _ if name.starts_with("NonSemantic.") || name.starts_with("SPV_AMD_") => SetOperands::Ids,
            _ => SetOperands::Opaque,
        };
        self.sets.insert(id, operands);
    }

    fn check_extended(&self, set: u32, number: u32, arguments: &mut [Operand]) -> Result<()> {
        match self.sets.get(&set) {
            None => bail!("{} is not an imported instruction set", self.stream.id_name(set)),
            Some(SetOperands::Glsl) => {
                let Some(grammar) = GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number) else {
                    bail!("GLSL.std.450 has no instruction {number}");
                };
                let name = grammar.opname;
                let wanted = grammar.operands.len();
                let given = arguments.len();
                ensure!(given == wanted, "the number of operands of {name} must be {wanted}, but is {given}");
            }
            Some(SetOperands::Ids) => {}
            Some(SetOperands::Opaque) => {
                for argument in arguments {
                    if let Operand::IdRef(word) = *argument {
                        *argument = Operand::LiteralBit32(word);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Consumer for Collector<'_> {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.error = self.add(instruction).err();
        if self.error.is_some() { ParseAction::Stop } else { ParseAction::Continue }
    }
}
