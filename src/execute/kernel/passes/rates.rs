//! Finds the values that are the same in every lane. Control flow is scalar, so data flow alone decides.

use crate::execute::kernel::{Code, Op, ValueId};

pub(super) fn same_in_all_lanes(code: &Code) -> Vec<bool> {
    // Every (value, user) pair, so that a value that varies can tell its users.
    let mut uses: Vec<(ValueId, ValueId)> = Vec::new();
    code.values().for_each(|user| uses.extend(code[user].operands().iter().map(|&operand| (operand, user))));
    code.edges.iter().for_each(|edge| uses.extend(edge.args.iter().copied().zip(code[edge.target].iter().copied())));
    uses.sort_unstable();
    let mut same = vec![true; code.insts.len()];
    let mut work: Vec<ValueId> =
        code.values().filter(|&value| matches!(code[value].op, Op::Pattern(_) | Op::Get(_) | Op::LoadLocal)).collect();
    while let Some(value) = work.pop() {
        if std::mem::take(&mut same[value.index()]) {
            let first = uses.partition_point(|&(used, _)| used < value);
            work.extend(uses[first..].iter().take_while(|&&(used, _)| used == value).map(|&(_, user)| user));
        }
    }
    same
}
