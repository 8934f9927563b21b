//! Compares buffers with what a script expects, by Amber's rules.

mod buffers;
mod pixels;
mod values;

use std::fmt;

use indexmap::IndexMap;

use super::buffer::Buffer;
use super::model::{Expectation, Name, Tolerance};
use crate::error::{Error, Result};

/// A buffer with its bytes as they are now.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub buffer: &'a Buffer,
    pub bytes: &'a [u8],
}

pub(super) enum Verdict {
    Met,
    /// With what its author would want to know.
    Doubtful(String),
    Unmet(Difference),
}

/// The first place where an expectation fails.
pub(super) struct Difference {
    /// None for a measure of the whole buffer.
    pub place: Option<String>,
    pub expected: String,
    pub got: String,
    /// Such as `3 of 16 pixels`.
    pub extent: Option<String>,
}

/// Refuses an expectation that doesn't fit its buffers, whatever those hold.
pub(super) fn check(name: &str, expectation: &Expectation, buffers: &IndexMap<Name, Buffer>) -> Result<()> {
    let buffer = &buffers[name];
    if buffer.elements == 0 {
        return Err(no_size(name));
    }
    match expectation {
        Expectation::Values { offset, values, .. } => values::check(buffer, *offset, values),
        Expectation::Pixels(probe) => pixels::check(buffer, probe),
        Expectation::SameAs(other) => buffers::check([name, other], buffers, None),
        Expectation::Near { other, measure, .. } => buffers::check([name, other], buffers, Some(*measure)),
    }
}

/// The expectation has passed [`check`].
pub(super) fn judge<'a>(name: &str, expectation: &Expectation, see: impl Fn(&str) -> Seen<'a>) -> Result<Verdict> {
    let difference = match expectation {
        Expectation::Values { offset, relation, values } => values::compare(see(name), *offset, *relation, values)?,
        Expectation::Pixels(probe) => return pixels::judge(see(name), probe),
        Expectation::SameAs(other) => buffers::compare(see(name), see(other), other),
        Expectation::Near { other, measure, tolerance } => {
            buffers::compare_by(*measure, *tolerance, see(name), see(other), other)
        }
    };
    Ok(difference.map_or(Verdict::Met, Verdict::Unmet))
}

pub(super) fn no_size(name: &str) -> Error {
    Error::invalid(format!("`{name}` has no size")).with_help("give it one, or bind it `AS color` in a pipeline")
}

impl Tolerance {
    /// A NaN is near only to a NaN, and an infinity only to itself.
    fn allows(self, expected: f64, got: f64) -> bool {
        let most = match self {
            Tolerance::Absolute(amount) => amount,
            Tolerance::Percent(percent) => percent / 100.0 * expected.abs(),
        };
        match expected.is_finite() {
            true => (got - expected).abs() <= most,
            false => got == expected || got.is_nan() && expected.is_nan(),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Tolerance::Absolute(amount) => write!(f, "{amount}"),
            Tolerance::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// None if there is only the one that is shown.
fn extent(differing: usize, all: usize, what: &str) -> Option<String> {
    (all > 1).then(|| format!("{differing} of {all} {what}"))
}
