//! Tells when shortening could change the bits of a `pow`.
//!
//! The executor takes another formula for an exponent that it knows. It follows constants through every store but a
//! masked one, and the shortening passes can see through some of those.

use crate::listing::Math;
use crate::translate::ir::{Dependence, Kind, Program, walk, walk_mut};

/// The masks must have been decided.
pub(super) fn any_depends_on_a_masked_store(program: &mut Program) -> bool {
    let mut read_by_exponents = Vec::new();
    walk_mut(&mut program.body, &mut |statement| {
        statement.for_each_op_mut(&mut |apply| {
            if apply.is_on_floats(Math::Pow) {
                apply.operand(1).for_each_read(&mut |run, _| read_by_exponents.push(run.variable));
            }
        });
    });
    let sources = Dependence::within(&program.body).upstream(read_by_exponents);
    let mut found = false;
    walk(&program.body, &mut |statement| {
        found |=
            matches!(statement.kind, Kind::Assign { target, masked: true, .. } if sources.contains(&target.variable));
    });
    found
}
