//! Finds the instructions that an effect depends on.

use crate::execute::kernel::{Code, Op, ValueId};

pub(crate) fn needed(code: &Code) -> Vec<bool> {
    needed_by(code, Op::has_effect)
}

/// The instructions that `is_root` picks, and all that they depend on.
pub(super) fn needed_by(code: &Code, is_root: impl Fn(Op) -> bool) -> Vec<bool> {
    let incoming = code.incoming();
    let mut needed = vec![false; code.insts.len()];
    let mut work: Vec<ValueId> = code.values().filter(|&value| is_root(code[value].op)).collect();
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut needed[value.index()], true) {
            work.extend(code[value].operands());
            work.extend(incoming.get(&value).into_iter().flatten());
        }
    }
    needed
}
