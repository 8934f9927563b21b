//! Copies some of the instructions in a new order, and numbers values and edges afresh.

use crate::execute::kernel::{Code, Edge, EdgeId, Op, ValueId};

/// `order` holds every operand of what it holds. A parameter that it lacks is dropped along with its arguments.
pub(crate) fn in_order(code: &Code, order: &[ValueId]) -> Code {
    let mut renamed: Vec<Option<ValueId>> = vec![None; code.insts.len()];
    for (index, old) in (0..).zip(order) {
        renamed[old.index()] = Some(ValueId(index));
    }
    let rename = |old: ValueId| renamed[old.index()].expect("a kept instruction uses only kept values");
    let is_kept = |param: ValueId| renamed[param.index()].is_some();

    let mut edges = Vec::new();
    let mut copy_edge = |edge: EdgeId| {
        let args = code.bindings(edge).filter(|&(_, param)| is_kept(param)).map(|(arg, _)| rename(arg));
        edges.push(Edge { target: code[edge].target, args: args.collect() });
        EdgeId(edges.len() as u32 - 1)
    };
    let mut insts = Vec::with_capacity(order.len());
    for &value in order {
        let mut inst = code[value].map_operands(rename);
        if let Op::Jump(edge) | Op::BranchIfNone(edge) = &mut inst.op {
            *edge = copy_edge(*edge);
        }
        insts.push(inst);
    }
    let kept_params = |params: &Vec<ValueId>| params.iter().filter_map(|param| renamed[param.index()]).collect();
    Code { insts, edges, params: code.params.iter().map(kept_params).collect(), patterns: code.patterns.clone() }
}
