//! The buffers, images and samplers of a job file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer};

use super::json::{Hex, Whole};
use crate::error::{Result, bail};
use crate::job::data::value::Value;
use crate::job::data::{Bytes, Given};
use crate::resource::{Image, Sampler};
use crate::source::input::InputKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `buffer`, `image` or `sampler`")]
pub(super) struct BindingFile {
    buffer: Option<BytesFile>,
    image: Option<ImageFile>,
    sampler: Option<Sampler>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `hex`, `file` or `value`")]
pub(super) struct BytesFile {
    hex: Option<Hex>,
    file: Option<PathBuf>,
    value: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file`")]
struct ImageFile {
    file: PathBuf,
    samples: Option<Whole<u32>>,
    #[serde(default)]
    mipmaps: bool,
}

/// One binding or a list. An untagged enum would hide which key is wrong.
pub(super) struct Elements(pub Vec<BindingFile>);

impl<'de> Deserialize<'de> for Elements {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Vec<BindingFile>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a binding or a list of bindings")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                BindingFile::deserialize(MapAccessDeserializer::new(map)).map(|only| vec![only])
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
        let image = self.image.as_ref().map(|image| &*image.file);
        self.buffer.iter().filter_map(BytesFile::file).chain(image)
    }

    /// The typed value of its buffer.
    pub fn value(&self) -> Option<&Value> {
        self.buffer.as_ref()?.value.as_ref()
    }

    pub fn load<'a>(self, folder: &Path) -> Result<Given<'a>> {
        Ok(Given {
            bytes: self.buffer.map(|it| it.load(folder)).transpose()?,
            image: self.image.map(|it| it.load(folder)).transpose()?,
            sampler: self.sampler,
        })
    }
}

impl ImageFile {
    fn load(self, folder: &Path) -> Result<Image> {
        let mut image = Image::load(folder.join(self.file))?;
        if self.mipmaps {
            image = image.with_mipmaps()?;
        }
        if let Some(samples) = self.samples {
            image = image.with_samples(samples.get())?;
        }
        Ok(image)
    }
}

impl BytesFile {
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn load<'a>(self, folder: &Path) -> Result<Bytes<'a>> {
        Ok(match (self.hex, self.file, self.value) {
            (Some(Hex(bytes)), None, None) => Bytes::Read(bytes?.into()),
            (None, Some(file), None) => Bytes::Read(InputKind::Resource.read_file(folder.join(file))?.into()),
            (None, None, Some(value)) => Bytes::Typed(value),
            _ => bail!("a buffer takes exactly one of `hex`, `file` and `value`"),
        })
    }
}
