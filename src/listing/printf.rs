//! The format strings of `debugPrintfEXT`.

use crate::error::{Result, bail, ensure};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    Field(Field),
}

/// `%8.3v2lf`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    flags: String,
    width: usize,
    precision: Option<usize>,
    pub components: u32,
    /// Each component has 64 bits.
    pub long: bool,
    conversion: char,
}

/// The greatest width and precision of a field.
const WIDEST: usize = 200;
const LONGEST_FORMAT: usize = 1 << 20;

pub(crate) fn parse(format: &str) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = Rest(format);
    loop {
        pieces.push(Piece::Text(rest.take_while(|c| c != '%').to_owned()));
        if !rest.skip('%') {
            return Ok(pieces);
        }
        if rest.skip('%') {
            pieces.push(Piece::Text("%".into()));
            continue;
        }
        let Some(field) = rest.field().filter(|field| field.conversion != 's') else {
            bail!("the format {format:?} has a field that debugPrintfEXT lacks");
        };
        let fits = (1..=4).contains(&field.components) && field.width.max(field.precision.unwrap_or(0)) <= WIDEST;
        ensure!(fits, "the format {format:?} has a field of an impossible size");
        pieces.push(Piece::Field(field));
    }
}

/// A format with each `%s` replaced by its text, which is known at translation. `text_of` takes the field's number.
pub(crate) fn with_strings<'t>(format: &str, mut text_of: impl FnMut(usize) -> Result<&'t str>) -> Result<String> {
    let (mut whole, mut rest, mut fields) = (String::new(), Rest(format), 0);
    loop {
        whole.push_str(rest.take_while(|c| c != '%'));
        let from_percent = rest.0;
        if !rest.skip('%') {
            return Ok(whole);
        }
        let field = if rest.skip('%') { None } else { rest.field() };
        match &field {
            Some(field @ Field { conversion: 's', width: ..=WIDEST, .. }) => {
                whole.push_str(&field.text(text_of(fields)?).replace('%', "%%"));
            }
            _ => whole.push_str(&from_percent[..from_percent.len() - rest.0.len()]),
        }
        fields += usize::from(field.is_some());
        ensure!(whole.len() <= LONGEST_FORMAT, "a format with its strings is past the limit of {LONGEST_FORMAT} bytes");
    }
}

/// What is left to read of a format.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, after) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = after;
        taken
    }

    fn skip(&mut self, wanted: char) -> bool {
        let Some(after) = self.0.strip_prefix(wanted) else { return false };
        self.0 = after;
        true
    }

    /// As in C, no digits are 0. Too many give the greatest number.
    fn number(&mut self) -> u32 {
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => 0,
            digits => digits.parse().unwrap_or(u32::MAX),
        }
    }

    /// Reads what follows a `%`.
    fn field(&mut self) -> Option<Field> {
        let flags = self.take_while(|c| "-+ #0".contains(c)).to_owned();
        let width = self.number() as usize;
        let precision = self.skip('.').then(|| self.number() as usize);
        let components = if self.skip('v') { self.number() } else { 1 };
        let long_before = !self.take_while(|c| c == 'l').is_empty();
        let conversion = "diuoxXaAeEfFgGps".chars().find(|&conversion| self.skip(conversion))?;
        let long_after = conversion == 'u' && self.skip('l');
        Some(Field {
            flags,
            width,
            precision,
            components,
            long: long_before || long_after || conversion == 'p',
            conversion,
        })
    }
}

pub(crate) fn fields(pieces: &[Piece]) -> impl Iterator<Item = &Field> {
    pieces.iter().filter_map(|piece| if let Piece::Field(field) = piece { Some(field) } else { None })
}

/// The slots that the fields read.
pub(crate) fn slots(pieces: &[Piece]) -> u32 {
    fields(pieces).map(|field| if field.long { 2 * field.components } else { field.components }).sum()
}

pub(crate) fn render(pieces: &[Piece], mut words: impl Iterator<Item = u32>) -> String {
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(literal) => text.push_str(literal),
            Piece::Field(field) => {
                for component in 0..field.components {
                    let mut next = || u64::from(words.next().unwrap_or(0));
                    let bits = if field.long { next() | next() << 32 } else { next() };
                    if component > 0 {
                        text.push_str(", ");
                    }
                    text.push_str(&field.padded(bits));
                }
            }
        }
    }
    text
}

