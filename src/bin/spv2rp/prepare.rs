//! Makes the shaders and the job that the options ask for.

use std::path::Path;

use indexmap::IndexMap;
use indexmap::map::Entry;
use spv2rp::{Error, ErrorKind, Format, Image, InputKind, Job, Listing, Mesh, Module, Result, Sequence, Shader, Value};

use crate::ignored;
use crate::options::{self, Data, Running, read};
use crate::values::{Contents, FilledBuffer, FilledImage, pipeline_of};
use crate::work::Work;

/// What the options of a run make.
pub struct Prepared {
    pub modules: Vec<Module>,
    pub work: Work,
}

impl Running {
    /// Warns of what will have no effect. `picture_size` gives the size if neither a job nor an option does; its
    /// argument is None for a draw.
    pub fn prepare(&self, picture_size: impl FnOnce(Option<&Listing>) -> [u32; 2]) -> Result<Prepared> {
        let job = options::job(self.job.as_deref())?;
        let settings = self.translation.over(job.settings().clone());
        let job = self.with_geometry(job.with_settings(settings))?;
        let with_size = |job: Job<'static>, listing: Option<&Listing>| {
            if self.job.is_some() || listing.is_some_and(|it| it.stage_name() != "fragment") {
                return job;
            }
            let [width, height] = picture_size(listing);
            job.size(width, height)
        };
        if job.is_sequence() {
            return self.sequence(with_size(job, None));
        }
        let Some(path) = job.shader() else {
            return Err(Error::new(ErrorKind::Invalid, "the job has no `shader`, and the command line names none"));
        };
        let module = options::module(path)?;
        let listing = module.translate(job.settings())?;
        let job = self.data.add_to(self.with_counts(with_size(job, Some(&listing))), Some(&listing))?;
        let of_module = module.warnings(job.settings());
        let work = Work::Shader(Box::new(self.shader(listing)), job);
        ignored::warn_of_run(self, &[of_module, work.warnings()].concat());
        Ok(Prepared { modules: vec![module], work })
    }

    fn sequence(&self, job: Job<'static>) -> Result<Prepared> {
        let job = self.data.add_to(self.with_counts(job), None)?;
        let (mut modules, mut in_vain) = (IndexMap::new(), None);
        let sequence = Sequence::of_job(job, |path, settings| {
            let module = match modules.entry(path.to_owned()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(options::module(path)?),
            };
            // A macro has an effect as long as one of the shaders is source code.
            let own = module.warnings(settings);
            in_vain.get_or_insert_with(|| own.clone()).retain(|warning| own.contains(warning));
            Ok(self.shader(module.translate(settings)?))
        })?;
        let work = Work::Sequence(sequence);
        ignored::warn_of_run(self, &[in_vain.unwrap_or_default(), work.warnings()].concat());
        Ok(Prepared { modules: modules.into_values().collect(), work })
    }

    fn shader(&self, listing: Listing) -> Shader {
        self.executing.configure(Shader::new(listing), &self.translation)
    }

    /// With the shaders too, since their number tells whether it is a draw.
    fn with_geometry(&self, mut job: Job<'static>) -> Result<Job<'static>> {
        job = match (&self.file, &self.fragment) {
            (Some(vertex), Some(fragment)) => job.with_vertex_shader(vertex).with_shader(fragment),
            (Some(both), None) if self.mesh.is_some() && job.vertex_shader().is_none() => {
                job.with_vertex_shader(both).with_shader(both)
            }
            (Some(file), None) => job.with_shader(file),
            (None, _) => job,
        };
        if let Some(path) = &self.mesh {
            job = job.mesh(Mesh::load(path)?);
        }
        if let Some(instances) = self.instances {
            job = job.instances(instances);
        }
        if !self.pipeline.is_empty() {
            job = job.pipeline(pipeline_of(&self.pipeline).map_err(|cause| Error::new(ErrorKind::Invalid, cause))?);
        }
        Ok(job)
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
        self.executing.with_budget(job)
    }
}

impl Data {
    pub fn add_to(&self, mut job: Job<'static>, listing: Option<&Listing>) -> Result<Job<'static>> {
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
                if listing.is_some_and(|it| it.is_same_resource(name, name)) {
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

    fn image(&self, name: &str, contents: &Contents<FilledImage>, listing: Option<&Listing>) -> Result<Image> {
        let image = match contents {
            Contents::File(path) => Image::load(path).map_err(|error| with_hint(error, name, path))?,
            Contents::Filled(FilledImage { format, shape, layers, colour }) => {
                // A name that is no image's is reported later, as it is with a file.
                let format = format.or_else(|| listing?.image_format(name)).unwrap_or(Format::Rgba32Float);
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
