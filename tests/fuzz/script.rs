//! Fuzz target for reading AmberScript. `tests/fuzz/run script` runs it.

#![cfg_attr(fuzzing, no_main)]

#[expect(dead_code, reason = "a script makes no listing until it runs")]
mod checks;

use checks::check_error;
use spv2rp::Script;

fn accepts(bytes: &[u8]) -> bool {
    let read = Script::parse("no-such-folder/fuzz.amber", bytes);
    if let Err(error) = &read {
        check_error(error);
        assert!(error.line().is_some(), "{error}");
    }
    read.is_ok()
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepts(bytes);
});

#[cfg(not(fuzzing))]
fn main() {
    assert!(checks::replay("spirv-fixtures".as_ref(), "amber", accepts) > 0);
}
