//! The options that several subcommands share, and the listing, job and shader that they make.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use spv2rp::{Backend, Image, Job, Language, Listing, Module, Number, Result, Settings, Shader, Value};

use crate::overwrite::{Input, Role};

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
    /// Sets a specialization constant, by SpecId or name
    #[arg(long, value_name = "ID=VALUE", value_parser = named_number)]
    pub spec: Vec<(String, Number)>,
}

impl Translation {
    pub fn over(&self, settings: Settings) -> Settings {
        let settings = self.entry.iter().fold(settings, Settings::entry);
        self.spec.iter().fold(settings, |settings, (key, number)| settings.constant(key, *number))
    }

    /// `-` is standard input.
    pub fn module(&self, path: &Path) -> Result<Module> {
        let file = Some(path).filter(|path| *path != Path::new("-"));
        let (mut bytes, name) = (read(path, MODULE_BYTES)?, file.unwrap_or(Path::new("<stdin>")));
        let module = Module::from_bytes(&bytes).or_else(|error| {
            let language = Language::of(&bytes).ok_or_else(|| error.clone())?;
            bytes = crate::compilers::compile(language, file, &bytes, self.entry.as_deref())?.ok_or(error)?;
            Module::from_bytes(&bytes)
        });
        module.map(|module| module.named(name)).map_err(|error| error.in_file(name))
    }

    pub fn listing(&self, path: &Path) -> Result<Listing> {
        self.module(path)?.translate(&self.over(Settings::default()))
    }
}

// The library refuses more than these, so there is no need to read further.
const MODULE_BYTES: u64 = 64 << 20;
const BUFFER_BYTES: u64 = 1 << 30;

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read_all = || {
        if path == Path::new("-") {
            return std::io::stdin().take(limit + 1).read_to_end(&mut bytes);
        }
        let file = File::open(path)?;
        // Left to grow, the vector could reserve twice the file.
        bytes.try_reserve_exact(file.metadata()?.len().min(limit + 1) as usize)?;
        file.take(limit + 1).read_to_end(&mut bytes)
    };
    read_all().map_err(|cause| std::io::Error::other(format!("cannot read {}: {cause}", path.display())))?;
    Ok(bytes)
}

#[derive(clap::Args)]
pub struct Running {
    /// A .spv, .spvasm or .skrp file, GLSL or WGSL; `-` is standard input. It wins over the job's
    #[arg(required_unless_present = "job")]
    file: Option<PathBuf>,
    /// A job file; `-` is standard input. The options below win over what it says
    #[arg(long)]
    pub job: Option<PathBuf>,
    #[command(flatten)]
    pub translation: Translation,
    /// The pixels of a fragment shader
    #[arg(long, value_name = "WxH", value_parser = numbers::<2>)]
    pub size: Option<[u32; 2]>,
    /// Runs only this part of the picture
    #[arg(long, value_name = "X,Y,WxH", value_parser = numbers::<4>)]
    pub region: Option<[u32; 4]>,
    /// The vertices of a vertex shader
    #[arg(long, value_name = "N")]
    pub vertices: Option<u32>,
    /// The workgroups of a compute shader
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = |text: &str| padded(text, 1))]
    pub workgroups: Option<[u32; 3]>,
    /// Sets a uniform, buffer member or input: `time=1.5`, `tint=1,0,0,1`, or any JSON value
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    pub set: Vec<(String, Value)>,
    /// Binds a KTX2 or PNG file, by name or SET:BINDING
    #[arg(long, value_name = "NAME=FILE", value_parser = named_path)]
    pub texture: Vec<(String, PathBuf)>,
    /// Makes mip levels for the files of --texture
    #[arg(long)]
    pub mipmaps: bool,
    /// Binds the bytes of a file, by name or SET:BINDING
    #[arg(long, value_name = "NAME=FILE", value_parser = named_path)]
    pub buffer: Vec<(String, PathBuf)>,
    /// The loop rounds after which a run stops with exit status 3 [default: 16777216]
    #[arg(long, value_name = "N")]
    max_iterations: Option<u64>,
    /// [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Both give the same bits [default: native, where the CPU allows]
    #[arg(long, value_parser = ["native", "portable"])]
    pub backend: Option<String>,
}

