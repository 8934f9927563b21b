//! `spv2rp inspect`

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use spv2rp::{Error, ErrorKind, Listing, Module, Settings};

use crate::options::{Format, Translation};
use crate::{ignored, terminal};

/// Shows a shader's entry points, inputs, outputs, uniforms, resources and size
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spv2rp inspect shader.spv\n  spv2rp inspect shader.spv --write-job shader.job.json"
)]
pub struct Args {
    /// A .spv, .spvasm or .skrp file, GLSL or WGSL; `-` is standard input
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
    let module = args.translation.module(&args.file)?;
    let settings = args.translation.over(Settings::default());
    match &args.write_job {
        Some(path) => write_job(&args, &module.translate(&settings)?, path),
        None => describe(&args, &module, settings),
    }
}

fn write_job(args: &Args, listing: &Listing, path: &Path) -> spv2rp::Result<ExitCode> {
    ignored::warn_of_translation(&args.translation, std::slice::from_ref(listing));
    if args.format.is_some() {
        terminal::warn("`--format` is ignored: `--write-job` writes a job, and no description");
    }
    let job = listing.starter_job(&relative(&args.file, path)?, args.translation.entry.as_deref());
    if path.as_os_str() == "-" {
        return terminal::print(|out| out.write_all(job.as_bytes()));
    }
    if path.is_file() {
        return Err(Error::new(ErrorKind::Invalid, format!("{} exists already", path.display())));
    }
    spv2rp::save(path, job.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(args: &Args, module: &Module, settings: Settings) -> spv2rp::Result<ExitCode> {
    let each: Vec<Settings> = match module.entries() {
        entries if entries.len() > 1 && args.translation.entry.is_none() => {
            entries.into_iter().map(|it| settings.clone().entry(it)).collect()
        }
        _ => vec![settings],
    };
    let listings = each.iter().map(|settings| module.translate(settings)).collect::<spv2rp::Result<Vec<_>>>()?;
    ignored::warn_of_translation(&args.translation, &listings);
    let described: Vec<_> = listings.iter().map(Listing::describe).collect();
    match args.format.unwrap_or(Format::Text) {
        Format::Json => terminal::print_json(&serde_json::json!({"entry_points": described})),
        Format::Text => terminal::print(|out| {
            out.write_all(described.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").as_bytes())
        }),
    }
}

/// The shader's path as seen from the job's folder.
fn relative(shader: &Path, job: &Path) -> std::io::Result<String> {
    let folder =
        job.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).canonicalize()?;
    let shader = shader.canonicalize().unwrap_or_else(|_| folder.join("shader.spv"));
    let common = folder.components().zip(shader.components()).take_while(|(a, b)| a == b).count();
    let steps = folder.components().skip(common).map(|_| Component::ParentDir).chain(shader.components().skip(common));
    Ok(steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
}
