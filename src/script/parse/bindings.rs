//! `BIND`, `VERTEX_DATA` and `INDEX_DATA`.

use super::{Parser, check_count, declared, no_opencl};
use crate::error::{Result, bail, ensure};
use crate::limits;
use crate::resource::Sampler;
use crate::script::buffer::Buffer;
use crate::script::layout::Packing;
use crate::script::model::{Attachment, Descriptor, Framebuffer, Name, Pipeline, VertexData};
use crate::script::tokens::unknown;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Colour,
    Depth,
    Resolve,
    PushConstants,
    Descriptor { kind: Kind, is_writable: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Buffer,
    DynamicBuffer,
    TexelBuffer,
    Image,
    ImageWithSampler,
}

const ROLES: [(&str, Role); 13] = [
    ("color", Role::Colour),
    ("depth_stencil", Role::Depth),
    ("resolve", Role::Resolve),
    ("push_constant", Role::PushConstants),
    ("uniform", Role::Descriptor { kind: Kind::Buffer, is_writable: false }),
    ("storage", Role::Descriptor { kind: Kind::Buffer, is_writable: true }),
    ("uniform_dynamic", Role::Descriptor { kind: Kind::DynamicBuffer, is_writable: false }),
    ("storage_dynamic", Role::Descriptor { kind: Kind::DynamicBuffer, is_writable: true }),
    ("uniform_texel_buffer", Role::Descriptor { kind: Kind::TexelBuffer, is_writable: false }),
    ("storage_texel_buffer", Role::Descriptor { kind: Kind::TexelBuffer, is_writable: true }),
    ("sampled_image", Role::Descriptor { kind: Kind::Image, is_writable: false }),
    ("storage_image", Role::Descriptor { kind: Kind::Image, is_writable: true }),
    ("combined_image_sampler", Role::Descriptor { kind: Kind::ImageWithSampler, is_writable: false }),
];

