//! Splits a script into statements and words.
//!
//! A statement ends with its line, unless that ends in `\`. A `#` starts a comment.

use serde::de::DeserializeOwned;
use serde::de::value::{Error as NameError, StrDeserializer};

use super::number;
use crate::error::{Error, Result, bail};
use crate::listing::Number;

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    rest: &'t str,
    /// That of the last word.
    pub line: u32,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// The next word of this statement.
    pub fn next(&mut self) -> Option<&'t str> {
        self.skip_blanks();
        if let Some((quoted, rest)) = split_quoted(self.rest) {
            self.rest = rest;
            return Some(quoted);
        }
        let ends_word = |&(at, c): &(usize, char)| {
            c.is_whitespace() || c == '#' || c == '\\' && after_continuation(&self.rest[at..]).is_some()
        };
        let len = self.rest.char_indices().find(ends_word).map_or(self.rest.len(), |(at, _)| at);
        let (word, rest) = self.rest.split_at(len);
        self.rest = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    pub fn peek(&self) -> Option<&'t str> {
        self.clone().next()
    }

    /// The next word, on whatever line.
    pub fn next_anywhere(&mut self) -> Option<&'t str> {
        loop {
            if let Some(word) = self.next() {
                return Some(word);
            }
            self.rest = self.rest.strip_prefix('\n')?;
            self.line += 1;
        }
    }

    /// The next word of the block that began at that line. None is its `END`.
    pub fn next_in_block(&mut self, first_line: u32) -> Result<Option<&'t str>> {
        match self.next_anywhere() {
            Some("END") => Ok(None),
            Some(word) => Ok(Some(word)),
            None => Err(missing_end(first_line)),
        }
    }

    /// The lines after this statement, up to an `END` that ends its line, and the first one's number.
    pub fn text_block(&mut self) -> Result<(&'t str, u32)> {
        self.end_statement()?;
        let text = self.rest.strip_prefix('\n').unwrap_or_default();
        let is_end = |at: &usize| {
            let is_whole_word = !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let after = text[at + "END".len()..].trim_start_matches(is_blank);
            is_whole_word && (after.is_empty() || after.starts_with(['\n', '#']))
        };
        let end = text.match_indices("END").map(|(at, _)| at).find(is_end).ok_or_else(|| missing_end(self.line))?;
        let (block, first_line) = (&text[..end], self.line + 1);
        self.rest = &text[end + "END".len()..];
        self.line = first_line + block.matches('\n').count() as u32;
        Ok((block, first_line))
    }

    pub fn end_statement(&mut self) -> Result<()> {
        match self.next() {
            Some(word) => bail!("expected the end of the line, found `{}`", shortened(word)),
            None => Ok(()),
        }
    }

    /// Takes the next word only if it is this one.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && self.next().is_some()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        self.parsed(&format!("`{keyword}`"), |word| (word == keyword).then_some(()))
    }

    pub fn word(&mut self, wanted: &str) -> Result<&'t str> {
        self.parsed(wanted, Some)
    }

    /// The next word as `parse` reads it. `wanted` describes that for the error.
    pub fn parsed<T>(&mut self, wanted: &str, parse: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        let Some(word) = self.next() else { bail!("expected {wanted}, found the end of the line") };
        parse(word).ok_or_else(|| Error::invalid(format!("expected {wanted}, found `{}`", shortened(word))))
    }

    pub fn number(&mut self) -> Result<Number> {
        self.parsed("a number", number::parse)
    }

    pub fn float(&mut self) -> Result<f32> {
        self.parsed("a finite number", |word| Some(number::parse(word)?.as_f64() as f32).filter(|it| it.is_finite()))
    }

    pub fn unsigned(&mut self) -> Result<u32> {
        self.parsed("a whole number from 0 to 4294967295", number::parse_whole)
    }

    pub fn positive(&mut self) -> Result<u32> {
        self.parsed("a whole number from 1 to 4294967295", |word| number::parse_whole(word).filter(|&it| it > 0))
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.parsed("a whole number from 0 to 255", number::parse_whole)
    }

    /// The number after a keyword that must come next.
    pub fn unsigned_after(&mut self, keyword: &str) -> Result<u32> {
        self.expect(keyword)?;
        self.unsigned()
    }

    pub fn switch(&mut self) -> Result<bool> {
        self.choice("setting", &[("on", true), ("off", false)])
    }

    pub fn choice<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.word(&format!("the {what}"))?;
        let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value);
        chosen.ok_or_else(|| unknown(what, word, choices.iter().map(|(name, _)| *name)))
    }

    /// A value that has the same name in a job file.
    pub fn job_value<T: DeserializeOwned>(&mut self) -> Result<T> {
        job_value(self.word("a value")?)
    }

    /// Stops at the next word, or at the end of the statement.
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches(is_blank);
        while let Some(next_line) = after_continuation(self.rest) {
            self.rest = next_line.trim_start_matches(is_blank);
            self.line += 1;
        }
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }
}

pub(super) fn job_value<T: DeserializeOwned>(name: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<NameError>::new(shortened(name)))
        .map_err(|error| Error::of_serde(&error.to_string()))
}

pub(super) fn unknown<'k>(what: &str, word: &str, known: impl IntoIterator<Item = &'k str>) -> Error {
    Error::invalid(format!("unknown {what} `{}`", shortened(word))).suggesting(word, known)
}

/// For a word in a message, since a damaged file may be all one word.
pub(super) fn shortened(word: &str) -> &str {
    &word[..word.floor_char_boundary(100)]
}

fn missing_end(first_line: u32) -> Error {
    Error::invalid("the block that starts here has no `END`").at_line(first_line)
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n'
}

fn after_continuation(text: &str) -> Option<&str> {
    text.strip_prefix('\\')?.trim_start_matches(is_blank).strip_prefix('\n')
}

/// What lies between quotes on one line, and the text after them.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let opened = text.strip_prefix('"')?;
    let (quoted, rest) = opened.split_at(opened.find(['"', '\n'])?);
    Some((quoted, rest.strip_prefix('"')?))
}
