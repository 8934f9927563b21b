//! The vector instructions that the target uses, by their names in Intel's manual.

use std::fmt;

use super::operand::Width::{self, Dword, Xmm, Ymm};

/// The legacy prefix that a VEX encoding implies.
#[derive(Clone, Copy)]
pub(super) enum Prefix {
    None = 0,
    P66 = 1,
    PF3 = 2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Map {
    M0F = 1,
    M0F38 = 2,
    M0F3A = 3,
}

/// An operand as assembly shows it, by the field that encodes it.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Reg(Width),
    Vvvv,
    Rm(Width),
    /// An address whose index is a vector register.
    Vsib,
    /// A register in the high bits of the immediate.
    Is4,
}

use Field::{Is4, Reg, Rm, Vsib, Vvvv};

const UNARY: &[Field] = &[Reg(Ymm), Rm(Ymm)];
const BINARY: &[Field] = &[Reg(Ymm), Vvvv, Rm(Ymm)];
const STORE: &[Field] = &[Rm(Ymm), Reg(Ymm)];
const WIDENING: &[Field] = &[Reg(Ymm), Rm(Xmm)];
const NARROWING: &[Field] = &[Reg(Xmm), Rm(Ymm)];
const SHIFT: &[Field] = &[Vvvv, Rm(Ymm)];
const SIGNS: &[Field] = &[Reg(Dword), Rm(Ymm)];
const FROM_WORD: &[Field] = &[Reg(Xmm), Rm(Dword)];
const TO_WORD: &[Field] = &[Rm(Dword), Reg(Xmm)];
const HALF: &[Field] = &[Reg(Xmm), Rm(Xmm)];
const HALF_STORE: &[Field] = &[Rm(Xmm), Reg(Xmm)];
const MASKED_STORE: &[Field] = &[Rm(Ymm), Vvvv, Reg(Ymm)];
const INSERT: &[Field] = &[Reg(Ymm), Vvvv, Rm(Xmm)];
const EXTRACT: &[Field] = &[Rm(Xmm), Reg(Ymm)];
const GATHER: &[Field] = &[Reg(Ymm), Vsib, Vvvv];
const BLEND: &[Field] = &[Reg(Ymm), Vvvv, Rm(Ymm), Is4];

pub(super) struct Encoding {
    pub prefix: Prefix,
    pub map: Map,
    pub byte: u8,
    pub fields: &'static [Field],
}

