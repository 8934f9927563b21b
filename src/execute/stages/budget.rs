//! Holds each invocation to the loop budget.
//!
//! A kernel counts each lane's rounds, but tests only one number for the whole group: its fuel. The group gets no more
//! fuel than its busiest lane has left, so no lane passes the budget unseen, whichever lanes run together.

/// The most loop rounds between two looks at the budget and at whether to stop.
pub(super) const FUEL: u64 = 1 << 14;

/// What the lanes of one group have spent since its start.
pub(super) struct Meter {
    pub budget: u64,
    /// For each lane. It is empty until the first reading.
    spent: Vec<u64>,
    /// Rounds in which no lane was on. Only a listing written by hand goes on with those.
    idle: u64,
    fuel: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Spender {
    pub lane: usize,
    pub rounds: u64,
}

impl Meter {
    pub fn new(budget: u64) -> Self {
        Self { budget, spent: Vec::new(), idle: 0, fuel: 0 }
    }

    /// Forgets what was spent, and gives the first fuel.
    pub fn start(&mut self) -> i32 {
        self.spent.clear();
        (self.idle, self.fuel) = (0, self.budget.min(FUEL));
        self.fuel as i32
    }

    /// Takes the kernel's counts when the fuel has run out. Gives more, or none if the budget is passed.
    pub fn read(&mut self, counts: &[u32]) -> Option<i32> {
        self.spent.resize(counts.len(), 0);
        let mut has_grown = false;
        for (spent, &count) in self.spent.iter_mut().zip(counts) {
            // A count has 32 bits and may wrap. In a sweep it also falls, since each tile starts from zero.
            let change = count.wrapping_sub(*spent as u32) as i32;
            *spent = spent.saturating_add_signed(change.into());
            has_grown |= change > 0;
        }
        if !has_grown {
            self.idle += self.fuel + 1;
        }
        self.fuel = self.budget.checked_sub(self.busiest().rounds)?.min(FUEL);
        (self.idle <= self.budget.max(FUEL)).then_some(self.fuel as i32)
    }

    /// The first of the lanes that have spent the most.
    pub fn busiest(&self) -> Spender {
        let spenders = self.spent.iter().enumerate().map(|(lane, &rounds)| Spender { lane, rounds });
        spenders.rev().max_by_key(|spender| spender.rounds).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuel_is_what_the_busiest_lane_has_left() {
        let mut meter = Meter::new(100);
        assert_eq!(meter.start(), 100);
        assert_eq!(meter.read(&[60, 41, 60]), Some(40));
        assert_eq!(meter.read(&[60, 82, 60]), Some(18));
        assert_eq!(meter.read(&[60, 100, 61]), Some(0));
        assert_eq!(meter.read(&[60, 101, 61]), None);
        assert_eq!(meter.busiest(), Spender { lane: 1, rounds: 101 });
    }

    #[test]
    fn a_budget_may_be_longer_than_a_count() {
        let mut meter = Meter::new(5 << 30);
        let readings = (1..=6u64).map(|step| meter.read(&[(step << 30) as u32]).is_some());
        assert!(readings.eq([true, true, true, true, true, false]));
    }

    #[test]
    fn a_loop_that_turns_with_no_lane_on_is_stopped_too() {
        let mut meter = Meter::new(3 * FUEL);
        meter.start();
        assert_eq!(std::iter::repeat_with(|| meter.read(&[0, 0])).take(9).position(|fuel| fuel.is_none()), Some(2));
    }
}
