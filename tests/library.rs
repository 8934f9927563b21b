//! What the library computes and reports, on shaders whose right answers can be seen at a glance.

mod assembly;
mod backends;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use assembly::*;
use spv2rp::{Backend, ErrorKind, Fault, Invocation, Job, Module, Number, Settings, Shader, Value};

fn row(width: u32) -> Job<'static> {
    Job::new().size(width, 1)
}

fn fixture(path: &str) -> (Shader, Job<'static>) {
    let job = Job::load(path).unwrap();
    (Shader::new(Module::load(job.shader().unwrap()).unwrap().translate(job.settings()).unwrap()), job)
}

fn numbers(text: &str, mut job: Job) -> Vec<f64> {
    shader(text).run(&mut job).unwrap().buffer("data").unwrap().numbers().into_iter().map(Number::as_f64).collect()
}

#[test]
fn a_branch_on_a_uniform_gets_no_mask_and_one_on_the_pixel_does() {
    let branching_on = |operand: &str| {
        let body = format!(
            "%small = OpFOrdLessThan %bool {operand} %f1\nOpSelectionMerge %end None\nOpBranchConditional %small %then %end
            %then = OpLabel\n%third = OpFDiv %float %f2 %centre\nOpBranch %end
            %end = OpLabel\n%value = OpPhi %float %third %then %fx %entry"
        );
        fragment("", "", &body)
    };
    assert!(!translate(&branching_on("%scale")).unwrap().to_string().contains("condition_mask"));
    assert!(translate(&branching_on("%fx")).unwrap().to_string().contains("merge_condition_mask"));
    assert_eq!(results(&branching_on("%scale"), row(2).set("scale", 1)), [0.0, 1.0]);
    assert_eq!(results(&branching_on("%fx"), row(2)), [4.0, 1.0]);
}

#[test]
fn products_are_fused_unless_they_are_precise() {
    let body = "%square = OpFMul %float %scale %scale\n%value = OpFSub %float %square %f1";
    let scale = 1.0 + 2f32.powi(-12);
    let (fused, rounded) = (scale.mul_add(scale, -1.0), scale * scale - 1.0);
    assert_ne!(fused, rounded);
    assert_eq!(results(&fragment("", "", body), row(1).set("scale", scale)), [f64::from(fused)]);
    let precise = fragment("OpDecorate %value NoContraction", "", body);
    assert_eq!(results(&precise, row(1).set("scale", scale)), [f64::from(rounded)]);
}

#[test]
fn an_endless_loop_names_its_pixel_on_every_back_end() {
    for backend in backends::backends() {
        let shader = shader(&endless()).backend(backend);
        let error = shader.run(&mut row(40).max_iterations(1000)).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::LoopBudget, "the loop never ends at pixel (2, 0)"));
        assert!(shader.run(&mut row(2).max_iterations(1000)).is_ok(), "lanes past the edge must not run column 2");
    }
}

#[test]
fn the_budget_of_a_picture_counts_for_each_tile() {
    let body = "OpBranch %head\n%head = OpLabel\n%value = OpPhi %float %f0 %entry %next %head
        %next = OpFAdd %float %value %f1\n%more = OpFOrdLessThan %bool %value %scale
        OpLoopMerge %done %head None\nOpBranchConditional %more %head %done\n%done = OpLabel";
    let (shader, job) = (shader(&fragment("", "", body)), || row(500).set("scale", 50));
    assert_eq!(shader.draw(&mut job().max_iterations(51)).unwrap().pixel(499, 0), Some([255, 0, 0, 255]));
    assert_eq!(shader.draw(&mut job().max_iterations(50)).unwrap_err().kind(), ErrorKind::LoopBudget);
}

#[test]
fn a_loop_that_only_counts_down_64_bits_ends() {
    let declarations = "%uvec2 = OpTypeVector %uint 2\n%bvec2 = OpTypeVector %bool 2\n%none = OpConstantNull %uvec2
        %u0 = OpConstant %uint 0\n%u1 = OpConstant %uint 1\n%most = OpConstant %uint 0xffffffff
        %start = OpConstantComposite %uvec2 %most %most\n%private = OpTypePointer Private %uvec2
        %word = OpTypePointer Private %uint\n%count = OpVariable %private Private %start";
    let counting_by = |step: &str| {
        let body = format!(
            "OpBranch %head\n%head = OpLabel\n%now = OpLoad %uvec2 %count\n%zero = OpIEqual %bvec2 %now %none
            %over = OpAll %bool %zero\nOpLoopMerge %done %next None\nOpBranchConditional %over %done %next
            %next = OpLabel\n%lp = OpAccessChain %word %count %i0\n%hp = OpAccessChain %word %count %i1
            %low = OpLoad %uint %lp\n%lower = OpISub %uint %low {step}\nOpStore %lp %lower
            %wrapped = OpIEqual %bool %lower %most\n%borrow = OpSelect %uint %wrapped %u1 %u0
            %high = OpLoad %uint %hp\n%higher = OpISub %uint %high %borrow\nOpStore %hp %higher\nOpBranch %head
            %done = OpLabel\n%value = OpCopyObject %float %f2"
        );
        fragment("", declarations, &body)
    };
    assert_eq!(results(&counting_by("%u1"), row(1).max_iterations(1000)), [2.0]);
    let error = shader(&counting_by("%i2")).run(&mut row(1).max_iterations(1000)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LoopBudget, "an odd counter never reaches zero in steps of two");
}

