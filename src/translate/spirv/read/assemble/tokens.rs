//! Splits assembly into tokens, and finds the line and column of each.

use std::ops::Range;

use crate::error::Error;

/// A word, `=`, or a string with its quotes. It is empty at the end of the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_id(&self) -> bool {
        matches!(self.text.as_bytes(), [b'%', _, ..])
    }

    /// The capital tells opcodes from enumerants such as `OpenCL`.
    pub fn is_opcode(&self) -> bool {
        matches!(self.text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
    }
}

/// A cursor that sees two tokens ahead: only the `=` after an id shows that it starts the next instruction.
pub(super) struct Tokens<'a> {
    text: &'a str,
    first: Token<'a>,
    second: Token<'a>,
    /// Where the last token that was taken ends.
    taken_to: usize,
    /// How far lines have been counted, and the line that is there.
    counted_to: usize,
    line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens =
            Self { text, first: Token::default(), second: Token::default(), taken_to: 0, counted_to: 0, line: 1 };
        tokens.skip_to(0);
        tokens
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn skip_to(&mut self, offset: usize) {
        self.taken_to = offset;
        self.first = scan(self.text, offset);
        self.second = scan(self.text, self.first.span().end);
    }

    pub fn peek(&self) -> Token<'a> {
        self.first
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.first;
        self.taken_to = token.span().end;
        self.first = self.second;
        self.second = scan(self.text, self.first.span().end);
        token
    }

    pub fn taken_to(&self) -> usize {
        self.taken_to
    }

    /// The white space and comments before the next token.
    pub fn gap(&self) -> &'a str {
        &self.text[self.taken_to..self.first.start]
    }

    pub fn at_end(&self) -> bool {
        self.first.text.is_empty()
    }

    pub fn at_result(&self) -> bool {
        self.second.text == "=" && self.first.is_id()
    }

    pub fn at_instruction(&self) -> bool {
        self.first.is_opcode() || self.at_result()
    }

    pub fn at_operand(&self) -> bool {
        !self.at_end() && !self.at_instruction()
    }

    /// The line of the next token.
    pub fn line(&mut self) -> u32 {
        self.line += line_ends(&self.text[self.counted_to..self.first.start]);
        self.counted_to = self.first.start;
        self.line
    }

    /// Adds the line and column of `offset` to the error.
    pub fn locate(&self, error: Error, offset: usize) -> Error {
        let before = &self.text[..offset];
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        error.at_line(line_ends(before) + 1).at_column(column as u32 + 1)
    }
}

fn line_ends(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

/// The first token at or after `at`. A string that is never closed runs to the end.
fn scan(text: &str, mut at: usize) -> Token<'_> {
    let bytes = text.as_bytes();
    loop {
        match bytes.get(at) {
            Some(b' ' | b'\t'..=b'\r') => at += 1,
            Some(b';') => at = text[at..].find('\n').map_or(text.len(), |length| at + length),
            Some(0xc0..) if wide_space(&text[at..]) > 0 => at += wide_space(&text[at..]),
            _ => break,
        }
    }
    let start = at;
    match bytes.get(start) {
        Some(b'=') => at += 1,
        Some(b'"') => {
            at += 1;
            while let Some(&byte) = bytes.get(at) {
                at += if byte == b'\\' { 2 } else { 1 };
                if byte == b'"' {
                    break;
                }
            }
        }
        _ => loop {
            match bytes.get(at) {
                None | Some(b' ' | b'\t'..=b'\r' | b';' | b'=' | b'"') => break,
                Some(0xc0..) if wide_space(&text[at..]) > 0 => break,
                _ => at += 1,
            }
        },
    }
    Token { text: &text[start..at.min(text.len())], start }
}

/// The bytes of white space beyond ASCII that `text` starts with: a web page's no-break space, or the byte order mark
/// in the middle of files that were joined.
#[cold]
fn wide_space(text: &str) -> usize {
    text.chars().next().filter(|&c| c.is_whitespace() || c == '\u{feff}').map_or(0, char::len_utf8)
}
