//! Samplers: how an image is filtered and what lies beyond its edges.

use std::fmt;

use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, SeqAccess, Visitor};

/// How an image is sampled. The fields are the keys of a sampler in a job file.
///
/// Integer images are always sampled with [`Filter::Nearest`]. Cube maps are seamless and ignore `address`.
///
/// ```
/// use spv2rp::{AddressMode, Filter, Sampler};
///
/// let mut sampler = Sampler::default();
/// sampler.filter = Filter::Nearest;
/// sampler.address = [AddressMode::ClampToEdge; 3];
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a sampler object")]
#[non_exhaustive]
pub struct Sampler {
    /// The filter within a mip level.
    pub filter: Filter,
    /// The filter for minification, if it isn't `filter`.
    pub min_filter: Option<Filter>,
    /// The filter between mip levels.
    pub mipmap: Filter,
    /// What lies beyond the edges along u, v and w.
    #[serde(deserialize_with = "one_or_three")]
    pub address: [AddressMode; 3],
    /// The colour that [`AddressMode::ClampToBorder`] reads.
    pub border: Border,
    /// The test of the depth-comparing instructions.
    pub compare: Compare,
    /// Added to the level of detail. The default is 0.
    pub lod_bias: f32,
    /// The least level of detail. The default is 0.
    pub min_lod: f32,
    /// The greatest level of detail, which wins over `min_lod`. The default is 1000.
    pub max_lod: f32,
    /// Whether coordinates count texels, and don't run from 0 to 1. Then only the first level is read.
    pub unnormalized: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            min_filter: None,
            mipmap: Filter::default(),
            address: Default::default(),
            border: Border::default(),
            compare: Compare::default(),
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            unnormalized: false,
        }
    }
}

/// How texels, or mip levels, are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Filter {
    /// Blends the neighbours by distance.
    #[default]
    Linear,
    /// Takes the nearest one.
    Nearest,
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddressMode {
    /// The image is tiled.
    #[default]
    Repeat,
    /// The image is tiled, with every other tile mirrored.
    MirroredRepeat,
    /// The texel at the edge.
    ClampToEdge,
    /// The sampler's [`Border`].
    ClampToBorder,
    /// The image is mirrored once about zero; beyond that, the texel at the edge.
    MirrorClampToEdge,
}

/// The colour around an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Border {
    /// (0, 0, 0, 0)
    #[default]
    TransparentBlack,
    /// (0, 0, 0, 1)
    OpaqueBlack,
    /// (1, 1, 1, 1)
    OpaqueWhite,
}

/// When a depth comparison gives 1 and not 0. Texels are compared before they are filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Compare {
    /// `reference <= texel`
    #[default]
    LessOrEqual,
    /// `reference < texel`
    Less,
    /// `reference == texel`
    Equal,
    /// `reference != texel`
    NotEqual,
    /// `reference > texel`
    Greater,
    /// `reference >= texel`
    GreaterOrEqual,
    /// Never.
    Never,
    /// Always.
    Always,
}

/// An untagged enum would do, but its errors don't list the choices.
fn one_or_three<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[AddressMode; 3], D::Error> {
    struct OneOrThree;

    impl<'de> Visitor<'de> for OneOrThree {
        type Value = [AddressMode; 3];

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an address mode, or a list of three for u, v and w")
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
            AddressMode::deserialize(StrDeserializer::new(name)).map(|mode| [mode; 3])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            let modes = Vec::<AddressMode>::deserialize(SeqAccessDeserializer::new(list))?;
            modes.as_slice().try_into().map_err(|_| de::Error::invalid_length(modes.len(), &self))
        }
    }

    deserializer.deserialize_any(OneOrThree)
}
