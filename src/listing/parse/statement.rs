//! Reads one op by following the text of its row.

use std::sync::Arc;

use super::cursor::{Cursor, Misread, Parsed, shown};
use super::operand::{self, Decimal, RunEnd, Written};
use super::scope::Scope;
use super::spelling::{self, Spelling};
use crate::error::Error;
use crate::listing::print::{Hole, next_hole};
use crate::listing::*;

/// An op as it is written.
pub(super) struct Statement<'a> {
    pub at: usize,
    pub spelling: Spelling,
    /// Each with its position: the row's operands, then one for each of `keys`.
    pub operands: Vec<(usize, Written<'a>)>,
    keys: Vec<Key>,
    /// The columns and rows that the text gives for each matrix.
    matrices: Vec<(usize, [u32; 2])>,
    pub place: Option<Arc<SourcePlace>>,
}

pub(super) fn read<'a>(cursor: &mut Cursor<'a>, mut scope: Option<&mut Scope>) -> Parsed<Statement<'a>> {
    let start = *cursor;
    let name = cursor.word();
    let mut farthest: Option<Misread> = None;
    for &spelling in spelling::of(name) {
        if spelling.row.op == Op::Invoke {
            let error =
                Error::unsupported(format!("`{name}` calls another Skia effect, which a listing does not hold"));
            return Err(Misread::new(start.at(), error));
        }
        let (mut ahead, mut statement) = (*cursor, Statement::new(start.at(), spelling));
        match statement.read_text(&mut ahead, scope.as_deref_mut()) {
            Ok(()) => {
                *cursor = ahead;
                return Ok(statement);
            }
            Err(misread) if farthest.as_ref().is_none_or(|other| other.at < misread.at) => farthest = Some(misread),
            Err(_) => {}
        }
    }
    Err(farthest.map_or_else(|| unknown(start, &[]), |misread| Misread::new(misread.at, misread.error.within(name))))
}

