//! Loop-invariant code motion: a pure value moves before the outermost loop that doesn't change it, and first of all if
//! it is the same for the whole job.

use crate::execute::kernel::{Code, Op, ValueId};

pub(crate) struct Schedule {
    /// The needed instructions.
    pub order: Vec<ValueId>,
    /// How many of them are for the whole job.
    pub job_len: usize,
}

/// A place in the old order of the code. Instructions that get the same one stay in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position(u32);

impl Position {
    const JOB: Self = Self(0);

    fn before(value: ValueId) -> Self {
        Self(2 * value.0 + 1)
    }

    fn at(value: ValueId) -> Self {
        Self(Self::before(value).0 + 1)
    }

    /// Before the jump into the loop, which is the instruction before its head.
    fn before_loop(head: ValueId) -> Self {
        Self::before(ValueId(head.0 - 1))
    }
}

pub(super) fn invariants_first(code: &Code, needed: &[bool]) -> Schedule {
    let mut positions = vec![Position::JOB; code.insts.len()];
    // Before each open loop, from the outermost in.
    let mut preheaders: Vec<Position> = Vec::new();
    let mut order: Vec<ValueId> = code.values().filter(|value| needed[value.index()]).collect();
    for &value in &order {
        let inst = &code[value];
        let last_operand = inst.operands().iter().map(|operand| positions[operand.index()]).max();
        positions[value.index()] = match last_operand {
            _ if !inst.op.is_pure() => Position::at(value),
            None | Some(Position::JOB) => Position::JOB,
            Some(last_operand) => {
                let loops_that_change_it = preheaders.partition_point(|&preheader| preheader < last_operand);
                preheaders.get(loops_that_change_it).copied().unwrap_or(Position::at(value))
            }
        };
        if let Op::Loop(_) = inst.op {
            preheaders.push(Position::before_loop(value));
        } else if inst.op == Op::EndLoop {
            preheaders.pop();
        }
    }
    order.sort_by_key(|value| positions[value.index()]);
    Schedule { job_len: order.partition_point(|value| positions[value.index()] == Position::JOB), order }
}

/// Moves only what back ends cannot compute in its place.
pub(super) fn literals_first(code: &Code, needed: &[bool]) -> Schedule {
    let needed = code.values().filter(|value| needed[value.index()]);
    let (literals, others): (Vec<_>, Vec<_>) = needed.partition(|&value| code[value].op.is_literal());
    Schedule { job_len: literals.len(), order: [literals, others].concat() }
}
