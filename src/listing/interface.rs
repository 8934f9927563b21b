//! What a listing declares: its stage, inputs, outputs, resources and variables.

use std::fmt;

use super::{DataShape, Interpolation, Number, Scalar, Slots};
use crate::error::{Error, Result};
use crate::resource::{Dim, ImageType, Texel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Fragment,
    Vertex,
    Compute { workgroup: [u32; 3] },
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::Fragment => "fragment",
            Stage::Vertex => "vertex",
            Stage::Compute { .. } => "compute",
        }
    }
}

/// The value that a specialization constant had when the listing was made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SpecConstant {
    pub id: u32,
    pub name: String,
    pub scalar: Scalar,
    /// As in memory, zero-extended; true is 1.
    pub bits: u64,
}

impl SpecConstant {
    /// A WGSL `override` without an `@id` gets one from here on, past any that a source can give.
    pub const FIRST_MADE_UP_ID: u32 = 1 << 16;

    fn has_key(&self, key: &str) -> bool {
        key == self.name || key.parse() == Ok(self.id)
    }

    /// The bits of the last value that is given for this constant, by id or by name.
    pub fn given(&self, values: &[(String, Number)]) -> Result<Option<u64>> {
        let value = values.iter().rfind(|(key, _)| self.has_key(key));
        let located = |error: Error| error.within(format!("specialization constant {}, `{}`", self.id, self.name));
        value.map(|(_, number)| self.scalar.encode(*number).map_err(located)).transpose()
    }

    /// As in Vulkan, an id that the shader lacks is ignored. A name that it lacks is a mistake.
    pub fn check_keys(constants: &[Self], values: &[(String, Number)]) -> Result<()> {
        let is_known = |key: &str| key.parse::<u32>().is_ok() || constants.iter().any(|it| it.has_key(key));
        match values.iter().find(|(key, _)| !is_known(key)) {
            Some((key, _)) => Err(Error::invalid(format!("the shader has no specialization constant `{key}`"))
                .suggesting(key, constants.iter().map(|constant| &constant.name))),
            None => Ok(()),
        }
    }
}

/// An input or output: the variable slots that are filled before the first op, or read after the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Port {
    pub key: PortKey,
    /// They hold numbers of one type: at a location at most four words, from its component on.
    pub slots: Slots,
    /// Only a fragment shader's inputs have another than the default.
    pub interpolation: Interpolation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum PortKey {
    /// `index` is 1 for the second source of a dual-source output.
    Location {
        location: u32,
        index: u32,
        component: u32,
    },
    BuiltIn(BuiltIn),
}

macro_rules! built_ins {
    ($($direction:ident { $($name:ident $slots:literal),* })*) => {
        /// The built-ins that a job gives a value or a meaning, named as in SPIR-V.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum BuiltIn { $($($name),*),* }

        impl BuiltIn {
            pub const ALL: &[BuiltIn] = &[$($(BuiltIn::$name),*),*];

            /// The slots that it takes; 0 for an array of any length.
            pub fn slots(self) -> u32 {
                match self { $($(BuiltIn::$name => $slots),*),* }
            }

            fn direction(self) -> Direction {
                match self { $($(BuiltIn::$name)|* => Direction::$direction),* }
            }
        }
    };
}

#[derive(PartialEq)]
enum Direction {
    Input,
    Output,
    Both,
}

built_ins! {
    Input {
        FragCoord 4, FrontFacing 1, PointCoord 2, SamplePosition 2, SampleId 1, PrimitiveId 1, HelperInvocation 1,
        ViewIndex 1, DeviceIndex 1, VertexIndex 1, InstanceIndex 1, BaseVertex 1, BaseInstance 1, DrawIndex 1,
        NumWorkgroups 3, WorkgroupId 3, LocalInvocationId 3, GlobalInvocationId 3, LocalInvocationIndex 1,
        NumSubgroups 1, SubgroupId 1, SubgroupSize 1, SubgroupLocalInvocationId 1,
        SubgroupEqMask 4, SubgroupGeMask 4, SubgroupGtMask 4, SubgroupLeMask 4, SubgroupLtMask 4,
        ShadingRateKHR 1, FragSizeEXT 2, FragInvocationCountEXT 1, VertexId 1, InstanceId 1
    }
    Output { Position 4, PointSize 1, FragDepth 1, FragStencilRefEXT 1, PrimitiveShadingRateKHR 1 }
    Both { SampleMask 0, ClipDistance 0, CullDistance 0, Layer 1, ViewportIndex 1 }
}

