//! Passes over finished kernel code, one a file.

mod dead;
mod invariant;
mod rates;
mod schedule;
mod sweep;

pub(crate) use sweep::{SWEPT_TILES, Sweep};

use super::{Code, Kernel};

pub(super) fn finish(code: Code, local_words: u32) -> Kernel {
    let code = invariant::without_invariant_params(code);
    let (code, job_len) = schedule::hoisted(&code, &dead::needed(&code));
    Kernel { same_in_all_lanes: rates::same_in_all_lanes(&code), code, job_len, local_words }
}
