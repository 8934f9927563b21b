//! `EXPECT ... EQ_RGB` and `EQ_RGBA`.

use super::{Difference, Seen, Verdict, extent};
use crate::error::{Result, ensure};
use crate::resource::Format;
use crate::resource::texel::{Codec, words_of};
use crate::script::buffer::Buffer;
use crate::script::model::{Probe, Tolerance};

/// Half a step of 8 bits, and a little more.
const DEFAULT_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

pub(super) fn check(buffer: &Buffer, Probe { origin, size, .. }: &Probe) -> Result<()> {
    ensure!(!buffer.format()?.is_64_bit(), "texels of 64 bits have no colour");
    let [width, height, _] = buffer.image_shape().size();
    let [right, bottom] = [0, 1].map(|axis| u64::from(origin[axis]) + u64::from(size[axis]) - 1);
    ensure!(
        right < width.into() && bottom < height.into(),
        "pixel ({right}, {bottom}) is outside the {width}x{height} image"
    );
    Ok(())
}

pub(super) fn judge(seen: Seen, probe: &Probe) -> Result<Verdict> {
    let pixels = Pixels::new(seen, probe)?;
    let tolerances = probe.tolerances.unwrap_or([DEFAULT_TOLERANCE; 4]);
    if let Some(difference) = pixels.compare(tolerances) {
        return Ok(Verdict::Unmet(difference));
    }
    // Scripts often write `TOLERANCE 1` for one step of 255, which Amber takes for the whole range.
    let in_steps = tolerances.map(|tolerance| match tolerance {
        Tolerance::Absolute(steps @ 1.0..) => Tolerance::Absolute((steps + 0.5) / 255.0),
        _ => tolerance,
    });
    let difference = if in_steps == tolerances { None } else { pixels.compare(in_steps) };
    Ok(difference.map_or(Verdict::Met, |Difference { place, got, .. }| {
        let place = place.unwrap_or_default();
        Verdict::Doubtful(format!("{place} is {got}, and passes only because a tolerance of 1 is all 255 steps"))
    }))
}

struct Pixels<'a> {
    seen: Seen<'a>,
    probe: &'a Probe,
    format: Format,
    codec: Codec,
    /// Those that both the probe and the format have.
    channels: Vec<usize>,
}

impl<'a> Pixels<'a> {
    fn new(seen: Seen<'a>, probe: &'a Probe) -> Result<Self> {
        let format = match seen.buffer.format()? {
            Format::D16UnormS8Uint => Format::D16Unorm,
            Format::D24UnormS8Uint => Format::X8D24Unorm,
            Format::D32FloatS8Uint => Format::D32Float,
            without_stencil => without_stencil,
        };
        let channels: Vec<usize> = (0..probe.colour.len()).filter(|&at| format.channels()[at].is_some()).collect();
        ensure!(!channels.is_empty(), "the format {} has no red, green or blue", seen.buffer.type_name);
        Ok(Self { seen, probe, format, codec: Codec::new(format), channels })
    }

    fn texel(&self, [x, y]: [u32; 2]) -> &'a [u8] {
        let index = y as usize * self.seen.buffer.image_shape().size()[0] as usize + x as usize;
        &self.seen.bytes[index * self.seen.buffer.layout.stride..][..self.format.texel_bytes()]
    }

    fn colour(&self, texel: &[u8]) -> [f64; 4] {
        self.codec.read(&words_of(texel))
    }

    fn fits(&self, texel: &[u8], tolerances: [Tolerance; 4]) -> bool {
        let got = self.colour(texel);
        // Both are rounded to floats, so that a tolerance of 0 holds for the same byte.
        let expected = |at: usize| f64::from(f32::from(self.probe.colour[at]) / 255.0);
        self.channels.iter().all(|&at| tolerances[at].allows(expected(at), f64::from(got[at] as f32)))
    }

    fn compare(&self, tolerances: [Tolerance; 4]) -> Option<Difference> {
        let Probe { origin: [left, top], size: [width, height], .. } = *self.probe;
        let all = (top..top + height).flat_map(|y| (left..left + width).map(move |x| [x, y]));
        // Most texels are like the one before, and need no decoding.
        let mut last_fitting: &[u8] = &[];
        let mut differing = all.filter(|&pixel| {
            let texel = self.texel(pixel);
            if texel != last_fitting && self.fits(texel, tolerances) {
                last_fitting = texel;
            }
            texel != last_fitting
        });
        let first @ [x, y] = differing.next()?;
        let got = self.colour(self.texel(first));
        Some(Difference {
            place: Some(format!("pixel ({x}, {y})")),
            expected: self.expected(),
            got: self.listed(|at| ((got[at] * 255.0 * 100.0).round() / 100.0).to_string()),
            extent: extent(1 + differing.count(), width as usize * height as usize, "pixels"),
        })
    }

    fn expected(&self) -> String {
        let colour = self.listed(|at| self.probe.colour[at].to_string());
        match self.probe.tolerances {
            Some(tolerances) => format!("{colour} within {}", self.listed(|at| tolerances[at].to_string())),
            None => colour,
        }
    }

    fn listed(&self, channel: impl Fn(usize) -> String) -> String {
        self.channels.iter().map(|&at| channel(at)).collect::<Vec<_>>().join(" ")
    }
}
