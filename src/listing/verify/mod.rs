//! Checks a listing, so that the executor can index by what it says without looking again.

mod declarations;
mod images;
mod layout;
mod ops;

use super::Listing;
use crate::error::{Error, Result};

/// An error, and the part of the listing that it is about. The parser knows where that is written.
pub(super) struct Flaw {
    pub site: Site,
    pub error: Error,
}

#[derive(Clone, Copy)]
pub(super) enum Site {
    Whole,
    Constant(usize),
    Input(usize),
    Output(usize),
    Resource(usize),
    Variable(usize),
    /// The options count as operands after the row's own.
    Op {
        index: usize,
        operand: Option<usize>,
    },
}

type Checked<T = ()> = Result<T, Flaw>;

impl Site {
    fn blame<T>(self, result: Result<T>) -> Checked<T> {
        result.map_err(|error| Flaw { site: self, error })
    }
}

impl Listing {
    /// Checks all that reading a listing checks.
    pub(crate) fn verify(&self) -> Result<()> {
        self.check().map_err(|Flaw { site, error }| match site {
            Site::Op { index, .. } => {
                error.within(format!("op #{}, `{}`", index + 1, self.instructions[index].row.name))
            }
            _ => error,
        })
    }

    pub(super) fn check(&self) -> Checked {
        self.check_declarations()?;
        ops::check(self)
    }
}
