//! The golden check, through the library and the command line, on small projects in temporary folders.

mod every_bit;
mod nothing_lost;
mod project;

use std::fs;

use project::*;
use spv2rp::ErrorKind;
use spv2rp::golden::Check;

#[test]
fn goldens_are_missing_until_blessed() {
    let project = Project::new();
    assert_eq!(news(project.check()), ["missing big/wall.png", "missing grey.result.json", "missing grey.skrp"]);
    assert!(!project.check().run().unwrap().passed() && !project.path("golden").exists());
    assert_eq!(news(project.check().bless(true)), ["added big/wall.png", "added grey.result.json", "added grey.skrp"]);
    assert_eq!(project.check().run().unwrap().to_string(), "3 passed");
    assert_eq!(picture(&project.path("golden/big/wall.png")).pixel(29, 32), Some([64; 4]));
}

#[test]
fn a_result_has_a_line_for_each_pixel_and_row_of_bytes() {
    let project = Project::new();
    project.write("spirv-fixtures/grey.job.json", r#"{"shader": "grey.spvasm", "size": [32, 32]}"#);
    project.write("spirv-fixtures/scan.spvasm", include_str!("../../spirv-fixtures/compute/scan.spvasm"));
    project.write("spirv-fixtures/scan.job.json", include_str!("../../spirv-fixtures/compute/scan.job.json"));
    project.check().bless(true).assert();
    let pixels = project.read("golden/grey.result.json");
    assert_eq!(pixels.lines().filter(|line| line.trim() == "[0.25, 0.25, 0.25, 0.25],").count(), 30 * 32);
    assert!(serde_json::from_str::<serde_json::Value>(&pixels).is_ok());
    assert!(project.read("golden/scan.result.json").contains(" \"2c010000 01000000 03000000 06000000\",\n"));
}

#[test]
fn a_changed_shader_gives_diffs_and_leaves_the_goldens_alone() {
    let project = Project::blessed();
    let before = project.read("golden/grey.skrp");
    project.edit("spirv-fixtures/grey.spvasm", "0.25", "0.5");
    let report = project.check().run().unwrap();
    assert_eq!(report.summary(), "3 different");
    assert!(details(&report, "grey.skrp").lines().any(|line| line.starts_with('+') && line.contains("(0.5)")));
    assert!(details(&report, "grey.result.json").contains("\n-      [0.25, 0.25, 0.25, 0.25],\n"));
    assert!(!report.to_string().contains('\x1b'));
    assert_eq!(project.read("golden/grey.skrp"), before);
    assert_eq!(project.check().bless(true).run().unwrap().summary(), "3 updated");
    project.check().assert();
}

#[test]
fn a_changed_picture_is_counted_and_drawn_outside_the_golden_folder() {
    let project = Project::blessed();
    project.edit("spirv-fixtures/grey.spvasm", "%float 30", "%float 29");
    let report = project.check().run().unwrap();
    assert!(details(&report, "big/wall.png").starts_with("33 of 1056 pixels differ, by at most 191/255 at (29, 0)\n"));
    let marked = picture(&project.path("golden-diffs/big/wall.diff.png"));
    assert_eq!([marked.pixel(28, 5), marked.pixel(29, 5)], [Some([17, 17, 17, 255]), Some([255, 191, 0, 255])]);
    assert_eq!(picture(&project.path("golden-diffs/big/wall.actual.png")).pixel(29, 5), Some([255; 4]));

    project.edit("spirv-fixtures/grey.spvasm", "%float 29", "%float 30");
    project.check().assert();
    assert!(!project.path("golden-diffs/big/wall.diff.png").exists());
}

#[test]
fn a_resized_or_damaged_golden_differs_and_can_be_blessed() {
    let project = Project::blessed();
    project.edit("spirv-fixtures/big/wall.job.json", "33", "34");
    assert!(details(&project.check().run().unwrap(), "big/wall.png").starts_with("the picture is 32x34 and was 32x33"));
    project.write("golden/big/wall.png", &project.bytes("golden/big/wall.png")[..100]);
    project.write("golden/grey.skrp", [&project.bytes("golden/grey.skrp")[..], b"\xff\x00\x1b"].concat());
    assert_eq!(news(project.check()), ["different big/wall.png", "different grey.skrp"]);
    assert_eq!(news(project.check().bless(true)), ["updated big/wall.png", "updated grey.skrp"]);
}

#[test]
fn shifted_branches_are_hidden_but_still_fail() {
    let project = Project::new();
    project.write("spirv-fixtures/loops.spvasm", include_str!("../../spirv-fixtures/fragment/loops.spvasm"));
    project.check().bless(true).assert();
    project.edit("golden/loops.skrp", " at #", " at #1");
    assert_eq!(news(project.check()), ["different loops.skrp"]);

    project.edit("golden/loops.skrp", " instructions\n", " instructions\nextra\n");
    let report = project.check().run().unwrap();
    let diff = details(&report, "loops.skrp");
    assert_eq!(diff.lines().skip(2).filter(|line| line.starts_with(['-', '+'])).collect::<Vec<_>>(), ["-extra"]);
    assert!(diff.contains("differ only by shifted labels"), "{diff}");
}

#[test]
fn carriage_returns_and_byte_order_marks_are_ignored() {
    let project = Project::blessed();
    let as_on_windows = |name| project.write(name, format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")));
    ["golden/grey.skrp", "golden/grey.result.json", "spirv-fixtures/grey.spvasm"].into_iter().for_each(as_on_windows);
    assert_eq!(project.check().bless(true).run().unwrap().summary(), "3 passed");
    assert!(project.read("golden/grey.skrp").contains('\r'));
}

#[test]
fn blessing_removes_orphans_and_nothing_else() {
    let project = Project::blessed();
    let others = ["golden/README.md", "golden/settings.json", "golden/.cache/old.png"];
    others.iter().for_each(|name| project.write(name, ""));
    project.write("golden/grey.old.skrp", project.read("golden/grey.skrp"));
    fs::remove_dir_all(project.path("spirv-fixtures/big")).unwrap();
    assert_eq!(news(project.check()), ["orphaned big/wall.png", "orphaned grey.old.skrp"]);
    assert!(!project.check().run().unwrap().passed());
    assert_eq!(news(project.check().bless(true)), ["removed big/wall.png", "removed grey.old.skrp"]);
    assert!(!project.path("golden/big").exists() && others.iter().all(|name| project.path(name).exists()));
}

#[test]
fn a_fixture_that_fails_keeps_its_goldens() {
    let project = Project::blessed();
    project.edit("spirv-fixtures/grey.spvasm", "OpStore", "OpStare");
    let failed = ["failed big/wall.job.json", "failed grey.job.json", "failed grey.spvasm"];
    assert_eq!(news(project.check().bless(true)), failed);
    let report = project.check().run().unwrap();
    assert!(!report.passed() && details(&report, "grey.job.json").contains("grey.spvasm:26"), "{report}");
    project.write("spirv-fixtures/grey.spvasm", SHADER);
    project.check().assert();
}

#[test]
fn a_filter_leaves_other_fixtures_and_goldens_alone() {
    let project = Project::blessed();
    project.edit("spirv-fixtures/grey.spvasm", "0.25", "0.5");
    ["golden/gone.skrp", "golden/big/gone.skrp"]
        .iter()
        .for_each(|name| project.write(name, project.read("golden/grey.skrp")));
    assert_eq!(news(project.check().filter("big/").bless(true)), ["removed big/gone.skrp", "updated big/wall.png"]);
    // This matches a golden file, but not the fixture that it belongs to.
    assert!(project.check().filter("grey.skrp").bless(true).run().unwrap_err().message().starts_with("no fixture"));
    assert_eq!(news(project.check()), ["orphaned gone.skrp", "different grey.result.json", "different grey.skrp"]);
}

#[test]
fn each_entry_point_has_a_listing_whatever_its_name() {
    let project = Project::blessed();
    project.write("spirv-fixtures/two.spvasm", with_second_entry("../up"));
    assert_eq!(news(project.check().bless(true)), ["added two.___up.skrp", "added two.main.skrp"]);
}

#[test]
fn fixtures_that_would_share_a_golden_fail() {
    let project = Project::blessed();
    project.write("spirv-fixtures/grey.spv", include_bytes!("../../spirv-fixtures/fragment/arrays.spv"));
    project.write("spirv-fixtures/two.spvasm", with_second_entry("MAIN"));
    assert_eq!(news(project.check().bless(true)), ["failed grey.spv", "failed grey.spvasm", "failed two.spvasm"]);
    let report = project.check().filter("grey.spvasm").run().unwrap();
    assert!(details(&report, "grey.spvasm").contains("would share the golden file grey.skrp"));
}

#[test]
fn a_missing_or_empty_fixtures_folder_is_an_error_that_removes_nothing() {
    let project = Project::blessed();
    fs::remove_dir_all(project.path("spirv-fixtures")).unwrap();
    assert_eq!(project.check().bless(true).run().unwrap_err().kind(), ErrorKind::Io);
    project.write("spirv-fixtures/grey.frag", "");
    assert!(project.check().bless(true).run().unwrap_err().message().contains("holds no .spv"));
    assert!(project.path("golden/grey.skrp").exists());
}

#[test]
fn the_golden_folder_may_hold_neither_fixtures_nor_diffs() {
    let project = Project::new();
    let with_golden = |name| Check::new(project.path("spirv-fixtures"), project.path(name)).bless(true);
    let diffs_inside = project.check().diff_dir(project.path("golden/diffs"));
    for check in [with_golden("spirv-fixtures"), with_golden("unmade/.."), diffs_inside] {
        assert!(check.run().unwrap_err().message().contains("must be outside the golden folder"));
    }
    assert_eq!(with_golden("spirv-fixtures/golden").run().unwrap().summary(), "3 added");
}

#[test]
fn the_report_is_in_order_on_any_number_of_threads() {
    let project = Project::new();
    (0..40).for_each(|index| project.write(&format!("spirv-fixtures/{}/{index}.spvasm", index % 3), SHADER));
    let [one, four] = [1, 4].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| project.check().run().unwrap())
    });
    assert!(one == four && one.cases().len() == 43 && one.cases().is_sorted_by_key(|case| &case.name));
}

