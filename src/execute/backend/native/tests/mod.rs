//! Tests of the target-neutral stages. Most use a [`toy`] target, so that their text shows no instruction set.

mod allocation;
mod checker;
pub(super) mod kernels;
mod toy;
mod verifier;
mod widening;

/// Compares text line by line, whatever its indentation.
#[track_caller]
pub(super) fn assert_text(actual: &str, expected: &str) {
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
    assert_eq!(lines(actual), lines(expected), "it is\n{actual}");
}
