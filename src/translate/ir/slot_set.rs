//! A set of slots that is cheap to copy.
//!
//! Liveness keeps a set for every construct, and neighbours differ in few variables. So a set is a tree whose copies
//! share all that they don't change; plain lists would take memory for each construct times each live variable.

use std::rc::Rc;

use super::Run;

const DIGIT_BITS: u32 = 4;
const FANOUT: usize = 1 << DIGIT_BITS;

/// A word of bits for each key below a bound.
#[derive(Clone)]
pub(crate) struct SlotSet {
    root: Tree,
    /// Of the key's digit that the root goes by.
    shift: u32,
}

type Tree = Option<Rc<Node>>;

#[derive(Clone)]
enum Node {
    Leaf([u64; FANOUT]),
    Fork([Tree; FANOUT]),
}

/// The bits that stand for a run of a variable of this size. Past 64 slots, all of a variable's bits go together.
pub(crate) fn slot_bits(run: Run, size: u32) -> u64 {
    if size > u64::BITS { u64::MAX } else { u64::MAX.unbounded_shr(u64::BITS - run.len).unbounded_shl(run.start) }
}

/// Whether the [`slot_bits`] of the run stand for no other slots.
pub(crate) fn is_tracked_exactly(run: Run, size: u32) -> bool {
    size <= u64::BITS || run.len == size
}

fn digit(key: u32, shift: u32) -> usize {
    (key >> shift) as usize % FANOUT
}

impl SlotSet {
    /// An empty set for keys up to `last`.
    pub fn new(last: u32) -> Self {
        Self { root: None, shift: last.max(1).ilog2() / DIGIT_BITS * DIGIT_BITS }
    }

    pub fn clear(&mut self) {
        self.root = None;
    }

    pub fn get(&self, key: u32) -> u64 {
        let mut tree = &self.root;
        let mut shift = self.shift;
        loop {
            match tree.as_deref() {
                None => return 0,
                Some(Node::Leaf(words)) => return words[digit(key, 0)],
                Some(Node::Fork(children)) => (tree, shift) = (&children[digit(key, shift)], shift - DIGIT_BITS),
            }
        }
    }

    pub fn add(&mut self, key: u32, bits: u64) {
        self.change(key, |old| old | bits);
    }

    pub fn remove(&mut self, key: u32, bits: u64) {
        self.change(key, |old| old & !bits);
    }

    fn change(&mut self, key: u32, new: impl Fn(u64) -> u64) {
        let old = self.get(key);
        if new(old) != old {
            set(&mut self.root, self.shift, key, new(old), false);
        }
    }

    /// Removes this key and all above it.
    pub fn truncate(&mut self, key: u32) {
        set(&mut self.root, self.shift, key, 0, true);
    }

    pub fn merge(&mut self, other: &Self) {
        self.root = union(&self.root, &other.root);
    }
}

fn set(tree: &mut Tree, shift: u32, key: u32, bits: u64, clears_above: bool) {
    if tree.is_none() && bits == 0 {
        return;
    }
    let empty = || Rc::new(if shift == 0 { Node::Leaf([0; FANOUT]) } else { Node::Fork(Default::default()) });
    let at = digit(key, shift);
    let above = if clears_above { at + 1..FANOUT } else { 0..0 };
    let is_empty = match Rc::make_mut(tree.get_or_insert_with(empty)) {
        Node::Leaf(words) => {
            words[at] = bits;
            words[above].fill(0);
            *words == [0; FANOUT]
        }
        Node::Fork(children) => {
            set(&mut children[at], shift - DIGIT_BITS, key, bits, clears_above);
            children[above].fill(None);
            bits == 0 && children.iter().all(Option::is_none)
        }
    };
    if is_empty {
        *tree = None;
    }
}

/// Gives one of the two itself wherever that holds the other.
fn union(first: &Tree, second: &Tree) -> Tree {
    let (Some(left), Some(right)) = (first, second) else { return first.as_ref().or(second.as_ref()).cloned() };
    if Rc::ptr_eq(left, right) {
        return first.clone();
    }
    let both = match (&**left, &**right) {
        (Node::Leaf(left), Node::Leaf(right)) => Node::Leaf(std::array::from_fn(|at| left[at] | right[at])),
        (Node::Fork(left), Node::Fork(right)) => Node::Fork(std::array::from_fn(|at| union(&left[at], &right[at]))),
        _ => unreachable!("sets that are merged have the same bound"),
    };
    Some([left, right].into_iter().find(|known| known.is(&both)).map_or_else(|| Rc::new(both), Rc::clone))
}

impl Node {
    fn is(&self, other: &Node) -> bool {
        let address = |tree: &Tree| tree.as_ref().map(Rc::as_ptr);
        match (self, other) {
            (Node::Leaf(own), Node::Leaf(other)) => own == other,
            (Node::Fork(own), Node::Fork(other)) => own.iter().map(address).eq(other.iter().map(address)),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
            #[test]
            fn acts_as_a_plain_array(last in 0..600u32, steps in prop::collection::vec(any::<(u8, u32, u64)>(), 0..200)) {
                let mut sets = vec![(SlotSet::new(last), vec![0; last as usize + 1]); 3];
                for (choice, key, bits) in steps {
                    let (other, other_words) = sets[bits as usize % 3].clone();
                    let (set, words) = &mut sets[usize::from(choice) % 3];
    let key = key % (last + 1);
                    match choice % 8 {
                        0 => {
                            set.truncate(key);
                            words[key as usize..].fill(0);
                        }
                        1 => {
                            set.remove(key, bits);
                            words[key as usize] &= !bits;
                        }
                        2 => {
                            set.merge(&other);
                            words.iter_mut().zip(other_words).for_each(|(own, new)| *own |= new);
                        }
                        _ => {
                            set.add(key, bits);
                            words[key as usize] |= bits;
                        }
                    }
                }
                for (set, words) in sets {
                    prop_assert_eq!(Vec::from_iter((0..=last).map(|key| set.get(key))), words);
                }
            }
        }
}
