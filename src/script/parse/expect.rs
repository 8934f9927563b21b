//! `EXPECT`

use super::Parser;
use crate::error::{Result, ensure};
use crate::script::model::{Expectation, Measure, Probe, Relation, Tolerance};
use crate::script::number;
use crate::script::tokens::unknown;

const RELATIONS: [(&str, Relation); 6] = [
    ("EQ", Relation::Equal),
    ("NE", Relation::NotEqual),
    ("LT", Relation::Less),
    ("LE", Relation::LessOrEqual),
    ("GT", Relation::Greater),
    ("GE", Relation::GreaterOrEqual),
];

impl Parser<'_> {
    /// What follows the buffer's name.
    pub(super) fn expectation(&mut self) -> Result<Expectation> {
        match self.tokens.word("`IDX` or a comparison of buffers")? {
            "IDX" => {
                let first = self.tokens.unsigned()?;
                match self.tokens.peek().and_then(number::parse) {
                    Some(_) => self.probe(first).map(Expectation::Pixels),
                    None => self.values(first as usize),
                }
            }
            "EQ_BUFFER" => self.buffer_name().map(Expectation::SameAs),
            "RMSE_BUFFER" => self.near(Measure::RootMeanSquare),
            "EQ_HISTOGRAM_EMD_BUFFER" => self.near(Measure::Histogram),
            word => Err(unknown("comparison", word, ["IDX", "EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"])),
        }
    }

    fn near(&mut self, measure: Measure) -> Result<Expectation> {
        let other = self.buffer_name()?;
        self.tokens.expect("TOLERANCE")?;
        Ok(Expectation::Near { other, measure, tolerance: self.tokens.float()? })
    }

    fn values(&mut self, offset: usize) -> Result<Expectation> {
        let tolerances = self.tolerances(4)?;
        let mut relation = self.tokens.choice("comparison", &RELATIONS)?;
        if !tolerances.is_empty() {
            ensure!(relation == Relation::Equal, "`TOLERANCE` is only for `EQ`");
            relation = Relation::Within(self.first_of(&tolerances));
        }
        let mut values = vec![self.tokens.number()?];
        while self.tokens.peek().is_some() {
            values.push(self.tokens.number()?);
        }
        Ok(Expectation::Values { offset, relation, values })
    }

    fn probe(&mut self, x: u32) -> Result<Probe> {
        let origin = [x, self.tokens.unsigned()?];
        self.tokens.expect("SIZE")?;
        let size = [self.tokens.positive()?, self.tokens.positive()?];
        let channels = self.tokens.choice("comparison", &[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
        let colour = (0..channels).map(|_| self.tokens.byte()).collect::<Result<_>>()?;
        let tolerances = match self.tolerances(channels)?[..] {
            [] => None,
            [red, green, blue, alpha] => Some([red, green, blue, alpha]),
            ref fewer => Some([self.first_of(fewer); 4]),
        };
        Ok(Probe { origin, size, colour, tolerances })
    }

    /// Empty unless `TOLERANCE` comes next.
    fn tolerances(&mut self, most: usize) -> Result<Vec<Tolerance>> {
        if !self.tokens.accept("TOLERANCE") {
            return Ok(Vec::new());
        }
        let mut tolerances = vec![self.tolerance()?];
        while self.tokens.peek().and_then(amount).is_some() {
            tolerances.push(self.tolerance()?);
        }
        ensure!(tolerances.len() <= most, "`TOLERANCE` takes at most {most} numbers here");
        Ok(tolerances)
    }

    fn tolerance(&mut self) -> Result<Tolerance> {
        let has_sign = self.tokens.peek().is_some_and(|word| word.ends_with('%'));
        let amount = self.tokens.parsed("a tolerance of at least 0", amount)?;
        Ok(if has_sign || self.tokens.accept("%") { Tolerance::Percent(amount) } else { Tolerance::Absolute(amount) })
    }

    fn first_of(&mut self, tolerances: &[Tolerance]) -> Tolerance {
        if tolerances.iter().any(|it| *it != tolerances[0]) {
            self.remark("as in Amber, the first tolerance is for all the numbers, and the others are ignored".into());
        }
        tolerances[0]
    }
}

fn amount(word: &str) -> Option<f64> {
    Some(number::parse(word.strip_suffix('%').unwrap_or(word))?.as_f64()).filter(|it| *it >= 0.0 && it.is_finite())
}
