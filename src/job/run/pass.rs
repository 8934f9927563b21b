//! A job that is bound to a shader, and whose memory lasts from one run to the next.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::kernels::Compiled;
use super::launch::{Reported, Run};
use crate::error::Result;
use crate::float_mode;
use crate::job::bind::store::Stores;
use crate::job::control::Control;
use crate::job::extent::Extent;
use crate::job::output::Output;
use crate::job::output::coverage::Coverage;
use crate::job::output::notes::Notes;
use crate::job::output::table::Table;
use crate::job::output::written::Written;
use crate::listing::Listing;
use crate::resource::Picture;

/// A compiled shader with a job's buffers and images in place, as on a GPU: each run sees what the last one wrote.
///
/// [`Shader::bind`](crate::Shader::bind) makes one that finishes as an [`Output`], and
/// [`Shader::bind_picture`](crate::Shader::bind_picture) one that finishes as a [`Picture`].
///
/// ```
/// use spv2rp::{Job, Module, Settings, Shader};
///
/// let shader = Shader::new(Module::load("spirv-fixtures/compute/scan.spvasm")?.translate(&Settings::default())?);
/// let mut job = Job::load("spirv-fixtures/compute/scan.job.json")?.single_use();
/// let mut pass = shader.bind(&mut job)?;
/// for _ in 0..10 {
///     pass.run()?;
/// }
/// let output = pass.finish();
/// # Ok::<(), spv2rp::Error>(())
/// ```
pub struct Pass<'a, R = Output> {
    pub(super) listing: &'a Arc<Listing>,
    pub(crate) compiled: Arc<Compiled>,
    pub(super) extent: Extent,
    pub(super) control: &'a Control,
    pub(super) threads: usize,
    /// The number of the invocation whose steps are kept.
    pub(super) traced: Option<u64>,
    pub(super) stores: Stores<'a>,
    /// The outputs of each pixel or vertex, as the kernel's target lays them out. A run replaces them all.
    pub(super) results: Vec<u8>,
    /// By the last run.
    pub(crate) reported: Reported,
    pub(super) finishes_as: PhantomData<fn() -> R>,
}

/// Leaves out the kernel and the memory.
impl<R> fmt::Debug for Pass<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pass")
            .field("entry", &self.listing.entry)
            .field("invocations", &self.extent.count())
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}

impl<R> Pass<'_, R> {
    /// Runs every invocation once. A run that fails may have written some of the memory.
    ///
    /// No buffer or image is made or copied, but for bytes from [`Job::buffer_mut`](crate::Job::buffer_mut) that could
    /// not be used in place.
    pub fn run(&mut self) -> Result<()> {
        let Self { extent, control, threads, traced, .. } = *self;
        let run =
            Run { compiled: &self.compiled, extent, control, threads, traced, progress: control.progress.as_deref() };
        self.reported = Reported::default();
        self.reported = float_mode::standard(|| run.launch(&mut self.stores, &[], &mut self.results))?;
        Ok(())
    }

    /// With [`Job::coverage`](crate::Job::coverage), that of the last run.
    pub fn coverage(&self) -> Option<Coverage> {
        self.compiled.setup.watch.counts().then(|| Coverage::of(&self.compiled.listing, &self.reported.events.counts))
    }
}

impl Pass<'_, Output> {
    /// The memory as all runs have left it, with the outputs, messages and findings of the last.
    ///
    /// Outputs are zero if there was no run.
    pub fn finish(self) -> Output {
        let Self { listing, compiled, extent, control, stores, results, reported, .. } = self;
        float_mode::standard(|| {
            let written = Written::all(listing, &compiled.setup.bound, stores);
            let mut notes = Notes::new(compiled.setup.watch);
            notes.add(&compiled.listing, extent, reported, None);
            Output::new(extent, Table::new(listing, results), written, notes, control.is_typed)
        })
    }
}

impl Pass<'_, Picture> {
    /// What the last run drew, or zeros if there was none.
    pub fn finish(self) -> Picture {
        let [width, height] = self.extent.picture_size();
        Picture::new(width, height, self.results)
    }
}
