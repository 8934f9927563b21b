//! Where an op came from, and how a message shows that.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, printable};

/// Of a chain of calls, a message shows only so many.
const MOST_CALLERS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SourcePlace {
    pub function: Option<Arc<str>>,
    pub source: Option<SourceLine>,
    /// The line of the assembly or listing text. It is for messages, and never printed in a listing.
    pub input_line: Option<u32>,
    /// The call that its function was inlined at.
    pub caller: Option<Arc<SourcePlace>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
    /// From 1. It is empty if the module gives none.
    pub columns: Range<u32>,
    /// Without the white space around it. It is empty if the module doesn't hold its source.
    pub text: Arc<str>,
    /// The characters of white space that came before the text.
    pub indent: u32,
}

impl SourceLine {
    pub fn column(&self) -> Option<u32> {
        self.columns.clone().next()
    }

    pub fn locate(&self, error: Error) -> Error {
        self.column().into_iter().fold(error.in_file(&*self.file).at_line(self.line), Error::at_column)
    }

    /// The characters of the text that its columns are about, up to the end of a word; or else all but a comment.
    fn marked(&self) -> Range<usize> {
        let code = self.text.split("//").next().unwrap_or_default().trim_end();
        let characters: Vec<char> = code.chars().collect();
        let in_text = |column: u32| column.saturating_sub(1 + self.indent) as usize;
        let start = in_text(self.columns.start);
        let is_of_the_statement = start == 0 && self.columns.len() <= 1;
        if self.columns.is_empty() || is_of_the_statement || start >= characters.len() {
            return 0..characters.len();
        }
        let in_word = characters[start..].iter().take_while(|&&c| c.is_alphanumeric() || c == '_').count();
        start..in_text(self.columns.end).clamp(start + in_word.max(1), characters.len())
    }

    /// Its text, and marks under that.
    fn excerpt(&self) -> Vec<String> {
        let text = self.text.replace('\t', " ");
        let width = |characters: Range<usize>| {
            printable(&text.chars().skip(characters.start).take(characters.len()).collect::<String>()).chars().count()
        };
        let (marked, margin) = (self.marked(), " ".repeat(self.line.to_string().len()));
        if marked.is_empty() {
            return Vec::new();
        }
        let marks = " ".repeat(width(0..marked.start)) + &"^".repeat(width(marked));
        vec![format!("{} | {}", self.line, printable(&text)), format!("{margin} | {marks}")]
    }
}

/// `blur.frag:14`, perhaps with a column.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.file), self.line)?;
        self.column().map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

impl SourcePlace {
    /// `blur.frag:14: sum += weight;`, or `in main`.
    pub fn comment(&self) -> Option<String> {
        let text = match (&self.source, &self.function) {
            (Some(SourceLine { file, line, text, .. }), _) if text.is_empty() => format!("{file}:{line}"),
            (Some(SourceLine { file, line, text, .. }), _) => format!("{file}:{line}: {text}"),
            (None, function) => format!("in {}", function.as_ref()?),
        };
        Some(printable(&text).trim().to_owned())
    }

    /// From the innermost out.
    pub fn callers(&self) -> impl Iterator<Item = &SourcePlace> {
        std::iter::successors(self.caller.as_deref(), |place| place.caller.as_deref())
    }

    /// Such as ``blur.frag:14, in `main` ``.
    pub fn title(&self) -> Option<String> {
        match (&self.source, self.function.as_deref().map(printable)) {
            (Some(source), Some(function)) => Some(format!("{source}, in `{function}`")),
            (Some(source), None) => Some(source.to_string()),
            (None, function) => Some(format!("`{}`", function?)),
        }
    }

    /// The lines of a message that follow its title: the marked source, and the calls that led there.
    pub fn excerpt(&self) -> Vec<String> {
        let calls =
            self.callers().take(MOST_CALLERS).filter_map(|caller| Some(format!("called from {}", caller.title()?)));
        self.source.iter().flat_map(SourceLine::excerpt).chain(calls).collect()
    }
}
