//! Replaces what Skia's listings have and a [`Listing`] lacks by ops and variables that do the same.

use super::{is_uniform, names};
use crate::listing::parse::cursor::{Misread, Parsed};
use crate::listing::parse::operand::Written;
use crate::listing::parse::path::{Piece, Span};
use crate::listing::parse::spelling::Spelling;
use crate::listing::parse::statement::Statement;
use crate::listing::*;

/// The variable that holds every `v` slot, if any is accessed indirectly.
const ALL_UNNAMED: &str = "[unnamed].slots";
/// How far past the last `v` slot that the text mentions an array may go on.
const UNNAMED_ROOM: u32 = 256;
/// The uniform that holds every `u` slot.
const ALL_UNIFORMS: &str = "u";
/// The variable through which the stack is accessed indirectly.
const STACK_COPY: &str = "[stack].slots";

pub(super) fn all<'a>(
    statements: Vec<Statement<'a>>,
    named_immutables: &[(Piece<'a>, u32)],
) -> Parsed<Vec<Statement<'a>>> {
    // Named immutables lay among the variables, so each becomes one that is filled before the first op.
    let fill = |&(piece, bits): &(Piece<'a>, u32)| copy(piece.at, 1, Written::Names(vec![piece]), Arg::Immediate(bits));
    let mut statements = without_indirect_stack(named_immutables.iter().map(fill).chain(with_labels(statements)?));
    if is_nameless(&statements) {
        number_slots(&mut statements);
    }
    Ok(statements)
}

/// Puts a label before each op that a branch names by its number.
fn with_labels(mut statements: Vec<Statement>) -> Parsed<Vec<Statement>> {
    let label_row = Row::all(Op::Label, Type::Int).next().expect("the table has labels");
    let has_labels = statements.iter().any(|statement| statement.spelling.row.op == Op::Label);
    let mut branches_to = vec![None; statements.len() + 1];
    for branch in statements.iter_mut().filter(|statement| matches!(statement.spelling.row.op, Op::Branch(_))) {
        if let (at, Written::Known(target)) = &mut branch.operands[0]
            && let Arg::Number(number) = *target
        {
            let Some(first) = branches_to.get_mut((number as usize).wrapping_sub(1)).filter(|_| !has_labels) else {
                let wrong = if has_labels { "a listing with labels must branch to one" } else { "there is no such op" };
                return Err(Misread::invalid(*at, wrong));
            };
            (*first, *target) = (Some((*at, number)), Arg::Label(number));
        }
    }
    let label = |(at, number)| {
        let mut label = Statement::new(at, Spelling { row: label_row, ty: Type::Int, width: Some(1) });
        label.operands[0].1 = Written::Known(Arg::Label(number));
        label
    };
    let mut statements = statements.into_iter();
    Ok(branches_to.into_iter().flat_map(|branch| [branch.map(label), statements.next()]).flatten().collect())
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
fn without_indirect_stack<'a>(statements: impl Iterator<Item = Statement<'a>>) -> Vec<Statement<'a>> {
    let (mut rewritten, mut top) = (Vec::new(), 0);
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
