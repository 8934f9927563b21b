//! Takes a result through each of a job's expectations, and gives the verdict.

use super::picture::UnmetPicture;
use super::tally::Tally;
use super::tolerance::Leeway;
use super::{Expectation, Expected, buffers, outputs};
use crate::error::{Error, ErrorKind, Result, bail, ensure};
use crate::job::builder::Job;
use crate::job::output::Output;
use crate::{float_mode, limits};

/// Of all expectations together.
const MOST_LINES: usize = 24;

/// Compares a result that may come a band of rows at a time, from the top.
#[derive(Default)]
pub(crate) struct Comparison {
    /// One for each expectation.
    tallies: Vec<Tally>,
}

impl Comparison {
    /// Fails only for an expectation that doesn't fit the result.
    pub fn add(&mut self, job: &Job, output: &Output) -> Result<()> {
        let expectations = &job.control.expectations;
        if expectations.items.len() > limits::EXPECTATIONS {
            let message = format!("the job is past the limit of {} expectations", limits::EXPECTATIONS);
            return Err(job.provenance.blame(Error::limit(message)));
        }
        self.tallies.resize_with(expectations.items.len(), Tally::default);
        for (item, tally) in expectations.items.iter().zip(&mut self.tallies) {
            let compare = || item.compare(output, Leeway::new(item.tolerance, expectations.tolerance)?, tally);
            float_mode::standard(compare).map_err(|error| item.blame(job, error))?;
        }
        Ok(())
    }

    /// The first picture that is not met, beside what was drawn.
    pub fn unmet_picture(&mut self, job: &Job) -> Option<UnmetPicture> {
        job.control.expectations.items.iter().zip(&mut self.tallies).find_map(|(item, tally)| match &item.expected {
            Expected::Picture(picture) if tally.differing > picture.allowed_outliers() => {
                Some(picture.side_by_side(tally.pixels.take()?))
            }
            _ => None,
        })
    }

    pub fn finish(self, job: &Job) -> Result<()> {
        float_mode::standard(|| self.verdict(job))
    }

    fn verdict(self, job: &Job) -> Result<()> {
        ensure!(job.has_expectations(), "the job expects nothing");
        let (mut count, mut lines) = (0, Vec::new());
        for (item, tally) in job.control.expectations.items.iter().zip(self.tallies) {
            item.require_a_way_to_fail(&tally).map_err(|error| item.blame(job, error))?;
            if let Expected::Picture(picture) = &item.expected {
                if tally.differing <= picture.allowed_outliers() {
                    continue;
                }
                lines.push(picture.verdict(&item.name, &tally));
            }
            count += tally.differing;
            lines.extend(tally.into_lines());
        }
        if count == 0 {
            return Ok(());
        }
        if lines.len() > MOST_LINES {
            lines.truncate(MOST_LINES);
            lines.push("...".into());
        }
        let message = format!("the result is not as expected: {count} difference{}", if count == 1 { "" } else { "s" });
        Err(job.provenance.blame(Error::new(ErrorKind::Unexpected, message).with_lines(lines)))
    }
}

impl Expectation {
    fn compare(&self, output: &Output, leeway: Leeway, tally: &mut Tally) -> Result<()> {
        let name = self.name.as_str();
        match (&self.expected, output.table().components(name)) {
            (Expected::Picture(picture), _) => picture.compare(output, name, leeway.floats, tally),
            (Expected::Value(pattern, at), Some(components)) => {
                outputs::Comparer { name, extent: output.extent(), components, leeway, tally }.compare(pattern, *at)
            }
            (Expected::Value(pattern, at), None) => {
                let part = buffers::Part::named(output, name)?;
                ensure!(at.is_none(), "`{name}` is in a buffer, which no one pixel or vertex has");
                part.compare(pattern, leeway, tally)
            }
            (Expected::Bytes(_) | Expected::Array(_), Some(_)) => {
                bail!("`{name}` is an output, which takes a `value` or a `picture`")
            }
            (Expected::Bytes(bytes), None) => buffers::Part::named(output, name)?.compare_bytes(bytes, leeway, tally),
            (Expected::Array(array), None) => buffers::Part::named(output, name)?.compare_array(array, leeway, tally),
        }
    }

    fn require_a_way_to_fail(&self, tally: &Tally) -> Result<()> {
        match &self.expected {
            Expected::Picture(picture) => {
                let (allowed, compared) = (picture.allowed_outliers(), tally.compared);
                ensure!(allowed < compared, "this can never fail: {allowed} of {compared} pixels may be outliers");
            }
            Expected::Value(_, Some(invocation)) if !tally.was_reached => {
                bail!("{invocation} is outside the region that was run")
            }
            Expected::Value(..) | Expected::Bytes(_) | Expected::Array(_) => {
                ensure!(tally.compared > 0, "this can never fail: it has no number to compare");
            }
        }
        Ok(())
    }

    fn blame(&self, job: &Job, error: Error) -> Error {
        let name = match &self.expected {
            Expected::Picture(picture) => &picture.file,
            Expected::Value(..) | Expected::Bytes(_) | Expected::Array(_) => &self.name,
        };
        job.provenance.blame(error.within(format!("expect `{name}`")))
    }
}
