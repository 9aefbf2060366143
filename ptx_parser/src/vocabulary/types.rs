//! PTX's scalar and packed types, with the width and the kind of each.

words! {
    /// A scalar or packed type.
    Type:
    Pred B1 B2 B4 B8 B16 B32 B64 B128 B1024 B8x16 B6x16P32 B4x16P64
    U2 U4 U8 U16 U32 U64 S2 S4 S8 S16 S32 S64 U8x4 S8x4 U16x2 S16x2
    F16 F16x2 Bf16 Bf16x2 Tf32 F32 F32x2 F64
    E4m3 E4m3x2 E4m3x4 E5m2 E5m2x2 E5m2x4 E2m1 E2m1x2 E2m1x4 E2m3 E2m3x2 E2m3x4 E3m2 E3m2x2 E3m2x4
    E2m1p4x4 Ue8m0 Ue8m0x2 Ue8m0x4 Ue4m3 Ue5m3x2 S2f6x2
    Texref Samplerref Surfref
}

/// How the bits of a type are read. Packed types have the kind of their elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    /// A handle to a texture, a sampler or a surface.
    Opaque,
}

impl Type {
    /// The width, with the padding that the 6-bit floats have in a register.
    pub fn bits(self) -> u32 {
        use Type::*;
        match self {
            Pred | B1 => 1,
            B2 | U2 | S2 => 2,
            B4 | U4 | S4 | E2m1 => 4,
            B8 | U8 | S8 | E4m3 | E5m2 | E2m1x2 | E2m3 | E3m2 | Ue8m0 | Ue4m3 => 8,
            B16 | U16 | S16 | F16 | Bf16 | E4m3x2 | E5m2x2 | E2m1x4 | E2m3x2 | E3m2x2 => 16,
            Ue8m0x2 | Ue5m3x2 | S2f6x2 => 16,
            B32 | U32 | S32 | U8x4 | S8x4 | U16x2 | S16x2 | F16x2 | Bf16x2 | Tf32 | F32 => 32,
            E4m3x4 | E5m2x4 | E2m3x4 | E3m2x4 | E2m1p4x4 | Ue8m0x4 => 32,
            B64 | U64 | S64 | F32x2 | F64 | Texref | Samplerref | Surfref => 64,
            B128 | B8x16 | B6x16P32 | B4x16P64 => 128,
            B1024 => 1024,
        }
    }

    /// Whether a register can be declared with this type. Other types are held in bit types.
    pub(crate) fn is_fundamental(self) -> bool {
        use Type::*;
        matches!(self, Pred | B8 | B16 | B32 | B64 | B128 | F16 | F16x2 | F32 | F64)
            || self.is_integer()
    }

    pub(crate) fn is_integer(self) -> bool {
        use Type::*;
        matches!(self, U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
    }

    pub fn kind(self) -> Kind {
        use Type::*;
        match self {
            Pred => Kind::Predicate,
            B1 | B2 | B4 | B8 | B16 | B32 | B64 | B128 | B1024 => Kind::Bits,
            B8x16 | B6x16P32 | B4x16P64 => Kind::Bits,
            U2 | U4 | U8 | U16 | U32 | U64 | U8x4 | U16x2 => Kind::Unsigned,
            S2 | S4 | S8 | S16 | S32 | S64 | S8x4 | S16x2 => Kind::Signed,
            Texref | Samplerref | Surfref => Kind::Opaque,
            _ => Kind::Float,
        }
    }
}
