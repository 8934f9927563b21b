//! Names of slots as they are written (`a[2].m(0..3)`), and the part of a shape that each leads to.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Misread, Parsed, is_word_char, shown, split_while};
use crate::error::Error;
use crate::limits;
use crate::listing::{DataShape, Dialect, Form, Member, Slots, Space, WRAPPER};

/// The first and the number of some slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn end(self) -> u32 {
        self.start + self.len
    }

    pub fn within(self, space: Space) -> Slots {
        Slots { space, start: self.start, len: self.len }
    }

    /// Reads the `..6` that may follow the first slot.
    pub fn read_from(start: u32, at: usize, cursor: &mut Cursor) -> Parsed<Self> {
        let last = cursor.number_after("..")?.unwrap_or(start);
        if last < start {
            return Err(Misread::invalid(at, format!("the range {start}..{last} runs backward")));
        }
        if last >= limits::LISTING_SLOTS {
            let message = format!("slot {last} is past the limit of {} slots", limits::LISTING_SLOTS);
            return Err(Misread::new(at, Error::limit(message)));
        }
        Ok(Self { start, len: last - start + 1 })
    }
}

/// One name in a run of slots.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub at: usize,
    pub name: &'a str,
    /// The `(0..3)`; without it, the piece is all that the name stands for.
    pub part: Option<Span>,
    /// The slots of `v3`, `i0..3` or `u2`. Skia also has variables that are called `v3`.
    pub numbered: Option<Span>,
}

impl<'a> Piece<'a> {
    pub fn read(cursor: &mut Cursor<'a>, dialect: Dialect) -> Parsed<Self> {
        let (at, name) = (cursor.at(), read_name(cursor, dialect)?);
        let mut piece = Self { at, name, part: None, numbered: None };
        if cursor.eat("(") {
            piece.part = Some(Span::read_from(cursor.number()?, at, cursor)?);
            cursor.expect(")")?;
        } else if let Some(start) = slot_number(name, dialect) {
            piece.numbered = Some(Span::read_from(start, at, cursor)?);
        }
        Ok(piece)
    }

    /// Its slots, if it is a number after this letter.
    pub fn numbered_as(&self, letter: char) -> Option<Span> {
        self.numbered.filter(|_| self.name.starts_with(letter))
    }

    /// Its slots, where the name stands for `whole`.
    pub fn within(&self, whole: Slots) -> Parsed<Slots> {
        match self.part {
            Some(part) if part.end() <= whole.len => Ok(whole.part(part.start, part.len)),
            _ if self.numbered.is_some_and(|span| span.len > 1) => {
                Err(Misread::invalid(self.at, "the op cannot take these slots here"))
            }
            None if whole.len > 0 => Ok(whole),
            _ => Err(Misread::invalid(self.at, format!("{} has only {} slots", shown(self.name), whole.len))),
        }
    }

    /// Adds its slots to the run that it goes on with.
    pub fn extend(&self, run: Slots, more: Slots) -> Parsed<Slots> {
        if run.space != more.space || run.end() != more.start {
            return Err(Misread::invalid(
                self.at,
                format!("{} does not lie right after what is before it", shown(self.name)),
            )
            .with_help("names with commas between them are one run of slots"));
        }
        Ok(Slots { len: run.len + more.len, ..run })
    }
}

fn slot_number(name: &str, dialect: Dialect) -> Option<u32> {
    let letters: &[char] = if dialect == Dialect::Skia { &['v', 'i', 'u'] } else { &['v', 'i'] };
    name.strip_prefix(letters)?.parse().ok()
}

pub(super) fn starts_name(text: &str) -> bool {
    text.starts_with(|c: char| c == '[' || is_word_char(c) && !c.is_ascii_digit())
}

/// `x₁`, `a[2].m`, `[fn].result`
pub(super) fn read_name<'a>(cursor: &mut Cursor<'a>, dialect: Dialect) -> Parsed<&'a str> {
    let text = cursor.rest();
    if !starts_name(text) {
        return Err(cursor.expected("a name"));
    }
    let mut rest = text;
    loop {
        rest = split_while(rest, is_word_char).1;
        let name = &text[..text.len() - rest.len()];
        let after = match rest.chars().next() {
            Some('.') => Some(&rest[1..]).filter(|member| member.starts_with(is_word_char)),
            Some('[') if name.is_empty() => after_label(&rest[1..]),
            Some('[') => {
                split_while(&rest[1..], |c| c.is_ascii_digit()).1.strip_prefix(']').filter(|_| !rest.starts_with("[]"))
            }
            Some('(') if dialect == Dialect::Skia => after_arguments(name, rest),
            _ => None,
        };
        match after {
            Some(after) => rest = after,
            None if name.is_empty() => return Err(cursor.expected("a name")),
            None => return Ok(cursor.take(name.len())),
        }
    }
}

