//! Makes the memory of the buffers that a job names, for its pointers and for the bindings that refer to them.

use indexmap::IndexMap;

use super::allocate::Allocator;
use super::buffer_types::type_of;
use super::element::{Element, Elements, Least, Patch};
use super::store::Store;
use crate::error::{Error, Result};
use crate::job::control::Access;
use crate::job::data::NamedBuffer;
use crate::job::data::address::unknown_buffer;
use crate::limits;
use crate::listing::{BufferKind, Listing, MemoryOp, Op, Resource, ResourceKind};

pub(super) fn check_names<'n>(names: impl ExactSizeIterator<Item = &'n String>, what: &str) -> Result<()> {
    if names.len() > limits::NAMED_BUFFERS {
        return Err(Error::limit(format!("the job is past the limit of {} named {what}", limits::NAMED_BUFFERS)));
    }
    for name in names {
        if name.is_empty() || name.contains([':', '.', '[', '@']) {
            return Err(Error::invalid("a name cannot be empty, or have `:`, `.`, `[` or `@` in it")
                .within(format!("{what}.{name}")));
        }
    }
    Ok(())
}

/// What is known of a named buffer from those that use it.
#[derive(Default)]
pub(super) struct Uses<'l, 'a> {
    /// The variables that are bound to all of it.
    pub blocks: Vec<&'l Resource>,
    /// The bytes that those reach which are bound to a part.
    pub reach: usize,
    pub patches: Vec<Patch<'a>>,
}

impl NamedBuffer<'_> {
    /// Gives it as a result shows it, and its memory. `total` counts the bytes of zeros and copies so far.
    pub(super) fn make<'a>(
        &'a mut self,
        name: &'a str,
        listings: &[&Listing],
        Uses { mut blocks, reach, patches }: Uses<'_, 'a>,
        access: Access,
        total: &mut u64,
    ) -> Result<(Resource, Store<'a>)> {
        let shape = type_of(self, listings, blocks.iter().find_map(|it| it.shape()))?;
        let shown = Resource::unbound(name.to_owned(), ResourceKind::Buffer(BufferKind::Storage, shape.clone()));
        let mut element = Element::default();
        element.accept_bytes(name, &mut self.bytes, &shape, access);
        element.patches.extend(patches);
        blocks.push(&shown);
        // A result has it even if it is only read, so it is never just borrowed.
        let store = element.buffer(Least::of(&blocks, 0, true).with_room_for(reach), false, true, total)?;
        Ok((shown, store))
    }
}

impl<'a> Allocator<'_, 'a> {
    /// For a job that is all of its run.
    pub(super) fn add_named_buffers(
        &mut self,
        buffers: &'a mut IndexMap<String, NamedBuffer>,
        elements: &mut Elements<'a>,
        access: Access,
    ) -> Result<()> {
        check_names(buffers.keys(), "buffers")?;
        if let Some(part) = elements.values().filter_map(|it| it.named).find(|part| !buffers.contains_key(&part.name)) {
            return Err(unknown_buffer(&part.name, buffers.keys()));
        }
        let is_written_through_pointers = !buffers.is_empty() && writes_through_physical_pointers(self.listing);
        for (name, buffer) in buffers {
            let is_bound = |element: &Element| element.named.is_some_and(|part| part.name == *name);
            let mut bindings: Vec<_> = elements.iter_mut().filter(|(_, element)| is_bound(element)).collect();
            let blocks: Vec<&Resource> =
                bindings.iter().flat_map(|((owner, _), _)| self.listing.sharers(*owner)).collect();
            let is_written = is_written_through_pointers || blocks.iter().any(|it| it.is_writable());
            let patches = bindings.iter_mut().flat_map(|(_, binding)| binding.patches.drain(..)).collect();
            let made =
                buffer.make(name, &[self.listing], Uses { blocks, reach: 0, patches }, access, &mut self.buffer_bytes);
            let (shown, store) = made.map_err(|error| error.within(format!("buffers.{name}")))?;
            let memory = self.stores.add(store, !is_written, true)?;
            bindings.into_iter().for_each(|(_, binding)| binding.buffer_memory = Some(memory));
            self.addressed.push(memory);
            self.stores.named.push((shown, memory));
        }
        Ok(())
    }
}

pub(super) fn writes_through_physical_pointers(listing: &Listing) -> bool {
    listing.uses(|it| {
        let kind = it.buffer().and_then(|index| listing.resources[index].buffer()).map(|(kind, _)| kind);
        matches!(it.op(), Op::Memory(MemoryOp::Store | MemoryOp::Atomic)) && kind == Some(BufferKind::PhysicalView)
    })
}
