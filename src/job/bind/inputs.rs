//! Turns a job's stage inputs into words for the kernel.

use std::ops::Range;

use super::built_ins::{BuiltInPart, Holding};
use super::names::{FedPort, Inlet};
use super::shared::Sharing;
use super::store::{Store, Stores};
use crate::error::{Result, ensure};
use crate::execute::abi::draw::Fetch;
use crate::execute::abi::{BuiltInFeed, Feed};
use crate::job::data::Input;
use crate::job::data::value::Value;
use crate::listing::{BuiltIn, Listing, Number, Scalar, Stage};

/// Whether or not the shader reads them all.
const COMPONENTS_IN_A_LOCATION: usize = 4;

pub(super) struct Feeder<'l, 'a> {
    pub listing: &'l Listing,
    /// None if a draw is to find out how many there are.
    pub vertices: Option<u32>,
    pub draws_vertices: bool,
    /// The inputs' words are appended to these.
    pub parameters: Vec<u32>,
    /// For each input port, where its words are.
    pub feeds: Vec<Feed>,
    pub built_ins: Vec<BuiltInFeed>,
    pub stores: Stores<'a>,
    pub sharing: Option<Sharing<'l>>,
    /// The fewest vertices, and instances, that one of the inputs has values for.
    pub held: [Option<u32>; 2],
}

/// An input's values, and the kind of feed that reads them.
struct Spread {
    feed_from: fn(u32) -> Feed,
    values: Vec<Vec<Number>>,
    /// If any index may ask for a value: whether that is the instance's.
    is_per_instance: Option<bool>,
}

impl Spread {
    fn most_numbers(&self) -> usize {
        self.values.iter().map(Vec::len).max().unwrap_or(0)
    }

    fn require_room(&self, room: usize) -> Result<()> {
        let most = self.most_numbers();
        ensure!(most <= room, "{most} numbers are too many: it has {room} components");
        Ok(())
    }
}

impl Feeder<'_, '_> {
    pub fn feed(&mut self, key: &str, input: &Input, inlet: &Inlet) -> Result<()> {
        match inlet {
            Inlet::Ports(ports) => self.feed_ports(key, input, ports),
            Inlet::BuiltIn(part) => self.feed_built_in(input, *part),
        }
    }

    fn feed_ports(&mut self, key: &str, input: &Input, ports: &[FedPort]) -> Result<()> {
        let Some(last) = ports.last() else { return Ok(()) };
        let listing = self.listing;
        let spread = self.spread(input)?;
        let is_location = key.starts_with("location:");
        let last_scalar = listing.scalar_of(listing.inputs[last.port].slots);
        let mut room = if is_location { COMPONENTS_IN_A_LOCATION } else { 0 };
        for &FedPort { port, first_number } in ports {
            let slots = listing.inputs[port].slots;
            let mut scalar = listing.scalar_of(slots);
            let end = first_number + (slots.len / scalar.slots()) as usize;
            // Vulkan wants one type in a location. Where a module has several, the last says what the job's numbers are.
            if is_location && last_scalar.bits() == scalar.bits() {
                scalar = last_scalar;
            }
            self.feeds[port] = self.append(&spread, first_number..end, scalar)?;
            room = room.max(end);
        }
        spread.require_room(room)
    }

    /// Each component has a feed of its own, and those that get no number keep their defaults.
    pub(super) fn feed_built_in(
        &mut self,
        input: &Input,
        BuiltInPart { built_in, component }: BuiltInPart,
    ) -> Result<()> {
        let Some(Holding { scalar, components }) = self.listing.holding(built_in) else { return Ok(()) };
        let is_gradient = matches!(input, Input::Linear { .. });
        ensure!(scalar != Scalar::Bool || !is_gradient, "{built_in:?} is a boolean, and takes no gradient");
        let is_compute = matches!(self.listing.stage, Stage::Compute { .. });
        ensure!(!is_compute || !is_gradient, "a compute shader takes no gradient");
        let mut spread = self.spread(input)?;
        spread.require_room(if component.is_some() { 1 } else { components as usize })?;
        let count = spread.most_numbers();
        ensure!(count > 0, "it has no numbers");
        if let (BuiltIn::VertexIndex | BuiltIn::VertexId, Input::Constant(first)) = (built_in, input) {
            spread = self.spread(&Input::Linear { origin: first.clone(), per_x: 1.into(), per_y: 0.into() })?;
        }
        let mut numbers = 0..count;
        if built_in == BuiltIn::FragCoord && component.is_none() {
            let leaves_x_and_y = spread.values.iter().flat_map(|it| it.iter().take(2)).all(|it| it.as_f64() == 0.0);
            ensure!(
                leaves_x_and_y && count > 2,
                "FragCoord's x and y are always the pixel's: write [0, 0, depth, w], or set `builtin:FragCoord.z`"
            );
            numbers.start = 2;
        }
        self.built_ins.retain(|it| it.built_in != built_in || component.is_some_and(|own| own != it.component));
        for number in numbers {
            let feed = self.append(&spread, number..number + 1, scalar)?;
            self.built_ins.push(BuiltInFeed { built_in, component: component.unwrap_or(number as u32), scalar, feed });
        }
        Ok(())
    }

    fn spread(&self, input: &Input) -> Result<Spread> {
        let (feed_from, values): (fn(u32) -> Feed, _) = match input {
            Input::Constant(value) => (Feed::Constant, vec![value.numbers()]),
            Input::Linear { origin, per_x, per_y } => (Feed::Linear, [origin, per_x, per_y].map(Value::numbers).into()),
            Input::PerInstance(values) => {
                ensure!(self.draws_vertices, "only a draw has instances");
                (Feed::PerVertex, values.iter().map(Value::numbers).collect())
            }
            Input::PerVertex(values) => {
                let (given, vertices) = (values.len(), self.vertices.unwrap_or(0));
                ensure!(self.listing.stage == Stage::Vertex, "only a vertex shader takes `values`");
                ensure!(given >= vertices as usize, "there are {given} values for {vertices} vertices");
                (Feed::PerVertex, values.iter().map(Value::numbers).collect())
            }
        };
        let is_listed = self.draws_vertices && matches!(input, Input::PerVertex(_) | Input::PerInstance(_));
        Ok(Spread { feed_from, values, is_per_instance: is_listed.then_some(matches!(input, Input::PerInstance(_))) })
    }

    /// Adds these numbers of each value to the parameters, or to a memory that reads zero past its end.
    fn append(&mut self, spread: &Spread, numbers: Range<usize>, mut scalar: Scalar) -> Result<Feed> {
        let (first, feed) = (self.parameters.len(), (spread.feed_from)(self.parameters.len() as u32));
        // The steps of a half are summed as floats, and only the sum is rounded.
        if matches!(feed, Feed::Linear(_)) && matches!(scalar, Scalar::Float(16) | Scalar::BFloat) {
            scalar = Scalar::Float(32);
        }
        for value in &spread.values {
            for at in numbers.clone() {
                let number = value.get(at).copied().unwrap_or(Number::Int(0));
                self.parameters.extend(scalar.slot_words(scalar.encode(number)?));
            }
        }
        let Some(is_per_instance) = spread.is_per_instance else { return Ok(feed) };
        let memory = self.stores.add(Store::of_words(self.parameters.split_off(first)), true, true)?;
        self.note_held(is_per_instance, spread.values.len());
        let stride = 4 * numbers.len() as u32 * scalar.slots();
        Ok(Feed::Attribute(Fetch {
            memory,
            offset: 0,
            stride,
            is_per_instance,
            format: None,
            first_component: 0,
            srgb_table: memory,
        }))
    }
}
