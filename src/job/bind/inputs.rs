//! Turns a job's stage inputs into words for the kernel.

use super::names::FedPort;
use crate::error::{Result, ensure};
use crate::execute::abi::Feed;
use crate::job::data::Input;
use crate::job::data::value::Value;
use crate::listing::{Listing, Number, Scalar, Stage};

/// Whether or not the shader reads them all.
const COMPONENTS_IN_A_LOCATION: usize = 4;

pub(super) struct Feeder<'a> {
    pub listing: &'a Listing,
    pub vertices: u32,
    /// The inputs' words are appended to these.
    pub parameters: Vec<u32>,
    /// For each input port, where its words are.
    pub feeds: Vec<Feed>,
}

impl Feeder<'_> {
    pub fn feed(&mut self, key: &str, input: &Input, ports: &[FedPort]) -> Result<()> {
        let Some(last) = ports.last() else { return Ok(()) };
        let listing = self.listing;
        let (feed_from, values): (fn(u32) -> Feed, _) = match input {
            Input::Constant(value) => (Feed::Constant, vec![value.numbers()]),
            Input::Linear { origin, per_x, per_y } => (Feed::Linear, [origin, per_x, per_y].map(Value::numbers).into()),
            Input::PerVertex(values) => {
                let (given, vertices) = (values.len(), self.vertices);
                ensure!(listing.stage == Stage::Vertex, "only a vertex shader takes `values`");
                ensure!(given >= vertices as usize, "there are {given} values for {vertices} vertices");
                (Feed::PerVertex, values.iter().map(Value::numbers).collect())
            }
        };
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
            // The steps of a half are summed as floats, and only the sum is rounded.
            if matches!(input, Input::Linear { .. }) && scalar == Scalar::Float(16) {
                scalar = Scalar::Float(32);
            }
            self.feeds[port] = feed_from(self.parameters.len() as u32);
            room = room.max(end);
            for numbers in &values {
                for at in first_number..end {
                    let number = numbers.get(at).copied().unwrap_or(Number::Int(0));
                    self.parameters.extend(scalar.slot_words(scalar.encode(number)?));
                }
            }
        }
        let most = values.iter().map(Vec::len).max().unwrap_or(0);
        ensure!(most <= room, "{most} numbers are too many: it has {room} components");
        Ok(())
    }
}
