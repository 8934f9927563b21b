//! Turns a kernel into the interpreter's steps.

use super::code::{Action, CHUNK_LANES, Home, PlanInst};
use super::homes::Homes;
use crate::execute::backend::moves::sequence_moves;
use crate::execute::kernel::{Code, EdgeId, Kernel, LabelId, Op, VECTOR_LANES, ValueId};

/// Wider groups spread the cost of a step: 4 chunks took half as long again. In a loop they wait longer for their
/// last lane, so there half as many do best.
const MOST_CHUNKS: usize = 16;

/// The target of a goto until its label is known.
const UNRESOLVED: u32 = u32::MAX;

pub(crate) struct Plan {
    pub(super) steps: Vec<PlanInst>,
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
        let (code, wanted_lanes) = (&kernel.code, wanted_lanes.max(kernel.fewest_lanes));
        let most_chunks = if kernel.has_loops() { MOST_CHUNKS / 2 } else { MOST_CHUNKS };
        let chunks = wanted_lanes.div_ceil(CHUNK_LANES).next_power_of_two().min(most_chunks);
        let homes = Homes::new(kernel, chunks as u32);
        let mut planner = Planner {
            code,
            homes: &homes,
            steps: Vec::with_capacity(code.insts.len()),
            labels: vec![UNRESOLVED; code.params.len()],
            gotos: Vec::new(),
            split_edges: Vec::new(),
        };
        for value in kernel.body() {
            planner.instruction(value);
        }
        Self {
            steps: planner.finish(),
            chunks,
            chunk_lanes: if wanted_lanes <= VECTOR_LANES { VECTOR_LANES } else { CHUNK_LANES },
            // A spare home follows the others, for breaking cycles of copies.
            frame_chunks: homes.end as usize + chunks,
            pooled: homes.pooled,
            rows: kernel.rows(),
            local_words: kernel.local_words as usize,
            uses_extensions: true,
        }
    }

    #[cfg(test)]
    pub fn for_any_cpu(self) -> Self {
        Self { uses_extensions: false, ..self }
    }
}

/// A conditional branch whose copies go after the end.
struct SplitEdge {
    branch: usize,
    copies: Vec<PlanInst>,
    target: LabelId,
}

struct Planner<'a> {
    code: &'a Code,
    homes: &'a Homes,
    steps: Vec<PlanInst>,
    /// The step at each label.
    labels: Vec<u32>,
    /// The steps that are to point at labels.
    gotos: Vec<(usize, LabelId)>,
    split_edges: Vec<SplitEdge>,
}

impl Planner<'_> {
    fn instruction(&mut self, value: ValueId) {
        let inst = &self.code[value];
        let action = match inst.op {
            Op::Const(_) | Op::Pattern(_) => unreachable!("constants are values of the whole job"),
            Op::Prim(prim) => Action::Prim(prim),
            Op::Quad(from) => Action::Quad(from),
            Op::Shuffle => Action::Shuffle,
            Op::Unzip(half) => Action::Unzip(half),
            Op::Ballot => Action::Ballot,
            Op::Load(memory) => Action::Load(memory.index),
            Op::LoadPair(memory, half) => Action::LoadPair(memory.index, half),
            Op::Read(memory, place) => Action::Read(memory.index, place),
            Op::Store(memory, place) => Action::Store(memory.index, place),
            Op::StorePart(memory, part) => Action::StorePart(memory.index, part),
            Op::Atomic(memory, atomic) => Action::Atomic(memory.index, atomic),
            Op::Fence => Action::Fence,
            Op::LoadLocal => Action::LoadLocal,
            Op::StoreLocal => Action::StoreLocal,
            Op::Get(row) => Action::Get(row),
            Op::GetFirst(row) => Action::GetFirst(row),
            Op::Put(row) => Action::Put(row),
            Op::PutAt { first, count } => Action::PutAt { first, count },
            Op::Yield(request) => Action::Yield(request),
            Op::Tick(request) => Action::Tick(request),
            Op::Label(label) | Op::Loop(label) => {
                self.labels[label.0 as usize] = self.steps.len() as u32;
                return;
            }
            // A step reads so much at once that the CPU foresees the rest.
            Op::Prefetch(_) => return,
            Op::EndLoop | Op::Param => return,
            Op::Jump(edge) => return self.jump(value, edge),
            Op::BranchIfNone(edge) => {
                let (branch, copies, target) = (self.steps.len(), self.copies(edge), self.code[edge].target);
                if copies.is_empty() {
                    self.gotos.push((branch, target));
                } else {
                    self.split_edges.push(SplitEdge { branch, copies, target });
                }
                Action::GotoIfNone(UNRESOLVED)
            }
        };
        let operands = inst.args.map(|operand| self.homes.of(operand));
        self.steps.push(PlanInst { action, result: self.homes.of(value), operands });
    }

    fn copies(&self, edge: EdgeId) -> Vec<PlanInst> {
        let edge = &self.code[edge];
        let pairs = self.code[edge.target].iter().zip(&edge.args);
        let moves: Vec<_> = pairs.map(|(&param, &arg)| (self.homes.of(param), self.homes.of(arg))).collect();
        let spare = Home { first: self.homes.end, stride: 1 };
        let copy = |(result, from)| PlanInst { action: Action::Copy, result, operands: [from; 4] };
        sequence_moves(&moves, spare).into_iter().map(copy).collect()
    }

    fn jump(&mut self, jump: ValueId, edge: EdgeId) {
        self.steps.extend(self.copies(edge));
        let (next, target) = (self.code.insts.get(jump.index() + 1).map(|inst| inst.op), self.code[edge].target);
        if next != Some(Op::Label(target)) && next != Some(Op::Loop(target)) {
            self.goto(target);
        }
    }

    fn goto(&mut self, target: LabelId) {
        self.gotos.push((self.steps.len(), target));
        self.push_without_operands(Action::Goto(UNRESOLVED));
    }

    fn push_without_operands(&mut self, action: Action) {
        self.steps.push(PlanInst { action, result: Home::default(), operands: Default::default() });
    }

    fn finish(mut self) -> Vec<PlanInst> {
        self.push_without_operands(Action::End);
        for SplitEdge { branch, copies, target } in std::mem::take(&mut self.split_edges) {
            self.steps[branch].action = Action::GotoIfNone(self.steps.len() as u32);
            self.steps.extend(copies);
            self.goto(target);
        }
        for (at, label) in self.gotos {
            if let Action::Goto(target) | Action::GotoIfNone(target) = &mut self.steps[at].action {
                *target = self.labels[label.0 as usize];
            }
        }
        self.steps
    }
}
