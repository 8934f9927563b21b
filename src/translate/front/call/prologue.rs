//! Finds what gives global variables their first values. glslang puts that at the start of the entry point.

use indexmap::IndexSet;
use rspirv::dr::Operand;
use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use crate::error::{Error, Result};
use crate::limits;
use crate::translate::cfg::graph;
use crate::translate::front::interface::initializer_of;
use crate::translate::front::probes::is_carrier;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::ModuleIndex;

/// The variable or parameter that a pointer leads into.
pub(super) fn base_of(module: &ModuleIndex, pointer: Id) -> Id {
    let outer = |&id: &Id| {
        module.definition(id).filter(|it| matches!(it.op, Op::AccessChain | Op::InBoundsAccessChain))?.id(0).ok()
    };
    std::iter::successors(Some(pointer), outer).take(limits::NESTING).last().unwrap_or(pointer)
}

fn is_private(module: &ModuleIndex, id: Id) -> bool {
    let class = Operand::StorageClass(StorageClass::Private);
    module.definition(id).is_some_and(|it| it.op == Op::Variable && it.operands.first() == Some(&class))
}

fn stored_by(module: &ModuleIndex, inst: Inst) -> Option<Id> {
    inst.id(0).ok().filter(|_| inst.op == Op::Store).map(|id| base_of(module, id))
}

/// Gives the instructions that the `called` functions depend on, and adds the functions that those call.
pub(super) fn find<'m>(module: &ModuleIndex<'m>, entry: Id, called: &mut IndexSet<Id>) -> Result<Vec<Inst<'m>>> {
    let Some(first_block) =
        module.functions.get(&entry).filter(|_| called[0] != entry).and_then(|it| it.blocks.first())
    else {
        return Ok(Vec::new());
    };
    let mut initialized = FxHashSet::default();
    let initializes = |inst: &Inst| {
        stored_by(module, *inst)
            .is_none_or(|id| is_carrier(module, id) || is_private(module, id) && initialized.insert(id))
    };
    let start: Vec<Inst> =
        module.range(first_block.1.start + 1..first_block.1.end - 1).take_while(initializes).collect();

    let mut needed: FxHashSet<Id> = called.iter().flat_map(|&id| module.ids_in(id)).collect();
    let mut kept = Vec::new();
    for inst in start.into_iter().rev().filter(|inst| !module.is_non_semantic(*inst)) {
        if !needed.contains(&stored_by(module, inst).unwrap_or(inst.result())) {
            continue;
        }
        needed.extend(inst.ids());
        if inst.op == Op::FunctionCall {
            let more = graph::call_tree(module, inst, inst.id(0)?)?;
            needed.extend(more.iter().flat_map(|&id| module.ids_in(id)));
            called.extend(more);
        }
        kept.push(inst);
    }
    kept.reverse();

    let own_code = called.iter().flat_map(|id| module.range(module.functions[id].instructions.clone()));
    let set: FxHashSet<Id> = own_code.chain(kept.iter().copied()).filter_map(|inst| stored_by(module, inst)).collect();
    let is_lacking = |id: &Id| {
        let has_initializer = module.definition(*id).and_then(initializer_of).is_some();
        needed.contains(id) && is_private(module, *id) && !has_initializer && !set.contains(id)
    };
    let mut set_elsewhere =
        module.range(0..module.stream.instructions.len()).filter_map(|inst| stored_by(module, inst));
    let Some(variable) = set_elsewhere.find(is_lacking) else { return Ok(kept) };
    let name = module.name((variable, None)).unwrap_or_else(|| module.stream.id_name(variable));
    Err(Error::unsupported(format!("the function reads the global `{name}`, which only other code sets"))
        .with_help("give it an initializer without a branch, or pass it as an argument"))
}
