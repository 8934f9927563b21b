//! The buffers and images that last through a sequence, and a pass's shares of them.

use indexmap::{IndexMap, IndexSet};

use super::allocate::{Allocator, within_binding};
use super::element::{Elements, Patch, image_type};
use super::named::{Uses, check_names, writes_through_physical_pointers};
use super::names::owner;
use super::store::{Share, Store, Stores};
use crate::error::{Error, Result, bail, ensure};
use crate::execute::kernel::MemoryId;
use crate::job::control::Access;
use crate::job::data::address::unknown_buffer;
use crate::job::data::filled::FilledImage;
use crate::job::data::{Bytes, Data, Given, NamedBuffer, Part, Texels};
use crate::limits;
use crate::listing::{BufferKind, Listing, Resource, ResourceKind};
use crate::resource::{Format, Image, ImageLayout, ImageType};

/// By their names. A place among them is a *slot*; the buffers come first, in the order that gives their addresses.
#[derive(Default)]
pub(crate) struct Named<'a> {
    pub all: IndexMap<String, Lasting<'a>>,
    filled_bytes: u64,
}

pub(crate) struct Lasting<'a> {
    /// None for an image that a pass needs and the job doesn't name.
    pub shown: Option<Resource>,
    /// None for a buffer.
    pub layout: Option<ImageLayout>,
    pub store: Store<'a>,
}

/// A value that is written into a named buffer just before its pass.
pub(in crate::job) struct Update<'a> {
    pub share: Share,
    pub patch: Patch<'a>,
}

impl Update<'_> {
    pub fn write(&self, named: &mut Named) -> Result<()> {
        let (Self { share, patch: Patch { name, value, shape, byte_offset } }, store) =
            (self, &mut named.all[self.share.slot].store);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut store.words_mut()[share.words.clone()]);
        let rest = bytes.get_mut(*byte_offset..).unwrap_or_default();
        let len = if shape.has_unsized_array() { rest.len() } else { rest.len().min(shape.fixed_bytes() as usize) };
        let mut part = rest[..len].to_vec();
        value.write(shape, 0, &mut part, true).map_err(|error| error.within(format!("`{name}`")))?;
        ensure!(part.len() == len, "`{name}` lies past the end of its named buffer, which has {} bytes", share.len);
        rest[..len].copy_from_slice(&part);
        Ok(())
    }
}

/// A pass's shaders, and what it gives them.
pub(in crate::job) type User<'u> = (&'u Listing, &'u Data<'u>);

/// Each binding of each pass, with the index of its resource.
fn bindings<'u>(users: &[User<'u>]) -> impl Iterator<Item = (&'u Listing, usize, &'u Given<'u>)> {
    users.iter().flat_map(|&(listing, data)| {
        data.resources.iter().filter_map(move |(key, given)| {
            Some((listing, Resource::find(listing.resources.iter(), key).ok()??.resource, given))
        })
    })
}

impl<'a> Named<'a> {
    pub(in crate::job) fn new(
        buffers: &'a mut IndexMap<String, NamedBuffer>,
        images: &mut IndexMap<String, Texels>,
        users: &[User],
        access: Access,
    ) -> Result<Self> {
        check_names(buffers.keys(), "buffers")?;
        check_names(images.keys(), "images")?;
        if let Some(name) = images.keys().find(|name| buffers.contains_key(*name)) {
            bail!("`{name}` is the name of both a buffer and an image");
        }
        let (mut uses, mut types): (IndexMap<&str, Uses>, IndexMap<&str, Vec<&ImageType>>) = Default::default();
        for (listing, index, given) in bindings(users) {
            if let Some(Bytes::Named(part)) = &given.bytes {
                let (uses, blocks) = (uses.entry(&part.name).or_default(), listing.sharers(owner(listing, index)));
                if part.is_all() {
                    uses.blocks.extend(blocks);
                } else {
                    let start = part.offset.min(limits::RESOURCE_BYTES) as usize;
                    uses.reach = uses.reach.max(start + fixed_bytes(blocks).max(1));
                }
            }
            if let Some(Texels::Named { name, .. }) = &given.image {
                types.entry(name).or_default().extend(image_type(listing, index));
            }
        }

        let (mut named, mut buffer_bytes) = (Self::default(), 0);
        let listings: Vec<&Listing> = users.iter().map(|(listing, _)| *listing).collect();
        for (name, buffer) in buffers {
            let uses = uses.swap_remove(name.as_str()).unwrap_or_default();
            let uses = Uses { blocks: uses.blocks, reach: uses.reach, patches: Vec::new() };
            let made = buffer.make(name, &listings, uses, access, &mut buffer_bytes);
            let (shown, store) = made.map_err(|error| error.within(format!("buffers.{name}")))?;
            named.insert(name, Some(shown), None, store);
        }
        let mut taken = if access == Access::Take { std::mem::take(images) } else { IndexMap::new() };
        let made = |named: &mut Self, name: &str, texels: &Texels| {
            let types = types.get(name).map_or(&[][..], Vec::as_slice);
            let ty = types.iter().find(|ty| ty.storage).or(types.first()).copied();
            named.image_of(texels, ty).map_err(|error| error.within(format!("images.{name}")))
        };
        for (name, texels) in images.iter() {
            let image = made(&mut named, name, texels)?;
            named.insert_image(name, true, image);
        }
        for (name, texels) in taken.drain(..) {
            let image = made(&mut named, &name, &texels)?;
            // With no other clone left, its texels are moved.
            drop(texels);
            named.insert_image(&name, true, image);
        }
        Ok(named)
    }

