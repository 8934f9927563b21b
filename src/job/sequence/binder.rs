//! Binds each pass of a sequence to its shaders' kernels and to memory.

use indexmap::IndexSet;

use super::draw::{BoundDraw, Parts, Stage};
use super::step::Step;
use super::targets::{self, Finder};
use crate::error::{Result, bail};
use crate::execute::abi::{Target, Watch};
use crate::execute::pipeline::Pipeline;
use crate::execute::stages::Region;
use crate::job::bind::shared::{Named, Update};
use crate::job::bind::store::Stores;
use crate::job::bind::{self, Surroundings};
use crate::job::builder::Job;
use crate::job::control::Access;
use crate::job::data::value::Value;
use crate::job::extent::{Dimensions, Extent, Invocation};
use crate::job::provenance::{Origin, Subject};
use crate::job::run::shader::Goal;
use crate::listing::{self, Listing};
use crate::resource::Compare;

pub(super) struct BoundPass<'a> {
    pub label: Option<String>,
    pub repeat: u32,
    /// The listing that the stores were made for.
    pub names: &'a Listing,
    pub stores: Stores<'a>,
    pub updates: Vec<Update<'a>>,
    /// The slots that its shaders can write.
    pub written: IndexSet<usize>,
    pub work: Work<'a>,
}

impl BoundPass<'_> {
    /// Those that its shaders write, and its targets.
    pub fn changed_slots(&self) -> impl Iterator<Item = usize> {
        let draw = if let Work::Draw(draw) = &self.work { Some(draw) } else { None };
        let targets = draw.into_iter().flat_map(|draw| draw.targets.layers().map(|layer| layer.slot));
        self.written.iter().copied().chain(targets)
    }
}

pub(super) enum Work<'a> {
    /// With the outputs of each pixel or vertex.
    Alone(Stage<'a>, Vec<u8>),
    Draw(Box<BoundDraw<'a>>),
}

/// What is looked for in a pass.
#[derive(Clone, Copy)]
pub(super) struct Watching {
    watch: Watch,
    traced: Option<Invocation>,
}

impl Watching {
    /// For the stage with that extent, and the number of the invocation that is traced in it.
    pub fn of(self, extent: Extent) -> Result<(Watch, Option<u64>)> {
        match (self.traced, extent) {
            (None, _)
            | (Some(Invocation::Vertex(_)), Extent::Pixels { .. })
            | (Some(Invocation::Pixel(_)), Extent::Vertices(_)) => {
                Ok((if self.watch.follows_one() { Watch::Nothing } else { self.watch }, None))
            }
            (Some(invocation), _) => Ok((self.watch, Some(extent.number_of(invocation)?))),
        }
    }
}

/// What all passes are bound with.
pub(super) struct Binder<'b, 'a> {
    pub named: &'b mut Named<'a>,
    pub values: Vec<(&'a String, &'a Value, Origin)>,
    /// Those of the whole job, and whether it has a size.
    pub dimensions: Dimensions,
    pub has_size: bool,
    /// A later round may read any part of what the last pass draws.
    pub feeds_back: bool,
    pub access: Access,
    pub goal: Goal,
}

/// A pass's place in the run.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Earlier,
    /// With the invocation that is traced in it.
    Last(Option<Invocation>),
}

impl<'a> Binder<'_, 'a> {
    pub fn pass(&mut self, step: &'a mut Step, label: Option<String>, place: Place) -> Result<BoundPass<'a>> {
        let (wanted, traced) = match place {
            Place::Earlier => (None, None),
            Place::Last(traced) => (Some(self.goal.target), traced),
        };
        let (dimensions, is_draw) = (self.dimensions_of(&step.job, place)?, step.is_draw());
        let values = self.values.iter().copied().filter(|(name, ..)| step.has_name(name)).collect();
        let Step { vertex, shader, names, job } = step;
        let extent = Extent::new(shader.listing().stage, dimensions)?;
        let mut parts = None;
        if is_draw {
            let (pipeline, listing) = (pipeline_of(job)?, shader.listing());
            let (named, drawing, size) = (&mut *self.named, &job.data.drawing, dimensions.picture);
            let targets = Finder { named, drawing, pipeline: &pipeline, listing, size }.targets(wanted)?;
            parts = Some(Parts { vertex: vertex.as_deref(), fragment: shader, pipeline, targets, dimensions });
        }

        let mut resolver = job.resolved.against(names);
        resolver.second_stage = vertex.as_ref().map_or(resolver.second_stage, |it| it.listing().resources.len());
        let surroundings = Surroundings { named: self.named, values, draws_vertices: vertex.is_some() };
        let mut bindings =
            bind::bind(resolver, &mut job.data, &job.provenance, dimensions, self.access, Some(surroundings))?;
        let (updates, written) = (std::mem::take(&mut bindings.updates), std::mem::take(&mut bindings.written));
        let repeat = job.repeat.filter(|_| traced.is_none()).unwrap_or(1);
        let (watching, runs_once) = (Watching { watch: self.goal.watch, traced }, self.goal.runs_once && repeat == 1);

        let (work, stores) = if let Some(parts) = parts {
            if let Some(layer) = parts.targets.layers().find(|layer| written.contains(&layer.slot)) {
                bail!("`{}` is both a target and a storage image of the draw", layer.name_in(self.named));
            }
            let (draw, stores) = BoundDraw::new(parts, bindings, watching, runs_once)?;
            (Work::Draw(Box::new(draw)), stores)
        } else {
            let ((watch, traced), target) = (watching.of(extent)?, wanted.unwrap_or(Target::Values));
            let results = vec![0; shader.result_bytes(extent, target)?];
            let goal = Goal { dimensions, target, watch, traced, runs_once };
            let (compiled, stores) = shader.compile(bindings, goal, extent)?;
            (Work::Alone(Stage { shader, compiled, extent, traced }, results), stores)
        };
        Ok(BoundPass { label, repeat, names, stores, updates, written, work })
    }

    fn dimensions_of(&self, job: &Job, place: Place) -> Result<Dimensions> {
        let mut dimensions = job.dimensions;
        if !job.provenance.asks_for(&Subject::Size) {
            let shared = self.has_size.then_some(self.dimensions.picture);
            dimensions.picture =
                targets::size_of_named(&job.data.drawing, self.named)?.or(shared).unwrap_or(dimensions.picture);
        }
        dimensions.subgroup_size = dimensions.subgroup_size.or(self.dimensions.subgroup_size);
        match place {
            Place::Earlier => {}
            Place::Last(Some(pixel @ Invocation::Pixel(origin))) => {
                Extent::new(listing::Stage::Fragment, Dimensions { region: None, ..dimensions })?.number_of(pixel)?;
                dimensions.region = Some(Region { origin, size: [1; 2] });
            }
            Place::Last(_) => {
                dimensions.region = dimensions.region.or(self.dimensions.region).filter(|_| !self.feeds_back)
            }
        }
        Ok(dimensions)
    }
}

fn pipeline_of(job: &Job) -> Result<Pipeline> {
    let mut pipeline = job.data.drawing.pipeline.clone().unwrap_or_default();
    if job.data.mesh.is_some() {
        pipeline.depth.get_or_insert(Compare::Less);
    }
    pipeline.check().map_err(|error| error.within("pipeline"))?;
    Ok(pipeline)
}
