//! Turns a kernel into steps, and gives each value a place in the frame.

use rustc_hash::FxHashMap;

use super::{Action, CHUNK_LANES, Home, Step};
use crate::execute::backend::machine::sequence_moves;
use crate::execute::kernel::{EdgeId, Kernel, Op, VECTOR_LANES, ValueId};

/// Wider groups spread the cost of a step: 4 chunks took half as long again. In a loop they wait longer for their
/// last lane, so there half as many do best.
const MOST_CHUNKS: usize = 16;

pub(crate) struct Plan {
    pub(super) steps: Vec<Step>,
    /// Of a group.
    pub(super) chunks: usize,
    pub(super) chunk_lanes: usize,
    pub(super) frame_chunks: usize,
    /// The job values that the steps read, which are at the start of the frame.
    pub(super) pooled: Vec<ValueId>,
    pub(super) rows: usize,
    pub(super) local_words: usize,
    /// Whether to use what the CPU has beyond its architecture's baseline.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(super) uses_extensions: bool,
}

impl Plan {
    /// `wanted_lanes` is the most that the job can use in one group.
    pub fn new(kernel: &Kernel, wanted_lanes: usize) -> Self {
        let code = &kernel.code;
        let has_loops = code.insts.iter().any(|inst| matches!(inst.op, Op::Tick(_)));
        let most_chunks = if has_loops { MOST_CHUNKS / 2 } else { MOST_CHUNKS };
        let chunks = wanted_lanes.div_ceil(CHUNK_LANES).next_power_of_two().min(most_chunks);
        let last_uses = kernel.last_uses();
        let pooled: Vec<ValueId> =
            code.values().take(kernel.job_len).filter(|it| last_uses[it.index()] != it.0).collect();
        let (homes, end) = allocate(kernel, &last_uses, &pooled, chunks as u32);
        let spare = Home { first: end, stride: 1 };

        let mut steps = Vec::with_capacity(code.insts.len());
        let mut labels = vec![0; code.params.len()];
        let copies = |edge: EdgeId| {
            let pairs = code[code[edge].target].iter().zip(&code[edge].args);
            let moves: Vec<_> = pairs.map(|(param, arg)| (homes[param.index()], homes[arg.index()])).collect();
            let copy = |(result, from)| Step { action: Action::Copy, result, operands: [from; 4] };
            sequence_moves(&moves, spare).into_iter().map(copy).collect::<Vec<_>>()
        };
        let control = |action| Step { action, result: spare, operands: [spare; 4] };
        // Edges of conditional branches that have copies to make get a detour, after the end.
        let (mut gotos, mut detours) = (Vec::new(), Vec::new());
        for value in kernel.body() {
            let (result, operands) = (homes[value.index()], code[value].args.map(|operand| homes[operand.index()]));
            match code[value].op {
                Op::Label(label) | Op::Loop(label) => labels[label.0 as usize] = steps.len() as u32,
                Op::EndLoop | Op::Param => {}
                Op::Jump(edge) => {
                    steps.extend(copies(edge));
                    let (next, target) = (code.insts.get(value.index() + 1).map(|inst| inst.op), code[edge].target);
                    if next != Some(Op::Label(target)) && next != Some(Op::Loop(target)) {
                        gotos.push((steps.len(), target));
                        steps.push(control(Action::Goto(0)));
                    }
                }
                Op::BranchIfNone(edge) => {
                    match copies(edge) {
                        none if none.is_empty() => gotos.push((steps.len(), code[edge].target)),
                        some => detours.push((steps.len(), some, code[edge].target)),
                    }
                    steps.push(Step { action: Action::GotoIfNone(0), result, operands });
                }
                op => steps.push(Step { action: Action::Op(op), result, operands }),
            }
        }
        steps.push(control(Action::Goto(u32::MAX)));
        for (branch, copies, target) in detours {
            steps[branch].action = Action::GotoIfNone(steps.len() as u32);
            steps.extend(copies);
            gotos.push((steps.len(), target));
            steps.push(control(Action::Goto(0)));
        }
        for (at, label) in gotos {
            if let Action::Goto(target) | Action::GotoIfNone(target) = &mut steps[at].action {
                *target = labels[label.0 as usize];
            }
        }
        let (frame_chunks, local_words) = (end as usize + chunks, kernel.local_words as usize);
        let chunk_lanes = if wanted_lanes <= VECTOR_LANES { VECTOR_LANES } else { CHUNK_LANES };
        Self {
            steps,
            chunks,
            chunk_lanes,
            frame_chunks,
            pooled,
            rows: kernel.rows(),
            local_words,
            uses_extensions: true,
        }
    }

    #[cfg(test)]
    pub fn for_any_cpu(self) -> Self {
        Self { uses_extensions: false, ..self }
    }
}

/// Returns each value's home and the end of the frame. A parameter and its arguments share one where they can.
fn allocate(kernel: &Kernel, last_uses: &[u32], pooled: &[ValueId], chunks: u32) -> (Vec<Home>, u32) {
    let code = &kernel.code;
    let mut homes = vec![Home::default(); code.insts.len()];
    pooled.iter().zip(0..).for_each(|(value, first)| homes[value.index()] = Home { first, stride: 0 });
    let mut partners: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for (&param, &arg) in code.edges.iter().flat_map(|edge| code[edge.target].iter().zip(&edge.args)) {
        partners.extend((arg.index() >= kernel.job_len).then_some((param.max(arg), param.min(arg))));
    }
    let mut deaths: Vec<ValueId> = kernel.body().filter(|&value| code[value].op.has_result()).collect();
    deaths.sort_by_key(|value| (last_uses[value.index()], *value));
    let mut deaths = deaths.into_iter().peekable();
    let (mut free, mut end): ([Vec<Home>; 2], u32) = (Default::default(), pooled.len() as u32);
    for value in kernel.body().filter(|&value| code[value].op.has_result()) {
        // A step reads a chunk before it writes it, so its result may take the place of an operand.
        while let Some(dead) = deaths.next_if(|&dead| last_uses[dead.index()] <= value.0 && dead < value) {
            free[homes[dead.index()].stride as usize].push(homes[dead.index()]);
        }
        let stride = u32::from(!kernel.same_in_all_lanes[value.index()]);
        let free = &mut free[stride as usize];
        let wished =
            partners.get(&value).and_then(|it| free.iter().rev().take(64).position(|home| *home == homes[it.index()]));
        homes[value.index()] = match wished.map(|back| free.remove(free.len() - 1 - back)).or_else(|| free.pop()) {
            Some(home) => home,
            None => {
                let first = end;
                end += if stride == 0 { 1 } else { chunks };
                Home { first, stride }
            }
        };
    }
    (homes, end)
}
