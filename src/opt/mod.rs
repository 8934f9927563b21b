//! Passes over the [`crate::ir`], one a file.
//!
//! They aim at a short listing that still shows the shader's variables. Speed is the kernel's business.

mod dissolve;
mod divergence;
mod idle_loops;
mod live_set;
mod liveness;
mod propagate;
mod select;
mod tidy;

pub(crate) use divergence::Divergence;

use crate::ir::Program;

/// Simplifies the program, and then decides where it needs masks.
pub(crate) fn optimize(program: &mut Program) -> Divergence {
    // The second round folds and joins the expressions that the first made of branches.
    for _ in 0..2 {
        tidy::run(program);
        propagate::run(program);
        liveness::drop_dead_stores(program);
        tidy::run(program);
        dissolve::run(program);
        select::run(program);
    }
    dissolve::run(program);
    let mut liveness = liveness::drop_dead_stores(program);
    if idle_loops::run(program, &liveness) {
        liveness = liveness::drop_dead_stores(program);
    }
    divergence::analyze(program, liveness)
}
