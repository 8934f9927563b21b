//! Which ids an entry point uses.

use std::cell::OnceCell;

use indexmap::IndexSet;
use spirv::Op;

use super::instruction::{Id, Inst};
use super::module::ModuleIndex;

/// The ids that one entry point uses. Few modules need to know, so they are found when first asked for.
pub(crate) struct Reach<'a, 'm> {
    module: &'a ModuleIndex<'m>,
    entry: Inst<'m>,
    called: &'a IndexSet<Id>,
    ids: OnceCell<IndexSet<Id>>,
}

impl<'a, 'm> Reach<'a, 'm> {
    pub fn new(module: &'a ModuleIndex<'m>, entry: Inst<'m>, called: &'a IndexSet<Id>) -> Self {
        Self { module, entry, called, ids: OnceCell::new() }
    }

    pub fn contains(&self, id: Id) -> bool {
        self.ids.get_or_init(|| self.find()).contains(&id)
    }

    /// Whether the module has other entry points, and this one can do without the id.
    pub fn is_for_others(&self, id: Id) -> bool {
        self.module.has_several_entry_points() && !self.contains(id)
    }

    fn find(&self) -> IndexSet<Id> {
        let module = self.module;
        let code = self.called.iter().flat_map(|id| module.range(module.functions[id].instructions.clone()));
        let results = code.clone().filter(|inst| !module.is_non_semantic(*inst)).map(Inst::result);
        let is_own_mode =
            |inst: &Inst| inst.op == Op::ExecutionModeId && inst.id(0).ok() == self.called.first().copied();
        let modes = module.globals.iter().copied().filter(is_own_mode);
        let without_results = code.chain(modes).chain([self.entry]).filter(|inst| inst.result() == 0);
        reached_from(module, results.chain(without_results.flat_map(Inst::ids)))
    }
}

/// These ids, and those that their definitions mention, and so on.
pub(crate) fn reached_from(module: &ModuleIndex, ids: impl IntoIterator<Item = Id>) -> IndexSet<Id> {
    let mut reached: IndexSet<Id> = ids.into_iter().filter(|&id| id != 0).collect();
    let mut next = 0;
    while let Some(&id) = reached.get_index(next) {
        if let Some(inst) = module.definition(id) {
            reached.extend(inst.ids().chain([inst.result_type()]).filter(|&id| id != 0));
        }
        next += 1;
    }
    reached
}
