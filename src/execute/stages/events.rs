//! Keeps what invocations report: messages, faults and the steps of a trace.

use super::queue::Halt;
use crate::execute::abi::Fault;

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
    /// Of each kind, the first of the lowest invocation.
    pub faults: Vec<(Fault, Event)>,
    pub steps: Vec<Event>,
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

    pub(super) fn add_fault(&mut self, fault: Fault, event: Event) {
        let has_earlier =
            self.faults.iter().any(|(kind, known)| *kind == fault && known.invocation <= event.invocation);
        if !has_earlier {
            self.faults.retain(|(kind, _)| *kind != fault);
            self.faults.push((fault, event));
        }
    }
}
