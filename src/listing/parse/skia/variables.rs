//! Gives each name in a Skia listing its slots, so that runs and indexed arrays lie in one piece.
//!
//! Skia writes to all of a variable where it declares it. So an array is as long as the text shows it, and one whose
//! slots are not all mentioned has a size that is open.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::leaves::{Leaf, Leaves};
use super::nesting::{self, Extents};
use super::uniforms::LARGEST_LEAF;
use crate::error::Error;
use crate::limits;
use crate::listing::parse::cursor::{Misread, Parsed, shown};
use crate::listing::parse::path::{PathStep, Walker};
use crate::listing::{DataShape, Scalar, Variable, without_subscript};

pub(super) fn lay_out(leaves: &mut Leaves) -> Parsed<Vec<Variable>> {
    leaves.solve()?;
    for leaf in leaves.all.iter_mut().filter(|leaf| leaf.size.is_none()) {
        let size = leaf.likely_size();
        let is_open = leaf.indexed_at.is_some() && !leaf.is_named_throughout(size);
        leaf.size = Some(if is_open { size.max(LARGEST_LEAF) } else { size });
    }
    let mut last_in_reach: Vec<usize> = (0..leaves.all.len()).collect();
    for (array, at) in indexed_arrays(&leaves.all)? {
        array.windows(2).try_for_each(|pair| leaves.link(pair[0], pair[1], at))?;
        array.iter().for_each(|&id| last_in_reach[id] = array[array.len() - 1]);
    }
    let order = place(&mut leaves.all)?;
    let variable = |id: usize| {
        let (leaf, last) = (&leaves.all[id], &leaves.all[last_in_reach[id]]);
        let shape = DataShape::vector(Scalar::Float(32), size(leaf));
        Variable { name: leaf.name.to_owned(), shape, start: leaf.start, reach: last.start + size(last) }
    };
    Ok(order.into_iter().map(variable).collect())
}

fn size(leaf: &Leaf) -> u32 {
    leaf.size.unwrap_or(leaf.least_size)
}

/// Lays the chains of neighbours end to end, and gives the leaves in that order.
fn place(all: &mut [Leaf]) -> Parsed<Vec<usize>> {
    let heads = (0..all.len()).filter(|&id| all[id].previous.is_none());
    let order: Vec<usize> = heads.flat_map(|head| std::iter::successors(Some(head), |&id| all[id].next)).collect();
    let placed: FxHashSet<usize> = order.iter().copied().collect();
    if let Some(leaf) = (0..all.len()).find(|id| !placed.contains(id)).map(|id| &all[id]) {
        return Err(Misread::invalid(leaf.at, format!("the runs of slots make {} lie after itself", shown(leaf.name))));
    }
    let mut end = 0;
    for &id in &order {
        let leaf = &mut all[id];
        leaf.start = end;
        end += size(leaf);
        if size(leaf) > limits::VARIABLE_SLOTS || end > limits::LISTING_SLOTS {
            let (each, total) = (limits::VARIABLE_SLOTS, limits::LISTING_SLOTS);
            let message = format!("the variables are past the limits of {each} slots each and {total} in all");
            return Err(Misread::new(leaf.at, Error::limit(message)));
        }
    }
    Ok(order)
}

/// The leaves of each array that is accessed indirectly, in order, and where that happens.
fn indexed_arrays(all: &[Leaf]) -> Parsed<Vec<(Vec<usize>, usize)>> {
    let mut by_name: IndexMap<&[PathStep], Vec<usize>, FxBuildHasher> = IndexMap::default();
    for (id, leaf) in all.iter().enumerate() {
        if let Some(depth) = leaf.steps.iter().position(|step| matches!(step, PathStep::Index(_))) {
            by_name.entry(&leaf.steps[..depth]).or_default().push(id);
        }
    }
    let indexed = |ids: &[usize]| ids.iter().find_map(|&id| Some((&all[id], all[id].indexed_at?)));
    let mut arrays = Vec::new();
    for (name, ids) in by_name {
        let Some((base, at)) = indexed(&ids) else { continue };
        let arrange = |groups: Vec<Vec<usize>>| {
            let arranged = groups.iter().map(|group| in_order(all, group, name.len()));
            arranged.collect::<Option<Vec<_>>>()
        };
        let open = |base: &Leaf, at| {
            Misread::invalid(at, format!("the listing leaves open how large the array at {} is", shown(base.name)))
                .with_help("write to all of its elements once, as Skia does where it declares an array")
        };
        let declared = arrange(by_declaration(all, &ids));
        let are_told_by_declaration = declared.is_some();
        let namesakes = declared.or_else(|| arrange(by_subscript(all, &ids)));
        for array in namesakes.ok_or_else(|| open(base, at))? {
            let Some((base, at)) = indexed(&array) else { continue };
            // Every indexed array shows its first element, so only a declaration proves that there are no others.
            let is_declared = are_told_by_declaration && base.is_declared;
            if array.len() == 1 && !is_declared {
                return Err(open(base, at));
            }
            arrays.push((array, at));
        }
    }
    Ok(arrays)
}

/// Tells arrays of one name apart by the ops that first write to them. Subscripts can't: they count each element by
/// itself, so `a[0]₁, a[1]₁, a[2]` may be one array.
fn by_declaration(all: &[Leaf], ids: &[usize]) -> Vec<Vec<usize>> {
    let (mut groups, mut seen) = (Vec::<Vec<usize>>::new(), FxHashSet::default());
    for &id in ids {
        match groups.last_mut() {
            Some(group) if all[group[0]].burst == all[id].burst && seen.insert(&all[id].steps) => group.push(id),
            _ => {
                seen = FxHashSet::from_iter([&all[id].steps]);
                groups.push(vec![id]);
            }
        }
    }
    groups
}

/// For arrays that are first written one element at a time, as `out` parameters are.
fn by_subscript(all: &[Leaf], ids: &[usize]) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<&str, Vec<usize>, FxBuildHasher> = IndexMap::default();
    for &id in ids {
        let name = all[id].name;
        groups.entry(&name[without_subscript(name).len()..]).or_default().push(id);
    }
    groups.into_values().collect()
}

/// None unless the leaves make up a whole array, of which every slot is mentioned.
fn in_order(all: &[Leaf], ids: &[usize], depth: usize) -> Option<Vec<usize>> {
    let group: Vec<&Leaf> = ids.iter().map(|&id| &all[id]).collect();
    let array = nesting::shape(all, &group, depth, &AsNamed).ok()?;
    let (mut walker, mut starts, mut slots) = (Walker::default(), Vec::new(), 0);
    for (&id, leaf) in ids.iter().zip(group) {
        let span = walker.descend(&array, &leaf.steps[depth..], leaf.at).ok()?;
        if span.len != size(leaf) || !leaf.is_named_throughout(span.len) {
            return None;
        }
        starts.push((span.start, id));
        slots += u64::from(span.len);
    }
    starts.sort_unstable();
    let is_whole = slots == u64::from(array.slots()) && starts.windows(2).all(|pair| pair[0].0 < pair[1].0);
    is_whole.then(|| starts.into_iter().map(|(_, id)| id).collect())
}

struct AsNamed;

impl Extents for AsNamed {
    fn leaf_size(&self, group: &[&Leaf]) -> u32 {
        size(group[0])
    }

    fn array_length(&self, _: &[&Leaf], _: usize, named: u32, _: &DataShape) -> Parsed<u32> {
        Ok(named)
    }
}
