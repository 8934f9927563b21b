//! `spv2rp run` on an AmberScript file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spv2rp::script::Outcome;
use spv2rp::{Backend, Error, ErrorKind, Result, Script, Settings};

use crate::compiling::Compiling;
use crate::options::{Format, Running};
use crate::overwrite::{self, Input, Role};
use crate::run::Args;
use crate::terminal::{self, Level};

/// By its name, or by how it starts. A pipe is left unread.
pub fn is_script(path: &Path) -> bool {
    let is_marked = || {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok() && Script::is_marked(&start)
    };
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("amber")) || path.is_file() && is_marked()
}

pub fn run(path: &Path, args: &Args) -> Result<ExitCode> {
    refuse_other_work(args)?;
    warn_of_ignored(args);
    let script = with_options(Script::load(path)?, &args.running).diagnose(args.watching.diagnose);
    if !script.has_source_code() {
        warn_of_compiling(&args.running.translation.compiling);
    }
    refuse_to_overwrite(path, script.files(), args)?;
    let outcome = script.run()?;
    // Only now is it known what the shaders include.
    refuse_to_overwrite(path, outcome.files(), args)?;
    warn_of_run(path, args, &outcome);
    let saved = args.files.write_script(&outcome);
    let status = args.watching.report_findings(outcome.findings());
    print(path, args, &outcome)?;
    match (outcome.verify(), saved) {
        (Err(failure), Err(unsaved)) => {
            terminal::complain(Level::Error, &unsaved);
            Err(failure)
        }
        (verdict, saved) => verdict.and(saved).map(|()| status),
    }
}

fn refuse_other_work(Args { running, dump, watching, mark, .. }: &Args) -> Result<()> {
    let others = [
        ("a second file", running.fragment.is_some()),
        ("`--job`", running.job.is_some()),
        ("`--dump`", dump.is_some()),
        ("`--coverage`", watching.coverage.is_some()),
        ("`--mark`", mark.is_some()),
    ];
    match others.iter().find(|(_, is_given)| *is_given) {
        Some((other, _)) => Err(Error::new(ErrorKind::Invalid, format!("a script runs by itself, without {other}"))),
        None => Ok(()),
    }
}

fn warn_of_ignored(Args { running, typed, .. }: &Args) {
    let options = [
        ("--entry", running.translation.entry.is_some()),
        ("--spec", !running.translation.spec.is_empty()),
        ("--stage", running.translation.stage.is_some()),
        ("--size", running.size.is_some()),
        ("--region", running.region.is_some()),
        ("--vertices", running.vertices.is_some()),
        ("--mesh", running.mesh.is_some()),
        ("--instances", running.instances.is_some()),
        ("--workgroups", running.workgroups.is_some()),
        ("--set", !running.data.set.is_empty()),
        ("--texture", !running.data.texture.is_empty()),
        ("--mipmaps", running.data.mipmaps),
        ("--buffer", !running.data.buffer.is_empty()),
        ("--typed", *typed),
    ];
    for (option, _) in options.iter().filter(|(_, is_given)| *is_given) {
        terminal::warn(&format!("`{option}` is ignored: a script has its own shaders, data and sizes"));
    }
}

fn warn_of_compiling(Compiling { defines, include_paths, compiler }: &Compiling) {
    let options = [("-D", !defines.is_empty()), ("-I", !include_paths.is_empty()), ("--compiler", compiler.is_some())];
    for (option, _) in options.iter().filter(|(_, is_given)| *is_given) {
        terminal::warn(&format!("`{option}` is ignored: the script has no GLSL or HLSL"));
    }
}

fn with_options(script: Script, running: &Running) -> Script {
    let settings = running.translation.compiling.over(Settings::default()).optimize(running.translation.optimizes());
    let mut script = script.with_settings(settings).backend(running.executing.backend.unwrap_or_default());
    if let Some(threads) = running.executing.threads {
        script = script.threads(threads as usize);
    }
    if let Some(size) = running.subgroup_size {
        script = script.subgroup_size(size);
    }
    if let Some(rounds) = running.executing.max_iterations {
        script = script.max_iterations(rounds);
    }
    script
}

fn refuse_to_overwrite(script: &Path, named: &[PathBuf], args: &Args) -> Result<()> {
    let named = named.iter().map(|path| Input { path, role: Role::NamedByScript });
    let inputs: Vec<Input> = [Input { path: script, role: Role::Script }].into_iter().chain(named).collect();
    overwrite::refuse(&[], &inputs, &args.files.destinations(&args.running, &[]))
}

fn warn_of_run(path: &Path, args: &Args, outcome: &Outcome) {
    for remark in outcome.remarks() {
        terminal::warn(&format!("{}:{}: {}", path.display(), remark.line, remark.message));
    }
    if outcome.expectations() == 0 {
        terminal::warn(&format!("{} has no `EXPECT`, so nothing was checked", path.display()));
    }
    if args.running.executing.backend == Some(Backend::Native) && outcome.backend_in_use() == Some(Backend::Portable) {
        terminal::warn("`--backend native` is ignored: it cannot run a shader on this machine, so `portable` did");
    }
}

fn print(path: &Path, args: &Args, outcome: &Outcome) -> Result<ExitCode> {
    if args.format == Some(Format::Json) {
        return terminal::print_json(outcome);
    }
    terminal::print(|out| {
        for message in outcome.messages() {
            writeln!(out, "{message}")?;
        }
        match outcome.expectations() {
            _ if outcome.failures().len() > 0 => Ok(()),
            0 => writeln!(out, "{}: ran, with no expectations", path.display()),
            1 => writeln!(out, "{}: its expectation holds", path.display()),
            count => writeln!(out, "{}: all {count} expectations hold", path.display()),
        }
    })
}
