//! Compiles GLSL and WGSL with whichever compiler is on the PATH.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};

use spv2rp::{Language, Result};

const GLSL_STAGES: [&str; 3] = ["frag", "vert", "comp"];

/// The SPIR-V for a source file, or None if there is no compiler for it. `path` is None for standard input.
pub fn compile(language: Language, path: Option<&Path>, source: &[u8], entry: Option<&str>) -> Result<Option<Vec<u8>>> {
    let folder = tempfile::tempdir()?;
    let (output, copy) = (
        folder.path().join("shader.spv"),
        folder.path().join(if language == Language::Glsl { "stdin.glsl" } else { "stdin.wgsl" }),
    );
    // The real file is compiled where there is one, so that its includes are found and messages name it.
    let input = match path
        .filter(|path| path.is_file() && (language == Language::Glsl || path.extension() == copy.extension()))
    {
        Some(path) if path.to_string_lossy().starts_with('-') => Path::new(".").join(path),
        Some(path) => path.to_owned(),
        None => std::fs::write(&copy, source).map(|()| copy)?,
    };
    let programs: &[&str] =
        if language == Language::Glsl { &["glslang", "glslangValidator"] } else { &["tint", "naga"] };
    for &program in programs {
        let mut command = Command::new(program);
        match program {
            "tint" => command
                .args(["--format", "spirv"])
                .args(entry.iter().flat_map(|it| ["--entry-point", it]))
                .arg(&input)
                .arg("-o"),
            "naga" => command.arg("--keep-coordinate-space").arg(&input),
            _ => command
                .args(["-V", "--target-env", "vulkan1.1", "-g", "--quiet", "-S", glsl_stage(&input, source)])
                .arg(&input)
                .arg("-o"),
        };
        match command.arg(&output).stdin(Stdio::null()).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Ok(done) if !done.status.success() => {
                let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
                said.trim().lines().for_each(|line| eprintln!("{}", line.replace(char::is_control, " ")));
                return Err(io::Error::other(format!("{program} could not compile the shader")).into());
            }
            done => return Ok(Some(done.and_then(|_| std::fs::read(&output))?)),
        }
    }
    Ok(None)
}

/// By the file's name, as in `blur.frag` or `blur.frag.glsl`, or else by what only one stage can say.
fn glsl_stage(path: &Path, source: &[u8]) -> &'static str {
    let (name, source) = (path.file_name().unwrap_or_default().to_string_lossy(), String::from_utf8_lossy(source));
    let named = GLSL_STAGES.into_iter().find(|stage| name.split('.').skip(1).any(|part| part == *stage));
    let shown = [("local_size_", "comp"), ("gl_Position", "vert")].into_iter().find(|(sign, _)| source.contains(sign));
    named.or(shown.map(|(_, stage)| stage)).unwrap_or("frag")
}
