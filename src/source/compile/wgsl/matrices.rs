//! Keeps a uniform's matrices of two rows whole.
//!
//! To suit Vulkan's layout rules, naga splits each into members such as `transform_col0`, which no job would call it.
//! It leaves storage buffers alone, so such a uniform is one of those while the SPIR-V is written.

use naga::{AddressSpace, Handle, Module, StorageAccess, Type, TypeInner, UniqueArena, VectorSize};
use rspirv::dr::{Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

use super::super::tidy::{all, by_result, new_id};
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::read::Stream;

/// No name in a source has a space.
const MARK: &str = "uniform ";

pub(super) fn move_to_storage(module: &mut Module) {
    let mut with_two_rows = Vec::new();
    for (handle, _) in module.types.iter() {
        if has_two_rows(&module.types, handle, &with_two_rows) {
            with_two_rows.push(handle);
        }
    }
    for (_, variable) in module.global_variables.iter_mut() {
        if variable.space == AddressSpace::Uniform && with_two_rows.contains(&variable.ty) {
            variable.space = AddressSpace::Storage { access: StorageAccess::LOAD };
            variable.name = variable.name.as_ref().map(|name| format!("{MARK}{name}"));
        }
    }
}

/// A type comes after its parts, so those that have such a matrix are `known`.
fn has_two_rows(types: &UniqueArena<Type>, ty: Handle<Type>, known: &[Handle<Type>]) -> bool {
    match &types[ty].inner {
        TypeInner::Matrix { rows, .. } => *rows == VectorSize::Bi,
        TypeInner::Array { base, .. } => known.contains(base),
        TypeInner::Struct { members, .. } => members.iter().any(|member| known.contains(&member.ty)),
        _ => false,
    }
}

/// The translator takes a buffer's kind from its variable's type alone.
pub(super) fn move_back(stream: &mut Stream) {
    // From the last, so that an insertion moves none that is still to come.
    for marked in find_marked(stream).into_iter().rev() {
        let operands = vec![StorageClass::Uniform.into(), Operand::IdRef(marked.pointee)];
        let pointer = Instruction::new(Op::TypePointer, None, Some(new_id(stream)), operands);
        stream.instructions[marked.name_at].operands[1] = marked.name.into();
        let variable = &mut stream.instructions[marked.variable_at];
        (variable.result_type, variable.operands[0]) = (pointer.result_id, StorageClass::Uniform.into());
        stream.instructions.insert(marked.variable_at, pointer);
    }
}

struct Marked {
    name: String,
    name_at: usize,
    variable_at: usize,
    pointee: u32,
}

/// In the order of their variables.
fn find_marked(stream: &Stream) -> Vec<Marked> {
    let namings: FxHashMap<_, _> = all(stream, Op::Name).filter_map(|it| Some((it.id(0).ok()?, it))).collect();
    let pointers = by_result(stream, Op::TypePointer);
    let marked = |variable: Inst| {
        let naming = namings.get(&variable.result())?;
        let name = naming.string(1).strip_prefix(MARK)?.to_owned();
        let pointee = pointers.get(&variable.result_type())?.id(1).ok()?;
        Some(Marked { name, name_at: naming.index, variable_at: variable.index, pointee })
    };
    all(stream, Op::Variable).filter_map(marked).collect()
}
