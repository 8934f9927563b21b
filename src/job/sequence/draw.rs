//! Binds a draw, and hands it to the rasteriser.

use std::sync::Arc;

use super::binder::Watching;
use super::layer::{Target, Targets};
use super::lend::Lent;
use super::link;
use crate::error::{Error, Result};
use crate::execute::abi::draw::{Role, Shading};
use crate::execute::abi::{self, Choices, Setup};
use crate::execute::pipeline::Pipeline;
use crate::execute::stages::Region;
use crate::execute::stages::draw::{Canvas, Draw, DrawHalt, Framebuffer, Geometry, Indices, Record, Scratch, Stream};
use crate::job::bind::store::{Store, Stores};
use crate::job::bind::{self, Bindings, Vertices};
use crate::job::control::Control;
use crate::job::extent::{Dimensions, Extent};
use crate::job::run::kernels::Compiled;
use crate::job::run::launch::{Reported, Run, memories};
use crate::job::run::shader::Shader;
use crate::listing::{BuiltIn, Listing, Point};

/// A shader with its kernel for one pass.
pub(super) struct Stage<'a> {
    pub shader: &'a Shader,
    pub compiled: Arc<Compiled>,
    pub extent: Extent,
    /// The number of the invocation whose steps are kept.
    pub traced: Option<u64>,
}

impl<'a> Stage<'a> {
    pub fn run<'r>(&'r self, control: &'r Control, reports_progress: bool) -> Run<'r> {
        let Self { shader, compiled, extent, traced } = self;
        let progress = control.progress.as_deref().filter(|_| reports_progress);
        Run { compiled, extent: *extent, control, threads: shader.thread_count(), traced: *traced, progress }
    }
}

pub(super) struct BoundDraw<'a> {
    /// None for a rectangle.
    geometry: Option<BoundGeometry<'a>>,
    pub fragments: Stage<'a>,
    pipeline: Pipeline,
    pub targets: Targets,
    pub region: Region,
}

struct BoundGeometry<'a> {
    stage: Stage<'a>,
    record: Record,
    vertices: Vertices,
}

/// What a draw is made of, once its names are resolved.
pub(super) struct Parts<'a> {
    pub vertex: Option<&'a Shader>,
    pub fragment: &'a Shader,
    pub pipeline: Pipeline,
    pub targets: Targets,
    pub dimensions: Dimensions,
}

fn runs_for_each_sample(listing: &Listing, pipeline: &Pipeline) -> bool {
    pipeline.sample_shading
        || listing.has_input(BuiltIn::SampleId)
        || listing.has_input(BuiltIn::SamplePosition)
        || listing.inputs.iter().any(|input| input.interpolation.point == Point::Sample)
}

