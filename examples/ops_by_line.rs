//! Counts a shader's ops by the source line that they came from: `cargo run --example ops_by_line [SHADER]`.
//!
//! The shader needs debug lines, as `glslang -g` writes them.

use std::collections::BTreeMap;

use spv2rp::reflect::OpKind;
use spv2rp::{Listing, Module, Settings};

fn main() -> spv2rp::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("spirv-fixtures/fragment/discard.spvasm".into());
    print!("{}", report(&Module::load(path)?.translate(&Settings::default())?));
    Ok(())
}

/// A row for each source line that has ops, in the order of the source.
pub fn report(listing: &Listing) -> String {
    let mut counts = BTreeMap::new();
    for op in listing.instructions().filter(|op| op.kind() != OpKind::Label) {
        let place = op.place();
        *counts.entry((place.file.zip(place.line), place.text)).or_insert(0) += 1;
    }
    let mut report = String::new();
    for ((position, text), count) in counts {
        let row = match position {
            Some((file, line)) => format!("{count:5}  {file}:{line}  {}", text.unwrap_or("")),
            None => format!("{count:5}  (no line)"),
        };
        // A module's text could steer the terminal.
        report += row.replace(char::is_control, " ").trim_end();
        report += "\n";
    }
    report
}