#[test]
fn diagnosis_finds_the_first_fault_of_each_kind() {
    let declarations = "%three = OpTypeArray %float %i3\n%table = OpConstantComposite %three %f0 %f1 %f2
        %private = OpTypePointer Private %three\n%element = OpTypePointer Private %float
        %array = OpVariable %private Private %table";
    let body = "%pointer = OpAccessChain %element %array %x\n%entry_value = OpLoad %float %pointer
        %apart = OpISub %int %x %i1\n%quotient = OpSDiv %int %i3 %apart\n%real = OpConvertSToF %float %quotient
        %inverse = OpFDiv %float %real %entry_value\n%left = OpFSub %float %f1 %fx
        %root = OpExtInst %float %glsl Sqrt %left\n%value = OpFAdd %float %inverse %root";
    let shader = shader(&fragment("", declarations, body));
    let found = |mut job: Job| {
        shader.run(&mut job).unwrap().findings().iter().map(|it| (it.fault, it.invocation)).collect::<Vec<_>>()
    };
    let kinds = [Fault::Infinity, Fault::DivisionByZero, Fault::Nan, Fault::IndexOutOfRange];
    let expected: Vec<_> = kinds.into_iter().zip(0..).map(|(fault, x)| (fault, Invocation::Pixel([x, 0]))).collect();
    assert_eq!(found(row(70).diagnose(true)), expected);
    assert_eq!(found(row(70)), []);
}

#[test]
fn a_region_has_the_bits_of_the_whole() {
    for path in ["spirv-fixtures/fragment/derivatives.job.json", "spirv-fixtures/textures/sample.job.json"] {
        let (shader, job) = fixture(path);
        let whole = shader.run(&mut job.size(13, 9)).unwrap();
        let part = shader.run(&mut fixture(path).1.size(13, 9).region([3, 1], [10, 5])).unwrap();
        for key in whole.keys() {
            let all: Vec<_> = whole.values(key).unwrap().collect();
            let expected: Vec<_> = all.chunks(13).skip(1).take(5).flat_map(|row| &row[3..]).collect();
            assert_eq!(
                format!("{:?}", part.values(key).unwrap().collect::<Vec<_>>()),
                format!("{expected:?}"),
                "{path} {key}"
            );
        }
    }
}

#[test]
fn a_picture_is_the_same_by_every_way() {
    let job = || Job::new().size(53, 31).set("resolution", [53, 31]);
    let sunset = || fixture("spirv-fixtures/sunset.job.json").0;
    let drawn = sunset().threads(1).draw(&mut job()).unwrap();
    assert_eq!(drawn.rgba(), sunset().threads(3).backend(Backend::Portable).draw(&mut job()).unwrap().rgba());
    assert_eq!(drawn.rgba(), sunset().run(&mut job()).unwrap().picture().unwrap().rgba());
}

#[test]
fn messages_come_in_pixel_order() {
    let (shader, job) = fixture("spirv-fixtures/fragment/printf.job.json");
    let output = shader.threads(2).run(&mut job.size(50, 40)).unwrap();
    let pixels: Vec<_> = (1..2000).map(|at| Invocation::Pixel([at % 50, at / 50])).collect();
    assert_eq!(output.messages().iter().map(|message| message.invocation).collect::<Vec<_>>(), pixels);
    assert_eq!(output.messages()[50].text, "pixel 1, 1 is 1.41 away");
}

#[test]
fn progress_is_reported_for_each_task() {
    let seen = Arc::new((AtomicUsize::new(0), AtomicUsize::new(0)));
    let counters = seen.clone();
    let mut job = Job::new().size(64, 64).on_progress(move |_, total| {
        counters.0.fetch_add(1, Relaxed);
        counters.1.store(total, Relaxed);
    });
    shader(&root()).draw(&mut job).unwrap();
    assert!(seen.0.load(Relaxed) > 1 && seen.0.load(Relaxed) == seen.1.load(Relaxed));
}

