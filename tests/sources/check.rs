//! `check --sources`

use crate::desk::Desk;
use crate::wgsl::PARTICLES;

pub fn grey(level: f32) -> String {
    format!("@fragment fn main() -> @location(0) vec4f {{ return vec4f({level:?}); }}")
}

/// The lines of the report that name a file, and its summary.
fn report(desk: &Desk, options: &str) -> Vec<String> {
    let ran = desk.fed(format!("check shaders {options}").trim_end(), b"");
    assert_eq!(ran.err, "");
    let is_verdict = |line: &&str| line.split_once(": ").is_some_and(|(word, _)| !word.contains(' ') && word != "help");
    let summary = ran.out.lines().rfind(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    ran.out.lines().filter(is_verdict).chain(summary).map(str::to_owned).collect()
}

#[test]
fn a_folder_of_sources_is_checked_in_one_command() {
    let desk = Desk::empty();
    desk.write("shaders/particles.wgsl", PARTICLES);
    desk.write("shaders/two.wgsl", grey(0.5) + "@compute @workgroup_size(1) fn idle() {}");
    desk.write("shaders/header.wgsl", "// @fragment\nfn helper() {}");
    desk.write("shaders/header.glsl", "float helper() { return 1.0; }");
    desk.fails("check shaders", 1, "or .job.json file, only source files\n  help: --sources");

    desk.out("inspect shaders/particles.wgsl --write-job shaders/particles.job.json");
    let added = ["particles.result.json", "particles.wgsl.skrp", "two.wgsl.idle.skrp", "two.wgsl.main.skrp"];
    assert_eq!(report(&desk, "--sources --bless")[..4], added.map(|name| format!("added: {name}")));
    assert_eq!(report(&desk, "--sources"), ["4 passed"]);
    for name in added {
        let text = String::from_utf8(desk.read(&format!("golden/{name}"))).unwrap();
        assert!(!text.contains(desk.path().to_str().unwrap()) && !text.contains("shaders"), "{text}");
    }

    desk.write("shaders/two.wgsl", grey(0.25));
    let expected = ["orphaned: two.wgsl.idle.skrp", "orphaned: two.wgsl.main.skrp", "missing: two.wgsl.skrp"];
    assert_eq!(report(&desk, "--sources")[..3], expected);
}

#[test]
fn without_the_option_jobs_run_and_the_sources_golden_files_are_kept() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(0.5));
    desk.write("shaders/a.job.json", r#"{"shader": "a.wgsl"}"#);
    assert_eq!(report(&desk, "--bless"), ["added: a.result.json", "1 added"]);
    desk.out("check shaders --sources --bless");
    let note = "note: these golden files were not checked; --sources takes sources as fixtures: a.wgsl.skrp";
    assert_eq!(report(&desk, "--bless"), [note, "1 passed"]);
    assert_eq!(report(&desk, "--sources"), ["2 passed"]);
}

#[test]
fn a_source_makes_room_for_its_compiled_twin() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(0.5));
    desk.write("shaders/a.wgsl.spvasm", crate::assembly::root());
    assert_eq!(report(&desk, "--bless"), ["added: a.wgsl.skrp", "1 added"]);
    assert_eq!(report(&desk, "--sources --bless"), ["added: a.wgsl.source.skrp", "1 passed, 1 added"]);
    assert_eq!(report(&desk, "--bless").last().unwrap(), "1 passed");
    assert_eq!(report(&desk, "--sources"), ["2 passed"]);
}

#[test]
fn patterns_leave_files_out_and_keep_their_golden_files() {
    let desk = Desk::empty();
    for name in ["a", "old/b", "new/old/c", "new/d.wip", "new/e"] {
        desk.write(&format!("shaders/{name}.wgsl"), grey(0.5));
    }
    desk.out("check shaders --sources --bless");
    let cases = [("old", 3), ("/old/", 4), ("./new/*.wgsl", 3), ("*.wip.*", 4), ("new/**", 2), ("{a,e}.wgsl", 3)];
    for (pattern, left) in cases {
        assert_eq!(
            report(&desk, &format!("--sources --bless --exclude {pattern}")),
            [format!("{left} passed")],
            "{pattern}"
        );
    }
    assert!(report(&desk, "--sources --exclude shaders/old")[0].ends_with("matches these patterns: shaders/old"));
    desk.fails("check shaders --sources --exclude *", 1, "every fixture in shaders is excluded");
    desk.fails("check shaders --sources --exclude a[", 1, "the pattern `a[`");

    desk.write("spv2rp.toml", "\u{feff}exclude = ['shaders/old']\r\n");
    desk.write("shaders/new/spv2rp.toml", "exclude = ['/e.wgsl', 'a.wgsl']");
    assert_eq!(report(&desk, "--sources"), ["3 passed"]);
}

