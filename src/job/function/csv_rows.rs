//! Rows of arguments in CSV, with a column for each number and perhaps a header.

use indexmap::IndexSet;

use super::rows::{Layout, Rows};
use crate::error::{Error, Result, ensure};
use crate::listing::{DataShape, Form, Number};

struct Columns {
    /// For each number of a row.
    places: Vec<usize>,
    count: usize,
}

pub(super) fn read(text: &str, separator: u8, layout: &Layout) -> Result<Vec<u8>> {
    let (mut rows, mut columns) = (Rows::new(layout), None);
    let mut take = |fields: &[&str]| {
        if columns.is_none() && fields.iter().all(|field| is_name(field)) {
            columns = Some(Columns { places: order_of(fields, layout)?, count: fields.len() });
            return Ok(());
        }
        let in_order = || Columns { places: (0..fields.len()).collect(), count: fields.len() };
        let Columns { places, count } = columns.get_or_insert_with(in_order);
        let is_whole = fields.len() <= *count && places.iter().all(|&place| place < fields.len());
        ensure!(is_whole, "the row has {} columns, but the first has {count}", fields.len());
        let read = |&place: &usize| {
            let field = fields[place];
            number(field).ok_or_else(|| Error::invalid(format!("`{field}` in column {} is not a number", place + 1)))
        };
        rows.push_numbers(&places.iter().map(read).collect::<Result<Vec<_>>>()?)
    };
    for_each_record(text, separator, |fields| take(fields).map_err(|error| blame_separators(error, fields)))?;
    columns.map(|_| rows.bytes).ok_or_else(|| Error::invalid("the file has no rows"))
}

fn blame_separators(error: Error, fields: &[&str]) -> Error {
    if !fields.iter().any(|field| field.contains([';', '\t', ','])) {
        return error;
    }
    error.with_help("separate columns with commas, or with tabs in a .tsv file, and write numbers as 1234.5")
}

/// Leaves out empty rows, comments, and the empty columns at the end of one.
#[cfg(feature = "csv")]
fn for_each_record(text: &str, separator: u8, mut take: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true);
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|cause| Error::invalid(cause.to_string()))?;
        let mut fields: Vec<&str> = record.iter().map(str::trim).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        // A spreadsheet's `#DIV/0!` is no comment.
        if fields.first().is_some_and(|first| first.split(' ').next() != Some("#")) {
            take(&fields).map_err(|error| error.at_line(line_of(&record, text)))?;
        }
    }
    Ok(())
}

/// The reader's position is from before the blank lines that it skipped.
#[cfg(feature = "csv")]
fn line_of(record: &csv::StringRecord, text: &str) -> u32 {
    let (line, start) = record.position().map_or((1, 0), |it| (it.line() as usize, it.byte() as usize));
    (line + text[start..].lines().take_while(|line| line.is_empty()).count()) as u32
}

#[cfg(not(feature = "csv"))]
fn for_each_record(_: &str, _: u8, _: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    Err(crate::resource::needs_feature("a CSV file", "csv"))
}

fn number(field: &str) -> Option<Number> {
    let truth = || field.to_lowercase().parse().ok().map(Number::Bool);
    field.parse().ok().map(Number::Int).or_else(|| field.parse().ok().map(Number::Double)).or_else(truth)
}

fn is_name(field: &str) -> bool {
    field.starts_with(|c: char| c.is_alphabetic() || c == '_') && number(field).is_none()
}

/// Columns go by their names if all parameters are among those, and else by their order.
fn order_of(header: &[&str], layout: &Layout) -> Result<Vec<usize>> {
    let plain = |name: &str| name.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let names = layout.parameters().iter().flat_map(|it| names_in(it.name.clone(), &it.shape)).collect::<Vec<_>>();
    let column_of = |(own, name): (usize, &String)| {
        let exactly = header.iter().position(|title| title == name);
        let own = own.min(header.len());
        let loosely =
            || (own..header.len()).chain(0..own).find(|&at| plain(header[at]).eq_ignore_ascii_case(&plain(name)));
        exactly.or_else(loosely)
    };
    let found: Vec<Option<usize>> = names.iter().enumerate().map(column_of).collect();
    let places: IndexSet<usize> = found.iter().flatten().copied().collect();
    if places.len() == names.len() {
        return Ok(places.into_iter().collect());
    }
    layout.check_width(header.len())?;
    if found.iter().enumerate().any(|(own, column)| column.is_some_and(|it| it != own)) {
        let error = Error::invalid("the header has only some of the parameters, in another order");
        return Err(error.with_help(format!("they are {}", names.join(", "))));
    }
    Ok((0..header.len()).collect())
}

/// One for each number: `n.x`, `light.range`, `weights[2]`.
fn names_in(name: String, shape: &DataShape) -> Vec<String> {
    match shape.form() {
        Form::Struct(members) => {
            members.iter().flat_map(|it| names_in(format!("{name}.{}", it.name), &it.shape)).collect()
        }
        Form::Array { element, .. } => {
            (0..shape.part_count()).flat_map(|at| names_in(format!("{name}[{at}]"), element)).collect()
        }
        Form::Numbers(numbers) => match (numbers.columns, numbers.rows) {
            (1, 1) => vec![name],
            (1, rows @ ..=4) => {
                ["x", "y", "z", "w"].iter().take(rows as usize).map(|part| format!("{name}.{part}")).collect()
            }
            (_, rows) => (0..numbers.count()).map(|at| format!("{name}[{}][{}]", at / rows, at % rows)).collect(),
        },
    }
}
