//! The checks that need a graph: no recursion, a bounded size after inlining, and values that dominate their uses.

use std::ops::Range;

use indexmap::IndexSet;
use petgraph::algo::{dominators, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use spirv::Op;

use crate::error::{Error, Result};
use crate::limits;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::{Function, ModuleIndex};

/// The function, and then those that it reaches, in the order that it first calls them. `entry` is what names it.
pub(crate) fn call_tree(module: &ModuleIndex, entry: Inst, root: Id) -> Result<IndexSet<Id>> {
    let function_of = |inst: Inst, id: Id| match module.functions.get(&id) {
        Some(function) if !function.blocks.is_empty() => Ok(id),
        _ => Err(module.error_at(inst, format!("{} is not a function with a body", module.stream.id_name(id)))),
    };
    let mut reached = IndexSet::from([function_of(entry, root)?]);
    let mut calls: DiGraph<usize, usize> = DiGraph::new();
    let mut edges = Vec::new();
    while let Some(id) = reached.get_index(calls.node_count()) {
        let instructions = module.functions[id].instructions.clone();
        let caller = calls.add_node(instructions.len());
        for call in module.range(instructions).filter(|inst| inst.op == Op::FunctionCall) {
            edges.push((caller, NodeIndex::new(reached.insert_full(function_of(call, call.id(0)?)?).0), call.index));
        }
    }
    calls.extend_with_edges(edges);
    let callers_first = toposort(&calls, None).map_err(|cycle| {
        let id = reached[cycle.node_id().index()];
        let name = module.name((id, None)).unwrap_or_else(|| module.stream.id_name(id));
        module.error_at(module.functions[&id].header, format!("`{name}` is recursive, which SPIR-V doesn't allow"))
    })?;
    for &caller in callers_first.iter().rev() {
        calls[caller] = calls.neighbors(caller).fold(calls[caller], |size, callee| size.saturating_add(calls[callee]));
    }
    if calls[NodeIndex::new(0)] > limits::INLINED_INSTRUCTIONS {
        let limit = limits::INLINED_INSTRUCTIONS;
        let error =
            Error::limit(format!("with its calls inlined, the shader is past the limit of {limit} instructions"));
        return Err(module.stream.locate(error, entry.index));
    }
    Ok(reached)
}

/// The blocks that a terminator may branch to.
pub(crate) fn successors(terminator: Inst) -> impl Iterator<Item = Id> {
    let (first, count) = match terminator.op {
        Op::Branch => (0, 1),
        Op::BranchConditional => (1, 2),
        Op::Switch => (1, usize::MAX),
        _ => (0, 0),
    };
    terminator.skip(first).ids().take(count)
}

/// When a walk of the dominator tree enters and leaves each block that can be reached.
fn dominance_spans(module: &ModuleIndex, function: &Function) -> Vec<Option<Range<u32>>> {
    let blocks = &function.blocks;
    let mut flow: DiGraph<(), ()> = DiGraph::with_capacity(blocks.len(), 2 * blocks.len());
    let nodes: Vec<NodeIndex> = blocks.iter().map(|_| flow.add_node(())).collect();
    let mut tree = flow.clone();
    for (&from, range) in nodes.iter().zip(blocks.values()) {
        let targets = successors(module.inst(range.end - 1)).filter_map(|target| blocks.get_index_of(&target));
        flow.extend_with_edges(targets.map(|to| (from, nodes[to])));
    }
    let dominators = dominators::simple_fast(&flow, nodes[0]);
    tree.extend_with_edges(nodes.iter().filter_map(|&node| Some((dominators.immediate_dominator(node)?, node))));
    // A block dominates those that a walk of the tree enters while it is open.
    let mut spans = vec![None; blocks.len()];
    let mut stack = vec![(nodes[0], None)];
    let mut time = 0;
    while let Some((node, entered)) = stack.pop() {
        time += 1;
        match entered {
            Some(entered) => spans[node.index()] = Some(entered..time),
            None => {
                stack.push((node, Some(time)));
                stack.extend(tree.neighbors(node).map(|child| (child, None)));
            }
        }
    }
    spans
}

/// Later passes count on every value being written before it is read. The function's structure must have been checked.
pub(crate) fn check_dominance(module: &ModuleIndex, function: &Function) -> Result<()> {
    let blocks = &function.blocks;
    let spans = dominance_spans(module, function);
    let is_available = |id: Id, block: Option<usize>| {
        let Some(definition) = module.definition(id).filter(|it| it.op != Op::Label) else { return true };
        let home = blocks.partition_point(|_, range| range.end <= definition.index);
        let is_in_block = blocks.get_index(home).is_some_and(|(_, range)| range.contains(&definition.index));
        let Some(used) = block.and_then(|block| spans[block].as_ref()).filter(|_| is_in_block) else { return true };
        spans[home].as_ref().is_some_and(|span| span.contains(&used.start))
    };
    for (block, range) in blocks.values().enumerate().filter(|(block, _)| spans[*block].is_some()) {
        for inst in module.range(range.clone()).filter(|inst| !module.is_non_semantic(*inst)) {
            let user = |at: usize| match inst.op {
                // Its operands are pairs of a value and the block at whose end that is used.
                Op::Phi => inst.id(at | 1).ok().and_then(|parent| blocks.get_index_of(&parent)),
                _ => Some(block),
            };
            if let Some((_, id)) = inst.ids().enumerate().find(|&(at, id)| !is_available(id, user(at))) {
                let name = module.stream.id_name(id);
                return Err(module.error_at(inst, format!("{name} is not defined on every path to this use")));
            }
        }
    }
    Ok(())
}
