//! Makes the job of a `RUN` or a `CLEAR`.

use indexmap::IndexMap;

use super::geometry;
use crate::execute::pipeline::{self, Topology};
use crate::job::builder::Job;
use crate::job::data::drawing::{Attribute, Indices, RenderTarget};
use crate::resource::Format;
use crate::script::model::{Descriptor, DrawArray, Model, Name, Pipeline, State, VertexData, Work};

/// What a pass takes one of the script's buffers as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Buffer,
    /// A copy, for a format whose texels cannot share the buffer's memory.
    TexelBuffer,
    Image,
    PushConstants,
}

pub(super) struct Use {
    /// Its name in the sequence.
    pub key: String,
    pub is_written: bool,
}

pub(super) type Uses = IndexMap<(Name, View), Use>;

/// What `CLEAR` writes.
#[derive(Clone, Copy)]
pub(super) struct Clear {
    pub colour: [u8; 4],
    pub depth: f32,
    pub stencil: u8,
}

impl Default for Clear {
    fn default() -> Self {
        Self { colour: [0; 4], depth: 1.0, stencil: 0 }
    }
}

pub(super) fn run(model: &Model, pipeline: &Pipeline, work: Work) -> (Job<'static>, Uses) {
    let mut lowering = Lowering { model, pipeline, uses: Uses::new() };
    let size = pipeline.framebuffer.size;
    let mut job = match work {
        Work::Dispatch(workgroups) => Job::new().workgroups(workgroups),
        Work::Rectangle(area) => lowering.positions(Topology::TriangleStrip, &geometry::rectangle(area, size)),
        Work::Grid(area, cells) => lowering.positions(Topology::TriangleList, &geometry::grid(area, cells, size)),
        Work::Array(draw) => lowering.array(draw),
    };
    for ([set, binding], descriptors) in &pipeline.bindings {
        for (element, descriptor) in descriptors.iter().enumerate() {
            let subscript = if descriptors.len() > 1 { format!("[{element}]") } else { String::new() };
            job = lowering.bind(job, &format!("{set}:{binding}{subscript}"), descriptor);
        }
    }
    if let Some(name) = &pipeline.push_constants {
        lowering.key(name, View::PushConstants, false);
    }
    (pipeline.subgroup_size.into_iter().fold(job, Job::subgroup_size), lowering.uses)
}

/// It is a draw of no vertices.
pub(super) fn clear(model: &Model, pipeline: &Pipeline, clear: Clear) -> (Job<'static>, Uses) {
    let mut lowering = Lowering { model, pipeline, uses: Uses::new() };
    let (clear_depth, clear_stencil) = (Some(clear.depth), Some(clear.stencil));
    let job = lowering.targets(Some(clear.colour)).vertices(0).set("location:0", 0);
    (job.pipeline(pipeline::Pipeline { clear_depth, clear_stencil, ..Default::default() }), lowering.uses)
}

struct Lowering<'m> {
    model: &'m Model,
    pipeline: &'m Pipeline,
    uses: Uses,
}

