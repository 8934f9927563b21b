//! Refusals that name the capability and the extension that a module needs.

use indexmap::IndexSet;
use rspirv::dr::Operand;
use spirv::{Capability, Op};

use crate::error::Error;
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::module::ModuleIndex;

impl ModuleIndex<'_> {
    /// The refusal of an instruction.
    pub(crate) fn unsupported(&self, inst: Inst) -> Error {
        let note = self.note(inst.capabilities(), inst.extensions());
        Error::unsupported(format!("Op{:?}{note} is not supported here", inst.op))
    }

    /// The refusal of a value of one of the grammar's enumerations. `what` is such as "the built-in".
    pub(crate) fn refusal(&self, what: &str, value: &Operand) -> Error {
        // What a capability requires are lesser ones, which say nothing of it.
        let capabilities = if let Operand::Capability(_) = value { Vec::new() } else { value.required_capabilities() };
        let note = self.note(&capabilities, &value.required_extensions());
        Error::unsupported(format!("{what} {value}{note} is not supported"))
    }

    pub(crate) fn capability_note(&self, choices: &[Capability]) -> String {
        self.note(choices, &[])
    }

    /// ` (capability A, extension B)`, for those of the choices that the module declares, or else for all.
    fn note(&self, capabilities: &[Capability], extensions: &[&'static str]) -> String {
        let capabilities = narrowed(capabilities, |&it| self.declares(it));
        let of_capabilities = capabilities.iter().flat_map(|&it| Operand::Capability(it).required_extensions());
        let extensions: IndexSet<&str> = extensions.iter().copied().chain(of_capabilities).collect();
        let is_declared = |name: &&str| self.globals.iter().any(|it| it.op == Op::Extension && it.string(0) == *name);
        let extensions = narrowed(&Vec::from_iter(extensions), is_declared).join(" or ");
        let capabilities = capabilities.iter().map(|it| format!("{it:?}")).collect::<Vec<_>>().join(" or ");
        match (capabilities.is_empty(), extensions.is_empty()) {
            (true, true) => String::new(),
            (false, true) => format!(" (capability {capabilities})"),
            (true, false) => format!(" (extension {extensions})"),
            (false, false) => format!(" (capability {capabilities}, extension {extensions})"),
        }
    }
}

/// The choices that fit, or all if none does.
fn narrowed<T: Copy>(choices: &[T], fits: impl Fn(&T) -> bool) -> Vec<T> {
    let fitting: Vec<T> = choices.iter().copied().filter(fits).collect();
    if fitting.is_empty() { choices.to_vec() } else { fitting }
}
