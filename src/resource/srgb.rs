//! The sRGB curve for 8-bit codes, computed without the platform's `pow`.

/// The linear value of each code, as the bits of a float.
pub(crate) static LINEAR: [u32; 256] = table(0.0);

/// The linear value from which on the next code is the nearer one.
static THRESHOLDS: [u32; 256] = table(0.5);

const fn table(offset: f64) -> [u32; 256] {
    let mut table = [0; 256];
    let mut code = 0;
    while code < table.len() {
        table[code] = (to_linear((code as f64 + offset) / 255.0) as f32).to_bits();
        code += 1;
    }
    table
}

const fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        return encoded / 12.92;
    }
    // x^2.4 is x^2 times the fifth root of x^2, which Newton's method finds.
    let base = (encoded + 0.055) / 1.055;
    let square = base * base;
    let (mut root, mut step) = (1.0, 0);
    while step < 16 {
        root = (4.0 * root + square / (root * root * root * root)) / 5.0;
        step += 1;
    }
    square * root
}

pub(super) fn encode(linear: f64) -> u32 {
    THRESHOLDS[..255].partition_point(|&bits| f64::from(f32::from_bits(bits)) <= linear) as u32
}
