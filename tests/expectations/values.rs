//! Expected values of buffers and outputs.

use std::path::Path;

use spv2rp::{Job, Result};

use crate::assembly::{add_ids, root};
use crate::{TWO_PARTICLES, assert_refused, differences, fixture, particles, verify};

fn job(keys: &str, expect: &str) -> Result<Job<'static>> {
    Job::from_json(format!(r#"{{{keys}, "expect": {expect}}}"#).as_bytes(), Path::new(""))
}

fn of_particles(expect: &str) -> Result<()> {
    verify(&particles(), job(TWO_PARTICLES, expect)?)
}

fn particle_values(values: &str) -> Result<()> {
    of_particles(&format!(r#"{{"values": {{{values}}}}}"#))
}

/// The three pixels are (0, 0), (1, 1.5) and discarded.
const THREE_PIXELS: &str = r#""size": [3, 1], "inputs": {"level": {"origin": 0, "per_x": 1.5}}"#;

fn of_pixels(expect: &str) -> Result<()> {
    verify(&fixture("fragment/discard.spvasm"), job(THREE_PIXELS, expect)?)
}

#[test]
fn a_buffer_is_met_in_every_form_and_unmet_with_one_number_changed() {
    let forms = [
        (r#""cells[1].speed": #"#, "cells[1].speed: expected 9, got 3.0"),
        (r#""data.cells[0].place": [1, "*", #]"#, "data.cells[0].place: expected [1, *, 9], got [1.0, 2.0, 3.0]"),
        (r#""0:1.cells[0].place.z": #"#, "0:1.cells[0].place.z: expected 9, got 3.0"),
        (r#""cells": [{"turn": [1, 2, #, 4]}]"#, "cells[0].turn[1]: expected [9, 4], got [3.0, 4.0]"),
        (r#""cells[0].turn": ["*", [#, 4]]"#, "cells[0].turn[1]: expected [9, 4], got [3.0, 4.0]"),
        (r#""data": {"cells": ["*", {"speed": #}]}"#, "data.cells[1].speed: expected 9, got 3.0"),
        (r#""0:1": [{"hex": 7}, {"speed": #}]"#, "0:1[1].speed: expected 9, got 3.0"),
    ];
    for (form, difference) in forms {
        particle_values(&form.replace('#', "3")).unwrap();
        assert_eq!(differences(particle_values(&form.replace('#', "9"))), [difference]);
    }
}

#[test]
fn exactly_means_the_nearest_value_of_the_shaders_type() {
    particle_values(r#""cells[0].speed": 0.1"#).unwrap();
    assert_eq!(differences(particle_values(r#""cells[0].speed": 0.10000001"#)).len(), 1);
    let widths = |values: &str| {
        let keys = r#""uniforms": {"items": [{"wide": 4294967295, "exact": 1, "brief": 1}, {}]}"#;
        verify(&fixture("compute/widths.spvasm"), job(keys, &format!(r#"{{"values": {{"items[0]": {values}}}}}"#))?)
    };
    widths(r#"{"wide": 12884901966604378605, "exact": 1.0000000000009095, "brief": 2048.4}"#).unwrap();
    assert_eq!(differences(widths(r#"{"wide": 12884901966604378604, "exact": 1, "brief": 2050}"#)).len(), 3);
}

#[test]
fn an_items_tolerance_replaces_that_of_the_whole_and_only_it_covers_integers() {
    let speed = |whole: &str, own: &str| {
        of_particles(&format!(r#"{{"tolerance": {whole}, "items": [{{"name": "cells[1].speed", "value": 4{own}}}]}}"#))
    };
    speed(r#"{"absolute": 0.5, "relative": 0.125}"#, "").unwrap();
    assert_eq!(differences(speed(r#"{"absolute": 0.5, "relative": 0.12}"#, "")).len(), 1);
    speed("{}", r#", "tolerance": {"relative": 0.25}"#).unwrap();
    assert_eq!(differences(speed(r#"{"absolute": 9}"#, r#", "tolerance": {}"#)).len(), 1);
    let off_by_one = of_particles(r#"{"tolerance": {"absolute": 2}, "values": {"cells[0].hex": 8}}"#);
    assert_eq!(differences(off_by_one), ["cells[0].hex: expected 8, got 7"]);
    of_particles(r#"{"items": [{"name": "cells[0].hex", "value": 8, "tolerance": {"absolute": 1}}]}"#).unwrap();
}

#[test]
fn no_tolerance_admits_a_nan() {
    let roots = |values| {
        let expect =
            format!(r#"{{"tolerance": {{"absolute": 1e30, "relative": 1}}, "values": {{"result": {values}}}}}"#);
        verify(&root(), job(r#""size": [2, 1]"#, &expect)?)
    };
    roots(r#"[0, "NaN"]"#).unwrap();
    assert_eq!(differences(roots("0")), ["result at pixel (1, 0): expected 0, got NaN"]);
    assert_eq!(differences(roots(r#"["Infinity", "*"]"#)), ["result at pixel (0, 0): expected inf, got 0.0"]);
}

#[test]
fn outputs_are_expected_of_all_of_each_or_of_one() {
    of_pixels(r#"{"values": {"location:0": [[0, 0], [1, "*"], null], "result": ["*", [1, 1.5], "discarded"]}}"#)
        .unwrap();
    of_pixels(r#"{"items": [{"name": "result", "pixel": [2, 0], "value": null}]}"#).unwrap();
    let expected = [
        "result at pixel (1, 0): expected [0, 0], got [1.0, 1.5]",
        "result at pixel (2, 0): expected [0, 0], got discarded",
    ];
    assert_eq!(differences(of_pixels(r#"{"values": {"result": [0, 0]}}"#)), expected);
    let kept = of_pixels(r#"{"items": [{"name": "result", "pixel": [1, 0], "value": "discarded"}]}"#);
    assert_eq!(differences(kept), ["result at pixel (1, 0): expected discarded, got [1.0, 1.5]"]);
}

#[test]
fn a_vertex_is_named_by_its_index() {
    let skinning = |name: &str, value: &str| {
        let expect = format!(r#"{{"items": [{{"name": "{name}", "vertex": 1, "value": {value}}}]}}"#);
        verify(&fixture("vertex/skinning.spvasm"), job(r#""vertices": 2"#, &expect)?)
    };
    skinning("gl_Position", "[0, 0, 0, 0]").unwrap();
    let difference = "builtin:Position at vertex 1: expected [0, 0, 0, 1], got [0.0, 0.0, 0.0, 0.0]";
    assert_eq!(differences(skinning("builtin:Position", "[0, 0, 0, 1]")), [difference]);
    assert_refused(skinning("gl_Position", "null"), "only a pixel can be discarded");
}

#[test]
fn a_region_is_compared_with_its_part() {
    let in_region =
        |expect| verify(&fixture("fragment/discard.spvasm"), job(THREE_PIXELS, expect)?.region([1, 0], [1, 1]));
    in_region(r#"{"values": {"result": [null, [1, 1.5], [9, 9]]}}"#).unwrap();
    in_region(r#"{"items": [{"name": "result", "pixel": [1, 0], "value": [1, 1.5]}]}"#).unwrap();
    let outside = in_region(r#"{"items": [{"name": "result", "pixel": [0, 0], "value": [0, 0]}]}"#);
    assert_refused(outside, "pixel (0, 0) is outside the region");
}

#[test]
fn bytes_are_compared_by_type_and_without_their_padding() {
    let cell = |speed: &str, tolerance: f64| {
        let hex = format!("00008040 0000a040 0000c040 {speed} 00000000 {} {}", "ff".repeat(12), "00".repeat(16));
        let item =
            format!(r#""name": "cells[1]", "buffer": {{"hex": "{hex}"}}, "tolerance": {{"absolute": {tolerance}}}"#);
        of_particles(&format!(r#"{{"items": [{{{item}}}]}}"#))
    };
    cell("00004040", 0.0).unwrap();
    cell("01004040", 1e-6).unwrap();
    assert_eq!(differences(cell("01004040", 0.0)), ["cells[1].speed: expected 3.0000002, got 3.0"]);
    assert_refused(cell("", 0.0), "44 bytes are given, but it has 48");
}

#[test]
fn the_first_differences_are_shown_and_all_are_counted() {
    let job = || Job::new().workgroups([25, 1, 1]).buffer("data", vec![0; 400]);
    let error = verify(&add_ids(), job().expect("cells", vec![0; 100])).unwrap_err();
    assert_eq!(error.message(), "the result is not as expected: 99 differences");
    let lines = differences(Err(error));
    assert_eq!((&*lines[0], &*lines[8]), ("cells[1]: expected 0, got 1", "... and 91 more"));
    verify(&add_ids(), job().expect("cells", [9]).expect("cells", [0, 1, 2])).unwrap();
    verify(&add_ids(), job().expect_within("cells[99]", 90, 0.0, 0.1)).unwrap();
    assert_refused(verify(&add_ids(), job()), "the job expects nothing");
    assert_refused(verify(&add_ids(), job().expect_within("cells", [0], f64::NAN, 0.0)), "a tolerance is a finite");
}

#[test]
fn a_value_that_does_not_fit_or_cannot_fail_is_refused() {
    let cases = [
        ("", "has neither `values` nor `items`"),
        (r#""cels[0]": 1"#, "did you mean `cells`?"),
        (r#""cells[0].sped": 1"#, "did you mean `speed`?"),
        (r#""cells[0]": {"sped": 1}"#, "did you mean `speed`?"),
        (r#""cells[2].speed": 0"#, "past the end of its buffer, which has 96 bytes"),
        (r#""cells[0].place[3]": 0"#, "`cells[0].place` is of type float3, and has no `[3]`"),
        (r#""0:1[1]": [{"hex": 7}]"#, "past the end of an array of 1 buffers"),
        (r#""cells": [{}, {}, {"hex": 0}]"#, "3 elements are given, but it has 2"),
        (r#""cells[0].place": [1, 2, 3, 4]"#, "4 numbers are given, but it has 3"),
        (r#""cells[0].place": 1"#, "1 numbers are given, but it has 3"),
        (r#""cells[0]": 1"#, "1 is given for {place"),
        (r#""cells[0].hex": 7.5"#, "7.5 is not a value of type uint"),
        (r#""cells[0].speed": 1e40"#, "is not a value of type float"),
        (r#""cells[0].speed": null"#, "only a pixel can be discarded"),
        (r#""cells[0].speed": "fast""#, r#""*", "discarded""#),
        (r#""cells": "*""#, "can never fail"),
        (r#""cells": []"#, "can never fail"),
        (r#""cells": [{"place": ["*", "*", "*"]}, {}]"#, "can never fail"),
        (r#""cells[0].hex": 1, "cells[0].hex": 7"#, "has `cells[0].hex` more than once"),
    ];
    for (values, message) in cases {
        assert_refused(particle_values(values), message);
    }
}

#[test]
fn an_item_that_does_not_fit_is_refused() {
    let cases = [
        (r#""name": "result", "value": [[0, 0], null]"#, "2 values are given for 3 pixels"),
        (r#""name": "result", "value": [0, 0], "pixel": [3, 0]"#, "there is no pixel (3, 0)"),
        (r#""name": "result", "value": [0, 0], "vertex": 0"#, "there is no vertex 0"),
        (r#""name": "result", "value": "*", "pixel": [0, 0]"#, "can never fail"),
        (r#""name": "location:1", "value": 0"#, "did you mean `location:0`?"),
        (r#""name": "result", "buffer": {"hex": "00"}"#, "is an output"),
        (r#""name": "result", "value": [0, 0], "steps": 1"#, "need a `picture`"),
        (r#""name": "result", "value": [0, 0], "tolerance": {"absolute": -1}"#, "from 0 up"),
        (r#""name": "result", "value": [0, 0], "tolerance": {"absolut": 1}"#, "did you mean `absolute`?"),
        (r#""name": "result""#, "exactly one of"),
        (r#""value": 0"#, "has no `name`"),
    ];
    for (item, message) in cases {
        assert_refused(of_pixels(&format!(r#"{{"items": [{{{item}}}]}}"#)), message);
    }
    assert_refused(of_pixels("null"), "an object with `values`");
    assert_refused(of_particles(r#"{"items": [{"name": "cells[0].hex", "value": 7, "vertex": 0}]}"#), "is in a buffer");
    let many = vec![r#"{"name": "result", "value": null}"#; 65_537].join(",");
    assert_refused(of_pixels(&format!(r#"{{"items": [{many}]}}"#)), "limit of 65536 expectations");
}
