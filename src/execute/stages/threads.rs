//! The threads that help the caller's own.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The pool is kept, since starting threads would cost a small frame more than drawing it.
static POOL: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

/// Runs `work` on up to `threads` threads at once. Where none can be started, the caller's does it all.
pub(super) fn on_each(threads: usize, work: impl Fn() + Sync) {
    let Some(pool) = (threads > 1).then(|| pool_of(threads - 1)).flatten() else { return work() };
    pool.in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| work());
        }
        work();
    });
}

pub(super) fn are_started() -> bool {
    POOL.lock().is_ok_and(|pool| pool.is_some())
}

fn pool_of(helpers: usize) -> Option<Arc<ThreadPool>> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.as_ref().is_none_or(|pool| pool.current_num_threads() < helpers) {
        *pool = ThreadPoolBuilder::new().num_threads(helpers).build().ok().map(Arc::new);
    }
    pool.clone()
}

/// Asking the system reads several files, so it is asked once.
pub(crate) fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}
