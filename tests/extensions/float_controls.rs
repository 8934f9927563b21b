//! SPV_KHR_float_controls, SPV_KHR_fma and SPV_KHR_bfloat16.

use spv2rp::Job;

use crate::exact::{BFLOAT, DOUBLE, FLOAT, HALF, Kind, Term};
use crate::harness::*;
use crate::seeded::{Random, for_each_case};

const NEEDS: &str = "OpCapability Float16\nOpCapability Float64\nOpCapability Int16\nOpCapability Int64
    OpCapability RoundingModeRTZ\nOpCapability DenormFlushToZero\nOpCapability FMAKHR\nOpCapability BFloat16TypeKHR
    OpCapability BFloat16DotProductKHR\nOpExtension \"SPV_KHR_fma\"\nOpExtension \"SPV_KHR_bfloat16\"";
const TYPES: &str = "%half = OpTypeFloat 16\n%bfloat = OpTypeFloat 16 BFloat16KHR\n%double = OpTypeFloat 64
    %short = OpTypeInt 16 0\n%ulong = OpTypeInt 64 0\n%vec2 = OpTypeVector %float 2\n%bfloat2 = OpTypeVector %bfloat 2";
const KINDS: [(&str, Kind); 3] = [("half", HALF), ("float", FLOAT), ("double", DOUBLE)];
const ROWS: usize = 256;

fn mode(name: &str) -> String {
    [16, 32, 64].map(|bits| format!("OpExecutionMode %main {name} {bits}\n")).concat()
}

fn integer_like(ty: &str) -> &str {
    match ty {
        "half" | "bfloat" => "short",
        "float" | "uint" => "uint",
        _ => "ulong",
    }
}

/// The bits of `%r`, of type `to`, that `code` makes of each row's `%x0` to `%x2`, of type `from`.
fn computed(modes: &str, more_types: &str, [from, to]: [&str; 2], code: &str, rows: &[[u64; 3]]) -> Vec<u64> {
    let resized = |ty: &str| if integer_like(ty) == "ulong" { "OpCopyObject" } else { "OpUConvert" };
    let mut body = "%word0 = OpIMul %uint %id %6\n".to_owned();
    for n in 0..6 {
        body += &format!("%from{n} = OpAccessChain %to_word %a %0 %word{n}\n%bits{n} = OpLoad %uint %from{n}\n");
        body += &format!("%word{} = OpIAdd %uint %word{n} %1\n", n + 1);
    }
    for n in 0..3 {
        let (low, high, resize, like) = (2 * n, 2 * n + 1, resized(from), integer_like(from));
        body += &format!(
            "%pair{n} = OpCompositeConstruct %uvec2 %bits{low} %bits{high}\n%long{n} = OpBitcast %ulong %pair{n}\n"
        );
        body += &format!("%cut{n} = {resize} %{like} %long{n}\n%x{n} = OpBitcast %{from} %cut{n}\n");
    }
    body += &format!("{code}\n%own = OpBitcast %{} %r\n%wide = {} %ulong %own\n", integer_like(to), resized(to));
    body += "%both = OpBitcast %uvec2 %wide\n%low = OpCompositeExtract %uint %both 0\n%high = OpCompositeExtract %uint %both 1
        OpStore %from0 %low\nOpStore %from1 %high";
    let declarations = format!("{TYPES}\n{more_types}");
    let module =
        Compute { needs: NEEDS, modes, declarations: &declarations, body: &body, ..Compute::default() }.module();
    let job = || Job::new().workgroups([rows.len().div_ceil(4) as u32, 1, 1]).buffer("a", bytes(rows));
    words(&run(&module, job), "a").chunks(6).map(|row| u64::from(row[1]) << 32 | u64::from(row[0])).collect()
}

/// A finite number, often with few bits set or at an end of the range, where rounding is hardest.
fn finite(random: &mut Random, kind: Kind) -> u64 {
    let all = u64::from(random.word()) << 32 | u64::from(random.word());
    let few = 1 << random.below(kind.fraction_bits as usize) | random.below(2) as u64;
    let fraction = random.pick(&[all, all, few, !few, 0]) & ((1 << kind.fraction_bits) - 1);
    let (end, near) = ((1 << kind.exponent_bits) - 1, random.below(4));
    let (any, middle) = (random.below(end), end / 2 + 2 - near);
    let exponent = random.pick(&[any, any, near, end - 1 - near, middle, middle]) as u64;
    random.pick(&[0, kind.sign()]) | exponent << kind.fraction_bits | fraction
}

