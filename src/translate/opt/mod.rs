//! Passes over the [`crate::translate::ir`], one a file.
//!
//! They aim at a short listing that still shows the shader's variables. Speed is the kernel's business.

mod dissolve;
mod divergence;
mod fusion;
mod idle_loops;
mod live_set;
mod liveness;
mod propagate;
mod quads;
mod select;
mod tidy;

pub(crate) use divergence::Divergence;

use crate::translate::ir::Program;

/// Simplifies the program, and then decides where it needs masks.
pub(crate) fn optimize(program: &mut Program) -> Divergence {
    tidy::run(program);
    quads::run(program);
    propagate::run(program);
    fusion::fix(program);
    shorten(program);
    // The second round folds and joins the expressions that the first made of branches.
    tidy::run(program);
    propagate::run(program);
    shorten(program);
    dissolve::run(program);
    fusion::round_the_rest(program);
    let mut liveness = liveness::drop_dead_stores(program);
    if idle_loops::run(program, &liveness) {
        liveness = liveness::drop_dead_stores(program);
    }
    divergence::analyze(program, liveness)
}

fn shorten(program: &mut Program) {
    liveness::drop_dead_stores(program);
    tidy::run(program);
    dissolve::run(program);
    select::run(program);
}
