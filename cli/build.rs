//! Sets two linker options for the `carmine` executable.
//!
//! It gets a build id, which is part of every cache key, so that an upgrade never reuses the old
//! compiler's code. On Windows it also gets a main stack of 8 MiB, as on Linux, because LLVM needs
//! that much.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let options: &[&str] = match std::env::var("CARGO_CFG_TARGET_ENV").as_deref() {
        Ok("msvc") => &["/DEBUG", "/STACK:8388608"],
        _ => &["-Wl,--build-id=sha1"],
    };
    options.iter().for_each(|option| println!("cargo::rustc-link-arg-bins={option}"));
}
