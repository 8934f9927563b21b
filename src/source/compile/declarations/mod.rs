//! Finds the [`Declarations`] in the text of GLSL, HLSL and Slang.

mod glsl;
mod hlsl;

use super::outline::without_comments;
use crate::listing::Declarations;
use crate::source::language::Language;

/// `text` has what the source includes too. Unless `lacks_numbers`, the compiler found that none is left out.
pub(super) fn of(text: &str, language: Language, entry: &str, lacks_numbers: bool) -> Declarations {
    let code = without_comments(text, language);
    match language {
        Language::Glsl => glsl::declarations(&code, lacks_numbers),
        Language::Hlsl | Language::Slang => hlsl::declarations(&code, entry),
        Language::Wgsl => Declarations::default(),
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}