/// The third is often close to cancelling the product of the others.
fn row(random: &mut Random, kind: Kind) -> [u64; 3] {
    let [a, b, c] = [(); 3].map(|()| finite(random, kind));
    let product = kind.rounded(&[kind.term(a).times(kind.term(b))], true);
    [a, b, product.filter(|_| random.percent(30)).map_or(c, |it| it ^ kind.sign() ^ random.below(2) as u64)]
}

fn negated(term: Term) -> Term {
    Term { mantissa: -term.mantissa, ..term }
}

#[test]
fn arithmetic_is_rounded_once_in_the_direction_of_the_mode() {
    type Model = fn([Term; 3]) -> Vec<Term>;
    let cases: [(&str, Model, bool); 5] = [
        ("OpFAdd %T %x0 %x1", |[a, b, _]| vec![a, b], true),
        ("OpFSub %T %x0 %x1", |[a, b, _]| vec![a, negated(b)], true),
        ("OpFMul %T %x0 %x1", |[a, b, _]| vec![a.times(b)], true),
        ("OpFmaKHR %T %x0 %x1 %x2", |[a, b, c]| vec![a.times(b), c], true),
        ("OpFmaKHR %T %x0 %x1 %x2", |[a, b, c]| vec![a.times(b), c], false),
    ];
    for_each_case(2, |random| {
        for ((ty, kind), (code, model, toward_zero)) in
            KINDS.into_iter().flat_map(|kind| cases.map(|case| (kind, case)))
        {
            let rows: Vec<_> = (0..ROWS).map(|_| row(random, kind)).collect();
            let modes = if toward_zero { mode("RoundingModeRTZ") } else { String::new() };
            let results = computed(&modes, "", [ty; 2], &format!("%r = {}", code.replace('T', ty)), &rows);
            for (row, found) in rows.into_iter().zip(results) {
                let wanted = kind.rounded(&model(row.map(|bits| kind.term(bits))), toward_zero);
                assert_eq!(found, wanted.unwrap_or(found & kind.sign()), "{code} of {ty} {row:x?}, {modes}");
            }
        }
    });
}

#[test]
fn conversions_are_rounded_once() {
    let sources = [
        ("double", "FConvert"),
        ("float", "FConvert"),
        ("uint", "ConvertSToF"),
        ("ulong", "ConvertSToF"),
        ("ulong", "ConvertUToF"),
    ];
    for_each_case(1, |random| {
        for (to, kind) in KINDS.into_iter().chain([("bfloat", BFLOAT)]) {
            for (from, op) in sources.into_iter().filter(|(from, _)| *from != to) {
                let (toward_zero, source) = (kind != BFLOAT, if from == "float" { FLOAT } else { DOUBLE });
                // A number just beside a tie of the narrower kind, where rounding twice goes wrong.
                let near_a_tie = |random: &mut Random| {
                    let Term { mantissa, exponent } = kind.term(finite(random, kind));
                    let tie = Term { mantissa: 2 * mantissa + 1, exponent: exponent - 1 };
                    source.rounded(&[tie], true).unwrap_or(0) ^ random.below(2) as u64
                };
                let integer = |random: &mut Random| {
                    (0x101 << random.below(56) | random.below(2) as u64) ^ random.pick(&[0, u64::MAX])
                };
                let mut number = || if op == "FConvert" { near_a_tie(random) } else { integer(random) };
                let rows: Vec<_> = (0..ROWS).map(|_| [number(); 3]).collect();
                let results =
                    computed(&mode("RoundingModeRTZ"), "", [from, to], &format!("%r = Op{op} %{to} %x0"), &rows);
                for ([bits, ..], found) in rows.into_iter().zip(results) {
                    let exact = match (from, op) {
                        (_, "FConvert") => source.term(bits),
                        ("uint", _) => Term { mantissa: (bits as i32).into(), exponent: 0 },
                        (_, "ConvertSToF") => Term { mantissa: (bits as i64).into(), exponent: 0 },
                        _ => Term { mantissa: bits.into(), exponent: 0 },
                    };
                    let wanted = kind.rounded(&[exact], toward_zero);
                    assert_eq!(found, wanted.unwrap_or(found & kind.sign()), "{op} of {from} {bits:x} to {to}");
                }
            }
        }
    });
}

fn row_of(floats: [f32; 3]) -> [u64; 3] {
    floats.map(|it| it.to_bits().into())
}

