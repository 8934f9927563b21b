//! `--diagnose` and `--coverage`, and what they report.

use std::path::PathBuf;
use std::process::ExitCode;

use spv2rp::{Coverage, Finding, Job, Output, Result};

use crate::overwrite::Destination;
use crate::terminal::{self, Level};

pub const HEADING: &str = "Debugging";

#[derive(clap::Args)]
pub struct Watching {
    /// Reports NaNs and infinities that reach an output, bad indices and divisions, races, reads of what was never
    /// written, and barriers and derivatives in divergent flow
    #[arg(long, help_heading = HEADING)]
    pub diagnose: bool,
    /// Exits with status 1 if --diagnose finds anything
    #[arg(long, requires = "diagnose", help_heading = HEADING)]
    pub strict: bool,
    /// Writes how often each line and branch ran, in lcov's format, and prints a summary
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub coverage: Option<PathBuf>,
}

impl Watching {
    pub fn over(&self, job: Job<'static>) -> Job<'static> {
        job.diagnose(self.diagnose).coverage(self.coverage.is_some())
    }

    pub fn destination(&self) -> Option<Destination<'_>> {
        self.coverage.as_deref().map(|path| Destination::of("--coverage", path))
    }

    pub fn report(&self, output: &Output) -> Result<ExitCode> {
        let status = self.report_findings(output.findings());
        output.remarks().iter().for_each(|remark| terminal::remark(format!("note: {remark}")));
        match output.harmless_count() {
            0 => {}
            1 => terminal::remark("note: 1 NaN or infinity was made that reached no output"),
            count => terminal::remark(format!("note: {count} NaNs or infinities were made that reached no output")),
        }
        if output.diagnosis_has_gaps() {
            terminal::warn(
                "the run uses more memory or barriers than a diagnosis can watch, so it may miss faults there",
            );
        }
        self.save_coverage(output.coverage()).map(|()| status)
    }

    pub fn report_findings(&self, findings: &[Finding]) -> ExitCode {
        for finding in findings {
            terminal::complain(if self.strict { Level::Error } else { Level::Warning }, finding);
        }
        if self.diagnose && findings.is_empty() {
            terminal::remark("No NaN or infinity reached an output, and no other fault was found.");
        }
        if self.strict && !findings.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    pub fn save_coverage(&self, coverage: Option<&Coverage>) -> Result<()> {
        let Some((path, coverage)) = self.coverage.as_ref().zip(coverage) else { return Ok(()) };
        coverage.save(path)?;
        terminal::remark(format!("coverage: {coverage}"));
        Ok(())
    }
}
