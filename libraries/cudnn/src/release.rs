//! The two releases. They number their statuses differently, so each has its own entry points, which note the
//! release for the time of the call.

use std::{
    cell::Cell,
    ffi::{CStr, c_char},
};

use library_api::Status;
use math_types::*;

use crate::{Error, Out, Result};

/// Holds the entry points of a release.
pub struct Cudnn<const MAJOR: usize>;

thread_local! {
    static CALLED: Cell<usize> = const { Cell::new(9) };
    static LAST_ERROR: Cell<String> = const { Cell::new(String::new()) };
}

pub fn enter<const MAJOR: usize>() -> Result {
    CALLED.set(MAJOR);
    crate::any_time()
}

/// Defines entry points of both releases, in the syntax of `c_api::implement!`.
macro_rules! serve {
    ($($functions:tt)*) => {
        c_api::implement! {
            impl[const MAJOR: usize] crate::release::Cudnn<MAJOR>, error = crate::Error,
                before = crate::release::enter::<MAJOR>;
            $($functions)*
        }
    };
}

/// As `library_api::exports!`. The front of cuDNN 8 is the one for CUDA 11.
macro_rules! exports_of_both {
    ($library:literal: $($name:ident)*) => {
        #[allow(dead_code, non_snake_case)]
        trait Stubs<const MAJOR: usize> {
            $(extern "system" fn $name() -> Status {
                refuse::<MAJOR>(stringify!($name))
            })*
        }

        impl<const MAJOR: usize> Stubs<MAJOR> for Cudnn<MAJOR> {}

        $(
            c_api::export!(as concat!("carmine_cudnn11_", stringify!($name)), Cudnn::<8>::$name);
            c_api::export!(as concat!("carmine_cudnn_", stringify!($name)), Cudnn::<9>::$name);
        )*
    };
}

math_types::cudnn_exports!(exports_of_both);

fn refuse<const MAJOR: usize>(function: &str) -> Status {
    c_api::call(function, &[], || enter::<MAJOR>().and(Err(Error::unsupported(function))))
}

/// Each status that Carmine gives, with its number in cuDNN 8 and its name.
const STATUSES: [(cudnnStatus_t, u32, &CStr); 7] = [
    (CUDNN_STATUS_SUCCESS, 0, c"CUDNN_STATUS_SUCCESS"),
    (CUDNN_STATUS_NOT_INITIALIZED, 1, c"CUDNN_STATUS_NOT_INITIALIZED"),
    (CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, 2, c"CUDNN_STATUS_ALLOC_FAILED"),
    (CUDNN_STATUS_BAD_PARAM, 3, c"CUDNN_STATUS_BAD_PARAM"),
    (CUDNN_STATUS_INTERNAL_ERROR, 4, c"CUDNN_STATUS_INTERNAL_ERROR"),
    (CUDNN_STATUS_EXECUTION_FAILED, 8, c"CUDNN_STATUS_EXECUTION_FAILED"),
    (CUDNN_STATUS_NOT_SUPPORTED, 9, c"CUDNN_STATUS_NOT_SUPPORTED"),
];

pub fn report(status: Status, message: Option<&str>) -> Status {
    // If the thread is ending, its variable may be gone already.
    _ = LAST_ERROR.try_with(|last| last.set(message.unwrap_or_default().into()));
    let in_8 = STATUSES.iter().find(|it| it.0.0 == status.0).filter(|_| CALLED.get() == 8);
    in_8.map_or(status, |it| Status(it.1))
}

#[allow(non_snake_case)]
impl<const MAJOR: usize> Cudnn<MAJOR> {
    /// NVIDIA's last version that is known here, because programs refuse one that is older than their headers.
    const VERSION: [usize; 3] = if MAJOR == 8 { [8, 9, 7] } else { [9, 29, 0] };

    extern "system" fn cudnnGetVersion() -> usize {
        MAJOR * if MAJOR == 8 { 1000 } else { 10000 } + 100 * Self::VERSION[1] + Self::VERSION[2]
    }

    extern "system" fn cudnnGetCudartVersion() -> usize {
        if MAJOR == 8 { 11080 } else { 12090 }
    }

    extern "system" fn cudnnGetMaxDeviceVersion() -> usize {
        if MAJOR == 8 { 900 } else { 1210 }
    }

    extern "system" fn cudnnGetErrorString(status: u32) -> *const c_char {
        let found = STATUSES.iter().find(|it| status == if MAJOR == 8 { it.1 } else { it.0.0 });
        found.map_or(c"CUDNN_UNKNOWN_STATUS", |it| it.2).as_ptr()
    }
}

serve! {
    fn cudnnGetProperty(property: u32, value: Out<i32>) {
        let part = Self::VERSION.get(property as usize);
        value.set(*part.ok_or_else(|| Error::invalid("an unknown property"))? as i32)
    }

    fn cudnnGetLastErrorString(message: Out<c_char>[size], size: usize) {
        message.set_text(&LAST_ERROR.take()).map(drop)
    }

    fn cudnnGraphVersionCheck | cudnnOpsVersionCheck | cudnnCnnVersionCheck | cudnnAdvVersionCheck
        | cudnnOpsInferVersionCheck | cudnnOpsTrainVersionCheck | cudnnCnnInferVersionCheck
        | cudnnCnnTrainVersionCheck | cudnnAdvInferVersionCheck | cudnnAdvTrainVersionCheck(
        ,
    ) {
        Ok(())
    }
}
