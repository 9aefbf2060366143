//! The library that `carmine run` puts into a program and its children. It makes NVIDIA's compilers keep PTX, loads
//! Carmine's libraries in place of NVIDIA's, and applies the settings by program.
//!
//! It changes which files are loaded and where names are bound, and never any code of NVIDIA's.

mod compilers;
#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;