#[test]
fn a_fused_product_of_doubles_keeps_infinities_and_the_signs_of_zeros() {
    let numbers = [0.0, -0.0, 1.5, -1.5, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, f64::NAN];
    let rows: Vec<[f64; 3]> = (0..1000).map(|n| [n % 10, n / 10 % 10, n / 100].map(|digit| numbers[digit])).collect();
    let bits: Vec<_> = rows.iter().map(|row| row.map(f64::to_bits)).collect();
    for ([a, b, c], found) in
        rows.into_iter().zip(computed("", "", ["double"; 2], "%r = OpFmaKHR %double %x0 %x1 %x2", &bits))
    {
        let wanted = Some(a.mul_add(b, c)).filter(|it| !it.is_nan());
        assert_eq!(found, wanted.map_or(0xFFF8 << 48, f64::to_bits), "{a:e} * {b:e} + {c:e}");
    }
}

#[test]
fn constants_and_dot_products_are_truncated_too() {
    let types =
        "%one = OpConstant %float 1\n%tiny = OpConstant %float -1e-20\n%third = OpSpecConstant %double 0.333333333333
        %narrow = OpSpecConstantOp %float FConvert %third";
    let truncated =
        |code: &str| computed(&mode("RoundingModeRTZ"), types, ["float"; 2], code, &[row_of([1.0, -1e-20, 0.0])])[0];
    assert_eq!(truncated("%r = OpFAdd %float %one %tiny"), 0x3F7F_FFFF);
    assert_eq!(truncated("%r = OpCopyObject %float %narrow"), 0x3EAA_AAAA);
    let dot =
        "%u = OpCompositeConstruct %vec2 %x0 %x1\n%v = OpCompositeConstruct %vec2 %x0 %x0\n%r = OpDot %float %u %v";
    assert_eq!(truncated(dot), 0x3F7F_FFFF);
}

#[test]
fn the_decoration_of_a_conversion_wins_over_the_mode() {
    let half_of = |modes: &str, rounding: &str| {
        let modes = format!("{modes}OpDecorate %r FPRoundingMode {rounding}");
        computed(&modes, "", ["float", "half"], "%r = OpFConvert %half %x0", &[row_of([1.0009; 3])])[0]
    };
    assert_eq!((half_of("", "RTZ"), half_of(&mode("RoundingModeRTZ"), "RTE")), (0x3C00, 0x3C01));
}

#[test]
fn denormals_are_flushed_in_arithmetic_of_their_width_alone() {
    for (ty, kind) in KINDS {
        let (least_normal, sign) = (1 << kind.fraction_bits, kind.sign());
        let rows = [[least_normal + 1, least_normal, 0], [least_normal, least_normal + 1, 0], [least_normal, 1, 0]];
        let results =
            |modes: &str, code: &str| computed(modes, "", [ty; 2], &format!("%r = {}", code.replace('T', ty)), &rows);
        let flushing = mode("DenormFlushToZero");
        assert_eq!(results(&flushing, "OpFSub %T %x0 %x1"), [0, sign, least_normal], "{ty}");
        assert_eq!(results(&flushing, "OpExtInst %T %glsl FMin %x0 %x1")[2], 0, "{ty}");
        assert_eq!(results(&flushing, "OpCopyObject %T %x1")[2], 1, "{ty}");
        let others: String = flushing
            .lines()
            .filter(|line| !line.ends_with(&(sign.ilog2() + 1).to_string()))
            .collect::<Vec<_>>()
            .join("\n");
        assert_eq!(results(&others, "OpFSub %T %x0 %x1"), [1, sign | 1, least_normal - 1], "{ty}");
    }
}

#[test]
fn bfloats_are_constants_and_have_dot_products() {
    let code =
        "%u = OpCompositeConstruct %bfloat2 %x0 %x1\n%dot = OpDot %bfloat %u %weights\n%r = OpFConvert %float %dot";
    let types = "%three = OpConstant %bfloat 3\n%tiny = OpConstant %bfloat 0x1p-100
        %weights = OpConstantComposite %bfloat2 %three %tiny";
    // 1.5 * 3 + 2^100 * 2^-100
    assert_eq!(computed("", types, ["bfloat", "float"], code, &[[0x3FC0, 0x7180, 0]]), [u64::from(5.5f32.to_bits())]);
}

#[test]
fn glsl_fma_is_truncated_once() {
    let row = [4097.0f32, 4097.0, -16_785_408.0].map(|it| u64::from(it.to_bits()));
    let code = "%r = OpExtInst %float %glsl Fma %x0 %x1 %x2";
    assert_eq!(computed(&mode("RoundingModeRTZ"), "", ["float"; 2], code, &[row]), [u64::from(1f32.to_bits())]);
}