    /// `ty` is how a shader sees it, if one does.
    fn image_of(&mut self, texels: &Texels, ty: Option<&ImageType>) -> Result<Image> {
        match texels {
            Texels::Made(image) => ty.map_or(Ok(image.clone()), |ty| image.clone().adapted_to(ty)),
            Texels::Filled(filled) => {
                // A depth of zero would hide all that is drawn.
                let is_far = filled.colour.is_empty() && filled.format.is_some_and(Format::is_depth);
                let filled = FilledImage { colour: if is_far { vec![1.0] } else { filled.colour.clone() }, ..*filled };
                filled.image(ty.unwrap_or(&ImageType::PLAIN), &mut self.filled_bytes)
            }
            Texels::Named { .. } | Texels::InBuffer { .. } => unreachable!("only a binding refers to what has a name"),
        }
    }

    fn insert(&mut self, name: &str, shown: Option<Resource>, layout: Option<ImageLayout>, store: Store<'a>) -> usize {
        self.all.insert_full(name.to_owned(), Lasting { shown, layout, store }).0
    }

    fn insert_image(&mut self, name: &str, is_shown: bool, image: Image) -> usize {
        let kind = ResourceKind::Image { ty: ImageType::PLAIN, combined: false, writable: true };
        let shown = is_shown.then(|| Resource::unbound(name.to_owned(), kind));
        self.insert(name, shown, Some(image.layout().clone()), Store::of_words(image.into_words()))
    }

    /// The slot of an image that the job doesn't name. Passes that want the same for the same `purpose` share one.
    pub fn unnamed_image(&mut self, purpose: &str, image: &FilledImage) -> Result<usize> {
        let key = format!("{purpose}: {:?} {} {:?}", image.format, image.shape, image.samples);
        if let Some(slot) = self.all.get_index_of(&key) {
            return Ok(slot);
        }
        let image = image.image(&ImageType::PLAIN, &mut self.filled_bytes)?;
        Ok(self.insert_image(&key, false, image))
    }

    pub fn buffer_names(&self) -> impl Iterator<Item = &String> {
        self.all.iter().filter(|(_, it)| it.layout.is_none()).map(|(name, _)| name)
    }

    /// `fixed` bytes can be read even if the part is shorter.
    pub(in crate::job) fn buffer(&self, Part { name, offset, len }: &Part, fixed: usize) -> Result<Share> {
        let Some((slot, _, buffer)) = self.all.get_full(name).filter(|(.., it)| it.layout.is_none()) else {
            return Err(unknown_buffer(name, self.buffer_names()));
        };
        let whole = buffer.store.len() as u64;
        ensure!(offset.is_multiple_of(4), "an `offset` into a buffer is a multiple of 4, not {offset}");
        let len = len.unwrap_or(whole.saturating_sub(*offset));
        ensure!(offset.saturating_add(len) <= whole, "`{name}` has {whole} bytes, so not {len} from byte {offset} on");
        let (first, len) = (*offset as usize / 4, len as usize);
        Ok(Share { slot, words: first..buffer.store.words().len().min(first + len.max(fixed).div_ceil(4).max(1)), len })
    }

