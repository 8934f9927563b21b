//! Wraps a kernel in a loop over a row of tiles, or over the parts of a row of workgroups.
//!
//! A short kernel then pays once a row for being started, and hoisting moves what doesn't change along the row out of
//! the loop.

use indexmap::IndexMap;

use crate::execute::kernel::{Code, Edge, EdgeId, Inst, LabelId, Op, Prim, ValueId};

/// The most tiles of one run, if the kernel has outputs.
pub(crate) const SWEPT_TILES: u32 = 64;

/// The rows of the exchange area that steer a sweep.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    /// Reads the input that moves on with each tile. All others stay as they are.
    pub moving: Op,
    /// Their first words say how far it moves, and for how many tiles. There is always at least one.
    pub step: u32,
    pub tiles: u32,
}

impl Sweep {
    /// The code must not yield but for fuel, nor use its lanes' own memory. Each tile writes one row further on than the
    /// one before.
    pub fn around(self, mut code: Code) -> Code {
        let body = std::mem::take(&mut code.insts);
        // These come after the body's own labels and edges.
        let [head, exit] = [0, 1].map(|number| LabelId(code.params.len() as u32 + number));
        let [enter, leave, repeat] = [0, 1, 2].map(|number| EdgeId(code.edges.len() as u32 + number));
        let mut emit = |op, operands: &[ValueId]| code.push(Inst::new(op, operands));

        let [zero, one] = [0, 1].map(|bits| emit(Op::Const(bits), &[]));
        let start = emit(self.moving, &[]);
        let mut fixed: IndexMap<Op, ValueId> = IndexMap::new();
        for op in body.iter().map(|inst| inst.op).filter(|&op| op != self.moving) {
            if matches!(op, Op::Get(_) | Op::GetFirst(_)) {
                fixed.entry(op).or_insert_with(|| emit(op, &[]));
            }
        }
        let [step, tiles] = [self.step, self.tiles].map(|row| emit(Op::GetFirst(row), &[]));
        emit(Op::Jump(enter), &[]);
        emit(Op::Loop(head), &[]);
        let (tile, position) = (emit(Op::Param, &[]), emit(Op::Param, &[]));

        let mut copies: Vec<ValueId> = Vec::with_capacity(body.len());
        for inst in body {
            let inst = inst.map_operands(|operand| copies[operand.index()]);
            copies.push(match inst.op {
                op if op == self.moving => position,
                op @ (Op::Get(_) | Op::GetFirst(_)) => fixed[&op],
                Op::Put(first) => emit(Op::PutAt { first, count: SWEPT_TILES as u16 }, &[inst.operands()[0], tile]),
                op => emit(op, inst.operands()),
            });
        }

        let next_tile = emit(Op::Prim(Prim::IAdd), &[tile, one]);
        let next_position = emit(Op::Prim(Prim::IAdd), &[position, step]);
        let goes_on = emit(Op::Prim(Prim::SLt), &[next_tile, tiles]);
        emit(Op::BranchIfNone(leave), &[goes_on]);
        emit(Op::Jump(repeat), &[]);
        emit(Op::EndLoop, &[]);
        emit(Op::Label(exit), &[]);

        let args = code.edges.iter_mut().flat_map(|edge| &mut edge.args);
        for value in args.chain(code.params.iter_mut().flatten()) {
            *value = copies[value.index()];
        }
        code.params.extend([vec![tile, position], Vec::new()]);
        code.edges.extend([
            Edge { target: head, args: vec![zero, start] },
            Edge { target: exit, args: Vec::new() },
            Edge { target: head, args: vec![next_tile, next_position] },
        ]);
        code
    }
}
