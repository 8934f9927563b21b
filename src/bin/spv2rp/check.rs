//! `spv2rp check`: the golden check, with its report in colour.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use spv2rp::golden::{Case, Check, Report, Status};

use crate::{remedies, terminal};

const EXAMPLES: &str = "\
Examples:
  spv2rp check --bless                     write or update golden/ from spirv-fixtures/
  spv2rp check                             exit 1 with diffs if anything changed
  spv2rp check shaders --golden expected --filter blur --junit report.xml";

/// Compare a folder's listings, results and pictures with golden files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of .spv, .spvasm and .job.json files
    #[arg(default_value = "spirv-fixtures")]
    fixtures: PathBuf,
    /// The folder of golden files
    #[arg(long, value_name = "DIR", default_value = "golden")]
    golden: PathBuf,
    /// Write the golden files that differ or are missing, and remove those that no fixture gives or reads
    #[arg(long)]
    bless: bool,
    /// Check only the fixtures whose path contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where images of differing pictures go [default: the golden folder's name with "-diffs"]
    #[arg(long, value_name = "DIR")]
    diff_dir: Option<PathBuf>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let mut check = Check::new(args.fixtures, args.golden)
        .bless(args.bless)
        .filter(args.filter.unwrap_or_default())
        .wording(remedies::as_options);
    if let Some(folder) = args.diff_dir {
        check = check.diff_dir(folder);
    }
    let report = check.run()?;
    let colour = AutoStream::choice(&io::stdout());
    terminal::print(|out| {
        let mut text = AutoStream::new(Vec::new(), colour);
        print(&mut text, &report, args.bless)?;
        out.write_all(&text.into_inner())
    })?;
    if let Some(path) = args.junit {
        report.save_junit(path)?;
    }
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(out: &mut impl Write, report: &Report, blessed: bool) -> io::Result<()> {
    for Case { name, status, details, .. } in report.cases().iter().filter(|case| case.status != Status::Passed) {
        let style = verdict_style(status.is_ok());
        writeln!(out, "{style}{status}:{style:#} {name}")?;
        for line in details.lines() {
            let style = diff_style(line);
            writeln!(out, "{style}{line}{style:#}")?;
        }
        if !details.is_empty() {
            writeln!(out)?;
        }
    }
    for note in report.notes() {
        let style = AnsiColor::Yellow.on_default().bold();
        writeln!(out, "{style}note:{style:#} {note}")?;
    }
    let style = verdict_style(report.passed());
    writeln!(out, "{style}{}{style:#}", report.summary())?;
    if !blessed && report.cases().iter().any(|case| !case.status.is_ok() && case.status != Status::Failed) {
        writeln!(out, "help: if the changes are meant, run again with --bless")?;
    }
    Ok(())
}

fn verdict_style(ok: bool) -> Style {
    if ok { AnsiColor::Green } else { AnsiColor::Red }.on_default().bold()
}

fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('-') => AnsiColor::Red.on_default(),
        Some('+') => AnsiColor::Green.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
