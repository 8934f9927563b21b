//! Reads job files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer};

use super::inputs::Input;
use super::{Bytes, Given, Job, Value};
use crate::error::{bail, ensure};
use crate::{Error, Image, Result, Sampler, Settings, limits, source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a job, which is an object")]
struct JobFile {
    shader: Option<PathBuf>,
    entry: Option<String>,
    size: Option<[u32; 2]>,
    vertices: Option<u32>,
    workgroups: Option<[u32; 3]>,
    #[serde(default)]
    inputs: IndexMap<String, Value>,
    #[serde(default)]
    uniforms: IndexMap<String, Value>,
    #[serde(default)]
    bindings: IndexMap<String, Elements>,
    push_constants: Option<BytesFile>,
    #[serde(default)]
    spec_constants: IndexMap<String, Value>,
    max_iterations: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `buffer`, `image` or `sampler`")]
struct BindingFile {
    buffer: Option<BytesFile>,
    image: Option<ImageFile>,
    sampler: Option<Sampler>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `hex`, `file` or `value`")]
struct BytesFile {
    hex: Option<String>,
    file: Option<PathBuf>,
    value: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file`")]
struct ImageFile {
    file: PathBuf,
    samples: Option<u32>,
    #[serde(default)]
    mipmaps: bool,
}

/// One binding or a list. An untagged enum would hide which key is wrong.
struct Elements(Vec<BindingFile>);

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

impl JobFile {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = source::text(bytes)?;
        ensure!(!text.trim_start().starts_with('['), "a job is a JSON object, but this is a list");
        let mut reader = serde_json::Deserializer::from_str(&text);
        let file = serde_path_to_error::deserialize(&mut reader)
            .map_err(|it| json_error(it.inner(), &it.path().to_string()))?;
        reader.end().map_err(|error| json_error(&error, ""))?;
        Ok(file)
    }

    /// The shader, buffers and images that it names.
    fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let bindings = || self.bindings.values().flat_map(|elements| &elements.0);
        let buffers = bindings().filter_map(|it| it.buffer.as_ref()).chain(&self.push_constants);
        let images = bindings().filter_map(|it| it.image.as_ref()).map(|image| &image.file);
        let files = self.shader.iter().chain(buffers.filter_map(|it| it.file.as_ref())).chain(images);
        files.map(|file| folder.join(file)).collect()
    }
}

impl Job<'_> {
    /// Reads a job file, and the buffers and images that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let job =
            Self::from_json(&source::read_file(path, limits::FILE_BYTES)?, path.parent().unwrap_or(Path::new("")));
        job.map(|job| Self { path: Some(path.to_owned()), ..job }).map_err(|error| error.in_file(path))
    }

    /// What [`Job::files`] would give for a job file, whether or not those files can be loaded.
    pub(crate) fn files_named_in(path: &Path) -> Result<Vec<PathBuf>> {
        let file = JobFile::parse(&source::read_file(path, limits::FILE_BYTES)?)?;
        Ok(file.files(path.parent().unwrap_or(Path::new(""))))
    }

    /// Reads the bytes of a job file. Its paths are relative to `folder`.
    pub fn from_json(bytes: &[u8], folder: &Path) -> Result<Self> {
        let file = JobFile::parse(bytes)?;
        let mut job = Job::new();
        job.files = file.files(folder);
        job.shader = file.shader.map(|shader| folder.join(shader));
        job.settings = Settings { entry: file.entry, constants: Vec::new() };
        for (key, value) in file.spec_constants {
            let Value::Number(number) = value else {
                bail!("the specialization constant `{key}` must be a number or a boolean")
            };
            job.settings.constants.push((key, number));
        }
        job.size = file.size.unwrap_or(job.size);
        job.vertices = file.vertices.unwrap_or(job.vertices);
        job.workgroups = file.workgroups.unwrap_or(job.workgroups);
        job.max_iterations = file.max_iterations.unwrap_or(job.max_iterations);
        job.values = file.uniforms;
        for (key, value) in file.inputs {
            let input = Input::from_json(value).map_err(|error| error.within(format!("input `{key}`")))?;
            job.inputs.insert(key, input);
        }
        match file
            .push_constants
            .map(|it| it.load(folder))
            .transpose()
            .map_err(|error| error.within("push_constants"))?
        {
            Some(Bytes::Read(bytes)) => job.push_constants = bytes.into_owned(),
            Some(_) => bail!("push constants take `hex` or `file`; set their members by name in `uniforms`"),
            None => {}
        }
        for (key, Elements(elements)) in file.bindings {
            for (index, element) in elements.into_iter().enumerate() {
                let key = if index == 0 { key.clone() } else { format!("{key}[{index}]") };
                let given = element.load(folder).map_err(|error| error.within(format!("binding {key}")))?;
                job.resources.insert(key, given);
            }
        }
        Ok(job)
    }
}

impl BindingFile {
    fn load<'a>(self, folder: &Path) -> Result<Given<'a>> {
        let image = self.image.map(|ImageFile { file, samples, mipmaps }| {
            let image = Image::load(folder.join(file))?;
            let image = if mipmaps { image.with_mipmaps()? } else { image };
            samples.into_iter().try_fold(image, Image::with_samples)
        });
        Ok(Given {
            bytes: self.buffer.map(|it| it.load(folder)).transpose()?,
            image: image.transpose()?,
            sampler: self.sampler,
        })
    }
}

impl BytesFile {
    fn load<'a>(self, folder: &Path) -> Result<Bytes<'a>> {
        Ok(match (self.hex, self.file, self.value) {
            (Some(hex), None, None) => Bytes::Read(decode_hex(&hex)?.into()),
            (None, Some(file), None) => {
                Bytes::Read(source::read_file(&folder.join(file), limits::RESOURCE_BYTES)?.into())
            }
            (None, None, Some(value)) => Bytes::Typed(value),
            _ => bail!("a buffer takes exactly one of `hex`, `file` and `value`"),
        })
    }
}

impl Image {
    /// Reads a KTX2 or PNG file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::decode(&source::read_file(path.as_ref(), limits::RESOURCE_BYTES)?).map_err(|error| error.in_file(path))
    }
}

fn decode_hex(text: &str) -> Result<Vec<u8>> {
    let digit = |(at, c): (usize, char)| {
        c.to_digit(16).ok_or_else(|| Error::invalid(format!("{c:?} at character {} is not a hex digit", at + 1)))
    };
    let digits: Vec<u8> = text
        .chars()
        .enumerate()
        .filter(|(_, c)| !c.is_whitespace())
        .map(|it| Ok(digit(it)? as u8))
        .collect::<Result<_>>()?;
    ensure!(digits.len().is_multiple_of(2), "there are {} hex digits, but each byte takes two", digits.len());
    Ok(digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect())
}

/// serde lists the right names in its message, from which this takes them for a suggestion.
fn json_error(cause: &serde_json::Error, path: &str) -> Error {
    let text = cause.to_string();
    let message = text.rsplit_once(" at line ").map_or(&*text, |(message, _)| message);
    let mut quoted = message.split('`').skip(1).step_by(2);
    let error = match quoted.next().filter(|_| message.starts_with("unknown ")) {
        Some(wrong) => {
            let what = if message.starts_with("unknown field") { "key" } else { "value" };
            Error::invalid(format!("unknown {what} `{wrong}`")).suggesting(wrong, quoted)
        }
        None if cause.is_data() => Error::invalid(message),
        None => Error::invalid(format!("the job is not valid JSON: {message}")),
    };
    let error = error.at_line(cause.line().max(1) as u32).at_column(cause.column().max(1) as u32);
    if path.len() > 1 { error.within(path) } else { error }
}
