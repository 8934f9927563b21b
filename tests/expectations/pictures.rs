//! Pictures that a job expects.

use std::fs;

use spv2rp::golden::{Check, Status};
use spv2rp::{Format, Image, Job, Result};
use tempfile::TempDir;

use crate::assembly::{paint, shader};
use crate::{assert_refused, differences, fixture, verify};

/// A folder with `gpu.png`, of 8 or 16 bits as the number of bytes says.
fn folder_with([width, height]: [u32; 2], samples: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut encoder = png::Encoder::new(fs::File::create(folder.path().join("gpu.png")).unwrap(), width, height);
    encoder.set_color(png::ColorType::Rgba);
    let is_deep = samples.len() as u32 == 8 * width * height;
    encoder.set_depth(if is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    folder
}

fn job(folder: &TempDir, keys: &str, options: &str) -> Result<Job<'static>> {
    let text = format!(r#"{{{keys}, "expect": {{"items": [{{"picture": "gpu.png"{options}}}]}}}}"#);
    Job::from_json(text.as_bytes(), folder.path())
}

/// The two pixels are (0, 128, 255, 64) and (51, 128, 255, 64).
const RAMP: &str = r#""size": [2, 1], "inputs": {"color": {"origin": [0, 0.5, 2, 0.25], "per_x": 0.2}}"#;

fn of_ramp(samples: &[u8], options: &str) -> Result<()> {
    verify(&fixture("tint.spvasm"), job(&folder_with([2, 1], samples), RAMP, options)?)
}

#[test]
fn a_picture_may_be_off_by_steps_a_tolerance_or_some_outliers() {
    of_ramp(&[0, 128, 255, 64, 51, 128, 255, 64], "").unwrap();
    let off = [0, 127, 255, 64, 54, 128, 255, 64];
    let expected = [
        "1 of 2 pixels differ from gpu.png, and 0 may",
        "the picture at pixel (1, 0): expected [54, 128, 255, 64], got [51, 128, 255, 64]",
    ];
    assert_eq!(differences(of_ramp(&off, r#", "steps": 2"#)), expected);
    let passing = [r#""steps": 3"#, r#""tolerance": {"absolute": 0.012}"#, r#""steps": 1, "outliers": "50%""#];
    for options in passing {
        of_ramp(&off, &format!(r#", "name": "result", {options}"#)).unwrap();
    }
    for options in [r#""tolerance": {"absolute": 0.011}"#, r#""steps": 1, "outliers": "49%""#, r#""outliers": 1"#] {
        assert!(differences(of_ramp(&off, &format!(", {options}")))[0].contains("pixels differ"), "{options}");
    }
}

#[test]
fn a_screenshot_is_opaque_and_shows_the_clear_colour() {
    let opaque = [0, 128, 255, 255, 51, 128, 255, 255];
    assert!(differences(of_ramp(&opaque, ""))[0].ends_with(r#"it would pass with "alpha": false"#));
    of_ramp(&opaque, r#", "alpha": false"#).unwrap();
    // The output has only red and green, so the others may be anything.
    let folder = folder_with([1, 1], &[255, 128, 9, 9]);
    let discarded =
        |options| verify(&fixture("fragment/discard.spvasm"), job(&folder, r#""inputs": {"level": 3}"#, options)?);
    assert_eq!(differences(discarded(""))[1], "the picture at pixel (0, 0): expected [255, 128], got [0, 0]");
    discarded(r#", "clear": [1, 0.5, 0, 1]"#).unwrap();
}

#[test]
fn a_deep_picture_is_compared_in_its_own_steps() {
    let codes = [0u16, 32768, 65535, 16384, 13108, 32768, 65535, 16384].map(u16::to_be_bytes).concat();
    assert!(differences(of_ramp(&codes, ""))[1].ends_with("got [13107, 32768, 65535, 16384]"));
    of_ramp(&codes, r#", "steps": 1"#).unwrap();
}

#[test]
fn a_region_is_compared_with_its_part_of_the_picture() {
    let folder = folder_with([2, 1], &[9, 9, 9, 9, 51, 128, 255, 64]);
    let column = |x| verify(&fixture("tint.spvasm"), job(&folder, RAMP, "")?.region([x, 0], [1, 1]));
    column(1).unwrap();
    assert_eq!(differences(column(0))[0], "1 of 1 pixels differ from gpu.png, and 0 may");
}

#[test]
fn a_storage_image_is_compared_as_it_would_be_saved() {
    for format in [Format::Rgba8Unorm, Format::Rgba16Float, Format::Rgba32Float] {
        let painted = |red, options| {
            let canvas = Image::new(format, [1, 2], &vec![0; 2 * format.texel_bytes()])?;
            let folder = folder_with([1, 2], &[red, 255, 0, 255, 0, 0, 0, 0]);
            verify(&paint(), job(&folder, r#""workgroups": [1, 1, 1]"#, options)?.image("canvas", canvas))
        };
        painted(128, r#", "name": "canvas""#).unwrap();
        let difference = "0:0 at pixel (0, 0): expected [127, 255, 0, 255], got [128, 255, 0, 255]";
        assert_eq!(differences(painted(127, r#", "name": "0:0""#))[1], difference);
        assert_refused(painted(128, ""), "needs the `name` of a storage image");
    }
}

#[test]
fn a_picture_that_does_not_fit_or_cannot_fail_is_refused() {
    let cases = [
        (r#""outliers": 2"#, "can never fail"),
        (r#""outliers": "100%""#, "can never fail"),
        (r#""outliers": 0.01"#, "a share such as"),
        (r#""steps": 255"#, "can never fail"),
        (r#""tolerance": {"absolute": 2}"#, "`steps` in the file's codes"),
        (r#""name": "reslut""#, "did you mean `result`?"),
        (r#""pixel": [0, 0]"#, "need a `value`"),
    ];
    for (options, message) in cases {
        assert_refused(of_ramp(&[0; 8], &format!(", {options}")), message);
    }
    let upright = job(&folder_with([1, 2], &[0; 8]), RAMP, "").unwrap();
    assert_refused(verify(&fixture("tint.spvasm"), upright), "the picture is 1x2, but the result is 2x1");
}

#[test]
fn a_check_compares_every_band_and_blesses_no_job_that_is_unmet() {
    // A shader that prints is run 16 rows at a time.
    let body = "%value = OpCompositeExtract %float %pixel 1\n%never = OpIEqual %bool %x %i3
        OpSelectionMerge %done None\nOpBranchConditional %never %print %done\n%print = OpLabel
        %printed = OpExtInst %void %printf 1 %text\nOpBranch %done\n%done = OpLabel";
    let rows = crate::assembly::fragment("%text = OpString \"hi\"", "", body)
        .replace("OpMemoryModel", "%printf = OpExtInstImport \"NonSemantic.DebugPrintf\"\nOpMemoryModel");
    let mut rgba = shader(&rows).draw(&mut Job::new().size(32, 40)).unwrap().rgba().to_vec();
    rgba[4 * 32] = 0;
    rgba[4 * 32 * 39] = 0;
    let folder = folder_with([32, 40], &rgba);
    let golden = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rows.spvasm"), rows).unwrap();
    let bless = |outliers: u32, last: f32| {
        let picture = format!(r#"{{"picture": "gpu.png", "outliers": {outliers}}}"#);
        let pixel = format!(r#"{{"name": "result", "pixel": [31, 39], "value": {last}}}"#);
        let job =
            format!(r#"{{"shader": "rows.spvasm", "size": [32, 40], "expect": {{"items": [{picture}, {pixel}]}}}}"#);
        fs::write(folder.path().join("big.job.json"), job).unwrap();
        Check::new(folder.path(), golden.path()).bless(true).run().unwrap().cases()[0].clone()
    };
    let unmet = bless(1, 0.0);
    assert_eq!(unmet.status, Status::Failed);
    for line in ["3 differences", "2 of 1280 pixels", "pixel (0, 39)", "pixel (31, 39): expected 0, got 39.5"] {
        assert!(unmet.details.contains(line), "{}", unmet.details);
    }
    assert!(!golden.path().join("big.png").exists());
    assert_eq!(bless(2, 39.5).status, Status::Added);
}

#[test]
fn what_is_drawn_passes_as_its_own_picture() {
    let keys = r#""size": [1200, 1], "inputs": {"color": {"origin": [-0.1, "NaN"], "per_x": [0.001, 0, 0.00196078]}}"#;
    let mut plain = Job::from_json(format!("{{{keys}}}").as_bytes(), "".as_ref()).unwrap();
    let drawn = shader(&fixture("tint.spvasm")).draw(&mut plain).unwrap();
    verify(&fixture("tint.spvasm"), job(&folder_with([1200, 1], drawn.rgba()), keys, "").unwrap()).unwrap();
}
