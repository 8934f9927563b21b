//! GLSL's inputs, outputs, uniforms and buffers, and which of them have a number.

use rustc_hash::FxHashMap;

use super::is_word;
use crate::listing::{Declarations, Declared};
use crate::source::compile::outline::{code_tokens, tokens};

const KEYWORDS: [&str; 6] = ["in", "out", "uniform", "buffer", "location", "binding"];

/// Each macro comes after the keywords that it may stand for.
fn tokens_with_keywords(code: &str) -> Vec<&str> {
    let mut macros: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for line in code.lines().filter(|line| line.trim_start().starts_with('#')) {
        if let ["#", "define", name, ref body @ ..] = Vec::from_iter(tokens(line))[..] {
            let has = |keyword: &&str| {
                let is_in_macro = |token: &str| macros.get(token).is_some_and(|inner| inner.contains(keyword));
                is_in_macro(name) || body.iter().any(|token| token == keyword || is_in_macro(token))
            };
            let keywords = KEYWORDS.into_iter().filter(has).collect();
            macros.insert(name, keywords);
        }
    }
    let expand = |token| macros.get(token).into_iter().flatten().copied().chain([token]);
    code_tokens(code).into_iter().flat_map(expand).collect()
}

pub(super) fn declarations(code: &str, lacks_numbers: bool) -> Declarations {
    let (tokens, mut found) = (tokens_with_keywords(code), Declarations::default());
    // Of the declaration so far: where it starts, and the tokens that are in no brackets of any kind.
    let (mut start, mut outer, mut depth) = (0, Vec::new(), 0);
    for (at, &token) in tokens.iter().enumerate() {
        if depth == 0 {
            outer.push(token);
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        let ends_function = token == "}" && outer.ends_with(&["(", "{"]);
        if depth == 0 && (token == ";" || ends_function) {
            let has = |key| !lacks_numbers || tokens[start..at].contains(&key);
            if outer.contains(&"in") {
                declare(&mut found.inputs, &outer, has("location"));
            }
            if outer.contains(&"out") {
                declare(&mut found.outputs, &outer, has("location"));
            }
            if outer.contains(&"uniform") || outer.contains(&"buffer") {
                declare(&mut found.resources, &outer, has("binding"));
            }
            start = at + 1;
            outer.clear();
        }
    }
    found
}

fn declare(all: &mut FxHashMap<String, Declared>, outer: &[&str], is_numbered: bool) {
    let block = outer.windows(2).find(|pair| pair[1] == "{").map(|pair| pair[0]);
    for pair in outer.windows(2).filter(|pair| is_word(pair[0]) && matches!(pair[1], "{" | "[" | "," | ";")) {
        let label = block.unwrap_or(pair[0]).to_owned();
        // Each way of an `#if` may declare it.
        all.entry(pair[0].to_owned()).or_insert(Declared { label, is_numbered }).is_numbered |= is_numbered;
    }
}
