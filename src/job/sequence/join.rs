//! Joins the resources of a draw's two stages.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{Arg, Binding, Declared, Instruction, Listing, Resource, Slots, Space};

/// glslang gathers the loose uniforms of each stage in a block of this type, and numbers it without asking.
const LOOSE_UNIFORMS: &str = "gl_DefaultUniformBlock";

/// The vertex shader with the fragment shader's resources after its own, and the ops that use them.
///
/// It is never run. It lets variables of both stages share a binding, as those of one stage do.
pub(super) fn joined(vertex: &Listing, fragment: &Listing) -> Listing {
    let (mut joined, shift) = (vertex.clone(), vertex.resources.len() as u32);
    joined.resources.extend(fragment.resources.iter().cloned());
    joined.constants.extend(fragment.constants.iter().cloned());
    joined.instructions.extend(fragment.instructions.iter().filter_map(|it| with_resources_alone(it, shift)));
    let declared = [vertex, fragment].into_iter().enumerate().flat_map(|(stage, listing)| {
        listing.resources.iter().map(move |resource| (stage, listing.declaration_of_resource(resource)))
    });
    bind_by_name(&mut joined.resources, &declared.collect::<Vec<_>>());
    for resource in joined.resources.iter_mut().filter(|it| it.type_name.as_deref() == Some(LOOSE_UNIFORMS)) {
        resource.binding = None;
    }
    joined
}

/// Where a compiler chose a binding, gives namesakes the same one and others their own. Each has its stage's number.
fn bind_by_name(resources: &mut [Resource], declared: &[(usize, Declared)]) {
    let bound = || resources.iter().zip(declared).filter_map(|(resource, it)| Some((resource.binding?, it)));
    let numbered = || bound().filter(|(_, (_, it))| it.is_numbered);
    let mut by_label: FxHashMap<&str, Binding> = numbered().map(|(binding, (_, it))| (&*it.label, binding)).collect();
    // What shares a binding within a stage, as a texture does with its sampler, stays together.
    let mut settled: FxHashMap<(usize, Binding), Binding> =
        numbered().map(|(binding, (stage, _))| ((*stage, binding), binding)).collect();
    let mut taken: FxHashSet<Binding> = settled.values().copied().collect();
    let mut highest = bound().map(|(it, _)| it.binding).max().unwrap_or(0);
    for (resource, (stage, Declared { label, is_numbered })) in resources.iter_mut().zip(declared) {
        let Some(own) = resource.binding.as_mut().filter(|_| !is_numbered) else { continue };
        let known = by_label.get(&**label).or(settled.get(&(*stage, *own))).copied();
        let binding = known.unwrap_or_else(|| {
            if taken.contains(own) {
                highest = highest.saturating_add(1);
                return Binding { binding: highest, ..*own };
            }
            *own
        });
        taken.insert(binding);
        by_label.insert(label, binding);
        settled.entry((*stage, *own)).or_insert(binding);
        *own = binding;
    }
}

/// None if it names no resource.
fn with_resources_alone(instruction: &Instruction, shift: u32) -> Option<Instruction> {
    let shifted = |arg: &Arg| match *arg {
        Arg::Resource(index) => Some(Arg::Resource(index + shift)),
        Arg::Slots(slots @ Slots { space: Space::Buffer(index), .. }) => {
            Some(Arg::Slots(Slots { space: Space::Buffer(index + shift), ..slots }))
        }
        _ => None,
    };
    let all = instruction.args.iter().chain(instruction.options.iter().map(|(_, arg)| arg));
    let args: Vec<Arg> = all.filter_map(shifted).collect();
    (!args.is_empty()).then(|| Instruction { args, options: Vec::new(), ..instruction.clone() })
}
