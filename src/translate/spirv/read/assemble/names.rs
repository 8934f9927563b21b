//! Looks up opcodes, extended instructions and enumerants by the names that assembly gives them.

use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::opencl_debuginfo_100::ExtOperandKind as DebugKind;
use rspirv::grammar::{self, ExtInstOp, INSTRUCTION_TABLE, InstructionTable, LogicalOperand, OperandKind};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::quoted;
use crate::error::{Error, Result};

/// The other names of opcodes, which rspirv's table leaves out.
const OPCODE_ALIASES: [(&str, Op); 14] = [
    ("DecorateStringGOOGLE", Op::DecorateString),
    ("MemberDecorateStringGOOGLE", Op::MemberDecorateString),
    ("DemoteToHelperInvocationEXT", Op::DemoteToHelperInvocation),
    ("SDotKHR", Op::SDot),
    ("UDotKHR", Op::UDot),
    ("SUDotKHR", Op::SUDot),
    ("SDotAccSatKHR", Op::SDotAccSat),
    ("UDotAccSatKHR", Op::UDotAccSat),
    ("SUDotAccSatKHR", Op::SUDotAccSat),
    ("GroupNonUniformPartitionNV", Op::GroupNonUniformPartitionNV),
    ("ReportIntersectionNV", Op::ReportIntersectionNV),
    ("TypeAccelerationStructureNV", Op::TypeAccelerationStructureNV),
    ("TypeCooperativeVectorNV", Op::TypeCooperativeVectorNV),
    ("RayQueryGetClusterIdNV", Op::RayQueryGetClusterIdNV),
];

/// Finds the opcode written as `prefix` and its name. The prefix is "Op", but for the operand of `OpSpecConstantOp`.
pub(super) fn opcode(prefix: &str, text: &str) -> Result<&'static grammar::Instruction<'static>> {
    static BY_NAME: LazyLock<FxHashMap<&str, &grammar::Instruction>> =
        LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|grammar| (grammar.opname, grammar)).collect());
    let alias =
        |name| OPCODE_ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, op)| INSTRUCTION_TABLE.get(*op));
    text.strip_prefix(prefix).and_then(|name| BY_NAME.get(name).copied().or_else(|| alias(name))).ok_or_else(|| {
        let known = INSTRUCTION_TABLE.iter().map(|grammar| format!("{prefix}{}", grammar.opname));
        Error::invalid(format!("unknown instruction {}", quoted(text))).suggesting(text, known)
    })
}

/// What NonSemantic.Shader.DebugInfo has gained since version 100, which is the one that rspirv knows.
const LATER_DEBUG_INSTRUCTIONS: [(&str, u32); 2] =
    [("DebugTypeVectorIdEXT", 109), ("DebugTypeCooperativeMatrixKHR", 110)];

/// An imported set of extended instructions.
#[derive(Clone, Copy)]
pub(super) struct Set {
    table: Option<&'static InstructionTable<ExtInstOp>>,
    /// Such a set has only ids as operands, and its later versions may add more.
    non_semantic: bool,
    /// Instructions that the table lacks.
    later: &'static [(&'static str, u32)],
}

impl Set {
    pub fn named(name: &str) -> Self {
        let (table_name, later): (_, &[_]) = match name.rsplit_once('.') {
            Some(("NonSemantic.Shader.DebugInfo", _)) => {
                ("NonSemantic.Shader.DebugInfo.100", &LATER_DEBUG_INSTRUCTIONS)
            }
            Some((unversioned @ ("NonSemantic.ClspvReflection" | "NonSemantic.VkspReflection"), _)) => {
                (unversioned, &[])
            }
            _ => (name, &[]),
        };
        Self { table: grammar::ext_inst_table(table_name), non_semantic: name.starts_with("NonSemantic."), later }
    }

    /// The number of the instruction, and its operands unless they are just any number of ids.
    pub fn instruction(self, text: &str) -> Result<(u32, Option<&'static [LogicalOperand]>)> {
        let known = || self.table.into_iter().flat_map(InstructionTable::iter);
        let number =
            text.parse().ok().or_else(|| self.later.iter().find(|(name, _)| *name == text).map(|(_, number)| *number));
        match (known().find(|grammar| grammar.opname == text || number == Some(grammar.opcode.into())), number) {
            (Some(grammar), _) => Ok((grammar.opcode.into(), (!self.non_semantic).then_some(grammar.operands))),
            (None, Some(number)) => Ok((number, None)),
            (None, None) => Err(Error::invalid(format!("unknown extended instruction {}", quoted(text)))
                .with_help("give its number instead, or assemble the file with `spirv-as`")
                .suggesting(text, known().map(|grammar| grammar.opname))),
        }
    }
}