#[test]
fn buffers_are_changed_in_place_whatever_their_alignment() {
    let (shader, mut words) = (shader(&add_ids()), [10u32; 7]);
    shader
        .run(&mut Job::new().workgroups([3, 1, 1]).buffer_mut("data", bytemuck::cast_slice_mut(&mut words[..6])))
        .unwrap();
    assert_eq!(words, [10, 11, 12, 13, 14, 15, 10], "writes past the slice are dropped");
    let mut words = [0u32; 3];
    let bytes = bytemuck::cast_slice_mut(&mut words);
    shader.run(&mut Job::new().buffer_mut("0:1", &mut bytes[1..10])).unwrap();
    assert_eq!(bytes, [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn buffers_are_given_and_read_by_member_name() {
    let output = shader(&add_ids()).run(&mut Job::new().set("cells", [5, 5]).set("data.cells[2]", 7)).unwrap();
    assert_eq!(output.buffer("data").unwrap(), Value::Struct(vec![("cells".into(), [5, 6, 9].into())]));
}

#[test]
fn narrow_stores_from_many_threads_leave_their_neighbours_alone() {
    let text = compute(3, "%byte", 1, "%byte = OpTypeInt 8 0", "%low = OpUConvert %byte %id\nOpStore %cell %low");
    let cells = numbers(&text, Job::new().workgroups([2000, 1, 1]).buffer("data", vec![9; 6001]));
    assert_eq!(cells, (0..6000).map(|id| f64::from(id % 256)).chain([9.0]).collect::<Vec<_>>());
}

#[test]
fn atomics_on_64_bits_carry_between_words() {
    let body = "%first = OpAccessChain %storage_cell %data %i0 %i0\n%old = OpAtomicIAdd %long %first %i1 %i0 %big";
    let text = compute(7, "%long", 8, "%long = OpTypeInt 64 0\n%big = OpConstant %long 0xffffffff", body);
    assert_eq!(
        numbers(&text, Job::new().workgroups([500, 1, 1]).set("cells", [1])),
        [3500.0 * f64::from(u32::MAX) + 1.0]
    );
}

#[test]
fn a_shuffle_from_a_lane_that_is_off_gives_the_lane_its_own_value() {
    let text =
        compute(3, "%uint", 4, "", "%other = OpGroupNonUniformShuffleXor %uint %i3 %id %i1\nOpStore %cell %other");
    assert_eq!(numbers(&text, Job::new().set("cells", [9; 3])), [1.0, 0.0, 2.0]);
}

#[test]
fn one_of_several_modules_is_picked_by_its_entry_point() {
    let module = Module::from_bytes(format!("; SPIR-V\n{}; SPIR-V\n{}", root(), add_ids()).as_bytes()).unwrap();
    assert_eq!(module.entries(), ["main", "step"]);
    assert!(module.translate(&Settings::default()).unwrap_err().message().contains("`main`, `step`"));
    assert_eq!(module.translate(&Settings::default().entry("step")).unwrap().stage_name(), "compute");
}

#[test]
fn a_listing_refuses_other_constants_than_it_was_made_with() {
    let text = fragment("OpDecorate %k SpecId 4", "%k = OpSpecConstant %float 1", "%value = OpFMul %float %k %fx");
    let with = |value: f32| Settings::default().constant(4, value);
    let listing = Module::from_bytes(text.as_bytes()).unwrap().translate(&with(3.0)).unwrap().to_string();
    assert_eq!(results(&listing, row(2).with_settings(with(3.0))), [0.0, 3.0]);
    let error = shader(&listing).run(&mut row(2).with_settings(with(1.0))).unwrap_err();
    assert!(error.message().ends_with("= 3.0, not 1.0"), "{error}");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let cases = [
        ("OpEntryPoint Fragment", "OpEntryPoint Geometry", "Geometry"),
        ("OpEntryPoint Fragment", "OpEntryPoint MeshEXT", "MeshEXT"),
        ("OpCapability Shader", "OpCapability RayQueryKHR", "RayQueryKHR"),
        ("OpCapability Shader", "OpCapability Kernel", "Kernel"),
        ("Logical", "Physical64", "Physical64"),
        ("OpReturn", "OpEmitVertex\nOpReturn", "OpEmitVertex (capability Geometry)"),
    ];
    for (old, new, named) in cases {
        let error = translate(&root().replace(old, new)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(named) && error.line().is_some(),
            "{error}"
        );
    }
}

#[test]
fn a_wrong_type_or_id_is_an_error_at_its_line() {
    for (wrong, cause) in
        [("%value = OpFAdd %float %x %f1", "%x is int"), ("%value = OpFAdd %float %float %f1", "%float is not a value")]
    {
        let text = fragment("", "", wrong);
        let error = translate(&text).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(text.lines().nth(error.line().unwrap() as usize - 1), Some(wrong));
    }
}

#[test]
fn hostile_names_stay_text() {
    let text = root()
        .replace("\"root\"", "\"a\n[inputs]\\\"\x1b[31m\"")
        .replace("root.frag", "b\n\x1b[2J")
        .replace("\"main\" %", "\"c\n\x1b\" %");
    let shader = shader(&text);
    let trace = shader.trace(&mut row(1), Invocation::Pixel([0, 0])).unwrap();
    for shown in [shader.listing().annotated(), shader.listing().describe().to_string(), trace.to_string()] {
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
    assert_eq!(results(&shader.listing().annotated(), row(1).set("scale", 4)), [2.0]);
}
