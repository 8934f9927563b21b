//! Finds in WGSL's text the lines that naga leaves out: those of functions and of returns.

use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

use super::comments::Comments;
use super::lines::{HEADER_LINES, is_of_no_place, op_line};
use super::texts::Texts;
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::module::{Function, ModuleIndex};

/// It is the last before the function's first statement that has `fn` and its name.
pub(super) fn header<'m>(
    texts: &Texts,
    module: &ModuleIndex<'m>,
    function: &Function,
    name: &str,
) -> Option<(&'m str, u32)> {
    let lines = module.range(function.instructions.clone()).filter(|it| it.op == Op::Line && !is_of_no_place(*it));
    let (file, first, _) = lines.filter_map(|inst| op_line(module, inst)).find(|(_, line, _)| *line > 0)?;
    let declares = |line: &u32| {
        let text = texts.line(file, *line, None).map_or("", |(text, _)| text);
        text.split('(').any(|piece| piece.split_whitespace().rev().take(2).eq([name, "fn"]))
    };
    Some((file, (first.saturating_sub(HEADER_LINES)..=first).rev().find(declares).unwrap_or(first)))
}

/// By the index of the instruction that each starts with. They come in the order of the text, if their numbers agree.
pub(super) fn returns(
    texts: &Texts,
    module: &ModuleIndex,
    function: &Function,
    header: (&str, u32),
) -> FxHashMap<usize, u32> {
    let lines = lines_with_return(texts, header);
    let is_output = |store: Inst| {
        let target = store.id(0).ok().and_then(|id| module.definition(id));
        target.is_some_and(|it| it.operands.first() == Some(&StorageClass::Output.into()))
    };
    let (mut starts, mut first_output) = (Vec::new(), None);
    for inst in module.range(function.instructions.clone()) {
        match inst.op {
            // An entry point stores what it returns.
            Op::Store if is_output(inst) => first_output = first_output.or(Some(inst.index)),
            Op::Line => first_output = None,
            Op::Return | Op::ReturnValue => starts.push(first_output.take().unwrap_or(inst.index)),
            _ => {}
        }
    }
    // naga may add one at the end.
    let agree = matches!(starts.len().checked_sub(lines.len()), Some(0 | 1));
    starts.into_iter().zip(lines).filter(|_| agree).collect()
}

/// A line for each `return`, up to the brace that ends the function.
fn lines_with_return(texts: &Texts, (file, start): (&str, u32)) -> Vec<u32> {
    let (mut found, mut depth, mut comments) = (Vec::new(), 0, Comments::default());
    for (number, (text, _)) in (start..=u32::MAX).map_while(|number| Some((number, texts.line(file, number, None)?))) {
        let code = comments.code_of(text).join(" ");
        let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        if number == start && !words.clone().any(|word| word == "fn") {
            break;
        }
        found.extend(words.filter(|word| *word == "return").map(|_| number));
        depth += code.matches('{').count() as i32 - code.matches('}').count() as i32;
        if depth <= 0 && code.contains('}') {
            break;
        }
    }
    found
}