/// The names that an operand of one kind can have.
struct Vocabulary {
    /// Whether names can be joined by `|`.
    is_mask: bool,
    value: fn(&str) -> Option<u32>,
    names: fn() -> Vec<String>,
}

/// The value of an enumerant, or of a mask of them.
pub(super) fn enumerant(kind: OperandKind, text: &str) -> Result<u32> {
    let Some(vocabulary) = vocabulary(kind) else {
        return Err(Error::unsupported(format!("operands of the kind {} are not supported", kind_name(kind))));
    };
    let value = |name: &str| {
        (vocabulary.value)(name).ok_or_else(|| {
            Error::invalid(format!("unknown {} {}", kind_name(kind), quoted(name)))
                .suggesting(name, (vocabulary.names)())
        })
    };
    if vocabulary.is_mask { text.split('|').try_fold(0, |mask, name| Ok(mask | value(name)?)) } else { value(text) }
}

pub(super) fn kind_name(kind: OperandKind) -> String {
    match kind {
        OperandKind::OpenclDebuginfo100(kind) => format!("{kind:?}"),
        _ => format!("{kind:?}"),
    }
}

/// The operands that follow an enumerant or a mask.
pub(super) fn parameters(kind: OperandKind, value: u32) -> Vec<LogicalOperand> {
    let of = |operand: Option<Operand>| operand.map(|operand| operand.additional_operands()).unwrap_or_default();
    // rspirv sorts the parameters of a whole mask by their kind, but they come in the order of the bits.
    let of_each_bit = |flag: fn(u32) -> Option<Operand>| {
        (0..32).map(|bit| 1 << bit).filter(|bit| value & bit != 0).flat_map(|bit| of(flag(bit))).collect()
    };
    match kind {
        OperandKind::Decoration => of(spirv::Decoration::from_u32(value).map(Operand::from)),
        OperandKind::ExecutionMode => of(spirv::ExecutionMode::from_u32(value).map(Operand::from)),
        OperandKind::ImageOperands => of_each_bit(|bit| spirv::ImageOperands::from_bits(bit).map(Operand::from)),
        OperandKind::LoopControl => of_each_bit(|bit| spirv::LoopControl::from_bits(bit).map(Operand::from)),
        OperandKind::MemoryAccess => of_each_bit(|bit| spirv::MemoryAccess::from_bits(bit).map(Operand::from)),
        OperandKind::TensorOperands => of_each_bit(|bit| spirv::TensorOperands::from_bits(bit).map(Operand::from)),
        OperandKind::TensorAddressingOperands => {
            of_each_bit(|bit| spirv::TensorAddressingOperands::from_bits(bit).map(Operand::from))
        }
        _ => Vec::new(),
    }
}

/// Enums can't be iterated, so their names are found by trying each value below this.
const ENUMERANT_BOUND: u32 = 1 << 13;

fn vocabulary(kind: OperandKind) -> Option<Vocabulary> {
    macro_rules! from_spirv {
        (enums: $($enum:ident)*; masks: $($mask:ident)*;) => {
            match kind {
                $(OperandKind::$enum => Some(Vocabulary {
                    is_mask: false,
                    value: |name| name.parse::<spirv::$enum>().ok().map(|value| value as u32),
                    names: || (0..ENUMERANT_BOUND).filter_map(spirv::$enum::from_u32).map(|v| format!("{v:?}")).collect(),
                }),)*
                $(OperandKind::$mask => Some(Vocabulary {
                    is_mask: true,
                    value: |name| flag(name, spirv::$mask::all().iter_names().map(|(name, flag)| (name, flag.bits()))),
                    names: || flag_names(spirv::$mask::all().iter_names().map(|(name, _)| name)),
                }),)*
                OperandKind::Dim => Some(DIM),
                OperandKind::OpenclDebuginfo100(kind) => Some(debug_vocabulary(kind)),
                _ => None,
            }
        };
    }
    from_spirv! {
        enums: AccessQualifier AddressingModel BuiltIn Capability ComponentType CooperativeMatrixLayout
            CooperativeMatrixUse CooperativeVectorMatrixLayout Decoration ExecutionMode ExecutionModel FPDenormMode
            FPEncoding FPOperationMode FPRoundingMode FunctionParameterAttribute GroupOperation HostAccessQualifier
            ImageChannelDataType ImageChannelOrder ImageFormat InitializationModeQualifier KernelEnqueueFlags
            LinkageType LoadCacheControl MemoryModel NamedMaximumNumberOfRegisters OverflowModes PackedVectorFormat
            QuantizationModes SamplerAddressingMode SamplerFilterMode Scope SourceLanguage StorageClass
            StoreCacheControl TensorClampMode;
        masks: CooperativeMatrixOperands CooperativeMatrixReduce FPFastMathMode FunctionControl ImageOperands
            LoopControl MatrixMultiplyAccumulateOperands MemoryAccess RawAccessChainOperands SelectionControl
            TensorAddressingOperands TensorOperands;
    }
}

