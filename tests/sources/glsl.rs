//! GLSL, through the real glslang and glslc.

use serde_json::json;

use crate::desk::Desk;
use crate::{desk_with, first_output, windows_encodings};

const OPENING: &str = "#version 450\nlayout(location = 0) out vec4 color;\n";

/// Runs the test with each compiler that is installed. Its option is in `spv2rp.toml`.
fn with_each_compiler(test: impl Fn(&Desk)) {
    for compiler in ["glslang", "glslc"] {
        let Some(desk) = desk_with(compiler) else { continue };
        desk.write("spv2rp.toml", format!("compiler = \"{compiler}\""));
        test(&desk);
    }
}

#[test]
fn defines_and_includes_come_from_options_jobs_and_the_folder() {
    with_each_compiler(|desk| {
        desk.write(
            "src/a.frag",
            format!("{OPENING}#include \"near.h\"\n#include <far.h>\nvoid main() {{ color = ALL; }}"),
        );
        desk.write("src/near.h", "#define ALL vec4(A, B / 2, C, FAR)");
        desk.write("lib/far.h", "#define FAR 4");
        desk.write("other/far.h", "#define FAR 5");
        assert_eq!(first_output(desk, "run src/a.frag -DA -D B=5.0 -DC=A+2 -I lib"), json!([1.0, 2.5, 3.0, 4.0]));

        desk.write("src/spv2rp.toml", "include_paths = ['../lib']\n[defines]\nA = 7\nB = 3.0\nC = true");
        assert_eq!(first_output(desk, "run src/a.frag"), json!([7.0, 1.5, 1.0, 4.0]));
        let job = r#"{"shader": "../src/a.frag", "defines": {"B": 3, "C": "A * 2"}, "include_paths": ["../other"]}"#;
        desk.write("jobs/a.job.json", job);
        assert_eq!(first_output(desk, "run --job jobs/a.job.json"), json!([7.0, 1.0, 14.0, 5.0]));
        assert_eq!(first_output(desk, "run --job jobs/a.job.json -DC=9 -Ilib"), json!([7.0, 1.0, 9.0, 4.0]));
    });
}

