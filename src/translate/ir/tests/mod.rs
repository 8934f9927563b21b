//! The IR's text, its verifier, and what its constructors make of expressions.

mod expr;
mod fold;
mod verify;

use super::parse::{self, check};
use super::print::print;
use super::{Program, walk_mut};

/// Builds every expression again through its constructor.
fn rebuild(program: &mut Program) {
    walk_mut(&mut program.body, &mut |statement| {
        statement.expressions_mut().for_each(|expression| expression.rewrite(&mut |read| read));
    });
}

/// Checks what the constructors make of an expression.
#[track_caller]
fn becomes(before: &str, after: &str) {
    let len = parse::unverified(&format!("x = {before};")).body[0].expressions().next().unwrap().len();
    check(rebuild, &format!("var x[{len}]; x = {before};"), &format!("x = {after};"));
}

#[track_caller]
fn stays(expression: &str) {
    becomes(expression, expression);
}

#[test]
fn the_text_declares_variables_and_indents_constructs() {
    let body = "\
%t = [1, -2, 0.5, 0x7fc00000];
divergent loop L0 {
  switch L1 @0[1..2] {
    case 1 case 2 default {
      exit L0;
    }
  }
  if reduce.or(less.float(v, %t)) {
    store(@1[0..1], [4, 5][0..1 + a], bytes: b);
  } else {
    discard;
  }
}
x = a;
x#2 = x;
w[1..3 + x#2] = masked concat(x, pick[1](v));
";
    let program = parse::program(&format!("var %t[4]; {body}"));
    let printed = print(&program, Some(&|label| label.0 == 0));
    let (declarations, statements) = printed.split_once("\n\n").unwrap();
    assert_eq!(statements, body);
    for declaration in ["// @0: uniform u", "input v[4];", "output o[1];", "var %t[4];", "var x#2[1];"] {
        assert!(declarations.contains(declaration), "no `{declaration}` in:\n{declarations}");
    }
}
