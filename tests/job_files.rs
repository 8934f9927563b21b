//! Job files as people type them, and the warnings of what a job asks for in vain.

mod assembly;

use std::path::Path;

use assembly::*;
use spv2rp::{Format, Image, Job, Result, Sampler, Settings, Subject};

fn load(text: &str) -> Result<Job<'static>> {
    Job::from_json(text.as_bytes(), Path::new(""))
}

fn warnings(shader: &str, job: Job) -> Vec<String> {
    job.warnings(&translate(shader).unwrap()).iter().map(ToString::to_string).collect()
}

#[test]
fn comments_trailing_commas_and_whole_floats_are_read() {
    let text = r#"// The root of 9 - x.
        { /* two
             pixels */ "size": [2.0, 1e0, /* wide */], "max_iterations": 1e3,
          "shader": "a//b/*c*/,].spv",
          "uniforms": {"scale": [9,], }, // the end
        } // of it"#;
    let job = load(text).unwrap();
    assert_eq!(job.shader(), Some(Path::new("a//b/*c*/,].spv")));
    assert_eq!(results(&root(), job), [3.0, f64::from(8f32.sqrt())]);
    assert!(load(r#"{"vertices": 3.0, "workgroups": [1.0, 2, 3.0], "max_iterations": 18446744073709551615}"#).is_ok());
}

#[test]
fn a_count_that_is_not_whole_is_refused() {
    for wrong in ["2.5", "-1", "-1.0", "4294967296", "4294967296.0", "\"2\""] {
        let error = load(&format!(r#"{{"size": [1, {wrong}]}}"#)).err().unwrap().to_string();
        assert!(error.contains("a whole number from 0 to 4294967295") && error.contains("size[1]"), "{error}");
    }
}

#[test]
fn an_error_after_a_comment_has_its_line_and_column() {
    let place = |text: &str| load(text).err().map(|error| (error.line(), error.column()));
    assert_eq!(place("{ /* one\ntwo */\n/* größe */ \"size\": [1, ?]}"), Some((Some(3), Some(25))));
    assert_eq!(place("{\n\"size\": [1,, 1]}"), Some((Some(2), Some(12))));
    for wrong in ["{} /* never closed", "{\n/ \"size\": [1, 1]}", "{,}"] {
        assert!(load(wrong).err().unwrap().message().contains("not valid JSON"), "{wrong}");
    }
    assert!(
        load(&format!("{{\"uniforms\": {{\"a\": {}", "[".repeat(100_000))).err().unwrap().message().contains("limit")
    );
}

#[test]
fn common_slips_get_help() {
    let cases = [
        (r#"{"uniforms": {"a": NaN}}"#, "in quotes"),
        (r#"{"uniforms": {"a": [0, -Infinity]}}"#, "in quotes"),
        (r#"{"shader": "C:\work\a.spv"}"#, "for each backslash"),
        (" \n", "the job is empty"),
    ];
    for (text, help) in cases {
        let error = load(text).err().unwrap().to_string();
        assert!(error.contains(help), "{error}");
    }
}

#[test]
fn numbers_of_64_bits_arrive_exactly() {
    let cells = |element: &str, list: &str| {
        let text = compute(1, "%wide", 8, element, "%old = OpLoad %wide %cell\nOpStore %cell %old");
        let output = shader(&text).run(&mut load(&format!(r#"{{"uniforms": {{"cells": {list}}}}}"#)).unwrap()).unwrap();
        output.bytes("data").unwrap().as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)).collect::<Vec<_>>()
    };
    let integers = cells("%wide = OpTypeInt 64 0", "[18446744073709551615, 9007199254740993, -9223372036854775807,]");
    assert_eq!(integers, [u64::MAX, (1 << 53) + 1, (1 << 63) + 1]);
    let doubles = cells("%wide = OpTypeFloat 64", "[2.2250738585072011e-308, 0.30000000000000004, 5e-324, -0.0]");
    assert_eq!(doubles, [0x000f_ffff_ffff_ffff, (0.1f64 + 0.2).to_bits(), 1, 1 << 63]);
}

#[test]
fn the_size_of_another_stage_is_reported() {
    let all = || Job::new().size(1, 1).region([0, 0], [1, 1]).vertices(1).workgroups([1; 3]);
    let subjects = |text: &str, job: Job| -> Vec<Subject> {
        job.warnings(&translate(text).unwrap()).into_iter().map(|warning| warning.subject).collect()
    };
    assert_eq!(subjects(&root(), all()), [Subject::Vertices, Subject::Workgroups]);
    assert_eq!(subjects(&add_ids(), all()), [Subject::Size, Subject::Region, Subject::Vertices]);
    assert_eq!(subjects(&add_ids(), Job::new()), []);
    let job = load(r#"{"size": [2, 2], "workgroups": [2, 1, 1]}"#).unwrap();
    assert_eq!(warnings(&add_ids(), job), ["`size` is ignored: this is a compute shader"]);
}

#[test]
fn what_the_shader_lacks_is_reported() {
    let image = Image::new(Format::R8Unorm, [1, 1], &[0]).unwrap();
    let job = Job::new().with_settings(Settings::default().constant(9, 1)).set("location:7", 1).push_constants([0; 4]);
    let job = job.image("canvas", image.clone()).sampler("canvas", Sampler::default()).image("3:3", image);
    let expected = [
        "the specialization constant `9` is ignored: the shader has no constant with that id",
        "the value of `location:7` is ignored: the shader uses no such input",
        "the sampler for `canvas` is ignored: the shader declares an image without a sampler there",
        "`push_constants` is ignored: the shader has none",
        "the image for `3:3` is ignored: the shader uses no such binding",
    ];
    assert_eq!(warnings(&paint(), job), expected);
}

#[test]
fn a_buffer_that_no_op_reads_is_reported() {
    let constant = fragment("", "", "%value = OpCopyObject %float %f1");
    let job = || Job::new().buffer("0:0", vec![0; 4]);
    assert_eq!(warnings(&constant, job()), ["the buffer for `0:0` is ignored: the shader never reads it"]);
    assert_eq!(warnings(&root(), job()), [""; 0]);
}

#[test]
fn a_file_may_hold_more_than_the_shader_uses_unless_the_shader_goes_without() {
    let spare = r#""inputs": {"location:3": 1}, "bindings": {"0:5": {"buffer": {"hex": "00"}}}"#;
    assert_eq!(warnings(&root(), load(&format!(r#"{{{spare}, "uniforms": {{"scale": 1}}}}"#)).unwrap()), [""; 0]);
    assert_eq!(
        warnings(&root(), load(&format!("{{{spare}}}")).unwrap()),
        ["the buffer for `0:5` is ignored: the shader uses no such binding, and its `0:0` gets nothing"]
    );
}

#[test]
fn of_a_key_that_is_given_twice_the_last_wins_and_the_first_is_reported() {
    let twice = || load(r#"{"uniforms": {"scale": 1, "scale": 4}}"#).unwrap();
    assert_eq!(results(&root(), twice()), [2.0]);
    assert_eq!(warnings(&root(), twice()), ["an earlier `uniforms.scale` is ignored: the key comes again"]);
    let cases = [
        (r#""uniforms": {"data": {"cells": [1], "cells": [2]}}"#, "an earlier `uniforms.data.cells`"),
        (r#""uniforms": {"data.cells": [1], "cells": [2]}"#, "`data.cells` is ignored: `cells` sets the same"),
        (r#""bindings": {"data": {}, "data": {}}"#, "an earlier `bindings.data`"),
        (
            r#""bindings": {"data": {"buffer": {"hex": ""}}, "0:1": {"buffer": {"hex": ""}}}"#,
            "`0:1` is the same binding",
        ),
    ];
    for (keys, part) in cases {
        let found = warnings(&add_ids(), load(&format!("{{{keys}}}")).unwrap());
        assert!(matches!(&found[..], [only] if only.contains(part)), "{found:?}");
    }
    let replaced = load(r#"{"bindings": {"data": {"buffer": {"hex": ""}}}}"#).unwrap().buffer("0:1", vec![]);
    assert_eq!(warnings(&add_ids(), replaced), [""; 0], "the caller is meant to win over the file");
}

#[test]
fn a_constant_that_is_set_by_id_and_by_name_is_reported() {
    let annotations = "OpName %k \"k\"\nOpDecorate %k SpecId 4";
    let text = fragment(annotations, "%k = OpSpecConstant %float 1", "%value = OpFMul %float %k %fx");
    let job = load(r#"{"spec_constants": {"4": 2, "k": 3}}"#).unwrap();
    assert_eq!(warnings(&text, job), ["the specialization constant `4` is ignored: `k` is the same constant"]);
}

#[test]
fn a_warning_keeps_a_hostile_key_as_text() {
    let found = warnings(&root(), load(r#"{"inputs": {"a\n\u001b": 1, "a\n\u001b": 1}}"#).unwrap());
    assert!(found[0].contains(r"a\n\u{1b}"), "{found:?}");
}
