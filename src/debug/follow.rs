//! Runs a job with one invocation reporting what it does.

use std::sync::Arc;

use crate::error::Result;
use crate::execute::abi::{Target, Watch};
use crate::execute::stages::Region;
use crate::job::builder::Job;
use crate::job::extent::{Dimensions, Extent, Invocation};
use crate::job::run::launch::Reported;
use crate::job::run::pass::Pass;
use crate::job::run::shader::{Goal, Shader};
use crate::job::sequence::{Frames, Sequence};
use crate::listing::Listing;

/// The listing that the invocation ran, and what it reported.
type Followed = (Arc<Listing>, Reported);

impl Shader {
    pub(super) fn follow(&self, job: &mut Job, invocation: Invocation, watch: Watch) -> Result<Followed> {
        let number = Extent::new(self.listing().stage, job.dimensions)?.number_of(invocation)?;
        let region = match invocation {
            Invocation::Pixel(origin) => Some(Region { origin, size: [1; 2] }),
            Invocation::Vertex(_) | Invocation::Global(_) => None,
        };
        let dimensions = Dimensions { region, ..job.dimensions };
        let goal = Goal { dimensions, target: Target::Values, watch, traced: Some(number), runs_once: false };
        let mut pass: Pass = self.pass(job, goal)?;
        pass.run()?;
        Ok((pass.compiled.listing.clone(), pass.reported))
    }
}

impl Sequence<'_> {
    pub(super) fn follow(&mut self, pass: Option<&str>, invocation: Invocation, watch: Watch) -> Result<Followed> {
        let (index, _) = self.shader_with(pass, invocation)?;
        let goal = Goal { watch, ..Goal::values(self.job()) };
        let mut frames: Frames = Frames::new(self, goal, Some((index, invocation)))?;
        frames.run()?;
        Ok(frames.traced.expect("the last pass that ran has the invocation"))
    }
}
