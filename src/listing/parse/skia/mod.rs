//! Works out what Skia's listings leave unsaid: how large each name is, and which names are neighbours.
//!
//! [`rewrite`] first replaces what a [`Listing`] cannot hold. [`leaves`] gathers what the runs of slots show.
//! [`variables`] and [`uniforms`] lay the names out, with the arrays and structs that [`nesting`] finds in them.

mod leaves;
mod nesting;
mod rewrite;
#[cfg(test)]
mod tests;
mod uniforms;
mod variables;

use super::cursor::{Misread, Parsed};
use super::operand::Written;
use super::path::Piece;
use super::statement::Statement;
use crate::listing::*;
use leaves::{Leaves, Usage};

/// Declares the variables and uniforms in `listing`, and gives every name in the ops its slots.
pub(super) fn infer<'a>(
    statements: Vec<Statement<'a>>,
    named_immutables: &[(Piece<'a>, u32)],
    listing: &mut Listing,
) -> Parsed<Vec<Statement<'a>>> {
    let (mut variables, mut uniforms) = (Leaves::default(), Leaves::of_uniforms());
    let mut statements = rewrite::all(statements, named_immutables)?;
    let mut burst = 0;
    for statement in &statements {
        let row = statement.spelling.row;
        let fills = row.op == Op::Move(MoveOp::Zero) || row.op == Op::Move(MoveOp::Copy) && row.takes_immediate();
        let writes_names =
            matches!((row.operands, &statement.operands[..]), ([Operand::Out(_), ..], [(_, Written::Names(_)), ..]));
        burst += u32::from(!writes_names && row.op != Op::Nothing);
        for (index, pieces) in names(statement) {
            let usage = Usage {
                len: statement.slots_of(index),
                likely_len: swizzled_len(statement),
                is_indirect: indirect_base(row) == Some(index),
                is_written: writes_names && index == 0,
                fills,
                burst,
            };
            if is_uniform(row, index) { &mut uniforms } else { &mut variables }.add(pieces, usage)?;
        }
    }
    listing.variables = variables::lay_out(&mut variables)?;
    listing.resources.extend(uniforms::lay_out(&mut uniforms)?);
    for statement in &mut statements {
        for (index, (_, written)) in statement.operands.iter_mut().enumerate() {
            if let Written::Names(pieces) = written {
                let is_uniform = is_uniform(statement.spelling.row, index);
                let (leaves, space) =
                    if is_uniform { (&uniforms, Space::Buffer(0)) } else { (&variables, Space::Variable) };
                *written = Written::Known(Arg::Slots(resolve(pieces, leaves, space, statement.at)?));
            }
        }
    }
    Ok(statements)
}

fn resolve(pieces: &[Piece], leaves: &Leaves, space: Space, at: usize) -> Parsed<Slots> {
    let mut run = None;
    for piece in pieces {
        let slots = piece.within(leaves.span_of(piece.name).within(space))?;
        run = Some(run.map_or(Ok(slots), |run| piece.extend(run, slots))?);
    }
    run.ok_or_else(|| Misread::invalid(at, "an operand is missing"))
}

fn names<'s, 'a>(statement: &'s Statement<'a>) -> impl Iterator<Item = (usize, &'s [Piece<'a>])> + Clone {
    statement.operands.iter().enumerate().filter_map(|(index, (_, written))| match written {
        Written::Names(pieces) => Some((index, &pieces[..])),
        Written::Known(_) => None,
    })
}

fn is_uniform(row: &Row, operand: usize) -> bool {
    matches!(row.operands.get(operand), Some(Operand::Uniform(_) | Operand::Field(_)))
}

/// Skia shows as many slots of what it swizzles as the components need.
fn swizzled_len(statement: &Statement) -> Option<u32> {
    let (_, Written::Known(Arg::Components(offsets))) = statement.operands.last()? else { return None };
    let needed = offsets.iter().max()?.saturating_add(1).max(offsets.len() as u32);
    Some(needed.min(crate::limits::LISTING_SLOTS))
}
