//! Gives buffers the sizes that pipelines and copies imply, and then checks what depends on those.
//!
//! This waits for the end of the script, since a command may come before the pipeline that sizes its buffer.

use indexmap::IndexMap;

use super::buffer::Buffer;
use super::layout::Layout;
use super::model::{Action, Attachment, Command, DrawArray, Expectation, Model, Name, Pipeline, PipelineKind, Work};
use super::parse::check_bytes;
use super::{expect, number};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::resource::Shape;

/// The colour attachment of a pipeline that binds none.
const DEFAULT_TARGET: &str = "framebuffer";
const DEFAULT_FORMAT: &str = "B8G8R8A8_UNORM";

pub(super) fn resolve(model: &mut Model) -> Result<()> {
    add_default_targets(model)?;
    size_attachments(model)?;
    size_copies(model)?;
    let mut total: usize = 0;
    for (name, buffer) in &model.buffers {
        total = total.saturating_add(buffer.weight());
        check_bytes(total).and_then(|()| check_levels(name, buffer)).map_err(|error| error.at_line(buffer.line))?;
    }
    for (name, pipeline) in &model.pipelines {
        check_resolves(name, pipeline, &model.buffers).map_err(|error| error.at_line(pipeline.line))?;
        if let Some(test) = idle_test(pipeline, &model.buffers) {
            model
                .remarks
                .add(pipeline.line, format!("the {test} test is ignored, since `{name}` binds no such buffer"));
        }
    }
    count_vertices(model)?;
    check_expectations(model)
}

fn add_default_targets(Model { pipelines, buffers, .. }: &mut Model) -> Result<()> {
    for pipeline in pipelines.values_mut().filter(|it| it.kind == PipelineKind::Graphics) {
        if pipeline.framebuffer.colours.is_empty() {
            let default = Buffer::new(pipeline.line, DEFAULT_FORMAT, Layout::of_format(DEFAULT_FORMAT)?);
            buffers.entry(DEFAULT_TARGET.into()).or_insert(default);
            pipeline.framebuffer.colours.insert(0, Attachment { buffer: DEFAULT_TARGET.into(), level: 0 });
        }
    }
    Ok(())
}

/// A pipeline's size wins over that which an attachment was declared with.
fn size_attachments(Model { pipelines, buffers, .. }: &mut Model) -> Result<()> {
    let mut sized: IndexMap<&Name, (&Name, [u32; 2])> = IndexMap::new();
    for (pipeline_name, Pipeline { framebuffer, line, .. }) in &*pipelines {
        let colours = framebuffer.colours.values().map(|it| (&it.buffer, it.level));
        for (name, level) in colours.chain(framebuffer.depth.iter().chain(&framebuffer.resolves).map(|it| (it, 0))) {
            let size @ [width, height] = first_level_size(framebuffer.size, level).map_err(|it| it.at_line(*line))?;
            let (first, [first_width, first_height]) = *sized.entry(name).or_insert((pipeline_name, size));
            if size != [first_width, first_height] {
                let message =
                    format!("`{name}` is {width}x{height} here, but {first_width}x{first_height} in `{first}`");
                return Err(Error::invalid(message).at_line(*line).with_help("give both the same `FRAMEBUFFER_SIZE`"));
            }
            let buffer = &mut buffers[name];
            if buffer.shape.is_none_or(|shape| shape.size()[..2] != size) {
                buffer.set_shape(Shape::D2(size));
            }
        }
    }
    // In Amber even a compute pipeline has the default attachment, and so gives it a size.
    let without_target = pipelines.values().rfind(|it| it.framebuffer.colours.is_empty());
    if let Some((buffer, pipeline)) = buffers.get_mut(DEFAULT_TARGET).filter(|it| it.elements == 0).zip(without_target)
    {
        buffer.set_shape(Shape::D2(pipeline.framebuffer.size));
    }
    Ok(())
}

fn first_level_size(size: [u32; 2], level: u32) -> Result<[u32; 2]> {
    if size.iter().any(|&side| side > limits::IMAGE_SIDE.unbounded_shr(level)) {
        return Err(Error::limit(format!("the framebuffer is past the limit of {} pixels a side", limits::IMAGE_SIDE)));
    }
    Ok(size.map(|side| side << level))
}

