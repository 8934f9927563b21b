//! Which of a texel's components a shader sees as red, green, blue and alpha.

use std::fmt;

use super::Format;

/// What a shader sees in one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pick {
    /// The texel's component of this number, from 0 for red.
    Component(usize),
    Zero,
    One,
}

const LETTERS: [(char, Pick); 6] = [
    ('r', Pick::Component(0)),
    ('g', Pick::Component(1)),
    ('b', Pick::Component(2)),
    ('a', Pick::Component(3)),
    ('0', Pick::Zero),
    ('1', Pick::One),
];

/// Vulkan's component mapping. It applies last: after filtering, and to the border too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Swizzle(pub [Pick; 4]);

impl Swizzle {
    pub(super) const IDENTITY: Self =
        Self([Pick::Component(0), Pick::Component(1), Pick::Component(2), Pick::Component(3)]);

    /// Reads four of `rgba01`, as in `rrr1`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let pick = |letter: char| LETTERS.iter().find(|(known, _)| *known == letter).map(|&(_, pick)| pick);
        let picks: Vec<Pick> = text.chars().map(pick).collect::<Option<_>>()?;
        picks.try_into().ok().map(Self)
    }

    /// Whether texels of the format read otherwise with it. `rg01` does nothing to a format of two channels.
    pub(super) fn changes(self, format: Format) -> bool {
        let channels = format.channels();
        let seen = |pick: Pick| match pick {
            Pick::Component(3) if channels[3].is_none() => Pick::One,
            Pick::Component(component) if channels[component].is_none() => Pick::Zero,
            _ => pick,
        };
        self.0.map(seen) != Self::IDENTITY.0.map(seen)
    }
}

impl fmt::Display for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |pick: &Pick| LETTERS.iter().find(|(_, known)| known == pick).map(|&(letter, _)| letter);
        f.write_str(&self.0.iter().filter_map(letter).collect::<String>())
    }
}
