//! What each pass makes of a few lines of IR, and what it must leave alone. [`crate::translate::ir::parse`] says which
//! variables and buffers the lines may use.

mod dissolve;
mod divergence;
mod exponents;
mod fusion;
mod idle_loops;
mod liveness;
mod propagate;
mod quads;
mod select;
mod tidy;

use crate::translate::ir::parse::check;

#[test]
fn only_shortening_makes_expressions_of_branches_and_temporaries() {
    let text = "%k = 2; if a { %t = b; } else { %t = %k; } o = %t;";
    check(|program| super::run(program, true), text, "o = mix(a, 2, b);");
    check(|program| super::run(program, false), text, "if a { %t = b; } else { %t = 2; } o = %t;");
}

#[test]
fn a_product_of_constants_is_rounded_either_way() {
    for shorten in [true, false] {
        check(
            |program| super::run(program, shorten),
            "x = 3.0; o = add.float(mul.float(x, x), a);",
            "o = add.float(a, 9.0);",
        );
    }
}

#[test]
fn a_product_that_dissolves_into_a_sum_is_still_rounded() {
    check(
        |program| super::run(program, true),
        "%t = mul.float(a, b); o = add.float(mul.float(b, c), %t);",
        "o = add.float(mul.float.fused(b, c), mul.float.precise(a, b));",
    );
}
