//! All inline assembly. LLVM does not look inside it for hazards, so each piece pads itself.

use crate::{
    Target,
    ir::{FloatOp, Rounding, Type},
    target::Hazard,
};

/// No instruction, but a use of a vector register that LLVM cannot move or drop.
pub const MATERIALISE: &str = r#"asm sideeffect "", "v""#;

/// One operation in another rounding mode, as the callee of an LLVM `call`.
///
/// LLVM moves plain operations across a change of the mode register, and its constrained operations
/// ignore the mode. So the change, the operation and the change back are one piece.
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
        // With the change of mode, this outlasts the longest of ours: a 4 x 4 matrix instruction.
        Hazard::Matrix => r"s_nop 4\0A",
    };
    let set = |mode| match target.is_wave64 {
        // Two writes of a hardware register must be two cycles apart. That also lets the operation's
        // result reach DPP and the matrix cores.
        true => format!(r"s_nop 1\0As_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {mode}\0As_nop 1"),
        false => format!("s_round_mode {mode}"),
    };
    format!(r#"asm "{wait}{}\0A{operation}\0A{}", "{constraints}""#, set(mode), set(0))
}
