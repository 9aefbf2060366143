//! Floating-point arithmetic whose result IEEE 754 defines. `approximate.rs` has the `.approx`
//! forms.
//!
//! bf16 is computed in f32. `.ftz` becomes explicit flushes of the operands and of the result,
//! which the subnormals pass removes where it can.

use ptx_parser::tree::Modifier;

use super::{approximate, rounding, site::Site};
use crate::ir::*;

pub const ROUNDINGS: [(Modifier, Rounding); 4] = [
    (Modifier::Rn, Rounding::Nearest),
    (Modifier::Rz, Rounding::Zero),
    (Modifier::Rm, Rounding::Down),
    (Modifier::Rp, Rounding::Up),
];

impl<'a> Site<'a> {
    pub fn subnormals(&self) -> Subnormals {
        if self.has(Modifier::Ftz) { Subnormals::Either } else { Subnormals::Keep }
    }

    fn float_mode(&self) -> FloatMode {
        let rounding = self.choose(&ROUNDINGS).unwrap_or(Rounding::Nearest);
        FloatMode { rounding, subnormals: self.subnormals(), contract: false }
    }

    pub fn flushed(&self, value: Expr<'a>) -> Expr<'a> {
        if self.has(Modifier::Ftz) { value.flush() } else { value }
    }

    /// An operand in a type that the IR computes in, flushed if the instruction says so.
    pub fn read_float(&self, index: usize) -> Expr<'a> {
        let value = self.read(index);
        self.flushed(match value.ty.scalar {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => value,
            Scalar::Bf16 => rounding::widen(value, Type::F32, Subnormals::Keep),
            _ => {
                self.unsupported();
                self.builder.float(Type::F32, 0.0)
            }
        })
    }

    /// Applies `.ftz`, `.sat` and `.relu`, and rounds to the destination's type if that is
    /// narrower.
    pub fn write_float(&self, result: Expr<'a>) {
        let result = self.clamped(self.flushed(result), self.subnormals());
        match self.operand_type(0) {
            ty if ty.is_float() => self.write(0, rounding::narrow(result, ty, FloatMode::NORMAL)),
            _ => self.unsupported(),
        }
    }

    /// Applies `.sat` and `.relu`.
    pub fn clamped(&self, value: Expr<'a>, subnormals: Subnormals) -> Expr<'a> {
        let mode = FloatMode { subnormals, ..FloatMode::EXACT };
        let positive = || value.float_binary(FloatOp::Max, mode, 0.0);
        if self.has(Modifier::Sat) {
            positive().float_binary(FloatOp::Min, mode, 1.0)
        } else if self.has(Modifier::Relu) {
            positive().unless(value.is(Classes::NAN), canonical_nan(value))
        } else {
            value
        }
    }
}

/// NVIDIA's NaN has all bits but the sign set.
pub fn canonical_nan(like: Expr) -> Expr {
    like.builder.constant(like.ty, u64::MAX >> (65 - like.ty.bits()))
}

/// `add`, `sub`, `mul` and `fma`.
pub fn arithmetic(site: &Site, op: FloatOp) {
    // Only an instruction that names no rounding may be fused.
    let contract = site.choose(&ROUNDINGS).is_none() && op != FloatOp::Fma;
    let is_bf16 = site.ty(0).scalar == Scalar::Bf16;
    let mode = FloatMode { contract: contract && !is_bf16, ..site.float_mode() };
    let mut operands: Vec<_> = (1..=op.arity()).map(|index| site.read_float(index)).collect();
    if site.ty(0).scalar == Scalar::F32 {
        // The mixed forms take some operands in half precision.
        operands.iter_mut().for_each(|it| *it = rounding::widen(*it, Type::F32, mode.subnormals));
    }
    let is_mixed_half = site.instruction.types.len() > 1 && site.ty(0).bits() == 16;
    if is_mixed_half || operands.iter().any(|operand| operand.ty != operands[0].ty) {
        return site.unsupported();
    }

    let rounded = |rounding| {
        let op = Op::Float(op, FloatMode { rounding, ..mode });
        if rounding == Rounding::Nearest {
            return site.builder.emit(op, &operands, operands[0].ty);
        }
        let elements = (0..operands[0].ty.elements).map(|index| {
            let operands: Vec<_> = operands.iter().map(|it| it.element(index.into())).collect();
            site.builder.emit(op.clone(), &operands, operands[0].ty)
        });
        site.builder.vector(&elements.collect::<Vec<_>>())
    };
    site.write_float(if is_bf16 && op == FloatOp::Fma {
        // Rounding to odd first makes the second rounding, to bf16, the only one that counts.
        let (down, up) = (rounded(Rounding::Down), rounded(Rounding::Up));
        up.unless(down.bits().low(1), down)
    } else {
        rounded(mode.rounding)
    });
}

/// `min` and `max`. A flush may change the bits of a NaN, so those are read before it and set
/// after.
pub fn extreme(site: &Site, op: FloatOp) {
    let mode = site.float_mode();
    let operands: Vec<_> = (1..site.operand_count()).map(|index| site.read_float(index)).collect();
    let magnitudes = operands.iter().map(|&it| if site.has(Modifier::Abs) { it.abs() } else { it });
    let extreme = magnitudes.reduce(|a, b| a.float_binary(op, mode, b)).expect("it has operands");
    let mut result = rounding::narrow(site.flushed(extreme), site.ty(0), FloatMode::NORMAL);
    if site.has(Modifier::Xorsign) {
        let sign = (site.read(1).bits() ^ site.read(2).bits()).reinterpret(result.ty);
        result = result.copy_sign(sign).unless(extreme.is(Classes::NAN), result);
    }
    if site.has(Modifier::Nan) {
        for &other in &operands[1..] {
            let has_nan = operands[0].relates(Relations::UNORDERED, Subnormals::Either, other);
            result = result.unless(has_nan, canonical_nan(result));
        }
    }
    site.write(0, result);
}

/// `abs` and `neg`.
pub fn change_sign(site: &Site, op: FloatOp) {
    site.write(0, site.flushed(site.read(1)).float_unary(op, FloatMode::NORMAL));
}

pub fn divide(site: &Site) {
    let (a, b) = (site.read_float(1), site.read_float(2));
    if site.has(Modifier::Approx) {
        return site.write_float(approximate::quotient(a, b, site.subnormals()));
    }
    // The exact quotient costs little more than one within the 2 ulp of `.full`.
    site.ignore(&[Modifier::Full]);
    site.write_float(rounding::quotient(a, b, site.float_mode()));
}

pub fn reciprocal(site: &Site) {
    if site.has(Modifier::Approx) {
        return approximate::function(site, Approximation::Reciprocal);
    }
    let a = site.read_float(1);
    site.write_float(rounding::quotient(a.literal(1.0), a, site.float_mode()));
}

pub fn square_root(site: &Site) {
    if site.has(Modifier::Approx) {
        return approximate::function(site, Approximation::Sqrt);
    }
    site.write_float(rounding::square_root(site.read_float(1), site.float_mode()));
}
