//! Wraps a kernel in a loop over a row of tiles.
//!
//! A short kernel then pays once a row for being started, and hoisting moves what depends on y alone out of the loop.

use crate::execute::kernel::{Code, Edge, EdgeId, Inst, LabelId, Op, Prim, ValueId};

/// The most tiles of one run.
pub(crate) const SWEPT_TILES: u32 = 64;

/// The rows of the exchange area that steer a sweep.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    /// The input that moves on with each tile. No other may be read, but for `fixed`.
    pub moving: u32,
    pub fixed: u32,
    /// Their first words say how far it moves, and for how many tiles. There is always at least one.
    pub step: u32,
    pub tiles: u32,
}

impl Sweep {
    /// The code must not yield but for fuel, nor use its lanes' own memory. Each tile writes one row further on than the one before.
    pub fn around(self, mut code: Code) -> Code {
        let body = std::mem::take(&mut code.insts);
        let (head, exit) = (LabelId(code.params.len() as u32), LabelId(code.params.len() as u32 + 1));
        let [enter, leave, repeat] = [0, 1, 2].map(|at| EdgeId(code.edges.len() as u32 + at));
        let mut emit = |op, operands: &[ValueId]| {
            code.insts.push(Inst::new(op, operands));
            ValueId(code.insts.len() as u32 - 1)
        };
        let [zero, one] = [0, 1].map(|bits| emit(Op::Const(bits), &[]));
        let [start, fixed] = [self.moving, self.fixed].map(|row| emit(Op::Get(row), &[]));
        let [step, tiles] = [self.step, self.tiles].map(|row| emit(Op::GetFirst(row), &[]));
        let [_, _, tile, position] = [Op::Jump(enter), Op::Loop(head), Op::Param, Op::Param].map(|op| emit(op, &[]));

        let mut new: Vec<ValueId> = Vec::with_capacity(body.len());
        for inst in body {
            let operands = inst.args.map(|operand| new.get(operand.index()).copied().unwrap_or_default());
            new.push(match inst.op {
                Op::Get(row) if row == self.moving => position,
                Op::Get(row) if row == self.fixed => fixed,
                Op::Put(first) => emit(Op::PutAt { first, count: SWEPT_TILES as u16 }, &[operands[0], tile]),
                op => emit(op, &operands[..op.arity()]),
            });
        }

        let next = [[tile, one], [position, step]].map(|terms| emit(Op::Prim(Prim::IAdd), &terms));
        let goes_on = emit(Op::Prim(Prim::SLt), &[next[0], tiles]);
        emit(Op::BranchIfNone(leave), &[goes_on]);
        [Op::Jump(repeat), Op::EndLoop, Op::Label(exit)].into_iter().for_each(|op| _ = emit(op, &[]));
        let values = code.edges.iter_mut().flat_map(|edge| &mut edge.args).chain(code.params.iter_mut().flatten());
        values.for_each(|value| *value = new[value.index()]);
        code.params.extend([vec![tile, position], Vec::new()]);
        let edges = [(head, vec![zero, start]), (exit, Vec::new()), (head, next.to_vec())];
        code.edges.extend(edges.map(|(target, args)| Edge { target, args }));
        code
    }
}
