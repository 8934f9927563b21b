//! The findings and the coverage of one fixture, from all its runs.

use super::Check;
use super::case::{Case, Status};
use crate::error::{Result, printable};
use crate::job::output::Output;
use crate::job::output::coverage::Coverage;
use crate::job::output::finding::Finding;
use crate::job::output::findings::Findings;
use crate::listing::Listing;

#[derive(Default)]
pub(super) struct Watched {
    findings: Findings,
    pub coverage: Coverage,
}

impl Watched {
    /// Gives the output back as a golden file has it.
    pub fn add_run(&mut self, mut output: Output) -> Output {
        self.add_findings(output.findings());
        self.findings.has_gaps |= output.diagnosis_has_gaps();
        output.coverage().into_iter().for_each(|more| self.coverage.add(more));
        output.forget_findings();
        output
    }

    pub fn add_findings(&mut self, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.findings.add(finding.clone()));
    }

    /// With counts of zero, so that a shader that no job runs shows as such.
    pub fn add_lines_of(&mut self, listing: &Listing) -> Result<()> {
        if let Some(retranslation) = &listing.for_debugging {
            self.coverage.add(&Coverage::of(&retranslation.0()?, &[]));
        }
        Ok(())
    }

    /// In a strict check, the failure that its findings are.
    pub fn failure(&self, check: &Check, name: &str) -> Option<Case> {
        let details: String = self.findings.all.iter().map(|finding| format!("{finding}\n")).collect();
        (check.strict && !details.is_empty()).then(|| Case::new(name, Status::Failed, details))
    }

    pub fn notes(&self, check: &Check, name: &str) -> Vec<String> {
        let findings = self.findings.all.iter().filter(|_| !check.strict).map(Finding::to_string);
        let gaps = self.findings.has_gaps.then(|| "it uses more memory or barriers than a diagnosis can watch".into());
        findings.chain(gaps).map(|text| format!("{}: {text}", printable(name))).collect()
    }
}
