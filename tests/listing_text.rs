//! Reads listings as people and Skia write them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spv2rp::{ErrorKind, Listing};

const OURS: &str = r#"15 instructions

[shader]
format = 1
stage = fragment
entry = "m\u00e4in;"

[specialization constants]
3 = steps: int 0xFFFFFFFF (-1)
4 = fast: bool 0x1 (true)

[inputs]
location 1 component 2 = location
builtin FragCoord = src

[outputs]
location 0 index 1 = Mask.at, x₁

[resources]
uniform 0:0
    uniform: float4 at 0
    at: float2x2<stride 16, row_major> at 16
    nothing: {} at 48
    list: array<{a: float at 0, b: int at 4}, 3, stride 8> at 48
push_constant
storage 0:1 data[]
    total: long at 0
    items: array<half2, stride 4> at 8
readonly_storage 0:2 CondMask: uint
image 1:0 größe[2]: 2d array float
sampler 1:1 sampler
storage_image 1:2 counts: 2d uint r32_uint

[variables]
location: float2
src: float4
Mask: {n: int, at: float3}
x₁: float
[fn].result: array<float2x2, 2>
empty: {}

[immutable slots]
i20 = 0x3F800000 (1.0)
i21 = 0x7FC00000

init_lane_masks                CondMask = LoopMask = RetMask = true
; blur.frag:14: x = y; // why: 3
copy_4_uniforms                src = uniform
copy_3_uniforms                Mask.at = list[0].b, list[1]
copy_from_indirect_uniform_unm $0 = Indirect(list[0].a + $1)
label                          label 0
copy_2_immutables_unmasked     [fn].result[1](1..2) = i20..21 [0x3F800000 (1.0), 0x7FC00000]
; in helper
min_2_floats                   location = min(src(2..3), Mask.n, Mask.at(0))
continue_op                    $4 |= Mask(0xFFFFFFFF); LoopMask &= ~(CondMask & LoopMask & RetMask)
case_op                        if ($1 == 0x00000002) { LoopMask = true; $2 = false; }
; blur.frag:15
sample_image                   $0 = sample(größe, $0..2, sampler: sampler, reference: x₁, element: $3)
write_image_masked             write(counts, location, src)
store_buffer_masked            Store(data.items[7], location, bytes: $0, element: $1)
atomic_long                    $0..1 = atomic.exchange(data.total, $2..3, expected: $4..5, element: $1)
load_buffer                    $0 = Load(CondMask)
debug_printf                   printf("; %v2f\n", values: location)
branch_if_no_active_lanes_eq   branch -11 (label 0 at #5) if no lanes of $0 == 0
"#;

const SKIA: &str = "10 instructions

[immutable slots]
i0 = 0x00000006 (8.407791e-45)
i1 = 0

store_src_rg                   coords = src.rg
splat_4_constants              a[0], a[1], m(0..1) = 0
label                          label 0
copy_2_immutables_unmasked     m(2..3) = i0..1 [0x00000006 (8.407791e-45), 0]
swizzle_copy_to_indirect_maske Indirect(m(0..1) + $12).yx = Mask($0..1)
copy_from_indirect_unmasked    $12 = Indirect(a[0] + $13)
shuffle                        $0..1 = ($0..1)[15 14]
trace_enter                    TraceEnter(half4 main(float2 coords)) when $1 is true
copy_4_uniforms                [main].result₁ = s.tint(1..3), shuffle
branch_if_any_lanes_active     branch_if_any_lanes_active -7 (label 0 at #3)
load_src                       src.rgba = [main].result₁
";

fn reprinted(text: &str) -> String {
    text.parse::<Listing>().unwrap().annotated()
}

/// The ops, with single spaces.
fn ops(text: &str) -> Vec<String> {
    let printed = reprinted(text);
    printed.rsplit("\n\n").next().unwrap().lines().map(collapsed).collect()
}

fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_listing_prints_as_it_was_read() {
    assert_eq!(reprinted(OURS), OURS);
    assert_eq!(reprinted(SKIA), SKIA);
    let compute = "0 instructions\n\n[shader]\nformat = 1\nstage = compute\nentry = \"\"\nworkgroup = 8, 4, 1\n\n";
    assert_eq!(reprinted(compute), compute);
}

#[test]
fn spacing_comments_and_stale_remarks_do_not_count() {
    let edited = OURS
        .replace("15 instructions", "; a remark")
        .replace("-11 (label 0 at #5)", "+3 (label 0 at #99)")
        .replace("(1.0)", "(2.0)")
        .replace("[0x3F800000 (2.0), 0x7FC00000]", "[0]")
        .replace("Indirect(list[0].a + $1)", "Indirect ( list[0].a+$1 )\t; a remark\n")
        .replace('\n', " \r\n");
    assert_eq!(reprinted(&format!("\u{feff}{edited}")), OURS);
}

#[test]
fn ops_are_easy_to_write_by_hand() {
    let text = "init_lane_masks\nlabel label 3\ncopy_constant $0 = -0.5\nadd_imm_int $0 += -1\njump jump label 3";
    let expected = [
        "init_lane_masks CondMask = LoopMask = RetMask = true",
        "label label 0x00000003",
        "copy_constant $0 = 0xBF000000 (-0.5)",
        "add_imm_int $0 += 0xFFFFFFFF",
        "jump jump -3 (label 3 at #2)",
    ];
    assert_eq!(ops(text), expected);
}

#[test]
fn pasted_listings_read_like_their_files() {
    let numbered = |gap: &str, end: &str| -> String {
        SKIA.lines()
            .chain([""])
            .zip(1..)
            .map(|(line, number)| format!("{number}{gap}{}{end}", collapsed(line)))
            .collect()
    };
    for pasted in [
        collapsed(SKIA),
        numbered("", " "),
        numbered("", ""),
        numbered(" ", " "),
        numbered("", "\n"),
        numbered("\t", "\n"),
    ] {
        assert_eq!(reprinted(&pasted), SKIA, "{pasted}");
    }
}

#[test]
fn the_older_dialects_are_read() {
    let numbered = "    1. zero_slot_unmasked [for-loop mask 0] = 0
        2. copy_constant $0 = tint(0)
        3. branch_if_any_active_lanes branch_if_any_active_lanes -1 (#2)";
    let expected = [
        "zero_slot_unmasked [for-loop mask 0] = 0",
        "label label 0x00000002",
        "copy_constant $0 = tint(0)",
        "branch_if_any_active_lanes branch_if_any_active_lanes -2 (label 2 at #2)",
    ];
    let named = "[immutable slots]\nint2(1)(0) = 0x1\nint2(1)(1) = 0x1\nfloat[1](2.0)[0] = 0\n
        copy_3_slots_unmasked $0..2 = int2(1), float[1](2.0)[0]";
    assert_eq!(ops(numbered), expected);
    assert_eq!(ops(&collapsed(numbered)), expected);
    assert_eq!(
        ops(named)[2..],
        ["copy_constant float[1](2.0)[0] = 0", "copy_3_slots_unmasked $0..2 = int2(1), float[1](2.0)[0]"]
    );
}

#[test]
fn a_value_that_skia_indexes_on_the_stack_is_copied_to_a_variable() {
    let text = "splat_3_constants $4..6 = 0\ncopy_from_indirect_unmasked $0 = Indirect($4 + $1)";
    let expected = [
        "copy_3_slots_unmasked [stack].slots(0..2) = $4..6",
        "copy_from_indirect_unmasked $0 = Indirect([stack].slots(0) + $1)",
    ];
    assert_eq!(ops(text)[1..], expected);
}

/// `‸` marks the line and column that the error must give.
#[track_caller]
fn assert_refused(marked: &str, kind: ErrorKind, expected: &str) {
    let (before, _) = marked.split_once('‸').expect(marked);
    let error = marked.replace('‸', "").parse::<Listing>().expect_err(expected);
    let place = (before.split('\n').count() as u32, before.rsplit('\n').next().unwrap().chars().count() as u32 + 1);
    assert!(error.to_string().contains(expected), "expected {expected:?} in: {error}");
    assert_eq!((error.kind(), error.line().zip(error.column())), (kind, Some(place)), "{error}");
}

#[test]
fn a_wrong_op_is_refused_at_its_place() {
    let cases = [
        ("‸add_flaot $0 += $1", "did you mean `add_float`?"),
        ("add_float $0 ‸-= $1", "expected `+=`"),
        ("add_float $0 += $1 ‸$2", "expected an op"),
        ("add_2_floats $0..1 += ‸$2", "needs 2 slots"),
        ("add_n_doubles ‸$0..4 += $5..9", "needs 6 slots"),
        ("add_float $0 += ‸$2..1", "runs backward"),
        ("add_float $0 += ‸uniform(0)", "stack or of a variable"),
        ("copy_constant $0 = ‸1", "float or an integer"),
        ("copy_constant $0 = ‸0x100000000", "32 bits"),
        ("copy_slot_unmasked x₁ = ‸locaton(0)", "did you mean `location`?"),
        ("copy_slot_unmasked $0 = ‸Mask.m", "no member `m`"),
        ("copy_slot_unmasked $0 = ‸src(4)", "only 4 slots"),
        ("copy_slot_unmasked $0 = ‸empty", "only 0 slots"),
        ("copy_uniform $0 = ‸list[3].a", "no element 3"),
        ("copy_2_slots_unmasked $0..1 = x₁, ‸src(0)", "right after"),
        ("copy_2_immutables_unmasked $0..1 = ‸i21..22", "`i22` is not in"),
        ("copy_uniform $0 = ‸CondMask", "use `load_buffer`"),
        ("copy_from_indirect_uniform_unm $0 = Indirect(‸uniform(0) + $1)", "consecutive"),
        ("copy_to_indirect_masked Indirect(‸v0 + $1) = Mask($2)", "needs a variable"),
        ("jump jump ‸+1 (label 9 at #3)", "label 9 is not defined"),
        ("label label ‸0", "defined twice"),
        ("swizzle_2 $0..1 = ($0..1).‸xz", "past the slots"),
        ("swizzle_2 $0..1 = ($0..1).‸x", "2 components"),
        ("shuffle $0 = ($0)[‸16]", "at most 16"),
        ("shuffle $0 = (‸[fn].result[1](4))[1]", "only 4 slots"),
        ("shuffle $0 = ([fn].result[1](3))[‸1]", "past the slots"),
        ("matrix_multiply_2 mat1x2($0..1) = ‸mat4x1($2..5) * mat1x2($6..7)", "does not fit"),
        ("matrix_multiply_2 ‸mat1x2($0..2) = mat2x2($2..5) * mat1x2($6..7)", "needs 2 slots"),
        ("clamp_index $0 = Clamped($0, ‸0) * 1", "at least one"),
        ("check_index $0 = Checked($0, 65536) * ‸65536", "2^30"),
        ("store_buffer_masked Store(‸CondMask, $0)", "read-only"),
        ("store_buffer_masked Store(‸data.total(1), $0, element: $1)", "both of its slots"),
        ("‸load_buffer $0 = Load(data.total(1))", "needs `element`"),
        ("load_buffer $0 = Load(CondMask, ‸element: $1)", "needs an array"),
        ("load_buffer $0 = Load(CondMask, bytes: $0, ‸bytes: $1)", "twice"),
        ("load_buffer $0 = Load(CondMask, ‸byte: $0)", "did you mean `bytes`?"),
        ("buffer_length $0 = Length(‸CondMask)", "without a length"),
        ("atomic_int $0 = atomic.add(‸data.total(0), $1, element: $2)", "both of its slots"),
        ("atomic_int $0 = atomic.add(‸data.items[0](0), $1, element: $2)", "of the kind and size"),
        ("image_atomic_uint $0 = atomic.‸mul(counts, $0..1, $2)", "no atomic `mul`"),
        ("sample_image $0..3 = sample(‸größe, $0..2, element: $3)", "needs a `sampler`"),
        ("sample_image $0..3 = sample(größe, ‸$0..1, sampler: sampler, element: $3)", "needs 3 slots"),
        ("‸sample_image $0..3 = sample(größe, $0..2, sampler: sampler, dx: $0..1, element: $3)", "together"),
        ("sample_image $0..3 = sample(‸counts, $0..1, sampler: sampler)", "cannot be sampled"),
        ("write_image_masked write(‸größe, $0..2, $0..3, element: $3)", "read-only"),
        ("image_size $0..1 = size(‸sampler)", "not an image"),
        ("subgroup_reduce_float $0 = subgroupReduce.‸xor($0, 8)", "only integers"),
        ("subgroup_reduce_int $0 = subgroupReduce.add($0, ‸3)", "cluster"),
        ("debug_printf printf(\"%f\", ‸values: $0..1)", "needs 1 slot"),
        ("debug_printf printf(‸\"%s\")", "lacks"),
        ("‸[inputs]", "before the first op"),
    ];
    for (op, expected) in cases {
        assert_refused(&format!("{OURS}{op}\n"), ErrorKind::Invalid, expected);
    }
    assert_refused("[shader]\nstage = vertex\n‸dfdx_float $0 = dFdxFine($0)", ErrorKind::Invalid, "fragment");
    assert_refused("1 instructions, 1 invocations\n\n‸invoke_shader invoke_shader 0", ErrorKind::Unsupported, "Skia");
    assert_refused("copy_constant ‸$1048576 = 0", ErrorKind::Limit, "limit");
    assert_refused("1 instructions\n‸", ErrorKind::Invalid, "no ops");
}

#[test]
fn a_wrong_declaration_is_refused_at_its_place() {
    use ErrorKind::{Invalid, Limit, Unsupported};
    let deep = format!("x₁: {}‸array<int, 1>", "array<".repeat(256));
    let cases = [
        ("format = 1", "format = ‸2", Unsupported, "update spv2rp"),
        ("stage = fragment", "stage = ‸fragmnt", Invalid, "did you mean `fragment`?"),
        ("stage = fragment", "stage = compute ‸workgroup = 64, 64, 1", Limit, "invocations"),
        ("[inputs]", "‸[input]", Invalid, "did you mean `inputs`?"),
        ("4 = fast: bool 0x1", "‸4 = fast: bool 0x2", Invalid, "type bool"),
        ("builtin FragCoord", "‸builtin Position", Invalid, "not an input"),
        ("location 1 component 2", "‸location 1 component 3", Invalid, "four slots"),
        ("location 1 component 2", "‸location 1024", Limit, "locations"),
        ("location 0 index 1 = Mask.at, x₁", "‸location 0 = Mask", Invalid, "one type"),
        ("uniform 0:0", "‸storage", Invalid, "binding"),
        ("uniform 0:0", "‸unifrm 0:0", Invalid, "did you mean `uniform`?"),
        ("push_constant", "‸workgroup", Invalid, "compute"),
        ("push_constant", "‸push_constant p\n a: int at 2", Invalid, "multiple of its size"),
        ("    nothing:", "    ‸at:", Invalid, "two members"),
        ("total: long at 0", "total: ‸array<long, 1000000000, stride 8> at 0", Limit, "bytes"),
        ("i21 =", "‸i20 =", Invalid, "twice"),
        ("x₁: float", "‸uniform: float", Invalid, "twice"),
        ("x₁: float", "‸v3: float", Invalid, "number of a slot"),
        ("x₁: float", "‸x₁: array<float>", Invalid, "needs a length"),
        ("x₁: float", "‸x₁: array<float, 300000>", Limit, "slots in a variable"),
        ("x₁: float", "x₁: ‸flaot", Invalid, "did you mean `float`?"),
        ("x₁: float", &deep, Limit, "levels"),
    ];
    for (right, wrong, kind, expected) in cases {
        assert_refused(&OURS.replacen(right, wrong, 1), kind, expected);
    }
}

/// Replaces words of a listing by others from it, or by awkward ones.
fn mutated(text: &str, edits: &[(Index, Index)]) -> String {
    const AWKWARD: [&str; 14] =
        ["", "0", "1", "3", "17", "262143", "1048575", "4294967295", "..", "(", "[", ",", "\n", "₁"];
    let mut words: Vec<&str> = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let len = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()).max(first.len_utf8());
        words.push(&rest[..len]);
        rest = &rest[len..];
    }
    let places: Vec<usize> = (0..words.len()).filter(|&at| words[at] != " ").collect();
    let others: Vec<&str> =
        places.iter().map(|&at| words[at]).chain(AWKWARD.into_iter().cycle().take(places.len())).collect();
    for (place, other) in edits {
        words[*place.get(&places)] = others[other.index(others.len())];
    }
    words.concat()
}

proptest! {
    #![proptest_config(Config {
        cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_damaged_listing_is_read_or_refused(form in 0..3, edits in vec(any::<(Index, Index)>(), 1..3)) {
        let text = match form {
            0 => mutated(OURS, &edits),
            1 => mutated(SKIA, &edits),
            _ => mutated(SKIA, &edits).lines().zip(1..).map(|(line, number)| format!("{number}{line} ")).collect(),
        };
        match text.parse::<Listing>() {
            Ok(listing) => prop_assert_eq!(reprinted(&listing.annotated()), listing.annotated()),
            Err(error) => prop_assert!(error.line().is_some() && error.column().is_some()),
        }
    }
}

#[test]
fn the_documented_examples_are_listings() {
    for example in include_str!("../docs/listing.md").split("```skrp").skip(1) {
        reprinted(example.split_once("```").unwrap().0);
    }
}
