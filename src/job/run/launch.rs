//! Hands a kernel and its memories to the driver of its stage.

use std::sync::{Mutex, PoisonError};

use super::kernels::Compiled;
use crate::error::{Error, ErrorKind, Result};
use crate::execute::abi::{Choices, IMMUTABLES, Request};
use crate::execute::backend::machine::{Memory, job_values};
use crate::execute::kernel::MemoryId;
use crate::execute::stages::{self, Events, Halt, Launch, Progress};
use crate::job::bind::store::{Store, Stores};
use crate::job::control::Control;
use crate::job::extent::Extent;
use crate::remedy::Remedy;

/// All that a run needs, but for its memory.
#[derive(Clone, Copy)]
pub(in crate::job) struct Run<'a> {
    pub compiled: &'a Compiled,
    pub extent: Extent,
    pub control: &'a Control,
    pub threads: usize,
    /// The number of the invocation whose steps are kept.
    pub traced: Option<u64>,
    pub progress: Option<&'a Progress>,
}

#[derive(Default)]
pub(crate) struct Reported {
    pub events: Events,
    /// False if a trace was cut off at its limit.
    pub is_complete: bool,
    /// Whether a diagnosis left accesses unwatched, at its limit.
    pub has_gaps: bool,
}

impl<'a> Run<'a> {
    /// `named` has the memory of each slot that a store may share. `results` gets each pixel's or vertex's outputs.
    pub fn launch(&self, stores: &mut Stores, named: &[Memory], results: &mut [u8]) -> Result<Reported> {
        let Self { compiled, extent, .. } = *self;
        let workgroup_memories = workgroup_memories(stores);
        let launch = self.prepare(memories(stores, compiled.setup.bound.iter(), named));
        let outcome = match extent {
            _ if extent.count() == 0 => Ok(()),
            Extent::Pixels { picture, region } => stages::fragments::run(&launch, picture, region, results),
            Extent::Vertices(count) => stages::vertices::run(&launch, count, results),
            Extent::Workgroups { grid, .. } => {
                let seating = compiled.setup.seating.expect("a compute shader's kernel has a seating");
                stages::workgroups::run(&launch, grid, seating, &workgroup_memories)
            }
        };
        let reported = self.conclude(launch, outcome);
        stores.copy_back();
        reported
    }

    pub fn prepare<'m>(&self, mut memories: Vec<Memory<'m>>) -> Launch<'m>
    where
        'a: 'm,
    {
        let Self { compiled, control, threads, traced, progress, .. } = *self;
        memories[usize::from(IMMUTABLES.index)] = Memory::Constant(&compiled.immutables);
        // Each access is held against those before it, and their order must not be left to chance.
        let is_in_order = |request: &Request| matches!(request, Request::Access(_) | Request::Arrived { .. });
        let threads = if compiled.lifted.requests.iter().any(is_in_order) { 1 } else { threads };
        Launch {
            listing: &compiled.listing,
            lifted: &compiled.lifted,
            executable: &*compiled.executable,
            job_values: job_values(&compiled.lifted.kernel, &memories),
            memories,
            threads,
            budget: control.max_iterations,
            backend: compiled.backend,
            scout: Default::default(),
            cancel: control.cancel.as_deref(),
            progress,
            traced,
            events: Mutex::default(),
        }
    }

    pub fn conclude(&self, launch: Launch, outcome: Result<(), Halt>) -> Result<Reported> {
        let mut events = launch.events.into_inner().unwrap_or_else(PoisonError::into_inner);
        let has_gaps = !events.diagnosis.finish();
        match outcome {
            Ok(()) => Ok(Reported { events, is_complete: true, has_gaps }),
            Err(Halt::TooManySteps) => Ok(Reported { events, is_complete: false, has_gaps }),
            Err(Halt::Budget { head, invocation }) => Err(self.endless_loop(head, invocation)),
            Err(Halt::TooManyMessages) => Err(too_many_messages()),
            Err(Halt::Cancelled | Halt::Overtaken) => Err(Error::new(ErrorKind::Cancelled, "the run was cancelled")),
        }
    }

    fn endless_loop(&self, head: usize, invocation: u64) -> Error {
        let message = format!("the loop never ends at {}", self.extent.invocation(invocation));
        let help = format!("it began more than the budget of {} loop rounds", self.control.max_iterations);
        let error = Error::new(ErrorKind::LoopBudget, message).with_help(help).then_try(Remedy::RaiseLoopBudget);
        self.compiled.listing.locate(error, head)
    }
}

pub(crate) fn too_many_messages() -> Error {
    Error::limit(format!("the shader printed more than the limit of {} messages", stages::MOST_MESSAGES))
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

pub(in crate::job) fn memories<'s, 'c>(
    stores: &'s mut Stores,
    bound: impl Iterator<Item = &'c Choices>,
    named: &[Memory<'s>],
) -> Vec<Memory<'s>> {
    let mut is_writable = vec![false; stores.all.len()];
    for bound in bound.flat_map(Choices::all) {
        is_writable[usize::from(bound.memory.index)] |= !bound.memory.constant;
    }
    stores.all.iter_mut().zip(is_writable).map(|(store, is_writable)| memory(store, is_writable, named)).collect()
}

fn memory<'s>(store: &'s mut Store, is_writable: bool, named: &[Memory<'s>]) -> Memory<'s> {
    let words: &mut [u32] = match store {
        Store::Borrowed(words) => return Memory::Constant(words),
        Store::Image(image) => return Memory::Constant(image.words()),
        // The driver replaces it.
        Store::Workgroup(_) => return Memory::Constant(&[0]),
        Store::Shared(share) => return named[share.slot].part(share.words.clone()),
        Store::InPlace(words) => words,
        Store::Owned(owned) => &mut owned.words,
    };
    if is_writable { Memory::shared(words) } else { Memory::Constant(words) }
}
