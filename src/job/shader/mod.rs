//! Runs a listing on a job: binds it, builds or finds its kernel, and gathers what comes out.

mod output;
mod report;
mod written;

use std::sync::{Arc, Mutex, PoisonError};

pub use output::Output;
pub use report::{Finding, Invocation, Message, Site, Step, Trace};

use crate::error::{Error, ErrorKind, Result, ensure};
use crate::execute::abi::{Setup, Target, Watch};
use crate::execute::backend::Backend;
use crate::execute::backend::machine::{Executable, Memory};
use crate::execute::kernel::{MemoryId, VECTOR_LANES};
use crate::execute::lift::{self, Lifted};
use crate::execute::stages::{self, Events, Halt, Launch, Region};
use crate::job::{Bindings, Job, Owned, Store};
use crate::listing::{Listing, Stage};
use crate::resource::Picture;
use crate::{float_mode, limits};

/// Kernels that are kept for later runs.
const CACHED_KERNELS: usize = 4;
const MOST_THREADS: usize = 256;
/// A group's own memory stays below this, by taking fewer lanes.
const GROUP_BYTES: usize = 8 << 20;

/// A listing that is ready to run, as often as wanted and from any thread.
///
/// The first run compiles it for that job's image formats and sizes, samplers and forms of input. Later runs that differ
/// only in size and in the values of uniforms, buffers and texels use the same code.
///
/// ```
/// use spv2rp::{Job, Module, Settings, Shader};
///
/// let shader = Shader::new(Module::load("spirv-fixtures/sunset.spvasm")?.translate(&Settings::default())?);
/// for time in [0.0, 1.5] {
///     let picture = shader.draw(&mut Job::new().size(32, 18).set("resolution", [32, 18]).set("time", time))?;
///     assert_eq!(picture.rgba().len(), 32 * 18 * 4);
/// }
/// # Ok::<(), spv2rp::Error>(())
/// ```
pub struct Shader {
    listing: Listing,
    backend: Backend,
    threads: Option<usize>,
    kernels: Mutex<Vec<Arc<Compiled>>>,
}

struct Compiled {
    setup: Setup,
    wanted_lanes: usize,
    lifted: Lifted,
    executable: Box<dyn Executable>,
    backend: Backend,
}

/// How many invocations a run has, and how they are numbered.
#[derive(Clone, Copy, Debug)]
enum Extent {
    Pixels([u32; 2], Region),
    Vertices(u32),
    /// The grid, and the size of a workgroup.
    Workgroups([u32; 3], [u32; 3]),
}

/// What is left when a kernel has run.
struct Ran<'a> {
    extent: Extent,
    bytes: Vec<u8>,
    bindings: Bindings<'a>,
    events: Events,
    halt: Option<Halt>,
    is_diagnosed: bool,
}

impl Shader {
    /// Runs on the native back end where there is one, and on all cores.
    pub fn new(listing: Listing) -> Self {
        Self { listing, backend: Backend::default(), threads: None, kernels: Mutex::default() }
    }

