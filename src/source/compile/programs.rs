//! The command line of each compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::diagnostic::{self, Diagnostic, Place};
use super::overrides::Given;
use super::process::{self, Finished};
use super::scratch::Scratch;
use super::{Compiled, Request, SourceCode, declarations, includes, outline, tidy};
use crate::error::{Error, Result};
use crate::listing::{Declarations, identifier};
use crate::source::input::InputKind;
use crate::source::language::{Compiler, Language, ShaderStage};
use crate::source::options::Options;
use crate::source::{self, folder_of};
use crate::translate::spirv::read::Stream;

pub(super) fn compile(source: &SourceCode, path: &Path, request: &Request) -> Result<Compiled> {
    let usual: &[Compiler] = match source.language {
        Language::Glsl | Language::Hlsl => &[Compiler::Glslang, Compiler::Glslc],
        Language::Wgsl => &[Compiler::Tint, Compiler::Naga],
        Language::Slang => &[Compiler::Slangc],
    };
    let candidates = request.options.compiler.as_ref().map_or(usual, std::slice::from_ref);
    for &compiler in candidates {
        if let Some(compiled) = Call::new(compiler, source, path, request)?.compile()? {
            return Ok(compiled);
        }
    }
    Err(not_installed(candidates[0], source.language))
}

fn is_saved_at(source: &SourceCode, path: &Path) -> bool {
    let has_the_text =
        || InputKind::Shader.read_file(path).is_ok_and(|bytes| source::lossy_text(&bytes) == source.text);
    Language::of_name(path) == Some(source.language) && path.is_file() && has_the_text()
}

fn not_installed(compiler: Compiler, language: Language) -> Error {
    let by_hand = match compiler {
        Compiler::Tint => "tint FILE -o shader.spv",
        Compiler::Naga => "naga FILE shader.spv",
        Compiler::Glslang => "glslang -V FILE -o shader.spv",
        Compiler::Glslc => "glslc FILE -o shader.spv",
        Compiler::Slangc => "slangc FILE -target spirv -o shader.spv",
    };
    let help = match language {
        Language::Wgsl if cfg!(feature = "wgsl") => "install it, or name no compiler: naga is built in".to_owned(),
        Language::Wgsl => "install tint or naga, or build spv2rp with its feature `wgsl`".to_owned(),
        _ => format!("install it, or compile the source elsewhere with `{by_hand}`"),
    };
    Error::unsupported(format!("this is {language} source, and {compiler} is not on the PATH")).with_help(help)
}

/// What glslang or glslc allows only once a source has shown that it needs it.
///
/// Each has a price. From SPIR-V 1.4 on, resources that are never used become part of the interface, and `-R` fails on
/// some sources that are fine without it.
#[derive(Clone, Copy, PartialEq)]
enum Allowance {
    NewerTarget,
    MissingBindings,
    LooseUniforms,
    /// Only a module for OpenGL has a place for a uniform's initializer.
    Initializers,
}

impl Allowance {
    /// The one that would get past this error.
    fn for_error(message: &str) -> Option<Self> {
        const SIGNS: [(Allowance, &[&str]); 4] = [
            (
                Allowance::NewerTarget,
                &["SPIR-V version", "at least SPIR-V", "requires SPIR-V", "compile-time constant"],
            ),
            (Allowance::MissingBindings, &["requires location", "layout(binding="]),
            (Allowance::LooseUniforms, &["outside a block", "gl_VertexID", "gl_InstanceID"]),
            (Allowance::Initializers, &["initializer for uniform"]),
        ];
        let has_sign = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        SIGNS.iter().find(|(_, signs)| has_sign(signs)).map(|&(allowance, _)| allowance)
    }
}

/// glslang only warns of these, and then makes a module that does something else than the source says.
const GRAVE_WARNINGS: [&str; 2] = ["Entry point not found", "Ignoring initializer for uniform"];

/// One source on its way through one compiler.
struct Call<'a> {
    compiler: Compiler,
    source: &'a SourceCode,
    request: &'a Request,
    scratch: Scratch,
    folder: &'a Path,
    input: PathBuf,
    included: Vec<PathBuf>,
    allowances: Vec<Allowance>,
}

