//! What every error must look like.

use spv2rp::Error;

/// An error is a few printable lines, whatever the input held.
pub fn check_error(error: &Error) {
    let shown = error.to_string();
    assert!(!error.message().is_empty() && shown.lines().count() <= 3, "{shown}");
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
}