/// Skia puts names of its own in brackets: `[main]`, `[for-loop continue mask 0]`.
fn after_label(text: &str) -> Option<&str> {
    let (label, after) = split_while(text, |c| is_word_char(c) || matches!(c, '$' | '-' | ' '));
    after.strip_prefix(']').filter(|_| label.starts_with(|c: char| !c.is_ascii_digit()))
}

/// Skia once named a constant by its expression, as in `int2(1)(0)`. None if the brackets hold a range of slots.
fn after_arguments<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    const INTEGER_VECTORS: [&str; 6] = ["int", "uint", "short", "ushort", "ivec", "uvec"];
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 || c == '\n'
    })?;
    let (inside, after) = (&text[1..end], text[end..].strip_prefix(')')?);
    let is_range = inside.splitn(2, "..").all(|slot| slot.trim().bytes().all(|byte| byte.is_ascii_digit()));
    let is_type = name.strip_suffix(['2', '3', '4']).is_some_and(|scalar| INTEGER_VECTORS.contains(&scalar));
    (!is_range || is_type || after.starts_with(['(', '[', '.'])).then_some(after)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PathStep<'a> {
    Member(&'a str),
    Index(u32),
}

/// Splits a name into steps, of which the first is the longest start that `is_root`, or else the shortest there is.
pub(super) fn steps<'a>(mut name: &'a str, at: usize, is_root: impl Fn(&str) -> bool) -> Parsed<Vec<PathStep<'a>>> {
    let mut steps = Vec::new();
    while let Some((before, step)) = split_last_step(name).filter(|_| !is_root(name)) {
        if steps.len() > limits::TYPE_NESTING as usize {
            return Err(Misread::new(at, too_deep()));
        }
        steps.push(step);
        name = before;
    }
    steps.push(PathStep::Member(name));
    steps.reverse();
    Ok(steps)
}

pub(super) fn too_deep() -> Error {
    Error::limit(format!("a type is past the limit of {} levels", limits::TYPE_NESTING))
}

fn split_last_step(name: &str) -> Option<(&str, PathStep<'_>)> {
    let (before, step) = match name.strip_suffix(']') {
        Some(open) => {
            open.rsplit_once('[').and_then(|(array, index)| Some((array, PathStep::Index(index.parse().ok()?))))?
        }
        None => {
            let before = name.trim_end_matches(is_word_char);
            (before.strip_suffix('.')?, PathStep::Member(&name[before.len()..]))
        }
    };
    (!before.is_empty()).then_some((before, step))
}

/// Follows steps into shapes. It indexes each struct once, as one may have thousands of members.
#[derive(Default)]
pub(super) struct Walker<'s>(FxHashMap<*const Member, FxHashMap<&'s str, u32>>);

impl<'s> Walker<'s> {
    pub fn descend(&mut self, mut shape: &'s DataShape, steps: &[PathStep], at: usize) -> Parsed<Span> {
        let mut start = 0;
        for &step in steps {
            while let Some(inner) = shape.wrapped().filter(|_| step != PathStep::Member(WRAPPER)) {
                shape = inner.shape;
            }
            let index = match (step, shape.form()) {
                (PathStep::Index(index), Form::Array { .. }) => index,
                (PathStep::Member(name), Form::Struct(members)) => self.member(members, name, at)?,
                (PathStep::Index(index), _) => {
                    let misread = Misread::invalid(at, format!("`[{index}]` follows what is not an array"));
                    return Err(misread.with_help("a slot of a vector or matrix is written as `x(2)`"));
                }
                (PathStep::Member(name), _) => {
                    let misread = Misread::invalid(at, format!("{} follows what is not a struct", shown(name)));
                    return Err(misread.with_help("a slot of a vector or matrix is written as `x(2)`"));
                }
            };
            let count = shape.part_count();
            let part = shape.part(index);
            let part =
                part.ok_or_else(|| Misread::invalid(at, format!("an array of {count} has no element {index}")))?;
            (shape, start) = (part.shape, start + part.first_slot);
        }
        Ok(Span { start, len: shape.slots() })
    }

    fn member(&mut self, members: &'s [Member], name: &str, at: usize) -> Parsed<u32> {
        let names = || members.iter().map(|member| member.name.as_str());
        let indices = self.0.entry(members.as_ptr()).or_insert_with(|| names().zip(0..).collect());
        let unknown = || Misread::invalid(at, format!("there is no member {}", shown(name))).suggesting(name, names());
        indices.get(name).copied().ok_or_else(unknown)
    }
}
