//! Runs a script's commands in order.
//!
//! Each `RUN` and `CLEAR` is [lowered](lower) to a job, and runs as a sequence of that one pass. Between passes the
//! buffers are the script's own, since the next may take an image as a buffer or a buffer as push constants.

mod geometry;
mod lower;
mod shaders;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexMap;

use super::Options;
use super::expect::{self, Seen, Verdict};
use super::memory::Memory;
use super::model::{Action, Block, ClearValue, Command, Expectation, Model, Name, Pipeline, Work};
use super::outcome::Outcome;
use crate::error::{Error, ErrorKind, Result};
use crate::job::builder::Job;
use crate::job::output::Output;
use crate::job::run::shader::Shader;
use crate::job::sequence::Sequence;
use crate::source::language::ShaderStage;
use lower::{Clear, Use, Uses, View};
use shaders::Shaders;

struct Runner<'s> {
    model: &'s Model,
    options: &'s Options,
    shaders: Shaders,
    /// It is made for the first `CLEAR`.
    passthrough: Option<Arc<Shader>>,
    /// By pipeline.
    clears: IndexMap<&'s Name, Clear>,
    /// It has the memory.
    outcome: Outcome,
}

/// The shaders of a pass.
enum Stages {
    Compute(Arc<Shader>),
    Draw { vertex: Arc<Shader>, fragment: Option<Arc<Shader>> },
}

pub(super) fn run(model: &Arc<Model>, options: &Options) -> Result<Outcome> {
    let shaders = Shaders::of(model, options)?;
    let outcome = Outcome::at_start(model.clone(), &shaders.included)?;
    let mut runner = Runner { model, options, shaders, passthrough: None, clears: IndexMap::new(), outcome };
    model.blocks.iter().try_for_each(|block| runner.block(block))?;
    runner.outcome.backend_in_use = runner.shaders.backend_in_use();
    Ok(runner.outcome)
}

impl<'s> Runner<'s> {
    fn block(&mut self, Block { times, commands }: &'s Block) -> Result<()> {
        let (rounds, repeats) = if self.repeats_in_place(commands) { (1, *times) } else { (*times, 1) };
        for command in (0..rounds).flat_map(|_| commands) {
            self.command(command, repeats).map_err(|error| shaders::locate(self.model, error, command.line))?;
        }
        Ok(())
    }

    /// Whether they are one pass that sees all of what it wrote the time before.
    fn repeats_in_place(&self, commands: &[Command]) -> bool {
        let [Command { action: Action::Run { pipeline, work }, .. }] = commands else { return false };
        let (_, uses) = lower::run(self.model, &self.model.pipelines[pipeline], *work);
        uses.keys().all(|(name, _)| views_of(&uses, name).count() == 1)
    }

