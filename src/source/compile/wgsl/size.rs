//! Refuses a source on which naga would run for minutes or overflow its stack.

use super::super::outline::{tokens, without_comments};
use crate::error::{Error, Result};
use crate::limits;
use crate::source::language::Language;

pub(super) fn check(text: &str) -> Result<()> {
    let code = without_comments(text, Language::Wgsl);
    refuse_long_chains(&code)?;
    refuse_deep_branches(&code)?;
    // naga's time grows with the square of the number of expressions, types or functions.
    if tokens(&code).nth(limits::WGSL_TOKENS).is_some() {
        let error = Error::limit(format!("the source is past the limit of {} words and symbols", limits::WGSL_TOKENS));
        return Err(error.with_help("give large tables as buffers, or name a compiler from the PATH"));
    }
    Ok(())
}

/// naga recurses for each operator of a chain such as `a + b + c`, and has no limit of its own.
fn refuse_long_chains(code: &str) -> Result<()> {
    // The operators so far in each open bracket, with those of the brackets around it.
    let mut open = vec![0];
    for (line, number) in code.lines().zip(1..) {
        for character in line.chars() {
            let top = open.len() - 1;
            match character {
                '(' | '[' => {
                    open[top] += 1;
                    open.push(open[top]);
                }
                ')' | ']' if top > 0 => drop(open.pop()),
                ',' if top > 0 => open[top] = open[top - 1],
                ',' | ';' | '{' | '}' => open = vec![0],
                _ => open[top] += usize::from(character.is_ascii_punctuation() && character != '_'),
            }
            if open.last() > Some(&limits::WGSL_OPERATORS) {
                let message = format!("an expression is past the limit of {} operators", limits::WGSL_OPERATORS);
                return Err(Error::limit(message).at_line(number));
            }
        }
    }
    Ok(())
}

/// naga nests each `else if` in the one before, and its own limit counts only braces.
fn refuse_deep_branches(code: &str) -> Result<()> {
    // The `else`s that lead to this place, and those that led to each open brace.
    let (mut depth, mut open) = (0, Vec::new());
    let mut previous = "";
    for (line, number) in code.lines().zip(1..) {
        for token in tokens(line) {
            if previous == "}" && token != "else" {
                depth = open.last().copied().unwrap_or(0);
            }
            match token {
                "else" => depth += 1,
                "{" => open.push(depth),
                "}" => depth = open.pop().unwrap_or(0),
                _ => {}
            }
            if depth > limits::WGSL_BRANCHES {
                let message = format!("an `if` is past the limit of {} `else` branches", limits::WGSL_BRANCHES);
                return Err(Error::limit(message).at_line(number).with_help("use a `switch`"));
            }
            previous = token;
        }
    }
    Ok(())
}
