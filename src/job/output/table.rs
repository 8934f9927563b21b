//! The outputs of a run, with a row for each pixel or vertex and a column for each location or built-in.

use std::any::type_name;
use std::ops::Range;

use indexmap::IndexMap;

use super::component::Component;
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{Listing, Number, PortKey, Scalar, Slots, without_subscript};

/// A row starts with a word that is not zero if the invocation was discarded.
const DISCARDED: usize = 0;
const FIRST_OUTPUT: usize = 1;
/// Skia's listings have no output slots, and give `src.rgba`.
const SRC_WORDS: u32 = 4;

#[derive(Debug)]
pub(crate) struct Table {
    bytes: Vec<u8>,
    words_in_a_row: usize,
    /// By their keys in a job's result.
    pub columns: IndexMap<String, Column>,
}

#[derive(Debug, Default)]
pub(crate) struct Column {
    names: Vec<String>,
    /// For each name, the cells of that variable.
    ranges: Vec<Range<usize>>,
    /// None for a component that the shader skips.
    cells: Vec<Option<Cell>>,
}

/// Where in a row one component is.
#[derive(Clone, Copy, Debug)]
struct Cell {
    scalar: Scalar,
    word: usize,
}

/// Some or all of a column.
pub(crate) struct Components<'a> {
    table: &'a Table,
    cells: &'a [Option<Cell>],
}

type Row<'a> = &'a [[u8; 4]];

pub(crate) fn words_of(slots: Option<Slots>) -> u32 {
    slots.map_or(SRC_WORDS, |slots| slots.len)
}

pub(crate) fn words_in_a_row(listing: &Listing) -> usize {
    FIRST_OUTPUT + listing.results().map(|(.., slots)| words_of(slots) as usize).sum::<usize>()
}

impl Table {
    pub fn new(listing: &Listing, bytes: Vec<u8>) -> Self {
        Self::of_some(listing, |_| true, bytes)
    }

    /// The rows have only the outputs that are wanted.
    pub fn of_some(listing: &Listing, is_wanted: impl Fn(PortKey) -> bool, bytes: Vec<u8>) -> Self {
        let mut columns: IndexMap<String, Column> = IndexMap::new();
        let mut word = FIRST_OUTPUT;
        for (key, scalar, slots) in listing.results().filter(|(key, ..)| is_wanted(*key)) {
            let first = match key {
                PortKey::Location { component, .. } => component,
                PortKey::BuiltIn(_) => 0,
            };
            let column = columns.entry(key.job_key()).or_default();
            if let Some(slots) = slots {
                let [start, end] = [first, first + slots.len].map(|slot| (slot / scalar.slots()) as usize);
                column.names.push(listing.slots_text(slots));
                column.ranges.push(start..end);
            }
            for component in (0..words_of(slots)).step_by(scalar.slots() as usize) {
                let at = ((first + component) / scalar.slots()) as usize;
                column.cells.resize(column.cells.len().max(at + 1), None);
                column.cells[at] = Some(Cell { scalar, word });
                word += scalar.slots() as usize;
            }
        }
        Self { bytes, words_in_a_row: word, columns }
    }

    /// By its key, or by its name in the shader.
    pub fn column(&self, key: &str) -> Result<&Column> {
        let by_name = || self.columns.values().find(|column| column.names.iter().any(|name| is_called(name, key)));
        let unknown = || Error::invalid(format!("the shader has no output `{key}`")).suggesting(key, self.names());
        self.columns.get(key).or_else(by_name).ok_or_else(unknown)
    }

    /// The names and keys of the outputs.
    pub fn is_same_column(&self, one: &str, other: &str) -> bool {
        matches!((self.column(one), self.column(other)), (Ok(one), Ok(other)) if std::ptr::eq(one, other))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().flat_map(|(key, column)| column.names.iter().chain([key]))
    }

