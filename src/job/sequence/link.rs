//! Joins the outputs of a draw's vertex shader to the inputs of its fragment shader.

use std::ops::Range;

use crate::error::{Error, Result, ensure};
use crate::execute::abi::Feed;
use crate::execute::stages::draw::Record;
use crate::job::output::table::words_of;
use crate::limits;
use crate::listing::{BuiltIn, Listing, Port, PortKey, Scalar, Weighing, without_subscript};

/// An output of the vertex shader, and where its slots start among those of all.
struct Outlet<'l> {
    port: &'l Port,
    first_slot: u32,
}

struct Linker<'l> {
    vertex: &'l Listing,
    outlets: Vec<Outlet<'l>>,
    record: Record,
}

/// Gives what is kept of each vertex, and the feed of each of the fragment shader's inputs.
pub(super) fn link(vertex: &Listing, fragment: &Listing) -> Result<(Record, Vec<Feed>)> {
    let starts = vertex.results().scan(0, |next, (.., slots)| Some(std::mem::replace(next, *next + words_of(slots))));
    let outlets = vertex.outputs.iter().zip(starts).map(|(port, first_slot)| Outlet { port, first_slot }).collect();
    let mut linker = Linker { vertex, outlets, record: Record::default() };

    let mut feeds = vec![Feed::Zero; fragment.inputs.len()];
    let mut inputs: Vec<_> = fragment.inputs.iter().enumerate().filter(|(_, port)| fragment.reads(port)).collect();
    // Words are read four at a time, and flat ones from just one vertex.
    inputs.sort_by_key(|(_, port)| fragment.weighing_of(port) == Weighing::Flat);
    for (index, input) in inputs {
        let words = match input.key {
            PortKey::Location { location, component, .. } => {
                let location = linker.location_by_name(location, fragment, input)?.unwrap_or(location);
                linker.keep_location(location, component, fragment, input)?
            }
            PortKey::BuiltIn(
                it @ (BuiltIn::ClipDistance | BuiltIn::CullDistance | BuiltIn::Layer | BuiltIn::ViewportIndex),
            ) => linker.keep(it, Some(input.slots.len)),
            PortKey::BuiltIn(_) => continue,
        };
        feeds[index] = Feed::Varying(words.start as u32);
    }

    linker.record.position = linker.keep(BuiltIn::Position, Some(4)).start;
    linker.record.point_size = linker.keep(BuiltIn::PointSize, None).next();
    linker.record.clip_distances = linker.keep(BuiltIn::ClipDistance, None);
    linker.record.cull_distances = linker.keep(BuiltIn::CullDistance, None);
    if linker.record.clip_distances.len().max(linker.record.cull_distances.len()) > limits::DISTANCES {
        return Err(Error::limit(format!(
            "the vertex shader is past the limit of {} clip or cull distances",
            limits::DISTANCES
        )));
    }
    Ok((linker.record, feeds))
}