/// A destination takes the size of its source.
fn size_copies(Model { blocks, buffers, .. }: &mut Model) -> Result<()> {
    let copies = || {
        blocks.iter().flat_map(|block| &block.commands).filter_map(|command| match &command.action {
            Action::Copy { from, to } => Some((command.line, from, to)),
            _ => None,
        })
    };
    for (_, from, to) in copies() {
        let Buffer { elements, shape, .. } = buffers[from];
        let destination = &mut buffers[to];
        if destination.elements != elements || destination.shape.is_none() {
            (destination.elements, destination.shape) = (elements, shape);
        }
    }
    for (line, from, to) in copies() {
        let (source, destination) = (&buffers[from], &buffers[to]);
        if source.len() != destination.len() {
            let message = format!("`{from}` has {} bytes, but `{to}` has {}", source.len(), destination.len());
            return Err(Error::invalid(message).at_line(line));
        }
    }
    Ok(())
}

fn check_levels(name: &str, buffer: &Buffer) -> Result<()> {
    let (shape, levels) = (buffer.image_shape(), buffer.levels);
    let fits = levels == 1 || buffer.elements == 0 || levels <= shape.full_levels();
    ensure!(fits, "`{name}` is {shape}, which has at most {} mip levels, not {levels}", shape.full_levels());
    ensure!(levels == 1 || buffer.samples == 1, "`{name}` is multisampled, so it cannot have mip levels");
    Ok(())
}

fn check_resolves(name: &str, Pipeline { framebuffer, .. }: &Pipeline, buffers: &IndexMap<Name, Buffer>) -> Result<()> {
    let multisampled = framebuffer.colours.values().filter(|it| buffers[&it.buffer].samples > 1).count();
    let resolves = framebuffer.resolves.len();
    ensure!(
        resolves <= multisampled,
        "`{name}` has {resolves} to `resolve` into, but {multisampled} multisampled colours"
    );
    Ok(())
}

/// A test that is on, and has no buffer to test against.
fn idle_test(Pipeline { state, framebuffer, .. }: &Pipeline, buffers: &IndexMap<Name, Buffer>) -> Option<&'static str> {
    match &framebuffer.depth {
        None if state.tests_depth => Some("depth"),
        depth if state.tests_stencil && !depth.as_ref().is_some_and(|it| buffers[it].has_stencil()) => Some("stencil"),
        _ => None,
    }
}

fn count_vertices(Model { blocks, pipelines, buffers, .. }: &mut Model) -> Result<()> {
    for Command { line, action } in blocks.iter_mut().flat_map(|block| &mut block.commands) {
        if let Action::Run { pipeline, work: Work::Array(draw) } = action {
            draw.count = vertex_count(draw, &pipelines[&*pipeline], buffers).map_err(|error| error.at_line(*line))?;
        }
    }
    Ok(())
}

/// The indices, or else the first buffer with a value for each vertex, say how many there can be.
fn vertex_count(draw: &DrawArray, pipeline: &Pipeline, buffers: &IndexMap<Name, Buffer>) -> Result<u32> {
    let per_vertex = pipeline.vertex_data.values().find(|data| !data.is_per_instance);
    let counted = match (draw.is_indexed, &pipeline.index_data, per_vertex) {
        (true, Some(indices), _) => indices,
        (true, None, _) => bail!("`INDEXED` needs a pipeline with `INDEX_DATA`"),
        (false, _, Some(data)) => &data.buffer,
        (false, _, None) if draw.count == 0 => bail!("without `VERTEX_DATA` for each vertex, a draw needs `COUNT`"),
        (false, _, None) => return Ok(draw.count),
    };
    let (all, first) = (buffers[counted].elements as u32, draw.first_vertex);
    let count = if draw.count == 0 { all.saturating_sub(first) } else { draw.count };
    let fits = first.checked_add(count).is_some_and(|end| end <= all);
    ensure!(fits, "`{counted}` has {all} elements, so not {count} after the first {first}");
    Ok(count)
}

fn check_expectations(Model { blocks, buffers, remarks, .. }: &mut Model) -> Result<()> {
    for command in blocks.iter().flat_map(|block| &block.commands) {
        let Action::Expect { buffer, expectation } = &command.action else { continue };
        expect::check(buffer, expectation, buffers).map_err(|error| error.at_line(command.line))?;
        if let Expectation::Values { offset, values, .. } = expectation
            && let Some((cell, value)) = buffers[buffer]
                .cells_from(*offset)?
                .zip(values)
                .find(|(cell, value)| number::wraps(cell.scalar, **value))
        {
            remarks.add_wrapped(command.line, cell.scalar, *value);
        }
    }
    Ok(())
}
