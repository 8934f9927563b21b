//! Fits a job to a listing: the memory behind each resource, and what the kernel must be specialised to.

use indexmap::IndexMap;

use super::inputs::{self, Input};
use super::{Bytes, Given, Job, Value, value};
use crate::error::{bail, ensure};
use crate::kernel::MemoryId;
use crate::kernel::lift::{Bound, FIRST_LENGTH, Feed};
use crate::listing::{Binding, BufferKind, Count, Dialect, Listing, Resource, ResourceKind, Shape, without_subscript};
use crate::{Error, Image, Result, Sampler, limits};

/// What is behind a [`MemoryId`] during a run.
pub(crate) enum Store<'a> {
    Borrowed(&'a [u32]),
    InPlace(&'a mut [u32]),
    /// `len` is in bytes. If they are a copy of the caller's, they go back there after the run.
    Owned {
        words: Vec<u32>,
        len: usize,
        origin: Option<&'a mut [u8]>,
    },
    Image(Image),
    /// Each thread has its own, of this many words for a workgroup.
    Workgroup(usize),
}

pub(crate) struct Bindings<'a> {
    pub stores: Vec<Store<'a>>,
    pub bound: Vec<Vec<Bound>>,
    pub feeds: Vec<Feed>,
}

/// Variables that share a binding share its memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Binding(Binding),
    PushConstants,
    Itself(usize),
}

/// All that is known of one element of one binding.
#[derive(Default)]
struct Element<'a> {
    bytes: Option<Source<'a>>,
    /// Each with its name, shape and byte offset.
    values: Vec<(&'a str, &'a Value, Shape, usize)>,
    image: Option<&'a Image>,
    sampler: Option<Sampler>,
    memory: Option<MemoryId>,
}

enum Source<'a> {
    Read(&'a [u8]),
    InPlace(&'a mut [u8]),
}

type Elements<'a> = IndexMap<(Owner, u32), Element<'a>>;

fn owner(listing: &Listing, index: usize) -> Owner {
    match &listing.resources[index] {
        Resource { binding: Some(binding), .. } => Owner::Binding(*binding),
        Resource { kind: ResourceKind::Buffer(BufferKind::PushConstant, _), .. } => Owner::PushConstants,
        _ => Owner::Itself(index),
    }
}

/// `("lights", 2, ".range")` for `lights[2].range`.
fn split_element(key: &str) -> (&str, Option<u32>, &str) {
    let (name, rest) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
    let indexed = rest
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
    indexed.map_or((name, None, rest), |(index, rest)| (name, Some(index), rest))
}

impl Resource {
    /// The resource and element that a key names. None for a binding that none of them has.
    pub(crate) fn find<'r>(all: impl Iterator<Item = &'r Resource> + Clone, key: &str) -> Result<Option<(usize, u32)>> {
        let (name, element, rest) = split_element(key);
        let binding = name
            .split_once(':')
            .and_then(|(set, binding)| Some(Binding { set: set.parse().ok()?, binding: binding.parse().ok()? }));
        let is_named = |it: &Resource| {
            binding.map_or_else(|| it.root_names().contains(&name), |binding| it.binding == Some(binding))
        };
        match all.clone().position(is_named) {
            Some(index) if rest.is_empty() => Ok(Some((index, element.unwrap_or(0)))),
            None if binding.is_some() && rest.is_empty() => Ok(None),
            _ => Err(Error::invalid(format!("`{key}` is neither SET:BINDING nor a resource of the shader"))
                .suggesting(name, all.flat_map(Resource::root_names))),
        }
    }
}

impl Listing {
    /// The resources, elements and parts that a name may mean. Those that it names in full hide the others.
    fn fields_named(&self, key: &str) -> Vec<(usize, u32, Shape, usize)> {
        let buffers = self.resources.iter().enumerate().filter_map(|(index, it)| Some((index, it, it.buffer()?)));
        let buffers = buffers.filter(|(.., (kind, _))| *kind != BufferKind::Workgroup);
        let (name, element, after_element) = split_element(key);
        let found = |in_full: bool| -> Vec<_> {
            let field = |(index, resource, (_, shape)): (usize, &Resource, (BufferKind, &Shape))| {
                let (element, path) = match resource.count {
                    Count::Single if in_full == resource.name.is_empty() => (0, key),
                    _ if !in_full || resource.name != name => return None,
                    Count::Single => (0, &key[name.len()..]),
                    _ => (element?, after_element),
                };
                value::follow(shape, path).map(|(shape, offset)| (index, element, shape, offset))
            };
            buffers.clone().filter_map(field).collect()
        };
        Some(found(true)).filter(|found| !found.is_empty()).unwrap_or_else(|| found(false))
    }

    fn settable_names(&self) -> Vec<String> {
        let buffers = self.resources.iter().filter_map(|it| Some((it, it.shape()?)));
        let names = buffers.flat_map(|(it, shape)| {
            value::member_names(shape).into_iter().chain([without_subscript(&it.name).to_owned()])
        });
        names.filter(|name| !name.is_empty()).chain(inputs::names(self)).collect()
    }
}

