//! Every function of CUDA's driver, as an exported symbol and as a row for `cuGetProcAddress`.
//!
//! Each name has a default in the trait [`Stubs`]. An `implement!` block defines an inherent
//! function of the same name, and Rust prefers that. So `Api::name` is the real function if there
//! is one, and otherwise the stub.

use std::ffi::c_void;

use cuda_types::*;

use super::Api;
use crate::base::Error;

/// A function's address, or another machine word, that is handed to the program as it is.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Word(pub *const c_void);

// SAFETY: it is never followed here.
unsafe impl Sync for Word {}

struct Revision {
    name: &'static str,
    version: i32,
    per_thread: bool,
    function: Word,
}

macro_rules! define_exports {
    ($($name:ident $version:literal $function:ident $($variant:ident)?;)*) => {
        #[allow(dead_code)]
        trait Stubs {
            $(stub!($function $($variant)?);)*
        }

        $(symbol!($function $($variant)?);)*

        /// Sorted by name, then by version, with a per-thread variant after its plain revision.
        static REVISIONS: &[Revision] = &[$(Revision {
            name: stringify!($name),
            version: $version,
            per_thread: is_variant!($($variant)?),
            function: Word(Api::<{ is_variant!($($variant)?) }>::$function as _),
        }),*];
    };
}

macro_rules! is_variant {
    () => {
        false
    };
    ($variant:ident) => {
        true
    };
}

macro_rules! stub {
    ($function:ident) => {
        c_api::stub!(Error, $function);
    };
    ($function:ident $variant:ident) => {};
}

macro_rules! symbol {
    ($function:ident) => {
        c_api::export!($function = Api::<false>::$function);
    };
    ($function:ident $variant:ident) => {
        c_api::export!($variant = Api::<true>::$function);
    };
}

cuda_types::entry_points!(define_exports);

impl<const PER_THREAD: bool> Stubs for Api<PER_THREAD> {}

/// The newest revision of `name` that is no newer than `version`.
pub fn find(
    name: &str,
    version: i32,
    per_thread: bool,
) -> Result<Word, CUdriverProcAddressQueryResult> {
    // Runtimes 12.0 and 12.1 ask for one function with its suffix.
    let name = if per_thread { name.trim_end_matches("_ptsz") } else { name };
    let start = REVISIONS.partition_point(|revision| revision.name < name);
    let count = REVISIONS[start..].partition_point(|revision| revision.name == name);
    let is_allowed = |r: &&Revision| r.version <= version && (per_thread || !r.per_thread);
    match REVISIONS[start..][..count].iter().rfind(is_allowed) {
        Some(revision) => Ok(revision.function),
        None if count == 0 => Err(CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND),
        None => Err(CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT),
    }
}