impl<'a> Call<'a> {
    fn new(compiler: Compiler, source: &'a SourceCode, path: &'a Path, request: &'a Request) -> Result<Self> {
        let mut scratch = Scratch::new()?;
        let (input, included) = match compiler {
            Compiler::Glslang | Compiler::Glslc => {
                let copied = includes::copy(path, &source.text, &request.options, &mut scratch)?;
                (copied.main, copied.included)
            }
            // It finds modules by their files' names and places, and reads every encoding itself.
            Compiler::Slangc if is_saved_at(source, path) => (Path::new(".").join(path), Vec::new()),
            Compiler::Tint | Compiler::Naga | Compiler::Slangc => {
                let copy = scratch.stand_in_for(path, &source.language.to_string().to_lowercase());
                scratch.write(&copy, &source.text)?;
                (copy, Vec::new())
            }
        };
        Ok(Self {
            compiler,
            source,
            request,
            scratch,
            folder: folder_of(path),
            input,
            included,
            allowances: Vec::new(),
        })
    }

    /// None if the compiler is not installed.
    fn compile(mut self) -> Result<Option<Compiled>> {
        let output = self.scratch.path("shader.spv");
        loop {
            let Some(finished) = process::run(self.compiler, &self.arguments(&output), &self.scratch)? else {
                return Ok(None);
            };
            let Some(error) = self.failure(&finished) else { break };
            let allowance = Allowance::for_error(error.message());
            match allowance.filter(|allowance| !self.allowances.contains(allowance)) {
                Some(allowance) if matches!(self.compiler, Compiler::Glslang | Compiler::Glslc) => {
                    self.allowances.push(allowance);
                }
                _ => return Err(error),
            }
        }
        if !output.exists() {
            return Err(Error::invalid(format!("{} ended without an error, but wrote no module", self.compiler)));
        }
        let mut streams = source::identify(&InputKind::Shader.read_file(&output)?, None)?.streams()?;
        for stream in &mut streams {
            if self.compiler == Compiler::Slangc {
                self.included.extend(tidy::files::read_by_slangc(stream).map(|file| self.scratch.original(file)));
                tidy::files::quote_sources(stream);
            }
            tidy::files::rename(stream, |named| self.scratch.original(named));
            tidy::tidy(stream, self.compiler, self.source.language);
            if self.allowances.contains(&Allowance::Initializers) {
                tidy::as_for_vulkan(stream);
            }
        }
        self.check_called(&streams)?;
        let overrides = self.request.overrides.iter().map(|given| given.constant.clone()).collect();
        let declarations = self.declarations();
        Ok(Some(Compiled { streams: streams.into(), overrides, included: self.included, declarations }))
    }

    /// Only glslang can be told to keep a function that nothing calls.
    fn check_called(&self, streams: &[Stream]) -> Result<()> {
        let Some(name) = self.source.called.as_deref().and_then(|it| it.split('#').next()) else { return Ok(()) };
        let is_kept = |stream| tidy::names(stream).values().any(|own| identifier(own).as_deref() == Some(name));
        let is_in_source = self.source.text.lines().flat_map(outline::tokens).any(|token| token == name);
        if self.compiler == Compiler::Glslang || !is_in_source || streams.iter().any(is_kept) {
            return Ok(());
        }
        Err(Error::invalid(format!("{} makes no function `{name}`", self.compiler))
            .with_help("it keeps only those that an entry point calls; glslang and the built-in naga keep all"))
    }

    fn declarations(&self) -> FxHashMap<String, Arc<Declarations>> {
        let included = self.included.iter().filter_map(|path| InputKind::Shader.read_file(path).ok());
        let all = included.fold(self.source.text.clone(), |all, bytes| all + "\n" + &source::lossy_text(&bytes));
        let entries =
            self.request.entry.as_ref().map_or_else(|| self.source.entry_names(), |(name, _)| vec![name.clone()]);
        let of_entry = |name: &str| declarations::of(&all, self.source.language, name, self.numbers_the_interface());
        entries.into_iter().map(|name| (name.clone(), Arc::new(of_entry(&name)))).collect()
    }

    fn failure(&self, Finished { status, log }: &Finished) -> Option<Error> {
        let grave_warning = || {
            let warning = log.lines().find(|line| GRAVE_WARNINGS.iter().any(|grave| line.contains(grave)))?;
            Some(diagnostic::glslang_message(warning.trim_start_matches("WARNING: ")))
        };
        let all_it_said = || {
            let words: Vec<&str> = log.split_whitespace().take(100).collect();
            Diagnostic { message: format!("it failed ({status}): {}", words.join(" ")), place: None }
        };
        let Diagnostic { message, place } = match status.success() {
            true => grave_warning()?,
            false => diagnostic::first_error(log).or_else(grave_warning).unwrap_or_else(all_it_said),
        };
        let mut error = Error::invalid(format!("{}: {}", self.compiler, self.scratch.with_originals(&message)));
        if let Some(Place { file, line, column }) = place {
            error = error.in_file(self.scratch.original(Path::new(file))).at_line(line);
            error = column.into_iter().fold(error, Error::at_column);
        }
        Some(error)
    }

