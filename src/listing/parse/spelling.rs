//! Every name of an op, worked out from the table.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::listing::print::NAME_COLUMN;
use crate::listing::table::ROWS;
use crate::listing::{Row, Type, Widths};

/// What a name says about its op.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub row: &'static Row,
    pub ty: Type,
    /// None if it follows from the operands.
    pub width: Option<u32>,
}

static SPELLINGS: LazyLock<IndexMap<String, Vec<Spelling>, FxBuildHasher>> = LazyLock::new(|| {
    let mut spellings: IndexMap<_, Vec<_>, _> = IndexMap::default();
    for row in ROWS {
        let widths: &[Option<u32>] = match row.widths {
            Widths::One => &[Some(1)],
            Widths::UpToFour => &[Some(1), Some(2), Some(3), Some(4)],
            Widths::TwoToFour => &[Some(2), Some(3), Some(4)],
            Widths::Any => &[Some(1), Some(2), Some(3), Some(4), None],
            Widths::Unnamed => &[None],
        };
        for &ty in if row.types.is_empty() { &[Type::Int] } else { row.types } {
            for &width in widths {
                let name = row.spell(ty, width.unwrap_or(u32::MAX));
                let cut = (name.len() > NAME_COLUMN).then(|| name[..NAME_COLUMN].to_owned());
                for name in [name].into_iter().chain(cut) {
                    spellings.entry(name).or_default().push(Spelling { row, ty, width });
                }
            }
        }
    }
    spellings
});

/// Rows that share a name are told apart by their text.
pub(super) fn of(name: &str) -> &'static [Spelling] {
    SPELLINGS.get(name).map_or(&[], Vec::as_slice)
}

pub(super) fn is_op(name: &str) -> bool {
    SPELLINGS.contains_key(name)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    SPELLINGS.keys().map(String::as_str)
}
