//! Finds the values that are the same in every lane. Control flow is scalar, so data flow alone decides.

use super::reach::Graph;
use crate::execute::kernel::Code;

pub(crate) fn same_in_all_lanes(code: &Code) -> Vec<bool> {
    let mut uses: Vec<_> = code.all_bindings().collect();
    for user in code.values() {
        uses.extend(code[user].operands().iter().map(|&operand| (operand, user)));
    }
    let sources = code.values().filter(|&value| code[value].op.differs_by_lane());
    let may_differ = Graph::new(code.insts.len(), uses).reached_from(sources);
    may_differ.into_iter().map(|may_differ| !may_differ).collect()
}
