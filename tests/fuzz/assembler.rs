//! Fuzz target for SPIR-V assembly, and the translation of whatever assembles. `tests/fuzz/run assembler` runs it.

#![cfg_attr(fuzzing, no_main)]

mod checks;

use checks::{check_error, check_listing};
use spv2rp::{Module, Settings};

fn accepts(bytes: &[u8]) -> bool {
    let Ok(module) = Module::from_bytes(bytes).inspect_err(check_error) else { return false };
    for entry in module.entries().into_iter().take(2) {
        match module.translate(&Settings::default().entry(entry)) {
            Ok(listing) => check_listing(&listing),
            Err(error) => check_error(&error),
        }
    }
    true
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepts(bytes);
});

#[cfg(not(fuzzing))]
fn main() {
    assert!(checks::replay("spirv-fixtures".as_ref(), "spvasm", accepts) > 0);
}
