//! Joins the resources of a draw's two stages.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{Arg, Binding, DataShape, Instruction, Listing, Slots, Space};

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
    let bindings = bindings_by_name([vertex, fragment]);
    for (resource, binding) in joined.resources.iter_mut().zip(bindings) {
        resource.binding = binding.filter(|_| resource.type_name.as_deref() != Some(LOOSE_UNIFORMS));
    }
    joined
}

/// Where a compiler chose a binding, gives namesakes the same one and others their own.
fn bindings_by_name(stages: [&Listing; 2]) -> Vec<Option<Binding>> {
    let mut all = Vec::new();
    for (stage, listing) in stages.into_iter().enumerate() {
        all.extend(
            listing.resources.iter().map(|resource| (stage, resource, listing.declaration_of_resource(resource))),
        );
    }
    let highest = all.iter().filter_map(|(_, resource, _)| Some(resource.binding?.binding)).max().unwrap_or(0);
    let mut table = Table { highest, ..Table::default() };
    for (stage, resource, declared) in all.iter().filter(|(.., declared)| declared.is_numbered) {
        if let Some(own) = resource.binding {
            table.add((&declared.label, resource.shape()), (*stage, own), own);
        }
    }
    let mut bindings = Vec::new();
    for (stage, resource, declared) in &all {
        bindings.push(match resource.binding {
            Some(own) if !declared.is_numbered => {
                Some(table.settle((&declared.label, resource.shape()), (*stage, own)))
            }
            given => given,
        });
    }
    bindings
}

/// Blocks of one name may have other members in each stage, as HLSL's loose globals do.
type Identity<'r> = (&'r str, Option<&'r DataShape>);

/// The bindings of a draw so far.
#[derive(Default)]
struct Table<'r> {
    by_identity: FxHashMap<Identity<'r>, Binding>,
    /// By a stage and its own binding. What shares one there, as a texture does with its sampler, stays together.
    by_origin: FxHashMap<(usize, Binding), Binding>,
    taken: FxHashSet<Binding>,
    highest: u32,
}

impl<'r> Table<'r> {
    fn add(&mut self, identity: Identity<'r>, origin: (usize, Binding), binding: Binding) {
        self.by_identity.insert(identity, binding);
        self.by_origin.entry(origin).or_insert(binding);
        self.taken.insert(binding);
    }

    fn settle(&mut self, identity: Identity<'r>, origin @ (_, own): (usize, Binding)) -> Binding {
        let binding = match self.by_identity.get(&identity).or(self.by_origin.get(&origin)) {
            Some(&known) => known,
            None if self.taken.contains(&own) => {
                self.highest = self.highest.saturating_add(1);
                Binding { binding: self.highest, ..own }
            }
            None => own,
        };
        self.add(identity, origin, binding);
        binding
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
