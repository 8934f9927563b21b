//! Passes over finished kernel code, one a file, and the order in which they run.

pub(super) mod accesses;
pub(super) mod compact;
pub(super) mod dead;
pub(super) mod invariant;
mod masks;
pub(super) mod motion;
pub(super) mod nans;
pub(super) mod prefetch;
mod reach;
mod records;
pub(super) mod replay;
pub(super) mod shapes;
mod sweep;
pub(super) mod uniformity;

pub(crate) use sweep::{SWEPT_TILES, Sweep};

use super::{Builder, Code, Kernel, Op, VECTOR_LANES};
use motion::Schedule;

impl Kernel {
    /// Runs all the passes, or if the builder doesn't optimise, those that back ends need. Only the former sweeps.
    pub fn build(builder: Builder, local_words: u32, sweep: Option<Sweep>) -> Self {
        if !builder.optimizes() {
            debug_assert!(sweep.is_none());
            let code = builder.finish();
            return Self::scheduled(&code, motion::literals_first(&code, &dead::needed(&code)), local_words);
        }
        let (code, facts) = builder.finish_with_facts();
        let mut code = nans::replace_where_seen(code, &facts).verified_after("sinking NaNs");
        if let Some(sweep) = sweep {
            code = sweep.around(code).verified_after("the sweep");
        }
        Self::new(code, local_words)
    }

    /// Runs the passes that ask nothing of the code but that it is well formed.
    pub fn new(code: Code, local_words: u32) -> Self {
        let code = accesses::shaped(invariant::without_invariant_params(code));
        let hoisted =
            |code: Code| Self::scheduled(&code, motion::invariants_first(&code, &dead::needed(&code)), local_words);
        let kernel = hoisted(code);
        prefetch::with_prefetches(&kernel).map_or(kernel, hoisted)
    }

    /// Just the part that decides how often loops turn. It stores nothing, and yields only for fuel.
    pub fn loops_alone(&self) -> Self {
        let is_seen_outside = |op: Op| {
            op.written_memory().is_some()
                || matches!(op, Op::Prefetch(_) | Op::Fence | Op::Put(_) | Op::PutAt { .. } | Op::Yield(_))
        };
        let needed = dead::needed_by(&self.code, |op| !op.has_result() && !is_seen_outside(op));
        Self::scheduled(&self.code, motion::invariants_first(&self.code, &needed), self.local_words)
    }

    /// For each value, whether one bit a lane can stand for it.
    pub fn masks(&self) -> Vec<bool> {
        masks::masks(&self.code)
    }

    fn scheduled(code: &Code, Schedule { order, job_len }: Schedule, local_words: u32) -> Self {
        let code = compact::in_order(code, &order);
        let same_in_all_lanes = uniformity::same_in_all_lanes(&code);
        Self { code, job_len, same_in_all_lanes, local_words, fewest_lanes: VECTOR_LANES }.verified_after("code motion")
    }
}
