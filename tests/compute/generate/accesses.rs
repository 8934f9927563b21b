//! Loads, stores and atomics that keep to the rule of their memory.

use super::memories::{Owners, RESULTS, Records, Rule};
use super::{Generator, SUMS};
use crate::program::*;

impl Generator<'_> {
    pub fn access(&mut self) {
        let memory = RESULTS + 1 + self.random.below(self.rules.len() - 1);
        self.access_to(memory);
    }

    pub fn access_to(&mut self, memory: usize) {
        match self.rules[memory].clone() {
            Rule::Read => {
                let place = self.any_place(memory);
                self.read(place);
            }
            Rule::Accumulate(op) => {
                let place = self.any_place(memory);
                let operand = if self.random.percent(30) { self.number(1) } else { self.value() };
                let place = self.one_scalar_of(place);
                self.block.push(Statement::Atomic { place, op, operand, old: None });
            }
            Rule::Mark(word) => {
                let place = self.any_place(memory);
                let values = vec![self.number(word); self.scalars_in(&place) as usize];
                self.block.push(Statement::Store(place, values));
            }
            Rule::Own(records @ Records { owners: Owners::Leader(leader), .. }) => {
                let is_leader = self.local_index().is(Comparison::IEqual, leader);
                self.only_if(is_leader, |this| this.work_on(|this| this.own_place(memory, &records)));
            }
            Rule::Own(records) => self.work_on(|this| this.own_place(memory, &records)),
            Rule::Private => self.work_on(|this| this.any_place(memory)),
        }
    }

    /// A few accesses of any kind, which often meet the same bytes.
    fn work_on(&mut self, mut place: impl FnMut(&mut Self) -> Place) {
        for _ in 0..self.random.pick(&[1, 1, 2, 3]) {
            let place = place(self);
            let is_shared = self.program.memories[place.memory].space != Space::Function;
            match self.below(8) {
                0 | 1 if is_shared && self.view_of(&place).scalar == Scalar::U32 => self.own_atomic(place),
                2 | 3 => self.read(place),
                4 => self.update(place),
                5 => self.copy_to(place),
                _ => self.write(place),
            }
        }
    }

    fn view_of(&self, place: &Place) -> View {
        self.program.memories[place.memory].views[place.view]
    }

    fn scalars_in(&self, place: &Place) -> u32 {
        self.view_of(place).scalars_in(&place.part)
    }

    fn any_place(&mut self, memory: usize) -> Place {
        let view = self.random.below(self.program.memories[memory].views.len());
        let index = self.index(self.program.memories[memory].length(view));
        Place { memory, view, index, part: self.part(self.program.memories[memory].views[view]) }
    }

    fn own_place(&mut self, memory: usize, records: &Records) -> Place {
        let number = self.random.below(self.program.memories[memory].views.len());
        let view = self.program.memories[memory].views[number];
        let first = records.number.clone() * records.spacing + records.shift.clone();
        let record = first + self.choice(records.count) * records.step;
        let elements = records.bytes / view.stride;
        let index = record * elements + self.choice(elements);
        Place { memory, view: number, index: self.perhaps_far(index), part: self.part(view) }
    }

    /// A number below `count`.
    fn choice(&mut self, count: u32) -> Expression {
        match self.below(6) {
            _ if count == 1 => 0.into(),
            0 => self.sum() % count,
            1 | 2 => self.counter().with(Binary::UMin, count - 1),
            _ => self.below(count).into(),
        }
    }

    fn field(&mut self, view: View) -> Expression {
        match view.element {
            Element::Array(length) if self.random.percent(70) => self.index(length),
            _ => self.below(view.fields()).into(),
        }
    }

    fn part(&mut self, view: View) -> Part {
        match self.below(4) {
            0 => Part::Component(self.field(view), self.below(view.components)),
            1 => Part::Field(self.field(view)),
            _ if view.fields() > 4 => Part::Field(self.field(view)),
            _ => Part::Whole,
        }
    }

    fn one_scalar_of(&mut self, place: Place) -> Place {
        let view = self.view_of(&place);
        Place { part: Part::Component(self.field(view), self.below(view.components)), ..place }
    }

    pub fn load(&mut self, place: Place) -> Vec<Expression> {
        let variables = self.new_variables(self.scalars_in(&place));
        self.block.push(Statement::Load(place, variables.clone()));
        variables.map(Expression::Variable).collect()
    }

    /// Mixes the values into a sum, so that a wrong one shows in the results.
    pub fn keep(&mut self, values: Vec<Expression>) {
        let sum = self.random.below(SUMS);
        let mixed = values.into_iter().fold(Expression::Variable(sum), |sum, value| sum * 31 + value);
        self.block.push(Statement::Assign(sum, mixed));
    }

    pub fn read(&mut self, place: Place) {
        let values = self.load(place);
        self.keep(values);
    }

    pub fn write(&mut self, place: Place) {
        let value = self.value();
        let values = (0..self.scalars_in(&place)).map(|at| value.clone() + at).collect();
        self.block.push(Statement::Store(place, values));
    }

    fn update(&mut self, place: Place) {
        let change = self.value();
        let values = self.load(place.clone()).into_iter().map(|old| old * 3 + change.clone()).collect();
        self.block.push(Statement::Store(place, values));
    }

    /// Stores what was just loaded from an input, with no arithmetic between.
    fn copy_to(&mut self, place: Place) {
        let source = self.any_place(RESULTS + 1);
        let values = self.load(source).into_iter().cycle().take(self.scalars_in(&place) as usize).collect();
        self.block.push(Statement::Store(place, values));
    }

    fn own_atomic(&mut self, place: Place) {
        use Atomic::*;
        let place = self.one_scalar_of(place);
        let op = if self.random.percent(25) {
            let present = self.load(place.clone()).remove(0);
            CompareExchange(present + self.sum() % 2)
        } else {
            self.random.pick(&[IAdd, ISub, And, Or, Xor, UMin, UMax, SMin, SMax, Exchange])
        };
        let (operand, old) = (self.value(), self.new_variables(1).start);
        self.block.push(Statement::Atomic { place, op, operand, old: Some(old) });
        self.keep(vec![Expression::Variable(old)]);
    }

    /// An invocation does this as it ends.
    pub fn store_sums(&mut self) {
        let Rule::Own(records) = &self.rules[RESULTS] else { unreachable!("the rule of the results never changes") };
        let place = Place { memory: RESULTS, view: 0, index: records.number.clone(), part: Part::Whole };
        let hash = (0..SUMS).map(Expression::Variable).reduce(|hash, sum| hash * 31 + sum);
        self.block.push(Statement::Store(place, Vec::from_iter(hash)));
    }
}
