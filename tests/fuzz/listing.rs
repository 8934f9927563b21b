//! Fuzz target for the listing's parser, verifier and printer. `tests/fuzz/run listing` runs it.

#![cfg_attr(fuzzing, no_main)]

mod checks;

use checks::{check_error, check_listing};
use spv2rp::Listing;

fn accepts(bytes: &[u8]) -> bool {
    let parsed = String::from_utf8_lossy(bytes).parse::<Listing>();
    parsed.inspect(check_listing).inspect_err(check_error).is_ok()
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepts(bytes);
});

#[cfg(not(fuzzing))]
fn main() {
    assert!(checks::replay("golden".as_ref(), "skrp", accepts) > 0);
}
