//! Where each value is computed, which are the same in all lanes, and how long each is needed.

use super::{fed, parsed};
use crate::execute::kernel::{Builder, Kernel, Op, ValueId};

fn scheduled(text: &str) -> Kernel {
    Kernel::new(parsed(text), 1)
}

#[track_caller]
fn assert_is(kernel: &Kernel, text: &str) {
    let wanted = Kernel { local_words: kernel.local_words, ..Kernel::parse(text) };
    assert_eq!(kernel.to_string(), wanted.to_string(), "\n{kernel}");
}

#[test]
fn what_follows_from_constants_goes_first() {
    let kernel = scheduled(
        "x = get[1]; branch_if_none x, L0
         u = load[c0] 3; p = pattern[0 1 2 3 4 5 6 7]; s = iadd p, u; t = iadd x, s; w = load[m2] u
         put[9] t; put[10] w; jump L0; L0:",
    );
    assert_is(
        &kernel,
        "per_job:; u = load[c0] 3; p = pattern[0 1 2 3 4 5 6 7]; s = iadd p, u
         per_group:; x = get[1]; branch_if_none x, L0; t = iadd x, s; w = load[m2] u
         put[9] t; put[10] w; jump L0; L0:",
    );
    assert_eq!(kernel.job_values(|_| &[0, 10, 20, 30, 40]).last(), Some(&[30, 31, 32, 33, 34, 35, 36, 37]));
}

#[test]
fn a_value_leaves_as_many_loops_as_do_not_change_it() {
    let kernel = scheduled(
        "x = get[1]; jump L0(x)
         loop L0(i):
             jump L1(x)
             loop L1(j):
                 a = sqrt x; b = floor a; c = iadd b, i; d = iadd c, j
                 branch_if_none d, L2; jump L1(d)
             end_loop
             L2:; jump L0(d)
         end_loop",
    );
    assert_is(
        &kernel,
        "per_group:; x = get[1]; a = sqrt x; b = floor a; jump L0(x)
         loop L0(i):
             c = iadd b, i; jump L1(x)
             loop L1(j):
                 d = iadd c, j
                 branch_if_none d, L2; jump L1(d)
             end_loop
             L2:; jump L0(d)
         end_loop",
    );
}

#[test]
fn what_reads_changing_state_stays_in_its_loop_and_so_do_its_users() {
    for read in ["get[2]", "get_first[2]", "load[m2] x", "load_pair[m2 1] x", "load_local x"] {
        let text =
            format!("x = get[1]; put[9] x; jump L0; loop L0:; a = {read}; b = sqrt a; tick[0] b; jump L0; end_loop");
        assert_is(&scheduled(&text), &format!("per_group:; {text}"));
    }
}

#[test]
fn a_value_after_a_loop_stays_there() {
    let text = "x = get[1]; jump L0; loop L0:; branch_if_none x, L1; jump L0; end_loop; L1:; a = sqrt x; put[9] a";
    assert_is(&scheduled(text), &format!("per_group:; {text}"));
}

#[test]
fn unoptimized_only_constants_and_patterns_move() {
    let text = "jump L0(1)
        loop L0(a):; p = pattern[0 1 2 3 4 5 6 7]; u = load[c0] 3; s = fadd p, u; n = replacenan s, 0xffc00000
        t = fadd n, a; tick[0] t; jump L0(a); end_loop";
    assert_is(
        &Kernel::build(fed(Builder::unoptimized(), &parsed(text)), 0, None),
        "per_job:; p = pattern[0 1 2 3 4 5 6 7]
         per_group:; jump L0(1)
         loop L0(a):; u = load[c0] 3; s = fadd p, u; n = replacenan s, 0xffc00000
         t = fadd n, a; tick[0] t; jump L0(a); end_loop",
    );
}

#[test]
fn the_loops_alone_have_no_effects_but_ticks() {
    let kernel = scheduled(
        "x = get[1]; jump L0(x, x)
         loop L0(i, sum):
             tick[0] i; store_local 0, i, -1; a = load_local 0; more = iadd sum, a
             store[m2] i, more, -1; put[9] more; put_at[9 2] more, 0; yield[1]
             branch_if_none a, L1; next = shl i, 1; jump L0(next, more)
         end_loop; L1:",
    );
    assert_is(
        &kernel.loops_alone(),
        "per_group:; x = get[1]; jump L0(x)
         loop L0(i):
             tick[0] i; store_local 0, i, -1; a = load_local 0
             branch_if_none a, L1; next = shl i, 1; jump L0(next)
         end_loop; L1:",
    );
}

/// Of each value that the text puts.
fn uniformity(text: &str) -> Vec<bool> {
    let kernel = scheduled(text);
    let puts = kernel.code.insts.iter().filter(|inst| matches!(inst.op, Op::Put(_)));
    puts.map(|put| kernel.same_in_all_lanes[put.operands()[0].index()]).collect()
}

#[test]
fn lanes_differ_from_rows_patterns_and_their_own_memory() {
    let uniform = ["get_first[1]", "load[m2] 3", "load[c0] 3", "ballot -1"];
    let varying = ["get[1]", "load_local 0", "pattern[0 1 2 3 4 5 6 7]"];
    for source in uniform.into_iter().chain(varying) {
        let text = format!("a = {source}; b = select 1, 2, a; c = ballot b; put[9] a; put[9] b; put[9] c");
        assert_eq!(uniformity(&text), [uniform.contains(&source); 3], "{source}");
    }
}

#[test]
fn a_parameter_differs_by_its_arguments_and_not_by_the_branch() {
    let text = "x = get[1]; jump L0(0, 0)
        loop L0(count, sum):
            put[9] count; put[9] sum; branch_if_none x, L1
            next = iadd count, 1; more = iadd sum, x; jump L0(next, more)
        end_loop; L1:";
    assert_eq!(uniformity(text), [true, false]);
}

#[test]
fn a_loop_needs_what_comes_from_outside_it_to_its_end() {
    let kernel = Kernel::parse(
        "per_group:
         before = get[1]             // 0
         first = get[2]              // 1
         jump L0(first)              // 2
         loop L0(carried):           // 3, 4
             jump L1                 // 5
             loop L1:                // 6
                 a = iadd before, carried // 7
                 branch_if_none a, L2     // 8
                 jump L1             // 9
             end_loop                // 10
             L2:                     // 11
             jump L0(a)              // 12
         end_loop                    // 13",
    );
    let last_uses = kernel.last_uses();
    assert_eq!([0, 1, 4, 7].map(|value| last_uses[ValueId(value).index()]), [13, 2, 10, 12]);
}

#[test]
fn the_exchange_area_has_every_row_that_is_used() {
    let rows = |text| Kernel::parse(text).rows();
    assert_eq!(
        ["tick[7] 0", "x = get[4]", "x = get_first[5]", "put[9] 0", "put_at[9 3] 0, 0"].map(rows),
        [1, 5, 6, 10, 12]
    );
}
