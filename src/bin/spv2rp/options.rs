//! The options that several subcommands share, and the files that they name.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spv2rp::{Backend, InputKind, Job, Module, Number, Result, Settings, Shader, ShaderStage, Value};

use crate::compiling::{self, Compiling};
use crate::overwrite::{Input, Role};
use crate::values::{
    Contents, FilledBuffer, FilledImage, named_buffer, named_image, named_number, named_value, numbers, padded,
    pipeline_key,
};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Translation {
    /// The entry point, if the module has several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Sets a specialization constant or a WGSL override, by id or name
    #[arg(long, value_name = "ID=VALUE", value_parser = named_number)]
    pub spec: Vec<(String, Number)>,
    /// -O0 turns optimisation off; the bits are the same
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=1))]
    level: u8,
    #[command(flatten)]
    pub compiling: Compiling,
    /// The stage of source code: vertex, fragment or compute [default: from the file's name]
    #[arg(long, help_heading = compiling::HEADING)]
    pub stage: Option<ShaderStage>,
}

impl Translation {
    pub fn optimizes(&self) -> bool {
        self.level > 0
    }

    pub fn over(&self, mut settings: Settings) -> Settings {
        settings = self.compiling.over(settings).optimize(self.optimizes());
        if let Some(stage) = self.stage {
            settings = settings.stage(stage);
        }
        if let Some(entry) = &self.entry {
            settings = settings.entry(entry);
        }
        for (key, number) in &self.spec {
            settings = settings.constant(key, *number);
        }
        settings
    }
}

/// `-` is standard input.
pub fn module(path: &Path) -> Result<Module> {
    let name = if is_stdin(path) { Path::new(STDIN_NAME) } else { path };
    Module::from_named_bytes(name, &read(path, InputKind::Shader)?)
}

/// That of `--job`, or an empty one.
pub fn job(path: Option<&Path>) -> Result<Job<'static>> {
    match path {
        Some(path) if is_stdin(path) => Job::from_json(&read(path, InputKind::Job)?, Path::new("")),
        Some(path) => Job::load(path),
        None => Ok(Job::new()),
    }
}

const STDIN_NAME: &str = "<stdin>";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path, kind: InputKind) -> Result<Vec<u8>> {
    if is_stdin(path) { kind.read_stream(std::io::stdin(), STDIN_NAME) } else { kind.read_file(path) }
}

#[derive(clap::Args)]
pub struct Running {
    /// SPIR-V, a listing, or GLSL, HLSL, WGSL or Slang; `-` is standard input. It wins over the job's. `run` also
    /// takes AmberScript
    #[arg(required_unless_present = "job")]
    pub file: Option<PathBuf>,
    /// Makes it a draw, with FILE as the vertex shader and this as the fragment shader
    pub fragment: Option<PathBuf>,
    /// A job file; `-` is standard input. The options below win over what it says
    #[arg(long)]
    pub job: Option<PathBuf>,
    #[command(flatten)]
    pub translation: Translation,
    /// The pixels of a fragment shader or a draw
    #[arg(long, value_name = "WxH", value_parser = numbers::<2>)]
    pub size: Option<[u32; 2]>,
    /// Runs only this part of the picture
    #[arg(long, value_name = "X,Y,WxH", value_parser = numbers::<4>)]
    pub region: Option<[u32; 4]>,
    /// The vertices of a vertex shader or a draw
    #[arg(long, value_name = "N")]
    pub vertices: Option<u32>,
    /// Draws an OBJ, glTF or GLB file, with inputs matched by name. One FILE may hold both stages
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// How often a draw takes all its vertices
    #[arg(long, value_name = "N")]
    pub instances: Option<u32>,
    /// Sets a key of a draw's pipeline: `cull=back`, `samples=4`, `flip_y=true`, `clear=0,0,0,1`, or any JSON value
    #[arg(long, value_name = "KEY=VALUE", value_parser = pipeline_key, conflicts_with = "job")]
    pub pipeline: Vec<(String, serde_json::Value)>,
    /// The workgroups of a compute shader
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = |text: &str| padded(text, 1))]
    pub workgroups: Option<[u32; 3]>,
    /// The invocations in a subgroup [default: 8]
    #[arg(long, value_name = "N", value_parser = subgroup_sizes())]
    pub subgroup_size: Option<u32>,
    #[command(flatten)]
    pub data: Data,
    #[command(flatten)]
    pub executing: Executing,
}

