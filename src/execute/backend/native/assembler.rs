//! Encodes x86-64 instructions.

use super::opcode::{MOVUPS, MOVUPS_STORE, Opcode};

/// A general register, by its number.
pub(super) type Gpr = u8;
/// A vector register, by its number.
pub(super) type Ymm = u8;

pub(super) const RAX: Gpr = 0;
pub(super) const RCX: Gpr = 1;
pub(super) const RDX: Gpr = 2;

/// `base + 4 * index + offset`. For a gather, the index is a vector register.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Gpr,
    pub index: Option<Gpr>,
    pub offset: i32,
}

impl Address {
    pub fn new(base: Gpr, offset: i32) -> Self {
        Self { base, index: None, offset }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn word(self, index: Gpr) -> Self {
        Self { index: Some(index), ..self }
    }
}

/// The one operand of an instruction that may be in memory.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(u8),
    Memory(Address),
}

impl From<u8> for Operand {
    fn from(register: u8) -> Self {
        Self::Register(register)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

impl Operand {
    /// The X and B bits of a REX or VEX prefix.
    fn extension(self) -> u8 {
        match self {
            Self::Register(register) => register >> 3,
            Self::Memory(Address { base, index, .. }) => index.unwrap_or(0) >> 3 << 1 | base >> 3,
        }
    }
}

/// Instructions on general registers, of 32 bits unless the name says 64.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Load,
    Load64,
    Store,
    Store64,
    Lea,
    Lea64,
    And,
    Test,
    LowestSetBit,
}

#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    Zero,
    NotZero,
    Less,
}

/// The end of an instruction whose last four bytes say where it points.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Link(usize);

#[derive(Default)]
pub(super) struct Assembler {
    pub bytes: Vec<u8>,
}

impl Assembler {
    pub fn here(&self) -> usize {
        self.bytes.len()
    }

    fn operands(&mut self, register: u8, operand: Operand) {
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.bytes.push(0xC0 | register | other & 7),
            Operand::Memory(Address { base, index, offset }) => {
                let short = i8::try_from(offset);
                let mode = if short.is_ok() { 0x40 } else { 0x80 } | register;
                match (index, base & 7) {
                    (Some(index), base) => self.bytes.extend([mode | 4, 0x80 | (index & 7) << 3 | base]),
                    (None, 4) => self.bytes.extend([mode | 4, 0x24]),
                    (None, base) => self.bytes.push(mode | base),
                }
                match short {
                    Ok(offset) => self.bytes.push(offset as u8),
                    Err(_) => self.bytes.extend(offset.to_le_bytes()),
                }
            }
        }
    }

    /// `first` is 0 for an instruction that has only one source.
    pub fn vector(&mut self, opcode: Opcode, register: u8, first: Ymm, second: impl Into<Operand>) {
        let second = second.into();
        let extension = register >> 3 << 2 | second.extension();
        let tail = (!first & 15) << 3 | u8::from(opcode.long) << 2 | opcode.prefix;
        if opcode.map == 1 && !opcode.w && extension & 3 == 0 {
            self.bytes.extend([0xC5, !extension >> 2 << 7 | tail, opcode.byte]);
        } else {
            self.bytes.extend([0xC4, !extension << 5 | opcode.map, u8::from(opcode.w) << 7 | tail, opcode.byte]);
        }
        self.operands(register, second);
        self.bytes.extend(opcode.immediate);
    }

    pub fn load(&mut self, to: Ymm, from: impl Into<Operand>) {
        match from.into() {
            Operand::Register(from) if from == to => {}
            from => self.vector(MOVUPS, to, 0, from),
        }
    }

    pub fn store(&mut self, to: Address, from: Ymm) {
        self.vector(MOVUPS_STORE, from, 0, to);
    }

    pub fn scalar(&mut self, instruction: Scalar, register: Gpr, operand: impl Into<Operand>) {
        let operand = operand.into();
        let is_wide = matches!(instruction, Scalar::Load64 | Scalar::Store64 | Scalar::Lea64);
        let rex = u8::from(is_wide) << 3 | register >> 3 << 2 | operand.extension();
        self.bytes.extend((rex != 0).then_some(0x40 | rex));
        self.bytes.extend_from_slice(match instruction {
            Scalar::Load | Scalar::Load64 => &[0x8B],
            Scalar::Store | Scalar::Store64 => &[0x89],
            Scalar::Lea | Scalar::Lea64 => &[0x8D],
            Scalar::And => &[0x23],
            Scalar::Test => &[0x85],
            // TZCNT, which an older CPU runs as BSF.
            Scalar::LowestSetBit => &[0xF3, 0x0F, 0xBC],
        });
        self.operands(register, operand);
    }

    pub fn set_eax(&mut self, word: u32) {
        self.bytes.push(0xB8);
        self.bytes.extend(word.to_le_bytes());
    }

    pub fn fill_rax(&mut self) {
        self.bytes.extend([0x48, 0x83, 0xC8, 0xFF]);
    }

    pub fn decrement(&mut self, register: Gpr) {
        self.bytes.extend([0x40 | register >> 3, 0x83, 0xE8 | register & 7, 1]);
    }

    pub fn push(&mut self, register: Gpr) {
        self.bytes.extend([0x40 | register >> 3, 0x50 | register & 7]);
    }

    pub fn pop(&mut self, register: Gpr) {
        self.bytes.extend([0x40 | register >> 3, 0x58 | register & 7]);
    }

    /// With VZEROUPPER, without which the caller's SSE code would be slow.
    pub fn return_to_caller(&mut self) {
        self.bytes.extend([0xC5, 0xF8, 0x77, 0xC3]);
    }

    pub fn jump_through(&mut self, address: Address) {
        self.bytes.extend([0x40 | Operand::from(address).extension(), 0xFF]);
        self.operands(4, address.into());
    }

    pub fn jump(&mut self, when: When) -> Link {
        self.linked(match when {
            When::Always => &[0xE9],
            When::Zero => &[0x0F, 0x84],
            When::NotZero => &[0x0F, 0x85],
            When::Less => &[0x0F, 0x8C],
        })
    }

    pub fn jump_to(&mut self, when: When, target: usize) {
        let link = self.jump(when);
        self.point(link, target);
    }

    pub fn code_address_to_rcx(&mut self) -> Link {
        self.linked(&[0x48, 0x8D, 0x0D])
    }

    fn linked(&mut self, opcode: &[u8]) -> Link {
        self.bytes.extend_from_slice(opcode);
        self.bytes.extend([0; 4]);
        Link(self.here())
    }

    /// Right only if the code stays under 2 GB, which [`super::emit::emit`] checks in the end.
    pub fn point(&mut self, Link(end): Link, target: usize) {
        self.bytes[end - 4..end].copy_from_slice(&(target.wrapping_sub(end) as u32).to_le_bytes());
    }

    pub fn point_here(&mut self, link: Link) {
        self.point(link, self.here());
    }
}
