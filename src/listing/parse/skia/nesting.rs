//! Rebuilds arrays and structs from the names of their leaves.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::leaves::Leaf;
use crate::listing::parse::cursor::{Misread, Parsed, shown};
use crate::listing::parse::path::PathStep;
use crate::listing::{DataShape, Form, Member, Scalar};

/// Decides the sizes that names alone don't give. Up to `depth`, the leaves in `group` differ only in indices.
pub(super) trait Extents {
    fn leaf_size(&self, group: &[&Leaf]) -> u32;

    /// `named` elements are known to be there.
    fn array_length(&self, group: &[&Leaf], depth: usize, named: u32, element: &DataShape) -> Parsed<u32>;
}

/// The shape that the leaves in `group` form from their step `depth` on, with one word after another.
pub(super) fn shape(all: &[Leaf], group: &[&Leaf], depth: usize, extents: &impl Extents) -> Parsed<DataShape> {
    let kind = |leaf: &Leaf| leaf.steps.get(depth).map(|step| matches!(step, PathStep::Index(_)));
    let first = group[0];
    if let Some(other) = group.iter().find(|leaf| kind(leaf) != kind(first)) {
        let message = format!("{} and {} cannot be parts of one type", shown(first.name), shown(other.name));
        return Err(Misread::invalid(other.at, message));
    }
    let form = match first.steps.get(depth) {
        None => return Ok(DataShape::vector(Scalar::Float(32), extents.leaf_size(group))),
        Some(PathStep::Index(_)) => {
            let index = |leaf: &&Leaf| if let PathStep::Index(index) = leaf.steps[depth] { index } else { 0 };
            let named = group.iter().map(index).fold(0, u32::max).saturating_add(1);
            let element = shape(all, group, depth + 1, extents)?;
            let length = Some(extents.array_length(group, depth, named, &element)?);
            Form::Array { stride: element.fixed_bytes(), element, length }
        }
        Some(PathStep::Member(_)) => {
            let (mut members, mut offset) = (Vec::new(), 0u32);
            for (name, inner) in ordered_members(all, group, depth) {
                let shape = shape(all, &inner, depth + 1, extents)?;
                let end = offset.saturating_add(shape.fixed_bytes());
                members.push(Member { name: name.to_owned(), shape, offset });
                offset = end;
            }
            Form::Struct(members)
        }
    };
    DataShape::new(form).map_err(|error| Misread::new(first.at, error))
}

/// Whether two leaves lie in the same array or struct, `depth` steps down.
pub(super) fn share(first: &Leaf, second: &Leaf, depth: usize) -> bool {
    second.steps.len() > depth && first.steps[..depth] == second.steps[..depth]
}

#[derive(Default)]
struct Draft<'g, 'a> {
    leaves: Vec<&'g Leaf<'a>>,
    next: Option<usize>,
    follows_another: bool,
    /// A run enters or leaves the struct here.
    is_first: bool,
    is_last: bool,
}

/// No op can tell one order from another, as long as every run of slots stays in one piece.
fn ordered_members<'g, 'a>(
    all: &[Leaf<'a>],
    group: &[&'g Leaf<'a>],
    depth: usize,
) -> Vec<(&'a str, Vec<&'g Leaf<'a>>)> {
    let mut drafts: IndexMap<PathStep, Draft, FxBuildHasher> = IndexMap::default();
    group.iter().for_each(|&leaf| drafts.entry(leaf.steps[depth]).or_default().leaves.push(leaf));
    for leaf in group {
        let own = drafts.entry(leaf.steps[depth]).index();
        drafts[own].is_first |= leaf.previous.is_some_and(|previous| !share(leaf, &all[previous], depth));
        match leaf.next.map(|next| &all[next]) {
            Some(next) if !share(leaf, next, depth) => drafts[own].is_last = true,
            Some(next) => {
                if let Some(other) = drafts.get_index_of(&next.steps[depth]).filter(|&other| other != own) {
                    drafts[own].next = Some(other);
                    drafts[other].follows_another = true;
                }
            }
            None => {}
        }
    }
    // Members in a circle come last, and the run that they break is refused.
    let mut heads: Vec<usize> = (0..drafts.len()).collect();
    heads.sort_by_key(|&index| drafts[index].follows_another);
    let mut is_placed = vec![false; drafts.len()];
    let chain = |head| {
        let members = std::iter::successors(Some(head), |&index: &usize| drafts[index].next);
        members.take_while(|&index| !std::mem::replace(&mut is_placed[index], true)).collect()
    };
    let mut chains: Vec<Vec<usize>> = heads.into_iter().map(chain).collect();
    chains.sort_by_cached_key(|chain| {
        (!chain.iter().any(|&index| drafts[index].is_first), chain.iter().any(|&index| drafts[index].is_last))
    });
    let member = |index| match drafts.get_index_mut(index)? {
        (&PathStep::Member(name), draft) => Some((name, std::mem::take(&mut draft.leaves))),
        _ => None,
    };
    chains.into_iter().flatten().filter_map(member).collect()
}
