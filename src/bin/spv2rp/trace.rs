//! `spv2rp trace`

use std::process::ExitCode;

use spv2rp::{Invocation, Job};

use crate::options::{Format, Running};
use crate::prepare::Prepared;
use crate::values::{numbers, padded};
use crate::work::Work;
use crate::{ignored, terminal};

const EXAMPLES: &str = "\
With --statements, each line has a place, its source, and what it set, returned or decided. Without, it has the op's
number, the lane's condition, loop and return masks after it (CLR, with `-` for one that is off), the op, and what it wrote.

Examples:
  spv2rp trace march.frag --size 640x360 --pixel 320,200 --statements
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
    /// Shows statements of the source, and not ops. For a draw, also what became of each triangle at the pixel
    #[arg(long)]
    statements: bool,
    /// Shows only what writes these variables, or with --statements, parameters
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
    if args.pass.is_some() && matches!(work, Work::Shader(..)) {
        terminal::warn("`--pass` is ignored: the job has no passes");
    }
    let status = if args.statements {
        args.follow_statements(&mut work, invocation)
    } else {
        args.follow_ops(&mut work, invocation)
    };
    ignored::warn_of_backend(&args.running, &work);
    status
}

impl Args {
    fn follow_ops(&self, work: &mut Work, invocation: Invocation) -> spv2rp::Result<ExitCode> {
        let (trace, listing) = match work {
            Work::Shader(shader, job) => (shader.trace(job, invocation)?, shader.listing()),
            Work::Sequence(sequence) => sequence.trace(self.pass.as_deref(), invocation)?,
        };
        self.print(if self.only.is_empty() { trace } else { trace.only(listing, &self.only)? })
    }

    fn follow_statements(&self, work: &mut Work, invocation: Invocation) -> spv2rp::Result<ExitCode> {
        let trace = match work {
            Work::Shader(shader, job) => shader.trace_statements(job, invocation)?,
            Work::Sequence(sequence) => sequence.trace_statements(self.pass.as_deref(), invocation)?,
        };
        if trace.statements.is_empty() && trace.fragments.is_empty() {
            terminal::warn(&format!("nothing ran for {invocation}"));
        }
        self.print(if self.only.is_empty() { trace } else { trace.only(&self.only)? })
    }

    fn print(&self, trace: impl std::fmt::Display + serde::Serialize) -> spv2rp::Result<ExitCode> {
        match self.format {
            Format::Json => terminal::print_json(&trace),
            Format::Text => terminal::print(|out| write!(out, "{trace}")),
        }
    }
}
