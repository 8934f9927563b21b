//! Mends a module that we had compiled, so that it reads as its source does whichever compiler made it.

mod bindings;
mod depth;
pub(super) mod files;
mod names;

use rspirv::dr::{Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op};

use crate::source::language::{Compiler, Language};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::read::Stream;

pub(super) fn tidy(stream: &mut Stream, compiler: Compiler, language: Language) {
    match compiler {
        Compiler::Tint => depth::clamp_from_0_to_1(stream),
        Compiler::Naga => names::mark_unnamed_wrappers(stream),
        Compiler::Glslang | Compiler::Glslc | Compiler::Slangc => {}
    }
    if matches!(language, Language::Hlsl | Language::Slang) {
        names::mark_named_wrappers(stream);
        names::shorten_ports(stream);
        bindings::separate(stream);
    }
}

/// Gives a module for OpenGL the origin and the bindings that its source gets when it is compiled for Vulkan.
pub(super) fn as_for_vulkan(stream: &mut Stream) {
    let operands = stream.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
    for origin in operands.filter(|it| **it == Operand::ExecutionMode(ExecutionMode::OriginLowerLeft)) {
        *origin = Operand::ExecutionMode(ExecutionMode::OriginUpperLeft);
    }
    bindings::separate(stream);
}

/// The instructions with this opcode.
pub(super) fn all(stream: &Stream, op: Op) -> impl Iterator<Item = Inst<'_>> {
    let instructions = stream.instructions.iter().enumerate().map(|(index, raw)| Inst::new(raw, index));
    instructions.filter(move |inst| inst.op == op)
}

/// The same, by their results.
pub(super) fn by_result(stream: &Stream, op: Op) -> FxHashMap<Id, Inst<'_>> {
    all(stream, op).map(|inst| (inst.result(), inst)).collect()
}

/// What the `OpName`s say.
pub(super) fn names(stream: &Stream) -> FxHashMap<Id, &str> {
    all(stream, Op::Name).filter_map(|inst| Some((inst.id(0).ok()?, inst.string(1)))).collect()
}

/// An instruction without a result. The translator takes names and sources from anywhere outside the functions.
pub(super) fn debug_instruction(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

pub(super) fn new_id(stream: &mut Stream) -> Id {
    stream.bound += 1;
    stream.bound - 1
}
