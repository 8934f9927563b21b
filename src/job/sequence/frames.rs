//! A sequence that is bound, and whose memory lasts from one run to the next.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Sequence;
use super::binder::{Binder, BoundPass, Place, Work};
use super::draw::Stage;
use super::layer::Layer;
use super::lend::{Snapshots, lend};
use crate::error::{Error, ErrorKind, Result};
use crate::execute::abi::Watch;
use crate::execute::stages::MOST_MESSAGES;
use crate::execute::stages::draw::Scratch;
use crate::float_mode;
use crate::job::bind::shared::{Named, User};
use crate::job::builder::Job;
use crate::job::control::Control;
use crate::job::extent::Invocation;
use crate::job::output::Output;
use crate::job::output::coverage::Coverage;
use crate::job::output::notes::Notes;
use crate::job::output::table::Table;
use crate::job::output::written::Written;
use crate::job::provenance::{Origin, Provenance, Subject};
use crate::job::run::launch::{Reported, too_many_messages};
use crate::job::run::shader::Goal;
use crate::listing::Listing;
use crate::resource::Picture;

/// A [`Sequence`] with its shaders compiled and its memory in place, as on a GPU: each run sees what the last one left.
pub struct Frames<'a, R = Output> {
    named: Named<'a>,
    passes: Vec<BoundPass<'a>>,
    /// How often all of them run in turn.
    rounds: u32,
    control: &'a Control,
    provenance: &'a Provenance,
    watch: Watch,
    scratch: Scratch,
    /// Of the last run.
    notes: Notes,
    /// What the invocation that is traced reported, and the listing that it ran.
    pub(crate) traced: Option<(Arc<Listing>, Reported)>,
    finishes_as: PhantomData<fn() -> R>,
}

impl<R> fmt::Debug for Frames<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frames").field("passes", &self.passes.len()).finish_non_exhaustive()
    }
}

impl<'a, R> Frames<'a, R> {
    /// With `traced`, it ends with the first run of the pass at that index.
    pub(crate) fn new(sequence: &'a mut Sequence, goal: Goal, traced: Option<(usize, Invocation)>) -> Result<Self> {
        float_mode::standard(|| {
            sequence.check()?;
            let labels: Vec<Option<String>> = (0..sequence.steps.len()).map(|index| sequence.label(index)).collect();
            let feeds_back = sequence.feeds_back();
            let Sequence { whole: Job { provenance, dimensions, data, control, repeat, .. }, steps } = sequence;
            let blame = |error| provenance.blame(error);
            let access = control.begin_run().map_err(blame)?;
            data.resolve_addresses(&data.buffers.keys().cloned().collect()).map_err(blame)?;
            let users: Vec<User> = steps.iter().map(|step| (&*step.names, &step.job.data)).collect();
            let mut named = Named::new(&mut data.buffers, &mut data.images, &users, access).map_err(blame)?;

            let origin = |name: &String| {
                provenance.origins.get(&Subject::Value(name.clone())).copied().unwrap_or(Origin::Caller)
            };
            let values = data.values.iter().map(|(name, value)| (name, value, origin(name))).collect();
            let (dimensions, has_size) = (*dimensions, provenance.asks_for(&Subject::Size));
            let mut binder = Binder { named: &mut named, values, dimensions, has_size, feeds_back, access, goal };
            let last = traced.map_or(steps.len() - 1, |(index, _)| index);
            let mut passes = Vec::new();
            for (index, (step, label)) in steps.iter_mut().zip(labels).enumerate().take(last + 1) {
                let place = if index == last { Place::Last(traced.map(|(_, it)| it)) } else { Place::Earlier };
                let pass = binder.pass(step, label.clone(), place);
                passes.push(pass.map_err(|error| blame(error.in_pass(label.as_deref())))?);
            }
            Ok(Self {
                named,
                passes,
                rounds: repeat.filter(|_| traced.is_none()).unwrap_or(1),
                control,
                provenance,
                watch: goal.watch,
                scratch: Scratch::default(),
                notes: Notes::new(goal.watch),
                traced: None,
                finishes_as: PhantomData,
            })
        })
    }

    /// Runs every pass. A run that fails may have written some of the memory.
    pub fn run(&mut self) -> Result<()> {
        self.notes = Notes::new(self.watch);
        let outcome = float_mode::standard(|| self.run_all());
        self.named.all.values_mut().for_each(|it| it.store.copy_back());
        outcome
    }

