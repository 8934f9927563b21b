//! Saves an output, image or buffer in the format that its file's extension names.

use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result, bail, ensure};
use crate::float_mode;
use crate::job::data::elements::dtype_of;
use crate::job::data::to_array;
use crate::job::extent::Extent;
use crate::job::output::Output;
use crate::job::output::table::Column;
use crate::listing::{DataShape, Number, Scalar};
use crate::resource::npy::{self, Item};
use crate::resource::{Format, Level, Numeric, ktx, write_atomically};

#[derive(Clone, Copy)]
enum FileKind {
    Png,
    Exr,
    Ktx2,
    Npy,
    Raw,
}

impl FileKind {
    fn of(path: &Path) -> Self {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "png" => FileKind::Png,
            "exr" => FileKind::Exr,
            "ktx2" => FileKind::Ktx2,
            "npy" => FileKind::Npy,
            _ => FileKind::Raw,
        }
    }
}

/// Writes a file whose key and format have been checked.
type Save<'a> = Box<dyn FnOnce(&Path) -> Result<()> + 'a>;

impl Output {
    /// Writes an output, a storage image or a storage buffer, whole or not at all.
    ///
    /// The extension picks the format: `.png`, `.exr`, `.ktx2` or `.npy`, and raw bytes for any other. `key` is as for
    /// [`Output::values`] or [`Output::bytes`]. `docs/data-files.md` says what each file holds.
    ///
    /// # Errors
    ///
    /// If there is no such key, the format cannot hold what it names, or the file cannot be written.
    pub fn save(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        float_mode::standard(|| self.prepare_save(key, path)?(path))
    }

    /// Gives the error that [`Output::save`] would give for the key or the format, and writes nothing.
    pub fn check_save(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        self.prepare_save(key, path.as_ref()).map(drop)
    }

    fn prepare_save(&self, key: &str, path: &Path) -> Result<Save<'_>> {
        let kind = FileKind::of(path);
        let save = match (self.level(key), self.typed(key), self.table.column(key)) {
            (Ok(level), ..) => prepare_image(level, kind),
            (_, Ok((block, bytes)), _) => prepare_buffer(key, block, bytes, kind),
            (.., Ok(column)) => self.prepare_output(key, column, kind),
            _ => return Err(self.unknown_key(key)),
        };
        save.map_err(|error| error.in_file(path))
    }

    fn unknown_key(&self, key: &str) -> Error {
        Error::invalid(format!("`{key}` is not a buffer or image that the shader can write, nor an output"))
            .suggesting(key, self.resources().chain(self.table.names().cloned()))
    }

    fn prepare_output<'a>(&'a self, key: &str, column: &'a Column, kind: FileKind) -> Result<Save<'a>> {
        let scalar = || {
            let mut scalars = column.scalars().flatten();
            let first = scalars.next().unwrap_or(Scalar::Float(32));
            ensure!(scalars.all(|other| other == first), "the components of `{key}` are of different types");
            Ok(first)
        };
        let components = column.scalars().count();
        Ok(match (kind, self.extent) {
            (FileKind::Raw, _) => {
                let scalar = scalar()?;
                Box::new(move |path| write_atomically(path, |out| self.write_components(column, scalar, out)))
            }
            (FileKind::Npy, extent) => {
                let (scalar, [width, height]) = (scalar()?, extent.picture_size());
                let mut axes = match extent {
                    Extent::Pixels { .. } => vec![height as usize, width as usize],
                    Extent::Vertices(_) | Extent::Workgroups { .. } => vec![extent.count() as usize],
                };
                axes.extend(Some(components).filter(|&components| components > 1));
                let writer = npy::Writer::new(&Item::numbers(axes, dtype_of(scalar)))?;
                Box::new(move |path| writer.save(path, |out| self.write_components(column, scalar, out)))
            }
            (_, Extent::Vertices(_) | Extent::Workgroups { .. }) => {
                let error = Error::invalid("a vertex shader makes no picture");
                return Err(error.with_help(format!("save `{key}` as .npy")));
            }
            (FileKind::Png, _) => Box::new(move |path| self.picture_of(column).save(path)),
            (FileKind::Exr, _) => Box::new(move |path| self.save_exr_of(column, path)),
            (FileKind::Ktx2, extent) => {
                let (scalar, numeric) = match scalar()? {
                    Scalar::Float(..=32) => (Scalar::Float(32), Numeric::Float),
                    Scalar::Int(..=32) => (Scalar::Int(32), Numeric::Sint),
                    Scalar::Uint(..=32) | Scalar::Bool => (Scalar::Uint(32), Numeric::Uint),
                    wide => bail!("`{key}` is of type {}, which only .npy can hold", wide.name()),
                };
                let Some(format) = Format::plain(numeric, 32, components) else {
                    bail!("`{key}` has {components} components, which only .npy can hold")
                };
                let writer = ktx::Writer::of_picture(format, extent.picture_size())?;
                Box::new(move |path| writer.save(path, |out| self.write_components(column, scalar, out)))
            }
        })
    }

    /// A discarded pixel is zeros.
    fn write_components(&self, column: &Column, scalar: Scalar, out: &mut dyn Write) -> io::Result<()> {
        let size = scalar.bytes() as usize;
        let discarded = vec![Number::Int(0); column.scalars().count()];
        for numbers in self.table.numbers(column) {
            for &number in numbers.as_ref().unwrap_or(&discarded) {
                let bits = match number {
                    // The way through a double would change a signalling NaN.
                    Number::Float(float) if size == 4 => float.to_bits().into(),
                    _ => scalar.encode(number).map_err(io::Error::other)?,
                };
                out.write_all(&bits.to_le_bytes()[..size])?;
            }
        }
        Ok(())
    }
}

