use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::quads::run;

#[test]
fn an_operand_that_lanes_have_missed_a_store_to_is_filled() {
    check(
        run,
        "if c { o = a; y = abs(o); w[0..1] = lanes_dx_fine.float(y); }",
        "if c { o = a; y = abs(o); w[0..1] = lanes_dx_fine.float(lanes_quad_fill(y)); }",
    );
    check(
        run,
        "loop L0 { o = lanes_dx_fine.float(o); if c { exit L0; } }",
        "loop L0 { o = lanes_dx_fine.float(lanes_quad_fill(o)); if c { exit L0; } }",
    );
}

#[test]
fn an_operand_that_lanes_which_are_off_have_too_is_not() {
    check_unchanged(run, "if c { y = abs(a); o = lanes_dx_fine.float(y); }");
    check_unchanged(run, "if c { o = a; } w[0..1] = lanes_dx_fine.float(o);");
    check_unchanged(run, "if @0[0..1] { if c { o = a; } w[0..1] = lanes_dx_fine.float(o); }");
}

#[test]
fn lanes_are_off_from_the_first_discard_on() {
    check(
        run,
        "if b { discard; } if c { o = a; } w[0..1] = lanes_dx_fine.float(o);",
        "if b { discard; } if c { o = a; } w[0..1] = lanes_dx_fine.float(lanes_quad_fill(o));",
    );
    check_unchanged(run, "if c { o = a; } w[0..1] = lanes_dx_fine.float(o); if b { discard; }");
}

#[test]
fn a_sample_is_a_derivative_unless_it_is_given_its_level() {
    check(
        run,
        "if @0[0..1] { if c { o = a; w = image_sample(@2, element: b, o); } }",
        "if @0[0..1] { if c { o = a; w = image_sample(@2, element: b, lanes_quad_fill(o)); } }",
    );
    check(
        run,
        "if c { o = a; w = image_query_lod(@2, o); }",
        "if c { o = a; w = image_query_lod(@2, lanes_quad_fill(o)); }",
    );
    check_unchanged(run, "if c { o = a; w = image_sample(@2, o, lod: b); }");
    check_unchanged(run, "if c { o = a; w = image_sample(@2, o, dx: b, dy: b); }");
}

#[test]
fn all_that_an_unfilled_operand_is_computed_from_is_read_when_off() {
    let mut program = crate::translate::ir::parse::program("if c { x = a; y = abs(x); o = lanes_dx_fine.float(y); }");
    run(&mut program);
    let marked = program.variables.iter().filter(|variable| variable.is_read_when_off);
    assert_eq!(Vec::from_iter(marked.filter_map(|variable| variable.name.as_deref())), ["a", "x", "y"]);
}