/// `others` are the words besides ops that could stand here.
pub(super) fn unknown(cursor: Cursor, others: &[&'static str]) -> Misread {
    let name = cursor.peek_word();
    if name.is_empty() || cursor.sees_digit() {
        return cursor.expected("an op");
    }
    let message =
        format!("{} is not an op{}", shown(name), if others.is_empty() { "" } else { " or a keyword of this section" });
    Misread::invalid(cursor.at(), message).suggesting(name, spelling::names().chain(others.iter().copied()))
}

impl<'a> Statement<'a> {
    pub fn new(at: usize, spelling: Spelling) -> Self {
        let operands = vec![(at, Written::Names(Vec::new())); spelling.row.operands.len()];
        Self { at, spelling, operands, keys: Vec::new(), matrices: Vec::new(), place: None }
    }

    fn read_text(&mut self, cursor: &mut Cursor<'a>, mut scope: Option<&mut Scope>) -> Parsed<()> {
        let row = self.spelling.row;
        let mut template = row.text;
        if row.operands.is_empty() && cursor.is_at_line_end() {
            return Ok(());
        }
        while let Some((literal, hole, rest)) = next_hole(template) {
            cursor.expect(literal)?;
            let (at, scope) = (cursor.at(), scope.as_deref_mut());
            match hole {
                Hole::Operand(index) => self.operands[index] = (at, self.operand(index, rest, cursor, scope)?),
                Hole::Matrix(index) => {
                    self.matrices.push((at, matrix_size(cursor)?));
                    cursor.expect("(")?;
                    self.operands[index] = (at, self.operand(index, ")", cursor, scope)?);
                    cursor.expect(")")?;
                }
                Hole::Options => self.options(cursor, scope)?,
            }
            template = rest;
        }
        for index in (1..row.operands.len()).filter(|&index| !row.shows(index)) {
            self.operands[index] = self.operands[0].clone();
        }
        cursor.expect(template)
    }

    /// `after` is what follows it in the row's text.
    fn operand(
        &self,
        index: usize,
        after: &str,
        cursor: &mut Cursor<'a>,
        scope: Option<&mut Scope>,
    ) -> Parsed<Written<'a>> {
        let Spelling { row, ty, .. } = self.spelling;
        Ok(Written::Known(match row.operands[index] {
            Operand::Immediate => Arg::Immediate(operand::immediate(cursor, decimal(row.op, ty))?),
            Operand::Number => Arg::Number(cursor.number()?),
            Operand::Label if row.op == Op::Label => Arg::Label(cursor.number()?),
            Operand::Label => operand::branch_target(cursor)?,
            Operand::Swizzle => Arg::Components(operand::swizzle(cursor)?),
            Operand::Shuffle => Arg::Components(operand::shuffle(cursor)?),
            Operand::Image => resource(cursor, scope)?,
            Operand::Combine => Arg::Combine(cursor.named("a way to combine values", &Combine::NAMES)?),
            Operand::Text if row.op == Op::Printf => Arg::Text(cursor.quoted()?.into()),
            Operand::Text => Arg::Text(operand::free_text(cursor).into()),
            slots => {
                let len = || self.slots_of(index).or_else(|| self.texel_coordinates(scope.as_deref()?));
                let end = if after.starts_with(',') { RunEnd::Length(len()) } else { RunEnd::LastName };
                return operand::slots(cursor, scope, slots, end);
            }
        }))
    }

    fn options(&mut self, cursor: &mut Cursor<'a>, mut scope: Option<&mut Scope>) -> Parsed<()> {
        while cursor.eat(",") {
            let at = cursor.at();
            let known: Vec<_> =
                Key::NAMES.into_iter().filter(|(key, _)| self.spelling.row.options.contains(key)).collect();
            let key = cursor.named("one of the op's options", &known)?;
            cursor.expect(":")?;
            let value = match key {
                Key::Sampler => Written::Known(resource(cursor, scope.as_deref_mut())?),
                _ => operand::slots(cursor, scope.as_deref_mut(), Operand::In(Size::Free), RunEnd::LastName)?,
            };
            self.keys.push(key);
            self.operands.push((at, value));
        }
        Ok(())
    }

    /// From the name, or else from the first operand that is known and shows it.
    fn width(&self) -> Option<u32> {
        let Spelling { row, ty, width } = self.spelling;
        let shown_by = |(operand, (_, written)): (&Operand, &(usize, Written))| match (operand.size(), written) {
            (Some(Size::Each), Written::Known(Arg::Slots(slots))) => Some(slots.len.div_ceil(ty.slots())),
            (Some(Size::Narrow), Written::Known(Arg::Slots(slots))) => Some(slots.len),
            _ => None,
        };
        width.or_else(|| row.operands.iter().zip(&self.operands).find_map(shown_by))
    }

    /// The slots that an operand must have, if the row and the width tell.
    pub fn slots_of(&self, index: usize) -> Option<u32> {
        match self.spelling.row.operands.get(index)?.size()? {
            Size::Fixed(slots) => Some(slots),
            // A buffer's run can be long enough to overflow, and is then too long for its other operand.
            size => size.slots(self.spelling.ty, self.width().filter(|&width| width <= crate::limits::LISTING_SLOTS)?),
        }
    }

    fn texel_coordinates(&self, scope: &Scope) -> Option<u32> {
        self.operands.iter().find_map(|(_, written)| match written {
            Written::Known(Arg::Resource(index)) => scope.resources[*index as usize].image().map(texel_coordinates),
            _ => None,
        })
    }

    /// Every name must have been given its slots.
    pub fn into_instruction(self) -> Parsed<Instruction> {
        let (Spelling { row, ty, .. }, width) = (self.spelling, self.width().unwrap_or(1));
        let mut known = self.operands.into_iter().filter_map(|(_, written)| match written {
            Written::Known(arg) => Some(arg),
            Written::Names(_) => None,
        });
        let args = known.by_ref().take(row.operands.len()).collect();
        let options = self.keys.into_iter().zip(known).collect();
        let instruction = Instruction { row, ty, width, args, options, place: self.place };
        if !self.matrices.is_empty() {
            for ((at, [columns, rows]), fitting) in self.matrices.into_iter().zip(matrix_sizes(&instruction)) {
                if [columns, rows] != fitting {
                    let message =
                        format!("`mat{columns}x{rows}` does not fit the op's name and the slots of its factors");
                    return Err(Misread::invalid(at, message));
                }
            }
        }
        Ok(instruction)
    }
}

fn decimal(op: Op, ty: Type) -> Decimal {
    match op {
        Op::Math(_) if ty.is_float() => Decimal::Float,
        Op::Math(_) | Op::Mask(MaskOp::Case) => Decimal::Integer,
        _ => Decimal::Unknown,
    }
}

fn matrix_size(cursor: &mut Cursor) -> Parsed<[u32; 2]> {
    let start = *cursor;
    let size = |word: &str| {
        let (columns, rows) = word.strip_prefix("mat")?.split_once('x')?;
        Some([columns.parse().ok()?, rows.parse().ok()?])
    };
    size(cursor.word()).ok_or_else(|| start.expected("a matrix, such as `mat2x2($0..3)`"))
}

fn resource(cursor: &mut Cursor, scope: Option<&mut Scope>) -> Parsed<Arg> {
    let at = cursor.at();
    let scope = scope.ok_or_else(|| Misread::invalid(at, "a listing without a `[shader]` section has no images"))?;
    scope.image_or_sampler(super::path::read_name(cursor, Dialect::Declared)?, at).map(Arg::Resource)
}
