//! Translates and runs fixtures, and compares what each gives with its golden files.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::Check;
use super::case::{Case, Status};
use super::content::Content;
use super::fixture::{Fixture, Form};
use super::store::{Comparison, Store};
use super::watched::Watched;
use super::{answer, pixels};
use crate::error::{Error, ErrorKind, Result, ensure, printable};
use crate::job::builder::Job;
use crate::job::expect::picture::UnmetPicture;
use crate::job::run::shader::Shader;
use crate::job::sequence::Sequence;
use crate::remedy::Remedy;
use crate::script::Script;
use crate::source::folder_of;
use crate::source::module::Module;
use crate::source::settings::Settings;

pub(super) struct Outcome<'a> {
    pub fixture: &'a Fixture,
    pub comparisons: Result<Vec<Comparison>>,
    /// What was skipped, and scripts that passed.
    pub without_golden: Vec<Case>,
    pub watched: Watched,
}

/// Those of the fixtures that ran to their end.
pub(super) fn comparisons<'a>(outcomes: &'a [Outcome]) -> impl Iterator<Item = &'a Comparison> {
    outcomes.iter().filter_map(|outcome| outcome.comparisons.as_ref().ok()).flatten()
}

/// The fixtures of one shader share its module, which is dropped when they are done.
pub(super) fn outcomes<'a>(check: &Check, store: &Store, fixtures: &'a [Fixture]) -> Vec<Outcome<'a>> {
    let mut by_shader: IndexMap<Option<PathBuf>, Vec<&Fixture>> = IndexMap::new();
    for fixture in fixtures {
        by_shader.entry(fixture.shader.as_deref().map(identity)).or_default().push(fixture);
    }
    let run_group = |group: Vec<&'a Fixture>| -> Vec<Outcome<'a>> {
        let shader = group[0].shader.as_deref();
        let producer = Producer { check, store, shader, module: OnceLock::new() };
        group.par_iter().map(|fixture| producer.outcome(fixture)).collect()
    };
    let groups: Vec<_> = by_shader.into_values().collect();
    groups.into_par_iter().flat_map_iter(run_group).collect()
}

/// A link to a source is another source, since its name tells the stage and its folder the includes.
fn identity(shader: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder_of(shader)).canonicalize();
    folder.ok().zip(shader.file_name()).map_or_else(|| shader.to_owned(), |(folder, name)| folder.join(name))
}

struct Producer<'a> {
    check: &'a Check,
    store: &'a Store<'a>,
    shader: Option<&'a Path>,
    module: OnceLock<Result<Module>>,
}

impl Producer<'_> {
    fn outcome<'f>(&self, fixture: &'f Fixture) -> Outcome<'f> {
        let (mut without_golden, mut watched) = (Vec::new(), Watched::default());
        let comparisons = match fixture.form {
            Form::Module | Form::Source => self.listings(fixture, &mut without_golden, &mut watched),
            Form::Job => self.answer(fixture, &mut watched).map(|comparison| vec![comparison]).or_else(|error| {
                without_golden.push(self.skip(fixture.name(), error)?);
                Ok(Vec::new())
            }),
            Form::Script => {
                self.script(fixture, &mut watched).map(|case| without_golden.push(case)).map(|()| Vec::new())
            }
        };
        Outcome {
            fixture,
            comparisons: comparisons.map_err(|error| error.in_file(fixture.path())),
            without_golden,
            watched,
        }
    }

    fn module(&self) -> Result<&Module> {
        let path = self.shader.ok_or_else(|| Error::invalid("the job has no `shader`"))?;
        self.module.get_or_init(|| Module::load(path)).as_ref().map_err(Error::clone)
    }

    fn with_defaults(&self, settings: Settings) -> Settings {
        Settings { compiling_defaults: self.check.compiling.clone(), ..settings }
    }

    fn listings(&self, fixture: &Fixture, skipped: &mut Vec<Case>, watched: &mut Watched) -> Result<Vec<Comparison>> {
        let module = self.module()?;
        let entries = module.entries();
        ensure!(!entries.is_empty(), "the module has no entry point");
        let mut comparisons = Vec::new();
        for entry in &entries {
            let (golden, title) = match entries.len() {
                1 => (fixture.golden_of_only_entry(), fixture.name().to_owned()),
                _ => (fixture.golden_of_entry(entry), format!("{} ({entry})", fixture.name())),
            };
            match module.translate(&self.with_defaults(Settings::default().entry(entry))) {
                Ok(listing) => {
                    if self.check.coverage {
                        watched.add_lines_of(&listing)?;
                    }
                    comparisons.push(self.store.compare(golden, Content::Listing(listing.to_string()))?);
                }
                // Only a job can give it the value.
                Err(error) if matches!(error.remedy(), Some(Remedy::SetConstant(_))) => {
                    skipped.push(skipped_for(&title, &error));
                }
                Err(error) => skipped.push(self.skip(&title, error)?),
            }
        }
        Ok(comparisons)
    }

    fn answer(&self, fixture: &Fixture, watched: &mut Watched) -> Result<Comparison> {
        let mut job = Job::load(fixture.path())?.diagnose(self.check.diagnose).coverage(self.check.coverage);
        if self.check.typed {
            job = job.typed(true);
        }
        let show = |UnmetPicture { expected, actual }| {
            let (_, marked) = pixels::compare(&expected, &actual);
            self.store.gallery.add(fixture.name(), Some(("expected", &expected)), &actual, marked.as_ref());
        };
        // The fixtures already keep the cores busy, and on one thread even a shader with a race has one answer.
        let shader = |module: &Module, settings: &Settings| {
            Ok(Shader::new(module.translate(&self.with_defaults(settings.clone()))?).threads(1))
        };
        let content = if job.is_sequence() {
            answer::of_sequence(
                Sequence::of_job(job, |path, settings| shader(&Module::load(path)?, settings))?,
                watched,
                show,
            )?
        } else {
            answer::of(&shader(self.module()?, job.settings())?, job, watched, show)?
        };
        self.store.compare(fixture.stem.clone() + content.kind().ending(), content)
    }

    /// Its own expectations take the place of a golden file.
    fn script(&self, fixture: &Fixture, watched: &mut Watched) -> Result<Case> {
        let settings = self.with_defaults(Settings::default());
        let run = |script: Script| script.with_settings(settings).threads(1).diagnose(self.check.diagnose).run();
        let outcome = match Script::load(fixture.path()).and_then(run) {
            Err(error) if error.kind() == ErrorKind::Unsupported && self.check.skip_unsupported => {
                return Ok(skipped_for(fixture.name(), &error));
            }
            outcome => outcome?,
        };
        watched.add_findings(outcome.findings());
        outcome.verify()?;
        let name = printable(fixture.name());
        let remarks = outcome.remarks().iter().map(|remark| format!("{name}:{}: {}\n", remark.line, remark.message));
        let idle = (outcome.expectations() == 0).then(|| format!("{name} has no `EXPECT`, so nothing was checked\n"));
        Ok(Case::new(fixture.name(), Status::Passed, remarks.chain(idle).collect()))
    }

    /// Gives the error back unless the check may skip what it is about.
    fn skip(&self, title: &str, error: Error) -> Result<Case> {
        match (error.is_refused_stage(), self.check.skip_unsupported) {
            (true, true) => Ok(skipped_for(title, &error)),
            (true, false) => Err(error.then_try(Remedy::SkipUnsupported)),
            (false, _) => Err(error),
        }
    }
}

fn skipped_for(title: &str, error: &Error) -> Case {
    Case::new(title, Status::Skipped, format!("{}\n", printable(error.message())))
}
