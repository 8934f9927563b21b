//! Works out what Skia's listings leave unsaid: how large each name is, and which names are neighbours.
//!
//! [`leaves`] gathers what the runs of slots show. [`variables`] and [`uniforms`] lay the names out, with the arrays and
//! structs that [`nesting`] finds in them.

mod leaves;
mod nesting;
mod uniforms;
mod variables;

use super::cursor::{Fault, Parsed};
use super::operand::Written;
use super::path::{Piece, Span};
use super::spelling::Spelling;
use super::statement::Statement;
use crate::listing::*;
use leaves::{Leaves, Usage};

/// The variable that holds every `v` slot, if any is accessed indirectly.
const ALL_UNNAMED: &str = "[unnamed].slots";
/// How far past the last `v` slot that the text mentions an array may go on.
const UNNAMED_ROOM: u32 = 256;
/// The uniform that holds every `u` slot.
const ALL_UNIFORMS: &str = "u";
/// The variable through which the stack is accessed indirectly.
const STACK_COPY: &str = "[stack].slots";

/// Named immutables lay among the variables, so each becomes one that is filled before the first op.
pub(super) fn initializers<'a>(named_immutables: &[(Piece<'a>, u32)]) -> Vec<Statement<'a>> {
    let fill = |&(piece, bits): &(Piece<'a>, u32)| copy(piece.at, 1, Written::Names(vec![piece]), Arg::Immediate(bits));
    named_immutables.iter().map(fill).collect()
}

/// Declares the variables and uniforms in `listing`, and gives every name in the ops its slots.
pub(super) fn infer<'a>(statements: Vec<Statement<'a>>, listing: &mut Listing) -> Parsed<Vec<Statement<'a>>> {
    let (mut variables, mut uniforms) = (Leaves::default(), Leaves::default());
    let mut statements = without_indirect_stack(statements);
    if is_nameless(&statements) {
        number_slots(&mut statements);
    }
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
    run.ok_or_else(|| Fault::invalid(at, "an operand is missing"))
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
    match &statement.operands.last()?.1 {
        Written::Known(Arg::Components(offsets)) => {
            Some(offsets.iter().max()?.saturating_add(1).max(offsets.len() as u32))
        }
        _ => None,
    }
}

fn copy<'a>(at: usize, width: u32, to: Written<'a>, from: Arg) -> Statement<'a> {
    let row = Row::all(Op::Move(MoveOp::Copy), Type::Int).find(|row| row.operands[1].accepts(&from));
    let row = row.expect("immediates and the stack can be copied");
    let mut statement = Statement::new(at, Spelling { row, ty: Type::Int, width: Some(width) });
    statement.operands = vec![(at, to), (at, Written::Known(from))];
    statement
}

fn part_of(name: &str, part: Span, at: usize) -> Piece<'_> {
    Piece { at, name, part: Some(part), numbered: None }
}

/// Skia indexes a value that has no variable where it lies on the stack, and doesn't say where it ends. Only variables
/// can be indexed here, so the stack from there up is first copied to one.
fn without_indirect_stack(statements: Vec<Statement>) -> Vec<Statement> {
    let (mut rewritten, mut top) = (Vec::with_capacity(statements.len()), 0);
    for mut statement in statements {
        let on_stack = |written: &Written| match written {
            Written::Known(Arg::Slots(slots)) if slots.space == Space::Stack => Some(*slots),
            _ => None,
        };
        top =
            statement.operands.iter().filter_map(|(_, written)| on_stack(written)).map(Slots::end).fold(top, u32::max);
        if statement.spelling.row.op == Op::Move(MoveOp::FromIndirect)
            && let (at, written) = &mut statement.operands[1]
            && let Some(base) = on_stack(written)
        {
            let first = |len| Written::Names(vec![part_of(STACK_COPY, Span { start: 0, len }, *at)]);
            let len = top - base.start;
            let mut copy = copy(*at, len, first(len), Arg::Slots(Slots { len, ..base }));
            copy.place = statement.place.clone();
            rewritten.push(copy);
            *written = first(base.len);
        }
        rewritten.push(statement);
    }
    rewritten
}

/// `v1` is a slot in a listing without names, and in any other a variable of any size.
fn is_nameless(statements: &[Statement]) -> bool {
    let mut pieces = statements.iter().flat_map(|statement| {
        names(statement).flat_map(|(index, pieces)| {
            let len = statement.slots_of(index);
            pieces.iter().filter(|piece| piece.name != STACK_COPY).map(move |piece| (piece, len))
        })
    });
    pieces.clone().any(|(piece, _)| piece.numbered.is_some_and(|span| span.len > 1))
        || pieces.all(|(piece, len)| piece.numbered.is_some() && len.is_none_or(|len| len == 1))
}

fn number_slots(statements: &mut Vec<Statement>) {
    let unnamed = |statement: &Statement, index| match &statement.operands[index] {
        (_, Written::Names(pieces)) if pieces.len() == 1 && !is_uniform(statement.spelling.row, index) => {
            pieces[0].numbered_as('v')
        }
        _ => None,
    };
    let is_indexed =
        statements.iter().any(|it| indirect_base(it.spelling.row).is_some_and(|base| unnamed(it, base).is_some()));
    let mut end = 0;
    for statement in statements.iter_mut() {
        for index in 0..statement.operands.len() {
            let (span, is_uniform) = (unnamed(statement, index), is_uniform(statement.spelling.row, index));
            let (_, written) = &mut statement.operands[index];
            end = end.max(span.map_or(0, Span::end));
            match (span, &mut *written) {
                (Some(span), _) if !is_indexed => *written = Written::Known(Arg::Slots(span.within(Space::Unnamed))),
                (_, Written::Names(pieces)) => {
                    let (letter, name) = if is_uniform { ('u', ALL_UNIFORMS) } else { ('v', ALL_UNNAMED) };
                    for piece in pieces {
                        *piece = piece.numbered_as(letter).map_or(*piece, |span| part_of(name, span, piece.at));
                    }
                }
                _ => {}
            }
        }
    }
    if is_indexed {
        // As an op, the room is still there when the listing is printed and read again.
        let room = part_of(ALL_UNNAMED, Span { start: end, len: UNNAMED_ROOM }, 0);
        statements.insert(0, copy(0, UNNAMED_ROOM, Written::Names(vec![room]), Arg::Immediate(0)));
    }
}