    pub fn image(&self, name: &str) -> Result<(usize, &ImageLayout)> {
        let found =
            self.all.get_full(name).and_then(|(slot, _, it)| Some((slot, it.shown.as_ref().and(it.layout.as_ref())?)));
        found.ok_or_else(|| {
            let known =
                self.all.iter().filter(|(_, it)| it.shown.is_some() && it.layout.is_some()).map(|(name, _)| name);
            Error::invalid(format!("the job has no image called `{name}`"))
                .with_help("name it under `images`")
                .suggesting(name, known)
        })
    }
}

fn fixed_bytes<'r>(blocks: impl Iterator<Item = &'r Resource>) -> usize {
    blocks.filter_map(|it| Some(it.shape()?.fixed_bytes() as usize)).max().unwrap_or(0)
}

/// Gives a pass's shares their memories.
pub(super) struct Sharing<'n> {
    pub named: &'n Named<'n>,
    /// The slots that its shaders can write.
    pub written: IndexSet<usize>,
    known: Vec<(Share, MemoryId)>,
}

impl<'n> Sharing<'n> {
    pub fn memory(&mut self, share: Share, stores: &mut Stores) -> Result<MemoryId> {
        if let Some((_, memory)) = self.known.iter().find(|(known, _)| *known == share) {
            return Ok(*memory);
        }
        let memory = stores.add(Store::Shared(share.clone()), !self.written.contains(&share.slot), true)?;
        self.known.push((share, memory));
        Ok(memory)
    }
}

impl<'a> Allocator<'_, 'a> {
    /// For a pass of a sequence.
    pub(super) fn share<'n>(
        &mut self,
        named: &'n Named,
        elements: &mut Elements<'a>,
    ) -> Result<(Sharing<'n>, Vec<Update<'a>>)> {
        let (listing, buffers) = (self.listing, named.buffer_names().count());
        let mut written: IndexSet<usize> =
            (0..if writes_through_physical_pointers(listing) { buffers } else { 0 }).collect();
        for (_, element) in elements.iter().filter(|((owner, _), _)| listing.sharers(*owner).any(Resource::is_writable))
        {
            let names = element
                .named
                .map(|part| part.name.as_str())
                .into_iter()
                .chain(element.named_image.map(|(name, _)| name))
                .chain(element.named_texels.map(|(name, _)| name));
            written.extend(names.filter_map(|name| named.all.get_index_of(name)));
        }
        let (mut sharing, mut updates) = (Sharing { named, written, known: Vec::new() }, Vec::new());
        for ((owner, _), element) in elements {
            let blame = |error: Error| match listing.sharers(*owner).next() {
                Some(resource) => within_binding(error, resource),
                None => error,
            };
            if let Some(part) = element.named {
                let share = named.buffer(part, fixed_bytes(listing.sharers(*owner))).map_err(blame)?;
                updates.extend(element.patches.drain(..).map(|patch| Update { share: share.clone(), patch }));
                element.buffer_memory = Some(sharing.memory(share, &mut self.stores)?);
            }
            if let Some((name, format)) = element.named_texels {
                let share = named.buffer(&Part::all_of(name), 0).map_err(blame)?;
                let layout = ImageLayout::of_buffer(format, share.len).map_err(blame)?;
                element.shared_image = Some((layout, sharing.memory(share, &mut self.stores)?));
            }
            if let Some((name, first_level)) = element.named_image {
                let (slot, layout) = named.image(name).map_err(blame)?;
                let share = Share { slot, words: 0..named.all[slot].store.words().len(), len: 0 };
                element.shared_image =
                    Some((layout.starting_at(first_level).map_err(blame)?, sharing.memory(share, &mut self.stores)?));
            }
        }
        if listing.resources.iter().any(|it| matches!(it.buffer(), Some((BufferKind::PhysicalView, _)))) {
            for name in named.buffer_names() {
                let memory = sharing.memory(named.buffer(&Part::all_of(name), 0)?, &mut self.stores)?;
                self.addressed.push(memory);
            }
        }
        Ok((sharing, updates))
    }
}
