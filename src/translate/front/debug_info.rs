//! The instructions of `NonSemantic.Shader.DebugInfo.100` that places and names come from.

use std::ops::Range;

use spirv::Op;

use crate::limits;
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::module::ModuleIndex;

pub(super) const GLOBAL_VARIABLE: u32 = 18;
pub(super) const FUNCTION: u32 = 20;
pub(super) const LEXICAL_BLOCK: u32 = 21;
pub(super) const SCOPE: u32 = 23;
pub(super) const NO_SCOPE: u32 = 24;
pub(super) const DECLARE: u32 = 28;
pub(super) const VALUE: u32 = 29;
pub(super) const SOURCE: u32 = 35;
pub(super) const SOURCE_CONTINUED: u32 = 102;
pub(super) const LINE: u32 = 103;
pub(super) const NO_LINE: u32 = 104;

/// One of them. Its operands count from the first after its number.
#[derive(Clone, Copy)]
pub(super) struct DebugInfo<'a, 'm> {
    module: &'a ModuleIndex<'m>,
    pub number: u32,
    pub operands: Inst<'m>,
}

impl<'a, 'm> DebugInfo<'a, 'm> {
    pub fn of(module: &'a ModuleIndex<'m>, inst: Inst<'m>) -> Option<Self> {
        module.set_of(inst).filter(|set| set.starts_with("NonSemantic.Shader.DebugInfo"))?;
        Some(Self { module, number: inst.literal(1).ok()?, operands: inst.skip(2) })
    }

    fn definition(self, at: usize) -> Option<Inst<'m>> {
        self.module.definition(self.operands.id(at).ok()?)
    }

    /// An operand that is another of them.
    pub fn info(self, at: usize) -> Option<Self> {
        Self::of(self.module, self.definition(at)?)
    }

    pub fn string(self, at: usize) -> Option<&'m str> {
        self.definition(at).filter(|it| it.op == Op::String).map(|it| it.string(0))
    }

    pub fn constant(self, at: usize) -> Option<u32> {
        self.definition(at)?.literal(0).ok()
    }

    /// The file, the line and the columns of a `DebugLine`.
    pub fn line(self) -> Option<(&'m str, u32, Range<u32>)> {
        let (line, last_line) = (self.constant(1)?, self.constant(2)?);
        let (column, last_column) = (self.constant(3).unwrap_or(0), self.constant(4).unwrap_or(0));
        Some((self.info(0)?.string(0)?, line, columns(column, if last_line == line { last_column } else { u32::MAX })))
    }

    /// The `DebugFunction` that a scope is in.
    pub fn function(self) -> Option<Self> {
        let outward =
            std::iter::successors(Some(self), |scope| scope.info(3).filter(|_| scope.number == LEXICAL_BLOCK));
        outward.take(limits::NESTING).find(|scope| scope.number == FUNCTION)
    }

    /// The file and the line that a `DebugFunction` starts at.
    pub fn start(self) -> Option<(&'m str, u32)> {
        Some((self.info(2)?.string(0)?, self.constant(3)?))
    }
}

/// A column of 0 is none.
pub(super) fn columns(first: u32, end: u32) -> Range<u32> {
    if first == 0 { 0..0 } else { first..end.max(first.saturating_add(1)) }
}
