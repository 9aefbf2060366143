//! Asks the `rattler_conda_types` crate for conda-forge's address, and passes it to the fetcher.
//!
//! That crate is large. As a build dependency it is compiled once, and not again for clippy.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "fetch")]
    {
        use rattler_conda_types::{Channel, ChannelConfig};
        let settings = ChannelConfig::default_with_root_dir(std::env::temp_dir());
        let channel = Channel::from_name("conda-forge", &settings);
        println!("cargo::rustc-env=CONDA_FORGE={}", channel.base_url.as_str());
    }
}
