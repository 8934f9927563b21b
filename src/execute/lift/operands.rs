//! Takes instructions apart. The listing's verifier has held their operands to the op table.

use super::Lift;
use super::state::Plane;
use crate::execute::kernel::Word;
use crate::listing::{Arg, Combine, Instruction, Key, Slots};

pub(super) fn unverified(found: &impl std::fmt::Debug) -> ! {
    unreachable!("the op table has no place for {found:?}")
}

/// The first operands, so that a pattern can name them.
pub(super) fn operands<const N: usize>(instruction: &Instruction) -> &[Arg; N] {
    instruction.args.first_chunk().unwrap_or_else(|| unverified(instruction))
}

pub(super) fn slots(arg: &Arg) -> Slots {
    if let Arg::Slots(slots) = arg { *slots } else { unverified(arg) }
}

/// The slots of the first operand, where an op puts its result.
pub(super) fn target(instruction: &Instruction) -> Slots {
    let [target] = operands(instruction);
    slots(target)
}

pub(super) fn combine(arg: &Arg) -> Combine {
    if let Arg::Combine(combine) = arg { *combine } else { unverified(arg) }
}

pub(super) fn components(arg: &Arg) -> &[u32] {
    if let Arg::Components(offsets) = arg { offsets } else { unverified(arg) }
}

impl<'b> Lift<'_, 'b> {
    /// The values of an operand: its slots, or its immediate `width` times.
    pub(super) fn values(&self, arg: &Arg, width: u32) -> Vec<Word<'b>> {
        match arg {
            Arg::Slots(slots) => self.read(*slots),
            Arg::Immediate(bits) if self.layout.plane != Plane::Values => self.shadow_of_constant(*bits, width),
            Arg::Immediate(bits) | Arg::Number(bits) => vec![self.b.word(*bits); width as usize],
            Arg::Label(_) | Arg::Components(_) | Arg::Resource(_) | Arg::Combine(_) | Arg::Text(_) => unverified(arg),
        }
    }

    /// The values of an operand that is slots.
    pub(super) fn words(&self, arg: &Arg) -> Vec<Word<'b>> {
        self.read(slots(arg))
    }

    /// The value of one slot or immediate.
    pub(super) fn word(&self, arg: &Arg) -> Word<'b> {
        self.values(arg, 1)[0]
    }

    pub(super) fn option(&self, instruction: &Instruction, key: Key) -> Option<Vec<Word<'b>>> {
        instruction.option(key).map(|arg| self.words(arg))
    }

    pub(super) fn word_option(&self, instruction: &Instruction, key: Key) -> Option<Word<'b>> {
        instruction.option(key).map(|arg| self.word(arg))
    }
}
