//! Goes through the whole grammar, and holds the translator and the manual to the tables.

use super::*;
use crate::error::ErrorKind;
use crate::listing;
use crate::translate::spirv::{entry_points, read};
use crate::translate::{Request, translate};

const MANUAL: &str = include_str!("../../../../docs/support.md");
const MODULE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %given %result
OpExecutionMode %main Xfb
OpDecorate %given BuiltIn SampleId
OpDecorate %result Location 0
OpDecorate %result RelaxedPrecision
%void = OpTypeVoid
%fn = OpTypeFunction %void
%int = OpTypeInt 32 1
%in = OpTypePointer Input %int
%out = OpTypePointer Output %int
%given = OpVariable %in Input
%result = OpVariable %out Output
%main = OpFunction %void None %fn
%entry = OpLabel
%value = OpLoad %int %given
OpStore %result %value
OpReturn
OpFunctionEnd"#;

/// Every value of one of the grammar's enumerations.
fn all<T>(from_number: fn(u32) -> Option<T>) -> impl Iterator<Item = T> {
    (0..=u32::from(u16::MAX)).filter_map(from_number)
}

/// The listing of the module with one operand in place of another.
fn listing_with(old: Operand, new: Operand) -> Result<String> {
    let mut stream = read::from_assembly(MODULE)?.remove(0);
    let mut operands = stream.instructions.iter_mut().flat_map(|inst| &mut inst.operands);
    *operands.find(|operand| **operand == old).expect("the module has it") = new;
    let request = Request {
        stream: &stream,
        entry: &entry_points(&stream)[0],
        constants: &[],
        optimize: true,
        debugs: false,
        function: None,
        clamps_indices: false,
        shares_constants: false,
    };
    Ok(translate(&request)?.to_string())
}

/// The names in the row of the manual's table that starts with these cells.
fn documented(kind: &str, treatment: &str) -> Vec<String> {
    let start = format!("| {kind} | {treatment} |");
    let rows = MANUAL.lines().filter_map(|line| line.strip_prefix(&start));
    let mut names: Vec<String> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(Into::into).collect();
    names.sort();
    names
}

fn assert_treated(kind: &str, harmless: Operand, entries: Vec<(Operand, String, Support)>) {
    let plain = listing_with(harmless.clone(), harmless.clone()).unwrap();
    for (operand, name, support) in &entries {
        let outcome = listing_with(harmless.clone(), operand.clone());
        match support {
            Support::Honoured => {}
            Support::Inert => assert_eq!(outcome.unwrap(), plain, "{name}"),
            Support::Refused => {
                let error = outcome.expect_err(name);
                assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{name}: {error}");
            }
        }
    }
    for (support, treatment) in [(Support::Honoured, "honoured"), (Support::Inert, "no effect")] {
        let mut names: Vec<String> = entries.iter().filter(|it| it.2 == support).map(|it| it.1.clone()).collect();
        names.sort();
        assert_eq!(documented(kind, treatment), names, "docs/support.md is stale: {kind}, {treatment}");
    }
}

#[test]
fn every_decoration_is_honoured_inert_or_refused_by_name() {
    let entries = all(Decoration::from_u32).map(|it| (it.into(), format!("{it:?}"), of_decoration(it)));
    assert_treated("decorations", Decoration::RelaxedPrecision.into(), entries.collect());
}

#[test]
fn every_execution_mode_is_honoured_inert_or_refused_by_name() {
    let entries = all(ExecutionMode::from_u32).map(|it| (it.into(), format!("{it:?}"), of_execution_mode(it)));
    assert_treated("execution modes", ExecutionMode::Xfb.into(), entries.collect());
}

#[test]
fn every_built_in_is_honoured_or_refused_by_name() {
    let entry = |built_in: spirv::BuiltIn| {
        let name = format!("{built_in:?}");
        // The size of a workgroup is a constant, and no input.
        let is_known = listing::BuiltIn::from_name(&name).is_some() || built_in == spirv::BuiltIn::WorkgroupSize;
        (built_in.into(), name, if is_known { Support::Honoured } else { Support::Refused })
    };
    assert_treated("built-ins", spirv::BuiltIn::SampleId.into(), all(spirv::BuiltIn::from_u32).map(entry).collect());
}