    /// With [`Job::coverage`], that of the last run.
    pub fn coverage(&self) -> Option<Coverage> {
        self.notes.coverage.clone()
    }

    fn run_all(&mut self) -> Result<()> {
        let (count, in_a_round) =
            (self.passes.len(), self.passes.iter().map(|pass| pass.repeat as usize).sum::<usize>());
        let (total, mut done) = (self.rounds as usize * in_a_round, 0);
        for index in (0..self.rounds).flat_map(|_| 0..count) {
            for time in 0..self.passes[index].repeat {
                if let Some(progress) = self.control.progress.as_deref().filter(|_| total > 1) {
                    progress(done, total);
                }
                done += 1;
                let outcome = self.run_pass(index, time == 0, total == 1);
                outcome.map_err(|error| self.provenance.blame(error.in_pass(self.passes[index].label.as_deref())))?;
            }
        }
        Ok(())
    }

    fn run_pass(&mut self, index: usize, is_first_time: bool, reports_progress: bool) -> Result<()> {
        if self.control.cancel.as_ref().is_some_and(|flag| flag.load(std::sync::atomic::Ordering::Relaxed)) {
            return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled"));
        }
        let BoundPass { label, stores, updates, written, work, .. } = &mut self.passes[index];
        updates.iter().filter(|_| is_first_time).try_for_each(|update| update.write(&mut self.named))?;
        let (stages, reported): (Vec<&Stage>, _) = match work {
            Work::Alone(stage, results) => {
                let none = Snapshots::default();
                let lent = lend(&mut self.named, written, &[], &none);
                (vec![stage], vec![stage.run(self.control, reports_progress).launch(stores, &lent.memories, results)?])
            }
            Work::Draw(draw) => {
                let layers: Vec<&Layer> = draw.targets.layers().collect();
                let before = Snapshots::take(&self.named, stores, &layers);
                let lent = lend(&mut self.named, written, &layers, &before);
                let reported = draw.run(stores, lent, self.control, reports_progress, &mut self.scratch);
                stores.copy_back();
                (draw.stages().collect(), reported?)
            }
        };
        for (stage, reported) in stages.into_iter().zip(reported) {
            match stage.traced {
                Some(_) => self.traced = Some((stage.compiled.listing.clone(), reported)),
                None => self.notes.add(&stage.compiled.listing, stage.extent, reported, label.as_deref()),
            }
        }
        if self.notes.messages.len() > MOST_MESSAGES { Err(too_many_messages()) } else { Ok(()) }
    }

    fn into_output(mut self) -> Output {
        let changed: IndexSet<usize> = self.passes.iter().flat_map(BoundPass::changed_slots).collect();
        let levels: Vec<Written> =
            changed.iter().flat_map(|&slot| Written::further_levels(&self.named.all[slot])).collect();
        let BoundPass { names, stores, work, .. } = self.passes.pop().expect("a sequence has a pass");
        let (mut target, mut pixels) = (None, None);
        let (extent, table, bound) = match work {
            Work::Alone(stage, results) => {
                (stage.extent, Table::new(names, results), stage.compiled.setup.bound.clone())
            }
            Work::Draw(draw) => {
                (target, pixels) = (draw.targets.shown.image.clone(), draw.picture(&self.named));
                let bound = draw.stages().flat_map(|stage| stage.compiled.setup.bound.iter().cloned()).collect();
                (draw.fragments.extent, draw.table(&self.named), bound)
            }
        };
        let mut written = Written::all(names, &bound, stores);
        written.extend(self.named.all.into_values().filter_map(Written::of_named).chain(levels));
        let mut output = Output::new(extent, table, written, self.notes, self.control.is_typed);
        (output.target, output.pixels) = (target, pixels);
        output
    }
}

impl Frames<'_, Output> {
    /// The memory as all runs have left it, with the outputs, messages and findings of the last.
    pub fn finish(self) -> Output {
        float_mode::standard(|| self.into_output())
    }
}

impl Frames<'_, Picture> {
    /// What the last run drew.
    ///
    /// # Errors
    ///
    /// If the last pass has targets, but none for its lowest location.
    pub fn finish(mut self) -> Result<Picture> {
        if let Some(Work::Alone(stage, pixels)) = self.passes.last_mut().map(|pass| &mut pass.work) {
            let [width, height] = stage.extent.picture_size();
            return Ok(Picture::new(width, height, std::mem::take(pixels)));
        }
        let mut output = float_mode::standard(|| self.into_output());
        output.pixels.take().map_or_else(|| output.picture(), Ok)
    }
}
