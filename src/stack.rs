//! Gives deep recursion a stack of its own, so that no nesting within the limits overflows the caller's.

use crate::error::{Error, Result};

/// Levels that fit any thread's stack, even in a debug build.
const SHALLOW: usize = if cfg!(debug_assertions) { 16 } else { 128 };
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// `levels` is a bound on how deep the work's input is nested.
pub(crate) fn with_room_for<T: Send>(levels: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if levels <= SHALLOW || cfg!(target_family = "wasm") {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| Error::limit(format!("cannot make a stack for deep nesting: {cause}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
