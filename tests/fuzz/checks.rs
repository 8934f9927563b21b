//! What must hold for any input, beyond the absence of panics and hangs.

#[path = "../error_text/mod.rs"]
mod error_text;

pub use error_text::check_error;
use spv2rp::Listing;

/// A listing prints as text that reads back as the same listing.
pub fn check_listing(listing: &Listing) {
    let text = listing.to_string();
    let parsed: Listing = text.parse().unwrap_or_else(|error| panic!("this doesn't parse: {error}\n{text}"));
    assert_eq!(parsed.to_string(), text);
    assert!(!listing.describe().to_string().is_empty());
}

/// Without the fuzzer, a target runs on the files that the fuzzer starts from, all of which it must accept.
#[cfg(not(fuzzing))]
pub fn replay(folder: &std::path::Path, extension: &str, accepts: fn(&[u8]) -> bool) -> usize {
    let mut count = 0;
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            count += replay(&path, extension, accepts);
        } else if path.extension().is_some_and(|found| found == extension) {
            assert!(accepts(&std::fs::read(&path).unwrap()), "{} was refused", path.display());
            count += 1;
        }
    }
    count
}
