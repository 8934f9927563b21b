//! Blends a fragment's colour with the target's, after the framebuffer chapter of the Vulkan specification.

use crate::execute::kernel::{Float, Word};
use crate::execute::pipeline::{Blend, BlendFactor, BlendOp, Equation};
use crate::resource::{Format, Numeric};

const ALPHA: usize = 3;

type Colour<'b> = [Float<'b>; 4];

pub(super) struct Colours<'b> {
    pub source: Colour<'b>,
    pub second_source: Colour<'b>,
    pub destination: Colour<'b>,
    pub constant: Colour<'b>,
}

impl<'b> Colours<'b> {
    pub fn within_range_of(self, format: Format) -> Self {
        let least = match format.numeric() {
            Numeric::Unorm | Numeric::Srgb => 0.0,
            Numeric::Snorm => -1.0,
            Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::SharedExponent => return self,
        };
        let [source, second_source, constant] =
            [self.source, self.second_source, self.constant].map(|colour| colour.map(|it| it.clamp(least, 1.0)));
        Self { source, second_source, constant, ..self }
    }

    pub fn blended(&self, blend: Blend) -> [Word<'b>; 4] {
        std::array::from_fn(|channel| {
            self.channel(if channel == ALPHA { blend.alpha } else { blend.color }, channel).bits()
        })
    }

    fn channel(&self, Equation { src, dst, op }: Equation, channel: usize) -> Float<'b> {
        let (source, destination) = (self.source[channel], self.destination[channel]);
        let (source, destination) = match op {
            BlendOp::Min => return source.min(destination),
            BlendOp::Max => return source.max(destination),
            BlendOp::Add => (source, destination),
            BlendOp::Subtract => (source, -destination),
            BlendOp::ReverseSubtract => (-source, destination),
        };
        // A factor of zero drops even an infinity, as drivers do.
        let sum = match (src, dst) {
            (BlendFactor::Zero, BlendFactor::Zero) => source.builder().float(0.0),
            (BlendFactor::Zero, _) => destination * self.factor(dst, channel),
            (_, BlendFactor::Zero) => source * self.factor(src, channel),
            _ => source.mul_add(self.factor(src, channel), destination * self.factor(dst, channel)),
        };
        sum.canonical()
    }

    fn factor(&self, factor: BlendFactor, channel: usize) -> Float<'b> {
        use BlendFactor::*;
        let Self { source, second_source, destination, constant } = self;
        let [zero, one] = [0.0, 1.0].map(|number| source[0].builder().float(number));
        match factor {
            Zero => zero,
            One => one,
            SrcColor => source[channel],
            OneMinusSrcColor => one - source[channel],
            SrcAlpha => source[ALPHA],
            OneMinusSrcAlpha => one - source[ALPHA],
            DstColor => destination[channel],
            OneMinusDstColor => one - destination[channel],
            DstAlpha => destination[ALPHA],
            OneMinusDstAlpha => one - destination[ALPHA],
            ConstantColor => constant[channel],
            OneMinusConstantColor => one - constant[channel],
            ConstantAlpha => constant[ALPHA],
            OneMinusConstantAlpha => one - constant[ALPHA],
            Src1Color => second_source[channel],
            OneMinusSrc1Color => one - second_source[channel],
            Src1Alpha => second_source[ALPHA],
            OneMinusSrc1Alpha => one - second_source[ALPHA],
            SrcAlphaSaturate if channel == ALPHA => one,
            SrcAlphaSaturate => source[ALPHA].min(one - destination[ALPHA]),
        }
    }
}
