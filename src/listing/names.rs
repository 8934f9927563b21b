//! Names in a listing: which ones are allowed, and which a run of slots goes by.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{DataShape, Dialect, Form, Listing, Resource, Slots, Space};

/// The only member of a struct that a compiler added around a value. Paths leave it out.
pub(crate) const WRAPPER: &str = "_";

const LONGEST_NAME: usize = 100;
const SUBSCRIPTS: [char; 10] = ['₀', '₁', '₂', '₃', '₄', '₅', '₆', '₇', '₈', '₉'];

/// Makes a name from a module fit for a listing: letters, digits and `_`. None if nothing is left of it.
pub(crate) fn identifier(raw: &str) -> Option<String> {
    let is_kept = |c: char| c.is_alphabetic() || c.is_ascii_digit();
    // glslang puts the parameter types after a function's name.
    let stem = raw.split('(').next().unwrap_or(raw);
    let name: String = stem.chars().take(LONGEST_NAME).map(|c| if is_kept(c) { c } else { '_' }).collect();
    let first = name.chars().next()?;
    Some(if first.is_ascii_digit() { format!("_{name}") } else { name })
}

/// A name without the subscript that tells it from others.
pub(crate) fn without_subscript(name: &str) -> &str {
    name.trim_end_matches(SUBSCRIPTS)
}

/// Tells equal names apart by subscripts, as Skia does.
#[derive(Default)]
pub(crate) struct UniqueNames(FxHashMap<String, u32>);

impl UniqueNames {
    pub fn of_resources(resources: &[Resource]) -> Self {
        let mut names = Self::default();
        for name in resources.iter().flat_map(Resource::root_names) {
            *names.0.entry(without_subscript(name).to_owned()).or_default() += 1;
        }
        names
    }

    pub fn is_free(&self, name: &str) -> bool {
        // `v3` and `i3` are slots.
        let is_slot = name.strip_prefix(['v', 'i']).is_some_and(|rest| rest.parse::<u64>().is_ok());
        !is_slot && !self.0.contains_key(name)
    }

    pub fn claim(&mut self, name: &str) -> String {
        let first = u32::from(!Self::default().is_free(name));
        let count = self.0.entry(name.to_owned()).or_default();
        *count += 1;
        match first + *count - 1 {
            0 => name.to_owned(),
            number => name
                .chars()
                .chain(number.to_string().bytes().map(|digit| SUBSCRIPTS[usize::from(digit - b'0')]))
                .collect(),
        }
    }
}

impl Resource {
    /// The names that paths into it start with: its own, or those of its members.
    pub(crate) fn root_names(&self) -> Vec<&str> {
        match self.shape().map(DataShape::form) {
            Some(Form::Struct(members)) if self.name.is_empty() => members.iter().map(|it| it.name.as_str()).collect(),
            _ => vec![&self.name],
        }
    }
}

impl Listing {
    /// `$3..6`, `x(2)`, `a[1].m, b(0)`. The slots must be ones that the listing has.
    pub(crate) fn slots_text(&self, slots: Slots) -> String {
        self.named_runs(slots).join(", ")
    }

    fn named_runs(&self, slots: Slots) -> Vec<String> {
        let numbered = |prefix: &str| vec![format!("{prefix}{}", range(slots.start, slots.len))];
        let mut runs = Vec::new();
        match slots.space {
            Space::Stack => return numbered("$"),
            Space::Unnamed => return numbered("v"),
            Space::Immutable => return numbered("i"),
            Space::Buffer(index) => {
                let resource = &self.resources[index as usize];
                if let Some(shape) = resource.shape() {
                    self.name_parts(&resource.name, shape, 0, slots, &mut runs);
                }
            }
            Space::Variable => {
                let mut next = slots.start;
                while let Some(variable) = self.variable_at(next).filter(|_| next < slots.end()) {
                    let end = slots.end().min(variable.start + variable.shape.slots());
                    let run = Slots { start: next, len: end - next, ..slots };
                    self.name_parts(&variable.name, &variable.shape, variable.start, run, &mut runs);
                    next = end;
                }
            }
        }
        runs
    }

    /// Names `run`, which lies in the shape that starts at slot `first`, by the fewest and innermost paths.
    fn name_parts(&self, path: &str, shape: &DataShape, first: u32, run: Slots, runs: &mut Vec<String>) {
        let whole = run.len == shape.slots();
        // Skia has names only for scalars, vectors and matrices.
        let has_name = if self.dialect == Dialect::Skia { shape.numbers().is_some() } else { shape.part_count() != 1 };
        if whole && !path.is_empty() && has_name {
            return runs.push(path.to_owned());
        }
        if shape.numbers().is_some() {
            return runs.push(format!("{path}({})", range(run.start - first, run.len)));
        }
        let mut next = run.start;
        while let Some(part) = shape.part_at(next - first).filter(|_| next < run.end()) {
            let mut inner = path.to_owned();
            let _ = match shape.form() {
                Form::Struct(members) if path.is_empty() => inner.write_str(&members[part.index as usize].name),
                Form::Struct(_) if shape.wrapped().is_some() => Ok(()),
                Form::Struct(members) => write!(inner, ".{}", members[part.index as usize].name),
                _ => write!(inner, "[{}]", part.index),
            };
            let start = first + part.first_slot;
            let end = run.end().min(start + part.shape.slots());
            self.name_parts(&inner, part.shape, start, Slots { start: next, len: end - next, ..run }, runs);
            next = end;
        }
    }
}

fn range(start: u32, len: u32) -> String {
    if len == 1 { start.to_string() } else { format!("{start}..{}", start + len - 1) }
}
