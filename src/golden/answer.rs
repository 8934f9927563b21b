//! Runs a job, holds the result against what the job expects, and makes the content of its golden file.

use super::content::Content;
use super::digest::Digester;
use super::result_text;
use super::watched::Watched;
use crate::error::{Error, Result};
use crate::job::builder::Job;
use crate::job::expect::Comparison;
use crate::job::expect::picture::UnmetPicture;
use crate::job::run::shader::Shader;
use crate::job::sequence::Sequence;
use crate::limits;
use crate::listing::Listing;
use crate::resource::Picture;

/// Past this many pixels, nobody reads a diff of the values.
const MOST_PIXELS_AS_TEXT: u64 = 1024;
/// About how many pixels of all outputs are held at once. Their exact values take five times the picture's memory.
const BAND_VALUES: u32 = 1 << 21;
/// A band's rows are a multiple of this, so that no band cuts through a quad.
const ROW_ALIGNMENT: u32 = 16;

/// `show` gets the first expected picture that is not met.
pub(super) fn of(shader: &Shader, mut job: Job, watched: &mut Watched, show: impl Fn(UnmetPicture)) -> Result<Content> {
    let [width, height] = job.pixels().map(u64::from);
    let mut comparison = Comparison::default();
    let content = if shader.listing().makes_picture() && width * height > MOST_PIXELS_AS_TEXT {
        draw(shader, &mut job, &mut comparison, watched)?
    } else {
        let output = watched.add_run(shader.run(&mut job)?);
        comparison.add(&job, &output)?;
        Content::Result(result_text::write(&output)?)
    };
    judge(comparison, &job, show).map(|()| content)
}

/// A pass may read any part of what another drew, so it runs in one piece.
pub(super) fn of_sequence(
    mut sequence: Sequence,
    watched: &mut Watched,
    show: impl Fn(UnmetPicture),
) -> Result<Content> {
    let (output, mut comparison) = (watched.add_run(sequence.run()?), Comparison::default());
    comparison.add(sequence.job(), &output)?;
    let is_large = |picture: &Picture| u64::from(picture.width()) * u64::from(picture.height()) > MOST_PIXELS_AS_TEXT;
    let content = match sequence.makes_picture().then(|| output.picture()).transpose()?.filter(is_large) {
        Some(picture) => {
            let mut digester = Digester::default();
            digester.add(sequence.job(), &output)?;
            Content::Picture { digests: digester.finish(&picture), picture }
        }
        None => Content::Result(result_text::write(&output)?),
    };
    judge(comparison, sequence.job(), show).map(|()| content)
}

fn judge(mut comparison: Comparison, job: &Job, show: impl Fn(UnmetPicture)) -> Result<()> {
    if !job.has_expectations() {
        return Ok(());
    }
    if let Some(unmet) = comparison.unmet_picture(job) {
        show(unmet);
    }
    comparison.finish(job)
}

fn draw(shader: &Shader, job: &mut Job, comparison: &mut Comparison, watched: &mut Watched) -> Result<Content> {
    let [width, height] = job.pixels();
    if u64::from(width) * u64::from(height) > limits::RUN_BYTES / 4 {
        let limit = limits::RUN_BYTES;
        return Err(Error::limit(format!("a picture of {width}x{height} is past the limit of {limit} bytes")));
    }
    let band_height = band_height(shader.listing(), job);
    let (mut rgba, mut digester) = (Vec::new(), Digester::default());
    for top in (0..height).step_by(band_height as usize) {
        *job = std::mem::take(job).region([0, top], [width, band_height.min(height - top)]);
        let output = watched.add_run(shader.run(job)?);
        comparison.add(job, &output)?;
        digester.add(job, &output)?;
        rgba.extend_from_slice(output.picture()?.rgba());
    }
    let picture = Picture::new(width, height, rgba);
    Ok(Content::Picture { digests: digester.finish(&picture), picture })
}

fn band_height(listing: &Listing, job: &Job) -> u32 {
    let [width, height] = job.pixels();
    // Each run starts from the job's own buffers and images, so a shader that writes to them runs in one piece.
    if listing.resources.iter().any(|resource| resource.is_writable()) || job.own_names().next().is_some() {
        return height;
    }
    // The limit on messages is a run's, and one for each pixel of a large band would pass it.
    if listing.prints() {
        return ROW_ALIGNMENT;
    }
    let outputs = listing.results().count() as u32;
    (BAND_VALUES / width / outputs).max(1).next_multiple_of(ROW_ALIGNMENT)
}
