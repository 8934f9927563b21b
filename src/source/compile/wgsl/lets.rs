//! Carries the names of `let` values into the SPIR-V.
//!
//! naga names only variables there. So each value is stored in a variable with a marked name, and afterwards each such
//! store is traded for a name on the value.

use naga::proc::TypeResolution;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Block, Expression, Function, Handle, LocalVariable, Module, Span, Statement, Type, TypeInner, UniqueArena};
use rspirv::dr::{Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::super::tidy::{all, debug_instruction, names};
use super::inner_blocks;
use crate::translate::spirv::instruction::Id;
use crate::translate::spirv::read::Stream;

/// No name in a source has a space.
const MARK: &str = "let ";

/// For each named value, the statement that stores it.
type Stores = FxHashMap<Handle<Expression>, Statement>;

pub(super) fn store_in_variables(module: &mut Module, info: &ModuleInfo) {
    for (handle, function) in module.functions.iter_mut() {
        store_in_function(function, &info[handle], &mut module.types);
    }
    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        store_in_function(&mut entry.function, info.get_entry_point(index), &mut module.types);
    }
}

fn store_in_function(function: &mut Function, info: &FunctionInfo, types: &mut UniqueArena<Type>) {
    let mut stores = Stores::default();
    for (&value, name) in &function.named_expressions {
        let is_data = matches!(
            info[value].ty.inner_with(types),
            TypeInner::Scalar(_) | TypeInner::Vector { .. } | TypeInner::Matrix { .. } | TypeInner::Struct { .. }
        );
        if !is_data || function.expressions[value].needs_pre_emit() {
            continue;
        }
        let ty = match &info[value].ty {
            TypeResolution::Handle(ty) => *ty,
            TypeResolution::Value(inner) => types.insert(Type { name: None, inner: inner.clone() }, Span::UNDEFINED),
        };
        let variable = LocalVariable { name: Some(format!("{MARK}{name}")), ty, init: None };
        let variable = function.local_variables.append(variable, Span::UNDEFINED);
        let pointer = function.expressions.append(Expression::LocalVariable(variable), Span::UNDEFINED);
        stores.insert(value, Statement::Store { pointer, value });
    }
    add_stores(&mut function.body, &mut stores);
}

/// Puts each store right after the statement that makes its value.
fn add_stores(block: &mut Block, stores: &mut Stores) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        let mut made = Vec::new();
        match &mut statement {
            Statement::Emit(values) => made.extend(values.clone()),
            Statement::Call { result, .. } | Statement::Atomic { result, .. } => made.extend(*result),
            other => inner_blocks(other).into_iter().for_each(|inner| add_stores(inner, stores)),
        }
        block.push(statement, span);
        for store in made.iter().filter_map(|value| stores.remove(value)) {
            block.push(store, span);
        }
    }
}

pub(super) fn name_values(stream: &mut Stream) {
    let marked = names(stream).into_iter().filter_map(|(id, name)| Some((id, name.strip_prefix(MARK)?.to_owned())));
    let marked: FxHashMap<Id, String> = marked.collect();
    let name_value = |(variable, value)| {
        Some(debug_instruction(Op::Name, vec![Operand::IdRef(value), marked.get(&variable)?.as_str().into()]))
    };
    let stores = all(stream, Op::Store).filter_map(|store| store.id(0).ok().zip(store.id(1).ok()));
    let value_names: Vec<Instruction> = stores.filter_map(name_value).collect();

    let is_of_marked = |instruction: &Instruction| {
        let variable = match instruction.class.opcode {
            Op::Variable => instruction.result_id,
            Op::Store | Op::Name => instruction.operands[0].id_ref_any(),
            _ => None,
        };
        variable.is_some_and(|id| marked.contains_key(&id))
    };
    stream.instructions.retain(|instruction| !is_of_marked(instruction));
    stream.instructions.splice(..0, value_names);
}
