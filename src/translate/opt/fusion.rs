//! Keeps the other passes from changing which products are fused into sums.
//!
//! The translator puts a product inside its sum if the two are to be fused. A listing fuses every product that a sum
//! finds on the stack, and dissolving temporaries, which depends on names, leaves more of them there.

use crate::listing::Math;
use crate::translate::ir::{Expr, Fusion, Program, walk_mut};

/// Marks the products that are inside sums as fused. No temporary may have been dissolved yet.
pub(super) fn fix(program: &mut Program) {
    mark_products_in_sums(program, Fusion::Fused);
}

/// Marks the products that have come into sums since then as precise.
pub(super) fn round_the_rest(program: &mut Program) {
    mark_products_in_sums(program, Fusion::Precise);
}

fn mark_products_in_sums(program: &mut Program, fusion: Fusion) {
    walk_mut(&mut program.body, &mut |statement| {
        statement.for_each_op_mut(&mut |apply| {
            let is_sum = apply.is_on_floats(Math::Add) || apply.is_on_floats(Math::Sub);
            if is_sum && apply.fusion == Fusion::Plain {
                for (_, term) in &mut apply.values {
                    mark(term, fusion);
                }
            }
        });
    });
}

fn mark(term: &mut Expr, fusion: Fusion) {
    match term {
        Expr::Apply(apply) if apply.is_on_floats(Math::Mul) && apply.fusion == Fusion::Plain => apply.fusion = fusion,
        Expr::Concat(parts) => parts.iter_mut().for_each(|part| mark(part, fusion)),
        // The slots at the start of a pick may be left where they are.
        Expr::Pick(whole, slots) if slots[0] == 0 => mark(whole, fusion),
        _ => {}
    }
}
