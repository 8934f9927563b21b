//! Finds a draw's vertices and indices in buffers and meshes.

use std::borrow::Cow;

use super::buffer_types::array_of;
use super::built_ins::BuiltInPart;
use super::inputs::Feeder;
use super::names::{FedPort, Inlet};
use super::store::Store;
use crate::error::{Error, Result, bail, ensure};
use crate::execute::abi::Feed;
use crate::execute::abi::draw::Fetch;
use crate::execute::kernel::MemoryId;
use crate::job::control::Access;
use crate::job::data::drawing::{Attribute, Drawing, Indices, Source};
use crate::job::data::{Input, Part, from_array};
use crate::job::mesh::{self, Mesh, MeshAttribute};
use crate::limits;
use crate::listing::{BuiltIn, DataShape, Form, PortKey, Scalar, Stage, without_subscript};
use crate::resource::{Format, Numeric};

/// Which vertices a draw takes, and how often.
pub(in crate::job) struct Vertices {
    pub indices: Option<IndexMemory>,
    pub count: u32,
    pub base_vertex: i32,
    pub base_instance: u32,
    pub instances: u32,
}

pub(in crate::job) struct IndexMemory {
    pub memory: MemoryId,
    pub bits: u32,
    pub first: u32,
}

impl<'a> Feeder<'_, 'a> {
    pub(super) fn note_held(&mut self, is_per_instance: bool, count: usize) {
        let (fewest, count) = (&mut self.held[usize::from(is_per_instance)], count.try_into().unwrap_or(u32::MAX));
        *fewest = Some(fewest.map_or(count, |fewest| fewest.min(count)));
    }

    /// Gives its memory and its bytes. An array's numbers become those of `element`, which are then packed.
    fn memory_of(
        &mut self,
        source: &'a mut Source,
        element: impl FnOnce() -> Result<DataShape>,
        access: Access,
    ) -> Result<(MemoryId, usize)> {
        let bytes = match source {
            Source::Bytes(Cow::Owned(bytes)) if access == Access::Take => Cow::Owned(std::mem::take(bytes)),
            Source::Bytes(bytes) => Cow::Borrowed(&**bytes),
            Source::Array(array) => Cow::Owned(from_array::lay_out(array, &array_of(element()?)?)?),
            Source::Named(name) => {
                let sharing =
                    self.sharing.as_mut().expect("a job that reads vertices from a named buffer is a sequence");
                let share = sharing.named.buffer(&Part::all_of(name), 0)?;
                return Ok((sharing.memory(share.clone(), &mut self.stores)?, share.len));
            }
            Source::Mesh(_) => unreachable!("a mesh says how its attributes lie"),
        };
        let len = bytes.len();
        if len as u64 > limits::RESOURCE_BYTES {
            return Err(Error::limit(format!("its {len} bytes are past the limit of {}", limits::RESOURCE_BYTES)));
        }
        Ok((self.stores.add(Store::of_bytes(bytes), true, true)?, len))
    }

    fn scalar_of(&self, fed: &FedPort) -> Scalar {
        self.listing.scalar_of(self.listing.inputs[fed.port].slots)
    }

    pub(super) fn feed_attribute(
        &mut self,
        attribute: &'a mut Attribute,
        mesh: Option<&'a Mesh>,
        inlet: &Inlet,
        access: Access,
    ) -> Result<()> {
        ensure!(self.listing.stage == Stage::Vertex, "only a vertex shader reads an input from a buffer");
        let Inlet::Ports(ports) = inlet else { bail!("a built-in cannot be read from a buffer") };
        let Attribute { ref mut source, format, offset, stride, is_per_instance } = *attribute;
        let (Some(first), Some(last)) = (ports.first(), ports.last()) else { return Ok(()) };
        let is_laid_out = format.is_some() || offset != 0 || stride.is_some();
        if let Source::Mesh(name) = source {
            ensure!(!is_laid_out && !is_per_instance, "a mesh's attribute has its own format, and is for each vertex");
            let mesh = mesh.ok_or_else(|| Error::invalid("the job has no `mesh`"))?;
            let lacking =
                || Error::invalid(format!("the mesh has no `{name}`")).suggesting(name, mesh.attribute_names());
            return self.feed_from_mesh(mesh.attribute(name).ok_or_else(lacking)?, ports);
        }
        ensure!(
            !is_laid_out || !matches!(source, Source::Array(_)),
            "a .npy file has its own format, offset and stride"
        );
        ensure!(
            stride.is_none_or(|it| it <= limits::VERTEX_STRIDE),
            "its `stride` is past the limit of {} bytes",
            limits::VERTEX_STRIDE
        );

        let packed_bytes = |fed: &FedPort| 4 * fed.first_number as u32 * self.scalar_of(fed).slots();
        let location_of = |fed: &FedPort| self.place_of(fed).0;
        let start_of = |fed: &FedPort| {
            format.map_or(packed_bytes(fed), |it| (location_of(fed) - location_of(first)) * it.texel_bytes() as u32)
        };
        let starts: Vec<u32> = ports.iter().map(start_of).collect();
        let bytes =
            start_of(last) + format.map_or(4 * self.listing.inputs[last.port].slots.len, |it| it.texel_bytes() as u32);
        let scalar = in_whole_words(self.scalar_of(last));
        let element = || {
            DataShape::new(Form::Array {
                element: DataShape::vector(scalar, 1),
                length: Some(bytes / scalar.bytes()),
                stride: scalar.bytes(),
            })
        };
        let (memory, len) = self.memory_of(source, element, access)?;
        ensure!(offset as usize <= len, "its `offset` is past the {len} bytes that there are");
        let stride = stride.unwrap_or(bytes);
        if stride > 0 {
            let held = (len - offset as usize).checked_sub(bytes as usize).map_or(0, |rest| rest / stride as usize + 1);
            let wanted = self.vertices.filter(|_| !is_per_instance).unwrap_or(0);
            ensure!(held >= wanted as usize, "there are {held} values of {bytes} bytes for {wanted} vertices");
            self.note_held(is_per_instance, held);
        }
        for (fed, start) in ports.iter().zip(starts) {
            self.feed_port(
                fed,
                Fetch {
                    memory,
                    offset: offset + start,
                    stride,
                    is_per_instance,
                    format,
                    first_component: 0,
                    srgb_table: memory,
                },
            )?;
        }
        Ok(())
    }

    /// Its location and its component.
    fn place_of(&self, fed: &FedPort) -> (u32, u32) {
        match self.listing.inputs[fed.port].key {
            PortKey::Location { location, component, .. } => (location, component),
            PortKey::BuiltIn(_) => unreachable!("a built-in is no port of an inlet"),
        }
    }

    fn feed_port(&mut self, fed: &FedPort, mut fetch: Fetch) -> Result<()> {
        let (scalar, (location, component)) = (self.scalar_of(fed), self.place_of(fed));
        if let Some(format) = fetch.format {
            let fits = format.is_integer() != scalar.is_float()
                && format.is_64_bit() == (scalar.slots() == 2)
                && !format.is_depth();
            ensure!(
                fits,
                "location {location} is of type {}, which cannot be read from {}",
                scalar.name(),
                format.name()
            );
            fetch.first_component = component;
            if format.numeric() == Numeric::Srgb {
                fetch.srgb_table = self.stores.add_srgb_table()?;
            }
        }
        self.feeds[fed.port] = Feed::Attribute(fetch);
        Ok(())
    }

    fn feed_from_mesh(
        &mut self,
        MeshAttribute { components, is_integer, words }: MeshAttribute<'a>,
        ports: &[FedPort],
    ) -> Result<()> {
        for fed in ports {
            let is_converted = is_integer && self.scalar_of(fed).is_float();
            let store = match is_converted {
                true => Store::of_words(words.iter().map(|&whole| (whole as f32).to_bits()).collect()),
                false => Store::Borrowed(words),
            };
            let memory = self.stores.add(store, true, true)?;
            let format = Format::plain(
                if is_integer && !is_converted { Numeric::Uint } else { Numeric::Float },
                32,
                components as usize,
            );
            let stride = 4 * components;
            self.feed_port(
                fed,
                Fetch {
                    memory,
                    offset: 0,
                    stride,
                    is_per_instance: false,
                    format,
                    first_component: 0,
                    srgb_table: memory,
                },
            )?;
        }
        Ok(())
    }

    /// Gives each input that has nothing yet the attribute that its name means.
    fn feed_by_names(&mut self, mesh: &'a Mesh) -> Result<()> {
        for input in self.listing.located_inputs() {
            if self.feeds[input.index] != Feed::Zero || !self.listing.reads(input.port) {
                continue;
            }
            let text = self.listing.slots_text(input.port.slots);
            let (name, location) = (without_subscript(&text), input.location);
            let semantic = self.listing.declaration_of_port(input.port).map(|it| it.label.as_str());
            // TEXCOORD is also HLSL's word for any other data, so the name comes first.
            let meant = mesh::attribute_for(name).or_else(|| mesh::attribute_for(semantic?));
            let Some(attribute) = meant.and_then(|meant| mesh.attribute(meant)) else {
                let known = mesh.attribute_names().collect::<Vec<_>>().join("`, `");
                return Err(Error::invalid(format!("the mesh has nothing for the input `{name}` at location {location}; it has `{known}`"))
                    .with_help(format!(r#"set a value for it, or in a job's `inputs` write `"location:{location}": {{"mesh": NAME}}` with one of those"#)));
            };
            self.feed_from_mesh(attribute, &[FedPort { port: input.index, first_number: 0 }])?;
        }
        Ok(())
    }

    fn indices_of(&mut self, indices: &'a mut Indices, access: Access) -> Result<(IndexMemory, u32)> {
        let Indices { ref mut source, bits, first, count } = *indices;
        ensure!(matches!(bits, 8 | 16 | 32), "an index has 8, 16 or 32 bits, not {bits}");
        let (memory, len) = self.memory_of(source, || Ok(DataShape::vector(Scalar::Uint(bits as u8), 1)), access)?;
        ensure!(len.is_multiple_of(bits as usize / 8), "{len} bytes are not a whole number of indices of {bits} bits");
        let all = (len / (bits as usize / 8)) as u32;
        let count = count.unwrap_or(all.saturating_sub(first));
        ensure!(
            first.checked_add(count).is_some_and(|end| end <= all),
            "there are {all} indices, so not {count} after the first {first}"
        );
        Ok((IndexMemory { memory, bits, first }, count))
    }

    /// Comes after all inputs.
    pub(super) fn vertices_of(
        &mut self,
        drawing: &'a mut Drawing,
        mesh: Option<&'a Mesh>,
        access: Access,
    ) -> Result<Vertices> {
        let (base_vertex, base_instance) = (drawing.base_vertex.unwrap_or(0), drawing.base_instance.unwrap_or(0));
        let indexed = match (&mut drawing.indices, mesh) {
            (Some(indices), _) => Some(self.indices_of(indices, access).map_err(|error| error.within("indices"))?),
            (None, Some(mesh)) => {
                let memory = self.stores.add(Store::Borrowed(mesh.indices()), true, true)?;
                Some((IndexMemory { memory, bits: 32, first: 0 }, mesh.indices().len() as u32))
            }
            (None, None) => None,
        };
        mesh.map_or(Ok(()), |mesh| self.feed_by_names(mesh))?;
        let [held_vertices, held_instances] = self.held;
        let counted = indexed.as_ref().map(|(_, count)| *count).or(self.vertices);
        let Some(count) = counted.or(held_vertices.map(|held| held.saturating_sub(base_vertex.max(0) as u32))) else {
            return Err(Error::invalid("nothing says how many vertices the draw has")
                .with_help("give `vertices`, `indices`, a mesh, or an input with a value for each"));
        };
        let instances =
            drawing.instances.or(held_instances.map(|held| held.saturating_sub(base_instance))).unwrap_or(1);
        if u64::from(count) * u64::from(instances) > limits::INVOCATIONS {
            return Err(Error::limit(format!("the draw is past the limit of {} vertices", limits::INVOCATIONS)));
        }
        for (built_in, base) in
            [(BuiltIn::BaseVertex, i64::from(base_vertex)), (BuiltIn::BaseInstance, base_instance.into())]
        {
            if base != 0 {
                self.feed_built_in(&Input::Constant(base.into()), BuiltInPart { built_in, component: None })?;
            }
        }
        Ok(Vertices { indices: indexed.map(|(indices, _)| indices), count, base_vertex, base_instance, instances })
    }
}

/// The type that an input is stored as, if no format says otherwise.
fn in_whole_words(scalar: Scalar) -> Scalar {
    match scalar {
        _ if scalar.slots() == 2 => scalar,
        _ if scalar.is_float() => Scalar::Float(32),
        Scalar::Int(_) => Scalar::Int(32),
        _ => Scalar::Uint(32),
    }
}
