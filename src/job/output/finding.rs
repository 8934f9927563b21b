//! The faults that a diagnosed run found, and the ops that made them.

use std::fmt;

use serde::Serialize;

use crate::error::printable;
use crate::execute::abi::Fault;
use crate::execute::stages::Event;
use crate::job::extent::{Extent, Invocation};
use crate::listing::{Listing, Printer};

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
}

impl Site {
    pub(crate) fn new(listing: &Listing, printer: &Printer, at: usize) -> Self {
        let place = listing.instructions[at].place.as_deref();
        let function = place.and_then(|place| place.function.as_deref()).map(|name| printable(name).into_owned());
        let source = place.filter(|place| place.source.is_some()).and_then(|place| place.comment());
        Self { number: at + 1, op: printer.line(at), function, source }
    }
}

/// The first fault of one kind: in the lowest invocation that has it, the earliest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What happened.
    pub fault: Fault,
    /// To whom.
    pub invocation: Invocation,
    /// Where.
    #[serde(flatten)]
    pub site: Site,
    /// In a job of several passes, which one: such as ``pass 2 (`blur`)``.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
}

impl Finding {
    pub(super) fn new(listing: &Listing, extent: Extent, fault: Fault, event: &Event) -> Self {
        Self {
            fault,
            pass: None,
            invocation: extent.invocation(event.invocation),
            site: Site::new(listing, &Printer::new(listing), event.instruction),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.fault {
            Fault::Nan => "a NaN is made",
            Fault::Infinity => "an infinity is made",
            Fault::IndexOutOfRange => "an index is out of range",
            Fault::DivisionByZero => "an integer is divided by zero",
            Fault::WildPointer => "a wild pointer is null, misaligned or outside its buffer",
        };
        let Site { number, op, function, source } = &self.site;
        write!(f, "{what} at {}", self.invocation)?;
        if let Some(pass) = &self.pass {
            write!(f, " of {}", printable(pass))?;
        }
        if let Some(source) = source {
            write!(f, "\n  --> {source}")?;
        }
        write!(f, "\n  op #{number}")?;
        if let Some(function) = function {
            write!(f, " in `{function}`")?;
        }
        write!(f, ": {}", op.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
