//! A shader file, and the way from it to a listing.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::listing::{Listing, Number, SpecConstant};
use crate::remedy::Remedy;
use crate::source::input::InputKind;
use crate::source::{self, Source};
use crate::translate;
use crate::translate::spirv::read::{self, Stream};
use crate::translate::spirv::{self, EntryPoint};
use crate::{float_mode, limits};

/// What is fixed when a shader is translated: its entry point and its specialization constants.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(crate) entry: Option<String>,
    pub(crate) constants: Vec<(String, Number)>,
    pub(crate) unoptimized: bool,
}

impl Settings {
    /// Picks one of [`Module::entries`]. A module with just one needs none.
    #[must_use]
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets a specialization constant, by its SpecId or its name.
    #[must_use]
    pub fn constant(mut self, key: impl ToString, value: impl Into<Number>) -> Self {
        self.constants.push((key.to_string(), value.into()));
        self
    }

    /// Whether to shorten the listing, which is the default. A listing that is read from a file stays as it is.
    ///
    /// Results have the same bits either way. So without it constants and copies are still propagated, and needless
    /// exits, dead stores and short loops that only count are still dropped.
    #[must_use]
    pub fn optimize(self, optimize: bool) -> Self {
        Self { unoptimized: !optimize, ..self }
    }
}

/// A shader file: SPIR-V as a binary or as assembly, or a listing. The content tells which.
///
/// ```
/// use spv2rp::{Module, Settings};
///
/// let listing = Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?;
/// assert!(listing.to_string().contains("init_lane_masks"));
/// # Ok::<(), spv2rp::Error>(())
/// ```
pub struct Module {
    content: Content,
    path: Option<PathBuf>,
}

enum Content {
    /// Tint's test files hold several modules in one text.
    Spirv(Vec<Stream>),
    Listing(Box<Listing>),
}

/// Leaves the instructions out.
impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("path", &self.path).field("entries", &self.entries()).finish_non_exhaustive()
    }
}

impl Module {
    /// Reads a file. Errors from the module, now and later, name it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_named_bytes(&path, &InputKind::Shader.read_file(&path)?)
    }

    /// As [`Module::load`], for a file that has been read already.
    pub fn from_named_bytes(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        match Self::from_bytes(bytes) {
            Ok(module) => Ok(module.named(path.as_ref())),
            Err(error) => Err(error.in_file(path)),
        }
    }

    /// Reads the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(Error::limit(format!("the file is larger than the limit of {} bytes", limits::FILE_BYTES)));
        }
        let content = match source::identify(bytes)? {
            Source::Binary(words) => Content::Spirv(vec![read::from_words(&words)?]),
            Source::Assembly(text) => Content::Spirv(float_mode::standard(|| read::from_assembly(&text))?),
            Source::Listing(text) => Content::Listing(Box::new(text.parse()?)),
            Source::Glsl(_) => return Err(Language::Glsl.refusal()),
            Source::Wgsl(_) => return Err(Language::Wgsl.refusal()),
        };
        Ok(Self { content, path: None })
    }

    /// Gives the file name that errors show.
    #[must_use]
    pub fn named(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// The entry points. Where a name is not enough to tell them apart, it is `name:stage` or `name#2`.
    pub fn entries(&self) -> Vec<String> {
        match &self.content {
            Content::Spirv(streams) => choices(streams).into_iter().map(|(name, ..)| name).collect(),
            Content::Listing(listing) => vec![listing.entry.clone()],
        }
    }

    /// Makes the listing of one entry point. If the file is a listing, the settings must be those it was made with.
    pub fn translate(&self, settings: &Settings) -> Result<Listing> {
        let listing = match &self.content {
            Content::Spirv(streams) => float_mode::standard(|| with_request(streams, settings, translate::translate)),
            Content::Listing(listing) => listing.check_settings(settings).map(|()| (**listing).clone()),
        };
        match (listing, &self.path) {
            (Err(error), Some(path)) => Err(error.in_file(path)),
            (listing, path) => listing.map(|listing| Listing { path: path.clone(), ..listing }),
        }
    }

    /// The translator's own form of one entry point, as it is just before it becomes a listing.
    ///
    /// The text is for people to read, and may change in any version. A file that is already a listing has none.
    pub fn dump_ir(&self, settings: &Settings) -> Result<String> {
        let text = match &self.content {
            Content::Spirv(streams) => float_mode::standard(|| with_request(streams, settings, translate::dump_ir)),
            Content::Listing(_) => Err(Error::invalid("this is already a listing, and only SPIR-V has an IR to show")),
        };
        match &self.path {
            Some(path) => text.map_err(|error| error.in_file(path)),
            None => text,
        }
    }
}

