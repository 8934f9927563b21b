//! The code before the first op and after the last: inputs, built-ins and outputs.

use super::Lift;
use super::buffers::occupied_bits;
use super::formulas::component;
use super::fragment::Fragment;
use super::origins::Followed;
use super::state::{Plane, cell};
use super::unwritten::UNREAD;
use crate::execute::abi::watch::Sink;
use crate::execute::abi::{Feed, PARAMETERS, Target, row};
use crate::execute::kernel::{Float, Word};
use crate::listing::{BuiltIn, Math, PortKey, Scalar, Stage, Type};

/// The values of an output port.
pub(super) struct Output<'b> {
    pub key: PortKey,
    pub scalar: Scalar,
    pub values: Vec<Word<'b>>,
}

/// The type that numbers of a port are computed in.
fn arithmetic_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Float(64) => Type::Double,
        Scalar::Float(_) | Scalar::BFloat => Type::Float,
        Scalar::Int(64) | Scalar::Uint(64) | Scalar::Address => Type::Long,
        Scalar::Int(_) | Scalar::Uint(_) | Scalar::Bool => Type::Int,
    }
}

impl<'b> Lift<'_, 'b> {
    pub(super) fn read_inputs(&mut self) {
        self.start_masks();
        for (port, &feed) in self.listing.inputs.iter().zip(&self.setup.inputs) {
            let values = match (port.key, feed) {
                (_, Feed::Varying(first_word)) => self.varying(port, first_word, None),
                (PortKey::BuiltIn(built_in), _) => self.built_in(built_in),
                (PortKey::Location { .. }, _) => self.fed(feed, self.listing.scalar_of(port.slots), port.slots.len),
            };
            self.write(port.slots, values);
        }
        if self.listing.stage == Stage::Fragment {
            self.set_all(cell::SRC, self.device_coordinates());
        }
    }

    /// A pixel's column and row, or a vertex's index and instance.
    pub(super) fn place(&self) -> [Word<'b>; 2] {
        self.fragment.as_ref().map_or_else(|| [row::X, row::Y].map(|row| self.get_row(row)), |it| it.pixel)
    }

    pub(super) fn device_coordinates(&self) -> [Word<'b>; 4] {
        let [x, y] = self.place().map(|along| (along.int_to_float() + 0.5).bits());
        [x, y, self.b.word(0), self.b.float(1.0).bits()]
    }

    /// The x and y of `FragCoord`.
    fn window_coordinates(&self) -> [Word<'b>; 2] {
        let (modes, [x, mut y]) = (self.listing.modes, self.place());
        if modes.counts_from_bottom {
            y = self.b.word(1).load_from(PARAMETERS) - 1 - y;
        }
        let mut centre = [x, y].map(Word::int_to_float).map(|it| if modes.has_whole_centres { it } else { it + 0.5 });
        if let Some([across, down]) = self.fragment.as_ref().and_then(Fragment::own_offset) {
            centre = [centre[0] + across, if modes.counts_from_bottom { centre[1] - down } else { centre[1] + down }];
        }
        centre.map(Float::bits)
    }

    /// The job's components, over the defaults. The slots that this leaves out stay zero.
    fn built_in(&self, built_in: BuiltIn) -> Vec<Word<'b>> {
        let mut values = self.default_built_in(built_in);
        if let Some((first, drawn)) = self.fragment.as_ref().and_then(|fragment| fragment.built_in(built_in)) {
            values.splice(first.., drawn);
        }
        for given in self.setup.built_ins.iter().filter(|given| given.built_in == built_in) {
            let component = given.component as usize;
            values.resize(values.len().max(component + 1), self.b.word(0));
            values[component] = self.fed(given.feed, given.scalar, 1)[0];
        }
        values
    }

    /// The value of a scalar built-in that is zero by default, if the job sets it.
    fn given(&self, built_in: BuiltIn) -> Option<Word<'b>> {
        self.built_in(built_in).first().copied()
    }

    fn default_built_in(&self, built_in: BuiltIn) -> Vec<Word<'b>> {
        let (b, half) = (self.b, self.b.float(0.5).bits());
        let size = if let Stage::Compute { workgroup } = self.listing.stage { workgroup } else { [1; 3] };
        let (subgroup_size, is_in_draw) = (self.setup.subgroups.size, self.setup.role.is_some());
        let (first, own, next) = (|| b.word(0), || self.subgroup().lane, || self.subgroup().lane + 1);
        let lanes_between = |start, end| {
            let (before, upto) = (self.subgroup().below(start), self.subgroup().below(end));
            vec![upto[0] ^ before[0], upto[1] ^ before[1]]
        };
        match built_in {
            BuiltIn::FragCoord => {
                let [x, y] = self.window_coordinates();
                vec![x, y, half, b.float(1.0).bits()]
            }
            BuiltIn::FragSizeEXT => vec![b.word(1); 2],
            BuiltIn::FragInvocationCountEXT => vec![b.word(1)],
            BuiltIn::VertexId => self.built_in(BuiltIn::VertexIndex),
            BuiltIn::FrontFacing => vec![b.word(u32::MAX)],
            BuiltIn::SamplePosition => vec![half; 2],
            BuiltIn::SampleMask => vec![self.given(BuiltIn::SampleId).map_or(b.word(1), |id| b.word(1) << (id & 31))],
            BuiltIn::HelperInvocation => vec![self.helpers()],
            BuiltIn::VertexIndex if is_in_draw => vec![self.get_row(row::X)],
            BuiltIn::InstanceIndex if is_in_draw => vec![self.get_row(row::Y)],
            BuiltIn::InstanceId if is_in_draw => {
                vec![self.get_row(row::Y) - self.given(BuiltIn::BaseInstance).unwrap_or(first())]
            }
            BuiltIn::VertexIndex => {
                let index = self.get_row(row::X);
                vec![self.given(BuiltIn::BaseVertex).map_or(index, |base| base + index)]
            }
            BuiltIn::InstanceIndex => self.built_in(BuiltIn::BaseInstance),
            BuiltIn::NumWorkgroups => (0..3).map(|axis| b.word(axis).load_from(PARAMETERS)).collect(),
            BuiltIn::WorkgroupId => self.seat().workgroup.to_vec(),
            BuiltIn::LocalInvocationId => self.seat().local.to_vec(),
            BuiltIn::GlobalInvocationId => {
                let seat = self.seat();
                (0..3).map(|axis| seat.workgroup[axis] * size[axis] + seat.local[axis]).collect()
            }
            BuiltIn::LocalInvocationIndex => vec![self.seat().index],
            BuiltIn::NumSubgroups => vec![b.word(size.iter().product::<u32>().div_ceil(subgroup_size))],
            BuiltIn::SubgroupId => vec![self.seat().subgroup],
            BuiltIn::SubgroupSize => vec![b.word(subgroup_size)],
            BuiltIn::SubgroupLocalInvocationId => vec![own()],
            BuiltIn::SubgroupEqMask => lanes_between(own(), next()),
            BuiltIn::SubgroupLtMask => lanes_between(first(), own()),
            BuiltIn::SubgroupLeMask => lanes_between(first(), next()),
            BuiltIn::SubgroupGeMask => lanes_between(own(), b.word(subgroup_size)),
            BuiltIn::SubgroupGtMask => lanes_between(next(), b.word(subgroup_size)),
            // Unless it says otherwise, a job draws one sample of the first primitive, instance, layer and view.
            BuiltIn::PointCoord | BuiltIn::SampleId | BuiltIn::PrimitiveId | BuiltIn::Layer => Vec::new(),
            BuiltIn::ViewIndex | BuiltIn::ViewportIndex | BuiltIn::DeviceIndex | BuiltIn::DrawIndex => Vec::new(),
            BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::InstanceId | BuiltIn::ShadingRateKHR => Vec::new(),
            BuiltIn::ClipDistance | BuiltIn::CullDistance => Vec::new(),
            BuiltIn::Position
            | BuiltIn::PointSize
            | BuiltIn::FragDepth
            | BuiltIn::FragStencilRefEXT
            | BuiltIn::PrimitiveShadingRateKHR => {
                unreachable!("{built_in:?} is no input")
            }
        }
    }

    pub(super) fn fed(&self, feed: Feed, scalar: Scalar, len: u32) -> Vec<Word<'b>> {
        match feed {
            Feed::Zero => Vec::new(),
            Feed::Constant(first) => self.parameters(self.b.word(first), len),
            Feed::PerVertex(first) => {
                (0..len).map(|slot| (self.get_row(row::X) * len + (first + slot)).read_from(PARAMETERS)).collect()
            }
            Feed::Linear(first) => self.linear(first, scalar, len),
            Feed::Attribute(fetch) => self.attribute(fetch, scalar, len),
            Feed::Varying(_) => unreachable!("a varying is read for its port"),
        }
    }

    fn parameters(&self, first: Word<'b>, len: u32) -> Vec<Word<'b>> {
        (0..len).map(|slot| (first + slot).load_from(PARAMETERS)).collect()
    }

    /// `origin + y * y_step + x * x_step`, in that order, so that the first sum does for a whole row.
    fn linear(&self, origin: u32, scalar: Scalar, len: u32) -> Vec<Word<'b>> {
        let (ty, x_step, y_step) = (arithmetic_type(scalar), origin + len, origin + 2 * len);
        let mut value = self.parameters(self.b.word(origin), len);
        let [x, y] = self.place();
        for (whole, step) in [(y, y_step), (x, x_step)] {
            let position = match ty {
                Type::Int | Type::Uint => vec![whole],
                Type::Long | Type::Ulong => vec![whole, self.b.word(0)],
                Type::Float => vec![whole.int_to_float().bits()],
                Type::Double => component(Math::ToDouble, Type::Ulong, &[&[whole, self.b.word(0)]]),
            };
            let steps = self.parameters(self.b.word(step), len);
            let moved = |(start, step): (&[Word<'b>], &[Word<'b>])| {
                if ty == Type::Float {
                    return vec![position[0].float().mul_add(step[0].float(), start[0].float()).canonical().bits()];
                }
                component(Math::Add, ty, &[start, &component(Math::Mul, ty, &[&position, step])])
            };
            value = value.chunks(position.len()).zip(steps.chunks(position.len())).flat_map(moved).collect();
        }
        value.into_iter().map(|word| narrowed(word, scalar)).collect()
    }

    pub(super) fn write_outputs(&mut self) {
        if !self.arrive(self.listing.instructions.len()) {
            return;
        }
        self.report_counts();
        if self.seat.is_some() {
            return;
        }
        let mut discarded = self.get(cell::DEMOTED) | !self.get(cell::ALIVE);
        let mut outputs = Vec::new();
        for (key, scalar, slots) in self.listing.results() {
            let values = slots.map_or_else(|| self.get_all(cell::SRC), |slots| self.read(slots));
            if key == PortKey::BuiltIn(BuiltIn::SampleMask) {
                let covered = self.built_in(BuiltIn::SampleMask)[0];
                discarded = discarded | (values[0] & covered).eq(0);
            }
            outputs.push(Output { key, scalar, values });
        }
        if self.setup.watch.finds_faults() {
            self.report_outputs(&outputs, self.in_use.and_not(discarded | self.muted));
        }
        for depth in outputs.iter_mut().filter(|it| it.key == PortKey::BuiltIn(BuiltIn::FragDepth)) {
            depth.values[0] = depth.values[0].float().clamp(0.0, 1.0).bits();
        }
        if let Some(fragment) = &self.fragment {
            return self.write_attachments(fragment, &outputs, discarded);
        }
        match self.setup.target {
            Target::Values => {
                self.put_rows([(row::output::DISCARDED, discarded)]);
                self.put_rows((row::output::SLOTS..).zip(outputs.into_iter().flat_map(|output| output.values)));
            }
            Target::Pixels => self.put_rows([(row::output::PIXEL, self.pixel(&outputs).and_not(discarded))]),
        }
    }

    fn report_outputs(&mut self, outputs: &[Output<'b>], lanes: Word<'b>) {
        for (index, (output, (.., slots))) in outputs.iter().zip(self.listing.results()).enumerate() {
            let cells = slots.map_or(cell::SRC, |slots| self.layout.cells(slots));
            if output.scalar.is_float() {
                let origins = self.get_all(self.layout.shifted(Plane::Origins, cells.clone()));
                self.report_arrivals(
                    Sink::Output(index),
                    &Followed::all(&output.values, &origins, output.scalar.slots()),
                    lanes,
                );
                self.check_target(output.key, &output.values, &origins, lanes);
            }
            if self.has_plane(Plane::Unwritten) {
                let shadows = self.get_all(self.layout.shifted(Plane::Unwritten, cells));
                // An output need not be written.
                let any = shadows.into_iter().fold(self.b.word(0), |any, it| any.umax(it & it.ne(UNREAD)));
                self.report_unwritten(Sink::Output(index), any, lanes);
            }
        }
    }

    /// The lowest location as 8-bit RGBA. Components that it lacks are 0, and 1 for alpha.
    fn pixel(&self, outputs: &[Output<'b>]) -> Word<'b> {
        let mut channels = [0, 0, 0, 255].map(|byte| self.b.word(byte));
        for Output { key, scalar, values } in outputs {
            let Some(first_slot) = self.listing.colour_component(*key) else { continue };
            let covered = channels.iter_mut().skip((first_slot / scalar.slots()) as usize);
            for (channel, words) in covered.zip(values.chunks(scalar.slots() as usize)) {
                *channel = intensity(*scalar, words).clamp(0.0, 1.0).mul_add(255.0, 0.5).to_int();
            }
        }
        channels.into_iter().zip([0, 8, 16, 24]).fold(self.b.word(0), |pixel, (byte, shift)| pixel | (byte << shift))
    }
}

/// A slot of that type, from a number that was computed in whole words.
pub(super) fn narrowed(word: Word<'_>, scalar: Scalar) -> Word<'_> {
    match scalar {
        Scalar::Float(16) => component(Math::RoundToHalf, Type::Float, &[&[word]])[0],
        Scalar::BFloat => component(Math::RoundToBFloat, Type::Float, &[&[word]])[0],
        _ => word & occupied_bits(scalar),
    }
}

/// A float that is the same as the number once both are clamped to between 0 and 1.
fn intensity<'b>(scalar: Scalar, words: &[Word<'b>]) -> Float<'b> {
    let (low, high) = (words[0], words[words.len() - 1]);
    match scalar {
        Scalar::Float(64) => component(Math::ToFloat, Type::Double, &[words])[0].float(),
        Scalar::Float(_) | Scalar::BFloat => low.float(),
        Scalar::Int(64) => component(Math::ToFloat, Type::Long, &[words])[0].float(),
        Scalar::Int(bits) => (low << u32::from(32 - bits)).int_to_float(),
        Scalar::Uint(_) | Scalar::Bool | Scalar::Address => (low | high).umin(1).int_to_float(),
    }
}