/// Whether the file's extension names a format for images, and not raw bytes.
pub(crate) fn converts_images(path: &Path) -> bool {
    !matches!(FileKind::of(path), FileKind::Raw)
}

/// For an image that is in no [`Output`].
pub(crate) fn prepare_image_save<'a>(level: Level<'a>, path: &Path) -> Result<Save<'a>> {
    prepare_image(level, FileKind::of(path)).map_err(|error| error.in_file(path))
}

fn prepare_image(level: Level<'_>, kind: FileKind) -> Result<Save<'_>> {
    Ok(match kind {
        FileKind::Png => Box::new(move |path| level.save_png(path)),
        FileKind::Exr => Box::new(move |path| level.save_exr(path)),
        FileKind::Ktx2 => {
            let writer = ktx::Writer::new(level.layout)?;
            Box::new(move |path| writer.save(path, |out| out.write_all(level.bytes)))
        }
        FileKind::Npy => {
            let writer = npy::Writer::new(&level.npy_item())?;
            Box::new(move |path| writer.save(path, |out| level.write_numbers(out)))
        }
        FileKind::Raw => Box::new(move |path| crate::resource::save(path, level.bytes)),
    })
}

fn prepare_buffer<'a>(key: &str, block: &'a DataShape, bytes: &'a [u8], kind: FileKind) -> Result<Save<'a>> {
    Ok(match kind {
        FileKind::Png | FileKind::Exr | FileKind::Ktx2 => {
            let error = Error::invalid(format!("`{key}` is a buffer, not an image"));
            return Err(error.with_help("save it as .npy, or under another extension as raw bytes"));
        }
        FileKind::Npy => {
            // An element of a bindless array may be meant for a smaller block.
            ensure!(bytes.len() >= block.fixed_bytes() as usize, "`{key}` is too short for its type, {block}");
            let writer = npy::Writer::new(&to_array::item_of(block, bytes.len()))?;
            Box::new(move |path| writer.save(path, |out| to_array::write_numbers(block, bytes, out)))
        }
        FileKind::Raw => Box::new(move |path| crate::resource::save(path, bytes)),
    })
}
