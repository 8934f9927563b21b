//! Tells by its bytes whether spv2rp wrote a file. Names prove nothing: people keep other files among golden ones.

use super::content::{Content, DIGESTS_KEYWORD, Kind};
use super::result_text;
use crate::listing::Listing;
use crate::resource::Picture;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// Just what blessing writes.
    Blessed,
    /// A PNG from our encoder, without digests: blessed by version 0.1.0, a diff image, or saved by `run -o`.
    PlainPicture,
    /// It began as a golden file, and was then edited, merged or damaged.
    Altered,
    Foreign,
}

pub(super) fn of(kind: Kind, bytes: &[u8]) -> Origin {
    match Content::decode(kind, bytes) {
        Ok(Content::Listing(text)) if is_printed_listing(&text) => Origin::Blessed,
        Ok(Content::Result(text)) if result_text::is_as_written(&text) => Origin::Blessed,
        Ok(Content::Picture { picture, digests }) if digests.belong_to(&picture) => Origin::Blessed,
        Ok(Content::Picture { picture, .. }) if encodes_to(&picture, bytes) => Origin::PlainPicture,
        Ok(Content::Listing(text) | Content::Result(text)) if opens_as_golden(kind, text.as_bytes()) => Origin::Altered,
        _ if opens_as_golden(kind, bytes) => Origin::Altered,
        _ => Origin::Foreign,
    }
}

/// No person declares every section, counts the instructions and pads each line just as the printer does.
fn is_printed_listing(text: &str) -> bool {
    opens_as_golden(Kind::Listing, text.as_bytes())
        && text.parse::<Listing>().is_ok_and(|listing| listing.to_string() == text)
}

fn encodes_to(picture: &Picture, bytes: &[u8]) -> bool {
    let mut encoded = Vec::new();
    picture.write_png(&mut encoded).is_ok() && encoded == bytes
}

fn opens_as_golden(kind: Kind, bytes: &[u8]) -> bool {
    const OPENING_BYTES: usize = 1024;
    let opening = String::from_utf8_lossy(&bytes[..bytes.len().min(OPENING_BYTES)]);
    // Any change to a listing changes the count in its first line, so that is where a merge conflict begins.
    let mut lines = opening.lines().filter(|line| !line.starts_with("<<<<<<<") && !line.starts_with(';'));
    match kind {
        Kind::Listing => {
            let count = lines.next().and_then(|line| line.strip_suffix(" instructions"));
            count.is_some_and(|count| count.parse::<u32>().is_ok()) && opening.contains("\n[shader]\nformat = ")
        }
        Kind::Result => lines.next() == Some("{") && lines.next().is_some_and(|it| it.starts_with("  \"outputs\": {")),
        Kind::Picture => opening.contains(&format!("tEXt{DIGESTS_KEYWORD}\0")),
    }
}
