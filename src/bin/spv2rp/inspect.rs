//! `spv2rp inspect`

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Map, json};
use spv2rp::{Error, ErrorKind, Listing, Module, Settings};

use crate::compiling::Compiling;
use crate::options::{self, Format, Translation};
use crate::{ignored, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spv2rp inspect shader.spv\n  spv2rp inspect shader.spv --write-job shader.job.json"
)]
pub struct Args {
    /// SPIR-V, a listing, or GLSL, HLSL, WGSL or Slang; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    translation: Translation,
    /// [default: text]
    #[arg(long)]
    format: Option<Format>,
    /// Writes a job to start from; `-` prints it. A file that exists is left alone
    #[arg(long, value_name = "JOB")]
    write_job: Option<PathBuf>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let module = options::module(&args.file)?;
    let settings = args.translation.over(Settings::default());
    match &args.write_job {
        Some(path) => write_job(&args, &module, &settings, path),
        None => describe(&args, &module, settings),
    }
}

fn write_job(args: &Args, module: &Module, settings: &Settings, path: &Path) -> spv2rp::Result<ExitCode> {
    let listing = module.translate(settings)?;
    ignored::warn_of_translation(&args.translation, module, std::slice::from_ref(&listing));
    if args.format.is_some() {
        terminal::warn("`--format` is ignored: `--write-job` writes a job, and no description");
    }
    let job = listing.starter_job(&relative(&args.file, path)?, args.translation.entry.as_deref());
    // After the line that names the shader.
    let job = job.replacen(",\n", &format!(",\n{}", compiling_keys(&args.translation, path)?), 1);
    if path.as_os_str() == "-" {
        return terminal::print(|out| out.write_all(job.as_bytes()));
    }
    if path.is_file() {
        return Err(Error::new(ErrorKind::Invalid, format!("{} exists already", path.display())));
    }
    spv2rp::save(path, job.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// The options for source code, as lines of a job.
fn compiling_keys(options: &Translation, job: &Path) -> std::io::Result<String> {
    let Compiling { defines, include_paths, compiler } = &options.compiling;
    let defines: Map<_, _> = defines.iter().map(|(name, text)| (name.clone(), json!(text))).collect();
    let folders = include_paths.iter().map(|folder| relative(folder, job)).collect::<Result<Vec<_>, _>>()?;
    let keys = [
        ("defines", (!defines.is_empty()).then(|| json!(defines))),
        ("include_paths", (!folders.is_empty()).then(|| json!(folders))),
        ("compiler", compiler.map(|compiler| json!(compiler.to_string()))),
        ("stage", options.stage.map(|stage| json!(stage.to_string()))),
    ];
    Ok(keys.into_iter().filter_map(|(key, value)| Some(format!("  \"{key}\": {},\n", value?))).collect())
}

fn describe(args: &Args, module: &Module, settings: Settings) -> spv2rp::Result<ExitCode> {
    let picks_by_stage = args.translation.stage.is_some() && module.language().is_some();
    let each: Vec<Settings> = match module.entries() {
        entries if entries.len() > 1 && args.translation.entry.is_none() && !picks_by_stage => {
            entries.into_iter().map(|it| settings.clone().entry(it)).collect()
        }
        _ => vec![settings],
    };
    let listings = each.iter().map(|settings| module.translate(settings)).collect::<spv2rp::Result<Vec<_>>>()?;
    ignored::warn_of_translation(&args.translation, module, &listings);
    let described: Vec<_> = listings.iter().map(Listing::describe).collect();
    match args.format.unwrap_or(Format::Text) {
        Format::Json => terminal::print_json(&json!({"entry_points": described})),
        Format::Text => terminal::print(|out| {
            out.write_all(described.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").as_bytes())
        }),
    }
}

/// A path as seen from the job's folder.
fn relative(path: &Path, job: &Path) -> std::io::Result<String> {
    let folder =
        job.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).canonicalize()?;
    let path = match path.canonicalize() {
        Err(_) if options::is_stdin(path) => folder.join("shader.spv"),
        found => found.or_else(|_| std::path::absolute(path))?,
    };
    let common = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let steps = folder.components().skip(common).map(|_| Component::ParentDir).chain(path.components().skip(common));
    Ok(steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
}
