//! Keeps the shadows of slots in step with their values, in a diagnosis.
//!
//! A copy moves them as it moves values. What the other ops do to them is in [`super::origins`] and [`super::unwritten`].

use super::Lift;
use super::operands::target;
use super::state::Plane;
use super::unwritten::UNREAD;
use crate::execute::abi::Setup;
use crate::execute::abi::watch::Origin;
use crate::execute::kernel::Word;
use crate::listing::{Arg, BufferKind, Instruction, Listing, MoveOp, Op, Slots, Space};

/// Few shaders may read what they never wrote, and the others are spared that plane.
pub(super) fn planes_for(listing: &Listing, setup: &Setup) -> &'static [Plane] {
    let has_workgroup_memory =
        || listing.resources.iter().any(|it| matches!(it.buffer(), Some((BufferKind::Workgroup, _))));
    match setup.watch.finds_faults() {
        false => &[],
        true if listing.probes.is_none() => &[Plane::Origins],
        true if has_workgroup_memory() || listing.uses(|it| it.op() == Op::Move(MoveOp::Zero)) => {
            &[Plane::Origins, Plane::Unwritten]
        }
        true => &[Plane::Origins],
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn has_plane(&self, plane: Plane) -> bool {
        self.layout.shadows.contains(&plane)
    }

    fn in_plane<T>(&mut self, plane: Plane, work: impl FnOnce(&mut Self) -> T) -> T {
        self.layout.plane = plane;
        let result = work(self);
        self.layout.plane = Plane::Values;
        result
    }

    /// One for each slot of the operand, or `width` for an immediate. They are zeros if there is no such plane.
    pub(super) fn shadows_of(&mut self, plane: Plane, arg: &Arg, width: u32) -> Vec<Word<'b>> {
        match arg {
            Arg::Slots(_) | Arg::Immediate(_) if self.has_plane(plane) => {
                self.in_plane(plane, |this| this.values(arg, width))
            }
            Arg::Slots(slots) => vec![self.b.word(0); slots.len as usize],
            _ => vec![self.b.word(0); width as usize],
        }
    }

    pub(super) fn set_shadows(&mut self, plane: Plane, slots: Slots, shadows: impl IntoIterator<Item = Word<'b>>) {
        if self.has_plane(plane) {
            self.set_all(self.layout.cells_in(plane, slots), shadows);
        }
    }

    /// Comes before the op itself, which may write over its operands. Buffers and the origins of arithmetic come with it.
    pub(super) fn shadow(&mut self, instruction: &Instruction) {
        self.check_neighbours(instruction);
        if let Op::Move(op) = instruction.op() {
            for &plane in self.layout.shadows {
                self.in_plane(plane, |this| match (plane, op) {
                    (Plane::Unwritten, MoveOp::Zero) => {
                        this.write(target(instruction), std::iter::repeat(this.b.word(UNREAD)));
                    }
                    _ => this.moves(op, instruction),
                });
            }
            return;
        }
        if self.has_plane(Plane::Unwritten) {
            self.follow_unwritten(instruction);
        }
        match instruction.op() {
            Op::Lanes(op) => self.follow_across_lanes(op, instruction),
            Op::Image(op) => self.follow_texels(op, instruction),
            _ => {}
        }
    }

    pub(super) fn origin_here(&self, is_brought: bool) -> Word<'b> {
        self.b.word(Origin { instruction: self.at, is_brought }.word())
    }

    /// The shadows of what this op reads from outside the lane's slots.
    pub(super) fn brought(&self, len: u32) -> Vec<Word<'b>> {
        vec![if self.layout.plane == Plane::Origins { self.origin_here(true) } else { self.b.word(0) }; len as usize]
    }

    pub(super) fn shadow_of_constant(&self, bits: u32, width: u32) -> Vec<Word<'b>> {
        // All ones is a truth value.
        let is_special = !f32::from_bits(bits).is_finite() && bits != u32::MAX;
        if is_special { self.brought(width) } else { vec![self.b.word(0); width as usize] }
    }

    /// What a copy takes from its source. The first to read an input, or what was never written, is noted as its origin.
    pub(super) fn taken(&self, source: &Arg, words: Vec<Word<'b>>) -> Vec<Word<'b>> {
        let Arg::Slots(slots @ Slots { space: Space::Variable | Space::Unnamed, .. }) = source else { return words };
        let is_input = || {
            let holds = |port: Slots| port.space == slots.space && (port.start..port.end()).contains(&slots.start);
            self.listing.inputs.iter().any(|port| holds(port.slots))
        };
        match self.layout.plane {
            Plane::Origins if is_input() => self.brought(words.len() as u32),
            Plane::Unwritten => {
                words.into_iter().map(|word| word.eq(UNREAD).select(self.at as u32 + 1, word)).collect()
            }
            Plane::Values | Plane::Origins => words,
        }
    }
}
