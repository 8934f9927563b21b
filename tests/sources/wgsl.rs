//! WGSL, with nothing on the PATH.

use serde_json::json;
use spv2rp::{ErrorKind, Job, Language, Module, Remedy, Settings, Shader};

use crate::desk::Desk;
use crate::{desk_with, first_output, windows_encodings};

pub const PARTICLES: &str = "\
struct Particle { position: vec2f, speed: f32 }
struct Step { turn: mat2x2f, seconds: f32 }
@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;
@id(3) override group_size: u32 = 1;
override gain = 2.0;
override twice = 2 * gain;
@compute @workgroup_size(group_size) fn main(@builtin(global_invocation_id) id: vec3u) {
    let faster = particles[id.x].speed * twice + step.seconds;
    particles[id.x] = Particle(step.turn * vec2f(faster, 1.0), faster);
}";

const TWO_STAGES: &str = "\
struct Shaded { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }
@vertex fn place(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
@fragment fn paint(@location(0) color: vec4f) -> Shaded { return Shaded(color / 2, color.x); }";

fn desk() -> Desk {
    let desk = Desk::empty();
    desk.write("particles.wgsl", PARTICLES);
    desk.write("two.wgsl", TWO_STAGES);
    desk
}

const RUN_PARTICLES: &str = "run particles.wgsl --set particles[1].speed=3 --set step.seconds=0.5";

#[test]
fn names_survive_and_wrappers_do_not() {
    let desk = desk();
    let printed = desk.out(&format!("{RUN_PARTICLES} --set turn=0,1,2,0 --workgroups 2"));
    assert!(printed.contains("particles[1].position = 2.0, 12.5\n  particles[1].speed = 12.5\n"), "{printed}");

    let listing = desk.out("translate particles.wgsl --annotate");
    for part in
        ["uniform 0:0 step", "= step.seconds", "Load(particles[0].speed", "faster = ", "; particles.wgsl:9: let"]
    {
        assert!(listing.contains(part), "{part} in {listing}");
    }
    desk.out("translate particles.wgsl -o particles.skrp");
    assert_eq!(desk.out("translate particles.skrp").into_bytes(), desk.read("particles.skrp"));
    assert!(!desk.out("inspect particles.wgsl").contains("_:"));
}

#[test]
fn overrides_are_set_like_specialization_constants() {
    let desk = desk();
    for (options, speed) in
        [("--spec 3=2", "12.5"), ("--spec group_size=2 --spec gain=1", "6.5"), ("--spec 3=1", "3.0")]
    {
        let printed = desk.out(&format!("{RUN_PARTICLES} {options}"));
        assert!(printed.contains(&format!("particles[1].speed = {speed}\n")), "{options}: {printed}");
    }
    assert!(desk.out("inspect particles.wgsl --spec gain=4").contains("twice: float = 8.0"));
    desk.fails("run particles.wgsl --spec gian=1", 1, "did you mean `gain`?");
    desk.fails("run particles.wgsl --spec group_size=2.5", 1, "2.5 is not a value of type uint");
    assert!(desk.fed("run particles.wgsl --spec 9=1", b"").err.contains("`--spec 9` is ignored"));
}

#[test]
fn an_id_may_be_more_than_a_decimal_number() {
    let desk = Desk::empty();
    let source = "@id(0x10u) override a = 0.0; @id(3,) override b = 0.0; @id(BASE) override c = 0.0;
        @id(BASE + 1) override d = 0.0; const BASE: u32 = 7;
        @fragment fn main() -> @location(0) vec4f { const BASE = 9; return vec4f(a, b, c, d); }";
    desk.write("a.wgsl", source);
    for options in ["--spec a=1 --spec b=2 --spec c=3", "--spec 16=1 --spec 3=2 --spec 7=3"] {
        assert_eq!(first_output(&desk, &format!("run a.wgsl {options} --spec d=4")), json!([1.0, 2.0, 3.0, 4.0]));
    }
}

#[test]
fn an_override_without_a_default_needs_a_value() {
    let source = "\noverride level: i32;\n@fragment fn main() -> @location(0) i32 { return level; }";
    let module = Module::from_bytes(source.as_bytes()).unwrap();
    let error = module.translate(&Settings::default()).unwrap_err();
    assert_eq!((error.line(), error.remedy()), (Some(2), Some(&Remedy::SetConstant("level".into()))));

    let shader = Shader::new(module.translate(&Settings::default().constant("level", -7)).unwrap());
    let output = shader.run(&mut Job::new()).unwrap();
    assert_eq!(output.vectors("location:0").unwrap().collect::<Vec<_>>(), [Some([-7])]);
    assert_eq!(module.language(), Some(Language::Wgsl));
}

#[test]
fn an_entry_point_is_picked_by_name_or_stage() {
    let desk = desk();
    desk.fails("run two.wgsl", 1, "the entry points are `place`, `paint`");
    desk.fails("run two.wgsl --entry paint --stage vertex", 1, "`paint` is a fragment shader");
    let outputs = &desk.json("run two.wgsl --stage frag --set color=0.25,1,0,0")["outputs"];
    assert_eq!(*outputs, json!({"location:0": [[0.125, 0.5, 0.0, 0.0]], "builtin:FragDepth": [[0.25]]}));
    let outputs = &desk.json("run two.wgsl --entry place --set at=2,3")["outputs"];
    assert_eq!(*outputs, json!({"builtin:Position": [[2.0, 3.0, 0.0, 1.0]]}));
}

#[test]
fn an_output_may_have_the_name_of_an_input() {
    let module = Module::from_bytes(TWO_STAGES.as_bytes()).unwrap();
    let shader = Shader::new(module.translate(&Settings::default().entry("paint")).unwrap());
    let output = shader.run(&mut Job::new().set("color", [1, 2, 3, 4])).unwrap();
    assert_eq!(output.vectors("color").unwrap().collect::<Vec<_>>(), [Some([0.5f32, 1.0, 1.5, 2.0])]);
}

#[test]
fn division_by_zero_and_workgroup_memory_are_as_wgsl_defines_them() {
    let desk = Desk::empty();
    let source = "var<workgroup> seen: u32;
        @group(0) @binding(0) var<storage, read_write> out: array<u32, 2>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) { seen += 5; out[id.x] = seen / id.y; }";
    desk.write("a.wgsl", source);
    assert!(desk.out("run a.wgsl --workgroups 2").contains("out = 5, 5"));
}

