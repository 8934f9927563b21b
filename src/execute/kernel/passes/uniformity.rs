//! Finds the values that are the same in every lane. Control flow is scalar, so data flow alone decides.

use super::reach::Graph;
use crate::execute::kernel::Code;

pub(crate) fn same_in_all_lanes(code: &Code) -> Vec<bool> {
    let sources = code.values().filter(|&value| code[value].op.differs_by_lane());
    let may_differ = Graph::of_uses(code).reached_from(sources);
    may_differ.into_iter().map(|may_differ| !may_differ).collect()
}
