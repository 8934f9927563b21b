//! `spv2rp trace`

use std::process::ExitCode;

use spv2rp::{Invocation, Job};

use crate::options::{Format, Running};
use crate::prepare::Prepared;
use crate::values::{numbers, padded};
use crate::work::Work;
use crate::{ignored, terminal};

const EXAMPLES: &str = "\
Each line has the op's number, the lane's condition, loop and return masks after it (CLR, with `-` for one that is
off), the op, and what it wrote.

Examples:
  spv2rp trace --job case.job.json --pixel 3,0
  spv2rp trace step.spv --workgroups 4 --invocation 70 --only velocity,position";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    lane: Lane,
    /// The pass to follow it in, by name or number [default: the last that has such an invocation]
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Shows only the ops that write these variables
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Lane {
    /// The pixel to follow
    #[arg(long, value_name = "X,Y", value_parser = numbers::<2>)]
    pixel: Option<[u32; 2]>,
    /// The vertex to follow
    #[arg(long, value_name = "N")]
    vertex: Option<u32>,
    /// The compute invocation to follow, by its global id
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = |text: &str| padded(text, 0))]
    invocation: Option<[u32; 3]>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let Lane { pixel, vertex, invocation } = args.lane;
    let smallest_picture = pixel.unwrap_or_default().map(|at| at.saturating_add(1));
    let Prepared { work, .. } = args.running.prepare(|_| smallest_picture)?;
    let invocation = match (pixel, vertex) {
        (Some(pixel), _) => Invocation::Pixel(pixel),
        (_, Some(vertex)) => Invocation::Vertex(vertex),
        (None, None) => Invocation::Global(invocation.unwrap_or_default()),
    };
    if args.running.region.is_some() && pixel.is_some() {
        terminal::warn("`--region` is ignored: a trace follows one pixel of the whole picture");
    }
    ignored::warn_of_expectations(work.job(), "only `run` and `check` compare the result");
    let mut work = work.with_job(Job::single_use);
    let (mut trace, listing) = match &mut work {
        Work::Shader(shader, job) => {
            if args.pass.is_some() {
                terminal::warn("`--pass` is ignored: the job has no passes");
            }
            (shader.trace(job, invocation)?, shader.listing())
        }
        Work::Sequence(sequence) => sequence.trace(args.pass.as_deref(), invocation)?,
    };
    if !args.only.is_empty() {
        trace = trace.only(listing, &args.only)?;
    }
    ignored::warn_of_backend(&args.running, &work);
    if args.format == Format::Json {
        return terminal::print_json(&trace);
    }
    terminal::print(|out| write!(out, "{trace}"))
}
