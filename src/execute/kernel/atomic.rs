//! What atomics and stores of less than a word do to the word that they reach.

/// How an atomic makes the new word from the old one and its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Update {
    Add,
    SMin,
    SMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Atomic {
    pub update: Update,
    /// Other threads reach the memory too. A workgroup's has one thread, and needs no lock.
    pub is_locked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Byte,
    Short,
}

impl Atomic {
    /// By far the most common, so back ends have a way of their own for it.
    pub const UNLOCKED_ADD: Self = Self { update: Update::Add, is_locked: false };
}

impl Update {
    #[cfg(test)]
    pub const ALL: [Self; 10] = {
        use Update::*;
        [Add, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange]
    };

    #[inline(always)]
    pub fn apply(self, old: u32, operand: u32, expected: u32) -> u32 {
        match self {
            Update::Add => old.wrapping_add(operand),
            Update::SMin => old.cast_signed().min(operand.cast_signed()).cast_unsigned(),
            Update::SMax => old.cast_signed().max(operand.cast_signed()).cast_unsigned(),
            Update::UMin => old.min(operand),
            Update::UMax => old.max(operand),
            Update::And => old & operand,
            Update::Or => old | operand,
            Update::Xor => old ^ operand,
            Update::CompareExchange if old != expected => old,
            Update::Exchange | Update::CompareExchange => operand,
        }
    }
}

impl Part {
    pub fn bits(self) -> u32 {
        match self {
            Part::Byte => 8,
            Part::Short => 16,
        }
    }

    pub fn in_a_word(self) -> u32 {
        u32::BITS / self.bits()
    }
}
