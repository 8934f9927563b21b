//! Which products are fused into sums.

mod assembly;

use assembly::{fragment, results, translate};
use spv2rp::Job;

/// Its square needs one bit more than a float has.
const FACTOR: f64 = 1.0 + 1.0 / 4096.0;
/// What is left of that square, less the square as a float.
const FUSED: f64 = 1.0 / 16_777_216.0;
const ROUNDED: f64 = 0.0;

const DECLARATIONS: &str = "%minus = OpConstant %float -1.00048828125
%vec2 = OpTypeVector %float 2
%mat2 = OpTypeMatrix %vec2 2
%private = OpTypePointer Private %float
%held = OpVariable %private Private
%half = OpTypeFloat 16
%contract = OpConstant %uint 0x10000
%strict = OpConstant %uint 0
%of_float = OpTypeFunction %float %float
%square = OpFunction %float None %of_float
%side = OpFunctionParameter %float
%start = OpLabel
%area = OpFMul %float %side %side
OpReturnValue %area
OpFunctionEnd";

const DIRECT: &str = "%product = OpFMul %float %scale %scale\n%value = OpFAdd %float %product %minus";
const VECTORS: &str =
    "%left = OpCompositeConstruct %vec2 %minus %scale\n%right = OpCompositeConstruct %vec2 %f1 %scale";

/// The result, which must be the same when every id has a name.
fn outcome(annotations: &str, body: &str) -> f64 {
    let ids = body.lines().filter_map(|line| Some(line.trim().split_once(" = ")?.0));
    let names = ids.chain(["%held", "%side", "%area"]).map(|id| format!("OpName {id} \"{}\"\n", &id[1..]));
    let [bare, named] = [annotations.to_owned(), names.collect::<String>() + annotations]
        .map(|annotations| results(&fragment(&annotations, DECLARATIONS, body), Job::new().set("scale", FACTOR))[0]);
    assert_eq!(bare, named, "names change the result of {body}");
    bare
}

#[test]
fn a_product_is_fused_into_its_one_use() {
    assert_eq!(outcome("", DIRECT), FUSED);
    let returned = "%product = OpFunctionCall %float %square %scale\n%value = OpFAdd %float %product %minus";
    assert_eq!(outcome("", returned), FUSED);
    let in_a_vector = "%product = OpFMul %float %scale %scale\n%a = OpCompositeConstruct %vec2 %fx %product
        %b = OpCompositeConstruct %vec2 %f1 %minus\n%sum = OpFAdd %vec2 %a %b\n%value = OpCompositeExtract %float %sum 1";
    assert_eq!(outcome("", in_a_vector), FUSED);
}

#[test]
fn a_product_that_is_stored_or_used_twice_is_rounded() {
    let stored = "%product = OpFMul %float %scale %scale\nOpStore %held %product
        %loaded = OpLoad %float %held\n%value = OpFAdd %float %loaded %minus";
    assert_eq!(outcome("", stored), ROUNDED);
    assert_eq!(outcome("", &format!("{DIRECT}\nOpStore %held %product")), ROUNDED);
}

#[test]
fn a_factor_that_only_an_optimisation_shows_to_be_constant_changes_nothing() {
    let body = "%pair = OpCompositeConstruct %vec2 %fx %minus\n%factor = OpCompositeExtract %float %pair 1
        %product = OpFMul %float %factor %minus\n%value = OpFSub %float %product %scale";
    let exact = f64::from(-1.000_488_3_f32).powi(2) - FACTOR;
    assert_eq!(outcome("", body), f64::from(exact as f32));
}

#[test]
fn no_contraction_and_fast_math_flags_forbid_fusing_from_either_side() {
    for id in ["%product", "%value"] {
        assert_eq!(outcome(&format!("OpDecorate {id} NoContraction"), DIRECT), ROUNDED);
        assert_eq!(outcome(&format!("OpDecorate {id} FPFastMathMode NotNaN"), DIRECT), ROUNDED);
        assert_eq!(outcome(&format!("OpDecorate {id} FPFastMathMode AllowContract"), DIRECT), FUSED);
    }
}

#[test]
fn fast_math_defaults_go_by_type_and_yield_to_decorations() {
    let default = |ty: &str, flags: &str| format!("OpExecutionModeId %main FPFastMathDefault {ty} {flags}\n");
    assert_eq!(outcome(&default("%float", "%contract"), DIRECT), FUSED);
    assert_eq!(outcome(&default("%float", "%strict"), DIRECT), ROUNDED);
    assert_eq!(outcome(&default("%half", "%contract"), DIRECT), ROUNDED);
    let allowed = "OpDecorate %product FPFastMathMode AllowContract\nOpDecorate %value FPFastMathMode AllowContract";
    assert_eq!(outcome(&(default("%float", "%strict") + allowed), DIRECT), FUSED);
}

#[test]
fn dots_and_matrix_products_fuse_unless_they_are_precise() {
    let dot = format!("{VECTORS}\n%whole = OpDot %float %left %right\n%value = OpCopyObject %float %whole");
    let matrix = format!(
        "{VECTORS}\n%matrix = OpCompositeConstruct %mat2 %right %right
        %whole = OpVectorTimesMatrix %vec2 %left %matrix\n%value = OpCompositeExtract %float %whole 1"
    );
    for body in [dot, matrix] {
        assert_eq!(outcome("", &body), FUSED);
        assert_eq!(outcome("OpDecorate %whole NoContraction", &body), ROUNDED);
        assert_eq!(outcome("OpDecorate %result Invariant", &body), ROUNDED);
    }
}

#[test]
fn mod_is_fused_and_so_can_be_negative() {
    let remainder = |annotations: &str| {
        let text = fragment(annotations, "", "%value = OpFMod %float %f1 %scale");
        results(&text, Job::new().set("scale", 0.1))[0]
    };
    assert_eq!(remainder(""), 1.0 - 10.0 * f64::from(0.1_f32));
    assert_eq!(remainder("OpDecorate %value NoContraction"), 0.0);
}

#[test]
fn fma_is_one_operation_even_if_precise_or_given_a_product() {
    let body = "%term = OpFMul %float %minus %f1\n%value = OpExtInst %float %glsl Fma %scale %scale %term";
    assert_eq!(outcome("", body), FUSED);
    assert_eq!(outcome("OpDecorate %value NoContraction", body), FUSED);
}

#[test]
fn invariance_reaches_through_variables_and_calls_but_spares_other_outputs() {
    let body = "%product = OpFunctionCall %float %square %scale\n%sum = OpFAdd %float %product %minus
        OpStore %held %sum\n%value = OpLoad %float %held";
    assert_eq!([outcome("", body), outcome("OpDecorate %result Invariant", body)], [FUSED, ROUNDED]);

    let declarations = format!("%other = OpVariable %out_float Output\n{DECLARATIONS}");
    let annotations = "OpDecorate %other Location 1\nOpDecorate %other Invariant";
    let text = fragment(annotations, &declarations, &format!("{DIRECT}\nOpStore %other %fx"));
    assert_eq!(results(&text, Job::new().set("scale", FACTOR)), [FUSED]);
}

#[test]
fn precise_ops_keep_their_meaning_in_a_stored_listing() {
    let body = format!("{VECTORS}\n%value = OpDot %float %left %right");
    let stored = translate(&fragment("OpDecorate %value NoContraction", DECLARATIONS, &body)).unwrap().to_string();
    assert!(stored.contains("precise_dot_2_floats"), "{stored}");
    assert_eq!(results(&stored, Job::new().set("scale", FACTOR)), [ROUNDED]);
}
