//! The attributes that a vertex may have.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attribute {
    Position,
    Normal,
    Uv,
    Uv1,
    Color,
    Tangent,
    Joints,
    Weights,
}

impl Attribute {
    pub(super) const ALL: [Self; 8] =
        [Self::Position, Self::Normal, Self::Uv, Self::Uv1, Self::Color, Self::Tangent, Self::Joints, Self::Weights];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::Normal => "normal",
            Self::Uv => "uv",
            Self::Uv1 => "uv1",
            Self::Color => "color",
            Self::Tangent => "tangent",
            Self::Joints => "joints",
            Self::Weights => "weights",
        }
    }

    pub(super) fn components(self) -> usize {
        self.neutral().len()
    }

    /// The words of a vertex that lacks the attribute, where others have it.
    pub(super) fn neutral(self) -> &'static [u32] {
        const ONE: u32 = 1f32.to_bits();
        match self {
            Self::Position => &[0, 0, 0],
            Self::Normal => &[0, 0, ONE],
            Self::Uv | Self::Uv1 => &[0, 0],
            Self::Color => &[ONE, ONE, ONE, ONE],
            Self::Tangent => &[ONE, 0, 0, ONE],
            Self::Joints => &[0, 0, 0, 0],
            // With no weight at all, skinning would move the vertex to the origin.
            Self::Weights => &[ONE, 0, 0, 0],
        }
    }
}
