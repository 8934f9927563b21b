//! A position in a listing's text, and the smallest things that can be read there.

use crate::error::Error;

/// An error and the byte at which it lies. Counting lines and columns waits until no other reading is left to try.
pub(super) struct Misread {
    pub at: usize,
    pub error: Error,
}

pub(super) type Parsed<T> = Result<T, Misread>;

impl Misread {
    pub fn new(at: usize, error: Error) -> Self {
        Self { at, error }
    }

    pub fn invalid(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, Error::invalid(message))
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self::new(self.at, self.error.with_help(help))
    }

    pub fn suggesting<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        Self::new(self.at, self.error.suggesting(wrong, known))
    }

    pub fn located_in(self, text: &str) -> Error {
        let before = &text[..self.at];
        let in_line = before.rsplit('\n').next().unwrap_or(before).trim_start_matches(BYTE_ORDER_MARK);
        self.error.at_line(before.matches('\n').count() as u32 + 1).at_column(in_line.chars().count() as u32 + 1)
    }
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Subscripts count as digits.
pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Splits off the characters at the start that are wanted.
pub(super) fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

/// Text from the input as a message shows it.
pub(super) fn shown(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// It always stands past any spaces, and only [`Cursor::next_line`] passes the end of a line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    text_len: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { rest: text.trim_start_matches(BYTE_ORDER_MARK), text_len: text.len() };
        cursor.take(0);
        cursor
    }

    pub fn at(&self) -> usize {
        self.text_len - self.rest.len()
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(split_while(self.rest, |c| c != '\n' && wanted(c)).0.len())
    }

    /// Whether no more than a comment is left of the line.
    pub fn is_at_line_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['\n', ';'])
    }

    /// Passes the end of the line, and gives the comment that stood before it.
    pub fn next_line(&mut self) -> &'a str {
        let comment = self.take_while(|_| true);
        self.take(self.rest.len().min(1));
        comment.strip_prefix(';').unwrap_or(comment).trim()
    }

    /// Letters, digits and `_`; empty if there are none.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_word_char)
    }

    pub fn peek_word(mut self) -> &'a str {
        self.word()
    }

    pub fn sees(mut self, token: &str) -> bool {
        self.eat(token)
    }

    /// Takes a whole word, or some punctuation, if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_whole = |after: &str| !(token.ends_with(is_word_char) && after.starts_with(is_word_char));
        let found = self.rest.strip_prefix(token).is_some_and(is_whole);
        if found {
            self.take(token.len());
        }
        found
    }

    /// Takes the words and marks of `literal`, however they are spaced.
    pub fn expect(&mut self, literal: &str) -> Parsed<()> {
        let mut left = literal.trim();
        while let Some(first) = left.chars().next() {
            let (token, after) = left.split_at(split_while(left, is_word_char).0.len().max(first.len_utf8()));
            if !self.eat(token) {
                return Err(self.expected(&format!("`{left}`")));
            }
            left = after.trim_start();
        }
        Ok(())
    }

    pub fn expected(&self, what: &str) -> Misread {
        let found = match split_while(self.rest, |c| !c.is_whitespace()).0 {
            _ if self.is_at_line_end() => "the line ends".to_owned(),
            token => format!("found {}", shown(token)),
        };
        Misread::invalid(self.at(), format!("expected {what}, but {found}"))
    }

    pub fn sees_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Decimal, or hex after `0x`.
    pub fn wide_number(&mut self) -> Parsed<u64> {
        let start = *self;
        let word = self.word();
        let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |hex| (hex, 16));
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            return Err(start.expected("a number"));
        }
        u64::from_str_radix(digits, radix).map_err(|_| too_large(start, 64))
    }

    pub fn number(&mut self) -> Parsed<u32> {
        let start = *self;
        self.wide_number()?.try_into().map_err(|_| too_large(start, 32))
    }

    /// The number after `keyword`, if that comes next.
    pub fn number_after(&mut self, keyword: &str) -> Parsed<Option<u32>> {
        self.eat(keyword).then(|| self.number()).transpose()
    }

    /// One of the words in a table of names.
    pub fn named<T: Copy>(&mut self, what: &str, table: &[(T, &str)]) -> Parsed<T> {
        let start = *self;
        let word = self.word();
        let known = table.iter().find(|(_, name)| *name == word).map(|(value, _)| *value);
        known.ok_or_else(|| start.expected(what).suggesting(word, table.iter().map(|(_, name)| name)))
    }

    /// Passes over a remark such as `(1.0)`, if one comes next.
    pub fn skip_between(&mut self, open: char, close: char) -> Parsed<()> {
        if self.rest.starts_with(open) {
            self.take_while(|c| c != close);
            self.expect(close.encode_utf8(&mut [0; 4]))?;
        }
        Ok(())
    }

    /// A JSON string.
    pub fn quoted(&mut self) -> Parsed<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        match self.rest.starts_with('"').then(|| strings.next()) {
            Some(Some(Ok(text))) => {
                self.take(strings.byte_offset());
                Ok(text)
            }
            _ => Err(self.expected("a text in double quotes, with JSON's escapes")),
        }
    }
}

fn too_large(start: Cursor, bits: u32) -> Misread {
    Misread::invalid(start.at(), format!("{} does not fit in {bits} bits", shown(start.peek_word())))
}
