//! Compiles a listing's kernels, and keeps those that were last used.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::execute::abi::Setup;
use crate::execute::backend::Backend;
use crate::execute::backend::machine::Executable;
use crate::execute::kernel::{Kernel, VECTOR_LANES};
use crate::execute::lift::{self, Lifted};
use crate::limits;
use crate::listing::{Listing, Stage};

/// Kernels that are kept for later runs.
const CACHED_KERNELS: usize = 4;
const MOST_LANES_IN_A_GROUP: u64 = 1024;
/// Up to this many pixels or vertices, making the code for wide groups takes longer than it saves in one run.
const FEW_INVOCATIONS: u64 = 1 << 14;
/// A group's own memory stays below this, by taking fewer lanes.
const GROUP_BYTES: usize = 8 << 20;

pub(crate) struct Compiled {
    /// The shader's own, or the one for debugging.
    pub listing: Arc<Listing>,
    /// Its constants, which end in a spare word.
    pub immutables: Vec<u32>,
    pub setup: Setup,
    /// It serves every job that wants no more.
    wanted_lanes: usize,
    /// The most that the back end was allowed for a group.
    pub lanes: usize,
    pub lifted: Lifted,
    pub executable: Box<dyn Executable>,
    /// The one that made the executable, which need not be the one that was asked for.
    pub backend: Backend,
}

#[derive(Default)]
pub(super) struct Kernels {
    /// The least recently used comes first.
    cached: Vec<Arc<Compiled>>,
    pub newest_backend: Option<Backend>,
}

impl Kernels {
    pub fn find_or_compile(
        &mut self,
        listing: &Arc<Listing>,
        backend: Backend,
        setup: Setup,
        invocations: u64,
        runs_once: bool,
    ) -> Result<Arc<Compiled>> {
        let wanted_lanes = invocations.clamp(VECTOR_LANES as u64, MOST_LANES_IN_A_GROUP).next_power_of_two() as usize;
        let compiled = match self.cached.iter().position(|it| it.setup == setup && it.wanted_lanes >= wanted_lanes) {
            Some(at) => self.cached.remove(at),
            None => {
                // A shader that comes back is worth the better code.
                let is_first = self.cached.iter().all(|it| it.setup != setup);
                let is_hasty = runs_once && is_first && setup.seating.is_none() && invocations <= FEW_INVOCATIONS;
                let compiled = Compiled::new(listing, backend, setup, wanted_lanes, is_hasty)?;
                self.newest_backend = Some(compiled.backend);
                Arc::new(compiled)
            }
        };
        if self.cached.len() == CACHED_KERNELS {
            self.cached.remove(0);
        }
        self.cached.push(compiled.clone());
        Ok(compiled)
    }
}

impl Compiled {
    fn new(
        listing: &Arc<Listing>,
        backend: Backend,
        setup: Setup,
        wanted_lanes: usize,
        is_hasty: bool,
    ) -> Result<Self> {
        let lifted = lift::lift(listing, &setup)?;
        let wanted_lanes =
            if is_hasty { wanted_lanes.min(backend.lanes_in_haste(&lifted.kernel)) } else { wanted_lanes };
        let seated_lanes = setup.seating.map_or(usize::MAX, |seating| seating.most_lanes as usize);
        let lanes = wanted_lanes.min(seated_lanes).min(most_lanes(&lifted.kernel, listing.stage)?);
        let (executable, backend) = backend.compile(&lifted.kernel, lanes)?;
        let (listing, immutables) = (listing.clone(), immutable_words(listing));
        Ok(Self { listing, immutables, setup, wanted_lanes, lanes, lifted, executable, backend })
    }
}

fn immutable_words(listing: &Listing) -> Vec<u32> {
    let mut words = Vec::new();
    for (&slot, &bits) in &listing.immutables {
        words.resize(slot as usize, 0);
        words.push(bits);
    }
    words.push(0);
    words
}

/// How many lanes a group has the memory for.
fn most_lanes(kernel: &Kernel, stage: Stage) -> Result<usize> {
    let lane_bytes = 4 * (kernel.local_words as usize + kernel.rows());
    let lanes_at_once: u32 = match stage {
        Stage::Compute { workgroup } => workgroup.iter().product(),
        Stage::Fragment | Stage::Vertex => 1,
    };
    let limit = limits::WORKGROUP_PRIVATE_BYTES;
    if lane_bytes as u64 * u64::from(lanes_at_once) > limit {
        return Err(Error::limit(format!("a workgroup's private arrays are past the limit of {limit} bytes")));
    }
    Ok((GROUP_BYTES / lane_bytes).max(VECTOR_LANES).next_power_of_two())
}
