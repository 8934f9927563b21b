//! Subgroup operations at every size, against a model of what the specification says.

use serde_json::json;
use spv2rp::{Job, Listing, Shader};

use crate::harness::*;

const SIZES: [u32; 5] = [4, 8, 16, 32, 64];
const NEEDS: &str = "OpCapability GroupNonUniformArithmetic\nOpCapability GroupNonUniformBallot
    OpCapability GroupNonUniformVote\nOpCapability GroupNonUniformShuffle\nOpCapability GroupNonUniformShuffleRelative
    OpCapability GroupNonUniformClustered\nOpCapability GroupNonUniformQuad\nOpCapability GroupNonUniformRotateKHR
    OpCapability GroupNonUniformPartitionedEXT
    OpExtension \"SPV_KHR_subgroup_rotate\"\nOpExtension \"SPV_NV_shader_subgroup_partitioned\"";

/// One invocation's view of its subgroup.
struct Lane<'a> {
    own: usize,
    size: usize,
    subgroup: usize,
    /// None for a lane that is off, or that the workgroup lacks.
    values: &'a [Option<u32>],
}

impl Lane<'_> {
    fn value(&self) -> u32 {
        self.values[self.own].unwrap()
    }

    fn lanes(&self, is_wanted: impl Fn(usize, u32) -> bool) -> impl Iterator<Item = (usize, u32)> {
        let on = self.values.iter().enumerate().filter_map(|(lane, value)| Some((lane, (*value)?)));
        on.filter(move |&(lane, value)| is_wanted(lane, value))
    }

    fn sum(&self, is_wanted: impl Fn(usize, u32) -> bool) -> u32 {
        self.lanes(is_wanted).map(|(_, value)| value).sum()
    }

    fn ballot(&self, is_wanted: impl Fn(usize, u32) -> bool) -> u64 {
        self.lanes(is_wanted).map(|(lane, _)| 1 << lane).sum()
    }

    fn odd(&self) -> u64 {
        self.ballot(|_, value| value % 2 == 1)
    }

    fn from(&self, lane: usize) -> u32 {
        self.values.get(lane).copied().flatten().unwrap_or(self.value())
    }

    fn is_alike(&self, value: u32) -> bool {
        value % 4 == self.value() % 4
    }

    fn mask(&self, is_set: fn(usize, usize) -> bool) -> u32 {
        folded((0..self.size).filter(|&lane| is_set(lane, self.own)).map(|lane| 1 << lane).sum())
    }
}

/// Both words of a ballot in one, as the shader folds a vector.
fn folded(ballot: u64) -> u32 {
    (ballot as u32).wrapping_add(((ballot >> 32) as u32).wrapping_mul(7))
}

type Model = fn(&Lane) -> u32;