impl BuiltIn {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|built_in| format!("{built_in:?}") == name)
    }

    pub fn fits(self, is_output: bool, slots: u32) -> bool {
        let wrong = if is_output { Direction::Input } else { Direction::Output };
        self.direction() != wrong && (self.slots() == slots || self.slots() == 0 && (1..=32).contains(&slots))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub name: String,
    pub shape: DataShape,
    pub start: u32,
    /// The end of what an indirect access may touch: its own end, or in Skia's listings that of the array it is in.
    pub reach: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Binding {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    /// Empty for a block whose members go by their own names alone.
    pub name: String,
    /// That of such a block's type, which a job may call it by. The text of a listing doesn't hold it.
    pub type_name: Option<String>,
    /// None for push constants, workgroup variables, views and loose uniforms.
    pub binding: Option<Binding>,
    pub count: Count,
    pub kind: ResourceKind,
    /// The slots of a loose uniform that a job doesn't set. Empty for zeros.
    pub initial: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Single,
    Array(u32),
    /// An array as long as the job makes it.
    Unbounded,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ResourceKind {
    Buffer(BufferKind, DataShape),
    /// `combined` if it brings its own sampler.
    Image {
        ty: ImageType,
        combined: bool,
        writable: bool,
    },
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum BufferKind {
    Uniform,
    PushConstant,
    ReadOnly,
    Storage,
    Workgroup,
    /// No memory of its own, but the type of what a pointer leads to in one of the job's named buffers.
    PhysicalView,
    /// The same, in one of the resources whose address the listing takes.
    LogicalView,
}

impl BufferKind {
    pub const NAMES: [(BufferKind, &str); 7] = [
        (BufferKind::Uniform, "uniform"),
        (BufferKind::PushConstant, "push_constant"),
        (BufferKind::ReadOnly, "readonly_storage"),
        (BufferKind::Storage, "storage"),
        (BufferKind::Workgroup, "workgroup"),
        (BufferKind::PhysicalView, "physical_view"),
        (BufferKind::LogicalView, "logical_view"),
    ];

    pub fn is_view(self) -> bool {
        matches!(self, BufferKind::PhysicalView | BufferKind::LogicalView)
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, BufferKind::Uniform | BufferKind::PushConstant)
    }
}

pub(crate) const DIM_NAMES: [(Dim, &str); 6] = [
    (Dim::D1, "1d"),
    (Dim::D2, "2d"),
    (Dim::D3, "3d"),
    (Dim::Cube, "cube"),
    (Dim::Buffer, "buffer"),
    (Dim::Subpass, "attachment"),
];
pub(crate) const TEXEL_NAMES: [(Texel, &str); 3] =
    [(Texel::Float, "float"), (Texel::Int, "int"), (Texel::Uint, "uint")];

/// Looks a value up in one of the tables of names.
pub(crate) fn name_in<T: PartialEq>(table: &[(T, &'static str)], value: T) -> &'static str {
    table.iter().find(|(known, _)| *known == value).map_or("?", |(_, name)| name)
}

/// The coordinates that locate a point in one layer of an image.
pub(crate) fn spatial_coordinates(ty: &ImageType) -> u32 {
    match ty.dim {
        Dim::D1 | Dim::Buffer => 1,
        Dim::D2 | Dim::Subpass => 2,
        Dim::D3 | Dim::Cube => 3,
    }
}

/// The coordinates of a texel. The faces of a cube count as layers.
pub(crate) fn texel_coordinates(ty: &ImageType) -> u32 {
    spatial_coordinates(ty) + u32::from(ty.arrayed && ty.dim != Dim::Cube)
}

/// The numbers that a size query gives.
pub(crate) fn size_components(ty: &ImageType) -> u32 {
    spatial_coordinates(ty) - u32::from(ty.dim == Dim::Cube) + u32::from(ty.arrayed)
}

impl Resource {
    /// A single one that has no binding.
    pub fn unbound(name: String, kind: ResourceKind) -> Self {
        Self { name, type_name: None, binding: None, count: Count::Single, kind, initial: Vec::new() }
    }

    pub fn shape(&self) -> Option<&DataShape> {
        self.buffer().map(|(_, shape)| shape)
    }

    pub fn buffer(&self) -> Option<(BufferKind, &DataShape)> {
        if let ResourceKind::Buffer(kind, shape) = &self.kind { Some((*kind, shape)) } else { None }
    }

    pub fn image(&self) -> Option<&ImageType> {
        if let ResourceKind::Image { ty, .. } = &self.kind { Some(ty) } else { None }
    }

    pub fn is_view(&self) -> bool {
        self.buffer().is_some_and(|(kind, _)| kind.is_view())
    }

    pub fn is_writable(&self) -> bool {
        match self.kind {
            ResourceKind::Buffer(kind, _) => !kind.is_uniform() && kind != BufferKind::ReadOnly,
            ResourceKind::Image { writable, .. } => writable,
            ResourceKind::Sampler => false,
        }
    }

    /// Whether a job can give its contents.
    pub fn is_set_by_jobs(&self) -> bool {
        !self.buffer().is_some_and(|(kind, _)| kind == BufferKind::Workgroup || kind.is_view())
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.kind, ResourceKind::Sampler | ResourceKind::Image { combined: true, .. })
    }

    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            ResourceKind::Buffer(kind, _) => name_in(&BufferKind::NAMES, kind),
            ResourceKind::Image { combined: true, .. } => "sampled_image",
            ResourceKind::Image { writable: true, .. } => "storage_image",
            ResourceKind::Image { ty, .. } if ty.storage => "readonly_image",
            ResourceKind::Image { .. } => "image",
            ResourceKind::Sampler => "sampler",
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.set, self.binding)
    }
}

impl fmt::Display for PortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            PortKey::BuiltIn(built_in) => write!(f, "builtin {built_in:?}"),
            PortKey::Location { location, index, component } => {
                write!(f, "location {location}")?;
                if index != 0 {
                    write!(f, " index {index}")?;
                }
                if component != 0 { write!(f, " component {component}") } else { Ok(()) }
            }
        }
    }
}

/// `2d array float`, `3d uint r32_uint`
pub(crate) fn image_type_text(ty: &ImageType) -> String {
    let words = [
        Some(name_in(&DIM_NAMES, ty.dim)),
        ty.arrayed.then_some("array"),
        ty.multisampled.then_some("multisampled"),
        Some(name_in(&TEXEL_NAMES, ty.texel)),
        ty.format.map(|format| format.name()),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