impl Field {
    fn text(&self, text: &str) -> String {
        let (width, most) = (self.width, self.precision.unwrap_or(usize::MAX));
        let text: String = text.chars().take(most).collect();
        if self.flags.contains('-') { format!("{text:<width$}") } else { format!("{text:>width$}") }
    }

    fn padded(&self, bits: u64) -> String {
        let (mut number, width) = (self.number(bits), self.width);
        if self.conversion.is_uppercase() {
            number = number.to_uppercase();
        }
        let (sign, digits) = match number.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None => (["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or(""), &*number),
        };
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{:<width$}", format!("{sign}{digits}")),
            (_, true) => format!("{sign}{digits:0>0$}", width.saturating_sub(sign.len())),
            _ => format!("{:>width$}", format!("{sign}{digits}")),
        }
    }

    fn number(&self, bits: u64) -> String {
        let real = if self.long { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        let signed = if self.long { bits as i64 } else { (bits as i32).into() };
        let (digits, places) = (self.precision.unwrap_or(1), self.precision.unwrap_or(6));
        match self.conversion.to_ascii_lowercase() {
            'd' | 'i' => format!("{}{:0digits$}", if signed < 0 { "-" } else { "" }, signed.unsigned_abs()),
            'u' => format!("{bits:0digits$}"),
            'p' => format!("{bits:#x}"),
            'o' => format!("{bits:0digits$o}"),
            'x' => format!("{}{bits:0digits$x}", if self.flags.contains('#') { "0x" } else { "" }),
            _ if !real.is_finite() => real.to_string().to_lowercase(),
            'f' => format!("{real:.places$}"),
            'e' => {
                let (mantissa, exponent) = scientific(real, places);
                format!("{mantissa}e{exponent:+03}")
            }
            'g' => shortest(real, places.max(1)),
            _ => hexadecimal(real),
        }
    }
}

fn scientific(real: f64, places: usize) -> (String, i32) {
    let text = format!("{real:.places$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

/// C's `%g`.
pub(crate) fn shortest(real: f64, digits: usize) -> String {
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match scientific(real, digits - 1) {
        (_, exponent) if (-4..digits as i32).contains(&exponent) => {
            trimmed(&format!("{real:.*}", (digits as i32 - 1 - exponent) as usize))
        }
        (mantissa, exponent) => format!("{}e{exponent:+03}", trimmed(&mantissa)),
    }
}

fn hexadecimal(real: f64) -> String {
    let (biased, fraction) = ((real.to_bits() >> 52 & 0x7FF) as i32, real.to_bits() << 12 >> 12);
    let exponent = if real == 0.0 { 0 } else { biased.max(1) - 1023 };
    let digits = format!("{}.{fraction:013x}", biased.min(1));
    let sign = if real.is_sign_negative() { "-" } else { "" };
    format!("{sign}0x{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, words: &[u32]) -> String {
        let pieces = parse(format).unwrap();
        assert_eq!(slots(&pieces) as usize, words.len());
        render(&pieces, words.iter().copied())
    }

    #[test]
    fn fields_print_as_in_c() {
        let x = 1.5f32.to_bits();
        assert_eq!(printed("%f %.2e %g %a 100%%", &[x; 4]), "1.500000 1.50e+00 1.5 0x1.8p+0 100%");
        assert_eq!(printed("%05d|%-4u|%#x|%X", &[-42i32 as u32, 7, 255, 255]), "-0042|7   |0xff|FF");
        assert_eq!(printed("%1.1v2f %lu", &[x, f32::NAN.to_bits(), 0, 1]), "1.5, nan 4294967296");
    }

    #[test]
    fn strings_go_into_the_format() {
        let texts = ["", "50%", "left", "cut off"];
        let format = with_strings("%d%% %s|%-6s|%5.3s|%", |field| Ok(texts[field])).unwrap();
        assert_eq!(format, "%d%% 50%%|left  |  cut|%");
    }

    #[test]
    fn unknown_fields_are_refused() {
        for format in ["%s", "%v9f", "%", "%201d", "%99999999999999999999999d"] {
            assert!(parse(format).is_err(), "{format}");
        }
    }
}
