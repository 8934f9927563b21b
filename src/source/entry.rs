//! Tells a module's entry points apart, and picks the one that is meant.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::remedy::Remedy;
use crate::translate::spirv::read::Stream;
use crate::translate::spirv::{self, EntryPoint};

pub(super) struct Choice<'a> {
    /// `name:stage` or `name#2` where the name is not enough.
    pub name: String,
    pub stream: &'a Stream,
    pub entry: EntryPoint,
}

pub(super) fn choices(streams: &[Stream]) -> Vec<Choice<'_>> {
    let mut by_name: IndexMap<String, Vec<_>> = IndexMap::new();
    for stream in streams {
        for entry in spirv::entry_points(stream) {
            by_name.entry(entry.name.clone()).or_default().push((stream, entry));
        }
    }
    let mut choices = Vec::new();
    for (name, alike) in by_name {
        let count = alike.len();
        let stages = alike.iter().map(|(_, entry)| &entry.stage).collect::<FxHashSet<_>>().len();
        for ((stream, entry), number) in alike.into_iter().zip(1..) {
            let name = match count {
                1 => name.clone(),
                _ if count == stages => format!("{name}:{}", entry.stage),
                _ => format!("{name}#{number}"),
            };
            choices.push(Choice { name, stream, entry });
        }
    }
    choices
}

/// The index of the name that is wanted, or else of the only one.
pub(super) fn pick(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let listed = || format!("the entry points are `{}`", names.join("`, `"));
    match (wanted, names) {
        (_, []) => Err(Error::invalid("the module has no entry point; is it cut off?")),
        (None, [_]) => Ok(0),
        (None, _) => Err(Error::invalid(listed()).then_try(Remedy::PickEntry)),
        (Some(wanted), _) => names.iter().position(|name| *name == wanted).ok_or_else(|| {
            Error::invalid(format!("there is no entry point `{wanted}`; {}", listed())).suggesting(wanted, names)
        }),
    }
}
