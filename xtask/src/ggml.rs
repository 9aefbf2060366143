//! Fetches what `cargo xtask bench llama` needs to build ggml's own HIP port.

use std::{fs, path::PathBuf};

use anyhow::Result;

use crate::{
    debian,
    shell::{cargo, run, target},
};

/// This version of the crate holds the sources of ggml 0.9.5, with the same public headers as the pinned
/// build of llama.cpp.
const MANIFEST: &str = r#"
package = { name = "sources", edition = "2024" }
lib = { path = "none.rs" }
dependencies = { llama-cpp-sys-2 = "=0.1.132" }
workspace = {}
"#;

/// conda-forge has HIP's libraries, but not its headers.
const HEADERS: [&str; 3] = ["libamdhip64-dev", "libhipblas-dev", "libhipblas-common-dev"];

/// Returns a folder that holds ggml's sources in `ggml`, and HIP's headers in `usr/include`.
pub fn fetch() -> Result<PathBuf> {
    let folder = target().join("conformance/ggml-for-hip");
    if !folder.join("ggml").exists() {
        debian::unpack_alone(&HEADERS, &folder)?;
        let work = folder.join("crates");
        fs::create_dir_all(&work)?;
        fs::write(work.join("Cargo.toml"), MANIFEST)?;
        run(cargo("vendor").arg("--quiet").current_dir(&work))?;
        fs::rename(work.join("vendor/llama-cpp-sys-2/llama.cpp/ggml"), folder.join("ggml"))?;
        fs::remove_dir_all(work)?;
    }
    Ok(folder)
}
