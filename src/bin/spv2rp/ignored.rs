//! Warns of the options and the parts of a job that have no effect, and of what a job leaves out.

use std::collections::HashSet;
use std::path::Path;

use spv2rp::{Backend, Job, Listing, Module, Omission, Settings, Subject, Warning};

use crate::options::{Running, Translation};
use crate::terminal;
use crate::work::Work;

/// A job can have millions of keys.
const MOST_WARNINGS: usize = 20;

pub fn warn_of_run(options: &Running, warnings: &[Warning]) {
    for warning in warnings.iter().take(MOST_WARNINGS) {
        match (option_for(options, &warning.subject), &options.job) {
            (Some(option), _) => warn(&option, &warning.reason),
            (None, Some(path)) => terminal::warn(&format!("{}: {warning}", path.display())),
            (None, None) => terminal::warn(&warning.to_string()),
        }
    }
    if warnings.len() > MOST_WARNINGS {
        terminal::warn(&format!("{} more parts of the job are ignored", warnings.len() - MOST_WARNINGS));
    }
    warn_of_repeats("--spec", &options.translation.spec);
    warn_of_repeats("--set", &options.data.set);
    warn_of_repeats("--pipeline", &options.pipeline);
    warn_of_repeats("--texture", &options.data.texture);
    warn_of_repeats("--buffer", &options.data.buffer);
    if options.data.mipmaps && options.data.texture.is_empty() {
        warn("--mipmaps", "there is no `--texture`; an image in a job takes `\"mipmaps\": true`");
    }
    if options.inputs().filter(|input| input.path == Path::new("-")).count() > 1 {
        terminal::warn("standard input is named more than once, and only the first to be read gets its bytes");
    }
}

pub fn warn_of_expectations(job: &Job, reason: &str) {
    if job.has_expectations() {
        warn("expect", reason);
    }
}

pub fn warn_of_omissions(omissions: &[Omission]) {
    for omission in omissions.iter().take(MOST_WARNINGS) {
        terminal::warn(&omission.to_string());
    }
    if omissions.len() > MOST_WARNINGS {
        terminal::warn(&format!("{} more resources are read and not given", omissions.len() - MOST_WARNINGS));
    }
}

/// Warns of what has no effect on any of the listings.
pub fn warn_of_translation(options: &Translation, module: &Module, listings: &[Listing]) {
    let job = Job::new().with_settings(options.over(Settings::default()));
    let each: Vec<Vec<Warning>> = listings.iter().map(|listing| job.warnings(listing)).collect();
    let Some((first, others)) = each.split_first() else { return };
    let in_all = first.iter().filter(|warning| others.iter().all(|warnings| warnings.contains(warning)));
    for warning in module.warnings(job.settings()).iter().chain(in_all) {
        if let Some(option) = translation_option_for(options, &warning.subject) {
            warn(&option, &warning.reason);
        }
    }
    warn_of_repeats("--spec", &options.spec);
}

pub fn warn_of_backend(options: &Running, work: &Work) {
    if options.executing.backend == Some(Backend::Native) && work.backend_in_use() == Some(Backend::Portable) {
        warn("--backend native", "it cannot run this shader on this machine, so `portable` did");
    }
}

/// The option that asked for it, unless the job's file did.
fn option_for(options: &Running, subject: &Subject) -> Option<String> {
    match subject {
        Subject::Size => options.size.map(|_| "--size".into()),
        Subject::Region => options.region.map(|_| "--region".into()),
        Subject::Vertices => options.vertices.map(|_| "--vertices".into()),
        Subject::Workgroups => options.workgroups.map(|_| "--workgroups".into()),
        Subject::Value(key) => keyed("--set", &options.data.set, key),
        Subject::Image(key) => keyed("--texture", &options.data.texture, key),
        Subject::Buffer(key) => keyed("--buffer", &options.data.buffer, key),
        _ => translation_option_for(&options.translation, subject),
    }
}

fn translation_option_for(options: &Translation, subject: &Subject) -> Option<String> {
    match subject {
        Subject::Constant(key) => keyed("--spec", &options.spec, key),
        Subject::Defines => options.compiling.defines.first().map(|_| "-D".into()),
        Subject::IncludePaths => options.compiling.include_paths.first().map(|_| "-I".into()),
        Subject::Compiler => options.compiling.compiler.map(|_| "--compiler".into()),
        Subject::Stage => options.stage.map(|_| "--stage".into()),
        _ => None,
    }
}

fn keyed<T>(option: &str, given: &[(String, T)], key: &str) -> Option<String> {
    given.iter().any(|(name, _)| name == key).then(|| format!("{option} {key}"))
}

fn warn_of_repeats<T>(option: &str, given: &[(String, T)]) {
    let mut seen = HashSet::new();
    for (key, _) in given.iter().filter(|(key, _)| !seen.insert(key)) {
        terminal::warn(&format!("`{option} {key}` is given more than once, and the last one wins"));
    }
}

fn warn(option: &str, reason: &str) {
    terminal::warn(&format!("`{option}` is ignored: {reason}"));
}
