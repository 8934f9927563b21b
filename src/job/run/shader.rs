//! A listing with its compiled kernels, and the steps from a job to a pass.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::kernels::{Compiled, Kernels};
use super::launch::Reported;
use super::pass::Pass;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::execute::abi::{Seating, Setup, Target, Watch};
use crate::execute::backend::Backend;
use crate::execute::stages;
use crate::job::bind::store::Stores;
use crate::job::bind::{self, Bindings};
use crate::job::builder::Job;
use crate::job::control::Access;
use crate::job::extent::{Dimensions, Extent};
use crate::job::output::{Output, table};
use crate::listing::{Listing, Stage};
use crate::remedy::Remedy;
use crate::resource::Picture;
use crate::{float_mode, limits};

const MOST_THREADS: usize = 256;

/// A listing that is ready to run, as often as wanted and from any thread.
///
/// The first run compiles it for that job's image formats and sizes, samplers and forms of input. Later runs that differ
/// only in size and in the values of uniforms, buffers and texels use the same code, but for a few variants: a buffer that
/// ends within a word has its own, and so has a grid whose small workgroups leave lanes over.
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
    pub(in crate::job) listing: Arc<Listing>,
    with_probes: OnceLock<Result<Arc<Listing>>>,
    backend: Backend,
    threads: Option<usize>,
    pub(in crate::job) optimizes: bool,
    kernels: Mutex<Kernels>,
}

/// What one run of a job is for.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub dimensions: Dimensions,
    pub target: Target,
    pub watch: Watch,
    /// The number of the invocation whose steps are kept.
    pub traced: Option<u64>,
    /// The memory serves one run, so the time to compile may count for more than the time to run.
    pub runs_once: bool,
}

impl Goal {
    /// That of [`Shader::run`].
    pub fn values(job: &Job) -> Self {
        let watch = Watch::of(job.control.diagnose, job.control.coverage);
        Self { dimensions: job.dimensions, target: Target::Values, watch, traced: None, runs_once: false }
    }

    /// That of [`Shader::draw`].
    pub fn picture(job: &Job) -> Self {
        Self {
            dimensions: job.dimensions,
            target: Target::Pixels,
            watch: Watch::of(false, job.control.coverage),
            traced: None,
            runs_once: false,
        }
    }

    pub fn once(self, job: &Job) -> Self {
        Self { runs_once: job.control.next_access().is_ok_and(|access| access == Access::Take), ..self }
    }
}

/// Leaves out the instructions and the kernels.
impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader")
            .field("entry", &self.listing.entry)
            .field("stage", &self.listing.stage)
            .field("backend", &self.backend)
            .field("threads", &self.threads)
            .field("optimizes", &self.optimizes)
            .finish_non_exhaustive()
    }
}

