//! A channel's code, which is the integer or float that a file holds, and the code that a shader's value gets.

use half::f16;

use super::npy::half_bits;
use super::{Channel, Numeric, mipmap, srgb};

impl Channel {
    /// The code of 1.0, if codes are steps between 0 or -1 and that.
    pub fn steps(self) -> Option<f64> {
        match self.numeric {
            Numeric::Unorm | Numeric::Srgb => Some(self.mask().into()),
            Numeric::Snorm => Some((self.mask() / 2).into()),
            Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::SharedExponent => None,
        }
    }

    pub fn code_in(self, texel: &[u32]) -> f64 {
        match self.numeric {
            Numeric::Srgb => (texel[self.word] >> self.shift & self.mask()).into(),
            Numeric::SharedExponent => mipmap::read(self, texel) / f64::from(1 << 24),
            _ => mipmap::read(self, texel),
        }
    }

    /// The code that a value is stored as. Floats of fewer than 16 bits are not rounded.
    pub fn code_of(self, value: f64) -> f64 {
        let steps = self.steps().unwrap_or(1.0);
        match (self.numeric, self.bits) {
            (Numeric::Unorm | Numeric::Snorm, _) if value.is_nan() => 0.0,
            // In single precision, as a picture is drawn.
            (Numeric::Unorm, ..=8) => (value as f32).clamp(0.0, 1.0).mul_add(steps as f32, 0.5).floor().into(),
            (Numeric::Unorm, _) => (value.clamp(0.0, 1.0) * steps).round(),
            (Numeric::Snorm, _) => (value.clamp(-1.0, 1.0) * steps).round(),
            (Numeric::Srgb, _) => srgb::encode(value).into(),
            (Numeric::Float, 32) => (value as f32).into(),
            (Numeric::Float, 16) => f16::from_bits(half_bits(value)).into(),
            (Numeric::Float | Numeric::SharedExponent | Numeric::Uint | Numeric::Sint, _) => value,
        }
    }
}
