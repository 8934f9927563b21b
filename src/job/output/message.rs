//! What `debugPrintfEXT` printed.

use std::fmt;

use serde::Serialize;

use crate::error::printable;
use crate::execute::stages::Event;
use crate::job::extent::{Extent, Invocation};
use crate::listing::{Arg, Listing, printf};

/// One call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Who printed it.
    pub invocation: Invocation,
    /// The text, as the shader made it. `Display` escapes its control characters.
    pub text: String,
    /// In a job of several passes, which one: such as ``pass 2 (`blur`)``.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
}

impl Message {
    pub(super) fn new(listing: &Listing, extent: Extent, event: Event) -> Self {
        let format = match listing.instructions[event.instruction].args.first() {
            Some(Arg::Text(format)) => format,
            _ => "",
        };
        let text = printf::render(&printf::parse(format).unwrap_or_default(), event.values.into_iter());
        Self { invocation: extent.invocation(event.invocation), text, pass: None }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pass) = &self.pass {
            write!(f, "{}, ", printable(pass))?;
        }
        write!(f, "{}: {}", self.invocation, printable(self.text.trim_end_matches('\n')))
    }
}