impl Running {
    /// Warns of what will have no effect. `picture_size` is the size if neither a job nor an option gives one.
    pub fn prepare(&self, picture_size: [u32; 2]) -> Result<(Shader, Job<'static>)> {
        let mut job = match &self.job {
            Some(path) if path == Path::new("-") => Job::from_json(&read(path, MODULE_BYTES)?, Path::new(""))?,
            Some(path) => Job::load(path)?,
            None => Job::new(),
        };
        let Some(path) = self.file.as_deref().or(job.shader()) else {
            return Err(std::io::Error::other("the job has no `shader`, and the command line names none").into());
        };
        let settings = self.translation.over(job.settings().clone());
        let listing = self.translation.module(path)?.translate(&settings)?;
        job = job.with_settings(settings);
        if self.job.is_none() && listing.stage_name() == "fragment" {
            job = job.size(picture_size[0], picture_size[1]);
        }
        job = self.size.into_iter().fold(job, |job, [width, height]| job.size(width, height));
        job = self.region.into_iter().fold(job, |job, [x, y, width, height]| job.region([x, y], [width, height]));
        job = self.vertices.into_iter().fold(job, Job::vertices);
        job = self.workgroups.into_iter().fold(job, Job::workgroups);
        job = self.max_iterations.into_iter().fold(job, Job::max_iterations);
        job = self.set.iter().fold(job, |job, (name, value)| job.set(name, value.clone()));
        for (name, path) in &self.texture {
            let image = Image::load(path).and_then(|image| if self.mipmaps { image.with_mipmaps() } else { Ok(image) });
            job = job.image(name, image.map_err(|error| error.within(format!("binding {name}")))?);
        }
        for (name, path) in &self.buffer {
            // The job's own bytes are freed before those that replace them are read.
            job = job.buffer(name, Vec::new());
            job = job.buffer(name, read(path, BUFFER_BYTES)?);
        }
        crate::ignored::warn_of_run(self, &job, &listing);
        let backend = if self.backend.as_deref() == Some("portable") { Backend::Portable } else { Backend::Native };
        let shader = Shader::new(listing).backend(backend);
        Ok((self.threads.into_iter().fold(shader, |shader, threads| shader.threads(threads as usize)), job))
    }

    /// Every file that the options name for reading.
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let shader = self.file.iter().map(|path| Input { path, role: Role::Shader });
        let job = self.job.iter().map(|path| Input { path, role: Role::Job });
        let textures = self.texture.iter().map(|(key, path)| Input { path, role: Role::Texture(key) });
        let buffers = self.buffer.iter().map(|(key, path)| Input { path, role: Role::Buffer(key) });
        shader.chain(job).chain(textures).chain(buffers)
    }

    /// Those, and the files that the job names.
    pub fn inputs_with<'a>(&'a self, job: &'a Job) -> Vec<Input<'a>> {
        let role = |path: &Path| if job.shader() == Some(path) { Role::Shader } else { Role::NamedByJob };
        self.inputs().chain(job.files().iter().map(|path| Input { path, role: role(path) })).collect()
    }
}

fn split_numbers(text: &str) -> Result<Vec<u32>, String> {
    text.split([',', 'x', 'X'])
        .map(|part| part.trim().parse().map_err(|_| format!("`{part}` is not a whole number")))
        .collect()
}

pub fn numbers<const N: usize>(text: &str) -> Result<[u32; N], String> {
    split_numbers(text)?.try_into().map_err(|_| format!("it takes {N} numbers"))
}

/// One to three numbers, filled up with `missing`.
pub fn padded(text: &str, missing: u32) -> Result<[u32; 3], String> {
    let given = Some(split_numbers(text)?).filter(|given| given.len() <= 3).ok_or("it takes at most 3 numbers")?;
    Ok([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(missing)))
}

fn named(text: &str) -> Result<(String, &str), String> {
    text.split_once('=')
        .map(|(name, rest)| (name.trim().to_owned(), rest))
        .ok_or_else(|| "it needs an `=` after the name".into())
}

pub fn named_path(text: &str) -> Result<(String, PathBuf), String> {
    named(text).map(|(name, path)| (name, path.into()))
}

/// JSON, or numbers as people type them: `.5`, `nan`, `0xff`, `1,0,0`.
fn named_value(text: &str) -> Result<(String, Value), String> {
    let (name, text) = named(text)?;
    let number = |part: &str| {
        let hex = part.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()).map(Value::from);
        let parsed = serde_json::from_str(part).ok().or(hex).or_else(|| part.parse::<f64>().ok().map(Value::from));
        parsed.ok_or_else(|| format!("`{part}` is not a number, a boolean or JSON"))
    };
    let list = || text.split(',').map(|part| number(part.trim())).collect::<Result<Vec<_>, _>>().map(Value::from);
    Ok((name, number(text.trim()).or_else(|_| list())?))
}

fn named_number(text: &str) -> Result<(String, Number), String> {
    match named_value(text)? {
        (name, Value::Number(number)) => Ok((name, number)),
        _ => Err("it takes one number or boolean".into()),
    }
}
