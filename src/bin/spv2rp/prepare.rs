//! Makes the shader and the job that the options ask for.

use std::path::Path;

use spv2rp::{Error, ErrorKind, Format, Image, InputKind, Job, Listing, Module, Result, Shader, Value};

use crate::ignored;
use crate::options::{self, Running, is_stdin, read};
use crate::values::{Contents, FilledBuffer, FilledImage};

/// What the options of a run make.
pub struct Prepared {
    pub module: Module,
    pub shader: Shader,
    pub job: Job<'static>,
}

impl Running {
    /// Warns of what will have no effect. `picture_size` gives the size if neither a job nor an option does.
    pub fn prepare(&self, picture_size: impl FnOnce(&Listing) -> [u32; 2]) -> Result<Prepared> {
        let mut job = match &self.job {
            Some(path) if is_stdin(path) => Job::from_json(&read(path, InputKind::Job)?, Path::new(""))?,
            Some(path) => Job::load(path)?,
            None => Job::new(),
        };
        let Some(path) = self.file.as_deref().or(job.shader()) else {
            return Err(Error::new(ErrorKind::Invalid, "the job has no `shader`, and the command line names none"));
        };
        let settings = self.translation.over(job.settings().clone());
        let module = options::module(path)?;
        let listing = module.translate(&settings)?;
        job = job.with_settings(settings);
        if self.job.is_none() && listing.stage_name() == "fragment" {
            let [width, height] = picture_size(&listing);
            job = job.size(width, height);
        }
        job = self.with_data(self.with_counts(job), &listing)?;
        ignored::warn_of_run(self, &module, &job, &listing);
        let mut shader =
            Shader::new(listing).backend(self.backend.unwrap_or_default()).optimize(self.translation.optimizes());
        if let Some(threads) = self.threads {
            shader = shader.threads(threads as usize);
        }
        Ok(Prepared { module, shader, job })
    }

    fn with_counts(&self, mut job: Job<'static>) -> Job<'static> {
        if let Some([width, height]) = self.size {
            job = job.size(width, height);
        }
        if let Some([x, y, width, height]) = self.region {
            job = job.region([x, y], [width, height]);
        }
        if let Some(vertices) = self.vertices {
            job = job.vertices(vertices);
        }
        if let Some(workgroups) = self.workgroups {
            job = job.workgroups(workgroups);
        }
        if let Some(size) = self.subgroup_size {
            job = job.subgroup_size(size);
        }
        if let Some(rounds) = self.max_iterations {
            job = job.max_iterations(rounds);
        }
        job
    }

    fn with_data(&self, mut job: Job<'static>, listing: &Listing) -> Result<Job<'static>> {
        for (name, value) in &self.set {
            job = job.set(name, value.clone());
        }
        for (name, contents) in &self.texture {
            let image = self.image(name, contents, listing);
            job = job.image(name, image.map_err(|error| error.within(format!("binding {name}")))?);
        }
        for (name, contents) in &self.buffer {
            if self.set.iter().any(|(_, value)| points_into(value, name)) {
                job = job.named_buffer(name, Vec::new());
                if listing.is_same_resource(name, name) {
                    job = job.bind_named(name, name);
                }
            }
            job = match contents {
                Contents::File(path) => {
                    // The job's own bytes are freed before those that replace them are read.
                    let job = job.buffer(name, Vec::new());
                    let file = read(path, InputKind::Resource).map_err(|error| with_hint(error, name, path))?;
                    job.decode_buffer(name, file).map_err(|error| error.in_file(path))?
                }
                Contents::Filled(FilledBuffer::OfSize { bytes, fill }) => {
                    job.buffer_of_size(name, *bytes, fill.clone())
                }
                Contents::Filled(FilledBuffer::OfCount { count, fill }) => {
                    job.buffer_of_count(name, *count, fill.clone())
                }
            };
        }
        Ok(job)
    }

    fn image(&self, name: &str, contents: &Contents<FilledImage>, listing: &Listing) -> Result<Image> {
        let image = match contents {
            Contents::File(path) => Image::load(path).map_err(|error| with_hint(error, name, path))?,
            Contents::Filled(FilledImage { format, shape, layers, colour }) => {
                // A name that is no image's is reported later, as it is with a file.
                let format = format.or(listing.image_format(name)).unwrap_or(Format::Rgba32Float);
                Image::filled(format, *shape, *layers, colour)?
            }
        };
        if self.mipmaps { image.with_mipmaps() } else { Ok(image) }
    }
}

fn points_into(value: &Value, buffer: &str) -> bool {
    match value {
        Value::Address(address) => address.buffer() == buffer,
        Value::List(items) => items.iter().any(|item| points_into(item, buffer)),
        Value::Struct(members) => members.iter().any(|(_, member)| points_into(member, buffer)),
        _ => false,
    }
}

/// For a size that was given as if it were a file.
fn with_hint(error: Error, name: &str, path: &Path) -> Error {
    let text = path.to_string_lossy();
    let size = text.split(',').next().unwrap_or_default().trim_start_matches("count=").trim_start_matches("size=");
    if error.kind() == ErrorKind::Io && size.split('x').all(|side| side.parse::<u64>().is_ok()) {
        return error.with_help(format!("for a size in place of a file, write `{name}:={text}`"));
    }
    error
}
