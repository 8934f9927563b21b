//! Finds what a job asks for in vain.

use std::cell::LazyCell;
use std::fmt;
use std::mem::discriminant;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bind::names::{Inlet, Owner, Place, owner};
use super::builder::Job;
use super::data::Bytes;
use super::provenance::{Origin, Subject};
use crate::error::printable;
use crate::limits;
use crate::listing::{Arg, BufferKind, Count, Dialect, Listing, Resource, Slots, Space, Stage};
use crate::source::language::Language;
use crate::source::module::Module;
use crate::source::options::Options;
use crate::source::settings::Settings;

/// A part of a job that has no effect on a shader. `Display` gives one line, free of control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What is ignored.
    pub subject: Subject,
    /// Why, as in "the shader has no such binding".
    pub reason: String,
    /// In a job of several passes, the one that it is part of.
    pub pass: Option<String>,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = match &self.subject {
            Subject::Pass => "the pass".to_owned(),
            Subject::Size => "`size`".to_owned(),
            Subject::Region => "`region`".to_owned(),
            Subject::Vertices => "`vertices`".to_owned(),
            Subject::Workgroups => "`workgroups`".to_owned(),
            Subject::PushConstants => "`push_constants`".to_owned(),
            Subject::Defines => "`defines`".to_owned(),
            Subject::IncludePaths => "`include_paths`".to_owned(),
            Subject::Compiler => "`compiler`".to_owned(),
            Subject::Stage => "`stage`".to_owned(),
            Subject::Constant(key) => format!("the specialization constant `{key}`"),
            Subject::Value(name) => format!("the value of `{name}`"),
            Subject::Input(name) => format!("the input `{name}`"),
            Subject::Buffer(key) => format!("the buffer for `{key}`"),
            Subject::Image(key) => format!("the image for `{key}`"),
            Subject::Sampler(key) => format!("the sampler for `{key}`"),
            Subject::RepeatedKey(path) => format!("an earlier `{path}`"),
        };
        if let Some(pass) = &self.pass {
            write!(f, "{}: ", printable(pass))?;
        }
        write!(f, "{} is ignored: {}", printable(&subject), printable(&self.reason))
    }
}

impl Module {
    /// The settings for source code that this file has no use for.
    pub fn warnings(&self, settings: &Settings) -> Vec<Warning> {
        let Options { defines, include_paths, compiler, stage, virtual_files: _ } = &settings.compiling;
        let mut given =
            vec![(Subject::Defines, !defines.is_empty()), (Subject::IncludePaths, !include_paths.is_empty())];
        let reason = match self.language() {
            Some(Language::Glsl | Language::Hlsl | Language::Slang) => return Vec::new(),
            Some(Language::Wgsl) => "WGSL has no preprocessor",
            None => {
                given.extend([(Subject::Compiler, compiler.is_some()), (Subject::Stage, stage.is_some())]);
                "the shader is compiled already"
            }
        };
        let given = given.into_iter().filter(|&(_, is_given)| is_given);
        given.map(|(subject, _)| Warning { subject, reason: reason.to_owned(), pass: None }).collect()
    }
}

impl Job<'_> {
    /// What a run of this listing would ignore. What it would refuse is left to the run.
    ///
    /// The inputs and bindings of a job's file may be more than the shader uses. One that the shader lacks is
    /// reported only if the shader has another that gets nothing, as after a slip in a number.
    ///
    /// ```
    /// use spv2rp::{Job, Module, Settings};
    ///
    /// let listing = Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?;
    /// let warnings = Job::new().vertices(3).warnings(&listing);
    /// assert_eq!(warnings[0].to_string(), "`vertices` is ignored: this is a fragment shader");
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    pub fn warnings(&self, listing: &Listing) -> Vec<Warning> {
        self.warnings_as(listing, false)
    }

    /// `is_draw` if the listing is that of a draw's two stages together.
    pub(super) fn warnings_as(&self, listing: &Listing, is_draw: bool) -> Vec<Warning> {
        let mut review = Review { job: self, listing, found: IndexMap::new() };
        for path in &self.provenance.repeated_keys {
            review.warn(Subject::RepeatedKey(path.clone()), "the key comes again");
        }
        review.extent(is_draw);
        review.constants();
        review.values();
        review.resources();
        review.found.into_iter().map(|(subject, reason)| Warning { subject, reason, pass: None }).collect()
    }
}

