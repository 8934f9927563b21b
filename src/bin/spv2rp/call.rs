//! `spv2rp call`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spv2rp::{Error, ErrorKind, Job, Result};

use crate::options::{self, Data, Executing, Format, Translation};
use crate::overwrite::{self, Destination, Input, Role};
use crate::watching::Watching;
use crate::{ignored, terminal};

const EXAMPLES: &str = "\
A row has a value for each parameter that is not just `out`. With `out` or `inout` parameters, each result is an object
of those and of `return`.

Examples:
  spv2rp call math.glsl ratio --args '[[1, 2], [3, 4]]' --format json
  spv2rp call brdf.wgsl ggx --args samples.csv --set roughness=0.3 -o lobes.npy";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// GLSL, HLSL, WGSL or Slang, which needs no entry point, or SPIR-V with names; `-` is standard input
    file: PathBuf,
    /// The function. Overloads are NAME#1, NAME#2 and so on
    function: String,
    /// A JSON list of rows, or a .json, .csv, .tsv or .npy file
    #[arg(long = "args", value_name = "ROWS", default_value = "[[]]")]
    rows: String,
    /// A job file with the uniforms, buffers and images. The options below win over what it says
    #[arg(long)]
    job: Option<PathBuf>,
    /// Writes the results as a .npy array
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
    /// Prints the results [default: text, unless a file is written]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    executing: Executing,
    #[command(flatten)]
    translation: Translation,
    #[command(flatten)]
    watching: Watching,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(path) =
        args.output.as_ref().filter(|path| path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("npy")))
    {
        let error = Error::new(ErrorKind::Invalid, format!("`-o {}` is no .npy file", path.display()));
        return Err(error.with_help("`--format json` prints the results as JSON"));
    }
    let (module, job) = (options::module(&args.file)?, options::job(args.job.as_deref())?);
    let function = module.function(&args.function, &args.translation.over(job.settings().clone()))?;
    args.refuse_to_overwrite(&job)?;
    let job = args.data.add_to(args.executing.with_budget(args.watching.over(job)), Some(function.listing()))?;
    let mut function = function.with_job(job).with_shader(|shader| args.executing.configure(shader, &args.translation));
    function.warnings().iter().for_each(|warning| terminal::warn(&warning.to_string()));
    ignored::warn_of_omissions(&function.omissions());
    let results = match args.rows_file() {
        Some(path) => function.call_file(path)?,
        None => function.call_json(&args.rows)?,
    };
    args.output.iter().try_for_each(|path| results.save(path))?;
    let status = args.watching.report(results.output())?;
    match args.format {
        Some(Format::Json) => terminal::print_json(&results)?,
        format => terminal::print(|out| {
            results.output().messages().iter().try_for_each(|message| writeln!(out, "{message}"))?;
            if format.is_none() && args.output.is_some() { Ok(()) } else { write!(out, "{results}") }
        })?,
    };
    Ok(status)
}

impl Args {
    fn rows_file(&self) -> Option<&Path> {
        (!self.rows.trim_start().starts_with('[')).then(|| Path::new(&self.rows))
    }

    fn refuse_to_overwrite(&self, job: &Job) -> Result<()> {
        let named =
            [(Some(&*self.file), Role::Shader), (self.job.as_deref(), Role::Job), (self.rows_file(), Role::Rows)];
        let named = named.into_iter().filter_map(|(path, role)| Some(Input { path: path?, role }));
        let of_job = job.files().iter().map(|path| Input { path, role: Role::NamedByJob });
        let output = self.output.iter().map(|path| Destination::of("-o", path));
        let inputs = Vec::from_iter(named.chain(of_job).chain(self.data.inputs()));
        overwrite::refuse(&[], &inputs, &Vec::from_iter(output.chain(self.watching.destination())))
    }
}
