//! Compares an output of each pixel or vertex with a pattern.

use std::fmt;

use super::pattern::{Pattern, compare_vector, require_components};
use super::tally::{Tally, vector};
use super::tolerance::Leeway;
use crate::error::{Result, ensure};
use crate::job::extent::{Extent, Invocation};
use crate::job::output::table::Components;

pub(super) struct Comparer<'a> {
    pub name: &'a str,
    pub extent: Extent,
    pub components: Components<'a>,
    pub leeway: Leeway,
    pub tally: &'a mut Tally,
}

impl Comparer<'_> {
    pub fn compare(&mut self, pattern: &Pattern, only: Option<Invocation>) -> Result<()> {
        let extent = self.extent;
        let mut indices = 0..extent.count() as u32;
        if let Some(invocation) = only {
            extent.number_of(invocation)?;
            let Some(index) = extent.result_index(invocation) else { return Ok(()) };
            self.tally.was_reached = true;
            return self.compare_one(pattern, index);
        }
        let items = pattern.items();
        let is_list_of_scalars = self.components.count() == 1 && items.len() > 1;
        let is_one_vector = items.iter().all(Pattern::is_component) && !is_list_of_scalars;
        if is_one_vector || matches!(pattern, Pattern::Discarded) {
            return indices.try_for_each(|index| self.compare_one(pattern, index));
        }
        let (count, noun) = match extent {
            Extent::Pixels { picture: [width, height], .. } => (u64::from(width) * u64::from(height), "pixels"),
            Extent::Vertices(_) | Extent::Workgroups { .. } => (extent.count(), "vertices"),
        };
        ensure!(items.len() as u64 == count, "{} values are given for {count} {noun}", items.len());
        indices
            .try_for_each(|index| self.compare_one(&items[extent.number_of(extent.result_at(index))? as usize], index))
    }

    fn compare_one(&mut self, pattern: &Pattern, index: u32) -> Result<()> {
        let (name, extent) = (self.name, self.extent);
        let place = fmt::from_fn(|f| write!(f, "{name} at {}", extent.result_at(index)));
        let got = self.components.at(index);
        match pattern {
            Pattern::Any => {}
            Pattern::Discarded => {
                ensure!(matches!(extent, Extent::Pixels { .. }), "only a pixel can be discarded, and not a vertex");
                match got {
                    Some(got) => self.tally.differ(place, pattern, vector(got.map(|(_, number)| number))),
                    None => self.tally.agree(),
                }
            }
            Pattern::Number(_) | Pattern::List(_) | Pattern::Struct(_) => {
                require_components(pattern.items(), self.components.count())?;
                match got {
                    Some(got) => compare_vector(place, pattern.items(), got, self.leeway, self.tally)?,
                    None => self.tally.differ(place, vector(pattern.items().iter()), Pattern::Discarded),
                }
            }
        }
        Ok(())
    }
}
