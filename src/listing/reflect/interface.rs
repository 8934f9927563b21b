//! What a listing takes and makes.

use std::fmt;

use super::names::BuiltIn;
use super::types::{Scalar, Type};
use crate::listing::{self, Listing, Number, Numbers, PortKey};
use crate::resource::{self, Dim, Format, Texel};

impl Listing {
    /// Its stage, ports, constants and resources, as types. [`Listing::describe`] has them as text and JSON.
    pub fn interface(&self) -> Interface<'_> {
        Interface(self)
    }
}

/// What a listing takes and makes. It has only the inputs and resources that the listing declares.
#[derive(Clone, Copy)]
pub struct Interface<'a>(&'a Listing);

impl<'a> Interface<'a> {
    /// The kind of shader.
    pub fn stage(self) -> Stage {
        match self.0.stage {
            listing::Stage::Fragment => Stage::Fragment,
            listing::Stage::Vertex => Stage::Vertex,
            listing::Stage::Compute { .. } => Stage::Compute,
        }
    }

    /// The invocations of a workgroup in x, y and z, for a stage that has workgroups.
    pub fn workgroup_size(self) -> Option<[u32; 3]> {
        match self.0.stage {
            listing::Stage::Compute { workgroup } => Some(workgroup),
            listing::Stage::Fragment | listing::Stage::Vertex => None,
        }
    }

    /// A matrix, array or block has a port for each location.
    pub fn inputs(self) -> impl Iterator<Item = Port<'a>> {
        self.0.inputs.iter().map(|port| Port::new(self.0, port.key, self.0.scalar_of(port.slots), Some(port.slots)))
    }

    /// As [`Interface::inputs`]. Skia's listings have one, called `src`.
    pub fn outputs(self) -> impl Iterator<Item = Port<'a>> {
        self.0.results().map(|(key, scalar, slots)| Port::new(self.0, key, scalar, slots))
    }

    /// The specialization constants.
    pub fn constants(self) -> impl Iterator<Item = Constant<'a>> {
        self.0.constants.iter().map(|constant| Constant {
            id: constant.id,
            name: &constant.name,
            scalar: Scalar::of(constant.scalar),
            value: crate::float_mode::standard(|| constant.scalar.decode(constant.bits)),
        })
    }

    /// The buffers, images and samplers. Several may share a binding.
    pub fn resources(self) -> impl Iterator<Item = Resource<'a>> {
        (0..self.0.resources.len()).map(|index| Resource::new(self.0, index))
    }
}

impl fmt::Debug for Interface<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interface")
            .field("stage", &self.stage())
            .field("workgroup_size", &self.workgroup_size())
            .field("inputs", &Vec::from_iter(self.inputs()))
            .field("outputs", &Vec::from_iter(self.outputs()))
            .field("constants", &Vec::from_iter(self.constants()))
            .field("resources", &Vec::from_iter(self.resources()))
            .finish()
    }
}

/// A kind of shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// It runs for each pixel.
    Fragment,
    /// It runs for each vertex.
    Vertex,
    /// It runs in workgroups.
    Compute,
}

/// An input or output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port<'a> {
    /// The variable, or the part of one, as the listing names it.
    pub name: String,
    /// What jobs and results call it, such as `location:0`.
    pub key: String,
    /// How other stages find it.
    pub kind: PortKind,
    /// A scalar or a vector.
    pub ty: Type<'a>,
}

impl Port<'_> {
    fn new(listing: &Listing, key: PortKey, scalar: listing::Scalar, slots: Option<listing::Slots>) -> Self {
        let (name, len) = match slots {
            Some(slots) => (listing.slots_text(slots), slots.len / scalar.slots()),
            None => ("src".into(), 4),
        };
        let kind = match key {
            PortKey::Location { location, index, component } => PortKind::Location { location, index, component },
            PortKey::BuiltIn(built_in) => PortKind::BuiltIn(BuiltIn::of(built_in)),
        };
        Self { name, key: key.job_key(), kind, ty: Type::of_numbers(Numbers::vector(scalar, len)) }
    }
}

/// How other stages find a [`Port`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PortKind {
    /// By numbers that the shader gives it.
    #[non_exhaustive]
    Location {
        /// SPIR-V's `Location`.
        location: u32,
        /// 1 for the second source of a dual-source output, and otherwise 0.
        index: u32,
        /// The first of the location's four words that it takes.
        component: u32,
    },
    /// By its meaning.
    BuiltIn(BuiltIn),
}

/// A specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constant<'a> {
    /// SPIR-V's `SpecId`.
    pub id: u32,
    /// As in the listing.
    pub name: &'a str,
    /// Its type.
    pub scalar: Scalar,
    /// What it was when the listing was made.
    pub value: Number,
}

/// A buffer, image or sampler, or an array of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Resource<'a> {
    index: usize,
    declared: &'a listing::Resource,
}

impl<'a> Resource<'a> {
    pub(super) fn new(listing: &'a Listing, index: usize) -> Self {
        Self { index, declared: &listing.resources[index] }
    }

    /// Its position in [`Interface::resources`].
    pub fn index(self) -> usize {
        self.index
    }

