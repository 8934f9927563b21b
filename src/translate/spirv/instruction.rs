//! Checked access to an instruction's operands.

use rspirv::dr::{Instruction, Operand};
use spirv::{Capability, Op};

use crate::error::{Error, Result};

pub(crate) type Id = u32;

#[derive(Clone, Copy)]
pub(crate) struct Inst<'m> {
    raw: &'m Instruction,
    /// Its place in the module.
    pub index: usize,
    pub op: Op,
    pub operands: &'m [Operand],
}

impl<'m> Inst<'m> {
    pub fn new(raw: &'m Instruction, index: usize) -> Self {
        Self { raw, index, op: raw.class.opcode, operands: &raw.operands }
    }

    /// The same without its first operands, as for the operation inside `OpExtInst` or `OpSpecConstantOp`.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.operands.get(count..).unwrap_or(&[]), ..self }
    }

    pub fn result(self) -> Id {
        self.raw.result_id.unwrap_or(0)
    }

    pub fn result_type(self) -> Id {
        self.raw.result_type.unwrap_or(0)
    }

    pub fn id(self, at: usize) -> Result<Id> {
        self.operands.get(at).and_then(Operand::id_ref_any).ok_or_else(|| Error::invalid("an id is missing"))
    }

    pub fn ids(self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }

    pub fn wide_literal(self, at: usize) -> Result<u64> {
        match self.operands.get(at) {
            Some(Operand::LiteralBit32(bits) | Operand::LiteralExtInstInteger(bits)) => Ok((*bits).into()),
            Some(Operand::LiteralBit64(bits)) => Ok(*bits),
            _ => Err(Error::invalid("a literal number is missing")),
        }
    }

    pub fn literal(self, at: usize) -> Result<u32> {
        self.wide_literal(at).map(|bits| bits as u32)
    }

    pub fn literals(self) -> Result<Vec<u32>> {
        (0..self.operands.len()).map(|at| self.literal(at)).collect()
    }

    pub fn string(self, at: usize) -> &'m str {
        if let Some(Operand::LiteralString(text)) = self.operands.get(at) { text } else { "" }
    }

    /// The capabilities of which a module must declare one to have this instruction.
    pub fn capabilities(self) -> &'m [Capability] {
        self.raw.class.capabilities
    }

    /// The extensions that bring it, where the grammar names them here and not with its capability.
    pub fn extensions(self) -> &'m [&'static str] {
        self.raw.class.extensions
    }
}