impl Shader {
    /// Runs on the native back end where there is one, and on all cores.
    pub fn new(listing: Listing) -> Self {
        Self {
            listing: Arc::new(listing),
            with_probes: OnceLock::new(),
            backend: Backend::default(),
            threads: None,
            optimizes: true,
            kernels: Mutex::default(),
        }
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

    /// Whether to optimise its kernels, which is the default. Results have the same bits either way.
    #[must_use]
    pub fn optimize(self, optimize: bool) -> Self {
        Self { optimizes: optimize, ..self }
    }

    /// The listing that it runs.
    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// The back end that the last new kernel really got, if there has been a run.
    pub fn backend_in_use(&self) -> Option<Backend> {
        self.kernels().newest_backend
    }

    /// Gives the exact value of every output, and the final bytes of what the shader can write.
    pub fn run(&self, job: &mut Job) -> Result<Output> {
        let mut pass: Pass = self.pass(job, Goal::values(job).once(job))?;
        pass.run()?;
        Ok(pass.finish())
    }

    /// Draws a fragment shader's lowest output location: clamped, times 255 and rounded. Discarded pixels are zero.
    pub fn draw(&self, job: &mut Job) -> Result<Picture> {
        self.require_picture()?;
        let mut pass: Pass<Picture> = self.pass(job, Goal::picture(job).once(job))?;
        pass.run()?;
        Ok(pass.finish())
    }

    /// Does all that [`Shader::run`] does before the shader starts, so that it can run many times on the same memory.
    ///
    /// Like a run, it copies what the shader can write, unless that is given with [`Job::buffer_mut`] or the job is
    /// for a [single use](Job::single_use). Such a job is spent by this call.
    pub fn bind<'a>(&'a self, job: &'a mut Job) -> Result<Pass<'a>> {
        self.pass(job, Goal::values(job))
    }

    /// Is to [`Shader::draw`] what [`Shader::bind`] is to [`Shader::run`].
    pub fn bind_picture<'a>(&'a self, job: &'a mut Job) -> Result<Pass<'a, Picture>> {
        self.require_picture()?;
        self.pass(job, Goal::picture(job))
    }

    pub(crate) fn require_picture(&self) -> Result<()> {
        ensure!(self.listing.stage == Stage::Fragment, "a {} shader makes no picture", self.listing.stage.name());
        ensure!(self.listing.makes_picture(), "the shader has no output at a location, so it makes no picture");
        Ok(())
    }

    /// The kernel that a run with this goal would use. Nothing runs, and a job for a single use is not spent.
    pub(crate) fn kernel_for(&self, job: &mut Job, goal: Goal) -> Result<Arc<Compiled>> {
        let blame = |error| job.provenance.blame(error);
        let extent = self.extent(job, goal).map_err(blame)?;
        job.control.next_access().map_err(blame)?;
        float_mode::standard(|| {
            let names = job.resolved.against(&self.listing);
            let bindings = bind::bind(names, &mut job.data, &job.provenance, goal.dimensions, Access::Borrow, None);
            let (compiled, _) = self.compile(bindings.map_err(blame)?, goal, extent)?;
            Ok(compiled)
        })
    }

    /// `R` is what the goal's target makes.
    pub(crate) fn pass<'a, R>(&'a self, job: &'a mut Job, goal: Goal) -> Result<Pass<'a, R>> {
        let blame = |error| job.provenance.blame(error);
        let extent = self.extent(job, goal).map_err(blame)?;
        let result_bytes = self.result_bytes(extent, goal.target).map_err(blame)?;
        let access = job.control.begin_run().map_err(blame)?;
        let (names, data) = (job.resolved.against(&self.listing), &mut job.data);
        let (compiled, stores) = float_mode::standard(|| {
            let bindings = bind::bind(names, data, &job.provenance, goal.dimensions, access, None);
            self.compile(bindings.map_err(blame)?, goal, extent)
        })?;
        Ok(Pass {
            listing: &self.listing,
            compiled,
            extent,
            control: &job.control,
            threads: self.thread_count(),
            traced: goal.traced,
            stores,
            results: vec![0; result_bytes],
            reported: Reported::default(),
            finishes_as: PhantomData,
        })
    }

    /// Also refuses a job that is meant for another translation.
    fn extent(&self, job: &Job, goal: Goal) -> Result<Extent> {
        if job.is_sequence() {
            let error = Error::invalid("the job has passes, named images or a draw, which one shader cannot run");
            return Err(error.with_help("run it with `Sequence::of_job`"));
        }
        self.listing.check_settings(&job.settings)?;
        Extent::new(self.listing.stage, goal.dimensions)
    }

    pub(in crate::job) fn result_bytes(&self, extent: Extent, target: Target) -> Result<usize> {
        let words = match (extent, target) {
            (Extent::Workgroups { .. }, _) => 0,
            (_, Target::Pixels) => 1,
            (_, Target::Values) => table::words_in_a_row(&self.listing),
        };
        let bytes = extent.count() * 4 * words as u64;
        if bytes > limits::RUN_BYTES {
            let message =
                format!("the outputs would take {bytes} bytes, which is past the limit of {}", limits::RUN_BYTES);
            return Err(Error::limit(message).with_remedy(Remedy::RunRegions));
        }
        Ok(bytes as usize)
    }

    /// Gives the kernel for the bindings, and their memory.
    pub(in crate::job) fn compile<'a>(
        &self,
        bindings: Bindings<'a>,
        goal: Goal,
        extent: Extent,
    ) -> Result<(Arc<Compiled>, Stores<'a>)> {
        let Bindings { mut stores, bound, feeds, built_ins, .. } = bindings;
        let listing = self.listing_for(goal.watch)?;
        let subgroups = bind::subgroups(listing, goal.dimensions.subgroup_size, &mut stores)?;
        let seating = match extent {
            Extent::Workgroups { size, .. } => {
                Some(Seating::new(listing, size, extent.count(), self.backend.compute_lanes(), subgroups))
            }
            Extent::Pixels { .. } | Extent::Vertices(_) => None,
        };
        let Goal { target, watch, .. } = goal;
        let setup = Setup {
            bound,
            inputs: feeds,
            built_ins,
            target,
            watch,
            optimizes: self.optimizes,
            seating,
            subgroups,
            role: None,
        };
        Ok((self.kernel(setup, extent.count(), goal.runs_once)?, stores))
    }

