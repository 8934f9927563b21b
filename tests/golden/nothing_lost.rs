//! No file is removed or replaced that spv2rp did not write, or that a fixture reads.

use std::fs;

use spv2rp::golden::Check;

use crate::project::*;

const HAND_WRITTEN: &str = "; white\nsplat_4_constants $0..3 = 0x3F800000\nload_src src.rgba = $0..3\n";
const NONE: [&str; 0] = [];

/// One red pixel, from another encoder than ours.
fn logo() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[255, 0, 0]).unwrap();
    file
}

fn texture(path: &str) -> String {
    format!(r#""bindings": {{"0:0": {{"image": {{"file": "{path}"}}}}}}"#)
}

/// With a picture in the golden folder that would be an orphan, if no job read it.
fn with_spare_picture() -> Project {
    let project = Project::blessed();
    project.write("golden/spare.png", project.bytes("golden/big/wall.png"));
    assert_eq!(news(project.check()), ["orphaned spare.png"]);
    project
}

#[test]
fn foreign_files_are_neither_orphans_nor_removed() {
    let project = Project::blessed();
    let files = [
        ("golden/img/logo.png", logo()),
        ("golden/white.skrp", HAND_WRITTEN.into()),
        ("golden/declared.skrp", b"[shader]\nformat = 1\nstage = fragment\nentry = \"main\"\n".to_vec()),
        ("golden/gpu.result.json", br#"{"outputs": {}, "bindings": {}}"#.to_vec()),
        ("golden/empty.skrp", Vec::new()),
    ];
    files.iter().for_each(|(name, bytes)| project.write(name, bytes));
    for bless in [false, true] {
        assert_eq!(project.check().bless(bless).run().unwrap().to_string(), "3 passed");
    }
    assert!(files.iter().all(|(name, bytes)| project.bytes(name) == *bytes));
}

#[test]
fn files_that_may_be_more_than_old_goldens_are_kept_with_a_note() {
    let project = Project::blessed();
    project.write("golden/edited.skrp", project.read("golden/grey.skrp") + "; my remark\n");
    project.write("golden/rendered.png", RELEASED_WALL);
    let report = project.check().bless(true).run().unwrap();
    assert!(report.summary() == "3 passed" && report.notes()[0].ends_with(": edited.skrp, rendered.png"), "{report}");
}

#[test]
fn a_picture_without_digests_goes_with_the_listing_of_its_name() {
    let project = Project::blessed();
    project.write("golden/gone.png", RELEASED_WALL);
    project.write("golden/gone.skrp", project.read("golden/grey.skrp"));
    assert_eq!(news(project.check().bless(true)), ["removed gone.png", "removed gone.skrp"]);
}

#[test]
fn what_a_job_reads_stays_whether_it_runs_fails_or_is_filtered_out() {
    let project = with_spare_picture();
    project.write("golden/stored.skrp", project.read("golden/grey.skrp"));
    project.edit("spirv-fixtures/big/wall.job.json", "../grey.spvasm", "../../golden/big/../stored.skrp");
    project.extend_wall(&texture("../../golden/spare.png"));
    assert_eq!(news(project.check().bless(true)), NONE);
    // Both names have an `e`, and `big/wall.job.json` has none.
    assert_eq!(news(project.check().filter("e").bless(true)), NONE);
    project.extend_wall(r#""push_constants": {"file": "absent.bin"}"#);
    assert_eq!(news(project.check().bless(true)), ["failed big/wall.job.json"]);
}

#[cfg(unix)]
#[test]
fn links_and_what_a_job_reads_through_them_stay() {
    let project = with_spare_picture();
    for (target, link) in [("../../golden/spare.png", "spirv-fixtures/big/art"), ("grey.skrp", "golden/alias.skrp")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.extend_wall(&texture("art"));
    assert_eq!(news(project.check().bless(true)), NONE);
}

#[test]
fn nothing_is_removed_while_a_job_is_malformed() {
    let project = with_spare_picture();
    project.write("spirv-fixtures/typo.job.json", format!("{{{}", texture("../golden/spare.png")));
    let report = project.check().filter("spare").bless(true).run().unwrap();
    assert!(!report.passed() && details(&report, "spare.png").contains("typo.job.json is broken"), "{report}");
    assert!(project.path("golden/spare.png").exists());
}

#[test]
fn a_golden_that_a_job_reads_is_not_replaced() {
    let project = Project::blessed();
    let stored = project.read("golden/grey.skrp");
    project.edit("spirv-fixtures/big/wall.job.json", "../grey.spvasm", "../../golden/grey.skrp");
    project.edit("spirv-fixtures/grey.spvasm", "0.25", "0.5");
    let report = project.check().bless(true).run().unwrap();
    assert!(!report.passed() && details(&report, "grey.skrp").contains("big/wall.job.json reads it"), "{report}");
    assert_eq!(project.read("golden/grey.skrp"), stored);
}

#[test]
fn a_foreign_file_with_a_goldens_name_must_be_moved_first() {
    let project = Project::new();
    let files = [
        ("golden/big/wall.png", logo()),
        ("golden/grey.result.json", b"[1, 2]".to_vec()),
        ("golden/grey.skrp", HAND_WRITTEN.into()),
    ];
    files.iter().for_each(|(name, bytes)| project.write(name, bytes));
    assert!(details(&project.check().run().unwrap(), "grey.skrp").contains("blessing won't replace this"));
    let report = project.check().bless(true).run().unwrap();
    assert!(report.summary() == "3 failed" && details(&report, "grey.skrp").contains("move it away"), "{report}");
    for (name, bytes) in files {
        assert_eq!(project.bytes(name), bytes);
        project.remove(name);
    }
    assert_eq!(project.check().bless(true).run().unwrap().summary(), "3 added");
}

#[test]
fn a_golden_that_is_garbled_or_saved_by_another_program_is_blessed_again() {
    let project = Project::blessed();
    project.write("golden/grey.skrp", "garbage");
    project.write("golden/grey.result.json", r#"{"bindings": {}, "outputs": {}}"#);
    project.write("golden/big/wall.png", "garbage");
    assert_eq!(project.check().bless(true).run().unwrap().summary(), "3 updated");
}

#[test]
fn goldens_with_conflict_markers_are_blessed_again() {
    let project = Project::blessed();
    let listing = project.read("golden/grey.skrp");
    let (count, rest) = listing.split_once('\n').unwrap();
    project
        .write("golden/grey.skrp", format!("<<<<<<< HEAD\n{count}\n=======\n1 instructions\n>>>>>>> theirs\n{rest}"));
    project.edit("golden/grey.result.json", "    ]\n", "<<<<<<< HEAD\n    ]\n=======\n>>>>>>> theirs\n");
    assert_eq!(news(project.check().bless(true)), ["updated grey.result.json", "updated grey.skrp"]);
}

#[test]
fn only_diff_images_are_replaced_or_removed_in_the_diff_folder() {
    let project = Project::blessed();
    project.write("golden-diffs/big/wall.diff.png", logo());
    project.write("golden-diffs/big/wall.actual.png", RELEASED_WALL);
    project.extend_wall(&texture("../../golden-diffs/big/wall.actual.png"));
    project.check().assert();
    project.edit("spirv-fixtures/grey.spvasm", "0.25", "0.5");
    assert_eq!(details(&project.check().run().unwrap(), "big/wall.png").matches("is not replaced").count(), 2);
    assert_eq!(project.bytes("golden-diffs/big/wall.diff.png"), logo());
    assert_eq!(project.bytes("golden-diffs/big/wall.actual.png"), RELEASED_WALL);
}

#[test]
fn a_junit_report_replaces_only_xml() {
    let project = Project::blessed();
    let report = project.check().run().unwrap();
    assert!(
        report.save_junit(project.path("spirv-fixtures/grey.spvasm")).unwrap_err().message().contains("not a report")
    );
    assert_eq!(project.read("spirv-fixtures/grey.spvasm"), SHADER);
    project.write("junit.xml", "<testsuites/>");
    for _ in 0..2 {
        report.save_junit(project.path("junit.xml")).unwrap();
    }
}

#[test]
fn mismatched_folders_stop_a_bless_before_it_changes_anything() {
    let project = Project::new();
    // With this, the part has a name in common with the whole.
    project.write("spirv-fixtures/big/grey.spvasm", SHADER.replace("0.25", "0.5"));
    project.write("others/blue.spvasm", SHADER.replace("0.25", "0.75"));
    project.check().bless(true).assert();
    project.write("docs/img/logo.png", project.bytes("golden/big/wall.png"));
    let slips = [
        ("spirv-fixtures", "docs", "would remove 1 of its golden files and keep 0"),
        ("spirv-fixtures/big", "golden", "the filter `big/`"),
        ("spirv-fixtures", "golden/big", "it has wall.png where these fixtures give big/wall.png"),
        ("", "golden", "where these fixtures give spirv-fixtures/"),
        ("others", "golden", "would remove 4 of its golden files and keep 0"),
    ];
    for (fixtures, golden, advice) in slips {
        let check = Check::new(project.path(fixtures), project.path(golden)).diff_dir(project.path("diffs"));
        let error = check.clone().bless(true).run().unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
        assert!(check.run().unwrap().notes()[0].contains(advice));
        assert_eq!(project.check().run().unwrap().to_string(), "4 passed");
    }
}

#[test]
fn one_name_in_common_is_no_match_but_most_fixtures_may_be_removed() {
    let project = Project::new();
    (0..20).for_each(|index| project.write(&format!("spirv-fixtures/many/{index}.spvasm"), SHADER));
    project.check().bless(true).assert();
    project.write("others/grey.spvasm", SHADER);
    project.write("others/blue.spvasm", SHADER.replace("0.25", "0.75"));
    let others = || Check::new(project.path("others"), project.path("golden")).bless(true);
    assert!(others().run().unwrap_err().message().ends_with("remove 22 of its golden files and keep 1"));
    project.remove("others/blue.spvasm");
    assert_eq!(others().run().unwrap().summary(), "1 passed, 22 removed");
}

#[test]
fn every_fixture_may_be_renamed_at_once() {
    let project = Project::blessed();
    for (from, to) in [("big", "large"), ("grey.job.json", "small.job.json"), ("grey.spvasm", "gray.spvasm")] {
        let path = |name| project.path(&format!("spirv-fixtures/{name}"));
        fs::rename(path(from), path(to)).unwrap();
    }
    project.edit("spirv-fixtures/small.job.json", "grey", "gray");
    project.edit("spirv-fixtures/large/wall.job.json", "grey", "gray");
    assert_eq!(project.check().bless(true).run().unwrap().summary(), "3 added, 3 removed");
}

#[test]
fn blesses_at_once_all_succeed() {
    let project = Project::blessed();
    let listing = project.read("golden/grey.skrp");
    for round in 0..5 {
        for index in 0..20 {
            project.write(&format!("golden/gone/{index}/a.skrp"), &listing);
            project.write(&format!("golden/new{round}/{index}.old.skrp"), &listing);
            project.write(&format!("spirv-fixtures/new{round}/{index}.spvasm"), SHADER);
        }
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| project.check().bless(true).assert());
            }
        });
        assert_eq!(news(project.check()), NONE);
    }
}

#[test]
fn a_bless_clears_the_temporary_files_of_dead_writers_only() {
    let project = Project::blessed();
    let names = ["golden/big/.spv2rp-dEad01", "golden/.spv2rp-a1ive0", "golden/.spv2rp-notes.txt"];
    names.iter().for_each(|name| project.write(name, "half"));
    let writer = fs::File::open(project.path(names[1])).unwrap();
    writer.lock().unwrap();
    project.check().assert();
    assert_eq!(names.map(|name| project.path(name).exists()), [true; 3]);
    project.check().bless(true).assert();
    assert_eq!(names.map(|name| project.path(name).exists()), [false, true, true]);
}