#[test]
fn only_stages_that_do_not_run_are_skipped() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(0.5));
    desk.write("shaders/b.geom", "#version 450\nvoid main() {}");
    desk.write("shaders/b.job.json", r#"{"shader": "b.geom"}"#);
    let both =
        crate::assembly::root().replace("OpExecutionMode", "OpEntryPoint Geometry %main \"grow\"\nOpExecutionMode");
    desk.write("shaders/c.spvasm", both);
    assert_eq!(report(&desk, "--sources --bless").last().unwrap(), "3 failed, 1 added");
    assert!(desk.fed("check shaders --sources", b"").out.contains("--skip-unsupported counts the others as skipped"));

    let expected = ["skipped: b.geom", "skipped: b.job.json", "added: c.main.skrp", "skipped: c.spvasm (grow)"];
    assert_eq!(report(&desk, "--sources --skip-unsupported --bless")[..4], expected);
    desk.out("check shaders --sources --skip-unsupported --junit report.xml");
    assert_eq!(String::from_utf8(desk.read("report.xml")).unwrap().matches("<skipped ").count(), 3);

    desk.write("shaders/d.frag", "#version 450\nvoid main() {}");
    assert_eq!(report(&desk, "--sources --skip-unsupported").last().unwrap(), "2 passed, 1 failed, 3 skipped");
}

#[test]
fn a_source_that_needs_an_override_is_checked_by_its_jobs() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", "override level: f32; @fragment fn main() -> @location(0) f32 { return level; }");
    desk.write("shaders/a.job.json", r#"{"shader": "a.wgsl", "spec_constants": {"level": 3}}"#);
    assert_eq!(report(&desk, "--sources --bless"), ["added: a.result.json", "skipped: a.wgsl", "1 added, 1 skipped"]);
    desk.write("shaders/a.job.json", r#"{"shader": "a.wgsl"}"#);
    assert_eq!(report(&desk, "--sources")[0], "failed: a.job.json");
}

#[test]
fn shards_together_report_what_the_whole_does() {
    let desk = Desk::empty();
    for number in 0..7 {
        desk.write(&format!("shaders/{number}.wgsl"), grey(0.5) + "@fragment fn other() {}");
        desk.write(&format!("shaders/{number}.job.json"), format!(r#"{{"shader": "{number}.wgsl", "entry": "main"}}"#));
    }
    desk.out("check shaders --sources --bless");
    for number in 0..7 {
        desk.write(&format!("shaders/{number}.wgsl"), grey(0.25) + "@fragment fn renamed() {}");
    }
    std::fs::remove_file(desk.path().join("shaders/5.job.json")).unwrap();
    let verdicts = |options: &str| {
        let lines = report(&desk, options).into_iter();
        lines.filter(|line| line.ends_with(".skrp") || line.ends_with(".json")).collect::<Vec<_>>()
    };
    let mut whole = verdicts("--sources");
    whole.sort();
    assert_eq!(whole.len(), 28);
    for count in [1, 3, 20] {
        let mut parts: Vec<String> =
            (1..=count).flat_map(|part| verdicts(&format!("--sources --shard {part}/{count}"))).collect();
        parts.sort();
        assert_eq!(parts, whole, "{count} shards");
    }
    desk.fails("check shaders --shard 0/2", 2, "K from 1 to N");
}

#[test]
fn a_typed_golden_result_names_what_changed() {
    let desk = Desk::empty();
    desk.write("shaders/particles.wgsl", PARTICLES);
    let job = r#"{"shader": "particles.wgsl", "workgroups": [4, 1, 1], "uniforms": {"particles[3].speed": 1}}"#;
    desk.write("shaders/a.job.json", job);
    desk.out("check shaders --typed --bless");
    desk.write("shaders/a.job.json", job.replace(": 1}", ": 2}"));
    let printed = desk.fed("check shaders --typed", b"").out;
    let changed: Vec<&str> =
        printed.lines().filter(|line| line.starts_with("+ ")).map(|line| line[1..].trim()).collect();
    assert_eq!(changed, [r#""particles[3].speed": 8.0"#], "{printed}");
}
