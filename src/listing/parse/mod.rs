//! Reads a listing's text, in our dialect or any of Skia's.
//!
//! [`sections`] reads what is declared, and [`statement`] each op by the text of its row. Names get their slots from
//! the declarations ([`scope`]), or in Skia's listings from how they are used ([`skia`]). No op needs a line of its
//! own, so a listing that has lost its line ends reads like any other, once [`pasted`] has removed its line numbers.

mod cursor;
mod operand;
mod pasted;
mod path;
mod scope;
mod sections;
mod skia;
mod spelling;
mod statement;
#[cfg(test)]
mod tests;
mod types;

use std::str::FromStr;
use std::sync::Arc;

use super::verify::{Flaw, Site};
use super::{Dialect, Instruction, Listing, Port, SourceLine, SourcePlace};
use crate::error::{Error, Result};
use crate::{float_mode, limits};
use cursor::{Cursor, Misread, Parsed, split_while};
use operand::RunEnd;
use path::Piece;
use scope::Scope;
use sections::{Header, WrittenPort};
use statement::Statement;

/// Reads and verifies a listing. An error gives the line and column at fault.
impl FromStr for Listing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() as u64 > limits::FILE_BYTES {
            return Err(Error::limit(format!(
                "the listing is larger than the limit of {} MiB",
                limits::FILE_BYTES >> 20
            )));
        }
        let text = pasted::without_line_numbers(text);
        float_mode::standard(|| read(&text)).map_err(|misread| misread.located_in(&text))
    }
}

fn read(text: &str) -> Parsed<Listing> {
    let mut reader = Reader { cursor: Cursor::new(text), line: 1, place: SourcePlace::default() };
    let mut header = Header::new();
    while reader.advance() && header.read_item(&mut reader.cursor)? {
        reader.place = SourcePlace::default();
    }
    // A mistake ends the sections early, and must be reported before whatever is missing because of it.
    if reader.advance() && !spelling::is_op(reader.cursor.peek_word()) {
        return Err(statement::unknown(reader.cursor, header.keywords()));
    }
    header.finish()?;
    let mut ops = Ops::default();
    header.listing.check_declarations().map_err(|flaw| locate(flaw, &header, &ops))?;
    if header.listing.dialect == Dialect::Declared {
        let mut scope = Scope::new(&header.listing);
        let ports = (ports(&header.inputs, &mut scope)?, ports(&header.outputs, &mut scope)?);
        reader.statements(Some(&mut scope), |statement| ops.push(statement))?;
        (header.listing.inputs, header.listing.outputs) = ports;
    } else {
        let mut statements = Vec::new();
        reader.statements(None, |statement| {
            statements.push(statement);
            Ok(())
        })?;
        if statements.is_empty() {
            return Err(Misread::invalid(reader.cursor.at(), "the listing has no ops"));
        }
        let statements = skia::infer(statements, &header.named_immutables, &mut header.listing)?;
        statements.into_iter().try_for_each(|statement| ops.push(statement))?;
    }
    header.listing.instructions = std::mem::take(&mut ops.instructions);
    header.listing.check().map_err(|flaw| locate(flaw, &header, &ops))?;
    Ok(header.listing)
}

fn ports(written: &[WrittenPort], scope: &mut Scope) -> Parsed<Vec<Port>> {
    let port = |&WrittenPort { key, interpolation, slots: mut cursor, .. }| {
        let first = Piece::read(&mut cursor, Dialect::Declared)?;
        Ok(Port { key, interpolation, slots: operand::declared_run(first, &mut cursor, scope, RunEnd::LastName)? })
    };
    written.iter().map(port).collect()
}

fn locate(flaw: Flaw, header: &Header, ops: &Ops) -> Misread {
    let at = match flaw.site {
        Site::Whole => Some(header.stage_at),
        Site::Constant(index) => header.constants_at.get(index).copied(),
        Site::Input(index) => header.inputs.get(index).map(|port| port.at),
        Site::Output(index) => header.outputs.get(index).map(|port| port.at),
        Site::Resource(index) => header.resources_at.get(index).copied(),
        Site::Variable(index) => header.variables_at.get(index).copied(),
        Site::Op { index, operand } => {
            ops.positions.get(ops.first_positions[index] + operand.map_or(0, |operand| operand + 1)).copied()
        }
    };
    Misread::new(at.unwrap_or(0), flaw.error)
}

/// The instructions, and where they are written.
#[derive(Default)]
struct Ops {
    instructions: Vec<Instruction>,
    /// Of each op, and after it of its operands.
    positions: Vec<usize>,
    first_positions: Vec<usize>,
}

impl Ops {
    fn push(&mut self, statement: Statement) -> Parsed<()> {
        self.first_positions.push(self.positions.len());
        self.positions.push(statement.at);
        self.positions.extend(statement.operands.iter().map(|(at, _)| at));
        self.instructions.push(statement.into_instruction()?);
        Ok(())
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    line: u32,
    /// What the last annotation said.
    place: SourcePlace,
}

impl<'a> Reader<'a> {
    /// Passes line ends, comments and the older dialect's `12.`. Gives false at the end of the text.
    fn advance(&mut self) -> bool {
        let mut starts_line = self.cursor.at() == 0;
        while self.cursor.is_at_line_end() {
            if self.cursor.rest().is_empty() {
                return false;
            }
            if let Some(place) = annotation(self.cursor.next_line()).filter(|_| starts_line) {
                self.place = place;
            }
            (self.line, starts_line) = (self.line + 1, true);
        }
        let (digits, after) = split_while(self.cursor.rest(), |c| c.is_ascii_digit());
        if !digits.is_empty() && after.starts_with('.') {
            self.cursor.take(digits.len() + 1);
        }
        true
    }

    fn statements(
        &mut self,
        mut scope: Option<&mut Scope>,
        mut take: impl FnMut(Statement<'a>) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut count = 0;
        while self.advance() {
            let at = self.cursor.at();
            if sections::is_title(self.cursor) {
                return Err(Misread::invalid(at, "sections must come before the first op"));
            }
            if count == limits::INLINED_INSTRUCTIONS {
                return Err(Misread::new(at, Error::limit(format!("the listing is past the limit of {count} ops"))));
            }
            let mut statement = statement::read(&mut self.cursor, scope.as_deref_mut())?;
            statement.place = Some(Arc::new(SourcePlace { input_line: Some(self.line), ..self.place.clone() }));
            take(statement)?;
            count += 1;
        }
        Ok(())
    }
}

/// `blur.frag:14: sum += weight;`, `blur.frag:14` or `in main`.
fn annotation(comment: &str) -> Option<SourcePlace> {
    let source = comment.match_indices(':').find_map(|(at, _)| {
        let (digits, after) = split_while(&comment[at + 1..], |c| c.is_ascii_digit());
        let line = digits.parse::<u32>().ok().filter(|line| line.to_string() == digits)?;
        let text = match after {
            "" => "",
            // The line holds nothing but spaces.
            ":" => " ",
            _ => after.strip_prefix(": ")?,
        };
        Some(SourceLine { file: comment[..at].into(), line, text: text.into(), ..SourceLine::default() })
    });
    let function = comment.strip_prefix("in ").filter(|name| source.is_none() && !name.contains(' '));
    (source.is_some() || function.is_some()).then(|| SourcePlace {
        function: function.map(Arc::from),
        caller: None,
        source,
        input_line: None,
    })
}