macro_rules! mnemonics {
    ($($prefix:ident $map:ident $fields:ident: $($name:ident $byte:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(in crate::execute::backend::native) enum Mnemonic { $($($name,)*)* }

        static ENCODINGS: &[Encoding] =
            &[$($(Encoding { prefix: Prefix::$prefix, map: Map::$map, byte: $byte, fields: $fields },)*)*];

        #[cfg(test)]
        pub(super) const MNEMONICS: &[Mnemonic] = &[$($(Mnemonic::$name,)*)*];
    };
}

mnemonics! {
    None M0F UNARY: Vmovups 0x10, Vsqrtps 0x51, Vcvtdq2ps 0x5B;
    None M0F STORE: VmovupsStore 0x11;
    None M0F HALF: VmovupsHalf 0x10;
    None M0F HALF_STORE: VmovupsHalfStore 0x11;
    None M0F SIGNS: Vmovmskps 0x50;
    None M0F WIDENING: Vcvtps2pd 0x5A;
    None M0F BINARY: Vunpcklps 0x14, Vunpckhps 0x15, Vaddps 0x58, Vmulps 0x59, Vsubps 0x5C, Vminps 0x5D, Vdivps 0x5E,
        Vmaxps 0x5F, Vcmpps 0xC2, Vshufps 0xC6;
    P66 M0F UNARY: Vsqrtpd 0x51, Vpshufd 0x70;
    P66 M0F NARROWING: Vcvtpd2ps 0x5A, Vcvttpd2dq 0xE6;
    P66 M0F SHIFT: Vpsrld 0x72, Vpsrad 0x72, Vpslld 0x72;
    P66 M0F FROM_WORD: Vmovd 0x6E;
    P66 M0F TO_WORD: VmovdStore 0x7E;
    P66 M0F HALF_STORE: VmovqStore 0xD6;
    P66 M0F BINARY: Vaddpd 0x58, Vmulpd 0x59, Vsubpd 0x5C, Vdivpd 0x5E, Vpcmpgtd 0x66, Vpcmpeqd 0x76, Vcmppd 0xC2,
        Vpand 0xDB, Vpandn 0xDF, Vpor 0xEB, Vpxor 0xEF, Vpmuludq 0xF4, Vpsubd 0xFA, Vpaddd 0xFE;
    PF3 M0F UNARY: Vcvttps2dq 0x5B;
    PF3 M0F WIDENING: Vcvtdq2pd 0xE6;
    P66 M0F38 UNARY: Vtestps 0x0E, Vptest 0x17, Vpabsd 0x1E;
    P66 M0F38 WIDENING: Vpbroadcastd 0x58, Vpbroadcastq 0x59;
    P66 M0F38 MASKED_STORE: VmaskmovpsStore 0x2E;
    P66 M0F38 GATHER: Vpgatherdd 0x90;
    P66 M0F38 BINARY: Vpermd 0x36, Vpminsd 0x39, Vpminud 0x3B, Vpmaxsd 0x3D, Vpmaxud 0x3F, Vpmulld 0x40, Vpsrlvd 0x45,
        Vpsravd 0x46, Vpsllvd 0x47, Vfmadd132ps 0x98, Vfmsub132ps 0x9A, Vfnmadd132ps 0x9C, Vfmadd213ps 0xA8,
        Vfmsub213ps 0xAA, Vfnmadd213ps 0xAC, Vfmadd231ps 0xB8, Vfmsub231ps 0xBA, Vfnmadd231ps 0xBC;
    P66 M0F3A UNARY: Vpermq 0x00, Vroundps 0x08, Vroundpd 0x09;
    P66 M0F3A BINARY: Vpblendd 0x02, Vperm2f128 0x06;
    P66 M0F3A TO_WORD: Vextractps 0x17;
    P66 M0F3A INSERT: Vinsertf128 0x18;
    P66 M0F3A EXTRACT: Vextractf128 0x19;
    P66 M0F3A BLEND: Vblendvps 0x4A;
}

impl Mnemonic {
    pub(super) fn encoding(self) -> &'static Encoding {
        &ENCODINGS[self as usize]
    }

    /// VEX.W
    pub fn is_wide(self) -> bool {
        self == Mnemonic::Vpermq
    }

    /// VEX.L: 256 bits, not 128.
    pub fn is_long(self) -> bool {
        use Mnemonic::*;
        !matches!(self, Vmovd | VmovdStore | VmovqStore | VmovupsHalf | VmovupsHalfStore | Vextractps)
    }

    /// What the reg field must hold, where that is part of the opcode.
    pub fn extension(self) -> Option<u8> {
        match self {
            Mnemonic::Vpsrld => Some(2),
            Mnemonic::Vpsrad => Some(4),
            Mnemonic::Vpslld => Some(6),
            _ => None,
        }
    }

    pub const fn with(self, immediate: u8) -> Opcode {
        Opcode { mnemonic: self, immediate: Some(immediate) }
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").trim_end_matches("Store").trim_end_matches("Half").to_lowercase())
    }
}

/// An instruction without its registers.
#[derive(Clone, Copy, Debug)]
pub(in crate::execute::backend::native) struct Opcode {
    pub mnemonic: Mnemonic,
    pub immediate: Option<u8>,
}

impl From<Mnemonic> for Opcode {
    fn from(mnemonic: Mnemonic) -> Self {
        Self { mnemonic, immediate: None }
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.immediate {
            Some(immediate) => write!(f, "{}({immediate:#x})", self.mnemonic),
            None => write!(f, "{}", self.mnemonic),
        }
    }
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
