//! How often each line, branch and function of the source ran, and lcov's format for that.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result, printable};
use crate::listing::Listing;
use crate::listing::probe::{Countable, Counted};
use crate::resource::write_atomically;
use crate::source::{folder_of, without_dots};

/// How often each line, branch and function of the source ran, in all invocations. `Display` gives a summary.
///
/// Helper lanes don't count, and neither do functions that no entry point reaches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// By absolute path.
    files: BTreeMap<PathBuf, Counts>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Counts {
    lines: BTreeMap<u32, u64>,
    /// By line and name.
    functions: BTreeMap<(u32, String), u64>,
    /// By line, the number of the branch within that, and the way.
    branches: BTreeMap<[u32; 3], u64>,
}

impl Coverage {
    /// Counters that `counts` lacks are zero.
    pub(crate) fn of(listing: &Listing, counts: &[u64]) -> Self {
        let mut in_order: Vec<_> = listing.probes.iter().flat_map(|probes| &probes.counted).collect();
        in_order.sort_by_key(|(key, _)| **key);
        let mut files: FxHashMap<&str, Counts> = FxHashMap::default();
        for (_, Counted { what, source, counter }) in in_order {
            let (file, line) = (files.entry(&source.file).or_default(), source.line);
            let count = counts.get(*counter as usize).copied().unwrap_or(0);
            // A line that is entered at several points, as that of a `for` is, counts as its busiest.
            let of_line = file.lines.entry(line).or_default();
            *of_line = count.max(*of_line);
            match what {
                Countable::Line => {}
                Countable::Function(name) => *file.functions.entry((line, name.clone())).or_default() += count,
                Countable::Way(way) => {
                    let last = file.branches.range([line, 0, 0]..=[line, u32::MAX, u32::MAX]).next_back();
                    let branch = last.map_or(0, |([_, branch, _], _)| branch + u32::from(*way == 0));
                    file.branches.insert([line, branch, *way], count);
                }
            }
        }
        let mut coverage = Self::default();
        for (name, counts) in files {
            coverage.files.entry(find(name, listing)).or_default().add(&counts);
        }
        coverage
    }

    /// Adds the counts of another run.
    pub fn add(&mut self, other: &Self) {
        for (path, counts) in &other.files {
            self.files.entry(path.clone()).or_default().add(counts);
        }
    }

    /// Each line that has code, with its file and its count.
    pub fn lines(&self) -> impl Iterator<Item = (&Path, u32, u64)> {
        self.files
            .iter()
            .flat_map(|(path, counts)| counts.lines.iter().map(|(&line, &count)| (path.as_path(), line, count)))
    }

    /// Writes an lcov tracefile, whole or not at all.
    ///
    /// # Errors
    ///
    /// Also if no shader had source lines.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        if self.files.is_empty() {
            return Err(lacks_lines("count"));
        }
        write_atomically(path.as_ref(), |out| {
            self.files.iter().try_for_each(|(path, counts)| {
                writeln!(out, "TN:\nSF:{}", printable(&path.to_string_lossy()))?;
                counts.write(out)
            })
        })
    }
}

pub(crate) fn lacks_lines(purpose: &str) -> Error {
    Error::invalid(format!("there are no source lines to {purpose}"))
        .with_help("give the source, or SPIR-V that was compiled with `-g`")
}

/// A compiler names a file from the folder that it ran in, which is most likely this one or the module's.
fn find(name: &str, listing: &Listing) -> PathBuf {
    let beside = listing.path.as_deref().map(|path| folder_of(path).join(name));
    let path = beside.filter(|path| !Path::new(name).exists() && path.exists()).unwrap_or_else(|| name.into());
    without_dots(&std::path::absolute(&path).unwrap_or(path))
}

fn add_each<K: Ord + Clone>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
    for (key, count) in more {
        *sums.entry(key.clone()).or_default() += count;
    }
}

/// How many are above zero, and of how many.
fn share<K>(counts: &BTreeMap<K, u64>) -> [usize; 2] {
    [counts.values().filter(|&&count| count > 0).count(), counts.len()]
}

impl Counts {
    fn add(&mut self, other: &Self) {
        add_each(&mut self.lines, &other.lines);
        add_each(&mut self.functions, &other.functions);
        add_each(&mut self.branches, &other.branches);
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut names = FxHashSet::default();
        for ((line, name), count) in &self.functions {
            // lcov takes functions of the same name for one.
            let name = if names.insert(name) { name.clone() } else { format!("{name}@{line}") };
            writeln!(out, "FN:{line},{name}\nFNDA:{count},{name}")?;
        }
        let [hit, found] = share(&self.functions);
        writeln!(out, "FNF:{found}\nFNH:{hit}")?;
        for (&[line, branch, way], count) in &self.branches {
            let is_reached = self.branches.range([line, branch, 0]..[line, branch + 1, 0]).any(|(_, &count)| count > 0);
            writeln!(out, "BRDA:{line},{branch},{way},{}", if is_reached { count.to_string() } else { "-".into() })?;
        }
        let [hit, found] = share(&self.branches);
        writeln!(out, "BRF:{found}\nBRH:{hit}")?;
        self.lines.iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
        let [hit, found] = share(&self.lines);
        writeln!(out, "LF:{found}\nLH:{hit}\nend_of_record")
    }
}

/// Such as `41 of 44 lines (93.2%), 9 of 12 branches (75.0%), 5 of 5 functions (100.0%)`.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |what: &str, of_file: fn(&Counts) -> [usize; 2]| match self
            .files
            .values()
            .map(of_file)
            .fold([0; 2], |[hit, found], more| [hit + more[0], found + more[1]])
        {
            [_, 0] => format!("no {what}"),
            [hit, found] => format!("{hit} of {found} {what} ({:.1}%)", 100.0 * hit as f64 / found as f64),
        };
        let lines = part("lines", |it| share(&it.lines));
        write!(
            f,
            "{lines}, {}, {}",
            part("branches", |it| share(&it.branches)),
            part("functions", |it| share(&it.functions))
        )
    }
}
