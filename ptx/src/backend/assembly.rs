//! All the inline assembly that the compiler emits.
//!
//! LLVM does not look inside inline assembly for pipeline hazards, so each sequence includes its
//! own waits. The emulator and `tests/tests/memory_model` check them.

use llvm_link::{LLVMInlineAsmDialect::LLVMInlineAsmDialectATT, core::*, prelude::*};

use crate::{
    Target,
    ir::{Factors, FloatOp, Rounding, Type},
    target::Hazard,
};

/// No instruction, but a use of a vector register that LLVM cannot move or drop.
pub const MATERIALISE: &str = r#"asm sideeffect "", "v""#;

/// No instruction, but a result that LLVM cannot tell to be the operand.
pub const HIDE: &str = r#"asm sideeffect "", "=v,0""#;

/// Inserts no instruction, but what LLVM must take for a store to any address.
///
/// # Safety
///
/// The builder must be live, and stand in a function of the context.
pub unsafe fn clobber_memory(context: LLVMContextRef, builder: LLVMBuilderRef) {
    let (empty, clobbers) = (c"".as_ptr(), "~{memory}");
    // SAFETY: As the caller promises. LLVM copies the strings.
    unsafe {
        let ty = LLVMFunctionType(LLVMVoidTypeInContext(context), std::ptr::null_mut(), 0, 0);
        let (text, length, dialect) =
            (clobbers.as_ptr().cast(), clobbers.len(), LLVMInlineAsmDialectATT);
        let callee = LLVMGetInlineAsm(ty, empty, 0, text, length, 1, 0, dialect, 0);
        LLVMBuildCall2(builder, ty, callee, std::ptr::null_mut(), 0, empty);
    }
}

/// The sixteen instructions of [`Op::RowDots`](crate::ir::Op::RowDots), as the callee of an LLVM `call` that takes
/// the sums, the words of `a`, and `b`.
///
/// LLVM folds a DPP move into its user only if that is near and is the only one. But the tiles that share a B
/// would share these moves. RDNA 2 has no hazard between these instructions.
pub fn row_dots(factors: Factors) -> String {
    let name = if factors == Factors::F16 { "v_dot2c_f32_f16_dpp" } else { "v_dot4c_i32_i8_dpp" };
    let line = |(word, sum)| {
        let (a, lane) = (8 + word, 4 * sum + word);
        format!("{name} ${sum}, $12, ${a} row_share:{lane} row_mask:0xf bank_mask:0xf")
    };
    let lines: Vec<_> = (0..16).map(|it| line((it / 4, it % 4))).collect();
    format!(r#"asm "{}", "=&v,=&v,=&v,=&v,0,1,2,3,v,v,v,v,v""#, lines.join(r"\0A"))
}

/// One operation in another rounding mode, as the callee of an LLVM `call`.
///
/// LLVM moves plain operations across a change of the mode register, and its constrained operations
/// ignore the mode. So one block of assembly sets the mode, does the operation and restores the
/// mode.
pub fn directed(target: &Target, op: FloatOp, rounding: Rounding, ty: Type) -> String {
    let bits = ty.bits();
    let (operation, constraints) = match op {
        FloatOp::Add => (format!("v_add_f{bits} $0, $1, $2"), "=v,v,v"),
        FloatOp::Sub => (format!("v_add_f{bits} $0, $1, -$2"), "=v,v,v"),
        FloatOp::Mul => (format!("v_mul_f{bits} $0, $1, $2"), "=v,v,v"),
        FloatOp::Fma => (format!("v_fma_f{bits} $0, $1, $2, $3"), "=v,v,v,v"),
        _ => unreachable!("the IR has no directed {op}"),
    };
    // Two bits for f32, then two for f64.
    let mode = match rounding {
        Rounding::Nearest => 0b0000,
        Rounding::Up => 0b0101,
        Rounding::Down => 0b1010,
        Rounding::Zero => 0b1111,
    };
    let wait = match target.hazard {
        Hazard::None => "",
        // This waits for all vector results (va_vdst = 0).
        Hazard::Transcendental => r"s_waitcnt_depctr 0xfff\0A",
        // Together with the change of mode, this outlasts the slowest instruction that Carmine
        // emits, which is a 16x16 MFMA.
        Hazard::Matrix => r"s_nop 7\0A",
    };
    let set = |mode| match target.is_wave64 {
        // Two writes of a hardware register must be two cycles apart. That also lets the
        // operation's result reach DPP and the matrix cores.
        true => format!(r"s_nop 1\0As_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {mode}\0As_nop 1"),
        false => format!("s_round_mode {mode}"),
    };
    format!(r#"asm "{wait}{}\0A{operation}\0A{}", "{constraints}""#, set(mode), set(0))
}
