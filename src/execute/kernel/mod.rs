//! The kernel: what a listing becomes before a back end runs it.
//!
//! It is three-address SSA over a few dozen [primitives](Prim), and its control flow is scalar: a branch asks only
//! whether a mask is empty. The code is one list in which loops are nested ranges, entered at their head alone, and
//! every other branch goes forward.
//!
//! A [`Builder`] appends [`Code`], and [simplifies](simplify) it on the way; [`math`] and [`texture`] are formulas
//! written with it. The [`passes`] make a [`Kernel`] of that. Both forms [`print`] as text, and debug builds [`verify`]
//! them after every pass.

mod atomic;
mod builder;
mod code;
mod draft;
mod facts;
mod indices;
pub(crate) mod math;
#[cfg(test)]
mod parse;
mod passes;
mod place;
mod prim;
mod print;
mod simplify;
#[cfg(test)]
mod tests;
pub(crate) mod texture;
mod values;
pub(crate) mod verify;

pub(crate) use atomic::{Atomic, Part, Update};
pub(crate) use builder::{Branch, Builder, Word};
pub(crate) use code::{Code, Edge, EdgeId, Inst, LabelId, MemoryId, Op, VECTOR_LANES, ValueId, Vector};
pub(crate) use passes::{SWEPT_TILES, Sweep};
pub(crate) use place::{LONGEST_MEMORY, NOWHERE, Place, Spread};
pub(crate) use prim::{COMPUTED_DOUBLE_NAN, COMPUTED_NAN, DoubleOp, Half, Prim};
pub(crate) use values::Float;

/// Code that is ready for a back end. It ends by running past its last instruction.
///
/// [`verify`] lists the rules of its layout that back ends may rely on.
pub(crate) struct Kernel {
    pub code: Code,
    /// The first so many instructions are the same for a whole job, and [`Self::job_values`] computes them.
    pub job_len: usize,
    pub same_in_all_lanes: Vec<bool>,
    /// The size of each lane's own memory.
    pub local_words: u32,
    /// A group needs this many lanes, since they must run in step.
    pub fewest_lanes: usize,
}

impl Kernel {
    /// The instructions that each group of lanes runs.
    pub fn body(&self) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        (self.job_len as u32..self.code.insts.len() as u32).map(ValueId)
    }

    /// Whether it has a loop of the shader's. A sweep's burns no fuel, and doesn't count.
    pub fn has_loops(&self) -> bool {
        self.code.insts.iter().any(|inst| matches!(inst.op, Op::Tick(_)))
    }

    /// The rows of the exchange area.
    pub fn rows(&self) -> usize {
        let rows = self.code.insts.iter().map(|inst| match inst.op {
            Op::Get(row) | Op::GetFirst(row) | Op::Put(row) => row as usize,
            Op::PutAt { first, count } => first as usize + usize::from(count.saturating_sub(1)),
            _ => 0,
        });
        rows.max().unwrap_or(0) + 1
    }

    pub fn reads_row(&self, row: u32) -> bool {
        self.code.insts.iter().any(|inst| inst.op == Op::Get(row))
    }

    /// `words_of` gives a constant memory.
    pub fn job_values<'m>(&self, words_of: impl Fn(MemoryId) -> &'m [u32]) -> Vec<Vector> {
        let load = |memory, index: u32| {
            let words = words_of(memory);
            words[(index as usize).min(words.len() - 1)]
        };
        let mut values: Vec<Vector> = Vec::with_capacity(self.job_len);
        for (inst, &is_uniform) in self.code.insts[..self.job_len].iter().zip(&self.same_in_all_lanes) {
            let operands = inst.args.map(|operand| values.get(operand.index()).copied().unwrap_or_default());
            let [first, second, ..] = &operands;
            let lane = |lane: usize| match inst.op {
                Op::Const(bits) => bits,
                Op::Pattern(index) => self.code.patterns[index as usize][lane],
                Op::Prim(prim) => prim.eval(operands.map(|operand| operand[lane])),
                Op::Load(memory) => load(memory, first[lane]),
                Op::LoadPair(memory, half) => load(memory, first[lane].wrapping_add(half as u32)),
                Op::Read(memory, place) => words_of(memory).get(place.word(first, lane) as usize).map_or(0, |it| *it),
                Op::Quad(_) | Op::Shuffle | Op::Unzip(_) | Op::Ballot => inst.op.across_lanes(first, second, lane),
                op => unreachable!("{op:?} is not pure"),
            };
            values.push(if is_uniform { [lane(0); VECTOR_LANES] } else { std::array::from_fn(lane) });
        }
        values
    }

    /// The index of the last instruction that needs each value. A loop needs what comes from outside it to its end.
    ///
    /// An edge needs its arguments at its branch, and writes the parameters only if it is taken. So a parameter needs
    /// no room before its label, nor after its last use.
    pub fn last_uses(&self) -> Vec<u32> {
        let code = &self.code;
        let mut last: Vec<u32> = code.values().map(|value| value.0).collect();
        let mut open_loops: Vec<OpenLoop> = Vec::new();
        for user in self.body() {
            let args = code[user].op.edge().map_or(&[][..], |edge| &code[edge].args);
            for &used in code[user].operands().iter().chain(args) {
                last[used.index()] = user.0;
                let loops_around_definition = open_loops.partition_point(|open| open.head < used);
                if let Some(outermost_other) = open_loops.get_mut(loops_around_definition) {
                    outermost_other.used_from_outside.push(used);
                }
            }
            if let Op::Loop(_) = code[user].op {
                open_loops.push(OpenLoop { head: user, used_from_outside: Vec::new() });
            } else if let Some(ended) = open_loops.pop_if(|_| code[user].op == Op::EndLoop) {
                for used in ended.used_from_outside {
                    last[used.index()] = user.0;
                }
            }
        }
        last
    }
}

struct OpenLoop {
    head: ValueId,
    used_from_outside: Vec<ValueId>,
}
