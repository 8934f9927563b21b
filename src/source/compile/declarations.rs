//! Finds the [`Declarations`] in the text of GLSL, HLSL and Slang.

use rustc_hash::FxHashMap;

use super::outline::{code_tokens, without_comments};
use crate::listing::{Declarations, Declared};
use crate::source::language::Language;

/// `text` has what the source includes too. Unless `lacks_numbers`, the compiler found that none is left out.
pub(super) fn of(text: &str, language: Language, lacks_numbers: bool) -> Declarations {
    let code = without_comments(text, language);
    let tokens = code_tokens(&code);
    match language {
        Language::Glsl => glsl(&tokens, lacks_numbers),
        Language::Hlsl | Language::Slang => hlsl(&tokens),
        Language::Wgsl => Declarations::default(),
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

fn glsl(tokens: &[&str], lacks_numbers: bool) -> Declarations {
    let mut found = Declarations::default();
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
            if outer.iter().any(|it| matches!(*it, "in" | "out")) {
                declare(&mut found.ports, &outer, has("location"));
            } else if outer.iter().any(|it| matches!(*it, "uniform" | "buffer")) {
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

fn hlsl(tokens: &[&str]) -> Declarations {
    let has_attribute = |key: &str| tokens.windows(2).any(|pair| matches!(pair[0], ":" | "(" | ",") && pair[1] == key);
    let is_numbered = tokens.windows(4).any(|four| four == ["vk", ":", ":", "location"]);
    // None for a name that has several.
    let mut semantics: FxHashMap<&str, Option<String>> = FxHashMap::default();
    for five in tokens.windows(5) {
        if let [ty, name, ":", semantic, ";" | "," | ")"] = *five
            && [ty, name, semantic].into_iter().all(is_word)
            && let Some(own) = plain_semantic(semantic)
        {
            semantics.entry(name).or_insert_with(|| Some(own.clone())).take_if(|known| *known != own);
        }
    }
    let declared =
        |(name, label): (&str, Option<String>)| Some((name.to_owned(), Declared { label: label?, is_numbered }));
    Declarations {
        ports: semantics.into_iter().filter_map(declared).collect(),
        resources: FxHashMap::default(),
        has_no_bindings: !has_attribute("binding"),
    }
}

/// `color` is the same as `COLOR0`. None for a system value.
fn plain_semantic(semantic: &str) -> Option<String> {
    let index = if semantic.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    Some(semantic.to_uppercase() + index).filter(|it| !it.starts_with("SV_"))
}
