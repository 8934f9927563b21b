//! Makes one block of a Skia listing's uniforms, so that a job can set them by name.

use super::leaves::{Leaf, Leaves};
use super::nesting::{self, Extents, share};
use crate::listing::parse::cursor::{Misread, Parsed, shown};
use crate::listing::parse::path::{PathStep, Walker};
use crate::listing::{BufferKind, DataShape, Resource, ResourceKind};

/// The slots that a uniform gets if only the job knows where it ends.
const ROOM: u32 = 4096;
/// The slots of the largest matrix.
pub(super) const LARGEST_LEAF: u32 = 16;

pub(super) fn lay_out(leaves: &mut Leaves) -> Parsed<Option<Resource>> {
    if leaves.all.is_empty() {
        return Ok(None);
    }
    leaves.solve()?;
    let all = &leaves.all;
    let block = nesting::shape(all, &all.iter().collect::<Vec<_>>(), 0, &Roomy(all))?;
    let mut walker = Walker::default();
    for leaf in &mut leaves.all {
        let span = walker.descend(&block, &leaf.steps, leaf.at)?;
        (leaf.start, leaf.size) = (span.start, Some(span.len));
    }
    let kind = ResourceKind::Buffer(BufferKind::Uniform, block);
    Ok(Some(Resource::unbound(String::new(), kind)))
}

struct Roomy<'l, 'a>(&'l [Leaf<'a>]);

impl Extents for Roomy<'_, '_> {
    fn leaf_size(&self, group: &[&Leaf]) -> u32 {
        let room = |leaf: &Leaf| match (leaf.indexed_at, leaf.steps.len()) {
            (None, _) => 0,
            (_, 1) => ROOM,
            _ => LARGEST_LEAF,
        };
        let known = group.iter().find_map(|leaf| leaf.size);
        known.unwrap_or_else(|| group.iter().map(|leaf| leaf.likely_size().max(room(leaf))).fold(1, u32::max))
    }

    fn array_length(&self, group: &[&Leaf], depth: usize, named: u32, element: &DataShape) -> Parsed<u32> {
        // An index that is computed leaves a 0 in the name.
        let Some((base, at)) = group
            .iter()
            .find_map(|leaf| Some((leaf, leaf.indexed_at.filter(|_| leaf.steps[depth] == PathStep::Index(0))?)))
        else {
            return Ok(named);
        };
        // Unlike a variable, a uniform struct may have members that the text never mentions.
        if element.numbers().is_none() || group.iter().all(|leaf| leaf.size.is_none()) {
            let message = format!("the listing leaves open how far apart the elements at {} are", shown(base.name));
            return Err(Misread::invalid(at, message));
        }
        let is_closed = group.iter().any(|leaf| leaf.next.is_some_and(|next| !share(leaf, &self.0[next], depth)));
        Ok(if is_closed { named } else { named.max(ROOM / element.slots()) })
    }
}
