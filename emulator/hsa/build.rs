//! Sets the linker options that let the library replace AMD's HSA runtime in a process.

fn main() {
    // The dynamic loader takes an open library with this soname in place of the one that HIP needs.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhsa-runtime64.so.1");
    // Our threads outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
