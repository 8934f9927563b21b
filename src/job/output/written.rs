//! The buffers and images that a run could write, as it left them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::{Serialize, Serializer};

use super::view::View;
use crate::execute::abi::{Bound, Choices};
use crate::job::bind::shared::Lasting;
use crate::job::bind::store::{Owned, Store, Stores, Words};
use crate::listing::{Count, DataShape, Listing, Resource};
use crate::resource::{Image, ImageLayout};

#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub resource: Resource,
    /// By number. A long array has only those that the job gave. Variables that share a binding share these.
    pub elements: BTreeMap<u32, Arc<Contents>>,
}

/// The run's own memory for one buffer or image.
#[derive(Debug)]
pub(crate) struct Contents {
    words: Words,
    /// The bytes of `words` that are the result.
    range: Range<usize>,
    /// None for a buffer.
    pub layout: Option<ImageLayout>,
    pub is_stand_in: bool,
}

impl Written {
    /// The job's named buffers come last. Those that were written in place are left out.
    pub fn all(listing: &Listing, bound: &[Choices], mut stores: Stores) -> Vec<Self> {
        let named = std::mem::take(&mut stores.named);
        let mut contents: Vec<Option<Arc<Contents>>> = vec![None; stores.all.len()];
        let mut contents_of = |bound: &Bound| {
            let index = usize::from(bound.memory.index);
            if let Store::Owned(owned @ Owned { origin: None, .. }) = stores.take(bound.memory) {
                let is_stand_in = stores.is_stand_in(bound.memory);
                contents[index] = Some(Arc::new(Contents::new(owned, bound.layout.clone(), is_stand_in)));
            }
            contents[index].clone()
        };
        let mut all = Vec::new();
        for (resource, choices) in listing.resources.iter().zip(bound) {
            if resource.is_writable() && resource.is_set_by_jobs() {
                let elements = choices.listed.iter().map(|(number, bound)| Some((*number, contents_of(bound)?)));
                all.extend(
                    elements.collect::<Option<_>>().map(|elements| Self { resource: resource.clone(), elements }),
                );
            }
        }
        for (resource, memory) in named {
            all.extend(contents_of(&Bound::to(memory)).map(|only| Self { resource, elements: [(0, only)].into() }));
        }
        all
    }

    /// None for one that is not shown, or that was written in place.
    pub fn of_named(Lasting { shown, layout, store, .. }: Lasting) -> Option<Self> {
        let Store::Owned(owned @ Owned { origin: None, .. }) = store else { return None };
        Some(Self { resource: shown?, elements: [(0, Arc::new(Contents::new(owned, layout, false)))].into() })
    }

    /// The mip levels of a named image past its first, each under [its own name](name_of_level).
    pub fn further_levels(Lasting { shown, layout, store }: &Lasting) -> Vec<Self> {
        let (Some(image), Some(layout)) = (shown, layout) else { return Vec::new() };
        let of_level = |level| {
            let (layout, mut words) = layout.level_alone(level, store.words()).ok()?;
            let range = layout.pack_first_level(&mut words);
            let contents = Contents { words: Words::Made(words), range, layout: Some(layout), is_stand_in: false };
            let resource = Resource { name: name_of_level(&image.name, level), ..image.clone() };
            Some(Self { resource, elements: [(0, Arc::new(contents))].into() })
        };
        (1..layout.levels()).filter_map(of_level).collect()
    }

    /// Each element up to the last that it has, with None for those that it lacks.
    pub fn in_order(&self) -> impl Iterator<Item = (u32, Option<&Arc<Contents>>)> {
        let count = self.elements.last_key_value().map_or(0, |(last, _)| last + 1);
        (0..count).map(|number| (number, self.elements.get(&number)))
    }
}

/// In a result, this comes between the name of an image and one of its mip levels.
pub(crate) const LEVEL_MARK: char = '@';

pub(crate) fn name_of_level(image: &str, level: u32) -> String {
    if level == 0 { image.to_owned() } else { format!("{image}{LEVEL_MARK}{level}") }
}