impl Linker<'_> {
    /// So many words of a built-in, with zeros for those that the shader lacks; or else those that it has and writes.
    fn keep(&mut self, built_in: BuiltIn, len: Option<u32>) -> Range<usize> {
        let outlet = self.outlets.iter().find(|it| it.port.key == PortKey::BuiltIn(built_in));
        let slots = outlet.map_or(0..0, |it| it.first_slot..it.first_slot + it.port.slots.len);
        // glslang declares all of `gl_PerVertex`, whatever is used of it.
        let len = len.unwrap_or(outlet.filter(|it| self.vertex.may_write(it.port)).map_or(0, |it| it.port.slots.len));
        let start = self.record.words();
        self.record.slots.extend(slots.map(Some).chain(std::iter::repeat(None)).take(len as usize));
        start..self.record.words()
    }

    /// The vertex shader's location for an input at this one, if a source leaves the numbers to its compiler.
    fn location_by_name(&self, location: u32, fragment: &Listing, input: &Port) -> Result<Option<u32>> {
        let Some(wanted) = fragment.declaration_of_port(input) else { return Ok(None) };
        let located = || self.vertex.outputs.iter().filter(|it| matches!(it.key, PortKey::Location { .. }));
        let declared = || located().filter_map(|it| Some((it, self.vertex.declaration_of_port(it)?)));
        if let Some((output, given)) = declared().find(|(_, given)| given.label == wanted.label) {
            let starts = first_location(self.vertex, &self.vertex.outputs, output).zip(first_location(
                fragment,
                &fragment.inputs,
                input,
            ));
            let by_name = starts.map(|(theirs, own)| theirs + (location - own));
            return Ok(by_name.filter(|_| !given.is_numbered || !wanted.is_numbered));
        }
        if wanted.is_numbered || declared().count() < located().count().max(1) {
            return Ok(None);
        }
        let label = &wanted.label;
        Err(Error::invalid(format!("the fragment shader reads `{label}`, which the vertex shader has not"))
            .with_help("a source that gives no location is matched by name or semantic")
            .suggesting(label, declared().map(|(_, given)| &given.label)))
    }

    fn keep_location(
        &mut self,
        location: u32,
        first_component: u32,
        fragment: &Listing,
        input: &Port,
    ) -> Result<Range<usize>> {
        let (start, scalar, name) = (self.record.words(), fragment.scalar_of(input.slots), name_of(fragment, input));
        for component in first_component..first_component + input.slots.len {
            let place_in = |outlet: &Outlet| match outlet.port.key {
                PortKey::Location { location: own, component: first, .. } if own == location => {
                    component.checked_sub(first).filter(|&at| at < outlet.port.slots.len)
                }
                _ => None,
            };
            let Some((outlet, at)) = self.outlets.iter().find_map(|outlet| Some((outlet, place_in(outlet)?))) else {
                return Err(self.lacking(location, component, &name));
            };
            let (given, given_name) = (self.vertex.scalar_of(outlet.port.slots), name_of(self.vertex, outlet.port));
            ensure!(
                is_alike(given, scalar),
                "at location {location}, the vertex shader's `{given_name}` is of type {}, but the fragment shader's `{name}` of type {}",
                given.name(),
                scalar.name()
            );
            self.record.slots.push(Some(outlet.first_slot + at));
        }
        Ok(start..self.record.words())
    }

    fn lacking(&self, location: u32, component: u32, name: &str) -> Error {
        let located = self.outlets.iter().filter_map(|it| match it.port.key {
            PortKey::Location { location, .. } => Some((location, name_of(self.vertex, it.port))),
            PortKey::BuiltIn(_) => None,
        });
        let located: Vec<_> = located.collect();
        let what = if located.iter().any(|(own, _)| *own == location) {
            format!("no component {component}")
        } else {
            "no output".into()
        };
        let error = Error::invalid(format!(
            "the fragment shader reads `{name}` at location {location}, where the vertex shader has {what}"
        ));
        match located.iter().find(|(own, own_name)| *own != location && own_name == name) {
            Some((own, _)) => error.with_help(format!("the vertex shader has its `{name}` at location {own}")),
            None => error,
        }
    }
}

/// That of the variable which the port is a part of.
fn first_location(listing: &Listing, all: &[Port], port: &Port) -> Option<u32> {
    let start_of = |port: &Port| listing.variable_at(port.slots.start).map(|variable| variable.start);
    let location_of =
        |port: &Port| if let PortKey::Location { location, .. } = port.key { Some(location) } else { None };
    all.iter().filter(|other| start_of(other) == start_of(port)).filter_map(location_of).min()
}

fn name_of(listing: &Listing, port: &Port) -> String {
    without_subscript(&listing.slots_text(port.slots)).to_owned()
}

/// Signed and unsigned integers have the same bits.
fn is_alike(a: Scalar, b: Scalar) -> bool {
    a == b || a.is_integer() && b.is_integer() && a.bits() == b.bits()
}
