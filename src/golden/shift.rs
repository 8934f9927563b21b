//! Pairs the lines of two listings, seeing through what one added instruction does to all the others.
//!
//! A branch reads `jump +13 (label 8 at #83)` and its target `label 0x00000008`. All these numbers change with code
//! that is far away. Two branches count as the same only if they lead to two lines that are themselves paired.

use rustc_hash::FxHashMap;

use super::common::{Pair, pair_equal};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Plain,
    Label,
    Branch,
}

struct Line<'a> {
    text: &'a str,
    role: Role,
    /// The text before and after the numbers that shift.
    steady: [&'a str; 2],
    /// The label that the line defines or goes to.
    label: Option<u32>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let plain = Self { text, role: Role::Plain, steady: [text, ""], label: None };
        Self::label(text).or_else(|| Self::branch(text)).unwrap_or(plain)
    }

    fn label(text: &'a str) -> Option<Self> {
        let id = text.strip_prefix("label ")?.trim().strip_prefix("label ")?;
        let id = u32::from_str_radix(id.trim_start_matches("0x"), 16).ok()?;
        Some(Self { text, role: Role::Label, steady: ["", ""], label: Some(id) })
    }

    fn branch(text: &'a str) -> Option<Self> {
        let (before, rest) =
            text.split_once(" (label ").filter(|_| text.starts_with("jump ") || text.starts_with("branch_"))?;
        let (before, _distance) = before.rsplit_once(' ')?;
        let (id, rest) = rest.split_once(" at #")?;
        let (_position, after) = rest.split_once(')')?;
        Some(Self { text, role: Role::Branch, steady: [before, after], label: Some(id.parse().ok()?) })
    }
}

/// The lines that are the same but for shifted numbers.
pub(super) fn pair_shifted(old: &[&str], new: &[&str]) -> Vec<Pair> {
    let [old, new] = [old, new].map(|lines| lines.iter().map(|line| Line::parse(line)).collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|line| (line.role, line.steady)).collect::<Vec<_>>());
    let rough = pair_equal(&old_keys, &new_keys);
    if old.iter().all(|line| line.label.is_none()) {
        return rough;
    }
    // Without their numbers all labels look alike, and so do many branches. Where code was added next to one, the rough
    // pairing may have taken its neighbour, so both kinds get a turn at saying which label became which.
    let [by_labels, by_branches] = [[Role::Label, Role::Branch], [Role::Branch, Role::Label]]
        .map(|witnesses| refine(&old, &new, &rough, witnesses));
    if by_branches.len() > by_labels.len() { by_branches } else { by_labels }
}

/// Pairs the lines again, with labels renamed as the `rough` pairs of the first, and then the second, role suggest.
fn refine(old: &[Line], new: &[Line], rough: &[Pair], witnesses: [Role; 2]) -> Vec<Pair> {
    let mut renamed = FxHashMap::default();
    for role in witnesses {
        for &(old_at, new_at) in rough.iter().filter(|&&(old_at, _)| old[old_at].role == role) {
            renamed.entry(old[old_at].label).or_insert(new[new_at].label);
        }
    }
    let new_name = |line: &Line| renamed.get(&line.label).copied().flatten();
    let old_keys: Vec<_> = old.iter().map(|line| (line.role, line.steady, new_name(line))).collect();
    let new_keys: Vec<_> = new.iter().map(|line| (line.role, line.steady, line.label)).collect();
    let mut pairs = pair_equal(&old_keys, &new_keys);

    let labels = pairs.iter().filter(|&&(old_at, _)| old[old_at].role == Role::Label);
    let targets: FxHashMap<_, _> = labels.map(|&(old_at, new_at)| (old[old_at].label, new[new_at].label)).collect();
    pairs.retain(|&(old_at, new_at)| {
        let (old, new) = (&old[old_at], &new[new_at]);
        old.role != Role::Branch || old.text == new.text || targets.get(&old.label) == Some(&new.label)
    });
    pairs
}
