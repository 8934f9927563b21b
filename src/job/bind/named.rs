//! Makes the memory of the buffers that a job names, for its pointers and for the bindings that refer to them.

use indexmap::IndexMap;

use super::allocate::Allocator;
use super::element::{Element, Elements, Least};
use crate::error::{Error, Result, ensure};
use crate::job::control::Access;
use crate::job::data::address::unknown_buffer;
use crate::job::data::elements::{dtype_of, numbers_in};
use crate::job::data::{Bytes, NamedBuffer};
use crate::limits;
use crate::listing::{BufferKind, DataShape, Dialect, Form, Listing, MemoryOp, Op, Resource, ResourceKind, Scalar};
use crate::resource::npy::Entry;

impl<'a> Allocator<'_, 'a> {
    pub(super) fn name_buffers(
        &mut self,
        buffers: &'a mut IndexMap<String, NamedBuffer>,
        elements: &mut Elements<'a>,
        access: Access,
    ) -> Result<()> {
        if buffers.len() > limits::NAMED_BUFFERS {
            return Err(Error::limit(format!("the job is past the limit of {} named buffers", limits::NAMED_BUFFERS)));
        }
        if let Some(name) = elements.values().filter_map(|it| it.named).find(|name| !buffers.contains_key(*name)) {
            return Err(unknown_buffer(name, buffers.keys()));
        }
        let is_written_through_pointers = !buffers.is_empty() && self.listing.writes_through_physical_pointers();
        for (name, buffer) in buffers {
            let made = self.name_buffer(name, buffer, elements, access, is_written_through_pointers);
            made.map_err(|error| error.within(format!("buffers.{name}")))?;
        }
        Ok(())
    }

    fn name_buffer(
        &mut self,
        name: &'a str,
        buffer: &'a mut NamedBuffer,
        elements: &mut Elements<'a>,
        access: Access,
        is_written_through_pointers: bool,
    ) -> Result<()> {
        let is_plain = !name.is_empty() && !name.contains([':', '.', '[']);
        ensure!(is_plain, "a buffer's name cannot be empty, or have `:`, `.` or `[` in it");
        let mut bindings: Vec<_> = elements.iter_mut().filter(|(_, element)| element.named == Some(name)).collect();
        let sharers: Vec<&Resource> =
            bindings.iter().flat_map(|((owner, _), _)| self.listing.sharers(*owner)).collect();
        let shape = match (&buffer.ty, sharers.iter().find_map(|it| it.shape())) {
            (Some(ty), _) => self.listing.shape_named(ty)?,
            (None, Some(block)) => block.clone(),
            (None, None) => own_shape(&buffer.bytes)?,
        };
        let shown = Resource::unbound(name.to_owned(), ResourceKind::Buffer(BufferKind::Storage, shape.clone()));
        let mut element = Element::default();
        element.accept_bytes(name, &mut buffer.bytes, &shape, access);
        element.patches.extend(bindings.iter_mut().flat_map(|(_, binding)| binding.patches.drain(..)));
        let least = Least::of(&[&sharers[..], &[&shown]].concat(), 0, true);
        // A result has it even if it is only read, so it is never just borrowed.
        let store = element.buffer(least, false, self.listing.dialect == Dialect::Declared, &mut self.buffer_bytes)?;

        let is_written = is_written_through_pointers || sharers.iter().any(|it| it.is_writable());
        let memory = self.stores.add(store, !is_written, true)?;
        bindings.into_iter().for_each(|(_, binding)| binding.buffer_memory = Some(memory));
        self.stores.named.push((shown, memory));
        Ok(())
    }
}

impl Listing {
    fn writes_through_physical_pointers(&self) -> bool {
        self.uses(|it| {
            let kind = it.buffer().and_then(|index| self.resources[index].buffer()).map(|(kind, _)| kind);
            matches!(it.op(), Op::Memory(MemoryOp::Store | MemoryOp::Atomic)) && kind == Some(BufferKind::PhysicalView)
        })
    }

    /// The type of a buffer whose `type` is a scalar, a vector, or what a pointer of the shader leads to.
    fn shape_named(&self, name: &str) -> Result<DataShape> {
        let views = || self.resources.iter().filter(|it| matches!(it.buffer(), Some((BufferKind::PhysicalView, _))));
        let vectors =
            || Scalar::NAMES.iter().flat_map(|(scalar, _)| (1..=4).map(|rows| DataShape::vector(*scalar, rows)));
        let of_view = views().find(|view| view.name == name).and_then(|view| view.shape().cloned());
        let Some(shape) = of_view.or_else(|| vectors().find(|vector| vector.to_string() == name)) else {
            let known = views().map(|view| view.name.clone()).chain(vectors().map(|vector| vector.to_string()));
            return Err(Error::invalid(format!(
                "`{name}` is neither a type of numbers nor one that a pointer leads to"
            ))
            .with_help("a `type` is such as `float` or `float4`, or a `physical_view` that `spv2rp inspect` shows")
            .suggesting(name, known));
        };
        if shape.has_unsized_array() || numbers_in(&shape) == 0 { Ok(shape) } else { array_of(shape) }
    }
}

/// The type of a buffer that neither the job nor a binding gives one.
fn own_shape(bytes: &Bytes) -> Result<DataShape> {
    let of_length = |len: usize| Scalar::Uint(if len.is_multiple_of(4) { 32 } else { 8 });
    let scalar = match bytes {
        Bytes::Read(bytes) => Some(of_length(bytes.len())),
        Bytes::InPlace(bytes) => Some(of_length(bytes.len())),
        Bytes::Filled(filled) => filled.zero_bytes().map(|len| of_length(len as usize)),
        Bytes::Array(array) => match array.item.entry {
            Entry::Number(own) => {
                let mut numbers = Scalar::NAMES.iter().map(|(scalar, _)| *scalar).filter(|&it| it != Scalar::Bool);
                numbers.find(|&it| (dtype_of(it).kind, dtype_of(it).bytes) == (own.kind, own.bytes))
            }
            Entry::Record { .. } => None,
        },
        Bytes::Typed(_) | Bytes::Named(_) => None,
    };
    let untyped = || {
        Error::invalid("the buffer needs a `type` for its numbers, since no binding gives it one")
            .with_help(r#"give its size in bytes, or in a job's `buffers` add such as `"type": "float"`"#)
    };
    array_of(DataShape::vector(scalar.ok_or_else(untyped)?, 1))
}

/// As many as the buffer holds, each rounded up to a multiple of its widest number.
fn array_of(element: DataShape) -> Result<DataShape> {
    let stride = element.fixed_bytes().next_multiple_of(widest_number(&element));
    DataShape::new(Form::Array { element, length: None, stride })
}

fn widest_number(shape: &DataShape) -> u32 {
    match shape.form() {
        Form::Numbers(numbers) => numbers.scalar.bytes(),
        Form::Array { element, .. } => widest_number(element),
        Form::Struct(members) => members.iter().map(|member| widest_number(&member.shape)).max().unwrap_or(1),
    }
}
