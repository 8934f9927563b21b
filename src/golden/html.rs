//! Writes a report as one web page that needs no other file and runs no script.

use std::io::{self, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::case::{Case, Status};
use super::gallery::{Exhibits, Figure};
use super::markup::escaped;

const OPENING: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="spv2rp check">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
"#;

/// Whether a file with these bytes is an earlier report.
pub(super) fn is_report(bytes: &[u8]) -> bool {
    bytes.starts_with(OPENING.as_bytes())
}

pub(super) struct Page<'a> {
    pub summary: &'a str,
    pub notes: &'a [String],
    pub cases: &'a [Case],
    pub exhibits: &'a Exhibits,
}

impl Page<'_> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (fine, faulty): (Vec<&Case>, Vec<&Case>) = self.cases.iter().partition(|case| case.status.is_ok());
        let summary = self.summary;
        writeln!(
            out,
            "{OPENING}<title>spv2rp check: {summary}</title>\n<style>\n{}</style>",
            include_str!("html.css")
        )?;
        writeln!(out, r#"<h1 class="{}">{summary}</h1>"#, class_of(faulty.is_empty()))?;
        for note in self.notes {
            writeln!(out, r#"<p class="note">{}</p>"#, escaped(note))?;
        }
        if faulty.len() > 1 {
            writeln!(out, "<nav><ul>")?;
            for (number, case) in faulty.iter().enumerate() {
                writeln!(out, r##"<li>{} <a href="#case-{number}">{}</a>"##, badge(case.status), escaped(&case.name))?;
            }
            writeln!(out, "</ul></nav>")?;
        }
        for (number, case) in faulty.iter().enumerate() {
            self.write_fault(out, number, case)?;
        }
        if !fine.is_empty() {
            writeln!(out, "<details><summary>{} without a fault</summary><ul>", fine.len())?;
            for Case { name, status, details } in fine {
                writeln!(
                    out,
                    "<li>{} {} <small>{}</small>",
                    badge(*status),
                    escaped(name),
                    escaped(details.trim_end())
                )?;
            }
            writeln!(out, "</ul></details>")?;
        }
        writeln!(out, "</html>")
    }

    fn write_fault(&self, out: &mut impl Write, number: usize, case: &Case) -> io::Result<()> {
        writeln!(out, r#"<section id="case-{number}"><h2>{} {}</h2>"#, badge(case.status), escaped(&case.name))?;
        if !case.details.is_empty() {
            write!(out, "<pre>")?;
            for line in case.details.lines() {
                writeln!(out, r#"<span class="{}">{}</span>"#, class_of_line(line), escaped(line))?;
            }
            writeln!(out, "</pre>")?;
        }
        match self.exhibits.figures.get(&case.name).map(Vec::as_slice) {
            Some([]) => writeln!(out, r#"<p class="note">The page has no room for more pictures.</p>"#)?,
            Some(figures) => write_figures(out, figures)?,
            None => {}
        }
        writeln!(out, "</section>")
    }
}

fn write_figures(out: &mut impl Write, figures: &[Figure]) -> io::Result<()> {
    writeln!(out, r#"<div class="figures">"#)?;
    for Figure { caption, png } in figures {
        let data = Base64Display::new(png, &STANDARD);
        write!(out, r#"<figure><figcaption>{caption}</figcaption>"#)?;
        writeln!(out, r#"<img alt="{caption}" src="data:image/png;base64,{data}"></figure>"#)?;
    }
    writeln!(out, "</div>")
}

fn badge(status: Status) -> String {
    format!(r#"<b class="{}">{status}</b>"#, class_of(status.is_ok()))
}

fn class_of(is_ok: bool) -> &'static str {
    if is_ok { "ok" } else { "fault" }
}

fn class_of_line(line: &str) -> &'static str {
    match line.chars().next() {
        Some('-') => "old",
        Some('+') => "new",
        Some('@') => "hunk",
        _ => "same",
    }
}
