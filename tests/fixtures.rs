//! The project's own shaders against their golden files. `BLESS=1 cargo test --test fixtures` updates those.

use spv2rp::golden::Check;

#[test]
fn fixtures_match_their_golden_files() {
    Check::new("spirv-fixtures", "golden").bless(std::env::var_os("BLESS").is_some()).assert();
}