impl Contents {
    fn new(Owned { mut words, len, room, .. }: Owned, layout: Option<ImageLayout>, is_stand_in: bool) -> Self {
        let range = match &layout {
            Some(layout) => layout.pack_first_level(&mut words),
            None => {
                // Only its writes tell that an element of a bindless array was meant for a larger block.
                let is_written_past_len = bytemuck::cast_slice::<u32, u8>(&words)[len..room].iter().any(|&it| it != 0);
                0..if is_written_past_len { room } else { len }
            }
        };
        Self { words, range, layout, is_stand_in }
    }

    pub fn image(&self) -> Option<Image> {
        let (layout, mut words) = (self.layout.clone()?, self.words.to_vec());
        layout.unpack_first_level(&mut words);
        Some(Image::from_words(layout, words))
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.range.clone()]
    }
}

pub(super) fn key_of(resource: &Resource) -> String {
    resource.binding.map_or_else(|| resource.name.clone(), |binding| binding.to_string())
}

/// The first variable at this one's binding whose element is what the job gave.
pub(super) fn given_at<'a>(all: &'a [Written], of: &Resource, element: u32) -> Option<&'a Written> {
    let mut sharers = all.iter().filter(|it| it.resource.binding.is_some() && it.resource.binding == of.binding);
    sharers.find(|it| it.elements.get(&element).is_some_and(|contents| !contents.is_stand_in))
}

/// One for each binding. Where its variables have different memories, that which the job gave is the result.
pub(super) fn by_binding(all: &[Written]) -> IndexMap<String, Written> {
    let mut bindings: IndexMap<String, Written> = IndexMap::new();
    for written in all {
        let key = key_of(&written.resource);
        let mut merged = written.clone();
        for (number, earlier) in bindings.get(&key).into_iter().flat_map(|it| &it.elements) {
            if let Some(element) = merged.elements.get_mut(number).filter(|it| it.is_stand_in && !earlier.is_stand_in) {
                *element = earlier.clone();
            }
        }
        bindings.insert(key, merged);
    }
    bindings
}

/// The variables of this one's binding that see the memory as a buffer, with their types.
pub(super) fn blocks_of<'a>(
    all: &'a [Written],
    of: &'a Resource,
    contents: &'a Arc<Contents>,
    element: u32,
) -> impl Iterator<Item = (&'a Resource, &'a DataShape)> {
    let sharers = all.iter().filter(move |it| it.elements.get(&element).is_some_and(|it| Arc::ptr_eq(it, contents)));
    sharers.filter(|it| key_of(&it.resource) == key_of(of)).filter_map(|it| Some((&it.resource, it.resource.shape()?)))
}

/// Serializes as one binding of a result.
pub(super) struct Shown<'a> {
    pub written: &'a Written,
    /// The variables by whose types buffers are shown; none for hex.
    pub types: &'a [Written],
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Written { resource, elements } = self.written;
        let mut shown = self.written.in_order().map(|(number, contents)| {
            let (bytes, blocks) = (contents?.bytes(), blocks_of(self.types, resource, contents?, number));
            let mut views = blocks.map(|(_, shape)| View { shape, bytes, offset: 0 });
            let value = views.next();
            // One of several blocks may leave out what the others hold.
            Some(ShownElement { hex: (value.is_none() || views.next().is_some()).then_some(Hex(bytes)), value })
        });
        if resource.count == Count::Single && elements.len() == 1 {
            return shown.next().serialize(serializer);
        }
        serializer.collect_seq(shown)
    }
}

#[derive(serde::Serialize)]
struct ShownElement<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<View<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<Hex<'a>>,
}

impl Serialize for Hex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // It is streamed, where a `String` would be more than twice the buffer.
        serializer.collect_str(self)
    }
}

/// Two digits a byte, with a space between words.
pub(super) struct Hex<'a>(pub &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const PIECE_BYTES: usize = 16 << 10;
        let digit = |digit: u8| char::from(b"0123456789abcdef"[usize::from(digit)]);
        let mut text = String::new();
        for (number, piece) in self.0.chunks(PIECE_BYTES).enumerate() {
            text.clear();
            for word in piece.chunks(4) {
                text.push(' ');
                for byte in word {
                    text.push(digit(byte >> 4));
                    text.push(digit(byte & 15));
                }
            }
            f.write_str(if number == 0 { &text[1..] } else { &text })?;
        }
        Ok(())
    }
}
