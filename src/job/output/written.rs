//! The buffers and images that a run could write, as it left them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::execute::abi::Bound;
use crate::job::bind::store::{Owned, Store, Stores, Words};
use crate::listing::{BufferKind, Count, Listing, Resource};
use crate::resource::ImageLayout;

#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub resource: Resource,
    /// Variables that share a binding share these.
    pub elements: Vec<Arc<Contents>>,
}

/// The run's own memory for one buffer or image.
#[derive(Debug)]
pub(crate) struct Contents {
    words: Words,
    /// The bytes of `words` that are the result.
    range: Range<usize>,
    /// None for a buffer.
    pub layout: Option<ImageLayout>,
    is_stand_in: bool,
}

impl Written {
    /// Leaves out the buffers that were written in place.
    pub fn all(listing: &Listing, bound: &[Vec<Bound>], mut stores: Stores) -> Vec<Self> {
        let mut contents: Vec<Option<Arc<Contents>>> = vec![None; stores.all.len()];
        let mut all = Vec::new();
        for (resource, elements) in listing.resources.iter().zip(bound) {
            if !resource.is_writable() || matches!(resource.buffer(), Some((BufferKind::Workgroup, _))) {
                continue;
            }
            let elements = elements.iter().map(|bound| {
                let index = usize::from(bound.memory.index);
                if let Store::Owned(owned @ Owned { origin: None, .. }) = stores.take(bound.memory) {
                    let is_stand_in = stores.is_stand_in(bound.memory);
                    contents[index] = Some(Arc::new(Contents::new(owned, bound.layout.clone(), is_stand_in)));
                }
                contents[index].clone()
            });
            if let Some(elements) = elements.collect() {
                all.push(Self { resource: resource.clone(), elements });
            }
        }
        all
    }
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

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.range.clone()]
    }
}

pub(super) fn key_of(resource: &Resource) -> String {
    resource.binding.map(|binding| binding.to_string()).unwrap_or_default()
}

/// One for each binding. Where its variables have different memories, that which the job gave is the result.
pub(super) fn by_binding(all: &[Written]) -> IndexMap<String, Written> {
    let mut bindings: IndexMap<String, Written> = IndexMap::new();
    for written in all {
        let key = key_of(&written.resource);
        let mut merged = written.clone();
        let earlier = bindings.get(&key).into_iter().flat_map(|it| &it.elements);
        for (element, earlier) in merged.elements.iter_mut().zip(earlier) {
            if element.is_stand_in && !earlier.is_stand_in {
                *element = earlier.clone();
            }
        }
        bindings.insert(key, merged);
    }
    bindings
}

impl Serialize for Written {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.resource.count, &self.elements[..]) {
            (Count::Single, [only]) => only.serialize(serializer),
            (_, elements) => serializer.collect_seq(elements.iter().map(|it| &**it)),
        }
    }
}

impl Serialize for Contents {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1))?;
        // `format_args!` is streamed, where a `String` would be more than twice the buffer.
        map.serialize_entry("hex", &format_args!("{}", Hex(self.bytes())))?;
        map.end()
    }
}

/// Two digits a byte, with a space between words.
struct Hex<'a>(&'a [u8]);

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
