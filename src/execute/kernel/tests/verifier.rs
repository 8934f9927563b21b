//! One kernel for each rule that the verifier holds code to.

use crate::execute::kernel::{Code, Edge, EdgeId, Inst, Kernel, LabelId, Op, ValueId};

#[track_caller]
fn assert_refused(verdict: Result<(), String>, rule: &str) {
    assert!(verdict.as_ref().is_err_and(|fault| fault.starts_with(rule)), "{verdict:?}, and not: {rule}");
}

#[test]
fn malformed_control_flow() {
    let cases = [
        ("branch_if_none x, L0; a = sqrt x; jump L0; L0:; put[9] a", "a definition does not dominate"),
        ("branch_if_none x, L0; a = sqrt x; jump L1(x); L0:; jump L1(a); L1(b):", "a definition does not dominate"),
        ("jump L0; a = sqrt x; jump L0; L0:; put[9] a", "a definition does not dominate"),
        ("a = yield[0]; put[9] a", "an operand is not a value"),
        ("jump L0(x); L0(a, b):", "an edge's arguments do not match"),
        ("branch_if_none x, L0; L0:", "code falls into a label"),
        ("jump L0; loop L0:; yield[0]; end_loop", "code falls out of a loop"),
        ("jump L0; loop L0:; jump L0", "a loop has no end"),
        ("jump L0; end_loop; L0:", "no loop is open"),
        ("jump L0", "an edge goes to no label"),
        ("jump L1; L1:; jump L0", "an edge goes to no label"),
        ("jump L1; L0:; jump L1; L1:", "no edge goes forward"),
        ("jump L0; L0:; jump L0", "an edge goes back, but not"),
        ("jump L0; loop L0:; jump L1; end_loop; L1:; jump L0", "an edge goes back, but not"),
        ("jump L0; loop L0:; branch_if_none x, L0; jump L0; end_loop", "only a jump may go back"),
        ("branch_if_none x, L0; jump L0; loop L0:; jump L0; end_loop", "a loop is entered from elsewhere"),
        ("branch_if_none x, L1; jump L0; loop L0:; jump L1; L1:; jump L0; end_loop", "an edge enters a loop past"),
        ("put_at[9 0] x, x", "there is no row"),
    ];
    for (text, rule) in cases {
        assert_refused(Code::parse(&format!("x = get[1]; {text}")).verify(), rule);
    }
}

#[test]
fn malformed_instructions() {
    let damaged = |index: usize, inst: Inst| {
        let mut code = Code::parse("x = get[1]; a = sqrt x; branch_if_none x, L0(x); jump L0(a); L0(b):; put[9] b");
        assert_eq!(code.verify(), Ok(()));
        code.insts[index] = inst;
        code.verify()
    };
    assert_refused(damaged(1, Inst::new(Op::Ballot, &[ValueId(1)])), "a value is used before");
    assert_refused(damaged(6, Inst::new(Op::Put(9), &[ValueId(0), ValueId(1)])), "there are more operands");
    assert_refused(damaged(1, Inst::new(Op::Param, &[])), "a label's parameters");
    assert_refused(damaged(5, Inst::new(Op::Get(1), &[])), "a label's parameters");
    assert_refused(damaged(1, Inst::new(Op::Pattern(0), &[])), "there is no such pattern");
    assert_refused(damaged(3, Inst::new(Op::Jump(EdgeId(0)), &[])), "two branches share an edge");
    assert_refused(damaged(3, Inst::new(Op::Jump(EdgeId(2)), &[])), "there is no such edge");
    assert_refused(damaged(4, Inst::new(Op::Label(LabelId(1)), &[])), "there is no such label");
}

#[test]
fn a_job_value_may_stand_anywhere_until_it_is_moved() {
    let text = "per_group:; x = get[1]; branch_if_none x, L0; u = load[c0] 1; jump L0; L0:; put[9] u";
    assert_eq!(Code::parse(text).verify(), Ok(()));
    assert_refused(Kernel::parse(text).verify(), "a definition does not dominate");
}

#[test]
fn malformed_kernels() {
    let verdict = |text| Kernel::parse(text).verify();
    assert_refused(verdict("per_job:; x = get[1]; per_group:"), "an instruction for the whole job");
    assert_refused(verdict("per_group:; p = pattern[0 0 0 0 0 0 0 1]"), "a constant is not among");
    assert_refused(verdict("per_group:; a = load_local 0"), "lanes have no memory");

    let text = "per_group:; x = get[1]; a = sqrt x; jump L0(a); L0(b):";
    for (value, rule) in [(0, "a value that may differ"), (1, "a value that may differ"), (4, "a uniform parameter")] {
        let mut kernel = Kernel::parse(text);
        kernel.same_in_all_lanes[value] = true;
        assert_refused(kernel.verify(), rule);
    }
    let mut kernel = Kernel::parse(text);
    kernel.code.edges.push(Edge { target: LabelId(0), args: Vec::new() });
    assert_refused(kernel.verify(), "an edge has no branch");
}
