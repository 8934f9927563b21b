//! What is inferred from listings in Skia's dialects.

use crate::listing::*;

/// `name:size`, in the order of the slots, and after `>` the reach if it goes past the variable's end.
fn variables(text: &str) -> String {
    let described = |variable: Variable| match (variable.shape.slots(), variable.reach) {
        (len, reach) if reach == variable.start + len => format!("{}:{len}", variable.name),
        (len, reach) => format!("{}:{len}>{reach}", variable.name),
    };
    text.parse::<Listing>().unwrap().variables.into_iter().map(described).collect::<Vec<_>>().join(" ")
}

fn uniforms(text: &str) -> String {
    text.parse::<Listing>().unwrap().resources[0].shape().unwrap().to_string()
}

fn refusal(text: &str) -> String {
    text.parse::<Listing>().unwrap_err().message().to_owned()
}

#[test]
fn runs_give_sizes_and_neighbours() {
    let text = "
        copy_constant c(0) = 0
        copy_4_slots_unmasked $0..3 = a(3), b, c(0)
        trace_var TraceVar(ghost) when $0 is true
        splat_4_constants p[0], p[1] = 0";
    assert_eq!(variables(text), "a:4 b:2 c:2 p[0]:2 p[1]:2");
}

#[test]
fn a_size_is_guessed_only_where_it_cannot_matter() {
    assert_eq!(variables("splat_4_constants a, b, c = 0  copy_constant b = 0"), "a:1 b:1 c:2");
    assert_eq!(variables("store_src a, b  = src.rgba  load_src src.rgba = a, b"), "a:1 b:3");
    assert!(refusal("store_src a, b, c = src.rgba  copy_slot_unmasked $0 = b").contains("how many slots `a` has"));
    assert!(refusal("copy_4_uniforms $0..3 = a, b").contains("how many slots `a` has"));
}

#[test]
fn runs_that_contradict_each_other_are_refused() {
    assert!(refusal("splat_2_constants a, b = 0  splat_2_constants a, c = 0").contains("cannot lie right after"));
    assert!(refusal("splat_2_constants a, b = 0  splat_2_constants b, a = 0").contains("after itself"));
    assert!(refusal("splat_2_constants a = 0  splat_3_constants a = 0").contains("needs 3 slots"));
    assert!(refusal("splat_2_constants a(0), b(1) = 0").contains("right after"));
}

#[test]
fn an_indexed_array_lies_in_one_piece_with_every_element_alike() {
    let text = "
        splat_4_constants s[1].q = 0
        splat_4_constants s[0].p = 0
        splat_4_constants s[0].q = 0
        splat_4_constants s[1].p = 0
        splat_2_constants s[1].q(3), after = 0
        copy_from_indirect_unmasked $0 = Indirect(s[0].q(1) + $1)";
    assert_eq!(variables(text), "s[0].p:4>16 s[0].q:4>16 s[1].p:4>16 s[1].q:4 after:1");
}

#[test]
fn arrays_of_one_name_are_told_apart_by_their_declarations() {
    let text = "
        splat_2_constants a[0], a[1] = 0
        splat_2_constants a[0]₁, a[1]₁ = 0
        copy_constant a[2] = 0
        copy_to_indirect_masked Indirect(a[0] + $1) = Mask($0)
        copy_to_indirect_masked Indirect(a[0]₁ + $1) = Mask($0)";
    assert_eq!(variables(text), "a[0]:1>2 a[1]:1 a[0]₁:1>5 a[1]₁:1>5 a[2]:1");
}

#[test]
fn an_array_that_is_not_all_written_has_an_open_size() {
    for written in ["a[0] = 0  copy_constant a[2]", "a[0] = 0  copy_constant a[1](1)"] {
        let text = format!("copy_constant {written} = 0  copy_from_indirect_unmasked $0 = Indirect(a[0] + $1)");
        assert!(refusal(&text).contains("how large the array"), "{text}");
    }
}

#[test]
fn an_array_that_is_declared_with_one_element_has_one() {
    let text = "
        splat_4_constants a[0] = 0
        copy_constant after = 0
        copy_to_indirect_masked Indirect(a[0](3) + $1) = Mask($0)";
    assert_eq!(variables(text), "a[0]:4 after:1");
    let beside_a_longer_one = "
        copy_constant a[0] = 0
        splat_2_constants a[0]₁, a[1] = 0
        copy_to_indirect_masked Indirect(a[0] + $1) = Mask($0)
        copy_to_indirect_masked Indirect(a[0]₁ + $1) = Mask($0)";
    assert_eq!(variables(beside_a_longer_one), "a[0]:1 a[0]₁:1>3 a[1]:1");
}

#[test]
fn one_element_without_a_declaration_is_no_whole_array() {
    let never_written = "copy_from_indirect_unmasked $0 = Indirect(a[0] + $1)";
    let written_by_index = "copy_to_indirect_masked Indirect(a[0] + $1) = Mask($0)  copy_constant a[0] = 0";
    let read_first = &format!("copy_slot_unmasked $0 = a[0]  {never_written}");
    // `a[1]` could be the second element of either.
    let beside_a_longer_one = "
        copy_constant a[0] = 0
        copy_constant a[0]₁ = 0
        copy_to_indirect_masked Indirect(a[0]₁ + $1) = Mask($0)
        copy_constant $0 = 0
        copy_constant a[1] = 0";
    for text in [never_written, written_by_index, read_first, beside_a_longer_one] {
        assert!(refusal(text).contains("how large the array"), "{text}");
    }
}

#[test]
fn a_matrix_that_is_not_all_written_gets_the_slots_of_the_largest() {
    let indexed = "copy_from_indirect_unmasked $0..2 = Indirect(m(0..2) + $3)";
    assert_eq!(variables(indexed), "m:16");
    assert_eq!(variables(&format!("splat_4_constants m(0..3) = 0  splat_2_constants m(4..5) = 0  {indexed}")), "m:6");
}

#[test]
fn numbered_slots_are_told_from_variables_that_look_like_them() {
    assert_eq!(variables("store_src_rg v0..1 = src.rg  copy_constant v2 = 0"), "");
    assert_eq!(variables("store_src_rg v1 = src.rg  copy_constant i2 = 0  copy_uniform v2 = u1"), "v1:2 i2:1 v2:1");
    assert_eq!(uniforms("copy_4_uniforms $0..3 = u2..5  copy_uniform $0 = u0"), "{u: float6}");
    let indexed = "store_src_rg v0..1 = src.rg  copy_to_indirect_masked Indirect(v2 + $0) = Mask($1)";
    assert_eq!(variables(indexed), "[unnamed].slots:259");
}

#[test]
fn uniforms_become_one_block_with_room_where_they_are_indexed() {
    let text = "
        copy_3_uniforms $0..2 = s.y, s.z(0..1)
        copy_2_uniforms $0..1 = s.x, s.y
        copy_2_uniforms $0..1 = fixed[2]
        copy_from_indirect_uniform_unm $0..1 = Indirect(open[0] + $2)";
    assert_eq!(
        uniforms(text),
        "{s: {x: float, y: float, z: float3}, fixed: array<float2, 3>, open: array<float2, 2048>}"
    );
    for base in ["s[0].x", "a[0](1)"] {
        assert!(
            refusal(&format!("copy_from_indirect_uniform_unm $0 = Indirect({base} + $1)")).contains("how far apart")
        );
    }
}
