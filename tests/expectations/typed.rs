//! Buffers as typed members, in JSON and in golden files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use spv2rp::Job;
use spv2rp::golden::{Case, Check, Status};
use tempfile::TempDir;

use crate::assembly::{add_ids, paint, shader};
use crate::{TWO_PARTICLES, particles};

fn bindings(text: &str, mut job: Job) -> Value {
    let printed = serde_json::to_string(&shader(text).run(&mut job).unwrap()).unwrap();
    serde_json::from_str::<Value>(&printed).unwrap()["bindings"].take()
}

/// `data` shares its binding with `head`, which has one float.
fn aliased() -> String {
    let annotations = "OpName %head \"head\"\nOpMemberName %Head 0 \"first\"\nOpDecorate %head Binding 1
        OpDecorate %Head Block\nOpMemberDecorate %Head 0 Offset 0\nOpDecorate %global";
    let declarations = "%Head = OpTypeStruct %float\n%storage_Head = OpTypePointer StorageBuffer %Head
        %head = OpVariable %storage_Head StorageBuffer\n%main =";
    let copy = "%whole = OpLoad %Head %head\nOpStore %head %whole\nOpReturn";
    add_ids().replace("OpDecorate %global", annotations).replace("%main =", declarations).replace("OpReturn", copy)
}

#[test]
fn json_has_typed_values_only_when_asked() {
    let job = |keys: &str| Job::from_json(format!("{{{TWO_PARTICLES}{keys}}}").as_bytes(), Path::new("")).unwrap();
    let first = json!({"place": [1.0, 2.0, 3.0], "speed": 0.1, "hex": 7, "turn": [[1.0, 2.0], [3.0, 4.0]]});
    let typed = bindings(&particles(), job(r#", "typed": true"#));
    assert_eq!(typed["0:1"]["value"]["cells"][0], first);
    assert_eq!(typed, bindings(&particles(), job("").typed(true)));
    let plain = bindings(&particles(), job(""));
    assert_eq!((plain["0:1"].get("value"), typed["0:1"].get("hex")), (None, None));
    assert_eq!(bindings(&paint(), Job::new().typed(true)), bindings(&paint(), Job::new()));
    let shared = bindings(&aliased(), Job::new().buffer("0:1", vec![0; 8]).typed(true));
    assert_eq!(shared["0:1"]["hex"], "00000000 01000000");
}

struct Project(TempDir);

impl Project {
    fn new(shader: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("in")).unwrap();
        fs::write(folder.path().join("in/z.spvasm"), shader).unwrap();
        Self(folder)
    }

    fn check(&self, bless: bool) -> Case {
        let check = Check::new(self.0.path().join("in"), self.0.path().join("golden"));
        check.bless(bless).run().unwrap().cases()[0].clone()
    }

    fn start_with(&self, bytes: &[u8]) {
        let job = r#"{"shader": "z.spvasm", "typed": true, "bindings": {"0:1": {"buffer": {"file": "a.bin"}}}}"#;
        fs::write(self.0.path().join("in/a.job.json"), job).unwrap();
        fs::write(self.0.path().join("in/a.bin"), bytes).unwrap();
    }

    fn golden(&self) -> String {
        fs::read_to_string(self.0.path().join("golden/a.result.json")).unwrap()
    }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn a_golden_result_has_a_line_for_each_path_and_is_known_as_ours() {
    let project = Project::new(&particles());
    let mut bytes = words(&[0x7fc0_0001, 1 << 31, 0x7f80_0000, 0.05f32.to_bits(), 7, 0, 0xbeef, 0, 0, 1, 0, 0]);
    bytes.push(9);
    project.start_with(&bytes);
    assert_eq!(project.check(true).status, Status::Added);
    let expected = r#"{
  "outputs": {},
  "bindings": {
    "0:1": {
      "size": 49,
      "members": {
        "data.cells[0].place": ["NaN 7fc00001", -0.0, "Infinity"],
        "data.cells[0].speed": 0.1,
        "data.cells[0].hex": 7,
        "data.cells[0].turn[0]": [0.0, 0.0],
        "data.cells[0].turn[1]": [1e-45, 0.0]
      },
      "other_bytes": {
        "at byte 24": "efbe0000",
        "at byte 48": "09"
      }
    }
  }
}
"#;
    assert_eq!(project.golden(), expected);
    bytes[16] = 8;
    project.start_with(&bytes);
    let diff = project.check(false).details;
    assert!(diff.contains("-        \"data.cells[0].hex\": 7,\n+        \"data.cells[0].hex\": 8,\n"), "{diff}");
    fs::remove_file(project.0.path().join("in/a.job.json")).unwrap();
    assert_eq!(project.check(true).status, Status::Removed);
}

#[test]
fn every_byte_of_a_typed_buffer_counts() {
    let project = Project::new(&particles());
    let mut bytes = words(&[0x7fc0_0000, 0, 0x7f80_0000, 1f32.to_bits()]);
    bytes.resize(55, 0);
    project.start_with(&bytes);
    project.check(true);
    let flipped = (0..bytes.len()).map(|at| [&bytes[..at], &[bytes[at] ^ 0x80], &bytes[at + 1..]].concat());
    for other in flipped.chain([bytes[..54].to_vec()]) {
        project.start_with(&other);
        assert_eq!(project.check(false).status, Status::Differs, "{other:?}");
    }
}

#[test]
fn a_golden_result_shows_each_view_of_a_binding() {
    let project = Project::new(&aliased());
    project.start_with(&words(&[1f32.to_bits(), 4]));
    project.check(true);
    let members = &serde_json::from_str::<Value>(&project.golden()).unwrap()["bindings"]["0:1"]["members"];
    assert_eq!(*members, json!({"data.cells[0]": 0x3f80_0000, "data.cells[1]": 5, "head.first": 1.0}));
}

#[test]
fn a_typed_golden_result_has_a_limit() {
    let project = Project::new(&add_ids());
    project.start_with(&vec![0; (4 << 20) + 4]);
    assert!(project.check(true).details.contains("past the limit of 1048576 lines"));
}
