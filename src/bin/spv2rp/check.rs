//! `spv2rp check`: the golden check, with its report in colour.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use spv2rp::golden::{Case, Check, Report, Status};

use crate::compiling::Compiling;
use crate::watching::Watching;
use crate::{remedies, terminal};

const EXAMPLES: &str = "\
Examples:
  spv2rp check shaders --sources --bless   write or update golden/
  spv2rp check shaders --sources           exit 1 with diffs if anything changed
  spv2rp check shaders --golden expected --filter blur --junit report.xml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder of .spv, .spvasm and .job.json files, and of sources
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
    /// Also take GLSL, HLSL, WGSL, Slang and AmberScript files as fixtures
    #[arg(long)]
    sources: bool,
    /// Leave out the files and folders that match, as in .gitignore
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Count the stages that don't run, such as geometry, and unsupported scripts as skipped
    #[arg(long)]
    skip_unsupported: bool,
    /// Show buffers in golden results as typed members, and not as hex
    #[arg(long)]
    typed: bool,
    /// Check only the Kth of N parts, from 1
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(u32, u32)>,
    /// Also write the report as one web page, with diffs and pictures
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where images of differing pictures go [default: the golden folder's name with "-diffs"]
    #[arg(long, value_name = "DIR")]
    diff_dir: Option<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    watching: Watching,
}

fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(number, count)| (1..=*count).contains(number)).ok_or("it takes K/N, with K from 1 to N")
}

impl Args {
    fn check(&self) -> Check {
        let (number, count) = self.shard.unwrap_or((1, 1));
        let mut check = Check::new(&self.fixtures, &self.golden)
            .bless(self.bless)
            .filter(self.filter.clone().unwrap_or_default())
            .sources(self.sources)
            .skip_unsupported(self.skip_unsupported)
            .typed(self.typed)
            .diagnose(self.watching.diagnose)
            .strict(self.watching.strict)
            .coverage(self.watching.coverage.is_some())
            .shard(number, count)
            .wording(remedies::as_options);
        let Compiling { defines, include_paths, compiler } = &self.compiling;
        check = self.exclude.iter().fold(check, Check::exclude);
        check = defines.iter().fold(check, |check, (name, value)| check.define(name, value));
        check = include_paths.iter().rev().fold(check, Check::include_path);
        if let Some(compiler) = compiler {
            check = check.compiler(*compiler);
        }
        if let Some(folder) = &self.diff_dir {
            check = check.diff_dir(folder);
        }
        check
    }
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let report = args.check().run()?;
    let colour = AutoStream::choice(&io::stdout());
    terminal::print(|out| {
        let mut text = AutoStream::new(Vec::new(), colour);
        print(&mut text, &report, args.bless)?;
        out.write_all(&text.into_inner())
    })?;
    if let Some(path) = &args.junit {
        report.save_junit(path)?;
    }
    if let Some(path) = &args.html {
        report.save_html(path)?;
    }
    args.watching.save_coverage(report.coverage())?;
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
        if !details.is_empty() && !status.is_ok() {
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
