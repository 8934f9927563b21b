use crate::translate::ir::parse;
use crate::translate::ir::verify::verify;

#[track_caller]
fn refuses(text: &str, reason: &str) {
    let message = verify(&parse::unverified(text)).unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn an_exit_is_inside_its_construct_and_a_label_names_one() {
    refuses("block L0 { } exit L0;", "not inside");
    refuses("if a { exit L10; }", "not inside");
    refuses("block L0 { } loop L0 { }", "two constructs");
    refuses("block L99 { }", "out of range");
}

#[test]
fn a_switch_has_one_default_and_no_value_twice() {
    refuses("switch L0 a { case 1 { } }", "0 default cases");
    refuses("switch L0 a { default { } default { } }", "2 default cases");
    refuses("switch L0 a { case 1 { } case 1 default { } }", "twice");
}

#[test]
fn slots_are_in_range() {
    refuses("o = v[4..5];", "outside v");
    refuses("w[4..5] = a;", "outside w");
    refuses("o = @0[4..5];", "outside the buffer");
    refuses("o = load(@1[4..5]);", "outside the buffer");
    refuses("o = pick[4](v);", "outside its operand");
    refuses("o = [1, 2][2..3 + a];", "outside their table");
}

#[test]
fn sizes_agree() {
    refuses("o = v;", "4 slots are assigned to 1");
    refuses("if v { }", "has 4 slots");
    refuses("o = v[0..1 + v];", "has 4 slots");
    refuses("w[0..1 + v] = a;", "has 4 slots");
}

#[test]
fn an_op_fits_its_row_of_the_table() {
    refuses("w = add(v, a);", "has 1 slots, but needs 4");
    refuses("o = add(a);", "missing");
    refuses("o = clamp_index(#4, a);", "missing");
    refuses("o = abs(a, b);", "too many");
    refuses("o = sin(a);", "no such op");
    refuses("o = div.float.precise(a, b);", "no such op");
    refuses("o = abs(a, lod: b);", "no such option");
    refuses("o = add.float.fused(a, b);", "only a product");
    refuses("o = reduce.add(v);", "cannot be reduced");
}

#[test]
fn only_the_outermost_op_has_an_effect() {
    refuses("o = abs(atomic(#add, @1[0..1], a));", "is an operand");
    refuses("abs(a);", "no effect");
}

#[test]
fn a_variable_is_written_on_every_path_to_a_read() {
    for text in [
        "o = x;",
        "x = x;",
        "if a { x = 1; } o = x;",
        "if a { } else { x = 1; } o = x;",
        "if a { x = 1; } else { o = x; }",
        "block L0 { if a { exit L0; } x = 1; } o = x;",
        "loop L0 { o = x; x = 1; }",
        "switch L0 a { case 1 { x = 1; } default { o = x; } }",
        "var x[2]; x[0..1] = 1; o = x[1..2];",
        "var x[2]; x[0..1] = 1; o = x[0..1 + a];",
        "var x[2]; x[0..1 + a] = 1; o = x[0..1];",
        "var x[70]; x[0..1] = 1; o = x[1..2];",
    ] {
        refuses(text, "x may be read before it is written");
    }
    for text in [
        "if a { x = 1; } else { x = 2; } o = x;",
        "if a { x = 1; } else { discard; } o = x;",
        "loop L0 { x = 1; if a { exit L0; } } o = x;",
        "loop L0 { } o = x;",
        "switch L0 a { case 1 { } default { x = 1; } } o = x;",
    ] {
        parse::program(text);
    }
}
