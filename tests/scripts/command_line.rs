//! `run` and `check` on scripts.

use serde_json::{Value, json};
use spv2rp::Picture;

use crate::desk::Desk;
use crate::{counter, has_glslang};

const CLEARS: &str = "#!amber
SHADER vertex corner PASSTHROUGH
BUFFER picture FORMAT B8G8R8A8_UNORM
BUFFER data DATA_TYPE uint8 SIZE 2 FILE TEXT data.txt
PIPELINE graphics p
  ATTACH corner
  FRAMEBUFFER_SIZE 2 1
  BIND BUFFER picture AS color LOCATION 0
END
CLEAR_COLOR p 1 2 3 4
CLEAR p
EXPECT picture IDX 0 0 SIZE 2 1 EQ_RGB 1 2 3
EXPECT data IDX 0 EQ 5 6
";

/// With `passes.amber` and `fails.amber` in `tests`.
fn desk() -> Desk {
    let desk = Desk::empty();
    desk.write("tests/data.txt", "5 6");
    desk.write("tests/passes.amber", CLEARS);
    desk.write("tests/fails.amber", CLEARS.replace("EQ 5 6", "EQ 5 7"));
    desk
}

#[test]
fn a_pass_is_one_line_and_a_failure_names_its_own() {
    let desk = desk();
    assert_eq!(desk.out("run tests/passes.amber"), "tests/passes.amber: all 2 expectations hold\n");
    desk.fails("run tests/fails.amber", 1, "fails.amber:13: `data` at byte 1: expected 7, got 6");
    let ran = desk.fed("run tests/fails.amber --format json", b"");
    let result: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.status, &result["passed"], &result["failures"][0]["line"]), (1, &json!(false), &json!(13)));
    assert_eq!(desk.json("run tests/passes.amber")["passed"], true);
}

#[test]
fn a_script_is_known_by_its_start_in_any_encoding() {
    let desk = desk();
    let windows = format!("\u{feff}{}", CLEARS.replace('\n', "\r\n"));
    desk.write("tests/script.txt", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert!(desk.out("run tests/script.txt").contains("all 2"));
}

#[test]
fn a_script_without_expectations_says_so() {
    let desk = desk();
    desk.write("idle.amber", "#!amber");
    desk.fails("run idle.amber", 0, "has no `EXPECT`, so nothing was checked");
    desk.fails("run idle.amber -o a.png", 1, "draws nothing");
}

#[test]
fn files_are_written_also_after_a_failure_but_never_over_an_input() {
    let desk = desk();
    desk.fails("run tests/fails.amber -o last.png --save data=data.bin --save picture=a.png", 1, "fails.amber:13");
    assert_eq!(Picture::decode_png(&desk.read("last.png")).unwrap().rgba(), [1, 2, 3, 4, 1, 2, 3, 4]);
    assert_eq!((desk.read("a.png"), desk.read("data.bin")), (desk.read("last.png"), vec![5, 6]));
    desk.fails("run tests/passes.amber -o tests/passes.amber", 1, "would replace the script");
    desk.fails("run tests/passes.amber --save data=tests/data.txt", 1, "would replace a file that the script reads");
    desk.fails("run tests/passes.amber --save date=x.bin", 1, "did you mean `data`?");
    assert_eq!(desk.read("tests/data.txt"), b"5 6");
}

#[test]
fn options_work_or_are_named() {
    let desk = desk();
    desk.write("count.amber", format!("#!amber\n{}\nRUN step 1 1 1\nEXPECT count IDX 0 EQ 1", counter()));
    desk.fails("run count.amber --threads 1 --backend portable -O0 --diagnose", 0, "No NaN");
    desk.fails("run count.amber --size 4x4", 0, "`--size` is ignored");
    desk.fails("run count.amber -D N=1", 0, "`-D` is ignored");
    desk.fails("run count.amber --dump ir", 1, "without `--dump`");
    for command in
        ["translate count.amber", "inspect count.amber", "trace count.amber --invocation 0", "bench count.amber"]
    {
        desk.fails(command, 1, "is an AmberScript test, not a shader");
    }
}

#[test]
fn options_reach_source_code_and_its_runs() {
    if has_glslang() {
        let desk = Desk::empty().with_installed_programs();
        desk.write("body.h", "void main() { while (n < LAST) n++; n = 1 / (n - LAST); }");
        desk.write(
            "a.amber",
            "#!amber\nSHADER compute s GLSL\n#version 450\nlayout(binding = 0) buffer B { int n; };
             #include \"body.h\"\nEND\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1",
        );
        desk.fails("run a.amber -D LAST=9 --diagnose", 0, "divided by zero at invocation (0, 0, 0) of line 10");
        desk.fails("run a.amber -D LAST=9 --max-iterations 3", 3, "a.amber:10 (body.h:1");
        desk.fails("run a.amber -D LAST=9 -o body.h", 1, "would replace");
    }
}

#[test]
fn a_check_takes_scripts_by_their_own_expectations() {
    let desk = desk();
    desk.write("tests/rays.amber", "#!amber\nPIPELINE raytracing p");
    desk.write("tests/idle.amber", "#!amber");
    desk.fails("check tests", 1, "--sources");
    let ran = desk.fed("check tests --sources", b"");
    assert!(ran.status == 1 && ran.out.contains("2 passed, 2 failed"), "{}", ran.out);
    assert!(ran.out.contains("fails.amber:13") && ran.out.contains("idle.amber has no `EXPECT`"), "{}", ran.out);
    let ran = desk.fed("check tests --sources --skip-unsupported --bless", b"");
    assert!(ran.status == 1 && ran.out.contains("2 passed, 1 failed, 1 skipped"), "{}", ran.out);
    assert!(desk.out("check tests --sources --filter passes").contains("1 passed"));
}

#[test]
fn the_manual_s_example_prints_what_the_manual_says() {
    if has_glslang() {
        let page = std::fs::read_to_string("docs/scripts.md").unwrap().replace('\r', "");
        let blocks: Vec<&str> = page.split("```\n").skip(1).step_by(2).collect();
        let (command, printed) = blocks[1].split_once('\n').unwrap();
        let desk = Desk::empty().with_installed_programs();
        desk.write("twice.amber", blocks[0]);
        assert_eq!(desk.fed(command.trim_start_matches("$ spv2rp "), b"").err, printed);
    }
}