#[test]
fn errors_have_file_and_line_and_come_once() {
    let desk = Desk::empty();
    let cases = [
        ("fn f() {\n  let é = missing;\n}", "`missing`", "--> bad.wgsl:2:11"),
        ("fn f() -> f32 {\n\n  return vec2f(1);\n}", "f32", "--> bad.wgsl:3:"),
        ("@group(0) @binding(0)\nvar<uniform> flag: bool;", "flag", "--> bad.wgsl:2:"),
    ];
    for (source, cause, place) in cases {
        desk.write("bad.wgsl", format!("{source}\n@fragment fn main() {{}}"));
        let ran = desk.fed("translate bad.wgsl", b"");
        assert!(ran.status == 1 && ran.err.contains(cause) && ran.err.contains(place), "{}", ran.err);
        assert_eq!(ran.err.matches("bad.wgsl").count(), 1, "{}", ran.err);
    }
}

#[test]
fn any_encoding_and_standard_input_give_the_same_listing() {
    let desk = desk();
    let listing = desk.out("translate particles.wgsl");
    for bytes in windows_encodings(PARTICLES) {
        desk.write("saved.wgsl", &bytes);
        assert_eq!(desk.out("translate saved.wgsl"), listing);
        assert_eq!(desk.fed("translate -", &bytes).out, listing);
    }
}

#[test]
fn a_long_chain_of_operators_does_not_overflow_the_stack() {
    let source = |terms: usize| {
        let sum = vec!["x"; terms].join("+");
        format!("@fragment fn main(@location(0) x: f32) -> @location(0) f32 {{ return {sum}; }}")
    };
    let translate = |terms| Module::from_bytes(source(terms).as_bytes())?.translate(&Settings::default());
    let output = Shader::new(translate(4_000).unwrap()).run(&mut Job::new().set("x", 1)).unwrap();
    assert_eq!(output.vectors("location:0").unwrap().next(), Some(Some([4_000f32])));
    assert_eq!(translate(200_000).unwrap_err().kind(), ErrorKind::Limit);
}

/// A fragment shader whose first line is its head.
fn with_body(body: &str) -> spv2rp::Result<spv2rp::Listing> {
    let source =
        format!("@fragment fn main(@location(0) x: f32) -> @location(0) f32 {{ var y = x;\n{body}\nreturn y; }}");
    Module::from_bytes(source.as_bytes())?.translate(&Settings::default())
}