    fn arguments(&self, output: &Path) -> Vec<OsString> {
        let flags = match self.compiler {
            Compiler::Tint => self.tint_flags(),
            Compiler::Naga => self.naga_flags(),
            Compiler::Glslang => self.glslang_flags(),
            Compiler::Glslc => self.glslc_flags(),
            Compiler::Slangc => self.slangc_flags(),
        };
        let mut arguments: Vec<OsString> = flags.into_iter().map(OsString::from).collect();
        if self.source.language != Language::Wgsl {
            let Options { defines, include_paths, .. } = &self.request.options;
            arguments.extend(defines.iter().map(|(name, value)| format!("-D{name}={value}").into()));
            // The compiler gets a copy, and would not look beside the original.
            for folder in [self.folder].into_iter().chain(include_paths.iter().map(PathBuf::as_path)) {
                arguments.push(OsString::from_iter(["-I".as_ref(), Path::new(".").join(folder).as_os_str()]));
            }
        }
        arguments.push(self.input.clone().into());
        arguments.extend((self.compiler != Compiler::Naga).then(|| "-o".into()));
        arguments.push(output.into());
        arguments
    }

    fn entry(&self) -> (&str, ShaderStage) {
        let (name, stage) = self.request.entry.as_ref().expect("only slangc takes a whole module");
        (name, *stage)
    }

    fn short_stage(&self) -> &'static str {
        &self.entry().1.name()[..4]
    }

    fn target(&self) -> &'static str {
        // Under Vulkan 1.3, glslang changes what `discard` does.
        if self.allowances.contains(&Allowance::NewerTarget) { "vulkan1.2" } else { "vulkan1.1" }
    }

    /// Also where a source has shown that it is written for OpenGL.
    fn numbers_the_interface(&self) -> bool {
        self.source.language == Language::Hlsl || self.allowances.iter().any(|it| *it != Allowance::NewerTarget)
    }

    fn glslang_flags(&self) -> Vec<String> {
        let is_for_opengl = self.allowances.contains(&Allowance::Initializers);
        let mut flags = if is_for_opengl { vec!["-G"] } else { vec!["-V", "--target-env", self.target()] };
        flags.extend(["-g", "-S", self.short_stage()]);
        match self.source.language {
            Language::Hlsl => flags.extend(["-D", "-e", self.entry().0, "--hlsl-offsets"]),
            _ => flags.push("-P#extension GL_GOOGLE_include_directive : enable"),
        }
        if self.numbers_the_interface() {
            flags.extend(["--auto-map-bindings", "--auto-map-locations"]);
        }
        if self.allowances.contains(&Allowance::LooseUniforms) && !is_for_opengl {
            flags.push("-R");
        }
        if self.source.called.is_some() {
            // Without the second, HLSL's functions are inlined.
            flags.extend(["--keep-uncalled", "-Od"]);
        }
        flags.into_iter().map(String::from).collect()
    }

    fn glslc_flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("--target-env={}", self.target()),
            "-g".into(),
            format!("-fshader-stage={}", self.short_stage()),
        ];
        match self.source.language {
            Language::Hlsl => flags.extend(["-xhlsl".into(), format!("-fentry-point={}", self.entry().0)]),
            _ => flags.push("-xglsl".into()),
        }
        if self.numbers_the_interface() {
            flags.extend(["-fauto-bind-uniforms".into(), "-fauto-map-locations".into()]);
        }
        flags
    }

    fn slangc_flags(&self) -> Vec<String> {
        // Any other -O needs a library that not every package has.
        let mut flags = vec!["-target", "spirv", "-O0", "-g1", "-fvk-use-entrypoint-name"];
        if let Some((name, stage)) = &self.request.entry {
            flags.extend(["-entry", name, "-stage", stage.name()]);
        }
        flags.into_iter().map(String::from).collect()
    }

    /// Without an entry point, Tint puts that of each into the output's name.
    fn tint_flags(&self) -> Vec<String> {
        let flags = ["--format", "spirv", "--entry-point", self.entry().0].map(String::from);
        flags.into_iter().chain(self.override_flags("--overrides")).collect()
    }

    fn naga_flags(&self) -> Vec<String> {
        let flags = ["--keep-coordinate-space", "-g", "--entry-point", self.entry().0].map(String::from);
        flags.into_iter().chain(self.override_flags("--override")).collect()
    }

    fn override_flags(&self, flag: &str) -> Vec<String> {
        let pair = |given: &Given| format!("{}={}", given.key, given.number().as_f64());
        let pairs: Vec<String> = self.request.overrides.iter().map(pair).collect();
        if pairs.is_empty() { Vec::new() } else { vec![flag.to_owned(), pairs.join(",")] }
    }
}
