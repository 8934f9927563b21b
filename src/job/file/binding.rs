//! The buffers, images and samplers of a job file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer};

use super::json::{Hex, ObjectOr, Whole};
use crate::error::{Result, bail, ensure};
use crate::job::data::filled::{FilledBuffer, FilledImage, Length};
use crate::job::data::value::Value;
use crate::job::data::{Bytes, Given, NamedBuffer, Part, PushConstants, Texels};
use crate::resource::{Image, Sampler, Shape};
use crate::source::input::InputKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `buffer`, `image` or `sampler`")]
pub(super) struct BindingFile {
    buffer: Option<BufferFile>,
    image: Option<ObjectOr<ImageFile, String>>,
    sampler: Option<Sampler>,
    /// These three pick a part of a named buffer or image.
    offset: Option<Whole<u64>>,
    range: Option<Whole<u64>>,
    level: Option<Whole<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `hex`, `file`, `value`, `size` or `count`")]
pub(super) struct BytesFile {
    hex: Option<Hex>,
    file: Option<PathBuf>,
    value: Option<Value>,
    size: Option<Whole<u64>>,
    count: Option<Whole<u64>>,
    fill: Option<Value>,
    #[serde(rename = "type")]
    ty: Option<String>,
}

/// The name of one of the job's buffers, or bytes. An untagged enum would hide which key is wrong.
enum BufferFile {
    Named(String),
    Bytes(BytesFile),
}

impl<'de> Deserialize<'de> for BufferFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = BufferFile;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object with `hex`, `file`, `value`, `size` or `count`, or a name from `buffers`")
            }

            fn visit_str<E>(self, name: &str) -> Result<BufferFile, E> {
                Ok(BufferFile::Named(name.to_owned()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<BufferFile, A::Error> {
                BytesFile::deserialize(MapAccessDeserializer::new(map)).map(BufferFile::Bytes)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl BufferFile {
    fn bytes(&self) -> Option<&BytesFile> {
        if let BufferFile::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    fn load<'a>(self, folder: &Path) -> Result<Bytes<'a>> {
        match self {
            BufferFile::Named(name) => Ok(Bytes::Named(Part::all_of(&name))),
            BufferFile::Bytes(bytes) => bytes.load(folder),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file` or `size`")]
pub(super) struct ImageFile {
    file: Option<PathBuf>,
    size: Option<Vec<Whole<u32>>>,
    format: Option<String>,
    fill: Option<Value>,
    layers: Option<Whole<u32>>,
    cube: Option<bool>,
    samples: Option<Whole<u32>>,
    #[serde(default)]
    mipmaps: bool,
}

/// One binding or a list, in which `null` leaves an element out.
pub(super) struct Elements(pub Vec<Option<BindingFile>>);

impl<'de> Deserialize<'de> for Elements {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Vec<Option<BindingFile>>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a binding or a list of bindings")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                BindingFile::deserialize(MapAccessDeserializer::new(map)).map(|only| vec![Some(only)])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(Visitor).map(Elements)
    }
}

impl BindingFile {
    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let image = if let Some(ObjectOr::Object(image)) = &self.image { image.file() } else { None };
        self.buffer.iter().filter_map(|buffer| buffer.bytes()?.file()).chain(image)
    }

    /// The typed value of its buffer.
    pub fn value(&self) -> Option<&Value> {
        self.buffer.as_ref()?.bytes()?.value.as_ref()
    }

    pub fn load<'a>(self, folder: &Path) -> Result<Given<'a>> {
        let mut bytes = self.buffer.map(|it| it.load(folder)).transpose()?;
        match &mut bytes {
            Some(Bytes::Named(part)) => {
                (part.offset, part.len) = (self.offset.map_or(0, Whole::get), self.range.map(Whole::get))
            }
            _ => ensure!(
                self.offset.is_none() && self.range.is_none(),
                "`offset` and `range` go with the name of a buffer"
            ),
        }
        ensure!(
            self.level.is_none() || matches!(self.image, Some(ObjectOr::Other(_))),
            "`level` goes with the name of an image"
        );
        let image = self.image.map(|image| match image {
            ObjectOr::Object(image) => image.load(folder),
            ObjectOr::Other(name) => Ok(Texels::Named { name, first_level: self.level.map_or(0, Whole::get) }),
        });
        Ok(Given { bytes, image: image.transpose()?, sampler: self.sampler })
    }
}

impl ImageFile {
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn load(self, folder: &Path) -> Result<Texels> {
        let samples = self.samples.map(Whole::get);
        match (&self.file, &self.size) {
            (Some(file), None) => {
                let is_described =
                    self.format.is_some() || self.fill.is_some() || self.layers.is_some() || self.cube.is_some();
                ensure!(!is_described, "`format`, `fill`, `layers` and `cube` go with `size`; a `file` has its own");
                Image::load(folder.join(file))?.finished(self.mipmaps, samples).map(Texels::Made)
            }
            (None, Some(size)) => Ok(Texels::Filled(FilledImage {
                format: self.format.as_deref().map(str::parse).transpose()?,
                shape: Shape::from_sides(&Vec::from_iter(size.iter().map(|side| side.get())), self.cube == Some(true))?,
                layers: self.layers.map_or(1, Whole::get),
                samples,
                mipmaps: self.mipmaps,
                colour: self.colour()?,
            })),
            _ => bail!("an image takes exactly one of `file` and `size`"),
        }
    }

    fn colour(&self) -> Result<Vec<f64>> {
        let is_numbers = !matches!(self.fill, Some(Value::Struct(_) | Value::Address(_)));
        ensure!(is_numbers, "an image's `fill` is a number or a list of numbers");
        Ok(self.fill.iter().flat_map(Value::numbers).map(|number| number.as_f64()).collect())
    }
}

impl BytesFile {
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn load_named<'a>(mut self, folder: &Path) -> Result<NamedBuffer<'a>> {
        Ok(NamedBuffer { ty: self.ty.take(), bytes: self.load(folder)? })
    }

    pub fn load<'a>(self, folder: &Path) -> Result<Bytes<'a>> {
        ensure!(self.ty.is_none(), "only a buffer under `buffers` takes a `type`; this one has the shader's");
        let is_filled = self.size.is_some() || self.count.is_some() || self.fill.is_some();
        let length = match (self.size, self.count) {
            (size, None) => Length::Bytes(size.map_or(0, Whole::get)),
            (None, Some(count)) => Length::Elements(count.get()),
            (Some(_), Some(_)) => bail!("a buffer takes `size` in bytes or `count` in elements, not both"),
        };
        Ok(match (self.hex, self.file, self.value, is_filled) {
            (Some(Hex(bytes)), None, None, false) => Bytes::Read(bytes?.into()),
            (None, Some(file), None, false) => {
                let path = folder.join(file);
                Bytes::decode(InputKind::Resource.read_file(&path)?).map_err(|error| error.in_file(path))?
            }
            (None, None, Some(value), false) => Bytes::Typed(value),
            (None, None, None, true) => {
                Bytes::Filled(FilledBuffer { length, fill: self.fill.unwrap_or(Value::List(Vec::new())) })
            }
            _ => bail!("a buffer takes exactly one of `hex`, `file`, `value`, and a `size` or `count` with its `fill`"),
        })
    }

    pub fn load_constants(self, folder: &Path) -> Result<PushConstants> {
        match self.load(folder)? {
            Bytes::Read(bytes) => Ok(PushConstants::Bytes(bytes.into_owned())),
            Bytes::Array(array) => Ok(PushConstants::Array(array)),
            Bytes::InPlace(_) | Bytes::Typed(_) | Bytes::Filled(_) | Bytes::Named(_) => {
                bail!("push constants take `hex` or `file`; set their members by name in `uniforms`")
            }
        }
    }
}
