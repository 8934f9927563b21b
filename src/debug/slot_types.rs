//! Works out the types of the slots that a trace shows.

use rustc_hash::FxHashMap;

use crate::listing::{
    Arg, Dialect, Instruction, LaneOp, Listing, Math, MemoryOp, MoveOp, Number, Op, Scalar, Slots, Space, Type,
};

/// Slots without a name have no type, so each takes that of the op or the slot that it was last written from.
pub(super) struct SlotTypes<'a> {
    listing: &'a Listing,
    last_written: FxHashMap<(Space, u32), Scalar>,
}

impl<'a> SlotTypes<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        Self { listing, last_written: FxHashMap::default() }
    }

    /// The numbers in the slots that an instruction shows. Instructions must come in the order that they ran.
    pub fn read(&mut self, instruction: &Instruction, words: &[u32]) -> Vec<Number> {
        let Some(shown) = instruction.shown() else { return Vec::new() };
        let is_result = instruction.written().next() == Some(shown);
        let mut numbers = Vec::new();
        let mut at = 0;
        while at < words.len() {
            let slot = shown.part(at as u32, 1);
            let known =
                if is_result && !self.is_declared(slot) { self.made_by(instruction, at as u32) } else { self.of(slot) };
            let scalar = known.filter(|&scalar| could_be(scalar, &words[at..])).unwrap_or_else(|| guess(words[at]));
            for part in slot.start..slot.start + scalar.slots() {
                match known {
                    Some(_) => self.last_written.insert((slot.space, part), scalar),
                    None => self.last_written.remove(&(slot.space, part)),
                };
            }
            numbers.push(scalar.read_slots(&words[at..][..scalar.slots() as usize]));
            at += scalar.slots() as usize;
        }
        numbers
    }

    fn is_declared(&self, slots: Slots) -> bool {
        slots.space == Space::Variable && self.listing.dialect == Dialect::Declared
    }

    fn of(&self, slots: Slots) -> Option<Scalar> {
        match slots.space {
            Space::Buffer(index) => Some(self.listing.resources[index as usize].shape()?.cell(slots.start)?.scalar),
            _ if self.is_declared(slots) => Some(self.listing.scalar_of(slots)),
            _ => self.last_written.get(&(slots.space, slots.start)).copied(),
        }
    }

    /// The type of the result's slot at this offset.
    fn made_by(&self, instruction: &Instruction, offset: u32) -> Option<Scalar> {
        use Math::*;
        // The result is the first operand, and its sources follow.
        let source = |number: usize| match instruction.args.get(1 + number)? {
            Arg::Slots(slots) => self.of(slots.part(offset.min(slots.len - 1), 1)),
            _ => None,
        };
        let (first, second, third) = (source(0), source(1), source(2));
        match instruction.op() {
            Op::Lanes(LaneOp::Ballot | LaneOp::Partition | LaneOp::Index | LaneOp::Size | LaneOp::First) => {
                Some(Scalar::Uint(32))
            }
            Op::Memory(MemoryOp::AddressOf) => Some(Scalar::Address),
            Op::Mask(_) | Op::Math(Less | LessEqual | Equal | NotEqual) => Some(Scalar::Bool),
            Op::Math(ToFloat | UnpackHalf) => Some(Scalar::Float(32)),
            Op::Math(ToDouble) => Some(Scalar::Float(64)),
            Op::Math(ToLong) => Some(Scalar::Int(64)),
            Op::Math(ToInt | Exponent) => Some(Scalar::Int(32)),
            Op::Math(ToUint | PackHalf) => Some(Scalar::Uint(32)),
            // It picks one of two values of any type, by the first.
            Op::Math(Mix) if instruction.ty == Type::Int => second.or(third),
            // A boolean may be a mask for a value of any type.
            Op::Math(And | Or | Xor) => second.filter(|it| *it != Scalar::Bool).or(first),
            Op::Move(MoveOp::Swizzle) => first,
            // The rest go by the table: an op gives the type in its name, and one without passes its source on.
            _ if instruction.row.types.is_empty() => first,
            _ => Some(instruction.ty.scalar()),
        }
    }
}

fn could_be(scalar: Scalar, words: &[u32]) -> bool {
    scalar.slots() as usize <= words.len() && (scalar != Scalar::Bool || matches!(words[0], 0 | u32::MAX))
}

/// Bits that would be a tiny float or a NaN are more likely a small integer.
fn guess(word: u32) -> Scalar {
    if (word as i32).unsigned_abs() < 1 << 20 { Scalar::Int(32) } else { Scalar::Float(32) }
}
