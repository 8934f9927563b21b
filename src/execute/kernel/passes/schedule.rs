//! Does work at its own rate: what is the same for the whole job goes first, and what a loop doesn't change before it.

use crate::execute::kernel::{Code, Edge, EdgeId, Inst, Op, ValueId};

/// Returns the needed instructions in their new order, and how many of them are for the whole job.
pub(super) fn hoisted(code: &Code, needed: &[bool]) -> (Code, usize) {
    // Each value goes before the instruction of this index, or first of all for 0.
    let mut anchors = vec![0u32; code.insts.len()];
    let mut entries: Vec<u32> = Vec::new();
    let mut order: Vec<ValueId> = code.values().filter(|value| needed[value.index()]).collect();
    for &value in &order {
        let inst = &code[value];
        let latest = inst.operands().iter().map(|operand| anchors[operand.index()]).max().unwrap_or(0);
        let own = 2 * value.0 + 2;
        anchors[value.index()] = match inst.op {
            op if op.is_pure() && latest == 0 => 0,
            op if op.is_pure() => entries.get(entries.partition_point(|&entry| entry < latest)).copied().unwrap_or(own),
            _ => own,
        };
        match inst.op {
            // The jump into the loop is the instruction before its head.
            Op::Loop(_) => entries.push(own - 3),
            Op::EndLoop => drop(entries.pop()),
            _ => {}
        }
    }
    order.sort_by_key(|value| anchors[value.index()]);
    (renumbered(code, needed, &order), order.partition_point(|value| anchors[value.index()] == 0))
}

fn renumbered(code: &Code, needed: &[bool], order: &[ValueId]) -> Code {
    let mut new = vec![ValueId::default(); code.insts.len()];
    order.iter().zip(0..).for_each(|(old, index)| new[old.index()] = ValueId(index));
    let kept = |params: &[ValueId], values: &[ValueId]| {
        params.iter().zip(values).filter(|(param, _)| needed[param.index()]).map(|(_, it)| new[it.index()]).collect()
    };
    let mut edges = Vec::new();
    let mut renumber = |edge: EdgeId| {
        let Edge { target, args } = &code[edge];
        edges.push(Edge { target: *target, args: kept(&code[*target], args) });
        EdgeId(edges.len() as u32 - 1)
    };
    let insts = order.iter().map(|&value| {
        let op = match code[value].op {
            Op::Jump(edge) => Op::Jump(renumber(edge)),
            Op::BranchIfNone(edge) => Op::BranchIfNone(renumber(edge)),
            other => other,
        };
        Inst::new(op, &code[value].args.map(|operand| new[operand.index()])[..op.arity()])
    });
    let insts = insts.collect();
    Code { insts, edges, params: code.params.iter().map(|it| kept(it, it)).collect(), patterns: code.patterns.clone() }
}
