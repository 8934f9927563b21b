//! What words become, above all those that rspirv alone gets wrong.

use rspirv::dr::Operand;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandQuantifier};
use spirv::Op;

use super::{SAMPLE, stream, words};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::translate::spirv::read::from_words;

fn module(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[spirv::MAGIC_NUMBER, 0x0001_0000, 0, 100, 0, (operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

#[test]
fn a_binary_gives_the_instructions_of_its_text() {
    let binary = from_words(&words(SAMPLE)).unwrap();
    assert_eq!(binary.instructions, stream(SAMPLE).instructions);
    assert_eq!((binary.line(0), binary.id_name(2)), (None, "%2".to_owned()));
    assert_eq!(binary.locate(Error::invalid("no"), 9).to_string(), "no\n  --> instruction 10: %6 = OpTypeFloat 32");
}

#[test]
fn the_bound_is_as_tight_as_the_ids_allow() {
    assert_eq!(from_words(&module(Op::TypeVector, &[3, 7, 2])).unwrap().bound, 8);
}

#[test]
fn text_in_another_encoding_and_new_languages_are_read() {
    let source = from_words(&module(Op::Source, &[999, 1, 1, u32::from_le_bytes(*b"caf\xe9"), 0])).unwrap();
    assert_eq!(source.instructions[0].operands[3], Operand::from("caf?"));
}

#[test]
fn errors_say_what_and_where() {
    let cut_string = module(Op::String, &[1, 0x6161_6161, 0]);
    let with = |index: usize, word| {
        let mut words = module(Op::Nop, &[]);
        words[index] = word;
        words
    };
    let cases = [
        (cut_string[..3].to_vec(), "cut off inside its header"),
        (cut_string[..8].to_vec(), "of 4 words has only 3\n  --> instruction 1: OpString, at byte 20"),
        (with(1, 0x0001_0700), "SPIR-V 1.7 is not supported"),
        (with(3, u32::MAX), "id bound"),
        (with(5, 0), "length of zero"),
        (with(5, 0x1_fff0), "unknown opcode 65520"),
        (module(Op::String, &[1, 0x6161_6161]), "ends before its operands"),
        (module(Op::TypeInt, &[1, 32]), "ends before its operands"),
        (module(Op::Decorate, &[1, spirv::Decoration::Location as u32]), "ends before its operands"),
        (module(Op::TypeVoid, &[1, 2]), "too many operands"),
        (module(Op::TypeVoid, &[0]), "0 is not a valid id"),
        (module(Op::Branch, &[100]), "%100 is not below the id bound"),
        (module(Op::Capability, &[99_999]), "unknown value 99999 for operand kind Capability\n"),
        (module(Op::ExtInst, &[1, 2, 3, 4]), "%3 is not an imported instruction set"),
        (module(Op::SpecConstantOp, &[1, 2, Op::IAdd as u32, 3]), "instruction 1: OpSpecConstantOp"),
        (module(Op::SpecConstantOp, &[1, 2, Op::Constant as u32, 3]), "OpConstant cannot be the operation"),
    ];
    for (words, expected) in cases {
        let shown = from_words(&words).unwrap_err().to_string();
        assert!(shown.contains(expected), "{shown}");
    }
}

#[test]
fn glsl_instructions_have_all_their_operands() {
    let mut words = words("%s = OpExtInstImport \"GLSL.std.450\" %x = OpExtInst %s %s Sqrt %s");
    let number = words.len() - 2;
    words[number] = spirv::GlslStd450Op::Pow as u32;
    assert_eq!(from_words(&words).unwrap_err().message(), "the number of operands of Pow must be 2, but is 1");
}

#[test]
fn the_number_of_instructions_is_limited() {
    let mut words = module(Op::Nop, &[]);
    words.resize(words.len() + limits::MODULE_INSTRUCTIONS, 1 << 16);
    assert_eq!(from_words(&words).unwrap_err().kind(), ErrorKind::Limit);
}

/// rspirv's parser has asserts that only some opcodes reach, and stops checking at the first absent optional operand.
#[test]
fn every_opcode_has_its_operands_or_is_refused() {
    for grammar in INSTRUCTION_TABLE.iter() {
        let required = grammar.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        for count in 0..required + 3 {
            let operands = vec![1; count];
            assert!(from_words(&module(grammar.opcode, &operands)).is_err() || count >= required, "{}", grammar.opname);
            let _ = from_words(&module(Op::SpecConstantOp, &[&[1, 2, grammar.opcode as u32], &operands[..]].concat()));
        }
    }
}
