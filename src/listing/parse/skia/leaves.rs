//! What the runs of slots show about each name in them.
//!
//! Skia names only the leaves of a type: scalars, vectors and matrices. In `a(3), b, c(0)`, `a` ends with its slot 3,
//! `b` lies right after it, and the width of the op gives the size of `b`.

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::limits;
use crate::listing::parse::cursor::{Misread, Parsed, shown};
use crate::listing::parse::path::{self, PathStep, Piece, Span};
use crate::listing::without_subscript;

/// The most names of unknown size that make a run worth another look. Skia copies four slots at a time.
const FEW: usize = 4;

pub(super) struct Leaf<'a> {
    pub name: &'a str,
    /// The name without its subscript.
    pub steps: Vec<PathStep<'a>>,
    /// Where it is first mentioned, and in which [`Usage::burst`].
    pub at: usize,
    pub burst: u32,
    /// Whether that first mention writes to it by name, as a declaration does.
    pub is_declared: bool,
    /// Where it is first the base of an indirect access.
    pub indexed_at: Option<usize>,
    pub size: Option<u32>,
    pub start: u32,
    pub previous: Option<usize>,
    pub next: Option<usize>,
    /// The end of the last slot that is named by number, and at least 1.
    pub least_size: u32,
    /// The parts that are named by number, and whether the whole is named.
    parts: Vec<Span>,
    is_named_whole: bool,
    /// The runs that hold all of it.
    runs: Vec<usize>,
    /// Whether any run starts in it, and whether any ends in it.
    starts_run: bool,
    ends_run: bool,
    /// Whether an op moves different values through it and its next at once.
    moves_with_next: bool,
}

/// How an op uses a run.
pub(super) struct Usage {
    pub len: Option<u32>,
    /// It counts only where nothing else tells.
    pub likely_len: Option<u32>,
    pub is_indirect: bool,
    /// The op writes to the very slots that it names.
    pub is_written: bool,
    /// Every slot gets the same value, so it doesn't matter where one name ends.
    pub fills: bool,
    /// Ops in a row that all write to variables have the same number.
    pub burst: u32,
}

/// The leaves that a run holds whole, and the slots that they have together.
struct Run {
    at: usize,
    leaves: Vec<usize>,
    len: u32,
    is_certain: bool,
    /// At least the number of its leaves that have no size yet.
    unknown: usize,
}

#[derive(Default)]
pub(super) struct Leaves<'a> {
    /// In the order in which they are first mentioned.
    pub all: Vec<Leaf<'a>>,
    /// Then subscripts mean nothing, and no size may be guessed, as the job's values must land in the right slots.
    are_uniforms: bool,
    ids: FxHashMap<&'a str, usize>,
    runs: Vec<Run>,
    pending: Vec<usize>,
    /// For each leaf, the first that differs from it only in its indices; and at that one, the size of any of them.
    first_alike: Vec<usize>,
    alike_sizes: FxHashMap<usize, u32>,
    alike: FxHashMap<(Vec<PathStep<'a>>, &'a str), usize>,
}

impl Leaf<'_> {
    /// Whether the text mentions each of its first `size` slots.
    pub fn is_named_throughout(&self, size: u32) -> bool {
        let mut parts = self.parts.clone();
        parts.sort_unstable();
        self.is_named_whole
            || parts.iter().fold(0, |end, part| if part.start <= end { end.max(part.end()) } else { end }) >= size
    }

    /// The least size at which Skia would write it as it stands: it leaves out a range that covers everything.
    pub fn likely_size(&self) -> u32 {
        self.least_size + u32::from(self.parts.contains(&Span { start: 0, len: self.least_size }))
    }
}

impl<'a> Leaves<'a> {
    pub fn of_uniforms() -> Self {
        Self { are_uniforms: true, ..Self::default() }
    }

    pub fn span_of(&self, name: &str) -> Span {
        let leaf = &self.all[self.ids[name]];
        Span { start: leaf.start, len: leaf.size.unwrap_or(0) }
    }

