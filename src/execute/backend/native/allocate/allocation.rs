//! The allocator's decisions, as data.

use std::fmt::Display;

use crate::execute::backend::native::location::{Location, Move, Register};
use crate::execute::backend::native::mir::{Control, MOST_OPERANDS, Program};
use crate::execute::kernel::{EdgeId, LabelId};

/// Where one instruction reads and writes.
#[derive(Clone, Copy)]
pub(in crate::execute::backend::native) struct Placement {
    /// Those past the instruction's operands mean nothing.
    pub operands: [Location; MOST_OPERANDS],
    pub result: Option<Register>,
    /// Where its part of [`Allocation::moves`] ends.
    pub moves_end: u32,
}

pub(in crate::execute::backend::native) struct Allocation {
    /// One for each instruction.
    pub placements: Vec<Placement>,
    /// The spills and reloads that go before the instructions.
    pub moves: Vec<Move>,
    /// What is moved, in this order, when each edge is taken.
    pub edge_moves: Vec<Vec<Move>>,
    /// Where each label's parameters are at the label.
    pub params: Vec<Vec<Location>>,
    pub spill_slots: usize,
}

impl Allocation {
    pub fn moves_before(&self, at: usize) -> &[Move] {
        let start = at.checked_sub(1).map_or(0, |previous| self.placements[previous].moves_end);
        &self.moves[start as usize..self.placements[at].moves_end as usize]
    }

    pub fn moves_on(&self, edge: EdgeId) -> &[Move] {
        &self.edge_moves[edge.0 as usize]
    }

    pub fn params(&self, label: LabelId) -> &[Location] {
        &self.params[label.0 as usize]
    }

    /// The program with locations in place of temporaries, and each edge's moves in place of its arguments.
    pub fn text<S: Copy + Display>(&self, program: &Program<S>) -> String {
        let mut text = String::new();
        for (at, (inst, placement)) in program.insts.iter().zip(&self.placements).enumerate() {
            text.extend(self.moves_before(at).iter().map(|copy| format!("  {copy}\n")));
            let listed = match inst.control() {
                Some(Control::Label(label) | Control::Loop(label)) => strings(self.params(label)),
                Some(Control::Jump(edge) | Control::BranchIfNone(edge)) => strings(self.moves_on(edge)),
                _ => Vec::new(),
            };
            let result = placement.result.map(|register| Location::Register(register).to_string());
            let operands = strings(&placement.operands[..inst.operands().len()]);
            text += &program.line_with(inst, result, &operands, &listed);
            text.push('\n');
        }
        text
    }
}

fn strings(items: &[impl Display]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}
