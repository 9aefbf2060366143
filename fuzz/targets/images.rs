//! Fuzzes the code that finds and decompresses PTX in fatbins, cubins and host binaries. A file's
//! first bytes decide its format, so the seed files decide which reader is exercised.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for image in fatbin::images(file).into_iter().flatten() {
        _ = image.select(86).and_then(|ptx| ptx.text());
    }
});
