//! Reads the values of `--buffer` and `--texture`: `NAME=FILE`, or `NAME:=SIZE,KEY=VALUE` for one without a file.
//!
//! No name ends in a colon, so the second form takes no file's name away from the first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spv2rp::{Format, Shape, Value};

use super::{named, split_numbers, value};

#[derive(Clone)]
pub enum Contents<T> {
    File(PathBuf),
    Filled(T),
}

impl<T> Contents<T> {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Contents::File(path) => Some(path),
            Contents::Filled(_) => None,
        }
    }
}

#[derive(Clone)]
pub enum FilledBuffer {
    OfSize { bytes: u64, fill: Value },
    OfCount { count: u64, fill: Value },
}

#[derive(Clone)]
pub struct FilledImage {
    pub format: Option<Format>,
    pub shape: Shape,
    pub layers: u32,
    pub colour: Vec<f64>,
}

type Keys<'t> = BTreeMap<&'t str, String>;

pub fn named_buffer(text: &str) -> Result<(String, Contents<FilledBuffer>), String> {
    named_contents(text, &["size", "count", "fill"], |keys| {
        let fill = fill(keys)?;
        match (parsed(keys, "size")?, parsed(keys, "count")?) {
            (bytes, None) => Ok(FilledBuffer::OfSize { bytes: bytes.unwrap_or(0), fill }),
            (None, Some(count)) => Ok(FilledBuffer::OfCount { count, fill }),
            (Some(_), Some(_)) => Err("it takes a size in bytes or a `count` of elements, not both".into()),
        }
    })
}

pub fn named_image(text: &str) -> Result<(String, Contents<FilledImage>), String> {
    named_contents(text, &["size", "format", "fill", "layers", "cube"], |keys| {
        let sides = split_numbers(keys.get("size").ok_or("it needs a size, such as 64x64")?)?;
        let shape = Shape::from_sides(&sides, parsed(keys, "cube")?.unwrap_or(false));
        let format = keys.get("format").map(|name| name.parse::<Format>()).transpose();
        let colour = match fill(keys)? {
            Value::Struct(_) | Value::Address(_) => {
                return Err("an image's `fill` is a number or a list of numbers".into());
            }
            fill => fill.numbers().into_iter().map(|number| number.as_f64()).collect(),
        };
        Ok(FilledImage {
            format: format.map_err(|error| error.to_string())?,
            shape: shape.map_err(|error| error.to_string())?,
            layers: parsed(keys, "layers")?.unwrap_or(1),
            colour,
        })
    })
}

fn named_contents<T>(
    text: &str,
    known: &[&str],
    filled: impl FnOnce(&Keys) -> Result<T, String>,
) -> Result<(String, Contents<T>), String> {
    let (name, rest) = named(text)?;
    match name.strip_suffix(':') {
        Some(name) => Ok((name.to_owned(), Contents::Filled(filled(&keys(rest, known)?)?))),
        None => Ok((name, Contents::File(rest.into()))),
    }
}

/// What stands before the first key is the size. A value goes on past commas, up to the next key.
fn keys<'t>(text: &'t str, known: &[&str]) -> Result<Keys<'t>, String> {
    let (mut keys, mut current) = (Keys::new(), "size");
    for part in text.split(',') {
        let Some((key, start)) = part.split_once('=') else {
            keys.entry(current).and_modify(|value| *value += &format!(",{part}")).or_insert(part.to_owned());
            continue;
        };
        current = key.trim();
        if !known.contains(&current) {
            return Err(format!("unknown key `{current}`; the keys are `{}`", known.join("`, `")));
        }
        if keys.insert(current, start.to_owned()).is_some() {
            return Err(format!("`{current}` is given twice"));
        }
    }
    Ok(keys)
}

fn parsed<T: std::str::FromStr>(keys: &Keys, key: &str) -> Result<Option<T>, String> {
    keys.get(key).map(|text| text.trim().parse().map_err(|_| format!("`{text}` is not a value of `{key}`"))).transpose()
}

fn fill(keys: &Keys) -> Result<Value, String> {
    keys.get("fill").map_or(Ok(Value::List(Vec::new())), |text| value(text))
}
