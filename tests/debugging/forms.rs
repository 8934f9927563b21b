//! One shader in GLSL and in WGSL, line for line, and what each compiler makes of it.

use std::process::Command;

use naga::back::spv;
use serde_json::Value;

use crate::desk::Desk;
use crate::installed;

pub struct Twins {
    /// The GLSL file's extension.
    pub stage: &'static str,
    pub glsl: &'static str,
    pub wgsl: &'static str,
}

pub struct Form {
    pub desk: Desk,
    /// What the commands are given.
    pub file: String,
    /// What places name.
    pub source: String,
}

impl Twins {
    /// Both sources, and the modules of `glslang -g`, `glslang -gVS` and naga.
    pub fn forms(&self) -> Vec<Form> {
        let mut forms = glsl_forms(self.stage, self.glsl);
        let from_naga = Form::of_source("a.wgsl", self.wgsl);
        from_naga.desk.write("naga.spv", with_naga(self.wgsl));
        forms.extend([Form::of_source("a.wgsl", self.wgsl), Form { file: "naga.spv".into(), ..from_naga }]);
        forms
    }
}

pub fn glsl_forms(stage: &str, text: &str) -> Vec<Form> {
    if !installed::has_version("glslang", "") {
        return Vec::new();
    }
    let source = || Form::of_source(&format!("a.{stage}"), text);
    let compiled = |flag: &str| {
        let (form, file) = (source(), format!("glslang{flag}.spv"));
        let arguments = ["-V", "--target-env", "vulkan1.1", flag, &form.source, "-o", &file];
        let done = Command::new("glslang").args(arguments).current_dir(form.desk.path()).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
        Form { file, ..form }
    };
    vec![source(), compiled("-g"), compiled("-gVS")]
}

/// As naga's own command does with `-g`.
fn with_naga(text: &str) -> Vec<u8> {
    let module = naga::front::wgsl::parse_str(text).unwrap();
    let info =
        naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all()).validate(&module).unwrap();
    let debug_info =
        Some(spv::DebugInfo { source_code: text, file_name: "a.wgsl", language: spv::SourceLanguage::WGSL });
    let options = spv::Options {
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        debug_info,
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).unwrap().into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Form {
    pub fn of_source(name: &str, text: &str) -> Self {
        let desk = Desk::empty().with_installed_programs();
        desk.write(name, text);
        Self { desk, file: name.into(), source: name.into() }
    }

    /// Puts the file after the line's first word.
    pub fn line(&self, line: &str) -> String {
        println!("{}: {line}", self.file);
        line.replacen(' ', &format!(" {} ", self.file), 1)
    }

    pub fn json(&self, line: &str) -> Value {
        self.desk.json(&self.line(line))
    }

    /// Also holds the diagnosed run's result against a plain one's.
    pub fn findings(&self, options: &str) -> Vec<Value> {
        let (diagnosed, plain) = (
            self.json(&format!("run {options} --diagnose --threads 1")),
            self.json(&format!("run {options} --threads 1")),
        );
        assert_eq!((&diagnosed["outputs"], &diagnosed["bindings"]), (&plain["outputs"], &plain["bindings"]));
        diagnosed["findings"].as_array().unwrap().clone()
    }

    pub fn only_finding(&self, options: &str) -> Value {
        let mut findings = self.findings(options);
        assert_eq!(findings.len(), 1, "{findings:#?}");
        findings.remove(0)
    }
}

/// The values of these keys, as a list.
pub fn picked(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| object[key].clone()).collect()
}