/// Each is an instruction on `%v`, its low bit `%odd`, their `%ballot`, and the `%part` of those alike modulo 4.
const CASES: &[(&str, Model)] = &[
    ("OpLoad %uint %size", |it| it.size as u32),
    ("OpLoad %uint %lane", |it| it.own as u32),
    ("OpLoad %uint %subgroup", |it| it.subgroup as u32),
    ("OpLoad %uvec4 %equal", |it| it.mask(|lane, own| lane == own)),
    ("OpLoad %uvec4 %below", |it| it.mask(|lane, own| lane < own)),
    ("OpLoad %uvec4 %above", |it| it.mask(|lane, own| lane > own)),
    ("OpCopyObject %uvec4 %ballot", |it| folded(it.odd())),
    ("OpGroupNonUniformElect %bool %3", |it| (it.ballot(|_, _| true).trailing_zeros() as usize == it.own).into()),
    ("OpGroupNonUniformAny %bool %3 %rare", |it| (it.ballot(|_, value| value % 32 == 0) != 0).into()),
    ("OpGroupNonUniformAll %bool %3 %odd", |it| (it.odd() == it.ballot(|_, _| true)).into()),
    ("OpGroupNonUniformInverseBallot %bool %3 %ballot", |it| it.value() % 2),
    ("OpGroupNonUniformBallotBitExtract %bool %3 %ballot %far", |it| (it.odd() >> 37) as u32 & 1),
    (
        "OpGroupNonUniformBallotFindLSB %uint %3 %ballot",
        |it| if it.odd() == 0 { !0 } else { it.odd().trailing_zeros() },
    ),
    ("OpGroupNonUniformBallotFindMSB %uint %3 %ballot", |it| it.odd().checked_ilog2().unwrap_or(!0)),
    ("OpGroupNonUniformBallotBitCount %uint %3 Reduce %ones", |it| it.size as u32),
    ("OpGroupNonUniformBallotBitCount %uint %3 InclusiveScan %ballot", |it| (it.odd() << (63 - it.own)).count_ones()),
    ("OpGroupNonUniformBroadcastFirst %uint %3 %v", |it| it.lanes(|_, _| true).next().unwrap().1),
    ("OpGroupNonUniformShuffle %uint %3 %v %far", |it| it.from(37)),
    ("OpGroupNonUniformShuffleXor %uint %3 %v %9", |it| it.from(it.own ^ 9)),
    ("OpGroupNonUniformShuffleUp %uint %3 %v %3", |it| it.from(it.own.wrapping_sub(3))),
    ("OpGroupNonUniformRotateKHR %uint %3 %v %5", |it| it.from((it.own + 5) % it.size)),
    ("OpGroupNonUniformQuadBroadcast %uint %3 %v %2", |it| it.from(it.own & !3 | 2)),
    ("OpGroupNonUniformIAdd %uint %3 Reduce %v", |it| it.sum(|_, _| true)),
    ("OpGroupNonUniformIAdd %uint %3 ClusteredReduce %v %4", |it| it.sum(|lane, _| lane / 4 == it.own / 4)),
    ("OpGroupNonUniformIAdd %uint %3 ExclusiveScan %v", |it| it.sum(|lane, _| lane < it.own)),
    ("OpGroupNonUniformUMax %uint %3 InclusiveScan %v", |it| {
        it.lanes(|lane, _| lane <= it.own).map(|(_, value)| value).max().unwrap()
    }),
    ("OpCopyObject %uvec4 %part", |it| folded(it.ballot(|_, value| it.is_alike(value)))),
    ("OpGroupNonUniformIAdd %uint %3 PartitionedReduceEXT %v %part", |it| it.sum(|_, value| it.is_alike(value))),
    ("OpGroupNonUniformIAdd %uint %3 PartitionedExclusiveScanEXT %v %part", |it| {
        it.sum(|lane, value| lane < it.own && it.is_alike(value))
    }),
];

