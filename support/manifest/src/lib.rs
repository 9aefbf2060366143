//! What Carmine ships, as constant data.
//!
//! `cargo xtask build` and `package` assemble the product from these tables, and `carmine run`,
//! `check` and `doctor` read the same tables. A new library therefore needs one row in [`FILES`],
//! and a `replacement` in its row of [`NVIDIA_LIBRARIES`].

mod capability;
pub mod driver_functions;
mod files;
pub mod layout;
mod nvidia;
mod programs;

pub use capability::compute_capability;
pub use files::{
    Archive, DRIVER, EXECUTABLE, FILES, File, HOOKS, Injection, MATH, NVIDIA_SMI, Names, Origin,
};
pub use nvidia::{NVIDIA_LIBRARIES, NvidiaLibrary, OPTIX_6};
pub use programs::{EVERY_PROGRAM, settings_for};

/// The setting that, if it is `0`, leaves a program with NVIDIA's own libraries under `carmine run`.
pub const REPLACE_LIBRARIES_SETTING: &str = "CARMINE_REPLACE_LIBRARIES";

pub fn replaces_libraries() -> bool {
    std::env::var_os(REPLACE_LIBRARIES_SETTING).is_none_or(|value| value != "0")
}

/// Whether a function is one that Carmine's math libraries export but do not serve.
pub fn library_lacks(function: &str) -> bool {
    // A test of the built libraries writes the list.
    replaces_libraries() && include_str!("library_stubs.txt").lines().any(|name| name == function)
}

/// The GPUs that the shipped emulator can present.
pub const EMULATED_GPUS: &[&str] = &["gfx803", "gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// The GPU that `--emulate` presents when the user names none.
pub const DEFAULT_EMULATED_GPU: &str = "gfx1100";
