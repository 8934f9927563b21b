//! Seeded choices, and the words that tend to show faults.

const EDGE_WORDS: [u32; 14] = [0, 1, 2, 7, 8, 15, 31, 32, 33, 256, 0x7FFF_FFFF, 0x8000_0000, 0x8000_0001, u32::MAX];
const EDGE_FLOATS: [f32; 11] =
    [0.5, -0.5, 1.0, 4.0, -1.5, 2.5, 1e-40, 2_147_483_648.0, f32::MAX, f32::INFINITY, f32::NAN];

/// SplitMix64.
pub(super) struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as u32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A constant that many identities look for.
    pub fn neutral_word(&mut self) -> u32 {
        self.pick(&[0, 0, 1, u32::MAX, u32::MAX, 1 << 31, !(1 << 31), 1.0f32.to_bits()])
    }

    pub fn word(&mut self) -> u32 {
        match self.below(5) {
            0 => self.pick(&EDGE_WORDS),
            1 => self.pick(&EDGE_FLOATS).to_bits(),
            2 => (self.bits() as i32 as f32 / 1e8).to_bits(),
            3 => self.bits() | f32::INFINITY.to_bits(),
            _ => self.bits(),
        }
    }
}
