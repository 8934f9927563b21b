//! Takes out of names what the source doesn't say.

use rspirv::dr::Operand;
use rustc_hash::FxHashSet;
use spirv::{Decoration, Op, StorageClass};

use super::{all, by_result, debug_instruction, names};
use crate::listing::WRAPPER;
use crate::translate::spirv::instruction::Id;
use crate::translate::spirv::read::Stream;

/// naga puts a buffer into a block of one member, and names neither.
pub(super) fn mark_unnamed_wrappers(stream: &mut Stream) {
    let names = names(stream);
    let blocks = all(stream, Op::Decorate).filter(|it| it.operands[1] == Operand::Decoration(Decoration::Block));
    let structs = by_result(stream, Op::TypeStruct);
    let is_wrapper = |id: &Id| !names.contains_key(id) && structs.get(id).is_some_and(|it| it.operands.len() == 1);
    let mark = |id| debug_instruction(Op::MemberName, vec![Operand::IdRef(id), 0u32.into(), WRAPPER.into()]);
    let marks: Vec<_> = blocks.filter_map(|it| it.id(0).ok()).filter(is_wrapper).map(mark).collect();
    stream.instructions.splice(..0, marks);
}

/// glslang and Slang put a structured buffer into a block, and Slang also an array or matrix into a struct.
pub(super) fn mark_named_wrappers(stream: &mut Stream) {
    let names = names(stream);
    let is_slangs =
        |id| names.get(&id).is_some_and(|it| it.starts_with("_Array_") || it.starts_with("_MatrixStorage_"));
    let wrappers = all(stream, Op::MemberName).filter(|inst| match inst.string(2) {
        "@data" | "__member0" => true,
        "data" => inst.id(0).is_ok_and(is_slangs),
        _ => false,
    });
    for index in wrappers.map(|inst| inst.index).collect::<Vec<_>>() {
        stream.instructions[index].operands[2] = WRAPPER.into();
    }
}

/// A member of an entry point's parameter or result is `input.uv` or `@entryPointOutput.color`.
pub(super) fn shorten_ports(stream: &mut Stream) {
    let is_port = |class: &Operand| matches!(class, Operand::StorageClass(StorageClass::Input | StorageClass::Output));
    let ports: FxHashSet<Id> =
        all(stream, Op::Variable).filter(|inst| is_port(&inst.operands[0])).map(|inst| inst.result()).collect();
    let of_ports = all(stream, Op::Name).filter(|inst| inst.id(0).is_ok_and(|id| ports.contains(&id)));
    let shortened = of_ports.filter_map(|inst| Some((inst.index, inst.string(1).split_once('.')?.1.to_owned())));
    for (index, name) in shortened.collect::<Vec<_>>() {
        stream.instructions[index].operands[1] = name.into();
    }
}
