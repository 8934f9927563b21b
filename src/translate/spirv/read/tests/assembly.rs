//! What text becomes, and what is said of text that is wrong.

use rspirv::dr::Operand::{self, IdRef, IdScope, LiteralBit32, LiteralBit64, LiteralExtInstInteger};
use spirv::{MemoryAccess, Op};

use super::{SAMPLE, last_operands, stream, words};
use crate::error::Error;
use crate::translate::spirv::read::from_assembly;

const TINY: &str = "OpCapability Shader\n%t = OpTypeVoid\n%f = OpFunction %t None %t\nOpFunctionEnd\n";

#[test]
fn words_are_as_the_specification_lays_them_out() {
    let text = "; SPIR-V\n; Version: 1.3\nOpName %4000000000 \"main\"\n%4000000000 = OpTypeInt 32 1";
    assert_eq!(words(text), [0x0723_0203, 0x0001_0300, 0, 2, 0, 0x4_0005, 1, 0x6e69_616d, 0, 0x4_0015, 1, 32, 1]);
}

#[test]
fn layout_does_not_matter() {
    let odd = "\u{feff}OpCapability\u{a0}Shader %t=OpTypeVoid; note\n%f\n=\tOpFunction\r\n%t None\n%t OpFunctionEnd";
    assert_eq!(words(odd), words(TINY));
}

#[test]
fn strings_span_lines_and_hide_what_is_in_them() {
    let operands = last_operands("%s = OpString \"a \\\"b\\\\ ; c\n; SPIR-V\nOpCapability é\"");
    assert_eq!(operands, [Operand::from("a \"b\\ ; c\n; SPIR-V\nOpCapability é")]);
}

#[test]
fn cases_have_the_type_of_the_selector() {
    let switch =
        |bits| last_operands(&format!("%t = OpTypeInt {bits} 1 %x = OpUndef %t %l = OpLabel OpSwitch %x %l -2 %l"));
    assert_eq!(switch(16)[2..], [LiteralBit32(-2i32 as u32), IdRef(3)]);
    assert_eq!(switch(64)[2..], [LiteralBit64(-2i64 as u64), IdRef(3)]);
}

#[test]
fn parameters_of_a_mask_come_in_the_order_of_its_bits() {
    let operands = last_operands("%x = OpTypeVoid OpStore %x %x MakePointerAvailableKHR|Aligned 16 %x");
    let mask = MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE;
    assert_eq!(operands[2..], [mask.into(), LiteralBit32(16), IdScope(1)]);
}

#[test]
fn aliases_and_raw_words_are_read() {
    assert_eq!(words("OpDemoteToHelperInvocationEXT"), words("OpDemoteToHelperInvocation"));
    assert_eq!(words("%x = OpTypeVoid OpDecorate %x !30 !0x2"), words("%x = OpTypeVoid OpDecorate %x Location 2"));
}

#[test]
fn spec_constant_ops_keep_all_their_indices() {
    let operands = last_operands("%t = OpTypeVoid %x = OpSpecConstantOp %t VectorShuffle %t %t 1 0 3");
    let op = Operand::LiteralSpecConstantOpInteger(Op::VectorShuffle);
    assert_eq!(operands, [op, IdRef(1), IdRef(1), LiteralBit32(1), LiteralBit32(0), LiteralBit32(3)]);
}

#[test]
fn extended_instructions_go_by_name_or_number() {
    let call =
        |set, rest| last_operands(&format!("%s = OpExtInstImport \"{set}\" %x = OpExtInst %s %s {rest}")).split_off(1);
    assert_eq!(call("GLSL.std.450", "Sqrt %x"), [LiteralExtInstInteger(31), IdRef(2)]);
    assert_eq!(call("NonSemantic.Shader.DebugInfo.102", "DebugNoLine %x"), [LiteralExtInstInteger(104), IdRef(2)]);
    assert_eq!(call("NonSemantic.Shader.DebugInfo.101", "DebugTypeVectorIdEXT %x %x")[0], LiteralExtInstInteger(109));
    assert_eq!(call("NonSemantic.Mine", "7 %x"), [LiteralExtInstInteger(7), IdRef(2)]);
    let function_type = call("OpenCL.DebugInfo.100", "DebugTypeFunction FlagIsPublic|FlagPrototyped %x");
    assert_eq!(function_type, [LiteralExtInstInteger(8), LiteralBit32(0x83), LiteralBit32(2)]);
}

