use super::listing;

/// Checks the variables that the listing declares after the six ports.
#[track_caller]
fn declares(text: &str, expected: &[&str]) {
    let names: Vec<String> = listing(text).variables.into_iter().skip(6).map(|variable| variable.name).collect();
    assert_eq!(names, expected);
}

/// Checks whether the two variables called `x` have the same slots.
#[track_caller]
fn shares(text: &str, expected: bool) {
    let listing = listing(text);
    assert_eq!(listing.variables.iter().filter(|variable| variable.name.starts_with('x')).count() == 1, expected);
}

#[test]
fn variables_are_declared_in_order_of_first_use() {
    declares("var late[1]; var unused[1]; early = a; late = early; o = late;", &["early", "late"]);
}

#[test]
fn a_value_without_a_name_is_declared_only_if_it_is_indexed() {
    declares("%0 = a; o = %0;", &[]);
    declares("var %0[4]; %0 = v; o = %0[0..1 + a];", &["unnamed"]);
    declares("var %0[4]; %0 = v; %0[0..1 + a] = b; w = %0;", &["unnamed"]);
}

#[test]
fn values_without_names_take_the_lowest_free_slots() {
    super::check(
        "%0 = a; %1 = b; w[0..1] = %0; %2 = c; w[1..2] = %1; w[2..3] = %2;",
        "copy_slot_unmasked v0 = a
        copy_slot_unmasked v1 = b
        copy_slot_unmasked w(0) = v0
        copy_slot_unmasked v0 = c
        copy_slot_unmasked w(1) = v1
        copy_slot_unmasked w(2) = v0",
    );
}

#[test]
fn variables_of_one_name_and_type_share_slots_when_their_lives_are_apart() {
    shares("x = a; o = x; x#2 = b; w[0..1] = x#2;", true);
    shares("x = a; x#2 = b; o = x; w[0..1] = x#2;", false);
    shares("x = a; x#2 = x; o = x#2;", false);
    shares("var x#2[4]; x = a; o = x; x#2 = v; w = x#2;", false);
}

#[test]
fn a_variable_from_before_a_loop_lives_to_its_end() {
    shares("x = a; loop L0 { o = x; x#2 = b; if x#2 { exit L0; } }", false);
    shares("x = a; loop L0 { loop L1 { if x { exit L1; } } x#2 = b; if x#2 { exit L0; } }", false);
    shares("loop L0 { x = a; o = x; x#2 = b; if x#2 { exit L0; } }", true);
}

#[test]
fn what_a_lane_takes_out_of_a_loop_lives_from_its_head() {
    shares("loop L0 { x = a; w[0..1] = x; x#2 = b; if c { exit L0; } } o = x#2;", false);
}
