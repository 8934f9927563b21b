//! `STRUCT`, and the names of types.

use rustc_hash::FxHashSet;

use super::{Parser, check_bytes, check_count, new_name};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::script::layout::{Layout, Numbers, Packing, SCALARS, StructLayout};
use crate::script::tokens::{shortened, unknown};

/// A buffer says only later how it is packed, and the struct's offsets may not fit both ways.
pub(super) struct Struct {
    std140: Result<Layout>,
    std430: Result<Layout>,
}

impl Struct {
    fn layout(&self, packing: Packing) -> Result<Layout> {
        match packing {
            Packing::Std140 => self.std140.clone(),
            Packing::Std430 => self.std430.clone(),
        }
    }
}

struct Member<'t> {
    line: u32,
    type_name: &'t str,
    /// None for a struct.
    numbers: Option<Numbers>,
    offset: Option<usize>,
}

impl<'t> Parser<'t> {
    /// That of a struct, a type of numbers or a format.
    pub(super) fn layout_of(&self, name: &str, packing: Packing) -> Result<Layout> {
        match (self.structs.get(name), Numbers::of_name(name)) {
            (Some(known), _) => known.layout(packing),
            (None, Some(numbers)) => Ok(numbers.layout(packing)),
            (None, None) if name.contains(char::is_lowercase) => Err(self.unknown_type(name)),
            (None, None) => Layout::of_format(name),
        }
    }

    fn unknown_type(&self, name: &str) -> Error {
        unknown("type", name, SCALARS.iter().map(|(name, _)| *name).chain(self.structs.keys().map(|name| &**name)))
    }

    pub(super) fn structure(&mut self) -> Result<()> {
        let line = self.tokens.line;
        let name = new_name(&mut self.tokens, &self.structs, "struct")?;
        let stride = self.tokens.accept("STRIDE").then(|| self.bytes()).transpose()?;
        self.tokens.end_statement()?;
        let (mut members, mut names) = (Vec::new(), FxHashSet::default());
        while let Some(type_name) = self.tokens.next_in_block(line)? {
            let member_name = self.tokens.word("a name for the member")?;
            ensure!(names.insert(member_name), "there is already a member called `{}`", shortened(member_name));
            members.push(self.member(type_name)?);
            check_count(members.len(), limits::STRUCT_NUMBERS, "members of a struct")?;
        }
        let [std140, std430] = [Packing::Std140, Packing::Std430].map(|packing| {
            let mut layout = StructLayout::new(packing);
            for member in &members {
                self.add_member(&mut layout, member).map_err(|error| error.at_line(member.line))?;
            }
            layout.finish(stride).map_err(|error| error.at_line(line))
        });
        // What doesn't fit the tighter packing fits neither.
        self.structs.insert(name, Struct { std140, std430: Ok(std430?) });
        Ok(())
    }

    fn member(&mut self, type_name: &'t str) -> Result<Member<'t>> {
        let numbers = match self.structs.contains_key(type_name) {
            true => None,
            false => Some(Numbers::of_name(type_name).ok_or_else(|| self.unknown_type(type_name))?),
        };
        let mut member = Member { line: self.tokens.line, type_name, numbers, offset: None };
        while let Some(option) = self.tokens.next() {
            match (option, &mut member.numbers) {
                ("OFFSET", _) => member.offset = Some(self.bytes()?),
                ("ARRAY_STRIDE", Some(array)) if array.is_array => array.array_stride = Some(self.bytes()?),
                ("ARRAY_STRIDE", _) => bail!("`ARRAY_STRIDE` is for an array"),
                ("MATRIX_STRIDE", Some(matrix)) if matrix.columns > 1 => matrix.matrix_stride = Some(self.bytes()?),
                ("MATRIX_STRIDE", _) => bail!("`MATRIX_STRIDE` is for a matrix"),
                _ => return Err(unknown("option", option, ["OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"])),
            }
        }
        member.numbers.map_or(Ok(()), Numbers::check_strides)?;
        Ok(member)
    }

    fn add_member(&self, layout: &mut StructLayout, member: &Member) -> Result<()> {
        let own = match member.numbers {
            Some(numbers) => numbers.layout(layout.packing()),
            None => self.structs[member.type_name].layout(layout.packing())?,
        };
        layout.add(&own, member.offset)
    }

    /// An offset or a stride.
    fn bytes(&mut self) -> Result<usize> {
        let bytes = self.tokens.unsigned()? as usize;
        check_bytes(bytes).map(|()| bytes)
    }
}
