//! Finds what the passes of a sequence ask for in vain, and what they leave out.

use super::Sequence;
use super::step::Step;
use crate::job::builder::Job;
use crate::job::omission::Omission;
use crate::job::provenance::Subject;
use crate::job::warning::Warning;
use crate::listing::Stage;

impl Sequence<'_> {
    /// [`Job::warnings`] of each pass.
    pub fn warnings(&self) -> Vec<Warning> {
        let of_the_whole = |subject, reason: &str| Warning { subject, reason: reason.to_owned(), pass: None };
        let repeated = self.whole.provenance.repeated_keys.iter();
        let mut all: Vec<Warning> =
            repeated.map(|path| of_the_whole(Subject::RepeatedKey(path.clone()), "the key comes again")).collect();
        let takes_size = |step: &Step| {
            step.shader.listing().stage == Stage::Fragment
                && !step.job.provenance.asks_for(&Subject::Size)
                && !step.job.data.drawing.has_targets()
        };
        if self.whole.provenance.asks_for(&Subject::Size) && !self.steps.iter().any(takes_size) {
            all.push(of_the_whole(Subject::Size, "each pass that has pixels has its own size, or that of its targets"));
        }
        if self.whole.provenance.asks_for(&Subject::Region)
            && self.steps.last().is_some_and(|it| it.shader.listing().stage != Stage::Fragment)
        {
            all.push(of_the_whole(Subject::Region, "the last pass has no pixels"));
        }
        let has_region = |job: &Job| job.provenance.asks_for(&Subject::Region);
        if self.feeds_back() && (has_region(&self.whole) || self.steps.last().is_some_and(|it| has_region(&it.job))) {
            all.push(of_the_whole(Subject::Region, "a later round may read all of the last pass's targets"));
        }
        for (index, step) in self.steps.iter().enumerate() {
            let own = step.job.warnings_as(&step.names, step.vertex.is_some());
            all.extend(own.into_iter().map(|warning| Warning { pass: self.label(index), ..warning }));
            let has_effects = step.vertex.iter().chain([&step.shader]).any(|shader| shader.listing().has_effects());
            if index + 1 < self.steps.len() && !has_effects && !step.job.data.drawing.has_targets() {
                all.push(Warning {
                    pass: self.label(index),
                    ..of_the_whole(Subject::Pass, "it has no `targets` and writes no buffer or image")
                });
            }
        }
        all
    }

    /// [`Job::omissions`] of each pass, and the inputs of a draw that get nothing.
    pub fn omissions(&self) -> Vec<Omission> {
        let mut all = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            for mut omission in step.job.omissions_in(&self.whole, &step.names, step.vertex.is_some()) {
                omission.pass = self.label(index);
                all.push(omission);
            }
        }
        all
    }
}
