//! Tests that need a compiler say so when it is missing. They fail if `SPV2RP_REQUIRE` names it, as in CI.

use std::io::Write;
use std::process::Command;

/// Whether the program is on the PATH, and its `--version` prints `version`.
pub fn has_version(program: &str, version: &str) -> bool {
    let printed = Command::new(program).arg("--version").output();
    if printed.is_ok_and(|done| String::from_utf8_lossy(&done.stdout).contains(version)) {
        return true;
    }
    let lack = format!("{program} {version}").trim_end().to_owned() + " is not on the PATH";
    assert!(!std::env::var("SPV2RP_REQUIRE").unwrap_or_default().split(' ').any(|name| name == program), "{lack}");
    // Unlike `eprintln!`, this is shown for a test that passes.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    _ = writeln!(std::io::stderr(), "left out of {test}: what needs {program}, since {lack}");
    false
}
