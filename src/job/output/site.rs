//! An op of a listing, and its place in the source.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::error::printable;
use crate::listing::{Listing, Printer, SourcePlace};

/// An op of the listing, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// Its number, as in `at #12`.
    pub number: usize,
    /// Its line of the listing.
    pub op: String,
    /// The function that it was inlined from.
    pub function: Option<String>,
    /// `file:line: text`, if the module has source lines.
    pub source: Option<String>,
    /// The same place in parts.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The calls that led to its function, from the innermost out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Caller>,
    #[serde(skip)]
    place: Option<Arc<SourcePlace>>,
}

/// A place in source code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// As the compiler named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, if the compiler gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

/// A call that was inlined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Caller {
    /// The function that has the call.
    pub function: Option<String>,
    /// Where in that.
    #[serde(flatten)]
    pub location: Option<Location>,
}

impl Location {
    pub(crate) fn of(place: &SourcePlace) -> Option<Self> {
        place.source.as_ref().map(|it| Self { file: it.file.to_string(), line: it.line, column: it.column() })
    }
}

fn function_of(place: &SourcePlace) -> Option<String> {
    place.function.as_deref().map(|name| printable(name).into_owned())
}

impl Site {
    pub(crate) fn new(listing: &Listing, printer: &Printer, at: usize) -> Self {
        let place = listing.instructions[at].place.as_deref();
        let callers = place.into_iter().flat_map(SourcePlace::callers);
        // A function that runs on rows has a caller that is in no source.
        let callers = callers.filter(|it| it.function.is_some() || it.source.is_some());
        Self {
            number: at + 1,
            op: printer.line(at),
            function: place.and_then(function_of),
            source: place.filter(|place| place.source.is_some()).and_then(SourcePlace::comment),
            location: place.and_then(Location::of),
            calls: callers.map(|it| Caller { function: function_of(it), location: Location::of(it) }).collect(),
            place: listing.instructions[at].place.clone(),
        }
    }

    /// Equal for the ops of one line of source, however often that is inlined.
    pub(super) fn line_or_op(&self) -> (&str, usize) {
        self.location.as_ref().map_or(("", self.number), |it| (&it.file, it.line as usize))
    }

    /// The lines that show it in a message, each after a line break.
    pub(super) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(source) = self.place.as_ref().and_then(|place| place.source.as_ref()) {
            write!(f, "\n  --> {source}")?;
        }
        for line in self.place.iter().flat_map(|place| place.excerpt()) {
            write!(f, "\n  {line}")?;
        }
        write!(f, "\n  op #{}", self.number)?;
        if let Some(function) = &self.function {
            write!(f, " in `{function}`")?;
        }
        write!(f, ": {}", self.op.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
