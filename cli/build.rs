//! Sets two linker options for the `carmine` executable.
//!
//! It gets a build id, which is part of every cache key, so that an upgrade never reuses the old
//! compiler's code. On Windows it also gets a main stack of 8 MiB, as on Linux, because LLVM needs
//! that much.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").expect("cargo sets this for a build script");
    let options: &[&str] = match target.split_once("-windows-") {
        Some((_, "msvc")) => &["/DEBUG", "/STACK:8388608"],
        Some(_) => &["-Wl,--build-id=sha1", "-Wl,--stack,8388608"],
        None => &["-Wl,--build-id=sha1"],
    };
    options.iter().for_each(|option| println!("cargo::rustc-link-arg-bins={option}"));
}
