//! The stencil test.

use serde::Deserialize;

use crate::resource::Compare;

/// The stencil test for one face. By default it always passes and changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a stencil object")]
#[non_exhaustive]
pub struct Stencil {
    /// How `reference` must compare with the target's value.
    pub compare: Compare,
    /// Unless the shader writes one.
    pub reference: u8,
    /// The bits that are compared. The default is all.
    pub compare_mask: u8,
    /// The bits that may change. The default is all.
    pub write_mask: u8,
    /// What happens if this test fails.
    pub fail: StencilOp,
    /// If it passes, and the depth test fails.
    pub depth_fail: StencilOp,
    /// If both pass.
    pub pass: StencilOp,
}

impl Default for Stencil {
    fn default() -> Self {
        Self {
            compare: Compare::Always,
            reference: 0,
            compare_mask: u8::MAX,
            write_mask: u8::MAX,
            fail: StencilOp::Keep,
            depth_fail: StencilOp::Keep,
            pass: StencilOp::Keep,
        }
    }
}

/// What becomes of a stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StencilOp {
    /// It stays.
    #[default]
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the reference.
    Replace,
    /// It goes up by one, to at most 255.
    IncrementAndClamp,
    /// It goes down by one, to at least 0.
    DecrementAndClamp,
    /// Its bits are flipped.
    Invert,
    /// It goes up by one, and from 255 to 0.
    IncrementAndWrap,
    /// It goes down by one, and from 0 to 255.
    DecrementAndWrap,
}