#[derive(clap::Args)]
pub struct Data {
    /// Sets a uniform, buffer member or input: `time=1.5`, `tint=1,0,0,1`, or any JSON value
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    pub set: Vec<(String, Value)>,
    /// Binds a KTX2, PNG, JPEG, EXR or .npy file, by name or SET:BINDING. With no file: `NAME:=64x64`, then any of
    /// `,format=rgba16_float`, `,fill=1,0,0,1`, `,layers=4` and `,cube=true`
    #[arg(long, value_name = "NAME=FILE", value_parser = named_image)]
    pub texture: Vec<(String, Contents<FilledImage>)>,
    /// Makes mip levels for the files of --texture
    #[arg(long)]
    pub mipmaps: bool,
    /// Binds a .npy file or the bytes of any other, by name or SET:BINDING. With no file: `NAME:=BYTES` or
    /// `NAME:=count=ELEMENTS`, then perhaps `,fill=1.5`. `--set 'p={"address_of":"NAME"}'` points into it
    #[arg(long, value_name = "NAME=FILE", value_parser = named_buffer)]
    pub buffer: Vec<(String, Contents<FilledBuffer>)>,
}

#[derive(clap::Args)]
pub struct Executing {
    /// The loop rounds after which a run stops with exit status 3 [default: 16777216]
    #[arg(long, value_name = "N")]
    pub max_iterations: Option<u64>,
    /// [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub threads: Option<u32>,
    /// All give the same bits. Naming an instruction set that the CPU lacks is an error [default: native]
    #[arg(long, value_parser = backend_names())]
    pub backend: Option<Backend>,
}

fn subgroup_sizes() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["4", "8", "16", "32", "64"]).try_map(|size| size.parse())
}

fn backend_names() -> impl TypedValueParser<Value = Backend> {
    let backend = |name: String| Backend::ALL.iter().copied().find(|it| it.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Backend::ALL.iter().map(|it| it.name())).map(backend)
}

impl Running {
    /// Every file that the options name for reading.
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let shader = self.file.iter().chain(&self.fragment).map(|path| Input { path, role: Role::Shader });
        let job = self.job.iter().map(|path| Input { path, role: Role::Job });
        shader.chain(job).chain(self.data.inputs())
    }

    /// Those, and the files that the job names.
    pub fn inputs_with<'a>(&'a self, job: &'a Job) -> Vec<Input<'a>> {
        let role = |path: &Path| match Some(path) {
            path if path == job.shader() || path == job.vertex_shader() => Role::Shader,
            path if path == self.mesh.as_deref() => Role::Mesh,
            _ => Role::NamedByJob,
        };
        self.inputs().chain(job.files().iter().map(|path| Input { path, role: role(path) })).collect()
    }
}

impl Data {
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let textures =
            self.texture.iter().filter_map(|(key, it)| Some(Input { path: it.file()?, role: Role::Texture(key) }));
        let buffers =
            self.buffer.iter().filter_map(|(key, it)| Some(Input { path: it.file()?, role: Role::Buffer(key) }));
        textures.chain(buffers)
    }
}

impl Executing {
    pub fn configure(&self, shader: Shader, translation: &Translation) -> Shader {
        let shader = shader.backend(self.backend.unwrap_or_default()).optimize(translation.optimizes());
        match self.threads {
            Some(threads) => shader.threads(threads as usize),
            None => shader,
        }
    }

    pub fn with_budget(&self, job: Job<'static>) -> Job<'static> {
        self.max_iterations.into_iter().fold(job, Job::max_iterations)
    }
}
