//! Makes one texel of several samples.

use super::{Format, mipmap};

/// Each of `samples` is a row of texels, as `out` is. Integers and depths take the first sample, and others the mean.
pub(crate) fn resolve(format: Format, samples: &[&[u32]], out: &mut [u32]) {
    out.copy_from_slice(samples[0]);
    if format.is_integer() || format.is_depth() {
        return;
    }
    let (channels, words) = (format.channels(), format.texel_words());
    for (at, texel) in out.chunks_exact_mut(words).enumerate() {
        let of_each = || samples.iter().map(|sample| &sample[at * words..][..words]);
        // Most pixels lie inside one primitive.
        if of_each().all(|sample| sample.iter().eq(&*texel)) {
            continue;
        }
        let mean = |channel| of_each().map(|sample| mipmap::read(channel, sample)).sum::<f64>() / samples.len() as f64;
        let means = channels.map(|channel| channel.map_or(0.0, mean));
        texel.fill(0);
        mipmap::write(channels, means, texel);
    }
}
