//! Turns offsets in bytes into indices of words without a shift, which would hide their shape.

use super::code::{Inst, Op, ValueId};
use super::draft::Draft;
use super::prim::Prim;

/// How many instructions deep an offset is looked into.
const DEPTH: u32 = 8;

impl Draft {
    /// A quarter of the value, if the way it is computed shows that it is a multiple of four.
    pub fn quarter(&mut self, value: ValueId) -> Option<ValueId> {
        self.quarter_within(value, DEPTH)
    }

    fn quarter_within(&mut self, value: ValueId, depth: u32) -> Option<ValueId> {
        let (Inst { op, args: [a, b, c, _] }, depth) = (self.code[value], depth.checked_sub(1)?);
        let cannot_wrap = self.facts[value.index()].at_most < u32::MAX;
        let operands = match op {
            Op::Const(bits) => return bits.is_multiple_of(4).then(|| self.word(bits / 4)),
            Op::Prim(Prim::Shl) if cannot_wrap => vec![a, self.word(self.code.constant(b)?.checked_sub(2)?)],
            Op::Prim(Prim::IMul) if cannot_wrap => vec![a, self.quarter_within(b, depth)?],
            Op::Prim(Prim::IAdd | Prim::UMin) if cannot_wrap => {
                vec![self.quarter_within(a, depth)?, self.quarter_within(b, depth)?]
            }
            Op::Prim(Prim::Select) => vec![a, self.quarter_within(b, depth)?, self.quarter_within(c, depth)?],
            _ => return None,
        };
        Some(self.simplified(Inst::new(op, &operands)))
    }
}
