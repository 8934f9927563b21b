//! Gives a run of slots the names of what it holds.

use std::fmt::Write;

use super::{Form, Listing, Shape, Slots, Space};

/// A run of slots that one name covers.
pub(crate) struct Named {
    pub name: String,
    pub slots: Slots,
}

impl Listing {
    /// `$3..6`, `x(2)`, `a[1].m, b(0)`. The slots must be ones that the listing has.
    pub(crate) fn slots_text(&self, slots: Slots) -> String {
        self.named_runs(slots).into_iter().map(|run| run.name).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn named_runs(&self, slots: Slots) -> Vec<Named> {
        let numbered = |prefix: &str| vec![Named { name: format!("{prefix}{}", range(slots.start, slots.len)), slots }];
        let mut runs = Vec::new();
        match slots.space {
            Space::Stack => return numbered("$"),
            Space::Unnamed => return numbered("v"),
            Space::Immutable => return numbered("i"),
            Space::Buffer(index) => {
                let resource = &self.resources[index as usize];
                if let Some(shape) = resource.shape() {
                    name_parts(&resource.name, shape, 0, slots, &mut runs);
                }
            }
            Space::Variable => {
                let mut next = slots.start;
                while let Some(variable) = self.variable_at(next).filter(|_| next < slots.end()) {
                    let end = slots.end().min(variable.start + variable.shape.slots());
                    let run = Slots { start: next, len: end - next, ..slots };
                    name_parts(&variable.name, &variable.shape, variable.start, run, &mut runs);
                    next = end;
                }
            }
        }
        runs
    }
}

fn range(start: u32, len: u32) -> String {
    if len == 1 { start.to_string() } else { format!("{start}..{}", start + len - 1) }
}

/// Names `run`, which lies in the shape that starts at slot `first`, by the fewest and innermost paths.
fn name_parts(path: &str, shape: &Shape, first: u32, run: Slots, runs: &mut Vec<Named>) {
    let whole = run.len == shape.slots();
    if whole && !path.is_empty() && shape.part_count() != 1 {
        return runs.push(Named { name: path.to_owned(), slots: run });
    }
    if shape.numbers().is_some() {
        return runs.push(Named { name: format!("{path}({})", range(run.start - first, run.len)), slots: run });
    }
    let mut next = run.start;
    while let Some(part) = shape.part_at(next - first).filter(|_| next < run.end()) {
        let mut inner = path.to_owned();
        let _ = match shape.form() {
            Form::Struct(members) if path.is_empty() => inner.write_str(&members[part.index as usize].name),
            Form::Struct(members) => write!(inner, ".{}", members[part.index as usize].name),
            _ => write!(inner, "[{}]", part.index),
        };
        let start = first + part.first_slot;
        let end = run.end().min(start + part.shape.slots());
        name_parts(&inner, part.shape, start, Slots { start: next, len: end - next, ..run }, runs);
        next = end;
    }
}
