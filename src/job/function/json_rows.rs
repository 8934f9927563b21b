//! Rows of arguments in JSON. Unlike a uniform's value, a row may leave nothing out.

use super::rows::{Layout, Rows, cells_of, write_numbers};
use crate::error::{Error, Result, bail, ensure};
use crate::job::data::value::Value;
use crate::job::file::json;
use crate::listing::{DataShape, Form};

pub(super) fn read(text: &str, layout: &Layout) -> Result<Vec<u8>> {
    let mut rows = Rows::new(layout);
    for (number, row) in (1_u64..).zip(json::parse::<Vec<Value>>(text, "table")?) {
        push(&mut rows, &row, layout).map_err(|error| error.within(format!("row {number}")))?;
    }
    Ok(rows.bytes)
}

fn push(rows: &mut Rows, row: &Value, layout: &Layout) -> Result<()> {
    // The row of a function with one parameter may be just its value.
    let bare = match (layout.parameters(), row) {
        ([only], Value::Struct(members)) if !members.iter().any(|(name, _)| *name == only.name) => Some(&only.shape),
        ([only], Value::List(items)) if items.len() != 1 => Some(&only.shape),
        _ => None,
    };
    match bare {
        _ if is_flat(row) => rows.push_numbers(&row.numbers()),
        Some(shape) => write(row, shape, rows.push()?),
        None => write(row, &layout.shape, rows.push()?),
    }
}

fn is_flat(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().all(|item| matches!(item, Value::Number(_))),
        other => matches!(other, Value::Number(_)),
    }
}

fn write(value: &Value, shape: &DataShape, bytes: &mut [u8]) -> Result<()> {
    match (value, shape.form()) {
        (Value::Struct(given), Form::Struct(members)) => {
            if let Some((name, _)) = given.iter().find(|(name, _)| members.iter().all(|it| it.name != *name)) {
                return Err(Error::invalid(format!("there is no `{name}` in {shape}"))
                    .suggesting(name, members.iter().map(|it| &it.name)));
            }
            for member in members {
                let Some((_, value)) = given.iter().rfind(|(name, _)| *name == member.name) else {
                    bail!("`{}` is not given", member.name)
                };
                write(value, &member.shape, &mut bytes[member.offset as usize..])?;
            }
        }
        (Value::List(items), Form::Struct(_) | Form::Array { .. }) if !is_flat(value) => {
            ensure!(
                items.len() == shape.part_count() as usize,
                "{shape} takes {} values, not {}",
                shape.part_count(),
                items.len()
            );
            for (item, part) in items.iter().zip((0..).map_while(|index| shape.part(index))) {
                write(item, part.shape, &mut bytes[part.byte_offset as usize..])?;
            }
        }
        (Value::Struct(_) | Value::Address(_), _) => bail!("an object is given for {shape}"),
        (Value::List(items), _) if !items.iter().all(is_flat) => bail!("the lists are nested too deeply for {shape}"),
        _ => {
            let (numbers, cells) = (value.numbers(), cells_of(shape));
            ensure!(numbers.len() == cells.len(), "{shape} takes {} numbers, not {}", cells.len(), numbers.len());
            write_numbers(&numbers, &cells, bytes)?;
        }
    }
    Ok(())
}
