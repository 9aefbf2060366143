//! The C interface. Raw pointers and result codes stop here.
//!
//! To add a function, write it in an `implement!` block of its area, under its exported name. That
//! hides its stub in [`exports`], and serves its per-thread variant too.

/// Defines entry points, in the syntax of [`c_api::implement`]. `$when` is [`any_time`] or
/// [`after_init`].
macro_rules! implement {
    ($when:ident: $($functions:tt)*) => {
        c_api::implement! {
            impl[const PER_THREAD: bool] $crate::api::Api<PER_THREAD>,
            error = $crate::base::Error,
            before = $crate::api::$when;
            $($functions)*
        }
    };
}

mod arguments;
mod array;
mod capture;
mod context;
mod device;
mod exports;
mod function;
mod general;
mod geometry;
mod graph;
mod jit;
mod launch;
mod link;
mod log;
mod managed;
mod memory;
mod module;
mod pool;
mod reference;
mod setup;
mod sharing;
mod staged;
mod stream;
mod tables;
mod texture;
mod transfer;
#[cfg(feature = "validation")]
mod validation;

use crate::{
    base::{Handle, Result},
    device::Driver,
    execution::{LEGACY_STREAM, PER_THREAD_STREAM, Queue, Stream},
};

/// Holds the entry points. With `PER_THREAD`, stream 0 is the calling thread's own.
struct Api<const PER_THREAD: bool = false>;

impl<const PER_THREAD: bool> Api<PER_THREAD> {
    fn queue(stream: Handle<Stream>) -> Result<Queue> {
        let default = if PER_THREAD { PER_THREAD_STREAM } else { LEGACY_STREAM };
        Queue::get(if stream == Handle::NULL { default } else { stream })
    }
}

fn any_time() -> Result {
    Ok(())
}

fn after_init() -> Result {
    Driver::get().map(drop)
}

#[cfg(test)]
mod tests {
    use cuda_types::CUDA_ERROR_UNKNOWN;

    implement! { any_time:
        fn panic_on_purpose() {
            panic!("on purpose")
        }
    }

    #[test]
    fn a_panic_becomes_an_error_code() {
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { <super::Api>::panic_on_purpose() }, CUDA_ERROR_UNKNOWN);
    }
}
