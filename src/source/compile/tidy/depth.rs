//! Tint clamps `frag_depth` to the viewport's range, which it expects in push constants that the source doesn't have.

use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, GlslStd450Op, Op};

use super::{all, by_result, new_id};
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::read::Stream;

pub(super) fn clamp_from_0_to_1(stream: &mut Stream) {
    let Some(clamp) = added_clamp(stream) else { return };
    let (float, clamp) = (clamp.result_type(), clamp.index);
    let constants = [0f32, 1f32]
        .map(|bound| Instruction::new(Op::Constant, Some(float), Some(new_id(stream)), vec![bound.to_bits().into()]));
    let bounds = constants.iter().filter_map(|constant| constant.result_id).map(Operand::IdRef);
    // After the set, the operation and the value.
    stream.instructions[clamp].operands.splice(3.., bounds);
    let functions = all(stream, Op::Function).next().map_or(0, |first| first.index);
    stream.instructions.splice(functions..functions, constants);
}

/// The source's function is called by a wrapper that stores its result, so a clamp of the source's own is never this.
fn added_clamp(stream: &Stream) -> Option<Inst<'_>> {
    let is_depth = |inst: &Inst| inst.operands.get(2) == Some(&Operand::BuiltIn(BuiltIn::FragDepth));
    let depth = all(stream, Op::Decorate).find(is_depth)?.id(0).ok()?;
    let stored = all(stream, Op::Store).find(|store| store.id(0).ok() == Some(depth))?.id(1).ok()?;
    let clamps = [GlslStd450Op::NClamp, GlslStd450Op::FClamp].map(|op| op as u32);
    by_result(stream, Op::ExtInst).remove(&stored).filter(|inst| inst.literal(1).is_ok_and(|op| clamps.contains(&op)))
}
