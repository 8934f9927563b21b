//! A shader file, and the way from it to a listing.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::SourceCode;
use super::config::Config;
use super::entry;
use super::input::InputKind;
use super::language::Language;
use super::options::Options;
use super::prepared::Prepared;
use super::settings::Settings;
use super::{Source, folder_of, identify};
use crate::error::{Error, Result, ensure};
use crate::listing::Listing;
use crate::translate::spirv::read::Stream;
use crate::{float_mode, limits};

/// What debug lines call source code that came from no file.
const UNNAMED: &str = "<source>";

/// A shader file: SPIR-V as a binary or as assembly, a listing, or source code in one of the [`Language`]s.
///
/// Source code is compiled when it is first translated, and not again for the same [`Settings`]. All but WGSL need a
/// [`Compiler`](crate::Compiler) on the PATH, and can read whatever files they include.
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
    Spirv(Arc<[Stream]>),
    Listing(Box<Listing>),
    Source(Box<SourceCode>),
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
        let path = path.as_ref();
        Ok(Self::read(bytes, Language::of_name(path)).map_err(|error| error.in_file(path))?.named(path))
    }

    /// Reads the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, None)
    }

    // The next three are for a script, which says what its shaders are.

    pub(crate) fn from_source(text: &str, language: Language) -> Result<Self> {
        Ok(Self { content: Content::Source(Box::new(SourceCode::new(text.to_owned(), language)?)), path: None })
    }

    pub(crate) fn from_assembly(text: &str) -> Result<Self> {
        Ok(Self { content: Content::Spirv(Source::Assembly(text.into()).streams()?.into()), path: None })
    }

    pub(crate) fn from_binary(bytes: &[u8]) -> Result<Self> {
        let magic = [spirv::MAGIC_NUMBER.to_le_bytes(), spirv::MAGIC_NUMBER.to_be_bytes()];
        ensure!(magic.iter().any(|magic| bytes.starts_with(magic)), "the shader lacks the magic number of SPIR-V");
        Self::from_bytes(bytes)
    }

    fn read(bytes: &[u8], named: Option<Language>) -> Result<Self> {
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(Error::limit(format!("the file is larger than the limit of {} bytes", limits::FILE_BYTES)));
        }
        let content = match identify(bytes, named)? {
            Source::Listing(text) => Content::Listing(Box::new(text.parse()?)),
            Source::Code(language, text) => Content::Source(Box::new(SourceCode::new(text.into_owned(), language)?)),
            spirv => Content::Spirv(spirv.streams()?.into()),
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
            Content::Spirv(streams) => entry::choices(streams).into_iter().map(|choice| choice.name).collect(),
            Content::Listing(listing) => vec![listing.entry.clone()],
            Content::Source(source) => source.entry_names(),
        }
    }

    /// None unless the file is source code.
    pub fn language(&self) -> Option<Language> {
        self.source().map(|source| source.language)
    }

    /// The files that source code included or imported when it was translated.
    pub fn included_files(&self) -> Vec<PathBuf> {
        self.source().map(SourceCode::included).unwrap_or_default()
    }

    /// Whether it is source code that is only there to be included or imported.
    pub(crate) fn is_header(&self) -> bool {
        self.source().is_some_and(|source| !source.is_shader(self.source_path()))
    }

    /// Makes the listing of one entry point. If the file is a listing, the settings must be those it was made with.
    pub fn translate(&self, settings: &Settings) -> Result<Listing> {
        let listing = match &self.content {
            Content::Listing(listing) => listing.check_settings(settings).map(|()| (**listing).clone()),
            _ => self.prepare(settings).and_then(Prepared::into_listing),
        };
        Ok(Listing { path: self.path.clone(), ..listing.map_err(|error| self.blame(error))? })
    }

    /// The translator's own form of one entry point, as it is just before it becomes a listing.
    ///
    /// The text is for people to read, and may change in any version. A file that is already a listing has none.
    pub fn dump_ir(&self, settings: &Settings) -> Result<String> {
        self.prepare(settings).and_then(|it| it.dump_ir()).map_err(|error| self.blame(error))
    }

    /// Makes the listing that calls one function for each row of a table.
    pub(crate) fn translate_call(&self, function: &str, settings: &Settings) -> Result<Listing> {
        let mut settings = Settings { function: Some(function.to_owned()), ..settings.clone() };
        match &self.content {
            Content::Spirv(_) => self.translate(&settings),
            Content::Listing(_) => Err(self.blame(Error::invalid("a listing has no functions, since all are inlined"))),
            Content::Source(source) => {
                let (source, entry) = source.for_call(function, settings.compiling.compiler)?;
                settings.entry.get_or_insert(entry);
                Self { content: Content::Source(Box::new(source)), path: self.path.clone() }.translate(&settings)
            }
        }
    }

    fn prepare(&self, settings: &Settings) -> Result<Prepared> {
        let (mut settings, path) = (settings.clone(), self.path.clone());
        let source = match &self.content {
            Content::Spirv(streams) => {
                let (overrides, declarations) = Default::default();
                return Ok(Prepared { streams: streams.clone(), settings, overrides, declarations, path });
            }
            Content::Listing(_) => {
                return Err(Error::invalid("this is already a listing, and only SPIR-V has an IR to show"));
            }
            Content::Source(source) => source,
        };
        let mut options = self.options(&settings, source.language)?;
        if source.entry_names().len() > 1 {
            options.stage = options.stage.or(settings.in_draw);
        }
        if source.language == Language::Wgsl && settings.in_draw.is_some() {
            // The others may be the other stage's.
            settings.constants.retain(|(key, _)| source.takes_override(key));
        }
        let compile = || source.compile(self.source_path(), options, settings.entry.as_deref(), &settings.constants);
        let (entry, compiled) = float_mode::standard(compile)?;
        let declarations = compiled.declarations.get(&entry).cloned().unwrap_or_default();
        settings.entry = Some(entry);
        if source.language == Language::Wgsl {
            settings.constants.clear();
        }
        let overrides = compiled.overrides.clone();
        Ok(Prepared { streams: compiled.streams.clone(), settings, overrides, declarations, path })
    }

    fn options(&self, settings: &Settings, language: Language) -> Result<Options> {
        let mut options = settings.compiling.clone().over(&settings.compiling_defaults, language);
        for folder in self.path.as_deref().map(folder_of).into_iter().chain(settings.job_folder.as_deref()) {
            for config in Config::all_from(folder)? {
                options = options.over(&config.options, language);
            }
        }
        Ok(options)
    }

    fn source(&self) -> Option<&SourceCode> {
        if let Content::Source(source) = &self.content { Some(source) } else { None }
    }

    fn source_path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(UNNAMED))
    }

    fn blame(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}

impl Language {
    /// The language of a file's bytes, if they are source code.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match identify(bytes, None) {
            Ok(Source::Code(language, _)) => Some(language),
            _ => None,
        }
    }
}
