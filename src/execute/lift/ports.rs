//! The code before the first op and after the last: inputs, built-ins and outputs.

use super::Lift;
use super::arithmetic::component;
use super::state::cell;
use crate::execute::abi::{Feed, PARAMETERS, Target, row};
use crate::execute::kernel::math::integer;
use crate::execute::kernel::{VECTOR_LANES, Word};
use crate::listing::{BuiltIn, Math, Port, PortKey, Scalar, Stage, Type};

const SUBGROUP: u32 = VECTOR_LANES as u32;

impl<'b> Lift<'_, 'b> {
    pub(super) fn read_inputs(&mut self) {
        self.start_masks();
        for (port, &feed) in self.listing.inputs.iter().zip(&self.setup.inputs) {
            let values = match port.key {
                PortKey::BuiltIn(built_in) => self.built_in(built_in),
                PortKey::Location { .. } => self.fed(port, feed),
            };
            self.write(port.slots, values);
        }
        if self.listing.stage == Stage::Fragment {
            (cell::SRC..).zip(self.device_coordinates()).for_each(|(cell, value)| self.set(cell, value));
        }
    }

    pub(super) fn device_coordinates(&self) -> [Word<'b>; 4] {
        let [x, y] = [row::X, row::Y].map(|row| (self.get_row(row).int_to_float() + 0.5).bits());
        [x, y, self.b.word(0), self.b.float(1.0).bits()]
    }

    /// The slots that this leaves out stay zero.
    fn built_in(&self, built_in: BuiltIn) -> Vec<Word<'b>> {
        let (b, half) = (self.b, self.b.float(0.5).bits());
        let size = if let Stage::Compute { workgroup } = self.listing.stage { workgroup } else { [1; 3] };
        let group = || [row::X, row::Y, row::Z].map(|row| self.get_row(row));
        let local = || {
            let index = self.get_row(row::INDEX) & (crate::limits::WORKGROUP_INVOCATIONS - 1);
            let rows = integer::udiv(index, b.word(size[0]));
            let layers = integer::udiv(rows, b.word(size[1]));
            [index - rows * size[0], rows - layers * size[1], layers]
        };
        let (own, everyone) = (|| b.word(1) << b.lane(), (1 << SUBGROUP) - 1);
        match built_in {
            BuiltIn::FragCoord => {
                let [x, y, _, one] = self.device_coordinates();
                vec![x, y, half, one]
            }
            BuiltIn::FrontFacing => vec![b.word(u32::MAX)],
            BuiltIn::SamplePosition => vec![half; 2],
            BuiltIn::SampleMask => vec![b.word(1)],
            BuiltIn::HelperInvocation => vec![self.helpers()],
            BuiltIn::VertexIndex => vec![self.get_row(row::X)],
            BuiltIn::NumWorkgroups => (0..3).map(|axis| b.word(axis).load_from(PARAMETERS)).collect(),
            BuiltIn::WorkgroupId => group().to_vec(),
            BuiltIn::LocalInvocationId => local().to_vec(),
            BuiltIn::GlobalInvocationId => {
                group().into_iter().zip(size).zip(local()).map(|((id, size), local)| id * size + local).collect()
            }
            BuiltIn::LocalInvocationIndex => vec![self.get_row(row::INDEX)],
            BuiltIn::NumSubgroups => vec![b.word(size.iter().product::<u32>().div_ceil(SUBGROUP))],
            BuiltIn::SubgroupId => vec![self.get_row(row::INDEX) >> SUBGROUP.ilog2()],
            BuiltIn::SubgroupSize => vec![b.word(SUBGROUP)],
            BuiltIn::SubgroupLocalInvocationId => vec![b.lane()],
            BuiltIn::SubgroupEqMask => vec![own()],
            BuiltIn::SubgroupLtMask => vec![own() - 1],
            BuiltIn::SubgroupLeMask => vec![own() * 2 - 1],
            BuiltIn::SubgroupGeMask => vec![(own() - 1) ^ everyone],
            BuiltIn::SubgroupGtMask => vec![(own() * 2 - 1) ^ everyone],
            _ => Vec::new(),
        }
    }

    fn fed(&self, port: &Port, feed: Feed) -> Vec<Word<'b>> {
        let (len, scalar) = (port.slots.len, self.listing.scalar_of(port.slots));
        let words = |first: Word<'b>| (0..len).map(|at| (first + at).load_from(PARAMETERS)).collect::<Vec<_>>();
        let first = match feed {
            Feed::Zero => return Vec::new(),
            Feed::Constant(first) => return words(self.b.word(first)),
            Feed::PerVertex(first) => return words(self.get_row(row::X) * len + first),
            Feed::Linear(first) => first,
        };
        let ty = [[Type::Int, Type::Long], [Type::Float, Type::Double]][usize::from(scalar.is_float())]
            [scalar.slots() as usize - 1];
        let mut value = words(self.b.word(first));
        for (row, steps) in [(row::Y, first + 2 * len), (row::X, first + len)] {
            let position = match (ty, self.get_row(row)) {
                (Type::Int, whole) => vec![whole],
                (Type::Long, whole) => vec![whole, self.b.word(0)],
                (Type::Float, whole) => vec![whole.int_to_float().bits()],
                (_, whole) => component(Math::ToDouble, Type::Ulong, &[&[whole, self.b.word(0)]]),
            };
            let steps = words(self.b.word(steps));
            let moved = |(origin, step): (&[Word<'b>], &[Word<'b>])| match ty {
                Type::Float => vec![position[0].float().mul_add(step[0].float(), origin[0].float()).canonical().bits()],
                _ => component(Math::Add, ty, &[origin, &component(Math::Mul, ty, &[&position, step])]),
            };
            value = value.chunks(position.len()).zip(steps.chunks(position.len())).flat_map(moved).collect();
        }
        let narrowed = |word: Word<'b>| match scalar {
            Scalar::Float(16) => component(Math::RoundToHalf, Type::Float, &[&[word]])[0],
            _ => word & (u32::MAX >> (32 - scalar.bits().min(32))),
        };
        value.into_iter().map(narrowed).collect()
    }

    pub(super) fn write_outputs(&mut self) {
        if !self.arrive(self.listing.instructions.len()) {
            return;
        }
        let mut discarded = self.get(cell::DEMOTED) | !self.get(cell::ALIVE);
        let mut outputs = Vec::new();
        for (key, scalar, slots) in self.listing.results() {
            let mut values = match slots {
                Some(slots) => self.read(slots),
                None => (cell::SRC..cell::DST).map(|cell| self.get(cell)).collect(),
            };
            match key {
                PortKey::BuiltIn(BuiltIn::FragDepth) => values[0] = values[0].float().clamp(0.0, 1.0).bits(),
                PortKey::BuiltIn(BuiltIn::SampleMask) => discarded = discarded | (values[0] & 1).eq(0),
                _ => {}
            }
            outputs.push((key, scalar, values));
        }
        match self.setup.target {
            Target::Values => {
                self.put_rows(row::VALUES, [discarded].into_iter().chain(outputs.into_iter().flat_map(|it| it.2)))
            }
            Target::Pixels => self.put_rows(row::VALUES, [self.pixel(&outputs).and_not(discarded)]),
        }
    }

    /// The lowest location as 8-bit RGBA. Components that it lacks are 0, and 1 for alpha.
    fn pixel(&self, outputs: &[(PortKey, Scalar, Vec<Word<'b>>)]) -> Word<'b> {
        let mut channels = [0, 0, 0, 255].map(|byte| self.b.word(byte));
        for (key, scalar, values) in outputs {
            let Some(first) = self.listing.colour_component(*key) else { continue };
            for (channel, words) in
                channels.iter_mut().skip((first / scalar.slots()) as usize).zip(values.chunks(scalar.slots() as usize))
            {
                let number = match scalar {
                    Scalar::Float(64) => component(Math::ToFloat, Type::Double, &[words])[0],
                    Scalar::Float(_) => words[0],
                    Scalar::Int(64) => component(Math::ToFloat, Type::Long, &[words])[0],
                    Scalar::Int(bits) => (words[0] << u32::from(32 - bits)).int_to_float().bits(),
                    _ => (words[0] | words[words.len() - 1]).umin(1).int_to_float().bits(),
                };
                *channel = number.float().clamp(0.0, 1.0).mul_add(255.0, 0.5).to_int();
            }
        }
        channels.into_iter().zip([0, 8, 16, 24]).fold(self.b.word(0), |pixel, (byte, shift)| pixel | (byte << shift))
    }
}
