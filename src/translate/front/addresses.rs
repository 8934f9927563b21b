//! Pointers as values.
//!
//! A pointer becomes an address only where it is kept, chosen, compared or moved past its type. What it leads to is
//! then read through a *view*: a resource that has the type but no memory.

use spirv::{Decoration, Op, StorageClass};

use super::convert::resized;
use super::operands::{Class, Typed};
use super::pointer::{Pointee, Pointer, Root};
use super::{Data, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{
    BufferKind, Count, DataShape, Form, Math, MemoryOp, OUTSIDE, Resource, ResourceKind, Scalar, Type,
};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::{packed_layout, same_layout};

/// Stands in for the type of a view that the module has no type for.
const NO_TYPE: Id = 0;

impl Translator<'_, '_> {
    pub(super) fn address_operation(&mut self, inst: Inst) -> Result<Option<Expr>> {
        let mut address = |at: usize| {
            let (pointer, (class, _)) = (self.pointer(inst.id(at)?)?, self.types.pointer(self.type_of(inst.id(at)?))?);
            self.address_of(&pointer, class)
        };
        Ok(Some(match inst.op {
            Op::PtrEqual => address(0)?.binary(Math::Equal, Type::Long, address(1)?),
            Op::PtrNotEqual => address(0)?.binary(Math::NotEqual, Type::Long, address(1)?),
            Op::PtrDiff => {
                // Both are in one buffer, so their offsets tell it all.
                let bytes = address(0)?.part(0, 1).binary(Math::Sub, Type::Int, address(1)?.part(0, 1));
                let (pointer, ty) = (self.pointer(inst.id(0)?)?, self.type_of(inst.id(0)?));
                let counts_bytes =
                    self.types.pointer(ty)?.1.is_none() && !self.module.has((ty, None), Decoration::ArrayStride);
                let stride = if counts_bytes { 1 } else { self.stride_of(&pointer, ty)? };
                let elements = bytes.with_word(Math::Div, Type::Int, stride);
                resized(elements, Type::Int, self.result_numbers(inst, Class::Signed)?.scalar)
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let Typed { expr, ty, .. } = self.typed(inst.id(0)?, Class::Unsigned)?;
                resized(expr, ty, self.result_numbers(inst, Class::Unsigned)?.scalar)
            }
            _ => return Ok(None),
        }))
    }

    /// The address of a pointer whose type is `ty`.
    pub(super) fn pointer_as_value(&mut self, pointer: &Pointer, ty: Id) -> Result<Data> {
        let shape = self.types.shape(ty)?;
        // Whoever follows the address knows only its type, and not the decorations of the member that it is in.
        if let ((class, Some(pointee)), Some(actual)) = (self.types.pointer(ty)?, &pointer.shape) {
            let has_gaps = actual.numbers().is_some_and(|vector| {
                vector.rows > 1 && pointer.row_stride.is_some_and(|stride| stride != vector.scalar.bytes())
            });
            if has_gaps || !self.layout_in(class, pointee).is_ok_and(|declared| same_layout(&declared, actual)) {
                return Err(Error::unsupported("a pointer to a matrix or its column cannot be kept or chosen")
                    .with_help("point at the struct that has the matrix as a member"));
            }
        }
        Ok(Data { expr: self.address_of(pointer, self.types.pointer(ty)?.0)?, shape })
    }

    /// What an address of type `ty` points at.
    pub(super) fn pointer_from(&mut self, address: Expr, ty: Id) -> Result<Pointer> {
        let (class, pointee) = self.types.pointer(ty)?;
        let ty = pointee.map(|id| self.layout_in(class, id).map(|shape| (id, shape))).transpose()?;
        Ok(at_address(Pointee { address, class, ty }))
    }

    /// An operand for an access of type `ty`, which an untyped pointer takes on.
    pub(super) fn pointer_to(&mut self, id: Id, ty: Id) -> Result<Pointer> {
        match self.types.pointer(self.type_of(id)) {
            Ok((_, None)) => self.reinterpreted(id, ty),
            _ => self.pointer(id),
        }
    }

    /// The same place, seen as `ty`.
    pub(super) fn reinterpreted(&mut self, id: Id, ty: Id) -> Result<Pointer> {
        let (pointer, (class, _)) = (self.pointer(id)?, self.types.pointer(self.type_of(id))?);
        // A chain that starts at an array of descriptors picks one first.
        let is_of_descriptors = |index: u32| self.program.resources[index as usize].count != Count::Single;
        if let Root::Resource { index, element: None } = pointer.root
            && is_of_descriptors(index)
        {
            let element = self.module.definition(ty).filter(|it| matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray));
            let block = element.map(|array| self.layout_in(class, array.id(0)?)).transpose()?;
            let fits = block.zip(pointer.shape.as_ref()).is_some_and(|(block, own)| same_layout(&block, own));
            if !fits {
                return Err(Error::unsupported("an array of buffers cannot be seen as an array of another type"));
            }
            return Ok(pointer);
        }
        let shape = self.layout_in(class, ty)?;
        let is_contiguous = pointer.row_stride.is_none() || shape.slots() == 1;
        if is_contiguous && pointer.shape.as_ref().is_some_and(|own| same_layout(own, &shape)) {
            return Ok(pointer);
        }
        Ok(at_address(Pointee { address: self.address_of(&pointer, class)?, class, ty: Some((ty, shape)) }))
    }

    /// The same place, seen with a layout that the module has no type for.
    pub(super) fn pointer_as(&mut self, id: Id, shape: &DataShape) -> Result<Pointer> {
        let (pointer, (class, _)) = (self.pointer(id)?, self.types.pointer(self.type_of(id))?);
        Ok(at_address(Pointee {
            address: self.address_of(&pointer, class)?,
            class,
            ty: Some((NO_TYPE, shape.clone())),
        }))
    }

    /// The pointer, of type `ty`, moved by that many of what it points at.
    pub(super) fn neighbour(&mut self, mut pointer: Pointer, ty: Id, count: Id) -> Result<Pointer> {
        let Typed { expr, ty: count_type, numbers } = self.typed(count, Class::Signed)?;
        ensure!(numbers.count() == 1, "the element must be a scalar");
        if expr.as_splat() == Some(0) {
            return Ok(pointer);
        }
        let (class, pointee) = self.types.pointer(ty)?;
        let is_block = pointee.is_some_and(|id| self.module.has((id, None), Decoration::Block));
        if let (true, Root::Resource { element: Some(element), .. }) = (is_block, &mut pointer.root) {
            let moved = element.clone().binary(Math::Add, Type::Int, self.words(count, 1)?);
            *element = self.kept(moved);
            return Ok(pointer);
        }
        let (stride, start) = (self.stride_of(&pointer, ty)?, self.address_of(&pointer, class)?);
        let count = if class == StorageClass::PhysicalStorageBuffer {
            resized(expr, count_type, Scalar::Int(64))
        } else {
            self.words(count, 1)?
        };
        let address = self.advanced(start, class, count, stride);
        let ty = Some((pointee.unwrap_or(NO_TYPE), pointer.shape()?.clone()));
        Ok(at_address(Pointee { address, class, ty }))
    }

    /// The bytes from what a pointer of type `ty` points at to its neighbour.
    fn stride_of(&self, pointer: &Pointer, ty: Id) -> Result<u32> {
        if self.is_packed(self.types.pointer(ty)?.0) {
            return Ok(pointer.shape()?.fixed_bytes().next_multiple_of(4).max(4));
        }
        match self.module.number((ty, None), Decoration::ArrayStride).or(pointer.way.last_stride) {
            Some(stride @ 1..=OUTSIDE) => Ok(stride),
            _ => bail!("{} needs an ArrayStride of 1 to 2^30 bytes", self.module.stream.id_name(ty)),
        }
    }

    /// Whether the layout is ours to choose.
    fn is_packed(&self, class: StorageClass) -> bool {
        class == StorageClass::Workgroup && !self.has_workgroup_blocks
    }

    fn layout_in(&mut self, class: StorageClass, ty: Id) -> Result<DataShape> {
        if self.is_packed(class) {
            return packed_layout(&self.types.shape(ty)?);
        }
        self.block_layout(ty)
    }

    fn address_of(&mut self, pointer: &Pointer, class: StorageClass) -> Result<Expr> {
        let mut address = match &pointer.root {
            Root::Address(pointee) => self.moved(pointee.address.clone(), class, pointer.way.bytes as i32),
            Root::Resource { index, .. } => {
                // The op takes a slot, which names the place. A struct may start before its first.
                let whole = self.program.resources[*index as usize].shape();
                let cell_at = |slot| Some((slot, whole?.cell(slot)?.byte_offset));
                let Some((first_slot, bytes)) = cell_at(pointer.first_slot).or(cell_at(0)) else {
                    bail!("only a buffer that holds numbers has an address");
                };
                let slot = Pointer { first_slot, offset: None, ..pointer.clone() };
                let address = self.access(MemoryOp::AddressOf, 2, &slot, 1)?.done();
                let address = self.kept(address);
                self.moved(address, class, pointer.way.bytes.wrapping_sub(bytes) as i32)
            }
            _ => bail!("only a place in a buffer has an address"),
        };
        for (index, stride) in &pointer.way.indices {
            address = self.advanced(address, class, index.clone(), *stride);
        }
        Ok(address)
    }

    fn moved(&mut self, address: Expr, class: StorageClass, bytes: i32) -> Expr {
        if bytes == 0 { address } else { self.advanced(address, class, Expr::word(bytes as u32), 1) }
    }

    /// `address + count * stride`, for a signed count. A shader can see a physical address, so that sum is exact. A
    /// logical one stops short of wrapping and keeps its memory, which so stays known to the lift.
    fn advanced(&mut self, address: Expr, class: StorageClass, count: Expr, stride: u32) -> Expr {
        if class == StorageClass::PhysicalStorageBuffer {
            let count = if count.len() == 1 { count.unary(Math::ToLong, Type::Int) } else { count };
            let bytes = count.binary(Math::Mul, Type::Long, Expr::integers(Type::Long, stride.into(), 1));
            return self.kept(address.binary(Math::Add, Type::Long, bytes));
        }
        let within = |value: Expr, most: u32| {
            value.with_word(Math::Max, Type::Int, most.wrapping_neg()).with_word(Math::Min, Type::Int, most)
        };
        let bytes = within(count, (OUTSIDE - 1) / stride.max(1)).with_word(Math::Mul, Type::Int, stride);
        let offset = within(address.clone().part(0, 1).binary(Math::Add, Type::Int, bytes), OUTSIDE);
        self.kept(Expr::concat([offset, address.part(1, 1)]))
    }

    /// The resource through which this is read and written. It is declared when it is first needed.
    pub(super) fn view_of(&mut self, pointee: &Pointee) -> Result<u32> {
        let Some((ty, shape)) = &pointee.ty else { bail!("the pointer must have a type") };
        let is_physical = pointee.class == StorageClass::PhysicalStorageBuffer;
        let kind = if is_physical { BufferKind::PhysicalView } else { BufferKind::LogicalView };
        let (key, index) = ((kind, *ty, shape.clone()), self.program.resources.len() as u32);
        if let Some(&known) = self.views.get(&key) {
            return Ok(known);
        }
        if index == limits::RESOURCES {
            return Err(Error::limit(format!("the shader is past the limit of {index} resources and pointer types")));
        }
        let name = self.module.name((*ty, None)).filter(|_| shape.numbers().is_none());
        let name = self.names.claim(&name.unwrap_or_else(|| unnamed_view(shape)));
        self.program.resources.push(Resource::unbound(name, ResourceKind::Buffer(kind, shape.clone())));
        self.views.insert(key, index);
        Ok(index)
    }
}

fn at_address(pointee: Pointee) -> Pointer {
    let shape = pointee.ty.as_ref().map(|(_, shape)| shape.clone());
    Pointer::to(Root::Address(pointee), shape)
}

fn unnamed_view(shape: &DataShape) -> String {
    match shape.form() {
        Form::Numbers(_) => format!("{shape}_at"),
        Form::Array { .. } => "array_at".into(),
        Form::Struct(_) => "struct_at".into(),
    }
}
