//! A factor such as `alpha`, which the caller gives on the host or on the device.

use kernels::*;

#[derive(Debug, Clone, Copy)]
pub struct Scalar {
    ty: Type,
    /// Zero for a number on the host.
    address: u64,
    value: [f64; 2],
    is_conjugated: bool,
}

impl Scalar {
    /// A number with this real and imaginary part, which the type must be able to hold.
    pub fn new(ty: Type, value: [f64; 2]) -> Self {
        Self { ty, address: 0, value, is_conjugated: false }
    }

    pub fn real(ty: Type, value: f64) -> Self {
        Self::new(ty, [value, 0.0])
    }

    /// A number that the kernel reads when it runs.
    pub fn on_device(ty: Type, address: u64) -> Self {
        Self { address, ..Self::real(ty, 0.0) }
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn conj(self) -> Self {
        Self { is_conjugated: !self.is_conjugated, ..self }
    }

    /// Whether the host knows it to be this number.
    pub fn is(self, value: f64) -> bool {
        self.address == 0 && self.value == [value, 0.0]
    }

    pub fn pass(self, pass: &mut Arguments) -> PassedScalar {
        let bits = self.value.map(|part| match self.ty.widened().real() {
            Type::F64 => part.to_bits(),
            Type::F32 => (part as f32).to_bits().into(),
            _ => part as i64 as u64,
        });
        PassedScalar {
            value: pass.number(self.ty.widened(), bits),
            pointer: pass.pointer(self.address, self.ty),
            is_conjugated: self.ty.is_complex().then(|| pass.flag(self.is_conjugated)),
        }
    }
}

/// A [`Scalar`] in a kernel. The same kernel serves a number on the host and one on the device.
#[derive(Clone, Copy, Hash)]
pub struct PassedScalar {
    value: Value,
    pointer: Pointer,
    is_conjugated: Option<Condition>,
}

impl PassedScalar {
    /// The number, widened.
    pub fn get(&self) -> Value {
        let value = (!self.pointer.is_null())
            .then_or(|| self.pointer.load().to(self.value.ty()), self.value);
        self.is_conjugated.map_or(value, |it| it.select(value.conj(), value))
    }
}
