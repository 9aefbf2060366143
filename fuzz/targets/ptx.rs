//! Fuzzes the PTX parser, the rendering of diagnostics, and the compiler's lowering and passes for
//! any text that parses. LLVM is not run. With debug assertions, the IR is verified after each
//! pass.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (module, mut faults) = ptx_parser::parse(text);
    if faults.is_empty() {
        faults.extend(ptx::summarise(&module).err());
    }
    if faults.is_empty() {
        let kernels: Vec<_> = ptx::kernels(&module).map(|(id, _)| id).collect();
        let gpu = ["gfx1100", "gfx942"][text.len() % 2].parse().unwrap();
        let refusals = ptx::translate(&module, &kernels, gpu, abi::Variant::plain(256)).err();
        faults = refusals.unwrap_or_default();
    }
    faults.truncate(3);
    ptx_parser::render(&faults, "fuzzed.ptx", text);
});
