//! Runs a job, holds the result against what the job expects, and makes the content of its golden file.

use super::content::Content;
use super::digest::Digester;
use super::result_text;
use crate::error::{Error, Result};
use crate::job::builder::Job;
use crate::job::expect::Comparison;
use crate::job::run::shader::Shader;
use crate::limits;
use crate::listing::Listing;
use crate::resource::Picture;

/// Past this many pixels, nobody reads a diff of the values.
const MOST_PIXELS_AS_TEXT: u64 = 1024;
/// About how many pixels of all outputs are held at once. Their exact values take five times the picture's memory.
const BAND_VALUES: u32 = 1 << 21;
/// A band's rows are a multiple of this, so that no band cuts through a quad.
const ROW_ALIGNMENT: u32 = 16;

pub(super) fn answer(shader: &Shader, mut job: Job) -> Result<Content> {
    let [width, height] = job.pixels().map(u64::from);
    if shader.listing().makes_picture() && width * height > MOST_PIXELS_AS_TEXT {
        return draw(shader, job);
    }
    let output = shader.run(&mut job)?;
    if job.has_expectations() {
        job.verify(&output)?;
    }
    result_text::write(&output).map(Content::Result)
}

fn draw(shader: &Shader, mut job: Job) -> Result<Content> {
    let [width, height] = job.pixels();
    if u64::from(width) * u64::from(height) > limits::RUN_BYTES / 4 {
        let limit = limits::RUN_BYTES;
        return Err(Error::limit(format!("a picture of {width}x{height} is past the limit of {limit} bytes")));
    }
    let band_height = band_height(shader.listing(), [width, height]);
    let (mut rgba, mut digester) = (Vec::new(), Digester::default());
    let mut comparison = Comparison::default();
    for top in (0..height).step_by(band_height as usize) {
        job = job.region([0, top], [width, band_height.min(height - top)]);
        let output = shader.run(&mut job)?;
        comparison.add(&job, &output)?;
        digester.add(shader.listing(), &output)?;
        rgba.extend_from_slice(output.picture()?.rgba());
    }
    if job.has_expectations() {
        comparison.finish(&job)?;
    }
    let picture = Picture::new(width, height, rgba);
    Ok(Content::Picture { digests: digester.finish(&picture), picture })
}

fn band_height(listing: &Listing, [width, height]: [u32; 2]) -> u32 {
    // Each run starts from the job's own buffers and images, so a shader that writes to them runs in one piece.
    if listing.resources.iter().any(|resource| resource.is_writable()) {
        return height;
    }
    // The limit on messages is a run's, and one for each pixel of a large band would pass it.
    if listing.prints() {
        return ROW_ALIGNMENT;
    }
    let outputs = listing.results().count() as u32;
    (BAND_VALUES / width / outputs).max(1).next_multiple_of(ROW_ALIGNMENT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::expect::picture::UnmetPicture;

    #[test]
    fn an_unmet_picture_comes_with_both_pictures() {
        let folder = tempfile::tempdir().unwrap();
        let expected = Picture::new(2, 1, vec![1, 2, 3, 4, 5, 6, 7, 8]);
        expected.save(folder.path().join("gpu.png")).unwrap();
        let text = r#"{"size": [2, 1], "inputs": {"color": [1, 0.5]}, "expect": {"items": [{"picture": "gpu.png"}]}}"#;
        let shader = Shader::new(include_str!("../../golden/tint.skrp").parse().unwrap());
        let error = answer(&shader, Job::from_json(text.as_bytes(), folder.path()).unwrap()).err().unwrap();
        let unmet = error.carried::<UnmetPicture>().unwrap();
        assert_eq!(unmet.expected, expected);
        assert_eq!(unmet.actual.rgba(), [255, 128, 0, 0, 255, 128, 0, 0]);
    }
}