    /// All of a column by its key, or those of one variable by its name, with or without that of its block.
    pub fn components(&self, key: &str) -> Option<Components<'_>> {
        let named = |is_named: &dyn Fn(&str) -> bool| {
            self.columns.values().find_map(|column| {
                let variable = column.names.iter().position(|name| is_named(name))?;
                column.cells.get(column.ranges[variable].clone())
            })
        };
        let cells = self.columns.get(key).map(|column| &column.cells[..]);
        let cells = cells
            .or_else(|| named(&|name| is_called(name, key)))
            .or_else(|| named(&|name| name.split_once('.').is_some_and(|(_, member)| member == key)))?;
        Some(Components { table: self, cells })
    }

    /// None for an invocation that was discarded.
    fn rows(&self) -> impl ExactSizeIterator<Item = Option<Row<'_>>> {
        self.bytes.as_chunks().0.chunks(self.words_in_a_row).map(unless_discarded)
    }

    pub fn numbers(&self, column: &Column) -> impl ExactSizeIterator<Item = Option<Vec<Number>>> {
        let zero = column.cells.iter().flatten().next().map_or(Number::Int(0), |cell| cell.scalar.decode(0));
        let read = move |row| column.cells.iter().map(|cell| cell.map_or(zero, |cell| cell.read(row))).collect();
        self.rows().map(move |row| row.map(read))
    }

    pub fn vectors<T: Component, const N: usize>(
        &self,
        key: &str,
    ) -> Result<impl ExactSizeIterator<Item = Option<[T; N]>> + use<'_, T, N>> {
        let column = self.column(key)?;
        let Ok(cells) = <[Option<Cell>; N]>::try_from(&column.cells[..]) else {
            bail!("the output `{key}` has {} components, not {N}", column.cells.len())
        };
        for cell in cells.iter().flatten() {
            let name = cell.scalar.name();
            ensure!(T::READS.contains(&name), "the output `{key}` is of type {name}, not {}", type_name::<T>());
        }
        let read =
            move |row| cells.map(|cell| cell.and_then(|cell| T::from_number(cell.read(row))).unwrap_or(T::zeroed()));
        Ok(self.rows().map(move |row| row.map(read)))
    }

    /// The channels of each pixel. Those that the column lacks are 0, and 1 for alpha; a discarded pixel is all 0.
    pub fn colours(&self, column: &Column) -> impl Iterator<Item = f32> {
        self.rows().flat_map(|row| {
            let Some(row) = row else { return [0.0; 4] };
            let mut colour = [0.0, 0.0, 0.0, 1.0];
            for (channel, cell) in colour.iter_mut().zip(&column.cells) {
                *channel = match *cell {
                    Some(Cell { scalar: Scalar::Float(32), word }) => f32::from_le_bytes(row[word]),
                    _ => cell.map_or(0.0, |cell| cell.read(row).as_f64() as f32),
                };
            }
            colour
        })
    }
}

impl Column {
    /// The type of each component; None for one that the shader skips.
    pub fn scalars(&self) -> impl Iterator<Item = Option<Scalar>> {
        self.cells.iter().map(|cell| cell.map(|cell| cell.scalar))
    }
}

impl Cell {
    fn read(self, row: Row) -> Number {
        let words = [self.word, self.word + 1].map(|at| row.get(at).copied().map_or(0, u32::from_le_bytes));
        self.scalar.read_slots(&words[..self.scalar.slots() as usize])
    }
}

impl Components<'_> {
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// Whether the shader declares this one.
    pub fn has(&self, component: usize) -> bool {
        self.cells.get(component).is_some_and(Option::is_some)
    }

    /// Those of one pixel or vertex, with their types; None if it was discarded.
    pub fn at(&self, index: u32) -> Option<impl Iterator<Item = (Scalar, Number)> + Clone> {
        let Table { bytes, words_in_a_row, .. } = self.table;
        let row = unless_discarded(&bytes.as_chunks().0[index as usize * words_in_a_row..][..*words_in_a_row])?;
        let skipped = (Scalar::Float(32), Number::Float(0.0));
        Some(self.cells.iter().map(move |cell| cell.map_or(skipped, |cell| (cell.scalar, cell.read(row)))))
    }
}

/// An output has a subscript where an input has the same name.
fn is_called(name: &str, key: &str) -> bool {
    name == key || without_subscript(name) == key
}

fn unless_discarded(row: Row) -> Option<Row> {
    (row[DISCARDED] == [0; 4]).then_some(row)
}
