//! The types of the IR's values. Integers have no sign: the operations on them have one.

use std::fmt;

/// The address space that a pointer points into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Generic,
    Global,
    /// Global memory that does not change while a kernel runs. Kernel parameters are here too.
    Constant,
    Shared,
    Local,
}

impl Space {
    /// Whether its addresses are 32-bit offsets into a window of the generic address space.
    /// Generic, global and constant addresses of one place are the same 64-bit number.
    pub fn is_window(self) -> bool {
        matches!(self, Self::Shared | Self::Local)
    }

    /// The integer type of an address.
    pub fn address_type(self) -> Type {
        if self.is_window() { Type::I32 } else { Type::I64 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The type of an operation with no result. Calls and synchronising operations have it too,
    /// because separate instructions take their results.
    Void,
    Integer(u8),
    F16,
    Bf16,
    F32,
    F64,
    Pointer(Space),
}

/// A scalar, or a short vector on which operations work element by element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub elements: u8,
}

impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::integer(1);
    pub const I8: Self = Self::integer(8);
    pub const I16: Self = Self::integer(16);
    pub const I32: Self = Self::integer(32);
    pub const I64: Self = Self::integer(64);
    pub const F16: Self = Self::of(Scalar::F16);
    pub const BF16: Self = Self::of(Scalar::Bf16);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);

    const fn of(scalar: Scalar) -> Self {
        Self { scalar, elements: 1 }
    }

    pub const fn integer(bits: u32) -> Self {
        Self::of(Scalar::Integer(bits as u8))
    }

    pub const fn pointer(space: Space) -> Self {
        Self::of(Scalar::Pointer(space))
    }

    pub const fn times(self, elements: usize) -> Self {
        Self { elements: elements as u8, ..self }
    }

    pub fn element(self) -> Self {
        self.times(1)
    }

    /// The type with as many elements as this one, each of the type `element`.
    pub fn with_element(self, element: Self) -> Self {
        Self { scalar: element.scalar, ..self }
    }

    /// The type with integer elements of the same width.
    pub fn as_integer(self) -> Self {
        self.with_element(Self::integer(self.bits()))
    }

    /// The width of one element.
    pub fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Integer(bits) => bits.into(),
            Scalar::F16 | Scalar::Bf16 => 16,
            Scalar::F32 => 32,
            Scalar::F64 => 64,
            Scalar::Pointer(space) => space.address_type().bits(),
        }
    }

    pub fn total_bits(self) -> u32 {
        self.bits() * u32::from(self.elements)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.scalar, Scalar::Integer(_))
    }

    pub fn is_float(self) -> bool {
        self.precision().is_some()
    }

    /// The number of bits in a float's significand, including the implied one.
    pub fn precision(self) -> Option<u32> {
        match self.scalar {
            Scalar::Bf16 => Some(8),
            Scalar::F16 => Some(11),
            Scalar::F32 => Some(24),
            Scalar::F64 => Some(53),
            _ => None,
        }
    }

    pub fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Pointer(space) => Some(space),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => write!(f, "void"),
            Scalar::Integer(bits) => write!(f, "i{bits}"),
            Scalar::Bf16 => write!(f, "bf16"),
            Scalar::F16 | Scalar::F32 | Scalar::F64 => write!(f, "f{}", self.bits()),
            Scalar::Pointer(space) => write!(f, "*{space}"),
        }?;
        if self.elements > 1 { write!(f, "x{}", self.elements) } else { Ok(()) }
    }
}