#[test]
fn sources_and_headers_may_be_saved_on_windows() {
    with_each_compiler(|desk| {
        let source = format!("{OPENING}#include \"sub\\h.glsl\" // é\nvoid main() {{ color = vec4(two()); }}");
        for (source, header) in windows_encodings(&source).iter().zip(windows_encodings("float two() {\nreturn 2.0; }"))
        {
            desk.write("my shaders/a.frag", source);
            desk.write("my shaders/sub/h.glsl", header);
            desk.write("a.job.json", r#"{"shader": "my shaders/a.frag"}"#);
            assert_eq!(first_output(desk, "run --job a.job.json"), json!([2.0, 2.0, 2.0, 2.0]));
        }
    });
}

#[test]
fn headers_may_include_each_other() {
    with_each_compiler(|desk| {
        let includes = "#include \"once.h\"\n#include \"a.h\"\n#if 0\n#include \"absent.h\"\n#endif\n";
        desk.write("a.frag", format!("{OPENING}{includes}void main() {{ color = vec4(ONE, A, B, 0); }}"));
        desk.write("once.h", "#pragma once\nconst int ONE = 1;");
        desk.write("a.h", "#ifndef A_H\n#define A_H\n#include \"b.h\"\nconst int A = 2;\n#endif");
        desk.write("b.h", "#include \"a.h\"\n#include \"once.h\"\nconst int B = 3;");
        assert_eq!(first_output(desk, "run a.frag"), json!([1.0, 2.0, 3.0, 0.0]));

        desk.write("once.h", "\n#include \"once.h\"");
        desk.fails("run a.frag", 1, "includes itself without end\n  --> once.h:2");
    });
}

#[test]
fn errors_and_lines_name_the_users_files() {
    with_each_compiler(|desk| {
        desk.write("src/a.frag", format!("{OPENING}#include \"h.glsl\"\nvoid main() {{ color = shade(); }}"));
        desk.write("src/h.glsl", "vec4 shade() {\n    return gl_FragCoord * GAIN;\n}");
        let ran = desk.fed("run src/a.frag", b"");
        assert!(
            ran.status == 1 && ran.err.ends_with("'GAIN' : undeclared identifier\n  --> src/h.glsl:2\n"),
            "{}",
            ran.err
        );
        assert_eq!(ran.err.lines().count(), 2, "{}", ran.err);

        desk.write("src/h.glsl", "vec4 shade() {\n    vec4 v = gl_FragCoord; v.x *= v.y;\n    return v;\n}");
        let listing = desk.out("translate src/a.frag --annotate");
        assert!(listing.contains("; src/h.glsl:2: vec4 v = gl_FragCoord;"), "{listing}");
        desk.fails("translate src/a.frag -o src/h.glsl", 1, "a file that the shader includes");
        desk.fails("run src/a.frag -o src/h.glsl", 1, "a file that the shader includes");
    });
}

#[test]
fn the_stage_comes_from_the_name_or_the_option() {
    with_each_compiler(|desk| {
        let stage = |line: &str| desk.json(&format!("inspect {line}"))["entry_points"][0]["stage"].clone();
        for name in ["a.vs", "a.fs", "a.glsl", "a.comp.glsl"] {
            desk.write(name, "#version 450\n// Sets no gl_Position.\nvoid main() {}");
        }
        let cases = [("a.vs", "vertex"), ("a.fs", "fragment"), ("a.glsl", "fragment"), ("a.comp.glsl", "compute")];
        for (line, expected) in cases.into_iter().chain([("a.fs --stage vert", "vertex")]) {
            assert_eq!(stage(line), expected, "{line}");
        }
    });
}

#[test]
fn the_target_is_high_enough() {
    with_each_compiler(|desk| {
        // Only from SPIR-V 1.5 on may the lane be a variable.
        let source = "#version 450\n#extension GL_KHR_shader_subgroup_ballot : require
            layout(local_size_x = 4) in;\nlayout(binding = 0) buffer Data { uint lane; uint got[4]; };
            void main() { got[gl_LocalInvocationIndex] = subgroupBroadcast(10 * gl_LocalInvocationIndex, lane); }";
        desk.write("a.comp", source);
        assert!(desk.out("run a.comp --set lane=2").contains("got = 20, 20, 20, 20"));
    });
}

#[test]
fn an_anonymous_block_goes_by_its_type() {
    let Some(desk) = desk_with("glslang") else { return };
    let block = |binding, ty, member| format!("layout(binding = {binding}) buffer {ty} {{ uint {member}; }};\n");
    let blocks = block(0, "Before", "a") + &block(1, "After", "b");
    desk.write("a.comp", format!("#version 450\n{blocks}void main() {{ b += a; }}"));
    desk.write("a.bin", 5u32.to_le_bytes());
    desk.out("run a.comp --buffer Before=a.bin --set After.b=2 --save After=b.bin");
    assert_eq!(desk.read("b.bin"), 7u32.to_le_bytes());
}

#[test]
fn sources_for_opengl_get_bindings_and_locations() {
    let Some(desk) = desk_with("glslang") else { return };
    let source = "#version 330 core\nin vec2 uv;\nout vec4 color;\nuniform float time;\nuniform sampler2D unused;
        void main() { color = vec4(uv, time, 1); }";
    desk.write("a.fs", source);
    assert_eq!(first_output(&desk, "run a.fs --set uv=1,2 --set time=3"), json!([1.0, 2.0, 3.0, 1.0]));
}

#[test]
fn an_initializer_gives_a_default_and_changes_nothing_else() {
    let Some(desk) = desk_with("glslang") else { return };
    let source = "#version 330 core\nout vec4 color;\nuniform float time = 2.0;\nuniform sampler2D picture;
        uniform Block { float gain; };
        void main() { color = vec4(time, gl_FragCoord.y, texture(picture, vec2(0)).r, gain); }";
    desk.write("a.fs", source);
    let line = "run a.fs --size 1x4 --texture picture:=1x1,fill=7 --set gain=9";
    assert_eq!(first_output(&desk, line), json!([2.0, 0.5, 7.0, 9.0]));
    assert_eq!(first_output(&desk, &format!("{line} --set time=3")), json!([3.0, 0.5, 7.0, 9.0]));
}

#[test]
fn what_needs_no_compiler_is_said_first() {
    let desk = Desk::empty();
    desk.write("a.geom", "#version 450\nvoid main() {}");
    desk.write("a.frag", "#version 450\nvoid main() {}");
    desk.fails("run a.geom", 1, "the geometry stage is not supported");
    desk.fails("run a.frag", 1, "glslang is not on the PATH");
    desk.fails("run a.frag -D 1A=2", 1, "not the name of a macro");
    desk.fails("run a.frag -D A=1\n#error", 1, "must be one line");
    desk.fails("run a.frag --stage fargment", 2, "did you mean `fragment`?");
    for key in ["include_path", "include", "includes"] {
        desk.write("spv2rp.toml", format!("\n{key} = []"));
        desk.fails("run a.frag", 1, "--> spv2rp.toml:2\n  help: did you mean `include_paths`?");
    }
}
