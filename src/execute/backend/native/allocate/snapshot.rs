//! An array of temporaries that is cheap to copy, and to compare with a copy.
//!
//! The checker keeps one for every edge, and a kernel can have very many edges and very many slots.

use std::rc::Rc;

use crate::execute::backend::native::mir::Temp;

const FAN_OUT: usize = 16;

/// A persistent tree: copies share the nodes that neither has written since.
#[derive(Clone)]
pub(super) enum Snapshot {
    Leaf(Rc<[Option<Temp>; FAN_OUT]>),
    /// Each child covers `span` cells.
    Fork {
        span: usize,
        children: Rc<[Snapshot; FAN_OUT]>,
    },
}

impl Snapshot {
    pub fn empty(cells: usize) -> Self {
        let (mut tree, mut span) = (Snapshot::Leaf(Rc::default()), FAN_OUT);
        while span < cells {
            tree = Snapshot::Fork { span, children: Rc::new(std::array::from_fn(|_| tree.clone())) };
            span *= FAN_OUT;
        }
        tree
    }

    pub fn get(&self, cell: usize) -> Option<Temp> {
        match self {
            Snapshot::Leaf(cells) => cells[cell],
            Snapshot::Fork { span, children } => children[cell / span].get(cell % span),
        }
    }

    pub fn set(&mut self, cell: usize, temp: Option<Temp>) {
        match self {
            Snapshot::Leaf(cells) => Rc::make_mut(cells)[cell] = temp,
            Snapshot::Fork { span, children } => Rc::make_mut(children)[cell / *span].set(cell % *span, temp),
        }
    }

    /// The cells in which two arrays of one size differ.
    pub fn differences(&self, other: &Self) -> Vec<usize> {
        match (self, other) {
            (Snapshot::Leaf(ours), Snapshot::Leaf(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                (0..FAN_OUT).filter(|&cell| ours[cell] != theirs[cell]).collect()
            }
            (Snapshot::Fork { span, children: ours }, Snapshot::Fork { children: theirs, .. })
                if !Rc::ptr_eq(ours, theirs) =>
            {
                let within = |child: usize| ours[child].differences(&theirs[child]);
                (0..FAN_OUT).flat_map(|child| within(child).into_iter().map(move |cell| child * span + cell)).collect()
            }
            _ => Vec::new(),
        }
    }
}
