//! The messages, findings and counts of a run, from all its passes and stages.

use super::coverage::Coverage;
use super::findings::Findings;
use super::message::Message;
use crate::execute::abi::Watch;
use crate::job::extent::Extent;
use crate::job::run::launch::Reported;
use crate::listing::Listing;

#[derive(Debug)]
pub(crate) struct Notes {
    pub messages: Vec<Message>,
    /// None unless they were looked for.
    pub findings: Option<Findings>,
    pub coverage: Option<Coverage>,
}

impl Notes {
    pub fn new(watch: Watch) -> Self {
        Self {
            messages: Vec::new(),
            findings: watch.finds_faults().then(Findings::default),
            coverage: watch.counts().then(Coverage::default),
        }
    }

    pub fn add(&mut self, listing: &Listing, extent: Extent, reported: Reported, pass: Option<&str>) {
        let Reported { mut events, has_gaps, .. } = reported;
        events.messages.sort_by_key(|event| event.invocation);
        let message = |event| Message { pass: pass.map(str::to_owned), ..Message::new(listing, extent, event) };
        self.messages.extend(events.messages.into_iter().map(message));
        if let Some(findings) = &mut self.findings {
            findings.add_launch(listing, extent, &events.diagnosis, pass);
            findings.has_gaps |= has_gaps;
        }
        if let Some(coverage) = &mut self.coverage {
            coverage.add(&Coverage::of(listing, &events.counts));
        }
    }
}