#[test]
#[should_panic(expected = "different: grey.result.json\n--- golden\n+++ actual\n@@")]
fn assert_panics_with_the_diff() {
    let project = Project::blessed();
    project.edit("golden/grey.result.json", "0.25", "0.3");
    project.check().assert();
}

#[cfg(unix)]
#[test]
fn blessing_replaces_a_file_in_one_step() {
    let project = Project::blessed();
    let old = project.read("golden/grey.skrp") + "old";
    project.write("golden/grey.skrp", &old);
    let opened_before = fs::File::open(project.path("golden/grey.skrp")).unwrap();
    assert_eq!(news(project.check().bless(true)), ["updated grey.skrp"]);
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), old);
    assert_eq!(fs::read_dir(project.path("golden")).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn links_neither_loop_nor_lead_blessing_to_other_files() {
    let project = Project::blessed();
    project.write("art/logo.png", "");
    for (target, link) in [("..", "spirv-fixtures/big/up"), ("../art", "golden/art"), ("no", "spirv-fixtures/a.spv")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    assert_eq!(news(project.check().bless(true)), ["failed a.spv"]);
    assert!(project.path("art/logo.png").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn no_name_breaks_the_junit_report() {
    let project = Project::blessed();
    project.write("spirv-fixtures/<a&\"\n\x1b\u{ffff}]]>.spvasm", "?");
    project.write("golden/grey.skrp", "</failure>\x07\n");
    project.check().run().unwrap().save_junit(project.path("reports/junit.xml")).unwrap();
    let xml = project.read("reports/junit.xml");
    assert!(xml.contains(r#"<testsuite name="spv2rp check" tests="4" failures="1" errors="1">"#), "{xml}");
    assert!(xml.contains(r#"name="&lt;a&amp;&quot;\n\u{1b}\u{ffff}]]&gt;.spvasm"><error message="failed">"#), "{xml}");
    assert_eq!(xml.matches("</failure>").count(), 1);
    assert!(!xml.contains(|c: char| c.is_control() && c != '\n' || c == '\u{ffff}'));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_has_defaults_exit_codes_and_colour_on_request() {
    let project = Project::new();
    let check = |arguments: &[&str], colour: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spv2rp"));
        command.current_dir(project.path("")).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").env(colour, "1");
        let output = command.arg("check").args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(check(&[], "NO_COLOR").0, 1);
    assert_eq!(check(&["--bless"], "NO_COLOR").0, 0);
    assert_eq!(check(&["spirv-fixtures", "--golden", "golden"], "NO_COLOR"), (0, "3 passed\n".into()));
    assert_eq!(check(&["elsewhere"], "NO_COLOR"), (1, String::new()));

    project.edit("spirv-fixtures/grey.spvasm", "0.25", "0.5");
    let (code, plain) = check(&["--junit", "junit.xml", "--diff-dir", "shots", "--filter", "job"], "NO_COLOR");
    assert!(code == 1 && plain.contains("\n2 different\n") && !plain.contains('\x1b'), "{plain}");
    assert!(project.read("junit.xml").contains(r#"failures="2""#) && project.path("shots/big/wall.diff.png").exists());
    assert!(check(&[], "CLICOLOR_FORCE").1.contains("\x1b[32m+      [0.5, 0.5, 0.5, 0.5]"));
}
