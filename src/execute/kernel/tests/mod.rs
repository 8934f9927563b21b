//! Before-and-after tests: a few lines of kernel text in, and a few lines out.
//!
//! Both sides are parsed and printed again, so they may name their values freely, and dead code doesn't count.

mod accesses;
mod building;
mod facts;
mod identities;
mod invariant;
mod motion;
mod nans;
mod sweep;
mod text;
mod verifier;

use super::passes::replay::{Replacements, replay};
use super::passes::{compact, dead};
use super::{Builder, Code, ValueId};

fn parsed(text: &str) -> Code {
    Code::parse(text).verified_after("parsing")
}

fn live_text(code: &Code) -> String {
    let needed = dead::needed(code);
    let order: Vec<ValueId> = code.values().filter(|value| needed[value.index()]).collect();
    compact::in_order(code, &order).to_string()
}

/// Feeds the text to the builder, an instruction at a time.
fn fed(builder: Builder, code: &Code) -> Builder {
    replay(code, &Replacements::default(), &builder);
    builder
}

fn built(code: Code) -> Code {
    fed(Builder::default(), &code).finish()
}

#[track_caller]
fn assert_turns(pass: impl Fn(Code) -> Code, before: &str, after: &str) {
    let (found, wanted) = (live_text(&pass(parsed(before)).verified_after("the pass")), live_text(&parsed(after)));
    assert_eq!(found, wanted, "\n{before}\nbecame\n{found}");
}

#[track_caller]
fn assert_keeps(pass: impl Fn(Code) -> Code, text: &str) {
    assert_turns(pass, text, text);
}
