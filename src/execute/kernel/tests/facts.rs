//! What the builder knows of a value.

use super::{fed, parsed};
use crate::execute::kernel::Builder;
use crate::execute::kernel::facts::{ALL, Facts};

/// `nine` and `five` are at most that, and `m` and `n` are masks.
const GIVEN: &str = "x = get[1]; y = get[2]; nine = umin x, 9; five = umin y, 5; m = flt x, y; n = flt y, x";

/// The facts of `r`.
fn facts(text: &str) -> Facts {
    let (code, facts) = fed(Builder::default(), &parsed(&format!("{GIVEN}\n{text}\nput[9] r"))).finish_with_facts();
    facts[code.insts.last().unwrap().operands()[0].index()]
}

/// Gives `r` one of two values.
fn merged(first: &str, second: &str) -> Facts {
    facts(&format!("branch_if_none x, L0({first}); jump L0({second}); L0(r):"))
}

#[test]
fn bounds() {
    let cases = [
        ("r = and nine, five", 5),
        ("r = umin nine, five", 5),
        ("r = smin nine, five", 5),
        ("r = umax nine, five", 9),
        ("r = smax nine, five", 9),
        ("r = smax x, five", 0x7FFF_FFFF),
        ("r = andnot nine, five", 9),
        ("r = or nine, five", 15),
        ("r = xor nine, five", 15),
        ("r = iadd nine, five", 14),
        ("r = imul nine, five", 45),
        ("r = umulhigh x, five", 4),
        ("r = shl nine, five", 9 << 5),
        ("r = shr nine, 2", 2),
        ("r = shr nine, five", 9),
        ("r = select x, five, nine", 9),
        ("r = select x, nine, five", 9),
        ("r = quad[1 0 3 2] nine", 9),
        ("r = shuffle nine, five", 9),
        ("r = ballot x", 255),
        ("r = pattern[3 1 4 1 5 9 2 6]", 9),
    ];
    for (text, bound) in cases {
        assert_eq!(facts(text).at_most, bound, "{text}");
    }
    assert_eq!([merged("nine", "five").at_most, merged("five", "nine").at_most], [9, 9]);
}

#[test]
fn what_may_wrap_or_be_negative_has_no_bound() {
    let may_wrap =
        ["r = iadd x, five", "r = imul x, five", "r = isub nine, five", "r = shl nine, 29", "r = shl nine, y"];
    let may_be_negative =
        ["r = smin x, five", "r = smax x, y", "r = umax x, five", "r = andnot x, five", "r = sar x, 5"];
    let carried = "jump L0(0); loop L0(r):; t = iadd r, 1; branch_if_none m, L1; jump L0(t); end_loop; L1:";
    for text in may_wrap.into_iter().chain(may_be_negative).chain([carried]) {
        assert_eq!(facts(text).at_most, ALL, "{text}");
    }
}

#[test]
fn masks() {
    for prim in ["feq", "fne", "flt", "fle", "ieq", "slt"] {
        assert!(facts(&format!("r = {prim} x, y")).is_mask, "{prim}");
    }
    for prim in ["and", "andnot", "or", "xor", "select x,"] {
        let is_mask = |operands: &str| facts(&format!("w = get[3]; r = {prim} {operands}")).is_mask;
        assert_eq!(["m, n", "m, w", "y, m"].map(is_mask), [true, false, false], "{prim}");
    }
    let is_mask = |text| facts(text).is_mask;
    assert_eq!(["r = 0", "r = -1", "r = quad[1 0 3 2] m", "r = shuffle m, x"].map(is_mask), [true; 4]);
    assert_eq!(["r = 1", "r = iadd m, n", "r = ballot m", "r = shuffle x, m"].map(is_mask), [false; 4]);
    assert_eq!([merged("m", "0"), merged("m", "y"), merged("y", "m")].map(|it| it.is_mask), [true, false, false]);
}

#[test]
fn values_of_the_whole_job() {
    for text in
        ["r = 3", "r = load[c0] 3", "u = load[c0] 3; r = select u, 1, 2", "u = load[c0] 3; r = load_pair[c1 0] u"]
    {
        assert!(facts(text).per_job, "{text}");
    }
    for text in ["r = load[m2] 3", "r = load[c0] x", "r = select x, 1, 2", "r = get_first[1]", "r = shuffle x, 1"] {
        assert!(!facts(text).per_job, "{text}");
    }
    assert!(!merged("1", "2").per_job);
}
