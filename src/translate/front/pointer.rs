//! Pointers, images and samplers. Each is known at translation, but for its indices.

use crate::error::{Error, Result};
use crate::listing::DataShape;
use crate::resource::ImageType;
use crate::translate::ir::{Expr, Run, VariableId};
use crate::translate::spirv::instruction::Id;

#[derive(Clone)]
pub(super) struct Pointer {
    pub root: Root,
    /// None if it points at images, samplers or a texel.
    pub shape: Option<DataShape>,
    pub first_slot: u32,
    /// The part that is known only at run time: slots in a variable, bytes in a buffer.
    pub offset: Option<Expr>,
    /// In a column of a matrix in a buffer, the bytes from one component to the next.
    pub row_stride: Option<u32>,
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
    Texel {
        image: Handle,
        coordinates: Expr,
        sample: Option<Expr>,
    },
}

impl Pointer {
    pub fn to(root: Root, shape: Option<DataShape>) -> Self {
        Self { root, shape, first_slot: 0, offset: None, row_stride: None }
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
    pub fn image(&self) -> Result<&(Descriptor, ImageType)> {
        self.image.as_ref().ok_or_else(|| Error::invalid("this is a sampler, where an image is needed"))
    }

    pub fn image_type(&self) -> Result<ImageType> {
        self.image().map(|(_, ty)| *ty)
    }
}
