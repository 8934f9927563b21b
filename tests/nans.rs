//! A computed NaN has one value, and a copied one keeps its own.

mod assembly;

use assembly::{compute, shader};
use spv2rp::{Backend, Job};

const COMPUTED: u32 = 0xFFC0_0000;
/// A signalling NaN with a payload, which arithmetic on every CPU would pass on.
const GIVEN: u32 = 0x7F81_2345;

const DECLARATIONS: &str = "%double = OpTypeFloat 64
%half = OpTypeFloat 16
%ushort = OpTypeInt 16 0
%uvec2 = OpTypeVector %uint 2
%forty = OpConstant %uint 40
%floats = OpTypeArray %float %forty
%private_floats = OpTypePointer Private %floats
%private_float = OpTypePointer Private %float
%array = OpVariable %private_floats Private";

/// The body gets the cell as `%x`, and `%yes` and `%no` that no compiler can know. It gives the float `%y`.
fn bits(given: u32, body: &str) -> u32 {
    let body = format!(
        "%x = OpLoad %float %cell\n%yes = OpIEqual %bool %id %i0\n%no = OpLogicalNot %bool %yes\n{body}\nOpStore %cell %y"
    );
    let text = compute(1, "%float", 4, DECLARATIONS, &body);
    let text = text.replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel");
    let [native, portable] = [Backend::Native, Backend::Portable].map(|backend| {
        let output = shader(&text).backend(backend).run(&mut Job::new().buffer("data", given.to_le_bytes().to_vec()));
        u32::from_le_bytes(output.unwrap().bytes("data").unwrap().try_into().unwrap())
    });
    assert_eq!(native, portable, "{body}");
    native
}

#[test]
fn a_new_nan_has_the_one_value() {
    assert_eq!(bits(0, "%y = OpFDiv %float %x %x"), COMPUTED);
    assert_eq!(bits(0, "%y = OpFDiv %float %f0 %f0"), COMPUTED);
    for function in ["Sqrt", "Log", "Log2", "Asin", "Acos", "Acosh", "Atanh", "InverseSqrt"] {
        assert_eq!(
            bits((-2.0_f32).to_bits(), &format!("%y = OpExtInst %float %glsl {function} %x")),
            COMPUTED,
            "{function}"
        );
    }
}

#[test]
fn arithmetic_drops_the_sign_and_payload_of_an_operand() {
    let functions = ["Floor", "Round", "Sin", "Cos", "Tan", "Atan", "Exp", "Log", "Sinh", "Tanh", "Asinh", "Fract"];
    let calls = functions.map(|function| format!("OpExtInst %float %glsl {function} %x"));
    let others = ["OpFAdd %float %x %f1", "OpFMul %float %x %f1", "OpFMod %float %f1 %x", "OpQuantizeToF16 %float %x"];
    for instruction in calls.iter().map(String::as_str).chain(others) {
        for given in [GIVEN, u32::MAX] {
            assert_eq!(bits(given, &format!("%y = {instruction}")), COMPUTED, "{instruction}");
        }
    }
}

#[test]
fn copies_keep_their_bits_even_beside_a_computed_value() {
    let sum = "%sum = OpFAdd %float %x %f1";
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpSelect %float %yes %x %sum")), GIVEN);
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpSelect %float %no %x %sum")), COMPUTED);
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpSelect %float %yes %sum %f0")), COMPUTED);
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpExtInst %float %glsl FMin %sum %x")), GIVEN);
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpExtInst %float %glsl FMin %x %sum")), COMPUTED);
    assert_eq!(bits(GIVEN, "%y = OpFNegate %float %x"), GIVEN ^ 1 << 31);
    assert_eq!(bits(GIVEN, &format!("{sum}\n%y = OpFNegate %float %sum")), COMPUTED ^ 1 << 31);
}

#[test]
fn a_nan_is_the_same_after_a_loop_or_an_array() {
    let summed = |first: &str, rounds: &str| {
        format!(
            "%rounds = OpIAdd %uint %id {rounds}\nOpBranch %head\n%head = OpLabel
            %y = OpPhi %float {first} %entry %sum %next\n%i = OpPhi %uint %id %entry %j %next
            %more = OpULessThan %bool %i %rounds\nOpLoopMerge %done %next None\nOpBranchConditional %more %next %done
            %next = OpLabel\n%sum = OpFAdd %float %y %x\n%j = OpIAdd %uint %i %i1\nOpBranch %head\n%done = OpLabel"
        )
    };
    assert_eq!(bits(GIVEN, &summed("%f0", "%i3")), COMPUTED);
    assert_eq!(bits(GIVEN, &summed("%x", "%i3")), COMPUTED);
    assert_eq!(bits(GIVEN, &summed("%x", "%i0")), GIVEN);
    let through_an_array = "%sum = OpFAdd %float %x %f1\n%at = OpAccessChain %private_float %array %id
        OpStore %at %sum\n%y = OpLoad %float %at";
    assert_eq!(bits(GIVEN, through_an_array), COMPUTED);
}

#[test]
fn bit_casts_see_the_one_value_in_each_width() {
    let low_byte = "%sum = OpFAdd %float %x %f1\n%word = OpBitcast %uint %sum
        %low = OpBitwiseAnd %uint %word %i1\n%y = OpConvertUToF %float %low";
    assert_eq!(bits(GIVEN, low_byte), 0);
    let of_double = |word: u32| {
        format!(
            "%wide = OpFConvert %double %x\n%twice = OpFAdd %double %wide %wide\n%words = OpBitcast %uvec2 %twice
            %word = OpCompositeExtract %uint %words {word}\n%y = OpBitcast %float %word"
        )
    };
    assert_eq!([bits(GIVEN, &of_double(0)), bits(GIVEN, &of_double(1))], [0, 0xFFF8_0000]);
    let of_half = "%narrow = OpFConvert %half %x\n%short = OpBitcast %ushort %narrow
        %word = OpUConvert %uint %short\n%y = OpBitcast %float %word";
    assert_eq!(bits(GIVEN, of_half), 0xFE00);
}

#[test]
fn modf_keeps_the_sign_of_a_zero_fraction_and_step_is_one_unless_below() {
    let fraction = |x: f32| {
        bits(
            x.to_bits(),
            "%whole = OpAccessChain %private_float %array %i0\n%y = OpExtInst %float %glsl Modf %x %whole",
        )
    };
    let wanted = [-0.0, 0.0, -0.0, -0.0, -0.25_f32];
    assert_eq!([-3.0, f32::INFINITY, f32::NEG_INFINITY, -0.0, -1.25].map(fraction), wanted.map(f32::to_bits));
    for operands in ["%f1 %x", "%x %f1"] {
        assert_eq!(bits(GIVEN, &format!("%y = OpExtInst %float %glsl Step {operands}")), 1.0_f32.to_bits());
    }
}
