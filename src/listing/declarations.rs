//! What source code says of its interface that SPIR-V doesn't: the names by which two stages fit together.
//!
//! A compiler numbers each stage by itself where the source gives no location or binding, so such numbers tell nothing
//! of the other stage.

use rustc_hash::FxHashMap;

use super::{Listing, Port, Resource, without_subscript};

/// Empty for a shader that came as SPIR-V, WGSL or a listing, where all goes by number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    /// By the variable's name, as are the next two.
    pub inputs: FxHashMap<String, Declared>,
    pub outputs: FxHashMap<String, Declared>,
    pub resources: FxHashMap<String, Declared>,
    /// HLSL's registers count by kind and by stage, so they are no bindings.
    pub has_no_bindings: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    /// What the other stage knows it by: its own name, its block's, or its semantic.
    pub label: String,
    /// The source gives its location or binding.
    pub is_numbered: bool,
}

impl Listing {
    pub(crate) fn declaration_of_port(&self, port: &Port) -> Option<&Declared> {
        let side = if self.inputs.contains(port) { &self.declarations.inputs } else { &self.declarations.outputs };
        side.get(without_subscript(&self.variable_at(port.slots.start)?.name))
    }

    pub(crate) fn declaration_of_resource(&self, resource: &Resource) -> Declared {
        let name = resource.type_name.as_deref().unwrap_or(without_subscript(&resource.name));
        let undeclared = || Declared { label: name.to_owned(), is_numbered: !self.declarations.has_no_bindings };
        self.declarations.resources.get(name).cloned().unwrap_or_else(undeclared)
    }
}
