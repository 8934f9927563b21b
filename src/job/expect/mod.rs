//! What a job expects of its result.
//!
//! A [`Comparison`] takes a result, whole or in bands of rows, through each [`Expectation`]: a [`pattern`] for one of
//! its [`outputs`] or [`buffers`], or a [`picture`]. Each has a [`tally`] of what it found.

mod buffers;
mod comparison;
mod outputs;
pub(super) mod pattern;
pub(crate) mod picture;
mod tally;
pub(super) mod tolerance;

use super::builder::Job;
use super::data::value::Value;
use super::extent::Invocation;
use super::output::Output;
use crate::error::Result;
use crate::resource::npy::Array;
pub(crate) use comparison::Comparison;
use pattern::Pattern;
use picture::ExpectedPicture;
use tolerance::Tolerance;

#[derive(Default)]
pub(super) struct Expectations {
    /// For the items that have none of their own.
    pub tolerance: Tolerance,
    pub items: Vec<Expectation>,
}

pub(super) struct Expectation {
    /// Of an output, a storage image, or a buffer or a part of one. Empty for the picture that the shader draws.
    pub name: String,
    pub expected: Expected,
    pub tolerance: Option<Tolerance>,
}

pub(super) enum Expected {
    /// For an output, of one invocation or of all.
    Value(Pattern, Option<Invocation>),
    /// Laid out as the buffer is.
    Bytes(Vec<u8>),
    Array(Array),
    Picture(Box<ExpectedPicture>),
}

impl Job<'_> {
    /// States the value of an output, or of a storage buffer or a part of one, for [`Job::verify`].
    ///
    /// An output takes its components, which every pixel or vertex must have, or a list of those for each. An array
    /// may be given in part, from its start. A later value for the same name replaces the earlier.
    #[must_use]
    pub fn expect(self, name: &str, value: impl Into<Value>) -> Self {
        self.expecting(name, value.into(), None)
    }

    /// As [`Job::expect`], but a number may be off by `absolute + relative * |expected|`.
    #[must_use]
    pub fn expect_within(self, name: &str, value: impl Into<Value>, absolute: f64, relative: f64) -> Self {
        self.expecting(name, value.into(), Some(Tolerance { absolute, relative }))
    }

    fn expecting(mut self, name: &str, value: Value, tolerance: Option<Tolerance>) -> Self {
        let items = &mut self.control.expectations.items;
        items.retain(|item| item.name != name || !matches!(item.expected, Expected::Value(_, None)));
        items.push(Expectation { name: name.to_owned(), expected: Expected::Value(value.into(), None), tolerance });
        self
    }

    /// Whether there is anything for [`Job::verify`] to compare.
    pub fn has_expectations(&self) -> bool {
        !self.control.expectations.items.is_empty()
    }

    /// Compares a result of this job with what its file's `expect` and [`Job::expect`] state. A run doesn't do that.
    ///
    /// ```
    /// use spv2rp::{ErrorKind, Job, Module, Settings, Shader};
    ///
    /// let shader = Shader::new(Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?);
    /// let mut job = Job::new().set("tint", [1.0, 0.25, 0.0, 1.0]).set("color", [1; 4]);
    /// let output = shader.run(&mut job)?;
    /// job = job.expect("result", [1.0, 0.5, 0.0, 1.0]);
    /// job.verify(&output)?;
    /// job = job.expect_within("result", [1.0, 0.4, 0.0, 1.0], 0.01, 0.0);
    /// assert_eq!(job.verify(&output).unwrap_err().kind(), ErrorKind::Unexpected);
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unexpected`](crate::ErrorKind::Unexpected), which shows the first differences. Any other kind means
    /// that an expectation doesn't fit the result or could never fail, or that the job has none.
    pub fn verify(&self, output: &Output) -> Result<()> {
        let mut comparison = Comparison::default();
        comparison.add(self, output)?;
        comparison.finish(self)
    }
}
