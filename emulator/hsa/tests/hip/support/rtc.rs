//! Compiles the tests' kernels with AMD's hipRTC, for the emulated GPU and with a common prelude.

const PRELUDE: &str = include_str!("../kernels/prelude.hip");

/// The name of the first emulated GPU.
pub fn gpu() -> String {
    carmine_tests::emulated_gpu().split(',').next().unwrap().into()
}

/// The code object of `source`.
pub fn compile(source: &str) -> Vec<u8> {
    carmine_tests::hiprtc::compile(&format!("{PRELUDE}\n#line 1\n{source}"), &gpu())
}
