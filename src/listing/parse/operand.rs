//! Reads the operands of an op.

use super::cursor::{Cursor, Misread, Parsed, is_word_char, shown};
use super::path::{Piece, Span, starts_name};
use super::scope::Scope;
use crate::listing::{Arg, Dialect, Operand, Slots, Space};

/// An operand as far as its own text tells it.
#[derive(Clone)]
pub(super) enum Written<'a> {
    Known(Arg),
    /// Names in one of Skia's listings. Their slots follow from the whole text.
    Names(Vec<Piece<'a>>),
}

/// Tells a comma within a run of slots from one after it.
#[derive(Clone, Copy)]
pub(super) enum RunEnd {
    /// No operand follows after a comma.
    LastName,
    /// One does, so the run ends once it has this many slots, or where the slots stop being adjacent.
    Length(Option<u32>),
}

/// `scope` is None for Skia's listings.
pub(super) fn slots<'a>(
    cursor: &mut Cursor<'a>,
    scope: Option<&mut Scope>,
    operand: Operand,
    end: RunEnd,
) -> Parsed<Written<'a>> {
    let (at, dialect) = (cursor.at(), if scope.is_some() { Dialect::Declared } else { Dialect::Skia });
    let known = |span: Span, space| Ok(Written::Known(Arg::Slots(span.within(space))));
    if cursor.eat("$") {
        return known(Span::read_from(cursor.number()?, at, cursor)?, Space::Stack);
    }
    if !starts_name(cursor.rest()) {
        return Err(cursor.expected("slots, such as `$0..3` or a name"));
    }
    let first = Piece::read(cursor, dialect)?;
    if let Some(span) = first.numbered_as('i')
        && (scope.is_some() || span.len > 1 || cursor.sees("[") || matches!(operand, Operand::Immutable(_)))
    {
        cursor.skip_between('[', ']')?;
        return known(span, Space::Immutable);
    }
    match scope {
        Some(scope) => Ok(Written::Known(Arg::Slots(declared_run(first, cursor, scope, end)?))),
        None => {
            let mut pieces = vec![first];
            while matches!(end, RunEnd::LastName) && eat_comma_before_name(cursor) {
                pieces.push(Piece::read(cursor, dialect)?);
            }
            Ok(Written::Names(pieces))
        }
    }
}

pub(super) fn declared_run(first: Piece, cursor: &mut Cursor, scope: &mut Scope, end: RunEnd) -> Parsed<Slots> {
    let mut run = scope.slots(&first)?;
    loop {
        let mut ahead = *cursor;
        let is_full = matches!(end, RunEnd::Length(Some(len)) if run.len >= len);
        if is_full || !eat_comma_before_name(&mut ahead) {
            return Ok(run);
        }
        let piece = Piece::read(&mut ahead, Dialect::Declared)?;
        match (piece.extend(run, scope.slots(&piece)?), end) {
            (Err(_), RunEnd::Length(_)) => return Ok(run),
            (longer, _) => (run, *cursor) = (longer?, ahead),
        }
    }
}

/// Leaves a comma that stands before an option, such as `lod: $2`.
fn eat_comma_before_name(cursor: &mut Cursor) -> bool {
    let mut name = *cursor;
    if !name.eat(",") || !starts_name(name.rest()) {
        return false;
    }
    let mut after = name;
    after.word();
    if after.sees(":") {
        return false;
    }
    *cursor = name;
    true
}

/// What a number that isn't in hex may stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decimal {
    Integer,
    Float,
    /// Only a point tells that a float is meant.
    Unknown,
}

/// `0x3F800000 (1.0)`, of which the hex counts; or, from a person's hand, `1.0`.
pub(super) fn immediate(cursor: &mut Cursor, decimal: Decimal) -> Parsed<u32> {
    let start = *cursor;
    if cursor.rest().starts_with("0x") {
        let bits = cursor.number()?;
        cursor.skip_between('(', ')')?;
        return Ok(bits);
    }
    let text = cursor.take_while(|c| is_word_char(c) || matches!(c, '.' | '-' | '+'));
    let is_number = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    let float = text.parse::<f32>().ok().filter(|float| is_number && float.is_finite());
    let integer = text.parse::<u32>().ok().or(text.parse().ok().map(i32::cast_unsigned));
    match (decimal, integer, float) {
        _ if text == "0" => cursor.skip_between('(', ')').map(|()| 0),
        (Decimal::Integer, Some(bits), _) => Ok(bits),
        (Decimal::Float, _, Some(float)) => Ok(float.to_bits()),
        (Decimal::Unknown, _, Some(float)) if text.contains('.') => Ok(float.to_bits()),
        (Decimal::Unknown, Some(bits), _) => {
            Err(Misread::invalid(start.at(), format!("{} could be a float or an integer", shown(text)))
                .with_help(format!("write `{text}.0` for the float, or `0x{bits:08X}` for the integer")))
        }
        (Decimal::Integer, ..) => Err(start.expected("an integer")),
        _ => Err(start.expected("an immediate, such as `0x3F800000` or `1.0`")),
    }
}

/// `+16 (label 1 at #22)`, of which only `label 1` counts. Before Skia had labels it wrote `+16 (#22)`, which gives
/// [`Arg::Number`].
pub(super) fn branch_target(cursor: &mut Cursor) -> Parsed<Arg> {
    cursor.take_while(|c| c.is_ascii_digit() || matches!(c, '+' | '-'));
    let bracketed = cursor.eat("(");
    if bracketed && let Some(line) = cursor.number_after("#")? {
        return cursor.expect(")").map(|()| Arg::Number(line));
    }
    cursor.expect("label")?;
    let label = cursor.number()?;
    if cursor.eat("at") {
        cursor.expect("#")?;
        cursor.number()?;
    }
    cursor.expect(if bracketed { ")" } else { "" })?;
    Ok(Arg::Label(label))
}

pub(super) fn swizzle(cursor: &mut Cursor) -> Parsed<Vec<u32>> {
    let start = *cursor;
    let components: Option<Vec<u32>> = cursor.word().chars().map(|c| "xyzw".find(c).map(|at| at as u32)).collect();
    components.filter(|components| !components.is_empty()).ok_or_else(|| start.expected("some of `xyzw`"))
}

pub(super) fn shuffle(cursor: &mut Cursor) -> Parsed<Vec<u32>> {
    let mut components = vec![cursor.number()?];
    while cursor.sees_digit() {
        components.push(cursor.number()?);
    }
    Ok(components)
}

/// The text of a trace op. Skia's all end in the same words, which matters where the line ends are lost.
pub(super) fn free_text<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    const LAST_WORDS: &str = " is true";
    let rest = cursor.rest();
    let end = rest.char_indices().find(|&(at, c)| matches!(c, '\n' | ';') || rest[..at].ends_with(LAST_WORDS));
    cursor.take(end.map_or(rest.len(), |(at, _)| at)).trim_end()
}
