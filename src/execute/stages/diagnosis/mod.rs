//! Tallies the faults that the invocations of one launch report. [`memory`] finds more in their accesses.

mod history;
mod invocations;
mod memory;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::execute::abi::Fault;
use crate::execute::abi::watch::{Origin, Sink};
pub(crate) use invocations::Invocations;
pub(super) use memory::{Grouping, Touch};

/// One fault at one op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub fault: Fault,
    pub origin: Origin,
    /// In a race, the op of the access that came before.
    pub other: Option<usize>,
}

impl Case {
    pub fn at(instruction: usize, fault: Fault) -> Self {
        Self { fault, origin: Origin { instruction, is_brought: false }, other: None }
    }
}

/// What more is known of a case in one invocation.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Nothing,
    Reaches(Sink),
    /// The invocation of the other access, and whether that and this one write.
    Against(u64, [bool; 2]),
    /// How many invocations of the workgroup came to the barrier.
    Arrived(u32),
    /// An atomic builds on the zero that workgroup memory starts with.
    CountsOnZero,
    /// A finite number goes to a texel of 16-bit floats.
    TooLargeForHalf,
}

pub(crate) struct Tally {
    /// The lowest invocation, and when it reported.
    pub first: (u64, u64),
    pub detail: Detail,
    pub hit: Invocations,
}

/// The NaNs and infinities of one op.
#[derive(Default)]
pub(crate) struct Made {
    pub times: u64,
    pub makers: Invocations,
    /// The infinities that it made NaNs of, each with the lowest invocation in which it did.
    pub causes: IndexMap<Origin, u64, FxBuildHasher>,
}

#[derive(Default)]
pub(crate) struct Diagnosis {
    pub cases: IndexMap<Case, Tally, FxBuildHasher>,
    pub made: IndexMap<usize, Made, FxBuildHasher>,
    memory: memory::Watcher,
    clock: u64,
}

impl Diagnosis {
    pub(super) fn add(&mut self, case: Case, invocation: u64, detail: Detail) {
        self.clock += 1;
        let first = (invocation, self.clock);
        let tally = self.cases.entry(case).or_insert_with(|| Tally { first, detail, hit: Invocations::default() });
        if first < tally.first {
            (tally.first, tally.detail) = (first, detail);
        }
        tally.hit.insert(invocation);
    }

    pub(super) fn add_made(&mut self, instruction: usize, each: impl Iterator<Item = (u64, Option<Origin>)>) {
        let made = self.made.entry(instruction).or_default();
        for (invocation, cause) in each {
            made.times += 1;
            made.makers.insert(invocation);
            if let Some(cause) = cause {
                let lowest = made.causes.entry(cause).or_insert(invocation);
                *lowest = invocation.min(*lowest);
            }
        }
    }

    /// Who had the fault. A NaN may reach an output in another invocation than the one that made it.
    pub fn culprit(&self, case: &Case, tally: &Tally) -> u64 {
        let is_made = matches!(case.fault, Fault::Nan | Fault::Infinity) && !case.origin.is_brought;
        let makers = self.made.get(&case.origin.instruction).filter(|_| is_made).map(|it| &it.makers);
        makers.filter(|it| !it.contains(tally.first.0)).and_then(Invocations::lowest).unwrap_or(tally.first.0)
    }

    /// The ops whose NaNs and infinities reached nothing, not even by way of another's.
    pub fn harmless(&self) -> impl Iterator<Item = (usize, u64)> {
        let reached = self.cases.keys().filter(|case| matches!(case.fault, Fault::Nan | Fault::Infinity));
        let mut harmful: IndexSet<usize> = reached.map(|case| case.origin.instruction).collect();
        let causes = harmful.iter().filter_map(|op| self.made.get(op)).flat_map(|made| made.causes.keys());
        harmful.extend(causes.map(|cause| cause.instruction).collect::<Vec<_>>());
        self.made.iter().filter(move |(op, _)| !harmful.contains(*op)).map(|(op, made)| (*op, made.times))
    }
}
