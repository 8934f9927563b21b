//! Input past a limit is refused before it takes much time or memory, and deep input within the limits works.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use spv2rp::{Backend, Error, ErrorKind, Image, Job, Listing, Module, Result, Settings, Shader};

const FRAGMENT: &str = r#"OpEntryPoint Fragment %main "main" %x %out
OpExecutionMode %main OriginUpperLeft"#;

/// A module whose `main` has the input in `%in`. `code` ends in an open block; `functions` follow.
fn module(declarations: &str, code: &str, functions: &str) -> String {
    format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        {FRAGMENT}
        OpDecorate %x Location 0
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %Procedure = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0
        %single = OpConstant %uint 1
        %one = OpConstant %float 1
        %In = OpTypePointer Input %float
        %Out = OpTypePointer Output %float
        %x = OpVariable %In Input
        %out = OpVariable %Out Output
        {declarations}
        %main = OpFunction %void None %Procedure
        %start = OpLabel
        %in = OpLoad %float %x
        %large = OpFOrdGreaterThan %bool %in %one
        {code}
        OpReturn
        OpFunctionEnd
        {functions}"
    )
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| text(at) + "\n").collect()
}

/// Adds one to the output.
fn count(at: usize) -> String {
    format!("%old{at} = OpLoad %float %out\n%new{at} = OpFAdd %float %old{at} %one\nOpStore %out %new{at}")
}

fn nested_ifs(depth: usize) -> String {
    let open =
        |at| format!("OpSelectionMerge %end{at} None\nOpBranchConditional %large %if{at} %end{at}\n%if{at} = OpLabel");
    let close = |at| format!("OpBranch %end{0}\n%end{0} = OpLabel", depth - 1 - at);
    module("", &[repeated(depth, open), count(0), String::new(), repeated(depth, close)].join("\n"), "")
}

/// Each loop goes round again while the output is below the input.
fn nested_loops(depth: usize) -> String {
    let open = |at| {
        format!(
            "OpBranch %head{at}\n%head{at} = OpLabel\nOpLoopMerge %end{at} %next{at} None\nOpBranch %body{at}\n%body{at} = OpLabel"
        )
    };
    let close = |at| {
        format!(
            "OpBranch %next{0}\n%next{0} = OpLabel\n%sum{0} = OpLoad %float %out\n%more{0} = OpFOrdLessThan %bool %sum{0} %in
            OpBranchConditional %more{0} %head{0} %end{0}\n%end{0} = OpLabel",
            depth - 1 - at
        )
    };
    module("", &[repeated(depth, open), count(0), repeated(depth, close)].join("\n"), "")
}

/// Each function calls the next `calls` times, and the last one does `innermost`.
fn call_tree(depth: usize, calls: usize, innermost: &str) -> String {
    let function = |at| {
        let call = |nth| format!("%call{at}_{nth} = OpFunctionCall %void %f{}", at + 1);
        let code = if at + 1 == depth { innermost.to_owned() } else { repeated(calls, call) };
        format!("%f{at} = OpFunction %void None %Procedure\n%entry{at} = OpLabel\n{code}\nOpReturn\nOpFunctionEnd")
    };
    module("", "%call = OpFunctionCall %void %f0", &repeated(depth, function))
}

/// Copies a variable of the type `%t{depth}`, which `level` builds from the one before it.
fn nested_type(depth: usize, level: impl Fn(&str) -> String) -> String {
    let inner = |at| if at == 0 { "%float".to_owned() } else { format!("%t{at}") };
    let types = repeated(depth, |at| format!("%t{} = {}", at + 1, level(&inner(at))));
    let variable = format!("%Private = OpTypePointer Private %t{depth}\n%variable = OpVariable %Private Private");
    let code = format!("%all = OpLoad %t{depth} %variable\nOpStore %variable %all");
    module(&format!("%huge = OpConstant %uint 2147483648\n{types}{variable}"), &code, "")
}

fn compute_shader(workgroup: &str) -> String {
    let entry = format!("OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize {workgroup}");
    module("", "", "")
        .replace(FRAGMENT, &entry)
        .lines()
        .filter(|line| !line.contains("%in "))
        .collect::<Vec<_>>()
        .join("\n")
}

fn translate(text: &str) -> Result<Listing> {
    Module::from_bytes(text.as_bytes())?.translate(&Settings::default())
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, cause: &str) {
    let error: Error = result.err().expect("it is refused");
    assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
}