    pub fn add(&mut self, pieces: &[Piece<'a>], usage: Usage) -> Parsed<()> {
        let (mut whole, mut numbered, mut before) = (Vec::new(), 0u32, None);
        for (index, piece) in pieces.iter().enumerate() {
            let (id, is_last) = (self.id(piece, &usage)?, index + 1 == pieces.len());
            if let Some(before) = before.replace(id) {
                self.link(before, id, piece.at)?;
                self.all[before].moves_with_next |= !usage.fills;
            }
            let leaf = &mut self.all[id];
            leaf.starts_run |= index == 0;
            leaf.ends_run |= is_last;
            if usage.is_indirect && index == 0 {
                leaf.indexed_at.get_or_insert(piece.at);
            }
            let Some(part) = piece.part else {
                leaf.is_named_whole = true;
                whole.push(id);
                continue;
            };
            leaf.parts.push(part);
            leaf.least_size = leaf.least_size.max(part.end());
            numbered = numbered.saturating_add(part.len);
            if !is_last && leaf.size.is_none() {
                self.set_size(id, part.end());
            }
        }
        if let Some(len) = usage.len.or(usage.likely_len)
            && let Some(first) = pieces.first()
            && !whole.is_empty()
        {
            whole.iter().for_each(|&id| self.all[id].runs.push(self.runs.len()));
            let (len, unknown) = (len.saturating_sub(numbered), whole.len());
            self.runs.push(Run { at: first.at, leaves: whole, len, is_certain: usage.len.is_some(), unknown });
        }
        Ok(())
    }

    fn id(&mut self, piece: &Piece<'a>, usage: &Usage) -> Parsed<usize> {
        if let Some(&id) = self.ids.get(piece.name) {
            return Ok(id);
        }
        let id = self.all.len();
        let path = if self.are_uniforms { piece.name } else { without_subscript(piece.name) };
        if id == limits::LISTING_SLOTS as usize {
            return Err(Misread::new(piece.at, Error::limit(format!("the listing is past the limit of {id} slots"))));
        }
        let steps = path::steps(path, piece.at, |_| false)?;
        let unindexed = steps.iter().map(|&step| if let PathStep::Index(_) = step { PathStep::Index(0) } else { step });
        self.first_alike.push(*self.alike.entry((unindexed.collect(), &piece.name[path.len()..])).or_insert(id));
        self.ids.insert(piece.name, id);
        self.all.push(Leaf {
            name: piece.name,
            steps,
            at: piece.at,
            burst: usage.burst,
            is_declared: usage.is_written && !usage.is_indirect,
            indexed_at: None,
            size: None,
            start: 0,
            previous: None,
            next: None,
            least_size: 1,
            parts: Vec::new(),
            is_named_whole: false,
            runs: Vec::new(),
            starts_run: false,
            ends_run: false,
            moves_with_next: false,
        });
        Ok(id)
    }

    /// Says that `second` lies right after `first`.
    pub fn link(&mut self, first: usize, second: usize, at: usize) -> Parsed<()> {
        let clash = match (self.all[first].next, self.all[second].previous) {
            (Some(other), _) if other != second => Some((first, other)),
            (_, Some(other)) if other != first => Some((other, second)),
            _ => None,
        };
        if let Some((before, after)) = clash {
            let [first, second, before, after] = [first, second, before, after].map(|id| shown(self.all[id].name));
            return Err(Misread::invalid(
                at,
                format!("{second} cannot lie right after {first}, as {after} lies right after {before}"),
            ));
        }
        self.all[first].next = Some(second);
        self.all[second].previous = Some(first);
        Ok(())
    }

    fn set_size(&mut self, id: usize, size: u32) {
        self.all[id].size = Some(size);
        self.alike_sizes.entry(self.first_alike[id]).or_insert(size);
        for &index in &self.all[id].runs {
            let run = &mut self.runs[index];
            run.unknown = run.unknown.saturating_sub(1);
            if run.is_certain && (1..=FEW).contains(&run.unknown) {
                self.pending.push(index);
            }
        }
    }

    /// Gives a size to every leaf that a run holds whole. Where several would do the same, it picks one.
    pub fn solve(&mut self) -> Parsed<()> {
        for run in &mut self.runs {
            run.unknown = run.leaves.iter().filter(|&&id| self.all[id].size.is_none()).count();
        }
        self.pending = (0..self.runs.len()).rev().filter(|&index| self.runs[index].is_certain).collect();
        self.propagate();
        let mut open: Vec<usize> = (0..self.runs.len()).filter(|&index| self.runs[index].unknown > 0).collect();
        open.sort_by_key(|&index| (self.runs[index].is_certain, self.runs[index].leaves.len()));
        for &index in &open {
            self.deduce(index);
            self.propagate();
        }
        for &index in &open {
            for position in 0..self.runs[index].leaves.len() {
                let id = self.runs[index].leaves[position];
                if let (None, Some(&size)) = (self.all[id].size, self.alike_sizes.get(&self.first_alike[id])) {
                    self.set_size(id, size);
                    self.propagate();
                }
            }
            self.guess(index)?;
            self.propagate();
        }
        match self.all.iter().find(|leaf| leaf.is_named_whole && leaf.size.is_none()) {
            Some(leaf) => Err(open_size(leaf.at, leaf)),
            None => Ok(()),
        }
    }

    fn propagate(&mut self) {
        while let Some(index) = self.pending.pop() {
            self.deduce(index);
        }
    }

    /// The leaves of a run that have no size, and the slots that it has beyond the least that all of them need.
    fn slack(&self, index: usize) -> (Vec<usize>, u32) {
        let run = &self.runs[index];
        let needed = run.leaves.iter().map(|&id| self.all[id].size.unwrap_or(self.all[id].least_size));
        let unknown = run.leaves.iter().copied().filter(|&id| self.all[id].size.is_none());
        (unknown.collect(), needed.fold(run.len, u32::saturating_sub))
    }

    /// Sizes that contradict each other are left for the verifier to find.
    fn deduce(&mut self, index: usize) {
        let (unknown, slack) = self.slack(index);
        let Some(&first) = unknown.first() else { return };
        let count = unknown.len() as u32;
        if count == 1 || slack == 0 {
            unknown.into_iter().for_each(|id| self.set_size(id, self.all[id].least_size + slack));
        } else if unknown.iter().all(|&id| self.first_alike[id] == self.first_alike[first]) {
            let total = unknown.iter().fold(slack, |total, &id| total.saturating_add(self.all[id].least_size));
            unknown.into_iter().for_each(|id| self.set_size(id, total / count));
        }
    }

    fn guess(&mut self, index: usize) -> Parsed<()> {
        self.deduce(index);
        let (unknown, mut slack) = self.slack(index);
        let (Some(&first), Some(&last)) = (unknown.first(), unknown.last()) else { return Ok(()) };
        let stretch = self.runs[index].leaves.iter().skip_while(|&&id| id != first).take_while(|&&id| id != last);
        let (mut is_moved, mut is_cut) = (false, self.all[last].starts_run);
        for (position, leaf) in stretch.map(|&id| &self.all[id]).enumerate() {
            is_moved |= leaf.moves_with_next;
            is_cut |= leaf.ends_run || leaf.starts_run && position > 0;
        }
        if self.are_uniforms || is_moved && is_cut {
            return Err(open_size(self.runs[index].at, &self.all[first]));
        }
        for id in unknown {
            // Each gets the size at which it prints as it stands, for as long as there are slots to spare.
            let leaf = &self.all[id];
            let extra = if id == last { slack } else { slack.min(leaf.likely_size() - leaf.least_size) };
            slack -= extra;
            self.set_size(id, leaf.least_size + extra);
        }
        Ok(())
    }
}

fn open_size(at: usize, leaf: &Leaf) -> Misread {
    Misread::invalid(at, format!("the listing leaves open how many slots {} has", shown(leaf.name)))
        .with_help("give them in brackets, as in `x(0..1)`")
}