    /// Picks the back end.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, kernels: Mutex::default(), ..self }
    }

    /// Uses at most this many threads, the caller's among them.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.clamp(1, MOST_THREADS)), ..self }
    }

    /// The listing that it runs.
    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// The back end that the last new kernel really got, if there has been a run.
    pub fn backend_in_use(&self) -> Option<Backend> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner).last().map(|kernel| kernel.backend)
    }

    /// Gives the exact value of every output, and the final bytes of what the shader can write.
    pub fn run(&self, job: &mut Job) -> Result<Output> {
        let (watch, budget) = (if job.diagnose { Watch::Faults } else { Watch::Nothing }, job.max_iterations);
        float_mode::standard(|| {
            let ran = self.execute(job, Target::Values, watch, None)?;
            self.refuse(ran.halt, ran.extent, budget)?;
            Ok(Output::new(&self.listing, ran))
        })
    }

    /// Draws a fragment shader's lowest output location: clamped, times 255 and rounded. Discarded pixels are zero.
    pub fn draw(&self, job: &mut Job) -> Result<Picture> {
        self.check_drawable()?;
        let budget = job.max_iterations;
        let ran = float_mode::standard(|| self.execute(job, Target::Pixels, Watch::Nothing, None))?;
        self.refuse(ran.halt, ran.extent, budget)?;
        let [width, height] = ran.extent.picture_size();
        Ok(Picture::new(width, height, ran.bytes))
    }

    /// Follows one pixel, vertex or compute invocation, op by op.
    pub fn trace(&self, job: &mut Job, invocation: Invocation) -> Result<Trace> {
        float_mode::standard(|| self.follow(job, invocation))
    }

    fn follow(&self, job: &mut Job, invocation: Invocation) -> Result<Trace> {
        let (number, budget) = (self.extent(job)?.number_of(invocation)?, job.max_iterations);
        let only =
            if let Invocation::Pixel(origin) = invocation { Some(Region { origin, size: [1; 2] }) } else { None };
        let whole = std::mem::replace(&mut job.region, only);
        let ran =
            self.execute(job, Target::Values, Watch::Steps, Some(number)).map(|ran| (ran.events, ran.halt, ran.extent));
        job.region = whole;
        let (events, halt, extent) = ran?;
        self.refuse(halt.filter(|halt| !matches!(halt, Halt::TooManySteps)), extent, budget)?;
        Ok(Trace::new(&self.listing, events.steps, halt.is_none()))
    }

    fn check_drawable(&self) -> Result<()> {
        ensure!(self.listing.stage == Stage::Fragment, "a {} shader makes no picture", self.listing.stage.name());
        ensure!(self.listing.makes_picture(), "the shader has no output at a location, so it makes no picture");
        Ok(())
    }

    fn extent(&self, job: &Job) -> Result<Extent> {
        let extent = match self.listing.stage {
            Stage::Fragment => {
                let region = job.region.unwrap_or(Region { origin: [0; 2], size: job.size });
                if job.size.iter().any(|&side| side > limits::IMAGE_SIDE) {
                    return Err(Error::limit(format!(
                        "a picture's side is past the limit of {} pixels",
                        limits::IMAGE_SIDE
                    )));
                }
                let fits = (0..2).all(|axis| {
                    region.origin[axis].checked_add(region.size[axis]).is_some_and(|end| end <= job.size[axis])
                });
                ensure!(fits, "the region is not inside the picture of {}x{}", job.size[0], job.size[1]);
                ensure!(!region.size.contains(&0), "the size must be at least 1x1");
                Extent::Pixels(job.size, region)
            }
            Stage::Vertex => Extent::Vertices(job.vertices),
            Stage::Compute { workgroup } => Extent::Workgroups(job.workgroups, workgroup),
        };
        if extent.count() > limits::INVOCATIONS {
            return Err(Error::limit(format!("the job is past the limit of {} invocations", limits::INVOCATIONS)));
        }
        Ok(extent)
    }

    fn execute<'a>(&self, job: &'a mut Job, target: Target, watch: Watch, traced: Option<u64>) -> Result<Ran<'a>> {
        let (listing, path) = (&self.listing, job.path.clone());
        let in_job = |error: Error| path.iter().fold(error, Error::in_file);
        listing.check_settings(&job.settings).map_err(in_job)?;
        let extent = self.extent(job).map_err(in_job)?;
        let words = if target == Target::Pixels { 1 } else { output::words_per_invocation(listing) };
        let size = if let Extent::Workgroups(..) = extent { 0 } else { extent.count() * 4 * words as u64 };
        if size > limits::RUN_BYTES {
            let message =
                format!("the outputs would take {size} bytes, which is past the limit of {}", limits::RUN_BYTES);
            return Err(in_job(Error::limit(message).with_remedy(crate::remedy::Remedy::RunRegions)));
        }
        let (budget, cancel, progress) = (job.max_iterations, job.cancel.clone(), job.progress.clone());
        let mut bindings = Bindings::new(listing, job).map_err(in_job)?;
        let setup = Setup { bound: bindings.bound.clone(), inputs: bindings.feeds.clone(), target, watch };
        let compiled =
            self.compiled(setup, extent.count().clamp(VECTOR_LANES as u64, 1024).next_power_of_two() as usize)?;

        let mut shared = Vec::new();
        let mut is_writable = vec![false; bindings.stores.len()];
        bindings.bound.iter().flatten().for_each(|it| is_writable[usize::from(it.memory.index)] |= !it.memory.constant);
        let memories: Vec<Memory> = bindings
            .stores
            .iter_mut()
            .enumerate()
            .map(|(index, store)| memory_of(index, store, &is_writable, &mut shared))
            .collect();
        let launch = Launch {
            lifted: &compiled.lifted,
            executable: &*compiled.executable,
            job_values: compiled.lifted.kernel.job_values(|id, index| memories[usize::from(id.index)].load(index)),
            memories,
            threads: self.threads.unwrap_or_else(stages::cores),
            budget,
            backend: compiled.backend,
            scout: Default::default(),
            cancel: cancel.as_deref(),
            progress: progress.as_deref(),
            traced,
            reported_slots: &|at| listing.instructions[at].shown().map_or(0, |slots| slots.len),
            events: Mutex::default(),
        };
        let mut bytes = vec![0; size as usize];
        let outcome = match extent {
            _ if extent.count() == 0 => Ok(()),
            Extent::Pixels(size, region) => stages::fragments::run(&launch, size, region, &mut bytes),
            Extent::Vertices(count) => stages::vertices::run(&launch, count, &mut bytes),
            Extent::Workgroups(grid, size) => {
                stages::workgroups::run(&launch, grid, size.iter().product::<u32>() as usize, &shared)
            }
        };
        let events = launch.events.into_inner().unwrap_or_else(PoisonError::into_inner);
        for store in &mut bindings.stores {
            if let Store::Owned(Owned { words, origin: Some(origin), .. }) = store {
                origin.copy_from_slice(&bytemuck::cast_slice(words)[..origin.len()]);
            }
        }
        Ok(Ran { extent, bytes, bindings, events, halt: outcome.err(), is_diagnosed: watch == Watch::Faults })
    }

    fn compiled(&self, setup: Setup, wanted_lanes: usize) -> Result<Arc<Compiled>> {
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kernels.iter().find(|it| it.setup == setup && it.wanted_lanes >= wanted_lanes) {
            return Ok(known.clone());
        }
        let lifted = lift::lift(&self.listing, &setup)?;
        let lane_bytes = 4 * (lifted.kernel.local_words as usize + lifted.kernel.rows());
        let together =
            if let Stage::Compute { workgroup } = self.listing.stage { workgroup.iter().product() } else { 1u32 };
        if lane_bytes as u64 * u64::from(together) > limits::WORKGROUP_PRIVATE_BYTES {
            return Err(Error::limit(format!(
                "a workgroup's private arrays are past the limit of {} bytes",
                limits::WORKGROUP_PRIVATE_BYTES
            )));
        }
        let lanes = wanted_lanes.min((GROUP_BYTES / lane_bytes).max(VECTOR_LANES).next_power_of_two());
        let (executable, backend) = self.backend.compile(&lifted.kernel, lanes);
        if kernels.len() == CACHED_KERNELS {
            kernels.remove(0);
        }
        let compiled = Arc::new(Compiled { setup, wanted_lanes, lifted, executable, backend });
        kernels.push(compiled.clone());
        Ok(compiled)
    }

    fn refuse(&self, halt: Option<Halt>, extent: Extent, budget: u64) -> Result<()> {
        Err(match halt {
            None => return Ok(()),
            Some(Halt::Budget { head, invocation }) => {
                let error = Error::new(
                    ErrorKind::LoopBudget,
                    format!("the loop never ends at {}", extent.invocation(invocation)),
                );
                let help = format!("it began more than the budget of {budget} loop rounds");
                self.listing.locate(error.with_help(help).then_try(crate::remedy::Remedy::RaiseLoopBudget), head)
            }
            Some(Halt::TooManyMessages) => {
                Error::limit(format!("the shader printed more than the limit of {} messages", stages::MOST_MESSAGES))
            }
            Some(_) => Error::new(ErrorKind::Cancelled, "the run was cancelled"),
        })
    }
}

fn memory_of<'s>(
    index: usize,
    store: &'s mut Store,
    is_writable: &[bool],
    shared: &mut Vec<(MemoryId, usize)>,
) -> Memory<'s> {
    let words: &mut [u32] = match store {
        Store::Borrowed(words) => return Memory::Constant(words),
        Store::Image(image) => return Memory::Constant(image.words()),
        Store::Workgroup(words) => {
            shared.push((MemoryId { index: index as u16, constant: false }, *words));
            return Memory::Constant(&[0]);
        }
        Store::InPlace(words) => words,
        Store::Owned(owned) => &mut owned.words,
    };
    if is_writable[index] { Memory::shared(words) } else { Memory::Constant(words) }
}

impl Extent {
    fn count(self) -> u64 {
        let product = |sides: &[u32]| sides.iter().fold(1u64, |count, &side| count.saturating_mul(side.into()));
        match self {
            Extent::Pixels(_, region) => product(&region.size),
            Extent::Vertices(count) => count.into(),
            Extent::Workgroups(grid, size) => product(&[grid, size].concat()),
        }
    }

    fn picture_size(self) -> [u32; 2] {
        if let Extent::Pixels(_, region) = self { region.size } else { [0; 2] }
    }
}