/// A Rust name can't start with a digit, so the `spirv` crate puts "Dim" before each of these.
const DIM: Vocabulary = Vocabulary {
    is_mask: false,
    value: |name| format!("Dim{name}").parse::<spirv::Dim>().ok().map(|dim| dim as u32),
    names: || {
        (0..ENUMERANT_BOUND).filter_map(spirv::Dim::from_u32).map(|dim| format!("{dim:?}").split_off(3)).collect()
    },
};

/// Finds `MinLod` among constants such as `MIN_LOD`. The aliases of a flag differ from it in their vendor's suffix.
fn flag(name: &str, mut flags: impl Iterator<Item = (&'static str, u32)>) -> Option<u32> {
    fn stem(name: &str) -> impl Iterator<Item = u8> {
        const VENDORS: [&str; 6] = ["KHR", "EXT", "FastINTEL", "INTEL", "ALTERA", "ARM"];
        let stem = VENDORS.iter().find_map(|vendor| name.strip_suffix(vendor)).unwrap_or(name);
        stem.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_uppercase())
    }
    if stem(name).eq(*b"NONE") {
        Some(0)
    } else {
        flags.find(|(known, _)| stem(known).eq(stem(name))).map(|(_, bits)| bits)
    }
}

fn flag_names(constants: impl Iterator<Item = &'static str>) -> Vec<String> {
    let capitalized =
        |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_owned() + &rest.to_lowercase());
    std::iter::once("NONE").chain(constants).map(|name| name.split('_').filter_map(capitalized).collect()).collect()
}

/// The enumerants of OpenCL.DebugInfo.100, which the `spirv` crate lacks.
fn debug_vocabulary(kind: DebugKind) -> Vocabulary {
    macro_rules! in_order {
        ($($name:ident)*) => {
            Vocabulary {
                is_mask: false,
                value: |name| [$(stringify!($name)),*].iter().position(|&known| known == name).map(|at| at as u32),
                names: || vec![$(stringify!($name).to_owned()),*],
            }
        };
    }
    const FLAG_BITS: Vocabulary = in_order!(
        FlagIsProtected FlagIsPrivate FlagIsLocal FlagIsDefinition FlagFwdDecl FlagArtificial FlagExplicit
        FlagPrototyped FlagObjectPointer FlagStaticMember FlagIndirectVariable FlagLValueReference FlagRValueReference
        FlagIsOptimized FlagIsEnumClass FlagTypePassByValue FlagTypePassByReference
    );
    match kind {
        DebugKind::DebugInfoFlags => Vocabulary {
            is_mask: true,
            value: |name| match name {
                "None" => Some(0),
                "FlagIsPublic" => Some(0b11),
                _ => (FLAG_BITS.value)(name).map(|bit| 1 << bit),
            },
            names: FLAG_BITS.names,
        },
        DebugKind::DebugBaseTypeAttributeEncoding => {
            in_order!(Unspecified Address Boolean Float Signed SignedChar Unsigned UnsignedChar)
        }
        DebugKind::DebugCompositeType => in_order!(Class Structure Union),
        DebugKind::DebugTypeQualifier => in_order!(ConstType VolatileType RestrictType AtomicType),
        DebugKind::DebugOperation => {
            in_order!(Deref Plus Minus PlusUconst BitPiece Swap Xderef StackValue Constu Fragment)
        }
        DebugKind::DebugImportedEntity => in_order!(ImportedModule ImportedDeclaration),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_enumerant_kind_in_the_grammar_has_names() {
        for operand in INSTRUCTION_TABLE.iter().flat_map(|grammar| grammar.operands) {
            let name = kind_name(operand.kind);
            let is_enumerant = !["Id", "Literal", "Pair"].iter().any(|prefix| name.starts_with(prefix));
            assert_eq!(vocabulary(operand.kind).is_some(), is_enumerant, "{name}");
        }
    }

    #[test]
    fn aliases_have_the_value_of_their_enumerant() {
        assert_eq!(enumerant(OperandKind::Decoration, "NonUniformEXT").unwrap(), 5300);
        assert_eq!(enumerant(OperandKind::MemoryAccess, "Aligned|NonPrivatePointerKHR").unwrap(), 0x22);
        assert_eq!(enumerant(OperandKind::FunctionControl, "OptNoneINTEL").unwrap(), 0x10000);
        assert_eq!(enumerant(OperandKind::FPFastMathMode, "NotNaN|AllowContractFastINTEL").unwrap(), 0x10001);
        assert_eq!(enumerant(OperandKind::Dim, "2D").unwrap(), 1);
    }
}
