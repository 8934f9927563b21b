//! Public copies of the listing's plain enums, so that those can change.

use crate::listing;

macro_rules! mirror {
    ($(#[$doc:meta])* $public:ident of $private:ident { $($variant:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the enum's own comment says where the names are defined")]
        pub enum $public { $($variant),* }

        impl $public {
            pub(super) fn of(private: listing::$private) -> Self {
                match private { $(listing::$private::$variant => Self::$variant),* }
            }
        }
    };
}

mirror! {
    /// A built-in input or output, named as in SPIR-V.
    BuiltIn of BuiltIn {
        FragCoord, FrontFacing, PointCoord, SamplePosition, SampleId, PrimitiveId, HelperInvocation,
        ViewIndex, DeviceIndex, VertexIndex, InstanceIndex, BaseVertex, BaseInstance, DrawIndex,
        NumWorkgroups, WorkgroupId, LocalInvocationId, GlobalInvocationId, LocalInvocationIndex,
        NumSubgroups, SubgroupId, SubgroupSize, SubgroupLocalInvocationId,
        SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
        Position, PointSize, FragDepth, FragStencilRefEXT, SampleMask, ClipDistance, CullDistance, Layer, ViewportIndex,
        ShadingRateKHR, PrimitiveShadingRateKHR, FragSizeEXT, FragInvocationCountEXT, VertexId, InstanceId
    }
}

mirror! {
    /// How an atomic or a subgroup op combines two values, named as in a listing's text.
    Combine of Combine { Add, Mul, Min, Max, And, Or, Xor, Exchange }
}

mirror! {
    /// The name of an operand that an op may go without, as in the op table of `docs/listing.md`.
    OptionName of Key {
        Element, Bytes, Expected, Values,
        Sampler, SamplerElement, Bias, Lod, Dx, Dy, MinLod, Offset, Offsets, Reference, Component, Sample,
        Address, Partition
    }
}
