//! Dead code, and parameters that never change.

use super::{assert_keeps, assert_turns, live_text, parsed};
use crate::execute::kernel::passes::invariant::without_invariant_params;

#[test]
fn dead_values_go_and_effects_stay() {
    let effects = "store[m2] v0, 1, -1\nstore_local v0, 1, -1\nput[9] 1\nput_at[9 2] 1, 0\nyield[0]\ntick[1] 0\n";
    let dead = "a = sqrt v0; b = load[m2] a; c = load_local 0; d = get[2]; e = get_first[2]";
    assert_eq!(live_text(&parsed(&format!("v0 = get[1]; {dead}; {effects}"))), format!("v0 = get[1]\n{effects}"));
}

#[test]
fn a_parameter_that_only_feeds_itself_is_dead() {
    let code = parsed(
        "jump L0(0, 5)
         loop L0(idle, used):; a = iadd idle, 1; b = iadd used, 2; tick[0] used; jump L0(a, b); end_loop",
    );
    let live = "jump L0(5)\nloop L0(v0):\n    v1 = iadd v0, 2\n    tick[0] v0\n    jump L0(v1)\nend_loop\n";
    assert_eq!(live_text(&code), live);
}

#[test]
fn a_parameter_that_never_changes_goes_and_its_uses_simplify() {
    assert_turns(
        without_invariant_params,
        "x = get[1]; jump L0(-1, x)
         loop L0(mask, i):
             on = and mask, i; branch_if_none on, L1
             next = shl i, 1; jump L0(mask, next)
         end_loop
         L1:; put[9] mask",
        "x = get[1]; jump L0(x)
         loop L0(i):
             branch_if_none i, L1
             next = shl i, 1; jump L0(next)
         end_loop
         L1:; put[9] -1",
    );
}

#[test]
fn a_parameter_stays_if_any_edge_changes_it() {
    assert_keeps(
        without_invariant_params,
        "x = get[1]; jump L0(1)
         loop L0(a):
             tick[0] a; branch_if_none x, L1; jump L0(a)
             L1:; y = get[2]; branch_if_none y, L2; jump L0(1)
             L2:; jump L0(2)
         end_loop",
    );
    assert_keeps(without_invariant_params, "jump L0(1, 2); loop L0(a, b):; tick[0] a; jump L0(b, a); end_loop");
}

#[test]
fn it_sees_through_an_inner_loop() {
    assert_turns(
        without_invariant_params,
        "x = get[1]; jump L0(7)
         loop L0(outer):
             jump L1(outer)
             loop L1(inner):; tick[0] inner; branch_if_none x, L2; jump L1(inner); end_loop
             L2:; jump L0(inner)
         end_loop",
        "x = get[1]; jump L0
         loop L0:
             jump L1
             loop L1:; tick[0] 7; branch_if_none x, L2; jump L1; end_loop
             L2:; jump L0
         end_loop",
    );
}

#[test]
fn code_that_is_no_longer_reached_goes_but_for_the_job_values_that_it_shares() {
    assert_turns(
        without_invariant_params,
        "jump L0(0)
         loop L0(mask):
             branch_if_none mask, L2
                 u = load[c0] 3; jump L1
                 loop L1:; tick[1] u; jump L1; end_loop
             L2:; p = pattern[1 2 3 4 5 6 7 8]; put[9] p; tick[0] u; jump L0(mask)
         end_loop",
        "jump L0
         loop L0:
             jump L1; u = load[c0] 3
             L1:; p = pattern[1 2 3 4 5 6 7 8]; put[9] p; tick[0] u; jump L0
         end_loop",
    );
}
