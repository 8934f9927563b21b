//! Passes over finished kernel code, one a file.

mod dead;
mod invariant;
mod nans;
mod rates;
mod schedule;
mod sweep;

pub(crate) use nans::replace_nans_where_seen;
pub(crate) use sweep::{SWEPT_TILES, Sweep};

use super::{Code, Kernel, Op};

pub(super) fn finish(code: Code, local_words: u32) -> Kernel {
    let code = invariant::without_invariant_params(code);
    scheduled(&code, &dead::needed(&code), local_words)
}

pub(super) fn loops_alone(kernel: &Kernel) -> Kernel {
    let is_seen_outside = |op| matches!(op, Op::Store(_) | Op::Put(_) | Op::PutAt { .. } | Op::Yield(_));
    let needed = dead::needed_by(&kernel.code, |op| !op.has_result() && !is_seen_outside(op));
    scheduled(&kernel.code, &needed, kernel.local_words)
}

fn scheduled(code: &Code, needed: &[bool], local_words: u32) -> Kernel {
    let (code, job_len) = schedule::hoisted(code, needed);
    Kernel { same_in_all_lanes: rates::same_in_all_lanes(&code), code, job_len, local_words }
}
