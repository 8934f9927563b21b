//! A small project in a temporary folder, and ways to look at its reports.

use std::fs;
use std::path::{Path, PathBuf};

use spv2rp::Picture;
use spv2rp::golden::{Check, Report, Status};

/// Writes a quarter to every channel, and 1.0 right of x = 30.
pub const SHADER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color %pixel
OpExecutionMode %main OriginUpperLeft
OpDecorate %color Location 0
OpDecorate %pixel BuiltIn FragCoord
%void = OpTypeVoid
%bool = OpTypeBool
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%input = OpTypePointer Input %vec4
%output = OpTypePointer Output %vec4
%pixel = OpVariable %input Input
%color = OpVariable %output Output
%edge = OpConstant %float 30
%left = OpConstant %float 0.25
%right = OpConstant %float 1
%main = OpFunction %void None %signature
%start = OpLabel
%position = OpLoad %vec4 %pixel
%x = OpCompositeExtract %float %position 0
%is_left = OpFOrdLessThan %bool %x %edge
%level = OpSelect %float %is_left %left %right
%grey = OpCompositeConstruct %vec4 %level %level %level %level
OpStore %color %grey
OpReturn
OpFunctionEnd
"#;

pub fn with_second_entry(name: &str) -> String {
    SHADER.replace("OpExecutionMode", &format!("OpEntryPoint Fragment %main \"{name}\" %color %pixel\nOpExecutionMode"))
}

pub struct Project(tempfile::TempDir);

impl Project {
    /// The shader, a job of two pixels and a job of 32x33.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("spirv-fixtures/grey.spvasm", SHADER);
        project.write("spirv-fixtures/grey.job.json", r#"{"shader": "grey.spvasm", "size": [2, 1]}"#);
        project.write("spirv-fixtures/big/wall.job.json", r#"{"shader": "../grey.spvasm", "size": [32, 33]}"#);
        project
    }

    pub fn blessed() -> Self {
        let project = Self::new();
        project.check().bless(true).assert();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to));
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Writes the job `big/wall` with one more member.
    pub fn extend_wall(&self, member: &str) {
        self.edit("spirv-fixtures/big/wall.job.json", "\"size\"", &format!("{member}, \"size\""));
    }

    pub fn check(&self) -> Check {
        Check::new(self.path("spirv-fixtures"), self.path("golden"))
    }
}

/// Runs the check and lists the cases that didn't simply pass.
pub fn news(check: Check) -> Vec<String> {
    let report = check.run().unwrap();
    let cases = report.cases().iter().filter(|case| case.status != Status::Passed);
    cases.map(|case| format!("{} {}", case.status, case.name)).collect()
}

pub fn details<'a>(report: &'a Report, name: &str) -> &'a str {
    &report.cases().iter().find(|case| case.name == name).unwrap().details
}

pub fn picture(path: &Path) -> Picture {
    Picture::decode_png(&fs::read(path).unwrap()).unwrap()
}

/// What version 0.1.0 blessed for the job `big/wall`.
pub const RELEASED_WALL: &[u8] = include_bytes!("wall-0.1.0.png");
