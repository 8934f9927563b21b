//! Finds the instructions that an effect depends on.

use crate::kernel::{Code, Value};

pub(super) fn needed(code: &Code) -> Vec<bool> {
    let incoming = code.incoming();
    let mut needed = vec![false; code.insts.len()];
    let mut work: Vec<Value> = code.values().filter(|&value| !code[value].op.has_result()).collect();
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut needed[value.index()], true) {
            work.extend(code[value].operands());
            work.extend(incoming.get(&value).into_iter().flatten());
        }
    }
    needed
}
