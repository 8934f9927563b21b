//! Writes a report as JUnit XML, which CI services show as a list of tests.

use std::io::{self, Write};

use super::case::{Case, Status};
use super::markup::escaped;

const SUITE: &str = r#"<testsuite name="spv2rp check""#;

/// Whether a file with these bytes is an earlier report.
pub(super) fn is_report(bytes: &[u8]) -> bool {
    let suite_line = bytes.split(|&byte| byte == b'\n').nth(2);
    suite_line.is_some_and(|line| line.trim_ascii_start().starts_with(SUITE.as_bytes()))
}

pub(super) fn write(out: &mut impl Write, cases: &[Case]) -> io::Result<()> {
    let count = |element| cases.iter().filter(|case| fault(case.status) == Some(element)).count();
    let counts = format!(r#"tests="{}" failures="{}" errors="{}""#, cases.len(), count("failure"), count("error"));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>")?;
    writeln!(out, "  {SUITE} {counts}>")?;
    for Case { name, status, details } in cases {
        write!(out, r#"    <testcase classname="golden" name="{}""#, escaped(name))?;
        match fault(*status) {
            Some(tag) => writeln!(out, r#"><{tag} message="{status}">{}</{tag}></testcase>"#, escaped(details))?,
            None if *status == Status::Skipped => {
                writeln!(out, r#"><skipped message="{}"/></testcase>"#, escaped(details.trim_end()))?;
            }
            None => writeln!(out, "/>")?,
        }
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

/// JUnit calls a wrong answer a failure, and no answer an error.
fn fault(status: Status) -> Option<&'static str> {
    match status {
        Status::Failed => Some("error"),
        _ => (!status.is_ok()).then_some("failure"),
    }
}
