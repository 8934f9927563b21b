//! Passes over the [`crate::translate::ir`], one a file.
//!
//! They aim at a short listing that still shows the shader's variables. Speed is the kernel's business.

mod dissolve;
mod divergence;
mod exponents;
mod fusion;
mod idle_loops;
mod liveness;
mod propagate;
mod quads;
mod select;
mod tidy;

pub(crate) use divergence::Divergence;

use crate::translate::ir::Program;
use crate::translate::ir::verify::verify;

/// A program with more variables and labels than this is verified only before and after all the passes.
const LARGEST_VERIFIED_AFTER_EACH_PASS: usize = 10_000;

/// Runs the passes, and then decides where the program needs masks.
///
/// Without `shorten`, only the passes run that a result depends on.
pub(crate) fn run(program: &mut Program, shorten: bool) -> Divergence {
    pass(program, tidy::run);
    pass(program, quads::run);
    // A product of constants that this finds is rounded, and so it must come before fusion is fixed.
    pass(program, propagate::run);
    pass(program, fusion::fix);
    if shorten {
        shorten_listing(program);
    }
    let mut liveness = pass(program, liveness::drop_dead_stores);
    if pass(program, |program| idle_loops::run(program, &liveness)) {
        liveness = pass(program, liveness::drop_dead_stores);
    }
    let mut divergence = divergence::analyze(program, liveness);
    if pass(program, exponents::read_past_masks) {
        divergence = decide_masks(program);
    }
    verify_after("the last pass", program);
    divergence
}

fn shorten_listing(program: &mut Program) {
    make_expressions(program);
    // The second round folds and joins the expressions that the first made of branches.
    pass(program, tidy::run);
    pass(program, propagate::run);
    make_expressions(program);
    pass(program, dissolve::run);
    pass(program, fusion::round_the_rest);
}

fn make_expressions(program: &mut Program) {
    pass(program, liveness::drop_dead_stores);
    pass(program, tidy::run);
    pass(program, dissolve::run);
    pass(program, select::run);
}

pub(super) fn decide_masks(program: &mut Program) -> Divergence {
    let liveness = pass(program, liveness::drop_dead_stores);
    divergence::analyze(program, liveness)
}

fn pass<T, Pass: FnOnce(&mut Program) -> T>(program: &mut Program, run: Pass) -> T {
    let found = run(program);
    if program.variables.len() + program.labels as usize <= LARGEST_VERIFIED_AFTER_EACH_PASS {
        verify_after(std::any::type_name::<Pass>(), program);
    }
    found
}

fn verify_after(pass: &str, program: &Program) {
    if cfg!(debug_assertions)
        && let Err(error) = verify(program)
    {
        panic!("the IR is broken after {pass}: {error}");
    }
}

#[cfg(test)]
mod tests;
