//! Hands the named buffers and images to one pass.

use indexmap::IndexSet;

use super::layer::Layer;
use crate::execute::backend::machine::Memory;
use crate::job::bind::shared::Named;
use crate::job::bind::store::{Store, Stores};

/// The named buffers and images, as one pass may use them.
pub(super) struct Lent<'m> {
    /// By slot.
    pub memories: Vec<Memory<'m>>,
    /// The words of each layer that it draws to.
    pub layers: Vec<&'m mut [u32]>,
}

/// A copy of each image that a draw both writes and reads, with its slot. The shaders see it as it was before.
#[derive(Default)]
pub(super) struct Snapshots(Vec<(usize, Vec<u32>)>);

impl Snapshots {
    pub fn take(named: &Named, stores: &Stores, layers: &[&Layer]) -> Self {
        let is_read =
            |slot: &usize| stores.all.iter().any(|store| matches!(store, Store::Shared(share) if share.slot == *slot));
        let slots: IndexSet<usize> = layers.iter().map(|layer| layer.slot).filter(is_read).collect();
        Self(slots.into_iter().map(|slot| (slot, named.all[slot].store.words().to_vec())).collect())
    }

    fn of(&self, slot: usize) -> &[u32] {
        self.0.iter().find(|(own, _)| *own == slot).map_or(&[], |(_, words)| words)
    }
}

/// `written` has the slots that its shaders can write.
pub(super) fn lend<'m>(
    named: &'m mut Named,
    written: &IndexSet<usize>,
    layers: &[&Layer],
    snapshots: &'m Snapshots,
) -> Lent<'m> {
    let mut lent = Lent { memories: Vec::new(), layers: layers.iter().map(|_| Default::default()).collect() };
    for (slot, lasting) in named.all.values_mut().enumerate() {
        let mut rest = lasting.store.words_mut();
        let mut own: Vec<usize> = (0..layers.len()).filter(|&at| layers[at].slot == slot).collect();
        if own.is_empty() {
            lent.memories.push(if written.contains(&slot) { Memory::shared(rest) } else { Memory::Constant(rest) });
            continue;
        }
        own.sort_by_key(|&at| std::cmp::Reverse(layers[at].words.start));
        for at in own {
            let from_layer = rest.split_off_mut(layers[at].words.start..).unwrap_or_default();
            lent.layers[at] = &mut from_layer[..layers[at].words.len()];
        }
        lent.memories.push(Memory::Constant(snapshots.of(slot)));
    }
    lent
}
