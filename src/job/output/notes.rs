//! The messages and findings of a run, from all its passes and stages.

use super::finding::Finding;
use super::message::Message;
use crate::execute::abi::Watch;
use crate::execute::stages::Events;
use crate::job::extent::Extent;
use crate::listing::Listing;

#[derive(Debug)]
pub(crate) struct Notes {
    pub messages: Vec<Message>,
    /// None unless they were looked for.
    pub findings: Option<Vec<Finding>>,
}

impl Notes {
    pub fn new(watch: Watch) -> Self {
        Self { messages: Vec::new(), findings: (watch == Watch::Faults).then(Vec::new) }
    }

    /// Of a pass that repeats, only the first fault of each kind is kept for each stage.
    pub fn add(&mut self, listing: &Listing, extent: Extent, mut events: Events, pass: Option<&str>) {
        let pass = pass.map(str::to_owned);
        events.messages.sort_by_key(|event| event.invocation);
        events.faults.sort_by_key(|(_, event)| event.invocation);
        let messages = events
            .messages
            .into_iter()
            .map(|event| Message { pass: pass.clone(), ..Message::new(listing, extent, event) });
        self.messages.extend(messages);
        let Some(findings) = &mut self.findings else { return };
        for (fault, event) in &events.faults {
            let new = Finding { pass: pass.clone(), ..Finding::new(listing, extent, *fault, event) };
            let stage = |finding: &Finding| std::mem::discriminant(&finding.invocation);
            if !findings
                .iter()
                .any(|known| (known.fault, &known.pass, stage(known)) == (new.fault, &new.pass, stage(&new)))
            {
                findings.push(new);
            }
        }
    }
}
