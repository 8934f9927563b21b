use crate::translate::ir::parse::{check, check_unchanged};
use crate::translate::opt::select::run;

#[test]
fn arms_that_assign_the_same_slots_become_a_select() {
    check(run, "if c { o = a; } else { o = add(b, 1); }", "o = mix(c, add(b, 1), a);");
    check(run, "if c { w = v; } else { w = abs(v); }", "w = mix(pick[0, 0, 0, 0](c), abs(v), v);");
    check(run, "if c { o = a; } else { o = 0; }", "o = and(c, a);");
    check(run, "if c { if b { o = 1; } else { o = 2; } } else { o = 3; }", "o = mix(c, 3, mix(b, 2, 1));");
}

#[test]
fn other_shapes_of_if_stay() {
    check_unchanged(run, "if c { o = a; }");
    check_unchanged(run, "if c { o = a; } else { x = b; }");
    check_unchanged(run, "if c { w[0..1] = a; } else { w[1..2] = b; }");
    check_unchanged(run, "if c { o = a; x = a; } else { o = b; }");
    check_unchanged(run, "if c { w[0..1 + a] = a; } else { w[0..1 + b] = b; }");
}

#[test]
fn what_a_shader_may_be_guarding_stays_in_its_arm() {
    for value in ["div(a, b)", "abs(sqrt.float(a))", "lanes_any(a)", "load(@1[0..1])", "atomic(#add, @1[0..1], a)"] {
        check_unchanged(run, &format!("if c {{ o = {value}; }} else {{ o = b; }}"));
        check_unchanged(run, &format!("if c {{ o = b; }} else {{ o = {value}; }}"));
    }
}

#[test]
fn both_values_together_must_be_cheap_and_short() {
    check(
        run,
        "if c { w = abs(abs(v)); } else { w = abs(abs(v)); }",
        "w = mix(pick[0, 0, 0, 0](c), abs(abs(v)), abs(abs(v)));",
    );
    check_unchanged(run, "if c { w = abs(abs(v)); } else { w = abs(abs(abs(v))); }");
    check_unchanged(run, "var x[5]; if c { x = concat(v, a); } else { x = concat(v, b); }");
}
