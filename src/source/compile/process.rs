//! Runs a compiler from the PATH, for no longer than the limit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind::NotFound};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::limits;
use crate::source::input::InputKind;
use crate::source::language::Compiler;

pub(super) struct Finished {
    pub status: ExitStatus,
    /// All that it printed.
    pub log: String,
}

/// None if it is not installed.
pub(super) fn run(compiler: Compiler, arguments: &[OsString], scratch: &Scratch) -> Result<Option<Finished>> {
    let log = scratch.path("log");
    let older_name = (compiler == Compiler::Glslang).then_some("glslangValidator");
    for program in [compiler.name()].into_iter().chain(older_name) {
        let failed = |cause| Error::io("run", Path::new(program), cause);
        let mut child = match start(program, arguments, &log) {
            Err(cause) if cause.kind() == NotFound => continue,
            started => started.map_err(failed)?,
        };
        let Some(status) = wait_or_kill(&mut child, limits::COMPILE_TIME).map_err(failed)? else {
            let seconds = limits::COMPILE_TIME.as_secs();
            return Err(Error::limit(format!("{program} took longer than the limit of {seconds} seconds")));
        };
        let log = String::from_utf8_lossy(&InputKind::Shader.read_file(&log)?).into_owned();
        return Ok(Some(Finished { status, log }));
    }
    Ok(None)
}

/// A file, unlike a pipe, never fills while nobody reads it.
fn start(program: &str, arguments: &[OsString], log: &Path) -> io::Result<Child> {
    let log = File::create(log)?;
    let mut command = Command::new(program);
    command.args(arguments).env("NO_COLOR", "1");
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
}

fn wait_or_kill(child: &mut Child, patience: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < patience {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_does_not_end_is_killed() {
        let mut child = Command::new("sleep").arg("1000").spawn().unwrap();
        assert_eq!(wait_or_kill(&mut child, Duration::from_millis(5)).unwrap(), None);
        assert!(!child.wait().unwrap().success());
    }
}