impl Lowering<'_> {
    /// The script's own name, unless a job cannot have that or another view has taken it.
    fn key(&mut self, name: &Name, view: View, is_written: bool) -> String {
        const RESERVED: [char; 4] = [':', '.', '[', '#'];
        let is_free = !name.is_empty() && !name.contains(RESERVED) && self.uses.values().all(|it| it.key != **name);
        let key =
            if is_free { name.to_string() } else { format!("{}#{}", name.replace(RESERVED, "_"), self.uses.len()) };
        let used = self.uses.entry((name.clone(), view)).or_insert(Use { key, is_written });
        used.is_written |= is_written;
        used.key.clone()
    }

    fn bind(&mut self, job: Job<'static>, binding: &str, descriptor: &Descriptor) -> Job<'static> {
        match *descriptor {
            Descriptor::Buffer { ref name, is_writable, offset: 0, len: None } => {
                job.bind_named(binding, &self.key(name, View::Buffer, is_writable))
            }
            Descriptor::Buffer { ref name, is_writable, offset, len } => {
                let end = len.map_or(self.model.buffers[name].len() as u64, |len| offset + len);
                job.bind_named_part(binding, &self.key(name, View::Buffer, is_writable), offset..end)
            }
            Descriptor::TexelBuffer { ref name, is_writable } => {
                match self.model.buffers[name].layout.format.filter(|format| format.lies_as_in_buffers()) {
                    Some(format) => job.bind_named_texels(binding, &self.key(name, View::Buffer, is_writable), format),
                    None => job.bind_named_image(binding, &self.key(name, View::TexelBuffer, is_writable), 0),
                }
            }
            Descriptor::Image { ref name, is_writable, first_level, sampler } => {
                let job = job.bind_named_image(binding, &self.key(name, View::Image, is_writable), first_level);
                sampler.into_iter().fold(job, |job, sampler| job.sampler(binding, sampler))
            }
            Descriptor::Sampler(sampler) => job.sampler(binding, sampler),
        }
    }

    fn targets(&mut self, clear: Option<[u8; 4]>) -> Job<'static> {
        let framebuffer = &self.pipeline.framebuffer;
        let mut job = Job::new().size(framebuffer.size[0], framebuffer.size[1]);
        let mut resolves = framebuffer.resolves.iter();
        for (&location, attachment) in &framebuffer.colours {
            let buffer = &self.model.buffers[&attachment.buffer];
            let mut target = RenderTarget::from(&*self.key(&attachment.buffer, View::Image, true));
            target.level = attachment.level;
            if buffer.samples > 1 {
                target.resolve = resolves.next().map(|name| self.key(name, View::Image, true));
            }
            let full = if buffer.layout.format.is_some_and(Format::is_integer) { 1.0 } else { 255.0 };
            target.clear = clear.map(|colour| colour.map(|channel| f64::from(channel) / full));
            job = job.target(location, target);
        }
        match &framebuffer.depth {
            Some(name) => job.depth_target(&*self.key(name, View::Image, true)),
            None => job,
        }
    }

    /// As in Vulkan, a test is left out where there is nothing to test against.
    fn draw(&mut self, topology: Topology) -> Job<'static> {
        let State { ref fixed, tests_depth, depth_compare, tests_stencil, stencils } = self.pipeline.state;
        let target = self.pipeline.framebuffer.depth.as_ref().map(|name| &self.model.buffers[name]);
        let depth = (tests_depth && target.is_some()).then_some(depth_compare);
        let has_stencil = tests_stencil && target.is_some_and(|buffer| buffer.has_stencil());
        let [stencil, stencil_back] = stencils.map(|stencil| has_stencil.then_some(stencil));
        self.targets(None).pipeline(pipeline::Pipeline { topology, depth, stencil, stencil_back, ..fixed.clone() })
    }

    fn positions(&mut self, topology: Topology, positions: &[[f32; 2]]) -> Job<'static> {
        let attribute = Attribute::new(bytemuck::cast_slice(positions).to_vec()).format(Format::Rg32Float);
        self.draw(topology).attribute("location:0", attribute).vertices(positions.len() as u32)
    }

    /// In an indexed draw, Amber adds `START_IDX` to each index, and skips none.
    fn array(&mut self, draw: DrawArray) -> Job<'static> {
        let mut job = self.draw(draw.topology).instances(draw.instances).base_instance(draw.first_instance);
        for (location, data) in &self.pipeline.vertex_data {
            job = job.attribute(&format!("location:{location}"), self.attribute(data));
        }
        job = job.base_vertex(draw.first_vertex as i32);
        match self.pipeline.index_data.as_ref().filter(|_| draw.is_indexed) {
            Some(name) => {
                let bits = 8 * self.model.buffers[name].layout.stride as u32;
                job.indices(Indices::in_buffer(&self.key(name, View::Buffer, false), bits).count(draw.count))
            }
            None => job.vertices(draw.count),
        }
    }

    fn attribute(&mut self, data: &VertexData) -> Attribute<'static> {
        let attribute = Attribute::in_buffer(&self.key(&data.buffer, View::Buffer, false));
        let attribute =
            data.format.into_iter().fold(attribute, Attribute::format).offset(data.offset).stride(data.stride);
        if data.is_per_instance { attribute.per_instance() } else { attribute }
    }
}
