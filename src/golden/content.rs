//! What golden files hold, and when two of them agree.

use std::path::Path;

use super::digest::{self, Digests};
use super::result_text;
use crate::error::Result;
use crate::resource::{self, Picture, png_file};
use crate::source;

/// The keyword of the PNG text chunk that holds the digests.
pub(super) const DIGESTS_KEYWORD: &str = "spv2rp sha256";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Listing,
    Result,
    Picture,
}

impl Kind {
    pub fn ending(self) -> &'static str {
        match self {
            Kind::Listing => ".skrp",
            Kind::Result => ".result.json",
            Kind::Picture => ".png",
        }
    }

    pub fn of_name(name: &str) -> Option<Self> {
        [Kind::Listing, Kind::Result, Kind::Picture].into_iter().find(|kind| name.ends_with(kind.ending()))
    }
}

#[derive(PartialEq)]
pub(super) enum Content {
    Listing(String),
    Result(String),
    /// The digests are empty in a file that version 0.1.0 blessed.
    Picture {
        picture: Picture,
        digests: Digests,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Agreement {
    Exact,
    /// The golden file agrees in all that it holds, but lacks the digests or the bits of NaNs.
    Partial,
    None,
}

impl Content {
    /// Text comes as it was committed, before git or an editor added a byte-order mark or carriage returns.
    pub fn decode(kind: Kind, bytes: &[u8]) -> Result<Self> {
        Ok(match kind {
            Kind::Listing => Self::Listing(source::text(bytes)?.into_owned()),
            Kind::Result => Self::Result(source::text(bytes)?.into_owned()),
            Kind::Picture => Self::Picture {
                picture: Picture::decode_png(bytes)?,
                digests: Digests::parse(&png_file::text(bytes, DIGESTS_KEYWORD).unwrap_or_default()),
            },
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        match self {
            Self::Listing(text) | Self::Result(text) => resource::save(path, text.as_bytes()),
            Self::Picture { picture, digests } => picture.save_with_text(path, DIGESTS_KEYWORD, &digests.to_string()),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Listing(_) => Kind::Listing,
            Self::Result(_) => Kind::Result,
            Self::Picture { .. } => Kind::Picture,
        }
    }

    pub fn agreement_with(&self, golden: &Self) -> Agreement {
        if self == golden {
            return Agreement::Exact;
        }
        let agrees_in_part = match (self, golden) {
            (Self::Result(text), Self::Result(old)) => result_text::without_nan_bits(text).as_ref() == Some(old),
            (Self::Picture { picture, .. }, Self::Picture { picture: old, digests }) => {
                digests.is_empty() && picture == old
            }
            _ => false,
        };
        if agrees_in_part { Agreement::Partial } else { Agreement::None }
    }

    /// Stays the same when a fixture is renamed.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Listing(text) | Self::Result(text) => digest::of_bytes(text.as_bytes()),
            Self::Picture { picture, .. } => digest::of_bytes(picture.rgba()),
        }
    }
}