    fn command(&mut self, &Command { line, ref action }: &'s Command, repeats: u32) -> Result<()> {
        if self.options.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled"));
        }
        match action {
            Action::Run { pipeline, work } => self.run(line, &self.model.pipelines[pipeline], *work, repeats)?,
            Action::Clear { pipeline } => self.clear(line, pipeline)?,
            Action::SetClear { pipeline, value } => {
                let clear = self.clears.entry(pipeline).or_default();
                match *value {
                    ClearValue::Colour(colour) => clear.colour = colour,
                    ClearValue::Depth(depth) => clear.depth = depth,
                    ClearValue::Stencil(stencil) => clear.stencil = stencil,
                }
            }
            Action::Copy { from, to } => {
                let memory = &mut self.outcome.memory;
                memory[to] = memory[from].copy(&self.model.buffers[from], &self.model.buffers[to]);
            }
            Action::Expect { buffer, expectation } => self.expect(line, buffer, expectation)?,
        }
        Ok(())
    }

    fn run(&mut self, line: u32, pipeline: &Pipeline, work: Work, repeats: u32) -> Result<()> {
        let shader = |stage| self.shaders.get(pipeline, stage);
        let stages = match (shader(ShaderStage::Compute), shader(ShaderStage::Vertex)) {
            (Some(compute), _) => Stages::Compute(compute),
            (None, Some(vertex)) => Stages::Draw { vertex, fragment: shader(ShaderStage::Fragment) },
            (None, None) => unreachable!("a pipeline has a compute or a vertex shader"),
        };
        let (job, uses) = lower::run(self.model, pipeline, work);
        self.pass(line, pipeline, stages, job.repeat(repeats), &uses)
    }

    fn clear(&mut self, line: u32, name: &Name) -> Result<()> {
        let vertex = match &self.passthrough {
            Some(known) => known.clone(),
            None => self.passthrough.insert(shaders::passthrough(self.options)?).clone(),
        };
        let pipeline = &self.model.pipelines[name];
        let (job, uses) = lower::clear(self.model, pipeline, self.clears.get(name).copied().unwrap_or_default());
        self.pass(line, pipeline, Stages::Draw { vertex, fragment: None }, job, &uses)
    }

    fn pass(&mut self, line: u32, pipeline: &Pipeline, stages: Stages, job: Job<'static>, uses: &Uses) -> Result<()> {
        if let Stages::Draw { .. } = stages {
            self.outcome.framebuffer = shown_target(self.model, pipeline);
        }
        let (whole, job) = self.with_memory(job, uses)?;
        let mut sequence = match stages {
            Stages::Compute(shader) => Sequence::new(whole).pass(shader, job),
            Stages::Draw { vertex, fragment: Some(fragment) } => Sequence::new(whole).draw(vertex, fragment, job),
            Stages::Draw { vertex, fragment: None } => Sequence::new(whole).draw_depth(vertex, job),
        };
        let omissions = sequence.omissions();
        let output = sequence.run()?;
        drop(sequence);
        for omission in omissions {
            self.outcome.remarks.add(line, omission.to_string());
        }
        self.outcome.add_notes(line, &output)?;
        self.read_back(&output, uses)
    }

    /// Gives the job of the whole sequence, and that of its pass.
    fn with_memory<'m>(&'m self, mut job: Job<'m>, uses: &Uses) -> Result<(Job<'m>, Job<'m>)> {
        let mut whole = self.options.job();
        for ((name, view), Use { key, .. }) in uses {
            let (buffer, memory) = (&self.model.buffers[name], &self.outcome.memory[name]);
            if buffer.elements == 0 {
                return Err(expect::no_size(name));
            }
            if views_of(uses, name).filter(|it| it.is_written).count() > 1 {
                return Err(Error::unsupported(format!(
                    "one pass cannot write `{name}` both as a buffer and as an image"
                )));
            }
            let blame = |error: Error| error.within(format!("`{name}`"));
            match view {
                View::Buffer => whole = whole.named_buffer(key, &memory.bytes[..]),
                View::TexelBuffer => whole = whole.named_image(key, memory.texel_buffer(buffer).map_err(blame)?),
                View::Image => whole = whole.named_image(key, memory.image(buffer).map_err(blame)?),
                View::PushConstants => job = job.push_constants(&memory.bytes[..]),
            }
        }
        Ok((whole, job))
    }

    fn read_back(&mut self, output: &Output, uses: &Uses) -> Result<()> {
        for ((name, view), Use { key, .. }) in uses.iter().filter(|(_, it)| it.is_written) {
            let (memory, bytes) = (&mut self.outcome.memory[name], output.bytes(key)?);
            match view {
                View::Image => *memory = Memory::of_image(&self.model.buffers[name], output.image(key)?, bytes),
                View::Buffer | View::TexelBuffer | View::PushConstants => memory.overwrite(bytes),
            }
        }
        Ok(())
    }

    fn expect(&mut self, line: u32, name: &str, expectation: &Expectation) -> Result<()> {
        let see = |name: &str| Seen { buffer: &self.model.buffers[name], bytes: &self.outcome.memory[name].bytes };
        match expect::judge(name, expectation, see)? {
            Verdict::Met => {}
            Verdict::Doubtful(doubt) => self.outcome.remarks.add(line, doubt),
            Verdict::Unmet(difference) => self.outcome.add_failure(line, name, difference),
        }
        Ok(())
    }
}

fn views_of<'u>(uses: &'u Uses, name: &'u Name) -> impl Iterator<Item = &'u Use> {
    let views = [View::Buffer, View::TexelBuffer, View::Image, View::PushConstants];
    views.into_iter().filter_map(|view| uses.get(&(name.clone(), view)))
}

/// The colour at the lowest location, or what that is resolved into.
fn shown_target(model: &Model, Pipeline { framebuffer, .. }: &Pipeline) -> Option<Name> {
    let (lowest, shown) = framebuffer.colours.iter().min_by_key(|(location, _)| **location)?;
    let multisampled = framebuffer.colours.iter().filter(|(_, it)| model.buffers[&it.buffer].samples > 1);
    let resolved = multisampled.zip(&framebuffer.resolves).find(|((location, _), _)| *location == lowest);
    Some(resolved.map_or(&shown.buffer, |(_, name)| name).clone())
}
