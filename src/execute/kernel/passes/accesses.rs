//! Gives each read and store the fastest [`Spread`] that the shape of its index allows.
//!
//! A record's members are fetched together: each quad reads the words of one of its lanes, four times over, and a
//! transposition gives every lane its own. Stores go the other way.

use rustc_hash::FxHashMap;

use super::dead;
use super::records::{self, Index, MOST_WORDS, Record, without_needless_clamp};
use super::replay::{Copies, Replacements, replay_with};
use super::shapes::{Shape, shapes};
use crate::execute::kernel::{Builder, Code, Half, NOWHERE, Op, Place, Spread, ValueId};

type Rows = [ValueId; MOST_WORDS];

pub(in crate::execute::kernel) fn shaped(code: Code) -> Code {
    if !code.insts.iter().any(|inst| matches!(inst.op, Op::Read(..) | Op::Store(..))) {
        return code;
    }
    let (needed, shapes, builder) = (dead::needed(&code), shapes(&code), Builder::default());
    let mut records = records::read(&code, &needed, &shapes);
    records.extend(records::stored(&code, &needed, &shapes));
    let record_of = records.iter().flat_map(|record| record.members.iter().map(move |&member| (member, record)));
    let mut shaper = Shaper {
        code: &code,
        shapes,
        builder: &builder,
        record_of: record_of.collect(),
        fetched: FxHashMap::default(),
    };
    replay_with(&code, &Replacements::default(), &builder, &mut |value, copy_of| shaper.rewrite(value, copy_of));
    builder.finish()
}

struct Shaper<'a> {
    code: &'a Code,
    shapes: Vec<Shape>,
    builder: &'a Builder,
    record_of: FxHashMap<ValueId, &'a Record>,
    /// The words of records in writable memory, by their first member. The builder shares only constant memory's.
    fetched: FxHashMap<ValueId, Rows>,
}

impl Shaper<'_> {
    fn rewrite(&mut self, value: ValueId, copy_of: Copies) -> Option<ValueId> {
        let inst = self.code[value];
        let [index, stored, mask, _] = inst.args;
        Some(match (inst.op, self.record_of.get(&value).copied()) {
            (Op::Read(..), Some(record)) => {
                let member = Index::of(self.code, index).offset - record.start.offset;
                self.read_record(record, copy_of)[member as usize]
            }
            (Op::Store(..), Some(record)) => {
                if record.members.last() == Some(&value) {
                    self.store_record(record, copy_of(mask), copy_of);
                }
                ValueId::default()
            }
            (Op::Read(memory, Place::ANY), None) => {
                let (index, place) = self.place(index, Shape::Likely(0));
                self.emit(Op::Read(memory, place), &[copy_of(index)])
            }
            (Op::Store(memory, Place::ANY), None) => {
                let (index, place) = self.place(index, Shape::Likely(1));
                self.emit(Op::Store(memory, place), &[index, stored, mask].map(copy_of))
            }
            _ => return None,
        })
    }

    fn emit(&self, op: Op, operands: &[ValueId]) -> ValueId {
        self.builder.emit(op, operands).value
    }

    /// `flattest` is the shape that is just worth testing for [`Spread::Near`].
    fn place(&self, index: ValueId, flattest: Shape) -> (ValueId, Place) {
        let Index { base, offset } = Index::of(self.code, index);
        let whole = without_needless_clamp(self.code, index);
        match self.shapes[base.index()] {
            Shape::Sure(0) => (base, Place { spread: Spread::Same, offset }),
            Shape::Sure(1) => (base, Place { spread: Spread::Run, offset }),
            shape if shape == Shape::Likely(1) || shape == flattest => {
                (whole, Place { spread: Spread::Near, offset: 0 })
            }
            _ => (whole, Place::ANY),
        }
    }

    fn read_record(&mut self, record: &Record, copy_of: Copies) -> Rows {
        if let Some(&words) = self.fetched.get(&record.members[0]) {
            return words;
        }
        let words = self.transposed(std::array::from_fn(|lane| {
            let spread = Spread::Quad { lane: lane as u8, words: MOST_WORDS as u8 };
            let place = Place { spread, offset: record.start.offset };
            self.emit(Op::Read(record.memory, place), &[copy_of(record.start.base)])
        }));
        if !record.memory.constant {
            self.fetched.insert(record.members[0], words);
        }
        words
    }

    fn store_record(&self, record: &Record, mask: ValueId, copy_of: Copies) {
        let (builder, words) = (self.builder, record.members.len());
        let members = std::array::from_fn(|word| copy_of(self.code[record.members[word % words]].args[1]));
        // One select does for the masks of all four stores.
        let index = builder.wrap(mask).select(builder.wrap(copy_of(record.start.base)), NOWHERE);
        for (lane, row) in (0..).zip(self.transposed(members)) {
            let place = Place { spread: Spread::Quad { lane, words: words as u8 }, offset: record.start.offset };
            self.emit(Op::Store(record.memory, place), &[index.value, row, builder.word(u32::MAX).value]);
        }
    }

    /// Within each quad.
    fn transposed(&self, [a, b, c, d]: Rows) -> Rows {
        let unzipped = |first, second| [Half::Low, Half::High].map(|half| self.emit(Op::Unzip(half), &[first, second]));
        let ([even_ab, odd_ab], [even_cd, odd_cd]) = (unzipped(a, b), unzipped(c, d));
        let ([first, third], [second, fourth]) = (unzipped(even_ab, even_cd), unzipped(odd_ab, odd_cd));
        [first, second, third, fourth]
    }
}
