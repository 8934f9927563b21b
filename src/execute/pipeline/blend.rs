//! How a fragment's colour gets into a target.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};

/// How a fragment's colour and the target's make the new one.
///
/// In a job file it is the name of one of the constants in lower case, or an object with `color` and `alpha`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blend {
    /// For red, green and blue.
    pub color: Equation,
    /// For alpha.
    pub alpha: Equation,
}

/// The fragment's channel times `src`, and the target's times `dst`, joined by `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `src`, `dst` and perhaps `op`")]
#[non_exhaustive]
pub struct Equation {
    /// The factor of the fragment's channel.
    pub src: BlendFactor,
    /// That of the target's.
    pub dst: BlendFactor,
    /// By default their sum.
    #[serde(default)]
    pub op: BlendOp,
}

impl Equation {
    /// The sum of the two products.
    pub const fn sum(src: BlendFactor, dst: BlendFactor) -> Self {
        Self { src, dst, op: BlendOp::Add }
    }
}

impl Blend {
    /// The fragment's colour replaces the target's.
    pub const NONE: Self = Self::both(Equation::sum(BlendFactor::One, BlendFactor::Zero));
    /// It lies over the target's, and is as opaque as its alpha.
    pub const ALPHA: Self =
        Self { color: Equation::sum(BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha), ..Self::PREMULTIPLIED };
    /// Likewise, for a colour that has been multiplied by its alpha.
    pub const PREMULTIPLIED: Self = Self::both(Equation::sum(BlendFactor::One, BlendFactor::OneMinusSrcAlpha));
    /// The two are added.
    pub const ADD: Self = Self::both(Equation::sum(BlendFactor::One, BlendFactor::One));

    /// One equation for all channels.
    pub const fn both(equation: Equation) -> Self {
        Self { color: equation, alpha: equation }
    }

    pub(crate) fn reads_second_source(self) -> bool {
        use BlendFactor::*;
        let factors = [self.color.src, self.color.dst, self.alpha.src, self.alpha.dst];
        factors.iter().any(|it| matches!(it, Src1Color | OneMinusSrc1Color | Src1Alpha | OneMinusSrc1Alpha))
    }
}

impl<'de> Deserialize<'de> for Blend {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Equations {
            color: Equation,
            alpha: Option<Equation>,
        }

        struct NameOrEquations;

        impl<'de> Visitor<'de> for NameOrEquations {
            type Value = Blend;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of a blend, or an object with `color` and perhaps `alpha`")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Blend, E> {
                match name {
                    "none" => Ok(Blend::NONE),
                    "alpha" => Ok(Blend::ALPHA),
                    "premultiplied" => Ok(Blend::PREMULTIPLIED),
                    "add" => Ok(Blend::ADD),
                    _ => Err(E::unknown_variant(name, &["none", "alpha", "premultiplied", "add"])),
                }
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Blend, A::Error> {
                let Equations { color, alpha } = Equations::deserialize(MapAccessDeserializer::new(map))?;
                Ok(Blend { color, alpha: alpha.unwrap_or(color) })
            }
        }

        deserializer.deserialize_any(NameOrEquations)
    }
}

/// What a channel is multiplied by, named as in Vulkan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlendFactor {
    /// 0
    Zero,
    /// 1
    One,
    /// The fragment's channel.
    SrcColor,
    /// 1 minus that.
    OneMinusSrcColor,
    /// The fragment's alpha.
    SrcAlpha,
    /// 1 minus that.
    OneMinusSrcAlpha,
    /// The target's channel.
    DstColor,
    /// 1 minus that.
    OneMinusDstColor,
    /// The target's alpha.
    DstAlpha,
    /// 1 minus that.
    OneMinusDstAlpha,
    /// The channel of `blend_constant`.
    ConstantColor,
    /// 1 minus that.
    OneMinusConstantColor,
    /// The alpha of `blend_constant`.
    ConstantAlpha,
    /// 1 minus that.
    OneMinusConstantAlpha,
    /// The channel of the output with index 1.
    Src1Color,
    /// 1 minus that.
    OneMinusSrc1Color,
    /// The alpha of the output with index 1.
    Src1Alpha,
    /// 1 minus that.
    OneMinusSrc1Alpha,
    /// The lesser of the fragment's alpha and 1 minus the target's; 1 for alpha itself.
    SrcAlphaSaturate,
}

/// How the fragment's term and the target's are joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlendOp {
    /// Their sum.
    #[default]
    Add,
    /// The fragment's minus the target's.
    Subtract,
    /// The target's minus the fragment's.
    ReverseSubtract,
    /// The lesser channel, without its factor.
    Min,
    /// The greater, likewise.
    Max,
}

/// Whether red, green, blue and alpha are meant. In a job file it is their letters, such as `"rgb"` or `""`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Channels(pub [bool; 4]);

impl Channels {
    /// All four.
    pub const ALL: Self = Self([true; 4]);
}

impl TryFrom<String> for Channels {
    type Error = String;

    fn try_from(letters: String) -> Result<Self, String> {
        const LETTERS: [char; 4] = ['r', 'g', 'b', 'a'];
        let lower = letters.to_lowercase();
        match lower.chars().all(|letter| LETTERS.contains(&letter)) {
            true => Ok(Self(LETTERS.map(|letter| lower.contains(letter)))),
            false => Err(format!("`{letters}` has other letters than r, g, b and a")),
        }
    }
}
