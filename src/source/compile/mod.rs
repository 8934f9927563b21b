//! From GLSL, HLSL, WGSL and Slang to SPIR-V.
//!
//! A source's [`outline`] gives its entry points. One of them goes through [`wgsl`], which is built in, or through one
//! of the [`programs`]. Then [`tidy`] takes out of the module what only that compiler would have put there.

mod declarations;
mod diagnostic;
mod includes;
mod outline;
mod overrides;
mod process;
mod programs;
mod scratch;
mod tidy;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::entry;
use super::language::{Compiler, Language, ShaderStage};
use super::options::Options;
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::listing::{Declarations, Number, SpecConstant};
use crate::remedy::Remedy;
use crate::translate::spirv::read::Stream;
use outline::{Entry, Outline, Stated};
use overrides::Given;

/// A program that tries one constant after another would otherwise keep a module for each.
const MOST_KEPT: usize = 256;

pub(super) struct SourceCode {
    text: String,
    pub language: Language,
    outline: Outline,
    /// A function that must be compiled though nothing calls it.
    called: Option<String>,
    /// A thread that wants what another is compiling waits for that.
    compiled: Mutex<FxHashMap<Request, Arc<Slot>>>,
}

type Slot = OnceLock<Result<Arc<Compiled>>>;

/// All that a compiler is told.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    options: Options,
    /// None where one run gives every entry point.
    entry: Option<(String, ShaderStage)>,
    overrides: Vec<Given>,
}

pub(super) struct Compiled {
    pub streams: Arc<[Stream]>,
    /// The values that WGSL's overrides got, which the SPIR-V no longer shows.
    pub overrides: Vec<SpecConstant>,
    pub included: Vec<PathBuf>,
    /// By entry point.
    pub declarations: FxHashMap<String, Arc<Declarations>>,
}

impl SourceCode {
    pub fn new(text: String, language: Language) -> Result<Self> {
        if text.len() > limits::SOURCE_BYTES {
            return Err(Error::limit(format!("the source is past the limit of {} MiB", limits::SOURCE_BYTES >> 20)));
        }
        Ok(Self { outline: Outline::of(&text, language), text, language, called: None, compiled: Mutex::default() })
    }

    /// The same code with what it lacks to be a shader, and the name of an entry point.
    pub fn for_call(&self, function: &str, compiler: Option<Compiler>) -> Result<(Self, String)> {
        let own = self.outline.entries.first().map(|entry| entry.name.clone());
        let is_built_in = cfg!(feature = "wgsl") && compiler.is_none();
        let (entry, added) = match (self.language, own) {
            (Language::Wgsl, own) if is_built_in || own.is_none() => {
                ("spv2rp_call".into(), "@fragment fn spv2rp_call() {}")
            }
            (_, Some(own)) => (own, ""),
            (Language::Glsl, None) => ("main".into(), "void main() {}"),
            (_, None) => ("main".into(), "float4 main() : SV_Target { return 0; }"),
        };
        let is_version = |line: &str| outline::tokens(line).take(2).eq(["#", "version"]);
        let lacks_version = self.language == Language::Glsl
            && !outline::without_comments(&self.text, self.language).lines().any(is_version);
        let start = if lacks_version { "#version 460\n#line 1\n" } else { "" };
        let source = Self::new(format!("{start}{}\n{added}\n", self.text), self.language)?;
        Ok((Self { called: Some(function.to_owned()), ..source }, entry))
    }

    /// False for a file that is only there to be included or imported.
    pub fn is_shader(&self, path: &Path) -> bool {
        !self.outline.entries.is_empty() || ShaderStage::of_name(path).is_some()
    }

    pub fn takes_override(&self, key: &str) -> bool {
        overrides::is_known(&self.outline.overrides, key)
    }

    pub fn entry_names(&self) -> Vec<String> {
        self.entries().into_iter().map(|entry| entry.name).collect()
    }

    fn entries(&self) -> Vec<Entry> {
        // `main` may come from a macro or another file.
        if self.outline.entries.is_empty() && self.language != Language::Wgsl {
            return vec![Entry { name: "main".into(), stage: Stated::Nothing }];
        }
        self.outline.entries.clone()
    }