#[test]
fn lines_far_down_are_found_quickly() {
    let desk = Desk::empty();
    let body = "\n".repeat(1_000_000) + &"y = y;\n".repeat(2_000);
    let head = "@fragment fn main(@location(0) x: f32) -> @location(0) f32 { var y = x;";
    desk.write("a.wgsl", format!("{head}{body}if x > 0 {{\ny = sqrt(y);\n}}\nreturn y; }}"));
    assert!(desk.out("translate a.wgsl --annotate").contains("; a.wgsl:1002002: y = sqrt(y);\n"));
}

#[test]
fn a_long_chain_of_branches_does_not_overflow_the_stack() {
    let chain = |branches: usize, last: &str| {
        format!("if x > 0 {{}}{} else {{ {last} }}", " else if x < 0 {}".repeat(branches - 1))
    };
    with_body(&chain(600, "y = 1;").repeat(2)).unwrap();
    with_body(&chain(1_000, "y = 1;")).unwrap();
    for body in [chain(1_001, ""), chain(600, &chain(600, ""))] {
        let error = with_body(&body).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Limit, Some(2)), "{error}");
    }
}

#[test]
fn too_much_code_and_too_many_brackets_are_past_a_limit() {
    for body in ["y = x;".repeat(50_000), format!("y = {}x{};", "(".repeat(500), ")".repeat(500))] {
        assert_eq!(with_body(&body).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn several_uniforms_keep_their_matrices_of_two_rows() {
    let desk = Desk::empty();
    let source = "@group(0) @binding(0) var<uniform> a: mat2x2f; @group(0) @binding(1) var<uniform> b: mat3x2f;
        @fragment fn main() -> @location(0) vec2f { return a[1] + b[2]; }";
    desk.write("a.wgsl", source);
    assert_eq!(first_output(&desk, "run a.wgsl --set a=0,0,1,2 --set b=0,0,0,0,10,20"), json!([11.0, 22.0]));
    let listing = desk.out("translate a.wgsl");
    assert!(listing.contains("uniform 0:0 a") && listing.contains("uniform 0:1 b"), "{listing}");
}

#[test]
fn what_only_other_languages_take_is_warned_of() {
    let desk = desk();
    let ran = desk.fed("translate particles.wgsl -DA -I include", b"");
    assert!(
        ran.status == 0 && ran.err.contains("`-D` is ignored") && ran.err.contains("`-I` is ignored"),
        "{}",
        ran.err
    );
    desk.copy("tint.spvasm");
    desk.write("a.job.json", r#"{"shader": "tint.spvasm", "compiler": "tint"}"#);
    assert!(desk.fed("run --job a.job.json", b"").err.contains("`compiler` is ignored"));
    desk.fails("run particles.wgsl --compiler glslang", 1, "glslang cannot compile WGSL");
    desk.fails("run particles.wgsl --compiler naga", 1, "naga is not on the PATH");
}

#[test]
fn the_naga_program_gives_the_same_results() {
    let Some(desk) = desk_with("naga") else { return };
    desk.write("particles.wgsl", PARTICLES);
    desk.write("two.wgsl", TWO_STAGES);
    for line in
        [&format!("{RUN_PARTICLES} --spec group_size=2 --spec gain=3"), "run two.wgsl --entry place --set at=2,3"]
    {
        assert_eq!(desk.out(&format!("{line} --compiler naga")), desk.out(line));
    }
    assert_eq!(
        first_output(&desk, "run two.wgsl --entry paint --set color=1,1,1,1 --compiler naga"),
        json!([0.5, 0.5, 0.5, 0.5])
    );
    desk.write("bad.wgsl", "@fragment fn main() {\n  missing();\n}");
    desk.fails("run bad.wgsl --compiler naga", 1, "--> bad.wgsl:2:3");
}

#[test]
fn a_job_may_expect_the_numbers_of_a_numpy_array() {
    let desk = desk();
    desk.out(&format!("{RUN_PARTICLES} --spec 3=2 --save particles=wanted.npy"));
    let job = r#"{"shader": "particles.wgsl", "expect": {"items": [{"name": "particles", "buffer": {"file": "wanted.npy"}}]}}"#;
    desk.write("a.job.json", job);
    let line = format!("{RUN_PARTICLES} --spec 3=2 --job a.job.json");
    desk.out(&line);
    desk.fails(&format!("{line} --spec gain=1"), 1, "particles[1].speed: expected 12.5, got 6.5");
}
