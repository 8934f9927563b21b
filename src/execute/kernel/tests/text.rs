//! The printer and the parser.

use crate::execute::kernel::{Code, Inst, Kernel, Op, Prim, ValueId};

const EVERY_OP: &str = "\
local_words[4]
per_job:
    v0 = pattern[0 1 2 3 4 5 6 70]
    v1 = load[c0] 3 // uniform
    v2 = double.sqrt.high v1, 0x7ff00000 // uniform
per_group:
    v3 = get[1]
    v4 = get_first[2] // uniform
    jump L0(v3, -1)
    loop L0(v5, v6):
        tick[0] v5
        v7 = fma v5, -0.25, v2
        v8 = quad[1 0 3 3] v7
        v9 = shuffle v8, v0
        v10 = ballot v9
        branch_if_none v6, L1(v10)
        v11 = load_pair[m2 1] v4 // uniform
        store[m2] v3, v11, v6
        jump L0(v7, 0)
    end_loop
    L1(v12):
    store_local 0, v12, 0x80000000
    v13 = load_local v3
    put[9] v13
    yield[1]
    put_at[9 64] v13, v4
";

#[test]
fn a_kernel_prints_as_it_was_read() {
    let kernel = Kernel::parse(EVERY_OP);
    assert_eq!(kernel.verify(), Ok(()));
    assert_eq!(kernel.to_string(), EVERY_OP);
}

#[test]
fn every_primitive_has_its_own_name() {
    for prim in Prim::all() {
        let mut code = Code::default();
        let x = code.push(Inst::new(Op::Get(1), &[]));
        code.push(Inst::new(Op::Prim(prim), &[x; 4][..prim.arity()]));
        assert_eq!(Code::parse(&code.to_string()).insts, code.insts, "{prim:?}");
    }
}

#[test]
fn a_constant_keeps_every_bit() {
    let floats = [1e-4, 0.1, -1.0, 9_999_999.0, 1e7, f32::INFINITY, f32::NAN, -0.0, 1e-40].map(f32::to_bits);
    for bits in floats.into_iter().flat_map(|bits| [bits - 1, bits, bits + 1]).chain([0, 65_536, 65_537, u32::MAX]) {
        let insts = vec![Inst::new(Op::Const(bits), &[]), Inst::new(Op::Put(9), &[ValueId(0)])];
        let code = Code { insts, ..Code::default() };
        assert_eq!(Code::parse(&code.to_string()).insts, code.insts, "{bits:#x}");
    }
}