    /// None for a block whose members go by their own names alone.
    pub fn name(self) -> Option<&'a str> {
        Some(self.declared.name.as_str()).filter(|name| !name.is_empty())
    }

    /// None for push constants, workgroup variables, views, and the loose uniforms of OpenGL and Skia.
    pub fn binding(self) -> Option<Binding> {
        self.declared.binding.map(|it| Binding { set: it.set, binding: it.binding })
    }

    /// Whether it is an array of resources.
    pub fn count(self) -> Count {
        match self.declared.count {
            listing::Count::Single => Count::Single,
            listing::Count::Array(count) => Count::Array(count),
            listing::Count::Unbounded => Count::Unbounded,
        }
    }

    /// Whether the shader may write it.
    pub fn is_writable(self) -> bool {
        self.declared.is_writable()
    }

    /// What it is, or what each of its elements is.
    pub fn kind(self) -> ResourceKind<'a> {
        match &self.declared.kind {
            listing::ResourceKind::Buffer(kind, shape) => {
                ResourceKind::Buffer { kind: BufferKind::of(*kind), ty: Type::of(shape) }
            }
            listing::ResourceKind::Image { ty, combined, .. } => ResourceKind::Image(ImageType::of(ty, *combined)),
            listing::ResourceKind::Sampler => ResourceKind::Sampler,
        }
    }
}

impl fmt::Debug for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource")
            .field("name", &self.name())
            .field("binding", &self.binding())
            .field("count", &self.count())
            .field("is_writable", &self.is_writable())
            .field("kind", &self.kind())
            .finish()
    }
}

/// Where a resource is bound. `Display` gives its key in a job, `SET:BINDING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    /// SPIR-V's `DescriptorSet`.
    pub set: u32,
    /// SPIR-V's `Binding`.
    pub binding: u32,
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        listing::Binding { set: self.set, binding: self.binding }.fmt(f)
    }
}

/// How many resources one declaration stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Count {
    /// One, which is no array.
    Single,
    /// An array of this many.
    Array(u32),
    /// An array as long as the job makes it.
    Unbounded,
}

/// What a [`Resource`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceKind<'a> {
    /// Typed memory.
    #[non_exhaustive]
    Buffer {
        /// Its storage class.
        kind: BufferKind,
        /// What it holds.
        ty: Type<'a>,
    },
    /// A texture, storage image, texel buffer or input attachment.
    Image(ImageType),
    /// A sampler with no image.
    Sampler,
}

/// The storage class of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BufferKind {
    /// A uniform block.
    Uniform,
    /// The push constants.
    PushConstant,
    /// A storage buffer, which may be read-only: see [`Resource::is_writable`].
    Storage,
    /// A variable that a workgroup shares. No job gives it.
    Workgroup,
    /// No memory, but the type of what a physical pointer leads to in a [named buffer](crate::Job::named_buffer).
    PhysicalView,
    /// No memory, but the type of what a variable or untyped pointer leads to in another resource.
    LogicalView,
}

impl BufferKind {
    fn of(kind: listing::BufferKind) -> Self {
        match kind {
            listing::BufferKind::Uniform => Self::Uniform,
            listing::BufferKind::PushConstant => Self::PushConstant,
            listing::BufferKind::ReadOnly | listing::BufferKind::Storage => Self::Storage,
            listing::BufferKind::Workgroup => Self::Workgroup,
            listing::BufferKind::PhysicalView => Self::PhysicalView,
            listing::BufferKind::LogicalView => Self::LogicalView,
        }
    }
}

/// What a shader declares of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageType {
    /// The shape of one layer.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub is_arrayed: bool,
    /// Whether a texel has several samples.
    pub is_multisampled: bool,
    /// Whether it is a storage image.
    pub is_storage: bool,
    /// Whether it brings its own sampler.
    pub has_sampler: bool,
    /// The kind of number that the shader gets from it: `F32`, `I32` or `U32`, or with a 64-bit format `I64` or `U64`.
    pub texel: Scalar,
    /// None if any will do.
    pub format: Option<Format>,
}

impl ImageType {
    fn of(ty: &resource::ImageType, has_sampler: bool) -> Self {
        let dimension = match ty.dim {
            Dim::D1 => Dimension::D1,
            Dim::D2 => Dimension::D2,
            Dim::D3 => Dimension::D3,
            Dim::Cube => Dimension::Cube,
            Dim::Buffer => Dimension::Buffer,
            Dim::Subpass => Dimension::Attachment,
        };
        let texel = match ty.texel {
            Texel::Float => Scalar::F32,
            Texel::Int if ty.format.is_some_and(Format::is_64_bit) => Scalar::I64,
            Texel::Uint if ty.format.is_some_and(Format::is_64_bit) => Scalar::U64,
            Texel::Int => Scalar::I32,
            Texel::Uint => Scalar::U32,
        };
        Self {
            dimension,
            is_arrayed: ty.arrayed,
            is_multisampled: ty.multisampled,
            is_storage: ty.storage,
            has_sampler,
            texel,
            format: ty.format,
        }
    }
}

/// The shape of one layer of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dimension {
    /// A row.
    D1,
    /// A rectangle.
    D2,
    /// A volume.
    D3,
    /// Six faces.
    Cube,
    /// A texel buffer.
    Buffer,
    /// An input attachment.
    Attachment,
}
