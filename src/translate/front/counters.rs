//! Gives lines that always run equally often one counter, since each costs a register or a spill in a loop.
//!
//! This goes by the structure of the code alone, so it comes out the same wherever a function is inlined.

use crate::translate::ir::Label;

/// Where a discard goes.
pub(super) const NOWHERE: Label = Label(u32::MAX);

#[derive(Default)]
pub(super) struct Counters {
    /// That of the straight code that is being translated, once it has one.
    pub current: Option<u32>,
    /// One that counts the lanes that will enter the next body.
    pub next: Option<u32>,
    /// The constructs that have been left, and have not ended yet.
    exits: Vec<Label>,
}

/// The state at the start of a construct.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    counter: Option<u32>,
    exits: usize,
}

impl Counters {
    pub fn start(&self) -> Start {
        Start { counter: self.current, exits: self.exits.len() }
    }

    pub fn enter_body(&mut self) {
        self.current = self.next.take();
    }

    pub fn exit(&mut self, label: Label) {
        self.exits.push(label);
        self.current = None;
    }

    /// If all lanes that entered the construct come out at its end, its first counter goes on.
    pub fn end(&mut self, start: Start, own: Option<Label>) {
        let mut further = self.exits.split_off(start.exits);
        further.retain(|&label| Some(label) != own);
        further.dedup();
        self.current = start.counter.filter(|_| further.is_empty());
        self.exits.extend(further);
    }
}
