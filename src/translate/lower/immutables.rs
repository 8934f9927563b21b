//! Gives constants their immutable slots.
//!
//! A constant's number comes from its values, not from the order of first use, so that adding one to a shader doesn't
//! renumber the others in every line that reads them. A free slot after each marks where it ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::listing::{Slots, Space};

/// Constants start at multiples of this.
const SPACING: u32 = 10;
const FIRST_CHOICES: u32 = 1000;
const TRIES: u32 = 8;

#[derive(Default)]
pub(super) struct Immutables {
    slots: BTreeMap<u32, u32>,
    starts: FxHashMap<Arc<[u32]>, u32>,
}

impl Immutables {
    pub fn intern(&mut self, values: &Arc<[u32]>) -> Slots {
        let len = values.len() as u32;
        let start = self.starts.get(values).copied().unwrap_or_else(|| {
            // FNV-1a, which is the same on every machine.
            let bytes = values.iter().flat_map(|value| value.to_le_bytes());
            let hash = bytes.fold(0x811C_9DC5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            let is_free = |start: &u32| self.slots.range(start.saturating_sub(1)..=start + len).next().is_none();
            let mut choices = (0..TRIES).map(|tried| (hash % FIRST_CHOICES + tried) * SPACING);
            let start = choices.find(is_free).unwrap_or_else(|| (self.end() + 1).next_multiple_of(SPACING));
            if start <= crate::limits::LISTING_SLOTS {
                self.slots.extend((start..).zip(values.iter().copied()));
            }
            self.starts.insert(values.clone(), start);
            start
        });
        Slots { space: Space::Immutable, start, len }
    }

    /// Past the limit, if any constant found no room.
    pub fn end(&self) -> u32 {
        self.slots.last_key_value().map_or(0, |(slot, _)| slot + SPACING + 1)
    }

    pub fn into_slots(self) -> BTreeMap<u32, u32> {
        self.slots
    }
}