struct Review<'r> {
    job: &'r Job<'r>,
    listing: &'r Listing,
    found: IndexMap<Subject, String>,
}

impl Review<'_> {
    fn warn(&mut self, subject: Subject, reason: impl Into<String>) {
        self.found.entry(subject).or_insert_with(|| reason.into());
    }

    fn origin(&self, subject: &Subject) -> Origin {
        self.job.provenance.origins.get(subject).copied().unwrap_or(Origin::Caller)
    }

    fn extent(&mut self, is_draw: bool) {
        let stage = self.listing.stage;
        let uses = [
            (Subject::Size, stage == Stage::Fragment || is_draw),
            (Subject::Region, stage == Stage::Fragment || is_draw),
            (Subject::Vertices, stage == Stage::Vertex),
            (Subject::Workgroups, matches!(stage, Stage::Compute { .. })),
        ];
        for (subject, is_used) in uses {
            if !is_used && self.job.provenance.origins.contains_key(&subject) {
                self.warn(subject, format!("this is a {} shader", stage.name()));
            }
        }
    }

    fn constants(&mut self) {
        let mut given = FxHashMap::default();
        for (key, _) in &self.job.settings.constants {
            let subject = Subject::Constant(key.clone());
            let id = key.parse::<u32>().ok();
            match self.listing.constants.iter().find(|it| it.name == *key || Some(it.id) == id) {
                Some(constant) => {
                    if let Some(earlier) =
                        given.insert((constant.id, self.origin(&subject)), key).filter(|it| *it != key)
                    {
                        self.warn(Subject::Constant(earlier.clone()), format!("`{key}` is the same constant"));
                    }
                }
                None if id.is_some() => self.warn(subject, "the shader has no constant with that id"),
                None => {}
            }
        }
    }

    /// Uniforms and stage inputs.
    fn values(&mut self) {
        let (job, listing) = (self.job, self.listing);
        let mut inputs: Vec<_> = job
            .data
            .inputs
            .keys()
            .chain(job.data.attributes.keys())
            .map(|key| (Subject::Input(key.clone()), key))
            .collect();
        let mut fields = FxHashMap::default();
        for key in job.data.values.keys() {
            let subject = Subject::Value(key.clone());
            let Some(field) = listing.fields_named(key).pop() else {
                inputs.push((subject, key));
                continue;
            };
            if let Some(earlier) = fields.insert((field, self.origin(&subject)), subject) {
                self.warn(earlier, format!("`{key}` sets the same thing"));
            }
        }

        let mut fed = FxHashMap::default();
        let mut lacking = Vec::new();
        for (subject, key) in inputs {
            let origin = self.origin(&subject);
            match listing.inlet_named(key).ok().flatten() {
                Some(Inlet::Ports(ports)) if ports.is_empty() => lacking.push(subject),
                // It has no number that could be a slip.
                Some(Inlet::BuiltIn(part)) if listing.holding(part.built_in).is_none() => {
                    self.warn_of_lacking(vec![subject], "built-in", None);
                }
                Some(inlet) => {
                    if let Some(earlier) = fed.insert((inlet, origin), subject) {
                        self.warn(earlier, format!("`{key}` sets the same input"));
                    }
                }
                None if origin == Origin::Caller && listing.dialect == Dialect::Skia => {
                    self.warn(subject, "the listing reads no such uniform");
                }
                None => {}
            }
        }
        let ports = fed.keys().flat_map(|(inlet, _)| match inlet {
            Inlet::Ports(ports) => &ports[..],
            Inlet::BuiltIn(_) => &[],
        });
        let fed: FxHashSet<usize> = ports.map(|fed| fed.port).collect();
        let unfed = listing.located_inputs().find(|input| !fed.contains(&input.index));
        let unfed = unfed.map(|input| format!("location:{}", input.location));
        self.warn_of_lacking(lacking, "input", unfed);
    }

    fn resources(&mut self) {
        let (job, listing) = (self.job, self.listing);
        let mut given = FxHashMap::default();
        let mut lacking = Vec::new();
        let read = LazyCell::new(|| used_owners(listing));
        for (key, resource) in &job.data.resources {
            let Ok(found) = Resource::find(listing.resources.iter(), key) else { continue };
            let Some(Place { resource: index, element }) = found else {
                lacking.extend(resource.subjects(key).take(1));
                continue;
            };
            let owner = owner(listing, index);
            for subject in resource.subjects(key) {
                let origin = self.origin(&subject);
                if let Some(reason) = self.misfit(&subject, owner, element) {
                    self.warn(subject.clone(), reason);
                }
                if origin == Origin::Caller && !read.contains(&owner) {
                    self.warn(subject.clone(), "the shader never reads it");
                }
                // A typed value is written over the bytes that another key gives, so both count.
                let typed = matches!(resource.bytes, Some(Bytes::Typed(_))).then_some(key);
                if let Some(earlier) = given.insert((owner, element, discriminant(&subject), typed, origin), subject) {
                    self.warn(earlier, format!("`{key}` is the same binding"));
                }
            }
        }
        let has_push_constants = listing.sharers(Owner::PushConstants).next().is_some();
        if !has_push_constants && !job.data.push_constants.is_empty() {
            self.warn(Subject::PushConstants, "the shader has none");
        }
        if !lacking.is_empty() {
            let set = job
                .data
                .values
                .keys()
                .flat_map(|key| listing.fields_named(key))
                .map(|field| owner(listing, field.buffer.resource));
            let owners: FxHashSet<Owner> = given.keys().map(|(owner, ..)| *owner).chain(set).collect();
            let bindings = listing.resources.iter().filter(|it| it.shape().is_some() || it.image().is_some());
            let unbound = bindings.filter_map(|it| it.binding).find(|it| !owners.contains(&Owner::Binding(*it)));
            self.warn_of_lacking(lacking, "binding", unbound.map(|binding| binding.to_string()));
        }
    }

    /// Why the variables at a binding have no use for this buffer, image or sampler.
    fn misfit(&self, subject: &Subject, owner: Owner, element: u32) -> Option<&'static str> {
        let sharers: Vec<&Resource> = self.listing.sharers(owner).collect();
        let has_element = |resource: &&Resource| match resource.count {
            Count::Single => element == 0,
            Count::Array(count) => element < count,
            Count::Unbounded => element < limits::RESOURCE_ELEMENTS,
        };
        if sharers.iter().any(|it| matches!(it.buffer(), Some((BufferKind::Workgroup, _)))) {
            Some("workgroup memory starts as zero")
        } else if sharers.len() > 1 && !sharers.iter().any(has_element) {
            Some("the shader's arrays have no such element")
        } else if matches!(subject, Subject::Sampler(_))
            && sharers.iter().all(|it| it.image().is_some() && !it.has_sampler())
        {
            Some("the shader declares an image without a sampler there")
        } else {
            None
        }
    }

    /// `unset` is the key of an input or binding that the shader has, and that the job gives nothing.
    fn warn_of_lacking(&mut self, lacking: Vec<Subject>, what: &str, unset: Option<String>) {
        for subject in lacking {
            match (&unset, self.origin(&subject)) {
                (Some(unset), _) => {
                    self.warn(subject, format!("the shader uses no such {what}, and its `{unset}` gets nothing"))
                }
                (None, Origin::Caller) => self.warn(subject, format!("the shader uses no such {what}")),
                (None, Origin::File) => {}
            }
        }
    }
}

/// The index of each resource that an op names, as often as that happens.
pub(super) fn used_resources(listing: &Listing) -> impl Iterator<Item = usize> {
    let args = listing.instructions.iter().flat_map(|it| it.args.iter().chain(it.options.iter().map(|(_, arg)| arg)));
    args.filter_map(|arg| match arg {
        Arg::Resource(index) | Arg::Slots(Slots { space: Space::Buffer(index), .. }) => Some(*index as usize),
        _ => None,
    })
}

/// The bindings that some op names, or that are in the result.
fn used_owners(listing: &Listing) -> FxHashSet<Owner> {
    let written = (0..listing.resources.len()).filter(|&index| listing.resources[index].is_writable());
    used_resources(listing).chain(written).map(|index| owner(listing, index)).collect()
}
