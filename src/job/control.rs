//! What bounds and watches a job's runs, and what is done with their results.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::expect::Expectations;
use crate::error::{Result, bail};
use crate::execute::stages::Progress;

/// The loop rounds that each pixel, vertex or compute invocation may begin, unless the job says otherwise.
pub const DEFAULT_MAX_ITERATIONS: u64 = 1 << 24;

pub(super) struct Control {
    pub max_iterations: u64,
    pub diagnose: bool,
    pub coverage: bool,
    pub cancel: Option<Arc<AtomicBool>>,
    pub progress: Option<Arc<Progress>>,
    pub is_typed: bool,
    pub expectations: Expectations,
    runs: Runs,
}

/// How often a job can still be run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Many,
    One,
    Spent,
}

/// What a run may do with the buffers and images that its job owns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Borrow,
    Take,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            max_iterations: DEFAULT_MAX_ITERATIONS,
            diagnose: false,
            coverage: false,
            cancel: None,
            progress: None,
            is_typed: false,
            expectations: Expectations::default(),
            runs: Runs::Many,
        }
    }
}

impl Control {
    pub fn allow_one_run(&mut self) {
        if self.runs == Runs::Many {
            self.runs = Runs::One;
        }
    }

    /// What the next run may do, if there can be one.
    pub fn next_access(&self) -> Result<Access> {
        match self.runs {
            Runs::Many => Ok(Access::Borrow),
            Runs::One => Ok(Access::Take),
            Runs::Spent => bail!("the job is for a single use, and has been run"),
        }
    }

    pub fn begin_run(&mut self) -> Result<Access> {
        let access = self.next_access()?;
        if access == Access::Take {
            self.runs = Runs::Spent;
        }
        Ok(access)
    }
}
