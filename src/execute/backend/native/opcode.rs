//! The vector instructions that the back end uses, by their names in Intel's manual without the leading V.

/// The fields of a VEX encoding that name an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Opcode {
    /// 1 for 0F, 2 for 0F38, 3 for 0F3A.
    pub map: u8,
    /// 0 for none, 1 for 66, 2 for F3, 3 for F2.
    pub prefix: u8,
    pub byte: u8,
    pub w: bool,
    /// 256 bits, not 128.
    pub long: bool,
    pub immediate: Option<u8>,
}

impl Opcode {
    pub const fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    pub const fn plus(self, offset: u8) -> Self {
        Self { byte: self.byte + offset, ..self }
    }

    const fn short(self) -> Self {
        Self { long: false, ..self }
    }
}

const fn vex(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { map, prefix, byte, w: false, long: true, immediate: None }
}

macro_rules! opcodes {
    ($($prefix:literal $map:literal: $($name:ident $byte:literal),*;)*) => {
        $($(pub(super) const $name: Opcode = vex($prefix, $map, $byte);)*)*
    };
}

opcodes! {
    0 1: MOVUPS 0x10, MOVUPS_STORE 0x11, UNPCKLPS 0x14, UNPCKHPS 0x15, MOVMSKPS 0x50, SQRTPS 0x51, ADDPS 0x58,
         MULPS 0x59, CVTPS2PD 0x5A, CVTDQ2PS 0x5B, SUBPS 0x5C, MINPS 0x5D, DIVPS 0x5E, MAXPS 0x5F, CMPPS 0xC2,
         SHUFPS 0xC6;
    1 1: SQRTPD 0x51, ADDPD 0x58, MULPD 0x59, CVTPD2PS 0x5A, SUBPD 0x5C, DIVPD 0x5E, PCMPGTD 0x66, PSHUFD 0x70,
         SHIFT_BY_IMMEDIATE 0x72, PCMPEQD 0x76, CMPPD 0xC2, PAND 0xDB, PANDN 0xDF, CVTTPD2DQ 0xE6, POR 0xEB, PXOR 0xEF,
         PMULUDQ 0xF4, PSUBD 0xFA, PADDD 0xFE;
    2 1: CVTTPS2DQ 0x5B, CVTDQ2PD 0xE6;
    1 2: TESTPS 0x0E, PABSD 0x1E, PERMD 0x36, PMINSD 0x39, PMINUD 0x3B, PMAXSD 0x3D, PMAXUD 0x3F, PMULLD 0x40,
         PSRLVD 0x45, PSRAVD 0x46, PSLLVD 0x47, PBROADCASTD 0x58, PBROADCASTQ 0x59, PGATHERDD 0x90, FMADD132PS 0x98, FMSUB132PS 0x9A, FNMADD132PS 0x9C;
    1 3: PBLENDD 0x02, PERM2F128 0x06, ROUNDPS 0x08, ROUNDPD 0x09, BLENDVPS 0x4A;
}

pub(super) const PERMQ: Opcode = Opcode { w: true, ..vex(1, 3, 0x00) };
pub(super) const MOVD: Opcode = vex(1, 1, 0x6E).short();
pub(super) const MOVD_STORE: Opcode = vex(1, 1, 0x7E).short();

/// What turns the 132 form of a multiply-add into the other two.
pub(super) const FORM_213: u8 = 0x10;
pub(super) const FORM_231: u8 = 0x20;

/// The register field of [`SHIFT_BY_IMMEDIATE`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Shift {
    Right = 2,
    Arithmetic = 4,
    Left = 6,
}

/// The immediates of comparisons.
pub(super) mod compare {
    pub const EQ: u8 = 0;
    pub const LT: u8 = 1;
    pub const LE: u8 = 2;
    pub const NE: u8 = 4;
    pub const GE: u8 = 13;
    pub const GT: u8 = 14;
}

/// The immediates of roundings.
pub(super) mod round {
    pub const EVEN: u8 = 8;
    pub const DOWN: u8 = 9;
    pub const UP: u8 = 10;
    pub const TO_ZERO: u8 = 11;
}
