//! How a fragment's input follows from the outputs of a primitive's vertices.

use std::fmt;

use super::{Arg, BuiltIn, Instruction, LaneOp, Listing, Op, Operand, Port, PortKey, Scalar, Slots, name_in};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interpolation {
    pub weighing: Weighing,
    pub point: Point,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Weighing {
    #[default]
    Perspective,
    /// Linear in the picture.
    NoPerspective,
    /// The first vertex's value.
    Flat,
}

/// Where in a pixel of several samples the value is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Point {
    #[default]
    Centre,
    /// Inside the primitive.
    Centroid,
    /// At each sample, for which the shader then runs.
    Sample,
}

impl Interpolation {
    /// The defaults have no names.
    pub(super) const WEIGHINGS: [(Weighing, &str); 2] =
        [(Weighing::NoPerspective, "noperspective"), (Weighing::Flat, "flat")];
    pub(super) const POINTS: [(Point, &str); 2] = [(Point::Centroid, "centroid"), (Point::Sample, "sample")];
}

/// Each word with a space in front.
impl fmt::Display for Interpolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.weighing != Weighing::default() {
            write!(f, " {}", name_in(&Self::WEIGHINGS, self.weighing))?;
        }
        if self.point == Point::default() { Ok(()) } else { write!(f, " {}", name_in(&Self::POINTS, self.point)) }
    }
}

impl Scalar {
    /// Inputs of the other types are flat without saying so.
    pub(crate) fn is_interpolated(self) -> bool {
        self.is_float() && self.slots() == 1
    }
}

impl Listing {
    pub(crate) fn weighing_of(&self, input: &Port) -> Weighing {
        if self.scalar_of(input.slots).is_interpolated() { input.interpolation.weighing } else { Weighing::Flat }
    }

    /// Whether an input may depend on which of a pixel's samples are covered.
    pub(crate) fn sees_coverage(&self) -> bool {
        self.has_input(BuiltIn::SampleMask)
            || self.inputs.iter().any(|input| input.interpolation.point == Point::Centroid)
            || self.uses(|it| it.op() == Op::Lanes(LaneOp::Interpolate))
    }

    /// Whether some op may read the input, or it is an output as it stands.
    pub(crate) fn reads(&self, input: &Port) -> bool {
        let is_read = |it: &Instruction| it.op() == Op::Lanes(LaneOp::Interpolate) || self.may_touch(it, input.slots);
        self.outputs.iter().any(|output| overlap(output.slots, input.slots)) || self.uses(is_read)
    }

    /// Whether the output may be other than zero.
    pub(crate) fn may_write(&self, output: &Port) -> bool {
        self.inputs.iter().any(|input| overlap(input.slots, output.slots))
            || self.uses(|it| self.may_touch(it, output.slots))
    }

    fn may_touch(&self, instruction: &Instruction, wanted: Slots) -> bool {
        // An indirect access names only the start of what it may reach.
        let is_indirect = instruction.row.operands.iter().any(|it| matches!(it, Operand::Table(_)));
        let reached = |slots: Slots| match self.variable_at(slots.start) {
            Some(variable) if is_indirect => Slots { len: variable.reach.max(slots.end()) - slots.start, ..slots },
            _ => slots,
        };
        let mut args = instruction.args.iter().chain(instruction.options.iter().map(|(_, arg)| arg));
        args.any(|arg| matches!(arg, Arg::Slots(slots) if overlap(reached(*slots), wanted)))
    }

    /// The input that an `interpolate` op names.
    pub(crate) fn input_at(&self, location: u32, component: u32) -> Option<usize> {
        self.inputs.iter().position(|it| it.key == PortKey::Location { location, index: 0, component })
    }
}

fn overlap(a: Slots, b: Slots) -> bool {
    a.space == b.space && a.start < b.end() && b.start < a.end()
}
