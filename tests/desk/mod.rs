//! A scratch folder in which tests run the command line.

#![allow(dead_code, reason = "each test uses a part")]

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::assembly;

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// A folder, and the PATH of the commands that run in it.
pub struct Desk(pub TempDir, OsString);

impl Desk {
    /// The folder is the whole PATH.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let programs = folder.path().into();
        Self(folder, programs)
    }

    pub fn with_installed_programs(self) -> Self {
        Self(self.0, std::env::var_os("PATH").unwrap())
    }

    /// With `root.spvasm`, `step.spvasm` and `endless.spvasm` in it.
    pub fn new() -> Self {
        let desk = Self::empty();
        desk.write("root.spvasm", assembly::root());
        desk.write("step.spvasm", assembly::add_ids());
        desk.write("endless.spvasm", assembly::endless());
        desk
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn copy(&self, fixture: &str) {
        let path = Path::new("spirv-fixtures").join(fixture);
        self.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spv2rp"));
        command.args(line.split(' ')).current_dir(&self.0).env_clear().env("PATH", &self.1);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn fed(&self, line: &str, input: &[u8]) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let done = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
    }

    pub fn out(&self, line: &str) -> String {
        let ran = self.fed(line, b"");
        assert_eq!(ran.status, 0, "{line}: {}", ran.err);
        ran.out
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.out(&format!("{line} --format json"))).unwrap()
    }

    pub fn fails(&self, line: &str, status: i32, message: &str) {
        let ran = self.fed(line, b"");
        assert!(ran.status == status && ran.err.contains(message), "{line}: exit {}: {}", ran.status, ran.err);
    }
}