    /// The name of the entry point that is meant, and a module that has it.
    pub fn compile(
        &self,
        path: &Path,
        options: Options,
        wanted: Option<&str>,
        constants: &[(String, Number)],
    ) -> Result<(String, Arc<Compiled>)> {
        options.check_defines()?;
        if let Some(compiler) = options.compiler {
            ensure!(compiler.reads(self.language), "{compiler} cannot compile {}", self.language);
        }
        let entry = self.pick(path, wanted, options.stage)?;
        let stage = self.stage_of(&entry, path, options.stage)?;
        let is_slangc = options.compiler.map_or(self.language == Language::Slang, |it| it == Compiler::Slangc);
        let is_in_whole = is_slangc && matches!(entry.stage, Stated::Declared(_));
        let request = Request {
            options: Options { stage: None, ..options },
            entry: (!is_in_whole).then(|| (entry.name.clone(), stage)),
            overrides: match self.language {
                Language::Wgsl => overrides::given(&self.outline.overrides, constants)?,
                _ => Vec::new(),
            },
        };
        let slot = {
            let mut compiled = self.compiled();
            if compiled.len() == MOST_KEPT {
                compiled.clear();
            }
            compiled.entry(request.clone()).or_default().clone()
        };
        let compiled = slot.get_or_init(|| self.compile_anew(path, &request).map(Arc::new));
        Ok((entry.name, compiled.clone()?))
    }

    /// What the modules that are kept were made from, beside the source itself.
    pub fn included(&self) -> Vec<PathBuf> {
        let compiled = self.compiled();
        let done = compiled.values().filter_map(|slot| slot.get()?.as_ref().ok());
        done.flat_map(|compiled| compiled.included.iter().cloned()).collect()
    }

    fn compiled(&self) -> MutexGuard<'_, FxHashMap<Request, Arc<Slot>>> {
        self.compiled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn compile_anew(&self, path: &Path, request: &Request) -> Result<Compiled> {
        #[cfg(feature = "wgsl")]
        if let (Language::Wgsl, None, Some((entry, _))) = (self.language, request.options.compiler, &request.entry) {
            return wgsl::compile(self, path, entry, &request.overrides);
        }
        programs::compile(self, path, request)
    }

    fn pick(&self, path: &Path, wanted: Option<&str>, stage: Option<ShaderStage>) -> Result<Entry> {
        let mut entries = self.entries();
        ensure!(!entries.is_empty(), "the source has no `@vertex`, `@fragment` or `@compute` function");
        match (wanted, stage) {
            // HLSL lets any function be an entry point.
            (Some(name), _) if matches!(self.language, Language::Hlsl | Language::Slang) => {
                let is_known = entries.iter().any(|entry| entry.name == name);
                if !is_known && (stage.is_some() || ShaderStage::of_name(path).is_some()) {
                    return Ok(Entry { name: name.to_owned(), stage: Stated::Nothing });
                }
            }
            (None, Some(stage)) if entries.len() > 1 => {
                entries.retain(|entry| entry.stage.stage().is_none_or(|own| own == stage));
                ensure!(!entries.is_empty(), "the source has no {stage} entry point");
            }
            _ => {}
        }
        let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        Ok(entries[entry::pick(&names, wanted)?].clone())
    }

    fn stage_of(&self, entry: &Entry, path: &Path, given: Option<ShaderStage>) -> Result<ShaderStage> {
        let named = ShaderStage::of_name(path);
        let stage = match entry.stage {
            Stated::Declared(stage) => {
                let given = given.unwrap_or(stage);
                ensure!(given == stage, "`{}` is a {stage} shader, and not a {given} shader", entry.name);
                Some(stage)
            }
            // A name cannot speak for several entry points.
            Stated::Implied(stage) if self.outline.entries.len() > 1 => given.or(Some(stage)),
            Stated::Implied(stage) => given.or(named).or(Some(stage)),
            Stated::Nothing => given.or(named),
        };
        match stage {
            Some(stage) if stage.runs() => Ok(stage),
            Some(stage) => Err(Error::refused_stage(stage.name())),
            None => Err(Error::invalid(format!("nothing tells the stage of `{}`", entry.name))
                .with_help("end the file's name in .vert, .frag or .comp")
                .then_try(Remedy::PickStage)),
        }
    }
}
