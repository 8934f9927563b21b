//! Gives each resource a binding, where the source's language numbers each kind by itself.
//!
//! HLSL's registers `b0`, `t0` and `u0` all become binding 0, as do OpenGL's first texture and first block. But
//! variables that share a binding share their memory.

use rspirv::dr::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use super::{all, by_result};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::read::Stream;

/// Of those that have one number, a constant buffer or else the first keeps it, and the others follow the highest in their set.
pub(super) fn separate(stream: &mut Stream) {
    let decorations =
        |wanted| all(stream, Op::Decorate).filter(move |it| it.operands[1] == Operand::Decoration(wanted));
    let target_and_number = |inst: Inst| Some((inst.id(0).ok()?, inst.literal(2).ok()?));
    let sets: FxHashMap<Id, u32> = decorations(Decoration::DescriptorSet).filter_map(target_and_number).collect();
    let set_of = |variable: Id| sets.get(&variable).copied().unwrap_or(0);
    let classes = needing_their_own(stream);

    let mut highest: FxHashMap<u32, u32> = FxHashMap::default();
    for (variable, binding) in decorations(Decoration::Binding).filter_map(target_and_number) {
        let highest = highest.entry(set_of(variable)).or_default();
        *highest = binding.max(*highest);
    }
    let mut taken = FxHashSet::default();
    let mut moves = Vec::new();
    let mut bindings: Vec<Inst> = decorations(Decoration::Binding).collect();
    bindings.sort_by_key(|inst| inst.id(0).ok().and_then(|id| classes.get(&id)) != Some(&StorageClass::Uniform));
    for inst in bindings {
        let Some((variable, binding)) = target_and_number(inst) else { continue };
        if classes.contains_key(&variable) && !taken.insert((set_of(variable), binding)) {
            let highest = highest.entry(set_of(variable)).or_default();
            *highest = highest.saturating_add(1);
            moves.push((inst.index, *highest));
        }
    }
    for (index, binding) in moves {
        stream.instructions[index].operands[2] = binding.into();
    }
}

/// A sampler can stay with its texture, and arrays without a length overlap on purpose.
fn needing_their_own(stream: &Stream) -> FxHashMap<Id, StorageClass> {
    let pointers = by_result(stream, Op::TypePointer);
    let (samplers, unbounded) = (by_result(stream, Op::TypeSampler), by_result(stream, Op::TypeRuntimeArray));
    let can_share = |variable: &Inst| {
        let pointee = pointers.get(&variable.result_type()).and_then(|pointer| pointer.id(1).ok());
        pointee.is_some_and(|id| samplers.contains_key(&id) || unbounded.contains_key(&id))
    };
    let with_class = |variable: Inst| (variable.result(), variable.operands[0].unwrap_storage_class());
    all(stream, Op::Variable).filter(|variable| !can_share(variable)).map(with_class).collect()
}
