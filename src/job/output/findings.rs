//! All that a diagnosis found, with each fault once, and a picture of where.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use super::Output;
use super::finding::{Describer, Finding};
use crate::error::Result;
use crate::execute::abi::Fault;
use crate::execute::stages::diagnosis::{Detail, Diagnosis};
use crate::job::extent::{Extent, Invocation};
use crate::listing::{Listing, Printer};
use crate::resource::Picture;

const MARK: [u8; 4] = [255, 0, 255, 255];

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub all: Vec<Finding>,
    pub remarks: Vec<Finding>,
    places: FxHashMap<Key, usize>,
    pub harmless: u64,
    pub has_gaps: bool,
}

/// Findings that agree in this are told as one.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    fault: Fault,
    pass: Option<String>,
    stage: Discriminant<Invocation>,
    name: Option<String>,
    /// For a race both, in either order.
    lines: Vec<(String, usize)>,
}

impl Findings {
    pub fn add_launch(&mut self, listing: &Listing, extent: Extent, diagnosis: &Diagnosis, pass: Option<&str>) {
        self.harmless += diagnosis.harmless().map(|(_, times)| times).sum::<u64>();
        if diagnosis.cases.is_empty() {
            return;
        }
        let describer = Describer { listing, printer: Printer::new(listing), extent, diagnosis };
        let mut cases = Vec::from_iter(&diagnosis.cases);
        cases.sort_by_key(|(_, tally)| tally.first);
        for (case, tally) in cases {
            let finding = describer.finding(case, tally).in_pass(pass.map(str::to_owned));
            match tally.detail {
                Detail::CountsOnZero if self.remarks.iter().any(|it| it.site == finding.site) => {}
                Detail::CountsOnZero => self.remarks.push(finding),
                _ => self.add(finding),
            }
        }
    }

    pub fn add(&mut self, new: Finding) {
        let other = new.related.iter().filter(|_| new.fault == Fault::Race).map(|it| &it.site);
        let lines = other.chain([&new.site]).map(|site| site.line_or_op());
        let mut lines: Vec<_> = lines.map(|(file, line)| (file.to_owned(), line)).collect();
        lines.sort();
        let key = Key {
            fault: new.fault,
            pass: new.pass.clone(),
            stage: discriminant(&new.invocation),
            name: new.name.clone(),
            lines,
        };
        let place = *self.places.entry(key).or_insert(self.all.len());
        match self.all.get_mut(place) {
            Some(known) => {
                known.hit.add_all(&new.hit);
                known.invocations = known.hit.count();
            }
            None => self.all.push(new),
        }
    }
}

impl Output {
    /// With [`crate::Job::diagnose`], each fault once for each line that has it, by lowest invocation.
    pub fn findings(&self) -> &[Finding] {
        self.notes.findings.as_ref().map_or(&[], |it| &it.all)
    }

    /// Atomics on workgroup memory that nothing has written. They are no faults, since that starts as zero in a job.
    pub fn remarks(&self) -> &[Finding] {
        self.notes.findings.as_ref().map_or(&[], |it| &it.remarks)
    }

    pub(crate) fn forget_findings(&mut self) {
        self.notes.findings = None;
    }

    /// How often an op made a NaN or an infinity, of the ops whose NaNs and infinities reached nothing.
    pub fn harmless_count(&self) -> u64 {
        self.notes.findings.as_ref().map_or(0, |it| it.harmless)
    }

    /// Whether the diagnosis had more memory or barriers to watch than its limits allow, so that it may miss faults there.
    pub fn diagnosis_has_gaps(&self) -> bool {
        self.notes.findings.as_ref().is_some_and(|it| it.has_gaps)
    }

    /// [`Output::picture`] in dim grey, with magenta for each pixel that a finding hit in a pass of that size.
    pub fn marked_picture(&self) -> Result<Picture> {
        let picture = self.picture()?;
        let Extent::Pixels { picture: whole, region } = self.extent else { return Ok(picture) };
        let [width, height] = [picture.width(), picture.height()];
        let [left, top] = if [width, height] == region.size { region.origin } else { [0; 2] };
        let findings: Vec<&Finding> = self.findings().iter().filter(|it| it.picture == Some(whole)).collect();
        let mark = |(index, rgba): (u32, &[u8])| {
            let [x, y] = [left + index % width, top + index / width];
            let number = u64::from(y) * u64::from(whole[0]) + u64::from(x);
            let grey = (rgba[..3].iter().map(|&it| u32::from(it)).sum::<u32>() / 6) as u8;
            if x < whole[0] && findings.iter().any(|it| it.hit.contains(number)) {
                MARK
            } else {
                [grey, grey, grey, 255]
            }
        };
        Ok(Picture::new(width, height, (0..).zip(picture.rgba().chunks(4)).flat_map(mark).collect()))
    }
}
