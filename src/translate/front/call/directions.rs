//! Tells `in` from `out` and `inout`. In SPIR-V from glslang, all three are pointers.

use spirv::Op;

use super::prologue::base_of;
use crate::translate::front::comments::Comments;
use crate::translate::front::probes::is_carrier;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::{Function, ModuleIndex};

#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub takes: bool,
    pub gives: bool,
}

/// One for each parameter. `text` is the source up to its line and after, if the module has that.
pub(super) fn of(module: &ModuleIndex, function: &Function, text: &[String; 2]) -> Vec<Direction> {
    by_a_call(module, function)
        .or_else(|| by_the_source(module, function, text))
        .unwrap_or_else(|| by_stores(module, function))
}

fn all_code<'m>(module: &ModuleIndex<'m>) -> impl Iterator<Item = Inst<'m>> {
    module.range(0..module.stream.instructions.len())
}

/// glslang stores to a variable before a call what goes in, and loads after it what comes out.
fn by_a_call(module: &ModuleIndex, function: &Function) -> Option<Vec<Direction>> {
    let is_by_value =
        |id: Id| module.definition(id).is_some_and(|it| !matches!(it.op, Op::Variable | Op::FunctionParameter));
    let is_telling = |call: &Inst| {
        call.op == Op::FunctionCall
            && call.id(0).ok() == Some(function.header.result())
            && call.skip(1).ids().all(|id| is_carrier(module, id) || is_by_value(id))
            && call.skip(1).ids().any(|id| is_carrier(module, id))
    };
    let is_used_by = |op, id| all_code(module).any(|inst| inst.op == op && inst.id(0).ok() == Some(id));
    let direction = |id| Direction { takes: is_used_by(Op::Store, id), gives: is_used_by(Op::Load, id) };
    Some(all_code(module).find(is_telling)?.skip(1).ids().map(direction).collect())
}

fn by_the_source(module: &ModuleIndex, function: &Function, text: &[String; 2]) -> Option<Vec<Direction>> {
    let name = module.name((function.header.result(), None))?;
    let (code, own_line_end) = (without_comments(&text.concat()), without_comments(&text[0]).len());
    // An overload may have the same names, so the nearest comes first.
    let (before, after): (Vec<usize>, Vec<usize>) =
        code.match_indices(&name).map(|(at, _)| at).partition(|&at| at < own_line_end);
    let is_whole_word = |at: &usize| !code[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    before.into_iter().rev().chain(after).filter(is_whole_word).find_map(|at| {
        let list = code[at + name.len()..].trim_start().strip_prefix('(')?.split(')').next()?;
        let declarations: Vec<Vec<&str>> = list.split(',').map(words_of).collect();
        // A call has no types, an overload has other names, and WGSL has no qualifiers.
        let declares = |(words, parameter): (&Vec<&str>, &Inst)| {
            module.name((parameter.result(), None)).is_some_and(|name| words.iter().skip(1).any(|word| *word == name))
        };
        let is_header = declarations.len() == function.parameters.len()
            && declarations.iter().zip(&function.parameters).all(declares);
        let direction = |words: &Vec<&str>| Direction {
            takes: !words.contains(&"out") || words.contains(&"in"),
            gives: words.contains(&"out") || words.contains(&"inout"),
        };
        is_header.then(|| declarations.iter().map(direction).collect())
    })
}

fn without_comments(text: &str) -> String {
    let mut comments = Comments::default();
    text.lines().flat_map(|line| comments.code_of(line)).collect::<Vec<_>>().join(" ")
}

fn words_of(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// A pointer gives a value if the function may write through it.
fn by_stores(module: &ModuleIndex, function: &Function) -> Vec<Direction> {
    let written = |inst: Inst| match inst.op {
        Op::Store | Op::CopyMemory => inst.ids().take(1).collect(),
        Op::FunctionCall => inst.skip(1).ids().collect(),
        _ => Vec::new(),
    };
    let written: Vec<Id> =
        module.range(function.instructions.clone()).flat_map(written).map(|id| base_of(module, id)).collect();
    function.parameters.iter().map(|it| Direction { takes: true, gives: written.contains(&it.result()) }).collect()
}
