//! The memories of a program, and the rules that keep invocations from racing on them.

use super::Generator;
use super::values::LOCAL_INDEX;
use crate::program::*;

/// The buffer in which each invocation leaves its sums.
pub const RESULTS: usize = 0;

#[derive(Clone)]
pub enum Rule {
    /// Anyone reads anywhere.
    Read,
    /// Anyone does this atomic anywhere, and ignores the result. Their order doesn't matter.
    Accumulate(Atomic),
    /// Anyone stores this word anywhere.
    Mark(u32),
    /// An invocation does anything to its own records.
    Own(Records),
    /// A function's array: anything goes.
    Private,
}

/// An invocation owns the records `number * spacing + k * step + shift`, for each `k` below `count`.
#[derive(Clone)]
pub struct Records {
    /// A multiple of the stride of each view.
    pub bytes: u32,
    /// It differs between any two invocations that have records.
    pub number: Expression,
    pub spacing: u32,
    pub step: u32,
    pub shift: Expression,
    pub count: u32,
    pub owners: Owners,
}

#[derive(Clone, Copy)]
pub enum Owners {
    All,
    /// All, and those of a workgroup trade their numbers at barriers.
    Trading,
    /// In each workgroup, only the invocation with this local index.
    Leader(u32),
}

impl Generator<'_> {
    pub fn add_memories(&mut self) {
        let results = self.buffer(Space::Buffer, vec![View::WORDS], 0, 4 * self.invocations());
        self.add(results, Rule::Own(self.records_of_results()));
        for _ in 0..1 + self.below(2) {
            self.add_input();
        }
        for _ in 0..1 + self.below(2) {
            self.add_output();
        }
        if self.random.percent(35) {
            let bytes = self.random.pick(&[4, 30, 256, 1001]);
            let (memory, rule) = (self.buffer(Space::Buffer, vec![View::WORDS], 0, bytes), self.commuting_rule());
            self.add(memory, rule);
        }
        if self.random.percent(35) {
            let (view, length) = (self.view(Space::Function), self.random.pick(&[2, 4, 9, 40]));
            self.add(array(Space::Function, view, length), Rule::Private);
        }
        let shared = if self.has_barriers { 1 + self.below(2) } else { u32::from(self.random.percent(15)) };
        for _ in 0..shared {
            self.add_workgroup_memory();
        }
    }

    fn add(&mut self, memory: Memory, rule: Rule) -> usize {
        self.program.memories.push(memory);
        self.rules.push(rule);
        self.rules.len() - 1
    }

    fn records_of_results(&self) -> Records {
        let [x, y, z] = [0, 1, 2].map(|axis| Expression::Id(Id::WorkgroupId, axis));
        let [width, height, _] = self.program.grid;
        let number = ((z * height + y) * width + x) * self.workgroup_size() + LOCAL_INDEX;
        Records { bytes: 4, number, spacing: 1, step: 0, shift: 0.into(), count: 1, owners: Owners::All }
    }

    /// It has room for an element of each view, since a run would pad it to that.
    fn buffer(&mut self, space: Space, views: Vec<View>, offset: u32, bytes: u32) -> Memory {
        let bytes = offset + views.iter().map(|view| view.stride).fold(bytes, u32::max);
        Memory { space, bytes: (0..bytes).map(|_| self.random.word() as u8).collect(), offset, views }
    }

    /// A buffer that is about as long as it needs to be, and may end in the middle of anything.
    fn ragged_buffer(&mut self, space: Space, views: Vec<View>, needed: u32) -> Memory {
        let bytes = match self.below(8) {
            0 => self.below(needed),
            1 | 2 => needed.saturating_sub(self.below(70)),
            3 | 4 => needed.saturating_sub(4 * self.below(12)),
            5 => needed + self.below(200),
            _ => needed,
        };
        let offset = self.random.pick(&[0, 0, 0, 4, 16]);
        self.buffer(space, views, offset, bytes)
    }

    fn view(&mut self, space: Space) -> View {
        use Scalar::*;
        if self.random.percent(35) {
            return View::WORDS;
        }
        let scalar = self.random.pick(&[U8, U8, I8, U16, U16, I16, U32, U32, U32, U32, F32, F32, F32]);
        let (components, fields) = (self.random.pick(&[1, 1, 1, 2, 3, 4, 4]), 2 + self.below(2));
        let element = match self.below(6) {
            0 => Element::Struct(fields),
            1 if components == 1 => Element::Array(self.random.pick(&[3, 4, 8, 9])),
            _ => Element::Plain,
        };
        let view = View { scalar, components, element, stride: 0 };
        let is_padded = space.is_buffer() && self.random.percent(if components == 3 { 60 } else { 10 });
        View { stride: view.fields() * view.field_bytes() + u32::from(is_padded) * scalar.bytes(), ..view }
    }

    /// Up to three views of a buffer, and the bytes of a record that they all divide.
    fn aliased_views(&mut self) -> (Vec<View>, u32) {
        let mut views = vec![self.view(Space::Buffer)];
        let record = views[0].stride * self.random.pick(&[1, 1, 1, 1, 2, 4]);
        for _ in 0..self.random.pick(&[0, 2, 6]) {
            views.extend(Some(self.view(Space::Buffer)).filter(|view| record.is_multiple_of(view.stride)));
        }
        views.truncate(3);
        (views, record)
    }

    fn add_input(&mut self) {
        let (views, record) = self.aliased_views();
        let space = self.random.pick(&[Space::ReadOnlyBuffer, Space::ReadOnlyBuffer, Space::Buffer]);
        let memory = self.ragged_buffer(space, views, record * self.invocations());
        self.add(memory, Rule::Read);
    }

    fn add_output(&mut self) {
        let ((views, bytes), size) = (self.aliased_views(), self.workgroup_size());
        let (owners, (number, span)) = match self.below(10) {
            0 => {
                (Owners::Leader(self.random.pick(&[0, size - 1])), (self.workgroup_number(), self.invocations() / size))
            }
            1 | 2 => (Owners::Trading, (self.traded_number(), self.invocations())),
            3 => (Owners::All, self.number_from_a_table()),
            _ => {
                let number = self.global_number();
                (Owners::All, self.permuted(number))
            }
        };
        let records = self.records(bytes, number, span, owners);
        let memory = self.ragged_buffer(Space::Buffer, views, bytes * span * records.count);
        self.add(memory, Rule::Own(records));
    }

    fn add_workgroup_memory(&mut self) {
        let (view, size) = (self.view(Space::Workgroup), self.workgroup_size());
        let length = self.random.pick(&[size, size, size, size + 1, size.div_ceil(2), 2 * size, 3 * size + 2, 1, 16]);
        let memory = self.add(array(Space::Workgroup, view, length), Rule::Read);
        self.rules[memory] = self.next_rule(memory);
    }

    fn records(&mut self, bytes: u32, number: Expression, span: u32, owners: Owners) -> Records {
        let count = self.random.pick(&[1, 1, 1, 2, 3, 4]);
        let (spacing, step) = self.random.pick(&[(count, 1), (1, span)]);
        let shift = self.number_of(&[0, 0, 0, 0, 0, 1, 5, -1i32 as u32, -3i32 as u32, -8i32 as u32]);
        Records { bytes, number, spacing, step, shift, count, owners }
    }

    /// Keeps different numbers different, and below the bound that it gives.
    fn permuted(&mut self, (number, span): (Expression, u32)) -> (Expression, u32) {
        let whole = span.next_power_of_two().max(16);
        match self.below(12) {
            0 => (self.number(span - 1) - number, span),
            1 => ((number + self.number_below(span)) % self.number(span), span),
            2 => (number.with(Binary::BitwiseXor, self.number_below(16)), span.next_multiple_of(16)),
            3 => ((number * self.number_of(&[3, 37])).with(Binary::BitwiseAnd, whole - 1), whole),
            4 => (number * self.number(2), 2 * span),
            _ => (number, span),
        }
    }

    /// The numbers of a workgroup are the same each time, but not who has which.
    fn traded_number(&mut self) -> Expression {
        let (size, index) = (self.workgroup_size(), self.local_index());
        let index = match self.below(3) {
            0 => index,
            1 => self.number(size - 1) - index,
            _ => (index + self.number_below(size)) % size,
        };
        self.workgroup_number() * size + index
    }

    /// Loads it from a new buffer that holds a permutation: a random one, or the identity but for a few swaps.
    fn number_from_a_table(&mut self) -> (Expression, u32) {
        let (index, span) = self.global_number();
        let mut table: Vec<u32> = (0..span).collect();
        match self.random.percent(50) {
            true => self.random.shuffle(&mut table),
            false => (0..3).for_each(|_| table.swap(self.below(span) as usize, self.below(span) as usize)),
        }
        let bytes = table.into_iter().flat_map(u32::to_le_bytes).collect();
        let table = Memory { space: Space::ReadOnlyBuffer, bytes, offset: 0, views: vec![View::WORDS] };
        let memory = self.add(table, Rule::Read);
        (self.load(Place { memory, view: 0, index, part: Part::Whole }).remove(0), span)
    }

    fn commuting_rule(&mut self) -> Rule {
        use Atomic::*;
        match self.random.percent(20) {
            true => Rule::Mark(self.random.word()),
            false => {
                Rule::Accumulate(self.random.pick(&[IAdd, IAdd, IAdd, ISub, And, Or, Xor, UMin, UMax, SMin, SMax]))
            }
        }
    }

    /// For the time after a barrier.
    pub fn next_rule(&mut self, memory: usize) -> Rule {
        let (space, view) = (self.program.memories[memory].space, self.program.memories[memory].views[0]);
        match self.rules[memory].clone() {
            Rule::Own(records @ Records { owners: Owners::Trading, .. }) => {
                Rule::Own(Records { number: self.traded_number(), ..records })
            }
            rule if space != Space::Workgroup => rule,
            Rule::Own(_) | Rule::Accumulate(_) | Rule::Mark(_) if self.random.percent(70) => Rule::Read,
            _ => match self.below(10) {
                0 | 1 => Rule::Read,
                2..5 if view.scalar == Scalar::U32 => self.commuting_rule(),
                5 => {
                    let leader = Owners::Leader(self.below(self.workgroup_size()));
                    Rule::Own(self.records(view.stride, 0.into(), 1, leader))
                }
                _ => {
                    let number = self.local_number();
                    let (number, span) = self.permuted(number);
                    Rule::Own(self.records(view.stride, number, span, Owners::All))
                }
            },
        }
    }
}

fn array(space: Space, view: View, length: u32) -> Memory {
    Memory { space, bytes: vec![0; (length * view.stride) as usize], offset: 0, views: vec![view] }
}
