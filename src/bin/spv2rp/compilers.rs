//! Compiles GLSL and WGSL with whichever compiler is on the PATH.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use spv2rp::{Error, ErrorKind, Language, Result};

const GLSL_STAGES: [&str; 3] = ["frag", "vert", "comp"];

#[derive(Clone, Copy)]
enum Compiler {
    Glslang,
    Tint,
    Naga,
}

const GLSL_PROGRAMS: [(&str, Compiler); 2] = [("glslang", Compiler::Glslang), ("glslangValidator", Compiler::Glslang)];
const WGSL_PROGRAMS: [(&str, Compiler); 2] = [("tint", Compiler::Tint), ("naga", Compiler::Naga)];

/// The SPIR-V for a source file, or None if there is no compiler for it. `path` is None for standard input.
pub fn compile(language: Language, path: Option<&Path>, source: &[u8], entry: Option<&str>) -> Result<Option<Vec<u8>>> {
    let programs = match language {
        Language::Glsl => GLSL_PROGRAMS,
        Language::Wgsl => WGSL_PROGRAMS,
        _ => return Ok(None),
    };
    let folder = tempfile::tempdir()?;
    let input = input_file(language, path, source, folder.path())?;
    let output = folder.path().join("shader.spv");
    for (program, compiler) in programs {
        let mut command = Command::new(program);
        match compiler {
            Compiler::Glslang => {
                command.args(["-V", "--target-env", "vulkan1.1", "-g", "--quiet", "-S", glsl_stage(&input, source)]);
                command.arg(&input).arg("-o");
            }
            Compiler::Tint => {
                command.args(["--format", "spirv"]);
                if let Some(entry) = entry {
                    command.args(["--entry-point", entry]);
                }
                command.arg(&input).arg("-o");
            }
            Compiler::Naga => {
                command.arg("--keep-coordinate-space").arg(&input);
            }
        }
        let done = match command.arg(&output).stdin(Stdio::null()).output() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            done => done?,
        };
        if !done.status.success() {
            for line in String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).trim().lines() {
                eprintln!("{}", line.replace(char::is_control, " "));
            }
            return Err(Error::new(ErrorKind::Invalid, format!("{program} could not compile the shader")));
        }
        return Ok(Some(std::fs::read(&output)?));
    }
    Ok(None)
}

/// The real file where a compiler takes it, so that its includes are found and messages name it. Otherwise a copy.
fn input_file(language: Language, path: Option<&Path>, source: &[u8], folder: &Path) -> io::Result<PathBuf> {
    let is_glsl = language == Language::Glsl;
    let copy = folder.join(if is_glsl { "stdin.glsl" } else { "stdin.wgsl" });
    match path.filter(|path| path.is_file() && (is_glsl || path.extension() == copy.extension())) {
        Some(path) if path.to_string_lossy().starts_with('-') => Ok(Path::new(".").join(path)),
        Some(path) => Ok(path.to_owned()),
        None => std::fs::write(&copy, source).map(|()| copy),
    }
}

/// By the file's name, as in `blur.frag` or `blur.frag.glsl`, or else by what only one stage can say.
fn glsl_stage(path: &Path, source: &[u8]) -> &'static str {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let source = String::from_utf8_lossy(source);
    let named = GLSL_STAGES.into_iter().find(|stage| name.split('.').skip(1).any(|part| part == *stage));
    let shown = [("local_size_", "comp"), ("gl_Position", "vert")].into_iter().find(|(sign, _)| source.contains(sign));
    named.or(shown.map(|(_, stage)| stage)).unwrap_or("frag")
}
