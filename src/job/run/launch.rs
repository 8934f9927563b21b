//! Hands a kernel and its memories to the driver of its stage.

use std::sync::{Mutex, PoisonError};

use super::kernels::Compiled;
use crate::error::{Error, ErrorKind, Result};
use crate::execute::abi::Choices;
use crate::execute::backend::machine::{Memory, job_values};
use crate::execute::kernel::MemoryId;
use crate::execute::stages::{self, Events, Halt, Launch};
use crate::job::bind::store::{Store, Stores};
use crate::job::control::Control;
use crate::job::extent::Extent;
use crate::listing::Listing;
use crate::remedy::Remedy;

/// All that a run needs, but for its memory.
pub(super) struct Run<'a> {
    pub listing: &'a Listing,
    pub compiled: &'a Compiled,
    pub extent: Extent,
    pub control: &'a Control,
    pub threads: usize,
    /// The number of the invocation whose steps are kept.
    pub traced: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Reported {
    pub events: Events,
    /// False if a trace was cut off at its limit.
    pub is_complete: bool,
}

impl Run<'_> {
    /// `results` gets each pixel's or vertex's outputs.
    pub fn launch(&self, stores: &mut Stores, results: &mut [u8]) -> Result<Reported> {
        let Self { listing, compiled, extent, control, threads, traced } = *self;
        let workgroup_memories = workgroup_memories(stores);
        let memories = memories(stores, compiled);
        let launch = Launch {
            lifted: &compiled.lifted,
            executable: &*compiled.executable,
            job_values: job_values(&compiled.lifted.kernel, &memories),
            memories,
            threads,
            budget: control.max_iterations,
            backend: compiled.backend,
            scout: Default::default(),
            cancel: control.cancel.as_deref(),
            progress: control.progress.as_deref(),
            traced,
            reported_slots: &|at| listing.instructions[at].shown().map_or(0, |slots| slots.len),
            events: Mutex::default(),
        };
        let outcome = match extent {
            _ if extent.count() == 0 => Ok(()),
            Extent::Pixels { picture, region } => stages::fragments::run(&launch, picture, region, results),
            Extent::Vertices(count) => stages::vertices::run(&launch, count, results),
            Extent::Workgroups { grid, .. } => {
                let seating = compiled.setup.seating.expect("a compute shader's kernel has a seating");
                stages::workgroups::run(&launch, grid, seating, &workgroup_memories)
            }
        };
        let events = launch.events.into_inner().unwrap_or_else(PoisonError::into_inner);
        stores.copy_back();
        match outcome {
            Ok(()) => Ok(Reported { events, is_complete: true }),
            Err(Halt::TooManySteps) => Ok(Reported { events, is_complete: false }),
            Err(Halt::Budget { head, invocation }) => Err(self.endless_loop(head, invocation)),
            Err(Halt::TooManyMessages) => Err(Error::limit(format!(
                "the shader printed more than the limit of {} messages",
                stages::MOST_MESSAGES
            ))),
            Err(Halt::Cancelled | Halt::Overtaken) => Err(Error::new(ErrorKind::Cancelled, "the run was cancelled")),
        }
    }

    fn endless_loop(&self, head: usize, invocation: u64) -> Error {
        let message = format!("the loop never ends at {}", self.extent.invocation(invocation));
        let help = format!("it began more than the budget of {} loop rounds", self.control.max_iterations);
        let error = Error::new(ErrorKind::LoopBudget, message).with_help(help).then_try(Remedy::RaiseLoopBudget);
        self.listing.locate(error, head)
    }
}

/// The memories that each thread makes for itself, with their lengths in words.
fn workgroup_memories(stores: &Stores) -> Vec<(MemoryId, usize)> {
    let mut found = Vec::new();
    for (index, store) in stores.all.iter().enumerate() {
        if let Store::Workgroup(words) = store {
            found.push((MemoryId { index: index as u16, constant: false }, *words));
        }
    }
    found
}

fn memories<'s>(stores: &'s mut Stores, compiled: &Compiled) -> Vec<Memory<'s>> {
    let mut is_writable = vec![false; stores.all.len()];
    for bound in compiled.setup.bound.iter().flat_map(Choices::all) {
        is_writable[usize::from(bound.memory.index)] |= !bound.memory.constant;
    }
    stores.all.iter_mut().zip(is_writable).map(|(store, is_writable)| memory(store, is_writable)).collect()
}

fn memory<'s>(store: &'s mut Store, is_writable: bool) -> Memory<'s> {
    let words: &mut [u32] = match store {
        Store::Borrowed(words) => return Memory::Constant(words),
        Store::Image(image) => return Memory::Constant(image.words()),
        // The driver replaces it.
        Store::Workgroup(_) => return Memory::Constant(&[0]),
        Store::InPlace(words) => words,
        Store::Owned(owned) => &mut owned.words,
    };
    if is_writable { Memory::shared(words) } else { Memory::Constant(words) }
}