    pub(in crate::job) fn kernel(&self, setup: Setup, invocations: u64, runs_once: bool) -> Result<Arc<Compiled>> {
        let choices = setup.bound.iter().map(|it| it.listed.len()).max().unwrap_or(0);
        let listing = self.listing_for(setup.watch)?;
        let compiled = self.kernels().find_or_compile(listing, self.backend, setup, invocations, runs_once);
        compiled.map_err(|error| blame_choices(error, choices))
    }

    /// Each has the same resources, inputs and outputs, so a job that is bound to one fits the other.
    pub(crate) fn listing_for(&self, watch: Watch) -> Result<&Arc<Listing>> {
        let Some(retranslation) = self.listing.for_debugging.as_ref().filter(|_| watch.wants_probes()) else {
            return Ok(&self.listing);
        };
        match self.with_probes.get_or_init(|| retranslation.0().map(Arc::new)) {
            Ok(listing) => Ok(listing),
            // Most faults can be found without probes.
            Err(error) if error.kind() == ErrorKind::Limit && watch == Watch::Faults => Ok(&self.listing),
            Err(error) => Err(error.clone().within("the translation for debugging")),
        }
    }

    pub(in crate::job) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(stages::cores)
    }

    fn kernels(&self) -> MutexGuard<'_, Kernels> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A kernel has an access once for each of the buffers or images that it may be to.
fn blame_choices(error: Error, choices: usize) -> Error {
    const MANY: usize = 64;
    if error.kind() != ErrorKind::Limit || choices < MANY {
        return error;
    }
    error.with_help(format!("an access is compiled for each of {choices} buffers or images; join them in fewer"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tint() -> Shader {
        Shader::new(include_str!("../../../golden/tint.skrp").parse().unwrap())
    }

    fn kernel(shader: &Shader, job: &mut Job) -> Arc<Compiled> {
        shader.kernel_for(job, Goal::values(job)).unwrap()
    }

    #[test]
    fn a_kernel_is_had_without_spending_the_job() {
        let shader = tint();
        let mut job = Job::new().buffer("0:0", vec![0; 16]).single_use();
        let (compiled, goal) = (kernel(&shader, &mut job), Goal::values(&job));
        assert!(Arc::ptr_eq(&compiled, &shader.bind(&mut job).unwrap().compiled));
        assert!(shader.kernel_for(&mut job, goal).is_err());
    }

    #[test]
    fn only_a_first_small_run_is_compiled_in_haste() {
        let lanes = |shader: &Shader, side| {
            let mut job = Job::new().size(side, side).single_use();
            let goal = Goal::picture(&job).once(&job);
            shader.pass::<Picture>(&mut job, goal).unwrap().compiled.lanes
        };
        let (shader, large) = (tint(), lanes(&tint(), 512));
        let (first, second) = (lanes(&shader, 64), lanes(&shader, 64));
        assert_eq!(first < large, shader.backend_in_use() == Some(Backend::Native));
        assert_eq!(second, large);
    }

    #[test]
    fn a_full_cache_drops_the_kernel_that_was_least_recently_used() {
        let shader = tint();
        let constant = || Job::new().set("color", 1);
        let mut jobs = [Job::new(), constant(), Job::new().diagnose(true), constant().diagnose(true)];
        let [oldest, second, ..] = jobs.each_mut().map(|job| kernel(&shader, job));
        kernel(&shader, &mut jobs[0]);
        kernel(&shader, &mut Job::new().gradient("color", 0, 1, 0));
        assert!(Arc::ptr_eq(&oldest, &kernel(&shader, &mut jobs[0])));
        assert!(!Arc::ptr_eq(&second, &kernel(&shader, &mut jobs[1])));
    }
}
