//! Sums of products with no rounding at all, as a model for the instructions that round them once.

/// The layout of a kind of float.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

pub const HALF: Kind = Kind { exponent_bits: 5, fraction_bits: 10 };
pub const BFLOAT: Kind = Kind { exponent_bits: 8, fraction_bits: 7 };
pub const FLOAT: Kind = Kind { exponent_bits: 8, fraction_bits: 23 };
pub const DOUBLE: Kind = Kind { exponent_bits: 11, fraction_bits: 52 };

/// `mantissa * 2^exponent`
#[derive(Clone, Copy)]
pub struct Term {
    pub mantissa: i128,
    pub exponent: i32,
}

impl Term {
    pub fn times(self, other: Term) -> Term {
        Term { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl Kind {
    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// Of a finite number.
    pub fn term(self, bits: u64) -> Term {
        let (biased, fraction) = ((bits & !self.sign()) >> self.fraction_bits, bits & ((1 << self.fraction_bits) - 1));
        let magnitude = i128::from(fraction | u64::from(biased > 0) << self.fraction_bits);
        let mantissa = if bits & self.sign() == 0 { magnitude } else { -magnitude };
        Term { mantissa, exponent: self.least_exponent() + biased.max(1) as i32 - 1 }
    }

    /// The bits of the sum, rounded toward zero or else to nearest even. None if it is zero, whose sign has other rules.
    pub fn rounded(self, terms: &[Term], toward_zero: bool) -> Option<u64> {
        let lowest = terms.iter().map(|term| term.exponent).min()?.min(self.least_exponent() - 1);
        let (is_negative, digits) = match binary_digits(terms, lowest, 1) {
            Some(digits) => (false, digits),
            None => (true, binary_digits(terms, lowest, -1)?),
        };
        let top = digits.iter().rposition(|&digit| digit)? as i32 + lowest;
        let last_place = (top - self.fraction_bits as i32).max(self.least_exponent());
        let (lost, kept) = digits.split_at(((last_place - lowest) as usize).min(digits.len()));
        let mantissa = kept.iter().rev().fold(0u64, |bits, &digit| bits << 1 | u64::from(digit));
        let (&half, rest) = lost.split_last()?;
        let goes_up = !toward_zero && half && (mantissa % 2 == 1 || rest.contains(&true));
        // The leading one of a normal number carries into the exponent's field.
        let field = ((last_place - self.least_exponent()) as u64).min(1 << self.exponent_bits);
        let magnitude = (field << self.fraction_bits) + mantissa + u64::from(goes_up);
        Some(magnitude.min(self.infinity() - u64::from(toward_zero)) | if is_negative { self.sign() } else { 0 })
    }
}

/// Of `sign` times the sum, from the place `lowest` up. None if that is negative.
fn binary_digits(terms: &[Term], lowest: i32, sign: i128) -> Option<Vec<bool>> {
    let highest = terms.iter().map(|term| term.exponent).max()?.max(0) + 128;
    let mut carry = 0i128;
    let digit = |place: i32| {
        carry += terms.iter().filter(|term| term.exponent == place).map(|term| sign * term.mantissa).sum::<i128>();
        let digit = carry & 1 == 1;
        carry >>= 1;
        digit
    };
    let digits = (lowest..highest).map(digit).collect();
    (carry == 0).then_some(digits)
}
