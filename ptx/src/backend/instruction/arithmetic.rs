//! Emits float arithmetic, dot products and the instructions of the matrix cores.

use std::fmt::Display;

use abi::native::Factor;

use super::{super::assembly, Emitter, Operands, by_sign, syntax};
use crate::{ir::*, target::DotProducts};

impl Emitter<'_, '_> {
    pub(super) fn float(&mut self, op: FloatOp, mode: FloatMode, it: Operands) -> String {
        let ty = it.ty();
        let binary = |name| {
            let flags = if mode.contract { " contract" } else { "" };
            format!("{name}{flags} {}, {}", it.typed(0), it.value(1))
        };
        match op {
            FloatOp::Round => it.call(match mode.rounding {
                Rounding::Nearest => "roundeven",
                Rounding::Zero => "trunc",
                Rounding::Down => "floor",
                Rounding::Up => "ceil",
            }),
            _ if mode.rounding != Rounding::Nearest => {
                let target = &self.module.program.target;
                let assembly = assembly::directed(target, op, mode.rounding, it.instruction.ty);
                format!("call {ty} {assembly}({}) nounwind memory(none) willreturn", it.all())
            }
            FloatOp::Add => binary("fadd"),
            FloatOp::Sub => binary("fsub"),
            FloatOp::Mul => binary("fmul"),
            FloatOp::Div => binary("fdiv"),
            FloatOp::Neg => format!("fneg {}", it.typed(0)),
            FloatOp::Fma => it.call("fma"),
            FloatOp::Sqrt => it.call("sqrt"),
            FloatOp::Min => it.call("minimumnum"),
            FloatOp::Max => it.call("maximumnum"),
            FloatOp::Abs => it.call("fabs"),
            FloatOp::CopySign => it.call("copysign"),
            FloatOp::Exponent => it.call("amdgcn.frexp.exp"),
            FloatOp::Scale => it.call("ldexp"),
            FloatOp::Convert if it.source().bits() < it.instruction.ty.bits() => it.cast("fpext"),
            FloatOp::Convert => it.cast("fptrunc"),
            FloatOp::Flush => self.flush(it.source(), it.value(0)),
            FloatOp::Approximate(Approximation::Reciprocal) if it.source() == Type::F32 => {
                self.reciprocal(it)
            }
            FloatOp::Approximate(Approximation::Sin)
                if !self.module.program.target.takes_any_angle =>
            {
                let Classes(mask) = Classes::ZERO.or(Classes::SUBNORMAL);
                let is_tiny = step!(self, "call i1 @llvm.is.fpclass({}, i32 {mask})", it.typed(0));
                format!(
                    "select i1 {is_tiny}, {}, {ty} {}",
                    it.typed(0),
                    step!(self, "{}", it.call("sin"))
                )
            }
            FloatOp::Approximate(function) => it.call(match function {
                Approximation::Reciprocal => "amdgcn.rcp",
                Approximation::Sqrt => "amdgcn.sqrt",
                Approximation::ReciprocalSqrt => "amdgcn.rsq",
                Approximation::Exp2 => "amdgcn.exp2",
                Approximation::Log2 => "amdgcn.log",
                // For AMDGPU these are the hardware's instructions, after a conversion from radians
                // to revolutions.
                Approximation::Sin => "sin",
                Approximation::Cos => "cos",
            }),
        }
    }

    fn flush(&mut self, of: Type, x: impl Display) -> String {
        let (ty, test) = (syntax::ty(of), syntax::ty(of.with_element(Type::BOOL)));
        if self.module.program.flushes_f32 && of.scalar == Scalar::F32 {
            return format!("call {ty} @llvm.canonicalize({ty} {x})");
        }
        let Classes(mask) = Classes::SUBNORMAL;
        let subnormal = step!(self, "call {test} @llvm.is.fpclass({ty} {x}, i32 {mask})");
        let zero = step!(self, "call {ty} @llvm.copysign({ty} zeroinitializer, {ty} {x})");
        format!("select {test} {subnormal}, {ty} {zero}, {ty} {x}")
    }

    /// LLVM folds the reciprocal of a constant without flushing subnormals as the hardware does. So
    /// a constant operand takes a path with explicit flushes.
    fn reciprocal(&mut self, it: Operands) -> String {
        let is_constant = step!(self, "call i1 @llvm.is.constant({})", it.typed(0));
        let operand = step!(self, "{}", self.flush(Type::F32, it.value(0)));
        let quotient = step!(self, "fdiv float 1.0, {operand}");
        let folded = step!(self, "{}", self.flush(Type::F32, quotient));
        let computed = step!(self, "{}", it.call("amdgcn.rcp"));
        format!("select i1 {is_constant}, float {folded}, float {computed}")
    }

