//! Sets the host's floating-point control register to the default that the emulator's arithmetic
//! assumes.
//!
//! The emulator runs inside other programs. A program that is linked with `-ffast-math` flushes
//! denormals in all of its threads, including those that the emulator starts.

/// While it lives, this thread rounds to nearest and keeps denormals.
pub(crate) struct DefaultEnvironment {
    saved: u32,
}

impl DefaultEnvironment {
    pub(crate) fn enter() -> Self {
        // Every exception masked, and nothing else.
        DefaultEnvironment { saved: swap_control(0x1f80) }
    }
}

impl Drop for DefaultEnvironment {
    fn drop(&mut self) {
        swap_control(self.saved);
    }
}

/// Sets x86's MXCSR and returns what it held.
fn swap_control(new: u32) -> u32 {
    let mut old = 0;
    // SAFETY: both pointers are to live words, and `new` is the state that Rust assumes or the one
    // that our caller had.
    unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
    old
}