type Binding = ([u32; 2], Vec<Descriptor>);

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        match self.tokens.word("what to bind")? {
            "BUFFER" => {
                let name = self.buffer_name()?;
                self.bind_buffers(vec![name], pipeline)
            }
            "BUFFER_ARRAY" => {
                let names = self.array(Self::buffer_name)?;
                self.bind_buffers(names, pipeline)
            }
            "SAMPLER" => {
                let sampler = self.named_sampler()?;
                add_binding(pipeline, (self.place()?, vec![Descriptor::Sampler(sampler)]))
            }
            "SAMPLER_ARRAY" => {
                let samplers = self.array(|parser| parser.named_sampler().map(Descriptor::Sampler))?;
                add_binding(pipeline, (self.place()?, samplers))
            }
            word => Err(unknown("thing to bind", word, ["BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"])),
        }
    }

    fn array<T>(&mut self, element: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while !matches!(self.tokens.peek(), None | Some("AS" | "DESCRIPTOR_SET" | "KERNEL")) {
            elements.push(element(self)?);
            check_count(elements.len(), limits::PIPELINE_PARTS, "descriptors in a pipeline")?;
        }
        Ok(elements)
    }

    fn named_sampler(&mut self) -> Result<Sampler> {
        declared(&mut self.tokens, &self.samplers, "sampler").map(|name| self.samplers[&name])
    }

    fn place(&mut self) -> Result<[u32; 2]> {
        if self.tokens.accept("KERNEL") {
            return Err(no_opencl());
        }
        Ok([self.tokens.unsigned_after("DESCRIPTOR_SET")?, self.tokens.unsigned_after("BINDING")?])
    }

    fn bind_buffers(&mut self, names: Vec<Name>, pipeline: &mut Pipeline) -> Result<()> {
        if self.tokens.accept("KERNEL") {
            return Err(no_opencl());
        }
        self.tokens.expect("AS")?;
        let framebuffer = &mut pipeline.framebuffer;
        match (self.tokens.choice("type of binding", &ROLES)?, &names[..]) {
            (Role::Descriptor { kind, is_writable }, _) => {
                return add_binding(pipeline, self.descriptors(names, kind, is_writable)?);
            }
            (Role::Colour, [name]) => self.colour_attachment(name, framebuffer)?,
            (Role::Depth, [name]) => framebuffer.depth = Some(name.clone()),
            (Role::Resolve, [name]) => framebuffer.resolves.push(name.clone()),
            (Role::PushConstants, [name]) => pipeline.push_constants = Some(name.clone()),
            _ => bail!("only descriptors can be an array"),
        }
        check_count(framebuffer.colours.len().max(framebuffer.resolves.len()), limits::TARGETS, "targets")
    }

    fn colour_attachment(&mut self, name: &Name, framebuffer: &mut Framebuffer) -> Result<()> {
        let location = self.tokens.unsigned_after("LOCATION")?;
        let attachment = Attachment { buffer: name.clone(), level: self.first_level(std::slice::from_ref(name))? };
        match framebuffer.colours.insert(location, attachment) {
            Some(earlier) => bail!("`{}` is already the colour at location {location}", earlier.buffer),
            None => Ok(()),
        }
    }

    fn first_level(&mut self, names: &[Name]) -> Result<u32> {
        let level = if self.tokens.accept("BASE_MIP_LEVEL") { self.tokens.unsigned()? } else { 0 };
        for name in names {
            let levels = self.model.buffers[name].levels;
            ensure!(level < levels, "`{name}` has {levels} mip levels, so no level {level}");
        }
        Ok(level)
    }

    fn descriptors(&mut self, names: Vec<Name>, kind: Kind, is_writable: bool) -> Result<Binding> {
        let mut sampler = None;
        if kind == Kind::ImageWithSampler {
            self.tokens.expect("SAMPLER")?;
            sampler = Some(self.named_sampler()?);
        }
        let place = self.place()?;
        let descriptors = match kind {
            Kind::Buffer | Kind::DynamicBuffer => self.buffer_parts(names, kind, is_writable)?,
            Kind::TexelBuffer => names.into_iter().map(|name| Descriptor::TexelBuffer { name, is_writable }).collect(),
            Kind::Image | Kind::ImageWithSampler => {
                let first_level = self.first_level(&names)?;
                names.into_iter().map(|name| Descriptor::Image { name, is_writable, first_level, sampler }).collect()
            }
        };
        Ok((place, descriptors))
    }

    /// Each option has a number for each buffer.
    fn buffer_parts(&mut self, names: Vec<Name>, kind: Kind, is_writable: bool) -> Result<Vec<Descriptor>> {
        let (mut offsets, mut lens) = (vec![0; names.len()], vec![None; names.len()]);
        if kind == Kind::DynamicBuffer {
            self.tokens.expect("OFFSET")?;
            self.add_offsets(&mut offsets)?;
        }
        if self.tokens.accept("DESCRIPTOR_OFFSET") {
            self.add_offsets(&mut offsets)?;
        }
        if self.tokens.accept("DESCRIPTOR_RANGE") {
            for len in &mut lens {
                let is_all_the_rest = self.tokens.accept("-1");
                *len = if is_all_the_rest { None } else { Some(self.tokens.positive()?.into()) };
            }
        }
        let parts = names.into_iter().zip(offsets).zip(lens);
        Ok(parts.map(|((name, offset), len)| Descriptor::Buffer { name, is_writable, offset, len }).collect())
    }

    fn add_offsets(&mut self, offsets: &mut [u64]) -> Result<()> {
        offsets.iter_mut().try_for_each(|offset| self.tokens.unsigned().map(|more| *offset += u64::from(more)))
    }

    pub(super) fn vertex_data(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let buffer = self.buffer_name()?;
        let location = self.tokens.unsigned_after("LOCATION")?;
        let (mut seen_as, mut offset, mut stride, mut is_per_instance) = (None, 0, None, false);
        while let Some(option) = self.tokens.next() {
            match option {
                "RATE" => is_per_instance = self.tokens.choice("rate", &[("vertex", false), ("instance", true)])?,
                "OFFSET" => offset = self.tokens.unsigned()?,
                "STRIDE" => stride = Some(self.tokens.positive()?),
                "FORMAT" => {
                    let name = self.tokens.word("a format")?;
                    seen_as = Some(Buffer::new(self.tokens.line, name, self.layout_of(name, Packing::Std430)?));
                }
                _ => return Err(unknown("option", option, ["RATE", "OFFSET", "STRIDE", "FORMAT"])),
            }
        }
        let seen_as = seen_as.as_ref().unwrap_or(&self.model.buffers[&buffer]);
        let is_64_bit = seen_as.layout.cells.iter().all(|cell| cell.scalar.bits() == 64);
        let format = if is_64_bit { None } else { Some(seen_as.format()?) };
        let stride = stride.unwrap_or(seen_as.layout.stride as u32);
        let data = VertexData { buffer, format, offset, stride, is_per_instance };
        if let Some(earlier) = pipeline.vertex_data.insert(location, data) {
            bail!("`{}` is already the vertex data at location {location}", earlier.buffer);
        }
        check_count(pipeline.vertex_data.len(), limits::PIPELINE_PARTS, "vertex buffers in a pipeline")
    }

    pub(super) fn index_data(&mut self) -> Result<Name> {
        let name = self.buffer_name()?;
        let Buffer { layout, type_name, .. } = &self.model.buffers[&name];
        let is_integer =
            layout.cells.iter().all(|cell| cell.scalar.is_integer() && cell.bytes().len() == layout.stride);
        ensure!(is_integer && layout.stride <= 4, "an index is an integer of 8, 16 or 32 bits, not `{type_name}`");
        Ok(name)
    }
}

/// It replaces what was at its place.
fn add_binding(pipeline: &mut Pipeline, (place, descriptors): Binding) -> Result<()> {
    pipeline.bindings.insert(place, descriptors);
    check_count(pipeline.bindings.values().map(Vec::len).sum(), limits::PIPELINE_PARTS, "descriptors in a pipeline")
}
