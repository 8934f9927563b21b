//! The semantics of an entry point's parameters and result, in HLSL and Slang.

use rustc_hash::FxHashMap;

use super::is_word;
use crate::listing::{Declarations, Declared};
use crate::source::compile::outline::code_tokens;

pub(super) fn declarations(code: &str, entry: &str) -> Declarations {
    let tokens = code_tokens(code);
    let has_no_bindings = !tokens.windows(2).any(|pair| matches!(pair, [":" | "(" | ",", "binding"]));
    let mut found = Declarations { has_no_bindings, ..Declarations::default() };
    let is_header = |three: &[&str]| is_word(three[0]) && three[0] != "return" && three[1..] == [entry, "("];
    let Some(header) = tokens.windows(3).position(is_header) else { return found };

    let is_struct = |at: &usize| matches!(tokens[*at..], ["struct", _, "{", ..]);
    let structs: FxHashMap<&str, usize> =
        (0..tokens.len()).filter(is_struct).map(|at| (tokens[at + 1], at + 3)).collect();
    let members_of = |ty: &str| structs.get(ty).map(|&start| items(&tokens[start..], ";")).unwrap_or_default();
    found.outputs.extend(members_of(tokens[header]).into_iter().filter_map(with_semantic));
    for parameter in items(&tokens[header + 3..], ",") {
        let members = parameter.iter().map(|token| members_of(token)).find(|members| !members.is_empty());
        let side = if parameter.contains(&"out") { &mut found.outputs } else { &mut found.inputs };
        side.extend(members.unwrap_or(vec![parameter]).into_iter().filter_map(with_semantic));
    }
    found
}

/// Those of a list, up to the bracket that closes it.
fn items<'t, 's>(tokens: &'t [&'s str], separator: &str) -> Vec<&'t [&'s str]> {
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth < 0 || depth == 0 && token == separator {
            all.push(&tokens[start..at]);
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    all
}

/// For a member or a parameter. `color` is the same semantic as `COLOR0`.
fn with_semantic(item: &[&str]) -> Option<(String, Declared)> {
    let ([.., name, "[", _, "]", ":", semantic] | [.., name, ":", semantic]) = *item else { return None };
    let index = if semantic.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    let is_numbered = item.windows(2).any(|pair| pair == ["location", "("]);
    Some((name.to_owned(), Declared { label: semantic.to_uppercase() + index, is_numbered }))
}