    pub(super) fn dot_bytes(&mut self, signs: [Sign; 2], it: Operands) -> String {
        let [a, b, sum] = [0, 1, 2].map(|index| it.typed(index));
        match (self.module.program.target.dot_products, signs) {
            (DotProducts::SameSign | DotProducts::AnySign, [Sign::Unsigned, Sign::Unsigned]) => {
                it.call_with("amdgcn.udot4", "i1 false")
            }
            (DotProducts::SameSign, [Sign::Signed, Sign::Signed]) => {
                it.call_with("amdgcn.sdot4", "i1 false")
            }
            (DotProducts::AnySign, _) => {
                let [a_signed, b_signed] = signs.map(|sign| sign == Sign::Signed);
                format!(
                    "call i32 @llvm.amdgcn.sudot4(i1 {a_signed}, {a}, i1 {b_signed}, {b}, {sum}, i1 false)"
                )
            }
            _ => {
                let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(word, sign)| {
                    let bytes = step!(self, "bitcast {word} to <4 x i8>");
                    step!(self, "{} <4 x i8> {bytes} to <4 x i32>", by_sign(sign, "sext", "zext"))
                });
                let products = step!(self, "mul <4 x i32> {a}, {b}");
                let total = step!(self, "call i32 @llvm.vector.reduce.add(<4 x i32> {products})");
                format!("add {sum}, {total}")
            }
        }
    }

    pub(super) fn row_dots(&mut self, factors: Factors, it: Operands) -> String {
        let mut word = |operand, index| {
            format!("i32 {}", step!(self, "extractelement {}, i32 {index}", it.typed(operand)))
        };
        let words = [2, 0]
            .map(|operand| [0, 1, 2, 3].map(|index| word(operand, index)))
            .concat()
            .join(", ");
        let (four, callee) = ("{ i32, i32, i32, i32 }", assembly::row_dots(factors));
        let sums = step!(
            self,
            "call {four} {callee}({words}, {}) convergent nounwind memory(none) willreturn",
            it.typed(1)
        );
        let vector = (0..4).fold("poison".to_owned(), |vector, index| {
            let sum = step!(self, "extractvalue {four} {sums}, {index}");
            step!(self, "insertelement {} {vector}, i32 {sum}, i32 {index}", it.ty())
        });
        format!("bitcast {0} {vector} to {0}", it.ty())
    }

    pub(super) fn wave_matrix(&self, factor: Factor, it: Operands) -> String {
        let factors = match factor {
            Factor::I8 => Factors::Bytes(Sign::Signed, Sign::Signed),
            Factor::F16 => Factors::F16,
            Factor::Bf16 => Factors::Bf16,
            Factor::F32 => Factors::F32,
            _ => return mfma("f64.16x16x4f64", it),
        };
        self.matrix(factors, it)
    }

    pub(super) fn matrix(&self, factors: Factors, it: Operands) -> String {
        match (self.is_wave64(), factors) {
            (true, Factors::F16) => mfma("f32.16x16x16f16", it),
            (true, Factors::Bf16) => mfma("f32.16x16x16bf16.1k", it),
            (_, Factors::F32) => mfma("f32.16x16x4f32", it),
            (true, Factors::Bytes(..)) if it.source() == Type::I64 => mfma("i32.16x16x32.i8", it),
            (true, Factors::Bytes(..)) => mfma("i32.16x16x16i8", it),
            (false, Factors::F16 | Factors::Bf16) => {
                it.call(format_args!("amdgcn.wmma.f32.16x16x16.{factors}"))
            }
            (false, Factors::Bytes(a, b)) => {
                let [a, b] = [(a, 0), (b, 1)]
                    .map(|(sign, at)| format!("i1 {}, {}", sign == Sign::Signed, it.typed(at)));
                format!(
                    "call {} @llvm.amdgcn.wmma.i32.16x16x16.iu8({a}, {b}, {}, i1 false)",
                    it.ty(),
                    it.typed(2)
                )
            }
        }
    }
}

fn mfma(shape: &str, it: Operands) -> String {
    it.call_with(&format!("amdgcn.mfma.{shape}"), "i32 0, i32 0, i32 0")
}