impl<'a> Bindings<'a> {
    pub fn new(listing: &Listing, job: &'a mut Job) -> Result<Self> {
        let mut elements = Elements::new();
        elements.entry((Owner::PushConstants, 0)).or_default().bytes = Some(Source::Read(&job.push_constants));
        for (key, given) in &mut job.resources {
            if let Some((index, element)) = Resource::find(listing.resources.iter(), key)? {
                let entry = elements.entry((owner(listing, index), element)).or_default();
                entry.take(listing, index, key, given).map_err(|error| error.within(format!("binding {key}")))?;
            }
        }
        let mut stage_inputs: Vec<(&str, std::borrow::Cow<Input>)> =
            job.inputs.iter().map(|(key, it)| (&**key, std::borrow::Cow::Borrowed(it))).collect();
        for (key, value) in &job.values {
            match &listing.fields_named(key)[..] {
                [(index, element, shape, offset)] => {
                    elements.entry((owner(listing, *index), *element)).or_default().values.push((
                        key,
                        value,
                        shape.clone(),
                        *offset,
                    ));
                }
                [] if inputs::ports_named(listing, key).is_some() => {
                    stage_inputs.push((key, std::borrow::Cow::Owned(Input::Constant(value.clone()))))
                }
                [] => unknown_name(listing, key, &job.values)?,
                several => {
                    let names: Vec<_> = several
                        .iter()
                        .map(|(index, ..)| format!("`{}.{key}`", listing.resources[*index].name))
                        .collect();
                    bail!("`{key}` could be {}", names.join(" or "));
                }
            }
        }

        let immutables = listing.immutables.iter().fold(Vec::new(), |mut words, (&slot, &bits)| {
            words.resize(slot as usize, 0);
            words.push(bits);
            words
        });
        let mut bindings = Self {
            stores: vec![owned(Vec::new()), owned(immutables)],
            bound: Vec::new(),
            feeds: vec![Feed::Zero; listing.inputs.len()],
        };
        let mut total = 0;
        for (index, resource) in listing.resources.iter().enumerate() {
            let described = || {
                format!(
                    "binding {}`{}`",
                    resource.binding.map(|it| format!("{it}, ")).unwrap_or_default(),
                    resource.root_names().join("`, `")
                )
            };
            let bound =
                bindings.bind(listing, index, &mut elements, &mut total).map_err(|error| error.within(described()))?;
            bindings.bound.push(bound);
        }
        let mut parameters = job.workgroups.to_vec();
        parameters.resize(FIRST_LENGTH as usize, 0);
        parameters.extend(bindings.stores.iter().map(|store| store.len() as u32));
        for (key, input) in stage_inputs {
            let fed = inputs::feed(listing, key, &input, job.vertices, &mut parameters, &mut bindings.feeds);
            fed.map_err(|error| error.within(format!("input `{key}`")))?;
        }
        bindings.stores[0] = owned(parameters);
        Ok(bindings)
    }

    /// `total` counts the bytes of zeros and copies so far.
    fn bind(
        &mut self,
        listing: &Listing,
        index: usize,
        elements: &mut Elements<'a>,
        total: &mut u64,
    ) -> Result<Vec<Bound>> {
        let (resource, owner_key) = (&listing.resources[index], owner(listing, index));
        let sharers = || {
            listing
                .resources
                .iter()
                .enumerate()
                .filter(|(other, _)| owner(listing, *other) == owner_key)
                .map(|(_, it)| it)
        };
        let given = elements
            .keys()
            .filter(|(key, _)| *key == owner_key)
            .map(|(_, element)| element.saturating_add(1))
            .max()
            .unwrap_or(1);
        let count = match resource.count {
            Count::Single => 1,
            Count::Array(count) => count,
            Count::Unbounded => given.min(limits::RESOURCES),
        };
        ensure!(
            given <= count || sharers().count() > 1,
            "the job gives {given} elements, but there is room for {count}"
        );
        let constant = !sharers().any(Resource::is_writable);
        let fixed = sharers().filter_map(Resource::shape).map(Shape::fixed_bytes).max().unwrap_or(0) as usize;
        let bind_element = |number: u32| {
            let element = elements.entry((owner_key, number)).or_default();
            let image = resource
                .image()
                .map(|ty| element.image.map_or(Ok(Image::blank(ty)), |image| image.check(ty).map(|()| image.clone())))
                .transpose()?;
            let (layout, sampler) =
                (image.as_ref().map(|image| image.layout().clone()), element.sampler.unwrap_or_default());
            let is_shared = resource.shape().is_some() || element.image.is_some() && image.is_some();
            if let Some(memory) = element.memory.filter(|_| is_shared) {
                return Ok(Bound { memory, layout, sampler });
            }
            let store = match (&resource.kind, image) {
                (ResourceKind::Buffer(BufferKind::Workgroup, _), _) => Store::Workgroup(fixed.div_ceil(4)),
                (ResourceKind::Buffer(..), _) => {
                    element.buffer(fixed, constant, listing.dialect == Dialect::Declared, total)?
                }
                (_, Some(image)) if constant => Store::Image(image),
                (_, Some(image)) => owned(image.words().to_vec()),
                _ => return Ok(Bound { memory: crate::kernel::lift::PARAMETERS, layout, sampler }),
            };
            let index = u16::try_from(self.stores.len())
                .map_err(|_| Error::limit("the job is past the limit of 65535 buffers and images"))?;
            self.stores.push(store);
            let memory = MemoryId { index, constant };
            element.memory = Some(memory).filter(|_| is_shared).or(element.memory);
            Ok(Bound { memory, layout, sampler })
        };
        (0..count).map(bind_element).collect()
    }
}

