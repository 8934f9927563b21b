//! Compares a storage buffer, or a part of one, with a pattern or with bytes.

use std::sync::Arc;

use super::pattern::{Pattern, compare_vector, require_components};
use super::tally::Tally;
use super::tolerance::Leeway;
use crate::error::{Error, Result, bail, ensure};
use crate::job::bind::names::{Field, Place};
use crate::job::data::value::{wrapped, wrapped_array};
use crate::job::data::{from_array, path};
use crate::job::output::Output;
use crate::job::output::view::View;
use crate::listing::{Form, Numbers, Resource};
use crate::resource::npy::Array;

/// What a name means in the buffers of a result.
pub(super) struct Part<'a> {
    name: &'a str,
    field: Field,
    /// Of the whole buffer.
    bytes: &'a [u8],
    is_whole: bool,
}

impl<'a> Part<'a> {
    pub fn named(output: &'a Output, name: &'a str) -> Result<Self> {
        ensure!(!output.is_image(name), "`{name}` is an image, which takes a `picture`");
        let contents_of = |field: &Field| output.written()[field.buffer.resource].elements.get(&field.buffer.element);
        let mut fields = fields_named(output, name);
        // A named buffer is there a second time as the binding that has it.
        fields.dedup_by_key(|it| (contents_of(it).map(Arc::as_ptr), it.shape.clone(), it.byte_offset));
        let field = match &fields[..] {
            [] => return Err(unknown(output, name)),
            [only] => only.clone(),
            several => return Err(Field::ambiguity(several, name, |index| &output.written()[index].resource)),
        };
        let written = &output.written()[field.buffer.resource];
        let Some(contents) = contents_of(&field) else {
            let count = written.in_order().count();
            ensure!(field.buffer.element as usize >= count, "`{name}` is in a buffer that the job doesn't give");
            bail!("`{name}` is past the end of an array of {count} buffers")
        };
        let bytes = contents.bytes();
        let end = field.byte_offset + field.shape.fixed_bytes() as usize;
        ensure!(end <= bytes.len(), "`{name}` is past the end of its buffer, which has {} bytes", bytes.len());
        let is_whole = written.resource.shape() == Some(&field.shape);
        Ok(Self { name, field, bytes, is_whole })
    }

    fn view(&self) -> View<'_> {
        View { shape: &self.field.shape, bytes: self.bytes, offset: self.field.byte_offset }
    }

    pub fn compare(&self, pattern: &Pattern, leeway: Leeway, tally: &mut Tally) -> Result<()> {
        Comparer { leeway, tally }.compare(self.name, pattern, self.view())
    }

    pub fn compare_array(&self, expected: &Array, leeway: Leeway, tally: &mut Tally) -> Result<()> {
        self.compare_bytes(&from_array::lay_out(expected, &self.field.shape)?, leeway, tally)
    }

    /// Number by number, so that the tolerance applies, and what a GPU left in the padding doesn't count.
    pub fn compare_bytes(&self, expected: &[u8], leeway: Leeway, tally: &mut Tally) -> Result<()> {
        let view = self.view();
        let reaches_the_end = self.is_whole || view.shape.has_unsized_array();
        let len = if reaches_the_end { view.bytes.len() - view.offset } else { view.shape.fixed_bytes() as usize };
        ensure!(expected.len() == len, "{} bytes are given, but it has {len}", expected.len());
        view.visit_vectors(&mut self.name.to_owned(), &mut |path, got| {
            let wanted = got.moved_to(expected, got.offset - view.offset);
            let patterns: Vec<Pattern> = wanted.numbers().map(|(_, number)| Pattern::Number(number)).collect();
            compare_vector(path, &patterns, got.numbers(), leeway, tally)
        })
    }
}

/// Also by a path that starts with `SET:BINDING`.
fn fields_named(output: &Output, name: &str) -> Vec<Field> {
    let resources = || output.written().iter().map(|it| &it.resource);
    if !name.contains(':') {
        return Resource::fields_named(resources(), name);
    }
    let (key, path) = name.split_at(name.find('.').unwrap_or(name.len()));
    let by_binding = || {
        let buffer @ Place { resource, .. } = Resource::find(resources(), key).ok()??;
        let (shape, byte_offset) = path::follow(output.written()[resource].resource.shape()?, path)?;
        Some(Field { buffer, shape, byte_offset })
    };
    by_binding().into_iter().collect()
}

