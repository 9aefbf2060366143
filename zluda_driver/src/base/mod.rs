//! What every layer uses: errors, handles, settings and the operating system.

pub mod error;
pub mod error_log;
mod handle;
pub mod platform;
pub mod settings;

pub use error::{Error, Result, require, valid};
pub use handle::{Handle, HandleKind, Table, unique_id};