/// A language that must be compiled to SPIR-V first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// The OpenGL Shading Language.
    Glsl,
    /// The WebGPU Shading Language.
    Wgsl,
}

impl Language {
    /// The language of a file's bytes, if they are source code.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match source::identify(bytes) {
            Ok(Source::Glsl(_)) => Some(Language::Glsl),
            Ok(Source::Wgsl(_)) => Some(Language::Wgsl),
            _ => None,
        }
    }

    fn refusal(self) -> Error {
        let (name, command) = match self {
            Language::Glsl => ("GLSL", "`glslang -V FILE -o shader.spv`"),
            Language::Wgsl => ("WGSL", "`tint FILE -o shader.spv` or `naga FILE shader.spv`"),
        };
        Error::unsupported(format!("this is {name} source, not SPIR-V")).with_help(format!("compile it with {command}"))
    }
}

fn choices(streams: &[Stream]) -> Vec<(String, &Stream, EntryPoint)> {
    let mut by_name: indexmap::IndexMap<String, Vec<_>> = indexmap::IndexMap::new();
    for stream in streams {
        for entry in spirv::entry_points(stream) {
            by_name.entry(entry.name.clone()).or_default().push((stream, entry));
        }
    }
    let mut choices = Vec::new();
    for (name, alike) in by_name {
        let count = alike.len();
        let stages = alike.iter().map(|(_, entry)| &entry.stage).collect::<rustc_hash::FxHashSet<_>>().len();
        for ((stream, entry), number) in alike.into_iter().zip(1..) {
            let distinct_name = match count {
                1 => name.clone(),
                _ if count == stages => format!("{name}:{}", entry.stage),
                _ => format!("{name}#{number}"),
            };
            choices.push((distinct_name, stream, entry));
        }
    }
    choices
}

fn with_request<T>(streams: &[Stream], settings: &Settings, work: fn(&translate::Request) -> Result<T>) -> Result<T> {
    let choices = choices(streams);
    let names = || choices.iter().map(|(name, ..)| name.as_str());
    let listed = || format!("the entry points are `{}`", names().collect::<Vec<_>>().join("`, `"));
    let (_, stream, entry) = match (&settings.entry, &choices[..]) {
        (_, []) => return Err(Error::invalid("the module has no entry point; is it cut off?")),
        (None, [only]) => only,
        (None, _) => return Err(Error::invalid(listed()).then_try(Remedy::PickEntry)),
        (Some(wanted), _) => choices.iter().find(|(name, ..)| name == wanted).ok_or_else(|| {
            Error::invalid(format!("there is no entry point `{wanted}`; {}", listed())).suggesting(wanted, names())
        })?,
    };
    work(&translate::Request { stream, entry, constants: &settings.constants, optimize: !settings.unoptimized })
}

impl Listing {
    /// Refuses settings other than those that the listing was made with.
    pub(crate) fn check_settings(&self, settings: &Settings) -> Result<()> {
        let again = "translate the SPIR-V again with that value";
        if let Some(wanted) = &settings.entry
            && wanted.strip_prefix(&self.entry).is_none_or(|rest| !rest.is_empty() && !rest.starts_with([':', '#']))
        {
            return Err(Error::invalid(format!("the listing is of the entry point `{}`, not `{wanted}`", self.entry)));
        }
        for constant @ SpecConstant { id, name, scalar, bits } in &self.constants {
            if let Some(other) = constant.given(&settings.constants)?.filter(|given| given != bits) {
                let (made, given) = (scalar.decode(*bits), scalar.decode(other));
                let message =
                    format!("the listing was made with specialization constant {id} (`{name}`) = {made}, not {given}");
                return Err(Error::invalid(message).with_help(again));
            }
        }
        SpecConstant::check_keys(&self.constants, &settings.constants)
    }
}
