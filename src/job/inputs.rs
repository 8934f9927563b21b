//! Turns a job's stage inputs into words for the kernel.

use super::Value;
use crate::error::{Error, Result, bail, ensure};
use crate::execute::abi::Feed;
use crate::listing::{Listing, Number, Port, PortKey, Stage, without_subscript};

#[derive(Clone, Debug)]
pub(super) enum Input {
    Constant(Value),
    /// The origin, and the steps in x and y.
    Linear([Value; 3]),
    PerVertex(Vec<Value>),
}

impl Input {
    pub fn from_json(value: Value) -> Result<Self> {
        const KEYS: [&str; 4] = ["origin", "per_x", "per_y", "values"];
        let Value::Struct(members) = value else { return Ok(Input::Constant(value)) };
        let (count, mut parts) = (members.len(), [const { Value::List(Vec::new()) }; 3]);
        for (key, value) in members {
            match (KEYS.iter().position(|known| *known == key), value) {
                (Some(3), Value::List(values)) if count == 1 => return Ok(Input::PerVertex(values)),
                (Some(3), _) => bail!("`values` takes a list with a value for each vertex, and no other key beside it"),
                (Some(at), value) => parts[at] = value,
                (None, _) => return Err(Error::invalid(format!("unknown key `{key}`")).suggesting(&key, KEYS)),
            }
        }
        Ok(Input::Linear(parts))
    }
}

/// The inputs at locations, each with its index, location and component.
pub(super) fn located(listing: &Listing) -> impl Iterator<Item = (usize, &Port, u32, u32)> {
    listing.inputs.iter().enumerate().filter_map(|(index, port)| match port.key {
        PortKey::Location { location, component, .. } => Some((index, port, location, component)),
        PortKey::BuiltIn(_) => None,
    })
}

/// The inputs that a key names, each with the position of its first number in the value. None if the key is unknown.
pub(super) fn ports_named(listing: &Listing, key: &str) -> Option<Vec<(usize, usize)>> {
    let located = located(listing);
    let each = |port: &Port| listing.scalar_of(port.slots).slots();
    if let Some(wanted) = key.strip_prefix("location:").and_then(|number| number.parse::<u32>().ok()) {
        return Some(
            located
                .filter(|it| it.2 == wanted)
                .map(|(index, port, _, component)| (index, (component / each(port)) as usize))
                .collect(),
        );
    }
    let is_named = |port: &Port| {
        let name = listing.slots_text(port.slots);
        let rest = name.strip_prefix(key).or_else(|| name.split_once('.')?.1.strip_prefix(key));
        rest.is_some_and(|rest| without_subscript(rest).is_empty() || rest.starts_with(['.', '[', '(']))
    };
    let mut next = 0;
    let found: Vec<_> = located
        .filter(|it| is_named(it.1))
        .map(|(index, port, ..)| {
            next += (port.slots.len / each(port)) as usize;
            (index, next - (port.slots.len / each(port)) as usize)
        })
        .collect();
    Some(found).filter(|found| !found.is_empty())
}

pub(super) fn names(listing: &Listing) -> impl Iterator<Item = String> {
    located(listing).filter_map(|(_, port, ..)| Some(listing.variable_at(port.slots.start)?.name.clone()))
}

/// Appends the input's words to `parameters`, and notes in `feeds` where they are.
pub(super) fn feed(
    listing: &Listing,
    key: &str,
    input: &Input,
    vertices: u32,
    parameters: &mut Vec<u32>,
    feeds: &mut [Feed],
) -> Result<()> {
    let Some(ports) = ports_named(listing, key) else {
        return Err(Error::invalid(format!("the shader has no input `{key}`")).suggesting(key, names(listing)));
    };
    let (make, values): (fn(u32) -> Feed, &[Value]) = match input {
        Input::Constant(value) => (Feed::Constant, std::slice::from_ref(value)),
        Input::Linear(parts) => (Feed::Linear, parts),
        Input::PerVertex(values) => {
            ensure!(listing.stage == Stage::Vertex || ports.is_empty(), "only a vertex shader takes `values`");
            ensure!(
                values.len() >= vertices as usize || ports.is_empty(),
                "there are {} values for {vertices} vertices",
                values.len()
            );
            (Feed::PerVertex, values)
        }
    };
    let values: Vec<Vec<Number>> = values.iter().map(Value::numbers).collect();
    // A location has four components, whether or not the shader reads them all.
    let mut room = if key.starts_with("location:") { 4 } else { 0 };
    for &(index, first) in &ports {
        let (slots, scalar) = (listing.inputs[index].slots, listing.scalar_of(listing.inputs[index].slots));
        let count = (slots.len / scalar.slots()) as usize;
        // Vulkan wants one type in a location. Where a module has several, the last says what the job's numbers are.
        let last = ports.last().map_or(scalar, |&(last, _)| listing.scalar_of(listing.inputs[last].slots));
        let scalar = if key.starts_with("location:") && last.bits() == scalar.bits() { last } else { scalar };
        // The steps of a half are summed as floats, and only the sum is rounded.
        let stored = if matches!(input, Input::Linear(_)) && scalar.is_float() && scalar.bits() == 16 {
            crate::listing::Scalar::Float(32)
        } else {
            scalar
        };
        (feeds[index], room) = (make(parameters.len() as u32), room.max(first + count));
        for (numbers, at) in values.iter().flat_map(|numbers| (first..first + count).map(move |at| (numbers, at))) {
            parameters.extend(stored.slot_words(stored.encode(numbers.get(at).copied().unwrap_or(Number::Int(0)))?));
        }
    }
    let most = values.iter().map(Vec::len).max().unwrap_or(0);
    ensure!(most <= room || ports.is_empty(), "{most} numbers are too many: it has {room} components");
    Ok(())
}
