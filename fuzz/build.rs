//! Lets the target `descriptors` look up the libraries' functions in its own executable.

fn main() {
    println!("cargo::rustc-link-arg-bin=descriptors=-Wl,--export-dynamic-symbol=carmine_*");
}
