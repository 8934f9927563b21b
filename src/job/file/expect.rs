//! The `expect` of a job file.

use std::path::{Path, PathBuf};

use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer};

use super::binding::BytesFile;
use super::json::{Object, Whole, present};
use crate::error::{Error, Result, bail, ensure};
use crate::job::data::Bytes;
use crate::job::expect::pattern::Pattern;
use crate::job::expect::picture::{ExpectedPicture, Outliers};
use crate::job::expect::tolerance::Tolerance;
use crate::job::expect::{Expectation, Expectations, Expected};
use crate::job::extent::Invocation;
use crate::limits;
use crate::resource::Image;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `values`, `items` or both")]
pub(super) struct ExpectFile {
    #[serde(default)]
    tolerance: Tolerance,
    #[serde(default)]
    values: Object<Pattern>,
    #[serde(default)]
    items: Vec<ItemFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `value`, `buffer` or `picture`")]
struct ItemFile {
    #[serde(default)]
    name: String,
    tolerance: Option<Tolerance>,
    #[serde(default, deserialize_with = "present")]
    value: Option<Pattern>,
    pixel: Option<[Whole<u32>; 2]>,
    vertex: Option<Whole<u32>>,
    buffer: Option<BytesFile>,
    picture: Option<PathBuf>,
    steps: Option<Whole<u32>>,
    outliers: Option<Outliers>,
    alpha: Option<bool>,
    clear: Option<[f64; 4]>,
}

impl ExpectFile {
    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let items = self.items.iter();
        items.flat_map(|item| item.buffer.iter().filter_map(BytesFile::file).chain(item.picture.as_deref()))
    }

    pub fn load(self, folder: &Path) -> Result<Expectations> {
        let Self { tolerance, values, items: listed } = self;
        ensure!(!values.entries.is_empty() || !listed.is_empty(), "`expect` has neither `values` nor `items`");
        tolerance.check()?;
        if let Some(name) = values.repeated.first() {
            bail!("`values` has `{name}` more than once");
        }
        let by_name = |(name, value)| Expectation { name, expected: Expected::Value(value, None), tolerance: None };
        let mut items: Vec<Expectation> = values.entries.into_iter().map(by_name).collect();
        let mut held_bytes = 0;
        for (index, item) in listed.into_iter().enumerate() {
            let item = item.load(folder).map_err(|error| error.within(format!("expect.items[{index}]")))?;
            held_bytes += match &item.expected {
                Expected::Value(..) => 0,
                Expected::Bytes(bytes) => bytes.len() as u64,
                Expected::Array(array) => array.bytes.len() as u64,
                Expected::Picture(picture) => size_of_val(picture.image.words()) as u64,
            };
            if held_bytes > limits::RESOURCE_BYTES {
                let limit = limits::RESOURCE_BYTES;
                return Err(Error::limit(format!("the expected files are past the limit of {limit} bytes")));
            }
            items.push(item);
        }
        Ok(Expectations { tolerance, items })
    }
}

impl ItemFile {
    fn load(self, folder: &Path) -> Result<Expectation> {
        let is_about_pixels =
            self.steps.is_some() || self.outliers.is_some() || self.alpha.is_some() || self.clear.is_some();
        ensure!(
            self.picture.is_some() || !is_about_pixels,
            "`steps`, `outliers`, `alpha` and `clear` need a `picture`"
        );
        let invocation = match (self.pixel, self.vertex) {
            (Some(_), Some(_)) => bail!("an item takes `pixel` or `vertex`, and not both"),
            (Some(pixel), None) => Some(Invocation::Pixel(pixel.map(Whole::get))),
            (None, vertex) => vertex.map(|index| Invocation::Vertex(index.get())),
        };
        ensure!(self.value.is_some() || invocation.is_none(), "`pixel` and `vertex` need a `value`");
        let expected = match (self.value, self.buffer, self.picture) {
            (Some(pattern), None, None) => Expected::Value(pattern, invocation),
            (None, Some(buffer), None) => match buffer.load(folder)? {
                Bytes::Read(bytes) => Expected::Bytes(bytes.into_owned()),
                Bytes::Array(array) => Expected::Array(array),
                Bytes::InPlace(_) | Bytes::Typed(_) | Bytes::Filled(_) | Bytes::Named(_) => {
                    bail!("an expected `buffer` takes `hex` or a `file`; numbers go in the item's `value`")
                }
            },
            (None, None, Some(file)) => {
                let image = Image::load(folder.join(&file))?;
                Expected::Picture(Box::new(ExpectedPicture {
                    file: file.display().to_string(),
                    channels: image.format().channels(),
                    image,
                    steps: self.steps.map_or(0, Whole::get),
                    outliers: self.outliers.unwrap_or(Outliers::Count(0)),
                    compares_alpha: self.alpha.unwrap_or(true),
                    clear: self.clear.unwrap_or_default(),
                }))
            }
            _ => bail!("an item takes exactly one of `value`, `buffer` and `picture`"),
        };
        ensure!(!self.name.is_empty() || matches!(expected, Expected::Picture(_)), "the item has no `name`");
        Ok(Expectation { name: self.name, expected, tolerance: self.tolerance })
    }
}

impl<'de> Deserialize<'de> for Outliers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = serde_json::Value::deserialize(deserializer)?;
        let percent = given.as_str().and_then(|text| text.strip_suffix('%')?.trim().parse().ok());
        let share = percent.filter(|percent| (0.0..=100.0).contains(percent)).map(Outliers::Percent);
        let count = Whole::deserialize(&given).ok().map(|count| Outliers::Count(count.get()));
        let expected = r#"a whole number of pixels, or a share such as "0.5%""#;
        share.or(count).ok_or_else(|| de::Error::invalid_value(Unexpected::Other(&given.to_string()), &expected))
    }
}
