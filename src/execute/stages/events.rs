//! Keeps what invocations report: messages, faults, counts and the steps of a trace.

use super::diagnosis::Diagnosis;
use super::draw::Witnessed;
use super::queue::Halt;

pub(crate) const MOST_MESSAGES: usize = 1_000_000;
const MOST_STEPS: usize = 100_000;

/// What an invocation reported at an instruction.
pub(crate) struct Event {
    pub invocation: u64,
    pub instruction: usize,
    /// The invocation's words of the request's payload.
    pub values: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Events {
    pub messages: Vec<Event>,
    pub diagnosis: Diagnosis,
    /// By counter. It is empty if nothing ran.
    pub counts: Vec<u64>,
    /// Ops or probes.
    pub steps: Vec<Event>,
    /// In a draw, those of the pixel that is traced.
    pub fragments: Vec<Witnessed>,
}

impl Events {
    pub(super) fn add_message(&mut self, event: Event) -> Result<(), Halt> {
        if self.messages.len() == MOST_MESSAGES {
            return Err(Halt::TooManyMessages);
        }
        self.messages.push(event);
        Ok(())
    }

    pub(super) fn add_step(&mut self, event: Event) -> Result<(), Halt> {
        if self.steps.len() == MOST_STEPS {
            return Err(Halt::TooManySteps);
        }
        self.steps.push(event);
        Ok(())
    }

    pub(super) fn add_fragment(&mut self, fragment: Witnessed) -> Result<(), Halt> {
        self.fragments.push(fragment);
        if self.fragments.len() < MOST_STEPS { Ok(()) } else { Err(Halt::TooManySteps) }
    }

    pub(super) fn add_counts(&mut self, sums: &[u64]) {
        self.counts.resize(sums.len(), 0);
        self.counts.iter_mut().zip(sums).for_each(|(count, more)| *count += more);
    }
}
