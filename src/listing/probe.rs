//! The `probe` ops of a listing that was translated for debugging, which say what its source does.
//!
//! They change no result. A kernel has them only if its run asks for statements, coverage or faults.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Arg, DataShape, Instruction, Listing, Op, SourceLine};
use crate::error::Result;

/// A probe shows no more of one value.
pub(crate) const SHOWN_SLOTS: u32 = 64;

#[derive(Debug, Default)]
pub(crate) struct Probes {
    /// By the number that an op has.
    pub all: Vec<Probe>,
    /// What coverage is about, by the SPIR-V instruction that it comes from and its place among that one's.
    pub counted: IndexMap<(usize, usize), Counted>,
    pub counters: u32,
    /// The workgroup variables that have an initializer, by their indices among the resources.
    pub initialized: Vec<u32>,
    pub fences: Fences,
}

/// Where a shader has memory barriers or ordered atomics, by which atomics can put an order on other accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fences {
    #[default]
    None,
    /// Those add nothing to the barrier within a workgroup.
    BesideBarriers,
    Anywhere,
}

#[derive(Debug)]
pub(crate) enum Probe {
    /// A line is begun. It has no counter if another probe counts the same lanes.
    Line(Option<u32>),
    /// The op's values are the indices that are known only at run time, and then the new value.
    Set(Path, DataShape),
    /// A function is begun. Its values are those of the parameters.
    Enter {
        parameters: Vec<(String, DataShape)>,
        counter: u32,
    },
    Return(DataShape),
    /// It has a mask for each way. Their counters follow the first.
    Branch {
        ways: Vec<String>,
        first_counter: u32,
        is_statement: bool,
    },
    Discard,
    LoopStart,
    Round,
    LoopEnd,
    /// The next access to a buffer is atomic, though its op is a plain load or store.
    Atomically,
    SubgroupBarrier,
    /// The barrier before this orders only buffers and images.
    StorageBarrier,
}

/// A variable, or a part of one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path(pub Vec<Step>);

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Name(String),
    /// None if it is known only at run time.
    Index(Option<u32>),
}

impl Path {
    /// Takes the indices that it lacks from the front of `values`.
    pub fn text(&self, values: &mut &[u32]) -> String {
        let mut text = String::new();
        for step in &self.0 {
            match step {
                Step::Name(name) if text.is_empty() => text += name,
                Step::Name(name) => text += &format!(".{name}"),
                Step::Index(known) => {
                    let index = known.or_else(|| values.split_off_first().copied()).unwrap_or(0);
                    text += &format!("[{}]", index.cast_signed());
                }
            }
        }
        text
    }
}

#[derive(Debug)]
pub(crate) struct Counted {
    pub what: Countable,
    pub source: SourceLine,
    pub counter: u32,
}

#[derive(Debug)]
pub(crate) enum Countable {
    Line,
    Function(String),
    /// Of a branch, counted from 0.
    Way(u32),
}

/// Translates the module that a listing came from again, with probes.
#[derive(Clone)]
pub(crate) struct Retranslation(pub Arc<dyn Fn() -> Result<Listing> + Send + Sync + RefUnwindSafe>);

impl fmt::Debug for Retranslation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Retranslation")
    }
}

impl Listing {
    /// None for any other op, and in a listing that was read from text.
    pub(crate) fn probe_of(&self, instruction: &Instruction) -> Option<&Probe> {
        match (instruction.op(), instruction.args.first()) {
            (Op::Probe, Some(Arg::Number(number))) => self.probes.as_ref()?.all.get(*number as usize),
            _ => None,
        }
    }
}
