//! What a script says, once it has been read. Each name in it is that of something that it declares.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::buffer::Buffer;
use super::outcome::Remarks;
use crate::execute::pipeline::{self, Stencil, Topology};
use crate::listing::Number;
use crate::resource::{Compare, Format, Sampler};
use crate::source::language::{Language, ShaderStage};

pub(super) type Name = Arc<str>;

#[derive(Default)]
pub(super) struct Model {
    pub path: PathBuf,
    /// Those that it names, and that have been read.
    pub files: Vec<PathBuf>,
    /// By the paths that they would have beside the script.
    pub virtual_files: IndexMap<PathBuf, VirtualFile>,
    pub shaders: IndexMap<Name, Shader>,
    pub buffers: IndexMap<Name, Buffer>,
    pub pipelines: IndexMap<Name, Pipeline>,
    pub blocks: Vec<Block>,
    pub remarks: Remarks,
}

impl Model {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.blocks.iter().flat_map(|block| &block.commands)
    }
}

pub(super) struct VirtualFile {
    pub text: Arc<str>,
    pub first_line: u32,
}

pub(super) struct Shader {
    pub line: u32,
    /// None for a module with several stages.
    pub stage: Option<ShaderStage>,
    pub code: Code,
    /// What its module is called, which also tells where its includes are.
    pub path: PathBuf,
    /// The script's line where its text starts, if that is in the script.
    pub first_line: Option<u32>,
}

pub(super) enum Code {
    Source(Language, Arc<str>),
    Assembly(Arc<str>),
    Binary(Vec<u8>),
    Passthrough,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PipelineKind {
    Compute,
    Graphics,
}

#[derive(Clone)]
pub(super) struct Pipeline {
    pub line: u32,
    pub kind: PipelineKind,
    pub stages: IndexMap<ShaderStage, Attached>,
    pub subgroup_size: Option<u32>,
    /// By set and binding. An array has several.
    pub bindings: IndexMap<[u32; 2], Vec<Descriptor>>,
    pub push_constants: Option<Name>,
    /// By location.
    pub vertex_data: IndexMap<u32, VertexData>,
    pub index_data: Option<Name>,
    pub framebuffer: Framebuffer,
    pub state: State,
}

/// A shader as one stage of a pipeline.
#[derive(Clone)]
pub(super) struct Attached {
    pub line: u32,
    pub shader: Name,
    pub entry: Name,
    pub constants: IndexMap<u32, Number>,
    pub clamps_indices: bool,
}

#[derive(Clone)]
pub(super) enum Descriptor {
    Buffer { name: Name, is_writable: bool, offset: u64, len: Option<u64> },
    TexelBuffer { name: Name, is_writable: bool },
    Image { name: Name, is_writable: bool, first_level: u32, sampler: Option<Sampler> },
    Sampler(Sampler),
}

#[derive(Clone)]
pub(super) struct VertexData {
    pub buffer: Name,
    /// None for numbers of 64 bits, which are read as the shader declares them.
    pub format: Option<Format>,
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
}

#[derive(Clone)]
pub(super) struct Framebuffer {
    pub size: [u32; 2],
    /// By location.
    pub colours: IndexMap<u32, Attachment>,
    pub depth: Option<Name>,
    /// For the multisampled ones of `colours`, in order.
    pub resolves: Vec<Name>,
}

#[derive(Clone)]
pub(super) struct Attachment {
    pub buffer: Name,
    pub level: u32,
}

/// The tests are apart from the rest, since a script can set them up and still leave them off.
#[derive(Clone)]
pub(super) struct State {
    pub fixed: pipeline::Pipeline,
    pub tests_depth: bool,
    pub depth_compare: Compare,
    pub tests_stencil: bool,
    /// For front faces, and for back faces.
    pub stencils: [Stencil; 2],
}

/// A `REPEAT`, or one command that is in none.
pub(super) struct Block {
    pub times: u32,
    pub commands: Vec<Command>,
}

pub(super) struct Command {
    pub line: u32,
    pub action: Action,
}

pub(super) enum Action {
    Run { pipeline: Name, work: Work },
    Clear { pipeline: Name },
    SetClear { pipeline: Name, value: ClearValue },
    Copy { from: Name, to: Name },
    Expect { buffer: Name, expectation: Expectation },
}

#[derive(Clone, Copy)]
pub(super) enum ClearValue {
    Colour([u8; 4]),
    Depth(f32),
    Stencil(u8),
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    Dispatch([u32; 3]),
    Rectangle(Area),
    /// With its columns and rows.
    Grid(Area, [u32; 2]),
    Array(DrawArray),
}

/// In pixels.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub origin: [f32; 2],
    pub size: [f32; 2],
}

#[derive(Clone, Copy)]
pub(super) struct DrawArray {
    pub topology: Topology,
    pub is_indexed: bool,
    pub first_vertex: u32,
    /// If the script gives none, zero until the buffers have their sizes.
    pub count: u32,
    pub first_instance: u32,
    pub instances: u32,
}

pub(super) enum Expectation {
    Values {
        offset: usize,
        relation: Relation,
        values: Vec<Number>,
    },
    Pixels(Probe),
    SameAs(Name),
    /// The distance to the other buffer is at most the tolerance.
    Near {
        other: Name,
        measure: Measure,
        tolerance: f32,
    },
}

/// How a buffer's number must compare with the script's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Equal,
    Within(Tolerance),
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tolerance {
    Absolute(f64),
    /// Of the expected number.
    Percent(f64),
}

/// A rectangle of pixels that all have one colour.
pub(super) struct Probe {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    /// Red, green, blue and perhaps alpha.
    pub colour: Vec<u8>,
    /// For each channel, where a full one is 1.
    pub tolerances: Option<[Tolerance; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    RootMeanSquare,
    /// The earth mover's distance between the histograms, in the channel where it is greatest.
    Histogram,
}