/// Blames the first step of the path that leads nowhere.
fn unknown(output: &Output, name: &str) -> Error {
    // No type is nested more deeply, and each try reads the path from its start.
    let steps = name.match_indices(['.', '[']).take(crate::limits::TYPE_NESTING as usize);
    let known_starts =
        steps.filter(|(at, _)| *at > 0).filter_map(|(at, _)| Some((at, fields_named(output, &name[..at]).pop()?)));
    if let Some((at, field)) = known_starts.last() {
        let (start, rest) = name.split_at(at);
        let error = Error::invalid(format!("`{start}` is of type {}, and has no `{rest}`", field.shape));
        let members = path::member_names(&field.shape);
        return if members.is_empty() { error } else { error.suggesting(&rest[1..], members) };
    }
    let members = output.written().iter().filter_map(|it| it.resource.shape()).flat_map(path::member_names);
    let known = output.table().names().cloned().chain(output.resources()).chain(members);
    let root = name.split(['.', '[']).next().unwrap_or(name);
    Error::invalid(format!("`{name}` is neither an output nor in a buffer that the shader can write"))
        .suggesting(root, known)
}

struct Comparer<'a> {
    leeway: Leeway,
    tally: &'a mut Tally,
}

impl Comparer<'_> {
    fn compare(&mut self, path: &str, pattern: &Pattern, view: View) -> Result<()> {
        let shape = view.shape;
        let wrapper = match pattern {
            Pattern::Struct(members) if members.iter().any(|(name, _)| shape.member(name).is_some()) => None,
            Pattern::List(_) => wrapped(shape).or(wrapped_array(shape)),
            _ => wrapped(shape),
        };
        if let Some(inner) = wrapper {
            return self.compare(path, pattern, view.part(inner));
        }
        let compared = match (pattern, shape.form()) {
            (Pattern::Any, _) => Ok(()),
            (_, Form::Numbers(numbers)) => self.numbers(path, pattern.items(), *numbers, view),
            (Pattern::Struct(members), Form::Struct(_)) => self.members(path, members, view),
            (Pattern::List(items), Form::Array { .. }) => self.elements(path, items, view),
            _ => Err(Error::invalid(format!("{pattern} is given for {shape}"))),
        };
        compared.map_err(|error| error.within(format!("expect `{path}`")))
    }

    fn members(&mut self, path: &str, members: &[(String, Pattern)], view: View) -> Result<()> {
        for (name, pattern) in members {
            let unknown = || {
                Error::invalid(format!("there is no member `{name}`")).suggesting(name, path::member_names(view.shape))
            };
            let member = view.shape.member(name).ok_or_else(unknown)?;
            self.compare(&format!("{path}.{name}"), pattern, view.part(member))?;
        }
        Ok(())
    }

    fn elements(&mut self, path: &str, items: &[Pattern], view: View) -> Result<()> {
        let is_flat = items.iter().all(Pattern::is_component) && items.iter().any(|it| !matches!(it, Pattern::Any));
        // The vectors or matrices of an array may come as one list of numbers.
        let flat = view.shape.part(0).and_then(|element| element.shape.numbers()).filter(|_| is_flat);
        let given = items.chunks(flat.map_or(1, |numbers| numbers.count() as usize));
        let length = view.part_count();
        ensure!(given.len() <= length as usize, "{} elements are given, but it has {length}", given.len());
        for ((index, element), patterns) in view.parts().enumerate().zip(given) {
            let path = format!("{path}[{index}]");
            match flat {
                Some(numbers) => self.numbers(&path, patterns, numbers, element),
                None => self.compare(&path, &patterns[0], element),
            }
            .map_err(|error| error.within(format!("expect `{path}`")))?;
        }
        Ok(())
    }

    /// A matrix may be flat, or a list of its columns.
    fn numbers(&mut self, path: &str, items: &[Pattern], numbers: Numbers, view: View) -> Result<()> {
        let (rows, columns) = (numbers.rows as usize, numbers.columns as usize);
        let given: Vec<&[Pattern]> = if columns > 1 && !items.iter().all(Pattern::is_component) {
            ensure!(items.len() == columns, "{} columns are given, but it has {columns}", items.len());
            items.iter().map(Pattern::items).collect()
        } else {
            require_components(items, rows * columns)?;
            items.chunks(rows).collect()
        };
        let mut given = given.into_iter();
        view.visit_vectors(&mut path.to_owned(), &mut |path, column| match given.next() {
            None | Some([Pattern::Any]) => Ok(()),
            Some(patterns) => {
                require_components(patterns, rows)?;
                compare_vector(path, patterns, column.numbers(), self.leeway, self.tally)
            }
        })
    }
}