#[test]
fn places_and_names_are_those_of_the_text() {
    let stream = stream(SAMPLE);
    let index = stream.instructions.iter().position(|instruction| instruction.class.opcode == Op::ExtInst).unwrap();
    assert_eq!(stream.line(index), Some(26));
    assert_eq!(stream.id_name(stream.instructions[index].result_id.unwrap()), "%11");
    let shown = stream.locate(Error::invalid("no"), index).to_string();
    assert_eq!(shown, "no\n  --> line 26 (%11 = OpExtInst %float %glsl Sqrt %half)");
}

#[test]
fn each_module_in_a_text_is_a_stream() {
    let warning = "a.wgsl:3:1 warning: \"unreachable\n  x = a % b;\n  ^^^^^\n\n";
    let text = format!("{warning};\n; one\n;\n; SPIR-V\n{TINY}{warning}; SPIR-V\n{TINY}{TINY}");
    let streams = from_assembly(&text).unwrap();
    assert_eq!(streams.iter().map(|stream| stream.line(0).unwrap()).collect::<Vec<_>>(), [9, 18, 22]);
    assert!(streams.iter().all(|stream| stream.instructions.len() == 4 && stream.id_name(2) == "%f"));
}

#[test]
fn a_web_page_s_first_line_is_skipped() {
    for header in ["", "; SPIR-V\n"] {
        assert_eq!(words(&format!("blob: 12ab [file] [log] [blame]\n{header}{TINY}")), words(TINY));
    }
}

#[test]
fn errors_say_what_and_where() {
    let cases = [
        ("OpCapabilty Shader", (1, 1), "did you mean `OpCapability`?"),
        ("pCapability Shader\nOpNop", (1, 1), "did you mean `OpCapability`?"),
        ("; SPIR-V\npCapability Shader\n; SPIR-V\nOpNop", (2, 1), "unknown instruction"),
        ("junk\nOpCapability Int8\n; SPIR-V\nOpNop", (1, 1), "unknown instruction `junk`"),
        ("OpFunctionEnd\npNop\n; SPIR-V\nOpCapability Shader", (2, 1), "unknown instruction `pNop`"),
        ("OpNop\n%x OpTypeVoid", (2, 1), "without `=`"),
        ("OpCapability Shadr", (1, 14), "did you mean `Shader`?"),
        ("OpSelectionMerge %a Flatten|DontFlaten", (1, 21), "did you mean `DontFlatten`?"),
        ("OpCapability Shader Int8", (1, 21), "`Int8` is one operand too many"),
        ("%t = OpTypeInt 32\nOpNop", (1, 18), "lacks an operand: expected a number"),
        ("OpTypeVoid", (1, 1), "needs a result"),
        ("%x = OpReturn", (1, 6), "has no result"),
        ("%x =", (1, 5), "the text ends"),
        ("%é = OpString \"abc\nOpNop", (1, 15), "never closed"),
        ("%float = OpTypeFloat 32\n%v = OpTypeVector %flaot 2", (2, 19), "%flaot is never defined"),
        ("%t = OpTypeInt 8 0\n%c = OpConstant %t 256", (2, 20), "does not fit"),
        ("%t = OpTypeBool\n%c = OpConstant %t 1", (2, 17), "integer or float type"),
        ("%s = OpExtInstImport \"GLSL.std.450\"\n%x = OpExtInst %s %s Sqr %s", (2, 22), "did you mean `Sqrt`?"),
        ("%s = OpExtInstImport \"GLSL.std.450\"\n%x = OpExtInst %s %s Pow %s", (2, 28), "lacks an operand"),
        ("%x = OpSpecConstantOp %x Switch %x", (1, 26), "cannot be the operation"),
        ("; SPIR-V\n; Version: 1.7\nOpNop", (2, 12), "SPIR-V 1.7 is not supported"),
    ];
    for (text, (line, column), expected) in cases {
        let error = from_assembly(text).unwrap_err();
        assert_eq!((error.line(), error.column()), (Some(line), Some(column)), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_second_definition_is_refused_at_its_line() {
    let shown = from_assembly("%t = OpTypeVoid\n%t = OpTypeBool").unwrap_err().to_string();
    assert_eq!(shown, "%t is defined twice\n  --> line 2 (%t = OpTypeBool)");
}

#[test]
fn a_string_too_long_for_an_instruction_is_refused() {
    let error = from_assembly(&format!("%s = OpString \"{}\"", "x".repeat(4 << 16))).unwrap_err();
    assert!(error.message().contains("65535"), "{error}");
}