impl<'a> BoundDraw<'a> {
    pub fn new<'s>(
        parts: Parts<'a>,
        bindings: Bindings<'s>,
        watching: Watching,
        runs_once: bool,
    ) -> Result<(Self, Stores<'s>)> {
        let Parts { vertex, fragment, pipeline, targets, dimensions } = parts;
        let Bindings { mut stores, mut bound, mut feeds, built_ins, vertices, .. } = bindings;
        let fragment_bound = bound.split_off(vertex.map_or(0, |it| it.listing().resources.len()));
        let stage = |shader: &'a Shader, bound, inputs, role, extent, invocations, stores: &mut Stores| {
            let (watch, traced) = watching.of(extent)?;
            let subgroups = bind::subgroups(shader.listing_for(watch)?, dimensions.subgroup_size, stores)?;
            let (built_ins, target, optimizes) = (built_ins.clone(), abi::Target::Values, shader.optimizes);
            let setup = Setup {
                bound,
                inputs,
                built_ins,
                target,
                watch,
                optimizes,
                seating: None,
                subgroups,
                role: Some(role),
            };
            Ok::<_, Error>(Stage { shader, compiled: shader.kernel(setup, invocations, runs_once)?, extent, traced })
        };

        let (mut geometry, extent) = (None, Extent::new(fragment.listing().stage, dimensions)?);
        if let Some((shader, vertices)) = vertex.zip(vertices) {
            // A debugging run also reads the inputs that have no effect, which the vertex shader need not have.
            let reader = fragment.listing_for(watching.of(extent)?.0)?;
            let (record, varyings) =
                link::link(shader.listing(), reader).or_else(|_| link::link(shader.listing(), fragment.listing()))?;
            let (inputs, count) =
                (std::mem::replace(&mut feeds, varyings), u64::from(vertices.count) * u64::from(vertices.instances));
            let stage = stage(shader, bound, inputs, Role::Vertices, Extent::Vertices(u32::MAX), count, &mut stores)?;
            geometry = Some(BoundGeometry { stage, record, vertices });
        }
        let shading = Shading {
            varyings: stores.add(Store::Borrowed(&[0]), true, true)?,
            samples: targets.samples,
            is_per_sample: targets.samples > 1 && runs_for_each_sample(fragment.listing(), &pipeline),
            alpha_to_coverage: pipeline.alpha_to_coverage,
            attachments: targets.attachments.clone(),
            blend_constant: pipeline.blend_constant,
            srgb_table: stores.add_srgb_table()?,
        };
        let fragments = stage(
            fragment,
            fragment_bound,
            feeds,
            Role::Fragments(Box::new(shading)),
            extent,
            extent.count(),
            &mut stores,
        )?;
        let region = dimensions.region.unwrap_or(Region { origin: [0; 2], size: targets.size });
        Ok((Self { geometry, fragments, pipeline, targets, region }, stores))
    }

    pub fn stages(&self) -> impl Iterator<Item = &Stage<'a>> {
        self.geometry.iter().map(|geometry| &geometry.stage).chain([&self.fragments])
    }

    /// Gives what each of its stages reported.
    pub fn run(
        &self,
        stores: &mut Stores,
        lent: Lent,
        control: &Control,
        reports_progress: bool,
        scratch: &mut Scratch,
    ) -> Result<Vec<Reported>> {
        let bound: Vec<&Choices> = self.stages().flat_map(|stage| &stage.compiled.setup.bound).collect();
        let all = memories(stores, bound.into_iter(), &lent.memories);
        let vertex_run = self.geometry.as_ref().map(|geometry| geometry.stage.run(control, false));
        let vertex_launch = vertex_run.map(|run| run.prepare(all.clone()));
        let geometry = self.geometry.as_ref().zip(vertex_launch.as_ref()).map(|(geometry, launch)| {
            let Vertices { ref indices, count, base_vertex, base_instance, instances } = geometry.vertices;
            let indices = indices.as_ref().map(|it| Indices {
                memory: all[usize::from(it.memory.index)],
                bits: it.bits,
                first: it.first,
            });
            Geometry {
                vertices: launch,
                record: &geometry.record,
                stream: Stream { indices, count, base_vertex, base_instance, instances },
            }
        });
        let fragment_run = self.fragments.run(control, reports_progress);
        let fragment_launch = fragment_run.prepare(all);

        let mut layers = lent.layers.into_iter();
        let mut resolved = Vec::new();
        let mut canvas = |target: &Target| {
            let words = layers.next().unwrap_or_default();
            resolved.push(target.resolve.as_ref().and_then(|_| layers.next()));
            Canvas {
                words,
                format: target.layer.format,
                size: target.layer.size,
                clear: target.clear,
                writable: target.writable,
            }
        };
        let Targets { colours, depth, drawn, size, .. } = &self.targets;
        let mut framebuffer = Framebuffer {
            colours: colours.iter().map(&mut canvas).collect(),
            depth: depth.as_ref().map(&mut canvas),
            drawn: drawn.as_ref().map(&mut canvas),
        };
        let shading = self.fragments.compiled.setup.shading().expect("the kernel was made for a draw");
        let draw = Draw {
            pipeline: &self.pipeline,
            size: *size,
            region: self.region,
            geometry,
            fragments: &fragment_launch,
            shading,
        };
        let (of_vertices, of_fragments) = match draw.run(&mut framebuffer, scratch) {
            Ok(()) => (Ok(()), Ok(())),
            Err(DrawHalt::Vertices(halt)) => (Err(halt), Ok(())),
            Err(DrawHalt::Fragments(halt)) => (Ok(()), Err(halt)),
        };
        let canvases = framebuffer.colours.iter().chain(&framebuffer.depth);
        for ((canvas, target), words) in canvases.zip(self.targets.all()).zip(resolved) {
            if let Some((layer, words)) = target.resolve.as_ref().zip(words) {
                layer.resolve(canvas, words, self.region);
            }
        }
        let vertices = vertex_run.zip(vertex_launch).map(|(run, launch)| run.conclude(launch, of_vertices));
        vertices.into_iter().chain([fragment_run.conclude(fragment_launch, of_fragments)]).collect()
    }
}