/// Runs the printed listing for the inputs 0 and 3, on a thread with Rust's default stack.
fn assert_gives(text: String, expected: [f64; 2]) {
    let work = move || {
        let listing = translate(&translate(&text).unwrap().to_string()).unwrap();
        for backend in [Backend::Native, Backend::Portable] {
            let mut job = Job::new().size(2, 1).gradient("location:0", 0.0, 3.0, 0.0);
            let output = Shader::new(listing.clone()).backend(backend).threads(1).run(&mut job).unwrap();
            let values: Vec<f64> = output.values("location:0").unwrap().map(|it| it.unwrap()[0].as_f64()).collect();
            assert_eq!(values, expected, "{backend:?}");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_thousand_nested_ifs_work() {
    assert_gives(nested_ifs(1_000), [0.0, 1.0]);
}

#[test]
fn a_thousand_nested_loops_work() {
    assert_gives(nested_loops(1_000), [1.0, 3.0]);
}

#[test]
fn a_thousand_nested_calls_work() {
    assert_gives(call_tree(1_000, 1, &count(0)), [1.0; 2]);
}

#[test]
fn a_call_tree_that_doubles_ten_times_works() {
    assert_gives(call_tree(11, 2, &count(0)), [1024.0; 2]);
}

#[test]
fn structs_nested_as_deep_as_spirv_allows_work() {
    assert_gives(nested_type(255, |inner| format!("OpTypeStruct {inner}")), [0.0; 2]);
}

/// A list of what is live at each branch would grow with the square of the count.
#[test]
fn many_values_that_are_live_across_many_branches_work() {
    const COUNT: usize = 3_000;
    let values = repeated(COUNT, |at| format!("%value{at} = OpFAdd %float %in %one"));
    let branch = |at| {
        let test = format!("OpSelectionMerge %end{at} None\nOpBranchConditional %large %if{at} %end{at}");
        format!("{test}\n%if{at} = OpLabel\n{}\nOpBranch %end{at}\n%end{at} = OpLabel", count(at))
    };
    let sums = repeated(COUNT, |at| format!("%sum{} = OpFMul %float %sum{at} %value{at}", at + 1));
    let code = format!("{values}{}%sum0 = OpLoad %float %out\n{sums}OpStore %out %sum{COUNT}", repeated(COUNT, branch));
    let listing = translate(&module("", &code, "")).unwrap();
    assert_eq!(listing.to_string().matches("store_condition_mask").count(), COUNT);
}

#[test]
fn a_call_tree_that_doubles_forty_times_is_refused() {
    for innermost in ["", &count(0)] {
        assert_refused(translate(&call_tree(41, 2, innermost)), ErrorKind::Limit, "inlined");
    }
}

#[test]
fn a_hundred_thousand_nested_ifs_are_refused() {
    assert_refused(translate(&nested_ifs(100_000)), ErrorKind::Limit, "nested deeper");
}

#[test]
fn ten_thousand_nested_loops_are_refused() {
    assert_refused(translate(&nested_loops(10_000)), ErrorKind::Limit, "nested deeper");
}

#[test]
fn a_chain_of_a_hundred_thousand_calls_is_refused() {
    assert_refused(translate(&call_tree(100_000, 1, "")), ErrorKind::Limit, "nested deeper");
}

#[test]
fn huge_arrays_are_refused() {
    for depth in [1, 3] {
        let text = nested_type(depth, |inner| format!("OpTypeArray {inner} %huge"));
        assert_refused(translate(&text), ErrorKind::Limit, "limit");
    }
}

#[test]
fn deep_and_doubling_types_are_refused() {
    let deep_struct = nested_type(20_000, |inner| format!("OpTypeStruct {inner}"));
    let deep_array = nested_type(20_000, |inner| format!("OpTypeArray {inner} %single"));
    let doubling = nested_type(40, |inner| format!("OpTypeStruct {inner} {inner}"));
    let doubling_without_data = doubling.replace("OpTypeStruct %float %float", "OpTypeStruct");
    for text in [deep_struct, deep_array, doubling, doubling_without_data] {
        assert_refused(translate(&text), ErrorKind::Limit, "limit");
    }
}

#[test]
fn branches_that_carry_millions_of_slots_are_refused() {
    let skip =
        "copy_slot_unmasked $0 = x\nbranch_if_no_active_lanes_eq branch +1 (label 0 at #1) if no lanes of $0 == 0";
    let ops = repeated(5_000, |at| {
        format!("{skip}\ncopy_slot_unmasked v{at} = x").replace("== 0", &format!("== 0x{at:08X}"))
    });
    let sections =
        "[shader]\nformat = 1\nstage = fragment\nentry = \"main\"\n[inputs]\nlocation 0 = x\n[variables]\nx: float";
    let listing = translate(&format!("{sections}\n\ninit_lane_masks\n{ops}label label 0\n")).unwrap();
    let result = Shader::new(listing).run(&mut Job::new().gradient("x", 0.0, 1.0, 0.0));
    assert_refused(result, ErrorKind::Limit, "carry");
}

#[test]
fn recursion_is_refused() {
    for depth in [1, 3] {
        let text = call_tree(depth, 1, "%again = OpFunctionCall %void %f0");
        assert_refused(translate(&text), ErrorKind::Invalid, "recursive");
    }
}

#[test]
fn unstructured_flow_is_refused() {
    let diamond =
        "OpBranchConditional %large %a %b\n%a = OpLabel\nOpBranch %c\n%b = OpLabel\nOpBranch %c\n%c = OpLabel";
    let bare_loop = "OpBranch %a\n%a = OpLabel\nOpBranchConditional %large %a %b\n%b = OpLabel";
    let two_entries = "OpSelectionMerge %c None\nOpBranchConditional %large %a %b
        %a = OpLabel\nOpBranch %b\n%b = OpLabel\nOpBranchConditional %large %a %c\n%c = OpLabel";
    for code in [diamond, bare_loop, two_entries] {
        assert_refused(translate(&module("", code, "")), ErrorKind::Invalid, "unstructured");
    }
}

#[test]
fn a_huge_id_bound_is_refused() {
    let mut bytes = include_bytes!("../spirv-fixtures/fragment/arrays.spv").to_vec();
    bytes[12..16].fill(0xff);
    assert_refused(Module::from_bytes(&bytes), ErrorKind::Limit, "bound");
}

#[test]
fn a_ktx2_header_that_claims_terabytes_is_refused() {
    // Width, height, depth and layers.
    for claim in [[1 << 20, 1 << 20, 0, 0], [32_768, 32_768, 32_768, 0], [32_768, 32_768, 0, 16_384], [u32::MAX; 4]] {
        let mut bytes = include_bytes!("../spirv-fixtures/images/plane.ktx2").to_vec();
        bytes[20..36].copy_from_slice(&claim.map(u32::to_le_bytes).concat());
        assert_refused(Image::decode(&bytes), ErrorKind::Limit, "limit");
    }
}

#[test]
fn huge_jobs_are_refused() {
    let fragment = Shader::new(translate(&module("", "", "")).unwrap());
    for [width, height] in [[u32::MAX; 2], [1, 32_769], [32_768; 2]] {
        assert_refused(fragment.run(&mut Job::new().size(width, height)), ErrorKind::Limit, "limit");
        assert_refused(fragment.draw(&mut Job::new().size(width, height)), ErrorKind::Limit, "limit");
    }
    let vertex = module("", "", "").replace(FRAGMENT, "OpEntryPoint Vertex %main \"main\" %x %out");
    let vertex = Shader::new(translate(&vertex).unwrap());
    assert_refused(vertex.run(&mut Job::new().vertices(u32::MAX)), ErrorKind::Limit, "limit");
    let compute = Shader::new(translate(&compute_shader("8 8 1")).unwrap());
    for grid in [[u32::MAX; 3], [u32::MAX, 1, 1], [1 << 31, 1 << 31, 4]] {
        assert_refused(compute.run(&mut Job::new().workgroups(grid)), ErrorKind::Limit, "invocations");
    }
}

#[test]
fn huge_workgroups_are_refused() {
    for size in ["1025 1 1", "65536 65536 1", "4294967295 4294967295 4294967295"] {
        assert_refused(translate(&compute_shader(size)), ErrorKind::Limit, "limit");
    }
}

/// The output stops growing at 2^24, so it never reaches the input.
fn endless() -> (Listing, Job<'static>) {
    (translate(&nested_loops(1)).unwrap(), Job::new().size(2, 2).set("location:0", 1e9))
}

#[test]
fn an_endless_loop_runs_out_of_budget() {
    for backend in [Backend::Native, Backend::Portable] {
        let (listing, job) = endless();
        let result = Shader::new(listing).backend(backend).run(&mut job.max_iterations(1_000));
        assert_refused(result, ErrorKind::LoopBudget, "pixel");
    }
}

#[test]
fn another_thread_can_cancel_an_endless_loop() {
    for backend in [Backend::Native, Backend::Portable] {
        let ((listing, job), flag) = (endless(), Arc::new(AtomicBool::new(false)));
        let (begun, has_begun) = std::sync::mpsc::channel();
        let job = job.max_iterations(u64::MAX).cancel_with(flag.clone());
        let mut job = job.on_progress(move |_, _| _ = begun.send(()));
        let running = std::thread::spawn(move || Shader::new(listing).backend(backend).run(&mut job));
        has_begun.recv().unwrap();
        // Lets the loop get going. The result is the same if it hasn't.
        std::thread::sleep(std::time::Duration::from_millis(50));
        flag.store(true, Ordering::Relaxed);
        assert_refused(running.join().unwrap(), ErrorKind::Cancelled, "cancelled");
    }
}

#[test]
fn a_huge_run_without_loops_can_be_cancelled() {
    let flag = Arc::new(AtomicBool::new(false));
    let job = Job::new().workgroups([4_096, 4_096, 4]).cancel_with(flag.clone());
    let mut job = job.on_progress(move |_, _| flag.store(true, Ordering::Relaxed));
    let shader = Shader::new(translate(&compute_shader("8 8 1")).unwrap());
    assert_refused(shader.run(&mut job), ErrorKind::Cancelled, "cancelled");
}