/// Runs the cases in the invocations whose value in `a` is no multiple of 3, and stores each result in `b`.
fn shader_of_cases(invocations: usize) -> spv2rp::Module {
    let built_ins = [
        ("size", "SubgroupSize", "uint"),
        ("lane", "SubgroupLocalInvocationId", "uint"),
        ("subgroup", "SubgroupId", "uint"),
        ("equal", "SubgroupEqMask", "uvec4"),
        ("below", "SubgroupLtMask", "uvec4"),
        ("above", "SubgroupGtMask", "uvec4"),
    ];
    let mut declarations = format!(
        "%in_uint = OpTypePointer Input %uint\n%in_uvec4 = OpTypePointer Input %uvec4
        %far = OpConstant %uint 37\n%low_bits = OpConstant %uint 31\n%count = OpConstant %uint {}
        %all = OpConstant %uint 0xFFFFFFFF\n%ones = OpConstantComposite %uvec4 %all %all %all %all\n",
        CASES.len()
    );
    let (mut interface, mut decorations) = (String::new(), String::new());
    for (id, built_in, ty) in built_ins {
        interface += &format!(" %{id}");
        decorations += &format!("OpDecorate %{id} BuiltIn {built_in}\n");
        declarations += &format!("%{id} = OpVariable %in_{ty} Input\n");
    }
    let mut body = "%v = OpLoad %uint %a_id\n%rest = OpUMod %uint %v %3\n%is_on = OpINotEqual %bool %rest %0
        OpSelectionMerge %done None\nOpBranchConditional %is_on %on %done\n%on = OpLabel
        %bit = OpBitwiseAnd %uint %v %1\n%odd = OpIEqual %bool %bit %1\n%ballot = OpGroupNonUniformBallot %uvec4 %3 %odd
        %five = OpBitwiseAnd %uint %v %low_bits\n%rare = OpIEqual %bool %five %0
        %two = OpBitwiseAnd %uint %v %3\n%part = OpGroupNonUniformPartitionEXT %uvec4 %two
        %at0 = OpIMul %uint %id %count\n"
        .to_owned();
    for (n, (code, _)) in CASES.iter().enumerate() {
        let as_word = match code.split(' ').nth(1) {
            Some("%bool") => format!("%w{n} = OpSelect %uint %r{n} %1 %0"),
            Some("%uvec4") => format!(
                "%l{n} = OpCompositeExtract %uint %r{n} 0\n%h{n} = OpCompositeExtract %uint %r{n} 1
                %m{n} = OpIMul %uint %h{n} %7\n%w{n} = OpIAdd %uint %l{n} %m{n}"
            ),
            _ => format!("%w{n} = OpCopyObject %uint %r{n}"),
        };
        body +=
            &format!("%r{n} = {code}\n{as_word}\n%p{n} = OpAccessChain %to_word %b %0 %at{n}\nOpStore %p{n} %w{n}\n");
        body += &format!("%at{} = OpIAdd %uint %at{n} %1\n", n + 1);
    }
    body += "OpBranch %done\n%done = OpLabel";
    let modes = format!("OpExecutionMode %main LocalSize {invocations} 1 1");
    let (interface, modes, decorations, declarations, body) = (&interface, &modes, &decorations, &declarations, &body);
    Compute { needs: NEEDS, interface, modes, decorations, declarations, body }.module()
}

#[test]
fn every_operation_sees_a_subgroup_of_the_size_that_the_job_picks() {
    // One workgroup ends within a subgroup, and several of the other share a group of lanes.
    for (invocations, workgroups) in [(100, 2), (6, 3)] {
        let module = shader_of_cases(invocations);
        let mut random = crate::seeded::Random::new(1);
        let values: Vec<u32> = (0..invocations * workgroups).map(|_| random.word() % 1000).collect();
        for size in SIZES {
            let job = || {
                let job = Job::new().subgroup_size(size).workgroups([workgroups as u32, 1, 1]);
                job.buffer("a", bytes(&values)).buffer_of_count("b", (values.len() * CASES.len()) as u64, 0)
            };
            let results = words(&run(&module, job), "b");
            let mut records = results.chunks(CASES.len());
            for (subgroup, values) in values.chunks(invocations).flat_map(|it| it.chunks(size as usize).enumerate()) {
                let values: Vec<Option<u32>> = values.iter().map(|&it| Some(it).filter(|it| it % 3 != 0)).collect();
                for (own, record) in records.by_ref().take(values.len()).enumerate() {
                    let lane = Lane { own, size: size as usize, subgroup, values: &values };
                    for ((code, model), &found) in CASES.iter().zip(record) {
                        assert_eq!(found, values[own].map_or(0, |_| model(&lane)), "{code}, lane {own} of {size}");
                    }
                }
            }
        }
    }
}

fn stored(header: &str, ops: &str) -> Shader {
    let text = format!(
        "[shader]\n{header}\n[inputs]\nbuiltin FragCoord = at\n[outputs]\nlocation 0 = out
        [variables]\nat: float4\nout: float\ninit_lane_masks\n{ops}"
    );
    Shader::new(text.parse::<Listing>().unwrap())
}