/// Skia's text shows only the uniforms that a shader reads, so there only a near miss of one that isn't set is wrong.
fn unknown_name(listing: &Listing, key: &str, given: &IndexMap<String, Value>) -> Result<()> {
    let (names, (root, ..)) = (listing.settable_names(), split_element(key));
    let is_near_miss = |name: &String| strsim::osa_distance(name, root) == 1 && !given.contains_key(name);
    if listing.dialect == Dialect::Skia && !names.iter().any(is_near_miss) {
        return Ok(());
    }
    Err(Error::invalid(format!("the shader has no uniform, buffer member or input `{key}`")).suggesting(root, names))
}

fn owned<'a>(mut words: Vec<u32>) -> Store<'a> {
    let len = 4 * words.len();
    words.resize(words.len().max(1), 0);
    Store::Owned { words, len, origin: None }
}

impl<'a> Element<'a> {
    fn take(&mut self, listing: &Listing, index: usize, key: &'a str, given: &'a mut Given) -> Result<()> {
        let resource = &listing.resources[index];
        let sharers = || {
            (0..listing.resources.len())
                .filter(|&other| owner(listing, other) == owner(listing, index))
                .map(|it| &listing.resources[it])
        };
        let (kind, is_buffer) = (resource.kind_name().replace('_', " "), sharers().any(|it| it.shape().is_some()));
        ensure!(given.bytes.is_none() || is_buffer, "the job gives a buffer, but the shader declares: {kind}");
        ensure!(
            given.image.is_none() || sharers().any(|it| it.image().is_some()),
            "the job gives an image, but the shader declares: {kind}"
        );
        ensure!(given.sampler.is_none() || !is_buffer, "the job gives a sampler, but the shader declares: {kind}");
        self.image = given.image.as_ref().or(self.image);
        self.sampler = given.sampler.or(self.sampler);
        match &mut given.bytes {
            Some(Bytes::Read(bytes)) => self.bytes = Some(Source::Read(bytes)),
            Some(Bytes::InPlace(bytes)) => self.bytes = Some(Source::InPlace(bytes)),
            Some(Bytes::Typed(value)) => {
                self.values.extend(resource.shape().map(|shape| (key, &*value, shape.clone(), 0)))
            }
            None => {}
        }
        Ok(())
    }

    /// A buffer is at least as long as the fixed part of its block.
    fn buffer(&mut self, fixed: usize, constant: bool, is_exact: bool, total: &mut u64) -> Result<Store<'a>> {
        let fits = |bytes: &[u8]| {
            self.values.is_empty() && bytes.len() >= fixed.max(4) && bytemuck::try_cast_slice::<u8, u32>(bytes).is_ok()
        };
        let source = self.bytes.take().unwrap_or(Source::Read(&[]));
        let len = match &source {
            Source::Read(bytes) => bytes.len(),
            Source::InPlace(bytes) => bytes.len(),
        };
        let too_large =
            || Error::limit(format!("the job's buffers are past the limit of {} bytes", limits::RESOURCE_BYTES));
        let (mut bytes, origin) = match source {
            _ if len as u64 > limits::RESOURCE_BYTES => return Err(too_large()),
            Source::Read(bytes) if constant && fits(bytes) => return Ok(Store::Borrowed(bytemuck::cast_slice(bytes))),
            Source::InPlace(bytes) if fits(bytes) => return Ok(Store::InPlace(bytemuck::cast_slice_mut(bytes))),
            Source::Read(bytes) => (std::borrow::Cow::Borrowed(bytes), None),
            Source::InPlace(bytes) => (bytes.to_vec().into(), Some(bytes)),
        };
        for (name, value, shape, offset) in &self.values {
            value.write(shape, *offset, bytes.to_mut(), is_exact).map_err(|error| error.within(format!("`{name}`")))?;
        }
        let len = bytes.len().max(fixed);
        *total += len as u64;
        if *total > limits::RESOURCE_BYTES {
            return Err(too_large());
        }
        let mut words = vec![0u32; len.div_ceil(4).max(1)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
        Ok(Store::Owned { words, len, origin })
    }
}

impl Store<'_> {
    /// In bytes.
    fn len(&self) -> usize {
        match self {
            Store::Borrowed(words) => 4 * words.len(),
            Store::InPlace(words) => 4 * words.len(),
            Store::Owned { len, .. } => *len,
            Store::Image(_) | Store::Workgroup(_) => 0,
        }
    }
}
