//! The project's own shaders against their golden files. `BLESS=1 cargo test --test fixtures` updates those.

#![cfg(all(feature = "config", feature = "wgsl"))]

mod installed;

use spv2rp::golden::Check;

/// Another may give other listings.
const GLSLANG_VERSION: &str = "16.6";

#[test]
fn fixtures_match_their_golden_files() {
    let mut check = Check::new("spirv-fixtures", "golden").sources(true).bless(std::env::var_os("BLESS").is_some());
    if !installed::has_version("glslang", GLSLANG_VERSION) {
        check = check.exclude("*.{comp,frag,amber}");
    }
    check.assert();
}
