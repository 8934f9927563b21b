//! Pointers, images and samplers, as far as they are known at translation.

use spirv::StorageClass;

use super::probes::Trail;
use crate::error::{Error, Result};
use crate::listing::DataShape;
use crate::resource::ImageType;
use crate::translate::ir::{Expr, Run, VariableId};
use crate::translate::spirv::instruction::Id;

#[derive(Clone)]
pub(super) struct Pointer {
    pub root: Root,
    /// None if it points at images, samplers or a texel, or is an address of no type.
    pub shape: Option<DataShape>,
    pub first_slot: u32,
    /// The part that is known only at run time: slots in a variable, bytes in a buffer.
    pub offset: Option<Expr>,
    /// In a column of a matrix in a buffer, the bytes from one component to the next.
    pub row_stride: Option<u32>,
    /// In a buffer, the way from the root again, without the checks of `offset`. An address may lie past an array's end.
    pub way: Way,
    /// None unless there are probes, and it leads from a variable.
    pub trail: Option<Box<Trail>>,
}

#[derive(Clone, Default)]
pub(super) struct Way {
    pub bytes: u32,
    /// Each index that adds to those, and its stride.
    pub indices: Vec<(Expr, u32)>,
    /// If it ends at an element: the bytes from that to the next.
    pub last_stride: Option<u32>,
}

/// What lies at an address that is known only at run time.
#[derive(Clone)]
pub(super) struct Pointee {
    pub address: Expr,
    pub class: StorageClass,
    /// The type that the pointer's slots count in, and its layout. None until an untyped pointer is used.
    pub ty: Option<(Id, DataShape)>,
}

#[derive(Clone)]
pub(super) enum Root {
    Variable(VariableId),
    /// A function's variable for an array of images or samplers. Its one store makes it stand for that array.
    Unassigned(Id),
    Resource {
        index: u32,
        element: Option<Expr>,
    },
    Address(Pointee),
    Texel {
        image: Handle,
        coordinates: Expr,
        sample: Option<Expr>,
    },
}

impl Pointer {
    pub fn to(root: Root, shape: Option<DataShape>) -> Self {
        Self { root, shape, first_slot: 0, offset: None, row_stride: None, way: Way::default(), trail: None }
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let Root::Variable(variable) = self.root { Some(variable) } else { None }
    }

    pub fn resource(self) -> Option<(u32, Option<Expr>)> {
        if let Root::Resource { index, element } = self.root { Some((index, element)) } else { None }
    }

    pub fn shape(&self) -> Result<&DataShape> {
        self.shape.as_ref().ok_or_else(|| Error::invalid("the pointer must point at numbers"))
    }

    /// The slots that it points at if its run-time indices are zero. `source` is its variable, or a copy of that.
    pub fn run_in(&self, source: Run) -> Result<Run> {
        Ok(source.part(self.first_slot, self.shape()?.slots()))
    }

    /// A read of what it points at, likewise.
    pub fn read_from(&self, source: Run) -> Result<Expr> {
        let run = self.run_in(source)?;
        Ok(self.offset.clone().map_or(Expr::Read(run), |offset| Expr::Indexed(run, Box::new(offset))))
    }
}

/// A resource, and which element of it if it is an array.
#[derive(Clone, PartialEq)]
pub(super) struct Descriptor {
    pub resource: u32,
    pub element: Option<Expr>,
}

/// An image, a sampler, or both.
#[derive(Clone)]
pub(super) struct Handle {
    pub image: Option<(Descriptor, ImageType)>,
    pub sampler: Option<Descriptor>,
}

impl Handle {
    /// From `OpUndef`. It reads as zero, and takes no writes.
    pub const UNDEFINED: Self = Self { image: None, sampler: None };

    pub fn is_undefined(&self) -> bool {
        self.image.is_none() && self.sampler.is_none()
    }

    pub fn image(&self) -> Result<&(Descriptor, ImageType)> {
        self.image.as_ref().ok_or_else(|| Error::invalid("this is a sampler, where an image is needed"))
    }

    pub fn image_type(&self) -> Result<ImageType> {
        self.image().map(|(_, ty)| *ty)
    }
}
