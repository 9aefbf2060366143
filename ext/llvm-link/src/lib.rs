//! Links LLVM and lld statically, and declares the functions that `llvm-sys` lacks.
//!
//! Use `llvm-sys` through this crate, which exports all of it, so that the libraries are linked too.

use std::ffi::c_char;

pub use llvm_sys::*;
#[cfg(target_env = "msvc")]
use {libz_sys as _, zstd_sys as _};

unsafe extern "C" {
    pub fn LLVMInitializeAMDGPUDisassembler();

    /// Mends the folding of constants in all later code generation. No other thread may be generating code.
    pub fn carmine_mend_folding();

    /// Adds RDNA 4's missing waits for VCC in all later code generation. No other thread may be generating code.
    pub fn carmine_mend_vcc_waits();

    /// Makes all later code generation report this error if a function's calls leave it no vector register for its
    /// spilled scalars. The text must live for ever, and no other thread may be generating code.
    pub fn carmine_check_scalar_spills(error: *const c_char);

    /// Runs lld's ELF linker and says whether it succeeded. `output` receives what it printed, to
    /// be freed with `LLVMDisposeMessage`. One thread may call this at a time.
    pub fn carmine_lld_link(
        arguments: *const *const c_char,
        count: usize,
        output: *mut *mut c_char,
    ) -> bool;
}
