//! The stage inputs and the indices of a job file.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{self, Deserializer};

use super::json::{Hex, ObjectOr, Whole, repeated_members};
use crate::error::{Error, Result, bail, ensure};
use crate::job::data::drawing::{Attribute, Indices, Source};
use crate::job::data::value::Value;
use crate::job::data::{Bytes, Data, Input};
use crate::source::input::InputKind;

pub(super) type InputFile = ObjectOr<InputKeys, Value>;
pub(super) type IndicesFile = ObjectOr<IndexKeys, Vec<Whole<u32>>>;

const KEYS: &[&str] =
    &["origin", "per_x", "per_y", "values", "file", "hex", "buffer", "mesh", "format", "offset", "stride", "rate"];

#[derive(Default)]
pub(super) struct InputKeys {
    /// `origin`, `per_x`, `per_y` and `values`, as often as they are given.
    numbers: Vec<(String, Value)>,
    place: Place,
    address_of: Option<String>,
    format: Option<String>,
    offset: Option<Whole<u32>>,
    stride: Option<Whole<u32>>,
    rate: Option<Rate>,
}

#[derive(Default)]
struct Place {
    file: Option<PathBuf>,
    hex: Option<Hex>,
    buffer: Option<String>,
    mesh: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rate {
    Vertex,
    Instance,
}

/// A derived one would refuse a key that comes twice.
impl<'de> Deserialize<'de> for InputKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> de::Visitor<'de> for InputKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "origin" | "per_x" | "per_y" | "values" => self.numbers.push((key, map.next_value()?)),
                "file" => self.place.file = map.next_value()?,
                "hex" => self.place.hex = map.next_value()?,
                "buffer" => self.place.buffer = map.next_value()?,
                "mesh" => self.place.mesh = map.next_value()?,
                "address_of" => self.address_of = map.next_value()?,
                "format" => self.format = map.next_value()?,
                "offset" => self.offset = map.next_value()?,
                "stride" => self.stride = map.next_value()?,
                "rate" => self.rate = map.next_value()?,
                _ => return Err(de::Error::unknown_field(&key, KEYS)),
            }
        }
        Ok(self)
    }
}

impl Place {
    /// None if no key says.
    fn load<'a>(self, folder: &Path) -> Result<Option<Source<'a>>> {
        Ok(Some(match (self.file, self.hex, self.buffer, self.mesh) {
            (None, None, None, None) => return Ok(None),
            (Some(file), None, None, None) => {
                let path = folder.join(file);
                match Bytes::decode(InputKind::Resource.read_file(&path)?).map_err(|error| error.in_file(path))? {
                    Bytes::Array(array) => Source::Array(array),
                    Bytes::Read(bytes) => Source::Bytes(bytes),
                    _ => unreachable!("a file is an array or bytes"),
                }
            }
            (None, Some(Hex(bytes)), None, None) => Source::Bytes(bytes?.into()),
            (None, None, Some(name), None) => Source::Named(name),
            (None, None, None, Some(name)) => Source::Mesh(name),
            _ => bail!("it takes only one of `file`, `hex`, `buffer` and `mesh`"),
        }))
    }
}

impl InputFile {
    pub fn file(&self) -> Option<&Path> {
        if let ObjectOr::Object(keys) = self { keys.place.file.as_deref() } else { None }
    }

    pub fn repeated_keys(&self) -> Vec<String> {
        let ObjectOr::Object(keys) = self else { return Vec::new() };
        let without_values = keys.numbers.iter().map(|(key, _)| (key.clone(), Value::from(0)));
        repeated_members(&Value::Struct(without_values.collect()))
    }

    pub fn load_into(self, data: &mut Data, key: String, folder: &Path) -> Result<()> {
        let InputKeys { numbers, place, address_of, format, offset, stride, rate } = match self {
            ObjectOr::Object(keys) => keys,
            ObjectOr::Other(value) => {
                data.inputs.insert(key, Input::Constant(value));
                return Ok(());
            }
        };
        let (offset, stride, is_per_instance) =
            (offset.map(Whole::get), stride.map(Whole::get), rate == Some(Rate::Instance));
        let has_layout = format.is_some() || stride.is_some();
        match (place.load(folder)?, address_of) {
            (Some(source), None) if numbers.is_empty() => {
                let format = format.as_deref().map(str::parse).transpose()?;
                data.attributes
                    .insert(key, Attribute { source, format, offset: offset.unwrap_or(0), stride, is_per_instance });
            }
            (None, Some(buffer)) if numbers.is_empty() && !has_layout && rate.is_none() => {
                data.inputs.insert(key, Input::Constant(Value::address_of(&buffer, offset.unwrap_or(0))));
            }
            (None, None) => {
                ensure!(
                    !has_layout && offset.is_none(),
                    "`format`, `offset` and `stride` go with `file`, `hex` or `buffer`"
                );
                data.inputs.insert(key, of_numbers(numbers, rate)?);
            }
            _ => bail!("it takes only one of `values`, a gradient, an address, and `file`, `hex`, `buffer` or `mesh`"),
        }
        Ok(())
    }
}

fn of_numbers(members: Vec<(String, Value)>, rate: Option<Rate>) -> Result<Input> {
    let has_one_key = members.len() == 1;
    let [mut origin, mut per_x, mut per_y] = [const { Value::List(Vec::new()) }; 3];
    for (key, value) in members {
        match (key.as_str(), value) {
            ("origin", value) => origin = value,
            ("per_x", value) => per_x = value,
            ("per_y", value) => per_y = value,
            (_, Value::List(values)) if has_one_key && rate == Some(Rate::Instance) => {
                return Ok(Input::PerInstance(values));
            }
            (_, Value::List(values)) if has_one_key => return Ok(Input::PerVertex(values)),
            _ => bail!("`values` takes a list with a value for each vertex, and no other key beside it but `rate`"),
        }
    }
    ensure!(rate.is_none(), "a gradient has no `rate`: `per_x` is for each vertex, and `per_y` for each instance");
    Ok(Input::Linear { origin, per_x, per_y })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, `hex` or `buffer`")]
pub(super) struct IndexKeys {
    file: Option<PathBuf>,
    hex: Option<Hex>,
    buffer: Option<String>,
    bits: Option<Whole<u32>>,
    first: Option<Whole<u32>>,
    count: Option<Whole<u32>>,
}

impl IndicesFile {
    pub fn file(&self) -> Option<&Path> {
        if let ObjectOr::Object(keys) = self { keys.file.as_deref() } else { None }
    }

    pub fn load<'a>(self, folder: &Path) -> Result<Indices<'a>> {
        let IndexKeys { file, hex, buffer, bits, first, count } = match self {
            ObjectOr::Object(keys) => keys,
            ObjectOr::Other(list) => return Ok(Indices::new(&Vec::from_iter(list.into_iter().map(Whole::get)))),
        };
        let source = Place { file, hex, buffer, mesh: None }.load(folder)?;
        let source = source.ok_or_else(|| Error::invalid("it takes one of `file`, `hex` and `buffer`"))?;
        Ok(Indices {
            source,
            bits: bits.map_or(32, Whole::get),
            first: first.map_or(0, Whole::get),
            count: count.map(Whole::get),
        })
    }
}
