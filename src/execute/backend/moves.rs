//! Turns the parallel moves of an edge into a sequence.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Orders moves `(to, from)` that are meant to happen at once. A cycle is broken by a copy to `spare`.
pub(super) fn sequence_moves<T: Copy + Eq + Hash>(moves: &[(T, T)], spare: T) -> Vec<(T, T)> {
    let mut sources: IndexMap<T, T, FxBuildHasher> = moves.iter().copied().filter(|(to, from)| to != from).collect();
    let mut readers: FxHashMap<T, u32> = FxHashMap::default();
    for &from in sources.values() {
        *readers.entry(from).or_default() += 1;
    }
    // The destinations whose old values no move needs any more.
    let mut ready: Vec<T> = sources.keys().copied().filter(|to| !readers.contains_key(to)).collect();
    let (mut ordered, mut in_spare) = (Vec::new(), None);
    while let Some(&waiting) = sources.keys().next() {
        let to = ready.pop().unwrap_or_else(|| {
            ordered.push((spare, waiting));
            in_spare = Some(waiting);
            waiting
        });
        let Some(from) = sources.swap_remove(&to) else { continue };
        ordered.push((to, if in_spare == Some(from) { spare } else { from }));
        let count = readers.entry(from).or_default();
        *count -= 1;
        if *count == 0 && sources.contains_key(&from) {
            ready.push(from);
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_in_cycles_and_chains_act_at_once() {
        let moves = [(0, 1), (1, 2), (2, 0), (3, 0), (4, 3), (5, 6), (6, 5), (7, 7)];
        let mut cells: Vec<usize> = (0..9).collect();
        for (to, from) in sequence_moves(&moves, 8) {
            cells[to] = cells[from];
        }
        assert!(moves.iter().all(|&(to, from)| cells[to] == from), "{cells:?}");
    }
}