#[test]
fn a_subgroup_of_pixels_is_the_same_block_on_every_back_end_and_in_a_region() {
    // The least x and y of the subgroup, as 100 * x + y.
    let ops = "subgroup_reduce_2_floats $0..1 = subgroupReduce.min(at(0..1), 64)\nfloor_2_floats $0..1 = floor($0..1)
        mul_imm_float $0 *= 100.0\nadd_float $0 += $1\ncopy_slot_unmasked out = $0";
    for (size, [width, height]) in SIZES.into_iter().zip([[2, 2], [4, 2], [4, 4], [8, 4], [8, 8]]) {
        for backend in crate::backends::backends() {
            let shader = stored("stage = fragment\nsubgroup = any", ops).backend(backend);
            let output = shader.run(&mut Job::new().size(21, 19).region([3, 5], [18, 13]).subgroup_size(size)).unwrap();
            let corners = (5..18).flat_map(|y| (3..21).map(move |x| 100 * (x - x % width) + y - y % height));
            assert!(output.vectors("out").unwrap().eq(corners.map(|it| Some([it as f32]))), "{size} on {backend:?}");
        }
    }
}

#[test]
fn an_endless_loop_is_found_in_any_lane_of_the_widest_subgroup() {
    let ops = "subgroup_lane $0 = SubgroupLane\ncmpeq_imm_int $0 = equal($0, 63)\nmerge_loop_mask LoopMask &= $0
        label label 0\nbranch_if_any_lanes_active branch_if_any_lanes_active label 0";
    for backend in crate::backends::backends() {
        let shader = stored("stage = fragment\nsubgroup = any", ops).backend(backend);
        let error = shader.run(&mut Job::new().size(8, 8).subgroup_size(64).max_iterations(1000)).unwrap_err();
        assert!(error.message().contains("pixel (7, 7)"), "{error}");
    }
}

#[test]
fn a_listing_that_was_made_for_one_size_refuses_another() {
    let (ballot, job) = ("subgroup_ballot out = subgroupBallot(at(0))", |size| Job::new().subgroup_size(size));
    let error = stored("stage = fragment", ballot).run(&mut job(32)).unwrap_err();
    assert_eq!(error.message(), "the listing is for subgroups of 8, not 32");
    assert!(stored("stage = fragment", ballot).run(&mut job(8)).is_ok());
    assert!(stored("stage = fragment", "").run(&mut job(32)).is_ok());
    assert!(stored("stage = fragment", "").run(&mut job(12)).unwrap_err().message().contains("not 12"));
}

#[test]
fn vertices_form_subgroups_in_order() {
    let source = "layout(location = 0) out int sum;\nvoid main() { sum = subgroupAdd(gl_VertexIndex); }";
    let Some(module) = glsl("vert", &["KHR_shader_subgroup_arithmetic"], source) else { return };
    let sums = outputs(&run_json(&module, json!({"vertices": 35, "subgroup_size": 32})));
    assert_eq!([&sums[0], &sums[31], &sums[32]], [&json!([496]), &json!([496]), &json!([99])]);
}

#[test]
fn a_subgroup_barrier_orders_workgroup_memory_across_a_wide_subgroup() {
    let source = "layout(local_size_x = 128) in;
        shared uint cells[128];
        layout(binding = 0) buffer Results { uint results[]; };
        void main() {
            uint id = gl_LocalInvocationIndex;
            cells[id] = id;
            subgroupBarrier();
            results[id] = cells[id ^ 63];
        }";
    let Some(module) = glsl("comp", &["KHR_shader_subgroup_basic"], source) else { return };
    let output = run(&module, || Job::new().subgroup_size(64).buffer_of_count("0:0", 128, 0));
    assert!(words(&output, "0:0").into_iter().eq((0..128).map(|id| id ^ 63)));
}
