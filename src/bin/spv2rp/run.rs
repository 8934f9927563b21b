//! `spv2rp run`

use std::path::PathBuf;
use std::process::ExitCode;

use spv2rp::{Listing, Output};

use crate::dump::Form;
use crate::options::{Format, Running};
use crate::overwrite::Destination;
use crate::prepare::Prepared;
use crate::save::Files;
use crate::watching::{self, Watching};
use crate::{ignored, overwrite, script, summary, terminal};

const EXAMPLES: &str = "\
Examples:
  spv2rp run shader.spv --size 640x360 --set time=1.5 --texture albedo=wood.png -o frame.png
  spv2rp run lit.vert lit.frag --mesh teapot.obj -o teapot.png
  spv2rp run --job case.job.json --format json
  spv2rp run test.amber -o framebuffer.png
  spv2rp run step.spv --workgroups 64 --buffer particles=in.bin --save particles=out.bin";

/// The size of a picture file, where nothing says otherwise. Printed values default to one pixel.
const PICTURE_SIZE: [u32; 2] = [256; 2];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub files: Files,
    /// Prints the result [default: text, unless a file is written]
    #[arg(long)]
    pub format: Option<Format>,
    /// Shows buffers in JSON as typed members, and not as hex
    #[arg(long)]
    pub typed: bool,
    #[command(flatten)]
    pub watching: Watching,
    /// Writes the picture in grey, with magenta where --diagnose found something
    #[arg(long, value_name = "OUT.png", requires = "diagnose", help_heading = watching::HEADING)]
    pub mark: Option<PathBuf>,
    /// Prints this form of the shader in place of the result. It runs only if there is a file to write
    #[arg(long, value_name = "FORM", conflicts_with = "format")]
    pub dump: Option<Form>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    if let Some(path) = args.running.file.as_deref().filter(|path| script::is_script(path)) {
        return script::run(path, &args);
    }
    let only_draws =
        |listing: Option<&Listing>| (args.files.wants_picture(listing) || args.mark.is_some()) && args.format.is_none();
    let Prepared { modules, work } =
        args.running.prepare(|listing| if only_draws(listing) { PICTURE_SIZE } else { [1; 2] })?;
    let mut destinations = args.files.destinations(&args.running, &work.listings());
    destinations.extend(args.watching.destination());
    destinations.extend(args.mark.as_deref().map(|path| Destination::of("--mark", path)));
    overwrite::refuse(&modules, &args.running.inputs_with(work.job()), &destinations)?;
    args.files.warn_of_names();
    let mut work = work.with_job(|job| terminal::with_progress(args.watching.over(job).single_use()));
    if args.typed {
        work = work.with_job(|job| job.typed(true));
        if args.format != Some(Format::Json) {
            terminal::warn("`--typed` is ignored: it is for `--format json`");
        }
    }
    let (prints, has_expectations) = (work.listings().iter().any(|it| it.prints()), work.job().has_expectations());
    let needs_values = args.format.is_some() || args.watching.diagnose || prints || has_expectations;
    let only_picture = args.files.only_picture().filter(|_| !needs_values);
    let writes_files = !destinations.is_empty();
    if let Some(form) = args.dump {
        let text = form.of_work(&modules, &mut work, only_picture.is_some())?;
        let status = terminal::print(|out| out.write_all(text.as_bytes()))?;
        if !writes_files {
            ignored::warn_of_expectations(work.job(), "with `--dump` and no file to write, nothing runs");
            return Ok(status);
        }
    }
    ignored::warn_of_omissions(&work.omissions());
    if let Some(path) = only_picture {
        let (picture, coverage) =
            if args.watching.coverage.is_some() { work.picture_and_coverage()? } else { (work.picture()?, None) };
        ignored::warn_of_backend(&args.running, &work);
        picture.save(path)?;
        return args.watching.save_coverage(coverage.as_ref()).map(|()| ExitCode::SUCCESS);
    }
    let output = work.run()?;
    let verdict = if has_expectations { work.job().verify(&output) } else { Ok(()) };
    ignored::warn_of_backend(&args.running, &work);
    drop(work);
    let marked = args.mark.as_ref().map(|path| output.marked_picture().map(|picture| (path, picture))).transpose()?;
    args.files.write(&output)?;
    marked.into_iter().try_for_each(|(path, picture)| picture.save(path))?;
    let status = args.watching.report(&output)?;
    print(&args, &output)?;
    verdict.map(|()| status)
}

fn print(args: &Args, output: &Output) -> spv2rp::Result<ExitCode> {
    if args.format == Some(Format::Json) {
        return terminal::print_json(output);
    }
    terminal::print(|out| {
        for message in output.messages() {
            writeln!(out, "{message}")?;
        }
        match args.format {
            None if !args.files.is_empty() || args.mark.is_some() => Ok(()),
            format => summary::write(out, output, format.is_some()),
        }
    })
}
